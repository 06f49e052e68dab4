"""One item's trend, season, errors and lags, from its own rows."""

from dataclasses import dataclass, replace

import numpy as np

from causal_engine.arrays import Floats
from causal_engine.curves.adjustment.rows import ItemRows
from causal_engine.curves.dynamics.baseline import Baseline, baseline_of
from causal_engine.curves.dynamics.components import Components
from causal_engine.curves.dynamics.errors import (
    Errors,
    Whitening,
    discounted,
    first_guess,
    fit_errors,
)
from causal_engine.curves.dynamics.holidays import holidays
from causal_engine.curves.dynamics.kernels import kernel_prior
from causal_engine.curves.dynamics.lag_models import (
    DEGREES,
    DoseAxis,
    LagModels,
    Regression,
    step,
)
from causal_engine.curves.dynamics.lagged_features import with_controls, with_lagged_features
from causal_engine.curves.dynamics.sample import Sample, sample_of
from causal_engine.curves.dynamics.serial import Series
from causal_engine.curves.dynamics.specification import Form, dip_before, likeliest_forms, respecify
from causal_engine.learning.links import Link
from causal_engine.study.panel import Panel
from causal_engine.study.periods import WEEK, YEAR

_FEWEST_PERIODS, _MOST_LAGS = 16, 42
_MANY_SERIES = 15  # among which a few periods show lags too
_LONG_LIST, _SHORT_LIST = 14, 8  # components, beside no carry-over
_HOPELESS = 9.0  # in log weight behind the best


@dataclass(frozen=True, eq=False)
class Dynamics:
    """What an item's rows say of time. Effects are on the link's scale, in units of `spread`."""

    form: Form
    spread: float
    errors: Errors
    drift: Floats  # for each period of the item's span, on the link's scale
    axis: DoseAxis
    models: LagModels
    usual: Floats  # some doses, as they were spread
    level: float  # the outcome's mean
    dip_before: float = 0.0
    # The curve that multiplies and the one that adds, times the root of the latter's probability.
    link_doubt: Floats | None = None


def lag_count(panel: Panel, carry_over: int | str) -> int:
    """How many lags kernels have, lag 0 included: as asked, or as far as the periods can show."""
    span, half_year = len(panel.axis), YEAR / 2 // (panel.axis.length or WEEK)
    if isinstance(carry_over, int):
        return min(carry_over + 1, max(span // 2, 1))
    if panel.repeats > len(panel) / 10:
        return 1
    if span < _FEWEST_PERIODS:
        return max(min(span // 2, 4), 1) if panel.series.max() >= _MANY_SERIES else 1
    return int(max(min(span // 6, half_year, _MOST_LAGS), 4))


def estimate(
    rows: ItemRows, series: Series, link: Link | None, lags: int, seed: int
) -> tuple[ItemRows, Dynamics]:
    """Fit the model of time with kernels of `lags` lags, and once more if its tests object.

    The rows come back with any lags of the features that were found to matter.
    """
    sample, baseline = sample_of(rows, series, lags, seed), baseline_of(series.panel)
    if len(peaks := holidays(sample, baseline)):
        peaks = peaks[:, series.panel.period - baseline.first]
        rows = with_controls(rows, peaks.T, series.panel.axis.header)
        sample = sample_of(rows, series, lags, seed)
    forms = likeliest_forms(sample, baseline, rows.y, series.panel, link)
    fit, regression = _fit(sample, forms[0], baseline)
    best = fit.models.best
    form, amended, doubt = respecify(sample, forms, best, regression, fit.drift, fit.spread)
    wider = with_lagged_features(rows, series, sample, best, regression)
    if form is not forms[0] or amended is not baseline or wider is not rows:
        sample = sample if wider is rows else sample_of(wider, series, lags, seed)
        fit, regression = _fit(sample, form, amended)
    dip = dip_before(sample, fit.models.best, regression)
    return wider, replace(fit, dip_before=dip, link_doubt=doubt)


def _fit(sample: Sample, form: Form, baseline: Baseline) -> tuple[Dynamics, Regression]:
    """Alternate between the errors given the effects, and the effects given the errors."""
    lagged, components = sample.lagged, Components(sample.panel, form.sizes[sample.chosen])
    outcome = form.scaled(sample.y)
    spread = float(outcome.std()) or 1.0
    outcome = (outcome - outcome.mean()) / spread
    controls = np.vstack([sample.features, sample.bent])

    def given(effects: Floats, start: Errors, rounds: int) -> tuple[Regression, Floats]:
        terms = np.vstack([sample.features, effects, sample.bent, outcome])
        sure = len(sample.features) + 2
        errors, drift = fit_errors(start, components, components.split(terms), sure, rounds)
        errors = discounted(errors, components, lagged.terms[0, 0])
        return Regression(Whitening(errors, components), controls, outcome), drift

    effects = np.vstack([lagged.terms[:, 0], sample.later])
    regression, drift = given(effects, first_guess(baseline, components), 5)
    models = step(LagModels.before(kernel_prior(lagged.lags)), lagged, regression, 3.0)
    if lagged.lags > 1:
        size = _size(models)
        if not models.log_weight.argmax():  # With no sign of lags, only the likeliest are moved.
            models = _leading(models, _LONG_LIST, np.inf)
        models = _leading(step(models, lagged, regression, size), _SHORT_LIST, _HOPELESS)
    if models.log_weight.argmax():
        # Carry-over that the first design missed has passed for serial correlation so far.
        effects = models.best.design(lagged)[0]
        regression, drift = given(effects, regression.whitening.errors, 3)
        models = step(models, lagged, regression, _size(models))
        models = step(models, lagged, regression, _size(models))
    usual, errors = np.quantile(lagged.doses[0], np.linspace(0, 1, 33)), regression.whitening.errors
    level = float(sample.y.mean())
    fit = Dynamics(form, spread, errors, spread * drift, lagged.axis, models, usual, level)
    return fit, regression


def _size(models: LagModels) -> float:
    """How large a curve to expect: about that of the best component, or its error."""
    best = int(models.log_weight.argmax())
    curve = models.curves[best] / np.array([1, 0.6, 0.4, 0.4, 0.4])[:DEGREES]
    return float(np.sqrt(curve @ curve + 2 * models.covariance[0, 0, 0]))


def _leading(models: LagModels, count: int, hopeless: float) -> LagModels:
    behind = models.log_weight.max() - models.log_weight
    leading = np.argsort(behind, kind="stable")[:count]
    return models.take(np.union1d(0, leading[behind[leading] < hopeless]))

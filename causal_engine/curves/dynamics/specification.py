"""Whether effects add or multiply, and whether the dose follows what the baseline has shrunk."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from causal_engine.arrays import Floats
from causal_engine.curves.dynamics.baseline import Baseline
from causal_engine.curves.dynamics.components import Components
from causal_engine.curves.dynamics.errors import Whitening, first_guess
from causal_engine.curves.dynamics.lag_models import DEGREES, LagModels, Regression, added_slopes
from causal_engine.curves.dynamics.sample import Sample
from causal_engine.learning.least_squares import solve
from causal_engine.learning.links import IDENTITY, LOG, Link
from causal_engine.study.panel import Panel
from causal_engine.study.residuals import share_within

_CLEAR = 5.0  # a chi-square that overturns the first specification
_LOCAL = 0.2  # of the effect's variance, within periods
_BEYOND_DOUBT = 16.0  # one that is worth a warning, among hundreds of items


@dataclass(frozen=True, eq=False)
class Form:
    """The scale on which the dose adds to the outcome."""

    link: Link
    sizes: Floats  # by row: its store's, if trend, season and noise grow with it and effects do not

    def scaled(self, y: Floats) -> Floats:
        """The outcome on that scale. Counts near zero are lifted so that they have a log."""
        if self.link is IDENTITY:
            return y
        return np.log(y + (0.2 * float(y.mean()) if y.min() < 0.02 * y.mean() else 0.0))


def likeliest_forms(
    sample: Sample, baseline: Baseline, y: Floats, panel: Panel, link: Link | None
) -> list[Form]:
    """The forms that the item's outcome `y` allows, the likeliest first (Box and Cox, 1964)."""
    even = np.ones(len(y))
    if link is not LOG and y.max() == 1 and not np.any(y % 1):
        return [Form(IDENTITY, even)]  # a linear probability model
    forms = [] if link is LOG else [Form(IDENTITY, even)]
    if link is LOG or (link is None and y.min() >= 0 and y.std() > 0.1 * y.mean()):
        forms.append(Form(LOG, even))
    if link is not LOG and y.min() >= 0 and panel.series.any():
        means = np.bincount(panel.series, y) / np.bincount(panel.series) + 0.02 * y.mean()
        forms.append(Form(IDENTITY, means[panel.series] / y.mean()))
    if len(forms) == 1:
        return forms
    terms = np.vstack([sample.features, sample.lagged.terms[:, 0], sample.bent, sample.later])
    regressions: dict[int, Regression] = {}

    def misfit(form: Form) -> float:
        sizes, outcome = form.sizes[sample.chosen], form.scaled(sample.y)
        if id(form.sizes) not in regressions:
            components = Components(sample.panel, sizes)
            whitening = Whitening(first_guess(baseline, components), components)
            regressions[id(form.sizes)] = Regression(whitening, terms[: len(sizes) // 3], outcome)
        residual = regressions[id(form.sizes)].apply(outcome[None])[0]
        jacobian = np.mean(outcome if form.link is LOG else np.log(sizes))
        return float(np.log(residual @ residual + 1e-300) / 2 + jacobian)

    return sorted(forms, key=misfit)


def respecify(
    sample: Sample,
    forms: Sequence[Form],
    best: LagModels,
    regression: Regression,
    drift: Floats,
    spread: float,
) -> tuple[Form, Baseline, Floats | None]:
    """The form, the baseline and any doubt left of a log link, after tests on the first fit.

    The likelihood mostly judges the noise, so the link is tested on what matters: whether the
    effect grows with the baseline (Tukey, 1949). And where the effect seems larger in the dose's
    yearly pattern, or in what all rows of a period share, than in the rest (Hausman, 1978), that
    part of the dose follows demand, and is adjusted for in full (Mundlak, 1978).
    """
    errors, components = regression.whitening.errors, regression.whitening.components
    baseline, form = errors.baseline, forms[0]
    design = best.design(sample.lagged)[0]
    effect = best.curves[0] @ design[:DEGREES]
    effect -= effect.mean()
    period, sizes = sample.panel.period - baseline.first, form.sizes[sample.chosen]
    shared = np.zeros(len(drift))
    shared[components.periods - baseline.first] = components.split(effect[None]).means[0]
    shared[components.periods - baseline.first] -= shared.sum() / len(components.periods)
    # A dose that all stores share leaves nothing to compare its shared part with.
    local = errors.discount == 1 and share_within(components.place, effect) > _LOCAL
    suspects = [baseline.yearly(shared), shared * (local and not components.single)]
    level = _relative_level(sample, form, spread * effect, drift[period] * sizes)
    added = np.vstack([level * effect, *(suspect[period] * sizes for suspect in suspects)])
    slopes, variances = added_slopes(regression, design, added)
    other = next((other for other in forms if other.link is not form.link), None)
    doubt = None
    if other and form.link is LOG:
        adds, curves = _adds(sample.y, np.exp(level), design, regression)
        # The level comes from the log fit, which gives that fit a head start. As the band carries
        # this doubt, the link is left only on strong evidence.
        doubt = np.sqrt(expit((adds + _CLEAR) / 2)) * best.kernels.sum() * curves
        form, doubt = (other, None) if adds > 2 * _CLEAR else (form, doubt)
    elif other and slopes[0] ** 2 - (slopes[0] - 1) ** 2 > _CLEAR * variances[0]:
        form = other  # The slope is 1 under the log link.
    for suspect, slope, variance in zip(suspects, slopes[1:], variances[1:], strict=True):
        if slope**2 > _CLEAR * variance:
            baseline = baseline.with_free(suspect)
    return form, baseline, doubt


def dip_before(sample: Sample, best: LagModels, regression: Regression) -> float:
    """How far the outcome falls in the period before a dose, beside the lasting effect, if clearly.

    Customers may be waiting for a deal, or deals may be the answer to a bad period.
    """
    history, rows = sample.lagged.history, sample.lagged.rows
    following = history.panel.earlier(-1)[rows]
    if sample.lagged.lags == 1 or not (known := following >= 0).any():
        return 0.0
    effect = best.curves[0] @ sample.lagged.axis.terms(history.dose[following])
    coming = np.where(known, effect - effect[known].mean(), 0.0)
    slope, variance = added_slopes(regression, best.design(sample.lagged)[0], coming[None])
    share = -slope[0] / max(abs(best.kernels.sum()), 0.1)
    return float(share) if slope[0] ** 2 > _BEYOND_DOUBT * variance[0] and share > 0.1 else 0.0


def _adds(y: Floats, level: Floats, design: Floats, regression: Regression) -> tuple[float, Floats]:
    """The likelihood ratio, as a chi-square, for an effect that does not grow with the `level`.

    The curve is fitted anew each way. Where doses grow with the level, a curve in logs bends to
    mimic an added effect, and one added term would not show it. With it come the coefficients of
    the curve that multiplies, at a level of 1, and of the one that adds.
    """

    def fit(terms: Floats) -> tuple[float, Floats]:
        white = regression.apply(np.vstack([terms, 1 / level, y / level]))
        known, target = white[:-1], white[-1]
        slopes = solve(known @ known.T, known @ target)
        return float(np.log(np.sum((target - slopes @ known) ** 2) + 1e-300)), slopes[:DEGREES]

    (logged, multiplying), (plain, adding) = fit(design), fit(design / level)
    return (logged - plain) * max(regression.free - len(design), 1), np.array([multiplying, adding])


def _relative_level(sample: Sample, form: Form, effect: Floats, drift: Floats) -> Floats:
    """By what share each row's expected outcome lies above the average, its dose apart."""
    series, features = sample.panel.series, sample.features
    rest = form.scaled(sample.y) - effect - drift
    stores = (np.bincount(series, rest) / np.bincount(series))[series]
    level = drift + stores + solve(features @ features.T, features @ (rest - stores)) @ features
    return np.asarray((level - level.mean()) / (sample.y.mean() if form.link is IDENTITY else 1))

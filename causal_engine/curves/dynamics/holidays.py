"""Holidays, pay days and level shifts that nobody named, as features.

Shrunk harmonics blur such a peak, and a dose that rises with it takes the credit for the rest. So a
stretch that clearly recurs in either series is adjusted for in full: double selection (Belloni,
Chernozhukov and Hansen, 2014).
"""

import numpy as np

from causal_engine.arrays import Floats
from causal_engine.curves.dynamics.baseline import Baseline
from causal_engine.curves.dynamics.components import Components
from causal_engine.curves.dynamics.sample import Sample
from causal_engine.learning.least_squares import solve
from causal_engine.series.recurring import CLEAR, PERIODS_EACH, Regressions, select_stretches

_SLOW_WAVES = 1  # the band of the baseline
_LAG_TERMS, _SHORTEST = 7, 3


def holidays(sample: Sample, baseline: Baseline) -> Floats:
    """The terms of the stretches that are found, with a column for each period of the span."""
    count, fits = baseline.terms.shape[1], _by_period(sample, baseline)
    found = select_stretches(sample.panel.axis, baseline.first, count, fits)
    if fits.spare - len(found) > PERIODS_EACH:
        found += _level_shift(fits, found, count)
    return np.reshape(found, (-1, count))


def _by_period(sample: Sample, baseline: Baseline) -> Regressions:
    """The mean dose, and then the mean outcome."""
    components = Components(sample.panel, np.ones(len(sample.y)))
    seen = components.periods - baseline.first
    # A curve that could bend would pass a peak off as the effect of high doses.
    effects = np.vstack([sample.lagged.terms[0, 0], sample.later[:_LAG_TERMS]])
    y = np.log(sample.y) if sample.y.min() > 0.02 * abs(sample.y.mean()) else sample.y
    means = components.split(np.vstack([y, effects, sample.features])).means
    outcome, effects, features = np.split(means, [1, 1 + len(effects)])
    smooth = np.vstack([baseline.terms[baseline.band <= _SLOW_WAVES], baseline.repeating[:2]])
    plain = np.vstack([smooth[:, seen], features])
    return Regressions(seen, [effects[0], outcome[0]], [plain, np.vstack([effects, plain])])


def _level_shift(fits: Regressions, found: list[Floats], count: int) -> list[Floats]:
    """A lasting step in the outcome, as when stores open, by the sup-Wald test (Andrews, 1993)."""
    outcome, links = fits.targets[-1], fits.links
    terms = np.vstack([fits.terms[-1], *(term[fits.seen] for term in found)])
    rest = solve(terms @ terms.T, terms)
    residual = outcome - (rest @ outcome) @ terms
    sizes = np.arange(1, len(residual) + 1)
    left = sizes - np.einsum("ij,ij->j", rest.cumsum(axis=1), terms.cumsum(axis=1))
    scores = (residual.cumsum() ** 2 / np.maximum(left, 1e-3))[_SHORTEST - 1 : -_SHORTEST]
    if scores.max() < CLEAR * residual.var():
        return []
    term = 1.0 * (np.arange(count) >= fits.seen[_SHORTEST + scores.argmax()])
    table = np.vstack([terms, term[fits.seen], outcome])
    # A wandering outcome has steps of a kind everywhere, so it is judged under AR(1) errors.
    rho = np.clip(links.autocorrelation(_left_of(table)), 0, 0.95)
    white = links.whiten(table.T, rho).T
    without, within = _left_of(np.delete(white, -2, axis=0)), _left_of(white)
    gain = (without @ without / (within @ within + 1e-300) - 1) * (len(within) - len(table))
    return [term] if gain > CLEAR else []


def _left_of(table: Floats) -> Floats:
    """The last row less its regression on the others."""
    gram = table @ table.T
    return np.asarray(table[-1] - solve(gram[:-1, :-1], gram[:-1, -1]) @ table[:-1])

"""Holidays and pay days that no column marks, found in one series by forward selection.

A smooth season blurs such a peak, and whatever is raised for it then takes the credit for the rest.
"""

import numpy as np

from causal_engine.arrays import Floats
from causal_engine.series.baseline import seasons, trend
from causal_engine.series.stretches import stretches_of
from causal_engine.study.time_axis import TimeAxis

_CLEAR = 23.0  # a chi-square, which the best of a year's stretches seldom reaches by chance
_STRAY = 3.5  # standard deviations: one wild period does not make a holiday
_MOST, _PERIODS_EACH = 8, 10  # terms


def recurring(axis: TimeAxis, outcome: Floats, causes: Floats) -> Floats:
    """A row of 0 and 1 for each stretch in which `outcome` stands out, given its `causes`.

    All have a column a period of the axis. The outcome is NaN where it is not known.
    """
    count, seen = len(axis), ~np.isnan(outcome)
    stretches, slow = stretches_of(axis, 0, count), trend(count, 2 + int(np.sqrt(count) / 3))
    known = np.vstack([np.ones(count), slow.T, seasons(count, axis.length, 2).T, causes])
    found: list[Floats] = []
    room = min(_MOST, (seen.sum() - len(known)) // _PERIODS_EACH) * bool(len(stretches.starts))

    def fitted(terms: list[Floats]) -> tuple[Floats, float]:
        """The residuals in their own robust standard deviations, and the last term's size."""
        x = np.vstack([known, *terms])[:, seen].T
        x = x / (norms := np.linalg.norm(x, axis=0) + 1e-300)
        slopes, left = np.linalg.lstsq(x, outcome[seen])[0], np.zeros(count)
        left[seen] = outcome[seen] - x @ slopes
        spread = 1.25 * abs(left).sum() / np.sqrt(len(x) * (len(x) - x.shape[1]))
        spread += 1e-4 * outcome[seen].std() + 1e-300
        return left / spread, slopes[-1] / norms[-1] / spread

    while len(found) < room:
        term, score = stretches.best(fitted(found)[0].clip(-_STRAY, _STRAY)[None])
        if score < _CLEAR / 2:
            break
        # It is placed again, and judged, once the causes no longer bend towards it.
        left, size = fitted([*found, term])
        term = stretches.best((left + size * (term - term.mean()) * seen)[None])[0]
        left, size = fitted([*found, term])
        shown = (left + size * (term - term.mean()) * seen).clip(-_STRAY, _STRAY)
        # Runs of luck look like stretches, so both are whitened as under AR(1) errors.
        memory = np.clip(left[1:] @ left[:-1] / (left @ left + 1e-300), 0, 0.95)
        x, y = (v[1:] - memory * v[:-1] for v in ((term - term.mean()) * seen, shown))
        if (x @ y) ** 2 <= _CLEAR * (x @ x) * (1 - memory**2):
            break
        found.append(term)
    return np.reshape(found, (-1, count))

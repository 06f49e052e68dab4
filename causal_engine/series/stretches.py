"""Short stretches of the year, such as the weeks before Christmas, and a scan over all of them."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from causal_engine.arrays import Floats, Ints
from causal_engine.study.periods import WEEK, YEAR
from causal_engine.study.time_axis import TimeAxis

_LONGEST = 0.17  # of a year; anything longer is a season
_OF_A_MONTH = 0.3
_ABOUT_EASTER = 21  # days


@dataclass(frozen=True, eq=False)
class Stretches:
    """Each stretch is a slice of `order`, which lists periods by their place in the year."""

    order: Ints
    starts: Ints
    ends: Ints

    def best(self, series: Floats) -> tuple[Floats, float]:
        """Where some standardised series stand out most together, as 0 and 1, and the chi-square.

        That is Kulldorff's (1997) scan statistic. The series have a row each.
        """
        sums, count = np.zeros((len(series), len(self.order) + 1)), series.shape[1]
        np.cumsum(series[:, self.order], axis=1, out=sums[:, 1:])
        gaps, sizes = sums.take(self.ends, 1) - sums.take(self.starts, 1), self.ends - self.starts
        scores = np.einsum("ij,ij->j", gaps, gaps) / (sizes * (1 - sizes / count))
        top, term = scores.argmax(), np.zeros(count)
        term[self.order[self.starts[top] : self.ends[top]]] = 1
        return term, float(scores[top])


@lru_cache(maxsize=8)
def stretches_of(axis: TimeAxis, first: int, count: int) -> Stretches:
    """Every stretch that `count` periods from the `first` have in two years or more."""
    orders, starts, ends, offset = [np.empty(0, np.intp)], [], [], 0
    for years, longest in _clocks(axis, np.arange(first, first + count)):
        order = np.argsort(years % 1)[: np.count_nonzero(~np.isnan(years))]
        # Two turns of the year, so that a stretch may run from Christmas into January.
        place = np.append(years[order] % 1, years[order] % 1 + 1)
        year = np.append(years[order] // 1, years[order] // 1 - 1)
        changes = np.cumsum(np.diff(year, prepend=0) != 0)
        edges = np.flatnonzero(np.diff(place, prepend=-9, append=9) > 1e-6)
        start, last = edges[edges < len(order), None], edges[1:] - 1
        fits = (place[last] - place[start] < longest) & (changes[last] > changes[start])
        fits &= last - start >= max(0.8 * len(np.unique(year)) - 2.5, 1)
        rows, columns = np.nonzero(fits)
        starts.append(offset + start[rows, 0])
        ends.append(offset + last[columns] + 1)
        orders += [order, order]
        offset += 2 * len(order)
    return Stretches(*(np.concatenate([orders[0], *part]) for part in (orders, starts, ends)))


def _clocks(axis: TimeAxis, period: Ints) -> list[tuple[Floats, float]]:
    """The periods in turns of each cycle, with the share of a turn that a stretch may last.

    A holiday recurs by date, by Easter or by weekday, and pay day by the month.
    """
    if not axis.dated or axis.length > 2 * WEEK:
        cycles = [round(YEAR / (axis.length or WEEK), 2), *[12.0] * (not axis.length)]
        return [((period + 0.5) / c, _LONGEST) for c in cycles if 12 <= c < len(period)]
    days = axis.starts[period].astype("datetime64[D]")
    month, year = days.astype("datetime64[M]"), days.astype("datetime64[Y]").astype(np.intp)
    months = month.astype(float) + ((days - month).astype(float) + 0.5) / 31
    easters = [
        pd.Timestamp(1970 + y, 1, 1) + pd.offsets.Easter() for y in range(year[0], year[-1] + 1)
    ]
    after = (days - np.array(easters, "datetime64[D]")[year - year[0]]).astype(float)
    near = abs(after + axis.length / 2) <= _ABOUT_EASTER
    by_weekday = [(period + 0.5) / (52 * WEEK)] * (axis.length == 1)
    yearly = [months / 12, np.where(near, year + 0.5 + after / YEAR, np.nan), *by_weekday]
    return [*((years, _LONGEST) for years in yearly), (months, _OF_A_MONTH)]

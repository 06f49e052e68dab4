"""Features as the dense, standardised numbers that linear models need."""

from dataclasses import dataclass

import numpy as np

from causal_engine.arrays import Bools, Floats, Ints
from causal_engine.learning.crossfit import Inputs

MOST_LEVELS = 30  # rarer categories share the baseline here; trees still tell them apart
MOST_DEVIATIONS = 6.0  # one wild value must not swing a prediction
_SAMPLE = 50_000


@dataclass(frozen=True, eq=False)
class Design:
    """A column for each number, each common category, and each feature's blanks."""

    source: Ints  # the feature behind each column
    level: Floats  # the category that a column marks; NaN for a number, -1 for "is blank"
    floor: Floats  # for a column of logarithms, what it measures from; otherwise NaN
    centre: Floats
    scale: Floats

    def unscaled(self, x: Floats) -> Floats:
        """The columns in their own units, with NaN for a blank number."""
        return _raw_columns(x, self.source, self.level, self.floor)

    def matrix(self, x: Floats) -> Floats:
        """The columns for these rows. A blank number counts as the average."""
        columns = self.unscaled(x)
        columns -= self.centre
        columns /= self.scale
        columns[np.isnan(columns)] = 0.0
        bound = np.where(np.isnan(self.level), MOST_DEVIATIONS, np.inf)
        return np.clip(columns, -bound, bound, out=columns)

    def inputs(self, x: Floats) -> Inputs:
        """These rows for learners. Single precision halves the largest thing that a model holds."""
        return Inputs(x, self.matrix(x).astype(np.float32))


def learn_design(
    x: Floats, categorical: Bools, *, logs: bool = False, levels: int = MOST_LEVELS
) -> Design:
    """Choose and scale the columns. No outcome is read, so all folds can share the result.

    With `logs`, a skewed number such as past spend also gets a column on a logarithmic scale.
    `levels` is the most categories of one feature that get columns of their own.
    """
    x = x[:: max(1, len(x) // _SAMPLE)]
    pairs = [
        (j, level) for j in range(x.shape[1]) for level in _levels(x[:, j], categorical[j], levels)
    ]
    triples = [(j, level, np.nan) for j, level in pairs]
    if logs:
        floors = ((j, _log_floor(x[:, j])) for j, level in pairs if np.isnan(level))
        triples += [(j, np.nan, floor) for j, floor in floors if not np.isnan(floor)]
    sources, level, floor = np.array(triples, dtype=np.float64).reshape(-1, 3).T
    source = sources.astype(np.intp)
    columns = _raw_columns(x, source, level, floor)
    centre, scale = np.nanmean(columns, axis=0), np.nanstd(columns, axis=0)
    for j in np.flatnonzero(np.nanmax(np.abs(columns - centre), axis=0) > MOST_DEVIATIONS * scale):
        centre[j], scale[j] = _tamed(columns[:, j]) or (centre[j], scale[j])
    # A rare yes/no column keeps a modest scale, or ridge would hardly shrink it.
    two_valued = np.all((columns == columns.min(axis=0)) | (columns == columns.max(axis=0)), axis=0)
    scale = np.where(two_valued, np.ptp(columns, axis=0) / 2, scale)
    return Design(source, level, floor, centre, scale)


def _tamed(values: Floats) -> tuple[float, float] | None:
    """The mean and spread with wild values drawn in, so that a 99999 cannot squash the rest."""
    known = np.sort(values[~np.isnan(values)])
    low, high = known[len(known) // 100 + 1], known[-2 - len(known) // 100]
    drawn = np.clip(known, low - 4 * (high - low), high + 4 * (high - low))
    return (drawn.mean(), drawn.std()) if high > low else None


def _levels(values: Floats, categorical: bool, most: int) -> list[float]:
    known = values[~np.isnan(values)]
    blanks = [-1.0] if 0 < len(known) < len(values) else []
    if len(known) == 0 or known.min() == known.max():
        return blanks
    if not categorical:
        return [np.nan, *blanks]
    counts = np.bincount(known.astype(np.intp))
    present = np.count_nonzero(counts)
    common = np.argsort(-counts, kind="stable")[: 1 if present == 2 else min(present, most)]
    return [*map(float, np.sort(common)), *blanks]


def _log_floor(values: Floats) -> float:
    """A point a little below the lowest value, if the values have a long upper tail."""
    lowest, low, middle, high = np.nanquantile(values, [0, 0.02, 0.5, 0.98])
    if high - middle <= 2.5 * (middle - low) or len(np.unique(values)) < 12:
        return np.nan
    return float(lowest - 0.1 * (np.median(values[values > lowest]) - lowest))


def _raw_columns(x: Floats, source: Ints, level: Floats, floor: Floats) -> Floats:
    columns = x[:, source]
    marks = np.flatnonzero(~np.isnan(level))
    columns[:, marks] = np.nan_to_num(columns[:, marks], nan=-1.0) == level[marks]
    for j in np.flatnonzero(~np.isnan(floor)):
        columns[:, j] = np.log(np.maximum(columns[:, j] - floor[j], np.finfo(np.float64).tiny))
    return columns

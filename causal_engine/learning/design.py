"""Features as the dense, standardised numbers that linear models need."""

from dataclasses import dataclass

import numpy as np

from causal_engine.arrays import Bools, Floats, Ints

MOST_LEVELS = 30  # rarer categories share the baseline here; trees still tell them apart
MOST_DEVIATIONS = 6.0  # one wild value must not swing a prediction
_SAMPLE = 50_000


@dataclass(frozen=True, eq=False)
class Design:
    """A column for each number, each common category, and each feature's blanks."""

    source: Ints  # the feature behind each column
    level: Floats  # the category that a column marks; NaN for a number, -1 for "is blank"
    centre: Floats
    scale: Floats

    def matrix(self, x: Floats) -> Floats:
        """The columns for these rows. A blank number counts as the average."""
        columns = _raw_columns(x, self.source, self.level)
        columns -= self.centre
        columns /= self.scale
        columns[np.isnan(columns)] = 0.0
        bound = np.where(np.isnan(self.level), MOST_DEVIATIONS, np.inf)
        return np.clip(columns, -bound, bound, out=columns)


def learn_design(x: Floats, categorical: Bools) -> Design:
    """Choose and scale the columns. No outcome is read, so all folds can share the result."""
    x = x[:: max(1, len(x) // _SAMPLE)]
    pairs = [(j, level) for j in range(x.shape[1]) for level in _levels(x[:, j], categorical[j])]
    source = np.array([j for j, _ in pairs], dtype=np.intp)
    level = np.array([level for _, level in pairs], dtype=np.float64)
    columns = _raw_columns(x, source, level)
    centre, scale = np.nanmean(columns, axis=0), np.nanstd(columns, axis=0)
    # A rare yes/no column keeps a modest scale, or ridge would hardly shrink it.
    two_valued = np.all((columns == columns.min(axis=0)) | (columns == columns.max(axis=0)), axis=0)
    scale = np.where(two_valued, np.ptp(columns, axis=0) / 2, scale)
    return Design(source, level, centre, scale)


def _levels(values: Floats, categorical: bool) -> list[float]:
    known = values[~np.isnan(values)]
    blanks = [-1.0] if 0 < len(known) < len(values) else []
    if len(known) == 0 or known.min() == known.max():
        return blanks
    if not categorical:
        return [np.nan, *blanks]
    counts = np.bincount(known.astype(np.intp))
    present = np.count_nonzero(counts)
    common = np.argsort(-counts, kind="stable")[: 1 if present == 2 else min(present, MOST_LEVELS)]
    return [*map(float, np.sort(common)), *blanks]


def _raw_columns(x: Floats, source: Ints, level: Floats) -> Floats:
    columns = np.take(x, source, axis=1)
    marks = np.flatnonzero(~np.isnan(level))
    columns[:, marks] = np.nan_to_num(columns[:, marks], nan=-1.0) == level[marks]
    return columns

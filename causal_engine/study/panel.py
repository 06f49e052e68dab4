"""Rows as series over time: one for each item and unit, with gaps and unequal lengths."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from causal_engine.arrays import Floats, Ints
from causal_engine.findings import InputError
from causal_engine.options import spelling
from causal_engine.study.time_axis import TimeAxis
from causal_engine.study.time_columns import read_named_time, time_axes
from causal_engine.tables.headers import find_column, has_column
from causal_engine.tables.places import name_cells
from causal_engine.tables.values import labels

_FEWEST_PERIODS = 8  # for a column that nobody named to be taken as time


@dataclass(frozen=True, eq=False)
class Panel:
    """Each row's series and period."""

    axis: TimeAxis
    series: Ints  # codes from 0
    period: Ints  # positions on `axis`; -1 where the cell is blank
    units: Ints | None = None  # from a column that nobody named but that tells series apart
    unit_header: str = ""

    def __len__(self) -> int:
        return len(self.period)

    def take(self, rows: Ints | slice) -> "Panel":
        """The panel of some rows, on the same axis, with its series numbered afresh."""
        series = np.unique(self.series[rows], return_inverse=True)[1]
        units = None if self.units is None else self.units[rows]
        return replace(self, series=series, period=self.period[rows], units=units)

    @cached_property
    def cells(self) -> Ints:
        """A number for each row's pair of series and period, in their order."""
        return self.series * (len(self.axis) + 1) + self.period + 1

    @cached_property
    def repeats(self) -> int:
        """How many rows have a series and period that an earlier row has too."""
        cells = self.cells[self.period >= 0]
        return len(cells) - len(pd.unique(cells))

    @cached_property
    def order(self) -> Ints:
        """The rows by series, then by period."""
        return np.argsort(self.cells, kind="stable")

    def earlier(self, lag: int) -> Ints:
        """For each row, the row of its series `lag` periods before (after, if negative), or -1."""
        cells, wanted = self.cells[self.order], self.cells - lag
        place = np.minimum(np.searchsorted(cells, wanted), len(cells) - 1)
        inside = (self.period >= max(lag, 0)) & (self.period - lag < len(self.axis))
        return np.where(inside & (cells[place] == wanted), self.order[place], -1)

    def lagged(self, values: Floats, lag: int) -> Floats:
        """Each row's value `lag` periods before; NaN where that period has no row."""
        rows = self.earlier(lag)
        return np.where(rows >= 0, values[rows], np.nan)

    def grid(self, values: Floats) -> Floats:
        """The values as a row a series and a column a period: NaN at gaps, means at repeats."""
        known = (self.period >= 0) & ~np.isnan(values)
        shape = (int(self.series.max()) + 1, len(self.axis))
        cells = self.series[known] * shape[1] + self.period[known]
        sums, counts = (np.bincount(cells, w, shape[0] * shape[1]) for w in (values[known], None))
        return np.where(counts > 0, sums / np.maximum(counts, 1), np.nan).reshape(shape)

    def refuse_repeats(self, column: pd.Series, what: str, remedy: str) -> None:
        """Stop if a series has a period twice. `column` has this panel's rows."""
        if self.repeats:
            twice = pd.Series(self.cells).duplicated(keep=False).to_numpy() & (self.period >= 0)
            first = int(twice.argmax())
            same = name_cells(column, self.cells == self.cells[first])
            when = self.axis.name(int(self.period[first]))
            message = f"There are several rows for {what} in {when}: {same}."
            raise InputError(message, remedy, self.axis.header)


def series_of(keys: Sequence[Ints | None], count: int) -> Ints:
    """One code for each combination of the keys, such as item and unit, that are not None."""
    series = np.zeros(count, dtype=np.intp)
    for key in keys:
        if key is not None:
            series = np.unique(series * (key.max() + 2) + key + 1, return_inverse=True)[1]
    return series


def find_panel(
    data: pd.DataFrame,
    keys: Sequence[Ints | None] = (),
    *,
    time: str | None = None,
    named: Collection[str] = (),
    taken: Collection[str] = (),
) -> Panel | None:
    """The rows of `data`, which are all in use, as a panel; None if they have no periods.

    `keys` are each row's codes of item and unit. `time` is a header, "none", or None to look
    for the column. `named` are the features' headers, and `taken` those that have another role.
    A column that nobody named must give each series at most one row a period.

    >>> data = pd.DataFrame({"n": [*range(1, 11)] * 2, "sales": np.arange(20) / 3})
    >>> find_panel(data, [np.repeat([0, 1], 10)]).axis.header
    'n'
    """
    series = series_of(keys, len(data))
    if time is not None and spelling(time) == "none" and not has_column(data, time):
        return None
    free = [column for header, column in data.items() if str(header) not in taken]
    if time is not None and (spelling(time) != "auto" or has_column(data, time)):
        axis, period = read_named_time(find_column(data, time, "time"), free, series)
        return _with_unit(Panel(axis, series, period), free)
    found = []
    for axis, period in time_axes(free):
        panel, chosen = Panel(axis, series, period), axis.header in named
        sizes = np.bincount(period + 1)[1:]
        # A counter that stores share has as many rows in each period; an age has not.
        if axis.dated or (chosen and np.mean(sizes == sizes.max()) > 0.8):
            panel = _with_unit(panel, free)
        periods = len(pd.unique(period))
        # Row numbers count up too, so a counter must be a feature, or be shared between series.
        plausible = axis.dated or chosen or periods <= len(period) / 1.5
        single = panel.repeats <= len(panel) / 50
        regular = periods >= max(_FEWEST_PERIODS, len(axis) / 2) and np.mean(period < 0) < 0.05
        if plausible and (single or (chosen and axis.dated)) and regular:
            found.append(((single, chosen, axis.dated, periods, -axis.starts[0]), panel))
    return max(found, key=lambda pair: pair[0])[1] if found else None


def _with_unit(panel: Panel, columns: list[pd.Series]) -> Panel:
    """Where periods repeat, the panel split by the column, such as a store, that explains it."""
    if panel.repeats <= len(panel) / 50:
        return panel
    best = panel
    for column in columns:
        if str(column.name) == panel.axis.header or column.nunique() > len(panel) / _FEWEST_PERIODS:
            continue
        units = labels(column)[0]
        series = series_of([panel.series, units], len(panel))
        split = Panel(panel.axis, series, panel.period, units, str(column.name))
        if not split.repeats and (best is panel or series.max() < best.series.max()):
            best = split
    return best

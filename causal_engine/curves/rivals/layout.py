"""One shelf's rows as grids, with a row an item and a column for each store and period."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from causal_engine.arrays import Bools, Floats, Ints
from causal_engine.series.baseline import seasons, trend
from causal_engine.series.recurring import recurring
from causal_engine.study import DoseStudy
from causal_engine.study.panel import Panel
from causal_engine.study.time_axis import TimeAxis

_FEWEST_SHARED = 12  # cells that an item has in common with another
_MOST_LEVELS, _MOST_FEATURES = 8, 16
_HOLIDAY = 4.0  # a holiday's column is scaled up, as the priors start from small effects
_SURELY_SOLD = 10  # with this much when it sells, and fairly evenly, an item at 0 was not there


@dataclass(frozen=True, eq=False)
class Layout:
    """Grids are (items, cells), and zero where an item is absent. Cells are sorted by period."""

    items: Ints  # positions in the study's items
    rows: Ints  # the study's rows, and the place of each in the grids
    place: tuple[Ints, Ints]
    present: Bools
    dose: Floats
    y: Floats
    features: Floats  # items, cells, columns
    period: Ints
    store: Ints
    recent: Bools  # the cells that stand for today
    calendar: Floats  # cells, columns: trend, season and holidays

    def earlier(self, values: Floats, lags: range) -> Floats:
        """The mean of each cell's values so many periods before; a gap counts as zero."""
        cells = self.period * (self.store.max() + 1) + self.store
        total = np.zeros_like(values)
        for lag in lags:
            wanted = cells - lag * (self.store.max() + 1)
            place = np.searchsorted(cells, wanted)
            total += np.where(cells[place] == wanted, values[:, place], 0.0)
        return total / len(lags)

    def within_store(self, values: Floats, weight: Floats) -> Floats:
        """Values (items, cells, columns) less their weighted mean for each item and store."""
        order, starts = self._by_store
        sums = np.add.reduceat((values * weight[..., None])[:, order], starts, axis=1)
        means = sums / (np.add.reduceat(weight[:, order], starts, axis=1)[..., None] + 1e-300)
        return np.asarray(values - (means if len(starts) == 1 else means[:, self.store]))

    @cached_property
    def _by_store(self) -> tuple[Ints | slice, Ints]:
        order = np.argsort(self.store, kind="stable") if self.store.any() else slice(None)
        return order, np.flatnonzero(np.diff(self.store[order], prepend=-1))

    @cached_property
    def share(self) -> Floats:
        """Each item's, of the shelf's outcome today."""
        usual = self.mean(self.y, self.recent)
        return np.asarray((usual + 1e-9 * usual.max() + 1e-300) / (usual.sum() + 1e-300))

    @cached_property
    def tier(self) -> Floats:
        """Each item's rank by its mean dose, from about -1 for the cheapest to 1."""
        doses = self.mean(self.dose).astype(np.float32)
        return np.asarray(np.sign(doses[:, None] - doses).mean(axis=1), dtype=float)

    def mean(self, values: Floats, cells: Bools | bool = True) -> Floats:
        """Each item's mean where it is present; over all its cells if it has none of these."""
        counted = self.present & cells
        counted |= self.present & ~counted.any(axis=1, keepdims=True)
        return np.asarray(np.sum(values * counted, axis=1) / counted.sum(axis=1))


def lay_out(study: DoseStudy, panel: Panel, rows: Ints, first: int, timely: Bools) -> Layout | None:
    """The shelf of these rows; None unless two items share enough stores and periods.

    `first` is the period at which today begins, and `timely` marks the features that tell time.
    """
    stores = study.units if study.units is not None else panel.units
    store = np.zeros(len(rows), dtype=np.intp) if stores is None else stores[rows]
    cell = panel.period[rows] * (store.max() + 1) + store
    item = study.item[rows]
    y = study.y[rows].clip(0)
    usual, square = (
        np.bincount(item, v) / np.maximum(np.bincount(item, y > 0), 1) for v in (y, y**2)
    )
    steady = (usual >= _SURELY_SOLD) & (square < 2 * usual**2)
    there = (y > 0) | ~steady[item]
    cell = np.unique(cell, return_inverse=True)[1]
    pairs = np.unique((item * (cell.max() + 1) + cell)[there])
    who, where = np.divmod(pairs, cell.max() + 1)
    shared = np.bincount(who, np.bincount(where)[where] > 1, len(usual))
    kept = ((shared >= _FEWEST_SHARED) & (usual > 0))[item] & there
    items, item = np.unique(item[kept], return_inverse=True)
    if len(items) < 2:
        return None
    rows, store = rows[kept], np.unique(store[kept], return_inverse=True)[1]
    _, opening, cell = np.unique(cell[kept], return_index=True, return_inverse=True)
    shape, flat = (len(items), len(opening)), item * len(opening) + cell
    counts = np.bincount(flat, minlength=shape[0] * shape[1]).reshape(shape)

    def grid(values: Floats) -> Floats:
        return np.bincount(flat, values, counts.size).reshape(shape) / np.maximum(counts, 1)

    columns = [grid(column) for column in _feature_columns(study, rows, timely)]
    axis, period = panel.axis, panel.period[rows[opening]]
    years = len(axis) * (axis.length or 7) / 365
    dose, y = grid(study.dose[rows]), grid(np.maximum(study.y[rows], 0))
    features = np.stack(columns, axis=2) if columns else np.empty((*shape, 0))
    calendar = [trend(len(axis), 2 + int(2 * years)), seasons(len(axis), axis.length, 3)]
    calendar.append(_holidays(axis, period, counts > 0, np.dstack([y, dose, features])))
    return Layout(
        items,
        rows,
        (item, cell),
        counts > 0,
        dose,
        y,
        features,
        period,
        store[opening],
        period >= first,
        np.hstack(calendar)[period],
    )


def _holidays(axis: TimeAxis, period: Ints, present: Bools, grids: Floats) -> Floats:
    """A column for each stretch in which the shelf's outcome, the first of `grids`, stands out."""
    counts = present.sum(axis=1)[:, None, None]
    centred = (grids - grids.sum(axis=1, keepdims=True) / counts) * present[..., None]
    centred /= np.sqrt(np.sum(centred**2, axis=1, keepdims=True) / counts) + 1e-300
    rows = np.bincount(period, present.sum(axis=0), len(axis))
    sums = [np.bincount(period, values, len(axis)) for values in centred.sum(axis=0).T]
    means = np.array(sums, dtype=float) / np.maximum(rows, 1)
    return recurring(axis, np.where(rows > 0, means[0], np.nan), means[1:]).T * _HOLIDAY


def _feature_columns(study: DoseStudy, rows: Ints, timely: Bools) -> list[Floats]:
    """Amounts with their squares, and the commonest labels; all standardised."""
    columns = []
    for values, categorical in zip(
        study.x[rows][:, ~timely].T, study.features.categorical[~timely], strict=True
    ):
        if categorical:
            levels, counts = np.unique(values, return_counts=True)
            common = levels[np.argsort(-counts, kind="stable")][1 : _MOST_LEVELS + 1]
            columns += [(values == level) * 1.0 for level in common]
        elif np.isfinite(values).any():
            centred = np.nan_to_num(values - np.nanmean(values))
            columns += [centred, centred**2][: 1 + (len(np.unique(centred)) > 3)]
    return [(c - c.mean()) / c.std() for c in columns if np.ptp(c) > 0][:_MOST_FEATURES]

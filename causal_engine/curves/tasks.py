"""A study split into its items' rows, with their order in time where they have one."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np

from causal_engine.arrays import Bools, Floats
from causal_engine.curves.adjustment.rows import ItemRows, rows_by_item
from causal_engine.curves.causes import other_amounts, require_own_outcomes, require_set_prices
from causal_engine.curves.dynamics.lagging import DoseHistory
from causal_engine.curves.dynamics.serial import Series
from causal_engine.curves.guards import Subject
from causal_engine.curves.stock_outs import stock_column
from causal_engine.curves.today import Window
from causal_engine.study import DoseStudy
from causal_engine.study.panel import Panel


@dataclass(frozen=True, eq=False)
class Task:
    """One item's rows as the table has them."""

    rows: ItemRows
    subject: Subject
    series: Series | None  # None where rows have no order
    recent: Bools  # the rows that stand for today
    stock: Floats  # by row, from a column of the table; infinite without one
    ceilings: Floats | None = None  # as `Demand` has them, once the rows are vetted

    def __len__(self) -> int:
        return len(self.rows)


def tasks_of(
    study: DoseStudy, window: Window | None, offset: Floats | None
) -> dict[Hashable, Task]:
    """Each item's task, in time if there is a `window`. InputError if the table is no basis."""
    others = other_amounts(study)
    require_own_outcomes(study)
    require_set_prices(study, others)
    stock, panel = stock_column(study, others), study.panel if window else None
    recent = window.holds(panel) if window and panel else np.ones(len(study.y), dtype=bool)
    offset = np.zeros(len(study.y)) if offset is None else offset
    kept = beside_time(study, panel) if panel else None
    ends = np.searchsorted(study.item, np.arange(len(study.items) + 1))
    tasks = {}
    for k, (item, rows) in enumerate(zip(study.items, rows_by_item(study), strict=True)):
        own, series = slice(*ends[k : k + 2]), None
        if panel is not None and kept is not None:
            series = Series.of(DoseHistory(panel.take(own), rows.dose), offset[own])
            units = series.panel.series if series.panel.series.any() else None
            rows = replace(_with_features(rows, kept), units=units, serial=series)
        subject = Subject(study.treatment, study.outcome, item, alone=study.by is None)
        tasks[item] = Task(rows, subject, series, recent[own], stock[own])
    return tasks


def beside_time(study: DoseStudy, panel: Panel) -> Bools:
    """The columns of `x` to keep: the model of time replaces those that only say when a row was.

    With days as periods, the hour and the day of the month are no part of that model, so they stay.
    """
    order = np.argsort(panel.period, kind="stable")
    later, kept, start = np.diff(panel.period[order]) > 0, [], 0
    for feature in study.features.columns:
        steps = np.diff(study.x[order, start])
        counts = feature.kind != "category" and np.array_equal(np.sign(steps), later)
        timely = feature.header == panel.axis.header or counts
        clock = len(feature.clock) * (panel.axis.length == 1)
        kept += [not timely] * (len(feature.parts) - clock) + [True] * clock
        start += len(feature.parts)
    return np.array(kept, dtype=bool)


def _with_features(rows: ItemRows, kept: Bools) -> ItemRows:
    sources = tuple(source for source, keep in zip(rows.sources, kept, strict=True) if keep)
    categorical, dated = rows.categorical[kept], rows.dated[kept]
    return replace(rows, x=rows.x[:, kept], categorical=categorical, dated=dated, sources=sources)

"""From the user's table to a `Rollout`, leaving out the cells and units that cannot be used."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from causal_engine.arrays import Bools, Floats
from causal_engine.findings import Finding, InputError
from causal_engine.launch import grids
from causal_engine.launch.rollout import Rollout
from causal_engine.launch.screening import screened
from causal_engine.launch.starts import Layout, Units, read_live
from causal_engine.launch.wide import is_wide, stack
from causal_engine.limits import refuse_above_limit
from causal_engine.options import choose, number
from causal_engine.study.arms import present
from causal_engine.study.columns import (
    NOT_USED,
    Names,
    Reading,
    column_table,
    named_columns,
    refuse_two_roles,
)
from causal_engine.study.panel import Panel
from causal_engine.study.selection import BLANKS, FEW_BLANKS, Selection
from causal_engine.study.time_columns import read_named_time
from causal_engine.tables.headers import find_column
from causal_engine.tables.values import errors, kind, labels, numbers

_MOST_CELLS = 10_000_000
_READ_AS = {"outcome": "amount", "unit": "category", "time": "period"}
_MOST_LEVELS = 30  # of a feature that is a category


@dataclass(frozen=True)
class Request:
    """The arguments of `fit_launch` that say how to read the table."""

    outcome: str | None
    treatment: str | None
    unit: str | None
    time: str | None
    features: Names = None
    changed: Units = None
    start: Hashable = None
    end: Hashable = None
    control: Hashable = None
    exclude: Units = None
    blanks: str | None = None
    categories: Names = None
    amounts: Names = None
    afterwards: Names = None
    run_in: int = 0


def whole(option: str, value: object, least: int = 1) -> int:
    """An option that counts units or periods."""
    if (count := number(option, value)) < least or count != int(count):
        raise InputError(f"The option {option} must be a whole number from {least}.", option=option)
    return int(count)


def read_rollout(table: pd.DataFrame, request: Request, launched: bool) -> tuple[Rollout, Layout]:
    """Read the table. Unless `launched`, it need not hold any change."""
    selection = Selection(table)
    data = table = selection.data
    readings: list[Reading] = []
    blanks = None if request.blanks is None else choose("blanks", request.blanks, BLANKS)
    if is_wide(table, request.outcome, request.unit, request.time):
        kept = [*named_columns(table, request.features, "feature")]
        kept += named_columns(table, request.afterwards, "afterwards")
        kept += named_columns(table, [request.treatment] if request.treatment else (), "treatment")
        data, outcome, unit, time, readings = stack(
            table, request.outcome, request.unit, request.time, kept
        )
        request, selection = (
            replace(request, outcome=outcome, unit=unit, time=time),
            Selection(data),
        )
    columns = _columns(data, request)
    layout = _layout(selection, columns)
    axis, header = layout.panel.axis, str(columns["outcome"].name)
    live = partly = np.zeros((len(layout.names), len(axis)), dtype=bool)
    if launched or request.treatment is not None:
        live, partly = read_live(
            layout, columns.get("treatment"), request.changed, request.start, request.end,
            request.control,
        )  # fmt: skip
    as_written = header in named_columns(table, request.amounts, "amounts")
    values = _outcome(layout, selection.cells(columns["outcome"]), blanks, as_written)
    features, sources, described = _features(layout, data, request, columns)
    readings += [
        Reading(str(column.name), role, _READ_AS.get(role, "")) for role, column in columns.items()
    ]
    values[partly | layout.find(request.exclude, "exclude")[:, None]] = np.nan
    rollout = Rollout(
        values, live, features, layout.names, axis, header, layout.unit_header, sources,
        column_table(table, readings + described), (), request.run_in,
    )  # fmt: skip
    return screened(rollout, selection.findings, launched), layout


def _columns(data: pd.DataFrame, request: Request) -> dict[str, pd.Series]:
    for role, needed in (("time", "periods"), ("outcome", "figures, such as sales")):
        if getattr(request, role) is None:
            raise InputError(f"No {role} is given.", f"Name the column of {needed}.", option=role)
    named = {role: getattr(request, role) for role in ("outcome", "treatment", "unit", "time")}
    columns = {role: find_column(data, name, role) for role, name in named.items() if name}
    refuse_two_roles({f"the {role}": [str(column.name)] for role, column in columns.items()})
    return columns


def _layout(selection: Selection, columns: dict[str, pd.Series]) -> Layout:
    time, header = columns["time"], ""
    codes = np.zeros(len(time), dtype=np.intp)
    names: tuple[Hashable, ...] = ("all",)
    if "unit" in columns:
        header = str(columns["unit"].name)
        codes, names = labels(selection.cells(columns["unit"]))
    beside = [cells for _, cells in selection.data.items()]
    axis, period = read_named_time(selection.cells(time), beside, codes)
    selection.skip_missing(time, period < 0)
    if "unit" in columns:
        selection.skip_missing(columns["unit"], codes < 0)
        codes, names = present(selection, codes, names)
        refuse_above_limit("items", len(names), "Add them up by region.", header)
    if len(names) * len(axis) > _MOST_CELLS:
        raise InputError(
            f"{len(names):,} units over the {len(axis):,} periods of '{axis.header}' are too many.",
            "Look for a mistyped date, or add the rows up by week or by region.",
            axis.header,
        )
    rows = np.flatnonzero(selection.used)
    panel = Panel(axis, codes[rows], period[rows])
    if panel.repeats:
        first = panel.series[pd.Series(panel.cells).duplicated(keep=False).to_numpy().argmax()]
        remedy = f"Keep one row for each unit and {axis.word}, or add them up."
        what = f"'{names[first]}'" if header else "the outcome"
        panel.refuse_repeats(time.iloc[rows], what, remedy if header else "Name the unit column.")
    return Layout(selection, rows, panel, names, header)


def _outcome(layout: Layout, column: pd.Series, blanks: str | None, as_written: bool) -> Floats:
    selection, panel, values = layout.selection, layout.panel, numbers(column)
    # Blanks before a unit's first figure and after its last are no gaps: it was not trading.
    open_, units = _between(~np.isnan(panel.grid(values[layout.rows]))), np.zeros(len(values), int)
    idle = np.zeros(len(values), dtype=bool)
    idle[layout.rows] = (~open_ & open_.any(axis=1, keepdims=True))[panel.series, panel.period]
    idle &= (blanks != "zero") & ~errors(column)
    units[layout.rows] = panel.series
    if not as_written:
        idle |= selection.missing_codes(column, values, blanks, units)
    values = selection.settle_outcome(column, np.where(idle, 0.0, values), blanks)
    grid = panel.grid(np.where(np.isfinite(values) & ~idle, values, np.nan)[layout.rows])
    if not np.nanmax(grid) > np.nanmin(grid):
        message = f"'{column.name}' never varies, so no effect on it can be measured."
        raise InputError(message, "Choose another outcome.", str(column.name))
    rows = ~np.isnan(panel.grid(np.ones(len(layout.rows))))
    absent = _between(rows) & ~rows & rows.any(axis=0)
    if blanks == "zero":
        return np.where(absent, 0.0, grid)
    # A pivot of an order log has no row where nothing was sold.
    if blanks is None and absent.mean() > FEW_BLANKS and np.nanmin(grid) == 1:
        raise InputError(
            f"{absent.mean():.0%} of the units' periods have no row, and '{column.name}' goes down "
            "to 1 but never to 0.",
            "Does a missing row mean zero or unknown? Set blanks=zero or blanks=unknown.",
            str(column.name),
            option="blanks",
        )
    return grid


def _between(marks: Bools) -> Bools:
    """Each unit's periods from its first mark to its last."""
    return np.asarray((marks.cumsum(axis=1) > 0) & (marks[:, ::-1].cumsum(axis=1) > 0)[:, ::-1])


def _features(
    layout: Layout, data: pd.DataFrame, request: Request, columns: dict[str, pd.Series]
) -> tuple[Floats, tuple[str, ...], list[Reading]]:
    named = named_columns(data, request.features, "feature")
    told = {
        role: named_columns(data, getattr(request, role), role)
        for role in ("categories", "amounts", "afterwards")
    }
    taken = [str(columns[role].name) for role in ("outcome", "treatment") if role in columns]
    refuse_two_roles({"a feature": named, "the outcome or treatment": taken})
    refuse_two_roles({"a feature": named, "afterwards": told["afterwards"]})
    refuse_two_roles({"a category": told["categories"], "an amount": told["amounts"]})
    refuse_above_limit("features", len(named), "Keep those that move the outcome most.")
    found: list[Floats] = []
    sources: list[str] = []
    readings = [Reading(h, NOT_USED, why="Recorded afterwards.") for h in told["afterwards"]]
    for header, column in named.items():
        cells = column.iloc[layout.rows]
        holds = "category" if header in told["categories"] else kind(cells)
        amount = header in told["amounts"] or holds == "number"
        codes, names = labels(cells)
        values = numbers(cells) if amount else np.where(codes >= 0, codes, np.nan)
        grid = layout.panel.grid(np.where(np.isfinite(values), values, np.nan))
        why = ""
        if not (np.fmax.reduce(grid, axis=1) > np.fmin.reduce(grid, axis=1)).any():
            why = "It is the same in every period, and each unit has a level of its own already."
        elif not amount and (holds == "date" or len(names) > _MOST_LEVELS):
            why = "It has too many different values to be a category."
        if why:
            message = f"'{header}' is left out of the features. {why}"
            layout.selection.findings.append(Finding("note", header, message))
            readings.append(Reading(header, NOT_USED, why=why))
            continue
        readings.append(Reading(header, "feature", "amount" if amount else "category"))
        levels = [
            np.where(np.isnan(grid), np.nan, grid == k) for k in range(len(names) * (not amount))
        ]
        for one in levels or [grid]:
            one = grids.filled(one, np.zeros(one.shape[1]))
            found.append(np.where(np.isnan(one), np.nanmean(one), one))
            sources.append(header)
    shape = (-1, len(layout.names), len(layout.panel.axis))
    return np.reshape(found, shape), tuple(sources), readings

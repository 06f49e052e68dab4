"""The steps from a table to a history."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from causal_engine.arrays import Bools, Floats
from causal_engine.findings import Finding, InputError, listing
from causal_engine.mix.reading.channels import Named, read_channels
from causal_engine.mix.reading.history import History
from causal_engine.mix.reading.layout import Layout, read_layout
from causal_engine.mix.reading.trading import on_trading_days, shut_days
from causal_engine.options import choose
from causal_engine.study.columns import NOT_USED, Names, Reading, named_columns, refuse_two_roles
from causal_engine.study.feature_choice import read_as, read_feature
from causal_engine.study.features import finite
from causal_engine.study.selection import BLANKS, Selection
from causal_engine.tables.headers import find_column
from causal_engine.tables.places import brief
from causal_engine.tables.values import kind, labels, numbers

_MOST_MISSING = 0.3  # of a unit's periods
_MOST_CODES = 12


def read_history(
    data: pd.DataFrame,
    *,
    outcome: str,
    channels: Names,
    time: str | None,
    features: Names,
    unit: str | None,
    free: Names,
    impressions: Names,
    blanks: str | None,
    categories: Names,
    amounts: Names,
    afterwards: Names,
) -> History:
    """Read a wide or a stacked table."""
    selection = Selection(data)
    data = selection.data
    column = find_column(data, outcome, "outcome")
    header, named = str(column.name), Named.find(selection, data, channels, free, impressions)
    others = named_columns(data, features, "feature")
    later = named_columns(data, afterwards, "afterwards")
    told = {"category": named_columns(data, categories, "categories")}
    told["amount"] = named_columns(data, amounts, "amounts")
    refuse_two_roles({f"a {way}": headers for way, headers in told.items()})
    roles = {"the outcome": [header], "a channel": named.amounts, "impressions": named.impressions}
    refuse_two_roles(roles | {"a feature": others, "afterwards": later})
    layout = read_layout(selection, data, time, unit, named.stack, [header, *named.headers, *later])
    refuse_two_roles(roles | {"the time or unit": [layout.axis.header, layout.unit_header]})

    meaning = None if blanks is None else choose("blanks", blanks, BLANKS)
    cells, units = selection.cells(column), np.zeros(len(data), dtype=np.intp)
    values, units[layout.rows] = numbers(cells), layout.unit
    if header not in told["amount"]:
        values = np.where(selection.missing_codes(cells, values, meaning, units), np.nan, values)
    y = _outcome(layout, values, header)
    shut = shut_days(layout.axis, y)
    found, unsure, readings = read_channels(selection, layout, named, meaning, shut)
    y = np.where(unsure, np.nan, y)
    _require_own_outcomes(layout, y, header)
    selection.findings += _gaps(layout, np.isnan(y) & ~shut, header)
    readings.append(Reading(header, "outcome", "amount"))
    readings.append(Reading(layout.axis.header, "time", "period", f"A row a {layout.axis.word}."))
    readings.append(Reading(layout.unit_header, "unit", "category"))
    readings += [Reading(name, NOT_USED, why="Recorded afterwards.") for name in later]

    grids: list[Floats] = []
    for name, cells in others.items():
        if name in (layout.axis.header, layout.unit_header, *named.headers):
            continue
        way = next((way for way, headers in told.items() if name in headers), "")
        reading, columns = _feature(selection, layout, cells, way)
        readings.append(reading)
        grids += columns

    order = np.lexsort(np.nan_to_num(y / np.nanmax(abs(y))).astype(np.float32).T)
    x = np.array(grids).reshape(-1, *y.shape)[:, order]
    history = History(
        data,
        int(np.isfinite(y[layout.unit, layout.period]).sum()),
        header,
        layout.axis,
        tuple(layout.units[place] for place in order),
        y[order],
        x,
        tuple(
            replace(
                c,
                spend=None if c.spend is None else c.spend[order],
                activity=c.activity[order],
                recorded=c.recorded[order],
            )
            for c in found
        ),
        {name: columns[:, order] for name, columns in _unnamed(selection, layout, readings)},
        tuple(readings),
        tuple(selection.findings),
    )
    return on_trading_days(history, shut)


def _require_own_outcomes(layout: Layout, y: Floats, header: str) -> None:
    """Refuse regions that repeat one total, or fixed shares of it: they are not separate cases."""
    whole = y[:, np.isfinite(y).all(axis=0)]
    if len(y) < 2 or not whole.size or not np.ptp(whole, axis=1).all():
        return
    if np.corrcoef(whole).min() > 1 - 1e-6:
        name = brief(layout.unit_header)
        raise InputError(
            f"Every '{name}' has the same '{brief(header)}' in a {layout.axis.word}, or a fixed "
            "share of it, so they are no separate regions.",
            f"If '{name}' holds the channels, name it as a channel beside the column of spend. "
            f"Otherwise add the rows up to one a {layout.axis.word}.",
            layout.unit_header,
            code="shared_outcome",
            option="channels",
        )


def _outcome(layout: Layout, values: Floats, header: str) -> Floats:
    grids = layout.grids(np.where(np.isfinite(values), values, np.nan))
    y = np.fmax.reduce(grids)
    if (differs := y - np.fmin.reduce(grids) > 1e-6 * abs(y)).any():
        when = layout.axis.name(int(differs.any(axis=0).argmax()))
        raise InputError(
            f"The channels have different '{brief(header)}' in {when}, but a mix needs a total.",
            "Put the total on each of a period's rows. If each channel really has an outcome of "
            "its own, use Budget or CAUSAL_CURVES.",
            header,
            code="own_outcomes",
        )
    moves = np.fmax.reduce(y, axis=1) > np.fmin.reduce(y, axis=1)
    if not moves.all():
        where = f" for {listing(np.array(layout.units)[~moves], 3)}" * (len(moves) > 1)
        raise InputError(
            f"'{brief(header)}' is blank or the same in every {layout.axis.word}{where}, so no "
            "effect on it can be measured.",
            "Leave those rows out." if moves.any() else "Choose another outcome.",
            header,
        )
    return np.asarray(y)


def _gaps(layout: Layout, missing: Bools, header: str) -> list[Finding]:
    """Refuse a history that is largely gaps, and name a few."""
    axis = layout.axis
    if not missing.any():
        return []
    unit = int(missing.sum(axis=1).argmax())
    where = f" for '{brief(layout.units[unit])}'" * (len(missing) > 1)
    periods = listing(map(axis.name, np.flatnonzero(missing[unit]).tolist()), 3)
    message = f"There is no row, no '{brief(header)}' or no spend{where} in {periods}."
    if missing[unit].mean() > _MOST_MISSING:
        remedy = (
            f"That is {missing[unit].mean():.0%} of the {axis.word}s from {axis.name(0)} to "
            f"{axis.name(len(axis) - 1)}. Look for a mistyped date, fill them in, or keep a "
            "stretch that is whole."
        )
        raise InputError(message, remedy, axis.header, code="gaps")
    message += f" Such {axis.word}s are not fitted, and spend that is not known is interpolated."
    return [Finding("warning", axis.header, message, "Fill them in if you can.", code="gaps")]


def _feature(
    selection: Selection, layout: Layout, column: pd.Series, told: str
) -> tuple[Reading, list[Floats]]:
    """How a feature was read, and its columns. A few whole numbers may be codes as well."""
    header, cells = str(column.name), selection.cells(column)
    way = told or read_as(cells)
    # In a series, a label with blanks around it marks an event.
    events = way == "category" and np.mean(labels(cells)[0] < 0) > 0.5
    if (read := read_feature(selection, column, "category" if events else told)) is None:
        return Reading(header, NOT_USED, why="It tells the rows nothing."), []
    grid, category = layout.grid(read[1]), read[0].kind == "category"
    columns = _columns(grid, category)
    if way == "category and amount" and len(np.unique(grid)) <= _MOST_CODES:
        # Codes get less room than the amount, which is the likelier reading.
        columns += [column / 10 for column in _columns(grid, category=True)]
    elif not category and way != "date":
        way = "amount"
    return Reading(header, "feature", way, read[0].why), columns


def _unnamed(
    selection: Selection, layout: Layout, readings: list[Reading]
) -> Iterator[tuple[str, Floats]]:
    """The columns of numbers or of a few labels that were given no role."""
    taken = {reading.header for reading in readings}
    for header, column in selection.data.items():
        with suppress(InputError):
            if str(header) in taken or (holds := kind(cells := selection.cells(column))) == "date":
                continue
            values = finite(numbers(cells)) if holds == "number" else labels(cells)[0].astype(float)
            few = holds == "number" or values.max() < _MOST_CODES
            if few and (columns := _columns(layout.grid(values), category=holds == "text")):
                yield str(header), np.array(columns)


def _columns(grid: Floats, category: bool) -> list[Floats]:
    """A feature as columns with a mean of 0 in each unit and a range of 1. Blanks get their own."""
    blank = np.isnan(grid)
    if category:
        columns = [grid == level for level in np.unique(grid[~blank])]
    else:
        means = np.nansum(grid, axis=1) / np.maximum((~blank).sum(axis=1), 1)
        columns = [np.where(blank, means[:, None], grid)]
    centred = (column - column.mean(axis=1, keepdims=True) for column in (*columns, blank))
    return [column / np.ptp(column) for column in centred if np.ptp(column) > 0]

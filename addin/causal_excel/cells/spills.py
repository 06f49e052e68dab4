"""A DataFrame as the cells that a formula returns."""

import math
from datetime import date
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from causal_engine.arrays import Texts
from causal_engine.tables.values import label_name
from causal_excel.cells.grids import building_rows

# One longer piece of text turns a formula's whole result into #VALUE!.
LONGEST_TEXT = 255
_BLOCK_ROWS = 20_000  # so that a long result is not held by column and by row at once


def to_cells(frame: pd.DataFrame) -> list[list[Any]]:
    """The header row and then the rows, without the index, in types that Excel takes.

    >>> to_cells(pd.DataFrame({"arm": ["a", None], "effect": [0.5, np.inf]}))
    [['arm', 'effect'], ['a', 0.5], ['', '']]
    """
    rows = [[_cell(name) for name in frame.columns]]
    with building_rows():
        for start in range(0, len(frame), _BLOCK_ROWS):
            columns = [
                _cells(column) for _, column in frame.iloc[start : start + _BLOCK_ROWS].items()
            ]
            rows += map(list, zip(*columns, strict=True))
    return rows


def plain(value: object) -> str | float | int | bool:
    """One value as a cell can hold it: "" for a blank, text for a very long ID."""
    if isinstance(value, np.number | np.bool_ | np.str_):
        value = value.item()
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else ""
    if isinstance(value, int):
        return value if abs(value) < 10**15 else str(value)
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, date | np.datetime64):
        # A spill has no number format, so a real date would show as 45292.
        return str(label_name(value) or "")
    return str(value)


def plain_column(column: pd.Series) -> list[Any]:
    """`plain` for each cell of a column."""
    kind = infer_dtype(column, skipna=False) if column.dtype == object else ""
    if column.dtype == np.float64 or kind == "floating":
        numbers = column.to_numpy(dtype=float)
        cells: list[Any] = numbers.tolist()
        for row in np.flatnonzero(~np.isfinite(numbers)).tolist():
            cells[row] = ""
        return cells
    values: Texts = column.to_numpy(dtype=object)
    if column.dtype.kind == "O" and infer_dtype(values) != "string":
        return [plain(value) for value in values]
    # All of one type, so values that are equal are also written alike.
    codes, found = pd.factorize(values)
    return list(np.array([*map(plain, found), ""], dtype=object)[codes])


def _cells(column: pd.Series) -> list[Any]:
    cells = plain_column(column)
    if column.dtype.kind == "O" and any(_cell(cell) != cell for cell in _long_texts(cells)):
        return [_cell(cell) for cell in cells]
    return cells


def _long_texts(cells: list[Any]) -> list[str]:
    return [cell for cell in set(cells) if isinstance(cell, str) and 2 * len(cell) > LONGEST_TEXT]


def _cell(value: object) -> str | float | int | bool:
    cell = plain(value)
    if not isinstance(cell, str):
        return cell
    # Excel counts UTF-16 units, of which an emoji takes two.
    units = cell.encode("utf-16-le", "replace")
    if len(units) <= 2 * LONGEST_TEXT:
        return cell
    return units[: 2 * (LONGEST_TEXT - 3)].decode("utf-16-le", "ignore") + "..."

"""Rows of cells to typed columns, at the least cost for each cell."""

from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import infer_dtype

from causal_engine.arrays import Floats, Texts
from causal_engine.tables.calendar import DATE_TYPE, from_serials
from causal_excel.cells.grids import Grid, named_error

# A block's cells are still in the processor's cache when they are read a second time.
_BLOCK_CELLS = 24_000
_LEAST_BLOCK_ROWS = 256
_LAST_SERIAL = 2_958_465  # 31 December 9999


def to_columns(rows: Grid, width: int) -> list[NDArray[Any]]:
    """An array a column: floats, bools or dates where all its cells are, else objects."""
    step = max(_BLOCK_CELLS // width, _LEAST_BLOCK_ROWS)
    columns: list[NDArray[Any]] = [np.empty(len(rows)) for _ in range(width)]
    for start in range(0, len(rows), step):
        block = rows[start : start + step]
        cells = np.fromiter(chain.from_iterable(block), object, len(block) * width)
        for place, column in enumerate(columns):
            piece = _piece(cells[place::width])
            if piece.dtype == object and column.dtype != object:
                columns[place] = np.empty(len(rows), object)
                columns[place][:start] = column[:start]
            columns[place][start : start + step] = piece
    return list(map(_narrowed, columns))


def with_dates(column: NDArray[Any], date1904: bool) -> NDArray[Any]:
    """A column whose numbers are Excel's serials for dates. Times of day stay numbers."""
    is_serial = np.ones(len(column), dtype=bool)
    if column.dtype.kind != "f":
        is_serial = np.array([isinstance(cell, float) for cell in column], dtype=bool)
    serials = column[is_serial].astype(float)
    if (
        not (serials >= 1).any()
        or ((serials < 0) | (serials > _LAST_SERIAL - 1462 * date1904)).any()
    ):
        return column
    moments = from_serials(serials, date1904)
    if column.dtype.kind == "f":
        return moments
    column = column.copy()
    column[is_serial] = moments.astype(object)
    return column


def _piece(cells: Texts) -> NDArray[Any]:
    kind = infer_dtype(cells)
    if kind in ("floating", "empty") and (numbers := _floats(cells)) is not None:
        return numbers
    if kind == "string":
        cells[cells == ""] = None
        return cells
    kinds = set(map(type, cells))
    if kinds & {int, str}:
        cells = np.fromiter(
            (None if type(cell) is str and not cell else named_error(cell) for cell in cells),
            object,
            len(cells),
        )
        kind = infer_dtype(cells)
    if kind in ("floating", "integer", "mixed-integer-float", "integer-na"):
        numbers = _floats(cells)
        # Longer whole numbers are IDs, whose last digits a float would lose.
        if numbers is not None and (kind == "floating" or not (np.abs(numbers) >= 2**53).any()):
            return numbers
    return cells


def _floats(cells: Texts) -> Floats | None:
    try:
        return cells.astype(float)
    except (TypeError, OverflowError):
        return None


def _narrowed(column: NDArray[Any]) -> NDArray[Any]:
    if column.dtype.kind == "f":
        return column
    kind = infer_dtype(column)
    if kind in ("floating", "empty") or (kind == "string" and pd.isna(column).all()):
        return np.where(pd.isna(column), np.nan, column).astype(float)
    if kind == "boolean" and not pd.isna(column).any():
        return column.astype(bool)
    if kind in ("date", "datetime"):
        return pd.DatetimeIndex(column).tz_localize(None).to_numpy(DATE_TYPE)
    return column

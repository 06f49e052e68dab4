"""Small tables with a row for each item, group or offer, from a sheet or from Python."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from causal_engine.arrays import Floats, Ints
from causal_engine.findings import InputError, listing
from causal_engine.tables.headers import find_column, has_column
from causal_engine.tables.places import brief, name_cells
from causal_engine.tables.rows import data_rows
from causal_engine.tables.values import errors, labels, numbers


@dataclass(frozen=True, eq=False)
class Keyed:
    """The rows of a table that hold data, each with the name that it is about."""

    frame: pd.DataFrame
    role: str  # what messages call the table
    codes: Ints  # for each row, a position in `names`
    names: tuple[Hashable, ...]  # in order of first appearance

    def column(self, *headers: str) -> pd.Series | None:
        """The column under the first of `headers` that the table has."""
        for header in headers:
            if has_column(self.frame, header):
                return find_column(self.frame, header, headers[0])
        return None

    def figures(self, *headers: str, endless: bool = False) -> Floats:
        """That column's numbers; NaN for a blank cell or a missing column."""
        column = self.column(*headers)
        return np.full(len(self.frame), np.nan) if column is None else figures(column, endless)

    def refuse_repeats(self) -> None:
        """Stop if a name has more than one row."""
        if len(self.names) < len(self.codes):
            twice = name_some(self.names, np.bincount(self.codes) > 1)
            raise InputError(
                f"The {self.role} table has more than one row for {twice}.", "Keep one row each."
            )


def read_keyed(table: Any, key: str, role: str, only: Hashable = None) -> Keyed:
    """Read a table whose names are in the column `key`, its index or its first column of text.

    `only` is the name of every row where the table has no names at all.
    """
    frame = _as_frame(table, key, role)
    if not has_column(frame, key):
        frame = _with_key(frame, key, role, only)
    if not (keep := data_rows(frame)).all():
        frame = frame[keep]
    column = find_column(frame, key, f"names in the {role} table")
    codes, names = labels(column)
    if (codes < 0).any():
        raise InputError(
            f"The {role} table has no {key} in {name_cells(column, codes < 0)}.",
            f"Name the {key} on every row.",
            key,
        )
    codes, order = pd.factorize(codes)
    return Keyed(frame, role, codes, tuple(names[code] for code in order))


def figures(column: pd.Series, endless: bool = False) -> Floats:
    """A column of settings as numbers. A blank is NaN, but an error cell must not pass for one."""
    values = numbers(column)
    if (bad := errors(column) | (np.isinf(values) & (not endless))).any():
        raise InputError(
            f"'{brief(column.name)}' has an error in place of a number in "
            f"{name_cells(column, bad)}.",
            "Mend the cell.",
            str(column.name),
        )
    return values


def figure(value: Any, name: str) -> float:
    """One setting as a number; NaN if it is left out."""
    if value is None:
        return np.nan
    if isinstance(value, int | float) and not isinstance(value, bool):
        found = [float(value)]
    else:
        column = as_column(value, name)
        found = [] if errors(column).any() else numbers(column).tolist()
    if len(found) != 1 or (isinstance(value, float) and np.isnan(value)):
        raise InputError(f"The {name} must be one number, not '{brief(value)}'.", column=name)
    return found[0]


def as_column(values: Any, name: str) -> pd.Series:
    """One value, a list or a range of cells as a column."""
    if isinstance(values, pd.Series):
        return values.rename(name) if values.name is None else values
    if isinstance(values, np.ndarray | pd.DataFrame):
        return pd.Series(np.asarray(values).ravel(), name=name)
    return pd.Series(np.asarray(values, dtype=object).ravel(), name=name).infer_objects()


def name_some(names: tuple[Hashable, ...], chosen: Any, most: int = 3) -> str:
    """Quote the first few of `names` where `chosen` is true."""
    return listing([brief(names[place], 24) for place in np.flatnonzero(chosen)], most)


def _as_frame(table: Any, key: str, role: str) -> pd.DataFrame:
    if isinstance(table, pd.DataFrame):
        return table
    try:
        if isinstance(table, pd.Series):
            return table.to_frame()
        if isinstance(table, Mapping) and all(isinstance(row, Mapping) for row in table.values()):
            return pd.DataFrame.from_dict(dict(table), orient="index").rename_axis(key)
        return pd.DataFrame(table)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The {role} must be a table.", f"Give it a header row, with a column '{key}'."
        ) from error


def _with_key(frame: pd.DataFrame, key: str, role: str, only: Hashable) -> pd.DataFrame:
    named_index = frame.index.name is not None or frame.index.dtype.kind not in "iu"
    if named_index and frame.index.nlevels == 1:
        return frame.assign(**{key: frame.index})
    first = frame.iloc[:, 0] if frame.shape[1] else pd.Series()
    if first.name not in ("shape", "dose", "group", "ladder") and any(
        isinstance(cell, str) and any(map(str.isalpha, cell)) for cell in first.iloc[:20]
    ):
        return frame.set_axis([key, *frame.columns[1:]], axis=1)
    if only is not None:
        return frame.assign(**{key: np.full(len(frame), only, dtype=object)})
    raise InputError(
        f"The {role} table has no column headed '{key}'.",
        f"Include the header row, and name each row's {key}.",
        key,
    )

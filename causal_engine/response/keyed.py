"""The one reader of small tables with a row for each item, group or offer.

It is strict, as these tables hold money: numbers that it cannot place are a question.
"""

import re
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from causal_engine.arrays import Floats, Ints
from causal_engine.findings import InputError, listing
from causal_engine.tables.headers import find_column, fold, has_column, loose
from causal_engine.tables.lists import Percent, number_list, one_number, refuse_percent
from causal_engine.tables.numerals import numeral
from causal_engine.tables.places import brief, name_cells, source_of
from causal_engine.tables.rows import data_rows
from causal_engine.tables.values import errors, labels, numbers

_WITH_UNIT = re.compile(r"(?P<name>.+?)(?: in)?[ _,(\[]+(?:in )?(?P<unit>[^ _()\[\]]+)[ )\]]*")


@dataclass(frozen=True, eq=False)
class Keyed:
    """The rows of a table that hold data, each with the name that it is about."""

    frame: pd.DataFrame
    role: str  # what messages call the table
    codes: Ints  # for each row, a position in `names`
    names: tuple[Hashable, ...]  # in order of first appearance

    def has(self, header: str) -> bool:
        """Whether a column is so headed."""
        return plain_header(header) in self._headers

    def column(self, *headers: str) -> pd.Series | None:
        """The column under any of `headers`, which are names for the same thing."""
        wanted = set(map(plain_header, headers))
        found = [self.frame.iloc[:, at] for at, own in enumerate(self._headers) if own in wanted]
        filled = found if len(found) < 2 else [cells for cells in found if _filled(cells)]
        if len(filled) > 1:
            raise InputError(
                f"{listing([brief(cells.name) for cells in filled], 3)} in the {self.role} table "
                f"both give the {headers[0]}.",
                "Keep one of them.",
                str(filled[0].name),
                option=self.role,
            )
        return next(iter(filled or found), None)

    def refuse_unknown(
        self, known: Iterable[str], prefixes: tuple[str, ...] = (), also: Iterable[str] = ()
    ) -> list[str]:
        """Stop at numbers under a header that is not `known`. Returns such headers over text.

        `also` are other spellings, which the remedy does not list.
        """
        known = list(known)
        plain = {*map(plain_header, (*known, *also)), "note"}
        unknown = [
            self.frame.iloc[:, at]
            for at, own in enumerate(self._headers)
            if own not in plain and not own.startswith(prefixes)
        ]
        if unread := [brief(cells.name) for cells in unknown if _holds_figures(cells)]:
            raise InputError(
                f"The {self.role} table has figures under {listing(unread, 3)}, and it is not "
                "clear what they are.",
                f"Remove the column, or head it with one of {listing(known[1:], 6)}.",
                unread[0],
                code="unknown_header",
                option=self.role,
            )
        return [brief(cells.name) for cells in unknown if _filled(cells)]

    def family(self, prefix: str) -> dict[str, pd.Series]:
        """The columns whose headers start so, by the rest of the header."""
        headers = map(fold, self.frame.columns)
        return {
            header.removeprefix(prefix): self.frame.iloc[:, at]
            for at, header in enumerate(headers)
            if header.startswith(prefix)
        }

    @cached_property
    def _headers(self) -> list[str]:
        return [plain_header(header) for header in self.frame.columns]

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


def plain_header(header: object) -> str:
    """A header without its case, spaces, punctuation and currency.

    >>> plain_header("Unit cost (£)"), plain_header("Max."), plain_header("Max (£000)")
    ('unitcost', 'max', 'max(£000)')
    """
    # Any other unit, such as (000) or (%), changes what the numbers mean, so it must stay.
    if (parts := _WITH_UNIT.fullmatch(str(header))) and (one := numeral(f"1 {parts['unit']}")):
        header = header if one.unit in ("", "%") else parts["name"]
    return loose(header).replace("-", "").rstrip(".:*")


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
    elif isinstance(value, str) and any(map(str.isdigit, value)):
        found = [one_number(value, name)]
    else:
        column = as_column(value, name)
        found = [] if errors(column).any() else numbers(column).tolist()
    if len(found) != 1 or (isinstance(value, float) and np.isnan(value)):
        raise InputError(f"The {name} must be one number, not '{brief(value)}'.", column=name)
    return found[0]


def figure_list(cell: Any, name: str, column: pd.Series | None = None) -> Floats:
    """A list of settings, typed in one cell of `column` or given as a list: rising, each once."""
    if isinstance(cell, str) and any(map(str.isdigit, cell)):
        cell = number_list(cell, name, None if column is None else source_of(column).decimal)
    found = np.array([]) if cell is None else figures(as_column(cell, name))
    return np.unique(found[~np.isnan(found)])


def refuse_percentages(given: Any, highest: Floats, name: str) -> None:
    """Stop at a dose typed as 20%, which is 0.2, where the doses run far above that."""
    if getattr(given, "dtype", np.dtype(object)).kind != "O" or np.isnan(highest).all():
        return
    for cell in np.asarray(given, dtype=object).ravel():
        typed = number_list(cell, name) if isinstance(cell, str) and "%" in cell else [cell]
        if np.isinf(highest).any() and any(isinstance(number, Percent) for number in typed):
            raise InputError(
                f"The {name} '{brief(cell)}' is a percentage, where an amount is needed.",
                "Type the amount, or use max_move for a share of today's.",
                option=name,
            )
        refuse_percent(typed, float(np.nanmax(highest)), name)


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


def _filled(cells: pd.Series) -> bool:
    return bool(labels(cells)[1])


def _holds_figures(cells: pd.Series) -> bool:
    """Whether any cell is a number, a yes or a list of numbers. Names such as 7Up are not."""
    pieces = (re.split("[;,] ", str(name))[0] for name in labels(cells)[1])
    return any(numeral(piece) is not None for piece in pieces)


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

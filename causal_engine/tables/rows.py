"""Telling rows of data from what else lies in a table: gaps, repeated headers, totals, notes."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from causal_engine.arrays import Bools, Floats, Ints
from causal_engine.tables.distinct import Distinct, distinct, is_placeholder
from causal_engine.tables.headers import fold
from causal_engine.tables.numerals import read_numerals
from causal_engine.tables.values import is_value

_TOTAL_WORDS = (
    r"(?:grand |sub-? ?|sous-)?totals?(?: général| general| geral)?|totale|totaal|sum|suma"
    r"|(?:gesamt|zwischen)?summe|gesamt(?:ergebnis)?|ergebnis|итого|合計|合计|总计"
)
_TOTAL = re.compile(rf"(?:{_TOTAL_WORDS}|average|mean|count):?")
_GROUP_TOTAL = re.compile(rf"(?:{_TOTAL_WORDS}):? .+|.+ (?:{_TOTAL_WORDS}):?")
# A quick test that a column has none of them.
_HINTS = ("tota", "sum", "gesamt", "ergebnis", "итого", "合計", "计", "average", "mean", "count")
_PROSE = re.compile(r"[*#(©].*|.*: .*|(?:\S+ ){6}.*|(?:\S+ ){2}.*\.|end of .*")
_RULE = re.compile(r"[-–—=_`]+")
_MOST_NOTES = 30
_FIRST_ROWS = 30


@dataclass(frozen=True, eq=False)
class _Column:
    """A column with what is needed to judge its rows."""

    cells: pd.Series
    filled: Bools
    found: Distinct | None  # None if it can hold no text
    texts: list[str]  # a lower-case form of each distinct value; "" if that is no text

    def amounts(self) -> Floats:
        if self.found:
            read = read_numerals(self.found)
            return self.found.spread(
                read.comma if read.marks == {","} else read.point, np.nan, float
            )
        if self.cells.dtype.kind in "fiu":
            return self.cells.to_numpy(dtype=float, na_value=np.nan)
        return np.full(len(self.cells), np.nan)

    def text(self, row: int) -> str:
        return self.texts[self.found.codes[row]] if self.found and self.filled[row] else ""


def data_rows(frame: pd.DataFrame) -> Bools:
    """Which rows are data: not empty, a repeated header, units, a total or a note.

    >>> data_rows(pd.DataFrame({"item": ["a", "b", None, "Total"], "n": [1, 2, None, 3]})).tolist()
    [True, True, False, False]
    """
    columns = [_survey(cells) for _, cells in frame.items()]
    counts = np.zeros(len(frame), dtype=np.intp)
    for column in columns:
        counts += column.filled
    keep = (counts > 0) & ~_repeated_headers(columns, counts)
    keep[_rules(columns, keep)] = False
    keep[_notes(columns, counts)] = False
    keep[_units(columns, keep)] = False
    keep[_labelled_totals(columns, keep)] = False
    keep[_bare_total(columns, keep)] = False
    return keep


def _survey(cells: pd.Series) -> _Column:
    if cells.dtype.kind != "O":
        return _Column(cells, cells.notna().to_numpy(), None, [])
    found = distinct(cells)
    texts = np.full(len(found.values), "", dtype=object)
    texts[found.text_places] = [text.strip().casefold() for text in found.texts]
    filled = np.ones(len(texts), dtype=bool)
    filled[found.text_places] = texts[found.text_places] != ""
    return _Column(cells, found.spread(filled, False, bool), found, texts.tolist())


def _repeated_headers(columns: list[_Column], counts: Ints) -> Bools:
    echoes = np.zeros_like(counts)
    for column in columns:
        names = {fold(column.cells.name), str(column.cells.name).strip().casefold()}
        if column.found and not names.isdisjoint(column.texts):
            echoes += column.found.spread([text in names for text in column.texts], False, bool)
    # Headers such as 2024 are numbers, and cannot be told from data.
    return (echoes >= min(2, len(columns))) & (2 * echoes > counts)


def _rules(columns: list[_Column], keep: Bools) -> list[int]:
    """A first or last row of nothing but dashes."""
    rows = np.flatnonzero(keep)
    return [
        row
        for row in (*rows[:1], *rows[-1:])
        if all(_RULE.fullmatch(column.text(row)) for column in columns if column.filled[row])
    ]


def _notes(columns: list[_Column], counts: Ints) -> list[int]:
    """The last rows, where each holds a lone piece of text and is set apart or reads as prose."""
    if len(columns) < 2:
        return []
    lone: list[tuple[int, str]] = []
    for row in np.flatnonzero(counts)[::-1][:_MOST_NOTES].tolist():
        text = next(filter(None, (column.text(row) for column in columns)), "")
        if counts[row] > (1 if len(columns) < 5 else 2) or not any(map(str.isalpha, text)):
            break
        lone.insert(0, (row, text))
    else:
        return []  # the table is sparse throughout
    for place, (row, text) in enumerate(lone):
        if counts[row - 1] == 0 or (counts[row] == 1 and _PROSE.fullmatch(text)):
            return [row for row, _ in lone[place:]]
    return []


def _units(columns: list[_Column], keep: Bools) -> list[int]:
    """A first row with words such as EUR or kg at the top of every column of numbers."""
    rows = np.flatnonzero(keep)[:_FIRST_ROWS].tolist()
    if len(rows) < 4:
        return []
    units = labels = 0
    for column in columns:
        below = [row for row in rows[1:] if column.filled[row]]
        unit = column.text(rows[0])
        if not unit and column.filled[rows[0]]:
            return []
        if not unit or is_placeholder(unit):
            continue
        if is_value(unit) or unit in map(column.text, below):
            return []
        if below and all(is_value(column.text(row) or 0) for row in below):
            units += 1
        else:
            labels += 1
    # One word among numbers, beside a label, is more likely a typing error.
    return rows[:1] if units >= 2 or (units and not labels and len(columns) > 1) else []


def _labelled_totals(columns: list[_Column], keep: Bools) -> list[int]:
    """Rows labelled as totals that also behave so: a brand may be called Total."""
    labelled: list[tuple[Ints, bool]] = []
    for column in columns:
        labelled += _total_labels(column)
    plain = keep.copy()
    for rows, _ in labelled:
        plain[rows] = False
    if not labelled or not plain.any():
        return []
    sums = _sums_above(columns, plain, np.flatnonzero(keep & ~plain))
    no_label, no_value = _gaps(columns, plain)
    first, last = np.flatnonzero(plain)[[0, -1]]
    totals: list[int] = []
    for rows, alone in labelled:
        row = rows[0]
        # In a table of words alone, such as causes and effects, Total is a name.
        has_figures = any(
            is_value(column.text(row) or 0) for column in columns if column.filled[row]
        )
        outside = len(rows) == 1 and (
            (row > last and has_figures) or (no_value[row] and not first < row < last)
        )
        if (alone and outside) or (sums[rows] | no_label[rows]).all():
            totals += rows.tolist()
    return totals


def _total_labels(column: _Column) -> list[tuple[Ints, bool]]:
    """The rows of each label such as "North Total", and whether it is the bare word."""
    texts = "\n".join(column.texts)
    if not column.found or not any(hint in texts for hint in _HINTS):
        return []
    codes = column.found.codes
    named = [
        code
        for code, text in enumerate(column.texts)
        if _TOTAL.fullmatch(text) or _GROUP_TOTAL.fullmatch(text)
    ]
    rows: dict[str, list[int]] = {}
    for row in np.flatnonzero(np.isin(codes, named)).tolist():
        rows.setdefault(column.texts[codes[row]], []).append(row)
    return [(np.array(rows[text]), bool(_TOTAL.fullmatch(text))) for text in rows]


def _gaps(columns: list[_Column], plain: Bools) -> tuple[Bools, Bools]:
    """Rows that leave empty a column that all plain rows fill: one of text, and one of any kind."""
    no_label, no_value = np.zeros_like(plain), np.zeros_like(plain)
    example = int(plain.argmax())
    for column in columns:
        if column.filled[plain].all():
            no_value |= ~column.filled
            if any(map(str.isalpha, column.text(example))) or column.cells.dtype.kind == "M":
                no_label |= ~column.filled
    return no_label, no_value


def _sums_above(columns: list[_Column], plain: Bools, rows: Ints) -> Bools:
    """Which of `rows` hold the sum of all plain rows, or of those since the previous of `rows`."""
    found = np.zeros_like(plain)
    for column in columns:
        amounts = column.amounts()
        usable = np.where(plain & np.isfinite(amounts), amounts, 0.0)
        with np.errstate(over="ignore", invalid="ignore"):
            running = np.cumsum(usable)
            group = np.diff(running[rows], prepend=0.0)
            # A sum that one row could also hold, such as 1 among yes/no flags, shows nothing.
            terms = np.cumsum(usable != 0)
            found[rows] |= _same(amounts[rows], running[-1]) & (terms[-1] > 1)
            found[rows] |= _same(amounts[rows], group) & (np.diff(terms[rows], prepend=0) > 1)
    return found


def _bare_total(columns: list[_Column], keep: Bools) -> list[int]:
    """A last row of sums and blanks without a label, as AutoSum leaves."""
    rows = np.flatnonzero(keep)
    if len(rows) < 4:
        return []
    last = int(rows[-1])
    filled = [column for column in columns if column.filled[last]]
    if any(any(map(str.isalpha, column.text(last))) for column in filled):
        return []
    if not _gaps(columns, keep & (np.arange(len(keep)) < last))[1][last]:
        return []
    for column in filled:
        amounts = column.amounts()[rows]
        with np.errstate(over="ignore", invalid="ignore"):
            is_sum = _same(amounts[-1:], np.nansum(amounts[:-1]))[0]
        if not is_sum or np.count_nonzero(np.nan_to_num(amounts[:-1])) < 2:
            return []
    return [last]


def _same(shown: Floats, computed: Floats | float) -> Bools:
    return np.asarray(np.isclose(shown, computed, rtol=1e-6, atol=0) & (shown != 0))

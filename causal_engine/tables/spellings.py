"""A table that is all text, as a CSV file gives it, with its numbers and dates restored."""

import re
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from causal_engine.arrays import Bools, Floats
from causal_engine.findings import InputError
from causal_engine.tables.calendar import Calendar
from causal_engine.tables.distinct import Distinct, distinct
from causal_engine.tables.numerals import TRUTHS, Numerals
from causal_engine.tables.places import SOURCE, source_of
from causal_engine.tables.rows import data_rows
from causal_engine.tables.values import interpret, is_whole, label_name

Habit = TypeVar("Habit")

# Up to this many values, such as 0%, 10% and 20%, may be the names of offers.
_FEW = 20
_MANY = 10_000
_NOT_PLAIN = re.compile(r"[^0-9 .-](?!(?<=e)[+-])(?<!e\+)")
_CODE = re.compile(r" (?:0\d|\d{16})")
_CLEAR_POINT = re.compile(r"\.(?!\d{3} )| -?0\.|\d{4}\.")
_LETTER = re.compile(r"[^\W\d_]")
# 12E3 is more often a product code than twelve thousand, and so is EUR1000 than money.
_CODE_WITH_LETTERS = re.compile(r"^(?:\d+[eE]|[A-Z]{3})\d+$", re.MULTILINE)


def settle(frame: pd.DataFrame, usual_decimal: str | None = None) -> pd.DataFrame:
    """Convert each column that is clearly numbers or dates, and leave the rest as text.

    One program wrote the whole table, so a column that shows its decimal mark or the order of its
    dates settles those that do not. Nothing is refused here, as a column may never be used.
    The source's `verbatim` columns become numbers only if those are written as the text was.

    >>> settle(pd.DataFrame({"a": ["2,5", "3"], "b": ["1.234", "5"], "id": ["007", "8"]}))
         a       b   id
    0  2.5  1234.0  007
    1  3.0     5.0    8
    """
    settled = frame.copy(deep=False)
    marks: set[str] = set()
    source = source_of(frame)
    for place, (header, column) in enumerate(frame.items()):
        if header not in source.verbatim and (plain := plain_numbers(column)) is not None:
            settled.isetitem(place, plain)
        if settled.dtypes.iloc[place].kind == "f" and not is_whole(
            settled.iloc[:, place].to_numpy()
        ):
            marks.add(".")
    keep = data_rows(settled)
    read = [
        interpret(distinct(column[keep])) if column.dtype.kind == "O" else None
        for _, column in settled.items()
    ]
    clean = [one for one in read if one and not one.unreadable and not _is_id(one)]
    marks |= {mark for one in clean if isinstance(one, Numerals) for mark in one.marks}
    orders = {order for one in clean if isinstance(one, Calendar) for order in one.orders}
    source = replace(
        source,
        decimal=source.decimal or (_agreed(marks) if marks else usual_decimal),
        day_first=_agreed(orders) if source.day_first is None else source.day_first,
        signs={
            o.found.column.name: min(o.units) for o in clean if isinstance(o, Numerals) and o.units
        },
    )
    settled.attrs[SOURCE] = source
    for place, one in enumerate(read):
        if one:
            one.found.column.attrs[SOURCE] = source
            values = _values(one)
            if values is not None and (
                frame.columns[place] not in source.verbatim or _as_typed(values, one.found)
            ):
                settled.isetitem(place, _among(values, frame.iloc[:, place], keep))
    return settled


def spelt_out(frame: pd.DataFrame) -> pd.DataFrame:
    """The table with values in place of any text that only its source could settle.

    A copy in another workbook has no such source, and would be refused.
    """
    source = source_of(frame)
    if source.decimal is None and source.day_first is None:
        return frame
    plain, keep = frame.copy(deep=False), data_rows(frame)
    for place, (header, column) in enumerate(frame.items()):
        if column.dtype.kind != "O" or header in source.verbatim:
            continue
        read = interpret(distinct(column[keep]))
        if read is None or (values := _settled(read)) is None:
            continue
        read.found.column.attrs.clear()
        if _settled(read) is None:
            cells = pd.Series(read.found.spread(values.astype(object), None, object))
            cells = cells.set_axis(column.index[keep]).reindex(column.index)
            plain.isetitem(place, cells.where(cells.notna(), column).to_numpy())
    return plain


def _settled(read: Numerals | Calendar) -> NDArray[Any] | None:
    try:
        return read.settle()
    except InputError:
        return None


def _as_typed(values: NDArray[Any], found: Distinct) -> bool:
    """Whether each row's number is written just as its text was."""
    if values.dtype.kind != "f":
        return False
    filled = found.codes >= 0
    numbers = np.empty(len(found.values))
    numbers[found.codes[filled]] = values[filled]
    if np.array_equal(numbers, np.rint(numbers)) and (np.abs(numbers) < 2**53).all():
        return list(map(str, numbers.astype(np.int64).tolist())) == found.values
    return [str(label_name(number)) for number in numbers.tolist()] == found.values


def plain_numbers(column: pd.Series) -> Floats | None:
    """In bulk, the usual column: bare numbers that cannot be codes, dates or thousands."""
    if column.dtype.kind != "O":
        return None
    cells = column.to_numpy(dtype=object)
    if _NOT_PLAIN.search(" ".join(map(str, filter(None, cells[:50])))):
        return None
    try:
        numbers = cells.astype(float)
        text = " ".join(["", *filter(None, cells.tolist()), ""])
    except (ValueError, TypeError):
        return None
    if _NOT_PLAIN.search(text) or _CODE.search(text) or not text.strip():
        return None
    if "." in text and not _CLEAR_POINT.search(text):
        return None
    if np.isinf(numbers).any() or 19_500_101 <= np.nanmin(numbers) <= np.nanmax(numbers) < 21e6:
        return None
    # Products 1.1 and 1.10 are two products.
    few = "." in text and len(pd.unique(numbers[:_MANY])) < _MANY / 2
    return (
        None if few and len(set(cells) - {None, "-0.0"}) > pd.Series(numbers).nunique() else numbers
    )


def _is_id(read: Numerals | Calendar) -> bool:
    """An ID such as 12.345.100 says nothing about the decimal mark of other columns."""
    column = read.found.column
    if isinstance(read, Calendar):
        return False
    named, values = column.name in source_of(column).verbatim, _settled(read)
    if values is None:
        return named
    close = len(values) == len(column) > 1 and np.ptp(values) < values.min() / 100
    return is_whole(values) and bool(named or close)


def _agreed(habits: set[Habit]) -> Habit | None:
    return next(iter(habits)) if len(habits) == 1 else None


def _values(read: Numerals | Calendar) -> NDArray[Any] | None:
    """Each row's value, or None if converting would lose something that the text says."""
    found = read.found
    if (values := _settled(read)) is None:
        return None
    blank = pd.isna(values)
    # Errors must keep their names, and a word such as "none" may name the control.
    words = {str(found.values[place]).strip().casefold() for place in np.flatnonzero(blank)}
    if any(word.startswith(("#", "err:")) or len(values) <= _FEW for word in words - {""}):
        return None
    if isinstance(read, Calendar):
        return found.spread(values, "NaT", values.dtype)
    texts = "\n".join(map(str, found.values))
    if len(values) <= _FEW and (read.units or _LETTER.search(texts)):
        is_truth = set(texts.casefold().split()) <= TRUTHS.keys() and (found.codes >= 0).all()
        return found.spread(values, False, bool) if is_truth and not blank.any() else None
    # Products 1.1 and 1.10 are two products.
    if len(pd.unique(values[~blank])) < (~blank).sum() or _CODE_WITH_LETTERS.search(texts):
        return None
    return found.spread(values, np.nan, float)


def _among(values: NDArray[Any], column: pd.Series, keep: Bools) -> Any:
    """The values on the rows of data, with the other rows as they were."""
    converted = pd.Series(values, index=column.index[keep])
    if column[~keep].isna().all():
        return converted.reindex(column.index)
    cells = column.to_numpy(dtype=object, copy=True)
    cells[keep] = converted.to_numpy(dtype=object)
    return pd.Series(cells, index=column.index, dtype=object)

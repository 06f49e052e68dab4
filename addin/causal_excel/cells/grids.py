"""Grids: rows of cell values."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

Grid: TypeAlias = Sequence[Sequence[Any]]

# An error cell arrives as this number plus Excel's code for the error.
ERROR_BASE = -2146828288
ERRORS = {
    ERROR_BASE + code: text
    for code, text in {
        2000: "#NULL!",
        2007: "#DIV/0!",
        2015: "#VALUE!",
        2023: "#REF!",
        2029: "#NAME?",
        2036: "#NUM!",
        2042: "#N/A",
        2043: "#GETTING_DATA",
        2045: "#SPILL!",
        2046: "#CONNECT!",
        2047: "#BLOCKED!",
        2048: "#UNKNOWN!",
        2049: "#FIELD!",
        2050: "#CALC!",
    }.items()
}
# Excel keeps adding errors, and none of them may pass for a number.
ERROR_NUMBERS = range(ERROR_BASE + 2000, ERROR_BASE + 2100)


def to_grid(value: object) -> tuple[Sequence[Any], ...]:
    """Any argument as rows of equal length. Excel passes a lone row as a flat array.

    >>> to_grid(5.0), to_grid(("a", "b")), to_grid([["a", "b"], ["c"]])
    (((5.0,),), (('a', 'b'),), (('a', 'b'), ('c', None)))
    """
    if not isinstance(value, tuple | list):
        return ((value,),)
    kinds = set(map(type, value))
    if not any(issubclass(kind, tuple | list) for kind in kinds):
        return (tuple(value),) if value else ()
    if kinds <= {tuple, list} and len(set(map(len, value))) == 1:
        return tuple(value)
    rows = [tuple(row) if isinstance(row, tuple | list) else (row,) for row in value]
    width = max(map(len, rows))
    return tuple(row + (None,) * (width - len(row)) for row in rows)


def named_error(value: object) -> object:
    """An error cell as its text, such as #N/A; any other value as it is."""
    if isinstance(value, int) and value in ERROR_NUMBERS:
        return ERRORS.get(value, "#ERROR!")
    return value


def is_blank(value: object) -> bool:
    """Whether a cell shows nothing."""
    return value is None or (isinstance(value, str) and not value.strip())


@contextmanager
def building_rows() -> Iterator[None]:
    """Hold back the cycle collector, which would go through the new rows again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()

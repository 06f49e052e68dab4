"""Finding the table in a grid: its header under any titles, and its last row."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, count, islice, repeat
from operator import ne
from typing import Any

from causal_engine.tables.headers import loose, tidy
from causal_engine.tables.values import is_value, label_name
from causal_excel.cells.grids import Grid, is_blank, named_error

_SEARCHED_ROWS = 60
_MOST_DETAILS = 10
_DIGIT = re.compile(r"\d")


@dataclass(frozen=True)
class _Row:
    place: int
    cells: list[Any]  # those that are filled

    @cached_property
    def has_values(self) -> bool:
        return any(map(_is_figure, self.cells))


def table_end(grid: Grid) -> int:
    """The position after the last row that shows anything."""
    end = len(grid)
    while end and all(map(is_blank, last := grid[end - 1])):
        # A whole-column reference brings a million equal rows, so they are passed at C speed.
        above = map(grid.__getitem__, range(end - 1, -1, -1))
        end -= next(compress(count(), map(ne, above, repeat(last))), end)
    return end


def header_row(grid: Grid, wanted: Iterable[object] = ()) -> int | None:
    """The position of the header; None if the grid is empty.

    >>> header_row([["Spring test", None], [None, None], ["offer", "spend"], ["none", 3.0]])
    2
    """
    filled = (
        _Row(place, [cell for cell in row if not is_blank(cell)]) for place, row in enumerate(grid)
    )
    rows = list(islice((row for row in filled if row.cells), _SEARCHED_ROWS))
    if not rows:
        return None
    likely = _by_shape(rows)
    if not (names := wanted_names(wanted)):
        return likely.place
    # Below the first row of values, a wanted name is just a value that happens to match.
    return max(
        (row for row in rows if row.place <= likely.place or not row.has_values),
        key=lambda row: (matches(row.cells, names), row is likely, len(row.cells)),
    ).place


def wanted_names(wanted: Iterable[object]) -> set[str]:
    """The names to look for, where one may be a comma-separated list."""
    texts = [str(name) for name in wanted if name is not None]
    return {loose(part) for text in texts for part in (text, *text.split(","))} - {""}


def matches(cells: Iterable[object], names: set[str]) -> int:
    """How many of `names` the cells hold."""
    return len(names.intersection(map(loose, cells)))


def header_texts(grid: Grid, place: int) -> list[str]:
    """The headers in a row. One that is merged with the cell above is stored up there."""
    above: Sequence[object] = grid[place - 1] if place else ()
    headers = [_header_text(cell) for cell in grid[place]]
    if sum(not is_blank(cell) for cell in above) < 2:
        return headers
    return [header or _header_text(cell) for header, cell in zip(headers, above, strict=True)]


def _header_text(cell: object) -> str:
    cell = named_error(cell)
    if isinstance(cell, str):
        return tidy(cell)
    name = label_name(cell)
    return "" if name is None else str(name).upper() if isinstance(name, bool) else str(name)


def _is_figure(cell: object) -> bool:
    # Without a digit, "y" or "None" is a word, although a column of numbers may hold it.
    return not (isinstance(cell, str) and not _DIGIT.search(cell)) and is_value(cell)


def _by_shape(rows: list[_Row]) -> _Row:
    """The widest row of words above the first row of values."""
    # The widest row is no measure: one row may have a remark beside it.
    width = sorted(len(row.cells) for row in rows)[len(rows) * 3 // 4]
    wide = [row for row in rows if 2 * len(row.cells) > width]
    first = next((n for n, row in enumerate(wide) if _starts_values(wide, n)), 0)
    if not (words := [row for row in wide[:first] if not row.has_values]):
        # A row of nothing but values is no header, however narrow the row just above it is.
        is_data = all(map(_is_figure, wide[0].cells))
        return next((row for row in rows if is_data and row.place == wide[0].place - 1), wide[0])
    widest = max(len(row.cells) for row in words)
    words = [row for row in words if len(row.cells) == widest]
    places = {row.place for row in rows}
    seen = Counter(str(cell) for row in rows for cell in row.cells)
    # Details of an export are set apart from the table; a row of units is not.
    apart = [
        row
        for row in words[-2:]
        if row.place - 1 not in places and all(seen[str(cell)] == 1 for cell in row.cells)
    ]
    return apart[-1] if apart and len(words) <= _MOST_DETAILS else words[0]


def _starts_values(wide: list[_Row], place: int) -> bool:
    """Whether a row holds values, and is not a detail such as "Year, 2024" above a wider header."""
    row, below = wide[place], wide[place + 1 : place + 6]
    return row.has_values and not any(
        len(other.cells) > len(row.cells) and not other.has_values for other in below
    )

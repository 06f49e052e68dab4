"""References to cells, such as Data!B3:F900."""

import re
from dataclasses import dataclass

from causal_excel.cells.grids import Grid

_REFERENCE = re.compile(
    r"=?(?:(?:'(?P<quoted>(?:[^']|'')+)'|(?P<sheet>[^'!(]+))!)?"
    r"\$?(?P<left>[A-Z]{1,3})?\$?(?P<top>[1-9]\d{0,6})?"
    r":\$?(?P<right>[A-Z]{1,3})?\$?(?P<bottom>[1-9]\d{0,6})?",
    re.IGNORECASE | re.ASCII,
)


@dataclass(frozen=True)
class Area:
    """A rectangle of a sheet, by positions from 0. The sheet is None if it was not named."""

    sheet: str | None = None
    top: int = 0
    left: int = 0
    bottom: int | None = None  # exclusive, like `right`
    right: int | None = None

    def cut(self, rows: Grid) -> Grid:
        """The area's cells, from rows that start at A1."""
        rows = rows[self.top : self.bottom]
        if self.left == 0 and self.right is None:
            return rows
        return [row[self.left : self.right] for row in rows]


def parse_area(text: str) -> Area | None:
    """The area that a reference names; None if it is no reference to several cells.

    >>> parse_area("'My data'!$B$3:$F$900")
    Area(sheet='My data', top=2, left=1, bottom=900, right=6)
    """
    match = _REFERENCE.fullmatch(text.strip())
    if not match or not (match["left"] or match["top"]) or not (match["right"] or match["bottom"]):
        return None
    return Area(
        match["quoted"].replace("''", "'") if match["quoted"] else match["sheet"],
        int(match["top"] or 1) - 1,
        _column_number(match["left"] or "A") - 1,
        int(match["bottom"]) if match["bottom"] else None,
        _column_number(match["right"]) if match["right"] else None,
    )


def cell_position(cell: str) -> tuple[int, int]:
    """The row and column of a cell such as C7, from 0."""
    letters = cell.rstrip("0123456789")
    return int(cell[len(letters) :]) - 1, _column_number(letters) - 1


def _column_number(letters: str) -> int:
    number = 0
    for letter in letters.upper():
        number = 26 * number + ord(letter) - ord("A") + 1
    return number

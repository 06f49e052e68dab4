"""Read an open workbook, and add sheets to it. Books, sheets and ranges here are xlwings' own."""

import itertools
from collections.abc import Sequence
from typing import Any

from causal_engine.findings import InputError
from causal_engine.progress import Progress, silent
from causal_excel.cells import Grid, Origin, to_grid
from causal_excel.cells.grids import ERRORS
from causal_excel.files.areas import Area, parse_area
from causal_excel.host.dates import date_columns
from causal_excel.host.launch import this_system
from causal_templates.look import Style

# One request for more would time out on macOS, and hold up Excel and Cancel on Windows.
_CELLS_A_REQUEST = 200_000
_SAMPLED_ROWS = 16
_NOT_AVAILABLE = next(code for code, text in ERRORS.items() if text == "#N/A")


def find_sheet(book: Any, name: str) -> Any | None:
    return next((sheet for sheet in book.sheets if _same(sheet.name, name)), None)


def find_table(book: Any, name: str) -> Any | None:
    tables = (table for sheet in book.sheets for table in sheet.tables)
    return next((table for table in tables if _same(table.name, name)), None)


def find_range(book: Any, reference: str) -> Any | None:
    """The cells of a sheet, Table, defined name or address; None if there is no such thing."""
    if sheet := find_sheet(book, reference):
        return used_part(sheet)
    if table := find_table(book, reference):
        return table.range
    names = (name.refers_to for name in book.names if _same(name.name, reference))
    target = next(names, reference)
    area = parse_area(target)
    sheet = area and area.sheet and find_sheet(book, area.sheet)
    if area and sheet:
        return used_part(sheet, area)
    table = find_table(book, target.removeprefix("=").removesuffix("[#All]"))
    return table.range if table else None


def used_part(sheet: Any, area: Area | None = None) -> Any:
    """The area, or the whole sheet from A1, as far as the sheet's last used cell."""
    area, last = area or Area(), sheet.used_range.last_cell
    bottom = max(area.top + 1, min(last.row, area.bottom or last.row))
    right = max(area.left + 1, min(last.column, area.right or last.column))
    return sheet.range((area.top + 1, area.left + 1), (bottom, right))


def read(cells: Any, progress: Progress = silent) -> tuple[Grid, Origin]:
    """A range as a formula would receive it."""
    height, width = cells.shape
    step = max(1, _CELLS_A_REQUEST // width)
    grid: list[Sequence[Any]] = []
    for start in range(0, height, step):
        progress("Reading the workbook", start / height)
        grid += value2(rows_of(cells, start, min(step, height - start)))
    taken = min(height, _SAMPLED_ROWS)
    samples = (_sample(cells, (n + 1) * height // taken - 1) for n in range(taken))
    sheet = cells.sheet
    date1904 = sheet.book.api.date_1904.get() if _on_mac() else sheet.book.api.Date1904
    return grid, Origin(sheet.name, cells.row, cells.column, date_columns(samples), date1904)


def rows_of(cells: Any, start: int, count: int) -> Any:
    top, left = cells.row + start, cells.column
    return cells.sheet.range((top, left), (top + count - 1, left + cells.shape[1] - 1))


def value2(cells: Any) -> Grid:
    """xlwings reads Value, which rounds money to four places and makes errors look blank."""
    if not _on_mac():
        return to_grid(cells.api.Value2)
    return [tuple(map(_from_mac, row)) for row in to_grid(cells.api.value2.get())]


def add_sheet(book: Any, name: str) -> Any:
    """A new last sheet, numbered as Excel would if the name is taken."""
    taken = {sheet.name.casefold() for sheet in book.sheets}
    names = itertools.chain([name], (f"{name} ({number})" for number in itertools.count(2)))
    free = next(each for each in names if each.casefold() not in taken)
    try:
        return book.sheets.add(free, after=book.sheets[-1])
    except Exception as error:
        # COM and AppleScript each have their own type for a refusal.
        raise InputError(
            f"A sheet cannot be added to '{book.name}'.",
            "If it is protected, choose Review > Protect Workbook first.",
        ) from error


def write(sheet: Any, row: int, column: int, rows: Grid) -> None:
    """Put values on a sheet of ours, from a cell counted from 1. Text stays text."""
    sheet.range((row, column)).value = [list(map(_typed, cells)) for cells in rows]


def paint(cells: Any, style: Style, number_format: str | None = None) -> None:
    # Excel takes the name of the general format only in the user's own language.
    if (number_format := number_format or style.number_format) != "General":
        cells.number_format = number_format
    cells.font.size = style.size
    cells.font.bold = style.bold
    cells.font.color = style.colour
    cells.wrap_text = style.wrap
    cells.horizontal_alignment = style.align
    cells.vertical_alignment = "center"
    if style.fill:
        cells.color = style.fill
    if style.border:
        cells.borders.set(line_style="continuous", color=style.border)


def _typed(value: object) -> object:
    # After an apostrophe, Excel takes "=A1", "007" or "1-2" as it stands.
    return f"'{value}" if isinstance(value, str) and value else value


def _sample(cells: Any, row: int) -> Sequence[object]:
    try:
        return to_grid(rows_of(cells, row, 1).raw_value)[0]
    except Exception:
        # Value overflows on a number that is too large for its date or currency format.
        return ()


def _from_mac(cell: object) -> object:
    """AppleScript gives "" for a blank, and the same marker for every kind of error."""
    if isinstance(cell, str):
        return cell or None
    if isinstance(cell, bool):
        return cell
    return float(cell) if isinstance(cell, int | float) else _NOT_AVAILABLE


def _on_mac() -> bool:
    return this_system() == "mac"


def _same(name: str, other: str) -> bool:
    return name.strip().casefold() == other.strip().casefold()

"""Add a Setup sheet to the user's workbook, find one that is there, and run it.

A new one is laid out in place: copied from a file, its drop-downs would link back to that file.
"""

import itertools
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from causal_engine.findings import InputError, listing
from causal_engine.progress import Progress, portion
from causal_excel import jobs
from causal_excel.cells.layout import header_row, header_texts
from causal_excel.files.areas import parse_area
from causal_excel.host.formula_text import on_sheet
from causal_excel.host.workbook import (
    add_sheet,
    find_range,
    paint,
    read,
    rows_of,
    used_part,
    value2,
    write,
)
from causal_templates.look import STYLES
from causal_templates.setup import SHEET, Cell, Kind, is_setup, lay_out, review_setup

_TITLE_ROWS = 5
_HEADER_ROWS = 100  # enough to tell which of them is the header


def selected_table(sheet: Any, selection: str) -> tuple[str, Any] | None:
    """How a Setup should name the table that the selection is in, and its cells."""
    if table := sheet.range(selection).table:
        return table.name, table.range
    area = parse_area(selection)
    cells = used_part(sheet, area) if area else sheet.range(selection).current_region
    if min(cells.shape) < 2:
        return None
    # Naming the sheet takes in rows that are added later, and those after an empty row.
    used = sheet.used_range
    alone = cells.shape[1] == used.shape[1] and cells.row - used.row <= _TITLE_ROWS
    if alone and (area is None or cells.shape[0] >= used.shape[0]):
        return sheet.name, cells
    return on_sheet(sheet.name, cells.address), cells


def add_setup(kind: Kind, cells: Any, values: Mapping[str, object]) -> Any:
    """A new Setup sheet for the table in `cells`, with fields filled from `values`."""
    top = value2(rows_of(cells, 0, min(cells.shape[0], _HEADER_ROWS)))
    place = header_row(top)
    if place is None:
        raise InputError("The selected cells are empty.", "Select a cell in your table.")
    layout = lay_out(kind, list(filter(None, header_texts(top, place))), values)
    sheet = add_sheet(cells.sheet.book, SHEET)
    _fill(sheet, layout.cells)
    for look, run in _runs(layout.cells):
        block = sheet.range((run[0] + 1, look.column + 1), (run[-1] + 1, look.column + 1))
        paint(block, STYLES[look.style], look.number_format)
        if look.choices or look.headers:
            block.data_validation.set_list(look.choices or rows_of(cells, place, 1))
    for column, width in enumerate(layout.widths, 1):
        sheet.range((1, column)).column_width = width
    for row, height in enumerate(layout.heights, 1):
        sheet.range((row, 1)).row_height = height
    sheet.activate()
    sheet.show_gridlines = False
    return sheet


def find_setup(book: Any, active: str) -> Any:
    """The Setup sheet that the user is on, or else the workbook's only one."""
    sheets = [sheet for sheet in book.sheets if is_setup(value2(sheet.range("A1:D200")))]
    sheets = [sheet for sheet in sheets if sheet.name == active] or sheets
    if not sheets:
        raise InputError(
            "This workbook has no Setup sheet.",
            "Select a cell in your table, and press Campaign, Budget or Pricing.",
        )
    if len(sheets) > 1:
        raise InputError(
            f"There are several Setup sheets: {listing((s.name for s in sheets), most=3)}.",
            "Go to the one that you mean, and press the button again.",
        )
    return sheets[0]


def named_ranges(setup: Any) -> dict[str, Any]:
    """The ranges that a Setup sheet names, by the text that names them, if they exist."""
    settings, _mistakes = review_setup(value2(used_part(setup)), setup.name)
    found = {text: find_range(setup.book, text) for text in settings.tables.values()}
    return {text: cells for text, cells in found.items() if cells is not None}


def read_inputs(setup: Any, progress: Progress) -> jobs.Sheets:
    """A Setup sheet and the tables that it names, as a job takes them."""
    ranges = {**named_ranges(setup), setup.name: used_part(setup)}
    return {text: read(cells, progress) for text, cells in ranges.items()}


def run_setup(setup: Any, out: Path, progress: Progress, *, check_only: bool = False) -> list[str]:
    """Write the result sheets to `out`, and give their names. The workbook is only read."""
    sheets = read_inputs(setup, portion(progress, 0, 0.1))
    work = portion(progress, 0.1, 1)
    return jobs.run_sheets(sheets, out, setup=setup.name, check_only=check_only, progress=work)


def _fill(sheet: Any, cells: tuple[Cell, ...]) -> None:
    """Values go in before the text format, under which Excel would show the apostrophes."""
    values = {(cell.row, cell.column): cell.value for cell in cells}
    height, width = (max(places) + 1 for places in zip(*values, strict=True))
    write(sheet, 1, 1, [[values.get((r, c)) for c in range(width)] for r in range(height)])


def _runs(cells: tuple[Cell, ...]) -> list[tuple[Cell, list[int]]]:
    """Cells above one another that look alike, since each request to Excel is slow."""
    ordered = enumerate(sorted(cells, key=lambda cell: (cell.column, cell.row)))
    runs = itertools.groupby(
        ordered, lambda pair: (replace(pair[1], row=0, value=None), pair[1].row - pair[0])
    )
    return [(look, [cell.row for _, cell in run]) for (look, _), run in runs]

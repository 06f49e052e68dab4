"""Insert formulas: a sheet of CAUSAL_ formulas that asks what the Setup sheet asks.

Every choice sits in a cell that the formulas refer to, so editing one, such as the budget,
recalculates the plan, and no text of the user's becomes part of a formula. In a file, the formulas
would link to one computer's add-in, so VBA enters them once the sheet is in place.
"""

from pathlib import Path

from xlsxwriter.utility import xl_cell_to_rowcol

from causal_engine.findings import InputError
from causal_engine.progress import Progress
from causal_excel import jobs
from causal_excel.host.formula_text import formula
from causal_excel.host.jobfiles import Entry
from causal_excel.host.setup_sheet import Setup
from causal_templates.inputs import pointing_to
from causal_templates.live import TOP, LivePage
from causal_templates.setup import review_setup
from causal_templates.sheets.book import open_book, put
from causal_templates.workbook import prepare

SHEET = "Live"
_WIDTH = 26


def write_live(setup: Setup, out: Path, progress: Progress) -> tuple[Entry, ...]:
    """Write the live sheet for a Setup, and give the formulas that are to go on it."""
    grid, origin = setup.sheets[setup.name]
    reviewed = review_setup(grid, setup.name, date1904=origin.date1904)
    inputs = prepare(*reviewed, jobs.reader(setup.sheets))
    settings = inputs.settings
    if any(found.code == "sample_left_out" for found in inputs.findings):
        raise InputError(
            "Some of the sample's simulated data is still beside yours, and formulas would use it.",
            "Delete it, or use Run, which leaves it out.",
        )
    page = LivePage({name: setup.references[settings.tables[name]] for name in inputs.tables})
    page.heading("Inputs")
    with pointing_to(settings):
        settings.job.live(page, inputs, progress)
    _write(page, out, f"Live {settings.job.kind} plan")
    return tuple(
        Entry("", f"{column}{TOP + 1}", formula(function, arguments))
        for column, _heading, function, arguments in page.spills
    )


def _write(page: LivePage, out: Path, title: str) -> None:
    places = "; ".join(f"{heading} in {column}" for column, heading, *_ in reversed(page.spills))
    advice = f"Edit a yellow cell and the plan follows. Columns: {places}."
    with open_book(out) as book:
        sheet = book.workbook.add_worksheet(SHEET)
        sheet.set_column(0, 1, _WIDTH)
        put(sheet, 0, 0, title, book.format("title"))
        put(sheet, 1, 0, advice, book.format("subtitle"))
        for row, cells in enumerate(page.rows, TOP):
            styles = ("header", "header") if row in page.headings else ("text", "input")
            for column, (value, style) in enumerate(zip(cells, styles, strict=True)):
                put(sheet, row - 1, column, value, book.format(style))
        for letters, heading, *_ in page.spills:
            row, column = xl_cell_to_rowcol(f"{letters}{TOP}")
            sheet.set_column(column, column, _WIDTH)
            put(sheet, row, column, heading, book.format("heading"))

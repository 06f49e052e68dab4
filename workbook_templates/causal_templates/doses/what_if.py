"""The What if sheet: type a spend or a price, and native formulas give the new outcome.

They join the plan's own appraisals of other figures, so the sheet opens on the Summary's gain.
"""

import numpy as np
import pandas as pd

from causal_templates.doses.results import DoseResults
from causal_templates.doses.whole_shelf import shelf_formulas
from causal_templates.look import ORANGE
from causal_templates.sheets.blocks import Block, Column, address, interpolation, name_width
from causal_templates.sheets.book import Book, Formula
from causal_templates.sheets.page import Page
from causal_templates.wording import PLAIN, headed

_YOURS, _OUTCOME, _MONEY, _GAIN, _LEAST, _MOST = range(2, 8)
_UNTRIED = "Not tried"
_MOST_POINTS, _FEWEST_POINTS, _ALL_POINTS = 101, 21, 20_000


def write_what_if(book: Book, results: DoseResults) -> None:
    table, settings = _with_money(results, results.table), results.settings
    each = f" for one {results.period}" * (results.plan.valuation.dose_is == "spend")
    subtitle = (
        f"Type your own '{settings.dose}'{each} in the yellow cells, which "
        "start at the proposal. One beyond the ends of its curve gets no answer. "
        + f"For a {results.noun} with bursts it is the average, and changes how often they run. "
        * bool(len(results.bursts))
        + f"A change to one {results.noun} moves the others too. " * bool(results.shelf)
        + f"Results are {results.each_period}."
    )
    widths = [name_width(table["name"], 20), *[15] * 7]
    page = Page(book, "What if", "What if", subtitle, widths, landscape=True)
    count = max(_FEWEST_POINTS, min(_MOST_POINTS, _ALL_POINTS // len(table)))
    tried = _with_money(results, results.with_outcomes(results.plan.what_if(count)))
    ends = tried["dose"].to_numpy().reshape(-1, count)[table["place"].to_numpy()]
    tiles = page.leave(3)
    page.gap()
    inputs = [_input(page.row + 1 + row) for row in np.argsort(table["place"].to_numpy()).tolist()]
    if results.shelf:
        figures = shelf_formulas(page, results, results.shelf, tried, inputs)
    else:
        figures = _own_formulas(page, tried, [cell for cell, _ in inputs])
    rows = [
        [
            Formula(f'=IF({inputs[place][1]},{text},"{otherwise}")', value)
            for text, otherwise, value in zip(
                figures[place], (_UNTRIED, "", ""), planned, strict=True
            )
        ]
        for place, *planned in table[["place", "outcome", "money", "gain"]].itertuples(index=False)
    ]
    outcomes, amounts, gains = zip(*rows, strict=True)
    priced = results.plan.valuation.dose_is == "price"
    columns = [
        Column(results.noun.title(), table["name"]),
        Column("Today", table["current"], results.dose_format),
        Column("Yours", table["dose"], results.dose_format, style="input"),
        Column(headed(results.own_outcome), outcomes, results.outcome_format),
        Column("Revenue" if priced else "Spend", amounts, results.money.cells(table["money"])),
        Column(results.gain_label, gains, results.gain_format),
        Column("Curve starts at", ends[:, 0], results.dose_format),
        Column("Curve ends at", ends[:, -1], results.dose_format),
    ]
    block = page.table(columns, long=True)
    _guard_inputs(page, block)
    with page.back_at(tiles):
        _totals(page, results, table, block, columns)


def _with_money(results: DoseResults, table: pd.DataFrame) -> pd.DataFrame:
    """With each row's spend or, for a price, its revenue."""
    priced = results.plan.valuation.dose_is == "price"
    return table.assign(money=table["dose"] * table["outcome"] if priced else table["spend"])


def _input(row: int) -> tuple[str, str]:
    """A row's typed cell, and the test that it lies on the curve."""
    dose, least, most = (address(row, at) for at in (_YOURS, _LEAST, _MOST))
    return dose, f"AND(ISNUMBER({dose}),{dose}>={least},{dose}<={most})"


def _own_formulas(page: Page, tried: pd.DataFrame, cells: list[str]) -> list[list[str]]:
    """Each product's outcome, money and gain, in the curves' order."""
    stored = page.workings([Column(n, tried[n]) for n in ("dose", "outcome", "money", "gain")])
    count = len(tried) // len(cells)
    return [
        [interpolation(cell, stored.part(place * count, count), 0, at) for at in (1, 2, 3)]
        for place, cell in enumerate(cells)
    ]


def _guard_inputs(page: Page, block: Block) -> None:
    cells = (block.top, _YOURS, block.top + block.rows - 1, _OUTCOME)
    untried = f'=${address(block.top, _OUTCOME)}="{_UNTRIED}"'
    look = page.book.workbook.add_format({"font_color": ORANGE, "bold": True})
    page.sheet.conditional_format(*cells, {"type": "formula", "criteria": untried, "format": look})


def _totals(
    page: Page, results: DoseResults, table: pd.DataFrame, block: Block, columns: list[Column]
) -> None:
    complete = f"COUNT({block.range(_OUTCOME)})={block.rows}"
    sums = {
        _OUTCOME: (table["outcome"].sum(), PLAIN, False),
        _MONEY: (table["money"].sum(), results.money, False),
        _GAIN: (table["gain"].sum(), results.gain_unit, True),
    }
    page.tiles(
        [
            (
                f"{columns[at].header}, all {results.noun}s",
                Formula(f'=IF({complete},SUM({block.range(at)}),"{_UNTRIED}")', total),
                unit.cells([total], signed=signed),
            )
            for at, (total, unit, signed) in sums.items()
        ]
    )

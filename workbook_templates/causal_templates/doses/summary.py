"""The parts of a Summary that Budget and Pricing share."""

from causal_templates.doses.results import FEW, DoseResults
from causal_templates.doses.sentences import passed
from causal_templates.sheets.blocks import Column
from causal_templates.sheets.book import Book
from causal_templates.sheets.charts import Axis, bars_across
from causal_templates.sheets.page import Page, Tile
from causal_templates.sheets.summary import (
    Decision,
    close_summary,
    gain_tiles,
    identification,
    open_summary,
)
from causal_templates.wording import counted


def open_plan(results: DoseResults, book: Book, decision: Decision, before: list[Tile]) -> Page:
    """The Summary as far as its headline figures, which end with the gain."""
    settings, unit, (gain, low, high) = results.settings, results.gain_unit, results.gain
    products = counted(len(results.table), results.noun)
    subtitle = f"What '{settings.dose}' does to '{settings.outcome}', for {products}"
    page = open_summary(book, results.inputs, subtitle, decision)
    page.tiles([*before, *gain_tiles(results.gain_label, unit, gain, low, high)])
    return page


def close_plan(
    results: DoseResults, page: Page, title: str, axis: Axis, column: str, assumed: list[str]
) -> None:
    """A chart of today's and the proposed `column` of the plan, and the rest of the Summary."""
    shown, today = results.table.head(FEW), "current" if column == "dose" else f"current_{column}"
    block = page.workings([Column(name, shown[name]) for name in ("name", today, column)])
    title += f": the {FEW} changes that matter most" * (len(results.table) > FEW)
    if len(shown) > 1:
        chart = bars_across(page, title, block, axis, {"Today": 1, "Proposed": 2})
        page.charts([chart], height=118 + 30 * len(shown))
    known = [*results.settings.features, *["the trend", "the season"] * bool(results.curves.period)]
    assumed = [identification(results.settings, results.settings.dose, features=known), *assumed]
    used = len(results.curves.study.rows)
    close_summary(page, results.inputs, used, results.findings, passed(results), assumed)

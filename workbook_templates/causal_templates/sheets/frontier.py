"""The Frontier sheet: type another budget, and read off what it would gain."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from causal_templates.sheets.blocks import Block, Column, interpolation
from causal_templates.sheets.book import Book, Formula
from causal_templates.sheets.charts import Axis, Line, band, line_chart
from causal_templates.sheets.page import Page
from causal_templates.wording import Unit


@dataclass(frozen=True, eq=False)
class Frontier:
    """The best gain at each budget. `table` and `planned` hold budget, spend, gain, low, high."""

    table: pd.DataFrame
    planned: pd.Series
    gain_label: str
    gain_unit: Unit
    money: Unit
    # Why more money changes nothing beyond the last row; None if that is simply not known.
    levels_off: str | None


def write_frontier(book: Book, frontier: Frontier, subtitle: str) -> None:
    table, planned = _with_plan(frontier), frontier.planned
    page = Page(book, "Frontier", "What another budget would do", subtitle, [20] * 5, one_page=True)
    amount = frontier.money.cells(table["budget"])
    gain = frontier.gain_unit.cells(table["gain"], signed=True)
    fields = {
        "budget": ("Budget", amount),
        "spend": ("Spent", amount),
        "gain": (frontier.gain_label, gain),
        "low": ("95% range from", gain),
        "high": ("95% range to", gain),
    }
    page.gap()
    budget = page.entry("Type a budget", planned["budget"], amount, "input")
    answers = page.leave(len(fields))
    chart_row = page.leave(18)
    page.heading("The stored frontier", keep=200)
    block = page.table([Column(label, table[name], look) for name, (label, look) in fields.items()])
    with page.back_at(answers):
        cells = [
            page.entry(label, _reading(budget, block, at, planned[name], frontier), look)
            for at, (name, (label, look)) in enumerate(fields.items())
            if at
        ]
        page.paragraph(frontier.levels_off or "Budgets outside the table are not answered.", "help")
    # A text answer would be drawn as zero, so the marker then rests on the plan.
    marker = [
        Formula(f"=IF(ISNUMBER({cells[1]}),{cell},{float(planned[name])!r})", planned[name])
        for name, cell in (("budget", f"MIN({budget},MAX({block.range(0)}))"), ("gain", cells[1]))
    ]
    mark = page.workings([Column("budget", marker[:1]), Column("gain", marker[1:])])
    lines = [Line("Best plan", block.series(0), block.series(2), "estimate")]
    if table["low"].notna().all():
        lines += band(block.series(0), block.series(3), block.series(4))
    lines.append(Line("Your budget", mark.series(0), mark.series(1), "plan"))
    axes = (
        Axis("Budget", amount),
        Axis(frontier.gain_label, frontier.gain_unit.cells(table["gain"])),
    )
    with page.back_at(chart_row):
        page.charts([line_chart(book, "What each budget can gain", *axes, lines)], height=338)


def _with_plan(frontier: Frontier) -> pd.DataFrame:
    """The plan's own budget is a row, so that the sheet opens on the Summary's figures."""
    table, planned = frontier.table, frontier.planned
    table = table[table["gain"].notna() & ~np.isclose(table["budget"], planned["budget"], atol=0)]
    rows = pd.concat([table[planned.index], planned.to_frame().T], ignore_index=True)
    return rows.drop_duplicates("budget").sort_values("budget")


def _reading(budget: str, block: Block, column: int, value: float, frontier: Frontier) -> Formula:
    if np.isnan(value):
        return Formula('="Not known"', "Not known")
    budgets, last = block.range(0), block.part(block.rows - 1)
    inside = interpolation(budget, block, 0, column) if block.rows > 1 else last.range(column)
    above = last.range(column) if frontier.levels_off else '"Above the table"'
    reading = f"IF({budget}>MAX({budgets}),{above},{inside})"
    reading = f'IF({budget}<MIN({budgets}),"Below the table",{reading})'
    return Formula(f'=IF(ISNUMBER({budget}),{reading},"Type a number")', value)

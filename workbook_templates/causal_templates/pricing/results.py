"""The prices' decision in words, and its Summary and Prices sheets."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

import causal_engine as ce
from causal_engine.findings import InputError
from causal_engine.progress import Progress, portion
from causal_templates.doses.questions import fit_options
from causal_templates.doses.results import FEW, DoseResults, fit, plan_with
from causal_templates.doses.rivals import write_rivals
from causal_templates.doses.sentences import assumed, gain_words, moves, rival_words, timing_words
from causal_templates.doses.summary import close_plan, open_plan
from causal_templates.doses.what_if import write_what_if
from causal_templates.inputs import Inputs
from causal_templates.pricing.questions import allocate_options
from causal_templates.sheets.blocks import Column, name_width
from causal_templates.sheets.book import Book
from causal_templates.sheets.charts import Axis
from causal_templates.sheets.page import Page, Tile
from causal_templates.sheets.summary import Decision, write_checks
from causal_templates.wording import CHANGE, counted, joined

_ELASTICITY = "0.00"
_DEALS = 0.93  # of the regular price: where less is paid on average, there have been deals
_CONSTANT = "constant_elasticity"


@dataclass(frozen=True, eq=False)
class PricingResults(DoseResults):
    """`constant` has one elasticity a product, the figure that a regression in logs would give."""

    constant: ce.Curves | None

    @cached_property
    def elasticities(self) -> pd.DataFrame:
        """Over all prices, with its range, and `near` today's; in the order of `table`."""
        names = ["elasticity", "elasticity_low", "elasticity_high"]
        overall = self.constant.parameters() if self.constant else pd.DataFrame(dtype=float)
        near = self.curves.parameters()["elasticity"]
        return overall.reindex(index=self.table.index, columns=names).assign(near=near)

    @cached_property
    def decision(self) -> Decision:
        sentences = [
            moves(self, "Raise", "Lower"),
            _sensitivity(self),
            rival_words(self),
            timing_words(self),
            *_caveats(self),
        ]
        return Decision(_headline(self), list(filter(None, sentences)))

    def write(self, book: Book) -> None:
        _write_summary(book, self)
        _write_prices(book, self)
        self.write_curves(book, "Demand for each product")
        write_rivals(book, self)
        write_what_if(book, self)
        write_checks(book, self.findings, self.curves.columns())


def solve(inputs: Inputs, progress: Progress) -> PricingResults:
    curves = fit(inputs, portion(progress, 0, 0.6))
    plan = plan_with(inputs, curves, allocate_options(inputs))
    constant = curves if inputs.settings.shape == _CONSTANT else None
    if constant is None:
        options = fit_options(inputs)
        options["shape"] = _CONSTANT
        # Prices of 0 or negative sales have no such figure, and the plan does not need it.
        with suppress(InputError):
            constant = ce.fit_curves(inputs.data, **options, progress=portion(progress, 0.6, 1))
    return PricingResults(inputs, curves, plan, constant)


def _headline(results: PricingResults) -> str:
    gain, low, high = results.gain
    moved = len(results.movers(1)) + len(results.movers(-1))
    if not moved:
        return "Keep today's prices: no other price within the limits earns more."
    words = gain_words(results, gain, low, high)
    if low <= 0 <= high:
        return f"No change of price clearly pays. At the best prices, {words}."
    if high < 0:
        return f"The limits rule out today's prices. At the best that they allow, {words}."
    return f"Change {counted(moved, 'price')}. Against today, {words}."


def _sensitivity(results: PricingResults) -> str:
    elasticity = results.elasticities["elasticity"].dropna()
    if elasticity.empty:
        return ""
    least, most = (f"{value:+z.1f}%" for value in (elasticity.max(), elasticity.min()))
    size = least if least == most else f"{least} to {most}, depending on the product"
    return f"Over all the prices tried, a rise of 1% in one price changes its units by {size}."


def _caveats(results: PricingResults) -> list[str]:
    table, caveats = results.table, []
    if len(edge := table[table["at_edge"]]):
        caveats.append(
            f"The best price for {joined(edge['name'])} is at the edge of those ever charged, "
            "where there is least data. Test it before rolling it out."
        )
    if (today := results.curves.today) is not None:
        on_deal = (today.paid < _DEALS * today.current) & (today.moved != 1)
        if len(steadied := table[on_deal[table["place"]] & ~table["as_today"]]):
            deals = f"deals on {joined(steadied['name'])}" if len(table) > 1 else "deals"
            caveats.append(
                f"The plan holds each price steady, so it ends the {deals}. The gain includes that."
            )
    if len(odd := table[results.elasticities["near"] > 0]):
        caveats.append(
            f"The data shows no fall in sales as the price rises for {joined(odd['name'])}. "
            "Look for something, such as the season, that raised both, and tick it in Setup."
        )
    if results.plan.objective == "profit" and len(losing := table[table["value"] < 0]):
        caveats.append(f"Even the best price is below cost for {joined(losing['name'])}.")
    if results.plan.objective == "revenue":
        cut = table[["name", "break_even_cost"]].dropna().to_numpy()
        limits = [f"{results.money.about(max(cost, 0))} for {name}" for name, cost in cut]
        cuts = f"A cut does if a unit costs over {joined(limits)}. " * bool(limits)
        caveats.append(
            f"These are the best prices for revenue only, and they may lose money. {cuts}"
            "Enter the cost of one unit in Setup to plan for profit."
        )
    return caveats


def _write_summary(book: Book, results: PricingResults) -> None:
    money, earned = results.money, results.plan.objective.capitalize()
    today = results.table["current_value"].sum()
    look = money.cells([today])
    tiles: list[Tile] = [
        (f"{earned} today", today, look),
        (f"{earned} proposed", today + money.rounded(results.gain[0]), look),
    ]
    page = open_plan(results, book, results.decision, tiles)
    given = [*assumed(results), "Competitors do not answer a change of price."]
    if results.plan.objective == "profit":
        cost = money.spread(results.plan.valuation.unit_cost)
        given.insert(0, f"One unit costs {cost}, whatever the volume.")
    axis = Axis(results.settings.dose, results.dose_format, least=0)
    close_plan(results, page, "Prices today and proposed", axis, "dose", given)


def _write_prices(book: Book, results: PricingResults) -> None:
    table, fitted, price = results.table, results.elasticities, results.dose_format
    earned = results.plan.objective
    columns = [
        Column("Product", table["name"]),
        Column("Price today", table["current"], price),
        Column("Best price", table["dose"], price),
        Column("Elasticity, all prices", fitted["elasticity"], _ELASTICITY),
        Column("95% range\nfrom", fitted["elasticity_low"], _ELASTICITY),
        Column("95% range\nto", fitted["elasticity_high"], _ELASTICITY),
        Column("Elasticity near today", fitted["near"], _ELASTICITY),
        Column("Expected change in volume", table["volume_change"], CHANGE),
        Column("Break-even change in volume", table["break_even"], CHANGE),
        Column(
            f"{earned.capitalize()} today",
            table["current_value"],
            results.money.cells(table["current_value"]),
        ),
        Column(results.gain_label, table["gain"], results.gain_format),
        Column("Held back by", table["held_by"]),
    ]
    if "break_even_cost" in table:
        columns.append(
            Column("A cut loses money if a unit costs over", table["break_even_cost"], price)
        )
    subtitle = (
        f"Figures are {results.each_period}. Elasticity is the % change in units for 1% on the "
        "price. "
    )
    if results.shelf:
        subtitle += (
            "It holds the other prices still; the change in volume is with all the new ones."
        )
    else:
        subtitle += "A move pays while the change in volume stays above break-even."
    widths = [name_width(table["name"]), 11, 11, *[13] * 8, *[17] * (len(columns) - 11)]
    page = Page(book, "Prices", "The best price for each product", subtitle, widths, landscape=True)
    page.gap()
    page.table(columns, long=True, filtered=len(table) > FEW)
    sums = [np.sum(table[name]) for name in ("current_value", "gain")]
    page.total(["All products", *[None] * 8, *sums, *[None] * (len(columns) - 11)], columns)

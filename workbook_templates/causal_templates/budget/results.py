"""A budget's decision in words, and its Summary, Plan, Calendar and Frontier sheets."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from causal_engine.allocation.doses.result import DosePlan
from causal_engine.findings import InputError
from causal_engine.progress import Progress
from causal_templates.budget.questions import allocate_options
from causal_templates.doses.results import FEW, DoseResults, fit, plan_with
from causal_templates.doses.rivals import write_rivals
from causal_templates.doses.sentences import assumed, gain_words, moves, rival_words, timing_words
from causal_templates.doses.summary import close_plan, open_plan
from causal_templates.doses.what_if import write_what_if
from causal_templates.inputs import Inputs
from causal_templates.sheets.blocks import Column, name_width
from causal_templates.sheets.book import Book
from causal_templates.sheets.charts import Axis
from causal_templates.sheets.frontier import Frontier, write_frontier
from causal_templates.sheets.page import Page, Tile
from causal_templates.sheets.summary import Decision, figure, write_checks
from causal_templates.wording import COUNT, PLAIN, headed, joined

CUT = 0.2
_MOST_IN_CALENDAR = 200


@dataclass(frozen=True, eq=False)
class BudgetResults(DoseResults):
    """`cut` is the best plan on a smaller budget; None if the limits allow none."""

    cut: DosePlan | None
    frontier: pd.DataFrame

    @cached_property
    def decision(self) -> Decision:
        sentences = [
            moves(self, "Raise", "Lower"),
            _spending(self),
            rival_words(self),
            timing_words(self),
            _cut(self),
        ]
        return Decision(
            _headline(self),
            list(filter(None, sentences)),
        )

    def write(self, book: Book) -> None:
        _write_summary(book, self)
        self.write_plan(book)
        write_checks(book, self.findings, self.curves.columns())

    def write_plan(self, book: Book) -> None:
        """The sheets from Plan to Frontier."""
        _write_plan(book, self)
        if len(self.bursts):
            _write_calendar(book, self)
        self.write_curves(book, f"How each {self.noun} responds")
        write_rivals(book, self)
        write_what_if(book, self)
        _write_frontier(book, self)


def solve(inputs: Inputs, progress: Progress) -> BudgetResults:
    options = allocate_options(inputs)
    return BudgetResults(inputs, *planned(inputs, fit(inputs, progress), options, progress))


def planned(
    inputs: Inputs, curves: Any, options: dict[str, Any], progress: Progress
) -> tuple[Any, DosePlan, DosePlan | None, pd.DataFrame]:
    """The curves, the plan, the plan after a cut, and the frontier."""
    plan = plan_with(inputs, curves, options)
    try:
        cut = plan_with(inputs, curves, options | {"budget": (1 - CUT) * plan.budget})
    except InputError:
        cut = None
    progress("Trying other budgets", 0.9)
    return curves, plan, cut, plan.frontier()


def _today(results: BudgetResults) -> float:
    return float(results.table["current_spend"].sum())


def _headline(results: BudgetResults) -> str:
    gain, low, high = results.gain
    spend = f"{results.money.exact(results.plan.spend)} {results.each_period}"
    if results.movers(1).empty and results.movers(-1).empty and results.bursts.empty:
        return f"Keep spending {spend} as today: no change within the limits does better."
    effect = gain_words(results, gain, low, high)
    if low <= 0 <= high and not results.must_cut:
        return f"No plan is clearly different from today's. The best spends {spend}; {effect}."
    if high < 0:
        return (
            f"The budget and limits rule out today's plan. The best left spends {spend}; {effect}."
        )
    change = results.plan.spend - _today(results)
    if abs(change) <= 0.005 * _today(results):
        how = f"between {results.noun}s" if len(results.table) > 1 else "between periods"
        about = "about " * (abs(change) > 1e-3 * _today(results))
        return f"Move money {how}, keeping the total at {about}{spend}: {effect}."
    total = f"{'Raise' if change > 0 else 'Cut'} total spend to {spend}"
    return f"{total}. Against today, {effect}."


def _spending(results: BudgetResults) -> str:
    money, plan = results.money, results.plan
    text = f"Today's spend is {money.exact(_today(results))}"
    if results.settings.budget is not None:
        text += f" and the budget is {money.exact(plan.budget)}"
    if plan.budget - plan.spend > 0.005 * plan.budget:
        text += f"; {money.exact(plan.budget - plan.spend)} {_why_unspent(results)}"
    before, after = (figure(results.totals, name)[0] for name in ("current outcome", "outcome"))
    places = PLAIN.places([after])
    look = f",.{max(places, min(places + 1, PLAIN.places([after - before], digits=2)))}f"
    move = f"from {before:{look}} to {after:{look}} {results.each_period}"
    return f"{text}. '{results.settings.outcome}' would go {move}."


def _why_unspent(results: BudgetResults) -> str:
    table, plan = results.table, results.plan
    limited = table["limit"] != ""
    held = table["name"][limited & (table["marginal"] > plan.valuation.net_of_spend)]
    if held.empty:
        return "is kept back, as it would not pay within the limits"
    rest = ", and more would not pay elsewhere" * (len(held) < len(table))
    return f"is left unspent, as limits or steps hold back {joined(held)}{rest}"


def _cut(results: BudgetResults) -> str:
    smaller = results.money.exact((1 - CUT) * results.plan.budget)
    opening = f"A {CUT:.0%} cut in the budget, to {smaller},"
    if results.cut is None:
        return f"{opening} is not possible within the limits."
    gain, low, high = figure(results.cut.totals(), "gain")
    cost = results.gain[0] - gain
    if results.plan.spend <= results.cut.budget:
        return f"{opening} would cost nothing, as the plan spends less than that."
    if cost <= 0 and results.cut.value <= results.plan.value:
        return f"{opening} would cost too little against this plan to be measured."
    what = "profit" if results.plan.objective == "profit" else f"'{results.settings.outcome}'"
    return (
        f"{opening} would {'cost' if cost > 0 else 'gain'} about "
        f"{results.gain_unit.about(abs(cost))} in {what} against this plan. "
        f"Against today, {gain_words(results, gain, low, high).replace('should', 'would then', 1)}."
    )


def _write_summary(book: Book, results: BudgetResults) -> None:
    money, today = results.money, _today(results)
    look = money.cells([today])
    tiles: list[Tile] = [("Spend today", today, look), ("Spend proposed", results.plan.spend, look)]
    page = open_plan(results, book, results.decision, tiles)
    axis = Axis(f"Spend {results.each_period}", money.cells(results.table["spend"]), least=0)
    given = [_valuation(results), *assumed(results)]
    close_plan(results, page, "Spend today and proposed", axis, "spend", given)


def _valuation(results: BudgetResults) -> str:
    settings, valuation = results.settings, results.plan.valuation
    meaning = {
        "spend": f"money spent in a {results.period}",
        "discount": "money off every unit sold",
    }.get(valuation.dose_is, "a share off the price of every unit sold")
    text = f"'{settings.dose}' is {meaning}. "
    if results.plan.objective == "outcome":
        return f"{text}Profit is left out, as Setup puts no value on '{settings.outcome}'."
    verb = "is worth" if settings.goal == "raise" else "costs"
    text += (
        f"One unit of '{settings.outcome}' {verb} {results.money.spread(abs(valuation.unit_value))}"
    )
    if valuation.unit_cost.any():
        text += f", less a cost of {results.money.spread(valuation.unit_cost)}"
    return f"{text}."


def _write_plan(book: Book, results: BudgetResults) -> None:
    table, settings, money = results.table, results.settings, results.money
    dose, spend = results.dose_format, money.cells(table["current_spend"])
    change = table["outcome"] - table["current_outcome"]
    discounted = results.plan.valuation.dose_is != "spend"
    summed = {
        "Spend today": (table["current_spend"], spend),
        "Spend proposed": (table["spend"], spend),
        headed(f"{results.own_outcome} today"): (table["current_outcome"], results.outcome_format),
        f"Change in {settings.outcome}": (change, PLAIN.cells(change, signed=True)),
    }
    if results.plan.objective != "outcome":
        summed[results.gain_label] = (table["gain"], results.gain_format)
    if results.cut is not None:
        cut = results.cut.table["spend"].iloc[table["place"].to_numpy()]
        summed[f"Spend after a {CUT:.0%} cut"] = (cut, spend)
    before = [Column(results.noun.title(), table["name"])]
    if discounted:
        before += [
            Column("Average discount today", table["current"], dose),
            Column("Average discount proposed", table["dose"], dose),
        ]
    if len(results.bursts):
        cycle, bursting = results.plan.cycle, table.index.isin(results.bursts.index)
        often = table["periods_on"] * cycle / results.plan.periods
        before += [
            Column("Depth when on", table["depth"].where(bursting), dose),
            Column(f"{results.period.title()}s on, of {cycle}", often.where(bursting), COUNT),
        ]
    returned = table["marginal"]
    priced = results.plan.objective != "outcome"
    brought = "Margin" if priced else headed(settings.outcome)
    after = [
        Column(
            f"{brought} from the next {settings.currency}1",
            returned,
            results.gain_unit.cells(returned),
        ),
        Column("Held back by", table["held_by"]),
    ]
    columns = [*before, *(Column(header, *figures) for header, figures in summed.items()), *after]
    widths = [name_width(table["name"]), *[14] * (len(columns) - 2), 17]
    subtitle = f"Figures are {results.each_period}."
    subtitle += f" More spend pays where its margin is over {money.exact(1)}." * priced
    page = Page(book, "Plan", f"The plan by {results.noun}", subtitle, widths, landscape=True)
    page.gap()
    page.table(columns, long=True, filtered=len(table) > FEW)
    sums = [values.sum() for values, _ in summed.values()]
    page.total([f"All {results.noun}s", *[None] * (len(before) - 1), *sums, None, None], columns)


def _write_calendar(book: Book, results: BudgetResults) -> None:
    shown = results.bursts.head(_MOST_IN_CALENDAR)
    calendar = results.plan.calendar().iloc[:, shown["place"].to_numpy()]
    columns = [Column(results.period.title(), calendar.index, COUNT)]
    for name, (_, doses) in zip(shown["name"], calendar.items(), strict=True):
        columns.append(Column(name, doses.where(doses != 0), results.dose_format))
    subtitle = (
        f"'{results.settings.dose}' in each {results.period}, for the {results.noun}s with bursts"
        + f" (the {len(shown)} that matter most)" * (len(shown) < len(results.bursts))
        + ". The spacing counts, not the dates: start wherever suits you."
    )
    widths = [10, *[16] * max(len(shown), 5)]
    page = Page(
        book, "Calendar", "When the bursts run", subtitle, widths, one_page=len(calendar) < 60
    )
    page.gap()
    page.table(columns, long=True)


def _write_frontier(book: Book, results: BudgetResults) -> None:
    gain, low, high = results.gain
    plan = results.plan
    planned = {"budget": plan.budget, "spend": plan.spend, "gain": gain, "low": low, "high": high}
    table, levels_off = results.frontier, None
    if results.settings.spend == "at_most":
        # Budgets that would not be spent add rows, and nothing else.
        unused = table["spend"] >= table["spend"].max() * (1 - 1e-3)
        table = table[~unused | ~unused.shift(fill_value=False)]
        levels_off = (
            "Beyond the last row, more money is not spent: it would not pay, or the limits bar it."
        )
    unit = results.gain_unit
    frontier = Frontier(
        table, pd.Series(planned), results.gain_label, unit, results.money, levels_off
    )
    subtitle = f"The best plan at each budget, against today. Figures are {results.each_period}."
    write_frontier(book, frontier, subtitle)

"""What a reader of a plan by item should know about it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from causal_engine.allocation.doses.problem import Problem
from causal_engine.allocation.doses.ranges import ADVISED
from causal_engine.allocation.doses.table import at
from causal_engine.allocation.plan import money
from causal_engine.arrays import Bools, Floats
from causal_engine.findings import Finding, Severity, written
from causal_engine.response.keyed import name_some
from causal_engine.tables.places import brief

_WORDS = {"spend": "spends", "price": "prices"}
_FURTHER = "To go further, give it its own min or max in the limits."
_NEARLY_STRAIGHT = 0.1  # the most that such a curve leaves its chord, as a share of its rise


def remarks(
    problem: Problem, doses: Floats, table: pd.DataFrame, budget: float
) -> Iterator[Finding]:
    if np.isnan(budget) and not problem.targeted and problem.valuation.dose_is == "spend":
        yield Finding(
            "note",
            "budget",
            "With no budget, each item's spend stops where it no longer earns itself back.",
            "Check that value is the money that a unit of outcome brings.",
        )
    budget = np.nan if problem.targeted else budget
    items = problem.curves.items
    word = _WORDS.get(problem.valuation.dose_is, "discounts")
    limited: tuple[tuple[Severity, str, Bools, str, str], ...] = (
        (
            "warning",
            "not_observed",
            ~table["observed"].to_numpy(),
            f"takes {{}} outside the {word} that were observed, where the curve is a guess",
            f"Try such {word} on a small scale first.",
        ),
        (
            "note",
            "at_edge",
            table["at_edge"].to_numpy(),
            f"stops {{}} at the edge of the {word} that were observed",
            _FURTHER,
        ),
        (
            "note",
            "advised",
            table["limit"].to_numpy() == ADVISED,
            "stops {} as far from today as the data supports",
            _FURTHER,
        ),
    )
    for severity, code, chosen, what, remedy in limited:
        if chosen.any():
            names = "the figure" if items == ("all",) else name_some(items, chosen)
            message = f"The plan {what.format(names)}."
            yield Finding(severity, "dose", message, remedy, code, item=_foremost(table, chosen))
    yield from _more_often(problem, table)
    yield from _uncosted_cuts(table)
    yield from _unspent(problem, table, budget)
    yield from _all_or_nothing(problem, doses, table)
    yield from _worse_than_today(problem, table, budget)


def _foremost(table: pd.DataFrame, chosen: Bools) -> str:
    """The one of these items with most at stake."""
    stake = abs(table["gain" if "gain" in table else "value"].to_numpy())
    return str(table.index[int(np.argmax(np.where(chosen, np.nan_to_num(stake), -1)))])


def _more_often(problem: Problem, table: pd.DataFrame) -> Iterator[Finding]:
    today, dose = problem.curves.today, table["dose"]
    if today is None or not problem.valuation.dose_is.startswith("discount"):
        return
    share = (dose / table.get("depth", dose)).to_numpy()
    if (often := share > np.maximum(2 * today.share_on, 0.5)).any():
        yield Finding(
            "warning",
            "dose",
            f"The plan discounts {name_some(problem.curves.items, often)} most of the time, over "
            "twice as often as today. Customers may come to take that for the usual price, and "
            "buy less than the curve says.",
            "Set max_periods_on, and go there in stages.",
            "more_often",
            "max_periods_on",
            _foremost(table, often),
        )


def _uncosted_cuts(table: pd.DataFrame) -> Iterator[Finding]:
    if "break_even_cost" in table and len(costs := table["break_even_cost"].dropna()):
        named = [f"{written(max(cost, 0), 3)} for '{brief(item)}'" for item, cost in costs.items()]
        more = f", and so on for {len(named) - 4:,} more" * (len(named) > 4)
        yield Finding(
            "warning",
            "unit_cost",
            "With no unit cost, the prices are cut for revenue. A cut loses money if a unit costs "
            f"more than {', '.join(named[:4])}{more}.",
            "Give the unit costs to plan for profit.",
            code="uncosted_cut",
            option="unit_cost",
        )


def _unspent(problem: Problem, table: pd.DataFrame, budget: float) -> Iterator[Finding]:
    spend = table["spend"].to_numpy().sum()
    if problem.valuation.dose_is == "price":
        if not np.isnan(budget):
            yield Finding("note", "budget", "A price spends nothing, so the budget plays no part.")
    elif budget - spend > 1e-7 * budget:
        if np.isclose(spend, problem.group_range()[1].sum()):
            why = "every item or its group is at its maximum"
        elif problem.ranges.smooth.all():
            why = f"within the limits, more spend would not raise the {problem.valuation.objective}"
        else:
            why = (
                f"no further step that it can pay for would raise the {problem.valuation.objective}"
            )
        message = f"{money(budget - spend)} is left unspent: {why}."
        yield Finding("note", "budget", message, code="unspent")


def _all_or_nothing(problem: Problem, doses: Floats, table: pd.DataFrame) -> Iterator[Finding]:
    low, high = problem.ranges.low, problem.ranges.high
    if problem.valuation.dose_is == "price" or problem.joint:
        return
    top = np.where(np.isfinite(high), high, low + (doses - low).sum())
    heights = problem.curves.effect(np.linspace(low, top, 9, axis=1))
    chords = np.linspace(heights[:, 0], heights[:, -1], 9, axis=1)
    rise = abs(heights[:, -1] - heights[:, 0])
    movable = top > low
    straight = movable & (abs(heights - chords).max(axis=1) <= _NEARLY_STRAIGHT * rise)
    pinned = straight & (at(doses, low) | at(doses, top))
    starved = (straight & at(doses, low)).any() or problem.valuation.net_of_spend
    # The budget runs out part of the way along one item, so that one is not pinned.
    if starved and pinned.any() and 2 * (pinned.sum() + (straight & ~pinned).any()) > movable.sum():
        names = name_some(problem.curves.items, straight)
        curves = f"The curves of {names} are" if len(straight) > 1 else "The curve is"
        yield Finding(
            "warning",
            "dose",
            f"{curves} nearly straight, so the plan is all-or-nothing: a small error in a slope "
            "can turn it round.",
            "Measure again before the next move."
            if (table["limit"] == "max_move").any()
            else "Set max_move to go there in stages.",
            "all_or_nothing",
            "max_move",
            _foremost(table, straight),
        )


def _worse_than_today(problem: Problem, table: pd.DataFrame, budget: float) -> Iterator[Finding]:
    if "gain" not in table or not table["gain"].to_numpy().sum() < 0 or problem.cautious:
        return
    spend, today, rows = (
        table["current_spend"].to_numpy().sum(),
        problem.today,
        problem.alternatives,
    )
    kept = rows.item[rows.schedules.as_today] if rows and rows.schedules else np.zeros(0)
    allowed = np.isin(problem.everyone, kept) | (~today.uneven & problem.ranges.allow(today.dose))
    if spend > budget:
        why = f"today's plan costs {money(spend)}, which is over the budget"
    elif problem.rules and allowed.all():
        why = "today's plan breaks a rule"
    elif not allowed.all():
        why = f"{name_some(problem.curves.items, ~allowed)} is not within its limits today"
    else:
        why = "today's plan does not spend what the budget, the target or the groups ask for"
    yield Finding(
        "note", "current", f"The plan gives less than today, as {why}.", code="below_today"
    )

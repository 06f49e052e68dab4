"""Plans by item: how much to spend on each, or which discount or price to set."""

from dataclasses import replace
from typing import Any

import numpy as np

from causal_engine.allocation.doses.bursts import with_schedules
from causal_engine.allocation.doses.optimum import Optimum, best_doses, least_spend
from causal_engine.allocation.doses.problem import Problem
from causal_engine.allocation.doses.ranges import read_ranges
from causal_engine.allocation.doses.result import DosePlan
from causal_engine.allocation.doses.schedules import Horizon
from causal_engine.allocation.doses.scope import Scope, read_scope
from causal_engine.allocation.doses.status_quo import over_periods
from causal_engine.allocation.doses.table import appraisal, appraisal_today
from causal_engine.allocation.doses.terms import read_terms
from causal_engine.allocation.doses.valuation import DOSES, read_valuation
from causal_engine.allocation.plan import money, read_budget
from causal_engine.allocation.shelf.rules import Rule, in_step, read_rules
from causal_engine.findings import InputError, listing, written
from causal_engine.options import choose, spelling, yes_or_no
from causal_engine.response import ResponseCurves, read_curves
from causal_engine.response.keyed import figure, name_some
from causal_engine.tables.places import brief

_VAST = 1e18  # no budget is tried above this
_MOST_PERIODS = 1_100  # three years of days
_MANY_TIMES = 4  # of a period's spend: a month of weeks is just over it


def allocate(
    curves: Any,
    budget: Any = None,
    limits: Any = None,
    spend: str = "at_most",
    *,
    objective: str = "auto",
    dose_is: str = "spend",
    value: Any = None,
    unit_cost: Any = None,
    target: Any = None,
    groups: Any = None,
    cautious: bool = False,
    step: Any = None,
    ladder: Any = None,
    max_move: Any = None,
    beyond: Any = 0,
    min_margin: Any = None,
    periods: Any = None,
    bursts: Any = "auto",
    depths: Any = None,
    min_periods_on: Any = None,
    max_periods_on: Any = None,
    rules: Any = None,
    stores: str = "average",
    same_spend: str = "auto",
    stock: str = "as_today",
) -> DosePlan:
    """The best dose for each item, with a proven bound on how much better any plan could be.

    `curves` are fitted, or a table of points or parameters. The plan spends `budget` (a number, or
    "current" for today's spend) at most or exactly; with a `target` it spends the least that
    reaches it; with neither it stops where money no longer earns itself back. `limits` is a table
    by item, whose cells override the options of the same name, and `groups` a table of floors and
    caps on spend by group. Doses stay within those observed unless a limit says otherwise.

    The budget, limits on spend and totals are for `periods` periods, one by default. With `bursts`
    an item gets a depth and a number of periods on; "auto" gives them to items that had them.

    Where an item has a row for each store, amounts are for the "average" of the `stores`, or for
    "all". A spend that is the same on all their rows is `same_spend`: "shared", or of "each". An
    item that has sold out sells no more than its `stock` allows, unless there will be "enough".

    `rules` is a table that ties doses to each other, or holds their average or the volume. With
    rules, or with items that compete, the plan is the best that was found, and has no bound.

    >>> curves = {"item": ["TV", "Radio"], "shape": ["michaelis_menten"] * 2,
    ...           "alpha": [9, 4], "lambda": [100, 100]}
    >>> allocate(curves, 300).table["dose"].round().to_dict()
    {'TV': 200.0, 'Radio': 100.0}
    """
    given = read_curves(curves)
    if given.lacks_rivals:
        raise InputError(
            "These items take outcome from each other, which a table of parameters does not carry.",
            "Plan on the curves' points, the default view. To ignore that, fit with rivals=none.",
            option="curves",
        )
    dose_is, length = choose("dose_is", dose_is, DOSES), _read_periods(periods)
    scope = read_scope(given, dose_is, stores, same_spend, stock)
    given = scope.curves
    curves, stretch = over_periods(given, dose_is, length), length if dose_is == "spend" else 1
    as_today = isinstance(budget, str) and spelling(budget) in ("current", "today")
    amount, aim = 0.0 if as_today else read_budget(budget), figure(target, "target")
    exactly = choose("spend", spend, ("at_most", "exactly")) == "exactly"
    targeted = not np.isnan(aim)
    _check_question(amount, targeted, exactly, dose_is)
    options = {
        "dose_is": dose_is,
        "value": value,
        "unit_cost": unit_cost,
        "step": step,
        "ladder": ladder,
        "max_move": max_move,
        "beyond": beyond,
        "min_margin": min_margin,
        "depths": depths,
        "min_periods_on": min_periods_on,
        "max_periods_on": max_periods_on,
    }
    terms = read_terms(curves, limits, groups, options, stretch)
    valuation = read_valuation(curves, terms, dose_is, objective, targeted or not np.isnan(amount))
    if terms.stranded and valuation.dose_is != "price":
        raise InputError(
            f"The limits give a fixed or min dose to {listing(map(brief, terms.stranded), 3)}, "
            "for which there is no curve, so the plan cannot count that spend.",
            "Clear that limit, and take the spend off the budget and any group's limits.",
        )
    problem = Problem(
        curves, terms, valuation, read_ranges(curves, terms, valuation), bool(cautious), targeted
    )
    problem = replace(problem, rules=_rules(problem, rules))
    if as_today:
        amount = _spend_today(problem)
    elif periods is None and not targeted:
        _ask_periods(problem, amount, scope, dated=bool(given.today and given.today.periods))
    most = np.inf if np.isnan(amount) else amount
    least = amount if exactly else -np.inf
    in_bursts = None if spelling(bursts) in ("auto", "none") else yes_or_no("bursts", bursts)
    problem = with_schedules(_widened(problem, least, most), given.today, in_bursts, length)
    if targeted:
        best = least_spend(problem, aim, _reaching(problem, aim, most))
    else:
        best = best_doses(problem, least, most)
    total = float(appraisal(best.problem, best.doses)["value"].sum()) if cautious else best.value
    horizon = Horizon(length, stretch, problem.has_bursts, *_window(given, dose_is))
    figures = total, best.spend, best.gap, amount
    return DosePlan(*figures, valuation.objective, problem, best, exactly, horizon, scope)


def _rules(problem: Problem, table: Any) -> tuple[Rule, ...]:
    curves, dose = problem.curves, problem.today.dose
    rules = (
        []
        if table is None
        else read_rules(table, curves, dose, appraisal_today(problem)["outcome"])
    )
    if curves.shelf:
        rules += in_step(curves.shelf, curves, dose, bool(problem.ranges.smooth.all()))
    return tuple(rules)


def _read_periods(periods: Any) -> float:
    length = 1.0 if periods is None else figure(periods, "periods")
    if not 1 <= length <= _MOST_PERIODS or length % 1:
        raise InputError(
            f"A plan is for a whole number of periods from 1 to {_MOST_PERIODS:,}, not "
            f"'{brief(periods)}'.",
            "For a quarter of weekly data, give 13.",
            option="periods",
        )
    return length


def _ask_periods(problem: Problem, budget: float, scope: Scope, *, dated: bool) -> None:
    """Without dates a period is whatever the user means by it, so only spending so much is odd."""
    spend = float(appraisal_today(problem)["spend"].sum())
    per_store = any(finding.code == "average_store" for finding in scope.findings)
    if 0 < _MANY_TIMES * spend < budget and (
        dated or _MANY_TIMES * spend < problem.group_range()[1].sum()
    ):
        raise InputError(
            f"The budget of {money(budget)} is {written(budget / spend, 2)} times today's spend of "
            f"{money(spend)} a period. Is it for one period, or for several?",
            "Set periods to the number that it covers, such as 13 weeks, or to 1."
            + " If it is for all the stores, set stores to all." * per_store,
            "budget",
            code="periods",
            option="periods",
        )


def _widened(problem: Problem, least: float, most: float) -> Problem:
    """A budget outranks the curves' own advice on how far to move."""
    if problem.curves.advised is None:
        return problem
    lows, highs = problem.group_range()
    room = bool((lows <= highs).all())
    heeded = room and bool(lows.sum() <= most), room and bool(highs.sum() >= least)
    ranges = read_ranges(problem.curves, problem.terms, problem.valuation, heeded)
    return replace(problem, ranges=ranges)


def _window(curves: ResponseCurves, dose_is: str) -> tuple[str, bool]:
    if not (today := curves.today):
        return "", False
    if dose_is == "price" and (moved := today.moved == 1).any():
        held = f"with {name_some(curves.items, moved)} at the latest regular price"
        return f"{today.window}, {held}", today.shared
    return today.window, today.shared


def _check_question(budget: float, targeted: bool, exactly: bool, dose_is: str) -> None:
    if dose_is == "price" and (targeted or exactly):
        raise InputError(
            "A price spends nothing, so there is no spend to make exact or least.",
            "Leave out target and spend.",
        )
    if exactly and (targeted or np.isnan(budget)):
        raise InputError(
            "To spend exactly, a plan needs a budget and no target.",
            "Give just a budget, or set spend to at_most.",
        )


def _spend_today(problem: Problem) -> float:
    current = problem.terms["current"]
    if (unknown := np.isnan(current)).any():
        raise InputError(
            f"Today's spend on {name_some(problem.curves.items, unknown)} is not known.",
            "Give the dose in a column 'current', or the budget as a number.",
            "budget",
        )
    if problem.valuation.dose_is == "price":
        return np.nan
    return float(appraisal_today(problem)["spend"].sum())


def _reaching(problem: Problem, target: float, most: float) -> Optimum:
    """Any plan that reaches the target."""
    least, top = (float(ends.sum()) for ends in problem.group_range())
    endless = np.isinf(min(most, top)) and not problem.valuation.net_of_spend
    budget = max(2 * least, 1.0) if endless else most
    while (best := best_doses(problem, -np.inf, budget)).value < target and budget < _VAST:
        if not endless:
            break
        budget *= 1_000
    if best.value < target:
        within = "the limits" if np.isinf(most) else "the budget and the limits"
        raise InputError(
            f"The target of {money(target)} is out of reach: the most within {within} is "
            f"{money(best.value)}.",
            "Lower the target, or loosen them.",
            "target",
        )
    return best

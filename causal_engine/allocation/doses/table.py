"""A plan by item: today against proposed, the marginal return and the limit that binds."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from causal_engine.allocation.doses.problem import Problem
from causal_engine.allocation.doses.ranges import HIGHEST, LOWEST
from causal_engine.allocation.doses.schedules import Horizon, Schedules
from causal_engine.allocation.shelf.state import Judge, Options
from causal_engine.arrays import Bools, Floats, Ints, Texts
from causal_engine.response.shelf import Shelf

_EDGE = 0.02  # the share of the observed range, at either end, that counts as its edge
_NEED_TODAY = ("current", "change", "gain", "as_today", "volume_change", "break_even")


def appraisal(problem: Problem, doses: Floats, alone: bool = False) -> dict[str, Floats]:
    """Each row's spend, effect, outcome and value at its dose; NaN where that is blank.

    The rows are one plan, unless each is taken `alone`, with its rivals as they were.
    """
    blank = np.isnan(doses)
    charged, effect = problem.realised(problem.everyone, np.where(blank, problem.ranges.low, doses))
    effect[blank | ~np.isfinite(effect)] = np.nan
    if not alone:
        effect = problem.together(effect, problem.steadiness(problem.everyone, doses))
    return _figures(problem, problem.item, np.where(blank, np.nan, charged), effect)


def appraisal_today(problem: Problem) -> dict[str, Floats]:
    """The same for each item as it is today."""
    today = problem.today
    effect = problem.together(today.effect, problem.steady_today)
    return _figures(problem, np.arange(len(today.dose)), today.charged, effect)


def _figures(problem: Problem, item: Ints, charged: Floats, effect: Floats) -> dict[str, Floats]:
    return {
        "spend": problem.valuation.spend(item, charged, effect),
        "effect": effect,
        "outcome": problem.curves.baseline[item] + effect,
        "value": problem.valuation.value(item, charged, effect),
    }


def item_index(problem: Problem) -> pd.Index:
    return pd.Index(list(problem.curves.items), name="item", tupleize_cols=False)


def plan_table(problem: Problem, doses: Floats, held_by: str, horizon: Horizon) -> pd.DataFrame:
    """`held_by` names what holds back the items that no limit of their own does."""
    current, schedules = problem.today.dose, problem.schedules
    new, old = appraisal(problem, doses), appraisal_today(problem)
    depth = schedules.depth(problem.everyone, doses) if schedules else doses
    kept = (doses == current) & ~problem.today.uneven
    if schedules:
        kept = (kept & ~schedules.bursting) | schedules.as_today
    observed = problem.curves.observed(problem.everyone, depth) | (kept & problem.today.uneven)
    limit = _binding(problem, doses, depth, new, held_by)
    columns: dict[str, Any] = {
        "dose": doses / horizon.stretch,
        **(_burst_columns(schedules, depth, horizon) if schedules and horizon.bursts else {}),
        "current": current / horizon.stretch,
        "change": (doses - current) / horizon.stretch,
        **new,
        "gain": np.where(kept & (not problem.shelf), 0, new["value"] - old["value"]),
        "marginal": _marginal(problem, doses),
        "limit": limit,
        "limit_code": [name.replace(" ", "_") for name in limit],
        "at_edge": (limit == LOWEST) | (limit == HIGHEST),
        "as_today": kept,
        "observed": observed,
        **{f"current_{name}": values for name, values in old.items()},
    }
    if problem.valuation.dose_is != "spend":
        columns |= _volumes(problem, doses, new["outcome"], old["outcome"])
    if problem.valuation.dose_is == "price" and problem.valuation.objective == "revenue":
        columns["break_even_cost"] = _break_even_costs(problem, doses)
    if np.isnan(current).all():
        columns = {name: x for name, x in columns.items() if not name.startswith(_NEED_TODAY)}
    if np.isnan(new["outcome"]).all() or horizon.shared:
        columns = {name: values for name, values in columns.items() if "outcome" not in name}
    if groups := problem.terms.groups:
        columns["group"] = np.array([*groups.names, None], dtype=object)[groups.of_item]
    notes = np.where(kept & problem.today.uneven, "Carry on as today, period by period.", "")
    columns["note"] = np.where(observed, notes, "Outside the doses that were observed.")
    return pd.DataFrame(columns, index=item_index(problem))


def _burst_columns(schedules: Schedules, depth: Floats, horizon: Horizon) -> dict[str, Floats]:
    running = (
        (schedules.count > 0) & ~(schedules.bursting & (depth <= schedules.rest)) & (depth != 0)
    )
    starts = (schedules.on & ~np.roll(schedules.on, 1, axis=1)).sum(axis=1)
    return {
        "depth": depth / horizon.stretch,
        "periods_on": running * schedules.count * (horizon.periods / schedules.cycle),
        "burst_length": np.where(
            running & schedules.bursting, np.ceil(schedules.count / np.maximum(starts, 1)), np.nan
        ),
    }


def at(doses: Floats, limit: Floats | float) -> Bools:
    """Which doses are at a limit, rounding aside."""
    return np.isclose(doses, limit, rtol=1e-9, atol=0)


def _marginal(problem: Problem, doses: Floats) -> Floats:
    """What the next unit of money brings back; for a price, what a unit more on it adds."""
    item, valuation = problem.everyone, problem.valuation
    if schedules := problem.schedules:
        anew = replace(schedules, as_today=np.zeros(len(doses), dtype=bool))
        problem = replace(problem, schedules=anew)
    value = problem.curves.slope(lambda x: _each_moved(problem, doses, x, "value"), item, doses)
    if valuation.dose_is == "price":
        return value
    spend = problem.curves.slope(lambda x: _each_moved(problem, doses, x, "spend"), item, doses)
    return value / np.where(spend == 0, np.nan, spend) + valuation.net_of_spend


def _each_moved(problem: Problem, doses: Floats, instead: Floats, figure: str) -> Floats:
    """For each item, its figure and the change in its rivals', if only it moves to `instead`."""
    if not problem.shelf:
        return appraisal(problem, instead)[figure]
    plan, options = (Options.of(problem, problem.everyone, x) for x in (doses, instead))
    own, others = Judge(problem, problem.shelf, ()).if_one_moves(plan, options, figure)
    return own[figure] + others


def next_return(problem: Problem, doses: Floats, spare: float) -> float:
    """What a unit of spend adds, on the best next step that `spare` money cannot pay for."""
    ranges, groups = problem.ranges, problem.terms.groups
    stride = np.where(ranges.smooth, 1e-6 * (np.abs(doses).max() or 1.0), ranges.step)
    further = ranges.snap(problem.everyone, doses + np.nan_to_num(stride))
    for own, rungs in ranges.ladders.items():
        further[own] = min(rungs[rungs > doses[own]], default=doses[own])
    cost = further - doses
    room = (groups.caps - groups.total(doses))[groups.of_item] if groups else np.inf
    item = np.flatnonzero((cost > max(spare, 1e-9 * np.abs(doses).max())) & (cost <= room))
    if not item.size:
        return 0.0
    gain = problem.measure(item, further[item])[1] - problem.measure(item, doses[item])[1]
    return max(float((gain / cost[item]).max()), 0.0)


def _binding(
    problem: Problem, doses: Floats, depth: Floats, figures: dict[str, Floats], held_by: str
) -> Texts:
    ranges, spends = problem.ranges, figures["spend"]
    names = np.full(len(doses), held_by, dtype=object)
    for rule in problem.rules:
        names[(rule.weights != 0) & rule.binds(figures | {"dose": doses})] = "rule"
    if groups := problem.terms.groups:
        spent = groups.total(spends)
        names[at(spent, groups.floors)[groups.of_item]] = "group min"
        names[at(spent, groups.caps)[groups.of_item]] = "group max"
    names = np.where(at(doses, ranges.high), ranges.high_by, names)
    names = np.where(at(doses, ranges.low), ranges.low_by, names)
    # The last rung or step within the observed doses can be far from their edge.
    lowest, highest = problem.curves.lowest, problem.curves.highest
    inside = np.minimum(depth - lowest, highest - depth) > _EDGE * (highest - lowest)
    unheld = (names == "") | (inside & ((names == LOWEST) | (names == HIGHEST)))
    return np.where(
        unheld & ~ranges.smooth, np.where(np.isnan(ranges.step), "ladder", "step"), names
    )


def _volumes(problem: Problem, doses: Floats, new: Floats, old: Floats) -> dict[str, Floats]:
    """The change in units sold that is expected, and the one at which the move just pays."""
    rate = problem.valuation.rate(problem.everyone, problem.realised(problem.everyone, doses)[0])
    rate_today = problem.valuation.rate(problem.everyone, problem.today.charged)
    return {
        "volume_change": new / np.where(old > 0, old, np.nan) - 1,
        "break_even": rate_today / np.where(rate > 0, rate, np.nan) - 1,
    }


def _break_even_costs(problem: Problem, doses: Floats) -> Floats:
    """The unit cost above which each cut loses money, with rivals' costs in proportion."""
    today, everyone = problem.today, problem.everyone
    cut = doses < today.dose
    if not cut.any() or np.isnan(today.dose).any():
        return np.full(len(doses), np.nan)
    shelf = problem.shelf or Shelf.apart(len(doses))
    alone = problem.curves.baseline + problem.realised(everyone, doses)[1]
    undone = problem.curves.baseline + today.effect
    steady = problem.steadiness(everyone, doses)
    sold = shelf.outcomes(alone, steady)
    (own, revenue), (_, volume) = (
        shelf.if_one_moves(alone, steady, prices, everyone, undone, steady)
        for prices in (doses, today.dose)
    )
    revenue, volume = (
        doses * sold - today.charged * own - revenue,
        today.dose * (sold - own) - volume,
    )
    return np.where(
        cut & (volume > 0), today.dose * revenue / np.where(volume > 0, volume, 1), np.nan
    )

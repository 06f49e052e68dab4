"""The best doses for a budget, and the least budget for a target.

The solver works on lines that lie on or above the curves, so its bound holds for the curves
themselves. The lines are made shorter only where the plan might fall.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from causal_engine.allocation.doses.conflicts import NotFoundError, no_fit, refuse_conflicts
from causal_engine.allocation.doses.grid import Grid, first_grid, grid_around
from causal_engine.allocation.doses.levelling import level
from causal_engine.allocation.doses.problem import Problem
from causal_engine.allocation.solver import (
    Choice,
    Constraints,
    Relaxed,
    WorkLimit,
    gap_between,
    hull_steps,
    relax,
    solve,
)
from causal_engine.arrays import Floats
from causal_engine.findings import InputError

TOLERANCE = 5e-5
_GROUP_TOLERANCE = 2e-4
_SCHEDULES = 5e-4  # a period more at a slightly lower depth is nearly the same plan
_EXACT = 1e-6  # for separate points, where a near miss is a visibly different plan
_MOST_SPLITS = 24
_A_GLANCE = 1e5


@dataclass(frozen=True, eq=False)
class Optimum:
    """Doses in the curves' order. `value` is the one planned on, and `bound` limits it."""

    problem: Problem  # with the schedule that each item was given
    doses: Floats
    spend: float
    value: float
    bound: float
    gap: float
    price: float  # what one more unit of budget adds to the value


def best_doses(
    problem: Problem, least: float, most: float, tolerance: float = TOLERANCE
) -> Optimum:
    """The doses of most value whose spend lies between `least` and `most`."""
    if not problem.shelf or problem.valuation.dose_is == "spend":
        refuse_conflicts(problem, least, most)
    if problem.joint:
        from causal_engine.allocation.shelf.search import (
            best_together,
        )  # SciPy's solver is slow to import

        return best_together(problem, least, most, roughly=tolerance > TOLERANCE)
    constraints = problem.constraints(least, most)
    if problem.alternatives:
        return _with_best_schedules(problem, problem.alternatives, constraints, tolerance)
    if levelled := level(problem, least, most):
        doses = _better_of(problem, constraints, levelled[0], problem.terms["current"])
        value = float(problem.measure(problem.everyone, doses)[1].sum())
        return Optimum(problem, doses, min(float(doses.sum()), most), value, value, 0, levelled[1])
    grid, root, choice, bound = _search(problem, constraints, tolerance)
    doses, price = _polish(grid, choice, constraints, root.price)
    doses = _better_of(problem, constraints, doses, problem.terms["current"])
    return _optimum(problem, doses, most, grid, bound, price)


def _with_best_schedules(
    problem: Problem, alternatives: Problem, constraints: Constraints, tolerance: float
) -> Optimum:
    """Search all schedules at once, then settle the doses under those that were chosen."""
    most = constraints.most
    grid, root, choice, bound = _search(alternatives, constraints, min(_SCHEDULES, 50 * tolerance))
    chosen = alternatives.taking(np.sort(grid.row[choice.point]))
    best = best_doses(chosen, constraints.least, most, tolerance)
    found = _optimum(chosen, best.doses, most, grid, bound, best.price or root.price)
    if (unchanged := _unchanged(alternatives)) is None:
        return found
    spends, values = unchanged.measure(unchanged.everyone, problem.today.dose)
    no_worse = values.sum() >= found.value - 1e-12 * abs(values).sum()
    if no_worse and constraints.allows(spends[problem.order]):
        return _optimum(unchanged, problem.today.dose, most, grid, bound, found.price)
    return found


def _unchanged(alternatives: Problem) -> Problem | None:
    """Every item as it is today, if its limits allow that."""
    today, schedules = alternatives.today, alternatives.schedules
    if schedules is None or np.isnan(today.dose).any():
        return None
    steady = ~schedules.bursting & ~today.uneven[schedules.item]
    steady &= alternatives.ranges.allow(today.dose[schedules.item])
    rows = np.flatnonzero(schedules.as_today | steady)
    items, first = np.unique(schedules.item[rows], return_index=True)
    return alternatives.taking(rows[first]) if len(items) == len(today.dose) else None


def _search(
    problem: Problem, constraints: Constraints, tolerance: float
) -> tuple[Grid, Relaxed, Choice, float]:
    """The best choice on a grid that is fine enough where it matters, and a bound on all."""
    grid = first_grid(problem, constraints.most)
    searching = max(tolerance / 2, _GROUP_TOLERANCE if problem.terms.groups else 0)
    searching = searching if grid.joined.any() else _EXACT * tolerance / TOLERANCE
    reach = 0.0
    work = WorkLimit().left * (3 if problem.terms.groups else 1)
    for work_limit in map(WorkLimit, (_A_GLANCE, work, work)):
        grid, root = _sharpen(grid, constraints, tolerance / 2, reach)
        found = solve(root, searching, work_limit)
        if found.choice:
            sag = grid.sag[found.choice.point] @ (found.choice.share > 0)
            value = found.choice.read(grid.value).sum() - sag
            lifted = found.value - value > tolerance / 2 * _size(value, grid)
            searched = work_limit.left >= 0 or reach > 0
            if (searched and not lifted) or not grid.joined.any():
                break
            reach = root.bound - value
    if found.choice is None:
        raise no_fit(problem, constraints.least, proven=found.bound == -np.inf)
    return grid, root, found.choice, found.bound


def _optimum(
    problem: Problem, doses: Floats, most: float, grid: Grid, bound: float, price: float
) -> Optimum:
    spends, values = problem.measure(problem.everyone, doses)
    value = float(values.sum())
    size = _size(value, grid)
    gap = gap_between(value, bound) if size == abs(value) else (bound - value) / size
    spend = min(float(spends.sum()), most)  # over it only in the last digits
    return Optimum(problem, doses, spend, value, bound, max(gap, 0), price)


def least_spend(problem: Problem, target: float, reaching: Optimum) -> Optimum:
    """The cheapest doses whose value is at least `target`, given some doses that reach it.

    Its gap is that of the spend: the distance to a budget that is proven to fall short.
    """
    if problem.joint:
        from causal_engine.allocation.shelf.search import cheapest_together  # slow to import

        return cheapest_together(problem, target, reaching)
    from scipy.optimize import brentq  # slow to import

    floor = float(problem.group_range()[0].sum())
    tried: dict[float, Optimum] = {reaching.spend: reaching}

    def surplus(budget: float) -> float:
        # A plan that left money unspent is also the best for the budgets down to its spend.
        known = [plan for top, plan in tried.items() if plan.spend <= budget <= top]
        plan = known[0] if known else tried.setdefault(budget, _or_nothing(problem, budget))
        # Never zero: on a level stretch the search must go on to the stretch's start.
        return max(plan.value - target, -1e300) or 1e-300

    if surplus(floor) < 0:
        brentq(
            surplus,
            floor,
            reaching.spend,
            xtol=1e-300,
            rtol=1e-9,
            maxiter=120,
            disp=False,
        )
    best = min((plan for plan in tried.values() if plan.value >= target), key=lambda p: p.spend)
    for short in (1e-9, 1e-5, 5e-5, 5e-4, 1e-3, 1e-2, 1e-1, 1):
        budget = max(best.spend - short * abs(best.spend), floor)
        if budget == floor or _or_nothing(problem, budget).bound < target:
            break
    return replace(best, gap=gap_between(budget, best.spend))


def _or_nothing(problem: Problem, budget: float) -> Optimum:
    """Steps can leave a small budget with no plan that meets the groups' floors."""
    try:
        return best_doses(problem, -np.inf, budget, _EXACT)
    except InputError as error:
        bound = np.inf if isinstance(error, NotFoundError) else -np.inf
        return Optimum(problem, problem.ranges.low, budget, -np.inf, bound, 0, 0)


def _size(value: float, grid: Grid) -> float:
    """What a gap is a share of: the value, unless that is zero but for rounding."""
    scale = max(float(abs(grid.value).max()), 1e-290)
    return abs(value) if abs(value) > 1e-13 * scale else 1e-9 * scale


def _sharpen(
    grid: Grid, constraints: Constraints, tolerance: float, reach: float
) -> tuple[Grid, Relaxed]:
    """Split the cells within `reach` of the bound until their lines are close to the curves."""
    splits_left = _MOST_SPLITS
    while True:
        root = relax(hull_steps(grid.menu(lifted=True)), constraints)
        if root is None:
            raise no_fit(grid.problem, constraints.least, proven=True)
        allowed = tolerance * _size(root.read(grid.value).sum(), grid)
        if not splits_left or (not reach and root.read(grid.lift).sum() <= allowed):
            return grid, root
        near = root.loss <= reach + 2 * grid.lift
        near[root.point] = True
        error = np.maximum(grid.excess, grid.sag) if reach else grid.excess
        # Half of what is allowed is shared equally among the items, and half by their spend.
        spent = root.read(abs(grid.spend)).sum() or np.inf
        share = (1 / len(root.point) + np.minimum(abs(grid.spend) / spent, 1)) / 2
        cells = (near | np.roll(near, -1)) & (error > allowed * share)
        if not cells.any():
            return grid, root
        grid = grid.split(cells, 4 if reach else 8)
        splits_left -= 1


def _polish(
    grid: Grid, choice: Choice, constraints: Constraints, price: float
) -> tuple[Floats, float]:
    """Zoom in on each dose, to settle its last digits and the price, and to land on steps."""
    problem, ranges = grid.problem, grid.problem.ranges
    doses = grid.by_item(choice, grid.dose)
    cells = np.where(grid.joined, grid.width, 0)
    reach = grid.by_item(choice, np.maximum(cells, np.roll(cells, 1)))
    if not (reach > 0)[~problem.straight].any():
        return doses, price
    for window in _zooms(problem, reach):
        near = grid_around(problem, doses, window)
        root = relax(hull_steps(near.menu(lifted=False)), constraints)
        if found := solve(root, 1e-8, WorkLimit(_A_GLANCE)).choice:
            doses = near.by_item(found, near.dose)
            price = root.price if root and root.price and ranges.smooth.all() else price
    if not ranges.allow(doses).all():
        raise no_fit(problem, constraints.least, proven=False)
    return doses, price


def _zooms(problem: Problem, reach: Floats) -> Iterator[Floats]:
    """How far either side of each dose to look, in turn."""
    ranges = problem.ranges
    if (unlanded := ~ranges.smooth & (reach > 0)).any():
        # The other items must be able to make up for a step.
        least = np.where(unlanded, 8 * ranges.step, ranges.smooth * ranges.step[unlanded].max())
        while (reach > least)[unlanded].any():
            yield np.maximum(reach, least)
            reach = reach / 8
        yield (reach := np.maximum(reach, least))
    # A discount's cost is curved too, and the last lines must follow it to the last digits.
    for turn in range((3 if problem.valuation.dose_is == "spend" else 5) * ranges.smooth.any()):
        yield ranges.smooth * reach / 8**turn


def _better_of(problem: Problem, constraints: Constraints, doses: Floats, today: Floats) -> Floats:
    """Today's doses, if they are within the limits and no plan beats them."""
    if np.isnan(today).any() or not problem.ranges.allow(today).all():
        return doses
    (spends, values), (spends_today, values_today) = (
        problem.measure(problem.everyone, x) for x in (doses, today)
    )
    keep = (values_today.sum(), -spends_today.sum()) >= (values.sum(), -spends.sum())
    return today if keep and constraints.allows(spends_today[problem.order]) else doses

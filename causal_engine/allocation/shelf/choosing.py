"""One option for each item under linear rules: the mixed-integer programme of one step.

Neighbouring doses of one range may be mixed, as in separable programming (Miller 1963).
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, linprog, milp

from causal_engine.allocation.doses.ranges import Ranges
from causal_engine.allocation.shelf.state import Options
from causal_engine.allocation.solver import Constraints, Menu, WorkLimit, hull_steps, relax, solve
from causal_engine.arrays import Bools, Floats, Ints
from causal_engine.response.shelf import indicator

_PENALTY = 1e4  # of the items' whole range of value, for missing a rule by its size
_SHORTLIST = 30  # options, besides a few an item, among which whole choices are made
_NODES, _WORK, _GAP = 50, 1e5, 1e-3


def choose(
    ranges: Ranges, options: Options, gain: Floats, sums: sparse.csr_array, limits: Floats
) -> tuple[Ints, Floats]:
    """Each item's row and dose, for the most gain with the sums as near their limits as can be.

    The first options are the plan so far, one an item.
    """
    count = int(options.item.max()) + 1
    gain = gain / (abs(gain).max() or 1.0)
    share = np.zeros(len(gain))
    share[best_of_each(options.item, -gain)] = 1
    if not ((sums @ share < limits[0]) | (sums @ share > limits[1])).any():
        return _mixed(options, share)
    if len(limits.T) == 1 and (found := _knapsack(ranges, options, gain, sums, limits)):
        return found
    share, regret = _relaxed(options.item, gain, sums, limits)
    if not _allowed(ranges, *(mixed := _mixed(options, share)), options, share):
        regret[:count] = regret[share > 0] = -1
        listed = np.sort(np.argsort(regret, kind="stable")[: 4 * count + _SHORTLIST])
        options = options[listed]
        share = _whole(ranges, options, gain[listed], sums[:, listed], limits)
        mixed = _mixed(options, share)
    return mixed[0], ranges.snap(*mixed)


def _knapsack(
    ranges: Ranges, options: Options, gain: Floats, sums: sparse.csr_array, limits: Floats
) -> tuple[Ints, Floats] | None:
    """Under one rule, such as a budget, a step is the knapsack that plans without rivals solve."""
    order = np.lexsort((options.dose, options.row))
    row, dose, cost = options.row[order], options.dose[order], sums.toarray()[0, order]
    joined = ranges.smooth[row] & (np.diff(row, append=-1) == 0)
    # With 1 added, the gap is a share of the largest gain and not of a sum near zero.
    menu = Menu(options.item[order], cost, gain[order] + 1, joined)
    root = relax(hull_steps(menu), Constraints(*limits[:, 0]))
    choice = solve(root, _GAP, WorkLimit(_WORK)).choice
    return (row[choice.point], choice.read(dose)) if choice else None


def best_of_each(item: Ints, *keys: Floats | Bools) -> Ints:
    """For each item, its option with the least keys. The last key counts first."""
    order = np.lexsort((*keys, item))
    return order[np.flatnonzero(np.diff(item[order], prepend=-1))]


def shortfall(item: Ints, sums: sparse.csr_array, limits: Floats) -> float:
    """The least by which any mix of options misses the limits."""
    reached = sums @ _relaxed(item, np.zeros(len(item)), sums, limits)[0]
    return float(np.maximum(np.maximum(limits[0] - reached, reached - limits[1]), 0).sum())


def _elastic(
    item: Ints, gain: Floats, sums: sparse.csr_array, limits: Floats
) -> tuple[Floats, Any, Floats]:
    """Costs, equations and bounds. Each rule has its sum as a variable, and a miss either way."""
    rules, slack = len(limits.T), sparse.eye_array(len(limits.T))
    member = indicator(item, int(item.max()) + 1)
    blocks: Any = [[member, None, None, None], [sums, -slack, slack, -slack]]
    costs = np.concatenate(
        [-gain, np.zeros(rules), np.full(2 * rules, _PENALTY * (item.max() + 1))]
    )
    bounds = np.tile([[0.0], [np.inf]], len(costs))
    bounds[:, len(gain) : len(gain) + rules] = limits
    return costs, sparse.block_array(blocks, format="csr"), bounds


def _relaxed(
    item: Ints, gain: Floats, sums: sparse.csr_array, limits: Floats
) -> tuple[Floats, Floats]:
    """Each option's share in the best mix, and its reduced cost."""
    costs, equations, bounds = _elastic(item, gain, sums, limits)
    totals = (np.arange(equations.shape[0]) <= item.max()) * 1.0
    found = linprog(
        costs,
        A_eq=equations,
        b_eq=totals,
        bounds=list(zip(*bounds, strict=True)),
        method="highs-ds",
    )
    if found.x is None:
        return (np.arange(len(gain)) <= item.max()) * 1.0, np.zeros(len(gain))
    return found.x[: len(gain)], np.array(found.lower.marginals[: len(gain)])


def _whole(
    ranges: Ranges, options: Options, gain: Floats, sums: sparse.csr_array, limits: Floats
) -> Floats:
    """Shares that keep to one schedule an item, one rung of a ladder, and whole steps."""
    # With 1 added, the solver's gap is a share of the largest gain and not of a sum near zero.
    costs, equations, bounds = _elastic(options.item, gain + 1, sums, limits)
    row, size = options.row, len(gain)
    rung = np.isin(row, list(ranges.ladders))
    block = np.unique(np.where(rung, -1 - np.arange(size), row), return_inverse=True)[1]
    steps = np.nan_to_num(np.rint((options.dose - ranges.low[row]) / ranges.step[row]))
    member = indicator(block, int(block.max()) + 1)
    counted = sparse.vstack([member, member.multiply(steps)]).tocsr()
    counted = counted[np.flatnonzero(abs(counted).sum(axis=1))]
    whole = counted.shape[0]
    counted = sparse.hstack([counted, sparse.csr_array((whole, len(costs) - size))])
    blocks: Any = [[equations, None], [counted, -sparse.eye_array(whole)]]
    matrix: Any = sparse.block_array(blocks, format="csr")
    totals = (np.arange(matrix.shape[0]) <= options.item.max()) * 1.0
    found = milp(
        np.append(costs, np.zeros(whole)),
        integrality=np.repeat([0, 1], [len(costs), whole]),
        bounds=Bounds(*np.hstack([bounds, np.tile([[0.0], [np.inf]], whole)])),
        constraints=LinearConstraint(matrix, totals, totals),
        options={"node_limit": _NODES, "mip_rel_gap": _GAP, "presolve": False},
    )
    return (np.arange(size) <= options.item.max()) * 1.0 if found.x is None else found.x[:size]


def _mixed(options: Options, share: Floats) -> tuple[Ints, Floats]:
    """Each item's leading row, and its options' mean dose, which is exact for a single one."""
    lead = best_of_each(options.item, -share)
    apart = (options.dose - options.dose[lead][options.item]) * np.where(share > 1e-9, share, 0)
    return options.row[lead], options.dose[lead] + np.bincount(options.item, apart)


def _allowed(ranges: Ranges, row: Ints, dose: Floats, options: Options, share: Floats) -> bool:
    one_row = (options.row == row[options.item])[share > 1e-9].all()
    return bool(one_row and ranges.rows(row).allow(dose).all())

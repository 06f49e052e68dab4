"""Which units to test, for how long, and the smallest lift that the test could detect."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from causal_engine.arrays import Bools, Floats, Ints
from causal_engine.findings import Finding, InputError
from causal_engine.launch import grids
from causal_engine.launch.blocks import SHORTEST_HISTORY
from causal_engine.launch.comparing import Outcomes
from causal_engine.launch.counterfactual import find_counterfactual, prepare_outcomes
from causal_engine.launch.covariance import learn_pool
from causal_engine.launch.reading import Request, read_rollout, whole
from causal_engine.launch.rollout import Rollout
from causal_engine.launch.scales import Scale
from causal_engine.launch.starts import Units
from causal_engine.learning.threads import repeatable_algebra
from causal_engine.options import number
from causal_engine.study.columns import Names

POWER = 0.8
_SETS = 400  # of units, tried at random
_REHEARSALS = 3
_MEMORY = 160  # periods in a rehearsal, whose work grows with their cube; more hardly help
_NEAR_BEST = 1.15  # in variance


@dataclass(frozen=True, eq=False)
class LaunchPlan:
    """A test that would find a true `lift` four times in five."""

    units: tuple[Hashable, ...]
    periods: int
    lift: float
    table: pd.DataFrame  # by the test's length: the lift, effect and total that it could detect
    findings: tuple[Finding, ...]
    rollout: Rollout


def plan_launch(
    data: pd.DataFrame,
    *,
    outcome: str | None = None,
    unit: str | None = None,
    time: str | None = None,
    count: int = 5,
    periods: int = 8,
    lift: float | None = None,
    among: Units = None,
    exclude: Units = None,
    treatment: str | None = None,
    changed: Units = None,
    features: Names = (),
    control: Hashable = None,
    blanks: str | None = None,
    patience: float = math.inf,
) -> LaunchPlan:
    """From history alone, choose the `count` units whose outcome the others predict best.

    The test is rehearsed on the latest periods, at `periods` and at other lengths. Given the
    `lift` to be detected, such as 0.05, the plan takes the shortest of those that can. `among`
    lists the units that may be tested. Those that `treatment` or `changed` marks are left out.
    """
    count, periods = whole("count", count), whole("periods", periods)
    request = Request(
        outcome, treatment, unit, time, features, control=control, exclude=exclude, blanks=blanks
    )
    rollout, layout = read_rollout(data, request, launched=False)
    allowed = np.ones(len(rollout.names), bool) if among is None else layout.find(among, "among")
    used = rollout.live.any(axis=1) | layout.find(changed, "changed")
    levels = np.where(used[:, None], np.nan, rollout.outcome)
    rollout = replace(rollout, outcome=levels, live=np.zeros_like(rollout.live))
    length, known = len(rollout.axis), ~np.isnan(levels)
    if periods > (longest := min(length * 2 // 3, length - SHORTEST_HISTORY)):
        raise InputError(
            f"The history is too short to rehearse a test of {rollout.span(periods)}: it has "
            f"{rollout.span(length)}.",
            "Add earlier rows, or shorten the test.",
            option="periods",
            code="short_history",
        )
    shares = known.mean(axis=1)
    steady = (shares >= 0.75 * shares.max()) & known[:, -2:].any(axis=1) & (shares > 0)
    if count > min((steady & allowed).sum(), steady.sum() - 3):
        raise InputError(
            f"{rollout.counted(count)} cannot be tested: {(steady & allowed).sum():,} with a full "
            "history could be, and at least 3 must stay unchanged.",
            "Test fewer, or add others.",
            option="count",
        )
    lengths = {max(round(periods * times), 1) for times in (0.5, 1, 1.5, 2, 3)}
    with repeatable_algebra():
        outcomes = prepare_outcomes(rollout, "auto", alone=False)[0]
        chosen = _choose(outcomes, np.flatnonzero(steady), allowed[steady], count, periods)
        scale = "add" if outcomes.index is None else "multiply"
        each = patience / len(lengths) / _REHEARSALS
        rows = {
            n: _detectable(rollout, chosen, n, scale, each) for n in sorted(lengths) if n <= longest
        }
    names = tuple(rollout.names[unit] for unit in chosen)
    table = pd.DataFrame.from_dict(rows, "index", columns=["lift", "effect"]).rename_axis("periods")
    findings = list(rollout.findings)
    if lift is not None:
        enough = table.index[table["lift"] <= abs(number("lift", lift))]
        periods = int(enough[0] if len(enough) else table["lift"].sort_values().index[0])
        if not len(enough):
            message = (
                f"No test of {rollout.counted(count)} is likely to detect a lift of {lift:.1%}."
            )
            findings.append(Finding("warning", "", message, "Test more.", "too_small", "count"))
    table = table.assign(
        total=table["effect"] * count * table.index.to_numpy(),
        chosen=table.index == periods,
        units=", ".join(map(str, names)),
    )
    return LaunchPlan(names, periods, rows[periods][0], table, tuple(findings), rollout)


def _choose(outcomes: Outcomes, units: Ints, allowed: Bools, count: int, periods: int) -> Ints:
    """The set that is quiet, and whose mean follows the common path with no trend of its own."""
    when = np.flatnonzero((~np.isnan(outcomes.levels[units])).any(axis=0))
    levels = outcomes.levels[np.ix_(units, when)]
    scale = Scale.of(levels, None if outcomes.index is None else outcomes.index[when])
    values = scale.forward(levels)
    values = grids.filled(values, grids.two_way(values)[1])
    pool = learn_pool(values, when, outcomes.cycles, values.mean(axis=0), values[:0])
    likeness = pool.likeness()
    covariance = pool.covariance(pool.variances, likeness)
    strays = values - likeness.common
    strays -= strays.mean(axis=1, keepdims=True)
    # What the model would have to carry forward for a unit, at each of the latest starting dates.
    root, carried, variance = np.linalg.cholesky(covariance), [], 0.0
    shocks = np.linalg.solve(root, strays.T)
    for start in range(len(when) - periods, SHORTEST_HISTORY - 1, -periods)[:_REHEARSALS]:
        ahead = root[start : start + periods].mean(axis=0)
        carried.append(ahead[:start] @ shocks[:start] - strays[:, :start].mean(axis=1))
        variance = variance or float(ahead[start:] @ ahead[start:])
    sizes = np.ones(len(units)) if scale.expected is None else scale.expected[:, 0]
    # Differences in noise count only as far as they exceed what chance gives so many periods.
    logs = np.log(pool.noise)
    real = max(1 - 2.5 / len(when) / (logs.var() + 1e-12), 0.0)
    noise = np.exp(logs.mean() + real * (logs - logs.mean()))
    random, candidates = np.random.default_rng(0), np.flatnonzero(allowed)
    relative = noise if scale.expected is not None else noise / (values.mean(axis=1) ** 2 + 1e-200)
    # Sets are drawn from ever longer lists of the quietest, in an order that names do not affect.
    quietest = candidates[np.lexsort((-values.mean(axis=1)[allowed], relative[allowed]))]
    reaches = np.geomspace(count, len(quietest), _SETS).round().astype(int)
    sets = np.array([random.choice(quietest[:reach], count, replace=False) for reach in reaches])
    shares = sizes[sets] / sizes[sets].sum(axis=1, keepdims=True)
    others = (1 / noise).sum() - (1 / noise[sets]).sum(axis=1)
    risk: Floats = variance * ((shares**2 * noise[sets]).sum(axis=1) + 1 / others)
    carry = np.mean([(shares * one[sets]).sum(axis=1) ** 2 for one in carried or [0 * sizes]], 0)
    risk = np.maximum(risk, carry)
    if scale.expected is None and values.min() > 0:
        risk /= values.mean(axis=1)[sets].mean(axis=1) ** 2
    # The very best set owes part of its calm to luck, which would flatter its interval later.
    return np.sort(units[sets[np.flatnonzero(risk <= _NEAR_BEST * risk.min())[-1]]])


def _detectable(
    rollout: Rollout, chosen: Ints, periods: int, scale: str, patience: float
) -> tuple[float, float]:
    """The lift and effect that clear the interval with the promised power, from rehearsals."""
    length, rows = len(rollout.axis), []
    step = max(periods // 2, 1)
    ends = range(length, max(periods + SHORTEST_HISTORY, 3 * length // 4) - 1, -step)
    for end in ends[:_REHEARSALS]:
        seen = slice(max(end - max(_MEMORY, 5 * periods), 0), end)
        live = np.zeros((len(rollout.names), end - seen.start), dtype=bool)
        live[chosen, -periods:] = True
        rehearsal = replace(
            rollout,
            outcome=rollout.outcome[:, seen],
            live=live,
            features=rollout.features[:, :, seen],
            axis=replace(rollout.axis, starts=rollout.axis.starts[seen]),
        )
        found = find_counterfactual(rehearsal, "factor", scale, patience, placebos=False)
        if (cells := live & ~np.isnan(found.actual - found.without)).any():
            total = found.total(cells)
            needed = total.margin + stdtrit(total.freedom, POWER) * total.se
            base = found.without[cells].sum()
            rows.append((needed / base if base > 0 else np.nan, needed / cells.sum()))
    lift, effect = np.sqrt(np.mean(np.square(rows or [(np.nan, np.nan)]), axis=0))
    return float(lift), float(effect)

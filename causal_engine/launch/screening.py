"""Leaving out the periods, units and cells of a launch that cannot be used, and saying so."""

from dataclasses import replace

import numpy as np
from scipy.special import bdtrc

from causal_engine.arrays import Bools
from causal_engine.findings import Finding, InputError, listing
from causal_engine.launch import grids
from causal_engine.launch.blocks import SHORTEST_HISTORY
from causal_engine.launch.rollout import Rollout
from causal_engine.launch.scales import closures

MOST_PERIODS = 800  # the work grows with their cube, so earlier ones are dropped
MOST_SINCE_LAUNCH = 730
_BY_CHANCE = 0.05


def screened(rollout: Rollout, found: list[Finding], launched: bool) -> Rollout:
    """The rollout as it is used, with the findings so far and its own."""
    findings = list(found)
    for step in (_recent, _without_total, _without_closures, *[_with_histories] * launched):
        rollout = step(rollout, findings)
    return replace(rollout, findings=tuple(findings))


def _recent(rollout: Rollout, findings: list[Finding]) -> Rollout:
    axis = rollout.axis
    if (since := len(axis) - int(rollout.first.min())) > MOST_SINCE_LAUNCH:
        raise InputError(
            f"The table runs for {rollout.span(since)} from the first change; the limit is "
            f"{MOST_SINCE_LAUNCH}.",
            "Look for a mistyped date, or add the rows up by week.",
            axis.header,
        )
    if (cut := len(axis) - MOST_PERIODS) <= 0:
        return rollout
    message = f"Only the last {rollout.span(MOST_PERIODS)} are used, from {axis.name(cut)}."
    findings.append(Finding("note", axis.header, message))
    return replace(
        rollout,
        outcome=rollout.outcome[:, cut:],
        live=rollout.live[:, cut:],
        features=rollout.features[:, :, cut:],
        axis=replace(axis, starts=axis.starts[cut:]),
    )


def _without_total(rollout: Rollout, findings: list[Finding]) -> Rollout:
    """A unit such as 'UK' that sums or averages the rest holds the changed ones too."""
    outcome = rollout.outcome
    sums, counts = np.nansum(outcome, axis=0), (~np.isnan(outcome)).sum(axis=0)
    for whole in (sums / 2, sums / np.maximum(counts, 1))[: 2 * (len(outcome) > 3)]:
        misses = grids.mean(abs(outcome - whole), 1) / (abs(whole).mean() + 1e-200)
        totals = np.flatnonzero((misses < 2e-4) & ~rollout.live.any(axis=1))
        if len(totals) == 1:
            name = rollout.names[totals[0]]
            message = f"'{name}' is the total or average of the rest, so it is left out."
            findings.append(Finding("note", rollout.unit_header, message))
            outcome = np.where(np.arange(len(outcome))[:, None] == totals[0], np.nan, outcome)
            break
    return replace(rollout, outcome=outcome)


def _without_closures(rollout: Rollout, findings: list[Finding]) -> Rollout:
    shut = closures(rollout.outcome, rollout.untouched) if rollout.untouched.any() else None
    if shut is None or not shut.any():
        return rollout
    header = rollout.outcome_header
    # A unit that shut about as often before, as on Sundays, was not shut by the change.
    usual = np.nan_to_num(grids.mean(np.where(rollout.untouched, shut, np.nan), 1))
    new = shut & rollout.live
    new &= (bdtrc(new.sum(axis=1) - 1, rollout.live.sum(axis=1), usual) < _BY_CHANCE)[:, None]
    for cells, is_live in ((shut & ~new, False), (new, True)):
        if cells.any():
            unit, period = np.argwhere(cells)[0]
            message = (
                f"'{header}' is zero {'after the change' if is_live else 'or far below usual'} "
                f"in {cells.sum():,} of the rows, such as '{rollout.names[unit]}' in "
                f"{rollout.axis.name(period)}. They are read as closures, and left out."
            )
            remedy = "If the change caused them, the effect leaves that loss out." * is_live
            findings.append(Finding("warning" if is_live else "note", header, message, remedy))
    return replace(rollout, outcome=np.where(shut, np.nan, rollout.outcome))


def _with_histories(rollout: Rollout, findings: list[Finding]) -> Rollout:
    """Leave out changed units with too little from before their change."""
    changed = (rollout.live & ~np.isnan(rollout.outcome)).any(axis=1)
    if not changed.any():
        raise InputError(
            f"The change is not live in any row that has a figure for '{rollout.outcome_header}'.",
            "Mark the rows in which it was live, or give changed and start.",
            option="treatment",
        )
    history = rollout.untouched.sum(axis=1)
    short: Bools = changed & (history < SHORTEST_HISTORY)
    remedy = f"Add earlier rows: each needs {rollout.span(SHORTEST_HISTORY)} before its change."
    remedy += f" The run-in of {rollout.span(rollout.run_in)} does not count." * bool(
        rollout.run_in
    )
    for units, problem in (
        (short & (history > 0), f"only {rollout.span(history[short].max(initial=0))} before it"),
        (short & (history == 0), "from the first period, with nothing before it"),
    ):
        if units.any():
            names = listing((rollout.names[unit] for unit in np.flatnonzero(units)), 3)
            joint = "has" if "only" in problem else "is live"
            seen = f"The history is too short in {names}: the change {joint} {problem}"
            if short.sum() == changed.sum():
                raise InputError(f"{seen}.", remedy, rollout.unit_header, code="short_history")
            message = f"{seen}. The result leaves out {rollout.counted(units.sum())}."
            findings.append(
                Finding("warning", rollout.unit_header, message, remedy, "short_history")
            )
    outcome = np.where(
        (rollout.live.any(axis=1) & (history < SHORTEST_HISTORY))[:, None], np.nan, rollout.outcome
    )
    return replace(
        rollout, outcome=outcome, live=rollout.live & (history >= SHORTEST_HISTORY)[:, None]
    )

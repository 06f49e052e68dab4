"""The questions that a table's other columns raise about a comparison, in their order."""

from collections.abc import Collection
from typing import Any

import numpy as np

from causal_engine.arrays import Ints
from causal_engine.findings import Finding
from causal_engine.study.groupings import Grouping, grouping_of
from causal_engine.study.omitted import refuse_omitted
from causal_engine.study.repeats import ask_for_unit, find_unit, refuse_order_log
from causal_engine.study.residuals import Comparison, is_nested, share_within
from causal_engine.study.roles import Roles
from causal_engine.study.rollouts import refuse_rollout, standing_arms
from causal_engine.tables.values import is_whole


def groupings_in(roles: Roles, comparison: Comparison) -> dict[str, Grouping]:
    """The groups of each column that is not compared, by header."""
    passed = {h for role, h in roles.headers.items() if role != "unit"} | roles.afterwards.keys()
    rows = np.sort(comparison.rows)
    found = (
        grouping_of(column, rows, as_labels=roles.told(header) == "category")
        for name, column in roles.data.items()
        if (header := str(name)) not in passed and roles.told(header) != "amount"
    )
    return {g.header: g for g in found if g and not _follows_treatment(g, comparison)}


def ask_about_design(roles: Roles, comparison: Comparison, groupings: list[Grouping]) -> None:
    """Stop at a launch, an order log, or a unit that nobody named."""
    named = [g for g in groupings if g.header == roles.headers.get("unit")]
    times = [g for g in groupings if g.header == roles.time or not roles.time]
    about_time = comparison.has_arms and not roles.timeless
    if about_time:
        treated = comparison.treatment[comparison.rows] > 0
        refuse_rollout(roles.treatment, comparison.rows, treated, times, groupings)
    unit = named[0] if named else find_unit(comparison, groupings, roles.features)
    if unit and about_time:
        refuse_order_log(comparison, unit, times)
    if unit and roles.said.unit is None:
        raise ask_for_unit(unit)


def warn_of_pilots(roles: Roles, comparison: Comparison, groupings: list[Grouping]) -> None:
    """Warn where the arm may only say which stores a launch would reach."""
    unit = next((g for g in groupings if g.header == roles.headers.get("unit")), None)
    if unit and comparison.has_arms and not roles.timeless:
        rows = comparison.rows
        treated = comparison.treatment[rows] > 0
        roles.selection.findings += standing_arms(roles.treatment, rows, treated, unit, groupings)


def ask_about_omitted(
    roles: Roles,
    comparison: Comparison,
    groupings: list[Grouping],
    settled: Collection[str],
    period: Ints | None,
    randomised: bool,
) -> None:
    """Stop at a confounder among the columns that are not `settled` by a role or a graph."""
    spare = [g for g in groupings if g.header not in settled and g.header not in roles.features]
    if not comparison.has_arms:
        # Curves compare a unit with itself, and follow the drift of time.
        rows = comparison.rows
        spare = [
            g
            for g in spare
            if not (
                comparison.units is not None and is_nested(comparison.units[rows], g.codes[rows])
            )
            and not (g.holds == "date" and roles.timeless)
            and not (period is not None and _is_stretch_of_time(g.codes[rows], period[rows]))
        ]
    headers = roles.treatment, roles.headers["outcome"]
    ask_unit = roles.said.unit is None
    refuse_omitted(comparison, spare, headers, ask_unit=ask_unit, randomised=randomised)


def graph_verdict(
    roles: Roles, comparison: Comparison, graph: Any
) -> tuple[tuple[Finding, ...], list[str]]:
    """What a graph says of the features, and the headers that it has a place for."""
    if graph is None:
        return (), []
    # networkx is slow to import, and most fits have no graph.
    from causal_engine.graphs import guard
    from causal_engine.graphs.reading import read_graph

    # A column left out as an ID adjusts for nothing; a constant one is held fixed already.
    kept = {feature.header for feature, _ in comparison.reads}
    findings = guard(
        graph,
        treatment=roles.treatment,
        outcome=roles.headers["outcome"],
        features=[h for h, column in roles.features.items() if h in kept or not column.is_unique],
        data=roles.data,
        by=roles.headers.get("item"),
        unit=roles.headers.get("unit"),
    )
    drawn = read_graph(graph, roles.data.columns)
    return findings, [header for header in map(str, roles.data.columns) if drawn.find(header)]


def _is_stretch_of_time(groups: Ints, period: Ints) -> bool:
    """Whether it is the period again, or lasts for several, as a month, a season or a year does."""
    if not is_nested(period, groups):
        return False
    by_period = groups[np.unique(period, return_index=True)[1]]
    if np.bincount(by_period + 1).max() > 0.7 * len(by_period):
        return False  # It marks events among ordinary periods.
    return bool(np.mean(np.diff(by_period) != 0) < 0.3 or len(np.unique(by_period)) > 12)


def _follows_treatment(grouping: Grouping, comparison: Comparison) -> bool:
    """Whether it holds decimals that mostly tell the treatment, as a price after discount does."""
    if grouping.values is None or is_whole(grouping.values):
        return False
    codes, given = grouping.codes[comparison.rows] + 1, comparison.contrasts(comparison.rows)
    return min(share_within(codes, contrast) for contrast in given) < 0.5

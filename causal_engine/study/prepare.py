"""The steps of preparation in their order, for arms and for doses."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from causal_engine.arrays import Floats, Ints
from causal_engine.findings import Finding, InputError
from causal_engine.options import choose, yes_or_no
from causal_engine.study.arms import drop_thin_arms, present, read_arms, refuse_likely_holdout
from causal_engine.study.columns import Names
from causal_engine.study.features import Features, matrix
from causal_engine.study.order import canonical_order, in_order_of_content
from causal_engine.study.panel import Panel, find_panel
from causal_engine.study.prepared import ArmStudy, DoseStudy, Study
from causal_engine.study.questions import (
    ask_about_design,
    ask_about_omitted,
    graph_verdict,
    groupings_in,
    warn_of_pilots,
)
from causal_engine.study.redundant import copies_in, totals_in
from causal_engine.study.repeats import refuse_copies, refuse_twins
from causal_engine.study.residuals import Comparison, codes_of
from causal_engine.study.roles import Roles, Said
from causal_engine.study.selection import BLANKS
from causal_engine.study.shares import with_all_shares
from causal_engine.study.unread_time import (
    ask_about_row_order,
    ask_about_shared_periods,
    ask_about_unread_time,
    ask_about_years,
)
from causal_engine.study.unreliable import refuse_leaks, without_blank_confounders
from causal_engine.study.unsold import skip_unpriced
from causal_engine.study.whole_numbers import weighed, without_ids
from causal_engine.tables.headers import find_column
from causal_engine.tables.values import numbers


def prepare_arms(
    data: pd.DataFrame,
    *,
    outcome: str,
    treatment: str,
    features: Iterable[str] | str,
    control: Hashable = None,
    goal: str = "raise",
    randomised: bool = False,
    unit: str | None = None,
    graph: Any = None,
    blanks: str | None = None,
    threshold: float | None = None,
    categories: Names = None,
    amounts: Names = None,
    afterwards: Names = None,
    time: str | None = None,
    strata: Names = None,
) -> ArmStudy:
    """Prepare rows that each got one of a few offers, or none."""
    said = Said(features, unit, categories, amounts, afterwards, time, strata)
    roles = Roles(data, {"outcome": outcome, "treatment": treatment}, said)
    selection = roles.selection
    if threshold is not None:
        roles.skip_codes("treatment", numbers(roles.column("treatment")), blanks)
    arms = read_arms(selection, roles.column("treatment"), control, threshold)
    y = roles.outcome(blanks, arms[0], *arms)
    units = roles.units()
    stratum, layers = roles.strata()
    item = roles.items()[0]
    try:
        arm, names = drop_thin_arms(selection, roles.treatment, arms, units)
    except InputError:
        # One pilot store is too few here, but not for a launch.
        thin = Comparison(np.flatnonzero(selection.used), y, arms[0], item, units, [])
        ask_about_design(roles, thin, list(groupings_in(roles, thin).values()))
        raise
    reads = roles.read_features()
    comparison = Comparison(np.flatnonzero(selection.used), y, arm, item, units, reads)
    study = _study(roles, comparison, yes_or_no("randomised", randomised), graph)
    if control is None and threshold is None:
        refuse_likely_holdout(study, arm[study.rows], names, goal)
    if stratum is not None:
        stratum, layers = present(selection, stratum, layers)
        stratum = stratum[study.rows]
    return ArmStudy(**vars(study), arm=arm[study.rows], arms=names, stratum=stratum, strata=layers)


def prepare_doses(
    data: pd.DataFrame,
    *,
    outcome: str,
    dose: str,
    features: Iterable[str] | str,
    by: str | None = None,
    randomised: bool = False,
    unit: str | None = None,
    graph: Any = None,
    blanks: str | None = None,
    categories: Names = None,
    amounts: Names = None,
    afterwards: Names = None,
    time: str | None = None,
) -> DoseStudy:
    """Prepare rows that each got an amount, for one item or many."""
    names = {"outcome": outcome, "dose": dose} | ({} if by is None else {"item": by})
    roles = Roles(data, names, Said(features, unit, categories, amounts, afterwards, time))
    selection, column = roles.selection, roles.column("dose")
    doses = numbers(column)
    if blanks is None or choose("blanks", blanks, BLANKS) != "unknown":
        remedy = "Type 0 where there was none, or set blanks=unknown to leave those rows out."
        selection.refuse_many_missing(column, ~np.isfinite(doses), remedy)
    selection.skip_missing(column, ~np.isfinite(doses))
    item, items = roles.items()
    roles.skip_codes("dose", doses, blanks, item)
    y = roles.outcome(blanks, item, doses)
    units = roles.units()
    skip_unpriced(selection, roles.headers["dose"], doses, y, item)
    # Items are fitted apart, and units are compared with themselves.
    reads = roles.read_features(but=roles.headers.values())
    comparison = Comparison(np.flatnonzero(selection.used), y, doses, item, units, reads)
    study = _study(roles, comparison, yes_or_no("randomised", randomised), graph)
    item, items = present(selection, item, items)
    return DoseStudy(
        **vars(study),
        dose=doses[study.rows],
        item=item[study.rows],
        items=items,
        by=roles.headers.get("item"),
    )


def _study(roles: Roles, comparison: Comparison, randomised: bool, graph: Any) -> Study:
    """The steps that need all of the columns."""
    comparison = replace(comparison, reads=without_ids(roles, comparison))
    refuse_leaks(roles, comparison)
    if not randomised:
        comparison = without_blank_confounders(roles.selection, comparison)
    comparison, panel = _sorted(roles, comparison)
    rows, period, found = comparison.rows, None, {}
    if panel is not None:
        period = np.zeros(len(roles.data), dtype=np.intp)
        period[rows] = panel.period
        found = {"time": panel.axis.header} | ({"unit": h} if (h := panel.unit_header) else {})
    groupings = groupings_in(roles, comparison)
    asked = [g for g in groupings.values() if comparison.has_arms or g.header not in found.values()]
    ask_about_design(roles, comparison, asked)
    if not randomised:
        warn_of_pilots(roles, comparison, asked)
    if panel is None:
        ask_about_unread_time(roles, comparison)
        ask_about_shared_periods(roles, comparison, asked)
        ask_about_years(roles, comparison, groupings.values())
        ask_about_row_order(roles, comparison, randomised)
    comparison = weighed(roles, comparison, groupings, panel, period)
    verdict, in_graph = graph_verdict(roles, comparison, graph)
    settled = in_graph if comparison.has_arms else [*in_graph, *roles.headers.values()]
    ask_about_omitted(roles, comparison, asked, settled, period, randomised)
    reads = with_all_shares(roles, comparison, randomised)
    columns = [column for feature, values in reads for column in feature.expand(values)]
    study = Study(
        data=roles.data,
        rows=rows,
        skipped=roles.selection.skipped,
        outcome=roles.headers["outcome"],
        treatment=roles.treatment,
        y=comparison.y[rows],
        x=matrix(columns, len(roles.data)).take(rows, axis=0),
        features=Features(tuple(feature for feature, _ in reads), frozenset(roles.layers)),
        # Numbered as they come in the sorted rows, so renaming a unit changes nothing.
        units=None if comparison.units is None else codes_of(comparison.units[rows]),
        randomised=randomised,
        findings=(*roles.selection.findings, *verdict),
        panel=panel,
        readings=roles.readings(reads, found),
    )
    if roles.said.unit is None and panel is None:
        refuse_twins(study, comparison.treatment[rows], comparison.item[rows])
        refuse_copies(study, comparison.treatment[rows])
    if reads or randomised or graph is not None or (panel and not comparison.has_arms):
        return study
    return replace(study, findings=(*study.findings, _no_features(roles.treatment)))


def _sorted(roles: Roles, comparison: Comparison) -> tuple[Comparison, Panel | None]:
    """The features and the rows in an order that their content gives, and the rows in time."""
    rows, units, panel = comparison.rows, comparison.units, None
    if not comparison.has_arms or roles.time:
        panel = find_panel(
            roles.data.iloc[rows],
            [comparison.item[rows], None if units is None else units[rows]],
            time=roles.said.time,
            named=[feature.header for feature, _ in comparison.reads],
            taken=[*roles.headers.values(), *roles.afterwards],
        )
    if panel is not None and (blank := panel.period < 0).any():
        undated = np.isin(np.arange(len(roles.data)), rows[blank])
        roles.selection.skip_missing(find_column(roles.data, panel.axis.header, "time"), undated)
        rows, panel = rows[~blank], panel.take(np.flatnonzero(~blank))
    if panel is not None and (copies := copies_in(roles.selection, rows, panel)).any():
        rows, panel = rows[~copies], panel.take(np.flatnonzero(~copies))
    if panel is not None and (totals := totals_in(roles.selection, comparison, rows, panel)).any():
        rows, panel = rows[~totals], panel.take(np.flatnonzero(~totals))
    reads = in_order_of_content(comparison.reads, rows, comparison.treatment, comparison.y)
    keys: list[Floats | Ints] = [comparison.item, *(values for _, values in reads)]
    keys += [comparison.treatment, comparison.y]
    last = [] if panel is None else [panel.period, panel.series]
    last += [] if units is None else [units[rows]]
    order = canonical_order(chain((key[rows] for key in keys), last), len(rows))
    if panel is not None:
        panel = panel.take(order)
        panel = replace(panel, series=codes_of(panel.series))
    return replace(comparison, rows=rows[order], reads=reads), panel


def _no_features(treatment: str) -> Finding:
    return Finding(
        "warning",
        treatment,
        f"There are no features, so the result is an effect only if '{treatment}' was set at "
        "random.",
        "If it was, set randomised=yes. If not, list what decided it as features.",
        code="no_features",
        option="randomised",
    )

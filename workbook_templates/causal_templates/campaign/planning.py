"""Draw the next holdout, choose the list, and say what it should earn."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

import causal_engine as ce
from causal_engine.allocation.offers.result import OfferPlan
from causal_engine.findings import Finding
from causal_engine.tables.headers import find_column, has_column
from causal_engine.tables.keys import Ids, read_ids
from causal_engine.tables.rows import data_rows
from causal_engine.tables.values import label_name
from causal_templates.campaign.customers import Customers
from causal_templates.campaign.terms import Terms
from causal_templates.inputs import Inputs, pointing_to
from causal_templates.sheets.summary import figure

_RANGED = ["value", "low", "high"]


@dataclass(frozen=True, eq=False)
class Mailing:
    """A plan for some customers. `customers` has id, side, note and real for each row."""

    plan: OfferPlan
    customers: pd.DataFrame
    totals: pd.DataFrame
    frontier: pd.DataFrame
    findings: tuple[Finding, ...]

    def figure(self, name: str) -> tuple[float, float, float]:
        """A total and its range."""
        return figure(self.totals, name)

    @property
    def is_everybody(self) -> bool:
        """Whether all who may be contacted get the same offer."""
        given = self.plan.table["offer"].value_counts()
        return len(given) == 1 and bool(given.iloc[0] == self.count("contact"))

    def count(self, side: str) -> int:
        return int((self.customers["side"] == side).sum())


def plan_campaign(inputs: Inputs, source: Customers, terms: Terms) -> Mailing:
    model, rows = terms.model, source.next
    if rows is None:
        customers, findings = _customers(inputs, source, source.table, model.notes())
        left_out = (customers["side"] != "contact").to_numpy()
        plan = ce.assign(model, **terms.options, exclude=left_out)
        return _mailing(plan, customers, findings)
    with pointing_to(inputs.settings, "rows", only=True):
        customers, findings = _customers(inputs, source, rows, model.notes(rows))
        gains = _gains(terms, rows)
    left_out = (customers["side"] != "contact").to_numpy()
    plan = ce.assign(gains, **terms.options, exclude=left_out)
    forecast = _mailing(plan, customers, findings)
    return _borne_out(forecast, terms, max(1, (~left_out).sum()) / len(model.study.rows))


def _mailing(plan: OfferPlan, customers: pd.DataFrame, findings: tuple[Finding, ...]) -> Mailing:
    # Whether the list pays, and beats others, is for the Summary to say in its own figures.
    own = tuple(found for found in plan.findings if found.column not in ("value", "targeting"))
    return Mailing(plan, customers, plan.totals(), plan.frontier(), findings + own)


def _gains(terms: Terms, rows: pd.DataFrame | None) -> pd.DataFrame:
    """The model's forecasts for some rows, without the outcomes that could test them."""
    return terms.model.table(rows, intervals=False, expected="redemption" in terms.options)


def _borne_out(forecast: Mailing, terms: Terms, size: float) -> Mailing:
    """Forecasts for customers who have no outcomes yet, corrected by a trial on those who have.

    A list picks the highest forecasts, errors included. The same rule is therefore tried on the
    fitted customers, `size` times fewer, with as much money for each. What it there falls short of
    its forecast, and that figure's range, are carried over for each contact.
    """
    options: dict[str, Any] = dict(terms.options)
    if options.get("budget") is not None:
        options["budget"] /= size
    if "caps" in options:
        options["caps"] = np.ceil(pd.Series(options["caps"]) / size)
    trial = ce.assign(terms.model, **options)
    promised = ce.assign(_gains(terms, None), **options).totals()
    totals, tested, promised = (
        table.set_index("figure") for table in (forecast.totals, trial.totals(), promised)
    )
    contacts = totals["value"]["contacted"] / max(tested["value"]["contacted"], 1)
    blankets = [name for name in totals.index if name.startswith("everybody")]
    for name in ("value", "random list", *blankets):
        shortfall = tested.loc[name, _RANGED] - promised["value"][name]
        scale = size if name in blankets else contacts
        totals.loc[name, _RANGED] = totals["value"][name] + scale * shortfall
    for name, rivals in (("against everybody", blankets), ("against random list", ["random list"])):
        lead = totals["value"]["value"] - totals["value"][rivals].max()
        totals.loc[name, _RANGED] = lead + size * (
            tested.loc[name, _RANGED] - tested["value"][name]
        )

    frontier, tried = forecast.frontier.copy(), trial.frontier()
    tried = tried[tried["contacted"] > 0].sort_values("contacted")
    for end in _RANGED if len(tried) else ():
        each = (tried[end] - tried["predicted"]) / tried["contacted"]
        along = np.interp(frontier["contacted"], tried["contacted"] * contacts, each)
        frontier[end] = frontier["predicted"] + along * frontier["contacted"]
    return replace(forecast, totals=totals.reset_index(), frontier=frontier)


def _names(ids: Ids, index: pd.Index) -> pd.Series:
    names = np.array(
        [*(name if type(name) is str else label_name(name) for name in ids.shown), None]
    )
    return pd.Series(names[ids.codes], index, dtype=object)


def _customers(
    inputs: Inputs, source: Customers, rows: pd.DataFrame, notes: pd.Series
) -> tuple[pd.DataFrame, tuple[Finding, ...]]:
    """Each row's name and side of the next test; rows that are no customers have no side."""
    settings, real = inputs.settings, data_rows(rows)
    ids = pd.Series(np.arange(1, len(rows) + 1), index=rows.index, name="Row of the table")
    findings, codes, shown = [], np.arange(len(rows)), ids
    if source.id or (settings.unit and has_column(rows, settings.unit)):
        ids = find_column(rows, source.id or settings.unit, "customer ID").where(real)
        read = read_ids(ids)
        codes, shown = read.codes, ids if ids.dtype.kind in "iu" else _names(read, ids.index)
    side = pd.Series("contact", index=rows.index)
    if settings.holdout:
        side = ce.holdout(ids, settings.holdout, seed=settings.seed)
    notes = notes.mask(real & (codes < 0), "The customer ID is blank, so no offer is planned.")
    if repeats := int((codes >= 0).sum()) - int(codes.max() + 1):
        message = (
            f"{repeats:,} rows repeat a customer in '{ids.name}'. The list and its totals count "
            "every row, so a customer can get several offers."
        )
        remedy = "Give one row a customer under Customers to plan for."
        findings.append(Finding("warning", str(ids.name), message, remedy, option="rows"))
    columns = {"id": shown, "side": side.where(real & (codes >= 0)), "note": notes}
    return pd.DataFrame(columns).assign(real=real).rename_axis(str(ids.name)), tuple(findings)

"""A campaign solved: whether the last one paid, and the next list."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

import causal_engine as ce
from causal_engine.findings import Finding, InputError
from causal_engine.progress import Progress, portion
from causal_engine.uplift.instrument import ComplierModel
from causal_templates.campaign.customers import Customers, customers_of
from causal_templates.campaign.planning import Mailing, plan_campaign
from causal_templates.campaign.questions import assign_options
from causal_templates.campaign.responders import write_effects, write_evidence, write_responders
from causal_templates.campaign.summary import Summary
from causal_templates.campaign.terms import Terms
from causal_templates.inputs import Inputs
from causal_templates.sheets.blocks import Column, name_width
from causal_templates.sheets.book import Book
from causal_templates.sheets.frontier import Frontier, write_frontier
from causal_templates.sheets.inputs import refuse_too_long
from causal_templates.sheets.page import Page
from causal_templates.sheets.summary import Decision, write_checks
from causal_templates.wording import COUNT

_CLEAR_MISS = 1.35  # times a 95% margin, which chance passes under once in a hundred


@dataclass(frozen=True, eq=False)
class CampaignResults:
    """`fitted` is the model that Setup asks for. With an instrument, `terms` has the offer's."""

    inputs: Inputs
    source: Customers
    fitted: ce.UpliftModel
    terms: Terms
    mailing: Mailing

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        checks = self.terms.model.robustness()
        # Each offer's 95% range misses zero by chance, so only a clear miss troubles the Summary.
        clear = checks["value"].abs() > _CLEAR_MISS * (checks["high"] - checks["value"])
        verdicts = checks["verdict"][clear].unique()
        placebos = (Finding("warning", "placebo", text, code="placebo") for text in verdicts)
        read = (*self.inputs.findings, *self.source.findings)
        fitted = map(_for_those_contacted, self.fitted.findings)
        return (*read, *fitted, *placebos, *self.mailing.findings, *_targeting(self.mailing))

    @cached_property
    def summary(self) -> Summary:
        parts = (self.inputs, self.source, self.fitted, self.terms, self.mailing)
        return Summary(*parts, self.findings)

    @property
    def decision(self) -> Decision:
        return self.summary.decision

    def write(self, book: Book) -> None:
        self.summary.write(book)
        write_effects(book, self.terms, self.fitted)
        write_responders(book, self.terms)
        if not book.report_only:
            _write_list(book, self.terms, self.mailing)
        _write_frontier(book, self.terms, self.mailing)
        write_evidence(write_checks(book, self.findings, self.fitted.columns()), self.terms)


def solve(inputs: Inputs, progress: Progress) -> CampaignResults:
    refuse_too_long(inputs.tables)
    source = customers_of(inputs)
    try:
        fitted = ce.fit_uplift(source.table, **source.options, progress=portion(progress, 0, 0.6))
    except InputError as error:
        if error.finding.code != "order_log":
            raise
        remedy = "Name the list of who was contacted here. If it is no log, set time to none."
        raise inputs.settings.mistake("contacts", error.finding.message, remedy) from error
    model = fitted.offering if isinstance(fitted, ComplierModel) else fitted
    progress("Choosing the list", 0.6)
    options, costed = assign_options(inputs, model.study)
    valued = inputs.settings.value is not None
    terms = Terms(model, options, valued, costed, inputs.money, source.in_money)
    mailing = plan_campaign(inputs, source, terms)
    # The model keeps these answers, so the slow ones are had here, where progress is shown.
    steps = {"Finding who responds": model.drivers, "Trying a placebo": model.robustness}
    for number, (stage, step) in enumerate(steps.items()):
        progress(stage, 0.75 + 0.1 * number)
        step()
    return CampaignResults(inputs, source, fitted, terms, mailing)


def _for_those_contacted(found: Finding) -> Finding:
    """The Summary's effect is already the one that a formula gives for `population=treated`."""
    if found.option != "population":
        return found
    remedy = "That is the effect had everybody got it. The Summary's holds for all who did."
    return replace(found, severity="note", remedy=remedy)


def _targeting(mailing: Mailing) -> Iterator[Finding]:
    is_chosen = mailing.figure("contacted")[0] and not mailing.is_everybody
    if is_chosen and not mailing.figure("against random list")[1] > 0:
        message = (
            "Targeting does not win: the list is not clearly better than a random one like it."
        )
        yield Finding("warning", "targeting", message, "Who gets the offer may not matter.")


def _write_list(book: Book, terms: Terms, mailing: Mailing) -> None:
    real = mailing.customers["real"].to_numpy()
    customers, table = mailing.customers[real], mailing.plan.table[real]
    offered, held = table["offer"].notna(), customers["side"] == "holdout"
    names = {arm: _gets(terms, arm) for arm in terms.model.arms}
    action = table["offer"].map(names).where(offered, "No offer").mask(held, "Holdout")
    reason = table["note"].mask(customers["side"] != "contact", "")
    notes = reason.where(customers["note"] == "", (reason + " " + customers["note"]).str.strip())
    forecasts = mailing.plan.forecasts()[real]
    uplift, value, cost = forecasts["uplift"], forecasts["value"], table["cost"].where(offered)
    best = [Column("Best offer", forecasts["best_offer"].map(names))] * (len(names) > 1)
    columns = [
        Column(str(customers.index.name), customers["id"]),
        Column("Gets", action),
        Column("Rank", forecasts["rank"], COUNT),
        *best,
        Column(
            f"Forecast change in {terms.outcome}", terms.per_customer(uplift), terms.effect_format()
        ),
        Column("Cost", cost, terms.money.cells(cost)),
        Column(f"Forecast {terms.gain}", value, terms.gain_unit.cells(value)),
        Column("Note", notes),
    ]
    subtitle = (
        "In the data's order. Contact nobody marked Holdout: afterwards, compare them with all the "
        "others. Forecasts are for the best offer, given or not; they chose the list, so their sum "
        "tends to flatter it."
    )
    offer = name_width(names.values(), 12)
    widths = [
        name_width(customers["id"].head(200), 14),
        offer,
        9,
        *[offer] * len(best),
        16,
        11,
        13,
        44,
    ]
    page = Page(book, "List", "Who gets what", subtitle, widths)
    page.gap()
    page.rows(columns)


def _gets(terms: Terms, arm: object) -> str:
    return "Contact" if terms.quoted(arm) == "the offer" else terms.name(arm)


def _write_frontier(book: Book, terms: Terms, mailing: Mailing) -> None:
    plan = mailing.plan
    gain, low, high = mailing.figure("value")
    budget = plan.spend if np.isnan(plan.budget) else plan.budget
    planned = {"budget": budget, "spend": plan.spend, "gain": gain, "low": low, "high": high}
    frontier = Frontier(
        mailing.frontier.rename(columns={"value": "gain"}),
        pd.Series(planned),
        terms.gain_label,
        terms.gain_unit,
        terms.money,
        "Beyond the last row, no further offer pays, so more money is not spent.",
    )
    write_frontier(book, frontier, "The best list at each budget, against contacting nobody.")

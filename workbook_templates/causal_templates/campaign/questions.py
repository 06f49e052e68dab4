"""Campaign's Setup as the engine's keywords, so that Run and live formulas ask the same."""

from functools import partial
from typing import Any

import pandas as pd

import causal_engine as ce
from causal_engine.allocation.offers.terms import read_offers
from causal_engine.findings import Finding
from causal_engine.progress import Progress
from causal_engine.study import ArmStudy
from causal_engine.uplift.instrument import ComplierModel
from causal_templates.campaign.customers import Customers, customers_of, order_options
from causal_templates.declarations.offers import CHECK
from causal_templates.inputs import Inputs, pointing_to
from causal_templates.live import EFFECTS, FIT, SOURCE, LivePage, beside


def check(inputs: Inputs) -> list[Finding]:
    source = customers_of(inputs)
    options = {name: value for name, value in source.options.items() if name in CHECK.inputs}
    return [*source.findings, *ce.check(source.table, **options)]


def assign_options(inputs: Inputs, study: ArmStudy) -> tuple[dict[str, Any], bool]:
    """The keywords for `assign`, and whether any cost is given.

    With no cost or no value the list is chosen without it, and `Terms` names the gain to match.
    """
    settings = inputs.settings
    options: dict[str, Any] = {} if settings.cost is None else {"costs": settings.cost}
    if "offers" in inputs.tables:
        with pointing_to(settings, "offers", only=True):
            options |= read_offers(inputs.tables["offers"], study.arms[1:], settings.cost)
    costed = bool({"costs", "redemption"} & options.keys())
    if settings.budget is not None and not costed and settings.format > 1:
        message = "There is a budget, but no cost of a contact."
        raise settings.mistake("cost", message, "Enter it here, or by offer on the Offers sheet.")
    if settings.value is None and costed and study.yes_no:
        message = f"Costs cannot be set against '{study.outcome}' until it has a value."
        raise settings.mistake("value", message, "Enter what one yes is worth, or costs.")
    value = 1.0 if settings.value is None else settings.value
    return {"costs": 0.0, "budget": settings.budget, "value": value} | options, costed


def live(page: LivePage, inputs: Inputs, progress: Progress) -> None:
    source = customers_of(inputs)
    fit = source.options
    model = ce.fit_uplift(source.table, **fit, progress=progress)
    plan, _ = assign_options(inputs, model.study)
    arguments = {"budget": page.cell("Budget", plan["budget"])}
    if "contacts" in inputs.tables:
        _spill_customers(page, inputs, source)
        fit = fit | {"outcome": "outcome"}
    study = page.study(fit, ("outcome", "treatment", "control"))
    costs = plan["costs"]
    if isinstance(costs, pd.Series):
        arguments["costs"] = page.pairs("Cost of a contact", list(costs.items()))
    else:
        page.heading("Cost of a contact")
        arguments["costs"] = page.cell("Every offer", costs)
    wanted = {"scores": "rows" not in page.tables, "expected": "redemption" in plan}
    keep = {"keep": source.id}
    # As in Run, the effect is on those who got the offer. Only that formula sees the first row.
    block = page.options("Fit options", "CAUSAL_EFFECT", {"population": "treated"} | fit)
    page.spill(EFFECTS, "Average effects", "CAUSAL_EFFECT", study | {"options": block})
    first = f"$A${page.headings[-1] + 2}"
    if isinstance(model, ComplierModel):
        # Nobody can be made to take an offer up, so the list is of whom to send it to.
        taken = model.take_up
        page.heading("What was sent")
        study["treatment"] = page.cell("Treatment", taken.instrument)
        study["control"] = page.cell("Control", taken.withheld)
        sent = {name: v for name, v in fit.items() if name not in ("instrument", "threshold")}
        sent["afterwards"] = [*fit.get("afterwards", ()), taken.header]
        sent["randomised"] = model.study.randomised
        first = page.options("Its fit options", "CAUSAL_EFFECT", sent).partition(":")[0]
    last = [page.cell(name, value) for name, value in (wanted | keep).items()][-1]
    study["options"] = f"{first}:{last}"
    arguments["gains"] = page.spill(FIT, "Uplift", "CAUSAL_UPLIFT", study)
    page.plan("CAUSAL_ASSIGN", arguments, plan | keep)


def _spill_customers(page: LivePage, inputs: Inputs, source: Customers) -> None:
    """Formulas that make the order log into customers, which then stand for Data."""
    given, tables = order_options(inputs), page.tables
    page.heading("Orders")
    names = ("id", "time", "amount", "start", "end")
    arguments = {name: page.cell(name, given[name]) for name in names}
    arguments |= {**tables, "orders": tables["data"]}
    block = page.options("Customers' options", "CAUSAL_CUSTOMERS", given | {"view": "next"})
    spill = partial(page.spill, function="CAUSAL_CUSTOMERS")
    past = arguments | {"options": page.without_last(block)}
    made = {"data": spill(SOURCE, "Customers", arguments=past)}
    if "rows" not in tables:
        column = beside(SOURCE, source.table.shape[1])
        made["rows"] = spill(column, "Next customers", arguments=arguments | {"options": block})
    page.tables = {**tables, **made}
    page.heading("The campaign")

"""A row a customer: Data itself, or made from an order log and the list of contacts."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from causal_engine.findings import Finding, InputError
from causal_engine.orders import read_customers
from causal_engine.tables.places import source_of
from causal_templates.declarations.offers import EFFECT
from causal_templates.inputs import Inputs, currency_of

_ORDER_FIELDS = {
    "id": "customers' IDs",
    "time": "orders' dates",
    "start": "first day on which orders count",
    "end": "last day on which orders count",
}
# Setup's name for each of `read_customers`' options that it spells otherwise.
_FIELD_OF = {"amount": "outcome", "outcome": "measure", "offer": "treatment", "holdout": "held_out"}
_SAME = ("id", "time", "start", "end", "days", "order", "sent", "strata", "control", "prospects")


@dataclass(frozen=True, eq=False)
class Customers:
    """The last campaign's `table`, and the customers of the `next` if they are other rows."""

    table: pd.DataFrame
    options: dict[str, Any]  # for `fit_uplift`
    id: str | None
    next: pd.DataFrame | None
    next_words: str
    in_money: bool  # whether the outcome is known to be
    findings: tuple[Finding, ...] = ()


def customers_of(inputs: Inputs) -> Customers:
    settings, options = inputs.settings, inputs.options(EFFECT)
    rows = inputs.tables.get("rows")
    words = "the customers in Data" if rows is None else f"the customers in {settings.rows}"
    if "contacts" in inputs.tables:
        return _from_orders(inputs, options, rows, words)
    for name in ("traits", "start", "end"):
        if settings.values[name]:
            message = f"{settings.job.fields[name].label} is only for an order log."
            raise settings.mistake(name, message, "Name the list under Contacts, or clear this.")
    in_money = bool(currency_of(inputs.data, [settings.outcome]))
    return Customers(inputs.data, options, settings.id, rows, words, in_money)


def order_options(inputs: Inputs) -> dict[str, Any]:
    """The keywords for `read_customers`, but its tables."""
    values = inputs.settings.values
    return {option: values[_FIELD_OF.get(option, option)] for option in (*_FIELD_OF, *_SAME)}


def _from_orders(
    inputs: Inputs, options: dict[str, Any], rows: pd.DataFrame | None, words: str
) -> Customers:
    settings = inputs.settings
    for name, what in _ORDER_FIELDS.items():
        if not settings.values[name]:
            raise settings.mistake(name, f"An order log needs the {what}.", "Fill this in.")
    if settings.features:
        raise InputError(
            f"'{settings.features[0]}' is ticked, but an order log's features are made for you.",
            "Clear the ticks. Put what else you knew of each customer under Customers' traits.",
            settings.features[0],
        )
    given = order_options(inputs)
    if (traits := inputs.tables.get("traits")) is not None:
        # Every column of this table becomes a feature, which a hidden one was not meant to.
        traits = traits.drop(columns=list(set(source_of(traits).hidden) - {settings.id}))
    try:
        found = read_customers(
            inputs.data, contacts=inputs.tables["contacts"], traits=traits, **given
        )
    except InputError as error:
        why = error.finding
        if why.option not in _FIELD_OF:
            raise
        raise settings.mistake(_FIELD_OF[why.option], why.message, why.remedy) from error
    # Beside a campaign's cost, "spend" would be read as ours and not the customers'.
    spent = settings.measure == "spend"
    outcome = settings.outcome if spent else settings.measure.title()
    outcome = "outcome" if outcome in found.table else outcome
    kept = {name: options[name] for name in options.keys() - {"time", "strata", "unit", "blanks"}}
    own = {"outcome": outcome, "treatment": "offer", "control": "none", "features": found.features}
    if found.strata:
        own |= {"strata": found.strata, "unit": found.id}
    if rows is None:
        rows, words = found.upcoming(), "your customers as they stand at the log's end"
    table = found.table.rename(columns={"outcome": outcome})
    return Customers(table, kept | own, found.id, rows, words, spent, found.findings)

"""Setup as the engine's keywords, so that Run and live formulas ask the same question."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from causal_engine.findings import InputError, listing
from causal_engine.response.keyed import name_some, read_keyed
from causal_engine.tables.headers import find_column
from causal_engine.tables.places import brief, name_cells
from causal_engine.tables.rows import data_rows
from causal_engine.tables.values import label_key, labels
from causal_templates.inputs import Inputs, pointing_to

# The columns of the table of offers, and `assign`'s name for each.
_OFFER_TERMS = {
    "cost": "costs",
    "redemption": "redemption",
    "redemption_rate": "redemption_rate",
    "cap": "caps",
}


def fit_options(inputs: Inputs) -> dict[str, Any]:
    """The keywords for `fit_uplift` or `fit_curves`."""
    settings = inputs.settings
    shared = inputs.study_options() | {"seed": settings.seed}
    if settings.kind == "campaign":
        return shared | {"learner": settings.learner, "goal": settings.goal}
    return shared | {"shape": settings.shape, "method": settings.method, "reference": "current"}


def allocate_options(inputs: Inputs) -> dict[str, Any]:
    """The keywords for `allocate`."""
    settings, limits = inputs.settings, inputs.tables.get("limits")
    shared = {
        "limits": limits,
        "unit_cost": settings.unit_cost,
        "max_move": settings.max_move,
        "cautious": settings.cautious,
    }
    if settings.kind == "pricing":
        ladder = list(settings.ladder) or None
        step = None if ladder else settings.step or None
        return shared | {"dose_is": "price", "ladder": ladder, "step": step}
    valued = settings.value is not None or _has_figures(inputs, "value")
    if not valued and settings.dose_is in ("discount_share", "discount_percent"):
        message = "A discount's cost depends on the full price, which is blank."
        raise settings.mistake("value", message, "Enter the full price of one unit.")
    if valued and settings.value is None:
        _require_values(inputs)
    value = 1.0 if settings.value is None else settings.value
    if settings.goal == "lower" and _has_figures(inputs, "value"):
        keyed = read_keyed(limits, "item", "limits", "all")
        header = str(getattr(keyed.column("value"), "name", "value"))
        shared["limits"] = keyed.frame.assign(**{header: -np.abs(keyed.figures("value"))})
    return shared | {
        "budget": "current" if settings.budget is None else settings.budget,
        "spend": settings.spend,
        "dose_is": settings.dose_is,
        "objective": "profit" if valued else "outcome",
        "value": value if settings.goal == "raise" else -value,
    }


def assign_options(inputs: Inputs, arms: Sequence[Hashable] | None = None) -> dict[str, Any]:
    """The keywords for `assign`. Given the `arms`, each has a cost and no other is let through."""
    settings = inputs.settings
    options: dict[str, Any] = {
        "costs": settings.cost,
        "budget": settings.budget,
        "value": settings.value,
    }
    if "offers" not in inputs.tables:
        return options
    with pointing_to(settings, "offers", only=True):
        keyed = read_keyed(inputs.tables["offers"], "offer", "offers")
        keyed.refuse_repeats()
        offers = keyed.names if arms is None else arms
        known = {label_key(offer) for offer in offers}
        if (strange := np.array([label_key(name) not in known for name in keyed.names])).any():
            cell = name_cells(keyed.frame.iloc[:, 0], strange, most=1)
            raise InputError(
                f"'{brief(keyed.names[strange.argmax()])}' ({cell}) is not an offer in the data.",
                f"Clear its row, or use {listing(map(brief, offers), most=3)}.",
            )
        listed = [label_key(name) for name in keyed.names]
        blank = {"cost": settings.cost, "redemption": 0.0}
        for column, option in _OFFER_TERMS.items():
            if np.isfinite(amounts := keyed.figures(column)).any():
                own = dict(zip(listed, amounts, strict=True))
                given = pd.Series(
                    [own.get(label_key(name), np.nan) for name in offers], list(offers)
                )
                options[option] = given.fillna(blank.get(column, np.nan)).dropna()
    return options


def figure(totals: pd.DataFrame, name: str) -> tuple[float, float, float]:
    """One of a plan's totals, and its range."""
    value, low, high = totals.loc[totals["figure"] == name, ["value", "low", "high"]].to_numpy()[0]
    return float(value), float(low), float(high)


def _require_values(inputs: Inputs) -> None:
    """With no value in Setup to fall back on, each product needs its own."""
    if not (by := inputs.settings.by):
        return
    keyed = read_keyed(inputs.tables["limits"], "item", "limits", "all")
    given = keyed.codes[np.isfinite(keyed.figures("value"))]
    valued = {label_key(keyed.names[code]) for code in given}
    with pointing_to(inputs.settings, "by"):
        _, products = labels(find_column(inputs.data, by, "by")[data_rows(inputs.data)])
    if any(lacking := [label_key(name) not in valued for name in products]):
        raise inputs.settings.mistake(
            "value",
            f"Limits gives a value to some products, but not to {name_some(products, lacking)}.",
            "Enter the value for the others here, or give each its own in Limits.",
        )


def _has_figures(inputs: Inputs, column: str) -> bool:
    if "limits" not in inputs.tables:
        return False
    with pointing_to(inputs.settings, "limits"):
        keyed = read_keyed(inputs.tables["limits"], "item", "limits", "all")
        return bool(np.isfinite(keyed.figures(column)).any())

"""Budget's Setup as the engine's keywords, so that Run and live formulas ask the same."""

from typing import Any

import pandas as pd

from causal_engine.allocation.doses.terms import VALUE_HEADERS
from causal_engine.progress import Progress
from causal_engine.response.keyed import figures, read_keyed
from causal_templates.declarations.plans import ALLOCATE
from causal_templates.doses.questions import check, live_plan
from causal_templates.inputs import Inputs, pointing_to
from causal_templates.live import LivePage

__all__ = ["allocate_options", "check", "live"]


def allocate_options(inputs: Inputs) -> dict[str, Any]:
    """The keywords for `allocate`."""
    settings = inputs.settings
    shared, values = inputs.options(ALLOCATE), _values(inputs)
    valued = settings.value is not None or values is not None
    if not valued and settings.dose_is in ("discount_share", "discount_percent"):
        message = "A discount's cost depends on the full price, which is blank."
        raise settings.mistake("value", message, "Enter the full price of one unit.")
    # With no value at all the plan counts the outcome itself, one for one.
    value = settings.value if valued else 1.0
    if settings.goal == "lower" and values is not None:
        shared["limits"] = inputs.tables["limits"].assign(**{str(values.name): -values.abs()})
    return shared | {
        "budget": "current" if settings.budget is None else settings.budget,
        "objective": "profit" if valued else "outcome",
        "value": -value if value and settings.goal == "lower" else value,
    }


def live(page: LivePage, inputs: Inputs, progress: Progress) -> None:
    plan = allocate_options(inputs)
    if plan.get("limits") is not inputs.tables.get("limits"):
        message = "Formulas cannot take values by product where lower is better."
        raise inputs.settings.mistake("goal", message, "Use Run, or give one value in Setup.")
    live_plan(page, inputs, plan, progress)


def _values(inputs: Inputs) -> pd.Series | None:
    """The column of Limits that gives products their own values, if it is filled."""
    if "limits" not in inputs.tables:
        return None
    with pointing_to(inputs.settings, "limits"):
        cells = read_keyed(inputs.tables["limits"], "item", "limits", "all").column(*VALUE_HEADERS)
        values = None if cells is None else pd.Series(figures(cells), cells.index, name=cells.name)
        return values if values is not None and values.notna().any() else None

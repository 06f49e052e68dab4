"""Did a change in some units, from some date, work?"""

import math
from collections.abc import Hashable

import numpy as np
import pandas as pd

from causal_engine.findings import InputError
from causal_engine.launch.checking import Checks
from causal_engine.launch.counterfactual import METHODS, find_counterfactual
from causal_engine.launch.reading import Request, read_rollout, whole
from causal_engine.launch.remarks import remarks
from causal_engine.launch.result import Launch
from causal_engine.launch.rollout import Rollout
from causal_engine.launch.run_in import ask_about_step
from causal_engine.launch.scales import SCALES
from causal_engine.launch.starts import Units
from causal_engine.launch.synthetic import CLASSIC
from causal_engine.learning.threads import repeatable_algebra
from causal_engine.options import choose
from causal_engine.progress import Progress, silent
from causal_engine.study.columns import Names

_SHORTEST_FOR_FORECAST = 12


def fit_launch(
    data: pd.DataFrame,
    *,
    outcome: str | None = None,
    treatment: str | None = None,
    unit: str | None = None,
    time: str | None = None,
    features: Names = (),
    changed: Units = None,
    start: Hashable = None,
    end: Hashable = None,
    run_in: int | None = None,
    control: Hashable = None,
    exclude: Units = None,
    method: str = "auto",
    scale: str = "auto",
    blanks: str | None = None,
    categories: Names = None,
    amounts: Names = None,
    afterwards: Names = None,
    patience: float = math.inf,
    progress: Progress = silent,
) -> Launch:
    """Compare each changed unit with what its own past and the unchanged units predict for it.

    `data` has a row for each `unit` and `time`. Or it is wide: name only `time` where each unit
    has a column, or only `unit` where each period has one. `treatment` is a yes or no by row, or
    each unit's starting date; or list the `changed` units, with a `start` and perhaps an `end`.
    `exclude` lists units to leave out, such as neighbours that may have lost trade. `features`
    vary by period, and the launch must not move them. `run_in` is how many periods before its
    start the launch already touched, as by building works; it is asked for if they show a step.

    `method` is "auto", which blends "factor", "synthetic_did", "synthetic_control" and "did";
    one of those; or "forecast", which uses no other unit. `scale` is "add" or "multiply". Left
    alone it is found from the data, except that the three published methods add, as published.
    Work that would take longer than `patience` seconds is refused before it starts.

    >>> weeks = np.arange(20)
    >>> data = pd.DataFrame({"Week": weeks, "Hull": 80 + weeks % 3, "York": 90 + weeks % 3})
    >>> data["Leeds"] = 70 + weeks % 3 + 5 * (weeks >= 15)
    >>> launch = fit_launch(data, time="Week", changed="Leeds", start=15)
    >>> round(float(launch.effects().effect.iloc[0]), 3)
    5.0
    """
    method, scale = choose("method", method, METHODS), choose("scale", scale, SCALES)
    request = Request(
        outcome, treatment, unit, time, features, changed, start, end, control, exclude, blanks,
        categories, amounts, afterwards, 0 if run_in is None else whole("run_in", run_in, least=0),
    )  # fmt: skip
    rollout = read_rollout(data, request, launched=True)[0]
    method = _feasible(rollout, method)
    if scale == "multiply" and np.nanmin(rollout.outcome) < 0:
        message = f"'{rollout.outcome_header}' goes below zero, so it cannot move by percentages."
        raise InputError(message, "Set scale=add.", option="scale")
    with repeatable_algebra():
        scale = "add" if method in CLASSIC and scale == "auto" else scale
        found = find_counterfactual(rollout, method, scale, patience, progress)
        cells = rollout.live & ~np.isnan(found.actual - found.without)
        if not cells.any():
            raise InputError(
                f"No unchanged unit has figures for '{rollout.outcome_header}' both before and "
                "after the change, in the same periods as a changed one.",
                "Add their rows, or set method=forecast to use the changed units' own past.",
                option="method",
            )
        if run_in is None:
            ask_about_step(rollout, found)
        checks = Checks(rollout, found, cells)
        findings = (*rollout.findings, *remarks(rollout, found, cells), *checks.findings())
    return Launch(rollout, findings, found, checks)


def _feasible(rollout: Rollout, method: str) -> str:
    """The method, which is a forecast where no unit stays unchanged past the first launch."""
    first = int(rollout.first[(rollout.live & ~np.isnan(rollout.outcome)).any(axis=1)].min())
    if method != "forecast" and rollout.untouched[:, first:].any():
        return method
    if method not in ("auto", "forecast"):
        message = f"The method {method} needs units that did not change, and there are none."
        raise InputError(message, "Add some, or leave method out.", option="method")
    if (history := int(rollout.untouched[:, :first].any(axis=0).sum())) < _SHORTEST_FOR_FORECAST:
        raise InputError(
            f"The history is too short: with no unchanged unit to compare with, "
            f"{rollout.span(history)} before the change cannot show what would have followed.",
            f"Add unchanged units, or at least {rollout.span(_SHORTEST_FOR_FORECAST)} of history.",
            rollout.axis.header,
            code="short_history",
        )
    return "forecast"

"""CAUSAL_LAUNCH."""

import math
from functools import partial

import pandas as pd

import causal_engine as ce
from causal_excel.formulas.requests import Request, Result, flat
from causal_excel.formulas.waiting import PATIENCE
from causal_templates.declarations import launch as declared

_MONEY = ("periods", *(option.name for option in declared.MONEY_OPTIONS))


def launch(request: Request) -> Result:
    """The effect, another view of the fit, or the next test."""
    data, view = request.table("data"), request.given.get("view", "effect")
    patience = math.inf if data.key is None else PATIENCE
    if view == "plan":
        plan = ce.plan_launch(data.frame, patience=patience, **request.pick(declared.PLAN))
        return Result(flat(plan.table), plan.findings)
    settings = request.pick(declared.FIT)
    fit = partial(ce.fit_launch, data.frame, patience=patience, progress=request.progress)
    model = data.derived((ce.fit_launch, repr(settings)), partial(fit, **settings))
    table: pd.DataFrame
    if view in ("effect", "unit", "since", "wave"):
        table = model.effects(None if view == "effect" else view)
    elif view == "payback":
        table = model.payback(**request.pick(_MONEY))
    else:
        table = getattr(model, view)()
    return Result(flat(table), model.findings)

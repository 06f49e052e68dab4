"""CAUSAL_MIX."""

from functools import partial

import pandas as pd

import causal_engine as ce
from causal_excel.formulas.requests import Request, Result, flat
from causal_templates.declarations.mix import MIX

_FIT = [name for name in MIX.inputs if name not in ("data", "view")]


def mix(request: Request) -> Result:
    """One view of the fit, which all formulas on the same data and settings share."""
    data, settings = request.table("data"), request.pick(_FIT)
    fit = partial(ce.fit_mix, data.frame, progress=request.progress, **settings)
    key = {n: v.to_csv() if isinstance(v, pd.DataFrame) else v for n, v in settings.items()}
    model = data.derived((ce.fit_mix, repr(key)), fit)
    view = getattr(model, request.given.get("view", "returns"))
    return Result(flat(view()), model.findings)

"""CAUSAL_CHECK, CAUSAL_EFFECT, CAUSAL_UPLIFT and CAUSAL_REPORT."""

from dataclasses import asdict

import pandas as pd

import causal_engine as ce
from causal_excel.formulas.fits import fitted
from causal_excel.formulas.requests import Request, Result, flat
from causal_templates.declarations import offers as declared

_FIT = ("treatment", "control", *(option.name for option in declared.FIT_OPTIONS))


def check(request: Request) -> Result:
    """A row for each finding."""
    findings = ce.check(**request.pick(declared.CHECK.inputs))
    findings = findings or (ce.Finding("note", "", "The checks found nothing wrong."),)
    return Result(
        pd.DataFrame(map(asdict, findings), columns=["severity", "column", "message", "remedy"])
    )


def effect(request: Request) -> Result:
    """A row for each arm, or arm and subgroup."""
    model = fitted(ce.fit_uplift, request, _FIT)
    asked = request.pick(("population", "by"))
    by_stratum = model.study.strata and "by" not in asked
    table = model.strata(**asked) if by_stratum else model.effects(**asked)
    return Result(flat(table), model.findings)


def uplift(request: Request) -> Result:
    """A row for each row of the data, or of the rows to score."""
    rows = request.pick(["rows"]).get("rows")
    kept = request.kept(request.table("data").frame if rows is None else rows)
    model = fitted(ce.fit_uplift, request, _FIT)
    table = model.table(rows, **request.pick(("intervals", "expected", "scores")))
    return Result(pd.concat([table, *kept], axis=1, sort=False), model.findings, by_row=True)


def report(request: Request) -> Result:
    """One of the views on the fitted model."""
    model = fitted(ce.fit_uplift, request, _FIT)
    view = request.given.get("view", "gains")
    table = flat(getattr(model, view)())
    if view == "gains":
        verdicts = model.validation().rename(columns={"low": "autoc_low", "high": "autoc_high"})
        verdicts = verdicts.drop(columns=table.columns, errors="ignore")
        verdicts.index = table.index[~table["arm"].duplicated()]
        table = table.join(verdicts.astype(object))
    return Result(table, model.findings)

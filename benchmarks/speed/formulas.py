"""Formulas beside the Python API, beside their own first call, and beside SLSQP."""

from functools import partial

import numpy as np
import pandas as pd

import causal_engine as ce
from benchmarks.allocation.peers import make_case, slsqp
from benchmarks.measuring import show, timed
from benchmarks.speed.inputs import cells, customers, formula_study, products, study
from causal_excel import call
from causal_excel.formulas.memory import forget
from causal_templates.declarations import ERROR_MARKER


def spill(
    name: str, *arguments: object, cold: bool = False, **places: object
) -> list[list[object]]:
    """A formula's result; `cold` empties the cache first. A refusal must not pass for speed."""
    if cold:
        forget()
    rows = call(name, *arguments, **places)
    if rows[0][0] == ERROR_MARKER:
        raise RuntimeError(rows[0][1])
    return rows


def report() -> None:
    rows = {}
    for size in (1_000, 100_000):
        rows |= _uplift(size)
    rows |= _curves()
    for kind in ("concave", "S-shaped"):
        rows[f"A new budget, 300 {kind} items, beside SLSQP"] = _new_budget(kind)
    table = pd.DataFrame(rows, ["seconds", "beside"]).T
    show("Formulas", table.assign(ratio=table.seconds / table.beside))
    show("Each further formula on the same data, in seconds", _further())


def _uplift(size: int) -> dict[str, tuple[float, float]]:
    data = customers(size)
    arguments = formula_study(data)

    def in_python() -> object:
        model = ce.fit_uplift(data, **study(data))
        return model.uplift(), model.interval(), model.notes()

    python, _ = timed(in_python, 5)
    firsts, seconds = [], []
    for _ in range(5):
        firsts.append(timed(partial(spill, "CAUSAL_UPLIFT", *arguments, cold=True))[0])
        seconds.append(timed(partial(spill, "CAUSAL_EFFECT", *arguments))[0])
    return {
        f"CAUSAL_UPLIFT, {size:,} x 12, beside Python": (min(firsts), python),
        f"Then CAUSAL_EFFECT, {size:,} x 12, beside that first": (min(seconds), min(firsts)),
    }


def _curves() -> dict[str, tuple[float, float]]:
    data = products(20)
    roles = {"outcome": "orders", "dose": "spend", "features": "season,rival", "by": "product"}
    python, _ = timed(lambda: ce.fit_curves(data, **roles).points(), 3)
    formula, _ = timed(partial(spill, "CAUSAL_CURVES", cells(data), *roles.values(), cold=True), 3)
    return {"CAUSAL_CURVES, 20 items x 200, beside Python": (formula, python)}


def _new_budget(kind: str) -> tuple[float, float]:
    times = []
    for seed in range(5):
        case = make_case(kind, 300, 1e7, np.random.default_rng(100 + seed))
        curves = cells(case.curves())
        spill("CAUSAL_ALLOCATE", curves, 0.7 * case.budget)
        ours, _ = timed(partial(spill, "CAUSAL_ALLOCATE", curves, case.budget))
        times.append((ours, timed(partial(slsqp, case, rescaled=True))[0]))
    return tuple(np.median(times, axis=0))


def _further() -> pd.DataFrame:
    times: dict[str, dict[str, float]] = {}
    for size in (1_000, 100_000):
        arguments = formula_study(customers(size))
        gains = spill("CAUSAL_UPLIFT", *arguments, None, None, "scores=yes", cold=True)
        views = ("gains", "segments", "drivers", "balance", "learners", "robustness")
        work = {f"CAUSAL_REPORT {v}": ("CAUSAL_REPORT", *arguments, None, v) for v in views}
        work["CAUSAL_UPLIFT again"] = ("CAUSAL_UPLIFT", *arguments)
        work["CAUSAL_CHECK"] = ("CAUSAL_CHECK", *arguments)
        work["CAUSAL_ASSIGN"] = ("CAUSAL_ASSIGN", gains, 1.0, size / 4)
        work["CAUSAL_HOLDOUT"] = ("CAUSAL_HOLDOUT", [(f"C{k}",) for k in range(size)], 0.1)
        times[f"{size:,} rows"] = {k: timed(partial(spill, *v))[0] for k, v in work.items()}
    return pd.DataFrame(times)

"""How long each formula would freeze Excel, and the refusal of those that would take too long.

The rates are seconds of one core, and `python -m benchmarks.speed limits` sets them beside the
clock. They are constants so that a workbook that calculates on one computer does so on all.

A formula that is not in `_WORK` has no limit but the sheet's and the engine's. CAUSAL_LAUNCH's
work depends on who changed when, so its engine counts it, against the same `PATIENCE`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from causal_engine.findings import InputError
from causal_engine.limits import LIMITS
from causal_engine.tables.headers import find_column, has_column
from causal_engine.tables.values import kind
from causal_excel.formulas.amounts import given_curves
from causal_excel.formulas.requests import Request

PATIENCE = 60.0

# Release 0.1.0 fitted this much, however long it took, and its workbooks must still calculate.
_ALWAYS_CELLS, _ALWAYS_ITEMS = 60_000_000, 2_000


@dataclass(frozen=True)
class Work:
    """What a formula would do, in words and in seconds."""

    words: str
    seconds: float
    always_done: bool = False


def work_of(name: str, request: Request) -> Work | None:
    """The work that a formula asks for, as if nothing were cached; None if it has no limit."""
    return _WORK[name](request) if name in _WORK else None


def refuse_long_wait(name: str, request: Request) -> None:
    """Send work of minutes to where Excel stays usable."""
    if (work := work_of(name, request)) and work.seconds > PATIENCE and not work.always_done:
        raise InputError(
            f"{work.words} would freeze Excel for over a minute.",
            "Use Run on the ribbon, which can be cancelled, or the command line.",
            code="too_long",
        )


def _count(request: Request, role: str) -> int:
    """The different values in the column that has this role. The fit reports one that is absent."""
    frame, header = request.table("data").frame, request.given.get(role)
    found = header is not None and has_column(frame, header)
    return max(find_column(frame, header, role).nunique(), 1) if found else 1


def _fit(request: Request, for_cell: float, for_arm: float = 0.0, for_item: float = 0.0) -> Work:
    """A cell is a row's feature. `for_arm` is the time that each offer adds to each cell's."""
    frame = request.table("data").frame
    features = len(request.headers("features", frame))
    items = _count(request, "by") if for_item else 1
    arms = 1 if "threshold" in request.given else _count(request, "treatment") - 1
    arms = min(arms, LIMITS["arms"])  # the fit itself refuses more
    # A row takes some time however few features it has.
    for_row = (features + 4) * for_cell + (features + 30) * for_arm * arms
    seconds = len(frame) * for_row + items * for_item
    words = f"Fitting {len(frame):,} rows with {features:,} features"
    words += f" for {items:,} items" * (items > 1)
    return Work(words, seconds, len(frame) * features <= _ALWAYS_CELLS and items <= _ALWAYS_ITEMS)


def _report(request: Request) -> Work:
    for_arm = {"learners": 3e-6, "balance": 0.05e-6, "columns": 0.05e-6}
    return _fit(request, 0.4e-6, for_arm.get(request.given.get("view", ""), 0.12e-6))


def _curves(request: Request) -> Work:
    periods = len(request.table("data").frame) / _count(request, "by")
    return _fit(request, 0.6e-6, for_item=0.01 + 50e-6 * min(periods, 700))


def _mix(request: Request) -> Work:
    frame = request.table("data").frame
    named = [name for name in request.headers("channels", frame) if has_column(frame, name)]
    columns = (find_column(frame, name, "channel") for name in named)
    figures = len(frame) * sum(kind(column) == "number" for column in columns)
    periods = _count(request, "time")
    words = f"Fitting {figures:,} figures of spend over {periods:,} periods"
    return Work(words, figures * (4e-4 + 2e-6 * periods))


def _allocate(request: Request) -> Work:
    curves, given = given_curves(request), request.given
    items, spends = len(curves.items), given.get("dose_is") != "price"
    joint = "rules" in given or bool(curves.shelf and curves.shelf.competes)
    had_bursts = bool(curves.today and np.isfinite(curves.today.share_on).any())
    bursts = spends and {"yes": True, "no": False}.get(given.get("bursts", ""), had_bursts)
    plans = {"frontier": 21 if spends else 1, "totals": 1 + joint}.get(given.get("view", ""), 1)
    seconds = plans * (0.5 + 0.04 * items if joint and bursts else 0.0012 * items)
    words = f"Planning {items:,} items" + f" at {plans} budgets" * (plans > 1)
    return Work(words, seconds, not (joint or bursts))


_WORK: dict[str, Callable[[Request], Work]] = {
    "CAUSAL_CHECK": partial(_fit, for_cell=0.3e-6, for_item=0.0025),
    "CAUSAL_EFFECT": partial(_fit, for_cell=0.4e-6, for_arm=0.05e-6),
    "CAUSAL_UPLIFT": partial(_fit, for_cell=0.4e-6, for_arm=0.12e-6),
    "CAUSAL_REPORT": _report,
    "CAUSAL_CURVES": _curves,
    "CAUSAL_MIX": _mix,
    "CAUSAL_ALLOCATE": _allocate,
}

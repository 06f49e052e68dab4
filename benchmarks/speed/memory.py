"""Peak memory on a million rows, and whether memory stays flat over recalculations."""

import resource
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pandas as pd

from benchmarks.measuring import show
from benchmarks.speed.formulas import spill
from benchmarks.speed.inputs import customers, formula_study


def report() -> None:
    """Each measure has a process of its own. Linux only."""
    rows = {}
    for work in (_million_rows, _recalculations):
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            rows |= pool.submit(work).result()
    show("Resident memory of the whole process", pd.Series(rows).to_frame("MB"))


def _resident() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def _million_rows() -> dict[str, float]:
    formula = "CAUSAL_UPLIFT", *formula_study(customers(1_000_000))
    before = _resident()
    spill(*formula)
    # Unlike getrusage's, this peak is not inherited from the parent process.
    peak = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    return {
        "Holding 1,000,000 x 12 cells, before the call": before,
        "Peak through CAUSAL_UPLIFT": int(peak) * 1024 / 1e6,
    }


def _recalculations() -> dict[str, float]:
    seen = {}
    for count in range(1, 1001):
        spill("CAUSAL_UPLIFT", *formula_study(customers(200, 5, seed=count)))
        if count in (100, 500, 1000):
            seen[f"After {count:,} recalculations on changing data"] = _resident()
    return seen

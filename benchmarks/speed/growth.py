"""How time and memory grow with the input, and whether memory stays flat over recalculations."""

import resource
import tracemalloc
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import pandas as pd

from benchmarks.measuring import show, timed
from benchmarks.speed.formulas import spill
from benchmarks.speed.inputs import cells, customers, formula_study, products


def _uplift(rows: int, features: int = 10) -> tuple[object, ...]:
    return "CAUSAL_UPLIFT", *formula_study(customers(rows, features))


def _curves(items: int, rows: int = 200) -> tuple[object, ...]:
    return (
        "CAUSAL_CURVES",
        cells(products(items, rows)),
        "orders",
        "spend",
        "season,rival",
        "product",
    )


TENFOLD: dict[str, tuple[Callable[[int], tuple[object, ...]], int]] = {
    "CAUSAL_UPLIFT, rows from 100,000": (_uplift, 100_000),
    "CAUSAL_UPLIFT, features from 50 (20,000 rows)": (partial(_uplift, 20_000), 50),
    "CAUSAL_CURVES, items from 100": (_curves, 100),
    "CAUSAL_CURVES, rows from 100,000": (partial(_curves, 1), 100_000),
}


def tenfold() -> None:
    rows = {}
    for name, (make, size) in TENFOLD.items():
        (small, light), (large, heavy) = (_cost(make(count)) for count in (size, 10 * size))
        rows[name] = small, large, large / small, heavy / light
    columns = ["seconds", "at ten times", "time ratio", "ratio of peak Python and NumPy memory"]
    show("Ten times the input", pd.DataFrame(rows, columns).T)


def _cost(formula: tuple[object, ...]) -> tuple[float, int]:
    seconds, _ = timed(partial(spill, *formula, cold=True), 2)
    tracemalloc.start()
    spill(*formula, cold=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak


def memory() -> None:
    """Each measure has a process of its own. Linux only."""
    rows = {}
    for work in (_million_rows, _recalculations):
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            rows |= pool.submit(work).result()
    show("Resident memory of the whole process", pd.Series(rows).to_frame("MB"))


def _resident() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def _million_rows() -> dict[str, float]:
    formula = _uplift(1_000_000)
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

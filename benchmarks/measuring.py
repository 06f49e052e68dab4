"""Timing work and printing the results, for all benchmarks."""

import time
from collections.abc import Callable
from typing import TypeVar

import numpy as np
import pandas as pd

Result = TypeVar("Result")


def timed(work: Callable[[], Result], runs: int = 1) -> tuple[float, Result]:
    """The least wall-clock seconds of a few runs, and the last result."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def show(title: str, table: pd.DataFrame) -> None:
    """Print a table as Markdown, with its index as the first column."""
    lines = [["", *table.columns], ["---"] * (table.shape[1] + 1), *table.itertuples()]
    print(f"\n### {title}\n")
    for line in lines:
        print("| " + " | ".join(map(_cell, line)) + " |", flush=True)


def _cell(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    return "" if np.isnan(value) else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"

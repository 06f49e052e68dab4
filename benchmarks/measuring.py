"""Timing work and printing the results, for all benchmarks."""

import argparse
import json
import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

Result = TypeVar("Result")
Parts = Mapping[str, Callable[[argparse.Namespace], pd.DataFrame]]

CHECKOUT = Path(__file__).parents[1]
_COUNTS = {"runs": "replications of each case", "first": "the first seed"}


def timed(work: Callable[[], Result], runs: int = 1) -> tuple[float, Result]:
    """The least wall-clock seconds of a few runs, and the last result."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def in_checkout(root: Path, script: str, given: object) -> Any:
    """The JSON that a script prints when run on the code in `root`.

    Its one argument is a file that holds `given`, for `pandas.read_pickle`.
    """
    environment = os.environ | {"PYTHONPATH": str(root.resolve())}
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "given.pickle")).write_bytes(pickle.dumps(given))
        command = [sys.executable, "-c", script, str(file)]
        return json.loads(subprocess.check_output(command, cwd=root, env=environment))


def show_parts(name: str, about: str | None, parts: Parts, **counts: int) -> None:
    """Print the parts of a benchmark that its command asks for. Each of `counts` is an option."""
    parser = argparse.ArgumentParser(f"python -m benchmarks.{name}", description=about)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    for option, usual in counts.items():
        parser.add_argument(f"--{option}", type=int, default=usual, help=_COUNTS[option])
    parser.add_argument("--beside", type=Path, help="another checkout, whose speed is measured too")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"there is no part {', '.join(sorted(unknown))}")
    for part in arguments.parts or parts:
        show(part, parts[part](arguments))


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

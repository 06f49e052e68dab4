"""Whole commands, from starting Python to its exit."""

import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.measuring import show, timed
from benchmarks.speed.inputs import customers, products
from causal_excel.files import write_table


def python(*words: object, runs: int = 2) -> float:
    command = [sys.executable, *map(str, words)]
    return timed(partial(subprocess.run, command, check=True, capture_output=True), runs)[0]


cli = partial(python, "-m", "causal_excel")


def report() -> None:
    lightgbm = python("-c", "import lightgbm", runs=5)
    rows = {"--help, beside import lightgbm": (cli("--help", runs=5), lightgbm)}
    with TemporaryDirectory() as name:
        source, setup, out = (Path(name, f"{stem}.xlsx") for stem in ("data", "setup", "out"))
        writing = ("--out", out, "--overwrite")
        for size in (1_000, 100_000):
            data = customers(size)
            write_table(data, source)
            study = ("--outcome", "spend", "--treatment", "offer", "--features")
            study += (",".join(data.columns[:-2]),)
            rows[f"uplift, {size:,} x 12 .xlsx, beside an EconML script"] = (
                cli("uplift", source, *study, *writing),
                python("-m", "benchmarks.speed.peer_script", source, out),
            )
            cli(
                "new",
                "campaign",
                source,
                *study,
                "--cost",
                1,
                "--out",
                setup,
                "--overwrite",
                runs=1,
            )
            rows[f"run, Campaign, {size:,} rows"] = cli("run", setup, *writing, runs=1), np.nan
        for items in (3, 300):
            write_table(products(items), source)
            study = ("--outcome", "orders", "--dose", "spend", "--features", "season,rival")
            cli(
                "new",
                "budget",
                source,
                *study,
                "--by",
                "product",
                "--out",
                setup,
                "--overwrite",
                runs=1,
            )
            rows[f"run, Budget, {items} items x 200"] = cli("run", setup, *writing, runs=1), np.nan
        rows["demo"] = cli("demo", "--out", name, runs=1), np.nan
    table = pd.DataFrame(rows, ["seconds", "beside"]).T
    show("Commands", table.assign(ratio=table.seconds / table.beside))

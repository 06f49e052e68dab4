"""Whole commands, from starting Python to its exit."""

import compileall
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import causal_engine
import causal_excel
import causal_templates
from benchmarks.measuring import show, timed
from benchmarks.speed.inputs import customers
from causal_excel.files import write_table


def python(*words: object, runs: int = 1) -> float:
    command = [sys.executable, *map(str, words)]
    return timed(partial(subprocess.run, command, check=True, capture_output=True), runs)[0]


cli = partial(python, "-m", "causal_excel")


def report() -> None:
    # An install compiles our modules, as it did the peer's. A checkout may be forbidden to.
    for package in (causal_engine, causal_excel, causal_templates):
        compileall.compile_dir(package.__path__[0], quiet=1)
    lightgbm = python("-c", "import lightgbm", runs=5)
    rows = {"--help, beside import lightgbm": (cli("--help", runs=5), lightgbm)}
    with TemporaryDirectory() as name:
        source, setup, out = (Path(name, f"{stem}.xlsx") for stem in ("data", "setup", "out"))
        writing = ("--out", out, "--overwrite")
        for size, runs in ((1_000, 5), (100_000, 1)):
            data = customers(size)
            write_table(data, source)
            study = ("--outcome", "spend", "--treatment", "offer", "--features")
            study += (",".join(data.columns[:-2]),)
            rows[f"uplift, {size:,} x 12 .xlsx, beside an EconML script"] = (
                cli("uplift", source, *study, *writing, runs=runs),
                python("-m", "benchmarks.speed.peer_script", source, out, runs=runs),
            )
            cli("new", "campaign", source, *study, "--cost", 1, "--out", setup, "--overwrite")
            rows[f"run, Campaign, {size:,} rows"] = cli("run", setup, *writing), np.nan
        rows["demo"] = cli("demo", "--out", name), np.nan
    table = pd.DataFrame(rows, ["seconds", "beside"]).T
    show("Commands", table.assign(ratio=table.seconds / table.beside))

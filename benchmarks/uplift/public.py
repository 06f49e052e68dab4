"""IHDP and ACIC 2016, split as in the published comparisons."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.uplift.simulations import Case

REPLICATIONS = range(1, 11)


def ihdp(replication: int) -> Case:
    table = pd.read_csv(folder() / "ihdp" / f"ihdp_{replication:02}.csv")
    return _split(table.filter(regex="^x"), table.t, table.y, table.mu1 - table.mu0, replication)


def acic(replication: int) -> Case:
    x = pd.read_csv(folder() / "acic2016" / "x.csv")
    table = pd.read_csv(folder() / "acic2016" / f"zymu_{replication}.csv")
    y = table.y1.where(table.z == 1, table.y0)
    return _split(x, table.z, y, table.mu1 - table.mu0, replication)


def _split(x, t, y, truth, replication) -> Case:
    order = np.random.default_rng(41 + replication).permutation(len(x))
    fit, score = np.split(order, [int(0.9 * len(x))])
    truth = truth.to_numpy()
    return Case(x.assign(t=t, y=y).iloc[fit], truth[fit], x.iloc[score], truth[score])


def folder() -> Path:
    if "CAUSAL_DATA" not in os.environ:
        raise SystemExit("Set CAUSAL_DATA to the folder of public data sets.")
    return Path(os.environ["CAUSAL_DATA"])

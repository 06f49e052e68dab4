"""Small made-up studies with known effects."""

import numpy as np
import pandas as pd
from scipy.special import expit

import causal_engine as ce

FEATURES = ["a", "b", "c"]


def trial(rows=1_200, effect=2.0, chance=0.5, base=lambda d: d.a + d.c, noise=1.0, seed=0):
    """Normal features; `effect`, `chance` and `base` are numbers or functions of the table."""
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(rows, 3)), columns=FEATURES)
    data = data.assign(truth=effect, chance=chance, base=base)
    data["t"] = (rng.random(rows) < data.chance).astype(int)
    data["y"] = data.base + data.t * data.truth + noise * rng.normal(size=rows)
    return data


def as_yes_no(data, seed=1):
    """Read the mean outcome as a chance."""
    drawn = np.random.default_rng(seed).random(len(data))
    return data.assign(y=(drawn < data.base + data.t * data.truth).astype(int))


def two_groups(data):
    return 4.0 * (data.b > 0)


def confounded(data):
    return expit(1.2 * data.a)


def fit(data, features=FEATURES, **options):
    return ce.fit_uplift(data, outcome="y", treatment="t", features=features, **options)


def error(uplift, truth):
    return float(np.sqrt(np.mean((np.ravel(uplift) - np.asarray(truth)) ** 2)))


def holds(line, truth):
    return line.low < truth < line.high

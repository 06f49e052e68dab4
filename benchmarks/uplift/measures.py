"""Fitting a case and measuring the result."""

import numpy as np

import causal_engine as ce
from benchmarks.uplift.simulations import Case


def fit(case: Case) -> ce.UpliftModel:
    """With every default: it is not even told when the treatment is random."""
    return ce.fit_uplift(case.data, outcome="y", treatment="t", features=case.features)


def error(effects, truth) -> float:
    """The root mean squared error of per-row effects."""
    return float(np.sqrt(np.mean((np.ravel(effects) - truth) ** 2)))


def coverage(interval, truth) -> float:
    low, high = map(np.ravel, interval)
    return float(np.mean((low <= truth) & (truth <= high)))


def width(interval) -> float:
    low, high = map(np.ravel, interval)
    return float(np.mean(high - low))


def geometric_mean(values):
    return np.exp(np.log(values).mean())

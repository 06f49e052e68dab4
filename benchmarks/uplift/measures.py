"""Fitting a case, measuring the result, and printing it."""

import numpy as np
import pandas as pd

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


def show(title: str, table: pd.DataFrame) -> None:
    """Print a table as Markdown, with its index as the first column."""
    lines = [["", *table.columns], ["---"] * (table.shape[1] + 1), *table.itertuples()]
    print(f"\n### {title}\n")
    for line in lines:
        print("| " + " | ".join(map(_cell, line)) + " |", flush=True)


def _cell(value) -> str:
    if not isinstance(value, float):
        return str(value)
    return "" if np.isnan(value) else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"

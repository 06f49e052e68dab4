"""Curve error beside two peers', and how often the band holds the truth."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

import causal_engine as ce
from benchmarks.curves.dml import dml_on_splines
from benchmarks.curves.recipe import michaelis_menten, textbook
from benchmarks.curves.scenarios import Sample
from benchmarks.measuring import show


def scored_doses(dose):
    """The lowest dose, from which effects are measured, then the doses at which they are scored."""
    levels = np.unique(dose)
    if len(levels) <= 10:
        return levels
    low, high = np.quantile(dose, [0.02, 0.98])
    return np.append(levels[0], np.linspace(low, high, 26)[1:])


def true_effect(sample: Sample) -> np.ndarray:
    truth = sample.truth(scored_doses(sample.data["dose"]))
    return truth[1:] - truth[0]


def recipe_error(sample: Sample, remembered=lambda peer: peer) -> float:
    """Measured from the lowest dose too, which forgives the recipe its guess at dose zero."""
    data = sample.data
    found = remembered(textbook)(*(data[c].to_numpy(float) for c in (sample.features, "dose", "y")))
    curve = michaelis_menten(scored_doses(data["dose"]), *found)
    return np.sqrt(np.mean((curve[1:] - curve[0] - true_effect(sample)) ** 2))


def dml_error(sample: Sample, remembered=lambda peer: peer) -> tuple[float, float]:
    """The same for double machine learning, and its coverage. It compares a store with itself."""
    data = sample.data
    x, dose, y = (data[c].to_numpy(float) for c in (sample.features, "dose", "y"))
    if unit := sample.options.get("unit"):
        x = np.column_stack([x, data.groupby(unit)[["dose", "y"]].transform("mean")])
    effect, se = remembered(dml_on_splines)(x, dose, y, scored_doses(dose))
    errors = effect - true_effect(sample)
    return np.sqrt(np.mean(errors**2)), np.mean(np.abs(errors) <= 1.96 * se)


def engine_error(sample: Sample) -> tuple[float, float]:
    """The root mean squared error of the default fit, and the share of doses that it covers."""
    curves = ce.fit_curves(
        sample.data, outcome="y", dose="dose", features=sample.features, **sample.options
    )
    found, truth = curves.response(scored_doses(sample.data["dose"])[1:]), true_effect(sample)
    covered = (found["low"] <= truth) & (truth <= found["high"])
    return np.sqrt(np.mean((found["effect"] - truth) ** 2)), covered.mean()


def measure(simulate: Callable[[int], Sample], runs: int, remembered) -> dict[str, float]:
    """Means over replications. The largest scenarios get a third as many."""
    rows = len(simulate(0).data)
    runs = runs if rows < 30_000 else max(runs // 3, 1)
    samples = map(simulate, range(runs))
    figures = [
        (*engine_error(s), *dml_error(s, remembered), recipe_error(s, remembered)) for s in samples
    ]
    error, coverage, dml, dml_coverage, recipe = np.mean(figures, axis=0)
    return {
        "Rows": rows,
        "Runs": runs,
        "Error": error,
        "Over DML's": error / dml,
        "Over the recipe's": error / recipe,
        "Coverage, %": 100 * coverage,
        "DML's coverage, %": 100 * dml_coverage,
    }


def report(
    title: str, scenarios: Mapping[str, Callable[[int], Sample]], runs: int, remembered
) -> None:
    rows = {name: measure(simulate, runs, remembered) for name, simulate in scenarios.items()}
    table = pd.DataFrame.from_dict(rows, orient="index")
    ratios, coverages = table.filter(like="Over"), table.filter(like="%")
    table.loc["Mean (geometric for ratios)"] = pd.concat(
        [np.exp(np.log(ratios).mean()), coverages.mean()]
    )
    table.loc["Worst"] = pd.concat([ratios.max(), coverages.min()])
    show(title, table)

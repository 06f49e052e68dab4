"""Curve error beside the recipe's, and how often the band holds the truth."""

import numpy as np

import causal_engine as ce
from benchmarks.curves.recipe import michaelis_menten, textbook


def scored_doses(dose):
    """The lowest dose, from which effects are measured, then the doses at which they are scored."""
    levels = np.unique(dose)
    if len(levels) <= 10:
        return levels
    low, high = np.quantile(dose, [0.02, 0.98])
    return np.append(levels[0], np.linspace(low, high, 26)[1:])


def true_effect(sample):
    truth = sample.truth(scored_doses(sample.data["dose"]))
    return truth[1:] - truth[0]


def recipe_error(sample):
    """Measured from the lowest dose too, which forgives the recipe its guess at dose zero."""
    data = sample.data
    found = textbook(*(data[c].to_numpy(float) for c in (sample.features, "dose", "y")))
    curve = michaelis_menten(scored_doses(data["dose"]), *found)
    return np.sqrt(np.mean((curve[1:] - curve[0] - true_effect(sample)) ** 2))


def engine_error(sample):
    """The root mean squared error of the default fit, and the share of doses that it covers."""
    curves = ce.fit_curves(
        sample.data, outcome="y", dose="dose", features=sample.features, **sample.options
    )
    found, truth = curves.response(scored_doses(sample.data["dose"])[1:]), true_effect(sample)
    covered = (found["low"] <= truth) & (truth <= found["high"])
    return np.sqrt(np.mean((found["effect"] - truth) ** 2)), covered.mean()


def report(scenarios, replications):
    """Print a row for each scenario. The largest get a third of the replications."""
    print("| Scenario | Rows | Runs | Error | Recipe's error | Ratio | Coverage |")
    print("|---|---:|---:|---:|---:|---:|---:|")
    ratios, coverages = [], []
    for name, simulate in scenarios.items():
        rows = len(simulate(0).data)
        runs = replications if rows < 30_000 else max(replications // 3, 1)
        samples = map(simulate, range(runs))
        error, coverage, recipe = np.mean([(*engine_error(s), recipe_error(s)) for s in samples], 0)
        ratios.append(error / recipe)
        coverages.append(coverage)
        figures = f"{error:.3g} | {recipe:.3g} | {ratios[-1]:.3f} | {coverage:.1%}"
        print(f"| {name} | {rows:,} | {runs} | {figures} |", flush=True)
    print(
        f"\nRatio: geometric mean {np.exp(np.mean(np.log(ratios))):.3f}, worst {max(ratios):.3f}. "
        f"Coverage: mean {np.mean(coverages):.1%}, worst {min(coverages):.1%}.\n"
    )

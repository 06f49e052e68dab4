"""The time to fit many small items, beside the recipe's."""

from time import perf_counter

import pandas as pd

import causal_engine as ce
from benchmarks.curves.recipe import textbook
from benchmarks.curves.scenarios import Scenario, priced

CATALOGUES = {
    "Spend": Scenario(500),
    "Prices and counts": priced(500, 20, lambda ratio: ratio**-2.0),
}


def catalogue(simulate, items):
    samples = [simulate(seed) for seed in range(items)]
    return pd.concat(s.data.assign(item=k) for k, s in enumerate(samples)), samples[0].features


def run_engine(data, features):
    ce.fit_curves(data, outcome="y", dose="dose", features=features, by="item").parameters()


def run_recipe(data, features):
    for _, rows in data.groupby("item"):
        textbook(*(rows[columns].to_numpy(float) for columns in (features, "dose", "y")))


def seconds(run, data, features, repeats=3):
    """The best wall-clock time of a few runs."""
    times = []
    for _ in range(repeats):
        start = perf_counter()
        run(data, features)
        times.append(perf_counter() - start)
    return min(times)


def report(items=200):
    print(
        f"| {items} items x 500 rows | Seconds | Recipe's seconds | Ratio |\n|---|---:|---:|---:|"
    )
    for name, simulate in CATALOGUES.items():
        data, features = catalogue(simulate, items)
        ours, theirs = (seconds(run, data, features) for run in (run_engine, run_recipe))
        print(f"| {name} | {ours:.2f} | {theirs:.2f} | {ours / theirs:.2f} |", flush=True)
    print()

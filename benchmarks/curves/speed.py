"""The time to fit many small items, beside the recipe's."""

from functools import partial

import pandas as pd

import causal_engine as ce
from benchmarks.curves.recipe import textbook
from benchmarks.curves.scenarios import Scenario, priced
from benchmarks.measuring import show, timed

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


def report(items: int = 200) -> None:
    rows = {}
    for name, simulate in CATALOGUES.items():
        given = catalogue(simulate, items)
        ours, theirs = (timed(partial(run, *given), runs=3)[0] for run in (run_engine, run_recipe))
        rows[name] = {"Seconds": ours, "Recipe's seconds": theirs, "Ratio": ours / theirs}
    show(f"{items} items x 500 rows", pd.DataFrame.from_dict(rows, orient="index"))

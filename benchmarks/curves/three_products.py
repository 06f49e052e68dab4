"""Three products that share a budget, with a known best plan."""

from functools import partial

import numpy as np
import pandas as pd

import causal_engine as ce
from benchmarks.curves.recipe import michaelis_menten, textbook
from benchmarks.measuring import show

ALPHAS = pd.Series({"A": 2.0, "B": 0.5, "C": 4.0})
HALF, BUDGET = 5_000, 12_240
BEST_ORDERS = michaelis_menten(np.array([4_146, 160, 7_934]), ALPHAS, HALF).sum()  # 3.3758
FEATURES = ["x1", "x2", "x3", "x4"]


def simulate(seed, rows=100_000):
    random, parts = np.random.default_rng(seed), []
    for product, alpha in ALPHAS.items():
        x, dose = random.random((rows, 4)), np.linspace(200, 10_000, rows)
        usual = np.sin(np.pi * x[:, 0]) + 2 * (x[:, 1] - 0.5) ** 2 + x[:, 2] * x[:, 3]
        orders = usual + michaelis_menten(dose, alpha, HALF) + random.normal(0, 0.5, rows)
        parts.append(
            pd.DataFrame(x, columns=FEATURES).assign(product=product, dose=dose, orders=orders)
        )
    return pd.concat(parts, ignore_index=True)


def fit(data, method):
    return ce.fit_curves(
        data,
        outcome="orders",
        dose="dose",
        features=FEATURES,
        by="product",
        shape="michaelis_menten",
        method=method,
    )


def orders_lost(curves):
    """The share of the true orders that a plan made from these curves gives up."""
    limits = pd.DataFrame({"item": ALPHAS.index, "min": 160, "max": 12_000})
    doses = ce.allocate(curves, BUDGET, limits).table["dose"]
    return 1 - michaelis_menten(doses, ALPHAS, HALF).sum() / BEST_ORDERS


def by_recipe(data):
    found = {
        product: textbook(*(rows[columns].to_numpy() for columns in (FEATURES, "dose", "orders")))
        for product, rows in data.groupby("product")
    }
    table = pd.DataFrame(found, index=["alpha", "lambda"]).T.rename_axis("item")
    return table["alpha"], orders_lost(table.assign(shape="michaelis_menten").reset_index())


def by_engine(data, method):
    curves = fit(data, method)
    return curves.parameters()["alpha"], orders_lost(curves)


def report(seeds: int = 5) -> None:
    ways = {
        "method=auto": partial(by_engine, method="auto"),
        "method=s": partial(by_engine, method="s"),
        "Textbook recipe": by_recipe,
    }
    rows = {}
    for name, way in ways.items():
        alphas, lost = zip(*(way(simulate(seed)) for seed in range(seeds)), strict=True)
        alphas = pd.DataFrame(alphas)
        errors = (alphas / ALPHAS - 1).abs().median()
        rows[name] = {
            "Alphas (2, 0.5, 4)": " / ".join(f"{alpha:.3f}" for alpha in alphas.median()),
            "Errors in alpha": " / ".join(f"{error:.1%}" for error in errors),
            "Orders lost": f"{np.median(lost):.4%}",
        }
    show(f"Three products, medians of {seeds} seeds", pd.DataFrame.from_dict(rows, orient="index"))

"""Fits on public data, from the folder that CAUSAL_DATA names."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

import causal_engine as ce
from benchmarks.measuring import show

ICE_CREAM = {"outcome": "sales", "dose": "price", "features": ["temp", "weekday", "cost"]}
JUICE = {"outcome": "sales", "dose": "price", "features": ["feat"], "by": "brand"}
FITS = [
    ("overtime.csv", {"outcome": "Income", "dose": "Overtime", "features": ["Sense of duty"]}),
    ("oj.csv", {**JUICE, "shape": "constant_elasticity"}),
    ("oj.csv", JUICE),
    ("ice_cream_sales.csv", ICE_CREAM),
    ("ice_cream_sales_rnd.csv", {**ICE_CREAM, "randomised": True}),
    (
        "daily_restaurant_sales.csv",
        {
            "outcome": "sales",
            "dose": "discounts",
            "features": ["day", "is_holiday", "competitors_price"],
            "by": "rest_id",
        },
    ),
]


def slope(curves, item, doses):
    """The curve's rise for a unit of dose, from the 10th percentile of `doses` to the 90th."""
    ends = np.quantile(doses, [0.1, 0.9])
    return np.diff(curves.response(ends, item)["effect"])[0] / np.diff(ends)[0]


def report() -> None:
    if "CAUSAL_DATA" not in os.environ:
        print("Skipped: CAUSAL_DATA does not name the folder of public data sets.\n")
        return
    found = {}
    for name, options in FITS:
        data = pd.read_csv(Path(os.environ["CAUSAL_DATA"]) / name)
        curves, shape = ce.fit_curves(data, **options), options.get("shape", "auto")
        for item, row in curves.parameters().iterrows():
            rows = data[data[options["by"]] == item] if "by" in options else data
            found[f"{name}, {item}, shape={shape}"] = {
                "Best shape": row["shape"],
                "Slope, 10th to 90th percentile": slope(curves, item, rows[options["dose"]]),
                **row[["elasticity", "elasticity_low", "elasticity_high"]],
            }
    show("Public data", pd.DataFrame.from_dict(found, orient="index"))

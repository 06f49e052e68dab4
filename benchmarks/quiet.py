"""How often a clean table gets a warning or a question: `python -m benchmarks.quiet [TABLES]`.

Each table meets its job's assumptions and has the spare columns that real exports have. Some are
confounded by their features, as users' tables are. At most 5% may be troubled.
"""

import sys
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import expit

import causal_engine as ce

TARGET = 0.05


def campaign(random: Generator) -> Any:
    count, randomised = int(random.choice([600, 1_500, 4_000])), random.random() < 0.5
    age, orders = random.integers(18, 80, count), random.poisson(3, count)
    before = random.lognormal(3.5, 0.6, count).round(2)
    region = random.integers(4, size=count)
    lean = (0.4 * np.log(before / 33) + 0.01 * (age - 50)) * (not randomised)
    sent = random.random(count) < expit(random.uniform(-0.5, 1.5) + lean)
    level = 10 + 0.3 * before + orders + region + sent * (2 + 0.05 * (age - 50))
    sales = level + random.normal(0, 8, count)
    data = pd.DataFrame(
        {
            "Customer": [f"C{k:05}" for k in range(count)],
            "Age": age,
            "Orders before": orders,
            "Spend before": before,
            "Region": np.array(["North", "East", "South", "West"])[region],
            "Age band": pd.cut(age, [0, 30, 45, 60, 99]).astype(str),
            "Joined": random.choice(pd.date_range("2020-01-01", periods=1_400), count),
            "Newsletter": np.where(random.random(count) < expit((age - 50) / 20), "Y", "N"),
            "Tier": 1 + (random.random(count) < before / 100) + (random.random(count) < orders / 9),
            "Branch": random.integers(101, 130, count),
            "Offer": np.where(sent, "Coupon", "None"),
            "Visits after": random.poisson(0.05 * np.maximum(sales, 0)),
            "Sales": sales.round(2) if random.random() < 0.7 else (sales > 30) * 1,
        }
    )
    features = ["Age", "Orders before", "Spend before", "Region"]
    return ce.fit_uplift(
        data, outcome="Sales", treatment="Offer", features=features, randomised=randomised
    )


def _weeks(random: Generator, series: int) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """A row for each series and week, with each row's series and its season."""
    count = int(random.choice([78, 104, 156]))
    which, week = np.divmod(np.arange(series * count), count)
    days = pd.date_range("2023-01-02", periods=count, freq="7D")[week]
    forms = (days, days.strftime("%G-W%V"), week + 1)
    table = pd.DataFrame(
        {"Week": forms[random.integers(3)], "Quarter": "Q" + days.quarter.astype(str)}
    )
    return table, which, np.sin(2 * np.pi * week / 52.18 + random.uniform(0, 6))


def budget(random: Generator) -> Any:
    data, item, season = _weeks(random, int(random.integers(1, 5)))
    spend = (800 * (1 + 0.15 * season) * random.uniform(0.3, 1.7, len(data))).round()
    mean = 200 + 50 * item + 30 * season + 250 * spend / (900 + spend)
    data = data.assign(Product=[f"P{k}" for k in item], Spend=spend, Orders=random.poisson(mean))
    return ce.fit_curves(data, outcome="Orders", dose="Spend", features=["Week"], by="Product")


def pricing(random: Generator) -> Any:
    data, item, season = _weeks(random, int(random.integers(1, 5)))
    usual = 2.0 + item
    price = (usual * (1 + 0.03 * season + random.uniform(-0.15, 0.15, len(data)))).round(2)
    noise = random.normal(0, 0.06, len(data))
    units = random.poisson(
        400 * (price / usual) ** -random.uniform(1.3, 3) * np.exp(0.2 * season + noise)
    )
    data = data.assign(Product=[f"P{k}" for k in item], Price=price, Units=units)
    data["Revenue"] = (price * units).round(2)
    return ce.fit_curves(data, outcome="Units", dose="Price", features=["Week"], by="Product")


def mix(random: Generator) -> Any:
    data, _, season = _weeks(random, 1)
    channels, sales = ["TV", "Search", "Social"], 20_000 + 2_000 * season
    for channel, decay in zip(channels, (0.6, 0.1, 0.3), strict=True):
        data[channel] = (2_000 * random.gamma(3, 1 / 3, len(data))).round()
        stock = data[channel].ewm(alpha=1 - decay).mean().to_numpy()
        sales = sales + random.uniform(5_000, 9_000) * stock / (2_500 + stock)
    data["Sales"] = (sales + random.normal(0, 400, len(data))).round()
    return ce.fit_mix(data, outcome="Sales", channels=channels, time="Week")


def launch(random: Generator) -> Any:
    stores = int(random.integers(15, 40))
    data, store, season = _weeks(random, stores)
    week = np.arange(len(data)) % (len(data) // stores)
    live = (store < random.integers(3, 8)) & (week > week.max() - 12)
    level = random.lognormal(7, 0.3, stores)[store] * (1 + 0.1 * season) * (1 + 0.05 * live)
    sales = (level * random.lognormal(0, 0.04, len(data))).round()
    data = data.assign(Store=101 + store, Live=live, Sales=sales)
    return ce.fit_launch(data, outcome="Sales", treatment="Live", unit="Store", time="Week")


JOBS = (campaign, budget, pricing, mix, launch)


def troubles(job: Callable[[Generator], Any], seed: int) -> list[str]:
    """The warnings, or the question, that one table gets."""
    try:
        findings = job(np.random.default_rng(seed)).findings
    except ce.InputError as error:
        findings = [error.finding]
    return [finding.message for finding in findings if finding.severity != "note"]


def main(tables: int = 200, first: int = 0) -> None:
    """Print what was said, and how many tables of each job it was said of."""
    troubled = Counter[str]()
    for seed in range(first, first + tables):
        job = JOBS[seed % len(JOBS)]
        if said := troubles(job, seed):
            troubled[job.__name__] += 1
            print(f"{job.__name__} {seed}: {' | '.join(said)}")
    print(", ".join(f"{job.__name__} {troubled[job.__name__]}" for job in JOBS))
    print(f"{troubled.total()} of {tables} tables were troubled; the target is {TARGET:.0%}.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

"""Each job as it is asked through each interface, on tables of any size and several shapes.

No estimator was designed on these tables.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

import causal_engine as ce
from benchmarks.speed.inputs import customers

PLAIN = "plain"
PREVIOUS = object()  # stands for the result of the formula before
_WEEKS = 104


@dataclass(frozen=True)
class Task:
    """One question: in Python, as formulas (or their commands), and as a template's Setup."""

    python: Callable[[], object]
    formulas: Mapping[str, Mapping[str, object]]
    template: str
    data: pd.DataFrame
    setup: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Job:
    """`make(size, shape)` gives its task. Sizes count `what`."""

    make: Callable[[int, str], Task]
    what: str
    smallest: int
    largest: int
    shapes: tuple[str, ...]

    @property
    def sizes(self) -> list[int]:
        return [int(float(f"{n:.2g}") + 0.5) for n in np.geomspace(self.smallest, self.largest, 5)]


def _campaign(rows: int, shape: str) -> tuple[pd.DataFrame, dict[str, str]]:
    random = np.random.default_rng(1)
    data = customers(rows, 60 if shape == "60 features" else 10)
    treated = data["offer"] == "Coupon"
    if shape == "rare conversions":
        chance = 0.006 * np.exp(0.5 * data["x2"]) * (1 + treated * (data["x1"] > 0))
        data["spend"] = (random.random(rows) < chance).astype(float)
    if shape == "many zeros":
        buys = random.random(rows) < 0.05 + 0.03 * treated
        data["spend"] = (buys * data["spend"] * random.lognormal(size=rows)).round(2)
    if shape == "five arms":
        data.loc[treated, "offer"] = random.choice(list("ABCD"), treated.sum())
    if shape == "many categories":
        for column, count in (("x6", 12), ("x7", 60), ("x8", 400)):
            data[column] = [f"{column} kind {k}" for k in random.integers(count, size=rows)]
    study = {"outcome": "spend", "treatment": "offer", "features": ",".join(data.columns[:-2])}
    if shape == "text IDs":
        data["id"] = [f"C-{k:x}" for k in random.permutation(rows) + 10**7]
    return data, study


def effect(rows: int, shape: str) -> Task:
    data, study = _campaign(rows, shape)
    formulas = {"CAUSAL_EFFECT": {"data": data, **study}}
    return Task(lambda: ce.fit_uplift(data, **study).effects(), formulas, "campaign", data, study)


def uplift(rows: int, shape: str) -> Task:
    data, study = _campaign(rows, shape)
    named = {"keep": "id"} if "id" in data else {}
    money = {"value": 100.0 if shape == "rare conversions" else 1.0, "budget": rows / 8}

    def python() -> object:
        return ce.assign(ce.fit_uplift(data, **study).table(scores=True), costs=0.5, **money).table

    formulas = {
        "CAUSAL_UPLIFT": {"data": data, **study, "scores": "yes", **named},
        "CAUSAL_ASSIGN": {"gains": PREVIOUS, "costs": 0.5, **money, **named},
    }
    setup = study | money | {"cost": 0.5, "id": named.get("keep")}
    return Task(python, formulas, "campaign", data, setup)


def orders(rows: int, shape: str) -> Task:
    random = np.random.default_rng(2)
    elapsed = pd.to_timedelta(random.integers(0, 600 * 1440, rows), "min")
    log = pd.DataFrame(
        {
            "account": random.integers(rows // 8, size=rows) + 1e5,
            "date": pd.Timestamp("2025-01-01") + elapsed,
            "amount": random.gamma(2, 20, rows).round(2),
        }
    )
    if shape == "text IDs":
        log["account"] = log["account"].map("C-{:.0f}".format)
    if shape == "dates as text":
        log["date"] = log["date"].dt.strftime("%d/%m/%Y %H:%M")
    mailed = log[["account"]].drop_duplicates().sample(frac=0.4, random_state=0)
    names = {"id": "account", "time": "date", "start": "2026-07-01", "end": "2026-07-30"}
    names |= {"contacts": mailed.reset_index(drop=True)}
    formulas = {"CAUSAL_CUSTOMERS": {"orders": log, "amount": "amount", **names}}
    setup = names | {"outcome": "amount"}
    return Task(
        lambda: ce.customers(log, amount="amount", **names), formulas, "campaign", log, setup
    )


def _panel(name: str, count: int, shape: str) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """A row for each of `count` things and each period, with the thing's number and a season."""
    length, step = (7 * _WEEKS, "D") if shape == "daily" else (_WEEKS, "7D")
    which, period = np.divmod(np.arange(count * length), length)
    dates = pd.date_range("2024-01-01", periods=length, freq=step)
    dates = dates.strftime("%d/%m/%Y") if shape == "dates as text" else dates
    table = pd.DataFrame({name: [f"{name} {k}" for k in which], "date": dates[period]})
    return table, which, np.sin(4 * np.pi * period / length)


def _curves(data: pd.DataFrame, dose: str, template: str, plan: dict[str, object]) -> Task:
    study = {"outcome": "units", "dose": dose, "features": "weather", "by": "product"}
    formulas = {
        "CAUSAL_CURVES": {"data": data, **study},
        "CAUSAL_ALLOCATE": {"curves": PREVIOUS, **plan},
    }
    setup = study | {name: value for name, value in plan.items() if value != "price"}
    return Task(
        lambda: ce.allocate(ce.fit_curves(data, **study), **plan).table,
        *(formulas, template, data, setup),
    )


def spend(items: int, shape: str) -> Task:
    random = np.random.default_rng(3)
    data, item, season = _panel("product", items, shape)
    weather, noise = random.normal(size=(2, len(data)))
    money = np.exp(4 + 0.2 * weather + random.normal(0, 0.5, len(data)))
    money *= random.random(len(data)) < (0.3 if shape == "many zeros" else 1)
    lift = random.uniform(20, 60, items)[item] * money / (60 + money)
    units = 100 + 10 * season + 4 * weather + lift + 3 * noise
    data = data.assign(weather=weather.round(2), spend=money.round(2), units=units.round())
    return _curves(data, "spend", "budget", {"budget": round(money.mean() * items), "value": 8.0})


def prices(items: int, shape: str) -> Task:
    random = np.random.default_rng(4)
    data, item, season = _panel("product", items, shape)
    weather, noise = random.normal(size=(2, len(data)))
    cut = random.choice([0.05, 0.1, 0.2, 0.3], len(data))
    cut *= random.random(len(data)) < (0.2 if shape == "promotions" else 0.6)
    log_units = (
        5 + 0.1 * (season + weather + noise) - random.uniform(2, 3, items)[item] * np.log1p(-cut)
    )
    if shape in ("rivals", "promotions"):
        pull = pd.Series(np.exp(log_units))
        log_units -= 0.7 * np.log(pull.groupby(data["date"]).transform("mean").to_numpy() / 150)
    price = (random.uniform(2, 4, items)[item] * (1 - cut)).round(2)
    data = data.assign(weather=weather.round(2), price=price, units=np.exp(log_units).round())
    if shape == "promotions":
        plan = {"dose_is": "discount_share", "value": 3.0, "unit_cost": 0.5, "periods": 13}
        data = data.drop(columns="price").assign(discount=cut)
        return _curves(data, "discount", "budget", plan | {"budget": 100.0 * items})
    return _curves(data, "price", "pricing", {"dose_is": "price", "unit_cost": 1.3, "step": 0.01})


def mix(regions: int, shape: str) -> Task:
    random = np.random.default_rng(5)
    data, region, season = _panel("region", regions, shape)
    sales = 1000 + 100 * season + random.normal(0, 30, len(data))
    channels = [f"channel {k}" for k in range(12 if shape == "12 channels" else 4)]
    size = random.uniform(0.5, 2, regions)[region]
    for name in channels:
        money = random.gamma(3, 15, len(data))
        money *= random.random(len(data)) < (0.3 if shape == "many zeros" else 1)
        carried = pd.Series(money).groupby(region).ewm(alpha=0.6).mean().to_numpy()
        sales += random.uniform(50, 150) * carried / (50 + carried)
        data[name] = (size * money).round(2)
    data["sales"] = (size * sales).round(2)
    study = {"outcome": "sales", "channels": ",".join(channels), "time": "date"}
    study |= {"unit": "region"} if regions > 1 else {}
    formulas = {"CAUSAL_MIX": {"data": data, **study}}
    return Task(lambda: ce.fit_mix(data, **study).returns(), formulas, "mix", data, study)


def launch(stores: int, shape: str) -> Task:
    random = np.random.default_rng(6)
    data, store, season = _panel("store", stores, shape)
    elapsed = data.groupby("store").cumcount().to_numpy() / (len(data) / stores)
    start = 0.85 - (0.02 * (store // 5 % 12) if shape == "12 waves" else 0)
    live = (store % 5 == 0) & (elapsed >= start)
    level = (
        7 + random.normal(0, 0.4, stores)[store] + random.normal(0.1, 0.05, stores)[store] * season
    )
    sales = np.exp(level + 0.05 * live + random.normal(0, 0.05, len(data))).round(2)
    data = data.assign(live=np.where(live, "yes", "no"), sales=sales)
    study = {"outcome": "sales", "treatment": "live", "unit": "store", "time": "date"}
    formulas = {"CAUSAL_LAUNCH": {"data": data, **study}}
    return Task(lambda: ce.fit_launch(data, **study).effects(), formulas, "launch", data, study)


JOBS = {
    "effect": Job(
        effect, "rows", 500, 128_000, ("rare conversions", "many categories", "60 features")
    ),
    "uplift": Job(uplift, "rows", 500, 128_000, ("many zeros", "five arms", "text IDs")),
    "customers": Job(orders, "orders", 2_000, 500_000, ("text IDs", "dates as text")),
    "spend": Job(spend, "items", 2, 320, ("many zeros", "dates as text", "daily")),
    "prices": Job(prices, "items", 2, 320, ("rivals", "promotions")),
    "mix": Job(mix, "regions", 1, 16, ("many zeros", "12 channels", "dates as text")),
    "launch": Job(launch, "stores", 10, 2_500, ("12 waves", "dates as text", "daily")),
}

"""Simulated histories with known curves, on which a plan's true gain can be worked out."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

SHAPES = {
    "saturating": lambda x, half: x / (half + x),
    "root": lambda x, half: 0.5 * np.sqrt(x / half),
    "levelling": lambda x, half: 1 - np.exp(-0.7 * x / half),
    "s_curve": lambda x, half: x**2.5 / (half**2.5 + x**2.5),
}
DEMANDS = {
    "constant": lambda price, elasticity: price**elasticity,
    "logit": lambda price, elasticity: np.exp(elasticity * (price - 1)),
    "linear": lambda price, elasticity: np.maximum(1 + elasticity * (price - 1), 0.05),
}


@dataclass(frozen=True)
class Case:
    """A history, how to fit and plan on it, and the true gain of a plan's table."""

    data: pd.DataFrame
    fit: dict
    plan: dict
    gain: Callable[[pd.DataFrame], float]


@dataclass(frozen=True)
class Spend:
    """Items whose returns differ by `spread` and sizes by `sizes`, both in logs.

    `noise` is a period's, as a share of the effect of the usual spend. `duds` do nothing.
    """

    items: int
    rows: int
    spread: float
    noise: float
    sizes: float = 0.0
    bends: float = 0.0
    duds: float = 0.0
    shape: str = "saturating"
    budget: float = 1.0
    weekly: bool = False
    options: dict = field(default_factory=dict)

    def __call__(self, rng):
        size = np.exp(self.sizes * rng.normal(size=(self.items, 1)))
        most = 400 * size * np.exp(self.spread * rng.normal(size=(self.items, 1)))
        most *= rng.random((self.items, 1)) >= self.duds
        half = 1000 * size * np.exp(self.bends * rng.normal(size=(self.items, 1)))

        def curve(spend):
            return most * SHAPES[self.shape](spend, half)

        spend = 1000 * size * rng.uniform(0.4, 1.6, (self.items, self.rows))
        level = 1000 * size * (1 + 0.05 * self.weekly * np.sin(np.arange(self.rows) / 8.3))
        sold = level + curve(spend) + 200 * size * self.noise * rng.normal(size=spend.shape)

        def gain(table):
            new, old = (_by_number(table[name], self.items) for name in ("dose", "current"))
            return float(np.nansum(curve(new) - curve(old)))

        data, fit = _table(spend, sold, self.weekly)
        today = spend[:, -52:].mean(axis=1).sum() if self.weekly else spend.mean(axis=1).sum()
        budget = "current" if self.budget == 1 else self.budget * today
        return Case(data, fit, {"budget": budget} | self.options, gain)


@dataclass(frozen=True)
class Prices:
    """Elasticities around -2.2 at the usual price, which is near the best. `noise` is in logs."""

    items: int
    rows: int
    spread: float
    noise: float
    demand: str = "constant"

    def __call__(self, rng):
        elasticity = -2.2 + self.spread * rng.normal(size=(self.items, 1))
        size = 500 * np.exp(0.5 * rng.normal(size=(self.items, 1)))

        def units(price):
            return size * DEMANDS[self.demand](price / 3.6, elasticity)

        def profit(price):
            return ((price - 2) * units(price)).mean(axis=1, keepdims=True)

        price = np.round(3.6 * rng.uniform(0.8, 1.2, (self.items, self.rows)), 2)
        errors = self.noise * rng.normal(size=price.shape) - self.noise**2 / 2

        def gain(table):
            moved = _by_number(table["as_today"], self.items) == 0
            return float(
                ((profit(_by_number(table["dose"], self.items)) - profit(price))[moved]).sum()
            )

        data, fit = _table(price, units(price) * np.exp(errors), weekly=False)
        return Case(data, fit, {"dose_is": "price", "unit_cost": 2}, gain)


@dataclass(frozen=True)
class Flights:
    """Television on an S-curve, on air in a quarter of the weeks, beside always-on channels."""

    items: int
    noise: float

    def __call__(self, rng):
        most = 500 * np.exp(0.3 * rng.normal(size=(self.items, 1)))
        aired = np.arange(self.items)[:, None] < self.items / 2

        def curve(spend):
            shapes = SHAPES["s_curve"](spend, 3000), SHAPES["saturating"](spend, 2000)
            return most * np.where(aired, *shapes)

        shape = (self.items, 104)
        flights = (rng.random(shape) < 0.25) * rng.uniform(1500, 7000, shape)
        spend = np.where(aired, flights, rng.uniform(400, 1800, shape))
        sold = 1000 + curve(spend) + 200 * self.noise * rng.normal(size=shape)

        def gain(table):
            depth, share, old, kept = (
                _by_number(table[name], self.items)
                for name in ("depth", "periods_on", "current", "as_today")
            )
            today = np.where(aired, curve(spend[:, -52:]).mean(axis=1, keepdims=True), curve(old))
            return float((share * curve(depth) - today)[kept == 0].sum())

        return Case(*_table(spend, sold, weekly=True), {"budget": "current"}, gain)


# The first group shaped the method. The second was written before its last changes, and run after.
DESIGN = {
    "30 alike products": Spend(30, 30, 0.0, 0.2),
    "20 noisy regions": Spend(20, 52, 0.3, 0.5, sizes=0.6),
    "4 noisy items": Spend(4, 52, 0.3, 0.5),
    "4 clear items": Spend(4, 104, 0.5, 0.08, bends=0.5),
    "12 items, a third useless": Spend(12, 52, 0.3, 0.3, sizes=0.4, duds=0.33),
    "10 items, budget up 30%": Spend(10, 52, 0.15, 0.4, bends=0.3, budget=1.3),
    "8 prices": Prices(8, 52, 0.4, 0.15),
    "15 nearly alike prices": Prices(15, 40, 0.1, 0.2),
    "15 weekly regions, root curves": Spend(15, 104, 0.25, 0.45, 0.8, shape="root", weekly=True),
    "6 alike S-curves": Spend(6, 80, 0.0, 0.25, shape="s_curve"),
    "25 items, budget cut 15%": Spend(25, 40, 0.5, 0.6, 0.3, 0.4, shape="levelling", budget=0.85),
    "2 items, mostly noise": Spend(2, 60, 0.2, 0.8),
    "5 prices, well measured": Prices(5, 104, 0.5, 0.08),
    "20 prices, two years": Prices(20, 104, 0.3, 0.15),
    "4 channels with flights": Flights(4, 0.2),
}
HELD_BACK = {
    "25 alike prices, logit demand": Prices(25, 36, 0.05, 0.18, "logit"),
    "12 prices, linear demand": Prices(12, 60, 0.3, 0.15, "linear"),
    "10 nearly alike prices, short": Prices(10, 30, 0.15, 0.15),
    "16 items, half useless": Spend(16, 60, 0.2, 0.35, 0.5, duds=0.5, shape="levelling"),
    "9 alike regions, root curves": Spend(9, 70, 0.0, 0.3, sizes=0.5, shape="root"),
    "14 S-curves, budget up 20%": Spend(14, 45, 0.35, 0.3, bends=0.3, shape="s_curve", budget=1.2),
}


def _table(dose, outcome, weekly):
    items, rows = dose.shape
    columns = {
        "item": np.repeat(np.arange(items), rows),
        "dose": dose.ravel(),
        "y": outcome.ravel(),
    }
    if weekly:
        columns["week"] = np.tile(pd.date_range("2024-01-01", periods=rows, freq="7D"), items)
    fit = {"outcome": "y", "dose": "dose", "by": "item", "features": ["week"] * weekly}
    # About one table in a thousand seems by chance to have an order, and is asked about it.
    return pd.DataFrame(columns), fit if weekly else fit | {"time": "none"}


def _by_number(column, items):
    return column.reindex(range(items)).to_numpy(dtype=float)[:, None]

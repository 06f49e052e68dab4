"""Made-up launches, in simulated panels and in real ones, whose true effect is known.

The method was shaped on DESIGN. HELD_BACK is only scored.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from zlib import crc32

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from benchmarks.uplift.public import folder

LIFT = 0.05


@dataclass(frozen=True)
class Case:
    """Outcomes without the launch and the launch's effects, a row a unit and a column a period."""

    untouched: np.ndarray
    live: np.ndarray
    effects: np.ndarray

    @property
    def truth(self) -> float:
        return float(self.effects[self.live].mean())

    @property
    def scale(self) -> float:
        return float(self.untouched[self.live].mean())

    def table(self) -> pd.DataFrame:
        unit, period = np.indices(self.live.shape).reshape(2, -1)
        sales = (self.untouched + self.effects).ravel()
        live = self.live.ravel().astype(int)
        return pd.DataFrame({"Store": unit, "Period": period + 1, "Live": live, "Sales": sales})


def launched(untouched, changed, starts, lift, *, ramp=1, adds=False) -> Case:
    """The `changed` units go live at `starts`, and the lift builds up over `ramp` periods."""
    since = np.full(untouched.shape, -1)
    since[changed] = np.arange(untouched.shape[1]) - np.reshape(starts, (-1, 1))
    base = untouched.mean() if adds else untouched
    return Case(untouched, since >= 0, lift * base * np.clip((since + 1) / ramp, 0, 1))


def sticky(rng, shape, sd, rho):
    """Stationary AR(1) noise along the last axis."""
    shocks = rng.normal(0, sd, shape)
    shocks[..., 1:] *= np.sqrt(1 - rho**2)
    return lfilter([1], [1, -rho], shocks)


def chain(rng, units, periods, *, growth=0.0, factors=0.0, noise=0.05, rho=0.3, spread=0.5):
    """Log sales of stores that share a season, with each store's yearly growth and log size."""
    week = np.arange(periods)
    size, slope = rng.normal(8.5, spread, units), rng.normal(0, growth, units)
    season = 0.15 * np.sin(2 * np.pi * (week / 52 + rng.random())) + 0.08 * week / 52
    logs = size[:, None] + season + sticky(rng, periods, 0.04, 0.4) + np.outer(slope, week / 52)
    logs += rng.normal(0, factors, (units, 3)) @ sticky(rng, (3, periods), 1, 0.85)
    return logs + sticky(rng, (units, periods), noise, rho), slope, size


def top(values, count):
    return np.argsort(-values)[:count]


def parallel(rng, lift):
    logs, _, _ = chain(rng, 60, 64)
    return launched(np.exp(logs), np.arange(10), 52, lift)


def picked_for_size(rng, lift):
    logs, _, size = chain(rng, 60, 64, growth=0.04, factors=0.02)
    return launched(np.exp(logs), top(size + rng.normal(0, 0.3, 60), 10), 52, lift)


def picked_for_growth(rng, lift):
    logs, slope, _ = chain(rng, 60, 64, growth=0.12, factors=0.02)
    return launched(np.exp(logs), top(slope + rng.normal(0, 0.03, 60), 10), 52, lift)


def staggered(rng, lift):
    logs, slope, size = chain(rng, 60, 72, growth=0.08, factors=0.02)
    order = top(size + 5 * slope + rng.normal(0, 0.3, 60), 24)
    return launched(np.exp(logs), order, np.repeat([40, 50, 60], 8), lift, ramp=6)


def one_region(rng, lift):
    logs, _, _ = chain(rng, 25, 90, growth=0.06, factors=0.05, noise=0.03, spread=0.8)
    return launched(np.exp(logs), [0], 78, lift)


def short_history(rng, lift):
    logs, _, _ = chain(rng, 40, 14, growth=0.1, factors=0.03)
    return launched(np.exp(logs), np.arange(8), 8, lift)


def outlying_market(rng, lift):
    logs, _, _ = chain(rng, 30, 70, growth=0.05, factors=0.04, noise=0.03)
    logs[0] += 2 + 0.6 * (logs.mean(axis=0) - logs.mean())
    return launched(np.exp(logs), [0], 60, lift)


def adding(rng, lift):
    """Shocks and effects are the same amount in every store, whatever its size."""
    sales = rng.uniform(300, 1500, (50, 1)) + sticky(rng, 48, 60, 0.7) + 3 * np.arange(48)
    sales += sticky(rng, (50, 48), 20, 0.2)
    return launched(sales, top(sales[:, :36].mean(axis=1), 12), 36, lift, adds=True)


def wandering(rng, lift):
    logs, _, _ = chain(rng, 45, 60, noise=0.03)
    logs += rng.normal(0, 0.015, logs.shape).cumsum(axis=1)
    return launched(np.exp(logs), np.arange(6), 50, lift)


def small_counts(rng, lift):
    logs, _, _ = chain(rng, 80, 50, growth=0.1, factors=0.03)
    return launched(rng.poisson(np.exp(logs - 6.7)).astype(float), np.arange(20), 38, lift)


def own_seasons(rng, lift):
    """Months; seaside shops peak in summer and others in winter, and the seaside ones change."""
    month, seaside = np.arange(42), rng.normal(0, 1, 35)
    logs = rng.normal(10, 0.6, (35, 1)) + 0.12 * np.outer(seaside, np.cos(np.pi * month / 6))
    logs += 0.25 * (month % 12 == 11) + sticky(rng, logs.shape, 0.04, 0.4)
    return launched(np.exp(logs), top(seaside + rng.normal(0, 0.7, 35), 5), 36, lift)


def picked_after_a_dip(rng, lift):
    logs, _, _ = chain(rng, 70, 50, growth=0.03, noise=0.06, rho=0.6)
    dip = logs[:, :32].mean(axis=1) - logs[:, 32:40].mean(axis=1)
    return launched(np.exp(logs), top(dip, 10), 40, lift)


def spikes(rng, lift):
    """Heavy tails, and small stores noisier than large."""
    logs, _, size = chain(rng, 50, 56, growth=0.05, factors=0.02, noise=0.02, spread=0.7)
    logs += 0.035 * np.exp((8.5 - size[:, None]) / 2) * rng.standard_t(3, logs.shape)
    return launched(np.exp(logs), np.arange(8), 44, lift)


def one_by_one(rng, lift):
    """Each store has its own date, and the fastest growing go first."""
    logs, slope, _ = chain(rng, 40, 60, growth=0.1, factors=0.03, rho=0.5)
    order = top(slope + rng.normal(0, 0.1, 40), 6)
    return launched(np.exp(logs), order, 30 + 4 * np.arange(6), lift, ramp=4)


def one_district(rng, lift):
    """The changed stores are neighbours, and each district has its own ups and downs."""
    logs, _, _ = chain(rng, 64, 62, growth=0.03, noise=0.04)
    logs += np.repeat(sticky(rng, (8, 62), 0.03, 0.6), 8, axis=0)
    return launched(np.exp(logs), np.arange(8), 52, lift)


def random_roll_out(rng, lift):
    """Five waves in no particular order, and each store responds in its own degree."""
    logs, _, _ = chain(rng, 50, 66, growth=0.06, factors=0.02)
    case = launched(np.exp(logs), np.arange(35), np.repeat(36 + 6 * np.arange(5), 7), lift)
    return Case(case.untouched, case.live, case.effects * rng.normal(1, 0.6, (50, 1)))


def few_donors(rng, lift):
    logs, _, _ = chain(rng, 6, 80, growth=0.05, factors=0.02, noise=0.03)
    return launched(np.exp(logs), [0, 1], 68, lift)


def half_the_chain(rng, lift):
    """The larger half gets a change that adds one amount, though sales move by percentages."""
    logs, _, size = chain(rng, 160, 52, growth=0.08, factors=0.02)
    return launched(np.exp(logs), top(size + rng.normal(0, 0.5, 160), 80), 40, lift, adds=True)


def weekdays(rng, lift):
    """Days; towns have their own weekend peaks, and share the weather with their region."""
    day = np.arange(98)
    logs = rng.normal(7, 0.8, (32, 1)) + np.outer(rng.normal(0.3, 0.12, 32), day % 7 >= 5)
    logs += np.tile(sticky(rng, (4, 98), 0.06, 0.7), (8, 1)) + sticky(rng, logs.shape, 0.06, 0.2)
    return launched(np.exp(logs), [0, 1, 4], 77, lift)


def maturing(rng, lift):
    """Young stores grow fast and then level off, and the youngest are picked."""
    logs, _, _ = chain(rng, 55, 70, noise=0.04)
    age = rng.uniform(5, 200, 55)
    logs -= 0.5 * np.exp(-(age[:, None] + np.arange(70)) / 50)
    return launched(np.exp(logs), top(-age + rng.normal(0, 30, 55), 8), 54, lift)


def losing_trade(rng, lift):
    """Rivals open beside some stores at any time, and those that have lost most are picked."""
    logs, _, _ = chain(rng, 60, 64, growth=0.03, noise=0.04)
    opened = np.arange(64) >= rng.integers(5, 160, (60, 1))
    logs -= opened * rng.uniform(0.05, 0.2, (60, 1))
    lost = logs[:, :12].mean(axis=1) - logs[:, 40:52].mean(axis=1)
    return launched(np.exp(logs), top(lost, 8), 52, lift)


def long_test(rng, lift):
    """The test is as long as the history, and the stores that follow the season hardest get it."""
    logs, _, _ = chain(rng, 48, 80, growth=0.04, factors=0.015, rho=0.5)
    swing = rng.normal(0, 0.3, 48)
    logs += np.outer(swing, logs.mean(axis=0) - logs.mean())
    return launched(np.exp(logs), top(swing + rng.normal(0, 0.3, 48), 7), 40, lift, ramp=8)


def best_sellers(rng, lift):
    """Fortunes come and go, and the stores that beat last half-year by most are picked."""
    logs, _, _ = chain(rng, 70, 66, growth=0.02, factors=0.015, noise=0.03)
    logs += sticky(rng, logs.shape, 0.05, 0.9)
    rise = logs[:, 26:52].mean(axis=1) - logs[:, :26].mean(axis=1)
    return launched(np.exp(logs), top(rise, 9), 52, lift)


def managers_hunch(rng, lift):
    """Stores are picked for a growth that their short, noisy history hardly shows."""
    logs, slope, _ = chain(rng, 50, 36, growth=0.1, factors=0.02, noise=0.06)
    return launched(np.exp(logs), top(slope + rng.normal(0, 0.05, 50), 12), 26, lift)


def real_waves(name, rng, lift):
    sales = real_panel(name)
    starts = np.repeat(np.array([0.55, 0.7, 0.85]) * sales.shape[1], 4).astype(int)
    return launched(sales, rng.permutation(len(sales))[:12], starts, lift, ramp=3)


@cache
def real_panel(name: str) -> np.ndarray:
    """A public table as units by periods, without any cell that a real launch touched."""
    file, unit, time, outcome = {
        "stores": ("store_weeks_placebo", "Store", "Week", "Sales"),
        "cities": ("geo_test", "location", "date", "Y"),
        "states": ("california_prop99", "State", "Year", "PacksPerCapita"),
        "juice": ("juice_shelf", "Store", "Week", "Revenue"),
        "products": ("juice_shelf", ["Store", "Product"], "Week", "Revenue"),
    }[name]
    table = pd.read_csv(folder() / f"{file}.csv")
    if outcome == "Revenue":
        table["Revenue"] = table.Price * table.Units
    grid = table.pivot_table(outcome, unit, time, "sum").dropna(axis=1)
    grid = grid.drop(index="California", errors="ignore")
    return grid.to_numpy(float)[:, : 90 if name == "cities" else None]


def in_real_panel(name, count, before, after, rng, lift, *, pick="random"):
    panel = real_panel(name)
    first = rng.integers(panel.shape[1] - before - after + 1)
    sales = panel[:, first : first + before + after]
    logs = np.log(sales[:, :before])
    merit = {
        "random": rng.normal(size=len(sales)),
        "size": logs.mean(axis=1),
        "growth": np.polyfit(np.arange(before), logs.T, 1)[0],
        "fall": logs[:, : before // 2].mean(axis=1) - logs[:, -before // 4 :].mean(axis=1),
    }[pick]
    return launched(sales, top(merit + rng.normal(0, merit.std(), len(sales)), count), before, lift)


Kind = Callable[[np.random.Generator, float], Case]

DESIGN: dict[str, Kind] = {
    "parallel": parallel,
    "picked for size": picked_for_size,
    "picked for growth": picked_for_growth,
    "staggered": staggered,
    "one region": one_region,
    "short history": short_history,
    "outlying market": outlying_market,
    "effects that add": adding,
    "wandering": wandering,
    "real stores": partial(in_real_panel, "stores", 10, 16, 6, pick="size"),
    "real cities": partial(in_real_panel, "cities", 2, 60, 15),
    "own seasons": own_seasons,
    "one by one": one_by_one,
    "real states": partial(in_real_panel, "states", 1, 17, 8),
    "maturing": maturing,
    "picked after a dip": picked_after_a_dip,
    "losing trade": losing_trade,
    "real cities, growing": partial(in_real_panel, "cities", 4, 49, 14, pick="growth"),
    "real products": partial(in_real_panel, "products", 8, 45, 10),
}
HELD_BACK: dict[str, Kind] = {
    "small counts": small_counts,
    "spikes": spikes,
    "one district": one_district,
    "real states, growing": partial(in_real_panel, "states", 5, 17, 6, pick="growth"),
    "real juice": partial(in_real_panel, "juice", 3, 40, 10),
    "real cities, large": partial(in_real_panel, "cities", 6, 35, 21, pick="size"),
    "random roll-out": random_roll_out,
    "few donors": few_donors,
    "half the chain": half_the_chain,
    "weekdays": weekdays,
    "long test": long_test,
    "real stores, growing": partial(in_real_panel, "stores", 6, 18, 5, pick="growth"),
    "real cities, in waves": partial(real_waves, "cities"),
    "best sellers": best_sellers,
    "manager's hunch": managers_hunch,
    "real cities, falling": partial(in_real_panel, "cities", 5, 42, 21, pick="fall"),
    "real products, large": partial(in_real_panel, "products", 5, 36, 13, pick="size"),
}
KINDS = DESIGN | HELD_BACK


def draw(kind: str, run: int, lift: float = LIFT) -> Case:
    """The same panel for the same kind and run, whatever the lift."""
    return KINDS[kind](np.random.default_rng([crc32(kind.encode()), run]), lift)

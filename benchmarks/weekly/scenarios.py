"""Simulated tables by period, each with its true lasting effects.

`TUNING` shaped the method. No scenario of `HELD_BACK` led to any change in it.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.signal import lfilter

from causal_engine.arrays import Floats

Curve = Callable[[Floats], Floats]
_RUN_IN = 60  # periods before the table starts, whose doses still count
_LAG = np.arange(_RUN_IN)


def ar(random: Generator, count: int, rho: float) -> Floats:
    """An AR(1) series with a variance of 1."""
    return lfilter([np.sqrt(1 - rho**2)], [1, -rho], random.normal(size=count + 200))[200:]


def at_once(random: Generator) -> Floats:
    return np.ones(1)


def geometric(random: Generator) -> Floats:
    decay = random.uniform(0.4, 0.7)
    return (1 - decay) * decay**_LAG


def delayed(random: Generator) -> Floats:
    weights = random.uniform(0.5, 0.8) ** (_LAG - random.uniform(1, 3)) ** 2
    return weights / weights.sum()


def slow_days(random: Generator) -> Floats:
    decay = random.uniform(0.7, 0.88)
    return (1 - decay) * decay**_LAG


def borrowed(random: Generator) -> Floats:
    dip = random.uniform(0.2, 0.6) ** np.arange(random.integers(1, 5))
    return np.append(1, -random.uniform(0.3, 0.7) * dip / dip.sum())


def mixed(random: Generator) -> Floats:
    return (at_once, geometric, delayed)[random.integers(3)](random)


def weibull(random: Generator) -> Floats:
    weights = -np.diff(np.exp(-((_LAG / random.uniform(1.5, 4)) ** random.uniform(0.8, 2.2))))
    return weights / weights.sum()


def two_speeds(random: Generator) -> Floats:
    slow = random.uniform(0.3, 0.6)
    return (1 - slow) * 0.85 * 0.15**_LAG + slow * 0.25 * 0.75**_LAG


def power_tail(random: Generator) -> Floats:
    weights = (1.0 + _LAG[:14]) ** -random.uniform(1.0, 1.8)
    return weights / weights.sum()


def trickle(random: Generator) -> Floats:
    later = random.uniform(0.2, 0.45)
    return np.append(1 - later, np.full(length := random.integers(5, 11), later / length))


def three_speeds(random: Generator) -> Floats:
    decays = np.array([0.1, 0.5, 0.85])[:, None]
    return np.asarray(random.dirichlet([6, 3, 2]) @ ((1 - decays) * decays**_LAG))


def lognormal_tail(random: Generator) -> Floats:
    weights = np.exp(-(np.log((_LAG + 0.5) / 0.9) ** 2) / random.uniform(2, 3.5)) / (_LAG + 0.5)
    return weights / weights.sum()


def christmas(dates: pd.DatetimeIndex) -> Floats:
    return 1.0 * ((dates.month == 12) & (dates.day < 25))


def summer_sale_and_black_friday(dates: pd.DatetimeIndex) -> Floats:
    week = dates.isocalendar().week.to_numpy()
    return 0.6 * np.isin(week, (27, 28, 29)) + 1.2 * (week == 47)


def back_to_school(dates: pd.DatetimeIndex) -> Floats:
    days_left = 250 - dates.day_of_year.to_numpy()
    return np.where(days_left >= 0, np.clip(1 - days_left / 40, 0, 1), 0)


def late_dip(random: Generator) -> Floats:
    dip = np.array([0.2, 0.35, 0.3, 0.15])
    return np.append(1, -random.uniform(0.3, 0.6) * dip)


def varied(random: Generator, season: Floats) -> Floats:
    return np.exp(0.15 * season + 0.55 * random.normal(size=len(season)))


def sticky(random: Generator, season: Floats) -> Floats:
    return np.exp(0.15 * season + 0.55 * ar(random, len(season), 0.8))


def seasonal(random: Generator, season: Floats) -> Floats:
    return np.exp(0.45 * season + 0.4 * random.normal(size=len(season)))


def flights(random: Generator, season: Floats) -> Floats:
    on = ar(random, len(season), 0.6) > 0.3
    return on * random.uniform(0.5, 4, len(season))


def deals(random: Generator, season: Floats) -> Floats:
    return random.choice([0, 0.8, 1.6, 2.4], len(season), p=[0.64, 0.12, 0.12, 0.12])


@dataclass(frozen=True)
class Draw:
    """A table with the columns When, Item, Store, Dose and Outcome, and the truth by item."""

    data: pd.DataFrame
    truth: dict[str, Curve]  # the lasting effect from a dose of 0, for the last year


@dataclass(frozen=True)
class Scenario:
    """How doses are set, how their effects arrive, and what else moves the outcome."""

    kind: str  # "neither", "carry-over" or "borrowed"
    lags: Callable[[Generator], Floats] = at_once
    doses: Callable[[Generator, Floats], Floats] = varied
    adstock: bool = False
    hill: float = 1.0
    noise: float = 0.025  # beside a baseline of 1, and effects that reach 0.4 to 0.8
    rho: float = 0.0
    wander: float = 0.0
    peaks: float = 0.0  # of a few weeks each year
    holiday: Callable[[pd.DatetimeIndex], Floats] | None = None  # lifts both sales and doses
    multiplies: bool = False
    counts: float = 0.0  # the usual outcome, if it is a Poisson count
    periods: int = 156
    every: str = "7D"
    items: int = 4
    stores: int = 1
    missing: float = 0.0

    def draw(self, seed: int) -> Draw:
        """One table."""
        random = np.random.default_rng(seed)
        dates = pd.date_range("2021-01-04", periods=_RUN_IN + self.periods, freq=self.every)
        parts = {f"Item {k}": self._item(random, dates) for k in range(self.items)}
        data = pd.concat([rows.assign(Item=item) for item, (rows, _) in parts.items()])
        data = data[random.random(len(data)) >= self.missing].reset_index(drop=True)
        return Draw(data, {item: truth for item, (_, truth) in parts.items()})

    def _item(self, random: Generator, dates: pd.DatetimeIndex) -> tuple[pd.DataFrame, Curve]:
        years, count = np.asarray((dates - dates[0]).days / 365.25), len(dates)
        turn = 2 * np.pi * (years + random.random())
        season = np.sin(turn) + 0.4 * np.sin(2 * turn + 1)
        season += self.peaks * np.exp(60 * (np.cos(turn + 2) - 1))
        base = 1 + 0.1 * season + random.normal(0, 0.04) * (years - years.mean())
        base += self.wander * np.cumsum(random.normal(size=count))
        base += 0.08 * (dates.day_of_week > 4) * (self.every == "D")
        holiday = self.holiday(dates) if self.holiday else np.zeros(count)
        base += 0.5 * holiday
        kernel, shock = self.lags(random), ar(random, count, self.rho)
        top, half = random.uniform(0.4, 0.8), random.uniform(0.7, 2)
        scale, level = 10 ** random.uniform(2, 3.5), self.counts or 10 ** random.uniform(2.7, 3.5)

        def curve(dose: Floats) -> Floats:
            return top * dose**self.hill / (half**self.hill + dose**self.hill)

        frames, chain, heights = [], self.doses(random, season), []
        recent = years > years[-1] - 0.99
        for store in range(self.stores):
            size = np.exp(random.normal(0, 0.4)) if self.stores > 1 else 1.0
            dose = np.where(random.random(count) < 0.7, chain, self.doses(random, season))
            dose = dose if self.stores > 1 else chain
            dose = dose + 1.2 * holiday
            felt = lfilter(kernel, [1], dose if self.adstock else curve(dose))
            effect = curve(felt) if self.adstock else felt
            luck = shock if self.stores == 1 else shock + 1.5 * ar(random, count, self.rho)
            usual = size * (base + self.noise * luck)
            outcome = level * (usual * np.exp(effect) if self.multiplies else usual + effect)
            outcome = random.poisson(outcome) if self.counts else outcome.round()
            columns = {
                "When": dates,
                "Store": store,
                "Dose": (scale * dose).round(),
                "Outcome": outcome,
            }
            frames.append(pd.DataFrame(columns)[_RUN_IN:])
            heights.append(usual[recent].mean())

        def truth(dose: Floats) -> Floats:
            lasting = kernel.sum() * curve(dose / scale)
            return level * (np.mean(heights) * np.expm1(lasting) if self.multiplies else lasting)

        return pd.concat(frames), truth


NEITHER, CARRY_OVER, BORROWED = "neither", "carry-over", "borrowed"
TUNING = {
    "no lags": Scenario(NEITHER),
    "no lags, deals": Scenario(NEITHER, doses=deals),
    "no lags, sticky spend, wandering sales": Scenario(NEITHER, doses=sticky, rho=0.5, wander=0.01),
    "no lags, spend follows sharp seasons": Scenario(NEITHER, doses=seasonal, peaks=2.5),
    "no lags, 8 stores": Scenario(NEITHER, stores=8, rho=0.4, multiplies=True, items=2),
    "no lags, noisy": Scenario(NEITHER, noise=0.08),
    "no lags, noisy, one item": Scenario(NEITHER, noise=0.08, items=1, periods=104),
    "geometric adstock, noisy": Scenario(CARRY_OVER, geometric, flights, adstock=True, noise=0.08),
    "geometric lags, noisy": Scenario(CARRY_OVER, geometric, noise=0.06, rho=0.3),
    "borrowed, noisy": Scenario(BORROWED, borrowed, deals, noise=0.08),
    "geometric adstock": Scenario(CARRY_OVER, geometric, adstock=True),
    "geometric adstock, flights": Scenario(CARRY_OVER, geometric, flights, adstock=True),
    "geometric lags": Scenario(CARRY_OVER, geometric, rho=0.3),
    "two speeds": Scenario(CARRY_OVER, two_speeds, flights, rho=0.2),
    "delayed": Scenario(CARRY_OVER, delayed, flights),
    "items differ in timing": Scenario(CARRY_OVER, mixed, flights, adstock=True, rho=0.3),
    "geometric, sticky, wandering": Scenario(CARRY_OVER, geometric, sticky, rho=0.5, wander=0.01),
    "geometric, a tenth missing": Scenario(CARRY_OVER, geometric, flights, missing=0.1),
    "geometric, daily": Scenario(CARRY_OVER, slow_days, flights, periods=540, every="D", items=2),
    "a tail that falls as a power": Scenario(CARRY_OVER, power_tail, flights, rho=0.2),
    "no lags, Christmas": Scenario(NEITHER, holiday=christmas),
    "borrowed": Scenario(BORROWED, borrowed, deals),
    "borrowed, multiplying": Scenario(BORROWED, borrowed, deals, multiplies=True, rho=0.3),
    "borrowed, 8 stores": Scenario(BORROWED, borrowed, deals, stores=8, multiplies=True, items=2),
}
HELD_BACK = {
    "no lags, S-curves in flights": Scenario(NEITHER, doses=flights, hill=2.5, rho=0.2),
    "no lags, monthly": Scenario(NEITHER, periods=60, every="MS"),
    "no lags, daily counts": Scenario(NEITHER, counts=40, periods=400, every="D", multiplies=True),
    "Weibull adstock": Scenario(CARRY_OVER, weibull, flights, adstock=True, peaks=1.5),
    "a level trickle": Scenario(CARRY_OVER, trickle, flights, rho=0.1),
    "three speeds, two years": Scenario(CARRY_OVER, three_speeds, flights, periods=104, items=3),
    "a log-normal tail, one item": Scenario(CARRY_OVER, lognormal_tail, flights, items=1),
    "no lags, two sales a year": Scenario(
        NEITHER, doses=deals, holiday=summer_sale_and_black_friday
    ),
    "adstock, back to school": Scenario(
        CARRY_OVER, geometric, flights, adstock=True, holiday=back_to_school, periods=208
    ),
    "S-curves on adstock": Scenario(CARRY_OVER, geometric, flights, adstock=True, hill=2),
    "Weibull, 5 stores, gaps": Scenario(CARRY_OVER, weibull, stores=5, missing=0.05, items=2),
    "a late dip": Scenario(BORROWED, late_dip, deals, rho=0.2),
    "borrowed, gaps, two years": Scenario(BORROWED, borrowed, deals, missing=0.08, periods=104),
    "borrowed, counts in 12 stores": Scenario(
        BORROWED, borrowed, deals, stores=12, counts=25, multiplies=True, items=2
    ),
}

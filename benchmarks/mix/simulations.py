"""Weekly markets with known returns. No kernel here is in the fitted families.

Of the saturations, the exponential and the logarithm are limits of the fitted curve.

`DESIGN` shaped the method. `HELD_BACK` is scored only once the method is fixed.
"""

import zlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.signal import lfilter

# Each channel's history is scaled by these, to score curves by the plans that they lead to.
SCALES = np.linspace(0.5, 2.0, 31)
LAGS = np.arange(30)

SATURATIONS = {
    "exponential": lambda x: -np.expm1(-x),
    "logarithm": lambda x: np.log1p(2 * x),
    "root": lambda x: (x + 0.02) ** 0.6 - 0.02**0.6,
    "gompertz": lambda x: np.exp(-4 * np.exp(-2.2 * x)) - np.exp(-4),
    "arctangent": np.arctan,
    "capped": lambda x: np.minimum(x, 1.2 + 0.15 * (x - 1.2)),
}
KERNELS = {
    "brief": lambda u: np.where(LAGS < 2, (0.3 * u) ** LAGS, 0),
    "weibull": lambda u: np.exp(-((LAGS / (0.7 + 2.5 * u)) ** 0.75)),
    "gamma": lambda u: (LAGS + 0.7) ** 1.5 * np.exp(-LAGS / (0.5 + 0.9 * u)),
    "two speeds": lambda u: 0.25**LAGS + 0.2 * u * 0.85**LAGS,
    "ramp": lambda u: np.maximum(1 - LAGS / (2 + 6 * u), 0),
}


@dataclass(frozen=True)
class Kind:
    """One sort of market. Patterns, kernels and saturations are dealt to the channels in turn."""

    weeks: int
    channels: int
    share: float  # of sales that media cause
    noise: float = 0.03
    patterns: tuple[str, ...] = ("flights", "always", "pulses", "steps")
    kernels: tuple[str, ...] = ("weibull", "brief", "ramp")
    saturations: tuple[str, ...] = ("exponential", "logarithm", "root")
    wander: float = 0.03
    peaks: float = 0.0  # holidays that no column marks
    seasonal_spend: float = 0.2
    multiplies: bool = False
    saturates_first: bool = False
    together: float = 0.0  # how far all channels follow one calendar
    useless: int = 0
    follows_demand: float = 0.0
    drift: float = 0.0  # of the channels' strength
    jump: float = 0.0  # in the baseline
    heavy_tails: bool = False
    spread: float = 0.5  # of log ROI among the channels


DESIGN = {
    "plain": Kind(156, 4, 0.25),
    "delays and thresholds": Kind(
        156, 5, 0.35, kernels=("gamma", "brief", "two speeds"), saturations=("gompertz", "root")
    ),
    "peak season": Kind(156, 5, 0.2, peaks=0.35, seasonal_spend=1.0, multiplies=True),
    "wandering baseline": Kind(208, 4, 0.15, wander=0.1, patterns=("steps", "flights", "always")),
    "small media": Kind(156, 3, 0.05, noise=0.015, wander=0.015),
    "media led": Kind(104, 4, 0.6, noise=0.04, saturates_first=True),
    "eight channels": Kind(156, 8, 0.3, useless=1, together=0.4),
    "new channel": Kind(104, 4, 0.15, patterns=("late", "flights", "always", "pulses")),
}
HELD_BACK = {
    "step and outliers": Kind(
        130, 4, 0.18, jump=0.15, heavy_tails=True, saturations=("arctangent", "capped", "root")
    ),
    "fading creative": Kind(
        182, 5, 0.45, drift=0.25, kernels=("two speeds", "ramp", "gamma"), spread=0.8
    ),
    "chasing demand": Kind(156, 4, 0.12, follows_demand=2.0, wander=0.05, multiplies=True),
    "short and pulsed": Kind(
        91,
        3,
        0.08,
        noise=0.02,
        patterns=("pulses", "flights"),
        saturations=("capped", "gompertz", "arctangent"),
        saturates_first=True,
    ),
    "one calendar": Kind(
        156, 6, 0.5, together=0.7, peaks=0.2, useless=1, saturations=("arctangent", "logarithm")
    ),
}
KINDS = DESIGN | HELD_BACK


@dataclass(frozen=True)
class Market:
    """A table with the columns Week, Sales, Price, Promotion and the channels, and its truth."""

    data: pd.DataFrame
    channels: list[str]
    roi: np.ndarray
    curves: np.ndarray  # each channel's total effect at each of SCALES

    @property
    def spend(self) -> np.ndarray:
        return self.data[self.channels].sum().to_numpy()


def simulate(name: str, draw: int = 0) -> Market:
    """The same name and draw always give the same market."""
    kind, rng = KINDS[name], np.random.default_rng([zlib.crc32(name.encode()), draw])
    # The market was running before its table starts, so early weeks carry unseen spend.
    length = kind.weeks + len(LAGS)
    seen = slice(len(LAGS), None)
    weeks = pd.date_range(end="2025-12-29", periods=length, freq="7D") - pd.Timedelta(
        weeks=int(rng.integers(52))
    )
    season, demand = _season(kind, weeks, rng), _demand(kind, length, rng)
    price = 10 * np.exp(0.04 * _wave(length, 0.8, rng))
    promotion = (rng.random(length) < 0.1).astype(float)
    baseline = 1e6 * np.exp(season + demand) * (price / 10) ** -1.2 * (1 + 0.08 * promotion)
    calendar = _wave(length, 0.6, rng)
    first = int(rng.integers(12))
    spends, effects = [], []
    for turn in range(first, first + kind.channels):
        pull = kind.seasonal_spend * season + kind.follows_demand * demand * (turn % 2)
        spend = _pattern(kind.patterns[turn % len(kind.patterns)], calendar, kind.together, rng)
        spend = spend * np.exp(pull)
        spends.append(spend / spend[seen].mean() * rng.lognormal(0, 0.6))
        gain = np.exp(kind.drift * _wave(length, 0.98, rng) + kind.multiplies * (season + demand))
        effects.append(_effect(kind, turn, spends[-1], gain, rng))

    roi = rng.lognormal(rng.uniform(0, 1.3), kind.spread, kind.channels)
    roi[kind.channels - kind.useless :] = 0
    total = np.array([spend[seen].sum() for spend in spends])
    money = baseline[seen].sum() * kind.share / (1 - kind.share) / (roi @ total)
    size = roi * total * money / [effect(1.0)[seen].sum() for effect in effects]
    mean = baseline + size @ np.array([effect(1.0) for effect in effects])
    shocks = rng.standard_t(3, length) / 3**0.5 if kind.heavy_tails else rng.normal(size=length)
    sales = mean * (1 + kind.noise * lfilter([0.9], [1, -0.3, -0.12], shocks))

    names = [f"Channel {letter}" for letter in "ABCDEFGH"[: kind.channels]]
    columns = {"Week": weeks, "Sales": sales, "Price": price, "Promotion": promotion}
    data = pd.DataFrame(columns | dict(zip(names, money * np.array(spends), strict=True)))
    curves = np.array([[effect(scale)[seen].sum() for scale in SCALES] for effect in effects])
    return Market(data[seen].reset_index(drop=True), names, roi, size[:, None] * curves)


def _wave(length: int, memory: float, rng: np.random.Generator) -> np.ndarray:
    values = lfilter([1], [1, -memory], rng.normal(size=length + 100))[100:]
    return (values - values.mean()) / values.std()


def _season(kind: Kind, weeks: pd.DatetimeIndex, rng: np.random.Generator) -> np.ndarray:
    year = weeks.day_of_year.to_numpy() / 365.25
    smooth = rng.uniform(0.05, 0.12) * np.exp(np.cos(2 * np.pi * (year - rng.random())))
    peaks = sum(
        height * np.exp(-0.5 * ((year - day / 365.25) / (days / 365.25)) ** 2)
        for height, day, days in ((1.0, 348, 9), (0.6, 328, 4), (0.3, rng.uniform(80, 240), 7))
    )
    season = smooth + kind.peaks * peaks
    return season - season.mean()


def _demand(kind: Kind, length: int, rng: np.random.Generator) -> np.ndarray:
    time = np.linspace(0, 1, length)
    growth = rng.normal(0.08, 0.1) * np.tanh(3 * (time - rng.uniform(0.3, 0.7)))
    wander = lfilter([0.5, 0.3, 0.2], [1], _wave(length, 0.95, rng))
    demand = growth + kind.wander * wander + kind.jump * (time > rng.uniform(0.4, 0.8))
    return demand - demand.mean()


def _pattern(
    name: str, calendar: np.ndarray, together: float, rng: np.random.Generator
) -> np.ndarray:
    length = len(calendar)

    def urge(memory: float) -> np.ndarray:
        return together**0.5 * calendar + (1 - together) ** 0.5 * _wave(length, memory, rng)

    jitter = rng.lognormal(0, 0.2, length)
    if name == "flights":
        return (urge(0.75) > 0.25) * jitter * np.exp(0.3 * _wave(length, 0.9, rng))
    if name == "pulses":
        return (urge(0.1) > 0.7) * jitter**2
    if name == "late":
        return (np.arange(length) > rng.uniform(0.55, 0.8) * length) * jitter**1.5
    if name == "steps":
        return np.repeat(np.exp(0.5 * urge(0.3)[::9]), 9)[:length] * jitter**0.5
    return np.exp(0.35 * urge(0.6))


def _effect(
    kind: Kind, turn: int, spend: np.ndarray, gain: np.ndarray, rng: np.random.Generator
) -> Callable[[float], np.ndarray]:
    """A channel's weekly effect, up to its size, when all its spend is scaled."""
    kernel = KERNELS[kind.kernels[turn % len(kind.kernels)]](rng.random())
    saturate = SATURATIONS[kind.saturations[(turn + turn // 3) % len(kind.saturations)]]

    def carry(values: np.ndarray) -> np.ndarray:
        return lfilter(kernel / kernel.sum(), [1], values)

    felt = spend if kind.saturates_first else carry(spend)
    knee = (felt @ spend / spend.sum()) * rng.uniform(0.6, 1.8)
    if kind.saturates_first:
        return lambda scale: gain * carry(saturate(scale * spend / knee))
    return lambda scale: gain * saturate(scale * felt / knee)

"""Simulated histories whose true average curve is known."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

TOP = 100.0  # the largest dose


def smooth(x):
    return np.sin(np.pi * x[:, 0]) + 2 * (x[:, 1] - 0.5) ** 2 + x[:, 2] * x[:, 3] + 1.5 * x[:, 1]


def stepwise(x):
    return 1.0 * (x[:, 0] > 0.55) + 0.8 * (x[:, 1] > 0.3) * (x[:, 2] > 0.4) - 0.6 * (x[:, 3] < 0.2)


def tangled(x):
    return np.sin(np.pi * x[:, 0] * x[:, 1]) + np.abs(x[:, 2] - x[:, 3]) + np.maximum(x[:, 4], 0.5)


def diffuse(x):
    return (x - 0.5) @ (1 / np.sqrt(np.arange(1, x.shape[1] + 1)))


def patchy(x):
    inner = np.where(x[:, 1] > 0.6, 2 * x[:, 2], np.floor(4 * x[:, 3]) / 3)
    return np.where(x[:, 0] > 0.4, inner, 1.0 * (x[:, 4] > 0.7))


def ripples(x):
    return 0.6 * np.sin(9 * x[:, 0]) + np.exp(-8 * ((x[:, 1] - 0.5) ** 2 + (x[:, 2] - 0.4) ** 2))


def wedge(x):
    return 1.0 * (x[:, 0] + x[:, 1] > 1.1) + np.minimum(x[:, 2], x[:, 3])


def rolling(x):
    """One fixed, smooth and irregular function of five features together."""
    random = np.random.default_rng(0)
    turns = x[:, :5] @ random.normal(0, 2, (5, 100)) + random.uniform(0, 2 * np.pi, 100)
    return np.cos(turns) @ random.normal(0, 0.12, 100)


def intricate(x):
    """The same in eight features, which no model learns in full from a few thousand rows."""
    random = np.random.default_rng(1)
    turns = x[:, :8] @ random.normal(0, 2, (8, 100)) + random.uniform(0, 2 * np.pi, 100)
    return np.cos(turns) @ random.normal(0, 0.12, 100)


def ratio(x):
    return np.log((0.2 + x[:, 0]) / (0.3 + x[:, 1] * x[:, 2]))


def towns(x):
    places = np.random.default_rng(2).random((5, 2))
    return -4 * np.linalg.norm(x[:, None, :2] - places, axis=2).min(axis=1) + x[:, 2]


def network(x):
    random = np.random.default_rng(3)
    return np.maximum((x[:, :9] - 0.5) @ random.normal(size=(9, 7)), 0) @ random.normal(0, 0.5, 7)


def tiers(x):
    return 0.6 * np.digitize(x[:, 0] * (0.5 + x[:, 1]), [0.2, 0.5, 0.9]) + 0.5 * x[:, 2]


def points(x):
    marks = 1 * (x[:, 0] > 0.5) + 1 * (x[:, 1] > 0.7) + 2 * (x[:, 2] > 0.6) + 1 * (x[:, 3] < 0.4)
    return 1.0 * (marks >= 3) + 0.5 * x[:, 4]


def saturating(dose):
    return 3 * dose / (30 + dose)


def s_shaped(dose):
    return 2.5 * dose**4 / (45**4 + dose**4)


def logistic(dose):
    return 2 * expit((dose - 55) / 5)


def inverted_u(dose):
    return 2 * (1 - ((dose - 60) / 60) ** 2)


def capped(dose):
    return np.minimum(dose, 50) / 25


def bounded(score):
    return TOP * ndtr(score)


def bell(score):
    return np.maximum(50 + 13 * score, 0)


def long_tailed(score):
    return 20 * np.exp(0.7 * score)


def five_levels(score):
    return TOP / 4 * np.floor(5 * ndtr(score))


def often_zero(score):
    return TOP * np.maximum(ndtr(score) - 0.4, 0) / 0.6


@dataclass(frozen=True)
class Sample:
    """One simulated history."""

    data: pd.DataFrame
    features: list[str]
    truth: Callable  # the average outcome over these rows at each of some doses, up to a constant
    options: dict


@dataclass(frozen=True)
class Scenario:
    """`outcome = 2 * trend + size * curve(dose) + noise`, where the dose follows the trend too."""

    rows: int
    curve: Callable = saturating
    trend: Callable = smooth
    doses: Callable = bounded
    confounding: float = 0.5  # the share of the dose's score that the features decide
    size: Callable = lambda x: np.ones(len(x))
    noise: Callable = lambda random, x, dose: random.normal(0, 0.5, len(x))
    columns: int = 6

    def __call__(self, seed):
        random = np.random.default_rng([seed, self.rows])
        x = random.random((self.rows, self.columns))
        trend = self.trend(x)
        lean = trend + 0.3 * x[:, -1]
        score = np.sqrt(self.confounding) * (lean - lean.mean()) / lean.std()
        dose = self.doses(score + random.normal(0, np.sqrt(1 - self.confounding), self.rows))
        size = self.size(x)
        y = 2 * trend + size * self.curve(dose) + self.noise(random, x, dose)
        return _sample(x, dose, y, lambda doses: size.mean() * self.curve(doses))


def _sample(x, dose, y, truth, **extra):
    features = [f"x{j + 1}" for j in range(x.shape[1])]
    data = pd.DataFrame(x, columns=features).assign(dose=dose, y=y, **extra)
    return Sample(data, features, truth, {"unit": "store"} if extra else {})


def priced(rows, level, demand, spread=0.0):
    """Counts sold, where prices rise in season; `spread` adds noise that multiplies."""

    def simulate(seed):
        random = np.random.default_rng([seed, rows])
        x = np.column_stack([random.random((rows, 3)), random.random(rows) < 0.3])
        season = np.sin(2 * np.pi * x[:, 0])
        price = 2 * np.exp(0.15 * season - 0.2 * x[:, 3] + random.uniform(-0.3, 0.3, rows))
        usual = level * np.exp(0.5 * season + 0.6 * x[:, 3] + 0.4 * x[:, 1])
        luck = np.exp(random.normal(-(spread**2) / 2, spread, rows))
        sold = random.poisson(usual * demand(price / 2) * luck)
        return _sample(x, price, sold, lambda prices: usual.mean() * demand(prices / 2))

    return simulate


def conversions(rows):
    """Whether each customer bought, where keen customers got larger discounts."""

    def simulate(seed):
        random = np.random.default_rng([seed, rows])
        x = random.random((rows, 5))
        keen = smooth(x) - 1.8
        dose = bounded(1.1 * keen + random.normal(0, 0.75, rows))
        bought = random.random(rows) < expit(keen - 2 + 0.6 * saturating(dose))

        def truth(doses):
            return expit(keen[:, None] - 2 + 0.6 * saturating(doses)).mean(axis=0)

        return _sample(x, dose, 1.0 * bought, truth)

    return simulate


def stores(count, weeks):
    """Stores that differ in ways that no feature records, and in how they respond."""

    def simulate(seed):
        random = np.random.default_rng([seed, count])
        store = np.repeat(np.arange(count), weeks)
        x = random.random((len(store), 4))
        busy, size = random.normal(size=count)[store], random.normal(1, 0.2, count)[store]
        dose = bounded(0.5 * busy + smooth(x) - 1.8 + random.normal(0, 0.6, len(store)))
        y = 2 * smooth(x) + busy + size * saturating(dose) + random.normal(0, 0.5, len(store))
        return _sample(x, dose, y, saturating, store=store)

    return simulate


def loud(random, x, dose):
    return random.normal(0, 2.5, len(x))


def wild(random, x, dose):
    return random.standard_t(3, len(x))


def growing(random, x, dose):
    return random.normal(0, 0.2 + dose / 80 + x[:, 0], len(x))


def smooth_size(x):
    return 0.3 + 1.4 * x[:, 1]


def stepwise_size(x):
    return 0.4 + 1.2 * (x[:, 0] > 0.55) + 0.5 * (x[:, 4] > 0.5)


SCENARIOS = {
    "Smooth, 500 rows": Scenario(500),
    "Smooth, 5,000 rows": Scenario(5_000),
    "Smooth, 100,000 rows": Scenario(100_000),
    "Random dose": Scenario(2_000, confounding=0),
    "Strong confounding": Scenario(5_000, confounding=0.85),
    "Stepwise, 500 rows": Scenario(500, trend=stepwise),
    "Stepwise, 20,000 rows": Scenario(20_000, trend=stepwise),
    "Patchy tree, root": Scenario(8_000, lambda d: np.sqrt(d) / 4, patchy, confounding=0.6),
    "Patchy tree, no effect": Scenario(2_000, np.zeros_like, patchy),
    "Tangled features, bell-shaped dose": Scenario(5_000, trend=tangled, doses=bell),
    "40 weak confounders": Scenario(2_000, lambda d: d / 50, diffuse, columns=40),
    "Wedge, exponential": Scenario(3_000, lambda d: 2 - 2 * np.exp(-d / 25), wedge),
    "Rolling in five features": Scenario(5_000, trend=rolling),
    "S-shaped": Scenario(5_000, s_shaped),
    "Steep logistic (no such shape)": Scenario(5_000, logistic, stepwise),
    "Inverted U (no such shape)": Scenario(2_000, inverted_u),
    "Rise and slow fall": Scenario(4_000, lambda d: d / 7 * np.exp(-d / 35), tangled),
    "Capped line (no such shape)": Scenario(10_000, capped),
    "Leap at a threshold (no such shape)": Scenario(5_000, lambda d: d / 100 + 1.0 * (d > 40)),
    "Five levels": Scenario(3_000, doses=five_levels),
    "Long-tailed dose, logarithmic": Scenario(3_000, lambda d: np.log1p(d / 8), doses=long_tailed),
    "Smoothly varying size": Scenario(5_000, size=smooth_size),
    "Stepwise varying size": Scenario(5_000, trend=stepwise, size=stepwise_size),
    "Size that follows the dose": Scenario(1_000, size=lambda x: 0.55 * smooth(x)),
    "Heavy noise": Scenario(5_000, noise=loud),
    "Heavy tails, 1,000 rows": Scenario(1_000, noise=wild),
    "Growing noise, often no dose": Scenario(3_000, doses=often_zero, noise=growing),
    "Prices, counts with zeros": priced(3_000, 1.5, lambda ratio: ratio**-2.0),
    "Prices, noise that multiplies": priced(1_000, 200, lambda r: np.exp(2 - 2 * r), spread=0.3),
    "Yes/no outcome": conversions(20_000),
    "60 stores": stores(60, 50),
    "Intricate in eight features": Scenario(5_000, trend=intricate, columns=9),
    "Ripples, tanh": Scenario(1_500, lambda d: 2 * np.tanh(d / 40), ripples),
    "Late start, patchy": Scenario(2_500, lambda d: np.sqrt(np.maximum(d - 30, 0)) / 4, patchy),
    "Falling, 20 features": Scenario(800, lambda d: 3 / (1 + d / 20), diffuse, bell, columns=20),
    "Three levels, varying size": Scenario(
        1_000, s_shaped, stepwise, lambda s: 40 * np.floor(3 * ndtr(s)), size=smooth_size
    ),
    "Convex, loud": Scenario(10_000, lambda d: 3 * (d / TOP) ** 2, ripples, noise=loud),
    "Wave, curved size": Scenario(
        30_000, lambda d: d / 50 + 0.4 * np.sin(d / 10), size=lambda x: 3 * x[:, 0] * x[:, 1] + 0.3
    ),
    "No effect, ripples": Scenario(1_000, np.zeros_like, ripples, five_levels),
    "Prices, straight demand": priced(600, 30, lambda ratio: 2.2 - 1.2 * ratio),
    "Ratio of features": Scenario(1_200, lambda d: 2 * np.arctan(d / 25), ratio),
    "Nearest of five towns": Scenario(4_000, lambda d: (d / 40) ** 0.7, towns, bell),
    "Scored by a network": Scenario(8_000, s_shaped, network, columns=10),
    "Tiers, overdone": Scenario(2_500, lambda d: 4 * d / (20 + d) - d / 45, tiers, often_zero),
    "Tiers, 200 rows": Scenario(200, trend=tiers, confounding=0.3),
    "Two plateaus, growing noise": Scenario(
        6_000, lambda d: expit((d - 25) / 4) + expit((d - 70) / 4), ratio, noise=growing
    ),
    "Towns, varying size": Scenario(3_000, trend=towns, size=lambda x: 0.4 + 1.2 * x[:, 4]),
    "Prices, a kink": priced(2_000, 8, lambda ratio: np.minimum(ratio**-0.8, ratio**-3.0)),
    "Points card": Scenario(1_500, lambda d: d / 40 - (d / 110) ** 3, points, bell),
}

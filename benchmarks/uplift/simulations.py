"""Business-like data with known effects. These were in view while the estimator was designed."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

NEW_ROWS = 2_000


@dataclass(frozen=True)
class Case:
    """Rows to fit (`y`, `t` and the features), other rows to score, and the true effects."""

    data: pd.DataFrame
    truth: np.ndarray
    new: pd.DataFrame
    new_truth: np.ndarray

    @property
    def features(self) -> list[str]:
        return list(self.new.columns)


@dataclass(frozen=True)
class World:
    """Features, each row's mean without the offer, its effect, and its chance of the offer."""

    x: pd.DataFrame
    base: np.ndarray
    effect: np.ndarray | float
    chance: np.ndarray | float = 0.5
    noise: np.ndarray | float | str = 1.0  # a standard deviation, or the outcome's kind


@dataclass(frozen=True)
class Simulation:
    build: Callable[[np.random.Generator, int], World]
    rows: int

    @property
    def name(self) -> str:
        return self.build.__name__.replace("_", " ")

    def draw(self, seed: int, rows: int | None = None) -> Case:
        rows = rows or self.rows
        rng = np.random.default_rng([seed, *self.name.encode()])
        world = self.build(rng, rows + NEW_ROWS)
        effect = np.zeros(len(world.x)) + np.asarray(world.effect)
        t = (rng.random(len(effect)) < np.asarray(world.chance)).astype(int)
        data = world.x.assign(
            t=t, y=_outcome(rng, np.asarray(world.base) + t * effect, world.noise)
        )
        return Case(data[:rows], effect[:rows], world.x[rows:], effect[rows:])


def _outcome(rng, mean, noise):
    if not isinstance(noise, str):
        return mean + np.asarray(noise) * rng.normal(size=len(mean))
    if noise == "yes/no":
        return (rng.random(len(mean)) < mean).astype(float)
    if noise == "count":
        return rng.poisson(mean * rng.gamma(4, 0.25, len(mean))).astype(float)
    if noise == "heavy":
        return mean + rng.standard_t(3, len(mean))
    buys = rng.random(len(mean)) < 0.3
    return buys * mean / 0.3 * rng.lognormal(-0.32, 0.8, len(mean))


def _normal(rng, rows, count):
    return pd.DataFrame(rng.normal(size=(rows, count))).add_prefix("x")


def _uniform(rng, rows, count):
    return pd.DataFrame(rng.random((rows, count))).add_prefix("x")


def _customers(rng, rows):
    wealth = rng.normal(size=rows)
    return pd.DataFrame(
        {
            "recency": rng.integers(1, 25, rows),
            "orders": rng.poisson(np.exp(1 + 0.4 * wealth)),
            "history": rng.lognormal(4.5 + 0.6 * wealth, 0.6).round(2),
            "age": rng.normal(42 + 4 * wealth, 11).clip(18, 85).round(),
            "tenure": rng.exponential(30, rows).round(1),
            "app": rng.integers(0, 2, rows),
            "region": rng.choice(["north", "south", "east", "west", "islands"], rows),
            "channel": rng.choice(["web", "store", "phone"], rows, p=[0.5, 0.35, 0.15]),
        }
    )


def accounts(rng, rows):
    size = rng.normal(size=rows)
    return pd.DataFrame(
        {
            "seats": 1 + rng.poisson(np.exp(1.6 + 0.6 * size)),
            "fee": rng.gamma(5, 6, rows).round(2),
            "logins": rng.negative_binomial(3, expit(-1.5 - 0.3 * size)),
            "tickets": rng.poisson(1.5, rows),
            "months": rng.integers(1, 73, rows),
            "margin": rng.beta(4, 6, rows).round(3),
            "plan": rng.choice(["basic", "plus", "pro"], rows, p=[0.5, 0.3, 0.2]),
            "country": rng.choice(list("ABCDEFGHIJKL"), rows),
        }
    )


def small_test(rng, rows):
    x = _normal(rng, rows, 5)
    return World(x, x.x0 + 0.5 * x.x1**2, 1 + 0.8 * x.x2)


def two_steps(rng, rows):
    x = _uniform(rng, rows, 8)
    base = 2 * (x.x0 > 0.3) + 2 * x.x1 - (x.x2 > 0.6) * (x.x3 > 0.5)
    return World(x, base, 1.5 * (x.x0 > 0.55) - 1.0 * (x.x4 < 0.35))


def smooth_corner(rng, rows):
    x = _uniform(rng, rows, 6)
    effect = (1 + expit(12 * (x.x0 - 0.4))) * (1 + expit(12 * (x.x1 - 0.4)))
    return World(x, 2 * x.x2 - 1, effect, 0.25 + 0.5 * x.x2)


def hard_baseline(rng, rows):
    x = _uniform(rng, rows, 6)
    wave = np.sin(np.pi * x.x0 * x.x1)
    base = 3 * wave + 4 * (x.x2 - 0.5) ** 2 + x.x3 + 0.5 * x.x4
    return World(x, base, (x.x0 + x.x1) / 2, wave.clip(0.1, 0.9))


def no_effect_confounded(rng, rows):
    x = _normal(rng, rows, 8)
    keen = x.x0 + 0.7 * x.x1 + 0.6 * (x.x2 > 0)
    return World(x, 2 * keen + np.abs(x.x3), 0.0, 0.05 + 0.9 * expit(1.3 * keen - 0.4))


def useless_features(rng, rows):
    x = _normal(rng, rows, 50)
    base = x.x0 + np.maximum(x.x1, 0) + 0.5 * x.x2 * x.x3
    return World(x, base, 0.5 + 0.6 * x.x4 + 0.8 * (x.x1 > 0.5), expit(0.5 * x.x0))


def thin_arm(rng, rows):
    x = _normal(rng, rows, 6)
    return World(x, x.x0 + np.sin(2 * x.x1), 1 + 0.5 * x.x0, 0.03)


def rare_conversions(rng, rows):
    x = _customers(rng, rows)
    index = -3.9 - 0.05 * (x.recency - 12) + 0.4 * np.log(x.history / 90) + 0.3 * x.app
    lifted = expit(index + 0.15 + 0.5 * (x.recency > 14) + 0.3 * (x.channel == "web"))
    return World(x, expit(index), lifted - expit(index), 0.9, "yes/no")


def skewed_revenue(rng, rows):
    x = _customers(rng, rows)
    base = 20 * (x.history / 90) ** 0.5 * np.exp(-0.03 * x.recency)
    return World(x, base, base * (0.1 + 0.35 * x.app), 0.5, "revenue")


def churn_offer(rng, rows):
    x = _customers(rng, rows)
    index = -1 + 0.06 * (x.recency - 12) - 0.015 * x.tenure + 0.4 * (x.channel == "phone")
    # The offer keeps new customers and wakes some sleeping ones, who then leave.
    shift = -0.9 * (x.tenure < 18) + 0.5 * (x.recency > 18)
    return World(x, expit(index), expit(index + shift) - expit(index), expit(0.7 + index), "yes/no")


def regions_and_blanks(rng, rows):
    x = _customers(rng, rows)
    by_region = x.region.map({"north": 6, "south": 2, "east": 0, "west": 3, "islands": -2})
    world = World(
        x,
        30 + 8 * np.log(x.history) + 0.2 * x.age,
        by_region + 2 * np.log(x.history / 90),
        expit(0.25 * (x.orders - 3)).clip(0.1, 0.9),
        6 + 0.5 * x.orders,
    )
    x["tenure"] = x.tenure.mask(rng.random(rows) < 0.1)
    return world


def many_small_effects(rng, rows):
    x = _normal(rng, rows, 15)
    slopes = 0.25 * np.cos(np.arange(15))
    return World(x, x.sum(axis=1) / 2, 1 + x @ slopes, expit(0.4 * x.x0 - 0.4 * x.x5), 2.0)


def wavy_effect(rng, rows):
    x = _normal(rng, rows, 10)
    base = np.maximum(x.x0 + x.x1, x.x2).clip(0) + np.maximum(x.x3 + x.x4, 0)
    return World(x, base, np.sin(1.5 * x.x0) + 0.5 * x.x1 * x.x2)


def same_for_all(rng, rows):
    x = _normal(rng, rows, 10)
    return World(x, 2 * np.logaddexp(0, x.x0 + x.x1 + x.x2), 1.0, expit(-0.6 * (x.x1 + x.x2)))


def slanted_border(rng, rows):
    x = _normal(rng, rows, 12)
    effect = 2 * expit(3 * (x.x0 - x.x1 + 0.5 * x.x2))
    return World(x, np.cos(x.x0) + x.x3 * (x.x4 > 0), effect, expit(0.5 * x.x3 + 0.3 * x.x0))


def _landscape(rng, x, width):
    """A random smooth function of all of the columns, with a spread of one."""
    turns = x.to_numpy() @ rng.normal(size=(x.shape[1], 100)) / width
    height = np.cos(turns + rng.uniform(0, 2 * np.pi, 100)) @ rng.normal(size=100)
    return (height - height.mean()) / height.std()


def rolling_effect(rng, rows):
    x = _normal(rng, rows, 6)
    base, effect, keen = (_landscape(rng, x, width) for width in (2.5, 2.2, 3.0))
    return World(x, 2 * base, 1 + effect, expit(0.7 * keen))


def hidden_motives(rng, rows):
    x = _normal(rng, rows, 10)
    motives = np.tanh(x.to_numpy() @ rng.normal(0, 0.4, (10, 8)) + rng.normal(0, 0.5, 8))
    base, effect = (motives @ rng.normal(size=(8, 2))).T
    return World(x, base, 1 + 0.7 * effect, expit(motives[:, 0] - motives[:, 1]))


def nested_rules(rng, rows):
    x = _uniform(rng, rows, 10)
    otherwise = np.where(x.x2 > 0.6, 3 * (x.x3 > 0.5), 1)
    effect = np.where(x.x0 > 0.5, 3 * (x.x1 > 0.3) - 1, otherwise)
    return World(x, 3 * x.x4 + 2 * (x.x1 > 0.5), effect, 0.3 + 0.4 * x.x4)


def order_counts(rng, rows):
    x = _customers(rng, rows)
    base = np.exp(0.2 + 0.3 * np.log1p(x.orders) - 0.02 * x.recency)
    lift = 0.5 * np.exp(-(((x.age - 35) / 12) ** 2))
    return World(x, base, base * lift, expit(0.6 - 0.06 * x.recency), "count")


def narrow_segment(rng, rows):
    x = _customers(rng, rows)
    keen = (x.history > 120) & (x.recency <= 10) & (x.channel != "store")
    return World(x, 0.03 * x.age + np.sqrt(x.orders), 0.3 + 2.0 * keen, 0.3, "heavy")


def sweet_spot(rng, rows):
    x = _uniform(rng, rows, 7)
    effect = 3 * np.exp(-((x.x0 - 0.6) ** 2 + (x.x1 - 0.4) ** 2) / 0.12)
    return World(x, 4 * x.x2 * x.x3 + np.exp(x.x0), effect, 0.5, 0.5 + 1.5 * x.x4)


def faint_clicks(rng, rows):
    x = _normal(rng, rows, 10)
    base = 0.05 + 0.15 * expit(x.x0 + x.x1)
    return World(x, base, 0.03 + 0.025 * np.tanh(x.x2) + 0.01 * x.x0.clip(-2, 2), 0.5, "yes/no")


def rule_based_targeting(rng, rows):
    x = _customers(rng, rows)
    chosen = (x.history > 100) & (x.recency < 13)
    base = 10 + 0.04 * x.history + 5 * chosen
    return World(x, base, 4 - 0.15 * x.recency + 0.005 * x.history, 0.15 + 0.65 * chosen, 5.0)


def loyalty_tiers(rng, rows):
    x = _customers(rng, rows)
    tier = np.digitize(x.history * (1 + x.orders), [200, 600, 1500])
    base = 5 + 3 * tier + np.sqrt(x.tenure)
    return World(x, base, np.array([0.5, 3, 2, -1])[tier], 0.2 + 0.15 * tier, 4.0)


def scored_by_a_model(rng, rows):
    x = _normal(rng, rows, 12)
    layer = np.maximum(x.to_numpy() @ rng.normal(0, 0.35, (12, 6)), 0)
    score = layer @ np.array([1, -1, 0.8, -0.6, 0.5, 0.4])
    score = (score - score.mean()) / score.std()
    return World(x, 1.5 * score + x.x0, 0.6 + 0.5 * layer[:, 2], 0.1 + 0.8 * expit(1.2 * score))


def distance_to_store(rng, rows):
    x = _uniform(rng, rows, 5)
    far = np.hypot(x.x0 - 0.3, x.x1 - 0.6)
    base = 0.35 * np.exp(-2 * far) + 0.1 * x.x2
    return World(x, base, 0.2 * np.exp(-4 * far), 0.7 - 0.6 * far, "yes/no")


def ratio_of_features(rng, rows):
    x = _customers(rng, rows)
    basket = x.history / (1 + x.orders)
    base = 8 * np.log1p(basket)
    return World(x, base, 12 * basket / (30 + basket), expit(0.03 * (x.age - 42)), "revenue")


def correlated_features(rng, rows):
    shared = rng.normal(size=(rows, 3))
    x = 0.5 * _normal(rng, rows, 18) + np.repeat(shared, 6, axis=1)
    first, second = x.iloc[:, :6].mean(axis=1), x.iloc[:, 6:12].mean(axis=1)
    return World(x, first * second + first, np.abs(second), expit(0.6 * first), "heavy")


def points_card(rng, rows):
    x = accounts(rng, rows)
    points = 2 * (x.months > 30) + (x.tickets == 0) + 2 * (x.plan == "pro") + (x.logins > 15)
    good = points >= 3
    base = 4 * good + 10 * x.margin + np.log(x.seats)
    return World(x, base, 1 + 1.5 * good - 0.03 * x.fee, 0.2 + 0.5 * good, 2.5)


def limit_by_plan(rng, rows):
    x = accounts(rng, rows)
    over = x.logins > x.plan.map({"basic": 8, "plus": 15, "pro": 26}) * (1 + (x.months < 18))
    base = 12 + 5 * over + 0.1 * x.fee - 0.8 * x.tickets
    return World(x, base, 3 * expit((x.seats - 6) / 2) - over, 0.3 + 0.4 * over, 4.0)


SUITE = (
    Simulation(small_test, 500),
    Simulation(two_steps, 3_000),
    Simulation(smooth_corner, 2_000),
    Simulation(hard_baseline, 2_000),
    Simulation(no_effect_confounded, 3_000),
    Simulation(useless_features, 2_000),
    Simulation(thin_arm, 2_000),
    Simulation(rare_conversions, 50_000),
    Simulation(skewed_revenue, 20_000),
    Simulation(churn_offer, 10_000),
    Simulation(regions_and_blanks, 4_000),
    Simulation(many_small_effects, 5_000),
    Simulation(wavy_effect, 8_000),
    Simulation(same_for_all, 1_000),
    Simulation(slanted_border, 4_000),
    Simulation(rolling_effect, 5_000),
    Simulation(hidden_motives, 4_000),
    Simulation(nested_rules, 4_000),
    Simulation(order_counts, 8_000),
    Simulation(narrow_segment, 6_000),
    Simulation(sweet_spot, 1_500),
    Simulation(faint_clicks, 30_000),
    Simulation(rule_based_targeting, 800),
    Simulation(loyalty_tiers, 2_500),
    Simulation(scored_by_a_model, 12_000),
    Simulation(distance_to_store, 15_000),
    Simulation(ratio_of_features, 25_000),
    Simulation(correlated_features, 1_500),
    Simulation(points_card, 3_000),
    Simulation(limit_by_plan, 4_000),
)


def confounded_step(rng, rows):
    x = _uniform(rng, rows, 10)
    base = 2 * np.sin(np.pi * x.x0 * x.x1) + 4 * (x.x2 - 0.5) ** 2 + x.x3
    return World(x, base, 2.0 * (x.x4 > 0.37), 0.2 + 0.6 * x.x0)


def pure_noise(rng, rows):
    return World(_normal(rng, rows, 6), np.zeros(rows), 0.0)


NOISE = Simulation(pure_noise, 1_000)

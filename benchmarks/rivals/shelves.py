"""Simulated shelves, whose true sales are known at any prices."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import minimize

Demand = Callable[[np.ndarray], np.ndarray]  # from prices, on the last axis, to expected units


def _logit(random, usual, size, nests=None, within=0.0) -> Demand:
    count = len(usual)
    nest = np.arange(count) % (nests or 1)
    member = np.eye(nest.max() + 1)[nest]
    inside = random.uniform(0.3, 0.8)
    slope = random.uniform(2, 3.5) * (1 - within / 2) * random.uniform(0.85, 1.15, count) / usual
    share = size / size.sum() * inside

    def demand(prices):
        pull = share * np.exp(-slope * (prices - usual) / (1 - within))
        nested = (pull @ member / (share @ member))[..., nest]
        pull = pull * nested**-within
        return size.sum() / inside * pull / (1 - inside + pull.sum(axis=-1, keepdims=True))

    return demand


def _nested(random, usual, size) -> Demand:
    return _logit(random, usual, size, max(2, int(np.sqrt(len(usual)))), random.uniform(0.3, 0.6))


def _linear(random, usual, size) -> Demand:
    own = random.uniform(1.5, 2.4, len(usual)) * size / usual
    ties = random.gamma(2, size=(len(usual),) * 2)
    ties = (ties + ties.T) * np.outer(own, own) * (1 - np.eye(len(usual)))
    ties *= random.uniform(0.3, 0.7) * own.sum() / ties.sum()
    return lambda prices: np.maximum(size - (prices - usual) @ (np.diag(own) - ties), 0.02 * size)


def _in_logs(random, usual, size, cross) -> Demand:
    own = random.uniform(1.8, 3.4, len(usual))
    elasticities = cross * own - np.diag(own)
    return lambda prices: size * np.exp(np.log(prices / usual) @ elasticities.T)


def _paired(random, usual, size, low, high) -> Demand:
    cross = np.zeros((len(usual),) * 2)
    for a, b in random.permutation(len(usual))[: len(usual) // 2 * 2].reshape(-1, 2):
        strength = random.uniform(low, high) / (size[a] + size[b]) * 2
        cross[a, b], cross[b, a] = strength * size[b], strength * size[a]
    return _in_logs(random, usual, size, cross)


def _index(random, usual, size, low=0.4, high=0.8) -> Demand:
    """Each product's sales follow its price against the plain average of the others'."""
    others = (1 - np.eye(len(usual))) / (len(usual) - 1)
    return _in_logs(random, usual, size, others * random.uniform(low, high))


def _ladder(random, usual, size) -> Demand:
    """Shoppers move between neighbours in price, and trade up more readily than down."""
    rank = np.argsort(np.argsort(usual))
    steps = rank[None, :] - rank[:, None]
    cross = np.where(steps > 0, 0.3, 0.15) * 0.4 ** (abs(steps) - 1.0) * (steps != 0)
    return _in_logs(random, usual, size, cross * random.uniform(0.6, 1.1))


def _tastes(random, usual, size) -> Demand:
    """A mixed logit: shoppers differ in how much they mind the price, and in what they like."""
    shoppers, count = 40, len(usual)
    liking = random.normal(size=(shoppers, 3)) @ random.normal(size=(3, count)) * 0.6
    pull = size * np.exp(liking)
    pull *= random.uniform(0.8, 3) / pull.sum(axis=1).mean()
    minding = random.lognormal(np.log(2.8), 0.35, (shoppers, 1))

    def demand(prices):
        chosen = pull * np.exp(-minding * (prices / usual - 1)[..., None, :])
        return 2 * size.sum() * np.mean(chosen / (1 + chosen.sum(axis=-1, keepdims=True)), axis=-2)

    return demand


def _budget_shares(random, usual, size) -> Demand:
    """An almost ideal demand system: shares of the money are straight lines in log prices."""
    share = usual * size / (usual @ size)
    slopes = random.uniform(1.2, 2.0) * (np.outer(share, share) - np.diag(share))
    whole = random.uniform(0.6, 1.5)

    def demand(prices):
        logs = np.log(prices / usual)
        money = usual @ size * np.exp((1 - whole) * (logs @ share))[..., None]
        return money * np.maximum(share + logs @ slopes, 0.05 * share) / prices

    return demand


def _switchers(random, usual, size) -> Demand:
    """Some shoppers are loyal, and the rest buy whatever is most below its usual price."""
    loyal, keen = random.uniform(0.5, 0.8), random.uniform(4, 7)
    own = random.uniform(1.2, 2.0, len(usual))

    def demand(prices):
        pull = size * (prices / usual) ** -keen
        roaming = size.sum() * pull / pull.sum(axis=-1, keepdims=True)
        return loyal * size * (prices / usual) ** -own + (1 - loyal) * roaming

    return demand


def _aisles(random, usual, size) -> Demand:
    """Two aisles, each a shelf of its own, whose goods are bought together."""
    same = np.equal.outer(*[np.arange(len(usual)) % 2] * 2)
    within, across = size * same * (1 - np.eye(len(usual))), size * ~same
    within, across = (part / part.sum(axis=1, keepdims=True) for part in (within, across))
    cross = random.uniform(0.4, 0.7) * within - random.uniform(0.05, 0.2) * across
    return _in_logs(random, usual, size, cross)


def _tiers(random, usual, size) -> Demand:
    """A cut in a dear brand draws shoppers from the cheap ones, and hardly the other way round."""
    dear = usual > np.median(usual)
    cross = size * np.where(dear, 1.0, np.where(dear[:, None], 0.1, 0.6)) * (1 - np.eye(len(size)))
    reach = random.uniform(0.3, 0.7) * np.where(dear, 0.6, 1.0)
    return _in_logs(random, usual, size, reach[:, None] * cross / cross.sum(axis=1, keepdims=True))


def _flavours(random, usual, size) -> Demand:
    """Products lie on a map of tastes, and units move between them as they are near."""
    place, own = random.random((len(size), 2)), random.uniform(1.6, 2.6, len(size))
    near = np.exp(-np.linalg.norm(place[:, None] - place, axis=2) * np.sqrt(len(size)))
    near = near * size * (1 - np.eye(len(size)))
    moved = random.uniform(0.3, 0.6) * near / near.sum(axis=1, keepdims=True)

    def demand(prices):
        extra = size * np.expm1(-own * (prices / usual - 1))
        return np.maximum(size + extra - extra @ moved, 0.02 * size)

    return demand


def _brands(random, usual, size) -> Demand:
    """Shoppers keep to a brand and move between its packs; some brands also draw from all."""
    brand = random.permutation(len(size)) // 3
    pull = size * random.lognormal(0, 0.7, brand.max() + 1)[brand] * (1 - np.eye(len(size)))
    kin = size * (brand[:, None] == brand) * (1 - np.eye(len(size)))
    kin, pull = (part / (part.sum(axis=1, keepdims=True) + 1e-9) for part in (kin, pull))
    cross = random.uniform(0.2, 0.4) * kin + random.uniform(0.1, 0.3) * pull
    return _in_logs(random, usual, size, cross)


DESIGN = {
    "logit": _logit,
    "nested": _nested,
    "linear": _linear,
    "twins": lambda *given: _paired(*given, 0.25, 0.6),
    "complements": lambda *given: _paired(*given, -0.35, -0.15),
    "separate": lambda random, usual, size: _in_logs(random, usual, size, 0.0),
    "index": _index,
    "ladder": _ladder,
    "tastes": _tastes,
    "switchers": _switchers,
    "faint": lambda *given: _index(*given, 0.03, 0.15),
    "tiers": _tiers,
}
HELD_BACK = {
    "budget shares": _budget_shares,
    "aisles": _aisles,
    "brands": _brands,
    "flavours": _flavours,
}
FAMILIES = DESIGN | HELD_BACK


@dataclass(frozen=True, eq=False)
class Market:
    """A table of weekly sales, and the truth behind it."""

    data: pd.DataFrame
    names: list[str]
    costs: np.ndarray
    prices: np.ndarray  # weeks, products
    level: np.ndarray  # the season and trend of each week
    demand: Demand
    regular: np.ndarray | float = np.nan  # a new regular price, which then stands for today

    def profit(self, prices: np.ndarray) -> np.ndarray:
        """Of a week at the last year's average level."""
        return (
            np.sum((prices - self.costs) * self.demand(prices), axis=-1) * self.level[-52:].mean()
        )

    def gain(self, prices: np.ndarray, as_today: np.ndarray | bool = False) -> float:
        """Over the last year's prices as they were, which the products `as_today` repeat."""
        today = np.where(np.isnan(self.regular), self.prices[-52:], self.regular)
        gains = self.profit(np.where(as_today, today, prices)) - self.profit(today)
        return float(np.average(gains, weights=self.level[-52:]))

    def best(self) -> np.ndarray:
        """The best prices within those that were tried."""
        return best_prices(self.profit, self.prices)


def best_prices(profit: Callable[[np.ndarray], np.ndarray], tried: np.ndarray) -> np.ndarray:
    """By a general optimiser, from three starts."""
    low, high = tried.min(axis=0), tried.max(axis=0)
    scale, nudges = (
        abs(profit(tried.mean(axis=0))) / len(low),
        1e-6 * np.eye(len(low) + 1, len(low)),
    )

    def loss(place):
        values = -profit(low + (place + nudges) * (high - low)) / scale
        return values[-1], (values[:-1] - values[-1]) / 1e-6

    found = (
        minimize(loss, np.full(len(low), start), jac=True, bounds=[(0, 1)] * len(low))
        for start in (0.1, 0.5, 0.9)
    )
    return low + min(found, key=lambda result: result.fun).x * (high - low)


def market(family: str, count: int, seed: int, weeks: int = 104) -> Market:
    """Prices wander, or rest and go on deal; some of their movement is shared."""
    random = np.random.default_rng([seed, count, list(FAMILIES).index(family)])
    usual, size = random.uniform(2, 5, count), 600 * random.lognormal(0, 0.5, count)
    demand = FAMILIES[family](random, usual, size)
    shape = (weeks, count)
    if seed % 2:
        deals = (random.random(shape) < 0.15) * random.uniform(0.1, 0.3, shape)
        held = np.repeat(random.normal(0, 0.07, (weeks // 8 + 1, count)), 8, axis=0)[:weeks]
        moves = held - deals
    else:
        moves = random.normal(0, 0.11, shape)
    moves += random.normal(0, random.uniform(0, 0.04), (weeks, 1))
    prices = (usual * np.exp(moves)).round(2)
    week = np.arange(weeks)
    level = np.exp(0.15 * np.sin(2 * np.pi * week / 52.18 + random.uniform(0, 6)) + week / 1500)
    shocks = random.normal(0, random.uniform(0, 0.04), (weeks, 1))
    noise = random.normal(0, spread := random.uniform(0.05, 0.15), shape) - spread**2 / 2
    units = random.poisson(demand(prices) * level[:, None] * np.exp(shocks + noise))
    names = [f"P{k:04d}" for k in range(count)]
    columns = {
        "Week": np.repeat(pd.date_range("2024-01-01", periods=weeks, freq="7D"), count),
        "Product": np.tile(names, weeks),
        "Price": prices.ravel(),
        "Units": units.ravel(),
    }
    costs = usual * random.uniform(0.35, 0.65, count)
    return Market(pd.DataFrame(columns), names, costs, prices, level, demand)

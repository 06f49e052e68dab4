"""What is assumed of the channels' shares of the outcome before the data are seen.

A channel does nothing, or has a log-normal return around a level that all channels share. Both the
level and the spread around it are learnt, so strong data override them.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from causal_engine.arrays import Floats

LEVEL_SPREAD = 1.5  # the sd of the log of all media's share: wide, so that the data set it
SPREAD = 0.6  # the typical sd of log returns between channels
_FREEDOM = 6  # how firmly that is held
_WEAK = 0.1  # the chance that a channel is weak, which bridges the gap between usual and nothing
_DROP = 1.5  # how far below the level the log return of a weak channel lies


@dataclass(frozen=True, eq=False)
class Prior:
    """Free of units: each figure is a share of the outcome, or a chance."""

    shares: Floats  # by channel: its share if all had the same return
    looseness: Floats  # by channel: how many times the usual spread it may stray
    useless: float  # the chance that a channel does nothing
    ceiling: float  # on all channels together

    def first(self, chains: int) -> "Belief":
        """Every chain at the middle of the prior."""
        centres = np.tile(np.log(self.shares) - SPREAD**2 / 2, (chains, 1))
        spreads = np.tile(SPREAD * self.looseness, (chains, 1))
        return Belief(np.zeros((chains, 1)), np.full((chains, 1), SPREAD), centres, spreads)

    def redraw(self, belief: "Belief", shares: Floats, rng: np.random.Generator) -> "Belief":
        """Gibbs draws of which channels are weak, then of the level, then of the spread."""
        on, usual = shares > 0, np.log(self.shares) - SPREAD**2 / 2
        centres, spreads = usual + belief.level, belief.spread * self.looseness
        some = np.where(on, shares, 1)
        odds = log_density(some, centres - _DROP, 2 * spreads) - log_density(some, centres, spreads)
        weak = rng.logistic(size=on.shape) < logit(_WEAK) + on * odds
        usual, looseness = usual - _DROP * weak, self.looseness * (1 + weak)

        gaps, weights = np.log(some) - usual, on / looseness**2
        precision = _sums(weights) / belief.spread**2 + 1 / LEVEL_SPREAD**2
        level = _sums(weights * gaps) / belief.spread**2 / precision
        level += rng.standard_normal(level.shape) / np.sqrt(precision)
        squares = _FREEDOM * SPREAD**2 + _sums(weights * (gaps - level) ** 2)
        spread = np.sqrt(squares / rng.chisquare(_FREEDOM + on.sum(axis=1, keepdims=True)))
        return Belief(level, spread, usual + level, spread * looseness)


@dataclass(frozen=True, eq=False)
class Belief:
    """A row a chain: its level and spread, and the log-normal that they give each channel."""

    level: Floats
    spread: Floats
    centres: Floats
    spreads: Floats


def log_density(shares: Floats, centre: Floats, spread: Floats) -> Floats:
    """Of a log-normal share; minus infinity where it is not positive."""
    logs = np.log(np.maximum(shares, 1e-300))
    density = -0.5 * ((logs - centre) / spread) ** 2 - logs - np.log(spread * np.sqrt(2 * np.pi))
    return np.where(shares > 0, density, -np.inf)


def _sums(values: Floats) -> Floats:
    return np.asarray(values.sum(axis=1, keepdims=True))

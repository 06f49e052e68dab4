"""Priors that let most cross effects be zero, and what the data make of them.

Pairs get a mixture whose weights are learnt from all pairs (Stephens 2017, "False discovery rates:
a new deal"), joined to the regressions by expectation propagation (Minka 2001).
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from causal_engine.arrays import Floats, Ints

_SIZES = np.array([0.04, 0.08, 0.16, 0.32, 0.64])
_MEANS = np.concatenate([[0.0], _SIZES, -_SIZES])
_VARIANCES = (_MEANS / 2) ** 2 + 1e-6
# The weights before any data, counted as pairs: most are strangers, and complements are rarer.
_PSEUDO_PAIRS = np.concatenate([[6.0], np.full(5, 0.1), np.full(5, 0.04)])
_FAINT = 0.04  # the spread of diversions that count as none: few are exactly zero


@dataclass(frozen=True, eq=False)
class Likelihood:
    """What the data alone say of some coefficients: the cavity of expectation propagation."""

    mean: Floats
    variance: Floats

    @classmethod
    def of(
        cls, mean: Floats, variance: Floats, prior_mean: Floats | float, prior_variance: Floats
    ) -> "Likelihood":
        """A normal posterior with its normal prior divided out."""
        precision = np.maximum(1 / variance - 1 / prior_variance, 1e-3)
        return cls((mean / variance - prior_mean / prior_variance) / precision, 1 / precision)

    def under(self, means: Floats, variances: Floats) -> tuple[Floats, Floats, Floats]:
        """For each component on the last axis: the log evidence, posterior mean and variance."""
        mean, noise = self.mean[..., None], self.variance[..., None]
        total = noise + variances
        evidence = -((mean - means) ** 2 / total + np.log(total)) / 2
        return evidence, means + (mean - means) * variances / total, variances * noise / total

    def prior_giving(self, mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
        """The normal prior under which the posterior has this mean, and this variance or less."""
        precision = np.maximum(1 / variance - 1 / self.variance, 2.0)
        return mean + (mean - self.mean) / (self.variance * precision), 1 / precision


def moments(chances: Floats, means: Floats, variances: Floats) -> tuple[Floats, Floats]:
    """The mean and variance of a mixture whose components are on the last axis."""
    mean = np.sum(chances * means, axis=-1)
    return mean, np.sum(chances * (variances + (means - mean[..., None]) ** 2), axis=-1)


def shrink_pairs(
    seen: Likelihood, scale: Floats, blur: Floats, reverse: Ints, pairs: int
) -> tuple[Floats, Floats, Floats]:
    """Each coefficient's posterior mean, variance and chance of being other than zero.

    A pair's two directions share a component. `reverse` is the position of the other direction, or
    -1, and `scale` how much larger this one should be. Even an ordinary pair strays by `blur`. The
    rest of the `pairs` were screened out.
    """
    evidence, means, variances = seen.under(
        scale[:, None] * _MEANS, scale[:, None] ** 2 * _VARIANCES + blur[:, None] ** 2
    )
    evidence += np.where(reverse[:, None] >= 0, evidence[reverse], 0.0)
    likelihood = np.exp(evidence - logsumexp(evidence, axis=1, keepdims=True))
    counts = np.where(reverse >= 0, 0.5, 1.0)
    pseudo = _PSEUDO_PAIRS.copy()
    pseudo[0] += max(pairs - counts.sum(), 0)
    weights = pseudo + counts.sum() / len(pseudo)
    for _ in range(20):
        weights = pseudo + weights * ((counts / (likelihood @ weights)) @ likelihood)
    chances = likelihood * weights / (likelihood @ weights)[:, None]
    return (*moments(chances, means, variances), 1 - chances[:, 0])


def shrink_diversion(seen: Likelihood, before: float) -> tuple[float, float, float]:
    """The shelf's diversion: its posterior mean, variance and chance of being other than zero.

    `before` is that chance beforehand. Rivals take anything up to all of an item's extra outcome,
    and complements, which are rarer, add to it.
    """
    means = np.concatenate([[0.0], np.arange(1, 11) / 10, -np.arange(1, 11) / 10, [-2.0, 1.3]])
    weights = np.concatenate([np.ones(10), 0.4 * 0.7 ** np.arange(10), [0.02, 0.02]])
    weights = np.concatenate([[1 - before], before * weights / weights.sum()])
    spreads = np.concatenate([[_FAINT], np.full(20, 0.05), [0.8, 0.3]])
    evidence, given, variances = seen.under(means, spreads**2)
    chances = np.exp(evidence + np.log(weights) - logsumexp(evidence + np.log(weights)))
    mean, variance = moments(chances, given, variances)
    return float(mean), float(variance), float(1 - chances[0])

"""Empirical Bayes for a shelf's regressions: each turn moves the priors towards the data."""

import numpy as np
from scipy.special import expit

from causal_engine.arrays import Floats, Ints
from causal_engine.curves.rivals.mixed import Posterior, Prior, variance_update
from causal_engine.curves.rivals.regressors import NOW, SHELF, SLOPE
from causal_engine.curves.rivals.sparsity import Likelihood, shrink_pairs

_LAGS_BEFORE, _LAG_SPREAD = 0.1, 0.3  # the odds and size of a delayed response to rivals
_BLUR = 0.3  # no pair takes just what its share of the shelf implies: it strays by so much of that
_UNEVEN = 0.3  # items' diversions differ by at least this share of their mean


def first_prior(items: int, pooled: int, shocks: int) -> Prior:
    """Levels, own slopes and the diversion are free; the rest starts small."""
    variance, shared = np.full((items, pooled), 0.01), np.full(pooled + shocks, 0.05**2)
    variance[:, 0] = shared[: NOW + 1] = 1.0
    return Prior(np.zeros((items, pooled)), variance, shared)


def with_pairs(prior: Prior, rivals: Ints) -> Prior:
    """A column more for each close rival."""
    zeros = np.zeros(rivals.shape)
    variance = np.hstack([prior.variance, zeros + 0.01 / len(rivals)])
    return Prior(np.hstack([prior.mean, zeros]), variance, prior.shared_variance)


def learn_pooled(prior: Prior, posterior: Posterior, pooled: int) -> None:
    """How far items differ, and how large the shared shocks, controls and delays are."""
    felt = Likelihood.of(
        *(v[:, NOW] for v in (posterior.mean, posterior.variance, prior.mean, prior.variance))
    )
    own = np.s_[:, 1:pooled]
    prior.variance[own] = variance_update(
        posterior.mean[own] - prior.mean[own], posterior.variance[own], prior.variance[own], 0.02**2
    )
    shared, spread = posterior.shared, np.diag(posterior.shared_covariance)

    # Shoppers who mind an item's own price more may also mind its rivals' more.
    slope = posterior.mean[:, SLOPE] + shared[SLOPE]
    keen = np.clip(slope * slope.mean() / (slope.mean() ** 2 + 1e-12) - 1, -1, 1)
    prior.variance[:, NOW] = np.maximum(prior.variance[:, NOW], (_UNEVEN * shared[NOW]) ** 2)
    weight = keen / (felt.variance + prior.variance[:, NOW])
    prior.mean[:, NOW] = keen * (weight @ felt.mean) / (weight @ keen + 1 / 0.5**2)

    before, controls = prior.shared_variance, slice(SHELF.stop, pooled)
    before[pooled:] = variance_update(shared[pooled:], spread[pooled:], before[pooled:], 1e-4)
    before[controls] = variance_update(
        shared[None, controls], spread[None, controls], before[controls], 0.05**2
    )
    lags = slice(NOW + 1, SHELF.stop)
    seen = Likelihood.of(shared[lags], spread[lags], 0.0, before[lags])
    evidence = seen.under(np.zeros(2), np.array([0.0, _LAG_SPREAD**2]))[0]
    chance = expit(evidence[:, 1] - evidence[:, 0] + np.log(_LAGS_BEFORE))
    before[lags] = (chance * _LAG_SPREAD) ** 2 + 1e-8


def learn_pairs(prior: Prior, posterior: Posterior, rivals: Ints, share: Floats) -> Floats:
    """A turn of expectation propagation. Returns each pair's chance of being special."""
    count, most = rivals.shape
    pairs = np.s_[:, -most:]
    mean, variance = prior.mean[pairs], prior.variance[pairs]
    given = -posterior.mean[pairs], posterior.variance[pairs], -mean, variance
    seen = Likelihood.of(*map(np.ravel, given))
    item, rival = np.repeat(np.arange(count), most), rivals.ravel()
    keys, wanted = item * count + rival, rival * count + item
    reverse = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    reverse[keys[reverse] != wanted] = -1
    # What one gains the other loses, so the smaller of two feels more of it.
    scale = np.sqrt(2 * share[rival] / (share[item] + share[rival]))
    blur = _BLUR * posterior.shared[SHELF].sum() * share[rival]
    *found, chance = shrink_pairs(seen, scale, blur, reverse, count * (count - 1) // 2)
    centre, spread = (part.reshape(count, most) for part in seen.prior_giving(*found))
    # Half a step, as pairs that explain the same thing would otherwise swap it to and fro.
    old = spread / (spread + variance)
    mean[:], variance[:] = old * mean - (1 - old) * centre, np.sqrt(variance * spread)
    return chance

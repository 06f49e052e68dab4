"""The factor model's forecast for a group of changed units: a Gaussian process, averaged.

A group drawn at random strays like one unit, only less. A group that was picked, for its growth,
its season or its district, keeps more of those traits however large it is. So the forecast is
averaged over draws of the variances, in which each kind of trait may be undiluted, weighted by the
likelihood of the group's own history. The overall scale is integrated out. A group that was picked
on its past figures also keeps its luck, and then falls back as one such unit would (regression to
the mean).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.special import ndtri

from causal_engine.arrays import Floats
from causal_engine.launch.covariance import (
    BEND,
    FACTORS,
    FADING,
    LINGERING,
    NOISE,
    RIDGE,
    SLOW,
    SWING,
    TREND,
    WALK,
    Likeness,
    Pool,
    with_level,
)

_DRAWS = 128  # half as many for long tables, where each takes much time and memory
_LONG = 300  # periods
_FREEDOM = 6  # of the prior that the group is as noisy as its units imply
_ON_RECORD = 0.5  # the chance that a group was picked on its past figures
_MERIT = 1.5  # its squared distance from the rest on those, in a unit's standard deviations
_TEMPER = 0.8  # real shocks have heavier tails than the likelihood assumes


class Forecast(NamedTuple):
    """The periods after a history."""

    path: Floats
    covariance: Floats  # of its errors
    variances: Floats  # the kernels' posterior means
    freedom: float


@dataclass(frozen=True, eq=False)
class Prior:
    """Draws of a group's covariance. Cholesky factors in time's order serve every start date."""

    common: Floats
    variances: Floats
    roots: Floats

    def forecast(self, history: Floats, noise: float, end: int | None = None) -> Forecast:
        """Up to `end`, for a group whose variance is `noise` times the typical unit's."""
        start = len(history)
        gap = history - self.common[:start]
        centred = (gap - gap.mean()) / np.sqrt(noise)
        shocks = np.array(
            [lapack.dtrtrs(root[:start, :start], centred, lower=1)[0] for root in self.roots]
        )
        freedom = _FREEDOM + start - 1
        squares = _FREEDOM + (shocks[:, 1:] ** 2).sum(axis=1)
        spreads = np.log(np.einsum("dii->di", self.roots)[:, 1:start]).sum(axis=1)
        likelihood = -spreads - freedom / 2 * np.log(squares)
        posterior = np.exp(_TEMPER * (likelihood - likelihood.max()))
        posterior /= posterior.sum()
        paths = (self.roots[:, start:end, :start] @ shocks[:, :, None])[:, :, 0]
        path, scales = posterior @ paths, posterior * squares / freedom
        likely = posterior > 1e-4
        later = self.roots[likely, start:end, start:end] * np.sqrt(scales[likely, None, None])
        covariance = (later @ later.transpose(0, 2, 1)).sum(axis=0)
        covariance += (paths - path).T * posterior @ (paths - path)
        path = self.common[start:end] + gap.mean() + path * np.sqrt(noise)
        return Forecast(path, covariance * noise, scales @ self.variances, freedom)


def draw_prior(pool: Pool, likeness: Likeness, count: float, start: int) -> Prior:
    """The prior for groups in which averaging cuts the noise to one part in `count`.

    They were chosen after `start` periods.
    """
    size, draws = len(pool.variances), _DRAWS // (1 + (len(likeness.common) > _LONG))
    # A fixed Latin hypercube: it is part of the method, so no seed moves a result.
    ranks = np.random.default_rng(0).permuted(np.tile(np.arange(draws), (size + 6, 1)), axis=1)
    growth, likes, district, walk, trend, *others, record = (ranks + 0.5) / draws
    # Units differ in how much of each kernel they have: log-normally, about the pooled mean.
    spread = np.full(size, 1.1)
    spread[[NOISE, RIDGE, SWING]] = 0.5, 1.3, 1.5
    logs = ndtri(np.transpose(others)) * spread * (1 + 0.7 / pool.series) - spread**2 / 2
    variances = (pool.variances + np.append(pool.doubt, np.zeros(3))) * np.exp(logs)
    shared = [paths.T @ paths for paths in likeness.paths[FACTORS:]]
    kernels, picked = np.concatenate([pool.kernels, shared]), np.flatnonzero(record < _ON_RECORD)
    records = _records(kernels, variances[picked], start) * np.sqrt(_MERIT * (count - 1))

    def undiluted(draw: Floats, chance: float) -> Floats:
        return np.asarray((4 * count) ** np.sqrt(np.maximum(1 - draw / chance, 0))[:, None])

    variances[:, [TREND]] *= undiluted(growth, 0.6)
    variances[:, BEND + 1 :] *= undiluted(likes, 0.5)
    variances[:, [FADING, LINGERING, SLOW, WALK, BEND]] *= undiluted(district, 0.4)
    # The group may also drift as no donor does. The fewer they are, the less they rule that out.
    chance = 0.05 + 0.45 / pool.series
    for kernel, draw in ((WALK, walk), (TREND, trend)):
        drift = 0.1 * pool.typical * 1000 ** np.minimum(draw / chance, 1)
        variances[:, kernel] += np.where(draw < chance, drift, 0.0)
    # Growth may level off, so in half of the draws the trend can bend.
    variances[:, BEND] += (others[BEND] > 0.5) * variances[:, TREND]
    roots = np.tensordot(variances, kernels, 1)
    for draw, path in zip(picked, records, strict=True):
        roots[draw] += np.outer(path, path)
    for root in roots:
        root[:] = np.linalg.cholesky(with_level(root))
    return Prior(likeness.common, variances, roots)


def _records(kernels: Floats, variances: Floats, start: int) -> Floats:
    """For each row of variances, the expected path of a unit with a good record.

    In turn it is one standard deviation up on its growth, its last half, and its last quarter.
    """
    time = np.arange(start)
    scores = np.array([time, time >= start // 2, time >= 3 * start // 4], dtype=float)
    scores -= scores.mean(axis=1, keepdims=True)
    turn = np.arange(len(variances)) % len(scores)
    paths = np.einsum("dk,kdt->dt", variances, (scores @ kernels[:, :start])[:, turn])
    return np.asarray(paths / np.sqrt(np.vecdot(paths[:, :start], scores[turn]))[:, None])

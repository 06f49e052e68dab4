"""How a unit strays from the common path over time, learned from the units that did not change.

Its covariance is a sum of kernels (noise, shocks that fade, a random walk, a trend, seasons), with
variances by restricted maximum likelihood, plus the factors that units share. Factors are the
eigenvalues above the edge of Marchenko and Pastur (1967), after whitening by those kernels.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, eigh, solve_triangular
from scipy.optimize import nnls

from causal_engine.arrays import Floats, Ints
from causal_engine.launch import grids
from causal_engine.launch.synthetic import Prediction
from causal_engine.series.baseline import harmonics

# Positions among the kernels. Seasons follow, then the three made from donors.
NOISE, FADING, LINGERING, SLOW, WALK, TREND, BEND = range(7)
FACTORS, RIDGE, SWING = range(-3, 0)

_RIDGE = 0.3  # of the donors' own covariance, for likenesses too weak to show as factors
_SWING = 0.1  # of the donors' variance in how hard they follow the common path
_SHOCKS_IN_PRIOR = 15  # a unit's own variance outweighs the typical one after so many periods
_FEWEST_TO_POOL = 3  # donors; with fewer, the changed units' own history must show the variances


class Likeness(NamedTuple):
    """Donors as paths that a changed unit may follow."""

    shares: Floats  # each donor's weight in the common path
    common: Floats
    paths: tuple[Floats, Floats, Floats]  # for FACTORS, RIDGE and SWING; a row a path
    loadings: Floats  # the donors that make up each factor
    scales: Floats  # the donor that makes up each ridge path, times this

    def weights(self, variances: Floats, pull: Floats) -> Floats:
        """Each donor's weight in a forecast. `pull` is the history over its covariance."""
        factors, ridge = (paths[:, : len(pull)] @ pull for paths in self.paths[:2])
        tilt = variances[FACTORS] * factors @ self.loadings
        if len(self.scales):
            tilt = tilt + variances[RIDGE] * ridge * self.scales
        return np.asarray(tilt + (1 - tilt.sum()) * self.shares)


@dataclass(frozen=True, eq=False)
class Pool:
    """Donors over some periods, and the covariance of a typical unit about their common path."""

    donors: Floats
    noise: Floats  # each donor's variance, over `typical`
    typical: float  # the variance of a typical unit's shocks
    kernels: Floats
    variances: Floats  # of `kernels`, then of FACTORS, RIDGE and SWING
    doubt: Floats  # the standard errors of the first, over the root of the series that gave them
    series: int  # how many those were
    guides: Floats  # other paths to follow, where there are no donors

    def relative_noise(self, histories: Floats, common: Floats) -> Floats:
        """Other units' variances on the scale of `noise`."""
        return _shrunk(histories - common[: histories.shape[1]], self.typical)

    def likeness(self, without: Ints | None = None) -> Likeness:
        """The paths that donors give, with some of them left out."""
        precision = 1 / self.noise
        if without is not None:
            precision[without] = 0.0
        return _likeness(
            self.donors, precision, _unsmooth(self.variances[:FACTORS], self.kernels), self.guides
        )

    def own(self, variances: Floats) -> Floats:
        """The part of a covariance that no other unit shares."""
        return np.tensordot(variances[:FACTORS], self.kernels, 1)

    def covariance(self, variances: Floats, likeness: Likeness) -> Floats:
        """A unit's covariance about the common path, at a level of its own."""
        paths = np.vstack(
            [np.sqrt(v) * p for v, p in zip(variances[FACTORS:], likeness.paths, strict=True)]
        )
        return with_level(self.own(variances) + paths.T @ paths)

    def predict(self, variances: Floats, likeness: Likeness, history: Floats) -> Prediction:
        """The best linear prediction; over the history, each period's from those before it."""
        start, covariance = len(history), self.covariance(variances, likeness)
        gap = history - likeness.common[:start]
        root = np.linalg.cholesky(covariance[:start, :start])
        pull = cho_solve((root, True), gap - gap.mean(), check_finite=False)
        path = likeness.common + gap.mean() + covariance[:, :start] @ pull
        path[:start] = history - root.diagonal() * (pull @ root)
        path[0] = history[0]  # nothing comes before it
        return Prediction(path, likeness.weights(variances, pull))


def learn_pool(
    donors: Floats, periods: Ints, cycles: list[float], history: Floats, guides: Floats
) -> Pool:
    """Fit the covariance. With too few donors it is that of `history`, beyond any `guides`."""
    kernels, count = _kernels(periods, cycles), len(donors)
    common = donors.mean(axis=0) if count else np.zeros(len(periods))
    pooled = count >= _FEWEST_TO_POOL
    strays = donors - common if pooled else (history - common[: len(history)])[None]
    # Made-up data can be free of noise, which no likelihood allows.
    least = 1e-14 * float(np.mean(np.append(history, common) ** 2)) + 1e-40
    typical = max(float(np.exp(np.log(grids.shock_variance(strays) + least).mean())), least)
    if pooled:
        noise, guides = _shrunk(strays, typical), guides[:0]
        strays = _strays(donors, 1 / noise)[1] * np.sqrt(count / (count - 1))
    else:
        # The gap to so few donors holds their noise too.
        share = count / (count + 1) if count else 1.0
        noise, typical, strays = np.ones(count), typical * share, strays * np.sqrt(share)
        guides = _standardised(guides, len(history))
        kernels[BEND] = 0.0  # one series cannot show it, and it would run away
    seen = strays.shape[1]
    strays = strays - strays.mean(axis=1, keepdims=True)
    sample = strays.T @ strays / len(strays) + 1e-3 * typical * np.eye(seen)
    inner, first = kernels[:, :seen, :seen], np.full(len(kernels), np.trace(sample) / seen / 6)
    variances, errors = _reml(sample, inner, 0.0, first)
    shared = [1.0, _RIDGE, 0.0]
    if pooled:
        found = _likeness(donors, 1 / noise, _unsmooth(variances, kernels), guides)
        factors, swing = found.paths[FACTORS], found.paths[SWING][0]
        smooth = variances[TREND : BEND + 1] / 2
        variances, errors = _reml(sample, inner, factors.T @ factors, variances)
        variances[TREND : BEND + 1] = np.maximum(variances[TREND : BEND + 1], smooth)
        shared[SWING] = _SWING * np.mean((strays @ swing) ** 2) / ((swing @ swing) ** 2 + 1e-200)
    elif len(guides):
        shared[SWING] = np.trace(sample) / seen
        explained = shared[SWING] * guides[:, :seen].T @ guides[:, :seen]
        variances, errors = _reml(sample, inner, explained, variances)
    variances[NOISE] += 1e-3 * typical
    doubt = errors / len(strays) ** 1.5
    return Pool(
        donors, noise, typical, kernels, np.append(variances, shared), doubt, len(strays), guides
    )


def with_level(covariance: Floats) -> Floats:
    """Add a constant so wide that the data alone decide the level."""
    return np.asarray(covariance + 100 * np.trace(covariance) / len(covariance))


def _kernels(periods: Ints, cycles: list[float]) -> Floats:
    span = int(periods[-1] - periods[0]) + 1
    lag, time = abs(periods[:, None] - periods), (periods - periods[0] + 0.5) / span
    early, late = np.minimum.outer(time, time), np.maximum.outer(time, time)
    kernels = [lag == 0, 0.45**lag, 0.8**lag, np.exp(-lag / max(span / 4, 8))]
    kernels += [early, early * late, early**2 * (3 * late - early)]
    for cycle in cycles:
        waves = harmonics(span, cycle, 26)[periods - periods[0]]
        waves = waves / (1 + np.arange(waves.shape[1]) // 2)
        kernels.append(waves @ waves.T)
    stack = np.array(kernels, dtype=float)
    stack -= stack.mean(axis=1, keepdims=True)
    stack -= stack.mean(axis=2, keepdims=True)
    return np.asarray(stack / np.einsum("kii->k", stack)[:, None, None] * len(periods))


def _reml(
    sample: Floats, kernels: Floats, known: Floats | float, variances: Floats
) -> tuple[Floats, Floats]:
    """Fisher scoring, kept from going negative; and the standard errors that one series gives."""
    floor = 1e-6 * np.trace(sample) / len(sample) * np.eye(len(sample))
    for _ in range(4):
        precision = np.linalg.inv(with_level(np.tensordot(variances, kernels, 1) + known + floor))
        products = precision @ kernels
        flat = products.reshape(len(kernels), -1)
        information = flat @ products.transpose(0, 2, 1).reshape(len(kernels), -1).T
        score = flat @ (precision @ (sample - known)).T.ravel()
        sizes = np.sqrt(information.diagonal()) + 1e-150
        root = np.linalg.cholesky(information / np.outer(sizes, sizes) + 1e-8 * np.eye(len(sizes)))
        best = nnls(root.T, np.linalg.solve(root, score / sizes), maxiter=300)[0] / sizes
        variances = 0.1 * variances + 0.9 * best
    return variances, np.where(information.diagonal() > 0, np.sqrt(2) / sizes, 0.0)


def _unsmooth(variances: Floats, kernels: Floats) -> Floats:
    """A unit's own covariance without its trend, so that a shape of growth can show as a factor."""
    kept = ~np.isin(np.arange(len(kernels)), (TREND, BEND))
    return np.tensordot(variances * kept, kernels, 1)


def _strays(donors: Floats, precision: Floats) -> tuple[Floats, Floats]:
    """The common path, and each donor's distance from it at the typical unit's noise."""
    common = precision @ donors / precision.sum()
    strays = donors - common
    return common, (strays - strays.mean(axis=1, keepdims=True)) * np.sqrt(precision)[:, None]


def _likeness(donors: Floats, precision: Floats, own: Floats, guides: Floats) -> Likeness:
    count, length = np.count_nonzero(precision), len(own)
    shares = precision / precision.sum()
    if len(donors) < _FEWEST_TO_POOL:
        none = np.empty((0, length))
        return Likeness(shares, shares @ donors, (none, none, guides), donors.T[:0], shares[:0])
    common, strays = _strays(donors, precision)
    strays /= np.sqrt(count)
    root = np.linalg.cholesky(with_level(own) + 1e-6 * np.trace(own) / length * np.eye(length))
    white = solve_triangular(root, strays.T, lower=True, check_finite=False)
    edge = 0.9 * (1 + np.sqrt(length / count)) ** 2  # a little inside: `own` took up some of them
    few = len(donors) <= length
    gram = white.T @ white if few else white @ white.T
    sizes, axes = eigh(gram, subset_by_value=(edge, np.inf), check_finite=False)
    axes = axes if few else white.T @ axes / np.sqrt(sizes)
    loadings = (axes * np.sqrt(0.8 * np.maximum(1 - (1 + length / count) / sizes, 0))).T
    scales = np.sqrt(precision / count)
    paths = (loadings @ strays, strays, (common - common.mean())[None])
    return Likeness(shares, common, paths, loadings * scales, scales)


def _shrunk(strays: Floats, typical: float) -> Floats:
    shocks = strays.shape[1] - 1
    own = grids.shock_variance(strays) / typical
    return np.asarray((shocks * own + _SHOCKS_IN_PRIOR) / (shocks + _SHOCKS_IN_PRIOR))


def _standardised(guides: Floats, start: int) -> Floats:
    spread = guides[:, :start].std(axis=1)
    moving = spread > 1e-9 * abs(guides[:, :start]).max(axis=1, initial=0)
    centred = guides - guides[:, :start].mean(axis=1, keepdims=True)
    return np.asarray(centred[moving] / spread[moving, None])

"""The bias that AIPW keeps: the product of the two nuisance models' errors.

Each error is projected on a large basis, on different rows, and the projections are multiplied: the
second-order influence function of Robins, Li, Tchetgen and van der Vaart (2008). Small cells see
sharp shapes in a few features, and wide kernels an intricate mix of many.
"""

import numpy as np

from causal_engine.arrays import Floats, Ints
from causal_engine.learning.cells import Shared, shared_confounding
from causal_engine.learning.folds import deal_folds
from causal_engine.learning.gaussian_process import Kernel, sieve_for
from causal_engine.learning.least_squares import solve
from causal_engine.learning.regression import thinned
from causal_engine.learning.sizes import sieve_size
from causal_engine.uplift.aipw import Aipw
from causal_engine.uplift.sample import Sample

_PARTS = 8
_BLOCK = 1_024


def remaining_bias(sample: Sample, propensity: Floats, kernel: Kernel | None, aipw: Aipw) -> float:
    """The estimate's bias, as far as cells or a sieve of these kernels can tell it from noise."""
    rows = aipw.comparable
    members = aipw.members[rows] / aipw.members[rows].mean()
    weights = np.array([side[rows] / side[rows].mean() for side in (aipw.treated, aipw.untreated)])
    # Given the features, the mean of each row of these is one model's error.
    a, b = weights - members, weights * aipw.residual[rows] * [[1], [-1]]
    b -= weights * b.mean(axis=1, keepdims=True)
    columns = sample.rows.take(rows).columns
    fits = np.array([propensity[rows], aipw.control[rows]])
    # Where a few rows carry large weights, a check can be far noisier than the estimate itself.
    noisiest = np.sum(b**2) / len(rows) ** 2
    # Both errors carry the population's density, which their product must hold only once.
    density = 1.0 if members.all() else fits[0] / fits[0].mean()
    biases = [shared_confounding(columns, fits, a, b / density, sample.units(rows), noisiest).bias]
    if kernel is not None:
        count = sieve_size(2 * int(len(rows) / np.mean(weights**2, axis=1).max()))
        population = columns[thinned(np.flatnonzero(members), 25 * count)]
        sieve = sieve_for(population, count, kernel)
        part = deal_folds(len(rows), _PARTS, sample.folds.seed, units=sample.units(rows))
        shared = _on_kernels(sieve, population, columns, part, np.vstack([a, b]))
        biases.append(shared.bias if shared.variance < noisiest else 0.0)
    return max(biases, key=abs)


def _on_kernels(
    sieve: Kernel, population: Floats, columns: Floats, part: Ints, errors: Floats
) -> Shared:
    """The product of the errors' projections on the kernels."""
    kernels = sieve.at(population)
    centre, sums = kernels.mean(axis=0), np.zeros((4, _PARTS, len(sieve.centres)))
    for k in range(_PARTS):
        own = np.flatnonzero(part == k)
        for block in np.array_split(own, len(own) // _BLOCK + 1):
            sums[:, k] += errors[:, block] @ (sieve.at(columns[block]) - centre)
    covariance = np.atleast_2d(np.cov(kernels, rowvar=False))
    treated, control = (sums[k] @ solve(covariance, sums[k + 2].T) for k in (0, 1))
    products = (treated + control) * (_PARTS / len(part)) ** 2
    pairs = (products + products.T)[np.triu_indices(_PARTS, 1)] / 2
    return Shared(float(pairs.mean()), float(pairs.var(ddof=1)) / len(pairs))

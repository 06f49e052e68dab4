"""The prior over lag kernels: a mixture of normals, each fitted to a patch of one family.

A few patches with their principal directions cover every decay and delay continuously, where a grid
fine enough for precise data would need thousands of kernels.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np

from causal_engine.arrays import Bools, Floats, Ints
from causal_engine.series.carry_over import delayed, geometric

DIRECTIONS = 4
# The belief in each family, beside 1 for no carry-over at all.
_GEOMETRIC, _LOOSE, _TWO_SPEEDS, _DELAYED, _BORROWED, _FREE = 0.2, 0.04, 0.06, 0.08, 0.15, 0.02
_LATEST_PEAK = 13
_ADSTOCK = 0.6  # of the belief in a positive kernel
_LATTICE = (np.arange(5) + 0.5) / 5


@dataclass(frozen=True, eq=False)
class KernelPrior:
    """Components, of which the first is no carry-over. A kernel need not add up to 1."""

    centre: Floats  # components, lags
    directions: Floats  # components, directions, lags: one standard deviation each
    adstock: Bools
    belief: Floats

    def take(self, chosen: Ints) -> "KernelPrior":
        """Some of the components."""
        return KernelPrior(*(part[chosen] for part in vars(self).values()))


@cache
def kernel_prior(lags: int) -> KernelPrior:
    """The prior for kernels of this many lags, lag 0 included."""
    now = np.eye(1, lags)
    if lags == 1:
        return KernelPrior(now, np.zeros((1, DIRECTIONS, 1)), np.zeros(1, dtype=bool), np.ones(1))
    parts = [(now, False, 1.0)]
    for patches, belief in (
        (list(_geometric(lags)), _GEOMETRIC),
        (list(_loose(lags)), _LOOSE),
        (list(_two_speeds(lags)), _TWO_SPEEDS),
        (list(_delayed(lags)), _DELAYED),
    ):
        for adstock, share in ((True, _ADSTOCK), (False, 1 - _ADSTOCK)):
            parts += [(patch, adstock, share * belief / len(patches)) for patch in patches]
    dips = list(_borrowed(lags))
    parts += [(patch, False, _BORROWED / len(dips)) for patch in dips]
    parts += [(patch, False, _FREE / (1 + peak)) for peak, patch in enumerate(_free(lags))]
    kernels, adstocks, beliefs = zip(*parts, strict=True)
    return KernelPrior(
        np.array([patch.mean(axis=0) for patch in kernels]),
        np.array([_principal(patch) for patch in kernels]),
        np.array(adstocks),
        np.array(beliefs) / sum(beliefs),
    )


def _principal(kernels: Floats) -> Floats:
    _, sizes, axes = np.linalg.svd(kernels - kernels.mean(axis=0), full_matrices=False)
    directions = np.zeros((DIRECTIONS, kernels.shape[1]))
    directions[: len(sizes)] = (sizes[:, None] * axes)[:DIRECTIONS] / np.sqrt(len(kernels))
    return directions


def _stretches(least: float, most: float, ratio: float) -> Iterator[Floats]:
    """Points across each of the stretches, about `ratio` wide, from `least` to `most`."""
    most = max(most, least * ratio)
    count = round(np.log(most / least) / np.log(ratio))
    for low, high in pairwise(np.geomspace(least, most, count + 1)):
        yield low * (high / low) ** _LATTICE


def _geometric(lags: int) -> Iterator[Floats]:
    for mean_lag in _stretches(0.2, lags / 2.8, 2.1):
        yield geometric(mean_lag / (1 + mean_lag), lags)


def _loose(lags: int) -> Iterator[Floats]:
    """A geometric tail after a first period that is far stronger, or weaker."""
    for mean_lag in _stretches(0.7, lags / 4, 3.0):
        kernels = np.tile(geometric(mean_lag / (1 + mean_lag), lags), (5, 1))
        kernels[:, 0] *= np.repeat([0.1, 0.5, 1.5, 2.5, 5.0], len(mean_lag))
        yield kernels / kernels.sum(axis=1, keepdims=True)


def _two_speeds(lags: int) -> Iterator[Floats]:
    """Most of the effect fades quickly, and the rest trickles in over many periods."""
    mean_lags = lags * np.array([0.12, 0.2, 0.33])
    slow = geometric(mean_lags / (1 + mean_lags), lags)[:, None]
    share = np.array([0.15, 0.3, 0.5])[:, None, None, None]
    for decays in (0.35 * _LATTICE, 0.3 + 0.35 * _LATTICE):
        yield ((1 - share) * geometric(decays, lags) + share * slow).reshape(-1, lags)


def _delayed(lags: int) -> Iterator[Floats]:
    """A hump, even about its peak or with a long tail."""
    lag = np.arange(lags)
    for peak in _stretches(0.8, lags / 4.5, 1.9):
        widths = np.array([0.25, 0.5, 0.9])[:, None] * (peak + 0.7)
        even = delayed(np.exp(-0.5 / widths**2), peak, lags).reshape(-1, lags)
        skewed = (lag + 0.5) * np.exp(-lag / (peak[:, None] + 0.5))
        yield np.vstack([even, skewed / skewed.sum(axis=1, keepdims=True)])


def _free(lags: int) -> Iterator[Floats]:
    """All of the effect at one of the first lags, give or take any amount at the nearest others."""
    lag = np.eye(lags)
    for peak in range(min(lags, max(lags // 2, 6), _LATEST_PEAK + 1)):
        nearest = np.argsort(abs(np.arange(lags) - peak - 0.1))[1 : 1 + DIRECTIONS]
        yield lag[peak] + 0.6 * np.vstack([lag[nearest], -lag[nearest]])


def _borrowed(lags: int) -> Iterator[Floats]:
    """A dip after the first period, fading, falling or level, that takes back a tenth to all."""
    later = np.arange(lags - 1)
    lengths = [np.ones(1), *_stretches(1.1, lags / 4, 1.8)]
    for length in lengths:
        fading = geometric(1 - 1 / length, lags - 1)
        level = np.clip(1.5 * length[:, None] - 0.5 - later, 0, 1)
        falling = np.maximum(2 * length[:, None] - 1 - later, 0)
        dips = np.vstack([fading, level, falling])
        dips /= dips.sum(axis=1, keepdims=True)
        taken = (np.linspace(0.15, 0.9, 5)[:, None, None] * dips).reshape(-1, lags - 1)
        yield np.column_stack([np.ones(len(taken)), -taken])

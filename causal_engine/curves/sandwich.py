"""The covariance of the estimating equations, whatever the noise is like."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri, stdtrit

from causal_engine.arrays import Floats, Ints
from causal_engine.inference import unit_sums

_FEWEST_CLUSTERS = 5  # fewer cannot show how much clusters differ


def scatter_of(
    own: Floats, residual: Floats, clusterings: Sequence[Ints], absorbed: int, free: float
) -> Floats:
    """The sandwich's filling, widened as Student's t would for few rows or few units."""
    scores = own * residual
    rows = len(residual)
    # Few rows tell little about where the noise is large, so lean on its average there.
    even = 30 / (30 + max(free, 0.0))
    by_row: Floats = (1 - even) * scores @ scores.T + even * np.mean(residual**2) * own @ own.T
    by_row *= rows / max(rows - absorbed, 1) * _widening(free)
    # Clusterings are compared along smooth curves, which is where they matter.
    smooth = np.vander(np.linspace(-1, 1, len(own)), 4)[:, :-1].T
    alone = np.vecdot(smooth @ by_row, smooth) + 1e-300
    widest, most = by_row, 1.0
    for clusters in clusterings:
        sums = unit_sums(scores.T, clusters)
        if (count := len(sums)) < _FEWEST_CLUSTERS:
            continue
        together = sums.T @ sums * (count / (count - 1) * _widening(count - 1))
        if (ratio := float(np.mean(np.vecdot(smooth @ together, smooth) / alone))) > most:
            lucky = 5 / (5 + count)  # a few clusters may agree by chance in some directions
            widest, most = (1 - lucky) * together + lucky * ratio * by_row, ratio
    return widest


def _widening(freedom: float) -> float:
    return float(stdtrit(max(freedom, 1.0), 0.975) / ndtri(0.975)) ** 2

"""The doses at which an item's curve is estimated, and the cubic that joins them."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline

from causal_engine.arrays import Floats


@dataclass(frozen=True, eq=False)
class Nodes:
    """A curve is its values at `doses`, joined on an axis that draws a long tail in."""

    doses: Floats
    scale: float
    joins: CubicSpline  # a column for each node: 1 there and 0 at the others

    @property
    def axis(self) -> Floats:
        """Where the nodes lie on that axis."""
        return np.asarray(self.joins.x, dtype=np.float64)

    def basis(self, doses: Floats) -> Floats:
        """A row a node and a column a dose: how much the node counts at that dose."""
        return np.ascontiguousarray(self.joins(warp(doses, self.doses[0], self.scale)).T)


def warp(doses: Floats, lowest: Floats | float, scale: Floats | float) -> Floats:
    """Even near the lowest dose, and logarithmic far from it."""
    return np.arcsinh((doses - lowest) / scale)


def node_count(rows: int) -> int:
    """More rows can tell more detail."""
    return int(np.clip(round(6 * rows ** (1 / 7)), 14, 32))


def place_nodes(doses: Floats, count: int) -> Nodes:
    """Nodes from the lowest dose to the highest, closest where rows are many and at the start.

    A few levels are each a node. The nodes between them are told nothing by the data, so the
    band widens there.
    """
    levels = np.unique(doses)
    lowest = levels[0]
    scale = 0.5 * float(levels[len(levels) // 2] - lowest)
    positions = warp(levels, lowest, scale)
    if len(levels) <= count:
        axis = _filled(positions, count)
    else:
        share = (positions / positions[-1] + np.linspace(0, 1, len(levels))) / 2
        axis = np.interp(np.linspace(0, 1, count) ** 1.2, share, positions)
    axis = _spaced(axis)
    at = lowest + scale * np.sinh(axis)
    at[-1] = levels[-1]
    return Nodes(at, scale, CubicSpline(axis, np.eye(count)))


def _filled(positions: Floats, count: int) -> Floats:
    gaps = np.diff(positions)
    pieces = np.ones(len(gaps))
    for _ in range(count - len(positions)):
        pieces[np.argmax(gaps / pieces)] += 1
    return np.interp(np.arange(count), np.r_[0, np.cumsum(pieces)], positions)


def _spaced(axis: Floats) -> Floats:
    """Part nodes that nearly coincide (0.3 and 0.1 + 0.2), between which a cubic would swing."""
    gaps = np.maximum(np.diff(axis), 1e-3 * axis[-1])
    return np.concatenate([[0.0], np.cumsum(gaps) * (axis[-1] / gaps.sum())])


def matern(positions: Floats, length: float) -> Floats:
    """The covariance of a curve that is smooth but may bend sharply."""
    apart = np.abs(positions[:, None] - positions) * (np.sqrt(5) / length)
    return (1 + apart + apart * apart / 3) * np.exp(-apart)

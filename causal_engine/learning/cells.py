"""What neighbouring rows' errors share, which a model of any smooth or boxy shape may have missed.

Rows are put in small cells of two or three features at a time. Products of different rows' errors
within a cell are the second-order U-statistic of Robins, Li, Tchetgen and van der Vaart (2008) on
a Haar basis.
"""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from causal_engine.arrays import Floats, Ints
from causal_engine.learning.least_squares import solve, standardised

_CELL_ROWS = 16  # smaller cells see more, and noise grows as the root of their number
_MOST_FEATURES, _MOST_FLAGS, _MOST_CUTS = 4, 3, 6
_HINT, CLEAR = 2.0, 3.0  # standard errors
_SLICES = 40  # of a score
_SAMPLE = 2_000


@dataclass(frozen=True, eq=False)
class Shared:
    """The mean product of two errors' means in the cells of some features."""

    mean: float
    variance: float
    features: tuple[int, ...] = ()  # none for a score
    cells: Ints | None = None  # none for another basis

    @property
    def z(self) -> float:
        """The mean in standard errors."""
        return self.mean / float(np.sqrt(self.variance) + 1e-300)

    @property
    def bias(self) -> float:
        """The mean after James and Stein's shrinkage."""
        return self.mean * max(1 - 1 / (self.z**2 + 1e-300), 0.0)


def numeric_features(columns: Floats) -> dict[int, int]:
    """The columns of three values or more, each with the first that ranks the rows as it does."""
    first: dict[bytes, int] = {}
    some = columns[:: len(columns) // 200 + 1].T
    order = np.argsort(some, axis=1, kind="stable")
    rises = np.count_nonzero(np.diff(np.take_along_axis(some, order, axis=1)), axis=1)
    return {j: first.setdefault(order[j].tobytes(), j) for j in np.flatnonzero(rises > 1).tolist()}


def shared_confounding(
    columns: Floats,
    fits: Floats,
    a: Floats,
    b: Floats,
    units: Ints | None,
    noisiest: float = np.inf,
) -> Shared:
    """The most that errors `a` and `b` share in any of several sets of cells.

    `fits` holds the treatment's and the outcome's fitted values. Cells are cut in the features
    along which both vary, along the linear score of each, and at their clearest steps. A result
    with a variance over `noisiest` must be clear, and any other more than a hint.
    """
    some = slice(None, None, len(columns) // _SAMPLE + 1)
    centred = fits[:, some] - fits[:, some].mean(axis=1, keepdims=True)

    def strength(j: int) -> np.float32:
        bins = _bins(columns[some, j], 8)
        sums = np.array([np.bincount(bins, fit) for fit in centred])
        return np.prod(sums**2 @ (1 / np.bincount(bins).clip(1)), dtype=np.float32)

    numeric = numeric_features(columns)
    ranked = sorted((j for j in range(columns.shape[1]) if numeric.get(j, j) == j), key=strength)
    ranked.reverse()
    flags = [j for j in ranked[:_MOST_CUTS] if j not in numeric][:_MOST_FLAGS]
    ranked = [j for j in ranked if j in numeric]
    found = shared_in_cells(columns, ranked, a, b, units)
    if flags:  # a cut-off may differ between plans or regions
        sets = (own for size in (1, 2) for own in combinations(ranked[: _MOST_FEATURES - 1], size))
        found += [_in_grid(columns, (*own, *flags), a, b, units) for own in sets]
    lines = columns[some] - columns[some].mean(axis=0)
    for slopes in solve(lines.T @ lines, lines.T @ centred.T).T:
        cells = _bins(columns @ slopes, min(len(columns) // _CELL_ROWS + 1, _SLICES))
        found.append(Shared(*_cross_products(cells, a, b, units), (), cells))
    cells = _scorecard(columns, columns[some], centred)
    found.append(Shared(*_cross_products(cells, a, b, units), (), cells))
    sound = [one for one in found if abs(one.z) > (_HINT if one.variance < noisiest else CLEAR)]
    best = max(sound, key=lambda one: np.float32(abs(one.bias)), default=Shared(0.0, 0.0))
    if not best.features:
        return best
    # Cells see only part of what lies along a sharp border. Smaller ones see more, but are too
    # noisy to say whether anything is there.
    finer = _in_grid(columns, best.features, a, b, units, _CELL_ROWS // 4)
    most = max(best, finer, key=lambda one: one.mean / best.mean)
    return replace(most, variance=(most.mean / best.z) ** 2)


def _scorecard(columns: Floats, some: Floats, fits: Floats) -> Ints:
    """Cells that cross the clearest cut in each of a few columns, as points on a card would."""
    order = np.argsort(some, axis=0, kind="stable")
    ordered, below = np.take_along_axis(some, order, axis=0), np.arange(1, len(some))[:, None]
    sums = standardised(fits)[:, order].cumsum(axis=1)[:, :-1]
    gains = (sums**2).sum(axis=0) / (below * (len(some) - below)) * (np.diff(ordered, axis=0) > 0)
    cuts = gains.astype(np.float32).argmax(axis=0)
    count = min(int(np.log2(len(columns) / _CELL_ROWS + 1)), _MOST_CUTS)
    chosen = np.argsort(-gains.max(axis=0).astype(np.float32), kind="stable")[:count]
    above = (
        columns[:, chosen] > (ordered[cuts[chosen], chosen] + ordered[cuts[chosen] + 1, chosen]) / 2
    )
    return np.asarray(above @ 2 ** np.arange(len(chosen)))


def shared_in_cells(
    columns: Floats, ranked: list[int], a: Floats, b: Floats, units: Ints | None
) -> list[Shared]:
    """For each pair and triple of the leading features, the clearest first.

    Each row of `a` is multiplied with that row of `b`, and the products are added up.
    """
    sets = (own for size in (2, 3) for own in combinations(ranked[:_MOST_FEATURES], size))
    found = (_in_grid(columns, features, a, b, units) for features in sets)
    return sorted(found, key=lambda one: -np.float32(abs(one.z)))


def _in_grid(
    columns: Floats,
    features: tuple[int, ...],
    a: Floats,
    b: Floats,
    units: Ints | None,
    cell_rows: int = _CELL_ROWS,
) -> Shared:
    """The features with the fewest values go first, and leave their spare cuts to the others."""
    cells, wanted = np.zeros(len(columns), np.intp), len(columns) / cell_rows
    some = columns[:: len(columns) // 200 + 1]
    ordered = sorted(features, key=lambda j: min(len(np.unique(some[:, j])), 20))
    for done, j in enumerate(ordered):
        bins = _bins(columns[:, j], max(round(wanted ** (1 / (len(ordered) - done))), 2))
        cells = cells * (bins.max() + 1) + bins
        wanted /= bins.max() + 1
    return Shared(*_cross_products(cells, a, b, units), features, cells)


def _bins(values: Floats, count: int) -> Ints:
    ordered = np.sort(values[:: len(values) // _SAMPLE + 1])
    levels = np.unique(ordered)
    cuts = (
        levels[:-1]
        if len(levels) <= count
        else ordered[np.arange(1, count) * len(ordered) // count]
    )
    return np.searchsorted(np.unique(cuts) + 1e-9, values)


def _cross_products(cells: Ints, a: Floats, b: Floats, units: Ints | None) -> tuple[float, float]:
    """A unit's rows may err alike for reasons of their own, so only different units count."""
    weights = 1 / (np.bincount(cells) - 1).clip(1) / len(cells)
    if units is not None:
        _, first, own = np.unique(cells + len(weights) * units, True, True)
        cells = cells[first]
        a, b = (np.array([np.bincount(own, x) for x in y], np.float64) for y in (a, b))
    mean = variance = 0.0
    for x, y in zip(a, b, strict=True):
        sum_x, sum_y, xx, yy, xy = (np.bincount(cells, v) for v in (x, y, x * x, y * y, x * y))
        mean += weights @ (sum_x * sum_y - xy)
        variance += weights**2 @ (xx * yy + xy * xy)
    return float(mean), float(variance)

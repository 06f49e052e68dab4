"""Choosing columns by adding, dropping and swapping them, on their cross-products alone."""

import numpy as np

from causal_engine.arrays import Bools, Floats

_COLLINEAR = 1e-6


def choose_columns(
    products: Floats, start: Bools, prices: Floats, most: int
) -> tuple[Bools, Floats]:
    """Lower the squared error plus the prices of the chosen columns until no one move does.

    `products` holds the cross-products of the columns and, last, the target. A column with a
    negative price is kept. Returns the choice and the slopes.
    """
    scale = np.sqrt(np.diag(products)) + 1e-100
    swept = products / scale / scale[:, None]
    prices = prices / scale[-1] ** 2
    chosen = np.zeros(len(start), dtype=bool)
    for j in np.flatnonzero(start).tolist():
        if swept[j, j] > _COLLINEAR:
            sweep(swept, chosen, j)
    for _ in range(4 * most):
        move = _best_move(swept, chosen, prices, most)
        if not move:
            break
        for j in move:
            sweep(swept, chosen, j)
    return chosen, (swept[:-1, -1] * scale[-1] / scale[:-1])[chosen]


def _best_move(swept: Floats, chosen: Bools, prices: Floats, most: int) -> list[int]:
    diagonal, pull = np.diag(swept)[:-1], swept[:-1, -1]
    inside = np.flatnonzero(chosen & (prices >= 0))
    outside = np.flatnonzero(~chosen & (diagonal > _COLLINEAR))
    slope = pull[outside] / diagonal[outside]
    add = pull[outside] * slope - prices[outside]
    drop = prices[inside] + pull[inside] ** 2 / diagonal[inside]
    shared = swept[np.ix_(inside, outside)]
    lost = (pull[inside, None] - shared * slope) ** 2 / (
        shared**2 / diagonal[outside] - diagonal[inside, None]
    )
    swap = add + prices[inside, None] - lost
    gains = np.concatenate([drop, add if chosen.sum() < most else add - np.inf, swap.ravel()])
    least = 0.02 * float(np.median(np.abs(prices[prices >= 0]))) if (prices >= 0).any() else 0.0
    if gains.max(initial=0.0) <= least:
        return []
    # Of equally good moves take the first, so that rounding does not choose between twins.
    best = int(np.argmax(gains >= gains.max() - 1e-4 * least))
    singles = np.concatenate([inside, outside])
    if best < len(singles):
        return [singles[best]]
    leaving, entering = divmod(best - len(singles), len(outside))
    return [outside[entering], inside[leaving]]


def sweep(swept: Floats, chosen: Bools, j: int) -> None:
    """Goodnight's sweep operator: move column `j` into the regression, or out of it."""
    pivot, column = swept[j, j], swept[j].copy()
    swept -= column[:, None] * (column / pivot)
    swept[j] = swept[:, j] = column / abs(pivot)
    swept[j, j] = -1 / pivot
    chosen[j] = not chosen[j]

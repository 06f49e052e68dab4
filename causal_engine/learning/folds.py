"""Seeded folds that keep a unit's rows together."""

from numbers import Real

import numpy as np

from causal_engine.arrays import Ints
from causal_engine.findings import InputError


def checked_seed(seed: object) -> int:
    """The seed as an int; a cell delivers it as a float."""
    if isinstance(seed, Real) and 0 <= float(seed) < 2**63 and float(seed).is_integer():
        return int(float(seed))
    raise InputError(f"The option seed must be a whole number, 0 or more, not '{seed}'.")


def deal_folds(
    rows: int, count: int, seed: int, *, units: Ints | None = None, strata: Ints | None = None
) -> Ints:
    """A fold from 0 to `count - 1` for each row, dealt like cards so that strata spread evenly.

    A row's position decides its fold, never its content: identical rows that shared a fold would
    be grouped by outcome, and each fold's model would be wrong about them in a known direction.

    >>> np.bincount(deal_folds(10, 2, seed=0)).tolist()
    [5, 5]
    """
    if units is not None:
        _, first, unit = np.unique(units, return_index=True, return_inverse=True)
        by_unit = None if strata is None else strata[first]
        return deal_folds(len(first), count, seed, strata=by_unit)[unit]
    order = np.random.default_rng(seed).permutation(rows)
    if strata is not None:
        narrow = strata.astype(np.min_scalar_type(strata.max(initial=0)))  # sorts by radix
        order = order[np.argsort(narrow[order], kind="stable")]
    folds = np.empty(rows, dtype=np.intp)
    folds[order] = np.arange(rows) % count
    return folds

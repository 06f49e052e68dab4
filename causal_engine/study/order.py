"""An order of rows that depends on what they hold, not on where they stand."""

from collections.abc import Iterable

import numpy as np

from causal_engine.arrays import Floats, Ints


def canonical_order(columns: Iterable[Floats | Ints], count: int) -> Ints:
    """Sort by each column in turn, as `numpy.lexsort` would, but stop once no ties are left.

    Only ranks count, so a change of unit leaves the order, and with it the folds, as they were.
    """
    key, span = np.zeros(count, dtype=np.intp), 1
    for column in columns:
        ranks, distinct = _ranks(column)
        if span * distinct >= 2**62:
            key, span = _ranks(key)
            if span == count:
                break
        key, span = key * distinct + ranks, span * distinct
        if distinct == count:
            return np.argsort(key)
    # NumPy's faster sort breaks ties differently on different processors.
    return np.argsort(key, kind="stable")


def _ranks(column: Floats | Ints) -> tuple[Ints, int]:
    values, ranks = np.unique(column, return_inverse=True)
    return ranks, len(values)

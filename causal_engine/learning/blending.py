"""Weights for a blend of candidates, from their errors on held-out rows."""

import numpy as np
from scipy.optimize import nnls

from causal_engine.arrays import Floats


def blend_weights(errors: Floats, evenness: float = 4.0) -> Floats:
    """Non-negative weights that sum to one and give the least squared error.

    `errors` has a row for each held-out row and a column a candidate. `evenness` is a prior that
    favours equal weights, in units of one row's noise; it decides where the data cannot.

    >>> blend_weights(np.array([[1.0, -3.0], [1.0, -3.0]]), evenness=0).round(2).tolist()
    [0.75, 0.25]
    """
    products = errors.T @ errors
    least = float(np.diag(products).min()) + 1e-100
    products = products / least + np.eye(len(products)) * (evenness / max(len(errors), 1) + 1e-12)
    spread, axes = np.linalg.eigh(products)
    root = np.sqrt(np.maximum(spread, 0.0))[:, None] * axes.T
    # The loss is homogeneous, so a soft constraint on the sum gives the exact direction.
    weights = nnls(np.vstack([root, np.ones(len(root))]), np.eye(len(root) + 1)[-1], maxiter=500)[0]
    shares: Floats = weights / weights.sum()
    return shares

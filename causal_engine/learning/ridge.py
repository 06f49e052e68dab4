"""Ridge regression that chooses its own penalty."""

from dataclasses import dataclass

import numpy as np

from causal_engine.arrays import Floats

_PENALTIES = np.logspace(-7, 3, 31)  # relative to the total weight


@dataclass(frozen=True, eq=False)
class Linear:
    """A fitted linear model, of one target or of several."""

    intercept: Floats
    slopes: Floats

    def predict(self, columns: Floats) -> Floats:
        """Shaped like the target: a value a row, or a column a target."""
        return columns @ self.slopes + self.intercept


def fit_ridge(columns: Floats, target: Floats, weights: Floats | None = None) -> Linear:
    """Fit `target` (one or several columns), each at the penalty of least generalised CV error."""
    rows = len(columns)
    share = np.full(rows, 1 / rows) if weights is None else weights / weights.sum()
    targets = target.reshape(rows, -1)
    centre, level = share @ columns, share @ targets
    root = np.sqrt(share)[:, None]
    scaled, wanted = (columns - centre) * root, (targets - level) * root
    spread, axes = np.linalg.eigh(scaled.T @ scaled)
    spread = np.maximum(spread, 0.0)
    along = axes.T @ (scaled.T @ wanted)
    inverse = 1 / (spread + _PENALTIES[:, None])
    error = (wanted**2).sum(axis=0) - (2 * inverse - spread * inverse**2) @ along**2
    free = np.maximum(1 - (1 + inverse @ spread) / rows, 1e-9)
    best = np.argmin(np.maximum(error, 1e-12 * error[-1]) / free[:, None] ** 2, axis=0)
    slopes = axes @ (inverse[best].T * along)
    shape = target.shape[1:]
    return Linear((level - centre @ slopes).reshape(shape), slopes.reshape(len(centre), *shape))

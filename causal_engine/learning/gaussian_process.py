"""A sparse Gaussian process, for what is smooth in several features at once.

It is the subset-of-regressors approximation (Rasmussen and Williams, 2006, section 8.3) with a
rational quadratic kernel. The metric is learnt from the outer product of a trial fit's gradients.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from causal_engine.arrays import Floats, Ints
from causal_engine.learning.basis import TermSum
from causal_engine.learning.regression import Regression, thinned

MOST_COLUMNS = 30
_SPREAD = 0.2  # the total variance of the stretched features, which sets the length scale
_CENTRES_A_PARAMETER = 6
_TURNS = 2
_SLIGHT = 0.2  # a stacking weight too small to pay for a fine fit
_TRIAL_CENTRES = 64
_GAUGE_ROWS = 1_000
_SIGNALS = np.geomspace(1e-1, 1e7, 33)  # a surface's possible sizes, as chi-squares
_BLOCK = 512  # rows whose kernels stay in the processor's cache


@dataclass(frozen=True)
class GPSize:
    """How fine a fit is."""

    trial_rows: int  # on which distance is learnt
    rows: int
    centres: int


@dataclass(frozen=True, eq=False)
class Kernel:
    """Inducing points, or centres, in a space where the features are stretched by `axes`."""

    axes: Floats
    centres: Floats

    def nearness(self, columns: Floats) -> Floats:
        """One over one plus the squared distance: a row a row, a column a centre."""
        points, centres = columns @ self.axes, self.centres
        ours = [points, (points**2).sum(axis=1), np.ones(len(points))]
        theirs = [-2 * centres, np.ones(len(centres)), 1 + (centres**2).sum(axis=1)]
        near: Floats = np.column_stack(ours) @ np.column_stack(theirs).T
        return np.reciprocal(near, out=near)

    def at(self, columns: Floats) -> Floats:
        """The kernel between these rows and the centres."""
        near = self.nearness(columns)
        return np.square(near, out=near)


def sieve_for(columns: Floats, count: int, learnt: Kernel | None = None) -> Kernel:
    """Wide kernels about `count` of the rows. They feel all columns, and a `learnt` metric too."""
    width = columns.shape[1]
    axes = np.eye(width) * np.sqrt(_SPREAD / max(width, 1))
    axes = axes if learnt is None else np.hstack([axes, learnt.axes]) / 2
    return Kernel(axes, columns[thinned(np.arange(len(columns)), count)] @ axes)


@dataclass(frozen=True, eq=False)
class SparseGP:
    """A fitted process."""

    kernel: Kernel
    level: float
    coefficients: Floats
    variance: float  # the posterior variance at a typical row
    freedom: float  # the effective number of parameters
    evidence: float  # the log odds against a flat surface

    def predict(self, columns: Floats) -> Floats:
        """A value for each row."""
        total = np.full(len(columns), self.level)
        for start in range(0, len(columns), _BLOCK):
            block = slice(start, start + _BLOCK)
            total[block] += self.kernel.at(columns[block]) @ self.coefficients
        return total


def gp_beside(
    formula: TermSum, rival: Floats, slopes: Floats, task: Regression, detail: GPSize
) -> SparseGP:
    """A fit whose first metric follows what a term search and a linear fit found.

    `rival` holds the formula's fitted values. The fit stays coarse if it adds little to them.
    """
    used = np.zeros(len(slopes))
    used[[j for j in formula.columns if j < len(slopes)]] = 1
    found = used / max(used.sum(), 1) + 0.3 * np.abs(slopes) / (np.abs(slopes).sum() + 1e-9)
    return fit_gp(task, found + 1 / len(used), detail, rival)


def fit_gp(
    task: Regression, relevance: Floats, detail: GPSize, rival: Floats | None = None
) -> SparseGP:
    """`relevance` says how much each column is likely to matter."""
    used = np.sort(np.argsort(-relevance.astype(np.float32), kind="stable")[:MOST_COLUMNS])
    trial = task.thinned(detail.trial_rows)
    axes = np.zeros((len(relevance), len(used)))
    axes[used] = np.diag(np.sqrt(relevance[used]))
    first = last = _fit(trial, axes, _TRIAL_CENTRES)
    for _ in range(_TURNS):
        last = _fit(trial, _steepest(last, trial, used), _TRIAL_CENTRES)
    # A learnt distance flatters its own evidence, by about one for each column.
    best = last if last.evidence > first.evidence + len(used) else first
    if rival is not None and _outdone(best, rival, task):
        return best
    # A faint surface can use few inducing points, however many rows there are.
    task = task.thinned(detail.rows)
    wanted = _CENTRES_A_PARAMETER * best.freedom * np.sqrt(len(task.target) / len(trial.target))
    return _fit(task, best.kernel.axes, int(np.clip(wanted, _TRIAL_CENTRES, detail.centres)))


def _outdone(trial: SparseGP, rival: Floats, task: Regression) -> bool:
    """Whether the rows rule out giving a trial much weight beside a rival's fitted values."""
    some = thinned(np.arange(len(rival)), 3 * len(rival) // 10 + 5_000)
    weights, residual = task.weights[some], task.target - rival
    news = trial.predict(task.columns[some]) - rival[some]
    size = weights @ news**2
    error = np.sqrt(size * task.noise(residual))
    return bool((weights * news) @ residual[some] + 2 * error < _SLIGHT * size)


def _steepest(model: SparseGP, task: Regression, used: Ints) -> Floats:
    """Axes that stretch each direction by how steep the surface is along it."""
    kernel, columns = model.kernel, task.thinned(_GAUGE_ROWS).columns
    near = kernel.nearness(columns)
    weighted = near * near * near * model.coefficients
    slopes = weighted @ kernel.centres - weighted.sum(axis=1)[:, None] * (columns @ kernel.axes)
    metric = kernel.axes[used] @ (slopes.T @ slopes) @ kernel.axes[used].T
    # A mix of features is more easily mistaken than a single one.
    spread, turn = np.linalg.eigh(metric + 0.5 * np.diag(np.diag(metric)))
    axes = np.zeros_like(kernel.axes)
    axes[used] = turn * np.sqrt(np.maximum(spread, 0))
    return axes


def _fit(task: Regression, axes: Floats, most: int) -> SparseGP:
    """The posterior mean, averaged over the sizes that the surface could have."""
    spread = (task.thinned(_GAUGE_ROWS).columns @ axes).var(axis=0).sum()
    axes = axes * np.sqrt(_SPREAD / spread) if spread > 1e-20 else 0 * axes
    chosen = task.thinned(min(most, len(task.target) // 3 + 1)).columns
    kernel, weight = Kernel(axes, chosen @ axes), float(task.weights.sum())
    means, products = _moments(kernel, task)
    # A basis in which both the prior and the data treat each coefficient on its own.
    whiten = np.linalg.inv(np.linalg.cholesky(kernel.at(chosen) + 1e-5 * np.eye(len(chosen)))).T
    size, turn = np.linalg.eigh(whiten.T @ products[:-1, :-1] @ whiten)
    seen = size > 1e-8 * weight
    size, basis = size[seen], whiten @ turn[:, seen]
    score, total = basis.T @ products[:-1, -1], max(products[-1, -1], 1e-100)
    noise = task.noise(task.target - means[-1])
    prior = _SIGNALS[:, None] / (size.sum() + 1e-100)
    gain = prior / (1 + prior * size)
    left = np.maximum(1 - gain @ score**2 / total, 1e-12)
    evidence = -0.5 * (total / noise * np.log(left) + np.log1p(prior * size).sum(axis=1))
    odds = softmax(evidence)
    coefficients = basis @ (odds @ gain * score)
    variance = float(odds @ (gain @ size * left)) * noise / weight
    level = float(means[-1] - means[:-1] @ coefficients)
    return SparseGP(kernel, level, coefficients, variance, odds @ gain @ size, evidence.max())


def _moments(kernel: Kernel, task: Regression) -> tuple[Floats, Floats]:
    """The means of the kernels and then the target, and their cross-products about those."""
    root = np.sqrt(task.weights)
    others = np.column_stack([task.target, np.ones(len(root))])
    products = np.zeros((len(kernel.centres) + 2,) * 2)
    for start in range(0, len(root), _BLOCK):
        block = slice(start, start + _BLOCK)
        values = np.hstack([kernel.at(task.columns[block]), others[block]])
        values *= root[block, None]
        products += values.T @ values
    means = products[-1, :-1] / products[-1, -1]
    return means, products[:-1, :-1] - np.outer(means, products[-1, :-1])

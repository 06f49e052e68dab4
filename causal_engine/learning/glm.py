"""Generalised linear models with a ridge penalty for each column, set by empirical Bayes.

The penalties follow MacKay's (1992) evidence updates, between Newton steps.
"""

from dataclasses import dataclass, replace

import numpy as np

from causal_engine.arrays import Floats, Ints
from causal_engine.learning.links import Link
from causal_engine.learning.regression import Regression

_MOST_COLUMNS = 120
_BLOCK = 16_384  # rows, which stay in the processor's cache
_MOST_STEPS = 10
_LONGEST_STEP = 2.0
_STRIDES = np.array([1.0, 0.4, 0.15, 0.05])


@dataclass(frozen=True, eq=False)
class LinearIndex:
    """A fitted linear index."""

    intercept: float
    slopes: Floats

    def predict(self, columns: Floats) -> Floats:
        """The index for each row."""
        return columns @ self.slopes + self.intercept


def linearise(task: Regression, link: Link, index: Floats) -> Regression:
    """The least-squares problem of one Newton step from `index`."""
    if link.name == "identity":
        return task
    residual, weights = link.working(task.target, index)
    return replace(task, target=index + residual, weights=task.weights * weights)


def fit_glm(task: Regression, groups: Ints, link: Link) -> LinearIndex:
    """Fit the slopes and their penalties.

    Columns of one group share a typical size of slope, from which each may depart, so a few large
    slopes and many small ones both fit. Group -1 is not penalised.
    """
    intercept = link.index(np.average(task.target, weights=task.weights, keepdims=True)).item()
    index, every = np.full(len(task.target), intercept), np.zeros(len(groups))
    used = _screen(linearise(task, link, index), groups)
    columns = task.columns if len(used) == len(groups) else task.columns[:, used]
    slopes, variance = np.zeros(len(used)), np.full(len(used), np.nan)
    straight = link.name == "identity"
    for step in range(_MOST_STEPS):
        local = linearise(task, link, index)
        if step == 0 or not straight:
            centre, level, gram, score = _moments(columns, local)
        noise = local.noise(local.target - index, 1 + (step > 0) * len(used) / 3)
        if link.name == "logit":  # a perfect fit does not make a yes or no less noisy
            noise = 1.0 if task.units is None else max(noise, 1.0)
        wanted, variance = _tune(gram / noise, score / noise, variance, groups[used])
        change = columns @ wanted + (level - centre @ wanted) - index
        stride = _stride(task, link, index, change)
        intercept += stride * float(level - centre @ wanted - intercept)
        slopes, index = slopes + stride * (wanted - slopes), index + stride * change
        if step > 0 and local.weights @ change**2 < noise:
            break
    every[used] = slopes
    return LinearIndex(intercept, every)


def _stride(task: Regression, link: Link, index: Floats, change: Floats) -> float:
    """The share of a Newton step to take. A whole one overshoots where the mean is near zero."""
    if link.name == "identity":
        return 1.0
    if link.name == "log":
        return float(_LONGEST_STEP / max(change.max(), _LONGEST_STEP))
    # The best of a few, for a step so long that the likelihood is far from quadratic.
    if np.abs(change).max() < _LONGEST_STEP:
        return 1.0
    tried = index + _STRIDES[:, None] * change
    return float(_STRIDES[((np.logaddexp(0, tried) - task.target * tried) @ task.weights).argmin()])


def _moments(columns: Floats, task: Regression) -> tuple[Floats, float, Floats, Floats]:
    """The means of the columns and the target, and their cross-products about those."""
    share, root = task.weights / task.weights.sum(), np.sqrt(task.weights)
    centre, level = share @ columns, float(share @ task.target)
    gram, score = np.zeros((len(centre),) * 2), np.zeros(len(centre))
    for start in range(0, len(root), _BLOCK):
        block = slice(start, start + _BLOCK)
        scaled = (columns[block] - centre) * root[block, None]
        gram += scaled.T @ scaled
        score += scaled.T @ ((task.target[block] - level) * root[block])
    return centre, level, gram, score


def _screen(task: Regression, groups: Ints) -> Ints:
    """The columns most correlated with the target, where there are too many to fit."""
    if len(groups) <= _MOST_COLUMNS:
        return np.arange(len(groups))
    share = task.weights / task.weights.sum()
    score = (share * (task.target - share @ task.target)) @ task.columns
    spread = (
        np.einsum("ij,ij,i->j", task.columns, task.columns, share) - (share @ task.columns) ** 2
    )
    gain = np.where(groups < 0, np.inf, score**2 / (spread + 1e-9)).astype(np.float32)
    return np.sort(np.argsort(-gain, kind="stable")[:_MOST_COLUMNS])


def _tune(gram: Floats, score: Floats, variance: Floats, groups: Ints) -> tuple[Floats, Floats]:
    """The posterior mean of the slopes and their prior variances, after a few updates."""
    if len(groups) == 0:
        return score, variance
    unit = 1 / max(float(np.diag(gram).mean()), 1e-100)  # the sampling variance of a typical slope
    variance = np.where(np.isnan(variance), 10 * unit + (score * unit) ** 2, variance)
    group = groups + 1
    for _ in range(3):
        variance[groups < 0] = 1e3 / np.maximum(np.diag(gram)[groups < 0], 1e-3 / unit) + 1e6 * unit
        covariance = np.linalg.inv(gram + np.diag(1 / variance))
        slopes = covariance @ score
        learnt = np.clip(1 - np.diag(covariance) / variance, 1e-9, 1.0)
        typical = (np.bincount(group, slopes**2) / (np.bincount(group, learnt) + 1e-9))[group]
        variance = (slopes**2 / learnt + typical) / 2
        variance = np.clip(variance, 1e-4 * unit, 1e9 * unit)
    return slopes, variance

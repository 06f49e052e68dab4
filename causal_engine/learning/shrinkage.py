"""Generalised linear models whose penalties are learnt from the data, one for each column."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import expit, logit

from causal_engine.arrays import Floats, Ints
from causal_engine.learning.regression import Regression

_MOST_COLUMNS = 120


@dataclass(frozen=True)
class Link:
    """How a linear index becomes a mean, and how the noise grows with that mean."""

    name: Literal["identity", "log", "logit"] = "identity"
    power: float = 0.0  # with "log", the variance is proportional to this power of the mean
    highest: float = np.inf  # with "log", the largest mean that may be predicted

    def mean(self, index: Floats) -> Floats:
        """The inverse of the link."""
        if self.name == "identity":
            return index
        if self.name == "logit":
            return expit(np.clip(index, -12, 12))
        top = np.log(self.highest)
        return np.exp(np.clip(index, top - 25, top))

    def index(self, mean: float) -> float:
        """The link itself."""
        if self.name == "identity":
            return mean
        return float(
            logit(np.clip(mean, 1e-5, 1 - 1e-5))
            if self.name == "logit"
            else np.log(max(mean, 1e-9))
        )

    def linearise(self, task: Regression, index: Floats) -> Regression:
        """The least-squares problem of one Newton step from `index`."""
        if self.name == "identity":
            return task
        mean = self.mean(index)
        slope = mean * (1 - mean) if self.name == "logit" else mean
        weights = slope if self.name == "logit" else mean ** (2 - self.power)
        target = index + (task.target - mean) / slope
        return replace(task, target=target, weights=task.weights * weights)


@dataclass(frozen=True, eq=False)
class Shrunk:
    """A fitted linear index."""

    intercept: float
    slopes: Floats

    def predict(self, columns: Floats) -> Floats:
        """The index for each row."""
        return columns @ self.slopes + self.intercept


def fit_shrunk(
    task: Regression,
    groups: Ints,
    link: Link = Link(),
    start: Floats | None = None,
    pooling: float = 1.0,
) -> Shrunk:
    """Fit by Newton steps, between which MacKay's evidence updates tune the penalties.

    Columns of one group share a typical size of slope, from which each may depart, so a few large
    slopes and many small ones both fit. Group -1 is not penalised.
    """
    index = np.full(len(task.target), link.index(np.average(task.target, weights=task.weights)))
    index = index if start is None else start
    used = _screen(link.linearise(task, index), groups)
    columns, groups = task.columns[:, used], groups[used]
    variance = np.full(len(groups), np.nan)
    for step in range(1 if link.name == "identity" else 8):
        local = link.linearise(task, index)
        share = local.weights / local.weights.sum()
        centre, level = share @ columns, float(share @ local.target)
        root = np.sqrt(local.weights)
        scaled = (columns - centre) * root[:, None]
        gram, pull = scaled.T @ scaled, scaled.T @ ((local.target - level) * root)
        for _ in range(3 if link.name == "identity" else 1):
            noise = local.noise(local.target - index, 1 + (step > 0) * len(groups) / 3)
            if link.name == "logit":  # a perfect fit does not make a yes or no less noisy
                noise = max(noise if task.units is not None else 1.0, 1.0)
            slopes, variance = _tune(gram / noise, pull / noise, variance, groups, pooling)
            before, index = index, level + (columns @ slopes - centre @ slopes)
        moved = float(share @ (index - before) ** 2)
        if link.name == "log":  # Newton overshoots on an exponential
            index = before + np.clip(index - before, -1.5, 1.5)
        if step > 0 and moved * local.weights.sum() < noise:
            break
    every = np.zeros(task.columns.shape[1])
    every[used] = slopes
    return Shrunk(level - float(centre @ slopes), every)


def _screen(task: Regression, groups: Ints) -> Ints:
    """The columns most correlated with the target, where there are too many to fit."""
    if len(groups) <= _MOST_COLUMNS:
        return np.arange(len(groups))
    share = task.weights / task.weights.sum()
    pull = (share * (task.target - share @ task.target)) @ task.columns
    spread = (
        np.einsum("ij,ij,i->j", task.columns, task.columns, share) - (share @ task.columns) ** 2
    )
    score = np.where(groups < 0, np.inf, pull**2 / (spread + 1e-9)).astype(np.float32)
    return np.sort(np.argsort(-score, kind="stable")[:_MOST_COLUMNS])


def _tune(
    gram: Floats, pull: Floats, variance: Floats, groups: Ints, pooling: float
) -> tuple[Floats, Floats]:
    """The posterior mean of the slopes and their prior variances, after a few updates."""
    if len(groups) == 0:
        return pull, variance
    unit = 1 / max(float(np.diag(gram).mean()), 1e-100)  # the sampling variance of a typical slope
    variance = np.where(np.isnan(variance), 10 * unit + (pull * unit) ** 2, variance)
    group = groups + 1
    for _ in range(3):
        variance[groups < 0] = 1e3 / np.maximum(np.diag(gram)[groups < 0], 1e-3 / unit) + 1e6 * unit
        covariance = np.linalg.inv(gram + np.diag(1 / variance))
        slopes = covariance @ pull
        learnt = np.clip(1 - np.diag(covariance) / variance, 1e-9, 1.0)
        typical = (np.bincount(group, slopes**2) / (np.bincount(group, learnt) + 1e-9))[group]
        variance = (slopes**2 + pooling * typical * learnt) / (learnt * (1 + pooling))
        variance = np.clip(variance, 1e-4 * unit, 1e9 * unit)
    return slopes, variance

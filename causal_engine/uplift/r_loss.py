"""One arm against the control as a regression whose fitted values are the effect.

The outcome less its expected value is the effect times the arm less its propensity. This is the
R-loss (Robinson, 1988; Nie and Wager, 2021).
"""

from dataclasses import dataclass

import numpy as np

from causal_engine.arrays import Bools, Floats, Ints
from causal_engine.inference import Estimate, mean_of
from causal_engine.learning.crossfit import Inputs
from causal_engine.learning.glm import LinearIndex, fit_glm
from causal_engine.learning.links import Link
from causal_engine.learning.regression import Regression, thinned
from causal_engine.uplift.aipw import Nuisances
from causal_engine.uplift.sample import Sample

_REFERENCE_ROWS = 1_000

_NOISE_ROWS = 10_000
_NOISE_RANGE = 3.0  # how far one row's noise may be put from the usual, either way


@dataclass(frozen=True, eq=False)
class Prognosis:
    """What the outcome model adds to a row's features: its usual outcome, and its noise.

    Many effects grow with the usual outcome. It mixes both arms, since the errors of the control's
    outcome alone would be errors of the effect too, and would pass for a signal.
    """

    mix: Floats  # a weight an arm
    centre: float
    spread: float

    @staticmethod
    def groups(task: Regression) -> Ints:
        """0 for the features of an extended regression, and 1 for the usual outcome."""
        return np.append(np.zeros(task.columns.shape[1] - 1, dtype=np.intp), 1)

    def extend(self, rows: Inputs, expected: Floats) -> Inputs:
        """The rows with the usual outcome, standardised, as one more column."""
        usual = (expected @ self.mix - self.centre) / self.spread
        return Inputs(
            rows.x, np.vstack([rows.columns.T, usual.clip(-8, 8)], dtype=rows.columns.dtype).T
        )


@dataclass(frozen=True, eq=False)
class RLoss:
    """The regression, with a value for every fitted row, in standardised units of outcome."""

    sample: Sample
    arm: int
    eligible: Bools  # in the arm or the control
    propensity: Floats  # of the arm rather than the control
    target: Floats
    weights: Floats  # 0 where not eligible
    prognosis: Prognosis
    rows: Inputs  # extended by the prognosis
    noise: LinearIndex
    precision: Floats

    @property
    def reference(self) -> tuple[Ints, Floats]:
        """Rows, and their shares, on which to measure a model's level."""
        rows = thinned(np.arange(len(self.target)), _REFERENCE_ROWS)
        shares = self.propensity[rows] * (1 - self.propensity[rows])
        return rows, shares / shares.sum()

    def regression(self, rows: Ints) -> Regression:
        """The problem on some of the eligible rows."""
        weights = self.weights[rows] * self.precision[rows]
        return Regression(
            self.rows.take(rows).columns, self.target[rows], weights, self.sample.units(rows)
        )

    def level(self, shape: Floats) -> Estimate:
        """The constant that best completes a shape."""
        rows = np.flatnonzero(self.eligible)
        return mean_of((self.target - shape)[rows], self.sample.units(rows), self.weights[rows])


def relative_noise(noise: LinearIndex, rows: Inputs) -> Floats:
    """Each row's standard deviation over the usual one."""
    bound = np.log(_NOISE_RANGE)
    return np.exp(np.clip(noise.predict(rows.columns), -bound, bound))


def r_loss_for(sample: Sample, nuisances: Nuisances, arm: int) -> RLoss:
    """Take the held-out outcome and propensities out of one arm and the control."""
    eligible, overlap = sample.pair(arm), nuisances.overlap
    propensity = overlap.clipped(arm) / (overlap.clipped(arm) + overlap.clipped(0))
    expected = np.round((nuisances.expected - sample.floor) / sample.scale, 8)
    centred = (sample.study.arm == arm) - propensity
    residual = sample.y - expected[:, 0] - propensity * (expected[:, arm] - expected[:, 0])
    mix = overlap.shares * np.isin(np.arange(sample.arms), [0, arm])
    usual = expected @ mix
    prognosis = Prognosis(mix, float(usual.mean()), float(usual.std()) + 1e-9)
    rows = prognosis.extend(sample.rows, expected)
    some = thinned(np.flatnonzero(eligible), _NOISE_ROWS)
    size = np.abs(sample.y[some] - expected[some, sample.study.arm[some]])
    noise = _learn_noise(
        Regression(rows.take(some).columns, size, np.ones(len(some)), sample.units(some))
    )
    # Half way to weighting by inverse variance, since noisy rows tend to have the large effects.
    precision = 1 / relative_noise(noise, rows)
    weights = eligible * centred**2
    return RLoss(
        sample,
        arm,
        eligible,
        propensity,
        residual / centred,
        weights,
        prognosis,
        rows,
        noise,
        precision,
    )


def _learn_noise(task: Regression) -> LinearIndex:
    """A log-linear model of the size of the errors, relative to their mean size."""
    relative = (task.target + 1e-12) / (task.target.mean() + 1e-12)
    groups = Prognosis.groups(task)
    task = Regression(task.columns, relative, task.weights, task.units)
    return fit_glm(task, groups, Link("log", 1.0, 1e3))

"""The nuisance functions: the outcome in each arm, and the propensity of each arm.

Each is a Super Learner (van der Laan, Polley and Hubbard, 2007): a stack of cross-fitted models.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import logit

from causal_engine.arrays import Bools, Floats
from causal_engine.learning.crossfit import Ensemble, Folds, Inputs, cross_fit
from causal_engine.learning.gaussian_process import Kernel
from causal_engine.learning.links import LOGIT
from causal_engine.learning.regression import thinned
from causal_engine.learning.stacking import cross_stack
from causal_engine.progress import Progress
from causal_engine.uplift.candidates import Candidates, Target, fit_candidates, outcome_link
from causal_engine.uplift.sample import Sample, deal
from causal_engine.uplift.variation import outcome_gaps

_JUDGES = 30_000  # rows of an arm; plenty to set a few weights


@dataclass(frozen=True, eq=False)
class Stack:
    """Cross-fitted candidates, weighted arm by arm."""

    ensemble: Ensemble[Candidates]
    weights: Floats  # a row an arm, a column a candidate

    def combine(self, candidates: Floats) -> Floats:
        """Weigh predictions whose last two axes are arm and candidate."""
        blended: Floats = np.einsum("...ac,ac->...a", candidates, self.weights)
        return blended


@dataclass(frozen=True, eq=False)
class Propensity:
    """Each row's propensity for each arm, from its odds against the control."""

    shares: Floats
    odds: tuple[Stack, ...]  # none where the arms were dealt at random

    @property
    def kernels(self) -> dict[int, Kernel | None]:
        """For each arm whose odds were learnt, the kernel of any Gaussian process among them."""
        return {
            arm: next((one.smooth.kernel for one in odds.ensemble.members if one.smooth), None)
            for arm, odds in enumerate(self.odds, 1)
        }

    @property
    def columns(self) -> set[int]:
        """Those that the terms of several folds read. One fold's may be chance."""
        formulas = (member.formula for odds in self.odds for member in odds.ensemble.members)
        used = Counter(j for one in formulas for j in one.columns)
        return {j for j, folds in used.items() if folds > 1}

    def predict(self, rows: Inputs) -> Floats:
        """A column an arm."""
        return self.pool([blend.ensemble.predict(rows) for blend in self.odds], len(rows))

    def pool(self, candidates: list[Floats], count: int) -> Floats:
        """The propensities, given the candidates for each arm's share of itself and the control.

        They are blended as log odds. Otherwise a small weight on a flat candidate would put a floor
        under every one, and hide the rows that have no counterparts.
        """
        if not candidates:
            return np.broadcast_to(self.shares, (count, len(self.shares)))
        log_odds = [b.combine(logit(c)) for b, c in zip(self.odds, candidates, strict=True)]
        odds = np.exp(np.column_stack([np.zeros(count), *log_odds]))
        propensities: Floats = odds / odds.sum(axis=1, keepdims=True)
        return propensities


@dataclass(frozen=True, eq=False)
class Outcomes:
    """The outcome model, with what it says of the fitted rows."""

    blend: Stack
    expected: Floats  # held out, in the outcome's own unit; a column an arm
    gaps: tuple[Floats, ...]  # for each arm but the control, shaped (row, candidate)


def fit_outcomes(sample: Sample, progress: Progress, *, borders: bool) -> Outcomes:
    """Cross-fit the outcome in each arm, with steps along `borders` if asked."""
    everyone = np.ones(len(sample.y), dtype=bool)
    stage = "Learning the outcome"
    target = Target(
        sample.y, sample.study.arm, sample.arms, outcome_link(sample), sample.sizes.outcome, borders
    )
    blend, candidates, held_out = _fit(
        sample, target, everyone, sample.folds, partial(progress, stage)
    )
    gaps = tuple(outcome_gaps(candidates, held_out, arm) for arm in range(1, sample.arms))
    return Outcomes(blend, held_out * sample.scale + sample.floor, gaps)


def fit_propensity(sample: Sample, progress: Progress) -> tuple[Propensity, Floats]:
    """The model of who got which arm, and the fitted rows' held-out propensities."""
    arm, blends, pairwise = sample.study.arm, [], []
    if not (sample.study.randomised or sample.featureless):
        folds = deal(sample.study, sample.sizes.propensity_folds, sample.folds.seed)
        for k, step in sample.each_arm(progress):
            target = Target((arm == k) * 1.0, arm * 0, 1, LOGIT, sample.sizes.propensity)
            report = partial(step, "Learning who got what")
            blend, candidates, _ = _fit(sample, target, sample.pair(k), folds, report)
            blends.append(blend)
            pairwise.append(candidates)
    propensities = Propensity(np.bincount(arm) / len(arm), tuple(blends))
    return propensities, propensities.pool(pairwise, len(arm)) if blends else sample.dealt


def _fit(
    sample: Sample,
    target: Target,
    eligible: Bools,
    folds: Folds,
    report: Callable[[float], None],
) -> tuple[Stack, Floats, Floats]:
    """The stack, and the held-out predictions of its candidates and of itself."""
    learn, parallel = partial(fit_candidates, sample, target), sample.sizes.parallel
    ensemble, candidates = cross_fit(learn, sample.rows, folds, eligible, report, parallel)
    weights, held_out = [], np.empty(candidates.shape[:2])
    for arm in range(target.arms):
        rows = thinned(np.flatnonzero(eligible & (target.arm == arm)), _JUDGES)
        errors = candidates[rows, arm] - target.values[rows, None]
        overall, by_fold = cross_stack(errors, folds.of[rows], folds.count)
        held_out[:, arm] = np.vecdot(candidates[:, arm], by_fold[folds.of])
        weights.append(overall)
    return Stack(ensemble, np.array(weights)), candidates, held_out

"""The stages of a fit in their order. Reports that refit run them again."""

from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from causal_engine.arrays import Floats
from causal_engine.inference import Estimate
from causal_engine.progress import Progress
from causal_engine.uplift.aipw import Nuisances
from causal_engine.uplift.auto import fit_auto
from causal_engine.uplift.guards import too_thin
from causal_engine.uplift.meta import PLAIN, Plain, fit_plain
from causal_engine.uplift.nuisance import Outcomes, Propensity, fit_outcomes
from causal_engine.uplift.overlap import Overlap
from causal_engine.uplift.r_loss import r_loss_for
from causal_engine.uplift.sample import Sample
from causal_engine.uplift.scoring import ArmEffect
from causal_engine.uplift.second_order import remaining_bias

Learner = Literal["auto"] | Plain
LEARNERS: tuple[Learner, ...] = ("auto", *PLAIN)
_CONFOUNDED = 40.0  # a chi-square, which a propensity that was fitted to noise stays under


def fit_nuisances(
    sample: Sample, overlap: Overlap, propensity: Propensity, progress: Progress
) -> tuple[Outcomes, Nuisances]:
    """Learn the outcome, which completes what the average effects need."""
    # What the outcome's model misses can bias an effect only if the propensity follows it too.
    spread = len(sample.y) * overlap.propensities.var(axis=0) @ (1 / overlap.shares)
    confounded = bool(spread > _CONFOUNDED)
    outcomes = fit_outcomes(sample, progress, borders=confounded and len(propensity.columns) > 1)
    if sample.featureless:  # so that the effect is exactly the difference in means
        study = sample.study
        outcomes.expected[:] = np.bincount(study.arm, study.y) / np.bincount(study.arm)
    biases = {
        arm: partial(remaining_bias, sample, overlap.propensities[:, arm], kernel)
        for arm, kernel in propensity.kernels.items()
        if confounded
    }
    return outcomes, Nuisances(sample.study, overlap, outcomes.expected, biases)


def learn_effect(
    sample: Sample,
    outcomes: Outcomes,
    nuisances: Nuisances,
    arm: int,
    learner: Learner,
    base: Any,
    progress: Progress,
) -> tuple[ArmEffect, Floats]:
    """One arm's effect, and the fitted rows' held-out uplift in the outcome's own unit."""
    if sample.featureless or too_thin(sample.study, arm):
        average = nuisances.aipw(arm).effect()
        level = Estimate(average.value / sample.scale, average.se / sample.scale, average.freedom)
        return ArmEffect(level), np.full(len(sample.y), average.value)
    r_loss = r_loss_for(sample, nuisances, arm)
    if learner == "auto":
        variation, shape = fit_auto(r_loss, outcomes, progress)
        level = r_loss.level(shape)
    else:
        variation, shape = fit_plain(learner, base, r_loss, nuisances.aipw(arm), progress)
        own = float(variation.levels.mean())
        level = r_loss.level(shape)
        # A plain learner keeps its own level, and its interval grows by how far off that looks.
        level = replace(level, value=own, se=float(np.hypot(level.se, own - level.value)))
    return ArmEffect(level, variation, r_loss.prognosis, r_loss.noise), (
        level.value + shape
    ) * sample.scale

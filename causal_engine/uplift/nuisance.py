"""The two models that every estimate leans on: the outcome in each arm, and who got which arm."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from causal_engine.arrays import Bools, Floats, Ints
from causal_engine.learning.blending import blend_weights
from causal_engine.learning.crossfit import Committee, Rows, cross_fit
from causal_engine.learning.shrinkage import Link
from causal_engine.progress import Progress
from causal_engine.uplift.sample import Sample
from causal_engine.uplift.surfaces import Surfaces, learn_surfaces


@dataclass(frozen=True, eq=False)
class Blend:
    """Cross-fitted candidates, weighted arm by arm."""

    committee: Committee[Surfaces]
    weights: Floats  # a row an arm, a column a candidate

    def combine(self, candidates: Floats) -> Floats:
        """Weigh predictions whose last two axes are arm and candidate."""
        blended: Floats = np.einsum("...ac,ac->...a", candidates, self.weights)
        return blended


@dataclass(frozen=True, eq=False)
class Chances:
    """Each row's chance of each arm, from its odds against the control."""

    shares: Floats
    odds: tuple[Blend, ...]  # none where the arms were dealt at random

    def predict(self, rows: Rows) -> Floats:
        """A column an arm."""
        pairwise = [blend.combine(blend.committee.predict(rows))[:, 0] for blend in self.odds]
        return self.from_pairs(pairwise, len(rows))

    def from_pairs(self, pairwise: list[Floats], count: int) -> Floats:
        """The chances, given each arm's share of itself and the control."""
        if not pairwise:
            return np.broadcast_to(self.shares, (count, len(self.shares)))
        odds = np.column_stack([np.ones(count), *(share / (1 - share) for share in pairwise)])
        chances: Floats = odds / odds.sum(axis=1, keepdims=True)
        return chances


@dataclass(frozen=True, eq=False)
class Outcomes:
    """The outcome model, with what it says of the fitted rows."""

    blend: Blend
    candidates: Floats  # shaped (view, row, arm, candidate)
    views: Floats  # shaped (view, row, arm)


def fit_outcomes(sample: Sample, progress: Progress) -> Outcomes:
    """Cross-fit the outcome in each arm."""
    everyone = np.ones(len(sample.y), dtype=bool)
    stage = "Learning the outcome"
    return _fit(sample, sample.y, sample.study.arm, everyone, _link_for(sample), stage, progress)


def fit_chances(sample: Sample, progress: Progress) -> tuple[Chances, Floats]:
    """The model of who got which arm, and the fitted rows' held-out chances."""
    arm, blends, pairwise = sample.study.arm, [], []
    if not (sample.study.randomised or sample.featureless):
        for k, step in sample.each_arm(progress):
            target, stage = (arm == k).astype(np.float64), "Learning who got what"
            fitted = _fit(sample, target, arm * 0, sample.pair(k), Link("logit"), stage, step)
            blends.append(fitted.blend)
            pairwise.append(sample.folds.own(fitted.views)[:, 0])
    chances = Chances(np.bincount(arm) / len(arm), tuple(blends))
    return chances, chances.from_pairs(pairwise, len(arm))


def _link_for(sample: Sample) -> Link:
    if sample.study.yes_no:
        return Link("logit")
    deviation = sample.y - sample.y.mean()
    # Spend, counts and the like: effects tend to be proportional, and noise grows with the mean.
    if sample.y.min() >= 0 and np.mean(deviation * deviation * deviation) > 1:
        return Link("log", 1.5, float(sample.y.max()))
    return Link()


def _fit(
    sample: Sample,
    target: Floats,
    arm: Ints,
    eligible: Bools,
    link: Link,
    stage: str,
    progress: Progress,
) -> Outcomes:
    arms, folds = int(arm.max()) + 1, sample.folds
    learn = partial(learn_surfaces, sample, target=target, arm=arm, arms=arms, link=link)
    committee, views = cross_fit(learn, sample.rows, folds, eligible, partial(progress, stage))

    def weigh(predicted: Floats, rows: Bools) -> Blend:
        by_arm = (np.flatnonzero(rows & eligible & (arm == k)) for k in range(arms))
        errors = (predicted[found, k] - target[found, None] for k, found in enumerate(by_arm))
        return Blend(committee, np.array([*map(blend_weights, errors)]))

    blended = [weigh(view, folds.of != k).combine(view) for k, view in enumerate(views)]
    return Outcomes(weigh(folds.own(views), eligible), views, np.array(blended))

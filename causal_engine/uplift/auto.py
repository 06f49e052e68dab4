"""The default learner: several models of the effect, blended on held-out loss."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from causal_engine.arrays import Bools, Floats, Ints
from causal_engine.learning.averaging import average_terms
from causal_engine.learning.blending import blend_weights
from causal_engine.learning.boosting import Boosted, Trees
from causal_engine.learning.crossfit import Rows, cross_fit
from causal_engine.learning.factors import Catalogue, TermSum, catalogue_for
from causal_engine.learning.inference import mean_of
from causal_engine.learning.shrinkage import Shrunk, fit_shrunk
from causal_engine.learning.terms import Effort, search_terms
from causal_engine.progress import Progress
from causal_engine.uplift.contrast import Contrast
from causal_engine.uplift.nuisance import Outcomes
from causal_engine.uplift.variation import STAGE, Variation, surface_gaps


@dataclass(frozen=True, eq=False)
class EffectModels:
    """One training set's direct models of the effect."""

    linear: Shrunk
    averaged: TermSum
    formula: TermSum
    trees: Boosted

    def predict(self, rows: Rows) -> Floats:
        """A column a candidate."""
        dense = (self.linear, self.averaged, self.formula)
        return np.column_stack(
            [*(m.predict(rows.columns) for m in dense), self.trees.predict(rows.x)]
        )


def fit_auto(
    contrast: Contrast, outcomes: Outcomes, progress: Progress
) -> tuple[Variation | None, Floats]:
    """How the effect varies, if the data shows that it does, and the held-out departures."""
    sample, folds = contrast.sample, contrast.sample.folds
    learn = partial(_learn, contrast, catalogue_for(contrast.rows.columns))
    committee, direct = cross_fit(
        learn, contrast.rows, folds, contrast.eligible, partial(progress, STAGE)
    )
    gaps = surface_gaps(outcomes.candidates, outcomes.views, contrast.arm)
    reference, shares = contrast.reference
    surfaces = outcomes.blend.committee.each(sample.rows.take(reference))
    on_reference = [
        committee.each(contrast.rows.take(reference)),
        surface_gaps(surfaces, outcomes.blend.combine(surfaces), contrast.arm),
    ]
    levels = np.einsum("mrc,r->mc", np.concatenate(on_reference, axis=-1), shares)
    views = np.concatenate([direct, gaps], axis=-1) - folds.by_view(levels)
    shape = np.zeros(len(sample.y))
    for k, view in enumerate(views):
        own = folds.of == k
        shape[own] = view[own] @ _weigh(contrast, view, contrast.eligible & ~own)
    weights = _weigh(contrast, folds.own(views), contrast.eligible)
    if not weights.any():
        return None, np.zeros(len(shape))
    return Variation(committee, levels, weights, with_surfaces=True), shape


def _learn(contrast: Contrast, catalogue: Catalogue, rows: Ints, seed: int) -> EffectModels:
    task = contrast.regression(rows)
    features = task.columns.shape[1] - 1
    is_usual = np.arange(features + 1) == features
    return EffectModels(
        fit_shrunk(task, is_usual.astype(np.intp)),
        average_terms(task, catalogue, np.where(is_usual, max(features / 4, 1.0), 1.0)),
        search_terms(task, catalogue, Effort()),
        contrast.sample.boost(rows, task, Trees(leaves=4, rate=0.1), seed),
    )


def _weigh(contrast: Contrast, candidates: Floats, eligible: Bools) -> Floats:
    """The candidates' weights; whatever is short of one goes to the constant effect."""
    rows = np.flatnonzero(eligible)
    weights = contrast.weights[rows] * contrast.precision[rows]
    errors = np.column_stack([candidates[rows], np.zeros(len(rows))]) - contrast.target[rows, None]
    errors -= weights @ errors / weights.sum()
    shares = blend_weights(errors * np.sqrt(weights)[:, None])[:-1]
    shape = candidates[rows] @ shares
    agreement = mean_of(
        (shape - np.average(shape, weights=weights)) * -errors[:, -1],
        contrast.sample.units(rows),
        weights,
    )
    return shares * (agreement.value > 1.0 * agreement.se)

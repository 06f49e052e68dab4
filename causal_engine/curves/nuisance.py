"""What the features say about the dose, and about whatever a regression has left over."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from causal_engine.arrays import Floats
from causal_engine.curves.least_squares import Fit, Weighting, fit_stepwise
from causal_engine.curves.proposals import (
    PRODUCT,
    Terms,
    branches,
    joined,
    priced,
    propose,
    standardised,
)
from causal_engine.curves.rows import Layout, Rows
from causal_engine.curves.slants import slants
from causal_engine.inference import design_effect
from causal_engine.learning.boosting import Trees, bin_features, boost
from causal_engine.learning.folds import deal_folds

SETTLED = 20.0  # a round of new terms that gains less than this is the last
_FEWEST_FOR_TREES = 2_000
_TREES = Trees(leaves=12, rate=0.2, rounds=200, patience=8)


@dataclass(frozen=True)
class Effort:
    """How hard to search for terms. Small samples cannot confirm much, so they search less."""

    rounds: int
    proposals: int


def effort_for(rows: int) -> Effort:
    """The effort that suits this many rows."""
    return Effort(4, 6) if rows < 1_000 else Effort(8, 10) if rows < 10_000 else Effort(10, 12)


@dataclass(frozen=True, eq=False)
class Explained:
    """A column's regression on the features."""

    target: Floats
    terms: Floats  # those chosen beyond the straight ones, the most useful first
    fitted: Floats
    left: float  # the share of its variance that the features do not explain


def explain(target: Floats, rows: Rows, layout: Layout, seed: int) -> Explained:
    """Regress `target` on the features, in rounds that each build on the terms found so far."""
    given, spread = target, target.std()
    target = standardised(target)
    effort, weighting = effort_for(len(rows)), Weighting(groups=layout.groups)
    fixed = np.vstack([np.ones(len(rows)), layout.straight])
    kept = priced(fixed[:0], 0.0)
    fit = fit_stepwise(target, fixed, kept, np.arange(0), weighting)
    for turn in range(effort.rounds):
        pool = joined(
            kept,
            propose(layout.dictionary, fit.residual, kept.values, effort.proposals),
            priced(bent(_fitted(target, fit)), PRODUCT),
        )
        if turn == 1:
            pool = joined(pool, branches(layout.dictionary, target, kept))
        if turn <= 1:
            pool = joined(pool, slants(layout.dictionary, target, kept.values))
        dearer = Terms(pool.values, pool.price * design_effect(fit.residual, rows.units))
        fit = fit_stepwise(target, fixed, dearer, np.arange(len(kept)), weighting)
        kept = pool.take(fit.chosen)
        if fit.gain < SETTLED or fit.noise < 1e-6:
            break
    trees = boosted(fit.residual, None, rows, seed) if fit.noise > 1e-6 else fixed[:0]
    if len(trees):
        kept = joined(kept, priced(trees, PRODUCT))
        fit = fit_stepwise(target, fixed, kept, np.arange(len(kept)), weighting)
        kept = kept.take(fit.chosen)
    return Explained(given, kept.values, given.mean() + spread * _fitted(target, fit), fit.noise)


def _fitted(target: Floats, fit: Fit) -> Floats:
    """Rounded, or a constant fit would keep a trace of the target for standardising to enlarge."""
    return np.round(target - fit.residual, 9)


def evened(dose: Floats) -> Floats:
    """The dose, or its normal scores where a long tail would own a regression."""
    if abs(np.mean(standardised(dose) ** 3)) < 1.5:
        return dose
    return np.asarray(ndtri((rankdata(dose) - 0.5) / len(dose)), dtype=np.float64)


def bent(index: Floats) -> Floats:
    """Two curves in a fitted value, for outcomes and doses that follow it but not in a line."""
    scaled = standardised(index)
    squashed = 2 * np.tanh(scaled / 2)
    return np.stack([scaled * scaled - 1, squashed * squashed * squashed])


def boosted(residual: Floats, weights: Floats | None, rows: Rows, seed: int) -> Floats:
    """Boosted trees' held-out prediction of a residual as one term; no term if they find none."""
    held_out = np.zeros((1, len(rows)))
    if len(rows) < _FEWEST_FOR_TREES or not rows.x.shape[1]:
        return held_out[:0]
    many_units = rows.units is not None and len(np.unique(rows.units)) >= 50
    units = rows.units if many_units else None
    count = 4 if len(rows) < 20_000 else 2
    folds = deal_folds(len(rows), count, seed, units=units)
    binned = bin_features(rows.x, rows.categorical)
    for fold in range(count):
        train = np.flatnonzero(folds != fold)
        trees = boost(
            binned,
            train,
            residual[train],
            _TREES,
            weights=None if weights is None else weights[train],
            units=None if units is None else units[train],
            seed=seed,
        )
        if fold == 0 and trees.booster is None:
            return held_out[:0]
        held_out[0, folds == fold] = trees.predict(rows.x[folds == fold]) - trees.level
    helps = np.average(held_out[0] * residual, weights=weights) > 0
    return standardised(held_out) if helps else held_out[:0]

"""The default learner: several R-learners and the outcome models' gaps, stacked on the R-loss."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from causal_engine.arrays import Bools, Floats, Ints
from causal_engine.inference import mean_of
from causal_engine.learning.basis import Catalogue, Term, TermSum, catalogue_for
from causal_engine.learning.crossfit import Inputs, cross_fit
from causal_engine.learning.gaussian_process import SparseGP, gp_beside
from causal_engine.learning.glm import LinearIndex, fit_glm
from causal_engine.learning.links import IDENTITY
from causal_engine.learning.regression import thinned
from causal_engine.learning.sizes import SEARCH_ROWS
from causal_engine.learning.stacking import cross_stack
from causal_engine.learning.susie import Additive, fit_susie
from causal_engine.learning.term_search import search_terms
from causal_engine.progress import Progress
from causal_engine.uplift.nuisance import Outcomes
from causal_engine.uplift.r_loss import Prognosis, RLoss
from causal_engine.uplift.variation import STAGE, Variation, outcome_gaps

_STRONG = 400.0  # a chi-square; a formula that explains this much leaves SuSiE nothing to add
_EVIDENCE = 1.5  # standard errors by which held-out rows must bear the blend out


@dataclass(frozen=True, eq=False)
class EffectModels:
    """One training set's direct models of the effect."""

    linear: LinearIndex
    additive: Additive | None  # None where the formula stands in for it
    formula: TermSum
    smooth: SparseGP | None  # likewise
    omitted: float  # the variance of terms that are too small for the formula to find

    def predict(self, rows: Inputs) -> Floats:
        """A column a candidate, the Gaussian process first."""
        linear, formula = self.linear.predict(rows.columns), self.formula.predict(rows.columns)
        smooth = formula if self.smooth is None else self.smooth.predict(rows.columns[:, :-1])
        additive = formula if self.additive is None else self.additive.predict(rows.columns)
        return np.column_stack([smooth, linear, additive, formula])

    def variance(self, weight: float) -> float:
        """A typical row's variance from what cannot be seen, if `smooth` has this weight."""
        if self.smooth is None:
            return self.omitted
        return weight * self.smooth.variance + (1 - weight) * self.omitted


def fit_auto(
    r_loss: RLoss, outcomes: Outcomes, progress: Progress
) -> tuple[Variation | None, Floats]:
    """How the effect varies, if the data shows that it does, and the held-out departures."""
    folds = r_loss.sample.folds
    learn = partial(_learn, r_loss, catalogue_for(r_loss.rows.columns), outcomes)
    report, parallel = partial(progress, STAGE), r_loss.sample.sizes.parallel
    ensemble, held_out = cross_fit(learn, r_loss.rows, folds, r_loss.eligible, report, parallel)
    held_out = np.concatenate(
        [held_out, outcomes.gaps[r_loss.arm - 1]], axis=-1, dtype=held_out.dtype
    )
    reference, shares = r_loss.reference
    by_outcome = outcomes.blend.ensemble.each(r_loss.sample.rows.take(reference))
    gaps = outcome_gaps(by_outcome, outcomes.blend.combine(by_outcome), r_loss.arm)
    on_reference = np.concatenate([ensemble.each(r_loss.rows.take(reference)), gaps], axis=-1)
    levels = shares @ on_reference
    held_out -= folds.by_fold(levels)[folds.of]
    weights, shape = _choose(r_loss, held_out, on_reference - levels[:, None])
    variance = float(np.mean([member.variance(weights[0]) for member in ensemble.members]))
    variation = Variation(ensemble, levels, weights, with_gaps=True, variance=variance)
    return (variation if weights.any() else None), shape


def _learn(
    r_loss: RLoss, catalogue: Catalogue, outcomes: Outcomes, rows: Ints, fold: int
) -> EffectModels:
    task, sizes = r_loss.regression(rows), r_loss.sample.sizes
    groups = Prognosis.groups(task)
    odds = np.where(groups, max(len(groups) - 1, 4) / 4, 1.0)  # a fifth of the prior, or more
    terms = outcomes.blend.ensemble.members[fold].formula.terms
    borders: list[Term] = [(factor,) for term in terms for factor in term if factor.powers]
    formula = search_terms(task, catalogue, sizes.passes, hints=borders)
    linear = fit_glm(task, groups, IDENTITY)
    fitted = formula.predict(task.columns)
    noise = task.noise(task.target - fitted) / float(task.weights.sum())
    additive = smooth = None
    if np.cov(fitted, aweights=task.weights) < _STRONG * noise:
        additive = fit_susie(task.thinned(sizes.outcome.rows), catalogue, odds)
    if formula.curved or len(formula.terms) == 1:  # where steps alone explain it, this cannot win
        plain = replace(task, columns=task.columns[:, :-1])  # the prognosis's errors are not smooth
        smooth = gp_beside(formula, fitted, linear.slopes[:-1], plain, sizes.gp)
    # Steps can be exact, but each curve that was found suggests others too slight to find.
    return EffectModels(linear, additive, formula, smooth, formula.curved * noise)


def _choose(r_loss: RLoss, held_out: Floats, on_reference: Floats) -> tuple[Floats, Floats]:
    """Weights for new rows, and each fitted row's score by weights that its fold did not set.

    Whatever the weights are short of one goes to the constant effect.
    """
    folds, rows = r_loss.sample.folds, thinned(np.flatnonzero(r_loss.eligible), SEARCH_ROWS)
    importance = (r_loss.weights * r_loss.precision)[rows]
    errors = np.column_stack([held_out[rows], np.zeros(len(rows))])
    errors -= r_loss.target[rows, None]
    errors -= importance @ errors / importance.sum()  # the level is fitted afterwards
    errors *= np.sqrt(importance)[:, None]
    weights, by_fold = (w[..., :-1] for w in cross_stack(errors, folds.of[rows], folds.count))
    shape = np.zeros(len(folds.of))
    if not _borne_out(r_loss, held_out @ weights, r_loss.eligible):
        return np.zeros(len(weights)), shape
    spread = np.std(on_reference.mean(axis=0) @ weights)
    for k, (mine, reference) in enumerate(zip(by_fold, folds.by_fold(on_reference), strict=True)):
        own = folds.of == k
        # Only a fold's own luck could carry a ranking that the other folds do not bear out.
        if not _borne_out(r_loss, held_out @ mine, ~own):
            continue
        # All folds get one spread of scores. Otherwise the top of the ranking would fill with the
        # fold whose models were luckiest, which is the fold whose own rows were least so.
        shape[own] = held_out[own] @ mine * (spread / (np.std(reference @ mine) + 1e-12))
    return weights, shape


def _borne_out(r_loss: RLoss, shape: Floats, judges: Bools) -> bool:
    weights = r_loss.weights * r_loss.precision * judges
    shape, target = (v - np.average(v, weights=weights) for v in (shape, r_loss.target))
    agreement = mean_of(shape * target, r_loss.sample.study.units, weights)
    # Variation this slight is rounding.
    return bool(agreement.value > max(_EVIDENCE * agreement.se, 1e-12))

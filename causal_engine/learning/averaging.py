"""A sum of a few terms, averaged over all the terms that each of them could be.

Where the signal is weak, picking the best-looking step mostly picks noise. Here each of a few
slots holds a posterior over the whole catalogue and over "nothing": the sum of single effects
(SuSiE) of Wang, Sarkar, Carbonetto and Stephens.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from causal_engine.arrays import Floats
from causal_engine.learning.factors import Catalogue, Scan, Term, TermSum, Values
from causal_engine.learning.regression import Regression

_SLOTS = 5
_SWEEPS = 3
_MOST_TERMS = 48  # of a slot; the rest carry next to no weight
_PRIOR_CHI_SQUARES = np.array([4.0, 16.0, 64.0, 1024.0])
# Mirror images add nothing without a parent.
_SHAPE_ODDS = {
    "line": 3.0,
    "above": 2.0,
    "rise": 0.5,
    "fall": 0.5,
    "climb": 1.0,
    "bowl": 0.5,
    "bump": 0.5,
}


def average_terms(task: Regression, catalogue: Catalogue, column_odds: Floats) -> TermSum:
    """The posterior mean. `column_odds` says how likely each column is to matter, beforehand."""
    values = Values(task.columns)
    scan = Scan(catalogue, values, task.weights)
    prior = _prior(catalogue, column_odds)
    level = float(np.average(task.target, weights=task.weights))
    residual = task.target - level
    slots: list[dict[Term, float]] = [{} for _ in range(_SLOTS)]
    fits = np.zeros((_SLOTS, len(residual)))
    for _ in range(_SWEEPS):
        for k in range(_SLOTS):
            residual = residual + fits[k]
            slots[k], presence = _single_effect(task, scan, catalogue, prior, residual, k)
            fits[k] = np.array([*slots[k].values()]) @ values.stack([*slots[k]])
            residual = residual - fits[k]
            if presence < 0.5 and not any(slots[k + 1 :]):
                break
        if k == 0:
            break
    total: dict[Term, float] = defaultdict(float, {(): level})
    for slot in slots:
        for term, slope in slot.items():
            total[term] += slope
    return TermSum(tuple(total), np.array([*total.values()]))


def _prior(catalogue: Catalogue, column_odds: Floats) -> Floats:
    column = np.array([factor.column for factor in catalogue.factors])
    odds = np.array([_SHAPE_ODDS.get(factor.shape, 0.0) for factor in catalogue.factors])
    odds /= np.bincount(catalogue.family)[catalogue.family]
    odds *= column_odds[column] / np.bincount(column, odds)[column]
    shares: Floats = odds / odds.sum()
    return shares


def _single_effect(
    task: Regression, scan: Scan, catalogue: Catalogue, prior: Floats, residual: Floats, slot: int
) -> tuple[dict[Term, float], float]:
    """One slot's posterior mean as slopes by term, and the chance that it holds anything."""
    pull, size, mean = (part[:, 0] for part in scan([()], residual))
    noise = task.noise(residual)
    # Judged by the noise of its own rows where that is greater, so that one outlier is no step.
    sums = scan.histogram @ (task.weights * residual) ** 2
    total = sums.sum() / len(catalogue.cuts)
    own = scan.squares @ sums - 2 * mean * (scan.on_bins @ sums) + mean**2 * total
    plain = float(task.weights @ residual**2) / len(residual) + 1e-100
    chi_square = pull**2 / (noise * np.maximum(size, own / plain))
    kept = (_PRIOR_CHI_SQUARES / (1 + _PRIOR_CHI_SQUARES))[:, None]
    log_odds = 0.5 * (np.log(1 - kept) + kept * chi_square) + np.log(prior / len(kept) + 1e-300)
    top = max(log_odds.max(), 0.0)
    odds = np.exp(log_odds - top)
    presence = odds.sum() / (odds.sum() + np.exp(-top))
    weight = (odds * kept).sum(axis=0) / odds.sum() * presence
    best = np.argsort(-weight.astype(np.float32), kind="stable")[:_MOST_TERMS]
    best = best[weight[best] > 1e-3]
    slopes = weight[best] * pull[best] / size[best]
    found: dict[Term, float] = {
        (catalogue.factors[j],): s for j, s in zip(best, slopes, strict=True)
    }
    return {(): -float(slopes @ mean[best]), **found}, float(presence)

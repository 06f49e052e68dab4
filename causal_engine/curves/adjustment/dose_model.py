"""The first stage: what the features say about the dose."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from causal_engine.arrays import Floats
from causal_engine.curves.adjustment.controls import Found, find_terms
from causal_engine.curves.adjustment.rows import ItemRows, Layout
from causal_engine.learning.basis import BINS
from causal_engine.learning.least_squares import Weighting, regress, standardised


@dataclass(frozen=True, eq=False)
class DoseModel:
    """A column's regression on the features."""

    target: Floats
    found: Found
    fitted: Floats
    left: float  # the share of its variance that the features do not explain


def fit_dose_model(target: Floats, rows: ItemRows, layout: Layout) -> DoseModel:
    """Regress `target` on the features."""
    scaled, weighting = standardised(target), Weighting(groups=layout.groups)
    found = find_terms(layout, scaled, layout.straight, rows.clusters)
    design = np.vstack([np.ones(len(rows)), layout.straight, found.terms])
    residual = regress(design, scaled, weighting)[1]
    free = max(len(rows) - weighting.absorbed - len(design), 1)
    # Rounded, or a constant fit would keep a trace of the target for standardising to enlarge.
    fitted = target.mean() + target.std() * np.round(scaled - residual, 9)
    unexplained = float(residual @ residual) / free
    return DoseModel(target, found, fitted, unexplained)


def evened(dose: Floats) -> Floats:
    """The dose, or its normal scores where a long tail would own a regression."""
    if abs(np.mean(standardised(dose) ** 3)) < 1.5:
        return dose
    return np.asarray(ndtri((rankdata(dose) - 0.5) / len(dose)), dtype=np.float64)


def strongest_predictor(target: Floats, rows: ItemRows) -> str:
    """The feature whose categories, or bins, explain most of `target` on their own."""
    left = []
    for values, categorical in zip(rows.x.T, rows.categorical, strict=True):
        codes = np.unique(values, return_inverse=True)[1]
        if not categorical:
            codes = codes * min(BINS, len(rows) // 4, codes.max() + 1) // (codes.max() + 1)
        within = Weighting(groups=(codes,)).apply(target[None])
        left.append(within.var() / max(len(rows) - codes.max() - 1, 1e-9))
    return rows.sources[np.argmin(left)] if left else ""

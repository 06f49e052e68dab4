"""Finding the terms of the features that a regression must control for.

The shared term search does most of it. Where that needs several curves, a cross-fitted Gaussian
process may take up what it has missed, as one more control.
"""

from dataclasses import dataclass

import numpy as np

from causal_engine.arrays import Floats, Ints
from causal_engine.curves.adjustment.rows import ItemRows, Layout
from causal_engine.learning.basis import Factor, Term, TermSum, Values
from causal_engine.learning.borders import search_with_borders
from causal_engine.learning.folds import deal_folds
from causal_engine.learning.gaussian_process import Kernel, fit_gp
from causal_engine.learning.least_squares import standardised
from causal_engine.learning.regression import Regression, take_rows
from causal_engine.learning.sizes import ROWS_FOR_DETAIL, adjustment_passes, gp_size

_CURVED = 3  # terms in a search that call for a Gaussian process
_FOLDS = 3
_SEES_MORE = 2.0  # standard errors by which the first fold must bear a Gaussian process out


@dataclass(frozen=True, eq=False)
class Found:
    """A search's terms, a row each, the most useful first."""

    terms: Floats
    modifiers: Floats  # those that multiply the carrier
    headers: list[set[str]]  # the features in each of `terms`
    curved: int


def find_terms(
    layout: Layout,
    target: Floats,
    controls: Floats,
    clusters: Ints | None,
    weights: Floats | None = None,
    varying: Floats | None = None,
) -> Found:
    """Search beyond `controls`. `varying` holds the expected dose and the dose's response.

    Any term may multiply that response, and so may the expected dose.
    """
    none = layout.columns[:0]
    if not len(layout.columns):
        return Found(none, none, [], 0)
    target, controls = _steady(target), _steady(controls)
    carried = none if varying is None else _steady(varying)
    columns = np.vstack([layout.columns, carried])
    weights = (
        np.ones(len(target)) if weights is None else (weights / weights.mean()).round(4) + 1e-4
    )
    task = Regression(columns.T, target, weights, clusters, controls, layout.groups)
    last = Factor(len(columns) - 1 if len(carried) else -1, "line", 0.0)
    carriers = [] if varying is None else [(last,)]
    hints: list[Term] = [] if varying is None else [(last._replace(column=last.column - 1), last)]
    passes = adjustment_passes(len(target))
    model = search_with_borders(task, layout.catalogue, passes, carriers, hints)
    values = Values(columns.T)
    sizes = np.abs(model.slopes) * values.stack(model.terms).std(axis=1)
    ranked = [model.terms[k] for k in np.argsort(-sizes.astype(np.float32), kind="stable")]
    plain = [term for term in ranked if term and last not in term]
    sizing = [term[:-1] for term in ranked if len(term) > 1 and term[-1] == last]
    headers = [
        {h for f in term for j in f.columns for h in layout.headers[j : j + 1]} for term in plain
    ]
    terms, modifiers = (standardised(values.stack(t).astype(np.float64)) for t in (plain, sizing))
    return Found(terms, modifiers, headers, TermSum(tuple(plain), sizes).curved)


def _steady(terms: Floats) -> Floats:
    """The same numbers in any unit, to the last bit, so that rounding cannot break a tie."""
    return standardised(terms).round(4)


def smooth_remainder(
    rows: ItemRows, found: Found, known: Floats, left: Regression, seed: int
) -> tuple[Floats, Kernel | None]:
    """A Gaussian process's held-out fit, as a row, and its kernel; no row unless it sees more.

    `known` is what the features' terms explain, and `left` holds the residual.
    """
    held_out, target = np.zeros((1, len(rows))), known + left.target
    if len(rows) < 2 * ROWS_FOR_DETAIL or found.curved < _CURVED or left.columns.shape[1] < 2:
        return held_out[:0], None
    units = rows.units if rows.units is not None and len(np.unique(rows.units)) >= 50 else None
    folds = deal_folds(len(rows), _FOLDS, seed, units=units)
    for fold in range(_FOLDS):
        train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        task = Regression(take_rows(left.columns, train), target[train], left.weights[train])
        model = fit_gp(task, np.ones(left.columns.shape[1]), gp_size(2 * len(rows)))
        held_out[0, test] = model.predict(left.columns[test])
        if fold == 0:
            news = held_out[0, test] - known[test]
            agreement = (left.weights * left.target)[test] * (news - news.mean())
            if agreement.sum() <= _SEES_MORE * np.linalg.norm(agreement):
                return held_out[:0], None
    return standardised(held_out), model.kernel

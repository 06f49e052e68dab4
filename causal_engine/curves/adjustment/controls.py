"""Finding the terms of the features that a regression must control for."""

from dataclasses import dataclass

import numpy as np

from causal_engine.arrays import Floats, Ints
from causal_engine.curves.adjustment.rows import Layout
from causal_engine.learning.basis import Factor, Term, Values, columns_in
from causal_engine.learning.borders import search_with_borders
from causal_engine.learning.least_squares import standardised
from causal_engine.learning.regression import Regression
from causal_engine.learning.sizes import adjustment_passes


@dataclass(frozen=True, eq=False)
class Found:
    """A search's terms, a row each, the most useful first."""

    terms: Floats
    modifiers: Floats  # those that multiply the carrier
    headers: list[set[str]]  # the features in each of `terms`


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
        return Found(none, none, [])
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
    headers = [{h for j in columns_in(term) for h in layout.headers[j : j + 1]} for term in plain]
    terms, modifiers = (standardised(values.stack(t).astype(np.float64)) for t in (plain, sizing))
    return Found(terms, modifiers, headers)


def _steady(terms: Floats) -> Floats:
    """The same numbers in any unit, to the last bit, so that rounding cannot break a tie."""
    return standardised(terms).round(4)

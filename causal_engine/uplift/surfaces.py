"""Each row's expected outcome in each arm: a few candidate models, and their blend.

The same models, with one arm and a yes/no target, give the chance of being treated.
"""

from dataclasses import dataclass, replace

import numpy as np

from causal_engine.arrays import Floats, Ints
from causal_engine.learning.boosting import Boosted, Trees
from causal_engine.learning.crossfit import Rows
from causal_engine.learning.factors import Factor, Term, TermSum, Values, catalogue_for
from causal_engine.learning.regression import Regression
from causal_engine.learning.shrinkage import Link, Shrunk, fit_shrunk
from causal_engine.learning.terms import Effort, search_terms
from causal_engine.uplift.sample import Sample

_MOST_INTERACTIONS = 100


@dataclass(frozen=True, eq=False)
class ArmLinear:
    """An index that is linear within each arm."""

    intercepts: Floats
    slopes: Floats  # a column an arm

    def predict(self, columns: Floats) -> Floats:
        """A column an arm."""
        return columns @ self.slopes + self.intercepts


@dataclass(frozen=True, eq=False)
class Surfaces:
    """One training set's candidates."""

    link: Link
    linear: ArmLinear
    centre: float
    spread: float
    bent: TermSum
    formula: TermSum
    rest: ArmLinear
    trees: Boosted

    def predict(self, rows: Rows) -> Floats:
        """Shaped (row, arm, candidate)."""
        linear = self.linear.predict(rows.columns)
        arms = linear.shape[1]
        score = (linear[:, 0] - self.centre) / self.spread
        formula = _by_arm(self.formula, rows.columns, arms) + self.rest.predict(rows.columns)
        bent = linear + _by_arm(self.bent, np.column_stack([rows.columns, score]), arms)
        trees = linear + self.trees.predict(rows.x)[:, None]
        return self.link.mean(np.stack([linear, bent, formula, trees], axis=-1))


def learn_surfaces(
    sample: Sample, rows: Ints, seed: int, *, target: Floats, arm: Ints, arms: int, link: Link
) -> Surfaces:
    """Fit the candidates on these rows."""
    task, arm = sample.regression(rows, target), arm[rows]
    own = (np.arange(len(rows)), arm)
    linear = _fit_linear(task, arm, arms, link)
    index = linear.predict(task.columns)
    local = link.linearise(task, index[own])
    left = replace(local, target=local.target - index[own])
    centre, spread = float(index[:, 0].mean()), float(index[:, 0].std()) + 1e-9
    scored = np.column_stack([task.columns, (index[:, 0] - centre) / spread])
    bent = _search(replace(left, columns=scored), arm, arms)
    formula = _search(local, arm, arms)
    found = _by_arm(formula, task.columns, arms)[own]
    rest = _fit_linear(replace(local, target=local.target - found), arm, arms, Link())
    trees = sample.boost(rows, left, Trees(), seed)
    return Surfaces(link, linear, centre, spread, bent, formula, rest, trees)


def _fit_linear(task: Regression, arm: Ints, arms: int, link: Link) -> ArmLinear:
    count = task.columns.shape[1]
    marks = np.eye(arms)[:, 1:] - np.bincount(arm, minlength=arms)[1:] / len(arm)
    pull = np.abs((task.target - task.target.mean()) @ task.columns).astype(np.float32)
    varying = np.argsort(-pull, kind="stable")[: _MOST_INTERACTIONS // max(arms - 1, 1)]
    own = marks[arm].T
    products = (own[:, None] * task.columns.T[varying]).reshape(-1, len(arm))
    columns = np.vstack([task.columns.T, own, products]).T
    groups = np.repeat([0, -1, 1], [count, arms - 1, len(products)])
    fitted = fit_shrunk(replace(task, columns=columns), groups, link)
    shared, levels, departures = np.split(fitted.slopes, [count, count + arms - 1])
    slopes = np.tile(shared[:, None], arms)
    slopes[varying] += (marks @ departures.reshape(arms - 1, len(varying))).T
    return ArmLinear(fitted.intercept + marks @ levels, slopes)


def _search(task: Regression, arm: Ints, arms: int) -> TermSum:
    count = task.columns.shape[1]
    catalogue = catalogue_for(task.columns)
    carriers = [(Factor(count + k, "above", 0.5),) for k in range(arms - 1)]
    columns = np.vstack([task.columns.T, np.eye(arms)[1:, arm]]).T
    return search_terms(replace(task, columns=columns), catalogue, Effort(), carriers)


def _by_arm(model: TermSum, columns: Floats, arms: int) -> Floats:
    """Predict for every arm at once. An arm's factor reads a column past the features."""
    count = columns.shape[1]
    slopes = np.tile(model.slopes[:, None], arms)
    terms = []
    for row, term in zip(slopes, model.terms, strict=True):
        terms.append(tuple(factor for factor in term if factor.column < count))
        for factor in term[len(terms[-1]) :]:
            row *= np.arange(arms) == factor.column - count + 1
    return TermSum(tuple(terms), slopes).predict(columns)

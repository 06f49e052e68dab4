"""The candidate models of a nuisance function: each row's expected outcome in each arm.

The same models, with one arm and a yes/no target, give the propensity.
"""

from dataclasses import dataclass, replace

import numpy as np

from causal_engine.arrays import Floats, Ints
from causal_engine.learning.basis import Catalogue, Factor, TermSum, Values
from causal_engine.learning.boosting import Boosted
from causal_engine.learning.borders import search_with_borders
from causal_engine.learning.crossfit import Inputs
from causal_engine.learning.gaussian_process import SparseGP, gp_beside
from causal_engine.learning.glm import fit_glm, linearise
from causal_engine.learning.links import IDENTITY, Link
from causal_engine.learning.regression import Regression, thinned
from causal_engine.learning.sizes import ModelSize
from causal_engine.learning.term_search import search_terms
from causal_engine.uplift.sample import Sample

_MOST_INTERACTIONS = 100

_LINK_ROWS = 5_000
_RARE_ROWS = 1_000  # of the rarer of yes and no
_CLEARLY = 1.02  # a near tie goes to the model without a link
_MANY_ZEROS = 0.2
_CURVED_FOR_GP = 4


@dataclass(frozen=True, eq=False)
class ArmLinear:
    """An index that is linear within each arm."""

    intercepts: Floats
    slopes: Floats  # a column an arm

    def predict(self, columns: Floats) -> Floats:
        """A column an arm."""
        return columns @ self.slopes + self.intercepts


@dataclass(frozen=True, eq=False)
class Target:
    """What is to be predicted, with a value for every row of the sample."""

    values: Floats
    arm: Ints
    arms: int
    link: Link
    size: ModelSize
    borders: bool = True  # whether to look for them


@dataclass(frozen=True, eq=False)
class Candidates:
    """One training set's candidates.

    They are a linear model, a sum of searched terms, that sum with boosted trees for what it
    misses, and the arms' plain means.
    """

    link: Link
    flat: Floats  # the index of each arm's mean
    linear: ArmLinear
    formula: TermSum
    trees: Boosted
    smooth: SparseGP | None  # for propensities only, in place of the formula without trees

    def predict(self, rows: Inputs) -> Floats:
        """Shaped (row, arm, candidate)."""
        linear = self.linear.predict(rows.columns)
        formula = _by_arm(self.formula, rows.columns, len(self.flat))
        boosted = self.link.moved(formula, self.trees.predict(rows.x)[:, None])
        if self.smooth is not None:
            formula = self.smooth.predict(rows.columns)[:, None]
        indices = [linear, formula, boosted, np.broadcast_to(self.flat, linear.shape)]
        return self.link.mean(np.stack(indices, axis=-1))


def fit_candidates(sample: Sample, target: Target, rows: Ints, fold: int) -> Candidates:
    """Fit the candidates on these rows."""
    link, size, arms = target.link, target.size, target.arms
    rows = _learning_rows(rows, target)
    task, arm = sample.regression(rows, target.values), target.arm[rows]
    own = (np.arange(len(rows)), arm)
    linear = _fit_linear(task, arm, arms, link)
    local = linearise(task, link, linear.predict(task.columns)[own])
    formula, local = _fit_formula(sample, target, task, local, arm)
    fitted = _by_arm(formula, task.columns, arms)[own]
    means = (task.target[arm == k] if k in arm else task.target for k in range(arms))
    flat = link.index(np.array([values.mean() for values in means]))
    trees, smooth = Boosted(None, 0.0, 1.0), None
    if sample.crowded:  # elsewhere the search leaves trees nothing to find
        trees = sample.boost(rows, replace(local, target=local.target - fitted), size.trees, fold)
    if size.gp is not None and formula.curved >= _CURVED_FOR_GP:
        smooth = gp_beside(formula, fitted, linear.slopes[:, 0], local, size.gp)
    return Candidates(link, flat, linear, formula, trees, smooth)


def _learning_rows(rows: Ints, target: Target) -> Ints:
    """As many rows as the sizes allow, but all of a thin arm's, and enough of a rare yes or no."""
    arm, most = target.arm, target.size.rows
    if target.link.name == "logit":
        yes = float(target.values[rows].mean())
        most = max(most, int(_RARE_ROWS / max(min(yes, 1 - yes), 1e-9)))
    if len(rows) <= most:
        return rows
    by_arm = [rows[arm[rows] == k] for k in range(arm.max() + 1)]
    return np.sort(np.concatenate([thinned(own, most // len(by_arm)) for own in by_arm]))


def outcome_link(sample: Sample) -> Link:
    """Logit for yes or no; log where features clearly multiply, or noise grows with the mean."""
    if sample.study.yes_no:
        return Link("logit")
    if sample.floor != 0 or sample.featureless:
        return IDENTITY
    growing = Link("log", 1.0, 2 * float(sample.y.max()))
    if np.mean(sample.y == 0) > _MANY_ZEROS:
        return growing
    rows = thinned(np.arange(len(sample.y)), _LINK_ROWS)
    task, arm = sample.regression(rows, sample.y), sample.study.arm[rows]

    def misfit(link: Link) -> float:
        """The likelihood's measure, for errors with tails so heavy that no few rows decide."""
        index = _fit_linear(task, arm, sample.arms, link).predict(task.columns)
        mean = link.mean(index[np.arange(len(rows)), arm])
        spread = link.slope(mean) ** (link.power / 2)
        error = np.mean(np.abs(task.target - mean) / spread) * np.exp(np.log(spread).mean())
        return float(error) * (1.0 if link.name == "identity" else _CLEARLY)

    return min(IDENTITY, growing, replace(growing, power=0.0), key=misfit)


def _fit_formula(
    sample: Sample, target: Target, task: Regression, local: Regression, arm: Ints
) -> tuple[TermSum, Regression]:
    """Search on a linearised problem, fit the terms properly, and linearise again about them."""
    formula = _search(local, sample.catalogue, target, arm)
    if target.link.name == "identity":
        return formula, local
    known = Values(_with_arms(task.columns, arm, target.arms))
    values = known.stack(formula.terms[1:]).astype(np.float64)
    spread = values.std(axis=1) + 1e-9
    groups = np.where(np.arange(len(values)) < target.arms - 1, -1, 0)
    scaled = values.T / spread
    fitted = fit_glm(replace(task, columns=scaled), groups, target.link)
    formula = TermSum(formula.terms, np.append(fitted.intercept, fitted.slopes / spread))
    return formula.bounded(known), linearise(task, target.link, fitted.predict(scaled))


def _with_arms(columns: Floats, arm: Ints, arms: int) -> Floats:
    return np.vstack([columns.T, arm == np.arange(1, arms)[:, None]]).T


def _fit_linear(task: Regression, arm: Ints, arms: int, link: Link) -> ArmLinear:
    """Slopes that the arms share, and each arm's departures from them, shrunk separately."""
    count = task.columns.shape[1]
    marks = np.eye(arms)[:, 1:] - np.bincount(arm, minlength=arms)[1:] / len(arm)
    score = np.abs((task.target - task.target.mean()) @ task.columns).astype(np.float32)
    varying = np.argsort(-score, kind="stable")[: _MOST_INTERACTIONS // max(arms - 1, 1)]
    own = marks[arm].T.astype(task.columns.dtype)
    products = (own[:, None] * task.columns.T[varying]).reshape(-1, len(arm))
    columns = np.vstack([task.columns.T, own, products]).T
    groups = np.repeat([0, -1, 1], [count, arms - 1, len(products)])
    fitted = fit_glm(replace(task, columns=columns), groups, link)
    shared, levels, departures = np.split(fitted.slopes, [count, count + arms - 1])
    slopes = np.tile(shared[:, None], arms)
    slopes[varying] += (marks @ departures.reshape(arms - 1, len(varying))).T
    return ArmLinear(fitted.intercept + marks @ levels, slopes)


def _search(task: Regression, catalogue: Catalogue, target: Target, arm: Ints) -> TermSum:
    count, arms = task.columns.shape[1], target.arms
    carriers = [(Factor(count + k, "above", 0.5),) for k in range(arms - 1)]
    columns = _with_arms(task.columns, arm, arms)
    search = search_with_borders if target.borders else search_terms
    return search(replace(task, columns=columns), catalogue, target.size.passes, carriers)


def _by_arm(model: TermSum, columns: Floats, arms: int) -> Floats:
    """Predict for every arm at once. An arm's factor reads a column past the features."""
    count = columns.shape[1]
    slopes = np.tile(model.slopes[:, None], arms)
    terms = []
    for row, term in zip(slopes, model.terms, strict=True):
        terms.append(tuple(factor for factor in term if factor.column < count))
        for factor in term[len(terms[-1]) :]:
            row *= np.arange(arms) == factor.column - count + 1
    return replace(model, terms=tuple(terms), slopes=slopes).predict(columns)

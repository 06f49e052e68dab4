"""Steps along a slanted or curved border: cut-offs in a score, a product, a ratio or a distance.

Steps in single features can only trace such a border as a staircase, and the rows in its corners
stay confounded. This is projection pursuit (Friedman and Stuetzle, 1981), with a sigmoid for its
ridge function and a polynomial for its projection. It starts from the present model's contours.
"""

from collections.abc import Sequence
from functools import cache
from itertools import combinations_with_replacement, compress, product
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d

from causal_engine.arrays import Floats, Singles
from causal_engine.learning.basis import (
    Catalogue,
    Factor,
    Monomial,
    Term,
    TermSum,
    Values,
    columns_in,
    monomials,
)
from causal_engine.learning.cells import numeric_features, shared_in_cells
from causal_engine.learning.least_squares import Weighting, orthonormal, regress, solve
from causal_engine.learning.regression import Regression
from causal_engine.learning.sizes import ROWS_FOR_DETAIL, border_rows
from causal_engine.learning.term_choice import TermChoice
from causal_engine.learning.term_search import Pass, search_terms

_MOST_SLANTED, _MOST_IN_PART = 6, 4  # features in a score, and those that may be in it in part
_MOST_SEARCHES = 4
_STARTS = 2  # of each kind
_STEEPNESS = 4.0  # of a start, for each standard deviation of its score
_WEIGHT_PRICE, _TIER_PRICE = 3.0, 8.0  # chi-squares
_TRIAL_ROUNDS, _ROUNDS = 3, 25
_CONTOURS, _CONTOUR_ROWS = 5, 600
_CUTS = np.linspace(-2.4, 2.4, 49)  # in standard deviations of a score
_STRIDES = np.array([0, 0.1, 0.4, 1, 2], np.float32)[:, None, None]
_SHARED_Z, _JUMP = 1.0, 3.0  # the least signs of a border that are followed up, as z-scores


class _Tiers(NamedTuple):
    """The steps `tanh(weights @ inputs)`, a row each, which differ only in their first weight."""

    weights: Singles
    powers: tuple[Monomial, ...]
    inputs: Singles
    gain: float = -np.inf  # as a chi-square, beyond their price


def search_with_borders(
    task: Regression,
    catalogue: Catalogue,
    passes: Sequence[Pass],
    carriers: Sequence[Term] = (),
    hints: Sequence[Term] = (),
) -> TermSum:
    """As `search_terms`, which then goes on from any borders that explain what it left."""
    model = search_terms(task, catalogue, passes, carriers, hints)
    if task.weights.sum() ** 2 < ROWS_FOR_DETAIL * task.weights @ task.weights:  # Kish's rows
        return model
    if not (found := _find_borders(task, len(catalogue.cuts), model)):
        return model
    return search_terms(task, catalogue, passes[-1:], carriers, hints, model.widened(found))


def _find_borders(task: Regression, count: int, model: TermSum) -> list[Term]:
    task = task.thinned(border_rows(len(task.target)))
    values = Values(task.columns)
    choice = TermChoice(task, values, [()], 1.0)
    model, residual = choice.refit(model)
    for _ in range(_MOST_SEARCHES):
        if found := _best_tiers(task, count, model, values.stack(model.terms), residual):
            # They go in together, as one tier alone may explain little.
            model, residual = choice.choose(model.widened(found), [], residual)
        if set(found).isdisjoint(model.terms):
            break
    return [term for term in model.terms if term and term[0].powers]


def _best_tiers(
    task: Regression, count: int, model: TermSum, stack: Singles, residual: Floats
) -> list[Term]:
    """One set of parallel borders, if any earns its price. `stack` holds the terms' values."""
    parts = _parts(task, count, model, stack, residual)
    features = sorted({j for used, _ in parts for j in used})
    sizes = [sum(part.var() for used, part in parts if j in used) for j in features]
    ranked = [features[k] for k in np.argsort(-np.array(sizes, np.float32), kind="stable")]
    if len(ranked) < 2:
        return []

    def surface(used: Sequence[int]) -> Floats:
        return sum((part for own, part in parts if own <= set(used)), np.zeros(len(residual)))

    starts = _along_scores(task, residual, *_scores(task, ranked[:_MOST_SLANTED], surface(ranked)))
    weighted = (task.weights * residual)[None]
    shared = shared_in_cells(task.columns, ranked, weighted, weighted, task.units)
    curved = [one.features for one in shared[:_STARTS] if one.z > _SHARED_Z]
    if not starts and not curved:
        return []
    pursuit = _Pursuit(task, stack, residual)
    for used in curved:
        start = pursuit.climb(_along_contours(pursuit, used, surface(used)), 2)
        starts += [start, *_along_scores(task, residual, start.powers, start.weights.astype(float))]
    best = max((pursuit.climb(start, _TRIAL_ROUNDS) for start in starts), key=lambda one: one.gain)
    if best.gain < 0:
        return []
    weights = pursuit.climb(best, _ROUNDS).weights / 1.5  # "climb" is that much steeper than tanh
    column = best.powers[1][0]
    return [(Factor(column, "climb", 0.0, best.powers, tuple(row)),) for row in weights.tolist()]


def _parts(
    task: Regression, count: int, model: TermSum, stack: Singles, residual: Floats
) -> list[tuple[set[int], Floats]]:
    """What each term in numeric features adds to the fit, with the features that it reads."""
    feature = numeric_features(task.columns[:, :count])
    parts = []
    for term, slope, values in zip(model.terms, model.slopes, stack, strict=True):
        if term and (used := columns_in(term)) <= feature.keys():
            parts.append(({feature[j] for j in used}, np.float32(slope) * values))
    if task.controls is not None and feature:
        # A ridge on the controls hands those that are features' straight lines to the features.
        lines, ridge = (
            task.columns.T[list(feature)],
            np.eye(len(task.controls)) * len(residual) / 1e3,
        )
        design = np.vstack([task.controls, lines, stack[0]])
        held = task.target - residual - model.slopes @ stack
        slopes = regress(design, held, Weighting(groups=task.groups), ridge)[0][len(ridge) : -1]
        parts += [({j}, b * x) for j, b, x in zip(feature.values(), slopes, lines, strict=True)]
    return parts


class _Pursuit:
    """Fitting steps to what a model's terms leave, by Gauss-Newton with variable projection."""

    def __init__(self, task: Regression, stack: Singles, residual: Floats) -> None:
        known = stack if task.controls is None else np.vstack([stack, task.controls])
        self.columns, self.root = task.columns, np.sqrt(task.weights).astype(np.float32)
        axes = orthonormal(known.astype(np.float64), Weighting(task.weights))
        self.axes = np.vstack([axes, self.root / np.linalg.norm(self.root)]).astype(np.float32)
        self.residual = (self.root * residual / np.sqrt(task.noise(residual))).astype(np.float32)
        self.residual -= (self.axes @ self.residual) @ self.axes

    def best(self, trials: Singles, start: _Tiers) -> _Tiers:
        """The best of several weights for these steps."""
        steps = np.tanh(trials @ start.inputs) * self.root
        along, scores = steps @ self.axes.T, steps @ self.residual
        sizes = steps @ steps.mT
        sizes += 1e-4 * (sizes + 1) * np.eye(trials.shape[1], dtype=np.float32) - along @ along.mT
        gains = np.vecdot(scores, np.linalg.solve(sizes, scores[..., None])[..., 0])
        price = _WEIGHT_PRICE * len(start.powers) + _TIER_PRICE * trials.shape[1]
        return start._replace(weights=trials[gains.argmax()], gain=float(gains.max()) - price)

    def climb(self, tiers: _Tiers, rounds: int) -> _Tiers:
        """Move and sharpen the steps for as long as that gains."""
        count = len(tiers.weights)
        for _ in range(rounds):
            steps = np.tanh(tiers.weights @ tiers.inputs)
            heights = self._slopes(steps).astype(np.float32)
            slopes = heights[:, None] * (1 - steps * steps)
            moves = self._slopes(np.vstack([steps, slopes, slopes.sum(axis=0) * tiers.inputs[1:]]))
            change = np.column_stack([moves[count : 2 * count], [moves[2 * count :]] * count])
            trials = tiers.weights + _STRIDES * change.astype(np.float32)
            before, tiers = tiers.gain, self.best(np.vstack([trials, 2 * trials[[0, 3]]]), tiers)
            if tiers.gain < before + 0.2:
                break
        return tiers

    def _slopes(self, terms: Singles) -> Floats:
        terms = terms * self.root
        terms -= (terms @ self.axes.T) @ self.axes
        return solve((terms @ terms.T).astype(np.float64), terms @ self.residual)


def _along_contours(pursuit: _Pursuit, used: tuple[int, ...], surface: Floats) -> _Tiers:
    """The best of the quadrics that logistic regression fits to a few of a surface's contours."""
    powers = tuple(p for degree in range(3) for p in combinations_with_replacement(used, degree))
    inputs = monomials(pursuit.columns, powers).astype(np.float32)
    stride = len(surface) // _CONTOUR_ROWS + 1
    some, surface = np.ascontiguousarray(inputs[:, ::stride]), surface[::stride]
    low, high = np.sort(surface)[[len(surface) // 32, -len(surface) // 32]]
    sides = np.sign(surface - np.linspace(low, high, _CONTOURS + 2)[1:-1, None]).astype(np.float32)
    weights = np.zeros((_CONTOURS, len(powers)), np.float32)
    ridge = 4e-4 * len(surface) * np.eye(len(powers), dtype=np.float32)
    for _ in range(5):
        step = np.tanh(weights @ some)
        information = (some * (1 - step * step)[:, None]) @ some.T + ridge
        score = (sides - step) @ some.T - weights @ ridge
        weights += np.linalg.solve(information, score[..., None])[..., 0]
    return pursuit.best(2 * weights[:, None], _Tiers(weights, powers, inputs))


def _scores(
    task: Regression, ranked: list[int], surface: Floats
) -> tuple[tuple[Monomial, ...], Floats]:
    """Sums of some of a surface's straight lines: their monomials, and a row of weights each."""
    powers = ((), *((j,) for j in ranked))
    lines = monomials(task.columns, powers)
    return powers, _shares(len(ranked)) * solve(lines @ lines.T, lines @ surface)


@cache
def _shares(count: int) -> Floats:
    """How much of each line a score may hold: a feature can also act on its own, beside it."""
    every = np.array(list(product([1.0], *[(0, 0.55, 1)] * count)))
    whole = (every % 1 == 0).all(axis=1) | ~every[:, 1 + _MOST_IN_PART :].any(axis=1)
    several = (np.count_nonzero(every, axis=1) > 2) & (every[:, 1:].max(axis=1) == 1)
    return np.asarray(every[whole & several])


def _along_scores(
    task: Regression, residual: Floats, powers: tuple[Monomial, ...], scores: Floats
) -> list[_Tiers]:
    """Steps in those few scores, a row of weights each, along which the residual jumps clearly."""
    inputs = monomials(task.columns, powers).astype(np.float32)
    gram = (inputs @ inputs.T).astype(np.float64) / len(residual)
    scores[:, 0] -= scores @ gram[0]
    scores /= np.sqrt(np.abs(np.vecdot(scores @ gram, scores)))[:, None] + 1e-100
    places = (scores.astype(np.float32) @ inputs - _CUTS[0]) / (_CUTS[1] - _CUTS[0]) + 1
    bins = places.clip(0, len(_CUTS)).astype(np.intp)
    apart = np.arange(len(_CUTS) + 1)[:, None] - np.arange(len(_CUTS)) - 0.5
    edge = np.sign(apart) * np.exp(-np.abs(apart) / 3)
    weighted, weights = task.weights * residual, 4 * task.weights[::4]
    sums = np.array([np.bincount(own, weighted, len(edge)) for own in bins])
    sizes = np.array([np.bincount(own[::4], weights, len(edge)) for own in bins]) + weights.mean()
    jumps = sums @ edge / np.sqrt(sizes @ edge**2 * task.noise(residual))
    starts = []
    for k in np.argsort(-np.abs(jumps).max(axis=1).astype(np.float32), kind="stable")[:_STARTS]:
        rises = jumps[k] * np.sign(jumps[k, np.abs(jumps[k]).argmax()])
        peaks = (rises == maximum_filter1d(rises, 9)) & (rises > _JUMP / 2)
        if rises.max() > _JUMP:
            held = (scores[k] != 0) | (np.arange(len(powers)) == 0)
            steps = scores[k, held] - _CUTS[peaks, None] * np.eye(held.sum())[0]
            own = tuple(compress(powers, held))
            starts.append(_Tiers((_STEEPNESS * steps).astype(np.float32), own, inputs[held]))
    return starts

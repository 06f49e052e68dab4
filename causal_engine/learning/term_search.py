"""A search for the few steps, bends and products that explain a target.

This is MARS (Friedman, 1991) with more shapes than the hinge. Each round shortlists extensions of
the model's terms by score tests on bins, and then chooses among them by exact least squares.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from causal_engine.arrays import Floats, Singles
from causal_engine.learning.basis import (
    FAMILIES,
    STEPS,
    Catalogue,
    Factor,
    Scan,
    Term,
    TermSum,
    Values,
)
from causal_engine.learning.regression import Regression
from causal_engine.learning.term_choice import TermChoice

_DEEPEST = 3
_OPPOSITE = {"above": "below", "below": "above", "climb": "sink", "sink": "climb"}
_NUDGES = (0.25, 0.1, 0.04)
_CUT_WINDOW = 0.2
_CLEAR_GAIN = 25.0  # a chi-square


@dataclass(frozen=True)
class Pass:
    """One pass of a search. Strong terms show on a few rows, where looking widely is cheap."""

    rows: int
    rounds: int  # 0 only refits and prunes the terms found so far
    parents: int = 0
    candidates: int = 0
    more: int = 0  # further rounds, for as long as each one gains clearly
    price: float = 1.0  # multiplies the price of plain terms, and divides that of a carrier's
    rules: bool = False  # whether, once steps are found, a regression tree suggests more


def search_terms(
    task: Regression,
    catalogue: Catalogue,
    passes: Sequence[Pass],
    carriers: Sequence[Term] = (),
    hints: Sequence[Term] = (),
    start: TermSum | None = None,
) -> TermSum:
    """Fit a sum of terms. `carriers`, such as the arms, are always in it and may multiply any.

    `hints` are offered in every round, and the search goes on from `start`.
    """
    kept: list[Term] = [(), *carriers]
    model = start or TermSum(tuple(kept), np.zeros(len(kept)))
    for effort in passes:
        model = _improve(task.thinned(effort.rows), catalogue, effort, model, kept, hints)
        if effort.rows >= len(task.target):
            break
    return model


def _improve(
    task: Regression,
    catalogue: Catalogue,
    effort: Pass,
    model: TermSum,
    kept: list[Term],
    hints: Sequence[Term],
) -> TermSum:
    values = Values(task.columns)
    fit = TermChoice(task, values, kept, effort.price)
    model, residual = fit.refit(model)
    if effort.rounds == 0 or not catalogue.cuts:
        return model.bounded(values)
    scan = Scan(catalogue, values, task.weights)
    tried: dict[Term, int] = {}
    idle = 0
    for turn in range(effort.rounds + effort.more):
        terms = list(model.terms)
        more = len(terms) // 2 * (effort.rounds > 2)  # a rich model has more ways to grow
        waiting = _parents(terms, kept[1:], len(catalogue.cuts))
        parents = [*kept, *sorted(waiting, key=lambda p: tried.get(p, -1))[: effort.parents + more]]
        tried.update(dict.fromkeys(parents, turn))
        noise = task.noise(residual, len(terms))
        offers = _extensions(scan, catalogue, parents, residual, noise, effort.candidates + more)
        offers += _variants(task, values, model, residual, kept, _NUDGES[turn % len(_NUDGES)])
        if effort.rules and turn == 1 and any(map(_is_rule, terms)):
            hints = [*hints, *_tree_nodes(task, len(catalogue.cuts))]
        model, residual = fit.choose(model, [*offers, *hints], residual)
        values.known = {f: values.known[f] for term in model.terms for f in term}
        gain = len(residual) * (1 - task.noise(residual, len(terms)) / noise)
        idle = idle + 1 if gain < 4 else 0
        if turn + 1 >= effort.rounds and gain < _CLEAR_GAIN:
            break
        if idle >= 2 or (idle and all(parent in tried for parent in waiting)):
            break
    return model.bounded(values)


def _parents(terms: list[Term], carriers: Sequence[Term], columns: int) -> list[Term]:
    """Terms worth extending: the model's own, their parts, and those times a carrier."""
    free = {factor for carrier in carriers for factor in carrier}
    found: list[Term] = []
    for term in terms:
        found += [term, *_without_one(term)]
        for factor in sorted(set(term) - free):
            found.append((Factor(factor.column, "line", 0.0),))
            found.append((factor._replace(shape=_OPPOSITE.get(factor.shape, factor.shape)),))
    # Two features may matter only together.
    found += [(Factor(j, "line", 0.0),) for j in range(min(columns, 12))]
    shallow = (term for term in dict.fromkeys(found) if 0 < len(set(term) - free) < _DEEPEST)
    return list(shallow)


def _extensions(
    scan: Scan, catalogue: Catalogue, parents: list[Term], residual: Floats, noise: float, most: int
) -> list[Term]:
    """The best product of each parent and family, if promising, with the parent beside it."""
    score, information, _ = scan(parents, residual / np.sqrt(noise))
    gains = score * score / information
    best = np.maximum.reduceat(gains, [family.start for family in FAMILIES], axis=2)
    offers: list[Term] = []
    taken: dict[tuple[int, int], int] = {}
    # The bar is low because a term that overlaps the model's own gains more than its rough score.
    promising = np.flatnonzero(best.ravel() > 4.0)
    best[:, 1:] *= 0.8  # on a near tie, the simpler term goes first
    for flat in promising[np.argsort(-best.ravel()[promising], kind="stable")].tolist():
        rest, family = divmod(flat, len(FAMILIES))
        column, k = divmod(rest, len(parents))
        # One strong column would otherwise fill the list with near copies.
        taken[column, k] = taken.get((column, k), 0) + 1
        if taken[column, k] <= (4 if k == 0 else 2):
            place = FAMILIES[family].start + gains[column, k, FAMILIES[family]].argmax()
            line = Factor(column, "line", 0.0)
            offers += [
                _times(parents[k], catalogue.factor(column, int(place))),
                parents[k],
                _times(parents[k], line),
            ]
        if len(offers) >= 3 * most:
            break
    return offers


def _variants(
    task: Regression,
    values: Values,
    model: TermSum,
    residual: Floats,
    kept: list[Term],
    nudge: float,
) -> list[Term]:
    """The model's terms with one factor dropped or one knot moved, and times each carrier."""
    free = {factor for term in kept for factor in term}
    weighted = (task.weights * residual).astype(np.float32)
    found: list[Term] = []
    for term, slope in zip(model.terms, model.slopes, strict=True):
        for factor, rest in zip(term, _without_one(term), strict=True):
            found.append(rest)
            if factor in free or factor.powers or (factor.shape == "line" and not rest):
                continue
            column, height = task.columns[:, factor.column], values.of(rest) * np.float32(slope)
            if factor.shape in STEPS:
                knot = _best_cut(column, factor, height, task.weights, weighted)
                found.append(_times(rest, factor._replace(knot=knot)))
                continue
            higher = factor._replace(knot=factor.knot + nudge)
            if (height * weighted) @ (values.of((higher,)) - values.of((factor,))) < 0:
                higher = factor._replace(knot=factor.knot - nudge)
            found.append(_times(rest, higher))
        if not free.intersection(term):
            found += [_times(term, carrier[0]) for carrier in kept[1:4]]
    return found


def _best_cut(
    column: Floats, factor: Factor, height: Singles, weights: Floats, weighted: Singles
) -> float:
    """The exact place, near the present one, where a step of this height fits best."""
    near = np.flatnonzero(np.abs(column - factor.knot) < _CUT_WINDOW)
    near = near[np.argsort(column[near], kind="stable")]
    place = column[near]
    gaps = np.flatnonzero(np.diff(place) > 1e-9)
    if len(gaps) == 0:
        return factor.knot
    jump = height[near] * (1 if factor.shape == "above" else -1)
    side = np.where(place > factor.knot, 1.0, -1.0)
    # What each row would gain from lying below the cut rather than above it.
    gain = np.cumsum(-2 * jump * weighted[near] - side * weights[near] * jump**2)[gaps]
    best = gaps[np.argmax(gain)]
    return float(place[best] + place[best + 1]) / 2


def _is_rule(term: Term) -> bool:
    return bool(term) and all(factor.shape in STEPS for factor in term)


def _tree_nodes(task: Regression, columns: int) -> list[Term]:
    """Rules within rules are hard to build up from single steps, each of which fits them poorly."""
    from sklearn.tree import DecisionTreeRegressor  # slow to import, and seldom needed

    tree = DecisionTreeRegressor(max_leaf_nodes=14, min_samples_leaf=5, random_state=0)
    nodes = tree.fit(task.columns[:, :columns], task.target, task.weights).tree_
    paths: dict[int, Term] = {0: ()}
    for node in np.flatnonzero(nodes.children_left > 0).tolist():
        for child, shape in ((nodes.children_left, "below"), (nodes.children_right, "above")):
            cut = Factor(int(nodes.feature[node]), shape, float(nodes.threshold[node]))
            paths[child[node]] = _times(paths[node], cut)
    return list(paths.values())


def _without_one(term: Term) -> list[Term]:
    return [term[:k] + term[k + 1 :] for k in range(len(term))]


def _times(term: Term, factor: Factor) -> Term:
    return tuple(sorted((*term, factor)))

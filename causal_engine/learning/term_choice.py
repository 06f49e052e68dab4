"""Choosing among a search's shortlisted terms, by stepwise least squares.

A term must earn the risk inflation criterion of Foster and George (1994), and more where its rows
are noisy or clustered.
"""

import math
from functools import cache, partial

import numpy as np

from causal_engine.arrays import Floats, Singles
from causal_engine.learning.basis import (
    Factor,
    Term,
    TermSum,
    Values,
)
from causal_engine.learning.least_squares import Weighting, orthonormal
from causal_engine.learning.regression import Regression
from causal_engine.learning.stepwise import choose_columns

_MOST_TERMS = 60
_ROUNDING = 3e-6  # a ridge that keeps single-precision cross-products positive definite


class TermChoice:
    """Stepwise least squares on one pass's rows."""

    def __init__(self, task: Regression, values: Values, kept: list[Term], share: float) -> None:
        self.task, self.values, self.kept = task, values, kept
        self.weighting = Weighting(task.weights, task.groups)
        self.root = np.sqrt(task.weights).astype(np.float32)
        self.axes = np.empty((0, len(self.root)), np.float32)
        if task.controls is not None:
            self.axes = orthonormal(task.controls, self.weighting).astype(np.float32)
        self.used = self.weighting.absorbed + len(self.axes)
        free = {factor for term in kept for factor in term}
        self.price = cache(partial(_price, free=free, columns=task.columns.shape[1], share=share))

    def refit(self, model: TermSum) -> tuple[TermSum, Floats]:
        """The model's terms that earn their place on these rows, and their residual."""
        fitted = model.slopes.astype(np.float32) @ self.values.stack(model.terms)
        return self.choose(model, [], self.task.target - fitted)

    def choose(
        self, model: TermSum, offers: list[Term], residual: Floats
    ) -> tuple[TermSum, Floats]:
        """The best model among the present terms and those on offer, and its residual."""
        pool, count = list(dict.fromkeys([*model.terms, *offers])), len(model.terms)
        # Fitting the residual, not the target, keeps single precision from hiding small terms.
        rows = self._weighted([*map(self.values.of, pool), residual])
        products = (rows @ rows.T).astype(np.float64)
        prices = np.array([*map(self.price, pool)]) * _heteroscedasticity(rows, products)
        prices *= self.task.noise(rows[-1] / self.root, self.used + count)
        prices[[term in self.kept for term in pool]] = -1.0
        products[np.diag_indices(len(rows))] *= 1 + _ROUNDING
        before = np.zeros(len(rows))
        before[:count] = model.slopes
        products[-1] += before @ products
        products[:, -1] += products @ before
        most = min(_MOST_TERMS, max(len(residual) - self.used, 0) // 8) + len(self.kept)
        chosen, slopes = choose_columns(products, np.arange(len(pool)) < count, prices, most)
        places = np.flatnonzero(chosen)
        before[places] -= slopes
        before[-1] = 1.0
        residual = (before.astype(np.float32) @ rows / self.root).astype(np.float64)
        return TermSum(tuple(pool[j] for j in places), slopes), residual

    def _weighted(self, terms: list[Singles | Floats]) -> Singles:
        """The terms, with the fixed effects and controls partialled out of them."""
        if self.task.groups:
            rows = self.weighting.apply(np.array(terms, np.float64)).astype(np.float32)
        else:
            rows = np.empty((len(terms), len(self.root)), np.float32)
            for row, term in zip(rows, terms, strict=True):
                np.multiply(term, self.root, out=row)
        if len(self.axes):
            sizes = np.vecdot(rows, rows)
            rows -= (rows @ self.axes.T) @ self.axes
            rows[:-1][(np.vecdot(rows, rows) < 1e-8 * sizes)[:-1]] = 0.0
        return rows


def _heteroscedasticity(rows: Singles, products: Floats) -> Floats:
    """How much noisier than average each term's rows are. A few large orders prove little.

    The first of `rows` is the constant, and the last is the residual.
    """
    squares = rows[-1] ** 2
    squares /= squares.mean() + 1e-30
    mean = products[0, :-1] / products[0, 0]
    cross = rows[:-1] @ (rows[0] * squares)
    noisy = np.einsum("ij,ij,j->i", rows[:-1], rows[:-1], squares)
    size = np.diag(products)[:-1] - mean * products[0, :-1]
    ratio: Floats = (noisy - 2 * mean * cross + mean**2 * cross[0]) / np.maximum(size, 1e-100)
    return np.clip(ratio, 1.0, 1e6)


def _price(term: Term, free: set[Factor], columns: int, share: float) -> float:
    """The chi-square that a term must earn: about twice the log of the number of its rivals."""
    factors = [factor for factor in term if factor not in free]
    knots = sum(factor.shape != "line" or factor.knot != 0 for factor in factors)
    price = 2.0 + 2 * math.log(columns + 1) + 2.0 * knots + 3.5 * max(len(factors) - 1, 0)
    return price * share if len(factors) == len(term) else price / share

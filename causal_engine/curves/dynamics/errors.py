"""What an outcome does by itself over time, as one covariance, and the transform that undoes it.

Periods' means have a trend, a season and AR(1) errors, and each series has AR(1) errors of its own.
The variances of the bands are found by MacKay's (1992) evidence updates, and the rest by EM.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from causal_engine.arrays import Floats
from causal_engine.curves.dynamics.baseline import FREE, Baseline
from causal_engine.curves.dynamics.components import Components, Parts
from causal_engine.learning.least_squares import solve

_VAGUE = 1e4  # the variance of an unshrunk coefficient, beside the outcome's 1
_QUIETEST = 1e-7  # no variance is taken to be smaller, on the same scale
_MOST_RHO = 0.97


@dataclass(frozen=True, eq=False)
class Errors:
    """The covariance of an outcome that has been scaled to a variance of 1."""

    baseline: Baseline
    bands: Floats  # the variance of each band's coefficients
    shared: float  # of the shock that a period's rows share
    rho: float  # of the periods' means
    own: float = 0.0  # of a row about its period's mean
    own_rho: float = 0.0
    discount: float = 1.0  # what rows do not share counts for this many times less

    def terms(self, components: Components) -> Floats:
        """The baseline at the periods that have rows."""
        return self.baseline.terms[:, components.periods - self.baseline.first]

    def whiten_means(self, means: Floats, components: Components) -> Floats:
        """Periods' means with their errors made independent, though not of the baseline."""
        scale, kept = np.sqrt(self.shared + self.own / components.counts), self.rho**components.gaps
        weight = 1 / np.sqrt(1 - kept * kept)
        white = means * (weight / scale)
        white[:, 1:] -= means[:, :-1] * ((kept * weight)[1:] / scale[:-1])
        return np.asarray(white)

    def whiten_rest(self, rest: Floats, components: Components) -> Floats:
        """Likewise for what rows do not share."""
        if self.own_rho:
            rest = components.row_links.whiten(rest.T, self.own_rho).T
        return np.asarray(rest / np.sqrt(self.own * self.discount))


def first_guess(baseline: Baseline, components: Components) -> Errors:
    """Errors from which to start: every band has room."""
    bands = np.append(_VAGUE, 0.1 / np.bincount(baseline.band)[1:] ** 0.5)
    own = 0.0 if components.single else 0.2
    return Errors(baseline, bands, 0.2 - 0.9 * own, 0.2, own)


def fit_errors(
    start: Errors, components: Components, parts: Parts, sure: int, rounds: int
) -> tuple[Errors, Floats]:
    """The errors of the last of `parts` given the others, and the baseline over the whole span.

    The first `sure` terms are never shrunk; the others make up one more band.
    """
    errors, count = start, len(start.baseline.band)
    design = np.vstack([errors.terms(components), parts.means])
    extra = np.where(np.arange(len(parts.means) - 1) < sure, FREE, len(start.bands))
    band, bands = np.append(start.baseline.band, extra), np.append(start.bands, 0.3)
    within = np.zeros((len(design), len(design)))
    if parts.rest is not None:
        errors = _own_errors(errors, components, parts.rest)
        rest = errors.whiten_rest(parts.rest, components)
        within[count:, count:] = rest @ rest.T
    for _ in range(rounds):
        white = errors.whiten_means(design, components)
        gram = white @ white.T + within
        root = _inverse_root(gram[:-1, :-1] + np.diag(1 / bands[band]))
        slopes = root.T @ (root @ gram[:-1, -1])
        used = np.bincount(band, 1 - np.sum(root * root, axis=0) / bands[band], len(bands))
        bands = np.bincount(band, slopes * slopes, len(bands)) / np.maximum(used, 1e-9)
        bands = np.clip(bands, _QUIETEST / len(design[0]), _VAGUE)
        bands[FREE] = _VAGUE
        residual = design[-1] - slopes @ design[:-1]
        errors = _shared_errors(errors, components, np.vstack([residual, root @ design[:-1]]))
    return replace(errors, bands=bands[:-1]), slopes[:count] @ errors.baseline.terms


def discounted(errors: Errors, components: Components, dose: Floats) -> Errors:
    """The errors, with a dose that is mostly set for all stores at once judged mostly by period.

    A store's departures from the chain's price are precise evidence, as the week's luck cancels.
    But where they are slight, they are exceptions and recording errors, and must not outweigh the
    changes that were meant. They get their full weight once they are half of the dose's variance.
    """
    parts = components.split(dose[None])
    if parts.rest is None:
        return errors
    local, common = parts.rest.var(), parts.means[0, components.place].var()
    favoured = 1 + errors.shared * components.counts.mean() / errors.own
    return replace(errors, discount=max(favoured * (1 - local / (common + 1e-300)), 1.0))


def _own_errors(errors: Errors, components: Components, rest: Floats) -> Errors:
    gram = rest @ rest.T
    residual = rest[-1] - solve(gram[:-1, :-1], gram[:-1, -1]) @ rest[:-1]
    variance = residual @ residual / max(components.free_rest - len(rest), 1)
    rho = 0.0 if components.panel.repeats else components.row_links.autocorrelation(residual)
    return replace(errors, own=max(variance, _QUIETEST), own_rho=np.clip(rho, 0, _MOST_RHO))


def _shared_errors(errors: Errors, components: Components, draws: Floats) -> Errors:
    """An EM step. The products of `draws` add up to the errors' expected products."""
    draws = draws / np.sqrt(errors.shared + errors.own / components.counts)
    squares = np.einsum("ij,ij->j", draws, draws)
    linked = components.gaps[1:] == 1
    across = np.einsum("ij,ij->j", draws[:, 1:], draws[:, :-1]) @ linked
    rho = 2 * across / ((squares[1:] + squares[:-1]) @ linked + 1e-300)
    typical = errors.own * np.mean(1 / components.counts)
    shared = max((errors.shared + typical) * squares.mean() - typical, 0.05 * typical, _QUIETEST)
    return replace(errors, shared=shared, rho=float(np.clip(rho, 0, _MOST_RHO)))


def _inverse_root(gram: Floats) -> Floats:
    """The inverse of the lower Cholesky factor."""
    padded = gram + np.diag(1e-11 * gram.diagonal())
    return np.asarray(lapack.dtrtri(lapack.dpotrf(padded, lower=1)[0], lower=1)[0])


@dataclass(frozen=True, eq=False)
class Whitening:
    """Makes least squares on some rows generalised least squares under `errors`."""

    errors: Errors
    components: Components

    def compact(self, terms: Floats) -> Floats:
        """The whitened parts side by side, without the series' levels."""
        parts = self.components.split(terms)
        if parts.rest is None:
            return self._means(parts.means)
        rest = self.errors.whiten_rest(parts.rest, self.components)
        return np.hstack([self._means(parts.means), rest])

    def by_row(self, terms: Floats) -> Floats:
        """The whitened terms with a column a row, near their own scale. Levels pass unchanged."""
        components, errors = self.components, self.errors
        parts = components.split(terms)
        white = (self._means(parts.means) / np.sqrt(components.counts))[:, components.place]
        if parts.rest is not None:
            white += errors.whiten_rest(parts.rest, components)
        white *= np.sqrt(errors.shared + errors.own)
        if parts.levels is not None:
            white += parts.levels[:, components.panel.series] * components.sizes
        return np.asarray(white + (terms - white).mean(axis=1, keepdims=True))

    def _means(self, means: Floats) -> Floats:
        white, (left, right) = self.errors.whiten_means(means, self.components), self._factors
        return np.asarray(white - (white @ left.T) @ right)

    @cached_property
    def _factors(self) -> tuple[Floats, Floats]:
        """With `terms` Z, an inverse root of I + Z'Z is I - left'right (Andrews, 1968)."""
        errors = self.errors
        terms = errors.whiten_means(errors.terms(self.components), self.components)
        terms = terms * np.sqrt(errors.bands[errors.baseline.band])[:, None]
        terms = terms[np.vecdot(terms, terms) > 0.01]
        identity = np.eye(len(terms))
        root = lapack.dpotrf(identity + terms @ terms.T, lower=1)[0]
        left, right = (lapack.dtrtri(part, lower=1)[0] for part in (root, root + identity))
        return left @ terms, right @ terms

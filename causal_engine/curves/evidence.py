"""All that an item's rows say about its average curve, as a quadratic in the values at the nodes.

The dose's terms are residualised on every term of the features, including those that only
predict the dose. So an error in the outcome's model biases the curve only through its product
with an error in the dose's model: the estimate is orthogonal.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri, stdtrit

from causal_engine.arrays import Floats, Ints
from causal_engine.curves.least_squares import Weighting, solve
from causal_engine.curves.surface import Problem, Surface, penalty
from causal_engine.learning.inference import unit_sums

FEWEST_UNITS = 5  # fewer cannot show how much units differ, so rows are counted instead


@dataclass(frozen=True, eq=False)
class Evidence:
    """The curve `c` that fits best solves `information @ c = pull`."""

    information: Floats
    pull: Floats
    scatter: Floats  # the covariance of `pull`, whatever the noise is like
    pilot: Floats  # a lightly smoothed estimate
    share: Floats  # of the rows, at each node
    sampling: Floats  # the covariance of the curve from averaging over these rows and not others
    rows: int
    r2: float


def weigh_evidence(problem: Problem, surface: Surface) -> Evidence:
    """Take one unpenalised step from `surface`, in terms of the average curve."""
    rows, link, basis = problem.rows, surface.link, problem.basis
    target, weights = link.working(rows.y, surface.score)
    weighting = Weighting(weights, problem.layout.groups)
    response = surface.curve @ basis
    # Each row's expected outcome had it got the dose of each node.
    moved = surface.score + (1 + surface.departure) * (surface.curve[:, None] - response)
    expected = link.mean(link.bounded(rows.y, moved))
    slopes = link.slope(expected) / len(rows)
    sizes = 1 + surface.trust * surface.departure
    if np.any(slopes @ sizes < 0.25 * slopes.sum(axis=1)):
        sizes = np.ones(len(rows))
    reach = slopes @ sizes

    # Rewrite the other terms so that they leave the average curve where it is.
    modifiers = surface.modifiers.values
    plain = np.concatenate([problem.controls, modifiers, surface.terms.values])
    centred = surface.curve - response.mean()
    shifts = np.concatenate([plain @ slopes.T, (modifiers @ slopes.T) * centred])
    own = sizes * basis / reach[:, None]
    others = np.concatenate([plain, modifiers * (response - response.mean())]) - shifts @ own
    terms = weighting.apply(np.concatenate([own, others, (target - surface.score)[None]]))
    own, others, residual = terms[: len(basis)], terms[len(basis) : -1], terms[-1]
    inverse = solve(others @ others.T, others)
    own = own - (own @ others.T) @ inverse
    information = own @ own.T

    smoothing = penalty(problem, surface, weights) / np.outer(reach, reach)
    leverage = np.einsum("ij,ij->j", others, inverse)
    leverage += np.einsum("ij,ij->j", own, solve(information + smoothing, own))
    # A term that was picked from many has fitted more noise than its one degree of freedom.
    picked = 2 * (len(surface.terms) + len(modifiers)) / len(rows)
    honest = residual / np.sqrt(np.maximum(1 - leverage - picked, 0.05))
    free = len(rows) - weighting.absorbed - float(leverage.sum())
    pilot = expected.mean(axis=1)
    apart = expected - pilot[:, None]
    share = np.abs(basis.mean(axis=1))
    return Evidence(
        information,
        own @ residual + information @ pilot,
        _scatter(own, honest, rows.units, weighting, free),
        pilot,
        share / share.sum(),
        apart @ apart.T / len(rows) ** 2,
        len(rows),
        _r2(rows.y, link.mean(surface.score), leverage + picked + weighting.absorbed / len(rows)),
    )


def _scatter(
    own: Floats, residual: Floats, units: Ints | None, weighting: Weighting, free: float
) -> Floats:
    """The sandwich's filling, widened as Student's t would for few rows or few units."""
    scores = own * residual
    rows = len(residual)
    # Few rows tell little about where the noise is large, so lean on its average there.
    even = 30 / (30 + max(free, 0.0))
    by_row = (1 - even) * scores @ scores.T + even * np.mean(residual**2) * own @ own.T
    by_row *= rows / max(rows - weighting.absorbed, 1) * _widening(free)
    sums = unit_sums(scores.T, units)
    if units is None or len(sums) < FEWEST_UNITS:
        return by_row
    by_unit = sums.T @ sums * (len(sums) / (len(sums) - 1) * _widening(len(sums) - 1))
    # Likewise a few units may agree by luck.
    lucky = 5 / (5 + len(sums))
    ratio = max(1.0, float(np.trace(by_unit) / (np.trace(by_row) + 1e-300)))
    return (1 - lucky) * by_unit + lucky * ratio * by_row


def _widening(freedom: float) -> float:
    return float(stdtrit(max(freedom, 1.0), 0.975) / ndtri(0.975)) ** 2


def _r2(y: Floats, fitted: Floats, leverage: Floats) -> float:
    """The share of the variance explained, each row's error enlarged as if it were left out."""
    errors = (y - fitted) / np.maximum(1 - leverage, 0.05)
    return 1 - float(np.mean(errors**2) / y.var())


def pooled(parts: Sequence[Evidence]) -> Evidence:
    """The evidence of blocks of rows that were adjusted apart."""
    if len(parts) == 1:
        return parts[0]
    rows = sum(part.rows for part in parts)
    pilot = np.sum([part.pilot * part.rows for part in parts], axis=0) / rows
    return replace(
        parts[0],
        information=np.sum([part.information for part in parts], axis=0),
        pull=np.sum([part.pull for part in parts], axis=0),
        scatter=np.sum([part.scatter for part in parts], axis=0),
        pilot=pilot,
        sampling=np.sum([part.sampling * (part.rows / rows) ** 2 for part in parts], axis=0),
        rows=rows,
        r2=sum(part.r2 * part.rows for part in parts) / rows,
    )

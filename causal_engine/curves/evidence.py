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
from causal_engine.curves.links import LOG
from causal_engine.curves.noise import variance_trend
from causal_engine.curves.rows import Rows
from causal_engine.curves.surface import Problem, Surface, penalty
from causal_engine.curves.tilt import hold_tilt
from causal_engine.inference import unit_sums

FEWEST_UNITS = 5  # fewer cannot show how much units differ, so rows are counted instead
_FEWEST_SHARED = 50


@dataclass(frozen=True, eq=False)
class Evidence:
    """The curve `c` that fits best solves `information @ (c - pilot) = pull`."""

    information: Floats
    pull: Floats
    scatter: Floats  # the covariance of `pull`, whatever the noise is like
    pilot: Floats  # a lightly smoothed estimate
    share: Floats  # of the rows, at each node
    sampling: Floats  # further covariance of the curve: which rows were averaged, and the tilt
    rows: int
    r2: float


def weigh_evidence(problem: Problem, surface: Surface, weigh_noise: bool) -> Evidence:
    """Take one unpenalised step from `surface`, in terms of the average curve."""
    rows, basis = problem.rows, problem.basis
    residual, weights = _weighed(problem, surface, weigh_noise)
    weighting = Weighting(weights, problem.layout.groups)
    linear = _linearise(problem, surface)
    own, residual = weighting.apply(linear.own), weighting.apply(residual[None])[0]
    others = weighting.apply(linear.others, keep_mean=False)
    inverse = solve(others @ others.T, others)
    own = own - (own @ others.T) @ inverse
    own, tilt = own[:-1], own[-1]
    information = own @ own.T

    smoothing = penalty(problem, surface, weights) / np.outer(linear.reach, linear.reach)
    smoother = solve(information + smoothing, own)
    leverage = np.vecdot(others, inverse, axis=0) + np.vecdot(own, smoother, axis=0)
    # A term that was picked from many has fitted more noise than its one degree of freedom.
    leverage += 2 * (len(surface.terms) + len(surface.modifiers)) / len(rows)
    honest = residual / np.sqrt(np.maximum(1 - leverage, 0.05))

    # The tilt is estimated too, under a ridge whose doubt passes into the curve's.
    shared = own @ tilt
    held = hold_tilt(tilt - shared @ smoother, residual, honest, rows.units)
    passed, bend = shared / (tilt @ tilt + held.ridge), smoother @ tilt
    own = own - passed[:, None] * tilt
    information -= np.outer(passed, shared)
    free = len(rows) - weighting.absorbed - float(leverage.sum())
    scatter = _scatter(own, honest, _clusterings(rows), weighting.absorbed, free)

    pilot, share = linear.expected.mean(axis=1), np.abs(basis.mean(axis=1))
    apart = linear.expected - pilot[:, None]
    fitted = surface.link.mean(surface.score)
    return Evidence(
        information,
        own @ residual,
        scatter + held.ridge * held.noise * np.outer(passed, passed),
        pilot,
        share / share.sum(),
        apart @ apart.T / len(rows) ** 2 + held.unallowed * np.outer(bend, bend),
        len(rows),
        _r2(rows.y, fitted, leverage + weighting.absorbed / len(rows)),
    )


@dataclass(frozen=True, eq=False)
class _Linear:
    """The regression near a surface, with the average curve's values as coefficients."""

    own: Floats  # a term for each node, then the tilt
    others: Floats  # the features' terms, rewritten so that they leave the average curve alone
    reach: Floats  # how far the average curve moves with `f`, at each node
    expected: Floats  # each row's outcome had it got the dose of each node


def _linearise(problem: Problem, surface: Surface) -> _Linear:
    link, basis, y = surface.link, problem.basis, problem.rows.y
    response = surface.curve @ basis
    moved = surface.score + (1 + surface.departure) * (surface.curve[:, None] - response)
    expected = link.mean(link.bounded(y, moved))
    slopes = link.slope(expected) / len(y)
    sizes = 1 + surface.trust * surface.departure
    if np.any(slopes @ sizes < 0.25 * slopes.sum(axis=1)):
        sizes = np.ones(len(y))
    reach = slopes @ sizes
    own = sizes * basis / reach[:, None]

    plain = np.concatenate([problem.controls, surface.modifiers.values, surface.terms.values])
    modifiers = np.concatenate([surface.modifiers.values, problem.expected_dose[None]])
    centred = surface.curve - response.mean()
    shifts = np.concatenate([plain @ slopes.T, (modifiers @ slopes.T) * centred])
    others = np.concatenate([plain, modifiers * (response - response.mean())]) - shifts @ own
    return _Linear(np.concatenate([own, others[-1:]]), others[:-1], reach, expected)


def _weighed(problem: Problem, surface: Surface, weigh_noise: bool) -> tuple[Floats, Floats | None]:
    """The working residual, and weights that follow the noise along the dose, but only smoothly."""
    residual, weights = surface.working(problem.rows.y)
    outline = problem.outline
    if weights is not None and surface.link is LOG:
        # If the variance were read from `f`, doses that sold little by chance would count for
        # more, and drag the curve down.
        response = surface.curve @ problem.basis
        ripples = response - solve(outline @ outline.T, outline @ response) @ outline
        weights = weights * np.exp(surface.power * np.clip(ripples, -0.7, 0.7))
    given = 1.0 if weights is None else weights
    trend = variance_trend(residual * residual * given, outline) if weigh_noise else None
    return residual, weights if trend is None else given / trend


def _clusterings(rows: Rows) -> list[Ints]:
    """Ways in which rows may share their luck: a unit, a date, or an uncommon dose.

    A price that many stores charged in the same few weeks carries those weeks' luck with it.
    """
    found = [] if rows.units is None else [rows.units]
    for values in (rows.dose, *rows.x.T[rows.dated]):
        count = len(distinct := np.unique(values))
        if _FEWEST_SHARED <= count <= len(rows) / 3:
            found.append(np.searchsorted(distinct, values))
    return found


def _scatter(
    own: Floats, residual: Floats, clusterings: Sequence[Ints], absorbed: int, free: float
) -> Floats:
    """The sandwich's filling, widened as Student's t would for few rows or few units."""
    scores = own * residual
    rows = len(residual)
    # Few rows tell little about where the noise is large, so lean on its average there.
    even = 30 / (30 + max(free, 0.0))
    by_row = (1 - even) * scores @ scores.T + even * np.mean(residual**2) * own @ own.T
    by_row *= rows / max(rows - absorbed, 1) * _widening(free)
    # Clusterings are compared along smooth curves, which is where they matter.
    smooth = np.vander(np.linspace(-1, 1, len(own)), 4)[:, :-1].T
    alone = np.vecdot(smooth @ by_row, smooth) + 1e-300
    widest, most = by_row, 1.0
    for clusters in clusterings:
        sums = unit_sums(scores.T, clusters)
        if (count := len(sums)) < FEWEST_UNITS:
            continue
        together = sums.T @ sums * (count / (count - 1) * _widening(count - 1))
        if (ratio := float(np.mean(np.vecdot(smooth @ together, smooth) / alone))) > most:
            lucky = 5 / (5 + count)  # a few clusters may agree by chance in some directions
            widest, most = (1 - lucky) * together + lucky * ratio * by_row, ratio
    return widest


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
        pull=np.sum([p.pull + p.information @ (p.pilot - pilot) for p in parts], axis=0),
        scatter=np.sum([part.scatter for part in parts], axis=0),
        pilot=pilot,
        sampling=np.sum([part.sampling * (part.rows / rows) ** 2 for part in parts], axis=0),
        rows=rows,
        r2=sum(part.r2 * part.rows for part in parts) / rows,
    )

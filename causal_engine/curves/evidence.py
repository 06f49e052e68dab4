"""All that an item's rows say about its average curve, as a quadratic in its nodes' values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from causal_engine.arrays import Floats
from causal_engine.curves.orthogonal import orthogonalise
from causal_engine.curves.sandwich import clusterings_of, scatter_of
from causal_engine.curves.surface import Problem, Surface
from causal_engine.curves.tilt import hold_tilt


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
    rows, fit = problem.rows, orthogonalise(problem, surface, weigh_noise)
    # A term that was picked from many has fitted more noise than its one degree of freedom.
    leverage = fit.leverage + 2 * (len(surface.terms) + len(surface.modifiers)) / len(rows)
    left = fit.residual - (fit.smoother @ fit.residual) @ fit.own
    honest = left / np.sqrt(np.maximum(1 - leverage, 0.05))

    # The tilt is estimated too, under a ridge whose doubt passes into the curve's.
    shared, bend = fit.own @ fit.tilt, fit.smoother @ fit.tilt
    held = hold_tilt(fit.tilt - bend @ fit.own, fit.residual, honest, rows.units)
    passed = shared / (fit.tilt @ fit.tilt + held.ridge)
    own = fit.own - passed[:, None] * fit.tilt
    information = fit.own @ fit.own.T - np.outer(passed, shared)
    free = len(rows) - fit.absorbed - float(leverage.sum())
    scatter = scatter_of(own, honest, clusterings_of(rows), fit.absorbed, free)

    pilot, share = fit.expected.mean(axis=1), np.abs(problem.basis.mean(axis=1))
    apart = fit.expected - pilot[:, None]
    fitted = surface.link.mean(surface.score)
    return Evidence(
        information,
        own @ fit.residual,
        scatter + held.ridge * held.noise * np.outer(passed, passed),
        pilot,
        share / share.sum(),
        apart @ apart.T / len(rows) ** 2 + held.unallowed * np.outer(bend, bend),
        len(rows),
        _r2(rows.y, fitted, leverage + fit.absorbed / len(rows)),
    )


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

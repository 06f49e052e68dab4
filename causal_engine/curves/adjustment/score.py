"""All that an item's rows say about its average curve, as a quadratic in its knots' values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from causal_engine.arrays import Floats
from causal_engine.curves.adjustment.orthogonal import Orthogonal, orthogonalise
from causal_engine.curves.adjustment.outcome_model import OutcomeModel, Problem
from causal_engine.curves.adjustment.selection import shrink_selection
from causal_engine.learning.cells import CLEAR, shared_confounding
from causal_engine.learning.gaussian_process import sieve_for
from causal_engine.learning.sandwich import meat
from causal_engine.learning.sizes import ROWS_FOR_DETAIL, sieve_size

_INTRICATE = 8  # terms that both the dose and the outcome needed


@dataclass(frozen=True, eq=False)
class Score:
    """The curve `c` that fits best solves `information @ (c - pilot) = score`."""

    information: Floats
    score: Floats
    meat: Floats  # the covariance of `score`, whatever the noise is like
    pilot: Floats  # a lightly smoothed estimate
    share: Floats  # of the rows, at each knot
    sampling: Floats  # further covariance: which rows were averaged, and confounding that is left
    bias: Floats  # how the curve would move if selection on gains were hardly shrunk
    rows: int
    r2: float


def score_curve(problem: Problem, model: OutcomeModel, weigh_noise: bool) -> Score:
    """Take one unpenalised step from `model`, in terms of the average curve."""
    rows = problem.rows
    fit = orthogonalise(problem, model, weigh_noise)
    r2 = _r2(rows.y, model.fitted, _leverage(model, fit) + fit.absorbed / len(rows))
    moved = np.zeros(len(fit.own))
    if wider := _undersmoothed(problem, model, fit):
        # How far this moves the curve shows how much confounding may be left.
        before, fit = fit.smoother @ fit.residual, orthogonalise(*wider, weigh_noise)
        moved = fit.smoother @ fit.residual - before

    leverage, both = _leverage(model, fit), np.stack([fit.residual, fit.selection])
    residual, term = both - (both @ fit.smoother.T) @ fit.own
    enlarged = residual / np.sqrt(np.maximum(1 - leverage, 0.05))  # HC2
    shrunk = shrink_selection(term, fit.residual, enlarged, problem.design_effect)

    # Selection is estimated too, under a ridge whose uncertainty passes into the curve's.
    shared, bend = fit.own @ fit.selection, fit.smoother @ fit.selection
    passed = shared / (fit.selection @ fit.selection + shrunk.ridge)
    own = fit.own - passed[:, None] * fit.selection
    free = len(rows) - fit.absorbed - float(leverage.sum())
    covariance = meat(own, enlarged, problem.clusterings, fit.absorbed, free)

    pilot, share = fit.expected.mean(axis=1), np.abs(problem.basis.mean(axis=1))
    apart = fit.expected - pilot[:, None]
    sampling = apart @ apart.T / len(rows) ** 2 + shrunk.unallowed * np.outer(bend, bend)
    return Score(
        fit.own @ fit.own.T - np.outer(passed, shared),
        own @ fit.residual,
        covariance + shrunk.ridge * shrunk.noise * np.outer(passed, passed),
        pilot,
        share / share.sum(),
        sampling + np.outer(moved, moved),
        -shrunk.further * bend,
        len(rows),
        r2,
    )


def _undersmoothed(
    problem: Problem, model: OutcomeModel, fit: Orthogonal
) -> tuple[Problem, OutcomeModel] | None:
    """The regression with far more controls, where both models may miss the same confounding."""
    layout, rows, wider = problem.layout, problem.rows, None
    columns = layout.straight.T
    if min(len(problem.dose_terms), len(model.terms)) >= _INTRICATE:
        sieve = sieve_for(columns, sieve_size(len(rows)))
        model = replace(model, terms=np.vstack([model.terms, sieve.at(columns).T]))
        wider = problem, model
    if len(rows) >= ROWS_FOR_DETAIL and problem.expected_dose.any():
        fits, dose = np.array([problem.expected_dose, model.base]), problem.line @ fit.own
        shared = shared_confounding(columns, fits, dose[None], fit.residual[None], rows.clusters)
        if abs(shared.z) > CLEAR and shared.cells is not None:
            cells = np.unique(shared.cells, return_inverse=True)[1]
            wider = replace(problem, layout=replace(layout, groups=(*layout.groups, cells))), model
    return wider


def _leverage(model: OutcomeModel, fit: Orthogonal) -> Floats:
    """A term that was picked from many has fitted more noise than its one degree of freedom."""
    return fit.leverage + 2 * (len(model.terms) + len(model.modifiers)) / len(fit.residual)


def _r2(y: Floats, fitted: Floats, leverage: Floats) -> float:
    """The share of the variance explained, each row's error enlarged as if it were left out."""
    errors = (y - fitted) / np.maximum(1 - leverage, 0.05)
    return 1 - float(np.mean(errors**2) / y.var())


def pooled(parts: Sequence[Score]) -> Score:
    """The evidence of blocks of rows that were adjusted apart."""
    if len(parts) == 1:
        return parts[0]
    rows = sum(part.rows for part in parts)
    pilot = np.sum([part.pilot * part.rows for part in parts], axis=0) / rows
    return replace(
        parts[0],
        information=np.sum([part.information for part in parts], axis=0),
        score=np.sum([p.score + p.information @ (p.pilot - pilot) for p in parts], axis=0),
        meat=np.sum([part.meat for part in parts], axis=0),
        pilot=pilot,
        sampling=np.sum([part.sampling * (part.rows / rows) ** 2 for part in parts], axis=0),
        bias=np.sum([part.bias * part.rows for part in parts], axis=0) / rows,
        rows=rows,
        r2=sum(part.r2 * part.rows for part in parts) / rows,
    )

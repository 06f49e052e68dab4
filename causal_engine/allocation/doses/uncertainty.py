"""How sure a plan's gain over today is, from plausible draws of the curves.

The curves are posterior means, so the gain on them is the gain to expect, however the plan was
chosen (Smith and Winkler 2006, the optimizer's curse). Draws only have to give its spread.
"""

import numpy as np
import scipy  # which loads its parts on first use

from causal_engine.allocation.doses.problem import Problem
from causal_engine.arrays import Floats
from causal_engine.response.shelf import Shelf

_JOINT_DRAWS = 400


def margin(problem: Problem, doses: Floats) -> float:
    """Half the width of the 95% interval for the gain at `doses`; NaN without draws."""
    points, weights, charged = _sources(problem, doses)
    if (today := problem.errors_today) is None or (drawn := problem.errors(points)) is None:
        return np.nan
    if shelf := problem.curves.shelf and problem.curves.shelf.for_intervals:
        errors = ((drawn * weights[:, None]).sum(axis=2), today)
        return _joint_margin(problem, shelf, doses, *errors)
    rate = problem.valuation.rate(np.broadcast_to(problem.item[:, None], charged.shape), charged)
    errors = ((drawn - today[..., None]) * (weights * rate)[:, None]).sum(axis=2)
    if problem.schedules:
        errors[problem.schedules.as_today] = 0
    return float(scipy.special.stdtrit(errors.shape[1] - 1, 0.975) * errors.sum(axis=0).std(ddof=1))


def _joint_margin(
    problem: Problem, shelf: Shelf, doses: Floats, errors: Floats, errors_today: Floats
) -> float:
    """Each draw of the own curves goes through a draw of the shelf, for the plan and for today."""
    today, item, baseline = problem.today, problem.everyone, problem.curves.baseline
    charged, effect = problem.realised(item, doses)
    change = errors - errors_today
    if problem.schedules:
        change[problem.schedules.as_today] = 0
    # Few draws of the curves are used over again, as the shelf's own errors need many.
    change = np.resize(change.T, (max(_JOINT_DRAWS, change.shape[1]), len(item)))
    steady = problem.steadiness(item, doses)
    new = shelf.draws(np.maximum(baseline + effect + change, 0), baseline + effect, steady)
    before = baseline + today.effect
    old = shelf.draws(before + 0 * change, before, problem.steady_today)
    gains = new @ problem.valuation.rate(item, charged)
    gains -= old @ problem.valuation.rate(item, today.charged)
    return float(scipy.special.stdtrit(errors.shape[1] - 1, 0.975) * gains.std(ddof=1))


def _sources(problem: Problem, doses: Floats) -> tuple[Floats, Floats, Floats]:
    """The doses on each curve that a schedule's effect rests on, their weights, and the dose that
    is charged meanwhile. The periods that are on count as alike, and so do those that are off.
    """
    if not (schedules := problem.schedules):
        return doses[:, None], np.ones((len(doses), 1)), doses[:, None]
    depth, lags = schedules.depth(problem.everyone, doses), problem.curves.lags
    rest = np.where(schedules.bursting, schedules.rest, doses)
    pooled = lags.adstock if lags else np.zeros(len(doses))
    points, weights, charged = [], [], []
    for phase, dose in ((schedules.on, depth), (~schedules.on, rest)):
        share = phase.mean(axis=1)
        felt = (problem.felt * phase).mean(axis=1) / np.maximum(share, 1e-300)
        points += [rest, depth, rest + (depth - rest) * np.clip(felt, 0, 1)]
        weights += [share * (1 - pooled) * (1 - felt), share * (1 - pooled) * felt, share * pooled]
        charged += [dose] * 3
    return np.transpose(points), np.transpose(weights), np.transpose(charged)

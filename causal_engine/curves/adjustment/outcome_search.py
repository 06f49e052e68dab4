"""Finding the link of the outcome's regression, and the terms of its `g` and `h`."""

from dataclasses import replace

import numpy as np

from causal_engine.arrays import Floats
from causal_engine.curves.adjustment.controls import find_terms
from causal_engine.curves.adjustment.noise import clip_for, falls_evenly, variance_power
from causal_engine.curves.adjustment.outcome_model import OutcomeModel, Problem, response_of, step
from causal_engine.inference import design_effect
from causal_engine.learning.links import IDENTITY, LOG, LOGIT, Link

_MOST_NEWTON_STEPS = 12
_CLEAR_LEAD = 10.0  # in deviance, for one link when the noise speaks for the other


def fit_outcome_model(problem: Problem, link: Link | None, weigh_noise: bool) -> OutcomeModel:
    """Find the terms of `g` and `h`, and the link too if none is given.

    Without `weigh_noise`, rows count as they do in a plain or a Poisson regression.
    """
    rows, y = problem.rows, problem.rows.y
    model = _search(problem, _first_fit(problem, link)) if link else _choose_link(problem)
    if model.link.name == "log":
        power = variance_power(y, model.fitted) if weigh_noise else 1.0
        model = replace(model, link=replace(LOG, power=power))
    elif model.link == IDENTITY and rows.serial is None:
        model = _capped(problem, model)
    if model.link == IDENTITY and not len(model.modifiers) and np.isinf(model.clip):
        return model
    return _converge(problem, model, 0.1 / np.sqrt(len(y)))


def _capped(problem: Problem, model: OutcomeModel) -> OutcomeModel:
    """Huber's (1964) fit, with wild residuals capped, where that leaves the average alone."""
    y = problem.rows.y
    if np.isinf(clip := clip_for(y - model.index)):
        return model
    capped = _converge(problem, replace(model, clip=clip), 0.5 / np.sqrt(len(y)))
    fitted = np.stack([capped.index, capped.curve @ problem.basis])
    return capped if falls_evenly(y - capped.index, clip, fitted) else model


def _search(problem: Problem, model: OutcomeModel) -> OutcomeModel:
    residual, weights = model.working(problem.rows.y)
    response, expected = response_of(problem, model), problem.expected_dose
    scores = residual * (1.0 if weights is None else weights)
    codes = (clustering.codes for clustering in problem.clusterings)
    found = find_terms(
        problem.layout,
        model.index + residual,
        np.vstack([problem.layout.straight, problem.outline[1:], response]),
        max(codes, key=lambda clusters: design_effect(scores, clusters), default=None),
        weights,
        np.stack([expected, response]),
    )
    if len(found.terms) or len(found.modifiers):
        model = step(problem, replace(model, terms=found.terms, modifiers=found.modifiers))
    return model


def _first_fit(problem: Problem, link: Link) -> OutcomeModel:
    y, none = problem.rows.y, problem.basis[:0]
    flat, zeros, start = np.zeros(len(problem.basis)), np.zeros(len(y)), (y + y.mean()) / 2
    model = step(problem, OutcomeModel(link, link.index(start), flat, none, none, zeros, zeros))
    return model if link == IDENTITY else _converge(problem, model, 0.1)


def _converge(problem: Problem, model: OutcomeModel, tolerance: float) -> OutcomeModel:
    """Step until the fit moves by less than `tolerance` of the residuals' spread."""
    for _ in range(_MOST_NEWTON_STEPS):
        before, model = model.fitted, step(problem, model)
        moved, left = model.fitted - before, problem.rows.y - model.fitted
        if moved @ moved <= tolerance**2 * (left @ left):
            break
    return model


def _choose_link(problem: Problem) -> OutcomeModel:
    """The search under the link that suits the outcome.

    Effects that multiply show in two ways: the log link fits better, and noise grows with the
    mean. Where first fits disagree on these, both links are searched.
    """
    y = problem.rows.y
    if np.all((y == 0) | (y == 1)):
        # A level for each of many small groups would bias a logistic fit.
        return _search(problem, _first_fit(problem, IDENTITY if problem.layout.groups else LOGIT))
    adding = _first_fit(problem, IDENTITY)
    if y.min() < 0 or y.std() < 0.1 * y.mean():
        return _search(problem, adding)
    multiplying = _first_fit(problem, LOG)
    power = variance_power(y, multiplying.fitted)
    multiplying = replace(multiplying, link=replace(LOG, power=power))
    lead = _lead(y, multiplying, adding)
    if (lead > 0) == (power >= 1):
        return _search(problem, multiplying if lead > 0 else adding)
    plain, logged = _search(problem, adding), _search(problem, multiplying)
    return logged if _lead(y, logged, plain) > _CLEAR_LEAD * (1 - 2 * power) else plain


def _lead(y: Floats, multiplying: OutcomeModel, adding: OutcomeModel) -> float:
    """By how much deviance the log link fits better, less a price for its extra terms."""
    weights = (multiplying.fitted + 0.1 * y.mean()) ** -multiplying.link.power
    errors = [weights @ (y - fit.fitted) ** 2 + 1e-300 for fit in (adding, multiplying)]
    terms = [len(fit.terms) + 2 * len(fit.modifiers) for fit in (adding, multiplying)]
    return float(len(y) * np.log(errors[0] / errors[1]) + 4 * (terms[0] - terms[1]))

"""The outcome's regression, `g(features) + h(features) * f(dose)`: a varying-coefficient model.

`f` is a penalised spline. It is only a pilot, from which `score` takes one unpenalised step.
"""

from dataclasses import dataclass, replace

import numpy as np

from causal_engine.arrays import Floats
from causal_engine.curves.adjustment.dose_model import DoseModel
from causal_engine.curves.adjustment.rows import ItemRows, Layout
from causal_engine.curves.knots import Knots, matern
from causal_engine.inference import design_effect
from causal_engine.learning.least_squares import Weighting, regress, solve, standardised
from causal_engine.learning.links import Link
from causal_engine.learning.sandwich import Clustering

_WIDEST_SIZES = 1.5


@dataclass(frozen=True, eq=False)
class Problem:
    """What stays the same while the regression is refined."""

    rows: ItemRows
    layout: Layout
    basis: Floats  # of the knots, at each row's dose
    line: Floats  # the knots' doses, standardised
    roughness: Floats  # the penalty on `f`
    outline: Floats  # a constant, and a few terms that give only very smooth curves in the dose
    controls: Floats  # terms that predict the dose, which stay in whatever the outcome says
    dose_terms: Floats  # those among them that a search found, the most useful first
    expected_dose: Floats
    clusterings: list[Clustering]

    def design_effect(self, scores: Floats) -> float:
        """How many times more a sum of scores varies by chance, under the worst clustering."""
        return max((design_effect(scores, c.codes) for c in self.clusterings), default=1.0)


@dataclass(frozen=True, eq=False)
class OutcomeModel:
    """A state of the regression."""

    link: Link
    index: Floats  # each row's fit, on the link's scale
    curve: Floats  # `f` at the knots
    terms: Floats  # of `g`, beyond the controls
    modifiers: Floats  # of `h`, standardised
    base: Floats  # `g` for each row, without the levels of groups
    departure: Floats  # `h - 1` for each row
    smoothing: float = 0.3  # the noise's share of the variance
    clip: float = np.inf  # residuals are capped at this size
    # Where effects differ so widely that their average says little about their shape (they may
    # cancel out), departures from the average get this curve of their own.
    apart: Floats | None = None

    @property
    def fitted(self) -> Floats:
        """Each row's mean."""
        return self.link.mean(self.index)

    def working(self, y: Floats) -> tuple[Floats, Floats | None]:
        """The residual on the link's scale, and the rows' weights, for the next Newton step."""
        if self.link.name != "identity":
            return self.link.working(y, self.index)
        residual = y - self.index
        if np.isinf(self.clip):
            return residual, None
        inside = float(np.mean(np.abs(residual) <= self.clip))
        return np.clip(residual, -self.clip, self.clip) / max(inside, 0.5), None

    @property
    def varying(self) -> Floats:
        """The curve, at the knots, that `departure` multiplies."""
        return self.curve if self.apart is None else self.apart


def pose(
    rows: ItemRows,
    layout: Layout,
    knots: Knots,
    dose: DoseModel | None,
    clusterings: list[Clustering],
) -> Problem:
    """Set the regression up. Without a model of the dose, it was set at random."""
    count = len(knots.doses)
    line = standardised(knots.doses)
    prior = matern(np.linspace(0, 1, count), 0.5) / 4 + 100 * (1 + np.outer(line, line))
    roughness = solve(prior + 4 * knots.leap() + 1e-6 * np.eye(count), np.eye(count))
    controls, found, expected = layout.straight, layout.straight[:0], np.zeros(len(rows))
    if dose is not None:
        found, expected = dose.found.terms, standardised(dose.fitted)
        controls = np.vstack([controls, found])
    basis = knots.basis(rows.dose) if rows.serial is None else rows.serial.basis(knots)
    along = standardised(knots.axis @ basis)
    outline = np.stack([np.ones(len(rows)), along, standardised(along * along)])
    return Problem(
        rows, layout, basis, line, roughness, outline, controls, found, expected, clusterings
    )


def response_of(problem: Problem, model: OutcomeModel) -> Floats:
    """The varying curve at each row's dose, about its mean."""
    response = model.varying @ problem.basis
    return response - float(response.mean())


def step(problem: Problem, model: OutcomeModel) -> OutcomeModel:
    """One Gauss-Newton step."""
    residual, weights = model.working(problem.rows.y)
    target = model.index + residual
    response, scaling = response_of(problem, model), model.departure * (model.apart is None)
    plain = np.vstack([problem.controls, model.modifiers, model.terms])
    weighting, ridge = Weighting(weights, problem.layout.groups), penalty(problem, model, weights)
    slopes, residual = regress(
        np.vstack([(1 + scaling) * problem.basis, plain, model.modifiers * response]),
        target - target.mean() + scaling * (model.curve @ problem.basis),
        weighting,
        ridge,
    )
    curve, on_plain, on_modifiers = np.split(slopes, np.cumsum([len(ridge), len(plain)]))
    shift = np.mean((curve - model.curve) @ problem.basis)
    free = max(len(target) - weighting.absorbed - len(slopes) + len(ridge) // 2, 1)
    spread = np.average((target - np.average(target, weights=weights)) ** 2, weights=weights)
    noise = np.average(residual**2, weights=weights) * len(target) / free
    stepped = replace(
        model,
        index=bounded(model.link, problem.rows.y, target - residual),
        curve=curve,
        base=on_plain @ plain + shift * scaling,
        departure=on_modifiers @ model.modifiers,
        smoothing=float(np.clip(noise / (spread + 1e-300), 1e-6, 1.0)),
    )
    if model.apart is None and stepped.departure.std() <= _WIDEST_SIZES:
        return stepped
    terms = stepped.departure * problem.basis
    change = regress(terms, residual, Weighting(weights), ridge * stepped.departure.var())[0]
    index = bounded(model.link, problem.rows.y, stepped.index + change @ terms)
    return replace(stepped, apart=model.varying + change, index=index)


def bounded(link: Link, y: Floats, index: Floats) -> Floats:
    """The index kept finite where some rows' outcomes are all zero (or all one)."""
    if link.name == "identity":
        return index
    centre = link.index(y.mean(keepdims=True))
    most = np.log(y.max()) + 1 if link.name == "log" else np.maximum(centre, 0) + 9
    return np.clip(index, np.minimum(centre, most - 9) - 9, most)


def penalty(problem: Problem, model: OutcomeModel, weights: Floats | None) -> Floats:
    """The ridge matrix that smooths `f`; it leaves the level free."""
    roughness = problem.roughness
    towards = roughness.sum(axis=1)
    free: Floats = roughness - np.outer(towards, towards) / towards.sum()
    return free * (model.smoothing * (1.0 if weights is None else float(weights.mean())))

"""The outcome's regression on the dose and the features: `g(features) + h(features) * f(dose)`.

`f` is lightly smoothed here. It only has to be near enough for `evidence` to take one
unpenalised step from it.
"""

from dataclasses import dataclass, replace

import numpy as np

from causal_engine.arrays import Floats
from causal_engine.curves.least_squares import Weighting, fit_stepwise, solve
from causal_engine.curves.links import IDENTITY, LOG, LOGIT, Link
from causal_engine.curves.nodes import Nodes, matern
from causal_engine.curves.noise import clip_for, falls_evenly, variance_power
from causal_engine.curves.nuisance import (
    SETTLED,
    Explained,
    bent,
    boosted,
    effort_for,
)
from causal_engine.curves.proposals import PRODUCT, Terms, joined, priced, propose, standardised
from causal_engine.curves.rows import Layout, Rows
from causal_engine.curves.sandwich import Clustering
from causal_engine.inference import design_effect

# What a term of `h` must earn: one of `g` or of the dose, such a term once the effect is known to
# vary widely, and a new term beyond its usual price.
_MODIFIER, _FURTHER_MODIFIER, _NEW_MODIFIER = 8.0, 4.5, 7.0
_MOST_NEWTON_STEPS = 12
_CLEAR_LEAD = 10.0  # in deviance, for one link when the noise speaks for the other
_WIDEST_SIZES = 1.5


@dataclass(frozen=True, eq=False)
class Problem:
    """What stays the same while the regression is refined."""

    rows: Rows
    layout: Layout
    basis: Floats  # of the nodes, at each row's dose
    line: Floats  # the nodes' doses, standardised
    roughness: Floats  # the penalty on `f`
    outline: Floats  # a constant, and a few terms that give only very smooth curves in the dose
    controls: Floats  # terms that predict the dose, which stay in whatever the outcome says
    expected_dose: Floats
    clusterings: list[Clustering]

    def shared_luck(self, scores: Floats) -> float:
        """How many times more a sum of scores varies by chance, as rows share their luck."""
        return max((design_effect(scores, c.codes) for c in self.clusterings), default=1.0)


@dataclass(frozen=True, eq=False)
class Surface:
    """A state of the regression."""

    link: Link
    score: Floats  # each row's fit, on the link's scale
    curve: Floats  # `f` at the nodes
    terms: Terms  # of `g`, beyond the controls
    modifiers: Terms  # of `h`, standardised
    base: Floats  # `g` for each row, without the levels of groups
    departure: Floats  # `h - 1` for each row
    smoothing: float = 0.3  # the noise's share of the variance
    gain: float = np.inf
    power: float = 1.0  # of the link's slope, that the variance follows
    clip: float = np.inf  # residuals are capped at this size
    tilt: float = 0.0  # the part of `h` that follows the expected dose and is held, not fitted
    # Where effects differ so widely that their average says little about their shape (they may
    # cancel out), departures from the average get this curve of their own.
    apart: Floats | None = None

    def working(self, y: Floats) -> tuple[Floats, Floats | None]:
        """The residual on the link's scale, and the rows' weights, for the next Newton step."""
        if self.link is IDENTITY:
            residual = y - self.score
            if np.isinf(self.clip):
                return residual, None
            inside = float(np.mean(np.abs(residual) <= self.clip))
            return np.clip(residual, -self.clip, self.clip) / max(inside, 0.5), None
        mean = self.link.mean(self.score)
        slope = self.link.slope(mean)
        # The floor stops rows that expect almost nothing from counting for almost everything.
        weights = slope * (slope + 0.02 * slope.mean()) ** (1 - self.power)
        return (y - mean) / slope, weights

    @property
    def varying(self) -> Floats:
        """The curve, at the nodes, that `departure` multiplies."""
        return self.curve if self.apart is None else self.apart


def pose(
    rows: Rows, layout: Layout, nodes: Nodes, dose: Explained | None, clusterings: list[Clustering]
) -> Problem:
    """Set the regression up. Without a model of the dose, it was set at random."""
    count = len(nodes.doses)
    line = standardised(nodes.doses)
    prior = matern(np.linspace(0, 1, count), 0.5) / 4 + 100 * (1 + np.outer(line, line))
    roughness = solve(prior + 4 * nodes.leap() + 1e-6 * np.eye(count), np.eye(count))
    controls, expected = layout.straight, np.zeros(len(rows))
    if dose is not None:
        expected = standardised(dose.fitted)
        curves = bent(expected)[: 2 if len(rows) >= 60 else 0]
        controls = np.concatenate([controls, dose.terms, curves])
    basis = nodes.basis(rows.dose)
    along = standardised(nodes.axis @ basis)
    outline = np.stack([np.ones(len(rows)), along, standardised(along * along)])
    return Problem(rows, layout, basis, line, roughness, outline, controls, expected, clusterings)


def fit_surface(problem: Problem, link: Link | None, weigh_noise: bool, seed: int) -> Surface:
    """Find the terms of `g` and `h`, and the link too if none is given.

    Without `weigh_noise`, rows count as they do in a plain or a Poisson regression.
    """
    y = problem.rows.y
    surface = _search(problem, _first_fit(problem, link)) if link else _choose_link(problem)
    if surface.link is LOG:
        power = variance_power(y, np.exp(surface.score)) if weigh_noise else 1.0
        surface = replace(surface, power=power)
    elif surface.link is IDENTITY:
        surface = _capped(problem, surface)
    trees = boosted(*surface.working(y), problem.rows, seed)
    if len(trees):
        surface = _step(problem, surface, priced(trees, PRODUCT))
    if surface.link is IDENTITY and not len(surface.modifiers) and np.isinf(surface.clip):
        return surface
    return _converge(problem, surface, 0.1 / np.sqrt(len(y)))


def _capped(problem: Problem, surface: Surface) -> Surface:
    """The surface with wild residuals capped (Huber's fit), where that leaves the average alone."""
    y = problem.rows.y
    if np.isinf(clip := clip_for(y - surface.score)):
        return surface
    capped = _converge(problem, replace(surface, clip=clip), 0.5 / np.sqrt(len(y)))
    fitted = np.stack([capped.score, capped.curve @ problem.basis])
    return capped if falls_evenly(y - capped.score, clip, fitted) else surface


def with_tilt(problem: Problem, surface: Surface, tilt: float) -> Surface:
    """The surface fitted again with the tilt held at this value."""
    more = (tilt - surface.tilt) * problem.expected_dose
    return _step(problem, replace(surface, tilt=tilt, departure=surface.departure + more))


def _search(problem: Problem, surface: Surface) -> Surface:
    for _ in range(effort_for(len(problem.rows)).rounds):
        surface = _step(problem, surface, *_proposals(problem, surface))
        if surface.gain < SETTLED:
            break
    return surface


def _first_fit(problem: Problem, link: Link) -> Surface:
    y, none = problem.rows.y, priced(problem.basis[:0], 0.0)
    flat, zeros = np.zeros(len(problem.basis)), np.zeros(len(y))
    surface = _step(problem, Surface(link, link.start(y), flat, none, none, zeros, zeros))
    return surface if link is IDENTITY else _converge(problem, surface, 0.1)


def _converge(problem: Problem, surface: Surface, tolerance: float) -> Surface:
    """Step until the fit moves by less than `tolerance` of the residuals' spread."""
    y, before = problem.rows.y, surface.link.mean(surface.score)
    for _ in range(_MOST_NEWTON_STEPS):
        surface = _step(problem, surface)
        after = surface.link.mean(surface.score)
        if np.sum((after - before) ** 2) <= tolerance**2 * np.sum((y - after) ** 2):
            break
        before = after
    return surface


def _choose_link(problem: Problem) -> Surface:
    """The searched surface under the link that suits the outcome.

    Effects that multiply show in two ways: the log link fits better, and noise grows with the
    mean. Where first fits disagree on these, both links are searched.
    """
    y = problem.rows.y
    if y.min() >= 0 and np.all((y == 0) | (y == 1)):
        # A level for each of many small groups would bias a logistic fit.
        return _search(problem, _first_fit(problem, IDENTITY if problem.layout.groups else LOGIT))
    adding = _first_fit(problem, IDENTITY)
    if y.min() < 0 or y.std() < 0.1 * y.mean():
        return _search(problem, adding)
    multiplying = _first_fit(problem, LOG)
    power = variance_power(y, np.exp(multiplying.score))
    multiplying = replace(multiplying, power=power)
    lead = _lead(y, multiplying, adding)
    if (lead > 0) == (power >= 1):
        return _search(problem, multiplying if lead > 0 else adding)
    adding, multiplying = _search(problem, adding), _search(problem, multiplying)
    return multiplying if _lead(y, multiplying, adding) > _CLEAR_LEAD * (1 - 2 * power) else adding


def _lead(y: Floats, multiplying: Surface, adding: Surface) -> float:
    """By how much deviance the log link fits better, less a price for its extra terms."""
    mean = np.exp(multiplying.score)
    weights = (mean + 0.1 * y.mean()) ** -multiplying.power
    errors = [weights @ (y - fitted) ** 2 + 1e-300 for fitted in (adding.score, mean)]
    terms = [len(fit.terms) + 2 * len(fit.modifiers) for fit in (adding, multiplying)]
    return float(len(y) * np.log(errors[0] / errors[1]) + 4 * (terms[0] - terms[1]))


def _proposals(problem: Problem, surface: Surface) -> tuple[Terms, Terms]:
    """New terms to try in `g` and in `h`."""
    dictionary, most = problem.layout.dictionary, effort_for(len(problem.rows)).proposals
    residual, weights = surface.working(problem.rows.y)
    residual = residual * (1.0 if weights is None else weights)
    response = _response(problem, surface)
    base = standardised(surface.base)
    found = problem.controls[len(problem.layout.straight) : -2]
    parents = _interleaved(surface.terms.values, found)
    terms = joined(propose(dictionary, residual, parents, most), priced(bent(base), PRODUCT))

    # Only the part of the response that the features do not foretell can reveal its size.
    expected = problem.expected_dose
    surprise = response - expected * (expected @ response / len(expected))
    signal = residual * surprise
    known = standardised(np.concatenate([dictionary.plain, parents[: 2 * most]]))
    fresh = propose(dictionary, signal, surface.modifiers.values, most // 2)
    price = _FURTHER_MODIFIER if surface.departure.std() > 0.15 else _MODIFIER
    modifiers = joined(
        priced(np.stack([expected, base]), _MODIFIER + 1),
        priced(known[np.argsort(-np.abs(known @ signal), kind="stable")[:most]], price),
        Terms(standardised(fresh.values), fresh.price + _NEW_MODIFIER),
    )
    # Noise that is larger in some rows must not pass for a larger effect there.
    squares, variances = modifiers.values**2, np.ones(len(signal)) if weights is None else weights
    even = squares @ (variances * surprise**2) * np.mean(residual**2 / variances)
    uneven = np.maximum(squares @ signal**2 / (even + 1e-300), 1.0)
    luck = problem.shared_luck(signal) / design_effect(residual, problem.rows.units)
    return terms, Terms(modifiers.values, modifiers.price * uneven * max(luck, 1.0))


def _interleaved(first: Floats, second: Floats) -> Floats:
    rank = np.concatenate([np.arange(len(first)), np.arange(len(second))])
    return np.concatenate([first, second])[np.argsort(rank, kind="stable")]


def _response(problem: Problem, surface: Surface) -> Floats:
    """The varying curve at each row's dose, about its mean."""
    response = surface.varying @ problem.basis
    return response - float(response.mean())


def _step(
    problem: Problem, surface: Surface, terms: Terms | None = None, modifiers: Terms | None = None
) -> Surface:
    """One Gauss-Newton step, in which terms may come or go if new ones are offered."""
    rows, link = problem.rows, surface.link
    residual, weights = surface.working(rows.y)
    target = surface.score + residual
    response, lean = _response(problem, surface), surface.departure * (surface.apart is None)
    tilted = surface.tilt * problem.expected_dose
    fixed = np.concatenate([(1 + lean) * problem.basis, problem.controls, surface.modifiers.values])
    plain = surface.terms if terms is None else joined(surface.terms, terms)
    sizes = surface.modifiers if modifiers is None else joined(surface.modifiers, modifiers)
    pool = joined(plain, Terms(sizes.values * response, sizes.price))
    pull = residual * (1.0 if weights is None else weights)
    dearer = 0.0 if terms is None else design_effect(pull, rows.units)
    held = np.r_[: len(surface.terms), len(plain) : len(plain) + len(surface.modifiers)]
    fit = fit_stepwise(
        target - target.mean() + lean * (surface.curve @ problem.basis) - tilted * response,
        fixed,
        Terms(pool.values, pool.price * dearer),
        held,
        Weighting(weights, problem.layout.groups),
        penalty(problem, surface, weights),
    )
    sizing = fit.chosen >= len(plain)
    plain, sizes = plain.take(fit.chosen[~sizing]), sizes.take(fit.chosen[sizing] - len(plain))
    curve, slopes = np.split(fit.fixed_slopes, [len(problem.basis)])
    shift = np.mean((curve - surface.curve) @ problem.basis)
    total = len(rows) if weights is None else weights.sum()
    spread = np.average((target - np.average(target, weights=weights)) ** 2, weights=weights)
    stepped = replace(
        surface,
        score=link.bounded(rows.y, target - fit.residual),
        curve=curve,
        terms=plain,
        base=slopes @ fixed[len(curve) :] + fit.slopes[~sizing] @ plain.values + shift * lean,
        modifiers=sizes,
        departure=fit.slopes[sizing] @ sizes.values + tilted,
        smoothing=float(np.clip(fit.noise * len(rows) / (total * spread + 1e-300), 1e-6, 1.0)),
        gain=fit.gain,
    )
    if surface.apart is None and stepped.departure.std() <= _WIDEST_SIZES:
        return stepped
    return _reshaped(problem, replace(stepped, apart=surface.varying), fit.residual, weights)


def _reshaped(
    problem: Problem, surface: Surface, residual: Floats, weights: Floats | None
) -> Surface:
    """The surface with a step taken in the departures' own curve."""
    terms = surface.departure * problem.basis
    weighted = terms if weights is None else terms * weights
    ridge = penalty(problem, surface, weights) * surface.departure.var()
    change = solve(weighted @ terms.T + ridge, weighted @ residual)
    score = surface.link.bounded(problem.rows.y, surface.score + change @ terms)
    return replace(surface, apart=surface.varying + change, score=score)


def penalty(problem: Problem, surface: Surface, weights: Floats | None) -> Floats:
    """The ridge matrix that smooths `f`; it leaves the level free."""
    roughness = problem.roughness
    towards = roughness.sum(axis=1)
    free: Floats = roughness - np.outer(towards, towards) / towards.sum()
    return free * (surface.smoothing * (1.0 if weights is None else float(weights.mean())))

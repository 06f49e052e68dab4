"""Bayesian averaging over shapes and splines, in closed form.

Every model is `size * form + wiggle`, with a normal belief about the size and a Gaussian process
for the wiggle. A shape proper has no wiggle. Shapes with some wiggle keep the band honest where
the truth is near a shape and not on it. The free spline is a line with much wiggle.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from causal_engine.arrays import Floats
from causal_engine.curves.knots import matern
from causal_engine.curves.shaping.candidates import (
    Candidates,
    Family,
    around,
    best_settings,
    spread_out,
)
from causal_engine.curves.shaping.summary import Summary

# Wiggles as multiples of the curve's size, with the belief in each.
_EXACT = 0.7
_NEAR_SIZES, _NEAR_BELIEFS = np.array([0.04, 0.12, 0.35]), np.array([0.13, 0.11, 0.06])
_SPLINE_SIZES = np.array([1.2, 4.0])
_SPLINE_BELIEF = 0.12

# Where one member holds more of its family's weight than this, members are too far apart.
_TOO_COARSE = 0.25


@dataclass(frozen=True, eq=False)
class Models:
    """Candidates under each of several wiggles, after the data: arrays of (wiggles, candidates)."""

    forms: Floats
    log_weight: Floats
    size: Floats
    size_variance: Floats
    gain: Floats  # turns what the form leaves of `seen` into the wiggle
    wiggle_covariance: Floats


@dataclass(frozen=True, eq=False)
class Exact:
    """A family without wiggle, after the data."""

    candidates: Candidates
    models: Models

    @cached_property
    def weights(self) -> Floats:
        """Each member's share of the family."""
        return normalised(self.models.log_weight[0])

    @cached_property
    def log_weight(self) -> float:
        """The family's evidence times the belief in it."""
        return float(np.logaddexp.reduce(self.models.log_weight[0]))


@dataclass(frozen=True, eq=False)
class Posterior:
    """The models of one item."""

    exact: list[Exact]
    near: Models
    spline: Models

    @property
    def everything(self) -> list[Models]:
        """All of the models."""
        return [*(family.models for family in self.exact), self.near, self.spline]


def normalised(log_weights: Floats) -> Floats:
    """Weights that add up to one."""
    weights = np.exp(log_weights - log_weights.max())
    return np.asarray(weights / weights.sum())


def weigh_models(summary: Summary, families: Sequence[Family]) -> Posterior:
    """Weigh every shape and spline by how well it foretells the item's data."""
    coarse = [spread_out(family, summary) for family in families]
    steps = np.linspace(0, 1, len(summary.share))
    sizes = (summary.size * _NEAR_SIZES[:, None, None]) ** 2
    leap = (2 * summary.size) ** 2 * summary.knots.leap()
    wiggles = sizes * _relative(matern(steps, 0.35), summary) + leap
    near = _update(coarse, wiggles, _NEAR_BELIEFS, summary)
    wiggles = _spline_wiggles(summary) + leap
    beliefs = np.full(len(wiggles), _SPLINE_BELIEF / len(wiggles) / families[0].weight)
    spline = _update(coarse[:1], wiggles, beliefs, summary)
    return Posterior([_exact(members, summary) for members in coarse], near, spline)


def log_evidence(members: Candidates, summary: Summary) -> float:
    """That of a family without wiggle, times the belief in it."""
    return Exact(members, _update_exactly(members, summary)).log_weight


def _relative(kernels: Floats, summary: Summary) -> Floats:
    """Where effects multiply, a curve wiggles less as it nears zero."""
    if summary.outline is None:
        return kernels
    return kernels * np.outer(summary.outline, summary.outline)


def _spline_wiggles(summary: Summary) -> Floats:
    doses = summary.knots.doses
    line, steps = (doses - doses[0]) / (doses[-1] - doses[0]), np.linspace(0, 1, len(doses))
    apart = (line[:, None] - line) ** 2
    kernels = [np.exp(-apart / (2 * length**2)) for length in (0.12, 0.25, 0.5)]
    hump = 4 * line * (1 - line)
    kernels += [np.outer(hump, hump) + 0.003 * kernels[1]]
    kernels += [np.exp(-((steps[:, None] - steps) ** 2) / (2 * 0.4**2))]
    kernels += [matern(steps, length) for length in (0.15, 0.6)]
    sizes = (summary.size * _SPLINE_SIZES[:, None, None, None]) ** 2
    return np.concatenate(sizes * _relative(np.stack(kernels), summary))


def _exact(members: Candidates, summary: Summary) -> Exact:
    family = Exact(members, _update_exactly(members, summary))
    weights = family.weights
    if len(weights) == 1 or weights.max() <= _TOO_COARSE:
        return family
    centre, root = best_settings(members.family, members.settings[weights.argmax()], summary)
    members = around(members.family, centre, root, summary)
    return Exact(members, _update_exactly(members, summary))


def _update_exactly(members: Candidates, summary: Summary) -> Models:
    shown = members.forms @ summary.root.T
    strength, pull = np.sum(shown * shown, axis=1), shown @ summary.seen
    log_fit, size, variance = _sized(strength, pull, members.size, members.size_variance)
    log_weight = log_fit + members.log_mass + np.log(_EXACT) - summary.seen @ summary.seen / 2
    count = len(summary.share)
    none = np.zeros((1, count, len(summary.seen))), np.zeros((1, count, count))
    return Models(members.forms, log_weight[None], size[None], variance[None], *none)


def _update(
    sets: Sequence[Candidates], wiggles: Floats, beliefs: Floats, summary: Summary
) -> Models:
    forms, log_mass, size, variance = (
        np.concatenate([getattr(members, name) for members in sets])
        for name in ("forms", "log_mass", "size", "size_variance")
    )
    root, seen = summary.root, summary.seen
    reach = wiggles @ root.T
    scatter = np.eye(len(seen)) + root @ reach
    precision = np.linalg.inv(scatter)
    shown = forms @ root.T
    weighted = shown @ precision
    log_fit, size, variance = _sized(
        (weighted * shown).sum(axis=2), weighted @ seen, size, variance
    )
    alone = np.log(beliefs) - (precision @ seen @ seen + np.linalg.slogdet(scatter)[1]) / 2
    gain = reach @ precision
    left = wiggles - gain @ reach.transpose(0, 2, 1)
    return Models(forms, log_fit + log_mass + alone[:, None], size, variance, gain, left)


def _sized(
    strength: Floats, pull: Floats, size: Floats, variance: Floats
) -> tuple[Floats, Floats, Floats]:
    """What a form adds to the log evidence, and its size's mean and variance after the data."""
    surprise, doubt = pull - size * strength, 1 + variance * np.abs(strength)
    after = variance / doubt
    log_fit = size * (pull + surprise) / 2 + surprise * surprise * after / 2 - np.log(doubt) / 2
    return log_fit, size + after * surprise, after


def average(models: Sequence[Models], summary: Summary) -> tuple[Floats, Floats]:
    """The mean curve at the knots over these models, and its covariance, level apart."""
    top = max(part.log_weight.max() for part in models)
    count = len(summary.share)
    curves, weights, covariance = [], [], np.zeros((count, count))
    for part in models:
        weight = np.exp(part.log_weight - top)
        wiggle, member = np.nonzero(weight > 1e-5)
        if not len(wiggle):
            continue
        weight, forms = weight[wiggle, member], part.forms
        forms = (forms - forms @ (part.gain @ summary.root).transpose(0, 2, 1))[wiggle, member]
        curves.append((part.gain @ summary.seen)[wiggle] + part.size[wiggle, member, None] * forms)
        weights.append(weight)
        covariance += (forms.T * (weight * part.size_variance[wiggle, member])) @ forms
        by_wiggle = np.bincount(wiggle, weight, len(part.gain))
        covariance += (by_wiggle @ part.wiggle_covariance.reshape(-1, count**2)).reshape(count, -1)
    weight, each = np.concatenate(weights), np.concatenate(curves)
    each -= (each @ summary.anchor)[:, None]
    mean = weight @ each / weight.sum()
    covariance = (covariance + ((each - mean).T * weight) @ (each - mean)) / weight.sum()
    centring = np.eye(count) - summary.anchor
    covariance = centring @ covariance @ centring.T
    # The mean moves with the data by its own covariance, which carries the sandwich over to it.
    return summary.levelled(mean), covariance + covariance @ summary.excess @ covariance

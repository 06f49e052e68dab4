"""Items learn from each other what slopes and bends are usual (hierarchical Bayes).

Each curve is summed up by its coefficients on orthogonal polynomials: its slope, its bend, and so
on. Each coefficient follows a normal random-effects model across the items (Rubin 1981), whose
spread is averaged over and may be next to nothing. What the others say of an item then joins its
own evidence as a few more observations, so it bears on every shape and spline alike.

A plan seeks out the differences between curves. Its gain is only as honest as these are shrunk.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from typing import NamedTuple

import numpy as np

from causal_engine.arrays import Floats
from causal_engine.curves.shaping.averaging import normalised
from causal_engine.curves.shaping.candidates import Family, families
from causal_engine.curves.shaping.summary import Summary
from causal_engine.curves.shaping.usual_shape import family_weights

THIN = 0.5  # an item is, if the others supply this share of what is known of its slope
_DEGREES = 4
# All items may err together in each coefficient's usual value, and in how far slopes are shrunk.
COMMON_ERRORS = _DEGREES + 1
_UNLIKE_THE_OTHERS = 0.002  # the belief that an item has nothing in common with them
_LEAST_ADDED = 0.25  # to what an item knows of a bend, for that bend to be borrowed
_WELL_KNOWN = 0.03  # an item whose coefficients are known to this share of its size borrows nothing
# Variances are estimates too, and an item whose noise looks small would be shrunk too little.
_VARIANCE_ALLOWANCE = 1.15
_ELASTICITIES = np.linspace(-7, 2, 46)
# The spreads between items that are tried, as shares of a coefficient's size, and their log prior.
_SPREADS = np.geomspace(0.01, 10, 28)
_LOG_BELIEFS = -((np.log(_SPREADS / 0.15) / 1.5) ** 2) / 2


@dataclass(frozen=True, eq=False)
class Loan:
    """What the other items say of one item's coefficients."""

    functionals: Floats  # turn a curve at the knots into its coefficients
    precision: Floats  # what the others add, and where they put the coefficient
    centre: Floats
    common: Floats  # each one's correlation with each of the errors that all items share
    weight: float  # the share of what is known of the slope that comes from the others
    size: float
    beliefs: Floats  # in each of the item's families of shapes

    def families(self, summary: Summary) -> list[Family]:
        """The item's families, as likely as the other items make them."""
        pairs = zip(families(summary), self.beliefs.tolist(), strict=True)
        return [replace(family, weight=belief) for family, belief in pairs]

    def added_to(self, summary: Summary) -> Summary:
        """The item's evidence with the others'."""
        root = np.sqrt(self.precision)
        return replace(
            summary,
            root=np.vstack([summary.root, root[:, None] * self.functionals]),
            seen=np.append(summary.seen, root * self.centre),
            size=self.size,
            scaling=None if summary.scaling is None else summary.scaling * np.sqrt(1 - self.weight),
        )

    def common_errors(self, covariance: Floats) -> Floats:
        """The part of a curve's `covariance` in which all items err together: a column each."""
        along = covariance @ self.functionals.T
        inner = self.functionals @ along
        sd = np.sqrt(np.maximum(inner.diagonal(), 1e-300))
        values, axes = np.linalg.eigh(inner / np.outer(sd, sd))
        whitening = (axes / np.sqrt(np.maximum(values, 1e-6))) @ axes.T
        return np.asarray(along / sd @ whitening @ self.common)


class _Pooled(NamedTuple):
    """One coefficient of every item, given all the items."""

    mean: Floats
    variance: Floats
    usual: Floats  # the deviation within it that comes from the items' usual value,
    swing: Floats  # and that from their spread, signed the way that a wider spread moves the item
    log_score: float  # how well each item was foretold by the others


def loans(summaries: Sequence[Summary], *, forced: bool) -> dict[int, Loan]:
    """A loan for each item, by position, whose rows leave room for what the others say.

    Under a `forced` shape only thin items borrow, and only their slope: the curve would shrink to
    come nearer to a bend that its shape lacks.
    """
    if len(summaries) < 2:
        return {}
    functionals, seen, covariance = map(np.array, zip(*map(_coefficients, summaries), strict=True))
    scalings = np.array([0 * s.share if s.scaling is None else s.scaling for s in summaries])
    scaled = (functionals @ scalings[..., None])[..., 0]
    yardsticks = _yardsticks(summaries)
    slope = _pooled(seen[:, 0], covariance[:, 0, 0] + scaled[:, 0] ** 2, yardsticks)
    size = np.sqrt(slope.mean**2 + slope.variance)
    weights = 1 / (covariance.diagonal(axis1=1, axis2=2) + (_WELL_KNOWN * size[:, None]) ** 2)
    ratios = slope.mean @ (weights * seen) / (size**2 @ weights)
    # Only the rest of each bend is pooled, or the bends would say the slope over again.
    implied = map(_beyond_slope, summaries, functionals, slope.mean, repeat(ratios))
    apart, offset = map(np.array, zip(*implied, strict=True))
    functionals, seen = apart @ functionals, (apart @ seen[..., None])[..., 0] - offset
    noise = (apart @ covariance @ apart.transpose(0, 2, 1)).diagonal(axis1=1, axis2=2)
    total = noise + (functionals @ scalings[..., None])[..., 0] ** 2
    yardsticks.append(np.copysign(size, slope.mean))
    pooled = [slope, *(_pooled(seen[:, k], total[:, k], yardsticks) for k in range(1, _DEGREES))]
    mean, variance, usual, swing = (np.array([p[part] for p in pooled]).T for part in range(4))
    # The observation that would turn the item's own estimate into that posterior.
    added = np.maximum(total / variance - 1, 0.01)
    centre, weight = offset + mean + (mean - seen) / added, added[:, 0] / (1 + added[:, 0])
    common = _correlations(variance, usual, swing)
    size = np.sqrt((mean**2 + variance).sum(axis=1))
    borrows = total.sum(axis=1) > (_WELL_KNOWN * size) ** 2
    # A bend that the others make no surer is unlike theirs, and would drag the slope with it.
    own = (added < _LEAST_ADDED) | forced
    own[:, 0] = False
    added[own] = common[own] = 0
    if forced:
        borrows &= weight >= THIN
    if not borrows.any():
        return {}
    beliefs = family_weights(summaries, functionals[:, 0], slope.mean, slope.variance)
    return {
        k: Loan(
            functionals[k],
            added[k] / noise[k],
            centre[k],
            common[k],
            weight[k],
            size[k],
            beliefs[k],
        )
        for k in np.flatnonzero(borrows).tolist()
    }


def _coefficients(summary: Summary) -> tuple[Floats, Floats, Floats]:
    """The functionals that give an item's coefficients, and their estimates and covariance."""
    doses = summary.knots.doses
    # A little weight everywhere keeps the polynomials apart where few doses were tried.
    root = np.sqrt(0.99 * summary.share + 0.01 / len(doses))
    scaled = (doses - summary.share @ doses) / summary.spread(doses)
    basis, triangle = np.linalg.qr(root[:, None] * np.vander(scaled, _DEGREES + 1, increasing=True))
    basis = (basis * np.sign(triangle.diagonal()))[:, 1:]
    shown = summary.root @ (basis / root[:, None])
    covariance = np.linalg.inv(shown.T @ shown + np.eye(_DEGREES) / (10 * summary.size) ** 2)
    return basis.T * root, covariance @ shown.T @ summary.seen, covariance


def _beyond_slope(
    summary: Summary, functionals: Floats, slope: float, ratios: Floats
) -> tuple[Floats, Floats]:
    """The matrix and offset that take from an item's bends what its slope implies.

    Where effects add, curves of one shape bend in proportion to it, by the items' usual `ratios`.
    Where they multiply, steep curves bend far more, as those of constant elasticity do.
    """
    doses, apart, offset = summary.knots.doses, np.eye(_DEGREES), np.zeros(_DEGREES)
    if summary.outline is not None and doses[0] > 0 and summary.level > 0:
        curves = (doses / (summary.share @ doses)) ** _ELASTICITIES[:, None]
        each = summary.level * curves / (curves @ summary.share)[:, None] @ functionals.T
        near = min(int(np.argmin(abs(each[:, 0] - slope))), len(each) - 2)
        ratios = (each[near + 1] - each[near]) / (each[near + 1, 0] - each[near, 0] + 1e-300)
        offset = each[near] - ratios * each[near, 0]
    apart[1:, 0] = -ratios[1:]
    return apart, offset


def _correlations(variance: Floats, usual: Floats, swing: Floats) -> Floats:
    """Of each coefficient with the errors that all items share: (items, degrees, errors)."""
    common = np.zeros((*variance.shape, COMMON_ERRORS))
    degree, sd = np.arange(_DEGREES), np.sqrt(variance)
    # Bends also lean on the shapes' prior, which errs alike for all: so half-way to wholly common.
    common[:, degree, degree] = (usual / sd) ** np.where(degree > 0, 0.5, 1)
    common[:, 0, -1] = swing[:, 0] / sd[:, 0]
    return common


def _yardsticks(summaries: Sequence[Summary]) -> list[Floats]:
    """Items may be alike in slope or in the effect of a relative change, in units or in percent."""
    width = np.array([float(s.spread(s.knots.doses)) for s in summaries])
    typical = np.array([s.share @ np.abs(s.knots.doses) for s in summaries])
    level = np.array([s.level for s in summaries])
    sticks = [width / typical, width]
    return sticks + ([stick * level for stick in sticks] if level.min() > 0 else [])


def _random_effects(estimate: Floats, variance: Floats, yardstick: Floats) -> _Pooled:
    """The posterior where the true values, in units of `yardstick`, come from one normal."""
    seen, noise = estimate / yardstick, variance / yardstick**2
    scale = float(np.median(seen**2 + noise))
    between = scale * _SPREADS[:, None] ** 2
    precision = 1 / (between + noise)
    total = _others(precision)
    usual = _others(precision * seen) / total
    misfit = _others(precision * seen**2) - total * usual**2
    belief = _LOG_BELIEFS[:, None] + (_others(np.log(precision)) - np.log(total) - misfit) / 2
    belief += np.log1p(-_UNLIKE_THE_OTHERS) - np.logaddexp.reduce(belief, axis=0)
    common = (noise * precision) ** 2 / (total + precision)
    # Each spread gives a prior for the item, and a last row stands for its being unlike the rest.
    prior = np.vstack([between + 1 / total, 10 * (scale + seen**2)])
    usual, common = (np.vstack([rows, 0 * seen]) for rows in (usual, common))
    belief = np.vstack([belief, np.full(len(seen), np.log(_UNLIKE_THE_OTHERS))])
    belief -= (np.log(prior + noise) + (seen - usual) ** 2 / (prior + noise)) / 2
    score = np.logaddexp.reduce(belief, axis=0)
    weight, kept = np.exp(belief - score), prior / (prior + noise)
    means = usual + kept * (seen - usual)
    mean = (weight * means).sum(axis=0)
    # Items that look alike may differ all the same, so errors are judged with less faith in that.
    wary = weight[:-1] * _SPREADS[:, None]
    weight[:-1] = wary * (1 - weight[-1]) / np.maximum(wary.sum(axis=0), 1e-300)
    spread = (weight * (kept * noise + (means - mean) ** 2)).sum(axis=0)
    swing = (weight * (means - mean) ** 2)[:-1].sum(axis=0)
    return _Pooled(
        mean * yardstick,
        spread * yardstick**2,
        np.sqrt((weight * common).sum(axis=0)) * abs(yardstick),
        np.copysign(np.sqrt(swing), seen - mean) * yardstick,
        float(np.sum(score - np.log(abs(yardstick)))),
    )


def _pooled(estimate: Floats, variance: Floats, yardsticks: Sequence[Floats]) -> _Pooled:
    """The posterior over all yardsticks, each weighted by how well it foretells the items."""
    tried = [_random_effects(estimate, _VARIANCE_ALLOWANCE * variance, y) for y in yardsticks]
    means, variances, usual, swing, scores = map(np.array, zip(*tried, strict=True))
    weight = normalised(scores)
    mean = weight @ means
    variance = weight @ (variances + (means - mean) ** 2)
    return _Pooled(mean, variance, weight @ usual, weight @ swing, scores.max())


def _others(values: Floats) -> Floats:
    """Sums before and after each item; taking it from the total could cancel to nothing."""
    padded = np.pad(values, ((0, 0), (1, 1)))
    before: Floats = padded.cumsum(axis=1)[:, :-2]
    after: Floats = padded[:, ::-1].cumsum(axis=1)[:, -3::-1]
    return before + after

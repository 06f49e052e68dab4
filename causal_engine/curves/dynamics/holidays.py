"""Holidays, pay days and level shifts that nobody named, as features.

Shrunk harmonics blur such a peak, and a dose that rises with it takes the credit for the rest. So a
stretch that clearly recurs in either series is adjusted for in full: double selection (Belloni,
Chernozhukov and Hansen, 2014).
"""

from dataclasses import dataclass

import numpy as np

from causal_engine.arrays import Floats, Ints
from causal_engine.curves.dynamics.baseline import Baseline
from causal_engine.curves.dynamics.components import Components
from causal_engine.curves.dynamics.sample import Sample
from causal_engine.learning.least_squares import solve
from causal_engine.series.serial import Links
from causal_engine.series.stretches import stretches_of

_CLEAR = 25.0  # a chi-square, which the best of a year's stretches seldom reaches by chance
_ROUNDED = 9.0  # one for a bump's three terms in both series, beyond their degrees of freedom
_MOST, _PERIODS_EACH = 10, 8  # terms
_SLOW_WAVES = 1  # the band of the baseline
_LAG_TERMS, _SHORTEST = 7, 3


@dataclass(frozen=True, eq=False)
class _Means:
    """The dose and the outcome by period, and what explains them before any holiday does."""

    seen: Ints  # the periods of the span that have rows
    dose: Floats
    outcome: Floats
    plain: Floats
    effects: Floats

    def left(self, found: list[Floats]) -> tuple[Floats, Floats, Floats]:
        """For each: its standardised residual, the last term's slope on that scale, the scale."""
        known, parts = np.vstack([self.plain, *(term[self.seen] for term in found)]), []
        for target, terms in ((self.dose, known), (self.outcome, np.vstack([self.effects, known]))):
            slopes = solve(terms @ terms.T, terms @ target)
            residual = target - slopes @ terms
            spread = np.sqrt(residual @ residual / (len(self.seen) - len(terms)))
            spread = max(spread, 1e-4 * target.std(), 1e-300)
            parts.append((residual / spread, slopes[-1] / spread, spread))
        residuals, sizes, spreads = map(np.array, zip(*parts, strict=True))
        return residuals, sizes, spreads


def holidays(sample: Sample, baseline: Baseline) -> Floats:
    """The terms of the stretches that are found, with a column for each period of the span."""
    count = baseline.terms.shape[1]
    stretches = stretches_of(sample.panel.axis, baseline.first, count)
    components = Components(sample.panel, np.ones(len(sample.y)))
    means = _means(sample, baseline, components)
    spare = len(means.seen) - len(means.plain) - len(means.effects)
    room = min(_MOST, spare // _PERIODS_EACH) * bool(len(stretches.starts))

    def strongest(residuals: Floats) -> tuple[Floats, float]:
        filled = np.zeros((2, count))
        filled[:, means.seen] = residuals
        return stretches.best(filled)

    found: list[Floats] = []
    while len(found) < room:
        term, score = strongest(means.left(found)[0])
        if score < min(0.6 * _CLEAR, spare / 5):  # In few periods, a peak hides in the spread.
            break
        # Its edges are placed again once the other terms no longer bend towards it.
        residuals, sizes, _ = means.left([*found, term])
        term = strongest(residuals + np.outer(sizes, term[means.seen] - term.mean()))[0]
        residuals, sizes, spreads = means.left([*found, term])
        if _evidence(residuals, sizes, term[means.seen], components.links) < _CLEAR:
            break
        found.append(term)
        bump = _bump(term, baseline.cycle)
        gain = np.log(spreads / means.left([*found, *bump])[2]).sum() * 2 * spare
        if gain > _ROUNDED and term.sum() >= 2 * len(bump):
            found += bump
    if spare - len(found) > _PERIODS_EACH:
        found += _level_shift(means, found, count, components.links)
    return np.reshape(found, (-1, count))


def _means(sample: Sample, baseline: Baseline, components: Components) -> _Means:
    seen = components.periods - baseline.first
    # A curve that could bend would pass a peak off as the effect of high doses.
    effects = np.vstack([sample.lagged.terms[0, 0], sample.later[:_LAG_TERMS]])
    y = np.log(sample.y) if sample.y.min() > 0.02 * abs(sample.y.mean()) else sample.y
    means = components.split(np.vstack([y, effects, sample.features])).means
    outcome, effects, features = np.split(means, [1, 1 + len(effects)])
    smooth = np.vstack([baseline.terms[baseline.band <= _SLOW_WAVES], baseline.repeating[:2]])
    plain = np.vstack([smooth[:, seen], features])
    return _Means(seen, effects[0], outcome[0], plain, effects)


def _level_shift(means: _Means, found: list[Floats], count: int, links: Links) -> list[Floats]:
    """A lasting step in the outcome, as when stores open, by the sup-Wald test (Andrews, 1993)."""
    terms = np.vstack([means.effects, means.plain, *(term[means.seen] for term in found)])
    rest = solve(terms @ terms.T, terms)
    residual = means.outcome - (rest @ means.outcome) @ terms
    sizes = np.arange(1, len(residual) + 1)
    left = sizes - np.einsum("ij,ij->j", rest.cumsum(axis=1), terms.cumsum(axis=1))
    scores = (residual.cumsum() ** 2 / np.maximum(left, 1e-3))[_SHORTEST - 1 : -_SHORTEST]
    if scores.max() < _CLEAR * residual.var():
        return []
    term = 1.0 * (np.arange(count) >= means.seen[_SHORTEST + scores.argmax()])
    table = np.vstack([terms, term[means.seen], means.outcome])
    # A wandering outcome has steps of a kind everywhere, so it is judged under AR(1) errors.
    rho = np.clip(links.autocorrelation(_left_of(table)), 0, 0.95)
    white = links.whiten(table.T, rho).T
    without, within = _left_of(np.delete(white, -2, axis=0)), _left_of(white)
    gain = (without @ without / (within @ within + 1e-300) - 1) * (len(within) - len(table))
    return [term] if gain > _CLEAR else []


def _left_of(table: Floats) -> Floats:
    """The last row less its regression on the others."""
    gram = table @ table.T
    return np.asarray(table[-1] - solve(gram[:-1, :-1], gram[:-1, -1]) @ table[:-1])


def _evidence(residuals: Floats, sizes: Floats, term: Floats, links: Links) -> float:
    """The chi-square of a stretch in both series, allowing for their runs of luck.

    Where deep deals or wild weeks are common, two in the same week of the year prove little. So the
    variance is raised by the excess kurtosis that a sum of so few periods would have.
    """
    total = 0.0
    for residual, size in zip(residuals, sizes, strict=True):
        rho = float(np.clip(links.autocorrelation(residual), 0, 0.95))
        white, luck = links.whiten(np.column_stack([term - term.mean(), residual]), rho).T
        strength = white @ white + 1e-300
        tails = max(np.mean(luck**4) / (np.mean(luck**2) ** 2 + 1e-300) - 3, 0)
        chance = strength + tails * np.sum(white**4) / strength
        total += (white @ (size * white + luck)) ** 2 / chance
    return total


def _bump(term: Floats, cycle: float) -> list[Floats]:
    """A bell over a stretch, with the terms that shift and widen it, for a peak that builds up."""
    turn = np.exp(2j * np.pi * np.arange(len(term)) / cycle)
    angle = np.angle(turn * np.conj(term @ turn))
    distance = 0.8 * angle / max(np.sqrt(term @ angle**2 / term.sum()), np.pi / cycle)
    return [distance**power * np.exp(-(distance**2) / 2) for power in range(3)]

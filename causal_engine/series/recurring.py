"""Holidays and pay days that no column marks, found by forward selection.

A smooth season blurs such a peak, and whatever is raised for it then takes the credit for the rest.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from causal_engine.arrays import Floats, Ints
from causal_engine.series.baseline import seasons, trend
from causal_engine.series.serial import Links
from causal_engine.series.stretches import stretches_of
from causal_engine.study.periods import WEEK, YEAR
from causal_engine.study.time_axis import TimeAxis

CLEAR = 25.0  # a chi-square, which the best of a year's stretches seldom reaches by chance
PERIODS_EACH, _MOST = 8, 10  # terms
_ROUNDED = 9.0  # a chi-square for a bump's three terms, beyond their degrees of freedom


@dataclass(frozen=True, eq=False)
class Regressions:
    """Series by period, each with the terms that explain it before any holiday does."""

    seen: Ints  # the periods of the span that they have a column for
    targets: Sequence[Floats]
    terms: Sequence[Floats]

    @property
    def spare(self) -> int:
        """The degrees of freedom that the terms leave."""
        return len(self.seen) - max(map(len, self.terms))

    @cached_property
    def links(self) -> Links:
        """Each period's link to the last one seen."""
        return Links(np.arange(-1, len(self.seen) - 1), np.diff(self.seen, prepend=-np.inf))

    def left(self, found: list[Floats]) -> tuple[Floats, Floats, Floats]:
        """For each: its standardised residual, the last term's slope on that scale, the scale."""
        parts = []
        for target, known in zip(self.targets, self.terms, strict=True):
            terms = np.vstack([known, *(term[self.seen] for term in found)])
            gram = terms @ terms.T
            slopes = np.linalg.solve(
                gram + np.diag(1e-10 * gram.diagonal() + 1e-300), terms @ target
            )
            residual = target - slopes @ terms
            spread = np.sqrt(residual @ residual / (len(self.seen) - len(terms)))
            spread = max(spread, 1e-4 * target.std(), 1e-300)
            parts.append((residual / spread, slopes[-1] / spread, spread))
        residuals, sizes, spreads = map(np.array, zip(*parts, strict=True))
        return residuals, sizes, spreads


def recurring(axis: TimeAxis, outcome: Floats, causes: Floats) -> Floats:
    """A row for each term of the stretches in which `outcome` stands out, given its `causes`.

    All have a column a period of the axis. The outcome is NaN where it is not known.
    """
    count, seen = len(axis), np.flatnonzero(~np.isnan(outcome))
    slow = trend(count, 2 + int(np.sqrt(count) / 3))
    known = np.vstack([np.ones(count), slow.T, seasons(count, axis.length, 2).T, causes])
    found = select_stretches(axis, 0, count, Regressions(seen, [outcome[seen]], [known[:, seen]]))
    return np.reshape(found, (-1, count))


def select_stretches(axis: TimeAxis, first: int, count: int, fits: Regressions) -> list[Floats]:
    """The terms of those that stand out in the series together, over `count` periods."""
    stretches, seen = stretches_of(axis, first, count), fits.seen
    room = min(_MOST, fits.spare // PERIODS_EACH) * bool(len(stretches.starts))

    def strongest(residuals: Floats) -> tuple[Floats, float]:
        filled = np.zeros((len(residuals), count))
        filled[:, seen] = residuals
        return stretches.best(filled)

    found: list[Floats] = []
    while len(found) < room:
        term, score = strongest(fits.left(found)[0])
        if score < min(0.6 * CLEAR, fits.spare / 5):  # In few periods, a peak hides in the spread.
            break
        # Its edges are placed again once the other terms no longer bend towards it.
        residuals, sizes, _ = fits.left([*found, term])
        term = strongest(residuals + np.outer(sizes, term[seen] - term.mean()))[0]
        residuals, sizes, spreads = fits.left([*found, term])
        if _evidence(residuals, sizes, term[seen], fits.links) < CLEAR:
            break
        found.append(term)
        bump = _bump(term, YEAR / (axis.length or WEEK))
        gain = np.log(spreads / fits.left([*found, *bump])[2]).sum() * 2 * fits.spare
        if gain > _ROUNDED and term.sum() >= 2 * len(bump):
            found += bump
    return found


def _evidence(residuals: Floats, sizes: Floats, term: Floats, links: Links) -> float:
    """The chi-square of a stretch in all the series, allowing for their runs of luck.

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

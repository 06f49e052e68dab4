"""Uplift and its interval for any rows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from causal_engine.arrays import Floats
from causal_engine.inference import Estimate
from causal_engine.learning.crossfit import Inputs
from causal_engine.learning.design import Design
from causal_engine.learning.glm import LinearIndex
from causal_engine.learning.threads import repeatable_algebra
from causal_engine.uplift.nuisance import Propensity, Stack
from causal_engine.uplift.r_loss import Prognosis, relative_noise
from causal_engine.uplift.variation import Variation, outcome_gaps

_BLOCK_VALUES = 400_000  # rows times arms scored at once
# A row's variance adds multiples of: the average's variance, for variation too small to detect; the
# variance among the folds' models; and that among the candidates. The multiples are round numbers
# at which simulated intervals hold about nineteen times in twenty.
_UNSEEN, _AMONG_FOLDS, _AMONG_CANDIDATES = 2.0, 2.0, 0.5


@dataclass(frozen=True, eq=False)
class ArmEffect:
    """One arm's effect as a level and departures from it, in standardised units of outcome."""

    level: Estimate
    variation: Variation | None = None  # None where everyone gets the average
    prognosis: Prognosis | None = None  # None where no variation could even be looked for
    noise: LinearIndex | None = None


@dataclass(frozen=True, eq=False)
class Scored:
    """A row for each row scored, in the outcome's own unit."""

    uplift: Floats  # a column an arm, without the control
    margin: Floats  # half the width of its interval
    outcomes: Floats  # a column an arm, by the outcome model alone


@dataclass(frozen=True, eq=False)
class Scorer:
    """Everything that is needed to score rows."""

    design: Design
    floor: float
    scale: float
    outcomes: Stack
    propensities: Propensity
    arms: tuple[ArmEffect, ...]

    def score(self, x: Floats) -> Scored:
        """Score rows of the study's matrix."""
        with repeatable_algebra():
            parts = [self._score(rows) for rows in self._blocks(x)]
        uplift, margin, outcomes = (
            np.concatenate(p) * self.scale for p in zip(*parts, strict=True)
        )
        return Scored(uplift, margin, outcomes + self.floor)

    def propensities_of(self, x: Floats) -> Floats:
        """Each row's chance of each arm."""
        with repeatable_algebra():
            return np.concatenate([self.propensities.predict(rows) for rows in self._blocks(x)])

    def _blocks(self, x: Floats) -> Iterator[Inputs]:
        count = (
            len(x) * (len(self.arms) + 1) * len(self.outcomes.ensemble.members) // _BLOCK_VALUES + 1
        )
        return (self.design.inputs(block) for block in np.array_split(x, count))

    def _score(self, rows: Inputs) -> tuple[Floats, Floats, Floats]:
        by_outcome = self.outcomes.ensemble.each(rows)
        blended = self.outcomes.combine(by_outcome)
        expected = blended.mean(axis=0)
        uplift, margin = np.empty((2, len(rows), len(self.arms)))
        for k, arm in enumerate(self.arms):
            uplift[:, k] = arm.level.value
            variance = np.full(len(rows), arm.level.margin**2)
            if arm.prognosis is not None and arm.noise is not None:
                extended = arm.prognosis.extend(rows, expected)
                variance *= 1 + _UNSEEN * relative_noise(arm.noise, extended) ** 2
                if arm.variation is not None:
                    gaps = outcome_gaps(by_outcome, blended, k + 1)
                    departure, own = _vary(arm.variation, extended, gaps)
                    uplift[:, k] += departure
                    variance += 1.96**2 * own
            margin[:, k] = np.sqrt(variance)
        return uplift, margin, expected


def _vary(variation: Variation, rows: Inputs, gaps: Floats) -> tuple[Floats, Floats]:
    """Each row's departure from the level, and its variance.

    With many rows the folds agree even where a shape is wrong, but the candidates then do not.
    """
    each = variation.candidates(rows, gaps)
    members = each @ variation.weights
    departure = members.mean(axis=0)
    dissent = (each.mean(axis=0) - departure[:, None]) ** 2 @ variation.weights
    disagreement = _AMONG_FOLDS * members.var(axis=0) + _AMONG_CANDIDATES * dissent
    return departure, variation.variance + disagreement

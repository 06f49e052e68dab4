"""What a plan is measured against: today as it really happened, where the curves know it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from causal_engine.arrays import Bools, Floats
from causal_engine.response import ResponseCurves
from causal_engine.response.scaled import ScaledCurves
from causal_engine.response.today import Today


@dataclass(frozen=True, eq=False)
class StatusQuo:
    """Each item today, over the plan's periods. NaN where today's dose is not known."""

    dose: Floats
    charged: Floats  # the dose that spend and value are counted at
    effect: Floats
    uneven: Bools  # whether these differ from those of holding `dose` steady
    doses: Floats  # (items, points): where on the curve the effect came from,
    weights: Floats  # and how much from each
    evening_out: Floats  # the effect that a steady spend would add, which no plan takes credit for

    @cached_property
    def variance(self) -> Floats:
        """That of each item's dose."""
        mean = np.sum(self.weights * self.doses, axis=1, keepdims=True)
        return np.asarray(np.sum(self.weights * (self.doses - mean) ** 2, axis=1) * self.uneven)


def over_periods(curves: ResponseCurves, dose_is: str, periods: float) -> ResponseCurves:
    """The curves for the plan's periods together, passing through today's real outcome."""
    current, baseline = curves.current, curves.baseline
    if today := curves.today:
        real = _real(curves, today, dose_is)
        current = np.where(real & (dose_is != "price"), today.dose, current)
        baseline = np.where(real, today.outcome - _effect(curves, today, dose_is), baseline)
    elif periods == 1:
        return curves
    return ScaledCurves(curves, periods, periods if dose_is == "spend" else 1, current, baseline)


def status_quo(curves: ResponseCurves, current: Floats, dose_is: str) -> StatusQuo:
    """For curves from `over_periods`. A `current` that the user gave is taken as held steady."""
    filled = np.where(np.isnan(current), np.nan_to_num(curves.highest, nan=1.0), current)[:, None]
    steady = np.where(np.isnan(current), np.nan, curves.effect(filled)[:, 0])
    if not isinstance(curves, ScaledCurves) or not (today := curves.source.today):
        even = np.zeros(len(current), dtype=bool)
        return StatusQuo(current, current, steady, even, filled, np.ones(filled.shape), 0.0 * even)
    real = _real(curves.source, today, dose_is) & (current == curves.current)
    effect = curves.times * _effect(curves.source, today, dose_is)
    charged = current if dose_is == "spend" else today.paid
    alike = np.isclose(effect, steady, rtol=1e-9, atol=0) & np.isclose(charged, current, rtol=1e-9)
    uneven = real & ~alike
    return StatusQuo(
        dose=current,
        charged=np.where(uneven, charged, current),
        effect=np.where(uneven, effect, steady),
        uneven=uneven,
        doses=np.where(uneven[:, None], curves.stretch[:, None] * today.doses, filled),
        weights=np.where(uneven[:, None], today.weights, 1 / today.doses.shape[1]),
        evening_out=np.where(real, effect - curves.times * today.effect, 0),
    )


def _real(curves: ResponseCurves, today: Today, dose_is: str) -> Bools:
    """The items for which the window's rows are today."""
    known = ~np.isnan(today.effect) & np.isclose(curves.current, today.current, rtol=1e-9, atol=0)
    return np.asarray(known & ((today.moved != 1) | (dose_is != "price")))


def _effect(curves: ResponseCurves, today: Today, dose_is: str) -> Floats:
    """A period's effect today.

    A spend that is always on will go on varying around the plan's average. So what evening it out
    would add is left out of the gain; what it would lose is not.
    """
    if dose_is != "spend":
        return today.effect
    steady = curves.effect(np.nan_to_num(today.dose)[:, None])[:, 0]
    return np.where(np.isnan(today.share_on), np.fmax(today.effect, steady), today.effect)

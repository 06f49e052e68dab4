"""How many customers a test needs, and what a list of a given length can show."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace

import pandas as pd
from scipy.special import nctdtr, ndtr, ndtri, stdtrit

from causal_engine.findings import InputError, written
from causal_engine.limits import LIMITS
from causal_engine.splits.settings import fraction, number

_MOST_CUSTOMERS = 10**12
_SHARE_STEPS = 1_000
_EFFECT_STEPS = 2**40

_Row = tuple[str, float, str]


@dataclass(frozen=True)
class _Test:
    """Each of `arms` offers, in equal parts, against one holdout. Yes/no outcomes have no `sd`."""

    share: float
    arms: int
    baseline: float
    sd: float | None
    effect: float
    confidence: float

    def groups(self, customers: float) -> tuple[float, float]:
        """The size of the holdout and of each offer's group."""
        return customers * self.share, customers * (1 - self.share) / self.arms

    def power(self, customers: float) -> float:
        """The chance that an offer's interval lies clear of zero, on the side of its effect."""
        held, offered = self.groups(customers)
        if min(held, offered) < 2:
            return 0.0
        level, size, width = (1 + self.confidence) / 2, abs(self.effect), 1 / held + 1 / offered
        if self.sd is not None:
            # Welch's test, as the groups' spreads are estimated apart.
            freedom = width**2 / (held**-2 / (held - 1) + offered**-2 / (offered - 1))
            shift = size / self.sd / math.sqrt(width)
            missed = float(nctdtr(freedom, shift, stdtrit(freedom, level)))
            # The series gives NaN where the chance of a miss is too small to represent.
            return 1.0 if math.isnan(missed) else 1 - missed
        before, after = self.baseline, self.baseline + self.effect
        error = math.sqrt(before * (1 - before) / held + after * (1 - after) / offered)
        pooled = (held * before + offered * after) / (held + offered)
        # With unequal groups, either of the two usual tests may be the stricter one.
        hurdle = ndtri(level) * max(error, math.sqrt(pooled * (1 - pooled) * width))
        return float(ndtr((size - hurdle) / error))


def holdout_size(
    share: object,
    *,
    effect: object = None,
    lift: object = None,
    baseline: object = None,
    sd: object = None,
    customers: object = None,
    arms: object = 1,
    power: object = 0.8,
    confidence: object = 0.95,
) -> pd.DataFrame:
    """The size that a test needs when `share` of it is held out: columns figure, value and note.

    The smallest change worth finding is `effect`, in the outcome's units, or `lift`, a share of the
    `baseline` (the outcome's average without an offer). A yes/no outcome needs its baseline rate;
    any other needs its standard deviation, `sd`. Given the number of `customers` at hand, the table
    also says what they can show, and the effect may be left out. `arms` counts the offers.

    >>> holdout_size(0.5, effect=0.5, sd=1).value.tolist()
    [128.0, 64.0, 64.0]
    """
    test = _read_test(share, effect, lift, baseline, sd, arms, confidence)
    wanted = fraction("power", power, above=0.25)
    if not test.effect and customers is None:
        raise InputError(
            "The size of a test depends on the smallest change worth finding.",
            "Give effect, in the outcome's units, or lift, as a share of the baseline.",
        )
    rows = _needed(test, wanted) if test.effect else []
    if customers is not None:
        rows += _at_hand(test, wanted, _count("customers", customers, _MOST_CUSTOMERS))
    return pd.DataFrame(rows, columns=["figure", "value", "note"]).astype({"value": float})


def _needed(test: _Test, wanted: float) -> list[_Row]:
    least = _first(lambda count: test.power(count) >= wanted, _MOST_CUSTOMERS)
    if least is None:
        raise InputError(
            f"No test of any real size can find an effect of {written(test.effect)}.",
            "Check that the effect is in the outcome's units.",
        )
    held, offered = (math.ceil(round(size, 6)) for size in test.groups(least))
    chance = f"For a chance of {100 * wanted:g}% to find an effect of {written(test.effect)}"
    return [
        (
            "customers needed",
            held + test.arms * offered,
            f"{chance}, with {100 * test.confidence:g}% confidence.",
        ),
        ("in the holdout", held, ""),
        ("for each offer", offered, ""),
    ]


def _at_hand(test: _Test, wanted: float, customers: int) -> list[_Row]:
    rows: list[_Row] = [("customers at hand", customers, "")]
    if test.effect:
        power = test.power(customers)
        rows.append(("power", power, "Enough." if power >= wanted else "Too few at this share."))
        steps = range(1, _SHARE_STEPS)
        shares = (replace(test, share=step / _SHARE_STEPS) for step in steps)
        share = next(
            (other.share for other in shares if other.power(customers) >= wanted), math.nan
        )
        note = "No share is enough." if math.isnan(share) else "The least to hold out."
        rows.append(("smallest share", share, note))
    smallest = _smallest_effect(test, wanted, customers)
    note = "Too few to find any effect." if math.isnan(smallest) else "That this share can find."
    rows.append(("smallest effect", smallest, note))
    if test.baseline:
        rows.append(("smallest lift", smallest / test.baseline, "As a share of the baseline."))
    return rows


def _smallest_effect(test: _Test, wanted: float, customers: int) -> float:
    falls = test.effect < 0
    if test.sd is None:
        largest = -test.baseline if falls else 1 - test.baseline
    else:
        largest = 100 * (-test.sd if falls else test.sd)
    step = largest / _EFFECT_STEPS
    steps = _first(
        lambda n: replace(test, effect=n * step).power(customers) >= wanted, _EFFECT_STEPS
    )
    return math.nan if steps is None else steps * step


def _first(enough: Callable[[int], bool], most: int) -> int | None:
    found = bisect_left(range(most), True, key=enough)
    return found if found < most else None


def _read_test(
    share: object,
    effect: object,
    lift: object,
    baseline: object,
    sd: object,
    arms: object,
    confidence: object,
) -> _Test:
    spread = None if sd is None else number("sd", sd)
    if spread is not None and spread <= 0:
        raise InputError(
            f"The sd is {written(spread)}, but must be above 0.", "Use STDEV.S of past outcomes."
        )
    usual = 0.0 if baseline is None else number("baseline", baseline)
    if spread is None and not 0 < usual < 1:
        raise InputError(
            "The size of a test depends on how much the outcome varies.",
            "For a yes/no outcome give baseline, its usual rate, above 0% and below 100%. For any "
            "other give sd, its standard deviation.",
        )
    change = _change(effect, lift, usual)
    if spread is None and not 0 <= usual + change <= 1:
        raise InputError(
            f"A rate of {written(usual)} cannot change by {written(change)}.",
            "Write two points as 2% or 0.02; if the outcome is not yes/no, give its sd.",
        )
    offers = _count("arms", arms, LIMITS["arms"])
    level = fraction("confidence", confidence, above=0.5)
    return _Test(fraction("share", share), offers, usual, spread, change, level)


def _change(effect: object, lift: object, baseline: float) -> float:
    """The effect to find, or zero if none is asked for."""
    if effect is None and lift is None:
        return 0.0
    if effect is not None and lift is not None:
        raise InputError("Both effect and lift are given.", "Give one of them.")
    if lift is not None and not baseline:
        raise InputError("A lift is a share of the baseline.", "Give baseline too, or give effect.")
    change = number("effect", effect) if lift is None else number("lift", lift) * baseline
    if not change:
        raise InputError("No test can find an effect of 0.", "Give the smallest that would matter.")
    return change


def _count(option: str, value: object, most: int) -> int:
    found = number(option, value)
    if not (found.is_integer() and 1 <= found <= most):
        raise InputError(
            f"The number of {option} cannot be {written(found)}.",
            f"Give a whole number from 1 to {most:,}.",
        )
    return int(found)

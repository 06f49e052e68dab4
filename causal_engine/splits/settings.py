"""Checks on the numbers that describe a test."""

import math

import pandas as pd

from causal_engine.findings import InputError
from causal_engine.tables.places import brief
from causal_engine.tables.values import numbers


def number(option: str, value: object) -> float:
    """A setting as a finite number, read as a cell is: "10%" is 0.1."""
    try:
        found = float(numbers(pd.Series([value], dtype=object))[0])
    except InputError:
        found = math.nan
    if not math.isfinite(found):
        raise InputError(f"The {option} cannot be '{brief(value)}'.", "Give a number.", option)
    return found


def fraction(option: str, value: object, above: float = 0) -> float:
    """A setting that lies strictly between `above` and 1."""
    found = number(option, value)
    if not above < found < 1:
        hint = f"Write {found:g}% or {found / 100:g}." if 1 < found < 100 else "Correct it."
        raise InputError(
            f"The {option} is {found:g}, but must be above {above:g} and below 1.", hint, option
        )
    return found

"""Checks on the values of options, worded alike for Python, formulas, the CLI and Setup."""

import re
from collections.abc import Sequence
from typing import TypeVar

from causal_engine.findings import InputError, listing

Choice = TypeVar("Choice", bound=str)


def spelling(text: object) -> str:
    """The form in which option names and choices are compared.

    >>> spelling(" At most"), spelling("Michaelis-Menten")
    ('at_most', 'michaelis_menten')
    """
    return re.sub(r"[\s_-]+", "_", str(text).strip().casefold())


def choose(option: str, value: object, choices: Sequence[Choice]) -> Choice:
    """The one of `choices` that `value` spells."""
    for choice in choices:
        if spelling(value) == choice:
            return choice
    raise InputError(
        f"The option {option} cannot be '{value}'.",
        f"Choose from {listing(choices, most=len(choices))}.",
    )

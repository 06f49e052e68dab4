"""Conditions on features that an analyst can read, and type into a filter."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np

from causal_engine.arrays import Bools, Floats
from causal_engine.findings import written
from causal_engine.study import Features


def readable_cuts(values: Floats, parts: int) -> Floats:
    """Round numbers that cut the values into about equal parts."""
    known = values[np.isfinite(values)]
    cuts = np.quantile(known, np.arange(1, parts) / parts, method="lower")
    spread = float(np.ptp(cuts)) or float(np.ptp(known)) or 1.0
    digits = 2 - int(np.floor(np.log10(spread * 3)))
    return np.unique(np.round(cuts, digits)) + 0.0


@dataclass(frozen=True)
class Trait:
    """A column of the study's matrix that means something to a reader."""

    column: int
    name: str
    levels: tuple[Hashable, ...] | None
    is_date: bool

    def shown(self, value: float) -> str:
        """A value as the sheet has it."""
        return str(np.datetime64(int(np.floor(value)), "D")) if self.is_date else written(value, 12)


def traits(features: Features) -> Iterator[Trait]:
    """The readable columns: not a date's season, nor a unit's shares."""
    column = 0
    for feature in features.columns:
        for part, (name, levels) in enumerate(feature.parts):
            if feature.kind != "unit" and (part == 0 or levels is not None):
                dated = feature.kind == "date" and part == 0
                yield Trait(column, feature.header if dated else name, levels, dated)
            column += 1


@dataclass(frozen=True)
class Condition:
    """One side of a split. Blanks go with the lower numbers, or the categories not listed."""

    trait: Trait
    cut: float = np.nan  # minus infinity splits off the blanks alone
    codes: tuple[int, ...] = ()
    holds: bool = True  # above the cut, or among the categories; False for the other side
    blanks: bool = False  # whether there are any

    def met(self, x: Floats) -> Bools:
        """Which rows meet it."""
        values = x[:, self.trait.column]
        inside = np.isin(values, self.codes) if self.codes else values > self.cut
        return inside if self.holds else ~inside

    def __str__(self) -> str:
        name, levels = self.trait.name, self.trait.levels
        if self.cut == -np.inf:
            return f"{name} is not blank" if self.holds else f"{name} is blank"
        if levels is not None:
            listed = " or ".join(str(levels[code]) for code in self.codes)
            return f"{name} is {listed}" if self.holds else f"{name} is not {listed}"
        if self.holds:
            return f"{name} > {self.trait.shown(self.cut)}"
        return f"{name} <= {self.trait.shown(self.cut)}" + " (or blank)" * self.blanks

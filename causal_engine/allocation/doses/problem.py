"""Curves, limits and objective together: everything about a plan but its budget."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from causal_engine.allocation.doses.ranges import Ranges
from causal_engine.allocation.doses.terms import Terms
from causal_engine.allocation.doses.worth import Worth
from causal_engine.allocation.solver import Purse
from causal_engine.arrays import Bools, Floats, Ints
from causal_engine.findings import InputError, written
from causal_engine.response import ResponseCurves
from causal_engine.response.keyed import name_some
from causal_engine.tables.places import brief

_SPREAD = 1.96  # standard errors to the edge of a 95% band


@dataclass(frozen=True, eq=False)
class Problem:
    curves: ResponseCurves
    terms: Terms
    worth: Worth
    ranges: Ranges
    cautious: bool

    @cached_property
    def everyone(self) -> Ints:
        return np.arange(len(self.curves.items))

    @cached_property
    def order(self) -> Ints:
        """The items by name. The solver sees them so, and the table's order cannot break a tie."""
        return np.argsort([str(name) for name in self.curves.items], kind="stable")

    @cached_property
    def straight(self) -> Bools:
        """The items whose value is exactly the lines between their curves' corners."""
        corners, ranges = self.curves.corners(), self.ranges
        if corners is None or self.worth.dose_is != "spend":
            return np.zeros(len(ranges.low), dtype=bool)
        item, dose = corners
        first = dose[np.searchsorted(item, self.everyone)]
        last = dose[np.searchsorted(item, self.everyone, side="right") - 1]
        return ranges.smooth & (ranges.low >= first) & (ranges.high <= last)

    def purse(self, least: float, most: float) -> Purse:
        """The limits on spend, for items in `order`."""
        if groups := self.terms.groups:
            return Purse(least, most, groups.of_item[self.order], groups.floors, groups.caps)
        return Purse(least, most)

    def effect(self, item: Ints, dose: Floats) -> Floats:
        return self.curves.at(self.curves.effect, item, dose)

    def measure(self, item: Ints, dose: Floats) -> tuple[Floats, Floats]:
        """The spend at each dose, and the value that the plan is chosen on."""
        effect = self.effect(item, dose)
        if (undefined := np.flatnonzero(~np.isfinite(effect))).size:
            name = brief(self.curves.items[item[undefined[0]]])
            raise InputError(
                f"The curve of '{name}' has no value at the dose {written(dose[undefined[0]], 7)}.",
                "Give it a min and a max between which it has one.",
                name,
            )
        planned = self._worst(item, dose, effect) if self.cautious else effect
        return self.worth.spend(item, dose, effect), self.worth.value(item, dose, planned)

    @cached_property
    def spend_range(self) -> tuple[Floats, Floats]:
        """The least and the most that each item can spend."""
        low, high = self.ranges.low, self.ranges.high
        if self.worth.dose_is == "spend":
            return low, high
        if (endless := np.isinf(high)).any():
            raise InputError(
                f"The doses of {name_some(self.curves.items, endless)} have no upper end.",
                "Give each a max.",
            )
        item = np.repeat(self.everyone, 33)
        doses = self.ranges.snap(item, np.linspace(low, high, 33, axis=1).ravel())
        spends = self.measure(item, doses)[0].reshape(-1, 33)
        return spends.min(axis=1), spends.max(axis=1)

    def group_range(self) -> tuple[Floats, Floats]:
        """The least and the most that each group can spend, its floor and cap included."""
        least, most = self.spend_range
        if not (groups := self.terms.groups):
            return least.sum(keepdims=True), most.sum(keepdims=True)
        return np.maximum(groups.total(least), groups.floors), np.minimum(
            groups.total(most), groups.caps
        )

    def _worst(self, item: Ints, dose: Floats, effect: Floats) -> Floats:
        """The effect at the edge of its band that is worse for the objective."""
        low, high = (self.curves.at(self.curves.band_edge(side), item, dose) for side in (0, 1))
        if self.worth.dose_is == "price" and self._today is not None:
            # The band is narrowest at the lowest price, but what is safe is to stay near today's.
            doubt = _SPREAD * self.curves.at(self._doubt, item, dose)
            low, high = effect - doubt, effect + doubt
        if (bare := np.isnan(low)).any():
            raise InputError(
                f"A cautious plan needs bands, and "
                f"{name_some(self.curves.items, np.bincount(item[bare]))} has none.",
                "Use fitted curves, or points with the columns low and high.",
            )
        return np.where(self.worth.rate(item, dose) < 0, high, low)

    @cached_property
    def _today(self) -> Floats | None:
        current = self.terms["current"]
        return None if np.isnan(current).any() else self.curves.draws(current[:, None])

    def _doubt(self, doses: Floats) -> Floats:
        blocks = np.array_split(doses, -(-doses.size // 20_000), axis=1)
        drawn = (self.curves.draws(block) for block in blocks if block.size)
        today = np.asarray(self._today)
        return np.hstack([np.std(draws - today, axis=1) for draws in drawn if draws is not None])

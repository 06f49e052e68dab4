"""Curves, limits and objective together: everything about a plan but its budget."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from causal_engine.allocation.doses.ranges import Ranges
from causal_engine.allocation.doses.schedules import Schedules
from causal_engine.allocation.doses.status_quo import StatusQuo, status_quo
from causal_engine.allocation.doses.terms import Terms
from causal_engine.allocation.doses.valuation import Valuation
from causal_engine.allocation.shelf.rules import Rule
from causal_engine.allocation.solver import Constraints
from causal_engine.arrays import Bools, Floats, Ints
from causal_engine.findings import InputError, written
from causal_engine.response import ResponseCurves
from causal_engine.response.cross_effects import SPREAD
from causal_engine.response.keyed import name_some
from causal_engine.response.shelf import Shelf
from causal_engine.tables.places import brief

_BLOCK = 20_000  # doses at a time: all draws at all doses would fill the memory


@dataclass(frozen=True, eq=False)
class Problem:
    """Its rows are the items, each with a range of doses and at most one schedule.

    Where items have a choice of schedules, `alternatives` has a row for each, in order of item.
    """

    curves: ResponseCurves
    terms: Terms
    valuation: Valuation
    ranges: Ranges
    cautious: bool
    targeted: bool  # a target is for the whole effect, and not for the change from today
    schedules: Schedules | None = None  # None where every dose is steady
    alternatives: "Problem | None" = None
    rules: tuple[Rule, ...] = ()

    @property
    def shelf(self) -> Shelf | None:
        """How the items affect each other, if they do."""
        return shelf if (shelf := self.curves.shelf) and shelf.competes else None

    @property
    def joint(self) -> bool:
        """Whether an item's best dose depends on the others' by more than the spend."""
        return bool(self.shelf or self.rules)

    def steadiness(self, row: Ints, dose: Floats) -> Floats:
        """The share of today's variance in its item's dose that each average dose does away with.

        A spend will go on varying around its average.
        """
        schedules, today = self.schedules, self.today
        if self.valuation.dose_is == "spend" or not schedules:
            return np.full(len(row), float(self.valuation.dose_is != "spend"))
        item, depth = self.item[row], schedules.depth(row, dose)
        variance = (depth - dose) * (dose - schedules.rest[item])
        usual = np.where(today.variance > 0, today.variance, np.inf)[item]
        return np.where(schedules.as_today[row], 0.0, np.maximum(1 - variance / usual, 0))

    @cached_property
    def steady_today(self) -> Floats:
        return (~self.today.uneven & (self.valuation.dose_is != "spend")).astype(float)

    def together(self, effect: Floats, steady: Floats) -> Floats:
        """Each item's effect once its rivals' doses have had theirs on it."""
        if not self.shelf:
            return effect
        baseline = self.curves.baseline
        return self.shelf.outcomes(baseline + effect, steady) - baseline

    @cached_property
    def everyone(self) -> Ints:
        return np.arange(len(self.ranges.low))

    @cached_property
    def item(self) -> Ints:
        """Each row's item."""
        return self.schedules.item if self.schedules else self.everyone

    @cached_property
    def starts(self) -> Ints:
        """Each item's first row."""
        return np.flatnonzero(np.diff(self.item, prepend=-1))

    @cached_property
    def order(self) -> Ints:
        """The rows by name. The solver sees them so, and the table's order cannot break a tie."""
        names = np.array([str(name) for name in self.curves.items])
        return np.argsort(names[self.item], kind="stable")

    @cached_property
    def today(self) -> StatusQuo:
        return status_quo(self.curves, self.terms["current"], self.valuation.dose_is)

    @cached_property
    def has_bursts(self) -> bool:
        """Whether any item may be given bursts other than today's."""
        schedules = (self.alternatives or self).schedules
        return bool(schedules and ((schedules.count < schedules.cycle) & ~schedules.as_today).any())

    @cached_property
    def felt(self) -> Floats:
        """How much of its depth each row feels in each period."""
        return self.schedules.felt(self.curves) if self.schedules else np.ones((len(self.item), 1))

    @cached_property
    def corners(self) -> tuple[Ints, Floats] | None:
        """The curves' corners, where the rows are just those curves."""
        return None if self.schedules else self.curves.corners()

    @cached_property
    def straight(self) -> Bools:
        """The rows whose value is exactly the lines between their curves' corners."""
        ranges = self.ranges
        if self.corners is None or self.valuation.dose_is != "spend":
            return np.zeros(len(ranges.low), dtype=bool)
        item, dose = self.corners
        first = dose[np.searchsorted(item, self.everyone)]
        last = dose[np.searchsorted(item, self.everyone, side="right") - 1]
        return ranges.smooth & (ranges.low >= first) & (ranges.high <= last)

    def taking(self, rows: Ints) -> "Problem":
        """With just these rows."""
        schedules = self.schedules and self.schedules.rows(rows)
        return replace(self, ranges=self.ranges.rows(rows), schedules=schedules)

    def constraints(self, least: float, most: float) -> Constraints:
        """The limits on spend, for the items by name."""
        if groups := self.terms.groups:
            return Constraints(least, most, groups.of_item[self.order], groups.floors, groups.caps)
        return Constraints(least, most)

    def realised(self, row: Ints, dose: Floats) -> tuple[Floats, Floats]:
        """The dose that spend and value are counted at, and the effect, at each average dose.

        A discount is paid on the units sold while it is on, so bursts pay more than their average.
        """
        curves, item = self.curves, self.item[row]
        if not (schedules := self.schedules):
            return dose, curves.at(curves.effect, item, dose)
        charged, effect = dose.copy(), np.empty(len(dose))
        kept = schedules.as_today[row] & (dose == self.today.dose[item])
        charged[kept], effect[kept] = self.today.charged[item[kept]], self.today.effect[item[kept]]
        if (steady := ~kept & ~schedules.bursting[row]).any():
            effect[steady] = curves.at(curves.effect, item[steady], dose[steady])
        if (bursts := ~kept & ~steady).any():
            row, item = row[bursts], item[bursts]
            depth, rest = schedules.depth(row, dose[bursts]), schedules.rest[item]
            course = curves.course(item, depth, rest, self.felt[row])
            effect[bursts] = course.mean(axis=1)
            if self.valuation.dose_is != "spend":
                sold = np.maximum(curves.baseline[item, None] + course, 1e-300)
                during = (sold * schedules.on[row]).sum(axis=1) / sold.sum(axis=1)
                charged[bursts] = rest + (depth - rest) * during
        return charged, effect

    def measure(self, row: Ints, dose: Floats) -> tuple[Floats, Floats]:
        """The spend at each dose, and the value that the plan is chosen on."""
        item, (charged, effect) = self.item[row], self.realised(row, dose)
        if (undefined := np.flatnonzero(~np.isfinite(effect))).size:
            name = brief(self.curves.items[item[undefined[0]]])
            raise InputError(
                f"The curve of '{name}' has no value at the dose {written(dose[undefined[0]], 7)}.",
                "Give it a min and a max between which it has one.",
                name,
            )
        planned = effect
        if self.cautious:
            below, above = self._margins(row, dose)
            planned = effect + np.where(self.valuation.rate(item, charged) < 0, above, -below)
        valuation = self.valuation
        return valuation.spend(item, charged, effect), valuation.value(item, charged, planned)

    @cached_property
    def spend_range(self) -> tuple[Floats, Floats]:
        """The least and the most that each item can spend."""
        if self.alternatives:
            return self.alternatives.spend_range
        least, most = self.ranges.low, self.ranges.high
        if self.valuation.dose_is != "spend":
            if (endless := np.isinf(most)).any():
                names = name_some(self.curves.items, np.bincount(self.item[endless]))
                raise InputError(f"The doses of {names} have no upper end.", "Give each a max.")
            row = np.repeat(self.everyone, 33)
            doses = self.ranges.snap(row, np.linspace(least, most, 33, axis=1).ravel())
            spends = self.measure(row, doses)[0].reshape(-1, 33)
            least, most = spends.min(axis=1), spends.max(axis=1)
        return np.minimum.reduceat(least, self.starts), np.maximum.reduceat(most, self.starts)

    def group_range(self) -> tuple[Floats, Floats]:
        """The least and the most that each group can spend, its floor and cap included."""
        least, most = self.spend_range
        if not (groups := self.terms.groups):
            return least.sum(keepdims=True), most.sum(keepdims=True)
        return np.maximum(groups.total(least), groups.floors), np.minimum(
            groups.total(most), groups.caps
        )

    def errors(self, doses: Floats) -> Floats | None:
        """Plausible errors in the effect, shaped (items, draws, doses); None without draws."""
        drawn = self.curves.draws(doses)
        if drawn is None or drawn.shape[1] < 2 or np.isnan(drawn).any():
            return None
        return np.asarray(drawn - drawn.mean(axis=1, keepdims=True))

    @cached_property
    def errors_today(self) -> Floats | None:
        """Those of today's effect, shaped (items, draws)."""
        today = self.today
        points = today.doses.shape[1] if today.uneven.any() else 1
        weights = today.weights[:, :points] / today.weights[:, :points].sum(axis=1, keepdims=True)
        parts = []
        for block in np.array_split(np.arange(points), min(-(-weights.size // _BLOCK), points)):
            if (errors := self.errors(today.doses[:, block])) is None:
                return None
            parts.append((errors @ weights[:, block, None])[..., 0])
        return np.asarray(sum(parts))

    def _margins(self, row: Ints, dose: Floats) -> Floats:
        """How far the 95% range reaches below and above the effect.

        A band is narrowest at its reference dose, but what is safe is to stay near today.
        """
        curves, item, schedules = self.curves, self.item[row], self.schedules
        depth = schedules.depth(row, dose) if schedules else dose
        share = np.where(schedules.bursting, schedules.share, 1)[row] if schedules else 1.0
        margins = share * self._band(item, depth)
        known = ~np.isnan(self.today.dose[item]) & (not self.targeted)
        if known.any() and (today := self.errors_today) is not None:
            variance = self._variance(item, depth, today)
            if schedules and (rest := self.errors(schedules.rest[:, None])) is not None:
                # That of share * depth + (1 - share) * rest - today, from its pairs' variances.
                between = np.var(today - rest[..., 0], axis=1)[item]
                between -= share * self._variance(item, depth, rest[..., 0])
                variance = share * variance + (1 - share) * between
            margins = np.where(known, SPREAD * np.sqrt(np.maximum(variance, 0)), margins)
        elif known.any():
            # A band alone does not say how errors are related: take them to pile up along it.
            at_today = self._band(item, self.today.doses[item, 0])
            margins = np.where(known, np.sqrt(abs(margins**2 - at_today**2)), margins)
        if (bare := np.isnan(margins[0])).any():
            raise InputError(
                f"A cautious plan needs bands, and "
                f"{name_some(curves.items, np.bincount(item[bare]))} has none.",
                "Use fitted curves, or points with the columns low and high.",
            )
        return np.where(known & schedules.as_today[row], 0, margins) if schedules else margins

    def _band(self, item: Ints, dose: Floats) -> Floats:
        curves = self.curves
        low, high = (curves.at(curves.band_edge(side), item, dose) for side in (0, 1))
        effect = curves.at(curves.effect, item, dose)
        return np.array([effect - low, high - effect])

    def _variance(self, item: Ints, dose: Floats, against: Floats) -> Floats:
        """That of each dose's error less its item's errors `against`."""

        def curve(doses: Floats) -> Floats:
            blocks = np.array_split(doses, min(-(-doses.size // _BLOCK), doses.shape[1]), axis=1)
            drawn = (np.asarray(self.curves.draws(block)) for block in blocks)
            return np.hstack([np.var(draws - against[..., None], axis=1) for draws in drawn])

        return self.curves.at(curve, item, dose)

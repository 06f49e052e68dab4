"""A plan by item, with the figures that are worked out when asked for."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from causal_engine.allocation.doses.optimum import TOLERANCE, Optimum, best_doses
from causal_engine.allocation.doses.problem import Problem
from causal_engine.allocation.doses.remarks import remarks
from causal_engine.allocation.doses.schedules import Horizon
from causal_engine.allocation.doses.scope import Scope
from causal_engine.allocation.doses.table import (
    appraisal,
    appraisal_today,
    item_index,
    next_return,
    plan_table,
)
from causal_engine.allocation.doses.uncertainty import margin
from causal_engine.allocation.doses.valuation import Valuation
from causal_engine.allocation.doses.what_if import appraise_doses, calendar, tried_doses
from causal_engine.allocation.plan import Plan, Total, unproven
from causal_engine.arrays import Floats
from causal_engine.findings import Finding, InputError
from causal_engine.response.keyed import figures

_FRONTIER_TOLERANCE = 1e-4
_NO_TODAY = "Today's dose is not known for every item: give it in a column 'current'."
_EXACT = "Over today, if the curves are exact."
_NO_DRAWS = "Over today. For its range, give the curves as points with their draws."
_EVENING_OUT = "What the same spend in every period would add. It is not part of the gain."


@dataclass(frozen=True, eq=False)
class DosePlan(Plan):
    """A dose for each item. `table` is indexed by item."""

    _problem: Problem = field(repr=False)
    _best: Optimum = field(repr=False)
    _exactly: bool = field(repr=False)
    _horizon: Horizon = field(repr=False)
    scope: Scope = field(repr=False)

    @cached_property
    def table(self) -> pd.DataFrame:
        best = self._best
        stepped = not best.problem.ranges.smooth.any() and self._price(self.budget) != 0
        used_up = self.spend >= self.budget * (1 - 1e-7) or (stepped and self.budget > 0)
        held_by = "target" if self._problem.targeted else "budget" if used_up else ""
        return plan_table(best.problem, best.doses, held_by, self._horizon)

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        problem = self._problem
        return (
            *(finding for finding in problem.curves.findings if finding.severity != "note"),
            *self.scope.findings,
            *problem.terms.findings,
            *remarks(problem, self._best.doses, self.table, self.budget),
            *unproven(self.gap),
        )

    @property
    def valuation(self) -> Valuation:
        """The objective, with each item's value for a unit of outcome and its unit cost."""
        return self._problem.valuation

    @property
    def window(self) -> str:
        """The rows that count as today, in words; empty where the curves do not say."""
        return self._horizon.window

    @property
    def periods(self) -> int:
        """How many periods the budget and the totals are for."""
        return int(self._horizon.periods)

    @property
    def cycle(self) -> int:
        """The periods after which bursts repeat."""
        schedules = self._best.problem.schedules
        return schedules.cycle if schedules and self._horizon.bursts else self.periods

    def calendar(self) -> pd.DataFrame:
        """The dose in each period of the cycle, a column an item."""
        doses = calendar(self._best, self.cycle) / self._horizon.stretch
        periods = pd.RangeIndex(1, self.cycle + 1, name="period")
        return pd.DataFrame(doses.T, index=periods, columns=item_index(self._problem))

    def appraise(self, doses: Any) -> pd.DataFrame:
        """The figures at other average doses a period, by item. The rest keep the plan's."""
        given = pd.Series(doses, name="dose")
        chosen = self._best.doses.copy()
        places = [self._problem.curves.place(name) for name in given.index]
        chosen[places] = self._horizon.stretch * figures(given)
        return self._appraised(chosen[:, None])

    def what_if(self, count: int = 41) -> pd.DataFrame:
        """The same at `count` doses of each item, the plan's own among them."""
        if count < 3:
            raise InputError(f"What-ifs need at least 3 doses for each item, not {count}.")
        return self._appraised(tried_doses(self._problem, self._best, count)).reset_index()

    def totals(self) -> pd.DataFrame:
        return self._totals([*self._values(), *self._against_today(), self._marginal()])

    def frontier(self, count: int = 21) -> pd.DataFrame:
        least, most = (float(ends.sum()) for ends in self._problem.group_range())
        if np.isinf(most):
            most = max(2 * np.fmax(self.budget, self.spend), least)
        own = self.spend if np.isnan(self.budget) else self.budget
        known, budgets = {own: self._best}, self._budgets(least, most, count)
        if not self._exactly and count > 2 and own < most:
            # Most of what can be spent may not pay, and the rows belong where it does.
            with suppress(InputError):
                known[most] = top = self._at(most)
                if least < top.spend < budgets[-2]:
                    known.setdefault(top.spend, top)
                    budgets = np.append(self._budgets(least, top.spend, count - 1), most)
        rows: list[tuple[float, ...]] = []
        for budget in budgets.tolist():
            # Steps and ladders can make a budget impossible to meet; it then has no row.
            with suppress(InputError):
                plan = known.get(budget) or self._at(budget)
                rows.append((budget, plan.spend, *self._gain(plan), plan.gap))
        headers = ["budget", "spend", "value", "gain", "low", "high", "gap"]
        table = pd.DataFrame(rows, columns=headers)
        return table if self._exactly else _never_falling(table, own)

    def _at(self, budget: float, tolerance: float = _FRONTIER_TOLERANCE) -> Optimum:
        least = budget if self._exactly else -np.inf
        return best_doses(self._problem, least, budget, tolerance)

    def _appraised(self, doses: Floats) -> pd.DataFrame:
        columns = appraise_doses(self._problem, self._best, doses)
        index = item_index(self._problem).repeat(doses.shape[1])
        return pd.DataFrame({"dose": doses.ravel() / self._horizon.stretch} | columns, index=index)

    def _price(self, budget: float) -> float:
        """What a unit more adds. The solver cannot tell where the budget ends on a limit."""
        best = self._best
        if self._problem.joint:
            return self._joint_price if np.isfinite(budget) else 0.0
        if self.valuation.dose_is != "spend" or self._exactly or not np.isfinite(budget):
            return best.price
        deeper = next_return(best.problem, best.doses, budget - best.spend)
        return deeper or (best.price if self._problem.alternatives else 0.0)

    @cached_property
    def _joint_price(self) -> float:
        """From the plan for a budget that is a hundredth larger."""
        budget = self.spend if self._problem.targeted else self.budget
        with suppress(InputError):
            more = self._at(1.01 * budget, TOLERANCE)
            if more.spend > budget > 0:
                return max((more.value - self._best.value) / (more.spend - self.spend), 0.0)
        return 0.0

    def _gain(self, plan: Optimum) -> tuple[float, float, float, float]:
        """A plan's value, and its gain over today with the ends of that gain's interval."""
        values = appraisal(plan.problem, plan.doses)["value"]
        gain = float((values - self._today["value"]).sum())
        gain = 0.0 if abs(gain) <= 1e-11 * abs(values).sum() else gain
        reach = np.nan if np.isnan(gain) else margin(plan.problem, plan.doses)
        return float(values.sum()), gain, gain - reach, gain + reach

    @cached_property
    def _today(self) -> dict[str, Floats]:
        return appraisal_today(self._problem)

    def _outcome(self, outcomes: Floats) -> float:
        """An outcome that all items add to is counted once."""
        repeats = self._today["outcome"][1:].sum() if self._horizon.shared else 0
        return float(outcomes.sum() - repeats)

    def _values(self) -> Iterator[Total]:
        yield Total("value", self.value, note=self.valuation.meaning)
        if self._problem.cautious:
            yield Total("cautious value", self._best.value, note="On the worse edge of each band.")
        outcome = self._outcome(appraisal(self._best.problem, self._best.doses)["outcome"])
        yield Total(
            "outcome", outcome, note="The curves have no baseline." * int(np.isnan(outcome))
        )

    def _against_today(self) -> Iterator[Total]:
        problem, today = self._problem, self._today
        if np.isnan(problem.today.dose).any():
            yield Total("gain", np.nan, note=_NO_TODAY)
            return
        window = f"Today is {self.window}." if self.window else ""
        yield Total("current spend", today["spend"].sum(), note=window)
        yield Total("current value", today["value"].sum())
        yield Total("current outcome", self._outcome(today["outcome"]))
        _, gain, low, high = self._gain(self._best)
        unsure = _NO_DRAWS if problem.curves.estimated else _EXACT
        yield Total("gain", gain, low, high, unsure if np.isnan(low) else "Over today.")
        steadier = problem.today.evening_out @ self.valuation.rate(problem.item, problem.today.dose)
        if steadier > 0:
            yield Total("evening out", float(steadier), note=_EVENING_OUT)

    def _marginal(self) -> Total:
        if self.valuation.dose_is == "price":
            return Total("marginal return", np.nan, note="A price spends nothing.")
        price = self._price(self.spend if self._problem.targeted else self.budget)
        returned = price + self.valuation.net_of_spend
        if price == 0 and np.isfinite(self.budget):
            return Total("marginal return", 0.0, note="A little more budget would not be used.")
        return Total("marginal return", returned, note="What one more unit of budget brings back.")


def _never_falling(frontier: pd.DataFrame, own: float) -> pd.DataFrame:
    """Each budget's plan, or a cheaper one that is expected to do better.

    The plan itself keeps its row, so any cheaper row that would beat it is left out.
    """
    ceiling = frontier["value"][frontier["budget"] == own].max()
    above = (frontier["budget"] < own) & (frontier["value"] > ceiling)
    frontier = frontier[~above].reset_index(drop=True)
    record = (frontier["value"] >= frontier["value"].cummax()).to_numpy()
    best: pd.DataFrame = frontier.iloc[np.maximum.accumulate(np.arange(len(record)) * record)]
    return best.set_axis(frontier.index).assign(budget=frontier["budget"], gap=frontier["gap"])

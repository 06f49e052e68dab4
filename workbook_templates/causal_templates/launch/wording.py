"""A launch in the analyst's own words for its stores, periods and outcome."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

import causal_engine as ce
from causal_engine.launch.rollout import Rollout, noun
from causal_templates.wording import Unit, joined


@dataclass(frozen=True, eq=False)
class Words:
    """`amount` shows figures of the outcome."""

    rollout: Rollout
    amount: Unit

    @property
    def outcome(self) -> str:
        return self.rollout.outcome_header

    @property
    def unit(self) -> str:
        return noun(self.rollout.unit_header, 1)

    @property
    def units(self) -> str:
        return noun(self.rollout.unit_header)

    @property
    def period(self) -> str:
        return self.rollout.axis.word

    @property
    def period_format(self) -> str:
        axis = self.rollout.axis
        return "0" if not axis.dated else "mmm yyyy" if axis.length > 28 else "d mmm yy"

    def when(self, label: Any) -> str:
        """One of the axis's labels, as a sentence has it."""
        axis = self.rollout.axis
        if not axis.dated:
            return str(label) if axis.length else f"period {label}"
        return f"{label:%B %Y}" if axis.length > 28 else f"{label.day} {label:%B %Y}"

    def subtitle(self) -> str:
        rollout, labels = self.rollout, self.rollout.axis.labels
        where = f" in {rollout.counted(len(rollout.names))}" * bool(rollout.unit_header)
        return f"{self.outcome}{where}, {self.when(labels[0])} to {self.when(labels[-1])}"

    def headline(self, whole: Any) -> str:
        if math.isfinite(whole.lift_high):
            size = f"{abs(whole.lift):.1%}"
            ends = [f"{end:+.1%}" for end in (whole.lift_low, whole.lift_high)]
        else:
            size = f"{self.amount.about(abs(whole.effect))} a {self.unit} and {self.period}"
            ends = [self.amount.change(end) for end in (whole.low, whole.high)]
        if whole.low <= 0 <= whole.high:
            return (
                f"No clear effect on {self.outcome}: it may be anywhere from {' to '.join(ends)}."
            )
        verb = "raised" if whole.effect > 0 else "lowered"
        return f"The launch {verb} {self.outcome} by {size} (95% range {' to '.join(ends)})."

    def size(self, whole: Any) -> str:
        where = f"In the {self.rollout.counted(whole.changed)} that changed, from"
        if whole.changed <= 3:
            where = (
                f"In {' and '.join(whole.units.rsplit(', ', int(whole.changed > 1)))}, from"
                if whole.units
                else "From"
            )
        total, side = self.amount.about(abs(whole.total)), "more" if whole.total >= 0 else "less"
        unsure = ", which could be chance" * bool(whole.low <= 0 <= whole.high)
        return (
            f"{where} {self.when(whole.start)} to {self.when(whole.end)}, {self.outcome} came to "
            f"{total} {side} than expected without the launch{unsure}."
        )

    def around(self, row: Any) -> str:
        """The run-in, or the time after a withdrawal."""
        when, counted = "After it was withdrawn", "The figures above leave that out."
        if row.Index == "run-in":
            when, counted = "In the run-in", "That counts in the profit, but not in the lift."
        ranged = self.amount.ranged(row.total, row.total_low, row.total_high)
        return (
            f"{when}, {self.outcome} differed from what was expected by "
            f"{self.amount.change(row.total)} in all{ranged}. {counted}"
        )

    def money(self, payback: pd.DataFrame | None, money: Unit) -> Iterator[str]:
        if payback is None:
            yield "To see whether it paid, enter your margin and costs in Setup, or on Payback."
            return
        so_far, everywhere = (payback.iloc[row] for row in (0, 1))
        opening = {
            "pays": "It has paid",
            "loses": "It has not paid so far",
            "unclear": "It is not clear that it has paid so far",
        }[so_far.verdict]
        yield f"{opening}: after costs of {money.about(so_far.cost)}, {_profit(so_far, money)}."
        advice = {"pays": "would pay", "loses": "would lose money", "unclear": "may or may not pay"}
        if everywhere.units > 1:
            yield (
                f"Having it in all {self.rollout.counted(everywhere.units)} "
                f"{advice[everywhere.verdict]}: over the next "
                f"{self.rollout.span(int(everywhere.periods))}, {_profit(everywhere, money)}."
            )

    def next_test(self, plan: ce.LaunchPlan) -> str:
        effect = plan.table["effect"][plan.periods]
        size = f"an effect of {self.amount.about(effect)} a {self.unit} and {self.period}"
        if math.isfinite(plan.lift):
            size = f"a lift of {plan.lift:.1%}"
        names = joined(plan.units, 8)
        if names[0].isdigit():
            names = f"{noun(self.rollout.unit_header, len(plan.units))} {names}"
        return (
            f"For the next test, change {names} for "
            f"{self.rollout.span(plan.periods)}: it would find {size} four times in five."
        )


def _profit(row: Any, money: Unit) -> str:
    return f"the profit is {money.about(row.profit)}{money.ranged(row.profit, row.low, row.high)}"

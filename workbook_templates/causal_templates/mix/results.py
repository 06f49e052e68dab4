"""A mix's decision in words, and its Summary. The plan's sheets are Budget's."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

import causal_engine as ce
from causal_engine.findings import Finding
from causal_engine.progress import Progress, portion
from causal_templates.budget.results import BudgetResults, planned
from causal_templates.doses.curves import write_curves
from causal_templates.inputs import Inputs
from causal_templates.mix.questions import allocate_options, fit
from causal_templates.mix.sheets import returns_table, trace, write_over_time, write_returns
from causal_templates.setup import Settings
from causal_templates.sheets.blocks import Column
from causal_templates.sheets.book import Book
from causal_templates.sheets.charts import Axis, bars_across
from causal_templates.sheets.page import Page
from causal_templates.sheets.summary import (
    Decision,
    close_summary,
    gain_tiles,
    open_summary,
    write_checks,
)
from causal_templates.wording import PLAIN, counted, joined

_MOST_IN_SUMMARY = 8
_REMEDIES = {
    "held_out": "Do not act on this plan without a lift test, and look for a missing feature.",
    "placebo": "The ranges are too narrow. Look for a missing feature.",
    "from_data": "Vary its spend more, or give a lift test.",
}


@dataclass(frozen=True, eq=False)
class MixResults(BudgetResults):
    """A budget whose products are channels that share one outcome."""

    curves: ce.Mix  # type: ignore[assignment]

    @property
    def noun(self) -> str:
        return "channel"

    @property
    def settings(self) -> Settings:
        return self.inputs.settings.changed(dose="Spend", by="Channel", goal="raise")

    @property
    def period(self) -> str:
        return self.curves.history.axis.word

    @property
    def own_outcome(self) -> str:
        return f"{self.settings.outcome} brought"

    @cached_property
    def timings(self) -> dict[Hashable, str]:
        return {}

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        checks = self.curves.validation()
        failed = [
            Finding("warning", str(row["channel"]), row["note"], _REMEDIES[str(check)], str(check))
            for check, row in checks[~checks["passed"]].iterrows()
        ]
        whole = [finding for finding in failed if not finding.column]
        return (*whole, *self.inputs.findings, *self.curves.findings, *self.plan_findings, *failed)

    @cached_property
    def decision(self) -> Decision:
        budget, checks = super().decision, self.curves.validation()
        headline = budget.headline
        if not checks.loc[["held_out", "placebo"], "passed"].all():
            headline = f"Test before you act, as the mix failed a check below. {headline}"
        return Decision(headline, [*budget.sentences, self._brought(), self._next_test()])

    @cached_property
    def table(self) -> pd.DataFrame:
        table = super().table
        near = table["limit_code"] == "advised"
        return table.assign(held_by=table["held_by"].mask(near, "Kept near today's"))

    def with_outcomes(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(outcome=table["effect"], current_outcome=table.get("current_effect"))

    def write(self, book: Book) -> None:
        self._write_summary(book)
        write_returns(book, self.curves, self.money)
        write_over_time(book, self.curves)
        self.write_plan(book)
        self._write_validation(write_checks(book, self.findings, self.curves.columns()))

    def write_curves(self, book: Book, title: str) -> None:
        traces = trace(self.curves, self.table)
        x = Axis(f"Spend a {self.period}", self.dose_format)
        y = Axis(self.own_outcome, PLAIN.cells(traces.curve["outcome"].ravel()))
        subtitle = (
            f"What a steady spend would add to '{self.settings.outcome}' each {self.period}, once "
            f"its effect has built up. Dots are {self.plan.window}, with all else taken out. "
            "Dashed lines give the 95% range."
        )
        write_curves(book, title, traces, self.table["name"].tolist(), x, y, subtitle)

    def assumed(self) -> list[str]:
        settings, share = self.settings, self.curves.assumptions().loc["media_share"]
        known = joined(["the trend", "the season", *settings.features], most=7)
        worth = f"Profit is left out, as Setup puts no value on '{settings.outcome}'."
        if settings.value is not None:
            worth = f"One unit of '{settings.outcome}' is worth {self.money.exact(settings.value)}."
        return [
            f"Apart from {known}, nothing moved both the spend and '{settings.outcome}'. The "
            "ranges take this on trust; only a lift test can prove it.",
            f"{worth} Today is what really happened in {self.plan.window}, and the plan is for "
            "average conditions then.",
            f"Before the data were seen, media were taken to bring about {share['value']:.0%} of "
            f"'{settings.outcome}' ({share['low']:.0%} to {share['high']:.0%}). Channels do not "
            "help or hinder each other, and effects are over within half a year.",
        ]

    def _brought(self) -> str:
        total, axis = self.curves.total(), self.curves.history.axis
        share = f", {total['share']:.0%} of the total" * bool(total["share"] > 0)
        roi = PLAIN.about(total["roi"]) + f" for each {self.money.sign}1"
        return (
            f"Over all {counted(len(axis), axis.word)}, {self.money.about(total['spend'])} of "
            f"media brought about {PLAIN.about(total['effect'])} in '{self.settings.outcome}'"
            f"{share}: {roi}{PLAIN.ranged(total['roi'], total['low'], total['high'])}."
        )

    def _next_test(self) -> str:
        return f"The lift test that would be worth most is of {self.curves.next_test}."

    def _write_summary(self, book: Book) -> None:
        table, money, checks = self.table, self.money, self.curves.validation()
        subtitle = (
            f"What spend does to '{self.settings.outcome}', for {counted(len(table), 'channel')}"
        )
        page = open_summary(book, self.inputs, subtitle, self.decision, "Marketing mix")
        today = table["current_spend"].sum()
        spends = {"Spend today": today, "Spend proposed": self.plan.spend}
        tiles = [(label, amount, money.cells([today])) for label, amount in spends.items()]
        page.tiles([*tiles, *gain_tiles(self.gain_label, self.gain_unit, *self.gain)])
        page.heading(f"'{self.settings.outcome}' for each {money.sign}1 of spend")
        page.table(returns_table(self.curves, money, _MOST_IN_SUMMARY))
        shown = table.head(_MOST_IN_SUMMARY)
        block = page.workings([Column(n, shown[n]) for n in ("name", "current_spend", "spend")])
        axis = Axis(f"Spend {self.each_period}", money.cells(table["spend"]), least=0)
        chart = bars_across(
            page, "Spend today and proposed", block, axis, {"Today": 1, "Proposed": 2}
        )
        page.charts([chart], height=118 + 28 * len(shown))
        passed = checks["note"][checks["passed"] & (checks.index != "from_data")].tolist()
        used = self.curves.history.rows
        close_summary(page, self.inputs, used, self.findings, passed, self.assumed())

    def _write_validation(self, page: Page) -> None:
        checks, prior = self.curves.validation(), self.curves.assumptions()
        page.heading("Tests of the mix", keep=160)
        results = ["Passed" if passed else "Failed" for passed in checks["passed"]]
        page.table([Column("Result", results), Column("Test", checks["note"], span=7)])
        page.heading("What was assumed before the data were seen", keep=160)
        ends = {"Middle": "value", "95% from": "low", "95% to": "high"}
        page.table(
            [
                Column("Assumption", prior["meaning"], span=5),
                *(Column(header, prior[name], "0.00") for header, name in ends.items()),
            ]
        )


def solve(inputs: Inputs, progress: Progress) -> MixResults:
    mix = fit(inputs, portion(progress, 0, 0.55))
    mix.validation(portion(progress, 0.55, 0.85))
    return MixResults(inputs, *planned(inputs, mix, allocate_options(inputs, mix), progress))

"""The launch's verdict in words, and its Summary."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

import causal_engine as ce
from causal_engine.findings import Finding, InputError
from causal_engine.progress import Progress, portion
from causal_templates.declarations import launch as declared
from causal_templates.inputs import Inputs, currency_of
from causal_templates.launch import charts, details
from causal_templates.launch.questions import has_launch, options
from causal_templates.launch.wording import Words
from causal_templates.sheets.book import Book
from causal_templates.sheets.page import Page, Tile
from causal_templates.sheets.summary import Decision, close_summary, open_summary, write_checks
from causal_templates.wording import CHANGE, Unit, joined


@dataclass(frozen=True, eq=False)
class LaunchResults:
    """A launch that was measured, a test that is planned, or both."""

    inputs: Inputs
    words: Words
    launch: ce.Launch | None
    payback: pd.DataFrame | None
    plan: ce.LaunchPlan | None
    findings: tuple[Finding, ...]

    @cached_property
    def decision(self) -> Decision:
        planned = [self.words.next_test(self.plan)] if self.plan else []
        if self.launch is None:
            remark = "Change those, and nothing else, on one date. Then name them in Setup and Run."
            return Decision(planned[0], [remark])
        effects = self.launch.effects()
        whole = effects.iloc[0]
        sentences = [self.words.size(whole), *self.words.money(self.payback, self.inputs.money)]
        sentences += [self.words.around(row) for row in effects.iloc[1:].itertuples()]
        sentences += [
            f.message for f in self.findings if f.code in ("pulling_away", "forecast_only")
        ]
        return Decision(self.words.headline(whole), sentences + planned)

    def write(self, book: Book) -> None:
        words, launch = self.words, self.launch
        title = "Launch result" if launch else "Test plan"
        page = open_summary(book, self.inputs, words.subtitle(), self.decision, title)
        passed = []
        if launch:
            timeline, checks = launch.timeline(), launch.checks()
            self._tiles(page, launch.effects().iloc[0])
            page.charts(charts.over_time(page, timeline, words), height=270)
            passed = checks["note"][checks["passed"].astype(bool)].tolist()
        elif self.plan:
            details.plan_table(page, self.plan, words)
        rows = min(int(pd.notna(words.rollout.outcome).sum()), len(self.inputs.data))
        close_summary(page, self.inputs, rows, self.findings, passed, self._assumed())
        if launch:
            details.write_effects(book, launch, words)
            details.write_payback(book, launch, words, self.inputs)
            details.write_timeline(book, timeline, words)
            details.write_comparison(book, launch, words)
            if self.plan:
                details.write_plan(book, self.plan, words)
        page = write_checks(book, self.findings, words.rollout.columns)
        if launch:
            details.placebo_table(page, launch, words)

    def _tiles(self, page: Page, whole: Any) -> None:
        words, amount = self.words, self.words.amount
        each = f"Effect a {words.unit} and {words.period}"
        shown = [
            (each, amount, whole.effect, whole.low, whole.high),
            (
                f"Extra {words.outcome} in all",
                amount,
                whole.total,
                whole.total_low,
                whole.total_high,
            ),
        ]
        if self.payback is not None:
            profit, low, high = self.payback[["profit", "low", "high"]].to_numpy()[0]
            shown.append(("Profit so far, after costs", self.inputs.money, profit, low, high))
        tiles: list[Tile] = [
            (label, unit.rounded(value), unit.cells([value], signed=True))
            for label, unit, value, _, _ in shown
        ]
        notes = [unit.span(*figures) for _, unit, *figures in shown]
        if pd.notna(whole.lift_high):
            tiles.insert(0, ("Lift, with 95% range", whole.lift, CHANGE))
            notes.insert(0, f"{whole.lift_low:+.1%} to {whole.lift_high:+.1%}")
        page.tiles(tiles, notes)

    def _assumed(self) -> list[str]:
        units = self.words.units
        if self.launch is None:
            return [f"The {units} go on moving together as they did in the history."]
        assumed = [f"Nothing else changed in just those {units} at the same time."]
        if len(compared := self.launch.comparison()):
            assumed.append(
                f"The launch left the other {units} alone. If it took trade from them, the effect "
                f"is overstated. Those that weigh most are {joined(compared.index[:3])}."
            )
        if self.payback is not None:
            assumed.append(f"A roll-out works as well in the other {units}, and its effect lasts.")
        return assumed


def solve(inputs: Inputs, progress: Progress) -> LaunchResults:
    launch = payback = plan = None
    findings = list(inputs.findings)
    if has_launch(inputs):
        fitting = portion(progress, 0, 0.7)
        launch = ce.fit_launch(inputs.data, progress=fitting, **options(inputs, declared.FIT))
        findings += launch.findings
        if money := options(inputs, ("value", "cost", "one_off")):
            payback = launch.payback(**money)
    progress("Planning the next test", 0.7)
    try:
        plan = ce.plan_launch(inputs.data, **options(inputs, declared.PLAN))
        findings += (f for f in plan.findings if launch is None or f.code == "too_small")
    except InputError as error:
        if launch is None or error.finding.option in ("among", "lift"):
            raise
        message = f"No next test is planned. {error.finding.message}"
        findings.append(Finding("note", "", message, error.finding.remedy))
    source = launch or plan
    assert source is not None
    sign = currency_of(inputs.data, filter(None, [inputs.settings.outcome]))
    words = Words(source.rollout, Unit(sign, money=bool(sign)))
    return LaunchResults(inputs, words, launch, payback, plan, tuple(findings))

"""A plan on curves, and the words and formats in which Budget and Pricing show it."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

import causal_engine as ce
from causal_engine.allocation.doses.result import DosePlan
from causal_engine.findings import Finding
from causal_engine.progress import Progress, portion
from causal_engine.response.shelf import Shelf
from causal_engine.response.today import SEVERAL
from causal_templates.doses.curves import write_curves, write_timing
from causal_templates.doses.questions import fit_options
from causal_templates.doses.traces import trace
from causal_templates.inputs import Inputs, pointing_to
from causal_templates.setup import Settings
from causal_templates.sheets.blocks import Column
from causal_templates.sheets.book import Book
from causal_templates.sheets.charts import Axis, bars_across
from causal_templates.sheets.page import Page, Tile
from causal_templates.sheets.summary import (
    Decision,
    close_summary,
    figure,
    gain_tiles,
    identification,
    open_summary,
)
from causal_templates.wording import PLAIN, Unit, counted, headed, joined

# Up to this many products keep the data's order; more are ranked by what their change is worth.
FEW = 8

_HELD_BY = {
    "lowest_observed": "Lowest tried",
    "highest_observed": "Highest tried",
    "zero": "Nothing left to cut",
    "min": "Its minimum",
    "max": "Its maximum",
    "fixed": "Fixed in Limits",
    "max_move": "Largest change",
    "min_margin": "Least margin",
    "group_min": "Group's minimum",
    "group_max": "Group's maximum",
    "budget": "The budget",
    "rule": "A rule",
    "advised": "Thin evidence",
    "step": "",
    "ladder": "",
}
_SLIGHT = 0.05  # of an effect: with less than this in later periods, its timing goes unsaid


def fit(inputs: Inputs, progress: Progress) -> ce.Curves:
    curves = ce.fit_curves(inputs.data, **fit_options(inputs), progress=portion(progress, 0, 0.85))
    progress("Planning", 0.85)
    return curves


def plan_with(inputs: Inputs, curves: ce.Curves, options: dict[str, Any]) -> DosePlan:
    set_limits = (
        name for name in ("limits", "ladder", "max_move", "step") if options.get(name) is not None
    )
    with pointing_to(inputs.settings, next(set_limits, None)):
        return ce.allocate(curves, **options)


@dataclass(frozen=True, eq=False)
class DoseResults:
    """A plan with its curves, and the words and formats in which to show them."""

    inputs: Inputs
    curves: ce.Curves
    plan: DosePlan
    noun: ClassVar[str] = "product"

    @property
    def settings(self) -> Settings:
        return self.inputs.settings

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        """Those about the whole table first, then those about the products with most at stake."""
        stakes = self._stakes()
        found = (*self.inputs.findings, *self.curves.findings, *self.plan.findings)
        return tuple(sorted(found, key=lambda one: -stakes.get(one.item or one.column, np.inf)))

    def _stakes(self) -> dict[str, float]:
        """By product, with a curve or not: its takings at a price, or else its dose in all."""
        study = self.curves.study
        priced = self.plan.valuation.dose_is != "spend"
        sizes = np.bincount(study.item, np.abs(study.dose * (study.y if priced else 1)))
        return dict(zip(map(str, study.items), sizes.tolist(), strict=False))

    @cached_property
    def totals(self) -> pd.DataFrame:
        return self.plan.totals()

    @property
    def gain(self) -> tuple[float, float, float]:
        """The gain over today, and its range."""
        return figure(self.totals, "gain")

    @cached_property
    def table(self) -> pd.DataFrame:
        """The plan, with each product's `place` among the curves and its `name` for a reader."""
        table, by = self.with_outcomes(self.plan.table), self.settings.by
        names = [item if isinstance(item, str) else f"{by} {item}" for item in table.index]
        limits = [
            _HELD_BY.get(code, headed(code.replace("_", " "))) for code in table["limit_code"]
        ]
        table = table.assign(place=range(len(table)), name=names if by else "All", held_by=limits)
        if len(table) <= FEW:
            return table
        return table.sort_values("gain", key=abs, ascending=False, kind="stable")

    def with_outcomes(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table of the plan's, with each product's own outcome."""
        return table

    @property
    def own_outcome(self) -> str:
        """What that outcome is called."""
        return str(self.settings.outcome)

    @property
    def bursts(self) -> pd.DataFrame:
        """The products that are planned anew in bursts."""
        table = self.table
        if "burst_length" not in table:
            return table.iloc[:0]
        return table[table["burst_length"].notna() & ~table["as_today"]]

    @property
    def money(self) -> Unit:
        return self.inputs.money

    @property
    def dose_unit(self) -> Unit:
        units = {"discount_share": PLAIN, "discount_percent": Unit(suffix="%")}
        return units.get(self.plan.valuation.dose_is, self.money)

    @property
    def gain_unit(self) -> Unit:
        return PLAIN if self.plan.objective == "outcome" else self.money

    @property
    def dose_format(self) -> str:
        if self.plan.valuation.dose_is == "discount_share":
            return "0.0%"
        # A price is read to the penny up to a far greater size than a spend.
        digits = (
            5
            if self.plan.valuation.dose_is == "price" and self.table["current"].median() >= 10
            else 3
        )
        return self.dose_unit.cells(self.table["current"], digits=digits)

    @property
    def outcome_format(self) -> str:
        return PLAIN.cells(self.table["current_outcome"])

    @property
    def gain_format(self) -> str:
        return self.gain_unit.cells(self.table["gain"], signed=True)

    @property
    def period(self) -> str:
        """The word for what one row covers."""
        typed = self.settings.period
        return str(self.curves.period or "period" if typed in (None, "period") else typed)

    @property
    def each_period(self) -> str:
        """What the totals are for."""
        periods = self.plan.periods
        when = f"over {counted(periods, self.period)}" if periods > 1 else f"per {self.period}"
        averaged = self._stores >= SEVERAL and self.settings.stores != "all"
        return f"{when} for one {self._store}" if averaged else when

    @property
    def _stores(self) -> float:
        """The most rows that a product has in a period."""
        today = self.curves.today
        return float(np.nan_to_num(today.stores, nan=1).max()) if today else 1

    @property
    def _store(self) -> str:
        study = self.curves.study
        unit = self.settings.unit if study.units is not None else None
        return unit or (study.panel and study.panel.unit_header) or "row"

    @property
    def gain_label(self) -> str:
        """The heading for a gain over today."""
        if self.plan.objective != "outcome":
            return f"Change in {self.plan.objective}"
        word = "Change in" if self.settings.goal == "raise" else "Fall in"
        return f"{word} {self.settings.outcome}"

    def gain_words(self, gain: float, low: float, high: float) -> str:
        """Such as "profit rises by about £120 per week (95% range £80 to £160)"."""
        subject, sign = self.plan.objective, 1
        if subject == "outcome":
            subject, sign = f"'{self.settings.outcome}'", 1 if self.settings.goal == "raise" else -1
        if low < 0 < high:
            change, ends = sign * gain, sorted((sign * low, sign * high))
            size = f"{'+' if change > 0 else ''}{self.gain_unit.about(change)} {self.each_period}"
            return f"{subject} should change by about {size}{self.gain_unit.ranged(change, *ends)}"
        verb = "rise" if sign * gain >= 0 else "fall"
        ends = [low, high] if gain >= 0 else [-high, -low]
        size = self.gain_unit.about(abs(gain)) + f" {self.each_period}"
        return f"{subject} should {verb} by about {size}{self.gain_unit.ranged(abs(gain), *ends)}"

    def movers(self, direction: int) -> pd.DataFrame:
        """The products whose figure goes up (1) or down (-1) noticeably, the weightiest first."""
        table = self.table
        moved = table[direction * table["change"] > 0.005 * table["current"].abs()]
        moved = moved.drop(index=self.bursts.index, errors="ignore")
        return moved.sort_values("gain", key=abs, ascending=False, kind="stable")

    def moves(self, up: str, down: str) -> str:
        """One sentence on who moves where."""
        parts = []
        for verb, moved in ((up, self.movers(1)), (down, self.movers(-1))):
            named = [
                f"{self._called(name)} from {self._dose_words(old)} to {self._dose_words(new)}"
                for name, old, new in moved[["name", "current", "dose"]].head(3).to_numpy()
            ]
            each = f" a {self.period}" * (
                self.plan.periods > 1 and self.plan.valuation.dose_is == "spend"
            )
            named = [words + each for words in named]
            if len(moved) > len(named):
                parts.append(
                    f"{verb} {counted(len(moved), self.noun)}, led by {joined(named[:2])}."
                )
            elif named:
                parts.append(f"{verb} {joined(named)}.")
        if len(self.bursts):
            parts.append(f"Run {joined(map(self._burst_words, self.bursts.to_dict('records')))}.")
        if not parts:
            return f"No {self.noun} needs to change."
        _, low, high = self.gain
        return ("Only as a test: " if low < 0 < high else "") + " ".join(parts)

    def _called(self, name: str) -> str:
        """A lone product has no name, so sentences speak of its column."""
        return name if self.settings.by else f"'{self.settings.dose}'"

    def _dose_words(self, dose: float) -> str:
        if self.plan.valuation.dose_is == "discount_share":
            return f"{dose:.1%}"
        return self.dose_unit.exact(dose)

    def _burst_words(self, row: dict[Hashable, Any]) -> str:
        """Such as "Shampoo at 20% in 8 weeks of 52"."""
        often = counted(row["periods_on"] * self.plan.cycle / self.plan.periods, self.period)
        name, depth = self._called(row["name"]), self._dose_words(row["depth"])
        return f"{name} at {depth} in {often} of {self.plan.cycle}"

    @cached_property
    def timings(self) -> dict[Hashable, str]:
        """In words, for each product whose effect is partly in later periods; weightiest first."""
        timing, words = self.curves.timing(), self.curves.timing_words()
        first = timing[timing["lag"] == 0]
        is_clear = (first["high"] < 1) | (first["low"] > 1)
        later = set(first["item"][is_clear & ((first["share"] - 1).abs() >= _SLIGHT)])
        ranked = self.table["gain"].abs().sort_values(ascending=False, kind="stable").index
        return {item: words[item] for item in ranked if item in later and item in words}

    def timing_words(self) -> str:
        """When the weightiest lasting effect arrives; nothing if all arrive at once."""
        if not self.timings:
            return ""
        item, words = next(iter(self.timings.items()))
        if len(self.table) == 1:
            return f"{words} The gain allows for that."
        others = len(self.timings) - 1
        more = f"Curves has the timing of {counted(others, f'other {self.noun}')}. " * bool(others)
        name = self.table["name"].to_dict()[item]
        return f"{name}: {words} {more}The gain allows for that."

    def passed(self) -> list[str]:
        """What the checks on a plan found to be in order."""
        passed = []
        if self.table["observed"].all():
            passed.append("Every proposed figure is within the range that was tried.")
        if self.plan.gap <= 1e-3:
            passed.append("On these curves, no plan within the limits is more than 0.1% better.")
        return passed

    def assumed(self) -> list[str]:
        window = self.plan.window or "all the rows"
        own = not np.allclose(self.plan.table["current"], self.plan.scope.curves.current)
        today = f"Today is what really happened in {window}"
        sentences = [
            f"{today}{', unless Limits gives a product its own figure' * own}. "
            f"Figures are {self.each_period}.",
            self.between_products(),
        ]
        if np.isnan(self.plan.gap):
            sentences.append("The plan is the best that was found; a better one is not ruled out.")
        if self._stores >= SEVERAL:
            rows = f"A {self.noun} has up to {self._stores:,.0f} rows a {self.period}"
            rows += f", one for each {self._store}" * (self._store != "row")
            whose = "all together" if self.settings.stores == "all" else "the average one"
            sentences.append(f"{rows}. Every amount is for {whose}.")
        if self.curves.lags is None:
            sentences.append("No effect is carried to later periods, as the rows have no dates.")
        ended = [item for item, why in self.curves.refused.items() if why.code == "ended"]
        if ended:
            sentences.append(f"No longer in the data, and so left out: {joined(ended)}.")
        if left_out := [item for item in self.curves.refused if item not in ended]:
            sentences.append(
                f"The plan leaves out {counted(len(left_out), 'product')} that could not be "
                f"measured: {joined(left_out)}."
            )
        return sentences

    @property
    def shelf(self) -> Shelf | None:
        """How the products affect each other, if they do."""
        return shelf if (shelf := self.curves.shelf) and shelf.competes else None

    @cached_property
    def cross_effects(self) -> pd.DataFrame:
        return self.curves.cross_effects()

    def between_products(self) -> str:
        if self.shelf:
            return "Products take sales from each other as they have so far; see Rivals."
        if self.curves.shelf and not self.curves.shelf.has_ties:
            return "The data shows no product taking sales from another."
        return "Products take no sales from each other."

    def rival_words(self) -> str:
        """How much of an extra sale is not new; nothing where products do not compete."""
        if not self.shelf:
            return ""
        shares = self.cross_effects.groupby("item", sort=False)["taken"].first().dropna()
        weights = self.table["current_outcome"][shares.index]
        taken = float(shares @ weights / weights.sum()) if len(shares) else 0.0
        outcome, allowed = f"extra '{self.settings.outcome}'", "Every figure here allows for that."
        if abs(taken) < _SLIGHT:
            return f"Some products affect each other, as Rivals shows. {allowed}"
        if taken < 0:
            return f"One product's {outcome} bring the others {-taken:.0%} as many. {allowed}"
        return f"About {taken:.0%} of one product's {outcome} come from the others. {allowed}"

    def open_summary(self, book: Book, decision: Decision, before: list[Tile]) -> Page:
        """The Summary as far as its headline figures, which end with the gain."""
        settings, unit, (gain, low, high) = self.settings, self.gain_unit, self.gain
        products = counted(len(self.table), "product")
        subtitle = f"What '{settings.dose}' does to '{settings.outcome}', for {products}"
        page = open_summary(book, self.inputs, subtitle, decision)
        page.tiles([*before, *gain_tiles(self.gain_label, unit, gain, low, high)])
        return page

    def close_summary(
        self, page: Page, title: str, axis: Axis, column: str, assumed: list[str]
    ) -> None:
        """A chart of today's and the proposed `column` of the plan, and the rest of the Summary."""
        shown, today = self.table.head(FEW), "current" if column == "dose" else f"current_{column}"
        block = page.workings([Column(name, shown[name]) for name in ("name", today, column)])
        title += f": the {FEW} changes that matter most" * (len(self.table) > FEW)
        if len(shown) > 1:
            chart = bars_across(page, title, block, axis, {"Today": 1, "Proposed": 2})
            page.charts([chart], height=118 + 30 * len(shown))
        known = [*self.settings.features, *["the trend", "the season"] * bool(self.curves.period)]
        assumed = [identification(self.settings, self.settings.dose, features=known), *assumed]
        used = len(self.curves.study.rows)
        close_summary(page, self.inputs, used, self.findings, self.passed(), assumed)

    def write_curves(self, book: Book, title: str) -> None:
        settings, names = self.settings, self.table["name"]
        traces = trace(self.curves, self.table, self.plan.scope)
        x = Axis(settings.dose, self.dose_format)
        y = Axis(settings.outcome, PLAIN.cells(traces.curve["outcome"].ravel()))
        page = write_curves(book, title, traces, names.tolist(), x, y)
        write_timing(page, self.curves.timing(), self.timings, names.to_dict(), self.period)

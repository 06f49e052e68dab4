"""A plan on curves, and the names and formats in which Budget, Pricing and Mix show it."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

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
from causal_templates.sheets.book import Book
from causal_templates.sheets.charts import Axis
from causal_templates.sheets.summary import (
    figure,
)
from causal_templates.wording import PLAIN, Unit, counted, headed

# Up to this many products keep the data's order; more are ranked by what their change is worth.
FEW = 8

_NOUNS = ("region", "store", "channel", "market", "area", "shop", "department", "brand", "site")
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
SLIGHT = 0.05  # of an effect: with less than this in later periods, its timing goes unsaid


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
    """A plan with its curves, and the names and formats in which to show them."""

    inputs: Inputs
    curves: ce.Curves
    plan: DosePlan

    @property
    def noun(self) -> str:
        """What the items are called."""
        header = str(self.settings.by).casefold()
        return header if header in _NOUNS else "product"

    @property
    def settings(self) -> Settings:
        return self.inputs.settings

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        """Those about the whole table first, then those about the products with most at stake."""
        stakes = self._stakes()
        found = (*self.inputs.findings, *self.curves.findings, *self.plan_findings)
        return tuple(sorted(found, key=lambda one: -stakes.get(one.item or one.column, np.inf)))

    @property
    def plan_findings(self) -> tuple[Finding, ...]:
        """Under Setup's names, and without what the Summary says in its own words."""
        fields = self.settings.job.fields
        where = {name: field.label for name, field in fields.items()} | {"dose": self.settings.dose}
        return tuple(
            found
            if found in self.curves.findings
            else replace(found, column=where.get(found.column, found.column))
            for found in self.plan.findings
            if found.code not in ("unspent", "average_store")
        )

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

    @property
    def must_cut(self) -> bool:
        """Whether the budget is clearly below today's spend, so that carrying on is no option."""
        return bool(self.plan.budget < 0.99 * self.table["current_spend"].sum())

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
        averaged = self.stores >= SEVERAL and self.settings.stores != "all"
        return f"{when} for one {self.store}" if averaged else when

    @property
    def stores(self) -> float:
        """The most rows that a product has in a period."""
        today = self.curves.today
        return float(np.nan_to_num(today.stores, nan=1).max()) if today else 1

    @property
    def store(self) -> str:
        """What those rows are for."""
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

    def movers(self, direction: int) -> pd.DataFrame:
        """The products whose figure goes up (1) or down (-1) noticeably, the weightiest first."""
        table = self.table
        moved = table[direction * table["change"] > 0.005 * table["current"].abs()]
        moved = moved.drop(index=self.bursts.index, errors="ignore")
        return moved.sort_values("gain", key=abs, ascending=False, kind="stable")

    @cached_property
    def timings(self) -> dict[Hashable, str]:
        """In words, for each product whose effect is partly in later periods; weightiest first."""
        timing, words = self.curves.timing(), self.curves.timing_words()
        first = timing[timing["lag"] == 0]
        is_clear = (first["high"] < 1) | (first["low"] > 1)
        later = set(first["item"][is_clear & ((first["share"] - 1).abs() >= SLIGHT)])
        ranked = self.table["gain"].abs().sort_values(ascending=False, kind="stable").index
        return {item: words[item] for item in ranked if item in later and item in words}

    @property
    def shelf(self) -> Shelf | None:
        """How the products affect each other, if they do."""
        return shelf if (shelf := self.curves.shelf) and shelf.competes else None

    @cached_property
    def cross_effects(self) -> pd.DataFrame:
        return self.curves.cross_effects()

    def write_curves(self, book: Book, title: str) -> None:
        settings, names = self.settings, self.table["name"]
        traces = trace(self.curves, self.table, self.plan.scope)
        x = Axis(settings.dose, self.dose_format)
        y = Axis(settings.outcome, PLAIN.cells(traces.curve["outcome"].ravel()))
        page = write_curves(book, title, traces, names.tolist(), x, y)
        write_timing(page, self.curves.timing(), self.timings, names.to_dict(), self.period)

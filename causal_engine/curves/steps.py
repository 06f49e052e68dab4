"""What is done to one item: vetting its rows, exploring its timing and fitting its curve."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from causal_engine.arrays import Floats
from causal_engine.curves.adjustment.adjusting import (
    Adjusted,
    Rules,
    adjust,
    comparable,
    omitted_feature,
    screen,
)
from causal_engine.curves.adjustment.rows import ItemRows, blocks
from causal_engine.curves.causes import judge_commission
from causal_engine.curves.dynamics.averaging import (
    Timing,
    link_error,
    with_first_period_kept,
    without_drift,
)
from causal_engine.curves.dynamics.baseline import left_by_calendar
from causal_engine.curves.dynamics.estimating import Dynamics, estimate, lag_count
from causal_engine.curves.dynamics.serial import Series, series_in, without_offset
from causal_engine.curves.guards import (
    FEWEST_ROWS,
    FEWEST_ROWS_WITH_OTHERS,
    Subject,
    judge_calendar,
    judge_timing,
    refuse_monthly_booking,
    require_sound_series,
)
from causal_engine.curves.inherited import Inherited, widened
from causal_engine.curves.knots import knot_count
from causal_engine.curves.settings import Settings
from causal_engine.curves.shaping.borrowing import Loan
from causal_engine.curves.shaping.candidates import families
from causal_engine.curves.shaping.choice import AUTO, Shaped, shape_curve
from causal_engine.curves.shaping.s_learner import s_curve
from causal_engine.curves.stock_outs import with_demand, without_empty_shelves
from causal_engine.curves.stores import in_proportion
from causal_engine.curves.tasks import Task
from causal_engine.curves.today import Window
from causal_engine.findings import Finding, written
from causal_engine.response.shapes import SPLINE
from causal_engine.study import DoseStudy
from causal_engine.tables.places import brief


@dataclass(frozen=True, eq=False)
class Vetted:
    """The rows that an item's curve rests on, and what they say of time."""

    task: Task
    rows: ItemRows
    findings: tuple[Finding, ...]
    inherited: tuple[Inherited, ...]
    dynamics: Dynamics | None = None
    timing: Timing | None = None  # once the items have been compared

    def __len__(self) -> int:
        return len(self.rows)


@dataclass(frozen=True, eq=False)
class Alone:
    """An item's fit before it has seen the others' curves."""

    vetted: Vetted  # with trend and season out of its rows
    adjusted: Adjusted
    shape: str
    given: Shaped | None = None  # by the S-learner, or after borrowing

    @cached_property
    def shaped(self) -> Shaped:
        """Its curve. That of its own rows alone is seldom needed where it borrows."""
        summary = self.adjusted.summary
        return self.given or shape_curve(summary, families(summary), self.shape)

    def reshaped(self, loan: Loan) -> "Alone":
        """The fit with what the other items say of it."""
        vetted, summary = self.vetted, self.adjusted.summary
        informed = loan.added_to(summary)
        shaped = shape_curve(informed, loan.families(informed), self.shape)
        shaped = replace(shaped, common=loan.common_errors(shaped.covariance))
        if vetted.timing and vetted.timing.lasts and (series := series_in(vetted.rows)):
            before = summary.share * (self.shaped.values - summary.share @ self.shaped.values)
            ratio = before @ shaped.values / (before @ self.shaped.values + 1e-300)
            kernel = with_first_period_kept(series.kernel, float(ratio))
            rows = replace(vetted.rows, serial=replace(series, kernel=kernel))
            vetted = replace(vetted, rows=rows, timing=replace(vetted.timing, kernel=kernel))
        return Alone(vetted, self.adjusted, self.shape, shaped)


@dataclass(frozen=True)
class Steps:
    """The steps, with what is the same for every item. It holds no rows, so it is cheap to send."""

    settings: Settings
    rules: Rules
    window: Window | None
    lags: int
    largest: Hashable  # the item that speaks for all where one finding is enough

    @classmethod
    def of(
        cls,
        study: DoseStudy,
        tasks: Mapping[Hashable, Task],
        settings: Settings,
        window: Window | None,
    ) -> "Steps":
        """The steps for these items."""
        sizes = np.array([len(task) for task in tasks.values()])
        fewest = FEWEST_ROWS_WITH_OTHERS if np.sum(sizes >= FEWEST_ROWS) >= 2 else FEWEST_ROWS
        link, knots = settings.link_for(study), knot_count(sizes.max())
        rules = Rules(link, settings.shape == AUTO, study.randomised, knots, fewest, settings.seed)
        lags = lag_count(study.panel, settings.carry_over) if window and study.panel else 1
        largest = max(tasks, key=lambda k: len(tasks[k]) * (np.ptp(tasks[k].rows.dose) > 0))
        return cls(settings, rules, window, lags, largest)

    def vet(self, task: Task) -> Vetted:
        """Refuse the item, or leave out and mend the rows that would mislead."""
        rows, subject = task.rows, task.subject
        if self.window and task.series:
            self.window.require_current(task.series.panel.period, rows.y, subject)
            require_sound_series(rows, task.series.panel, subject)
            if not isinstance(self.settings.carry_over, int):
                refuse_monthly_booking(rows, task.series.panel, subject)
        _require_shape_fits_doses(rows, subject, self.settings.shape)
        rows, findings = comparable(rows, subject, self.rules)
        if task.series:
            rows, empty = without_empty_shelves(rows, subject)
            findings += empty
        series = series_in(rows)
        if not self.rules.randomised:
            findings += judge_commission(
                rows.dose, rows.y, series.panel if series else None, subject
            )
        if series:
            findings += judge_calendar(
                left_by_calendar(rows.dose, series.panel), series.panel, subject
            )
        rows, restated = in_proportion(rows, task.recent, subject)
        findings += restated
        rows, inherited, censored, ceilings = with_demand(rows, task.stock, task.recent, subject)
        return Vetted(replace(task, ceilings=ceilings), rows, findings + censored, inherited)

    def explore(self, task: Task) -> Vetted:
        """Vet the rows, and estimate their trend, season, errors and lags."""
        vetted = self.vet(task)
        if not (series := series_in(vetted.rows)):
            return vetted
        rows = without_offset(vetted.rows, series, task.recent)
        rows, dynamics = estimate(rows, series, self.rules.link, self.lags, self.rules.seed)
        findings = vetted.findings
        if self.settings.carry_over:
            findings += judge_timing(dynamics.dip_before, series.panel, task.subject)
        return replace(vetted, rows=rows, findings=findings, dynamics=dynamics)

    def fit(self, vetted: Vetted) -> Alone:
        """Adjust for the features and for time."""
        rows, subject, rules = vetted.rows, vetted.task.subject, self.rules
        inherited = vetted.inherited
        if vetted.dynamics and vetted.timing:
            rows = without_drift(rows, vetted.dynamics, vetted.timing, vetted.task.recent)
            rules = replace(rules, link=vetted.dynamics.form.link)
            inherited += vetted.timing.inherited
            inherited += link_error(rows, vetted.dynamics, vetted.task.recent)
        adjusted = adjust(rows, subject, rules, check_omitted=subject.item == self.largest)
        adjusted = replace(adjusted, summary=widened(adjusted.summary, inherited))
        alone = Alone(replace(vetted, rows=rows, dynamics=None), adjusted, self.settings.shape)
        if self.settings.method != "s":
            return alone
        lasting = _as_if_steady(rows, series_in(rows), adjusted, alone.shaped.values)
        shaped, r2 = s_curve(lasting, adjusted.summary, alone.shape, self.settings.base, rules.seed)
        return replace(alone, adjusted=replace(adjusted, r2=r2), given=shaped)

    def check(self, task: Task) -> tuple[Finding, ...]:
        """The findings of the guards alone."""
        vetted, subject = self.vet(task), task.subject
        first = blocks(vetted.rows, self.rules.seed)[0]
        block = screen(vetted.rows.take(first), subject, self.rules)
        findings = vetted.findings + block.findings
        if subject.item == self.largest:
            findings += omitted_feature(block, subject, self.rules)
        return findings


def _as_if_steady(
    rows: ItemRows, series: Series | None, adjusted: Adjusted, curve: Floats
) -> ItemRows:
    """Each row with the lasting effect of its own dose, for a learner that knows no lags."""
    if series is None:
        return rows
    knots = adjusted.summary.knots
    return replace(rows, y=rows.y + curve @ (knots.basis(rows.dose) - series.basis(knots)))


def _require_shape_fits_doses(rows: ItemRows, subject: Subject, shape: str) -> None:
    if shape not in (AUTO, SPLINE, "linear") and rows.dose.min() < 0:
        raise subject.refusal(
            f"The shape {shape} starts at zero, and '{brief(subject.dose)}' goes down to "
            f"{written(rows.dose.min())}.",
            "Set shape=auto.",
        )

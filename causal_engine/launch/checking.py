"""Checks that can fail: the fit before the launch, placebo dates and units, and leaving out."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from causal_engine.arrays import Bools, Floats
from causal_engine.findings import Finding, listing, written
from causal_engine.inference import Estimate
from causal_engine.launch.comparing import Part
from causal_engine.launch.counterfactual import Counterfactual
from causal_engine.launch.rollout import Rollout, noun
from causal_engine.launch.trials import STRAY, Trial, excess

_POOR_FIT = 2.0  # times what the units' own noise explains
_LEFT_OUT_AT_ONCE = 3  # donors, the heaviest; the others wait until they are asked for
_MOST_REFITS = 40


class Verdict(NamedTuple):
    """One check."""

    check: str
    passed: bool
    note: str
    remedy: str


class Row(NamedTuple):
    """One trial of a check: an effect a unit and period, and its interval."""

    check: str
    what: str
    effect: float
    low: float
    high: float
    passed: bool


@dataclass(frozen=True, eq=False)
class Checks:
    """The checks of one launch over the `cells` that it measures."""

    rollout: Rollout
    found: Counterfactual
    cells: Bools

    @cached_property
    def verdicts(self) -> list[Verdict]:
        """Each check that the table allows."""
        checks = (self._fit(), self._dates(), self._units(), self._leaving_out())
        return [verdict for verdict in checks if verdict]

    def findings(self) -> list[Finding]:
        """A warning for each check that failed."""
        header = self.rollout.outcome_header
        return [
            Finding(
                "warning", header, verdict.note, verdict.remedy, verdict.check.replace(" ", "_")
            )
            for verdict in self.verdicts
            if not verdict.passed
        ]

    def rows(self) -> list[Row]:
        """Every trial behind the verdicts."""
        names, axis = self.rollout.names, self.rollout.axis
        rows = [
            self._row("placebo date", axis.name(trial.start), trial) for trial in self._date_trials
        ]
        for trial in self._main.comparison.trials:
            units = listing((names[unit] for unit in trial.units), 3).replace("'", "")
            rows.append(self._row("placebo units", units, trial))
        return rows + self._left_out(max(_MOST_REFITS // len(self.found.parts), _LEFT_OUT_AT_ONCE))

    @cached_property
    def _total(self) -> Estimate:
        return self.found.total(self.cells)

    @cached_property
    def _largest(self) -> list[Part]:
        order = np.argsort(-self.found.shares(self.cells), kind="stable")
        return [self.found.parts[place] for place in order]

    @property
    def _main(self) -> Part:
        return self._largest[0]

    @cached_property
    def _date_trials(self) -> list[Trial]:
        waves = {part.group.wave.units.tobytes(): part for part in self._largest[4::-1]}
        return sorted((t for part in waves.values() for t in part.dates), key=lambda t: t.start)

    def _fit(self) -> Verdict | None:
        part = self._main
        group, pool = part.group, part.comparison.pool
        if pool.series == 1:
            return None  # only the same history could say how much noise to expect
        gap = group.history - part.prediction.path[: len(group.history)]
        missed = float(np.sqrt(np.mean(gap**2)))
        steps = part.comparison.root.diagonal()[1 : len(gap)]
        expected = np.sqrt(group.noise * np.mean(steps**2))
        size = f"{missed:.1%}" if self.found.multiply else written(missed, 2)
        note = (
            f"Before the launch, the comparison misses by {size} in a typical "
            f"{self.rollout.axis.word}: {missed / expected:.1f} times the usual noise."
        )
        remedy = "The interval allows for it. Units that are more alike would narrow it."
        return Verdict("fit before", bool(missed <= _POOR_FIT * expected), note, remedy)

    def _dates(self) -> Verdict | None:
        if not (trials := self._date_trials):
            return None
        passed = excess(trials) <= 1
        note = (
            f"With the launch moved back to {len(trials)} earlier date{'s' * (len(trials) > 1)}, "
            + ("the errors are of the size expected." if passed else "effects show up too soon.")
        )
        remedy = "The interval is widened for it. Check the date, and what else changed before it."
        return Verdict("placebo dates", passed, note, remedy)

    def _units(self) -> Verdict | None:
        if not (trials := self._main.comparison.trials):
            return None
        alarms = sum(not self._row("", "", trial).passed for trial in trials)
        note = (
            f"Of {len(trials)} made-up launches in {noun(self.rollout.unit_header)} that did not "
            f"change, {alarms or 'none'} show{'s' * (alarms <= 1)} an effect."
        )
        if not (passed := excess(trials, STRAY) <= 1):
            note += " Together their errors are larger than expected."
        remedy = "The interval is widened for it. Exclude any that had changes of their own."
        return Verdict("placebo units", passed, note, remedy)

    def _leaving_out(self) -> Verdict | None:
        if not (rows := self._left_out(_LEFT_OUT_AT_ONCE)):
            return None
        effect = self._total.value / self.cells.sum()
        worst = max(rows, key=lambda row: abs(row.effect - effect))
        note = (
            f"Of the {self.rollout.counted(len(rows))} that weigh most in the comparison, leaving "
            f"out '{worst.what}' moves the effect furthest: from {written(effect, 3)} to "
            f"{written(worst.effect, 3)}."
        )
        remedy = "If something else changed there, exclude it."
        return Verdict("leaving out", worst.passed, note, remedy)

    def _left_out(self, most: int) -> list[Row]:
        weights: Floats = abs(self.found.weights(self.cells))
        donors = {int(u) for part in self.found.parts for u in part.comparison.block.donors}
        total, count = self._total, self.cells.sum()
        rows = []
        for unit in sorted(donors, key=lambda unit: -weights[unit])[: most * (len(donors) > 1)]:
            moved = self.found.leaving_out(unit, self.cells)
            effect, low, high = (np.array([total.value, total.low, total.high]) + moved) / count
            name = str(self.rollout.names[unit])
            rows.append(Row("leaving out", name, effect, low, high, abs(moved) <= total.se))
        return rows

    def _row(self, check: str, what: str, trial: Trial) -> Row:
        level = trial.level
        error = Estimate(trial.error * level, trial.spread * level, self._total.freedom)
        return Row(check, what, error.value, error.low, error.high, error.low <= 0 <= error.high)

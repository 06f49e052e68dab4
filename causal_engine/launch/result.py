"""A fitted launch, and the tables that it gives."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from causal_engine.arrays import Bools
from causal_engine.findings import Finding
from causal_engine.launch import grids, money
from causal_engine.launch.checking import Checks, Row
from causal_engine.launch.counterfactual import Counterfactual
from causal_engine.launch.rollout import Rollout
from causal_engine.options import choose

BREAKDOWNS = ("unit", "since", "wave")
AROUND = ("run-in", "after withdrawal")


@dataclass(frozen=True, eq=False)
class Launch:
    """What a change did to the units that got it. Every interval is a 95% one."""

    rollout: Rollout
    findings: tuple[Finding, ...]
    _found: Counterfactual
    _checks: Checks

    @property
    def scale(self) -> str:
        """Whether what units share was found to "add" or to "multiply"."""
        return "multiply" if self._found.multiply else "add"

    def effects(self, by: str | None = None) -> pd.DataFrame:
        """The whole launch in the first row; then by "unit", periods "since" it, or "wave".

        `effect` is for one changed unit and period, `lift` is its share of the outcome without
        the launch, and `total` its sum. Last rows give any run-in, and what outlasted a withdrawal.
        """
        rollout, cells = self.rollout, self._checks.cells
        rows = {"launch": self._summary(cells)}
        names = (str(rollout.names[unit]) for unit in np.flatnonzero(cells.any(axis=1)))
        rows["launch"]["units"] = ", ".join(names) if rollout.unit_header else ""
        pieces = [] if by is None else list(self._pieces(choose("by", by, BREAKDOWNS)))
        around, early = self._known & ~rollout.untouched & ~rollout.live, rollout.running_in
        for label, some in zip(AROUND, (around & early, around & ~early), strict=True):
            pieces += [(label, some)] if some.any() else []
        summaries = [rows["launch"], *(self._summary(some) | {"units": ""} for _, some in pieces)]
        index = pd.Index(
            ["launch", *(label for label, _ in pieces)], name=by or "scope", dtype=object
        )
        return pd.DataFrame(summaries, index=index)

    def timeline(self) -> pd.DataFrame:
        """By period, summed over the changed units: `actual`, and `without` the launch.

        `low` and `high` bound the second from the launch on, `live` counts the units that have
        the change, and `running` adds up their effects.
        """
        rollout, found, cells = self.rollout, self._found, self._checks.cells
        seen = cells.any(axis=1, keepdims=True) & ~np.isnan(found.actual)
        without = np.where(rollout.untouched & np.isnan(found.without), found.actual, found.without)
        table = pd.DataFrame(
            {
                name: np.where(seen.any(axis=0), np.where(seen, grid, 0.0).sum(axis=0), np.nan)
                for name, grid in (("actual", found.actual), ("without", without))
            },
            index=rollout.axis.labels,
        )
        touched = self._known & ~rollout.untouched
        shown = np.where(touched.any(axis=0), 1.0, np.nan)
        margins, widths = found.margins(touched)[0] * shown, found.margins(cells)[1]
        running = np.where(cells, found.actual - found.without, 0.0).sum(axis=0).cumsum() * shown
        return table.assign(
            low=table["without"] - margins,
            high=table["without"] + margins,
            effect=table["actual"] - table["without"],
            live=(rollout.live & seen).sum(axis=0),
            running=running,
            running_low=running - widths,
            running_high=running + widths,
        )

    def comparison(self) -> pd.DataFrame:
        """The units that the changed ones are compared with, heaviest first.

        Weights sum to 1. A negative one is a contrast: the changed units move as it does not.
        """
        rollout = self.rollout
        weights = self._found.weights(self._checks.cells)
        units = np.flatnonzero(weights)
        units = units[np.argsort(-weights[units], kind="stable")]
        usual = grids.mean(np.where(rollout.untouched, rollout.outcome, np.nan), 1)
        index = pd.Index(
            [rollout.names[unit] for unit in units], name=rollout.unit_header or "unit"
        )
        return pd.DataFrame({"weight": weights[units], "average": usual[units]}, index=index)

    def methods(self) -> pd.DataFrame:
        """Each method's share in the blend."""
        shares = self._found.shares(self._checks.cells)
        blends = pd.DataFrame([part.blend for part in self._found.parts]).fillna(0.0)
        weights = blends.mul(shares, axis=0).sum().sort_values(ascending=False)
        return pd.DataFrame({"weight": weights}).rename_axis("method")

    def checks(self) -> pd.DataFrame:
        """Each check that the table allows: whether it `passed`, and a `note` on what it saw."""
        rows = [verdict[:3] for verdict in self._checks.verdicts]
        return pd.DataFrame(rows, columns=["check", "passed", "note"]).set_index("check")

    def placebo(self) -> pd.DataFrame:
        """The effect at made-up dates, in unchanged units, and without each comparison unit."""
        return pd.DataFrame(self._checks.rows(), columns=list(Row._fields)).set_index("check")

    def payback(
        self,
        value: float | None = None,
        cost: float | None = None,
        one_off: float | None = None,
        periods: float | None = None,
    ) -> pd.DataFrame:
        """The profit so far, and that of a full roll-out over `periods`, by default a year's.

        `value` is the profit on 1 of the outcome, such as 0.3 for sales at a 30% margin. `cost`
        is for one unit and period, and `one_off` for each unit that has yet to get the change.
        What a run-in lost or gained is counted, for those units too.
        """
        cells = self._checks.cells
        return money.payback(self.rollout, self._found, cells, value, cost, one_off, periods)

    def columns(self) -> pd.DataFrame:
        """A row for each column of the table: its role, how it was read, and why."""
        return self.rollout.columns.copy()

    @property
    def _known(self) -> Bools:
        return ~np.isnan(self._found.actual - self._found.without)

    def _pieces(self, by: str) -> Iterator[tuple[Hashable, Bools]]:
        rollout, cells = self.rollout, self._checks.cells
        unit, period = np.indices(cells.shape)
        start = rollout.live.argmax(axis=1)[unit]
        keys = {"unit": unit, "wave": start, "since": period - start}[by]
        for key in np.unique(keys[cells]).tolist():
            if by == "unit":
                yield rollout.names[key], cells & (keys == key)
            else:
                yield key + 1 if by == "since" else rollout.axis.name(key), cells & (keys == key)

    def _summary(self, cells: Bools) -> dict[str, Any]:
        total, labels = self._found.total(cells), self.rollout.axis.labels
        totals = np.array([total.value, total.low, total.high])
        lifts = grids.ratio(totals, self._found.actual[cells].sum() - totals)
        names = ("effect", "low", "high", "lift", "lift_low", "lift_high")
        figures = dict(zip(names, [*totals / cells.sum(), *lifts], strict=True))
        first, last = np.flatnonzero(cells.any(axis=0))[[0, -1]]
        return figures | {
            "total": total.value,
            "total_low": total.low,
            "total_high": total.high,
            "start": labels[first],
            "end": labels[last],
            "changed": int(cells.any(axis=1).sum()),
        }

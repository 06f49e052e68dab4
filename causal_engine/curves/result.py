"""Fitted response curves."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtri

from causal_engine.arrays import Floats
from causal_engine.curves.fitted import ItemCurve, tabulate
from causal_engine.curves.joint import joint_normals
from causal_engine.curves.observed import current_doses, observation_table, recent_rows
from causal_engine.curves.parameters import parameter_table
from causal_engine.curves.settings import Settings
from causal_engine.curves.stock_outs import stock_of
from causal_engine.curves.timing import in_words, lags_of, timing_table
from causal_engine.curves.today import Window
from causal_engine.findings import Finding, InputError, written
from causal_engine.response.base import ResponseCurves
from causal_engine.study import DoseStudy

DRAWS = 200


class Curves(ResponseCurves):
    """Each item's average outcome at any dose, with a 95% band on the effect.

    `reference` holds the dose from which each item's effect is measured. `period` is the word
    for one period, such as "week", or "" where the rows have none.
    """

    def __init__(
        self,
        study: DoseStudy,
        curves: Sequence[ItemCurve],
        refused: Mapping[Hashable, Finding],
        findings: Sequence[Finding],
        window: Window | None,
        settings: Settings,
    ) -> None:
        self.study, self.refused, self.findings = study, dict(refused), tuple(findings)
        self.items = tuple(curve.item for curve in curves)
        self._curves, self._table, self._seed = tuple(curves), tabulate(curves), settings.seed
        self.period, reference = window.axis.word if window else "", settings.reference
        self.lowest, self.highest = self._table.errors.knots[:, [0, -1]].T
        self.current = current_doses(curves)
        named = {"lowest": self.lowest, "current": self.current}
        self.reference: Floats = (
            named[reference] if isinstance(reference, str) else np.full(len(curves), reference)
        )
        # Sales that were never negative are not expected to be, nor a share to pass 100%.
        self._bounds = (0.0 if study.y.min() >= 0 else -np.inf, 1.0 if study.yes_no else np.inf)
        self.baseline = self._outcome(self.reference[:, None])[:, 0]
        if not np.isfinite(self.baseline).all():
            raise InputError(
                f"The curve has no value at the reference dose, {written(self.reference[0])}.",
                "Choose a reference among the doses that were observed.",
                study.treatment,
            )
        self.lags, self.stock = lags_of(curves), stock_of([c.task.ceilings for c in curves])
        self.recent = recent_rows(curves, window, self.baseline)

    def effect(self, doses: Floats) -> Floats:
        """The effect at each dose; `doses` has a row an item."""
        return self._outcome(doses) - self.baseline[:, None]

    def band(self, doses: Floats) -> tuple[Floats, Floats]:
        """The effect's pointwise 95% band."""
        effect, error = self.effect(doses), self._error(doses)
        margin = ndtri(0.975) * np.sqrt(np.sum(error * error, axis=2))
        bias = self._table.bias.inside
        further = (bias(doses) - bias(self.reference[:, None]))[..., 0]
        low = effect - margin + np.minimum(further, 0)
        high = effect + margin + np.maximum(further, 0)
        most = self._bounds[1] - self._bounds[0]
        return np.maximum(low, -most), np.minimum(high, most)

    def draws(self, doses: Floats) -> Floats:
        """Plausible effects, shaped (items, draws, doses), in pairs either side of the curve."""
        return self.effect(doses)[:, None] + self._normals @ self._error(doses).transpose(0, 2, 1)

    def parameters(self) -> pd.DataFrame:
        """The best single shape of each item, with intervals; `read_curves` takes this table."""
        doses = self.current, self.reference
        table = parameter_table(self.study, self._curves, self._table, *doses, self.refused)
        return table.assign(competes=True) if self.shelf and self.shelf.competes else table

    def timing(self) -> pd.DataFrame:
        """When the lasting effect arrives: by item and lag, its `share`, which may be negative."""
        return timing_table(self._curves, self._seed)

    def timing_words(self) -> dict[Hashable, str]:
        """The timing of each item in a sentence; empty where rows have no periods."""
        return {c.item: in_words(c, self.period) for c in self._curves if c.timing}

    def observations(self, most: int = 200) -> pd.DataFrame:
        """The data's own points behind each curve, with time and the features taken out.

        An item of more than `most` rows has neighbouring doses averaged; `rows` says how many.
        """
        return observation_table(self._curves, most)

    def columns(self) -> pd.DataFrame:
        """A row for each column of the table: its role, how it was read, and why."""
        return self.study.columns()

    @cached_property
    def _normals(self) -> Floats:
        half = joint_normals(self._curves, self._table.errors.values, DRAWS // 2, self._seed)
        return np.stack([half, -half], axis=2).reshape(len(half), DRAWS, -1)

    def _outcome(self, doses: Floats) -> Floats:
        return np.clip(self._table.outcome(doses), *self._bounds)

    def _error(self, doses: Floats) -> Floats:
        return self._table.error(doses) - self._table.error(self.reference[:, None])

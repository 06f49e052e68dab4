"""Curves for several periods or stores together."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from causal_engine.arrays import Floats, Ints
from causal_engine.response.base import ResponseCurves


class ScaledCurves(ResponseCurves):
    """Each item's effects and outcomes `times` as large, at doses times its `stretch`.

    A spend adds up over periods and stores, so its `stretch` is their number; a price's is 1.
    `current` and `baseline` are given as the source has them.
    """

    def __init__(
        self,
        curves: ResponseCurves,
        times: Floats | float,
        stretch: Floats | float,
        current: Floats,
        baseline: Floats,
    ) -> None:
        each = np.ones(len(curves.items))
        self.source, self.times, self.stretch = curves, times * each, stretch * each
        self.items, self.findings, self.refused = curves.items, curves.findings, curves.refused
        self.estimated, self.lags = curves.estimated, curves.lags
        self.lowest, self.highest = stretch * curves.lowest, stretch * curves.highest
        self.current, self.baseline = stretch * current, times * baseline
        self.advised = None if curves.advised is None else stretch * curves.advised
        self.shelf = curves.shelf and replace(curves.shelf, usual=times * curves.shelf.usual)
        self.today = curves.today and curves.today.scaled(self.times, self.stretch)

    def effect(self, doses: Floats) -> Floats:
        return self.times[:, None] * self.source.effect(doses / self.stretch[:, None])

    def band(self, doses: Floats) -> tuple[Floats, Floats] | None:
        band, times = self.source.band(doses / self.stretch[:, None]), self.times[:, None]
        return band and (times * band[0], times * band[1])

    def draws(self, doses: Floats) -> Floats | None:
        drawn = self.source.draws(doses / self.stretch[:, None])
        return None if drawn is None else self.times[:, None, None] * drawn

    def course(self, item: Ints, depth: Floats, rest: Floats, felt: Floats) -> Floats:
        stretch = self.stretch[item]
        course = self.source.course(item, depth / stretch, rest / stretch, felt)
        return self.times[item, None] * course

    def corners(self) -> tuple[Ints, Floats] | None:
        corners = self.source.corners()
        return corners and (corners[0], self.stretch[corners[0]] * corners[1])

    @property
    def dose_at_slope(self) -> Callable[[Floats], Floats] | None:
        if (dose_at := self.source.dose_at_slope) is None:
            return None
        return lambda slopes: self.stretch * dose_at(slopes * self.stretch / self.times)

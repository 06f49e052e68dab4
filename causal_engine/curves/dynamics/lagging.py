"""Each row's earlier doses, and the two ways in which they reach its outcome."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from causal_engine.arrays import Floats, Ints
from causal_engine.series.serial import Links
from causal_engine.study.panel import Panel

_LONGEST_GAP = 6  # periods between two rows, across which they say something of the doses


@dataclass(frozen=True, eq=False)
class Kernel:
    """The share of the lasting effect at each lag, from lag 0."""

    shares: Floats
    adstock: bool = False  # doses add up and then saturate; otherwise their effects add up


IMMEDIATE = Kernel(np.ones(1))


@dataclass(frozen=True, eq=False)
class DoseHistory:
    """An item's doses by series and period.

    A period with no row had its series' average, moved towards its neighbours as AR(1) implies.
    """

    panel: Panel
    dose: Floats

    def earlier(self, rows: Ints, lags: int) -> Ints:
        """For each lag and each of `rows`, the row so many periods before, or -1."""
        panel, lag = self.panel, np.arange(lags)[:, None]
        wanted = panel.cells[rows] - lag
        place = np.searchsorted(self._cells, wanted)
        found = np.where(
            (self._cells[place] == wanted) & (panel.period[rows] >= lag), panel.order[place], -1
        )
        found[0] = rows
        return found

    def past(self, rows: Ints, lags: int) -> Floats:
        """The doses, shaped (lags, rows)."""
        values, columns = self.past_terms(np.atleast_2d, rows, lags)
        return np.asarray(values[0, columns])

    def past_terms(
        self, terms: Callable[[Floats], Floats], rows: Ints, lags: int
    ) -> tuple[Floats, Ints]:
        """Terms of the dose, a row each, and the column of them for each lag and each of `rows`."""
        series, earlier = self.panel.series, self.earlier(rows, lags)
        kept = np.bincount(series[rows], minlength=series.max() + 1)[series] > 0
        values, codes = terms(self.dose[kept]), series[kept]
        counts = np.maximum(np.bincount(codes), 1)
        means = np.array([np.bincount(codes, term) for term in values]) / counts
        place = np.cumsum(kept) - 1
        column = np.where(earlier >= 0, place[earlier], len(codes) + series[rows])
        cells, sides, weights = self._gaps
        if not (own := kept[sides[0]]).any():
            return np.hstack([values, means]), column
        usual, cells = means[:, series[sides[0, own]]], cells[own]
        pull = (values[:, place[sides[:, own]]] - usual[:, None]) * weights[:, own]
        lag = np.arange(lags)[:, None]
        gap = np.minimum(np.searchsorted(cells, self.panel.cells[rows] - lag), len(cells) - 1)
        inside = (cells[gap] == self.panel.cells[rows] - lag) & (self.panel.period[rows] >= lag)
        column = np.where(inside, len(codes) + len(counts) + gap, column)
        return np.hstack([values, means, usual + pull.sum(axis=1)]), column

    def felt(self, terms: Callable[[Floats], Floats], rows: Ints, kernel: Kernel) -> Floats:
        """Terms of the dose as each of `rows` feels them, its earlier doses included."""
        if len(kernel.shares) == 1:
            return terms(self.dose[rows])
        if kernel.adstock:
            return terms(self.adstock(rows, kernel))
        values, columns = self.past_terms(terms, rows, len(kernel.shares))
        felt = np.zeros((len(values), len(rows)))
        for share, column in zip(kernel.shares, columns, strict=True):
            felt += share * values[:, column]
        return felt

    def adstock(self, rows: Ints, kernel: Kernel) -> Floats:
        """The steady dose that each of `rows` has built up."""
        stock = kernel.shares @ self.past(rows, len(kernel.shares))
        return np.clip(stock, self.dose.min(), self.dose.max())

    @cached_property
    def _cells(self) -> Ints:
        return self.panel.cells[self.panel.order]

    @cached_property
    def _gaps(self) -> tuple[Ints, Ints, Floats]:
        """The cells of short gaps, and for each the rows on its two sides with their weights."""
        order, series = self.panel.order, self.panel.series
        steps = np.diff(self._cells) * (np.diff(series[order]) == 0)
        short = np.flatnonzero((steps > 1) & (steps <= _LONGEST_GAP))
        which, since = np.nonzero(np.arange(1, _LONGEST_GAP) < steps[short, None])
        first, since, rho = short[which], since + 1, 0.0
        if len(first):
            usual = np.bincount(series, self.dose) / np.bincount(series)
            rho = np.clip(Links.of(self.panel).autocorrelation(self.dose - usual[series]), 0, 0.95)
        near = rho ** np.array([since, steps[first] - since])
        weights = near * (1 - near[::-1] ** 2) / (1 - near.prod(axis=0) ** 2)
        return self._cells[first] + since, order[np.array([first, first + 1])], weights

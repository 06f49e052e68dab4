"""What can be sold of a demand curve where the stock runs out: the expected minimum of the two."""

from dataclasses import replace

import numpy as np

from causal_engine.arrays import Floats, Ints
from causal_engine.response.base import ResponseCurves
from causal_engine.response.today import Today


class WithinStock(ResponseCurves):
    """Sales in place of demand. With `enough` stock from now on, only today's were held back."""

    def __init__(self, demand: ResponseCurves, stock: Floats, today: Today, enough: bool) -> None:
        self.demand, self._usual = demand, np.nan_to_num(today.dose)[:, None]
        self.items, self.findings, self.refused = demand.items, demand.findings, demand.refused
        self.lowest, self.highest, self.current = demand.lowest, demand.highest, demand.current
        self.estimated, self.lags = demand.estimated, demand.lags
        self.advised, self.shelf = demand.advised, demand.shelf
        self._stock = np.full(stock.shape, np.inf) if enough else stock
        level = demand.baseline[:, None]
        lost = np.sum(today.weights * _unmet(level + demand.effect(today.doses), stock), axis=1)
        self._unmet_at_baseline = _unmet(level, self._stock)
        self.baseline = demand.baseline - self._unmet_at_baseline[:, 0]
        self.today = replace(today, effect=today.effect - lost + self._unmet_at_baseline[:, 0])

    def effect(self, doses: Floats) -> Floats:
        return self._sold(self.demand.effect(doses))

    def band(self, doses: Floats) -> tuple[Floats, Floats] | None:
        band = self.demand.band(doses)
        return band and (self._sold(band[0]), self._sold(band[1]))

    def draws(self, doses: Floats) -> Floats | None:
        drawn = self.demand.draws(np.hstack([self._usual, doses]))
        if drawn is None:
            return None
        # Whether stock runs out turns on the level, which is known at today's dose.
        drawn = drawn[..., 1:] - (drawn[..., :1] - self.demand.effect(self._usual)[:, None])
        return self._sold(drawn.reshape(len(drawn), -1)).reshape(drawn.shape)

    def course(self, item: Ints, depth: Floats, rest: Floats, felt: Floats) -> Floats:
        return self._sold(self.demand.course(item, depth, rest, felt), item)

    def _sold(self, effect: Floats, item: Ints | slice = slice(None)) -> Floats:
        unmet = _unmet(self.demand.baseline[item, None] + effect, self._stock[item])
        return effect - unmet + self._unmet_at_baseline[item]


def _unmet(demand: Floats, stock: Floats) -> Floats:
    """The mean of what is over each of the stocks. Both have a row an item.

    >>> _unmet(np.array([[90.0, 150.0]]), np.array([[100.0, np.inf]])).tolist()
    [[0.0, 25.0]]
    """
    unmet, limited = np.zeros(demand.shape), np.isfinite(stock).any(axis=1)
    for ceiling in stock[limited].T:
        unmet[limited] += np.maximum(demand[limited] - ceiling[:, None], 0)
    return np.asarray(unmet / stock.shape[1])

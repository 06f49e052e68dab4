"""Today as it really happened, summed up for each item so that a table of points can carry it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from causal_engine.arrays import Bools, Floats, Ints
from causal_engine.response.history import Lags, Recent

SEVERAL = 1.5  # rows for an item in a period, on average, from which they count as stores
_POINTS = 41
_LEAST_REST = 0.2  # the share of rows without a dose from which an item counts as run in bursts
_SAME_PRICE = 0.01
_NO_DOSE = 0.02  # as a share of the item's deepest


@dataclass(frozen=True, eq=False)
class Today:
    """Each item's means over the rows of the window, and the way its dose came."""

    window: str
    shared: bool  # all items add to one outcome
    periods: int  # 0 where rows have no order
    dose: Floats
    paid: Floats  # the dose on the average unit sold: deep discounts weigh more
    outcome: Floats
    effect: Floats
    current: Floats  # as the fit gave it; for a price, its latest regular level
    moved: Floats  # 1 where that level is new, so that the window's rows are not today's prices
    share_on: Floats  # of the rows, those in a burst; NaN for an item that is nearly always on
    shallowest: Floats  # its bursts' least and most dose, and their usual length in periods
    deepest: Floats
    length: Floats
    stores: Floats  # its rows in a period; NaN if every item has one
    alike: Floats  # 1 where those rows always share one dose; NaN if no item's do
    doses: Floats  # (items, points): where on the curve the effect came from,
    weights: Floats  # and how much from each

    def scaled(self, times: Floats, stretch: Floats) -> "Today":
        """With each item's outcomes `times` as large, and its doses times `stretch`."""
        doses = ("dose", "paid", "current", "shallowest", "deepest")
        return replace(
            self,
            **{name: stretch * getattr(self, name) for name in doses},
            doses=stretch[:, None] * self.doses,
            outcome=times * self.outcome,
            effect=times * self.effect,
        )


def summarise(
    recent: Recent, current: Floats, lags: Lags | None, curve: Callable[[Ints, Floats], Floats]
) -> Today:
    """`curve` gives the effect for pairs of item and dose."""
    item, dose, count = recent.item, recent.dose, len(current)
    rows = np.bincount(item, minlength=count)

    def mean(values: Floats | Bools) -> Floats:
        return np.asarray(np.bincount(item, values, count) / rows)

    source, through, weight = _mixture(recent, lags, rows)
    effect = recent.effect
    if effect is None:
        effect = np.bincount(source, weight * curve(source, through), count).astype(float)
    least, most = (_extreme(side, source, through, count) for side in (np.fmin, np.fmax))
    grid = np.linspace(least, most, _POINTS, axis=1)
    outcome, usual = mean(recent.outcome), mean(dose)
    paid = np.divide(mean(dose * recent.outcome), outcome, out=usual.copy(), where=outcome > 0)
    deepest = _extreme(np.fmax, item, dose, count)
    on = abs(dose) > _NO_DOSE * abs(deepest[item])
    bursty = (mean(on) <= 1 - _LEAST_REST) & (mean(on) > 0) & (mean(dose < 0) == 0)
    bursts = np.array(
        [
            mean(on),
            _extreme(np.fmin, item[on], dose[on], count),
            deepest,
            _burst_length(recent, on, count),
        ]
    )
    moved = _at_new_level(recent, current)
    periods = 0 if recent.period is None else len(np.unique(recent.period))
    stores, alike = _stores(recent, rows)
    share_on, shallowest, deepest, length = np.where(bursty, bursts, np.nan)
    return Today(
        window=recent.window,
        shared=recent.shared,
        periods=periods,
        dose=usual,
        paid=paid,
        outcome=outcome,
        effect=effect,
        current=current,
        moved=moved.astype(float),
        share_on=share_on,
        shallowest=shallowest,
        deepest=deepest,
        length=length,
        stores=stores,
        alike=alike,
        doses=grid,
        weights=binned(source, through, weight, grid),
    )


def binned(item: Ints, dose: Floats, weight: Floats, grid: Floats) -> Floats:
    """Each weight shared between the two nearest doses of its item's even grid (linear binning).

    >>> binned(np.array([0]), np.array([2.5]), np.ones(1), np.array([[0.0, 10.0]])).tolist()
    [[0.75, 0.25]]
    """
    cells, span = grid.shape[1] - 1, (grid[:, -1] - grid[:, 0])[item]
    along = np.clip((dose - grid[item, 0]) / np.where(span > 0, span, 1), 0, 1) * cells
    left = np.minimum(along.astype(np.intp), cells - 1)
    first, share = item * grid.shape[1] + left, along - left
    total = np.bincount(first, weight * (1 - share), grid.size)
    total += np.bincount(first + 1, weight * share, grid.size)
    return total.astype(float).reshape(grid.shape)


def _mixture(recent: Recent, lags: Lags | None, rows: Ints) -> tuple[Ints, Floats, Floats]:
    """What went through the curves, the doses or their adstock: item, amount and weight."""
    item, dose, weight = recent.item, recent.dose, 1 / rows[recent.item]
    if recent.carried is not None and lags is not None:
        pooled = lags.adstock[item]
        item, dose = np.tile(item, 2), np.append(dose, recent.carried)
        weight = np.append(weight * (1 - pooled), weight * pooled)
    return item, dose, weight


def _stores(recent: Recent, rows: Ints) -> tuple[Floats, Floats]:
    """Each item's rows in a period that has any, and whether they always share one dose."""
    blank = np.full(len(rows), np.nan)
    if recent.period is None:
        return blank, blank
    cells = recent.period.astype(np.int64) * len(rows) + recent.item
    _, first, cell = np.unique(cells, return_index=True, return_inverse=True)
    stores = rows / np.bincount(recent.item[first])
    differs = np.bincount(recent.item, recent.dose != recent.dose[first][cell]) > rows / 50
    alike = ~differs & (stores >= SEVERAL) & (np.bincount(recent.item, abs(recent.dose)) > 0)
    return stores if (stores > 1).any() else blank, alike.astype(float) if alike.any() else blank


def _extreme(side: np.ufunc, item: Ints, dose: Floats, count: int) -> Floats:
    found = np.full(count, np.nan)
    side.at(found, item, dose)
    return found


def _by_period(item: Ints, period: Ints, marked: Bools, count: int) -> Bools:
    """Whether most of an item's rows in a period are marked, shaped (items, periods)."""
    place = np.unique(period, return_inverse=True)[1]
    votes = np.zeros((count, place.max() + 1))
    np.add.at(votes, (item, place), np.where(marked, 1, -1))
    return votes > 0


def _burst_length(recent: Recent, on: Bools, count: int) -> Floats:
    """The mean run of periods with a dose."""
    if recent.period is None:
        return np.ones(count)
    running = _by_period(recent.item, recent.period, on, count)
    starts = (np.diff(1 * running, axis=1, prepend=0) > 0).sum(axis=1)
    return np.asarray(np.maximum(np.rint(running.sum(axis=1) / np.maximum(starts, 1)), 1))


def _at_new_level(recent: Recent, current: Floats) -> Bools:
    """Whether `current` is a level that the window does not stand for.

    Either the dose was elsewhere for longer than a promotion lasts and has been held since, or it
    moves all the time and has drifted by clearly more than chance.
    """
    count = len(current)
    if recent.period is None:
        return np.zeros(count, dtype=bool)
    item, dose = recent.item, recent.dose
    away = ~np.isclose(dose, current[item], rtol=_SAME_PRICE)
    runs = _by_period(item, recent.period, away, count)
    periods, total = runs.shape[1], runs.cumsum(axis=1)
    longest = (total - np.maximum.accumulate(total * ~runs, axis=1)).max(axis=1)
    again = (~runs[:, 1:] & ~runs[:, :-1])[:, -max(periods // 4, 1) :]
    held = (4 * again.sum(axis=1) >= again.shape[1]) | again[:, -2:].all(axis=1)
    rows = np.bincount(item, minlength=count)
    mean = np.bincount(item, dose, count) / rows
    spread = np.sqrt(np.bincount(item, (dose - mean[item]) ** 2, count) / rows)
    # The median of a quarter strays by about twice the standard error of the mean of a year.
    drifted = abs(current - mean) > 7 * spread / np.sqrt(periods)
    differs = ~np.isclose(current, mean, rtol=_SAME_PRICE)
    return np.asarray((longest > periods / 6) & (held | drifted) & differs)

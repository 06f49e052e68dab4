"""Periods that sold out, whose outcome shows the stock and not the demand.

Demand above the stock is filled in under a censored regression (Tobin, 1958), fitted by EM.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

from causal_engine.arrays import Bools, Floats, Ints
from causal_engine.curves.adjustment.rows import ItemRows
from causal_engine.curves.causes import sample_of
from causal_engine.curves.dynamics.baseline import calendar_terms
from causal_engine.curves.dynamics.lag_models import BENDS, DoseAxis
from causal_engine.curves.dynamics.sample import straight_terms
from causal_engine.curves.dynamics.serial import series_in
from causal_engine.curves.guards import FEWEST_ROWS, Subject
from causal_engine.curves.inherited import Inherited
from causal_engine.findings import Finding, written
from causal_engine.learning.least_squares import Weighting, solve
from causal_engine.study import DoseStudy
from causal_engine.tables.headers import find_column
from causal_engine.tables.places import brief
from causal_engine.tables.values import numbers

_FEWEST, _LEAST_SHARE, _MOST_SHARE = 4, 0.03, 0.6  # rows that sold out
_PILE = 3.0  # times as many rows at the top as at any of the next values
_FAR_FROM_ZERO = 30.0  # a usual outcome at which chance never gives 0
_STEPS = 60
_CEILINGS = 20  # that stand for all of today's rows


class Demand(NamedTuple):
    """Rows with demand in place of the outcome where they sold out, and the error in that."""

    rows: ItemRows
    inherited: tuple[Inherited, ...] = ()
    findings: tuple[Finding, ...] = ()
    # Equally likely values of the curve at which one of today's rows sells out. A busy row does
    # so at less than its stock. None where the stock sets no limit to a plan.
    ceilings: Floats | None = None


def stock_of(ceilings: Sequence[Floats | None]) -> Floats | None:
    """The items' ceilings as one array, if any has some."""
    if all(own is None for own in ceilings):
        return None
    return np.array([np.full(_CEILINGS, np.inf) if own is None else own for own in ceilings])


def stock_column(study: DoseStudy, others: dict[str, Floats]) -> Floats:
    """A column that the outcome often equals, never exceeds and is usually well below."""
    y = study.y[sample_of(study)]
    for header, stock in others.items():
        met = (y == stock) & (y >= _FAR_FROM_ZERO / 3)
        if not np.any(y > stock) and _piled(met, (y < stock) & (y >= stock - 1)):
            every = numbers(find_column(study.data, header, "stock").iloc[study.rows])
            return np.where(every >= study.y, every, np.inf)
    return np.full(len(study.y), np.inf)


def _piled(at: Bools, just_below: Bools) -> bool:
    enough = at.sum() >= max(_FEWEST, _PILE * just_below.sum())
    return bool(enough and _LEAST_SHARE / 3 <= at.mean() <= _MOST_SHARE)


def _piled_at(rows: ItemRows) -> Floats:
    """For each row, the highest outcome of its item or of its store, if rows pile up there."""
    found = np.full(len(rows), np.inf)
    stores: list[Ints] = []
    if rows.units is not None and len(rows) >= 3 * FEWEST_ROWS * len(np.unique(rows.units)):
        order = np.argsort(rows.units, kind="stable")
        stores = np.split(order, np.flatnonzero(np.diff(rows.units[order])) + 1)
    for own in (np.arange(len(rows)), *stores):
        values, counts = np.unique(rows.y[own], return_counts=True)
        # Scores and small counts have a top value too, but few below it.
        if len(values) < 1.5 * FEWEST_ROWS or values[0] < 0:
            continue
        if counts[-1] >= max(_FEWEST, _LEAST_SHARE * len(own), _PILE * counts[-8:-1].max()):
            top = own[rows.y[own] == values[-1]]
            if np.ptp(rows.dose[top]) > 0 or counts.mean() < 2:
                found[own] = values[-1]
    return found


def without_empty_shelves(rows: ItemRows, subject: Subject) -> tuple[ItemRows, tuple[Finding, ...]]:
    """Leave out periods with no outcome at all, where there is otherwise plenty.

    They must come before the first sale, or have a dose that has sold at other times.
    """
    empty, timed = rows.y == 0, series_in(rows)
    if not timed or empty.all() or not empty.any() or rows.y.min() < 0:
        return rows, ()
    sold, panel = rows.take(~empty), timed.panel
    launch = np.full(panel.series.max() + 1, len(panel.axis))
    np.minimum.at(launch, panel.series[~empty], panel.period[~empty])
    later = empty & (panel.period > launch[panel.series])
    series = np.zeros(len(sold), np.intp) if sold.units is None else sold.units
    usual = np.exp(np.bincount(series, np.log(sold.y))[series] / np.bincount(series)[series])
    alike = not later.any() or sold.dose.min() <= np.median(rows.dose[later]) <= sold.dose.max()
    plain = alike and later.sum() < 0.4 * (len(sold) + later.sum()) and len(sold) >= FEWEST_ROWS
    if not plain or np.median(usual) < _FAR_FROM_ZERO or np.quantile(sold.y / usual, 0.02) < 0.2:
        return rows, ()
    message = (
        f"'{brief(subject.outcome)}' is 0 in {empty.sum():,} of the rows, and otherwise never near "
        "0. Those count as not on sale, and are left out of the curve."
    )
    return sold, (subject.finding("note", message, code="not_on_sale"),)


def with_demand(rows: ItemRows, listed: Floats, recent: Bools, subject: Subject) -> Demand:
    """`listed` is the stock that the table gives. It and `recent` are for the item's history."""
    series = series_in(rows)
    stock = np.minimum(_piled_at(rows), listed[series.rows] if series else np.inf)
    if not (sold_out := rows.y >= stock).any():
        return Demand(rows)
    caps = rows.y[sold_out]
    seen = (
        f"'{brief(subject.outcome)}' stops at {'the stock' if np.ptp(caps) else written(caps[0])} "
        f"in {sold_out.mean():.0%} of the rows, as if they sold out"
    )
    if sold_out.mean() > _MOST_SHARE or np.ptp(rows.dose[~sold_out]) == 0:
        remedy = "Add periods with enough stock, or use orders taken as the outcome."
        raise subject.refusal(f"{seen}, so demand cannot be told.", remedy, code="sold_out")
    axis = DoseAxis.of(rows.dose)
    plain = calendar_terms(series.panel) if series else np.ones(len(rows))
    terms = np.vstack([axis.terms(rows.dose), plain, straight_terms(rows)])
    groups = () if rows.units is None else (np.unique(rows.units, return_inverse=True)[1],)
    weighting = Weighting(groups=groups if groups and groups[0].max() < len(rows) / 8 else ())
    scales = (False, True) if rows.y.min() > 0 else (False,)
    fits = [_censored_fit(rows.y, sold_out, terms, weighting, logs) for logs in scales]
    best = int(np.argmax([likelihood for _, _, likelihood in fits]))
    demand, covariance, _ = fits[best]
    doses = np.linspace(axis.lowest, axis.highest, 65)
    shown = axis.terms(doses)
    within = weighting.apply(terms)
    target = weighting.apply((np.log(demand) if scales[best] else demand)[None])[0]
    slopes = solve(within @ within.T, within @ target)[: len(shown)]
    middle = terms[: len(shown)].mean(axis=1, keepdims=True)
    moved = slopes @ (terms[: len(shown)] - middle)
    if scales[best]:
        shown = (shown - middle) * demand.mean() * np.exp(slopes[0] * (shown - middle)[0])
    expected = np.exp(moved) if scales[best] else np.maximum(1 + moved / demand.mean(), 0.05)
    today = series.among(recent) if series else np.ones(len(rows), dtype=bool)
    ceilings = None
    if not _follows(stock, expected, weighting):
        ceilings = _ceilings(stock[today], (demand / expected)[today])
    message = f"{seen}. The curve is for demand, of which "
    remedy = "If there will be more, set stock to enough."
    if ceilings is None:
        message += "plans expect the stock to keep meeting as much."
        remedy = "Order stock to match the plan."
    else:
        message += "plans count only what that stock can meet."
    finding = subject.finding("warning", message, remedy, code="sold_out")
    inherited = Inherited.of(doses, shown, covariance)
    return Demand(replace(rows, y=demand), (inherited,), (finding,), ceilings)


def _follows(stock: Floats, expected: Floats, weighting: Weighting) -> bool:
    """Whether stock was clearly ordered to suit the dose, making up half of what that does."""
    if not np.isfinite(stock).all() or stock.min() <= 0:
        return False
    pair = weighting.apply(np.log([stock, expected]))
    own, demand = pair - pair.mean(axis=1, keepdims=True)
    shared, spread = own @ demand, demand @ demand
    return bool(shared > spread / 2 and shared > 3 * np.sqrt(own @ own * spread / len(own)))


def _ceilings(stock: Floats, busy: Floats) -> Floats:
    """Quantiles of stock over how `busy` a row is at any one dose, weighted by its demand."""
    busy = np.maximum(busy / busy.mean(), 1e-9)
    order = np.argsort(stock / busy)
    shares = (np.arange(_CEILINGS) + 0.5) / _CEILINGS
    rows = order[np.searchsorted(np.cumsum(busy[order]) / len(busy), shares)]
    return np.asarray(stock[rows] / busy[rows])


def _censored_fit(
    y: Floats, sold_out: Bools, terms: Floats, weighting: Weighting, logs: bool
) -> tuple[Floats, Floats, float]:
    """Expected demand, what censoring adds to the dose terms' covariance, and the likelihood."""
    seen = np.log(y) if logs else y
    terms, count = weighting.apply(terms), len(BENDS)
    gram, filled, hidden = terms @ terms.T, seen.copy(), np.zeros(len(y))
    free = max(len(y) - len(terms) - weighting.absorbed, len(y) / 3)
    # Where a dose always sells out, only this belief in a gentle curve says how far.
    belief = np.diag(np.append(1 / (2 * seen.std() * BENDS**2) ** 2, np.zeros(len(terms) - count)))
    variance = seen.var()
    for _ in range(_STEPS):
        target = weighting.apply(filled[None])[0]
        residual = target - solve(gram + variance * belief, terms @ target) @ terms
        variance = (residual @ residual + variance * hidden.sum()) / free + 1e-12 * seen.var()
        fitted, deviation = filled - residual, np.sqrt(variance)
        room = (fitted - seen)[sold_out] / deviation
        mills = np.exp(-(room**2) / 2 - log_ndtr(room)) / np.sqrt(2 * np.pi)
        filled[sold_out] = fitted[sold_out] + deviation * mills
        hidden[sold_out] = np.clip(1 - mills * (mills + room), 0, 1)
    # The filled-in rows are also less noisy than real ones, which the second step will believe.
    observed, identity = (terms * (1 - hidden)) @ terms.T, np.eye(len(terms))
    complete = solve(gram + variance * belief, identity)
    added = solve(observed + variance * belief, identity) - complete @ observed @ complete
    likelihood = log_ndtr(room).sum() - np.sum(
        ((residual**2 / variance + np.log(2 * np.pi * variance)) / 2 + logs * seen)[~sold_out]
    )
    demand = np.where(sold_out, np.exp(filled + variance * hidden / 2), y) if logs else filled
    return demand, variance * added[:count, :count], float(likelihood)

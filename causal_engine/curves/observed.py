"""The data's own rows beside the fitted curves: today's, and the points for a chart."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from causal_engine.arrays import Floats, Ints
from causal_engine.curves.dynamics.serial import series_in
from causal_engine.curves.fitted import ItemCurve
from causal_engine.curves.today import Window, regular_level
from causal_engine.findings import InputError
from causal_engine.response.history import Recent


def current_doses(curves: Sequence[ItemCurve]) -> Floats:
    """Each item's mean dose in the window; for prices, the latest regular level.

    Doses are prices if they are always above zero and, over all items, outcomes fall with them.
    """
    prices = all(curve.rows.dose.min() > 0 for curve in curves) and sum(map(_rise, curves)) < 0
    current = []
    for curve in curves:
        if (series := curve.task.series) is None:
            current.append(curve.rows.dose.mean())
        elif prices:
            rows = _within_curve(curve, np.arange(len(curve.task)))
            current.append(regular_level(series.panel.take(rows), curve.task.rows.dose[rows]))
        else:
            current.append(curve.task.rows.dose[_today(curve)].mean())
    return np.array(current)


def _rise(curve: ItemCurve) -> float:
    """The curve's slope over its rows in standard errors, capped so that no one item decides."""
    contrast = curve.adjusted.summary.slope
    error = np.sqrt(abs(contrast @ curve.shaped.covariance @ contrast)) + 1e-300
    return float(np.clip(contrast @ curve.shaped.values / error, -3, 3))


def _within_curve(curve: ItemCurve, rows: Ints) -> Ints:
    """Those of the task's rows whose dose was not left out as a typing error."""
    series = series_in(curve.rows)
    assert series is not None
    return np.compress(series.history.dose[rows] <= curve.rows.dose.max(), rows)


def _today(curve: ItemCurve) -> Ints:
    series = series_in(curve.rows)
    assert series is not None
    launched = series.history.panel.period >= series.panel.period.min()
    rows = np.flatnonzero(curve.task.recent & launched)
    return within if len(within := _within_curve(curve, rows)) else rows


def recent_rows(curves: Sequence[ItemCurve], window: Window | None, baseline: Floats) -> Recent:
    """The rows that stand for today, with the effect that their doses and earlier ones had."""
    if window is None:
        item = np.repeat(np.arange(len(curves)), [len(curve.rows) for curve in curves])
        dose, y = np.hstack([(curve.rows.dose, curve.rows.y) for curve in curves])
        return Recent("all of the rows", item, None, dose, y)
    parts = [_rows_today(curve) for curve in curves]
    item = np.repeat(np.arange(len(curves)), [part.shape[1] for part in parts])
    period, dose, y, carried = np.hstack(parts)
    effect = np.array([_outcome_today(curve) for curve in curves]) - baseline
    return Recent(window.name, item, period.astype(np.intp), dose, y, carried, effect)


def _rows_today(curve: ItemCurve) -> Floats:
    """Their periods, doses, outcomes and adstocks."""
    series, rows = series_in(curve.rows), _today(curve)
    assert series is not None
    history, dose = series.history, series.history.dose[rows]
    carried = history.adstock(rows, series.kernel) if series.kernel.adstock else dose
    return np.vstack([history.panel.period[rows], dose, curve.task.rows.y[rows], carried])


def _outcome_today(curve: ItemCurve) -> float:
    """The curve's mean over today's rows as they felt their doses.

    Where effects multiply, a dose in a busy week or a large store counts for more.
    """
    series, values = series_in(curve.rows), curve.shaped.values
    assert series is not None
    today = series.among(curve.task.recent)
    series = series.take(today)
    basis = series.basis(curve.adjusted.summary.knots)
    if not curve.multiplies:
        return float(np.mean(values @ basis * np.exp(series.offset)))
    felt = np.exp(np.log(values) @ basis)
    sizes = curve.adjusted.fitted[today] * np.exp(series.drift + series.offset) / felt
    return float(np.average(felt, weights=sizes))


def observation_table(curves: Sequence[ItemCurve], most: int) -> pd.DataFrame:
    """Partial residuals (Larsen and McCleary, 1972): the curve at a row's dose, plus its error."""
    if most < 1:
        raise InputError("Each item needs at least one point.", option="points")
    parts = [_binned(*_partial_residuals(curve), most) for curve in curves]
    table = pd.DataFrame(np.vstack(parts), columns=["dose", "outcome", "rows"])
    items = [curve.item for curve, part in zip(curves, parts, strict=True) for _ in part]
    table.insert(0, "item", pd.Series(items, dtype=object))
    return table.astype({"rows": int})


def _partial_residuals(curve: ItemCurve) -> tuple[Floats, Floats]:
    rows, series, fitted = curve.rows, series_in(curve.rows), curve.adjusted.fitted
    dose = rows.dose
    if series and series.kernel.adstock:
        dose = series.history.adstock(series.rows, series.kernel)
    on_curve = curve.shaped.values @ curve.adjusted.summary.knots.basis(dose)
    return dose, on_curve * rows.y / fitted if curve.multiplies else on_curve + rows.y - fitted


def _binned(dose: Floats, outcome: Floats, most: int) -> Floats:
    order = np.argsort(dose, kind="stable")
    group = np.arange(len(dose)) * min(most, len(dose)) // len(dose)
    counts = np.bincount(group)
    means = [np.bincount(group, values[order]) / counts for values in (dose, outcome)]
    return np.column_stack([*means, counts])

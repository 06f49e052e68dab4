"""Features whose own effects last, for which the dose's lags would otherwise take the credit."""

from dataclasses import replace

import numpy as np

from causal_engine.arrays import Floats
from causal_engine.curves.adjustment.rows import ItemRows
from causal_engine.curves.dynamics.lag_models import LagModels, Regression, added_slopes
from causal_engine.curves.dynamics.lagging import DoseHistory
from causal_engine.curves.dynamics.sample import Sample
from causal_engine.curves.dynamics.serial import Series
from causal_engine.series.carry_over import geometric

_KERNELS = np.pad(geometric([0.0, 0.7], 10), ((0, 0), (1, 0)))  # the last period, and a fading sum
_MOST = 20  # features that are tried
_CLEAR = 9.0  # a chi-square


def with_lagged_features(
    rows: ItemRows, series: Series, sample: Sample, best: LagModels, regression: Regression
) -> ItemRows:
    """The rows with the lags of each feature whose earlier values clearly move the outcome."""
    # The codes of a category with two levels serve as an amount.
    tried = [j for j, x in enumerate(rows.x.T) if not rows.categorical[j] or not np.any(x > 1)]
    if not (tried := tried[:_MOST]) or sample.lagged.lags == 1:
        return rows
    terms = _lags(rows.x[sample.chosen][:, tried], DoseHistory(sample.panel, sample.y))
    slopes, variances = added_slopes(regression, best.design(sample.lagged)[0], np.vstack(terms))
    clear = (slopes**2 > _CLEAR * variances).reshape(len(tried), -1).any(axis=1)
    for j in np.compress(clear, tried)[: len(rows) // 30]:
        lagged = _lags(rows.x[:, [j]], DoseHistory(series.panel, rows.dose))[0]
        rows = with_controls(rows, lagged.T, rows.sources[j])
    return rows


def _lags(x: Floats, history: DoseHistory) -> list[Floats]:
    """For each column, its sums under the kernels. A blank or a missing period was average."""
    earlier, terms = history.earlier(np.arange(len(x)), _KERNELS.shape[1]), []
    series = history.panel.series
    for column in x.T:
        known = np.isfinite(column)
        means = np.bincount(series, np.where(known, column, 0)) / np.bincount(series, known).clip(1)
        terms.append(_KERNELS @ np.append(np.where(known, column - means[series], 0), 0)[earlier])
    return terms


def with_controls(rows: ItemRows, controls: Floats, name: str) -> ItemRows:
    """The rows with more features: a column each, which findings call by `name`."""
    plain = np.zeros(controls.shape[1], dtype=bool)
    return replace(
        rows,
        x=np.column_stack([rows.x, controls]),
        categorical=np.append(rows.categorical, plain),
        dated=np.append(rows.dated, plain),
        sources=rows.sources + (name,) * len(plain),
    )

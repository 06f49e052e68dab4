"""Stores whose doses are in proportion to their size, as spends usually are.

The same amount then fills a small store and is lost in a large one, so a curve through the amounts
as they stand comes out too straight. Each is restated as the average store's, at the same share of
its own usual dose. The curve is then the response when all stores' doses change in proportion.
"""

from dataclasses import replace

import numpy as np

from causal_engine.arrays import Bools, Floats, Ints
from causal_engine.curves.adjustment.rows import ItemRows
from causal_engine.curves.dynamics.serial import series_in
from causal_engine.curves.guards import Subject
from causal_engine.findings import Finding
from causal_engine.tables.places import brief

_UNEQUAL = 0.15  # the standard deviation of the stores' log doses; prices differ by less
_CLOSELY = 0.75  # the least slope, and correlation, of their log doses on their log outcomes
_VARIES = 0.05  # within stores, as a share of the usual dose


def in_proportion(
    rows: ItemRows, recent: Bools, subject: Subject
) -> tuple[ItemRows, tuple[Finding, ...]]:
    """The rows with the average store's doses, if doses are about in proportion to size."""
    if not (series := series_in(rows)) or not series.panel.series.any() or rows.dose.min() < 0:
        return rows, ()
    store = series.panel.series
    dose, size = _means(store, rows.dose), _means(store, rows.y)
    if min(dose.min(), size.min()) <= 0:
        return rows, ()
    within = np.std(rows.dose / dose[store])
    (spread, shared), (_, sizes) = np.cov(np.log([dose, size]), bias=True)
    chance = within**2 * len(dose) / len(rows)
    follows = shared > _CLOSELY * max(sizes, np.sqrt(spread * sizes))
    if spread < _UNEQUAL**2 + 4 * chance or within < _VARIES or not follows:
        return rows, ()
    history = series.history
    shares = _shares(history.panel.series, history.dose, recent)
    serial = replace(series, history=replace(history, dose=history.dose / shares))
    message = (
        f"Larger stores get more '{brief(subject.dose)}', so the curve is for changing every "
        "store's by the same share."
    )
    restated = replace(rows, dose=rows.dose / shares[series.rows], serial=serial)
    return restated, (subject.finding("note", message, code="in_proportion"),)


def _means(store: Ints, values: Floats) -> Floats:
    return np.asarray(np.bincount(store, values) / np.bincount(store))


def _shares(store: Ints, dose: Floats, recent: Bools) -> Floats:
    """Each row's store's usual dose over the average store's. Today's mean dose stays as it is."""
    usual = _means(store, dose)[store]
    usual = np.where(usual > 0, usual, dose.mean())
    today = recent if dose[recent].any() else slice(None)
    return np.asarray(usual * np.mean((dose / usual)[today]) / dose[today].mean())

"""Rows of a panel that say nothing new: copies, and an item or store that is a total."""

import numpy as np
import pandas as pd

from causal_engine.arrays import Bools, Ints
from causal_engine.findings import Finding
from causal_engine.study.features import NOT_DATA
from causal_engine.study.panel import Panel
from causal_engine.study.residuals import Comparison, codes_of
from causal_engine.study.selection import Selection
from causal_engine.tables.places import name_cells

_FEWEST_SUMS = 8


def copies_in(selection: Selection, rows: Ints, panel: Panel) -> Bools:
    """Leave out exact copies among the panel's `rows`, if only they make its periods repeat."""
    copies = np.zeros(len(rows), dtype=bool)
    if 0 < panel.repeats <= len(rows) * 0.7:
        twice = np.flatnonzero(pd.Series(panel.cells).duplicated(keep=False))
        copies[twice] = selection.data.iloc[rows[twice]].duplicated()
    if not copies.any() or copies.sum() != panel.repeats:
        return copies & False
    _leave_out(selection, rows[copies], f"copy an earlier one of their {panel.axis.word}")
    return copies


def totals_in(selection: Selection, comparison: Comparison, rows: Ints, panel: Panel) -> Bools:
    """Leave out an item or a store, such as "All products", that adds up the others by period."""
    y, item = comparison.y[rows], comparison.item[rows]
    store = panel.units if comparison.units is None else comparison.units[rows]
    totals = np.zeros(len(rows), dtype=bool)
    for member, other in ((item, store), (store, item)):
        if member is None or member.max() < 2:
            continue
        cell = panel.period if other is None else codes_of(panel.period * (other.max() + 2) + other)
        whole, parts = np.bincount(cell, y)[cell], np.bincount(cell, y != 0)[cell]
        telling = parts >= 3
        adds_up = telling & (abs(2 * y - whole) <= 1e-3 * abs(y))
        matches, tried = np.bincount(member + 1, adds_up), np.bincount(member + 1, telling)
        totals |= ((matches >= _FEWEST_SUMS) & (matches > 0.9 * tried))[member + 1]
    if totals.any():
        _leave_out(selection, rows[totals], f"add up the others of their {panel.axis.word}")
    return totals


def _leave_out(selection: Selection, rows: Ints, why: str) -> None:
    marked = np.isin(np.arange(len(selection.data)), rows)
    cells = name_cells(selection.data.iloc[:, 0].rename(None), marked)
    selection.findings.append(
        Finding("note", "", f"Rows that {why} are no data: {cells}.", code="not_data")
    )
    selection.skip(marked, NOT_DATA)

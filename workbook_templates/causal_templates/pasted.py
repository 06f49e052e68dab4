"""What is left of a simulated sample among the user's data, however the sheet was edited.

Format 1 kept its sample on the Data sheet, to be pasted over, and anyone can copy Sample there.
Rows are recognised by their values, as they may since have been sorted, moved or deleted.
"""

import datetime as dt
from pathlib import Path

import numpy as np
import pandas as pd

from causal_engine.arrays import Bools, Floats
from causal_engine.findings import Finding, InputError

# Fewer cells than this in common with one simulated row can be chance.
_LEAST_CELLS = 5
# A column of Yes and No matches the sample by chance, but not this often.
_NEARLY_ALL = 0.98
# Fewer changed rows than this are someone trying the sample out.
_LEAST_PASTE = 10
_EXCEL_EPOCH = pd.Timestamp("1899-12-30")

SIMULATED = Finding(
    "note",
    "Data",
    "This is the template's simulated data.",
    "Put your own on the Data sheet.",
    code="simulated",
)


def first_sample(kind: str) -> pd.DataFrame | None:
    """The sample that a workbook of format 1 had on its Data sheet."""
    path = Path(__file__).with_name("format_1") / f"{kind}.csv.gz"
    if not path.exists():
        return None
    frame = pd.read_csv(path)
    return frame.astype({"Week": "datetime64[ns]"}) if "Week" in frame else frame


def without_sample(
    data: pd.DataFrame, sample: pd.DataFrame
) -> tuple[pd.DataFrame, tuple[Finding, ...]]:
    """The user's own rows and columns, and a note if simulated ones were mixed in with them."""
    matched = _matched(data, sample)
    if not matched.any():
        return data, ()
    filled, counts = data.notna().to_numpy(), matched.sum(axis=1)
    width = sample.shape[1]
    # Some of the sample's columns may have been deleted since.
    bare = (counts >= min(_LEAST_CELLS, width)) & (counts == filled.sum(axis=1))
    whole = (counts >= width) | (bare & _beyond_chance(bare))
    own = ~whole & filled.any(axis=1)
    tried_out = own.sum() < _LEAST_PASTE and (counts[own] >= width - 2).all()
    if whole.any() and (not own.any() or (tried_out and data.columns[0] in sample)):
        return data, (SIMULATED,)
    simulated = _simulated_columns(data, sample, matched[own], filled[own])
    lone_column = simulated.any() and (~simulated).sum() < 2
    if lone_column and not whole.any():
        return data, (SIMULATED,)
    edited = own & (matched[:, ~simulated].sum(axis=1) >= max(width - 1, _LEAST_CELLS))
    if lone_column or _beyond_chance(edited):
        raise InputError(
            "Data has rows that are partly the simulated sample, so it is unclear which are yours.",
            "Clear the Data sheet and paste your table at A1, headers first.",
            option="data",
        )
    if whole.any():
        # A sample that was pasted beside the user's narrower table is gone with its columns.
        simulated |= ~filled[own].any(axis=0)
    kept = data.loc[~whole & ~(edited & whole.any()), ~simulated]
    parts = zip(np.subtract(data.shape, kept.shape), ("rows", "columns"), strict=True)
    if not (left := " and ".join(f"{count:,} {noun}" for count, noun in parts if count)):
        return data, ()
    message = f"Some of the sample was still beside your data ({left}), and is left out."
    return kept, (Finding("note", "Data", message, code="sample_left_out"),)


def _beyond_chance(rows: Bools) -> bool:
    """A table with the sample's own labels and ranges nearly matches it once in some thousands."""
    return bool(rows.sum() >= max(_LEAST_PASTE, (1 - _NEARLY_ALL) * len(rows)))


def _simulated_columns(
    data: pd.DataFrame, sample: pd.DataFrame, matched: Bools, filled: Bools
) -> Bools:
    """The columns that a narrower paste did not reach."""
    # Below the sample's last row they are blank.
    found = matched.sum(axis=0) >= np.maximum(_NEARLY_ALL * filled.sum(axis=0), 1)
    found &= data.columns.isin(sample.columns)
    # The user's own table may number its customers or weeks just as the sample does.
    if not (found[data.columns == sample.columns[-1]].any() or found.sum() >= 3):
        return np.zeros(len(found), dtype=bool)
    found[0] = found[:2].all()
    return np.asarray(found)


def _matched(data: pd.DataFrame, sample: pd.DataFrame) -> Bools:
    """Which cells of each row are in the simulated row that it is most like."""
    known = pd.Index(pd.unique(np.concatenate([_stored(cells) for _, cells in sample.items()])))
    ours, theirs = _codes(sample, known), _codes(data, known)
    # Rows are looked up by the two columns that best tell the simulated ones apart.
    keys = np.argsort(-sample.nunique().to_numpy(), kind="stable")[:2]
    alike = (theirs >= 0).sum(axis=1) >= min(_LEAST_CELLS, sample.shape[1])
    matched = np.zeros(data.shape, dtype=bool)
    # Of two rows that are as alike, the one that is so under the sample's own headers.
    weights = 1 + data.columns.isin(sample.columns) / (1 + data.shape[1])
    for key in {*keys.tolist(), sample.shape[1] - 1}:
        looked_at = alike[:, None] | (data.columns == sample.columns[key])
        rows, columns = np.nonzero(looked_at & np.isin(theirs, ours[:, key]))
        pairs = pd.DataFrame({"row": rows, "code": theirs[rows, columns]}).merge(
            pd.DataFrame({"twin": np.arange(len(ours)), "code": ours[:, key]})
        )
        rows, twins = pairs["row"].to_numpy(), pairs["twin"].to_numpy()
        found = _in_order(theirs[rows], ours[twins])
        better = np.flatnonzero(found @ weights > matched[rows] @ weights)
        best_last = better[np.argsort(found[better] @ weights, kind="stable")]
        matched[rows[best_last]] = found[best_last]
    return matched


def _in_order(theirs: Floats, ours: Floats) -> Bools:
    """Which of their cells are among ours in the same row, each of ours counting once."""
    found, rows = np.zeros(theirs.shape, dtype=bool), np.arange(len(theirs))
    for place, cells in enumerate(ours.T):
        same = (theirs == cells[:, None]) & ~found
        # Of equal cells, the one nearest to the sample's own column.
        nearest = np.argmax(same / (1 + np.abs(np.arange(theirs.shape[1]) - place)), axis=1)
        found[rows, nearest] |= same[rows, nearest]
    return found


def _codes(table: pd.DataFrame, known: pd.Index) -> Floats:
    """Each cell's place among the `known` values; -1 for any other."""
    columns = []
    for _, cells in table.items():
        codes, values = pd.factorize(cells)
        columns.append(np.append(known.get_indexer(pd.Index(_stored(values))), -1)[codes])
    return np.column_stack(columns)


def _stored(cells: pd.Series | pd.Index) -> np.ndarray:
    """Cells as Excel stores them: under pasted data, dates and numbers can pass for each other."""
    values = cells.to_numpy(dtype=object if cells.dtype.kind == "O" else None, copy=True)
    if values.dtype.kind == "M":
        return _serials(values)
    if values.dtype.kind == "O":
        dated = np.array([isinstance(cell, dt.date) for cell in values], dtype=bool)
        values[dated] = _serials(values[dated])
    return values.astype(object)


def _serials(dates: np.ndarray) -> np.ndarray:
    days = (pd.DatetimeIndex(dates) - _EXCEL_EPOCH) / pd.Timedelta(days=1)
    return np.asarray(days).round(4).astype(object)

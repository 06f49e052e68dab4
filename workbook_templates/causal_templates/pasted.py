"""What is left of the sample after shorter or narrower data is pasted over it."""

import datetime as dt

import numpy as np
import pandas as pd

from causal_engine.arrays import Bools
from causal_engine.findings import Finding

# A column of Yes and No matches the sample by chance, but not this often.
_NEARLY_ALL = 0.98
# Fewer changed rows than this are someone trying the sample out.
_LEAST_PASTE = 10
_EXCEL_EPOCH = pd.Timestamp("1899-12-30")

SIMULATED = Finding(
    "note", "Data", "This is the template's simulated data.", "Paste your own over it."
)


def without_sample(
    data: pd.DataFrame, sample: pd.DataFrame
) -> tuple[pd.DataFrame, tuple[Finding, ...]]:
    """The user's own rows and columns, and a note if simulated ones were mixed in with them."""
    rows, columns = np.minimum(data.shape, sample.shape).tolist()
    same = np.column_stack(
        [_same(data.iloc[:rows, at], sample.iloc[:rows, at]) for at in range(columns)]
    )
    changed = np.flatnonzero(~same.all(axis=1))
    headed_alike = data.columns[:columns] == sample.columns[:columns]
    if not len(changed) or (len(changed) < min(_LEAST_PASTE, rows) and headed_alike.all()):
        return data, (SIMULATED,) if len(data) <= len(sample) else ()
    end = int(changed[-1]) + 1
    untouched = headed_alike & (same[:end].mean(axis=0) >= _NEARLY_ALL)
    # A paste starts at the left and changes nearly every row down to its end; edits do not.
    if len(changed) < _NEARLY_ALL * end or untouched[:2].all():
        return data, ()
    width = data.shape[1]
    if width <= sample.shape[1]:
        width = int(np.flatnonzero(~untouched)[-1]) + 1
    own = data.iloc[: end if len(data) <= len(sample) else None, :width]
    parts = zip(np.subtract(data.shape, own.shape), ("rows", "columns"), strict=True)
    if not (left := " and ".join(f"{count:,} {noun}" for count, noun in parts if count)):
        return data, ()
    message = f"Some of the sample was still beside your data ({left}), and is left out."
    return own, (Finding("note", "Data", message),)


def _same(cells: pd.Series, sample: pd.Series) -> Bools:
    return np.asarray(_stored(cells) == _stored(sample), dtype=bool)


def _stored(cells: pd.Series) -> np.ndarray:
    """Cells as Excel stores them: under pasted data, dates and numbers can pass for each other."""
    values = [
        round((pd.Timestamp(cell) - _EXCEL_EPOCH) / pd.Timedelta(days=1), 4)
        if isinstance(cell, dt.date) and pd.notna(cell)
        else cell
        for cell in cells.tolist()
    ]
    return np.array(values, dtype=object)

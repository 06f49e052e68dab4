"""What is left of the sample after shorter or narrower data is pasted over it."""

import datetime as dt

import numpy as np
import pandas as pd

from causal_engine.arrays import Bools
from causal_engine.findings import Finding, InputError

# A column of Yes and No matches the sample by chance, but not this often.
_NEARLY_ALL = 0.98
# Fewer changed rows than this are someone trying the sample out.
_LEAST_PASTE = 10
# Pasted offers or yes/no outcomes differ from the sample in at least this share of their rows.
_LEAST_CHANGED = 0.2
_EXCEL_EPOCH = pd.Timestamp("1899-12-30")

LEFT_OUT = "Some of the sample was still beside your data"
SIMULATED = Finding(
    "note", "Data", "This is the template's simulated data.", "Paste your own over it."
)
_MIXED = Finding(
    "warning",
    "Data",
    "Most of this data is still the template's simulated sample.",
    "Clear the Data sheet and paste your table at A1, headers first.",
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
    # A paste changes nearly every row down to its end; edits do not.
    is_paste = len(changed) >= _NEARLY_ALL * end
    if not is_paste and len(changed) >= _LEAST_CHANGED * end and rows - end >= _LEAST_PASTE:
        raise InputError(
            f"Data has changes down to row {end + 1:,} and the simulated sample below, "
            "so it is unclear where your own rows end.",
            "Clear the Data sheet and paste your table at A1, headers first.",
        )
    if not is_paste or (untouched[:2].all() and end == len(data) <= len(sample)):
        return data, (_MIXED,) if same.mean() > 0.5 else ()
    # The user's first column may count customers or weeks just as the sample's does.
    untouched[0] = untouched[:2].all()
    own = data.iloc[
        : end if len(data) <= len(sample) else None,
        np.flatnonzero(np.append(~untouched, np.ones(data.shape[1] - columns, dtype=bool))),
    ]
    parts = zip(np.subtract(data.shape, own.shape), ("rows", "columns"), strict=True)
    if not (left := " and ".join(f"{count:,} {noun}" for count, noun in parts if count)):
        return data, ()
    message = f"{LEFT_OUT} ({left}), and is left out."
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

"""What is left of the sample after shorter or narrower data is pasted over it."""

import numpy as np
import pandas as pd

from causal_engine.arrays import Bools
from causal_engine.findings import Finding

# A column of Yes and No matches the sample by chance, but not this often.
_NEARLY_ALL = 0.98
# Fewer changed rows than this are someone trying the sample out.
_LEAST_PASTE = 10

SIMULATED = Finding(
    "note", "Data", "This is the template's simulated data.", "Paste your own over it."
)


def without_sample(
    data: pd.DataFrame, sample: pd.DataFrame
) -> tuple[pd.DataFrame, tuple[Finding, ...]]:
    """The user's own rows and columns, and a note if simulated ones were mixed in with them."""
    rows, columns = (min(sizes) for sizes in zip(data.shape, sample.shape, strict=True))
    if rows < len(sample):
        return data, ()
    same = np.column_stack(
        [_same(data.iloc[:rows, at], sample.iloc[:, at]) for at in range(columns)]
    )
    changed = np.flatnonzero(~same.all(axis=1))
    if len(changed) < _LEAST_PASTE:
        return data, (SIMULATED,)
    end = changed[-1] + 1
    untouched = same[:end].mean(axis=0) >= _NEARLY_ALL
    # A paste starts at the top left and changes nearly every row; an edit does neither.
    if len(changed) < _NEARLY_ALL * end or _only_edited(data, sample, untouched):
        return data, ()
    width = data.shape[1]
    if width == sample.shape[1]:
        width = int(np.flatnonzero(~untouched)[-1]) + 1
    own = data.iloc[: end if len(data) == len(sample) else None, :width]
    parts = zip(np.subtract(data.shape, own.shape), ("rows", "columns"), strict=True)
    if not (left := " and ".join(f"{count:,} {noun}" for count, noun in parts if count)):
        return data, ()
    message = f"The sample's simulated data was still beside yours ({left}), and is left out."
    return own, (Finding("note", "Data", message),)


def _only_edited(data: pd.DataFrame, sample: pd.DataFrame, untouched: Bools) -> bool:
    """Whether the rows are still the sample's, perhaps with a column changed throughout."""
    return bool(
        untouched.all() or (untouched[0] and data.columns[0] == sample.columns[0] and untouched[1])
    )


def _same(cells: pd.Series, sample: pd.Series) -> Bools:
    if sample.dtype.kind == "M":
        # A date under other data may come back as a date or as Excel's number for it.
        serials = (sample - pd.Timestamp("1899-12-30")).dt.days
        days = [getattr(cell, "toordinal", lambda: None)() for cell in cells]
        return _same(cells, serials) | (np.array(days) == [day.toordinal() for day in sample])
    return np.asarray(cells.to_numpy(dtype=object) == sample.to_numpy(dtype=object), dtype=bool)

"""Tables laid out for the eye: headers in two rows, and labels written once for a block of rows."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from causal_engine.arrays import Bools, Ints
from causal_engine.tables.headers import JOINT
from causal_engine.tables.values import is_value, is_whole, kind, label_name

_UNNAMED = re.compile(r"Unnamed: \d+(?:_level_\d+)?|Column [A-Z]{1,3}")  # by pandas, and by us
_DIGIT = re.compile(r"\d")
_DITTOS = ('"', "''", "“", "”", "„", "″", "〃", '-"-', "ditto", "Ditto", "idem", "dito", "同上")
_TOP = 200  # rows; a table that has ditto marks shows some among these
_YEAR = re.compile(r"20[0-4]\d")


def joined_headers(upper: Sequence[str], lower: Sequence[str]) -> list[str]:
    """Two rows of headers as one. An upper one also stands for the blanks to its right.

    >>> joined_headers(["Offer", "Sales", "", ""], ["", "Before", "After", ""])
    ['Offer', 'Sales/Before', 'Sales/After', '']
    """
    joined, group = [], ""
    for above, below in zip(upper, lower, strict=True):
        group = (above or group) if below else ""
        joined.append(f"{group}{JOINT}{below}" if group and group != below else below or above)
    return joined


def as_one_table(frame: pd.DataFrame) -> pd.DataFrame:
    """The table with one row of headers, where pandas has left it two."""
    if frame.columns.nlevels == 2:
        upper, lower = (list(map(_header, frame.columns.get_level_values(k))) for k in (0, 1))
        return frame.set_axis(joined_headers(upper, lower), axis=1)
    upper = list(map(_header, frame.columns))
    if all(upper[1:]) or len(frame) < 3:
        return frame
    if not is_second_row(upper, lower := list(map(_header, frame.iloc[0]))):
        return frame
    # The row stays, emptied, so that results still line up with the rows that were given.
    body = frame.where(np.broadcast_to(np.arange(len(frame))[:, None] > 0, frame.shape))
    return body.set_axis(joined_headers(upper, lower), axis=1)


def is_second_row(upper: Sequence[str], lower: Sequence[str]) -> bool:
    """Whether the row under a row of headers holds more of them, and no data."""
    figures = [text for text in lower if _DIGIT.search(text) and is_value(text)]
    years = all(map(_YEAR.fullmatch, figures)) and not all(lower)
    return spans(upper, lower) and (not figures or years)


def spans(upper: Sequence[str], lower: Sequence[str]) -> bool:
    """Whether some upper header stands over two or more lower ones."""
    return any(
        upper[k] and lower[k] and lower[k + 1] and upper[k + 1] in ("", upper[k])
        for k in range(len(upper) - 1)
    )


def filled_down(frame: pd.DataFrame, real: Bools) -> pd.DataFrame:
    """A copy in which the outline at the left of the table has its labels in every `real` row.

    Pivot tables are laid out so, and merged cells arrive so in a formula. A ditto mark, in any
    column, stands for the cell above.

    >>> table = pd.DataFrame({"region": ["N", None, "S", None], "n": [1, 2, 3, 4]})
    >>> filled_down(table, np.ones(4, dtype=bool)).region.tolist()
    ['N', 'N', 'S', 'S']
    """
    frame = frame.copy(deep=False)
    for place in np.flatnonzero([dtype.kind == "O" for dtype in frame.dtypes]).tolist():
        if (column := frame.iloc[:, place]).iloc[:_TOP].isin(_DITTOS).any():
            rows = np.flatnonzero(real)
            starts = ~column.isin(_DITTOS).to_numpy()[rows] | (np.arange(len(rows)) == 0)
            frame.isetitem(place, filled(column, rows, starts).infer_objects().array)
    if frame.shape[1] < 2 or not frame.iloc[:, 0].hasnans:
        return frame
    # A block's label may stand on a row of its own, beside the block's subtotal.
    has_label = frame.iloc[:, 0].notna().to_numpy()
    rows = np.flatnonzero(real | (has_label & np.append((real & ~has_label)[1:], False)))
    outer = np.arange(len(rows)) == 0
    for place in range(frame.shape[1] - 1):
        column = frame.iloc[:, place]
        if (starts := block_starts(column, rows, outer)) is None or _may_be_amounts(column):
            break
        frame.isetitem(place, filled(column, rows, starts).array)
        outer |= starts
    return frame


def block_starts(column: pd.Series, rows: Ints, outer: Bools | None = None) -> Bools | None:
    """Which of `rows` hold a label, if the column has one only where it changes.

    A label is written again for each block of the columns to the left, which start at `outer`.
    """
    starts = column.notna().to_numpy()[rows]
    outer = np.arange(len(rows)) == 0 if outer is None else outer
    if len(rows) < 4 or starts.mean() > 0.6 or not starts[outer].all():
        return None
    labels = pd.factorize(column.array.take(rows[starts]))[0]
    return starts if np.all((np.diff(labels) != 0) | outer[starts][1:]) else None


def filled(column: pd.Series, rows: Ints, starts: Bools) -> pd.Series:
    """The column with each of `rows` holding the label of its block."""
    source = np.arange(len(column))
    source[rows] = rows[starts][np.cumsum(starts) - 1]
    return column.take(source).set_axis(column.index)


def _may_be_amounts(column: pd.Series) -> bool:
    """Spend with gaps looks like an outline too, but does not rise as store numbers do."""
    if kind(column) != "number":
        return False
    values = pd.to_numeric(column, errors="coerce").dropna().to_numpy(float)
    return len(values) < 4 or not is_whole(values) or np.diff(values).min() < 0


def _header(cell: object) -> str:
    name = label_name(cell)
    return "" if name is None or _UNNAMED.fullmatch(str(name)) else str(name)

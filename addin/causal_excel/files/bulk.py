"""A long text file through pandas' parser, which makes no Python object for each number.

Only a regular file is read so. At any doubt it is left to the row-by-row reader, which has the
messages.
"""

import re
from collections.abc import Collection, Iterable
from typing import Any, TextIO

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from causal_engine.tables.calendar import DATE_TYPE, with_iso_dates
from causal_engine.tables.headers import loose
from causal_engine.tables.spellings import plain_numbers
from causal_excel.cells import Grid, Origin, to_grid
from causal_excel.cells.frames import frame_of
from causal_excel.cells.layout import header_end, header_row, header_texts
from causal_excel.files.text import unguarded

SAMPLE_ROWS = 2_000


def read_in_bulk(
    content: bytes,
    stream: TextIO,
    separator: str,
    top: Grid,
    wanted: Iterable[object],
    verbatim: Collection[str],
) -> pd.DataFrame | None:
    """The table as `to_frame` would give it, but for its plain numbers and ISO dates.

    `top` is the first rows.
    """
    top = to_grid(top)
    if (header := header_row(top, wanted)) is None:
        return None
    headers, first = header_texts(top, header), header_end(top, header) + 1
    as_text = [k for k, name in enumerate(headers) if loose(name) in verbatim]
    columns = _columns(content, stream, separator, top, first, as_text)
    return frame_of(headers, columns, first, Origin()) if columns else None


def _columns(
    content: bytes, stream: TextIO, separator: str, top: Grid, first: int, as_text: list[int]
) -> list[NDArray[Any]] | None:
    sample = pd.DataFrame([[cell or None for cell in row] for row in top[first:]], dtype=object)
    numeric = {k for k in range(sample.shape[1]) if k not in as_text and _is_plain(sample[k])}
    # Further down, 007, +44 or 12E3 would become a number unnoticed, and 1.234 a small one.
    shows_point = any("." in "".join(sample[k].dropna()) for k in numeric)
    thousands = b"" if shows_point else rb"|-?\d{1,3}\.\d{3}(?!\d)"
    code = re.escape(separator.encode()) + rb" *(?:0\d|\+|\d+[eE]\d" + thousands + b")"
    if b"\0" in content or re.search(code, content.replace(b"\n", separator.encode())):
        return None
    try:
        body = pd.read_csv(
            stream,
            sep=separator,
            header=None,
            skiprows=first,
            dtype={k: float if k in numeric else object for k in range(sample.shape[1])},
            keep_default_na=False,
            na_values=[""],
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except ValueError:
        return None
    lines = content.count(b"\n") + (not content.endswith(b"\n"))
    if body.shape != (lines - first, sample.shape[1]) or (body[list(numeric)].abs() >= 1e15).any(
        axis=None
    ):
        return None
    body = body.loc[: body.last_valid_index()]
    # An order log's timestamps nearly all differ, so as text they would each be looked at.
    dated = with_iso_dates(body.drop(columns=as_text)).select_dtypes("datetime")
    for k, column in dated.items():
        # pandas also takes "2024" and "today" for a day.
        if min(map(len, body[k].dropna().tolist())) >= len("2024-01-31"):
            body[k] = column.to_numpy(DATE_TYPE)
    guarded = b"'" in content or b"=" in content
    return [
        _texts(column, guarded) if column.dtype == object else column.to_numpy()
        for _, column in body.items()
    ]


def _is_plain(column: pd.Series) -> bool:
    """A few values with decimals may be products, of which 1.1 and 1.10 are two."""
    numbers = plain_numbers(column)
    return numbers is not None and (column.nunique() > 100 or "." not in "".join(column.dropna()))


def _texts(column: pd.Series, guarded: bool) -> NDArray[Any]:
    if column.isna().all():
        return np.full(len(column), np.nan)
    column = column.map(unguarded, na_action="ignore") if guarded else column
    return np.where(column.isna(), np.array(None), column.to_numpy(dtype=object))

"""A worksheet that takes a long table at once.

XlsxWriter stores and writes each cell on its own, which was most of a Run on 64,000 customers.
Here each distinct value of a column becomes XML once.
"""

import datetime as dt
import math
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

import numpy as np
import pandas as pd
from xlsxwriter.worksheet import Worksheet

EXACT_WHOLE = 10**15  # Excel keeps 15 digits, so a longer ID is written as text
_LONGEST_TEXT = 32_767
_ROWS_AT_ONCE = 50_000
# Excel counts a 29 February 1900, which never was. From then on its dates are days since this one.
_DAY_ZERO, _MARCH_1900 = np.datetime64("1899-12-30"), np.datetime64("1900-03-01")
_HIDDEN = ' hidden="1"'


class Sheet(Worksheet):  # type: ignore[misc]
    """An ordinary worksheet, with `append_rows`."""

    _tail: tuple[int, list[np.ndarray]] | None = None
    _hidden: frozenset[int] = frozenset()

    def hide_rows(self, rows: Iterable[int]) -> None:
        """Hide some of the appended rows, counted from the sheet's first as 0."""
        self._hidden = frozenset(row + 1 for row in rows)

    def append_rows(
        self, top: int, columns: Sequence[pd.Series], formats: Sequence[Any], dated: Any = None
    ) -> None:
        """Fill from column A and row `top` down, below all other cells.

        Dates take the format `dated`, if there is one, in place of their column's.
        """
        cells = [self._cells(*pair, dated) for pair in zip(columns, formats, strict=True)]
        self._tail = top, cells
        self._check_dimensions(top + max(len(cells[0]), 1) - 1, len(cells) - 1)

    def _cells(self, column: pd.Series, look: Any, dated: Any) -> np.ndarray:
        if (
            column.dtype.kind == "M"
            and (moments := column.dt.tz_localize(None)).min() >= _MARCH_1900
        ):
            days = (moments - _DAY_ZERO) / np.timedelta64(1, "D") - 1462 * self.date_1904
            return self._cells(days, dated or look, None)
        values = column.tolist() if column.dtype.kind == "O" else None
        if values and bool in set(map(type, values)):
            # True and 1 would count as one value.
            codes = np.arange(len(values))
        else:
            codes, distinct = pd.factorize(column)
            values = distinct.tolist()
        start = f'<c s="{look._get_xf_index()}"'
        day = f'<c s="{dated._get_xf_index()}"' if dated else start
        if column.dtype == float and np.isfinite(values).all():
            xml = [f"{start}><v>{value!r}</v></c>" for value in values]
        else:
            xml = [self._cell(value, start, day) for value in values]
        return np.array([*xml, f"{start}/>"], dtype=object)[codes]

    def _cell(self, value: Any, start: str, day: str) -> str:
        if type(value) is float:
            return f"{start}><v>{value!r}</v></c>" if math.isfinite(value) else f"{start}/>"
        if isinstance(value, np.number | np.bool_):
            return self._cell(value.item(), start, day)
        if isinstance(value, bool):
            return f'{start} t="b"><v>{value:d}</v></c>'
        if isinstance(value, int) and abs(value) < EXACT_WHOLE:
            return f"{start}><v>{value}</v></c>"
        if pd.isna(value) or value == "":
            return f"{start}/>"
        if isinstance(value, dt.date) and value.year >= 1900:
            moment = pd.Timestamp(value).tz_localize(None).to_pydatetime(warn=False)
            return f"{day}><v>{self._convert_date_time(moment)!r}</v></c>"
        text = str(value)[:_LONGEST_TEXT]
        if text.startswith("<r>") and text.endswith("</r>"):
            # Some releases of XlsxWriter would copy this into the file as markup.
            text = "".join(filter(str.isprintable, text))
            return f'{start} t="inlineStr"><is><t>{escape(text)}</t></is></c>'
        return f'{start} t="s"><v>{self.str_table._get_shared_string_index(text)}</v></c>'

    def _write_rows(self) -> None:
        if self._tail is None:
            super()._write_rows()
            return
        top, cells = self._tail
        self.dim_rowmax = top - 1
        super()._write_rows()
        for first in range(0, len(cells[0]), _ROWS_AT_ONCE):
            block = zip(*(column[first : first + _ROWS_AT_ONCE] for column in cells), strict=True)
            rows = enumerate(map("".join, block), top + first + 1)
            self.fh.write(
                "".join([f'<row r="{n}"{_HIDDEN * (n in self._hidden)}>{c}</row>' for n, c in rows])
            )

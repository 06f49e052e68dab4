"""A column as the groups into which its repeating values put the rows."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from causal_engine.arrays import Floats, Ints
from causal_engine.findings import InputError
from causal_engine.study.features import days
from causal_engine.study.periods import coded_period, numbered_labels
from causal_engine.tables.values import is_whole, kind, labels, numbers

_MOST_SPELT = 5_000  # Matching the spellings of more labels than this takes too long.
_SAMPLE = 5_000  # rows, which spare most measurements a look at the rest
_FEWEST_CODES, _ROWS_EACH = 13, 5  # for codes with decimals; fewer are a list of prices or rates


@dataclass(frozen=True, eq=False)
class Grouping:
    """The groups of one column, for every row of the table."""

    header: str
    holds: Literal["label", "number", "date"]
    codes: Ints  # from 0; -1 where the cell is blank, or the row not in use
    values: Floats | None  # for each group, in rising order: its number or day, if it has one

    @property
    def count(self) -> int:
        """The number of groups."""
        return int(self.codes.max()) + 1


def grouping_of(column: pd.Series, rows: Ints, *, as_labels: bool = False) -> Grouping | None:
    """The groups among these rows, which are in rising order.

    There are none for measurements, nor for text that never repeats.
    """
    header, codes = str(column.name), np.full(len(column), -1, dtype=np.intp)
    top = rows[:: len(rows) // _SAMPLE + 1]
    if column.dtype.kind == "f" and not as_labels and _are_measured(numbers(column)[top]):
        return None
    cells = column if len(rows) == len(column) else column.iloc[rows]
    with suppress(InputError):  # A column that nobody named may hold anything.
        period = coded_period(cells)
        holds = "date" if period else kind(cells)
        if holds != "text" and (holds == "date" or not as_labels):
            values = np.floor(days(cells, period)) if holds == "date" else numbers(cells)
            if _are_measured(values):
                return None
            codes[rows], levels = pd.factorize(values, sort=True)
            return Grouping(header, holds, codes, levels)
    with suppress(InputError, TypeError):
        codes[rows], texts = pd.factorize(cells)
        if len(texts) == len(rows):
            return None
        if len(texts) > _MOST_SPELT:
            return Grouping(header, "label", codes, None)
        if (counted := numbered_labels(cells)) is not None:
            codes[rows], levels = pd.factorize(counted, sort=True)
            return Grouping(header, "label", codes, levels)
        codes[rows] = labels(cells)[0]
        return Grouping(header, "label", codes, None)
    return None


def _are_measured(values: Floats) -> bool:
    """Whether numbers have decimals, and do not repeat as codes such as 101.2 do."""
    if is_whole(values):
        return False
    known = values[~np.isnan(values)]
    return not _FEWEST_CODES <= len(pd.unique(known)) <= len(known) / _ROWS_EACH

"""Which columns of a range hold dates. Value2 gives them as plain numbers."""

from collections.abc import Iterable, Sequence
from datetime import date
from decimal import Decimal
from itertools import zip_longest


def date_columns(rows: Iterable[Sequence[object]]) -> tuple[int, ...]:
    """The columns, from 0, with more dates than numbers in a few rows read through Range.Value.

    One date is not enough, as it may be part of a title above the table.

    >>> today = date(2024, 5, 1)
    >>> date_columns([(None, today), ("Day", "Sales"), (today, 3.0), (today, 4.0)])
    (0,)
    """
    return tuple(
        column
        for column, cells in enumerate(zip_longest(*rows))
        if sum(isinstance(cell, date) - isinstance(cell, float | Decimal) for cell in cells) > 0
    )

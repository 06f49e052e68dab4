"""Periods written as codes (202301, 2023-Q1) or counted (1, 2, 3), which have seasons too."""

import re
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from causal_engine.arrays import Floats
from causal_engine.study.identifiers import counts_periods, period_named
from causal_engine.tables.distinct import distinct, is_placeholder
from causal_engine.tables.headers import fold

YEAR = 365.2425
WEEK, MONTH, QUARTER, FOUR_WEEKS = 7.0, YEAR / 12, YEAR / 4, 28.0
_DAYS = {"day": 1.0, "week": WEEK, "month": MONTH, "quarter": QUARTER}
_MARKS = {"w": WEEK, "wk": WEEK, "kw": WEEK, "cw": WEEK, "m": MONTH, "q": QUARTER} | _DAYS
_LAST = {QUARTER: 4, MONTH: 12, FOUR_WEEKS: 13, WEEK: 53}
_FORMS = tuple(
    re.compile(form.format(year=r"(?:fy ?)?(?P<year>(?:19|20)\d\d)", mark="(?P<mark>[a-z]*) ?"))
    for form in (
        r"{year}[-/_ ]*{mark}(?P<number>\d\d?)",
        r"{mark}(?P<number>\d\d?)[-/_, ]+{year}",
    )
)
_EPOCH = date(1970, 1, 1)
_MOSTLY = 0.8
_MOST_CODES = 5_000  # a century of weeks


@dataclass(frozen=True)
class _Code:
    year: int
    number: int
    mark: str

    def start(self, length: float) -> int:
        """The period's first day, from 1970. Weeks run on, as not all calendars are ISO's."""
        if length in (WEEK, FOUR_WEEKS):
            first = (date.fromisocalendar(self.year, 1, 1) - _EPOCH).days
            return first + int(length) * (self.number - 1)
        return (date(self.year, 1 + round(length / MONTH) * (self.number - 1), 1) - _EPOCH).days

    def fits(self, length: float) -> bool:
        # Some databases call the days before the first Monday week 0.
        return (length != WEEK) <= self.number <= _LAST[length]


def _code(value: object) -> _Code | None:
    text = fold(value)
    match = _FORMS[0].fullmatch(text) or _FORMS[1].fullmatch(text)
    return _Code(int(match["year"]), int(match["number"]), match["mark"]) if match else None


def coded_period(column: pd.Series) -> float:
    """The days in a period, if the column holds a year and a period's number; otherwise 0.

    >>> coded_period(pd.Series([202301, 202302], name="Week"))
    7.0
    >>> coded_period(pd.Series([202301, 202302], name="Income"))
    0.0
    """
    header = str(column.name)
    if column.dtype.kind == "M" or not counts_periods(header):
        return 0.0
    values = [value for value in distinct(column).values[:_MOST_CODES] if not is_placeholder(value)]
    codes = [code for code in map(_code, values) if code]
    # A few typing errors do not make it something else: `period_starts` names them.
    if len(codes) <= _MOSTLY * len(values):
        return 0.0
    named = _MARKS.get(max(code.mark for code in codes)) or _DAYS.get(period_named(header), 0.0)
    if named in _LAST:
        return named if sum(code.fits(named) for code in codes) > _MOSTLY * len(values) else 0.0
    lengths = (MONTH, FOUR_WEEKS, WEEK)
    return next((length for length in lengths if all(code.fits(length) for code in codes)), 0.0)


def period_starts(column: pd.Series, length: float) -> Floats:
    """A column of period codes as days since 1970."""
    found = distinct(column)
    codes = map(_code, found.values)
    starts = [code.start(length) if code and code.fits(length) else np.nan for code in codes]
    stray = [
        int(k) for k in np.flatnonzero(np.isnan(starts)) if not is_placeholder(found.values[k])
    ]
    if stray:
        raise found.refusal(stray, "which is not a period", "Write it like 202401 or clear it.")
    return found.spread(starts, np.nan, float)


def counted_period(header: str, values: Floats) -> float:
    """The days in a period, if the numbers count periods through a year or more; otherwise 0."""
    length, known = _DAYS.get(period_named(header), 0.0), values[~np.isnan(values)]
    if not length or not len(known) or np.any(known != np.floor(known)):
        return 0.0
    return length if (np.ptp(known) + 1) * length >= 52 * WEEK else 0.0

"""Periods written as codes (202301, 2023-Q1) or counted (1, 2, 3), which have seasons too."""

import re
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from causal_engine.arrays import Floats
from causal_engine.tables.distinct import distinct, is_placeholder
from causal_engine.tables.headers import fold

YEAR = 365.2425
WEEK, MONTH, QUARTER, FOUR_WEEKS = 7.0, YEAR / 12, YEAR / 4, 28.0
_MARKS = dict.fromkeys(("w", "wk", "kw", "cw", "week"), WEEK) | {"m": MONTH, "q": QUARTER}
_LAST = {QUARTER: 4, MONTH: 12, FOUR_WEEKS: 13, WEEK: 53}
_FORMS = tuple(
    re.compile(
        form.format(
            year=r"(?:[^\W\d_]{1,4} ?)?(?P<year>(?:19|20)\d\d)[年년]?",
            short=r"(?:[^\W\d_]{1,4} ?)?'?(?P<year>[1-4]\d)",
            mark=r"(?P<mark>[^\W\d_]*)\.? ?",
            letter=r"(?P<mark>[wqmp]|wk|kw|cw|week)\.? ?",
            number=r"(?P<number>\d\d?)",
        )
    )
    for form in (
        r"{year}(?!\d$)[-/_ ]*{mark}{number}[週周주]?",
        r"{mark}{number}[-/_,. ]+{year}",
        r"{short}[-/_ ]*{letter}{number}",
        r"{letter}{number}[-/_,. ]+{short}",
        r"(?P<mark>)(?P<number>\d\d)/(?P<year>[1-4]\d)",
    )
)
_NUMBERED = re.compile(r"([^\d@]*)(\d{1,15})([^\d@]*)")
_SHORT = re.compile(r"[1-4]\d[0-5]\d")
_EPOCH = date(1970, 1, 1)
_MOSTLY = 0.8
_CLEAR_CYCLE = 6.0  # an F(2, 24) ratio that chance passes about once in a hundred times
_MOST_CODES = 5_000  # a century of weeks
_MOST_COUNTED = 20_000  # So many labels that all differ are IDs.


@dataclass(frozen=True)
class _Code:
    year: int
    number: int
    mark: str
    year_digits: int = 4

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
    for form in _FORMS:
        if match := form.fullmatch(text):
            year = int(match["year"])
            return _Code(year + 2000 * (year < 100), int(match["number"]), match["mark"])
    return _Code(2000 + int(text[:2]), int(text[2:]), "", 2) if _SHORT.fullmatch(text) else None


def coded_period(column: pd.Series) -> float:
    """The days in a period, if the column holds a year and a period's number; otherwise 0.

    Bare numbers count as codes only if most of them follow each other as periods do.

    >>> coded_period(pd.Series([202351, 202352, 202401])), coded_period(pd.Series(["2023-Q1"]))
    (7.0, 91.310625)
    >>> coded_period(pd.Series([202301, 199045, 201012]))
    0.0
    """
    if column.dtype.kind in "Mmb" or not any(map(_code, column.dropna().head(20).tolist())):
        return 0.0
    values = [value for value in distinct(column).values[:_MOST_CODES] if not is_placeholder(value)]
    codes = [code for code in map(_code, values) if code]
    # A few typing errors do not make it something else: `period_starts` names them.
    enough = _MOSTLY * len(values)
    if len(codes) <= enough:
        return 0.0
    if marked := _MARKS.get(max(code.mark for code in codes)):
        return marked if sum(code.fits(marked) for code in codes) > enough else 0.0
    highest = max((code.number for code in codes if code.fits(WEEK)), default=0)
    years = {code.year for code in codes}
    lengths = (QUARTER, MONTH, FOUR_WEEKS, WEEK)[len(years) < 2 :]
    length = next(length for length in lengths if highest <= _LAST[length])
    starts = np.unique([code.start(length) for code in codes if code.fits(length)])
    steps = np.count_nonzero(np.diff(starts) < 1.5 * length)
    if codes[0].year_digits == 2:
        # Until the year turns, 2301, 2302 and 2303 might as well be a counter, or stores.
        turns = len(years) > 1 and highest >= _LAST[length] - (length == WEEK)
        return length if turns and len(starts) == len(values) and steps >= enough else 0.0
    return length if len(starts) > enough and steps >= max(len(starts) / 2, 2) else 0.0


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


def numbered_labels(column: pd.Series) -> Floats | None:
    """The numbers in labels such as 'Week 7' or '第7週', if the rest of them is always the same.

    >>> numbered_labels(pd.Series(["Week 9", "week 10", None])).tolist()
    [9.0, 10.0, nan]
    """
    if len(column) > _MOST_COUNTED and column.head(_MOST_COUNTED).is_unique:
        return None
    found = distinct(column)
    words, counts = set(), []
    for value in found.values:
        if match := _NUMBERED.fullmatch(fold(value)):
            words.add((match[1].strip(), match[3]))
        if len(words) > 1 or not (match or is_placeholder(value)):
            return None
        counts.append(float(match[2]) if match else np.nan)
    return found.spread(counts, np.nan, float) if words else None


def length_by_season(counter: Floats, outcome: Floats) -> float:
    """The days in a counted period, as the outcome's own cycle shows them; 0 if it shows none.

    The cycle that stands out most from its neighbours in the periodogram wins (Fisher's test).

    >>> week = np.arange(120.0)
    >>> length_by_season(week, np.sin(week / 8.3) + np.random.default_rng(0).normal(0, 1, 120))
    7.0
    """
    known = np.isfinite(counter) & np.isfinite(outcome)
    times, place = np.unique(counter[known], return_inverse=True)
    if len(times) < 12:
        return 0.0
    means = np.bincount(place, outcome[known]) / np.bincount(place)
    times, span = times - times[0], times[-1] - times[0] + 1
    means = means - np.polyval(np.polyfit(times, means, 1), times)
    best, length = _CLEAR_CYCLE, 0.0
    for days, cycle in ((1.0, WEEK), (WEEK, YEAR / WEEK), (MONTH, 12.0), (QUARTER, 4.0)):
        if span >= cycle:
            frequencies = 1 / cycle + np.arange(13) / span
            power = abs(np.exp(2j * np.pi * np.outer(frequencies, times)) @ means) ** 2
            if (ratio := power[0] / (power[1:].mean() + 1e-300)) > best:
                best, length = ratio, days
    return length

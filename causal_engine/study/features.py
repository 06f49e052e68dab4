"""Feature columns as numbers, for the fitted rows and for any rows scored later."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from causal_engine.arrays import Bools, Floats, Ints, Texts
from causal_engine.findings import InputError, listing
from causal_engine.study.periods import YEAR, coded_period, numbered_labels, period_starts
from causal_engine.tables.distinct import calculated
from causal_engine.tables.headers import find_column, has_column
from causal_engine.tables.outlines import as_one_table, filled_down
from causal_engine.tables.rows import data_rows
from causal_engine.tables.sentinels import far_codes
from causal_engine.tables.values import dates, kind, label_key, labels, numbers

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_SEASON = ("season, sine", "season, cosine")
_CLOCK: dict[str, Callable[[Floats], Floats]] = {
    "hour": lambda days: np.round(24 * (days % 1), 3),
    "day of the month": lambda days: pd.to_datetime(np.floor(days), unit="D").day.to_numpy(float),
}
_FEWEST_FOR_CLOCK = 1_000  # rows
_UNIX_EPOCH_WEEKDAY = 3

Part: TypeAlias = tuple[str, tuple[Hashable, ...] | None]

NOT_DATA = "Not a row of data."


@dataclass(frozen=True)
class Cut:
    """How values fall into groups. A span of 7 puts days into weeks."""

    span: int = 1
    start: int = 0

    def keys(self, values: Floats) -> Floats:
        """Each value's group."""
        return np.floor((values - self.start) / self.span)


@dataclass(frozen=True, eq=False)
class Shares:
    """For each group of a feature's values, the share of its rows in each arm but the control."""

    cut: Cut
    keys: Floats  # sorted
    table: Floats

    def at(self, values: Floats) -> Floats:
        """A row for each value; NaN for a new group."""
        keys = self.cut.keys(values)
        place = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return np.where((self.keys[place] == keys)[:, None], self.table[place], np.nan)


@dataclass(frozen=True, eq=False)
class Feature:
    """How one column of the sheet becomes one or more columns of numbers."""

    header: str
    kind: Literal["number", "date", "category", "unit"]
    levels: tuple[Hashable, ...] = ()  # for a number, its values if it is a category as well
    shares: Shares | None = None  # all that a unit gives; further columns for other kinds
    period: float = 0.0  # the days in a period, for dates written as codes and numbers that count
    clock: tuple[str, ...] = ()  # a date's finer parts
    numbered: bool = False  # a number that ends a label, as in 'Week 7'
    codes: tuple[float, ...] = ()  # numbers that stand for a missing value
    span: tuple[float, float] | None = None  # of the fitted values, by which new codes are told
    why: str = ""  # for the user: why it is read so

    def also_category(self, values: Floats) -> "Feature":
        """A number that serves as a category too, so that the learners can weigh the two."""
        why = "Its numbers repeat, and neighbouring ones differ as codes do."
        levels = tuple(value if value % 1 else int(value) for value in values.tolist())
        return replace(self, levels=levels, why=why)

    @property
    def read_as(self) -> str:
        """How it is read, in the user's words."""
        if self.period:
            return "period"
        if self.kind == "number":
            return "category and amount" if self.levels else "amount"
        return "date" if self.kind == "date" else "category"

    @property
    def dated(self) -> bool:
        """Whether it tells the time of year."""
        return self.kind == "date" or self.period > 0

    @property
    def parts(self) -> list[Part]:
        """The name of each column that it gives, and its levels if that is a category."""
        own: list[Part] = [(self.header, self.levels if self.kind == "category" else None)]
        if self.kind == "number" and self.levels:
            own.append((f"{self.header} (as a category)", self.levels))
        extra = [*_SEASON * self.dated]
        if self.kind == "date" and not self.period:
            own, extra = [], ["trend", *extra, "weekday", *self.clock]
        if self.shares is not None:
            extra += [f"share in arm {k + 1}" for k in range(self.shares.table.shape[1])]
        named: list[Part] = [
            (f"{self.header} ({p})", _WEEKDAYS if p == "weekday" else None) for p in extra
        ]
        return named if self.kind == "unit" else [*own, *named]

    def expand(self, values: Floats) -> list[Floats]:
        """Its columns, from numbers, days since 1970 or positions in `levels`."""
        columns = [] if self.kind == "unit" else [values]
        if self.kind == "number" and self.levels:
            columns.append(
                codes_as_values(pd.Index(self.levels, dtype=float).get_indexer(pd.Index(values)))
            )
        if self.dated:
            elapsed = values if self.kind == "date" else values * self.period
            angle = 2 * np.pi * elapsed / YEAR
            weekday = [] if self.period else [(np.floor(values) + _UNIX_EPOCH_WEEKDAY) % 7]
            clock = [_CLOCK[part](values) for part in self.clock]
            columns += [np.sin(angle), np.cos(angle), *weekday, *clock]
        return columns if self.shares is None else [*columns, *self.shares.at(values).T]

    def known(self, values: Floats) -> Floats:
        """Numbers or days, with codes for a missing value made blank."""
        coded = np.isin(values, self.codes)
        coded |= self.span is not None and far_codes(values, *self.span)
        return np.where(coded, np.nan, values) if coded.any() else values

    def read(self, column: pd.Series) -> tuple[Floats, Bools]:
        """New rows' values for `expand`, and which of them hold a category never seen."""
        if self.kind == "date":
            return self.known(days(column, self.period)), np.zeros(len(column), dtype=bool)
        if self.kind == "number":
            counted = numbered_labels(column) if self.numbered else None
            values = finite(numbers(column)) if counted is None else counted
            new = ~np.isnan(values) & ~np.isin(values, np.array(self.levels, dtype=float))
            return self.known(values), new & bool(self.levels)
        codes, names = labels(column)
        known = {label_key(level): k for k, level in enumerate(self.levels)}
        values = np.array([*(known.get(label_key(name), np.nan) for name in names), np.nan])[codes]
        return values, np.isnan(values) & (codes >= 0)


Read: TypeAlias = tuple[Feature, Floats]  # with its values for `expand`, in every row of a table


@dataclass(frozen=True, eq=False)
class Features:
    """The columns of a study's matrix."""

    columns: tuple[Feature, ...]
    optional: frozenset[str] = frozenset()  # headers that new rows may lack, such as a past wave

    @property
    def names(self) -> tuple[str, ...]:
        """A readable name for each column of the matrix."""
        return tuple(name for feature in self.columns for name, _ in feature.parts)

    @property
    def sources(self) -> tuple[str, ...]:
        """The header behind each column of the matrix; a date gives several columns."""
        return tuple(feature.header for feature in self.columns for _ in feature.parts)

    @property
    def levels(self) -> tuple[tuple[Hashable, ...] | None, ...]:
        """The labels behind each column's codes; None for a column of numbers."""
        return tuple(levels for feature in self.columns for _, levels in feature.parts)

    @property
    def categorical(self) -> Bools:
        """Which columns of the matrix hold codes."""
        return np.array([levels is not None for levels in self.levels], dtype=bool)

    def encode(self, rows: pd.DataFrame) -> tuple[Floats, Texts]:
        """The matrix for any rows, matched by header, and a note for each row."""
        if not isinstance(rows, pd.DataFrame):
            raise InputError(f"The rows to score must be a DataFrame, not a {type(rows).__name__}.")
        rows = as_one_table(rows)
        rows = rows.assign(**{h: np.nan for h in self.optional if not has_column(rows, h)})
        missing = [f.header for f in self.columns if not has_column(rows, f.header)]
        if missing:
            raise InputError(
                f"The rows to score have no column {listing(missing)}.",
                "They need every feature, under a header row.",
                missing[0],
            )
        real = data_rows(rows)
        rows = filled_down(rows, real)
        notes = np.full(len(rows), "", dtype=object)
        notes[~real] = NOT_DATA
        columns = []
        for feature in self.columns:
            column = find_column(rows, feature.header, "feature")
            values, unseen = feature.read(calculated(column if real.all() else column.where(real)))
            columns += feature.expand(values)
            notes[unseen] = [
                f"{note} '{value}' is new in '{feature.header}', and is scored as a blank.".strip()
                for note, value in zip(notes[unseen], column[unseen], strict=True)
            ]
        return matrix(columns, len(rows)), notes


def matrix(columns: list[Floats], count: int) -> Floats:
    """Columns side by side; there may be none."""
    return np.column_stack(columns) if columns else np.empty((count, 0))


def finite(values: Floats) -> Floats:
    """An infinity is the trace of a division by zero, so it counts as missing."""
    infinite = np.isinf(values)
    return np.where(infinite, np.nan, values) if infinite.any() else values


def days(column: pd.Series, period: float = 0.0) -> Floats:
    """A column of dates, or of codes for periods of this many days, as days since 1970."""
    if period and (coded_period(column) or kind(column) != "date"):
        return period_starts(column, period)
    elapsed: Floats = (dates(column) - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")
    return elapsed


def clock_parts(days: Floats) -> tuple[str, ...]:
    """The hour and the day of the month, where they vary and there are rows to learn them from."""
    if len(known := days[~np.isnan(days)]) < _FEWEST_FOR_CLOCK:
        return ()
    known = np.unique(known)
    return tuple(name for name, of in _CLOCK.items() if len(np.unique(of(known))) > 2)


def codes_as_values(codes: Ints) -> Floats:
    """Category codes as the matrix holds them: a blank is NaN."""
    return np.where(codes < 0, np.nan, codes)

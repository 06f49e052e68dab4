"""Whether an item's rows can show what the dose does, and what to say where they cannot."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from causal_engine.arrays import Floats
from causal_engine.curves.adjustment.dose_model import DoseModel, strongest_predictor
from causal_engine.curves.adjustment.rows import ItemRows, Layout
from causal_engine.findings import Finding, InputError, Severity, written
from causal_engine.inference import design_effect
from causal_engine.learning.least_squares import Weighting, standardised
from causal_engine.series.serial import Links
from causal_engine.study.panel import Panel
from causal_engine.study.periods import WEEK, YEAR
from causal_engine.study.residuals import means
from causal_engine.tables.places import brief

FEWEST_ROWS, FEWEST_ROWS_WITH_OTHERS = 10, 5
_FEWEST_CHANGES = 3  # rows whose dose is not the commonest
_FIXED, _NEARLY_FIXED = 0.01, 0.05  # shares of the dose's variance that the features leave
_IMBALANCE, _BEYOND_CHANCE = 0.1, 30.0  # a correlation, and its chi-square
_OFTEN = 0.08  # of the rows
_OTHER_UNIT = 4.0  # times the highest dose of the other stores
_FEWEST_MONTHS, _SAME_PLACE = 8, 0.8  # the length of a mean direction, which is 1 on one day
_JUMP = 3.0  # standard errors
_TEST_IT = "Vary it at random for a while, then fit again."


@dataclass(frozen=True)
class Subject:
    """The words in which findings speak of one item."""

    dose: str
    outcome: str
    item: Hashable
    alone: bool  # whether there is no `by`

    @property
    def prefix(self) -> str:
        """What a message starts with, to say which item it is about."""
        return "" if self.alone else f"'{brief(self.item)}': "

    def finding(
        self, severity: Severity, message: str, remedy: str = "", on: str = "", code: str = ""
    ) -> Finding:
        """A finding about this item; `on` names a feature that it is about."""
        column = on or (self.dose if self.alone else str(self.item))
        item = "" if self.alone else str(self.item)
        return Finding(severity, column, self.prefix + message, remedy, code, item=item)

    def refusal(
        self, message: str, remedy: str, on: str = "", code: str = "", option: str = ""
    ) -> InputError:
        """The reason that this item gets no curve."""
        said = self.finding("error", message, remedy, on)
        return InputError(
            said.message, remedy, said.column, code=code, option=option, item=said.item
        )


def require_variety(rows: ItemRows, subject: Subject, fewest: int) -> None:
    """Refuse rows too few, or too much alike, to show a curve."""
    dose = brief(subject.dose)
    if np.ptp(rows.dose) <= 1e-9 * abs(rows.dose[0]):
        raise subject.refusal(
            f"'{dose}' is always {written(rows.dose[0])}, "
            "so what another amount would do is unknown.",
            _TEST_IT,
        )
    if len(rows) < fewest:
        raise subject.refusal(
            f"There are only {len(rows)} rows, and a curve needs {fewest}.",
            "Add more periods, or merge it with similar items.",
        )
    usual = np.median(rows.dose)
    if (changes := np.count_nonzero(rows.dose != usual)) < min(_FEWEST_CHANGES, len(rows) // 2):
        raise subject.refusal(f"'{dose}' is {written(usual)} in all rows but {changes}.", _TEST_IT)
    if np.ptp(rows.y) == 0:
        raise subject.refusal(
            f"'{brief(subject.outcome)}' is always {written(rows.y[0])}, "
            "so no effect can be measured.",
            "Check that it was recorded.",
        )


def judge_dose(
    rows: ItemRows, layout: Layout, dose: DoseModel, subject: Subject, randomised: bool
) -> list[Finding]:
    """Refuse a dose that the features fix, or a random one that they foretell."""
    if randomised:
        _require_balance(rows, layout, dose, subject)
    left = dose.left
    if rows.serial is not None and rows.units is not None and layout.groups:
        # Over time each store is compared with itself, however much the stores differ in size.
        within = Weighting(groups=(np.unique(rows.units, return_inverse=True)[1],))
        left /= max(within.apply(dose.target[None]).var() / dose.target.var(), _FIXED / 5)
    if left >= _NEARLY_FIXED:
        return []
    feature = strongest_predictor(rows.dose, rows)
    by = f"the features, above all '{brief(feature)}'" if feature else "the unit"
    return [_little_left(left, by, feature, subject)]


def require_sound_series(rows: ItemRows, panel: Panel, subject: Subject) -> None:
    """Refuse series that lack their zeros, add up as they go, or are not in one unit."""
    _require_zeros(rows.y, panel, subject)
    _refuse_running_total(rows.y, panel, subject)
    _require_one_unit(rows.dose, rows.y, panel, subject)


def _require_zeros(y: Floats, panel: Panel, subject: Subject) -> None:
    """Refuse small counts that are never 0 while periods are missing: those had no sale."""
    if y.min() != 1 or np.mean(y == 1) < _OFTEN or np.any(y % 1) or panel.repeats > len(y) / 10:
        return
    gaps = Links.of(panel).gap
    if (missing := int(np.sum(gaps[np.isfinite(gaps)] - 1))) > _OFTEN * len(y):
        word = panel.axis.word
        raise subject.refusal(
            f"'{brief(subject.outcome)}' is often 1 and never 0, and {missing:,} {word}s have no "
            "row. If those had none, leaving them out hides much of the effect.",
            f"Add those {word}s with 0, or add the rows up to longer periods.",
            code="missing_zeros",
        )


def _refuse_running_total(y: Floats, panel: Panel, subject: Subject) -> None:
    """Refuse an outcome that only ever rises, but for starting again, as a year to date does."""
    links = Links.of(panel)
    rows = np.flatnonzero(np.isfinite(links.gap))
    now, before = y[rows], y[links.previous[rows]]
    rises, restarts = now > before, now < 0.6 * before
    if len(rows) >= 2 * FEWEST_ROWS and rises.mean() > 0.85 and np.all(restarts | (now >= before)):
        word = panel.axis.word
        raise subject.refusal(
            f"'{brief(subject.outcome)}' rises in nearly every {word}, as a running total does.",
            f"Give each {word}'s own amount: this total less the last. If it is that already, and "
            "truly grew so steadily, set time=none and make the date a feature.",
            code="running_total",
        )


def _require_one_unit(dose: Floats, y: Floats, panel: Panel, subject: Subject) -> None:
    """Refuse stores whose doses are many times the others' though they are no larger: pence."""
    usual, size = means(panel.series, dose), means(panel.series, y)
    if len(usual) < 2 or dose.min() <= 0:
        return
    order = np.argsort(usual)
    cut = int(np.argmax(usual[order][1:] / usual[order][:-1])) + 1
    low, high = order[:cut], order[cut:]
    lower = np.isin(panel.series, low)
    apart = dose[~lower].min() > _OTHER_UNIT * dose[lower].max()
    if apart and size[high].mean() < 2 * size[low].mean():
        raise subject.refusal(
            f"'{brief(subject.dose)}' is about {written(usual[low].mean(), 2)} in some stores and "
            f"{written(usual[high].mean(), 2)} in others, as if in another unit or currency.",
            "Put all rows in one unit, or fit those stores apart.",
            code="mixed_units",
        )


def refuse_monthly_booking(rows: ItemRows, panel: Panel, subject: Subject) -> None:
    """Refuse a dose that comes once a month with no jump in the outcome, as an invoice does."""
    if not 0 < panel.axis.length <= WEEK or np.mean(rows.dose == 0) < 0.7:
        return
    booked = np.unique(panel.period[rows.dose != 0]) * panel.axis.length / (YEAR / 12)
    # In months. Bookings keep their place in the month, while every fourth week drifts through it.
    if len(booked) < _FEWEST_MONTHS or abs(np.exp(2j * np.pi * booked).mean()) < _SAME_PLACE:
        return
    if not 0.8 < np.median(np.diff(booked)) < 1.2:
        return
    y, before, after = rows.y, panel.earlier(1), panel.earlier(-1)
    known = (before >= 0) & (after >= 0)
    on = standardised(1.0 * (rows.dose[known] != 0))
    rises = standardised(np.array([y - y[before], y[after] - y[before]])[:, known])
    if known.any() and (abs(rises @ on) < _JUMP * np.sqrt(len(on))).all():
        word = panel.axis.word
        raise subject.refusal(
            f"'{brief(subject.dose)}' has a figure in one {word} of each month, and "
            f"'{brief(subject.outcome)}' does not move then. It looks like a month's sum.",
            f"Add the rows up into months. If it all ran in that {word}, set carry_over to the "
            f"{word}s that its effect may last.",
            code="booked_monthly",
        )


def judge_calendar(left: float, panel: Panel, subject: Subject) -> tuple[Finding, ...]:
    """Refuse a dose of which a trend and a season leave only the share `left`."""
    header = panel.axis.header
    by = f"the trend and season of '{brief(header)}'"
    return () if left >= _NEARLY_FIXED else (_little_left(left, by, header, subject),)


def judge_timing(dip_before: float, panel: Panel, subject: Subject) -> tuple[Finding, ...]:
    """Say where the lasting effect may be other than the lags show."""
    dose, outcome, word = brief(subject.dose), brief(subject.outcome), panel.axis.word
    if dip_before:
        message = (
            f"'{outcome}' dips in the {word} before '{dose}' lifts it. If customers wait for it, "
            f"the lasting effect is about {min(dip_before, 1):.0%} smaller; if it only answers bad "
            f"{word}s, it is not. The band allows for both."
        )
        return (subject.finding("warning", message, _TEST_IT, code="dip_before"),)
    if panel.repeats <= len(panel) / 10:
        return ()
    counts = np.unique(panel.cells, return_counts=True)[1]
    # The same number of rows in every period are stores that no column tells apart.
    severity: Severity = "warning" if np.mean(counts == counts.max()) > 0.8 else "note"
    message = f"There are several rows a {word}, so effects on later {word}s are not counted."
    remedy = f"Name the column of stores as unit, or add the rows up to one a {word}."
    return (subject.finding(severity, message, remedy, code="no_lags"),)


def _little_left(left: float, by: str, feature: str, subject: Subject) -> Finding:
    name = brief(subject.dose)
    if left < _FIXED:
        raise subject.refusal(
            f"'{name}' is fixed by {by}, so its effect cannot be told from theirs.",
            _TEST_IT,
            feature,
        )
    message = f"'{name}' is {1 - left:.0%} decided by {by}, so the curve rests on little."
    return subject.finding("warning", message, _TEST_IT, feature)


def _require_balance(rows: ItemRows, layout: Layout, dose: DoseModel, subject: Subject) -> None:
    """Refuse a feature that goes with the dose beyond all chance, and enough to matter."""
    columns, target = standardised(layout.straight), standardised(dose.target)
    for j in np.flatnonzero(np.abs(columns @ target) > _IMBALANCE * len(rows)):
        scores = columns[j] * target
        chance = max(float(scores @ scores), len(rows)) * design_effect(
            scores - scores.mean(), rows.units
        )
        if scores.sum() ** 2 > _BEYOND_CHANCE * chance:
            feature = strongest_predictor(target, rows)
            raise ImbalanceError(
                f"'{brief(feature)}' goes with '{brief(subject.dose)}' far more than a random "
                "test allows, so it may have been recorded afterwards.",
                "Take it out of the features, or if the test was not random, set randomised=no.",
                feature,
            )


class ImbalanceError(InputError):
    """A feature that a random dose seems to have moved. It stops every item, not one."""

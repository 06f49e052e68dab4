"""Signs that rows are periods, where no column could be read as time."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from causal_engine.findings import InputError
from causal_engine.study.groupings import Grouping
from causal_engine.study.panel import find_panel, series_of
from causal_engine.study.residuals import Comparison, codes_of, follows_order
from causal_engine.study.roles import Roles
from causal_engine.study.whole_numbers import is_sorted_by_outcome
from causal_engine.tables.headers import find_column

_MOST_COUNTED = 5_000  # rows; a longer run of numbers that never repeat counts no periods
_CLEAR_LAG = 3.3  # standard errors, which chance passes once in a thousand tables
_FEWEST_SHARED = 12  # periods
_NEARBY = np.full(11, 1 / 11)  # whose mean takes out the season
_ONE_SIDE = np.array([-0.4, -1, 0, 1, 0.4])


def ask_about_unread_time(roles: Roles, comparison: Comparison) -> None:
    """Stop at a feature that only names the rows, if they drift together down the sheet."""
    rows = np.sort(comparison.rows)
    unread = [f.column for f in roles.selection.findings if f.code == "row_names"]
    unread += [
        feature.header
        for feature, _ in comparison.reads
        if feature.kind == "category"
        and not roles.told(feature.header)
        and len(feature.levels) >= max(20, len(rows) / (comparison.item.max() + 1))
    ]
    if not unread or roles.timeless or any(feature.dated for feature, _ in comparison.reads):
        return
    others = [read for read in comparison.reads if read[0].header not in unread]
    rows = rows[np.argsort(comparison.item[rows], kind="stable")]
    if _drift(replace(comparison, rows=rows, reads=others)) > 2.5:
        raise InputError(
            f"'{unread[0]}' names each row, but cannot be read as periods, and both "
            f"'{roles.treatment}' and the outcome drift down the sheet.",
            "If it holds periods, write them as dates or as 1, 2, 3. If not, take it out.",
            unread[0],
            code="unread_time",
            option="features",
        )


def ask_about_years(roles: Roles, comparison: Comparison, groupings: Iterable[Grouping]) -> None:
    """Stop at a feature that counts weeks or months down the sheet, and starts again each year."""
    if comparison.has_arms or roles.timeless:
        return
    rows, units = np.sort(comparison.rows), comparison.units
    for grouping in groupings:
        if grouping.header not in roles.features or grouping.count not in (12, 13, 52, 53):
            continue
        series = series_of(
            [comparison.item[rows], None if units is None else units[rows]], len(rows)
        )
        steps = np.diff(grouping.codes[rows[np.argsort(series, kind="stable")]])
        turns = np.sum(steps <= 2 - grouping.count) - series.max()
        if np.mean(steps == 1) > 0.85 and 0 < turns <= 10 * (series.max() + 1):
            raise InputError(
                f"'{grouping.header}' starts again down the sheet, so the order of the periods is "
                "unknown, and trend and carry-over would be missed.",
                "Add a column of years or dates, or name the store as unit. If the order means "
                "nothing, set time=none.",
                grouping.header,
                code="unread_time",
                option="time",
            )


def ask_about_row_order(roles: Roles, comparison: Comparison, randomised: bool) -> None:
    """Stop where doses act on later rows, or drift with the outcome along an unnamed counter."""
    rows, units = np.sort(comparison.rows), comparison.units
    if comparison.has_arms or roles.timeless or len(rows) > _MOST_COUNTED:
        return
    data, taken = roles.data.iloc[rows], [*roles.headers.values(), *roles.afterwards]
    keys = [comparison.item[rows], None if units is None else units[rows]]
    counter = find_panel(data, keys, named=list(map(str, data)), taken=[*taken, *roles.features])
    order = counter.order if counter else np.argsort(series_of(keys, len(rows)), kind="stable")
    ordered = replace(comparison, rows=rows[order])
    # A sheet that was sorted by the dose, and then numbered, is in no order of time.
    for sorter in (comparison.treatment.astype(float), comparison.y):
        if is_sorted_by_outcome(replace(ordered, y=sorter), ordered.rows):
            return
    dose, outcome = roles.treatment, roles.headers["outcome"]
    # A long table with no dates is seldom a series, and a true lag would be the clearer in it.
    if _lead_and_lag(ordered) > max(_CLEAR_LAG, np.sqrt(2 * np.log(len(rows)))):
        seen = f"'{dose}' goes with the next row's '{outcome}' too, but the rows have no periods."
    elif counter and not randomised and _drift(ordered) > 3:
        seen = f"Both '{dose}' and '{outcome}' drift along '{counter.axis.header}'."
    else:
        return
    header = counter.axis.header if counter else ""
    raise InputError(
        f"{seen} Leaving time out distorts the effect.",
        (f"Set time={header}" if counter else "Add a column of dates, or of periods 1, 2, 3")
        + ". If the order means nothing, set time=none.",
        header,
        code="unread_time",
        option="time",
    )


def ask_about_shared_periods(
    roles: Roles, comparison: Comparison, groupings: Iterable[Grouping]
) -> None:
    """Stop at unread periods within which an item's outcome answers to the others' doses."""
    rows, units = comparison.rows, comparison.units
    if comparison.has_arms or roles.timeless or not np.ptp(comparison.item[rows]):
        return
    for grouping in groupings:
        header, count = grouping.header, grouping.count
        if grouping.holds == "number" or not _FEWEST_SHARED <= count <= len(rows) / 2:
            continue
        # However a period is written, it has a digit, and each item has it once.
        cells = find_column(roles.data, header, "time").iloc[rows[:100]]
        if header == roles.headers.get("unit") or not cells.map(str).str.contains(r"\d").all():
            continue
        keys = [grouping.codes[rows], None if units is None else units[rows]]
        if series_of([*keys, comparison.item[rows]], len(rows)).max() < 0.95 * len(rows):
            continue
        others = [read for read in comparison.reads if read[0].header != header]
        residuals = replace(comparison, reads=others).linear
        period, dose = codes_of(grouping.codes[residuals.rows]), residuals.treatment[0]
        scores = np.bincount(period, residuals.outcome * (np.bincount(period, dose)[period] - dose))
        if abs(scores.sum()) > 3 * np.linalg.norm(scores):
            raise InputError(
                f"An item's '{roles.headers['outcome']}' moves with the others' "
                f"'{roles.treatment}' in the same '{header}', which cannot be read as periods.",
                "Write the periods as dates or as 1, 2, 3, alike for all items. To take each item "
                "alone, set time=none.",
                header,
                code="unread_time",
                option="time",
            )


def _drift(comparison: Comparison) -> float:
    """The evidence, in standard errors, that both treatment and outcome follow the rows' order."""
    if is_sorted_by_outcome(comparison, comparison.rows):
        return 0.0
    residuals = comparison.linear
    return min(follows_order(residuals.outcome), max(map(follows_order, residuals.treatment)))


def _lead_and_lag(comparison: Comparison) -> float:
    """The evidence, in standard errors, that an outcome follows the dose on one side of its row.

    What neighbouring rows merely share, such as a store, is alike on both sides and cancels.
    """
    residuals = comparison.linear
    dose = residuals.treatment[0]
    if len(dose) < len(_NEARBY):
        return 0.0
    sides = np.convolve(dose, _ONE_SIDE, "same")
    outcome, felt = (v - np.convolve(v, _NEARBY, "same") for v in (residuals.outcome, sides))
    # Taking out nearby means ties rows together, and shrinks each: the error allows for both.
    error = np.linalg.norm(outcome * felt) / np.sqrt(1 - _NEARBY[0])
    return float(abs(outcome @ sides) / (error + 1e-300))

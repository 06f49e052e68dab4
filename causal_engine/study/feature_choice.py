"""Reading the columns that the user named as features, and leaving out those of no use."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from causal_engine.arrays import Floats, Ints
from causal_engine.findings import Finding, InputError, Severity, written
from causal_engine.limits import refuse_above_limit
from causal_engine.study.columns import named_columns
from causal_engine.study.features import Feature, Read, clock_parts, codes_as_values, days, finite
from causal_engine.study.periods import coded_period, numbered_labels
from causal_engine.study.selection import Selection
from causal_engine.tables.headers import split_names
from causal_engine.tables.outlines import block_starts
from causal_engine.tables.places import name_cells
from causal_engine.tables.sentinels import codes_in, dummy_days
from causal_engine.tables.values import errors, is_whole, kind, labels, numbers

# Why a feature may be left out, by the code of its finding.
LEFT_OUT: dict[str, tuple[Severity, str, str]] = {
    "constant": ("note", "is the same in every row", ""),
    "fixes_arm": ("note", "is the unit, and fixes the arm", ""),
    "row_names": ("warning", "looks like an ID", ""),
    "row_numbers": ("warning", "looks like an ID or row number", "If not, list it under amounts."),
}


def feature_columns(
    data: pd.DataFrame, features: Iterable[str] | str, taken: Mapping[str, str]
) -> dict[str, pd.Series]:
    """The named columns by header, once each."""
    if not isinstance(features, Iterable):
        raise InputError(
            "No features are given.",
            "List the columns that were known before the treatment. "
            "For a randomised test the list may be empty.",
            option="features",
        )
    names = split_names(features, data) if isinstance(features, str) else list(features)
    refuse_above_limit("features", len(names), "Keep those that bear on the treatment or outcome.")
    columns = named_columns(data, names, "feature")
    for role, header in taken.items():
        if header in columns:
            raise InputError(
                f"'{header}' is the {role}, so it cannot also be a feature.",
                "Take it out of the features.",
                header,
                option="features",
            )
    return columns


def read_as(column: pd.Series) -> str:
    """How a column would be read as a feature, as far as it can be told without a fit.

    >>> [read_as(pd.Series(values)) for values in ([7, 8, 9] * 3, [0.5, 2], ["a", "b"])]
    ['category and amount', 'amount', 'category']
    """
    holds = "date" if coded_period(column) else kind(column)
    if holds != "number":
        return "category" if holds == "text" else holds
    whole = column.dtype.kind not in "fiu" or is_whole(numbers(column))
    return (
        "category and amount" if whole and 3 <= column.nunique() <= len(column) / 1.5 else "amount"
    )


def read_feature(selection: Selection, column: pd.Series, told: str = "") -> Read | None:
    """One feature and its values, or None with a finding where it cannot help.

    `told` is "category" or "amount" if the user has said how to read it.
    """
    if not told:
        _ask_about_outline(column, selection.real)
    header, column = str(column.name), selection.cells(column)
    feature, values = _read(column if selection.used.all() else column.where(selection.used), told)
    used = values if selection.used.all() else values[selection.used]
    blank = np.isnan(used)
    if blank.any():
        _report_missing(selection, column, int(blank.sum()))
    if not told and feature.kind != "category" and not blank.all():
        feature, values = _without_codes(selection, feature, values)
        used = values if selection.used.all() else values[selection.used]
        blank = np.isnan(used)
    if blank.all() or (not blank.any() and used.min() == used.max()):
        return left_out(selection, header, "constant")
    if not told and len(feature.levels) >= max(20, 0.8 * np.count_nonzero(~blank)):
        if (counted := numbered_labels(column)) is None:
            return left_out(selection, header, "row_names")
        return Feature(header, "number", numbered=True, why="Its labels end in a count."), counted
    return feature, values


def left_out(selection: Selection, header: str, code: str) -> Read | None:
    """Say that a column is not used, and why."""
    severity, reason, remedy = LEFT_OUT[code]
    message = f"'{header}' {reason}, so it is left out of the features."
    selection.findings.append(Finding(severity, header, message, remedy, code))
    return None


def _ask_about_outline(column: pd.Series, rows: Ints) -> None:
    """Away from the table's left edge, labels above blanks could as well be rare events."""
    starts = block_starts(column, rows)
    if starts is not None and 1 < starts.sum() <= column.nunique() and kind(column) != "number":
        raise InputError(
            f"'{column.name}' has each label once, with blanks below it.",
            "If a label stands for the rows below, fill it down. If the blanks mean none, list "
            "the column under categories.",
            str(column.name),
            code="outline",
            option="categories",
        )


def _read(column: pd.Series, told: str) -> Read:
    header = str(column.name)
    if not told and (period := coded_period(column)):
        why = "It holds a year and a period's number."
        return Feature(header, "date", period=period, why=why), days(column, period)
    holds = {"category": "text", "amount": "number"}.get(told) or kind(column)
    why = "As you said." if told else f"It holds {holds}{'s' * (holds != 'text')}."
    if holds == "text":
        codes, names = labels(column)
        return Feature(header, "category", names, why=why), codes_as_values(codes)
    if holds == "date":
        values = days(column)
        return Feature(header, "date", clock=clock_parts(values), why=why), values
    values = finite(numbers(column))
    if not told and not any(np.any(abs(v * (v - 1)) > 0) for v in (values[:100], values)):
        why = "It holds yes and no, read as 1 and 0."
    return Feature(header, "number", why=why), values


def _without_codes(selection: Selection, feature: Feature, values: Floats) -> Read:
    """Doubtful codes are made blank too: a blank has a term of its own, so nothing is lost."""
    used = values if selection.used.all() else values[selection.used]
    codes = dummy_days(used) if feature.kind == "date" else codes_in(used).all
    if codes:
        feature, coded = replace(feature, codes=codes), np.isin(used, codes)
        values, used = feature.known(values), used[~coded]
        shown = "a dummy date" if feature.kind == "date" else " or ".join(map(written, codes))
        message = f"'{feature.header}' is {shown} in {coded.sum():,} of the rows, read as unknown."
        remedy = "If that is a true value, list the column under amounts."
        selection.findings.append(
            Finding("note", feature.header, message, remedy, "missing_code", "amounts")
        )
    if feature.kind == "number":
        feature = replace(feature, span=(np.nanmin(used), np.nanmax(used)))
    return feature, values


def _report_missing(selection: Selection, column: pd.Series, count: int) -> None:
    header = str(column.name)
    broken = errors(column) & selection.used
    if broken.any():
        message = (
            f"'{header}' is an error in {name_cells(column, broken)}. Those rows are kept, with "
            "that value unknown."
        )
        selection.findings.append(Finding("warning", header, message, "Mend them if you can."))
    if count > broken.sum():
        message = f"'{header}' is blank in {count - broken.sum():,} of the rows, which are kept."
        selection.findings.append(Finding("note", header, message))

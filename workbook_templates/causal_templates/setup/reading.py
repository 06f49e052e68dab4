"""Read a Setup sheet, and name the cell of each mistake."""

import math
import re
from collections.abc import Sequence
from typing import Any, TypeAlias

import pandas as pd
from xlsxwriter.utility import xl_rowcol_to_cell

from causal_engine.findings import Finding, InputError
from causal_engine.options import choose, spelling
from causal_engine.tables.values import numbers
from causal_templates.setup.fields import FIELDS, FORMAT, KINDS, Field, Kind
from causal_templates.setup.layout import NAME, SHEET, TICK_HEADER, VALUE
from causal_templates.setup.settings import Settings, refusal

Grid: TypeAlias = Sequence[Sequence[object]]

_YES = {"yes", "y", "true", "1", "x", "✓", "✔"}
_NO = {"no", "n", "false", "0", ""}
_AFRESH = "Make a new Setup with the ribbon or with causal-excel new."
# Value2 delivers an error cell as this number plus Excel's code for the error.
_ERROR_BASE = -2146828288


def read_setup(grid: Grid, sheet: str = SHEET) -> Settings:
    """The settings in a grid of cells that starts at A1. The first mistake is raised."""
    settings, mistakes = review_setup(grid, sheet)
    if mistakes:
        raise refusal(mistakes[0])
    return settings


def is_setup(grid: Grid) -> bool:
    """Whether a grid of cells that starts at A1 is a Setup sheet, whatever its name."""
    return {"kind", "format"} <= {spelling(row[NAME]) for row in grid if len(row) > NAME}


def review_setup(grid: Grid, sheet: str = SHEET) -> tuple[Settings, list[Finding]]:
    """The settings that could be read, and a finding for each cell that could not."""
    if not is_setup(grid):
        raise InputError(f"The sheet '{sheet}' is not a Setup sheet.", _AFRESH, sheet)
    entries = {
        spelling(row[NAME]): (row[VALUE], f"{sheet}!{xl_rowcol_to_cell(number, VALUE)}")
        for number, row in enumerate(grid)
        if len(row) > NAME
    }
    kind = _kind(entries)
    values: dict[str, Any] = {}
    mistakes = []
    for name, field in FIELDS[kind].items():
        content, cell = entries.get(name, (None, sheet))
        try:
            if (value := read_field(field, content)) is not None:
                values[name] = value
        except InputError as error:
            mistakes.append(Finding("error", cell, error.finding.message, error.finding.remedy))
    features, bad_ticks = _ticked(grid, sheet)
    cells = {name: entries[name][1] for name in FIELDS[kind] if name in entries}
    settings = Settings(
        kind, features=tuple(features), cells=cells, feature_cells=features, **values
    )
    return settings, mistakes + bad_ticks


def _kind(entries: dict[str, tuple[object, str]]) -> Kind:
    (kind, kind_cell), (version, version_cell) = entries["kind"], entries["format"]
    if _text(version) not in {str(known) for known in range(1, FORMAT + 1)}:
        message = f"This Setup has format '{_text(version)}', and this release reads {FORMAT}."
        raise refusal(Finding("error", version_cell, message, "Upgrade causal-excel."))
    for known in KINDS:
        if spelling(kind) == known:
            return known
    raise refusal(Finding("error", kind_cell, f"There is no template '{_text(kind)}'.", _AFRESH))


def read_field(field: Field, content: object) -> object:
    """What a cell's content means for this field. A blank gives the default."""
    if isinstance(content, int) and 2000 <= content - _ERROR_BASE < 2100:
        raise InputError(f"{field.label} holds an error.", "Type a value there.")
    if not _text(content):
        if field.required:
            raise InputError(f"{field.label} is blank.", "Choose or type its name.")
        # Clearing the holdout asks for none; any other cleared field returns to its default.
        if field.default is None or field.holds == "share":
            return None
        content = field.default
    match field.holds:
        case "table" | "column" | "text":
            return _text(content)
        case "choice":
            return choose(field.name, _text(content), field.choices)
        case "yes_no":
            return _yes(content)
        case "amounts":
            parts = re.split(r";|,?\s+", content) if isinstance(content, str) else [content]
            return tuple(sorted({_number(field, part) for part in parts if _text(part)}))
        case _:
            return _number(field, content)


def _text(content: object) -> str:
    if isinstance(content, float) and content.is_integer():
        content = int(content)
    return "" if content is None else str(content).strip()


def _yes(content: object) -> bool:
    word = _text(content).casefold()
    if word not in _YES | _NO:
        raise InputError(f"'{_text(content)[:40]}' is neither Yes nor No.", "Choose one of them.")
    return word in _YES


def _number(field: Field, content: object) -> float:
    try:
        number = float(numbers(pd.Series([content], name=field.label))[0])
    except InputError:
        number = math.nan
    fits, wanted = {
        "number": (True, "a number"),
        "share": (0 <= number < 1, "a share from 0% to 99%, such as 10%"),
        "whole": (number >= 0 and number.is_integer(), "a whole number, 0 or more"),
        "amounts": (number > 0, "prices above 0 with semicolons between them"),
    }.get(field.holds, (number >= 0, "a number, 0 or more"))
    if not (fits and math.isfinite(number)):
        raise InputError(f"{field.label} cannot be '{_text(content)[:40]}'.", f"Enter {wanted}.")
    return int(number) if field.holds == "whole" else number


def _ticked(grid: Grid, sheet: str) -> tuple[dict[str, str], list[Finding]]:
    """The cell of each ticked header, and the ticks that make no sense."""
    places = (
        (top, column)
        for top, row in enumerate(grid)
        for column, content in enumerate(row)
        if content == TICK_HEADER and column
    )
    top, column = next(places, (None, 0))
    if top is None:
        message = f"The list of features, headed '{TICK_HEADER}', is missing."
        return {}, [Finding("error", sheet, message, _AFRESH)]
    features, mistakes = {}, []
    for number, row in enumerate(grid[top + 1 :], top + 1):
        header, tick = [*row[column - 1 : column + 1], None, None][:2]
        try:
            if not _yes(tick):
                continue
            if not _text(header):
                raise InputError("This tick has no column beside it.", "Choose one, or clear it.")
            features[_text(header)] = f"{sheet}!{xl_rowcol_to_cell(number, column - 1)}"
        except InputError as error:
            cell = f"{sheet}!{xl_rowcol_to_cell(number, column)}"
            mistakes.append(Finding("error", cell, error.finding.message, error.finding.remedy))
    return features, mistakes

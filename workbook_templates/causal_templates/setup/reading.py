"""Read a Setup sheet, and name the cell of each mistake."""

import datetime as dt
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from xlsxwriter.utility import xl_rowcol_to_cell

from causal_engine.findings import Finding, InputError, listing
from causal_engine.options import choose, spelling
from causal_engine.tables.lists import number_list, one_number
from causal_engine.tables.numerals import numeral
from causal_templates.fields import FORMAT, Field
from causal_templates.job import Job
from causal_templates.registry import JOBS
from causal_templates.setup.layout import EXAMPLE, EXAMPLE_HEADER, NAME, SHEET, VALUE, tick_columns
from causal_templates.setup.settings import Settings, refusal

Grid: TypeAlias = Sequence[Sequence[object]]

_YES = {"yes", "y", "true", "1", "x", "✓", "✔"}
_NO = {"no", "n", "false", "0", ""}
_AFRESH = "Make a new Setup with the ribbon or with causal-excel new."
# Value2 delivers an error cell as this number plus Excel's code for the error.
_ERROR_BASE = -2146828288
_FROM_1900_TO_1904 = 1462  # days
_EPOCH, _LAST_DAY = dt.date(1899, 12, 30), 100_000


def read_setup(grid: Grid, sheet: str = SHEET) -> Settings:
    """The settings in a grid of cells that starts at A1. The first mistake is raised."""
    settings, mistakes = review_setup(grid, sheet)
    if mistakes:
        raise refusal(mistakes[0])
    return settings


def is_setup(grid: Grid) -> bool:
    """Whether a grid of cells that starts at A1 is a Setup sheet, whatever its name."""
    return {"kind", "format"} <= {spelling(row[NAME]) for row in grid if len(row) > NAME}


def review_setup(
    grid: Grid, sheet: str = SHEET, *, date1904: bool = False
) -> tuple[Settings, list[Finding]]:
    """The settings that could be read, and a finding for each cell that could not."""
    if not is_setup(grid):
        raise InputError(f"The sheet '{sheet}' is not a Setup sheet.", _AFRESH, sheet)
    entries = {
        spelling(row[NAME]): (row[VALUE], f"{sheet}!{xl_rowcol_to_cell(number, VALUE)}")
        for number, row in enumerate(grid)
        if len(row) > NAME
    }
    version, job = _format(entries), _job(entries)
    values, header_cells, mistakes = _ticks(job, grid, sheet)
    example = _example(job, grid)
    for name, field in job.fields.items():
        if field.holds == "ticks":
            continue
        content, cell = entries.get(name, (None, sheet))
        if date1904 and field.holds == "date" and isinstance(content, float):
            content += _FROM_1900_TO_1904
        try:
            excused = name in example or _text(entries.get(field.within or "-", [None])[0])
            values[name] = read_field(replace(field, required=False) if excused else field, content)
        except InputError as error:
            values[name] = None
            mistakes.append(replace(error.finding, column=cell))
    if version == 1 and values.get("cost") == 0:
        # Format 1 filled this in unasked, so it does not say that contacts are free.
        values["cost"] = None
    if version < 3 and "stores" in values and "stores" not in entries:
        values["stores"] = "average"  # which its budget and limits were typed for
    cells = {name: entries[name][1] for name in job.fields if name in entries}
    return Settings(job, values, cells, header_cells, version, example, date1904), mistakes


def _example(job: Job, grid: Grid) -> dict[str, Any]:
    """The sample's own values, by field."""
    shown = [(row[NAME], row[EXAMPLE]) for row in grid if len(row) > EXAMPLE]
    if ("Name", EXAMPLE_HEADER) not in shown:
        return {}
    filled = ((job.fields.get(str(name)), content) for name, content in shown if _text(content))
    return {field.name: read_field(field, content) for field, content in filled if field}


def _format(entries: dict[str, tuple[object, str]]) -> int:
    version, cell = entries["format"]
    if _text(version) not in {str(known) for known in range(1, FORMAT + 1)}:
        message = f"This Setup has format '{_text(version)}', and this release reads {FORMAT}."
        raise refusal(Finding("error", cell, message, "Install the newest Causal Engine."))
    return int(_text(version))


def _job(entries: dict[str, tuple[object, str]]) -> Job:
    kind, cell = entries["kind"]
    if spelling(kind) not in JOBS:
        raise refusal(Finding("error", cell, f"There is no template '{_text(kind)}'.", _AFRESH))
    return JOBS[spelling(kind)]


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
        case "texts":
            return tuple(filter(None, map(str.strip, _text(content).split(";"))))
        case "date":
            return _date(content)
        case "choice":
            return choose(field.name, _text(content), field.choices)
        case "yes_no":
            return _yes(content)
        case "amounts":
            parts = number_list(content, field.name) if isinstance(content, str) else [content]
            return tuple(sorted({_number(field, part) for part in parts}))
        case _:
            return _number(field, content)


def _text(content: object) -> str:
    if isinstance(content, float) and content.is_integer():
        content = int(content)
    return "" if content is None else str(content).strip()


def _date(content: object) -> str:
    """Excel hands over a date as a count of days. Typed text is the engine's to read."""
    if isinstance(content, int | float) and 0 < content < _LAST_DAY:
        return str(_EPOCH + dt.timedelta(days=int(content)))
    return _text(content)


def _yes(content: object) -> bool:
    word = _text(content).casefold()
    if word not in _YES | _NO:
        raise InputError(f"'{_text(content)[:40]}' is neither Yes nor No.", "Choose one of them.")
    return word in _YES


def _number(field: Field, content: object) -> float:
    try:
        number = one_number(content, field.name)
    except InputError:
        if numeral(content) is not None:  # but it could be either of two numbers
            raise
        number = math.nan
    fits, wanted = {
        "number": (True, "a number"),
        "share": (0 <= number < 1, "a share from 0% to 99%, such as 10%"),
        "whole": (number >= 0 and number.is_integer(), "a whole number, 0 or more"),
        "amounts": (number > 0, "amounts above 0 with semicolons between them"),
    }.get(field.holds, (number >= 0, "a number, 0 or more"))
    if not (fits and math.isfinite(number)):
        raise InputError(f"{field.label} cannot be '{_text(content)[:40]}'.", f"Enter {wanted}.")
    return int(number) if field.holds == "whole" else number


def _ticks(
    job: Job, grid: Grid, sheet: str
) -> tuple[dict[str, Any], dict[str, str], list[Finding]]:
    """The headers ticked for each field, the cell of each, and the ticks that make no sense."""
    columns = tick_columns(job)
    ticked: dict[str, Any] = {field.name: () for fields in columns.values() for field in fields}
    top = next((at for at, row in enumerate(grid) if columns.keys() & set(row[1:])), None)
    if top is None:
        message = f"The list of columns, headed {listing(list(columns)[:1])}, is missing."
        return ticked, {}, [Finding("error", sheet, message, _AFRESH)] if columns else []
    places = {at: str(label) for at, label in enumerate(grid[top]) if at and label in columns}
    left, cells, mistakes = min(places) - 1, {}, []
    for number, row in enumerate(grid[top + 1 :], top + 1):
        for column, label in places.items():
            try:
                if column >= len(row) or not (name := _marked(columns[label], row[column])):
                    continue
                if not (header := _text(row[left])):
                    raise InputError("This tick has no column.", "Choose one, or clear it.")
                ticked[name] = tuple(dict.fromkeys([*ticked[name], header]))
                cells[header] = f"{sheet}!{xl_rowcol_to_cell(number, left)}"
            except InputError as error:
                cell = f"{sheet}!{xl_rowcol_to_cell(number, column)}"
                mistakes.append(replace(error.finding, column=cell))
    return ticked, cells, mistakes


def _marked(fields: Sequence[Field], content: object) -> str | None:
    """The field that a tick chooses, among those that share its column."""
    word = _text(content).casefold()
    for field in fields:
        if word in (_YES if field.mark == "Yes" else {field.mark.casefold()}):
            return field.name
    if word in _NO or word == "auto":
        return None
    marks = listing(field.mark for field in fields)
    raise InputError(f"'{_text(content)[:40]}' is no tick.", f"Choose from {marks}, or clear it.")

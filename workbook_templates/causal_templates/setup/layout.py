"""Where everything on a Setup sheet goes, as data for whichever program lays it out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from causal_engine.findings import InputError
from causal_engine.options import spelling
from causal_templates.setup.fields import FIELDS, FORMAT, SECTIONS, Field, Kind

SHEET = "Setup"

LABEL, VALUE, HELP, NAME, _GAP, FEATURE, TICK = range(7)
TICK_HEADER = "Known beforehand?"
YES_NO = ("Yes", "No")

_FIRST_ROW = 3
_LEAST_FEATURE_ROWS = 24


@dataclass(frozen=True)
class Cell:
    """One cell, counted from 0. Text stays text even if it opens with "="; None is empty."""

    row: int
    column: int
    value: str | float | None
    style: str  # a key of `look.STYLES`
    choices: tuple[str, ...] = ()  # a drop-down of these
    headers: bool = False  # a drop-down of the data's header row
    number_format: str | None = None  # in place of the style's


@dataclass(frozen=True)
class Layout:
    """A whole sheet. Widths are in characters and heights in points."""

    cells: tuple[Cell, ...]
    widths: tuple[float, ...]
    heights: tuple[float, ...]

    def grid(self) -> list[list[object]]:
        """The values alone, from A1, as `read_setup` takes them."""
        rows: list[list[object]] = [[None] * len(self.widths) for _ in self.heights]
        for cell in self.cells:
            rows[cell.row][cell.column] = cell.value
        return rows


def lay_out(
    kind: Kind, headers: Sequence[str], values: Mapping[str, object] | None = None
) -> Layout:
    """The Setup sheet for data with these headers.

    `values` fills fields by name; its "features" are the headers to tick. No other is ticked.
    """
    given: dict[str, Any] = dict(values or {})
    ticked = list(given.pop("features", ()))
    given = {field_named(kind, name).name: value for name, value in given.items()}
    cells = (
        Cell(0, LABEL, f"{kind.title()} setup", "title"),
        Cell(1, LABEL, "Fill in the yellow cells, tick the features, then Run.", "subtitle"),
        *_field_cells(kind, given),
        *_feature_cells(kind, headers, ticked),
    )
    rows = max(cell.row for cell in cells) + 1
    return Layout(cells, (28, 22, 48, 11, 3, 26, 19), (32, 18, 8, *[28] * (rows - _FIRST_ROW)))


def field_named(kind: Kind, name: str) -> Field:
    """The field of this template that `name` spells."""
    if spelling(name) not in FIELDS[kind]:
        raise InputError(
            f"The {kind.title()} template has no setting '{name}'.",
            f"It has features, {', '.join(FIELDS[kind])}.",
        )
    return FIELDS[kind][spelling(name)]


def _field_cells(kind: Kind, given: Mapping[str, object]) -> Iterator[Cell]:
    row = _FIRST_ROW
    for title, fields in SECTIONS[kind].items():
        for column, text in enumerate((title, None, None, "Name")):
            yield Cell(row, column, text, "header")
        row += 1
        for field in fields:
            yield Cell(row, LABEL, field.label, "text")
            yield _input_cell(row, field, given.get(field.name, field.default))
            yield Cell(row, HELP, field.help, "help")
            yield Cell(row, NAME, field.name, "help")
            row += 1
    for label, value, name in (("Template", kind, "kind"), ("Setup format", FORMAT, "format")):
        yield Cell(row, LABEL, label, "help")
        yield Cell(row, VALUE, value, "help")
        yield Cell(row, NAME, name, "help")
        row += 1


def _input_cell(row: int, field: Field, value: object) -> Cell:
    return Cell(
        row,
        VALUE,
        cell_value(value),
        "name" if field.holds in ("table", "column", "text", "amounts") else "input",
        YES_NO if field.holds == "yes_no" else field.choices,
        field.holds == "column",
        "0%" if field.holds == "share" else None,
    )


def cell_value(value: object) -> str | float | None:
    """A field's value as its cell shows it."""
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, list | tuple):
        return "; ".join(f"{part:.15g}" for part in value) or None
    return value if value is None or isinstance(value, int | float) else str(value)


def _feature_cells(kind: Kind, headers: Sequence[str], ticked: Sequence[str]) -> Iterator[Cell]:
    moment = {"campaign": "the offer", "budget": "the spend", "pricing": "the price"}[kind]
    yield Cell(1, FEATURE, f"Yes only for what was known before {moment}.", "subtitle")
    yield Cell(_FIRST_ROW, FEATURE, "Feature column", "header")
    yield Cell(_FIRST_ROW, TICK, TICK_HEADER, "header")
    # Names are stored, not looked up by position: a tick must not pass to whatever column is
    # later pasted in the same place.
    names: list[str | None] = [*dict.fromkeys([*headers, *ticked])]
    names += [None] * (_LEAST_FEATURE_ROWS - len(names))
    for row, name in enumerate(names, _FIRST_ROW + 1):
        yield Cell(row, FEATURE, name, "name", headers=True)
        yield Cell(row, TICK, "Yes" if name in ticked else None, "input", YES_NO)

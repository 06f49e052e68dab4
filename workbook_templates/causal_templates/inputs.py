"""Setup checked against the tables that it names."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Protocol

import pandas as pd

from causal_engine.findings import Finding, InputError
from causal_engine.tables.headers import find_column, fold
from causal_engine.tables.places import source_of
from causal_templates.declarations import Function
from causal_templates.job import Form
from causal_templates.pasted import SIMULATED, first_sample, without_sample
from causal_templates.setup import Settings
from causal_templates.setup.reading import read_field
from causal_templates.setup.settings import SetupError, refusal
from causal_templates.wording import Unit

_CURRENCY_SIGN = re.compile(r"[$£¥\u20a0-\u20bf]")


class Reader(Protocol):
    def __call__(
        self, name: str, wanted: tuple[str, ...], form: Form = "table"
    ) -> pd.DataFrame | None:
        """The table that Setup calls `name`, which has the `wanted` headers; None if empty."""


@dataclass(frozen=True, eq=False)
class Inputs:
    """All that a run needs. `tables` has those that hold something, by Setup field."""

    settings: Settings
    tables: Mapping[str, pd.DataFrame]
    findings: tuple[Finding, ...] = ()

    @property
    def data(self) -> pd.DataFrame:
        return self.tables["data"]

    @property
    def money(self) -> Unit:
        return Unit(self.settings.currency, money=True)

    def options(self, function: Function) -> dict[str, Any]:
        """The engine's keywords for each filled field, but Data, that `function` declares too."""
        given = {**self.settings.values, **dict.fromkeys(self.settings.tables), **self.tables}
        if (graph := self.tables.get("graph")) is not None:
            # As cells again: the first row may be an arrow or a line of DAGitty's text.
            given["graph"] = [list(graph.columns), *graph.to_numpy().tolist()]
        ticks = (name for name, field in self.settings.job.fields.items() if field.holds == "ticks")
        left_out = {"data", *(name for name in ticks if not given[name] and name != "features")}
        names = (name for name in function.inputs if name not in left_out)
        return {name: given[name] for name in names if given.get(name) is not None}


def gather(settings: Settings, read: Reader) -> tuple[Inputs, list[Finding]]:
    """Read the tables, and find each Setup cell that names something absent."""
    tables, mistakes = _tables(settings, read)
    notes: tuple[Finding, ...] = ()
    if "data" not in tables and not mistakes and "data" in settings.example:
        settings, notes = _with_example(settings, tables), (SIMULATED,)
        tables, mistakes = _tables(settings, read)
    for name, reference in settings.tables.items():
        cell = settings.cells.get(name, "Setup")
        unread = any(mistake.column == cell for mistake in mistakes)
        if not (name in tables or unread or settings.job.inputs[name].columns):
            remedy = "Paste a table there, with its headers."
            mistakes.append(settings.mistake(name, f"'{reference}' has no rows.", remedy).finding)
    blank = (f for f in settings.job.fields.values() if f.required and f.name in settings.example)
    mistakes += [
        settings.mistake(field.name, f"{field.label} is blank.", "Fill it in.").finding
        for field in blank
        if settings.values[field.name] is None
    ]
    if "data" not in tables:
        return Inputs(settings, tables), mistakes
    if not notes:
        first = first_sample(settings.job.kind) if settings.format == 1 else None
        sample = settings.job.sample().tables["data"] if first is None else first
        tables["data"], notes = without_sample(tables["data"], sample)
    settings, absent = _match_columns(settings, tables["data"])
    if absent and notes and notes[0].code == "sample_left_out":
        # The missing column may be in plain sight, and only left out for being simulated.
        absent[0] = replace(absent[0], remedy=f"{notes[0].message} Choose among your own columns.")
    if not (absent or settings.values.get("currency", "no such field")):
        settings = settings.changed(
            currency=currency_of(tables["data"], settings.of_data("column").values())
        )
    return Inputs(settings, tables, notes), mistakes + absent


def currency_of(data: pd.DataFrame, headers: Iterable[str]) -> str:
    """The one currency sign that these columns show, in their cells or headers; else nothing."""
    signs = source_of(data).signs
    shown = (f"{name} {signs.get(name, '')} {data[name].head(20).tolist()}" for name in headers)
    found = set(_CURRENCY_SIGN.findall(" ".join(shown)))
    return found.pop() if len(found) == 1 else ""


def _tables(settings: Settings, read: Reader) -> tuple[dict[str, pd.DataFrame], list[Finding]]:
    tables, mistakes = {}, []
    for name, reference in settings.tables.items():
        spec = settings.job.inputs[name]
        wanted = spec.columns or (settings.headers if spec.form == "table" else ())
        try:
            with pointing_to(settings, name, only=True):
                table = read(reference, wanted, spec.form)
        except InputError as error:
            mistakes.append(error.finding)
            continue
        if table is None:
            continue
        lone_arrow = spec.form == "graph" and fold(table.columns[0]) != spec.columns[0]
        if len(table) or lone_arrow:
            tables[name] = table
        elif name == "data":
            mistakes.append(settings.mistake(name, f"'{reference}' has no rows.").finding)
    return tables, mistakes


def _with_example(settings: Settings, tables: Mapping[str, pd.DataFrame]) -> Settings:
    """Setup with the sample's values wherever the user has entered none."""
    used = {}
    for name, value in settings.example.items():
        field = settings.job.fields[name]
        if field.holds == "table":
            entered = name in tables
        else:
            entered = settings.values[name] != read_field(replace(field, required=False), None)
        if not entered or settings.values[name] is None:
            used[name] = value
    return settings.changed(**used)


def _match_columns(settings: Settings, data: pd.DataFrame) -> tuple[Settings, list[Finding]]:
    """Spell each column as the data does."""
    mistakes: list[Finding] = []
    roles: dict[str, str] = {}

    def header(name: str, role: str, cell: str, taken: Mapping[str, str]) -> str:
        try:
            found = str(find_column(data, name, role).name)
        except InputError as error:
            mistakes.append(refusal(replace(error.finding, column=cell)).finding)
            return name
        if found in taken:
            message = f"'{found}' is already the {taken[found]}, so it cannot be the {role}."
            remedy = (
                "Choose another column." if cell in settings.cells.values() else "Clear its tick."
            )
            mistakes.append(refusal(Finding("error", cell, message, remedy)).finding)
        return found

    columns: dict[str, Any] = {}
    for name, given in settings.of_data("column").items():
        role = settings.job.fields[name].label.lower().removesuffix(" column")
        columns[name] = header(given, role, settings.cells[name], roles)
        if name in ("outcome", "treatment", "dose"):
            roles[columns[name]] = role
    cells: dict[str, str] = {}
    for name, ticked in settings.of_data("ticks").items():
        role = "feature" if name == "features" else f"column of {name}"
        found = {
            header(given, role, cell, {} if name == "amounts" else roles): cell
            for given, cell in ((given, settings.header_cells[given]) for given in ticked)
        }
        columns[name] = tuple(found)
        cells |= found
    return replace(settings.changed(**columns), header_cells=cells), mistakes


@contextmanager
def pointing_to(
    settings: Settings, fallback: str | None = None, *, only: bool = False
) -> Iterator[None]:
    """Open any refusal with the Setup cell that would mend it, or else with that of `fallback`."""
    try:
        yield
    except SetupError:
        raise
    except InputError as error:
        field = settings.job.fields.get(error.finding.option)
        if field and field.holds != "ticks" and field.name not in settings.cells:
            # An earlier release made this Setup, before there was such a field.
            remedy = f"{error.finding.remedy} Add a row with {field.name} in column D."
            raise refusal(replace(error.finding, column="Setup", remedy=remedy)) from error
        cell = (
            settings.cells.get(fallback or "") if only else _cell(settings, error.finding, fallback)
        )
        if cell is None:
            raise
        raise refusal(replace(error.finding, column=cell)) from error


def _cell(settings: Settings, finding: Finding, fallback: str | None) -> str | None:
    if finding.option in settings.cells:
        return settings.cells[finding.option]
    if finding.column in settings.header_cells:
        return settings.header_cells[finding.column]
    by_header = {header: name for name, header in settings.named("column").items()}
    name = by_header.get(finding.column, finding.column)
    return settings.cells.get(name) or settings.cells.get(fallback or "")

"""Setup checked against the tables that it names."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import pandas as pd

from causal_engine.findings import Finding, InputError
from causal_engine.tables.headers import find_column, fold
from causal_templates.guide import GUIDES
from causal_templates.pasted import LEFT_OUT, without_sample
from causal_templates.samples import sample
from causal_templates.setup import FIELDS, Settings
from causal_templates.setup.settings import refusal

# Given what Setup calls a table and some of its headers, the table; None if its cells are empty.
Reader: TypeAlias = Callable[[str, tuple[str, ...]], pd.DataFrame | None]

# How the engine's messages mention an option: "Set control to", "blanks=zero", "The threshold 5".
_OPTION = re.compile(r"(?:\b[Ss]et|\bLeave|^The(?: option)?|^Both) (\w+)|(\w+)=|(\w+) option")


@dataclass(frozen=True, eq=False)
class Inputs:
    """All that a run needs. `tables` has those that hold something, by Setup field."""

    settings: Settings
    tables: Mapping[str, pd.DataFrame]
    findings: tuple[Finding, ...] = ()

    @property
    def data(self) -> pd.DataFrame:
        return self.tables["data"]

    def study_options(self) -> dict[str, Any]:
        """The keywords that say what is asked of the data, for a fit or a check."""
        settings = self.settings
        own = ("treatment", "control", "threshold") if settings.treatment else ("dose", "by")
        names = ("outcome", "features", "randomised", "unit", "blanks", *own)
        graph = self.tables.get("graph")
        # As cells again: the first row may be an arrow or a line of DAGitty's text.
        arrows = None if graph is None else [list(graph.columns), *graph.to_numpy().tolist()]
        return {name: getattr(settings, name) for name in names} | {"graph": arrows}


def gather(settings: Settings, read: Reader) -> tuple[Inputs, list[Finding]]:
    """Read the tables, and find each Setup cell that names something absent."""
    tables, mistakes = {}, []
    for name, reference in settings.tables.items():
        try:
            with pointing_to(settings, name, only=True):
                if (table := _table(settings, name, reference, read)) is not None:
                    tables[name] = table
        except InputError as error:
            mistakes.append(error.finding)
    if "data" not in tables:
        return Inputs(settings, tables), mistakes
    tables["data"], notes = without_sample(tables["data"], sample(settings.kind).tables["data"])
    settings, absent = _match_columns(settings, tables["data"])
    if absent and notes and notes[0].message.startswith(LEFT_OUT):
        # The missing column may be in plain sight, and only left out for being simulated.
        absent[0] = replace(absent[0], remedy=f"{notes[0].message} Choose among your own columns.")
    return Inputs(settings, tables, notes), mistakes + absent


def _table(settings: Settings, name: str, reference: str, read: Reader) -> pd.DataFrame | None:
    columns = GUIDES[settings.kind].inputs[name].columns
    table = read(reference, columns or (*settings.named("column").values(), *settings.features))
    if table is not None and len(table):
        return table
    if not columns:
        raise InputError(f"'{reference}' has no rows.", "Paste a table there, with its headers.")
    lone_arrow = name == "graph" and table is not None and fold(table.columns[0]) != columns[0]
    return table if lone_arrow else None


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
            remedy = "Clear its tick." if role == "feature" else "Choose another column."
            mistakes.append(refusal(Finding("error", cell, message, remedy)).finding)
        return found

    columns: dict[str, Any] = {}
    for name, given in settings.named("column").items():
        if name == "unit" and fold(given) == "none":
            continue
        role = FIELDS[settings.kind][name].label.lower().removesuffix(" column")
        columns[name] = header(given, role, settings.cells[name], roles)
        if name in ("outcome", "treatment", "dose"):
            roles[columns[name]] = role
    cells = {
        header(name, "feature", cell, roles): cell for name, cell in settings.feature_cells.items()
    }
    return replace(settings, features=tuple(cells), feature_cells=cells, **columns), mistakes


@contextmanager
def pointing_to(
    settings: Settings, fallback: str | None = None, *, only: bool = False
) -> Iterator[None]:
    """Open any refusal with the Setup cell that would mend it, or else with that of `fallback`."""
    try:
        yield
    except InputError as error:
        cell = (
            settings.cells.get(fallback or "") if only else _cell(settings, error.finding, fallback)
        )
        if cell is None:
            raise
        raise refusal(replace(error.finding, column=cell)) from error


def _cell(settings: Settings, finding: Finding, fallback: str | None) -> str | None:
    if "!" in finding.column and finding.message.startswith(finding.column):
        return None
    mentioned = (name for groups in _OPTION.findall(str(finding)) for name in groups)
    if option := next((name for name in mentioned if name in settings.cells), None):
        return settings.cells[option]
    if finding.column in settings.feature_cells:
        return settings.feature_cells[finding.column]
    by_header = {header: name for name, header in settings.named("column").items()}
    name = by_header.get(finding.column, finding.column)
    return settings.cells.get(name) or settings.cells.get(fallback or "")

"""The one writer: whole workbooks for the command line, and result sheets for the ribbon."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Protocol

import pandas as pd

import causal_engine as ce
from causal_engine.findings import Finding, InputError
from causal_engine.progress import Progress, portion, silent
from causal_engine.tables.spellings import spelt_out
from causal_templates.guide import GUIDES
from causal_templates.inputs import Inputs, Reader, gather, pointing_to
from causal_templates.samples import sample
from causal_templates.setup import FIELDS, Kind, Settings, lay_out, review_setup
from causal_templates.setup.settings import refusal
from causal_templates.sheets.book import Book, open_book
from causal_templates.sheets.inputs import (
    refuse_too_long,
    write_optional,
    write_rows,
    write_setup,
    write_start,
)
from causal_templates.sheets.summary import Decision, ordered, write_checks

_FIT_SHARE = 0.75


class Results(Protocol):
    """A finished job, ready to be written."""

    @property
    def decision(self) -> Decision: ...

    @property
    def findings(self) -> tuple[Finding, ...]: ...

    def write(self, book: Book) -> None: ...


def prepare(settings: Settings, mistakes: Sequence[Finding], read: Reader) -> Inputs:
    """A run's inputs. The first mistake is raised, with the cells of any others."""
    inputs, absent = gather(settings, read)
    if found := [*(refusal(mistake).finding for mistake in mistakes), *absent]:
        first, *others = found
        cells = ", ".join(other.column.rpartition("!")[2] for other in others[:6])
        remedy = f"{first.remedy} Then see {cells}." if others else first.remedy
        fits = len(first.message) + len(remedy) < 255
        raise InputError(first.message, remedy if fits else first.remedy, first.column)
    return inputs


def solve(inputs: Inputs, progress: Progress = silent) -> Results:
    """Fit and decide."""
    # The learners are slow to import, and a new workbook needs none of them.
    from causal_templates import budget, campaign, pricing

    jobs: dict[Kind, Callable[[Inputs, Progress], Results]] = {
        "campaign": campaign.solve,
        "budget": budget.solve,
        "pricing": pricing.solve,
    }
    if inputs.settings.kind == "campaign":
        refuse_too_long(inputs.tables)
    with pointing_to(inputs.settings):
        return jobs[inputs.settings.kind](inputs, progress)


def write_template(
    path: Path,
    kind: Kind,
    values: Mapping[str, object],
    tables: Mapping[str, pd.DataFrame],
    progress: Progress = silent,
) -> None:
    """A workbook to fill in and run, around a user's own tables."""
    refuse_too_long(tables)
    with open_book(path) as book:
        write_start(book, kind, sample=False)
        _write_inputs(book, kind, values, tables, progress)


def write_sample(path: Path, kind: Kind, progress: Progress = silent) -> list[str]:
    """A template with simulated data and its results. Returns the decision."""
    example = sample(kind)
    values = _with_sheets(kind, example.values, example.tables)
    layout = lay_out(kind, list(example.tables["data"].columns), values)
    sheets = {GUIDES[kind].inputs[name].name: table for name, table in example.tables.items()}
    inputs = prepare(*review_setup(layout.grid()), lambda name, _: sheets.get(name))
    results = solve(inputs, portion(progress, 0, _FIT_SHARE))
    with open_book(path) as book:
        write_start(book, kind, sample=True)
        _write_inputs(book, kind, values, example.tables, portion(progress, _FIT_SHARE, 1))
        results.write(book)
    return results.decision.lines


def write_run(path: Path, inputs: Inputs, progress: Progress = silent) -> list[str]:
    """Results, then all that is needed to run them again. Returns the decision and warnings."""
    settings = inputs.settings
    refuse_too_long(inputs.tables)
    results = solve(inputs, portion(progress, 0, _FIT_SHARE))
    values = {name: getattr(settings, name) for name in (*FIELDS[settings.kind], "features")}
    with open_book(path) as book:
        progress("Writing results", _FIT_SHARE)
        results.write(book)
        _write_inputs(book, settings.kind, values, inputs.tables, portion(progress, 0.85, 0.95))
        progress("Saving", 0.95)
    warnings = [found for found in ordered(results.findings) if found.severity == "warning"]
    lines = [f"Take care: {warning}" for warning in warnings[:3]]
    if len(warnings) > len(lines):
        lines.append(f"The Checks sheet has {len(warnings) - len(lines):,} more.")
    return results.decision.lines + lines


def write_results(path: Path, inputs: Inputs, progress: Progress = silent) -> list[str]:
    """The result sheets alone. Returns their names."""
    results = solve(inputs, portion(progress, 0, 0.9))
    with open_book(path) as book:
        progress("Writing results", 0.9)
        results.write(book)
    return book.names


def write_review(
    path: Path, settings: Settings, mistakes: Sequence[Finding], read: Reader
) -> list[str]:
    """A Checks sheet alone: every mistake in Setup or, with none, what the data shows."""
    inputs, absent = gather(settings, read)
    findings = [*mistakes, *absent]
    if not findings:
        options = inputs.study_options()
        options["treatment"] = options.pop("dose", settings.treatment)
        findings = [*inputs.findings, *ce.check(inputs.data, **options)]
    with open_book(path) as book:
        write_checks(book, findings)
    return book.names


def _with_sheets(
    kind: Kind, values: Mapping[str, object], tables: Mapping[str, pd.DataFrame]
) -> dict[str, object]:
    """Point Setup at the sheets that this writer gives the tables."""
    specs = GUIDES[kind].inputs.items()
    sheets = {name: spec.name if spec.columns or name in tables else None for name, spec in specs}
    return {**values, **sheets}


def _write_inputs(
    book: Book,
    kind: Kind,
    values: Mapping[str, object],
    tables: Mapping[str, pd.DataFrame],
    progress: Progress,
) -> None:
    tables = {name: spelt_out(table) for name, table in tables.items()}
    headers = [str(header) for header in tables["data"].columns]
    write_setup(book, kind, headers, _with_sheets(kind, values, tables))
    for name, spec in GUIDES[kind].inputs.items():
        if spec.columns:
            write_optional(book, spec, tables.get(name))
        elif name in tables:
            write_rows(book, spec.name, tables[name], progress)

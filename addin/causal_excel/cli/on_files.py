"""Running a formula's body on files, and delivering its table."""

import os
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click
import pandas as pd

from causal_engine.findings import written
from causal_engine.tables.lists import number_list, one_number
from causal_excel.cli.terminal import READING, progress_bar
from causal_excel.files import (
    read_graph_cells,
    read_table,
    refuse_input_as_output,
    whole_file,
    write_table,
)
from causal_excel.files.reading import MARKS, TEXTS, WORKBOOKS
from causal_excel.files.writing import check_ending
from causal_excel.formulas.evaluation import evaluate, read_request
from causal_excel.formulas.memory import Table
from causal_templates.declarations import Argument, Function

_SHOWN_ROWS = 60


def run_on_files(function: Function, inputs: dict[str, Any]) -> None:
    """Read the files that the inputs name, and write the result to `out` or print it."""
    out, overwrite, part = inputs.pop("out"), inputs.pop("overwrite"), inputs.pop("part")
    spelling = {name: inputs.pop(name) for name in READING}
    verbatim = [(inputs.get(name) or "").replace(";", ",") for name in ("keep", "unit")]

    def load(argument: Argument, name: str, wanted: tuple[str, ...]) -> Table:
        path, part = _source(name, out)
        ids = argument.kind == "ids"
        return Table(read_table(path, part, wanted=wanted, verbatim=verbatim, ids=ids, **spelling))

    if part is not None:
        inputs[function.arguments[0].name] += f"#{part}"
    for name, argument in function.inputs.items():
        inputs[name] = _typed(argument, inputs[name], out, spelling)
    if out is not None:
        check_ending(out)
    elif not sys.stdout.isatty() and sys.stdout is sys.__stdout__:
        _reserve_stdout()
    with nullcontext() if out is None else whole_file(out, overwrite) as draft:
        with progress_bar() as progress:
            result = evaluate(function, read_request(function, inputs, load, progress))
        if out is None and sys.stdout.isatty():
            _show(result.table)
        else:
            write_table(result.with_warnings(), draft)
    for warning in result.warnings:
        click.echo(f"Warning: {warning}", err=True)
    if out is not None:
        click.echo(f"Wrote {len(result.table):,} rows to {out}", err=True)


def _reserve_stdout() -> None:
    """Send what compiled code prints to stderr. The solver's stray lines would join the table."""
    sys.stdout = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)


def _typed(argument: Argument, value: Any, out: Path | None, spelling: dict[str, Any]) -> object:
    """What the user typed, as `evaluate` takes it."""
    decimal = MARKS.get(spelling["decimal"])
    if argument.kind == "numbers":
        return [number for text in value for number in number_list(text, argument.name, decimal)]
    if argument.kind == "number" and value:
        return one_number(value, argument.name, decimal)
    if argument.kind not in ("graph", "amounts") or value is None:
        return value
    is_table = _split(value)[0].suffix.lower() in {*WORKBOOKS, *TEXTS}
    if argument.kind == "graph" and (is_table or _is_file(value)):
        return read_graph_cells(*_source(value, out), **spelling)
    return read_table(*_source(value, out), **spelling) if is_table else value


def _source(name: str, out: Path | None) -> tuple[Path, str | None]:
    path, part = _split(name)
    if out is not None:
        refuse_input_as_output(out, [path])
    return path, part


def _split(name: str) -> tuple[Path, str | None]:
    """A file, and the part of it named after a # sign. Either may itself hold that sign."""
    for place, sign in enumerate("" if _is_file(name) else name):
        if sign == "#" and _is_file(name[:place]):
            return Path(name[:place]), name[place + 1 :]
    return Path(name), None


def _is_file(name: str) -> bool:
    # Unlike pathlib's, this is False for text that could not be a path, such as a long graph.
    return os.path.isfile(name)  # noqa: PTH113


def _show(table: pd.DataFrame) -> None:
    def digits(value: float) -> str:
        return written(value, max(6, len(f"{abs(value):.0f}")))

    click.echo(table.head(_SHOWN_ROWS).to_string(index=False, na_rep="", float_format=digits))
    if len(table) > _SHOWN_ROWS:
        click.echo(f"... and {len(table) - _SHOWN_ROWS:,} more rows. Use --out FILE for all.")

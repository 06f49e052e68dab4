"""A subcommand for each formula, made from its declaration."""

from functools import partial
from typing import Any

import click

from causal_excel.cli.terminal import (
    PATH,
    flag,
    overwrite_option,
    part_option,
    reading_options,
    switch,
)
from causal_templates.declarations import Argument, Function, Kind

_METAVARS: dict[Kind, str] = {
    "table": "FILE[#PART]",
    "graph": "FILE|TEXT",
    "amounts": "FILE|TEXT",
    "name": "HEADER",
    "names": "A,B,...",
    "number": "NUMBER",
    "numbers": "'1; 2; ...'",
    "count": "N",
}
_FILE_OPTIONS = (
    part_option,
    reading_options,
    click.option("--out", type=PATH, help="A .csv, .tsv or .xlsx to write. Default: print."),
    overwrite_option,
)


def formula_command(function: Function) -> click.Command:
    """The first argument is a file; each other argument and option is a flag of the same name."""
    first, *others = function.inputs.values()
    command = click.Command(
        function.command,
        params=[click.Argument([first.name]), *map(_option, others)],
        callback=partial(_run, function),
        help=function.summary,
        short_help=function.summary,
    )
    for add in _FILE_OPTIONS:
        add(command)
    return command


def _option(argument: Argument) -> click.Option:
    if argument.kind == "switch":
        return switch(argument.name, argument.help)
    return click.Option(
        [flag(argument.name)],
        metavar="|".join(argument.choices) or _METAVARS.get(argument.kind, "TEXT"),
        multiple=argument.kind in ("labels", "numbers"),
        required=argument.required,
        help=argument.help,
    )


def _run(function: Function, **inputs: Any) -> None:
    from causal_excel.cli.on_files import run_on_files

    run_on_files(function, inputs)

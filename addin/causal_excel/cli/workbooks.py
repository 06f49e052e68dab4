"""The subcommands for template workbooks."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from causal_excel.cli.terminal import (
    PATH,
    READING,
    flag,
    overwrite_option,
    part_option,
    progress_bar,
    reading_options,
    say,
    switch,
)

if TYPE_CHECKING:
    from causal_templates.setup import Field, Kind

_out_option = click.option("--out", type=PATH, required=True, help="The .xlsx to write.")
_features_option = click.option(
    "--features", metavar="A,B,...", help="The columns that were known before the treatment."
)


@click.command()
@click.option("--out", type=PATH, default="causal-demo", show_default=True, help="The folder.")
@overwrite_option
def demo(out: Path, overwrite: bool) -> None:
    """Run the three jobs on sample data, to workbooks."""
    from causal_excel import jobs

    with progress_bar() as progress:
        lines = jobs.demo(out, progress, overwrite=overwrite)
    say(lines)


class _Templates(click.Group):
    """A subcommand for each template, made only when asked for, as Setup's fields load slowly."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        from causal_templates.setup import KINDS

        return list(KINDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        from causal_templates.setup import FIELDS, KINDS

        kind = next((kind for kind in KINDS if kind == cmd_name.lower()), None)
        if kind is None:
            return None
        command = click.Command(
            kind,
            params=[click.Argument(["data"], type=PATH, required=False)],
            callback=partial(_new, kind),
            help=f"A {kind.title()} workbook. The options fill in its Setup sheet.",
        )
        for add in (_out_option, part_option, overwrite_option, reading_options, _features_option):
            add(command)
        command.params += [
            _option(field) for field in FIELDS[kind].values() if field.name != "data"
        ]
        return command


def _option(field: "Field") -> click.Option:
    text = f"{field.label.rstrip('?')}. {field.help}"
    if field.holds == "yes_no":
        return switch(field.name, text)
    metavar = "FILE" if field.holds == "table" else "|".join(field.choices) or None
    return click.Option([flag(field.name)], metavar=metavar, help=text)


def _new(
    kind: "Kind", data: Path | None, out: Path, part: str | None, overwrite: bool, **values: str
) -> None:
    from causal_excel import jobs

    reading = {name: values.pop(name) for name in READING}
    with progress_bar() as progress:
        lines = jobs.new(
            kind,
            data,
            out,
            part=part,
            values=values,
            overwrite=overwrite,
            progress=progress,
            **reading,
        )
    say(lines)


new = _Templates("new", help="Set a template up around your file, or open its sample.")


@reading_options
@click.command()
@click.argument("workbook", type=PATH)
@_out_option
@overwrite_option
def run(workbook: Path, out: Path, overwrite: bool, **reading: str) -> None:
    """Run a workbook without Excel, to a new workbook."""
    from causal_excel import jobs

    with progress_bar() as progress:
        lines = jobs.run(workbook, out, overwrite=overwrite, progress=progress, **reading)
    say(lines)


WORKBOOK_COMMANDS = (demo, new, run)

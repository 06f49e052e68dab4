"""Setup's fields, and those that several templates ask for."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from causal_templates.declarations import Argument, shared

# Raise this when a Setup written today would be misread by an earlier release.
FORMAT = 3

Holds = Literal[
    "table",  # the name of a sheet, Table or range
    "column",  # one of the data's headers
    "ticks",  # several of them: a column of ticks, headed by the label, beside the headers
    "text",
    "texts",  # with semicolons between them
    "date",
    "choice",
    "yes_no",
    "number",
    "amount",  # a number that is not negative
    "amounts",
    "share",
    "whole",
]

_HOLDS: dict[str, Holds] = {
    "table": "table",
    "graph": "table",
    "name": "column",
    "names": "ticks",
    "label": "text",
    "labels": "texts",
    "number": "amount",
    "numbers": "amounts",
    "count": "whole",
    "switch": "yes_no",
    "choice": "choice",
}


@dataclass(frozen=True)
class Field:
    """One input. It is found by `name`, so its help and row are free to change."""

    name: str
    label: str
    holds: Holds
    help: str
    default: str | float | None = None
    choices: tuple[str, ...] = ()
    required: bool = False
    mark: str = "Yes"  # what ticks a header; fields with one label share a column of ticks
    within: str = ""  # a table field: if that is filled, this is optional and a header of it

    def says_none(self, text: object) -> bool:
        """Whether `text` answers that there is no such column, and so is no header."""
        return (
            self.name in ("unit", "time", "instrument", "rivals")
            and str(text).strip().lower() == "none"
        )


def asked(argument: Argument, label: str, help: str | None = None, **changes: Any) -> Field:
    """The field for a formula's argument or option, which gives its name, kind and choices."""
    holds = changes.pop("holds", None) or _HOLDS[argument.kind]
    required = argument.required and holds != "ticks"
    text = help or argument.help
    field = Field(argument.name, label, holds, text, None, argument.choices, required)
    return replace(field, **changes)


_GUARDS = {argument.name: argument for argument in shared.GUARDS}

DATA = asked(shared.DATA, "Data", "The sheet, Table or range that holds your rows.", default="Data")
FEATURES = asked(
    shared.FEATURES, "Known beforehand?", "The columns that were known before the treatment."
)
_READINGS = {argument.name: argument for argument in shared.READINGS}
READINGS = (
    asked(_READINGS["afterwards"], FEATURES.label, mark="Afterwards"),
    asked(_READINGS["categories"], "Read as", mark="category"),
    asked(_READINGS["amounts"], "Read as", mark="amount"),
)
RANDOMISED = asked(
    _GUARDS["randomised"],
    "Was it randomised?",
    "Yes only if chance alone decided who got what. If not, tick all that swayed the choice.",
    default="No",
)
UNIT = asked(
    shared.UNIT,
    "Repeating customer or store",
    "The column that names them, if the same one is on several rows.",
)
TIME = asked(
    shared.TIME, "Date column", "Blank finds it from the values; none if the rows have no order."
)
BLANKS = asked(
    _GUARDS["blanks"],
    "A blank outcome means",
    "zero, or unknown to skip the row. Needed only when Run asks.",
)
GRAPH = asked(shared.GRAPH, "Graph", "The sheet or range of causes and effects. It may be empty.")
SEED = asked(shared.SEED, "Seed", "The same seed and data give the same results.", default=0)
CURRENCY = Field(
    "currency", "Currency sign", "text", "Shown before amounts, such as £, $ or €.", ""
)

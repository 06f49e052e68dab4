"""A sheet of CAUSAL_ formulas that asks what Setup asks, as data for the host to enter."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from xlsxwriter.utility import xl_cell_to_rowcol, xl_col_to_name

from causal_templates.declarations import FUNCTIONS
from causal_templates.setup.layout import cell_value

TOP = 5
# Each spill has room for columns of warnings. The fit has room for the most offers, and any
# tables that are made for it come last, as their width has no limit.
TOTALS, PLAN, EFFECTS, FIT, SOURCE = "D", "L", "AQ", "BN", "IA"
_SPARE_COLUMNS = 26


@dataclass
class LivePage:
    """The new sheet before it is written: input rows in A:B, and formulas by column."""

    tables: Mapping[str, str]  # a reference to each of the inputs' tables, by field
    rows: list[tuple[object, object]] = field(default_factory=list)
    headings: list[int] = field(default_factory=list)
    spills: list[tuple[str, str, str, Mapping[str, str]]] = field(default_factory=list)

    def heading(self, text: str) -> None:
        self.headings.append(TOP + len(self.rows))
        self.rows.append((text, None))

    def cell(self, name: str, value: object) -> str:
        self.rows.append((name, _cell_value(value)))
        return f"$B${TOP + len(self.rows) - 1}"

    def pairs(self, title: str, pairs: Sequence[tuple[object, object]], start: str = "A") -> str:
        """A block of names and values under a heading, and its address."""
        self.heading(title)
        first = TOP + len(self.rows)
        self.rows += [(name, _cell_value(value)) for name, value in pairs] or [(None, None)]
        return f"${start}${first}:$B${TOP + len(self.rows) - 1}"

    def options(self, title: str, function: str, values: Mapping[str, object]) -> str:
        declared = {option.name for option in FUNCTIONS[function].options}
        return self.pairs(title, [pair for pair in values.items() if pair[0] in declared])

    def study(self, fit: Mapping[str, Any], names: Sequence[str]) -> dict[str, str]:
        """The arguments of a fit: the tables, a cell for each of `names`, and the features."""
        cells = {name: self.cell(name.title(), fit.get(name)) for name in names}
        listed = [(None, name) for name in fit["features"]]
        # An empty cell would count as an argument that was left out.
        features = self.pairs("Features", listed, start="B") if listed else '""'
        return {**self.tables, **cells, "features": features}

    def spill(self, column: str, title: str, function: str, arguments: Mapping[str, str]) -> str:
        self.spills.append((column, title, function, dict(arguments)))
        return f"${column}${TOP + 1}#"

    def without_last(self, block: str) -> str:
        """The block that was just added, less its last row."""
        return f"{block.rpartition('$')[0]}${TOP + len(self.rows) - 2}"

    def plan(self, function: str, arguments: dict[str, str], values: Mapping[str, object]) -> None:
        """The plan and its totals share a block of options, whose last row only the totals see."""
        block = self.options("Plan options", function, {**values, "view": "totals"})
        self.spill(PLAN, "Plan", function, arguments | {"options": self.without_last(block)})
        self.spill(TOTALS, "Totals", function, arguments | {"options": block})


def beside(column: str, width: int) -> str:
    """The column for a spill to the right of one that is `width` wide today."""
    return str(xl_col_to_name(xl_cell_to_rowcol(f"{column}1")[1] + width + _SPARE_COLUMNS))


def _cell_value(value: object) -> object:
    if isinstance(value, pd.Series):
        return "; ".join(f"{name}: {figure:.15g}" for name, figure in value.items())
    return cell_value(value)

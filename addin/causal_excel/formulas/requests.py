"""What a function's body is given, and what it gives back."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from causal_engine.findings import Finding
from causal_engine.progress import Progress, silent
from causal_engine.tables.headers import find_column, split_names
from causal_excel.formulas.memory import Table


@dataclass(frozen=True)
class Request:
    """The arguments and options that the user gave, by name. Blank ones are absent."""

    given: Mapping[str, Any]
    progress: Progress = silent

    def table(self, name: str) -> Table:
        """A table argument."""
        table: Table = self.given[name]
        return table

    def pick(self, names: Iterable[str]) -> dict[str, Any]:
        """Those of `names` that were given, as keywords for the engine, which owns the defaults."""
        picked = {name: self.given[name] for name in names if name in self.given}
        return {name: v.frame if isinstance(v, Table) else v for name, v in picked.items()}

    def headers(self, name: str, frame: pd.DataFrame) -> list[str]:
        """A list of names, split by the headers of `frame` where it came as one text."""
        names = self.given.get(name, [])
        return split_names(names, frame) if isinstance(names, str) else list(names)

    def kept(self, frame: pd.DataFrame) -> list[pd.Series]:
        """The columns that the `keep` option names."""
        return [find_column(frame, name, "column to keep") for name in self.headers("keep", frame)]


@dataclass(frozen=True, eq=False)
class Result:
    """A table to spill or write. If `by_row`, its index is that of the rows it belongs beside."""

    table: pd.DataFrame
    findings: tuple[Finding, ...] = ()
    by_row: bool = False

    @property
    def warnings(self) -> list[str]:
        """The findings that change how the table should be read."""
        return list(dict.fromkeys(str(f) for f in self.findings if f.severity != "note"))

    def with_warnings(self) -> pd.DataFrame:
        """The table, with any warnings listed down further columns, so that its rows stay put."""
        table, warnings = self.table.copy(deep=False), self.warnings
        height = max(len(table), 1)
        for number, start in enumerate(range(0, len(warnings), height), 1):
            column = np.full(height, "", dtype=object)
            column[: len(warnings) - start] = warnings[start : start + height]
            header = "warning" if number == 1 else f"warning {number}"
            table[header] = pd.Series(
                column, index=table.index if len(table) else [0], dtype=object
            )
        return table


def flat(table: pd.DataFrame) -> pd.DataFrame:
    """A table with its named index as the first columns."""
    return table.reset_index(drop=table.index.names[0] is None)

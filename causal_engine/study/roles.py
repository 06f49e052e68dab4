"""The user's table with its columns found by role."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from causal_engine.arrays import Floats, Ints
from causal_engine.findings import InputError, written
from causal_engine.limits import refuse_above_limit
from causal_engine.options import choose, spelling
from causal_engine.study.arms import present
from causal_engine.study.columns import NOT_USED, Names, Reading, named_columns, refuse_two_roles
from causal_engine.study.feature_choice import LEFT_OUT, feature_columns, read_feature
from causal_engine.study.features import Read
from causal_engine.study.panel import series_of
from causal_engine.study.selection import BLANKS, Selection
from causal_engine.tables.headers import find_column, has_column
from causal_engine.tables.outlines import block_starts, filled
from causal_engine.tables.values import labels, numbers

_READ_AS = {"outcome": "amount", "dose": "amount", "time": "period"}


@dataclass(frozen=True)
class Said:
    """What the user said about the columns, beyond the outcome and the treatment."""

    features: Iterable[str] | str
    unit: str | None
    categories: Names
    amounts: Names
    afterwards: Names
    time: str | None
    strata: Names = None


class Roles:
    """Finds and reads the columns. Reading one may leave some rows out of the `selection`."""

    def __init__(self, data: pd.DataFrame, names: Mapping[str, str], said: Said) -> None:
        self.selection = Selection(data)
        self.data = data = self.selection.data
        self.said = said
        self.timeless = _is_word(data, said.time, "none")
        names = dict(names)
        if said.unit is not None and not _is_word(data, said.unit, "none"):
            names["unit"] = said.unit
        self.columns = {role: find_column(data, name, role) for role, name in names.items()}
        self.headers = {role: str(column.name) for role, column in self.columns.items()}
        self.treatment = self.headers.get("treatment", self.headers.get("dose", ""))
        self.time = None
        if said.time is not None and not self.timeless and not _is_word(data, said.time, "auto"):
            self.time = str(find_column(data, said.time, "time").name)
        compared = {role: h for role, h in self.headers.items() if role not in ("item", "unit")}
        self.layers = named_columns(data, said.strata, "strata")
        self.features = feature_columns(data, said.features, compared) | self.layers
        self.categories = named_columns(data, said.categories, "categories") | self.layers
        self.amounts = named_columns(data, said.amounts, "amounts")
        self.afterwards = named_columns(data, said.afterwards, "afterwards")
        refuse_two_roles({f"the {role}": [header] for role, header in self.headers.items()})
        refuse_two_roles({"a category": self.categories, "an amount": self.amounts})
        refuse_two_roles({"the outcome or treatment": compared.values(), "strata": self.layers})
        refuse_two_roles({"a feature": self.features, "afterwards": self.afterwards})

    def column(self, role: str) -> pd.Series:
        """A role's cells, blank in the rows that are not in use."""
        return self.selection.cells(self.columns[role])

    def outcome(
        self,
        blanks: str | None,
        groups: Ints,
        treatment: Floats | Ints,
        arms: tuple[Hashable, ...] = (),
    ) -> Floats:
        """The outcome, with its blanks settled. `groups` are the items or the arms."""
        column = self.column("outcome")
        meaning = None if blanks is None else choose("blanks", blanks, BLANKS)
        y = numbers(column)
        self.skip_codes("outcome", y, blanks, groups, treatment)
        y = self.selection.settle_outcome(column, y, meaning, treatment, arms)
        if np.ptp(used := y[self.selection.used]) == 0:
            raise InputError(
                f"'{column.name}' is {written(used[0])} in every row, so no effect on it can be "
                "measured.",
                "If blank means zero, set blanks=zero. Otherwise choose another outcome.",
                str(column.name),
                option="outcome",
            )
        return y

    def skip_codes(
        self,
        role: str,
        values: Floats,
        blanks: str | None,
        groups: Ints | None = None,
        treatment: Floats | Ints | None = None,
    ) -> None:
        """Leave out the rows where a role's amount is a code for a missing value."""
        if (header := self.headers[role]) not in self.amounts:
            meaning = None if blanks is None else choose("blanks", blanks, BLANKS)
            column = self.columns[role]
            coded = self.selection.missing_codes(column, values, meaning, groups, treatment)
            self.selection.skip(coded, f"Left out: '{header}' is a code for a missing value.")

    def units(self) -> Ints | None:
        """Each row's customer or store, if a column is named for that."""
        return self._labels(self.columns["unit"])[0] if "unit" in self.columns else None

    def strata(self) -> tuple[Ints | None, tuple[Hashable, ...]]:
        """Each row's stratum, and their names. Several columns are crossed."""
        read = [self._labels(column) for column in self.layers.values()]
        if len(read) < 2:
            return read[0] if read else (None, ())
        crossed = series_of([codes for codes, _ in read], len(self.data))
        firsts = np.unique(crossed, return_index=True)[1]
        return crossed, tuple(", ".join(str(n[c[row]]) for c, n in read) for row in firsts)

    def items(self) -> tuple[Ints, tuple[Hashable, ...]]:
        """Each row's product or channel, and their names."""
        if "item" not in self.columns:
            return np.zeros(len(self.data), dtype=np.intp), ("all",)
        codes, names = self._labels(self.columns["item"])
        refuse_above_limit("items", len(names), "Fit them in batches.", self.headers["item"])
        return codes, names

    def told(self, header: str) -> str:
        """How the user said that a column is to be read; "" if they did not."""
        if header in self.categories or header == self.headers.get("unit"):
            return "category"
        return "amount" * (header in self.amounts)

    def read_features(self, but: Iterable[str | None] = ()) -> list[Read]:
        """The features that can be of use."""
        reads = (
            read_feature(self.selection, column, self.told(header))
            for header, column in self.features.items()
            if header not in but
        )
        return list(filter(None, reads))

    def readings(self, reads: list[Read], found: Mapping[str, str]) -> tuple[Reading, ...]:
        """The account of the columns. `found` has the headers of roles that values settled."""
        given = self.headers | ({"time": self.time} if self.time else {})
        readings = [Reading(header, "strata", "category") for header in self.layers]
        for feature, _ in reads:
            if feature.header not in self.layers:
                readings.append(Reading(feature.header, "feature", feature.read_as, feature.why))
        for role, header in (dict(found) | given).items():
            why = "" if role in given else f"Its values show that it is the {role}."
            readings.append(Reading(header, role, _READ_AS.get(role, "category"), why))
        readings += [
            Reading(header, "afterwards", why="As you said.") for header in self.afterwards
        ]
        dropped = [finding for finding in self.selection.findings if finding.code in LEFT_OUT]
        return (*readings, *(Reading(f.column, NOT_USED, why=f.message) for f in dropped))

    def _labels(self, column: pd.Series) -> tuple[Ints, tuple[Hashable, ...]]:
        rows = self.selection.real
        if (starts := block_starts(column, rows)) is not None:
            column = filled(column, rows, starts)
        codes, names = labels(self.selection.cells(column))
        self.selection.skip_missing(column, codes < 0)
        return present(self.selection, codes, names)


def _is_word(data: pd.DataFrame, name: str | None, word: str) -> bool:
    """Whether an option is a word such as "none", and not a column that is so headed."""
    return name is not None and spelling(name) == word and not has_column(data, name)

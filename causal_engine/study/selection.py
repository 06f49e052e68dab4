"""Which rows a fit uses, and why the others are left out."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
from scipy.special import bdtr

from causal_engine.arrays import Bools, Floats, Ints, Texts
from causal_engine.findings import Finding, InputError, written
from causal_engine.limits import refuse_above_limit
from causal_engine.study.features import NOT_DATA
from causal_engine.tables.calendar import with_iso_dates
from causal_engine.tables.distinct import calculated
from causal_engine.tables.outlines import as_one_table, filled_down
from causal_engine.tables.places import name_cells, source_of
from causal_engine.tables.rows import data_rows
from causal_engine.tables.sentinels import coded_rows
from causal_engine.tables.values import errors

BLANKS = ("zero", "unknown")
# Up to this share, skipping rows that fall evenly cannot move a result much.
FEW_BLANKS = 0.05
_BY_CHANCE = 0.01
_ZERO_OR_UNKNOWN = "Does a blank mean zero or unknown? Set blanks=zero or blanks=unknown."


class Selection:
    """The rows still in use while a table is prepared, and the findings so far."""

    def __init__(self, data: pd.DataFrame) -> None:
        if not isinstance(data, pd.DataFrame):
            raise InputError(f"The data must be a DataFrame, not a {type(data).__name__}.")
        refuse_above_limit("rows", len(data), "Fit on a random sample of the rows.")
        data = with_iso_dates(as_one_table(data))
        self.used: Bools = np.array(data_rows(data))
        if not self.used.any():
            raise InputError(
                "The data is empty: it has no rows under its headers.",
                "Select the whole table, with its header row.",
            )
        self.skipped: Texts = np.full(len(data), "", dtype=object)
        self.skipped[~self.used] = NOT_DATA
        self.real = np.flatnonzero(self.used)  # the rows of data, whether or not they stay in use
        # A copy, so that later edits by the caller cannot reach a model.
        self.data = filled_down(data, self.used)
        self.findings: list[Finding] = []
        if (
            len(self.real) < len(data)
            and (passed := ~self.used & data.notna().to_numpy().any(1)).any()
        ):
            rows = name_cells(data.iloc[:, 0].rename(None), passed, most=3)
            message = f"Totals, repeated headers and notes are no data: {rows}."
            self.findings.append(Finding("note", "", message, code="not_data"))
        if hidden := np.sum(data.index.isin(source_of(data).hidden_rows) & self.used):
            message = f"{hidden:,} rows that the sheet hides or filters out are used like the rest."
            remedy = "To leave them out, copy the visible rows to a new sheet."
            self.findings.append(Finding("warning", "", message, remedy, code="hidden_rows"))

    def cells(self, column: pd.Series) -> pd.Series:
        """The column with the rows not in use blanked, so that 'Total' is never read as a value."""
        whole = self.used.all() or pd.api.types.is_numeric_dtype(column)
        return calculated(column if whole else column.where(self.used))

    def skip(self, rows: Bools, reason: str) -> None:
        """Leave rows out, with the note that their per-row results will carry."""
        self.skipped[rows & self.used] = reason
        self.used &= ~rows

    def skip_missing(self, column: pd.Series, missing: Bools, detail: str = "") -> None:
        """Leave out the rows where the column is blank or an error, and say which."""
        missing = missing & self.used
        if not missing.any():
            return
        header = str(column.name)
        if missing.sum() == self.used.sum():
            raise InputError(
                f"'{header}' has no values: every row is blank or an error.",
                "Fill it in, or choose another column.",
                header,
            )
        broken = missing & errors(column)
        for rows, state, counts in (
            (missing & ~broken, "is blank", detail),
            (broken, "is an error", ""),
        ):
            if rows.any():
                message = (
                    f"'{header}' {state} in {rows.sum():,} of the rows{counts}, which are left "
                    f"out: {name_cells(column, rows)}."
                )
                self.findings.append(
                    Finding("warning", header, message, "Fill them in if you can.")
                )
                self.skip(rows, f"Left out: '{header}' {state}.")

    def refuse_many_missing(self, column: pd.Series, missing: Bools, remedy: str) -> None:
        """Stop where so much is missing that its meaning decides the result."""
        missing = missing & self.used
        share = missing.sum() / self.used.sum()
        if FEW_BLANKS < share < 1:
            raise InputError(
                f"'{column.name}' is blank or an error in {share:.0%} of the rows: "
                f"{name_cells(column, missing)}.",
                remedy,
                str(column.name),
                option="blanks",
            )

    def missing_codes(
        self,
        column: pd.Series,
        values: Floats,
        blanks: str | None,
        groups: Ints | None = None,
        treatment: Floats | Ints | None = None,
    ) -> Bools:
        """The rows that hold a code such as -999, which is unknown and never zero.

        Each is judged within its `groups`. An outcome is given with its `treatment`. It asks if the
        number could be an amount, or if leaving its rows out could move the result.
        """
        used, coded = self.used, np.zeros(len(values), dtype=bool)
        within = np.zeros(used.sum(), dtype=np.intp) if groups is None else groups[used]
        coded[used], sure = coded_rows(values[used], within, piles=treatment is not None)
        if not coded.any():
            return coded
        header, shown = str(column.name), " or ".join(map(written, np.unique(values[coded])[:3]))
        seen = f"'{header}' is {shown} in {name_cells(column, coded)}"
        few = coded.sum() <= FEW_BLANKS * used.sum()
        harmless = few and (treatment is None or not _lopsided(coded[used], treatment[used]))
        if blanks != "unknown" and not (sure and harmless):
            raise InputError(
                f"{seen}, which looks like a code for a missing value.",
                "If it means unknown, set blanks=unknown. If it means zero, replace it with 0. If "
                "it is a true amount, list the column under amounts.",
                header,
                code="missing_code",
                option="blanks",
            )
        message = f"{seen}. That is read as a code for a missing value, and left out."
        remedy = "If it is a true amount, list the column under amounts."
        self.findings.append(Finding("warning", header, message, remedy, "missing_code", "amounts"))
        return coded

    def settle_outcome(
        self,
        column: pd.Series,
        y: Floats,
        blanks: str | None,
        treatment: Floats | Ints | None = None,
        arms: Sequence[Hashable] = (),
    ) -> Floats:
        """Apply the `blanks` option. An error cell is missing, never zero."""
        missing = ~np.isfinite(y) & self.used
        if not missing.any():
            return y
        blank = missing & np.isnan(y) & ~errors(column)
        if blanks is None:
            self.refuse_many_missing(column, missing, _ZERO_OR_UNKNOWN)
            if treatment is not None and _lopsided(missing[self.used], treatment[self.used]):
                raise InputError(
                    f"'{column.name}' is missing more often for some treatments than for others"
                    f"{_by_arm(missing, treatment, arms)}, so leaving those rows out could hide "
                    "the effect.",
                    _ZERO_OR_UNKNOWN,
                    str(column.name),
                    code="lopsided_blanks",
                    option="blanks",
                )
        elif blanks == "zero":
            remedy = "An error is never read as zero: wrap its formula in IFERROR(..., 0)."
            self.refuse_many_missing(column, missing & ~blank, remedy)
        if blanks == "zero" and blank.any():
            y, missing = np.where(blank, 0.0, y), missing & ~blank
            message = f"'{column.name}' is blank in {blank.sum():,} of the rows, read as zero."
            self.findings.append(Finding("note", str(column.name), message))
        self.skip_missing(column, missing, _by_arm(blank, treatment, arms))
        return y


def _lopsided(missing: Bools, treatment: Floats | Ints) -> bool:
    """Whether the missing rows are no random draw from the arms, or from the low and high doses."""
    if missing.all():
        return False
    sides = treatment if treatment.dtype.kind == "i" else treatment > treatment.mean()
    sizes, counts = np.bincount(sides), np.bincount(sides, missing).astype(np.intp)
    rarest = bdtr(counts, missing.sum(), sizes / sizes.sum()).min()
    return bool(rarest * len(sizes) < _BY_CHANCE)


def _by_arm(rows: Bools, arm: Floats | Ints | None, names: Sequence[Hashable]) -> str:
    if arm is None or not names:
        return ""
    counts = np.bincount(arm[rows].astype(np.intp), minlength=len(names))
    return " (" + ", ".join(f"{n:,} in '{a}'" for a, n in zip(names, counts, strict=True)) + ")"

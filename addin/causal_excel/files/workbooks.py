"""The cells of .xlsx, .xlsm, .xlsb, .xls and .ods files."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import python_calamine as calamine

from causal_engine.findings import InputError, listing
from causal_engine.tables.distinct import UNCALCULATED
from causal_engine.tables.headers import fold
from causal_engine.tables.places import brief
from causal_excel.cells import Grid, Origin
from causal_excel.cells.grids import building_rows
from causal_excel.files.areas import Area, parse_area
from causal_excel.files.package import Extras, ods_extras, open_package

Merge = tuple[tuple[int, int], tuple[int, int]]


class TooSparseError(InputError):
    """A sheet with a value so far from the rest that it cannot be read."""


class Workbook:
    """A workbook file, whose sheets are read when asked for."""

    def __init__(self, path: Path, content: bytes) -> None:
        self.path = path
        self.name = brief(path.name, 50)
        self._content = content
        with self._reading():
            self._book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
            self._package = open_package(content)
        sheets = [
            sheet
            for sheet in self._book.sheets_metadata
            if sheet.typ == calamine.SheetTypeEnum.WorkSheet
        ]
        self.sheets = [sheet.name for sheet in sheets]
        self.visible = [
            sheet.name for sheet in sheets if sheet.visible == calamine.SheetVisibleEnum.Visible
        ]

    def sheet_named(self, name: str) -> str | None:
        """A sheet's own name, given it in any case."""
        if name in self.sheets:
            return name
        return next((sheet for sheet in self.sheets if fold(sheet) == fold(name)), None)

    def cells(self, sheet: str, area: Area | None = None) -> tuple[Grid, Origin]:
        """A sheet's cells, or an area's: None if empty, dates as dates, errors as their text."""
        area = area or Area()
        with self._reading(), building_rows():
            if self._package and (stray := self._package.stray_cell(sheet)):
                raise TooSparseError(
                    f"Sheet '{sheet}' has a value in {stray}, far from the rest, "
                    "which makes it too large to read.",
                    "Clear that cell, or copy the table to a new sheet.",
                )
            cells = self._book.get_sheet_by_name(sheet, load_merged_cells=False)
            rows: list[list[Any]] = cells.to_python(
                skip_empty_area=False, preserve_errors=True, empty_as_none=True
            )
            kinds = set(map(type, chain.from_iterable(rows)))
            if calamine.CellError in kinds:
                _name_errors(rows)
            extras = self._extras(sheet)
            if type(None) in kinds and extras.has_merges:
                _fill_down(rows, self._merged(sheet))
            _mark(rows, extras.uncalculated, UNCALCULATED)
        return area.cut(rows), Origin(
            sheet,
            area.top + 1,
            area.left + 1,
            hidden_columns=tuple(c - area.left for c in extras.hidden_columns if c >= area.left),
            hidden_rows=tuple(row - area.top for row in extras.hidden_rows if row >= area.top),
        )

    def find(self, part: str) -> Area:
        """The sheet, Table, defined name or range that `part` names."""
        if sheet := self.sheet_named(part):
            return Area(sheet)
        area = parse_area(part) or self._table(part) or self._defined(part)
        if area and (area.sheet is None or self.sheet_named(area.sheet)):
            return area
        kinds = "sheet, Table or named range" if self._package else "sheet"
        raise InputError(
            f"'{self.name}' has no {kinds} '{brief(area.sheet if area else part)}'.",
            f"Give a range such as Data!A1:F900, or a sheet: {self.list_sheets(self.sheets)}.",
        )

    @staticmethod
    def list_sheets(sheets: list[str]) -> str:
        """A few sheets' names, for a message."""
        return listing((brief(sheet, 20) for sheet in sheets), most=3)

    def _extras(self, sheet: str) -> Extras:
        if self._package:
            return self._package.extras(sheet)
        is_ods = b"opendocument.spreadsheet" in self._content[:100]
        return ods_extras(self._content, sheet) if is_ods else Extras()

    def _merged(self, sheet: str) -> list[Merge]:
        try:
            return self._book.get_sheet_by_name(sheet, load_merged_cells=True).merged_cell_ranges
        except calamine.MergedCellsNotSupported:
            return []

    @cached_property
    def _with_tables(self) -> calamine.CalamineWorkbook:
        """Apart, so that a damaged Table stops only those who name one."""
        return calamine.CalamineWorkbook.from_filelike(io.BytesIO(self._content), True)

    def _table(self, part: str) -> Area | None:
        if not self._package:
            return None
        with self._reading():
            book = self._with_tables
            for name in book.table_names or ():
                if fold(name) == fold(part).removesuffix("[#all]"):
                    table = book.get_table_by_name(name)
                    if not table.start or not table.end:
                        raise InputError(f"The Table '{brief(name)}' is empty.", "Add its rows.")
                    (top, left), (bottom, right) = table.start, table.end
                    return Area(table.sheet, max(top - 1, 0), left, bottom + 1, right + 1)
        return None

    def _defined(self, part: str) -> Area | None:
        names = self._package.names if self._package else []
        targets = [target for name, target in names if fold(name) == fold(part)]
        if not targets:
            return None
        if len(targets) == 1 and (area := parse_area(targets[0]) or self._table(targets[0])):
            return area
        raise InputError(
            f"The name '{brief(part)}' does not stand for one fixed range: it is "
            f"{listing((brief(target, 40) for target in targets), most=2)}.",
            "Give the range itself, such as Data!A1:F900.",
        )

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            if isinstance(error, _DAMAGE) and self._is_protected():
                raise InputError(
                    f"'{self.name}' is protected by a password or a sensitivity label.",
                    "Open it in Excel and save a copy without that protection.",
                ) from error
            # A panic in calamine is no Exception, and its class cannot be imported.
            if isinstance(error, _DAMAGE) or type(error).__name__ == "PanicException":
                raise InputError(
                    f"'{self.name}' is damaged, or is not the workbook that its name says.",
                    "Open it in Excel and save it again as .xlsx.",
                ) from error
            raise

    def _is_protected(self) -> bool:
        # Only from a path does calamine know which format to expect, and so why it fails.
        with suppress(*_DAMAGE):
            try:
                calamine.CalamineWorkbook.from_path(self.path).close()
            except calamine.PasswordError:
                return True
        return (
            self._content[:2] != b"PK" and "EncryptedPackage".encode("utf-16-le") in self._content
        )


_DAMAGE = (
    calamine.CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    ParseError,
    KeyError,
    EOFError,
    OSError,
    NotImplementedError,
)


def _name_errors(rows: list[list[Any]]) -> None:
    for row in rows:
        if calamine.CellError in map(type, row):
            row[:] = [cell.value if isinstance(cell, calamine.CellError) else cell for cell in row]


def _fill_down(rows: list[list[Any]], merged: list[Merge]) -> None:
    """A product's name merged down its rows belongs to each, but is stored in the first alone."""
    for (top, left), (bottom, right) in merged:
        if left == right and top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]


def _mark(rows: list[list[Any]], positions: list[tuple[int, int]], text: str) -> None:
    if not positions:
        return
    height, width = (max(along) + 1 for along in zip(*positions, strict=True))
    width = max(width, len(rows[0]) if rows else 0)
    rows.extend([] for _ in range(height - len(rows)))
    for cells in rows:
        cells.extend([None] * (width - len(cells)))
    for row, column in positions:
        rows[row][column] = text

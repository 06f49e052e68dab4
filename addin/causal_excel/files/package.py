"""What calamine does not tell about an .xlsx file, such as names and formulas without values."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias
from xml.etree import ElementTree

from causal_excel.files.areas import cell_position

Merge: TypeAlias = tuple[tuple[int, int], tuple[int, int]]

_CELL = rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+\d+)"[^>]*(?<!/)>'
_FILLED_CELL = re.compile(_CELL)
_FORMULA_CELL = re.compile(
    _CELL + rb"\s*<(?:\w+:)?f\b[^>]*?(?:/>|>[^<]*</(?:\w+:)?f>)\s*(?:<(?:\w+:)?v>([^<]*))?"
)
_MERGE = re.compile(rb'mergeCell ref="([A-Z]+\d+):([A-Z]+\d+)"')
_DIMENSION = re.compile(rb'dimension ref="(?:\w+:)?([A-Z]+\d+)"')
_BLOCK = 1 << 20
_MANY_CELLS = 20_000_000


@dataclass(frozen=True)
class Package:
    """The index of an .xlsx or .xlsm file."""

    archive: zipfile.ZipFile
    sheets: dict[str, str]  # the member that holds each sheet
    names: list[tuple[str, str]]  # each defined name and what it refers to
    never_calculated: bool  # written by a program that leaves the formulas to Excel

    def uncalculated(self, sheet: str) -> list[tuple[int, int]]:
        """The positions of formulas whose value the file does not hold."""
        if not self.never_calculated:
            return []
        formulas = [
            found
            for block in self._blocks(sheet)
            if b"f>" in block
            for found in _FORMULA_CELL.finditer(block)
        ]
        # XlsxWriter stores 0 for each formula unless it is given the value.
        zeros_are_real = any(found[2] not in (None, b"", b"0") for found in formulas)
        return [
            cell_position(found[1].decode())
            for found in formulas
            if (not found[2] and not (zeros_are_real and b't="str"' in found[0]))
            or (found[2] == b"0" and not zeros_are_real)
        ]

    def merged(self, sheet: str) -> list[Merge]:
        """The first and last cell of each merged range. calamine would parse the sheet twice."""
        return [
            (cell_position(first.decode()), cell_position(last.decode()))
            for block in self._blocks(sheet)
            if b"mergeCell" in block
            for first, last in _MERGE.findall(block)
        ]

    def stray_cell(self, sheet: str) -> str | None:
        """A cell so far from the rest that the rectangle around them would not fit in memory."""
        member = self.archive.getinfo(self.sheets[sheet])
        most = max(_MANY_CELLS, member.file_size)
        with self.archive.open(member) as stream:
            stated = _DIMENSION.search(stream.read(4096))
        if stated and _area(*cell_position(stated[1].decode())) <= most:
            return None
        # The stated size includes cells that are only formatted.
        rows = columns = 0
        for block in self._blocks(sheet):
            for cell in map(bytes.decode, _FILLED_CELL.findall(block)):
                row, column = cell_position(cell)
                rows, columns = max(rows, row), max(columns, column)
                if _area(rows, columns) > most:
                    return cell
        return None

    def _blocks(self, sheet: str) -> Iterator[bytes]:
        """A sheet's XML, in pieces that end with a row."""
        rest = b""
        with self.archive.open(self.sheets[sheet]) as stream:
            while block := stream.read(_BLOCK):
                whole, end, rest = (rest + block).rpartition(b"row>")
                yield whole + end
        yield rest


def open_package(content: bytes) -> Package | None:
    """The index of a workbook; None for the formats that are not zipped XML of Excel's."""
    if not content.startswith(b"PK"):
        return None
    archive = zipfile.ZipFile(io.BytesIO(content))
    if "xl/workbook.xml" not in archive.namelist():
        return None
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    members = {
        link.attrib["Id"]: posixpath.normpath(posixpath.join("/xl", link.attrib["Target"]))[1:]
        for link in links
    }
    if "xl/styles.xml" in members.values():
        # This fails if the styles are damaged; calamine would go on, and read dates as numbers.
        archive.read("xl/styles.xml")
    sheets = {
        sheet.attrib["name"]: members.get(value, "")
        for sheet in book.iterfind("{*}sheets/{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id")
    }
    names = [(name.attrib["name"], name.text or "") for name in book.iterfind(".//{*}definedName")]
    settings = book.find("{*}calcPr")
    pending = settings is None or settings.get("fullCalcOnLoad") in ("1", "true")
    return Package(archive, sheets, names, pending)


def _area(row: int, column: int) -> int:
    return (row + 1) * (column + 1)

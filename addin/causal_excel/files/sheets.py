"""One table as a workbook of one sheet.

XlsxWriter lays out the workbook. The cells are streamed into it from here, because XlsxWriter
rounds numbers to 16 digits and copies text such as <r>..</r> into the file as markup.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from datetime import datetime
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd
import xlsxwriter

from causal_engine.findings import InputError
from causal_engine.tables.calendar import to_serial
from causal_engine.tables.places import column_letters
from causal_engine.tables.values import dates
from causal_excel.cells.spills import plain, plain_column

MOST_ROWS = 1_048_575
MOST_COLUMNS = 16_384
LONGEST_TEXT = 32_767

_SHEET = "xl/worksheets/sheet1.xml"
_SHEET_DATA = re.compile("<sheetData/>|<sheetData>.*</sheetData>")
_BLOCK_CELLS = 200_000
# XML cannot hold these characters, so they are written like _x0001_, as is a lookalike's first.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def write_sheet(frame: pd.DataFrame, path: Path) -> None:
    """Write a table under a bold, frozen header with filters."""
    height, width = frame.shape
    if height > MOST_ROWS or width > MOST_COLUMNS:
        raise InputError(
            f"The result has {height:,} rows and {width:,} columns; "
            f"a sheet holds {MOST_ROWS:,} and {MOST_COLUMNS:,}.",
            "Write it to a .csv file.",
        )
    layout, bold, styles = _layout(frame)
    with (
        zipfile.ZipFile(layout) as source,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target,
    ):
        for member in source.namelist():
            if member != _SHEET:
                target.writestr(member, source.read(member))
        head, tail = _SHEET_DATA.split(source.read(_SHEET).decode())
        corner = f"{column_letters(max(width, 1))}{height + 1}"
        head = re.sub(r'<dimension ref="[^"]*"', f'<dimension ref="A1:{corner}"', head)
        with target.open(_SHEET, "w", force_zip64=frame.size > 20_000_000) as sheet:
            sheet.write(f"{head}<sheetData>{_header(frame, bold)}".encode())
            for block in _rows(frame, styles):
                sheet.write(block.encode())
            sheet.write(f"</sheetData>{tail}".encode())


def _layout(frame: pd.DataFrame) -> tuple[io.BytesIO, int, list[int]]:
    """The workbook without its cells, and the numbers of the header's and each column's style."""
    content = io.BytesIO()
    formats = []
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sheet = book.add_worksheet("Results")
        bold = book.add_format({"bold": True, "bottom": 1, "bg_color": "#F2F2F2"})
        for place, (name, column) in enumerate(frame.items()):
            header = str(plain(name))
            sheet.write_blank(0, place, None, bold)
            shown, width = _appearance(column)
            formats.append(book.add_format({"num_format": shown}))
            # The filter's button covers the end of the header.
            sheet.set_column(place, place, min(max(width, len(header) + 2) + 2, 80), formats[-1])
        sheet.freeze_panes(1, 0)
        if frame.size:
            sheet.autofilter(0, 0, len(frame), len(formats) - 1)
    return content, bold.xf_index, [style.xf_index for style in formats]


def _appearance(column: pd.Series) -> tuple[str, int]:
    """A column's number format, and the width that its cells need."""
    if column.dtype.kind == "M":
        has_times = (column.dropna() != column.dropna().dt.normalize()).any()
        return ("yyyy-mm-dd hh:mm:ss", 19) if has_times else ("yyyy-mm-dd", 10)
    if column.dtype.kind == "f":
        return "General", 10
    sample = plain_column(column.iloc[:: len(column) // 2000 + 1])
    # General would show a 12-digit ID as 1.23457E+11.
    shown = "0" if column.dtype.kind in "iu" else "General"
    return shown, max((len(str(cell)) for cell in sample), default=0)


def _header(frame: pd.DataFrame, style: int) -> str:
    cells = (
        _other(str(plain(name)), f'r="{column_letters(place)}1" s="{style}"')
        for place, name in enumerate(frame.columns, 1)
    )
    return f'<row r="1">{"".join(cells)}</row>'


def _rows(frame: pd.DataFrame, styles: list[int]) -> Iterator[str]:
    step = _BLOCK_CELLS // max(len(styles), 1)
    for start in range(0, len(frame), step):
        block = frame.iloc[start : start + step]
        numbers = list(map(str, range(start + 2, start + 2 + len(block))))
        columns = [
            _cells(column, column_letters(place + 1), numbers, styles[place])
            for place, (_, column) in enumerate(block.items())
        ]
        rows = zip(numbers, map("".join, zip(*columns, strict=True)), strict=True)
        yield "".join([f'<row r="{number}">{cells}</row>' for number, cells in rows])


def _cells(column: pd.Series, letters: str, rows: list[str], style: int) -> list[str]:
    values = plain_column(column)
    if column.dtype.kind == "M":
        moments: list[datetime | None] = dates(column).tolist()
        values = [
            to_serial(moment) if moment and moment.year >= 1900 else text
            for moment, text in zip(moments, values, strict=True)
        ]
    styled = f' s="{style}"' if style else ""
    return [
        f'<c r="{letters}{row}"{styled}><v>{value!r}</v></c>'
        if type(value) in (float, int)
        else _other(value, f'r="{letters}{row}"')
        for row, value in zip(rows, values, strict=True)
    ]


def _other(value: Any, attributes: str) -> str:
    if isinstance(value, bool):
        return f'<c {attributes} t="b"><v>{value:d}</v></c>'
    if not value:
        return ""
    text = _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", value[:LONGEST_TEXT])
    text = escape(text, quote=False)
    return f'<c {attributes} t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'

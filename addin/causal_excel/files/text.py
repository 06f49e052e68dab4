"""CSV and TSV files."""

import csv
import io
import locale
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd

from causal_engine.findings import InputError
from causal_engine.tables.places import brief
from causal_excel.cells.grids import building_rows, is_blank
from causal_excel.cells.layout import header_row
from causal_excel.cells.spills import plain, plain_column

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|"}
_NO_SEPARATOR = "\x1f"  # for a file of one column

# A table has too few words to tell the Latin code pages apart (£ in one is Ł in another), so
# the candidates are the Western one and, as in Excel, this computer's own.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp1253", "cp1255", "cp1256", "cp874"),
    *("cp932", "euc-jp", "gb18030", "cp949", "big5"),
)
_LOCAL_ONLY = {"cp1250", "cp1254", "cp1257", "cp1258"}
# The separator is told from the start of the file.
_SAMPLE_LINES = 150
_SAMPLE_CHARACTERS = 60_000
# Excel runs a field that starts so as a formula, even in quotes.
_FORMULA = r"'*(?:[\t\r]|\s*[=+\-@])"
_NEEDS_GUARD = re.compile(rf"(?![+-]?[\d.,]+%?\Z){_FORMULA}")
_GUARDED = re.compile(rf"'(?={_FORMULA})")
# The other way in which programs keep Excel from changing text: ="007".
_AS_FORMULA = re.compile(r'="([^"]*)"')


def read_rows(
    content: bytes,
    name: str,
    encoding: str | None,
    separator: str | None,
    wanted: Iterable[object] | None,
    most: int | None = None,
) -> tuple[list[list[str]], str]:
    """The rows of a text file, or the first `most`, and the character that separates their fields.

    `wanted` helps to find the header; it is None for a file that need not have one.
    """
    with decoded(content, name, encoding) as stream:
        # Some exports pad their fields with NUL.
        lines = (line.replace("\0", "") for line in stream)
        first = list(islice(lines, _SAMPLE_LINES)) or [""]
        first[0] = first[0].removeprefix("\ufeff")
        separator = separator or _separator("".join(first), name)
        rows = _split(chain(first, lines), separator, name, most)
    if wanted is not None:
        _refuse_shifted_rows(rows, separator, name, wanted)
    if b"'" in content or b"=" in content:
        for row in rows:
            row[:] = map(unguarded, row)
    return rows, separator


def count_lines(path: Path) -> int:
    """The lines of a file that is too large to hold, without the breaks inside quoted fields."""
    ends, quotes, block = Counter[int](), 0, b""
    with path.open("rb") as stream:
        while more := stream.read(1 << 22):
            codes = np.frombuffer(block := more, np.uint8)
            marks = np.flatnonzero(codes == ord('"'))
            for end in b"\r\n":
                before = quotes + np.searchsorted(marks, np.flatnonzero(codes == end))
                ends[end] += int(np.count_nonzero(before % 2 == 0))
            quotes += len(marks)
    return max(ends.values()) + (not block.rstrip(b"\0").endswith((b"\r", b"\n")))


@contextmanager
def decoded(content: bytes, name: str, encoding: str | None) -> Iterator[TextIO]:
    """A file's text, in the encoding named or else the one that it seems to have."""
    encoding = encoding or detect_encoding(content)
    try:
        with io.TextIOWrapper(io.BytesIO(content), encoding or "unknown", newline="") as stream:
            yield stream
    except (LookupError, UnicodeError):
        raise InputError(
            f"'{name}' is not text"
            + (f" in the encoding '{brief(encoding)}'." if encoding else " in a known encoding."),
            "Save it from Excel as CSV UTF-8, or name its encoding: --encoding windows-1252.",
        ) from None


def write_rows(frame: pd.DataFrame, stream: TextIO, separator: str, line_end: str) -> None:
    """Write a table, with an apostrophe before any text that Excel would run as a formula."""
    writer = csv.writer(stream, delimiter=separator, lineterminator=line_end)
    writer.writerow(_field(plain(name)) for name in frame.columns)
    columns = [
        plain_column(column) if column.dtype.kind in "fiu" else map(_field, plain_column(column))
        for _, column in frame.items()
    ]
    writer.writerows(zip(*columns, strict=True))


def detect_encoding(content: bytes) -> str | None:
    """The encoding that a file seems to have."""
    import chardet

    candidates = {*_ENCODINGS, *_LOCAL_ONLY.intersection([locale.getencoding()])}
    return chardet.detect(
        content, max_bytes=len(content), include_encodings=candidates, no_match_encoding=None
    )["encoding"]


def _separator(sample: str, name: str) -> str:
    present = [mark for mark in SEPARATORS.values() if mark in sample] or [_NO_SEPARATOR]
    if len(present) == 1 and len({line.count(present[0]) for line in sample.splitlines()}) == 1:
        return present[0]  # The detector takes longer to import than a small job does to run.
    import clevercsv

    dialect = clevercsv.Detector().detect(
        sample[:_SAMPLE_CHARACTERS], delimiters=SEPARATORS.values()
    )
    if dialect is None:
        raise InputError(
            f"It is unclear what separates the columns of '{name}'.",
            "Add --separator with comma, semicolon, tab or pipe.",
        )
    return dialect.delimiter or _NO_SEPARATOR


def _split(lines: Iterable[str], separator: str, name: str, most: int | None) -> list[list[str]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    rows: list[list[str]] = []
    try:
        with building_rows():
            rows.extend(islice(reader, most))
    except csv.Error:
        raise InputError(
            f"Row {len(rows) + 1:,} of '{name}' has a quotation mark that is not closed properly.",
            "Remove it, or put the whole field in quotes and double those inside.",
        ) from None
    return rows


def _refuse_shifted_rows(
    rows: list[list[str]], separator: str, name: str, wanted: Iterable[object]
) -> None:
    """A separator inside an unquoted field moves the rest of its row into the wrong columns."""
    if (header := header_row(rows, wanted)) is None:
        return
    width = len(rows[header])
    for place in range(header + 1, len(rows)):
        if len(rows[place]) > width and not all(map(is_blank, rows[place][width:])):
            raise InputError(
                f"Row {place + 1:,} of '{name}' has {len(rows[place])} fields, "
                f"but its header has {width}.",
                f"Put quotes around any value that holds {separator!r}, "
                "or, if that is not what separates the columns, add --separator.",
            )


def unguarded(field: str) -> str:
    """A field without what was put around it to keep Excel from changing it."""
    if not field.startswith(("'", "=")):
        return field
    if match := _AS_FORMULA.fullmatch(field):
        return match[1]
    return field[1:] if _GUARDED.match(field) else field


def _field(cell: Any) -> Any:
    if isinstance(cell, bool):
        return str(cell).upper()
    return "'" + cell if isinstance(cell, str) and _NEEDS_GUARD.match(cell) else cell

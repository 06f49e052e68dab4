"""The ready-to-open workbooks are what the demo writes today."""

import math
import re
import zipfile
from pathlib import Path

import openpyxl
import pytest

from causal_templates.setup import KINDS

COPIES = Path(__file__).parents[2] / "workbook_templates"
REBUILD = "causal-excel demo --out workbook_templates --overwrite"
NUMBER = re.compile(r"-?\d[\d,]*(?:\.\d+)?(?:[eE][-+]?\d+)?")


def alike(old, new, scale):
    """Machines round differently, which can move an estimate a little, or a text's last digit."""
    if not (isinstance(old, str) and isinstance(new, str)):
        numeric = all(isinstance(value, int | float) for value in (old, new))
        return math.isclose(old, new, abs_tol=2e-3 * scale) if numeric else old == new
    figures = ([float(n.replace(",", "")) for n in NUMBER.findall(text)] for text in (old, new))
    return NUMBER.sub("#", old) == NUMBER.sub("#", new) and all(
        math.isclose(a, b, rel_tol=0.011) for a, b in zip(*figures, strict=True)
    )


def differences(old_book, new_book):
    if old_book.sheetnames != new_book.sheetnames:
        return ["sheets"]
    found = []
    for old, new in zip(old_book, new_book, strict=True):
        if old.dimensions != new.dimensions:
            found.append(f"{old.title}: size")
            continue
        changed = {}
        for olds, news in zip(old.iter_cols(), new.iter_cols(), strict=True):
            scale = max((abs(c.value) for c in news if isinstance(c.value, int | float)), default=0)
            for a, b in zip(olds, news, strict=True):
                if a.value != b.value and not alike(a.value, b.value, scale):
                    changed[a.row] = f"{old.title}!{a.coordinate}"
        # Customers who tie at the edge of the budget may change places.
        if old.title != "List" or len(changed) > 0.01 * old.max_row or min(changed, default=9) < 5:
            found += changed.values()
    return found


def design(path):
    """The look, the charts and all else that is not a cell, apart from their figures."""
    with zipfile.ZipFile(path) as package:
        parts = {name: package.read(name).decode() for name in package.namelist()}
    del parts["xl/sharedStrings.xml"]
    figures = re.compile(
        r"<sheetData>.*</sheetData>|<c:v>.*?</c:v>|<dcterms:.*</dcterms:\w+>", re.S
    )
    return {name: figures.sub("", part) for name, part in parts.items()}


@pytest.mark.parametrize("kind", KINDS)
def test_the_copy_is_small_and_not_stale(demo, kind):
    old, new = COPIES / f"{kind}.xlsx", demo[0] / f"{kind}.xlsx"
    assert old.stat().st_size < 300_000
    found = differences(openpyxl.load_workbook(old), openpyxl.load_workbook(new))
    was, now = design(old), design(new)
    found += [name for name in was | now if not alike(was.get(name), now.get(name), 0)]
    assert not found, f"Stale: {found[:5]}. Run: {REBUILD}"


@pytest.mark.parametrize(
    ("cell", "change", "stale"),
    [
        ("Plan!B5", lambda value: value * (1 + 1e-6), False),
        ("Plan!B5", lambda value: value * 1.02, True),
        ("Summary!A1", lambda value: f"{value}s", True),
    ],
)
def test_rounding_is_tolerated_and_a_real_change_is_not(cell, change, stale):
    old, new = (openpyxl.load_workbook(COPIES / "budget.xlsx") for _ in range(2))
    sheet, place = cell.split("!")
    new[sheet][place] = change(new[sheet][place].value)
    assert differences(old, new) == [cell] * stale

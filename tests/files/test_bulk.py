"""A long text file gives just what the row-by-row reader gives, whatever lies far down in it."""

import numpy as np
import pandas as pd
import pytest

from causal_engine import InputError
from causal_engine.tables import calendar
from causal_engine.tables.places import source_of
from causal_excel.files import read_table, reading

LATE = [
    "C9,3,1.25,North,2024-01-05",
    "C9,,,,",
    "",
    "C9,007,1.25,North,2024-01-05",
    "C9,12E3,1.25,North,2024-01-05",
    "C9,12345678901234567,1.25,North,2024-01-05",
    "C9,3,#N/A,North,2024-01-05",
    "C9,3,inf,North,2024-01-05",
    "C9,3,1.25,'=North,2024-01-05",
    'C9,3,1.25,"North, East",2024-01-05',
    'C9,3,1.25,"North\nEast",2024-01-05',
    'C9,3,1.25,"North,2024-01-05',
    "C9,3,1.25,North,East,2024-01-05",
    *(f"C9,3,1.25,North,{day}" for day in ("today", "2024", "2024-02-30", "05/01/2024", "NaT")),
    *(f"C9,3,1.25,North,2024-01-05T23:59:59{end}" for end in (".75", "+02:00")),
    "C9,3",
    "id,n,spend,region,day",
]


def outcome(path):
    try:
        frame = read_table(path, wanted=["spend"])
    except InputError as error:
        return pd.DataFrame({"refusal": [str(error)]})
    return frame.assign(decimal=source_of(frame).decimal, row=source_of(frame).row)


@pytest.mark.parametrize("late", LATE)
@pytest.mark.parametrize(("title", "end"), [([], "\n"), (["Export", ""], "\r\n")])
def test_both_readers_agree(tmp_path, monkeypatch, late, title, end):
    spends = np.random.default_rng(0).random(200) * 100
    rows = [f"C{k},{k % 7},{spend},South,2024-01-0{k % 9 + 1}" for k, spend in enumerate(spends)]
    lines = [*title, "id,n,spend,region,day", *rows, late, rows[0], "", ""]
    (path := tmp_path / "long.csv").write_text(end.join(lines), newline="")
    expected, bulk, used = outcome(path), reading.read_in_bulk, []
    monkeypatch.setattr(reading, "SAMPLE_ROWS", 150)
    monkeypatch.setattr(calendar, "_MANY_ROWS", 150)
    monkeypatch.setattr(reading, "read_in_bulk", lambda *a: used.append(bulk(*a)) or used[0])
    pd.testing.assert_frame_equal(outcome(path), expected, check_exact=True)
    assert late not in LATE[:3] or used[0] is not None


def test_thousands_far_down_are_not_read_as_decimals(tmp_path):
    (path := tmp_path / "long.csv").write_text("units;price\n" + "950;2,5\n" * 2500 + "1.234;2,5\n")
    assert read_table(path).units.iloc[-1] == 1234

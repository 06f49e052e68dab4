import csv
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causal_engine import InputError
from causal_excel.files import read_table, whole_file, write_table
from causal_templates.sheets.book import open_book

TEXTS = [
    "=1+1",
    "+44 20",
    "-x",
    "@SUM(A1)",
    "'=1",
    "007",
    'a,"b"\nc',
    "<é&東>",
    "http://a.b",
    "{=1}",
]


def test_text_stays_text_in_a_workbook(tmp_path):
    write_table(pd.DataFrame({"=A1": TEXTS}), tmp_path / "out.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"]
    assert [(cell.value, cell.data_type) for cell in cells] == [(t, "s") for t in ["=A1", *TEXTS]]


def test_text_that_looks_like_markup_stays_text(tmp_path):
    write_table(pd.DataFrame({"<r>a&b</r>": ["<r><t>c</t></r>"]}), tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert list(sheet.values) == [("<r>a&b</r>",), ("<r><t>c</t></r>",)]


def test_no_field_of_a_csv_file_starts_a_formula(tmp_path):
    write_table(pd.DataFrame({"=A1": TEXTS, "x": -1.5}), tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.reader(stream))
    assert rows[:2] == [["'=A1", "x"], ["'=1+1", "-1.5"]]
    assert not any(row[0].startswith(tuple("=+-@")) for row in rows)


@pytest.mark.parametrize("ending", ["csv", "tsv", "xlsx"])
def test_a_written_table_reads_back_exactly(tmp_path, ending):
    frame = pd.DataFrame({"item": [*TEXTS, "a\x01b_x0041_"]})
    frame["x"] = np.random.default_rng(0).normal(size=len(frame)) * 10.0 ** np.arange(-50, 60, 10)
    frame["flag"] = frame.x > 0
    frame["day"] = pd.date_range("2024-01-31 06:30", periods=len(frame), unit="s")
    frame.loc[2, "x"] = np.nan
    write_table(frame, tmp_path / f"out.{ending}")
    read = read_table(tmp_path / f"out.{ending}").reset_index(drop=True)
    pd.testing.assert_frame_equal(read, frame, False, check_column_type=False, check_exact=True)


@settings(max_examples=40)
@given(st.lists(st.tuples(st.floats(allow_nan=False, allow_infinity=False), st.text()), min_size=1))
def test_any_text_and_number_survives_a_workbook(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "any.xlsx"
    write_table(pd.DataFrame(rows, columns=["x", "text"]), path)
    read = read_table(path)
    assert read.x.tolist() == [number for number, _ in rows]
    assert [text if isinstance(text, str) else "" for text in read.text] == [t for _, t in rows]


def test_the_sheet_is_tidy(tmp_path):
    frame = pd.DataFrame({"note": ["w" * 40, ""], "day": pd.to_datetime(["2024-01-31", None])})
    write_table(frame.assign(n=[1, 2]), tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert (sheet.freeze_panes, sheet.auto_filter.ref, sheet["A1"].font.b) == ("A2", "A1:C3", True)
    assert sheet.column_dimensions["A"].width > 40
    assert list(sheet.values)[1:] == [("w" * 40, datetime(2024, 1, 31), 1), (None, None, 2)]


def test_stdout_gets_csv(capsys):
    write_table(pd.DataFrame({"arm": ["東", None], "x": [0.1 + 0.2, np.inf], "ok": True}), None)
    assert capsys.readouterr().out == "arm,x,ok\n東,0.30000000000000004,TRUE\n,,TRUE\n"


def test_more_rows_than_a_sheet_holds_and_unknown_endings_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"1,048,576 rows.*Write it to a \.csv"):
        write_table(pd.DataFrame({"x": np.zeros(1_048_576)}), tmp_path / "out.xlsx")
    with pytest.raises(InputError, match=r"End its name in \.xlsx"):
        write_table(pd.DataFrame({"x": [1]}), tmp_path / "out.xls")
    assert not list(tmp_path.iterdir())


def replace(path, overwrite, then=lambda: None):
    with whole_file(path, overwrite) as draft:
        draft.write_text("new")
        then()


def test_a_file_is_replaced_only_when_asked_and_only_by_a_whole_one(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(InputError, match="already exists"):
        replace(path, False)
    with pytest.raises(ZeroDivisionError):
        replace(path, True, then=lambda: 1 / 0)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])
    replace(path, True)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("new", [path])


def test_a_file_that_appears_during_the_work_is_not_overwritten(tmp_path):
    path = tmp_path / "out.csv"
    with pytest.raises(InputError, match="already exists"):
        replace(path, False, then=lambda: path.write_text("other"))
    assert path.read_text() == "other"


def test_a_place_that_cannot_be_written_is_refused(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        replace(tmp_path / "missing" / "out.csv", True)
    with pytest.raises(InputError, match="not a file"):
        replace(tmp_path, True)


@pytest.mark.parametrize("date1904", [False, True])
@pytest.mark.parametrize("first", ["1900-02-01", "1904-03-01", "2024-01-31 06:30:15+02:00"])
def test_a_column_of_dates_is_stored_as_xlsxwriter_stores_each(tmp_path, first, date1904):
    days = pd.Series(pd.date_range(first, periods=40, freq="25h"))
    with open_book(tmp_path / "d.xlsx", date1904=date1904) as book:
        book.add_sheet("Column").append_rows(0, [days], [book.format("text")])
        book.add_sheet("Cells").write_column(0, 0, days.dt.to_pydatetime())
    ours, theirs = (
        [row[0] for row in s.values] for s in openpyxl.load_workbook(tmp_path / "d.xlsx")
    )
    assert ours == pytest.approx(theirs, abs=1e-9)

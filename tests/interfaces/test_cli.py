"""What is particular to the command line: files in and out."""

import subprocess
import sys

import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner

from causal_excel.cli import main
from tests.interfaces.test_agreement import CURVES
from tests.interfaces.test_offer_traps import trial

STUDY = ["--outcome", "y", "--treatment", "t", "--features", "a,b"]


def run(*words):
    return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@pytest.fixture
def book(tmp_path):
    path = tmp_path / "book #1.xlsx"
    with pd.ExcelWriter(path) as writer:
        trial(300).assign(name="=1+1").to_excel(writer, sheet_name="Test", index=False)
        CURVES.to_excel(writer, sheet_name="Curves", index=False)
        pd.DataFrame({"item": ["A"], "fixed": [7]}).to_excel(
            writer, sheet_name="Limits", index=False
        )
    return path


def test_a_workbook_in_gives_a_workbook_out(book, tmp_path):
    out = tmp_path / "uplift.xlsx"
    assert run("uplift", book, *STUDY, "--keep", "a", "--out", out).exit_code == 0
    table = pd.read_excel(out, engine="openpyxl")
    assert list(table.columns[:4]) == ["uplift:1", "low:1", "high:1", "note"]
    assert table.a.tolist() == pytest.approx(trial(300).a.tolist())


def test_a_users_text_stays_text(tmp_path):
    CURVES.assign(item=["=1+1", "@B"]).to_csv(tmp_path / "curves.csv", index=False)
    run("allocate", tmp_path / "curves.csv", "--budget", 10, "--out", tmp_path / "plan.xlsx")
    cell = openpyxl.load_workbook(tmp_path / "plan.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


def test_each_table_may_name_its_sheet(book):
    result = run(
        "allocate", book, "--sheet", "Curves", "--budget", 50, "--limits", f"{book}#Limits"
    )
    assert result.stdout.splitlines()[1].startswith("A,7")


def test_no_file_is_replaced_unasked_and_an_input_never(book, tmp_path):
    out, before = tmp_path / "out.csv", book.read_bytes()
    out.write_text("mine")
    assert run("effect", book, *STUDY, "--out", out).exit_code == 1
    assert out.read_text() == "mine"
    assert run("effect", book, *STUDY, "--out", out, "--overwrite").exit_code == 0
    assert "is an input" in run("effect", book, *STUDY, "--out", book, "--overwrite").stderr
    assert book.read_bytes() == before


def test_a_refusal_leaves_no_file(book, tmp_path):
    result = run("effect", book, *STUDY, "--by", "absent", "--out", tmp_path / "out.csv")
    assert "absent" in result.stderr
    assert list(tmp_path.iterdir()) == [book]


def test_a_graph_may_be_a_table_or_dagittys_text(tmp_path):
    (tmp_path / "graph.csv").write_text("cause,effect\nz,t\nz,y\nt,y\n")
    (tmp_path / "graph.txt").write_text("dag {\nz -> t\nz -> y\nt -> y\n}\n")
    table, text = (
        run("adjust", tmp_path / name, "--treatment", "t", "--outcome", "y").stdout
        for name in ("graph.csv", "graph.txt")
    )
    assert table == text
    assert table.splitlines()[1].endswith(",z")


@pytest.mark.parametrize(
    ("statement", "heavy"),
    [
        ("from causal_excel.cli import main; main(['--help'], standalone_mode=False)", "numpy"),
        ("from causal_excel.formulas import plans", "lightgbm"),
        ("from causal_excel.cli import on_files; from causal_excel import jobs", "xlwings"),
    ],
)
def test_nothing_loads_a_library_that_it_does_not_need(statement, heavy):
    code = f"{statement}; import sys; sys.exit({heavy!r} in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0

"""IDs and graphs are read from files just as they were typed."""

import io

import openpyxl
import pandas as pd
import pytest

import causal_engine as ce
from causal_excel import call
from causal_excel.files import read_table
from tests.interfaces.test_cli import STUDY, run
from tests.interfaces.test_offer_traps import trial

PATTERNS = ["+4477009{}", "1{}0115", "EUR{}", "123 456 {}", "12.345.{}", "1{}-01", "1.{}", "{}"]
MODEL = 'dag {\nGröße [pos="1,2"]\nGröße -> t\nGröße -> y\nt -> y\n}\n'
ENDS = ["--treatment", "t", "--outcome", "y"]


def printed(*words):
    return pd.read_csv(io.StringIO(run(*words).stdout), dtype=str)


@pytest.mark.parametrize("header", [[], ["Phone"], ["Spring list 2", "", "Customer"]])
@pytest.mark.parametrize("pattern", PATTERNS)
def test_a_list_keeps_every_id_and_its_side(tmp_path, pattern, header):
    ids = [pattern.format(number) for number in range(950, 999)]
    (tmp_path / "ids.csv").write_text("\n".join(header + ids))
    table = printed("holdout", tmp_path / "ids.csv", "--share", 0.5)
    assert table.id.tolist() == ids
    assert table.group.tolist() == ce.holdout(ids, 0.5).tolist()


@pytest.mark.parametrize(
    ("cells", "count"),
    [
        (["cus_NffrFeUfNV", "cus_9s6XKzkNRi", "cus_4QFHdAzXHK"], 3),
        (["Segment1_ID", 1, 2], 2),
        (["ID2024", 1, 2], 2),
        (["ID2024", "ID2025", "ID2026"], 3),
        (["Company", "Acme", "Beta"], 2),
        ([1001, 1002, 1003], 3),
    ],
)
def test_a_header_is_told_from_a_first_id(tmp_path, cells, count):
    pd.Series(cells).to_excel(tmp_path / "ids.xlsx", index=False, header=False)
    table = printed("holdout", tmp_path / "ids.xlsx", "--share", 0.5)
    assert table.id.tolist() == list(map(str, cells[-count:]))
    assert [row[0] for row in call("CAUSAL_HOLDOUT", cells, 0.5)[1:]] == cells[-count:]


@pytest.mark.parametrize("pattern", ["+4477009{}", "{}"])
def test_kept_and_campaign_ids_stay_as_typed(tmp_path, pattern):
    ids = [pattern.format(number) for number in range(100, 400)]
    trial(300).assign(Phone=ids).to_csv(data := tmp_path / "data.csv", index=False)
    assert printed("uplift", data, *STUDY, "--keep", "phone").Phone.tolist() == ids
    run("new", "campaign", data, *STUDY, "--id", "Phone", "--out", tmp_path / "new.xlsx")
    table = pd.read_excel(tmp_path / "new.xlsx", "Data", dtype=str, engine="openpyxl")
    assert table.Phone.tolist() == ids


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("g.csv", "Größe -> t,\nGröße,y\nt,y\n", "utf-8"),
        ("g.txt", "Größe\tt\nGröße\ty\nt\ty\n", "utf-8"),
        ("g.txt", "Größe -> t; Größe -> y\nt -> y\n", "utf-16"),
        ("g.txt", MODEL, "cp850"),
    ],
)
def test_a_graph_file_loses_nothing(tmp_path, name, text, encoding):
    (graph := tmp_path / name).write_text(text, encoding)
    told = ["--encoding", encoding]
    assert "Größe" in run("adjust", graph, *ENDS, *told).stdout
    trial(300).assign(Größe=range(300)).to_csv(tmp_path / "d.csv", index=False, encoding=encoding)
    new = tmp_path / "new.xlsx"
    run("new", "campaign", tmp_path / "d.csv", *STUDY, "--graph", graph, *told, "--out", new)
    assert "t <- Größe -> y" in run("run", new, "--out", tmp_path / "out.xlsx").stderr


def test_a_leading_mark_is_no_title(tmp_path):
    (tmp_path / "g.csv").write_text("Mood [latent],\nMood,t\nMood,y\nt,y\n")
    spill = call("CAUSAL_ADJUST", "Mood [latent]; Mood -> t; Mood -> y; t -> y", "t", "y")
    assert printed("adjust", tmp_path / "g.csv", *ENDS).fillna("").to_numpy().tolist() == spill[1:]


def test_model_text_may_stand_under_the_header():
    graph = [("cause", "effect"), *((line, None) for line in MODEL.splitlines())]
    assert ce.adjustment_sets(graph, treatment="t", outcome="y") == [{"Größe"}]


@pytest.mark.parametrize("cell", ["t, y", "t; y", "t and y", "t, Weather"])
def test_a_cell_of_several_variables_is_refused(cell):
    with pytest.raises(ce.InputError, match="several names"):
        ce.adjustment_sets([("Season", cell), ("t", "y")], treatment="t", outcome="y")


def test_a_new_workbook_needs_no_reading_options_again(tmp_path):
    amounts = [f"{1 + row % 9}.{100 + row}" for row in range(300)]
    days = [f"0{1 + row % 9}/02/2024" for row in range(300)]
    amounts[5] = "#N/A"
    trial(300).assign(y=amounts, day=days).to_excel(data := tmp_path / "data.xlsx", index=False)
    told = ["--decimal", "comma", "--dates", "dmy"]
    run("new", "campaign", data, *STUDY, *told, "--out", new := tmp_path / "new.xlsx")
    headers, *rows = openpyxl.load_workbook(new)["Data"].values
    table = pd.DataFrame(rows, columns=headers)
    assert table.y[[0, 5]].tolist() == [1100, "#N/A"]
    assert table.day[0] == pd.Timestamp("2024-02-01")
    assert run("run", new, "--out", tmp_path / "out.xlsx").exit_code == 0


def test_ids_do_not_decide_the_decimal_mark(tmp_path):
    (tmp_path / "data.csv").write_text("ID,price\n12.345.100,1.234\n12.345.101,2.345\n")
    assert read_table(tmp_path / "data.csv").price.tolist() == [1.234, 2.345]

"""Setup reads back what was laid out, names the cell of a mistake, and keeps its format."""

import re
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from causal_engine import InputError
from causal_engine.curves import METHODS, SHAPE_CHOICES
from causal_excel import jobs
from causal_excel.files import read_sheets
from causal_templates.fields import FORMAT
from causal_templates.pasted import first_sample
from causal_templates.registry import JOBS, KINDS
from causal_templates.setup import is_setup, lay_out, read_setup, review_setup
from tests.templates.helpers import VALUES, customers, products, ribbon_sheets, stored, table, text

FIELDS = {kind: job.fields for kind, job in JOBS.items()}
FORMAT_1 = Path(__file__).parent / "format_1"


def setup_grid(kind, **values):
    return lay_out(kind, ["id", "age", "offer", "spend"], VALUES[kind] | values).grid()


def row_of(grid, name):
    return next(number for number, row in enumerate(grid, 1) if row[3] == name)


@given(
    st.lists(st.text(min_size=1).map(str.strip).filter(bool), min_size=1, max_size=40, unique=True),
    st.data(),
)
def test_exactly_the_ticked_headers_are_features(headers, data):
    ticked = data.draw(st.sets(st.sampled_from(headers)))
    grid = lay_out("campaign", headers, VALUES["campaign"] | {"features": list(ticked)}).grid()
    assert read_setup(grid).features == tuple(header for header in headers if header in ticked)


@pytest.mark.parametrize("kind", VALUES)
def test_no_feature_is_ticked_and_nothing_is_randomised_unasked(kind):
    named = {name: "x" for name in ("outcome", "treatment", "dose") if name in FIELDS[kind]}
    settings = read_setup(lay_out(kind, ["a", "b", "x"], named).grid())
    assert (settings.features, settings.randomised) == ((), False)


def test_the_drop_downs_offer_only_what_the_engine_takes():
    assert set(FIELDS["budget"]["shape"].choices) <= set(SHAPE_CHOICES)
    assert set(FIELDS["budget"]["method"].choices) == set(METHODS)


@pytest.mark.parametrize(
    ("kind", "name", "typed", "meant"),
    [
        ("campaign", "budget", "£12,500.50", 12500.5),
        ("campaign", "holdout", "15%", 0.15),
        ("campaign", "holdout", None, None),
        ("campaign", "control", 0.0, "0"),
        ("campaign", "goal", " Lower ", "lower"),
        ("campaign", "randomised", "TRUE", True),
        ("budget", "spend", "At most", "at_most"),
        ("pricing", "ladder", "2,49; 1,99", (1.99, 2.49)),
        ("pricing", "ladder", "1.99, 2.49", (1.99, 2.49)),
    ],
)
def test_cells_are_read_as_people_type_them(kind, name, typed, meant):
    assert getattr(read_setup(setup_grid(kind, **{name: typed})), name) == meant


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("outcome", None),
        ("budget", "plenty"),
        ("budget", -5),
        ("budget", "#N/A"),
        ("budget", -2146826246),  # how Excel hands over #N/A
        ("holdout", 10),
        ("goal", "up"),
        ("randomised", "mostly"),
        ("seed", 1.5),
    ],
)
def test_a_mistake_is_reported_by_cell_even_after_rows_are_inserted(name, typed):
    grid = [[None] * 7] * 3 + setup_grid("campaign", **{name: typed})
    with pytest.raises(InputError, match=rf"^Setup!B{row_of(grid, name)}: "):
        read_setup(grid)


def test_a_later_format_asks_for_an_upgrade():
    grid = setup_grid("budget")
    grid[row_of(grid, "format") - 1][1] = FORMAT + 1.0
    with pytest.raises(InputError, match="Install the newest"):
        read_setup(grid)


@pytest.mark.parametrize(("serial", "date1904"), [(46204.0, False), (44742.0, True)])
def test_a_date_is_read_in_either_of_excels_systems(serial, date1904):
    settings, _ = review_setup(setup_grid("campaign", start=serial), date1904=date1904)
    assert settings.start == "2026-07-01"


def test_another_sheet_is_no_setup():
    assert is_setup(setup_grid("pricing"))
    with pytest.raises(InputError, match="not a Setup sheet"):
        read_setup([["a", "b", "c", "d"], [1, 2, 3, 4]])


@pytest.mark.parametrize(
    ("values", "cell", "cause"),
    [
        ({"outcome": "spnd"}, "outcome", "Did you mean 'spend'"),
        ({"treatment": "spend"}, "treatment", "already the outcome"),
        ({"control": "nothing"}, "control", "'nothing' is not a value of 'offer'"),
        ({"graph": "Arrows"}, "graph", "no sheet, Table or range 'Arrows'"),
        ({"features": ["spend"]}, "F8", "already the outcome"),
        ({"features": ["height"]}, "F9", "No column is headed 'height'"),
    ],
)
def test_what_the_data_lacks_is_reported_by_cell(tmp_path, values, cell, cause):
    sheets = ribbon_sheets("campaign", customers(100), **values)
    cell = cell if cell[0] == "F" else f"B{row_of(sheets['Setup'][0], cell)}"
    with pytest.raises(InputError, match=rf"^Setup!{cell}: .*{cause}") as refusal:
        jobs.run_sheets(sheets, tmp_path / "out.xlsx")
    assert len(str(refusal.value)) <= 255
    assert not list(tmp_path.iterdir())


def test_the_outcome_can_be_read_as_an_amount_though_it_looks_coded(tmp_path):
    data = customers(100)
    data.loc[:11, "spend"] = 9999
    with pytest.raises(InputError, match="code for a missing value"):
        jobs.run_sheets(ribbon_sheets("campaign", data), tmp_path / "out.xlsx")
    jobs.run_sheets(ribbon_sheets("campaign", data, amounts=["spend"]), tmp_path / "out.xlsx")
    assert (tmp_path / "out.xlsx").exists()


def test_an_impossible_budget_is_reported_by_cell(tmp_path):
    sheets = ribbon_sheets("budget", products(), budget=0.5)
    with pytest.raises(InputError, match=rf"^Setup!B{row_of(sheets['Setup'][0], 'budget')}: "):
        jobs.run_sheets(sheets, tmp_path / "out.xlsx")


def test_check_lists_every_mistake(tmp_path):
    sheets = ribbon_sheets("campaign", customers(100), outcome="spnd", budget="plenty", goal="up")
    assert jobs.run_sheets(sheets, tmp_path / "out.xlsx", check_only=True) == ["Checks"]
    cells = {f"Setup!B{row_of(sheets['Setup'][0], n)}" for n in ("outcome", "budget", "goal")}
    assert set(table(stored(tmp_path / "out.xlsx")["Checks"], "Level")["Where"]) == cells


@pytest.mark.parametrize("kind", VALUES)
def test_check_reports_on_the_data(tmp_path, kind):
    data = customers(200) if kind == "campaign" else products()
    data.loc[3, VALUES[kind]["outcome"]] = None
    jobs.run_sheets(ribbon_sheets(kind, data), tmp_path / "out.xlsx", check_only=True)
    found = table(stored(tmp_path / "out.xlsx")["Checks"], "Level")
    assert found["What was found"].str.contains("blank in 1 of the rows").any()


# These files were saved by the first release. Never rebuild them.
@pytest.mark.parametrize(
    "expected",
    [
        {
            "kind": "campaign",
            "outcome": "spend",
            "treatment": "offer",
            "control": "control",
            "id": "id",
            "features": ("age",),
            "randomised": True,
            "goal": "lower",
            "value": 0.3,
            "cost": 0.5,
            "budget": 100,
            "holdout": 0.2,
            "currency": "€",
            "offers": "Offers",
            "graph": "Graph",
            "blanks": "zero",
            "learner": "t",
            "seed": 3,
        },
        {
            "kind": "budget",
            "outcome": "orders",
            "dose": "spend",
            "by": "item",
            "features": ("price",),
            "dose_is": "discount",
            "period": "week",
            "budget": 3000,
            "spend": "exactly",
            "value": 50,
            "unit_cost": 5,
            "max_move": 0.5,
            "cautious": True,
            "shape": "hill",
            "limits": "Limits",
            "graph": "Graph",
        },
        {
            "kind": "pricing",
            "outcome": "units",
            "dose": "price",
            "by": "item",
            "randomised": True,
            "unit_cost": 2,
            "ladder": (3.49, 3.99, 4.49),
            "step": 0.01,
            "limits": "Limits",
            "graph": "Graph",
        },
    ],
    ids=lambda expected: expected["kind"],
)
def test_a_workbook_saved_in_format_1_is_still_read_and_run(tmp_path, expected):
    saved = FORMAT_1 / f"{expected['kind']}.xlsx"
    settings = read_setup(read_sheets(saved, ["Setup"])["Setup"][0])
    assert ({"kind": settings.job.kind} | settings.values).items() >= expected.items()
    jobs.run(saved, tmp_path / "out.xlsx")
    assert stored(tmp_path / "out.xlsx").sheetnames[0] == "Summary"


def test_a_format_1_cost_of_0_does_not_make_an_unlisted_offer_free(tmp_path):
    data = customers(300).assign(offer=lambda rows: rows["offer"].mask(rows.index % 3 == 0, "call"))
    offers = pd.DataFrame({"offer": ["coupon"], "cost": [1]})
    sheets = ribbon_sheets("campaign", data, {"offers": offers}, cost=0)
    assert "List" in jobs.run_sheets(sheets, tmp_path / "out.xlsx")
    grid = sheets["Setup"][0]
    grid[row_of(grid, "format") - 1][1] = 1
    with pytest.raises(
        InputError, match=rf"^Setup!B{row_of(grid, 'offers')}: .*no cost for 'call'"
    ):
        jobs.run_sheets(sheets, tmp_path / "out.xlsx")


def test_a_format_1_sample_under_a_paste_never_counts(tmp_path):
    book = openpyxl.load_workbook(FORMAT_1 / "campaign.xlsx")
    del book["Data"]
    sheet, mine = book.create_sheet("Data"), customers(200)
    for row in [mine.columns, *mine.to_numpy(), *first_sample("campaign").to_numpy()[201:]]:
        sheet.append(list(row))
    book.save(tmp_path / "in.xlsx")
    jobs.run(tmp_path / "in.xlsx", tmp_path / "out.xlsx")
    assert "200 read" in text(stored(tmp_path / "out.xlsx")["Summary"])


def test_a_question_that_an_older_setup_has_no_row_for_says_how_to_answer(tmp_path):
    sheets = ribbon_sheets("campaign", customers(200).replace({"control": "leaflet"}))
    grid = sheets["Setup"][0]
    grid[row_of(grid, "control") - 1][3] = None
    with pytest.raises(InputError, match="Add a row with control in column D"):
        jobs.run_sheets(sheets, tmp_path / "out.xlsx")


# These files were saved when format 2 was new. Never rebuild them.
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "campaign",
            {"features": ("age",), "amounts": ("age",), "afterwards": ("visits",), "cost": 0},
        ),
        ("budget", {"periods": 4, "step": 2, "bursts": "no", "time": "none", "value": 9}),
        ("fresh", {"value": None, "currency": "", "features": ("Temperature", "Holiday")}),
    ],
)
def test_a_workbook_saved_in_format_2_is_still_read_and_run(tmp_path, name, expected):
    saved = FORMAT_1.with_name("format_2") / f"{name}.xlsx"
    settings = read_setup(read_sheets(saved, ["Setup"])["Setup"][0])
    assert settings.values.items() >= expected.items()
    assert "profit" in jobs.run(saved, tmp_path / "out.xlsx")[0]


# This file was saved when format 3 was new. Never rebuild it.
def test_a_workbook_saved_in_format_3_is_still_read_and_run(tmp_path):
    saved = FORMAT_1.with_name("format_3") / "budget.xlsx"
    settings = read_setup(read_sheets(saved, ["Setup"])["Setup"][0])
    assert (settings.stores, settings.same_spend, settings.stock) == ("all", "shared", "enough")
    assert "700 per week" in jobs.run(saved, tmp_path / "out.xlsx")[0]


@pytest.mark.parametrize("folder", ["format_1", "format_2"])
def test_a_budget_saved_before_format_3_is_still_for_the_average_store(folder):
    saved = FORMAT_1.with_name(folder) / "budget.xlsx"
    assert read_setup(read_sheets(saved, ["Setup"])["Setup"][0]).stores == "average"


def test_a_reading_chosen_in_setup_is_used_and_listed(tmp_path):
    for values, reading in (
        ({"amounts": ["age"]}, "amount"),
        ({"categories": ["age"]}, "category"),
    ):
        jobs.run_sheets(ribbon_sheets("campaign", customers(400), **values), tmp_path / "out.xlsx")
        listed = table(stored(tmp_path / "out.xlsx")["Checks"], "Column").set_index("Column")
        assert listed["Read as"]["age"] == reading


@pytest.mark.parametrize("kind", KINDS)
def test_the_manual_names_each_field(kind):
    docs = Path(__file__).parents[2] / "docs"
    pages = [docs / "workbooks.md", *docs.glob(f"{kind}.md")]
    manual = " ".join(page.read_text(encoding="utf-8") for page in pages)
    assert set(FIELDS[kind]) <= set(re.findall(r"`(\w+)`", manual))

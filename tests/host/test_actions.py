"""The ribbon's actions, through xlwings' real Windows layer over a fake of Excel's COM objects."""

from datetime import datetime
from itertools import count

import numpy as np
import openpyxl
import pandas as pd
import pytest
from openpyxl.worksheet.table import Table

import causal_engine as ce
from causal_engine import InputError
from causal_engine.orders import read_customers
from causal_engine.progress import silent
from causal_excel import jobs
from causal_excel.host import answers
from causal_excel.host.actions import perform
from causal_excel.host.jobfiles import Entry, Status
from causal_excel.host.selftest import report, trials
from causal_templates.declarations import ERROR_MARKER, FUNCTIONS
from causal_templates.registry import JOBS
from causal_templates.setup import lay_out, review_setup
from tests.host import fake_excel
from tests.host.messy import rows_of

ROWS = [["=1+1", "007", "Visits, 30d"], [1.0, "a", 2.0], [3.0, "b", 4.0]]


@pytest.fixture
def press(app, tmp_path):
    """A button, to the end of what VBA does with its last status."""
    app.sheet.name, folders = "Zoë's data", (tmp_path / str(number) for number in count())

    def press(action):
        (folder := next(folders)).mkdir()
        status = perform(app.request(action), folder, silent, app.carry_out)
        app.carry_out(status)
        return status

    return press


def select(app, sheet, cell="B2"):
    app.carry_out(Status("done", entries=(Entry(sheet, cell),)))


def contents(book):
    return {sheet.name: sheet.values() for sheet in book.sheets}


def file_contents(path):
    stored = openpyxl.load_workbook(path, data_only=True)
    return {sheet.title: list(sheet.values) for sheet in stored}


def add_sample(app, kind, **changes):
    """The sample's tables and its Setup, on sheets of the user's own. Returns the Setup sheet."""
    example, book = JOBS[kind].sample(), app.book
    for name, table in example.tables.items():
        book.add(book.stored.create_sheet(name)).put(rows_of(table))
    values = {**example.values, **{name: name for name in example.tables}, **changes}
    setup = book.add(book.stored.create_sheet("Setup"))
    setup.put(lay_out(kind, list(example.tables["data"]), values).grid())
    return setup


def spill(sheet, title):
    """The rows under a heading of the live sheet, as dictionaries."""
    for (row, column), cells in sheet.spills.items():
        if sheet.stored.cell(row - 1, column).value == title:
            header, *rows = cells.Value2
            assert rows, header
            return [dict(zip(header, values, strict=True)) for values in rows]
    raise LookupError(title)


def figure(sheet, name):
    return next(row["value"] for row in spill(sheet, "Totals") if row["figure"] == name)


@pytest.mark.parametrize("kind", JOBS)
def test_a_setup_is_added_with_drop_downs_that_are_whole_and_reject_nothing(app, press, kind):
    app.sheet.put([["Spring test"], [], *ROWS])
    before = contents(app.book)
    select(app, "Zoë's data", "B4")
    assert press(kind).state == "add"
    setup = app.book["Setup"]
    assert contents(app.book) == before | {"Setup": setup.values()}
    assert review_setup(setup.values())[0].data == "Zoë's data"
    assert {*ROWS[0]} <= {value for row in setup.values() for value in row}
    for cell in lay_out(kind, ROWS[0]).cells:
        if cell.headers or cell.choices:
            rule = fake_excel.Range(setup, *(cell.row + 1, cell.column + 1) * 2).Validation
            assert not rule.ShowError
            if cell.headers:
                assert "INDIRECT(\"'Zoë''s data'!$A$3:$C$3\")" in rule.Formula1
            else:
                assert rule.Formula1.split(",") == list(cell.choices)


def test_a_second_setup_leaves_the_first_and_run_asks_which(app, press):
    app.sheet.put(ROWS)
    for kind in ("campaign", "budget"):
        select(app, "Zoë's data")
        press(kind)
    with pytest.raises(InputError, match=r"^Setup \(2\)!B\d+: .* is blank"):
        press("run")
    select(app, "Zoë's data")
    with pytest.raises(InputError, match=r"several.*'Setup' and 'Setup \(2\)'"):
        press("run")


def test_run_without_a_setup_says_how_to_make_one(press):
    with pytest.raises(InputError, match=r"no Setup sheet.*Campaign, Budget"):
        press("run")


def test_the_sample_opens_and_run_gives_the_sheets_that_the_command_line_gives(
    app, press, tmp_path
):
    status = press("pricing")
    assert (status.state, status.message) == ("done", "")
    jobs.run(status.workbook, tmp_path / "by command.xlsx")
    before = contents(app.book)
    status = press("run")
    by_ribbon, by_command = map(file_contents, (status.workbook, tmp_path / "by command.xlsx"))
    assert status.state == "copy"
    assert "Summary" in by_ribbon
    assert not by_ribbon.keys() & {"Setup", "Data"}
    assert by_ribbon == {name: by_command[name] for name in by_ribbon}
    assert contents(app.book).items() >= before.items()


def test_report_only_opens_a_workbook_of_its_own_with_no_customer_in_it(app, press):
    add_sample(app, "campaign")
    mine, before = app.book, contents(app.book)
    press("report")
    sample = JOBS["campaign"].sample()
    shown = {value for rows in contents(app.book).values() for row in rows for value in row}
    assert (app.book is not mine, app.sheet.name, contents(mine)) == (True, "Summary", before)
    assert not shown & set(sample.tables["data"][sample.values["id"]])


def test_check_lists_a_missing_sheet_by_its_setup_cell(app, press):
    add_sample(app, "budget", limits="Gone")
    [checks] = file_contents(press("check").workbook).values()
    assert any("Setup!B" in str(row) and "'Gone'" in str(row) for row in checks)


@pytest.mark.parametrize("kind", JOBS)
def test_every_live_formula_spills_and_a_lower_budget_rewrites_the_plan(app, press, kind):
    add_sample(app, kind)
    before = contents(app.book)
    press("formulas")
    live = app.book["Live"]
    assert contents(app.book) == before | {"Live": live.values()}
    assert live.spills
    for cells in live.spills.values():
        assert len(cells.rows) > 1, cells.Value2
    if kind in ("campaign", "budget"):
        first, budget = spill(live, "Plan"), 0.8 * figure(live, "spend")
        assert live.range("A6").Value2 == "Budget"
        app.carry_out(Status("done", entries=(Entry("Live", "B6", str(budget)),)))
        assert 0.99 * budget < figure(live, "spend") <= budget * (1 + 1e-9)
        assert spill(live, "Plan") != first


def test_live_prices_are_those_that_run_chooses(app, press):
    add_sample(app, "pricing", data="Sales")
    data = app.book["data"]
    data.stored.add_table(Table(displayName="Sales", ref=data.used().address.replace("$", "")))
    press("formulas")
    assert "(Sales[#All]," in app.book.formulas[0][1]
    results = [row for sheet in file_contents(press("run").workbook).values() for row in sheet]
    for line in spill(app.book["Live"], "Plan"):
        price = pytest.approx(line["dose"])
        assert any(line["item"] in row and price in row for row in results)


def add_campaign(app, tables, **values):
    for name, table in tables.items():
        app.book.add(app.book.stored.create_sheet(name)).put(rows_of(table))
    values |= {name: name for name in tables} | {"value": 1, "cost": 1}
    setup = app.book.add(app.book.stored.create_sheet("Setup"))
    setup.put(lay_out("campaign", list(tables["data"]), values).grid())


def test_live_formulas_follow_an_order_log_and_its_contacts(app, press):
    random, count = np.random.default_rng(0), 300
    mailed = np.flatnonzero(random.random(count) < 0.5)
    who = np.concatenate([np.arange(count), random.integers(count, size=400), mailed])
    day = np.concatenate(
        [np.zeros(count), random.integers(120, size=400), np.full(len(mailed), 99)]
    )
    dates = pd.Timestamp("2026-01-01") + pd.to_timedelta(day, "D")
    orders = pd.DataFrame({"Account": who + 5000, "Date": dates, "Amount": 50})
    contacts = pd.DataFrame({"Account": mailed + 5000})
    names = {"id": "Account", "time": "Date", "start": "2026-04-01", "end": "2026-04-30"}
    add_campaign(app, {"data": orders, "contacts": contacts}, outcome="Amount", **names)
    press("formulas")
    found = read_customers(orders, contacts=contacts, amount="Amount", **names)
    roles = {"outcome": "outcome", "treatment": "offer", "features": found.features}
    [effect] = spill(app.book["Live"], "Average effects")
    assert effect["effect"] == pytest.approx(
        ce.fit_uplift(found.table, **roles).effects("treated").effect.iloc[0]
    )
    assert effect["low"] < 50 < effect["high"]
    listed = [row["Account"] for row in spill(app.book["Live"], "Plan") if row["offer"]]
    assert sorted(listed) == list(range(5000, 5000 + count))


def test_live_formulas_give_the_effect_of_opening_and_a_plan_for_sending(app, press):
    random = np.random.default_rng(0)
    keen, sent = random.random((2, 600)) < 0.5
    data = pd.DataFrame({"Sent": np.where(sent, "Mail", "Nothing"), "Opened": 1 * (keen & sent)})
    data["Spend"] = 3 * keen + 8 * data["Opened"] + random.normal(size=600)
    roles = {"outcome": "Spend", "treatment": "Opened", "instrument": "Sent", "randomised": True}
    add_campaign(
        app, {"data": data, "offers": pd.DataFrame({"offer": ["Mail"], "cost": 2})}, **roles
    )
    press("formulas")
    [effect] = spill(app.book["Live"], "Average effects")
    assert effect["low"] < 8 < effect["high"] < 10
    assert {row["offer"] for row in spill(app.book["Live"], "Plan")} == {"Mail"}
    assert figure(app.book["Live"], "spend") == 2 * 600


def test_insert_formulas_adds_nothing_where_it_cannot_work(app, press):
    add_sample(app, "campaign", control="Nothing")
    with pytest.raises(InputError, match="Nothing"):
        press("formulas")
    app.spills = ""
    with pytest.raises(InputError, match="Excel 2021"):
        press("formulas")


def test_formulas_are_refused_on_data_pasted_over_part_of_the_sample(app, press):
    add_sample(app, "budget")
    own = [[datetime(2020, 1, 1), 40.5 + row, "Mine", "Pens", 1.5, 2.5] for row in range(60)]
    app.book["data"].put(own, top=2)
    with pytest.raises(InputError, match="simulated data is still beside yours"):
        press("formulas")


def verdicts(app):
    return {name: verdict for name, verdict, _ in app.book["Self-test"].values()[1:]}


def test_the_self_test_passes_on_a_sound_excel_that_is_now_and_then_busy(app, press):
    mine, app.line.busy = app.book, range(7, 10**6, 4999)
    status, found = press("selftest"), verdicts(app)
    assert found == dict.fromkeys(found, "pass"), app.book["Self-test"].values()
    assert {name.split()[0].rstrip(":") for name in found} >= {
        *FUNCTIONS,
        *(job.title for job in JOBS.values()),
    }
    assert status.message.startswith(f"{len(found)} of {len(found)} tests passed")
    assert [sheet.name for sheet in mine.sheets] == ["Zoë's data"]


def test_the_self_test_fails_what_a_faulty_excel_gets_wrong(app, press, monkeypatch):
    answer, add = answers.answer, fake_excel.Workbook.add

    def faulty(name, *values):
        rows = answer(name, *values)
        if name == "CAUSAL_ALLOCATE":
            return [[c * 1.001 if isinstance(c, float) else c for c in row] for row in rows]
        if name == "CAUSAL_RESPONSE" and rows[0][0] == ERROR_MARKER:
            return [["no error", rows[0][1]]]
        return [["#NAME?"]] if name == "CAUSAL_ADJUST" else rows[:200]

    def damaged(book, stored):
        stored._charts.clear()
        for rule in stored.data_validations.dataValidation:
            rule.formula1 = rule.formula1.replace("Yes,No", "YesRNo")
        return add(book, stored)

    monkeypatch.setattr(answers, "answer", faulty)
    monkeypatch.setattr(fake_excel.Workbook, "add", damaged)
    monkeypatch.setattr(trials, "LONG", 300)
    monkeypatch.setattr(report, "JOBS", {"budget": JOBS["budget"]})
    for name in FUNCTIONS.keys() - {
        f"CAUSAL_{n}" for n in ("ALLOCATE", "ADJUST", "HOLDOUT", "ASSIGN")
    }:
        monkeypatch.delitem(trials.TRIALS, name)
    press("selftest")
    failed = {name: why for name, verdict, why in app.book["Self-test"].values()[1:] if why}
    assert [name for name in verdicts(app) if name not in failed] == ["CAUSAL_ASSIGN"]
    assert "YesRNo" in failed["Budget: Setup and its drop-downs"]
    assert "charts arrived" in failed["Budget: Run, its sheets and charts"]


def test_without_spills_the_self_test_skips_the_formulas(app, press, monkeypatch):
    monkeypatch.setattr(report, "JOBS", {})
    monkeypatch.setattr(trials, "LONG", 300)
    app.spills = ""
    press("selftest")
    assert verdicts(app) == {"Formulas": "skipped"}

"""The ribbon's actions, run against xlwings' real classes over an Excel in memory."""

from datetime import datetime

import openpyxl
import pytest
import xlwings
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.table import Table

from causal_engine import InputError
from causal_engine.progress import silent
from causal_excel import jobs
from causal_excel.cells import Origin
from causal_excel.cells.grids import ERROR_BASE
from causal_excel.host import bridge, udfs, workbook
from causal_excel.host.actions import perform
from causal_excel.host.jobfiles import Request, Status
from causal_excel.host.setup_sheet import add_setup
from causal_excel.host.trials import rows as rows_in
from causal_templates.samples import sample
from causal_templates.setup import KINDS, lay_out, review_setup
from tests.host.excel_double import open_book

ROWS = [["=1+1", "007", "Visits, 30d"], [1.0, "a", 2.0], [3.0, "b", 4.0]]


@pytest.fixture
def book(monkeypatch):
    # This asks for the running Excel before it hands over to the engine.
    monkeypatch.setattr(xlwings.App, "activate", lambda app, steal_focus=False: None)
    book = open_book()
    book.sheets[0].name = "Zoë's data"
    return book


@pytest.fixture
def press(book, tmp_path, monkeypatch):
    def press(action, sheet="Zoë's data", selection="$A$1", spills="1", window="42", on=book):
        monkeypatch.setattr(bridge, "attach", lambda request: on)
        request = Request(action, window, on.name, sheet, selection, spills)
        return perform(request, tmp_path, silent)

    return press


def cells_of(sheet):
    return workbook.value2(workbook.used_part(sheet))


def contents(book):
    return {sheet.name: cells_of(sheet) for sheet in book.sheets}


def file_contents(path):
    stored = openpyxl.load_workbook(path, data_only=True)
    return {sheet.title: list(sheet.values) for sheet in stored}


def add_sample(book, kind, **changes):
    """The sample's tables and Setup, laid out as the ribbon would. Returns the Setup sheet."""
    example = sample(kind)
    for name, table in example.tables.items():
        workbook.write(workbook.add_sheet(book, name), 1, 1, rows_in(table.head(1500)))
    values = {**example.values, **{name: name for name in example.tables}, **changes}
    return add_setup(kind, book.sheets["data"].used_range, values)


def spill(sheet, title):
    """The rows under a heading of the live sheet, as dictionaries."""
    for (row, column), cells in sheet.impl.spills.items():
        if sheet.range((row - 1, column)).raw_value == title:
            header, *rows = workbook.to_grid(cells.api.Value2)
            assert rows, header
            return [dict(zip(header, values, strict=True)) for values in rows]
    raise LookupError(title)


def figure(sheet, name):
    return next(row["value"] for row in spill(sheet, "Totals") if row["figure"] == name)


@pytest.mark.parametrize("kind", KINDS)
def test_a_setup_is_laid_out_in_place_with_dropdowns_of_the_headers(book, press, kind):
    workbook.write(book.sheets[0], 1, 1, [["Spring test"]])
    workbook.write(book.sheets[0], 3, 1, ROWS)
    before = contents(book)
    assert press(kind, selection="$B$4") == Status("done")
    setup = book.sheets["Setup"]
    layout = lay_out(kind, ROWS[0], {"data": "Zoë's data"})
    assert contents(book) == before | {"Setup": cells_of(setup)}
    for cell in layout.cells:
        place = (cell.row + 1, cell.column + 1)
        assert setup.range(place).raw_value == cell.value
        source = setup.impl.lists.get(place)
        if cell.headers:
            assert (source.sheet.name, source.address) == ("Zoë's data", "$A$3:$C$3")
        else:
            assert source == (list(cell.choices) or None)
        assert ("color" in setup.impl.looks[place]) == (cell.style in ("input", "name", "header"))


@pytest.mark.parametrize(
    ("selection", "beside", "table", "named"),
    [
        ("$B$2", False, False, "Zoë's data"),
        ("$A:$C", False, False, "Zoë's data"),
        ("$A$1:$B$3", False, False, "'Zoë''s data'!$A$1:$B$3"),
        ("$A$1:$C$2", False, False, "'Zoë''s data'!$A$1:$C$2"),
        ("$B$2", True, False, "'Zoë''s data'!$A$1:$C$3"),
        ("$B$2", True, True, "Sales"),
    ],
)
def test_setup_names_what_was_selected_in_a_way_that_leads_back_to_it(
    book, press, selection, beside, table, named
):
    sheet = book.sheets[0]
    workbook.write(sheet, 1, 1, ROWS)
    if beside:
        workbook.write(sheet, 1, 6, [["a remark"]])
    if table:
        sheet.impl.stored.add_table(Table(displayName="Sales", ref="A1:C3"))
    press("campaign", selection=selection)
    assert review_setup(cells_of(book.sheets["Setup"]))[0].data == named
    address = named.partition("!")[2] or "$A$1:$C$3"
    assert workbook.find_range(book, named).address == address


def test_a_defined_name_is_followed_and_an_unknown_one_is_not_found(book):
    workbook.write(book.sheets[0], 1, 1, ROWS)
    book.impl.stored.defined_names["Mine"] = DefinedName("Mine", attr_text="'Zoë''s data'!$B:$C")
    assert workbook.find_range(book, "mine").address == "$B$1:$C$3"
    assert workbook.find_range(book, "Gone!A1:B2") is None
    assert workbook.find_range(book, "yours") is None


def test_a_second_setup_leaves_the_first_and_run_asks_which(book, press):
    workbook.write(book.sheets[0], 1, 1, ROWS)
    press("campaign")
    first = cells_of(book.sheets["Setup"])
    press("budget")
    assert cells_of(book.sheets["Setup"]) == first
    with pytest.raises(InputError, match=r"several.*'Setup' and 'Setup \(2\)'"):
        press("run")
    with pytest.raises(InputError, match=r"^Setup \(2\)!B\d+: Outcome column is blank"):
        press("run", sheet="Setup (2)")


def test_a_protected_workbook_is_named_as_the_cause(book, press):
    workbook.write(book.sheets[0], 1, 1, ROWS)
    book.impl.protected = True
    with pytest.raises(InputError, match="Protect Workbook"):
        press("pricing")


def test_run_without_a_setup_says_how_to_make_one(press):
    with pytest.raises(InputError, match=r"no Setup sheet.*Campaign, Budget or Pricing"):
        press("run")


@pytest.mark.parametrize("system", ["windows", "mac"])
@pytest.mark.parametrize("width", [1, 3])
def test_reading_in_pieces_keeps_blanks_errors_and_dates(book, monkeypatch, system, width):
    monkeypatch.setattr(workbook, "this_system", lambda: system)
    monkeypatch.setattr(workbook, "_CELLS_A_REQUEST", 2 * width)
    days = [[datetime(2024, 1, day), 0.123456, True] for day in (1, 2, 3)]
    workbook.write(book.sheets[0], 2, 2, [["day", "x", "y"], *days, [None, "#N/A", "007"]])
    grid, origin = workbook.read(book.sheets[0].range((2, 2), (6, 1 + width)))
    wanted = [
        ("day", "x", "y"),
        *((45292.0 + day, 0.123456, True) for day in range(3)),
        (None, ERROR_BASE + 2042, "007"),
    ]
    assert grid == [row[:width] for row in wanted]
    assert origin == Origin("Zoë's data", 2, 2, (0,), False)


def test_the_sample_opens_and_run_gives_the_sheets_that_the_command_line_gives(press, tmp_path):
    status = press("pricing")
    assert (status.state, status.message) == ("done", "")
    jobs.run(status.workbook, tmp_path / "by command.xlsx")
    opened = open_book(status.workbook)
    before = contents(opened)
    status = press("run", on=opened)
    by_ribbon, by_command = map(file_contents, (status.workbook, tmp_path / "by command.xlsx"))
    assert status.state == "copy"
    assert "Summary" in by_ribbon
    assert not by_ribbon.keys() & {"Setup", "Data"}
    assert by_ribbon == {name: by_command[name] for name in by_ribbon}
    assert contents(opened) == before


def test_check_lists_a_missing_sheet_by_its_setup_cell(book, press):
    add_sample(book, "budget", limits="Gone")
    [checks] = file_contents(press("check").workbook).values()
    assert any("Setup!B" in str(row) and "'Gone'" in str(row) for row in checks)


@pytest.mark.parametrize(("kind", "spend"), [("campaign", 600.0), ("budget", 7000.0)])
def test_editing_the_budget_cell_rewrites_the_live_plan(book, press, kind, spend):
    add_sample(book, kind)
    before = contents(book)
    assert press("formulas") == Status("done")
    live = book.sheets["Live"]
    assert contents(book) == before | {"Live": cells_of(live)}
    first = spill(live, "Plan")
    assert live.range("A6").raw_value == "Budget"
    assert spend < figure(live, "spend") <= live.range("B6").raw_value * (1 + 1e-9)
    live.range("B6").value = spend
    assert 0.99 * spend < figure(live, "spend") <= spend * (1 + 1e-9)
    assert spill(live, "Plan") != first
    assert len(live.impl.spills) == {"campaign": 4, "budget": 3}[kind]
    assert all(cells.shape[0] > 1 for cells in live.impl.spills.values())


def test_live_prices_are_those_that_run_chooses(book, press):
    add_sample(book, "pricing")
    table = book.sheets["data"].used_range.address.replace("$", "")
    book.sheets["data"].impl.stored.add_table(Table(displayName="Sales", ref=table))
    setup = book.sheets["Setup"]
    setup.range(review_setup(cells_of(setup))[0].cells["data"].partition("!")[2]).value = "Sales"
    press("formulas")
    assert "(Sales[#All]," in book.impl.formulas[0][1]
    results = [row for sheet in file_contents(press("run").workbook).values() for row in sheet]
    for line in spill(book.sheets["Live"], "Plan"):
        price = pytest.approx(line["dose"])
        assert any(line["item"] in row and price in row for row in results)


def test_insert_formulas_adds_nothing_where_it_cannot_work(book, press):
    add_sample(book, "campaign", control="Nothing")
    with pytest.raises(InputError, match="Excel 2021"):
        press("formulas", spills="")
    with pytest.raises(InputError, match="Nothing"):
        press("formulas")
    assert "Live" not in book.sheet_names


def verdicts(book):
    return {name: verdict for name, verdict, _ in cells_of(book.sheets["Self-test"])[1:]}


def test_the_self_test_passes_on_a_sound_excel(book, press):
    status = press("selftest")
    found = verdicts(book)
    first_result = next(iter(file_contents(status.workbook)))
    assert first_result in found.pop("Result sheets copied in")
    assert found == dict.fromkeys(found, "pass"), cells_of(book.sheets["Self-test"])
    assert sum(name.startswith("CAUSAL_") for name in found) == 10
    assert (status.state, status.message[:21]) == ("copy", "13 of 13 tests passed")


def test_the_self_test_fails_what_a_faulty_excel_gets_wrong(book, press, monkeypatch):
    answer = udfs.answer

    def faulty(function, *values):
        rows = answer(function, *values)
        if function.name == "CAUSAL_ALLOCATE":
            return [[c * 1.001 if isinstance(c, float) else c for c in row] for row in rows]
        return [["#NAME?"]] if function.name == "CAUSAL_ADJUST" else rows[:65_536]

    monkeypatch.setattr(udfs, "answer", faulty)
    assert press("selftest").message.startswith("9 of 13")
    assert [name for name, verdict in verdicts(book).items() if verdict == "FAIL"] == [
        "CAUSAL_ALLOCATE",
        "CAUSAL_ADJUST",
        "CAUSAL_HOLDOUT on 70,000 rows",
        "An edit changes the result",
    ]


def test_on_a_mac_the_self_test_runs_the_template_and_skips_the_formulas(book, press):
    assert press("selftest", window="").message.startswith("1 of 1")
    assert verdicts(book)["Formulas"] == "skipped"


def test_formulas_are_refused_on_data_pasted_over_part_of_the_sample(book, press):
    add_sample(book, "budget")
    own = [[datetime(2020, 1, 1), 40.5 + row, "Mine", "Pens", 1.5, 2.5] for row in range(60)]
    workbook.write(book.sheets["data"], 2, 1, own)
    with pytest.raises(InputError, match="simulated data is still beside yours"):
        press("formulas")

"""What is particular to formulas: options, the shared fit and rows that stay level."""

import inspect

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import causal_engine as ce
from causal_engine import curves, graphs
from causal_excel import call
from causal_excel.cells import Origin
from causal_excel.formulas import memory
from causal_excel.formulas.options_text import read_options
from causal_templates.declarations import FUNCTIONS
from tests.interfaces.test_agreement import CASES, CURVES
from tests.interfaces.test_offer_traps import trial
from tests.interfaces.ways import ERROR_CELLS, as_cells, spilt, value2

GRID = value2(trial(300))
EFFECT = FUNCTIONS["CAUSAL_EFFECT"]
CELLS = st.one_of(
    st.none(),
    st.booleans(),
    st.floats(allow_nan=False, allow_infinity=False),
    st.text(max_size=12),
    st.sampled_from(
        [*ERROR_CELLS.values(), "item", "dose", "A", "y", "view=totals", 0.0, 1.0, -1.0]
    ),
)
RANGES = st.integers(1, 3).flatmap(
    lambda width: st.lists(st.tuples(*[CELLS] * width), min_size=1, max_size=4).map(tuple)
)


@pytest.fixture
def fit_count(monkeypatch):
    memory.forget()
    fit, calls = ce.fit_uplift, []
    monkeypatch.setattr(ce, "fit_uplift", lambda *a, **k: calls.append(1) or fit(*a, **k))
    return calls


def test_formulas_on_the_same_cells_share_one_fit(fit_count):
    copy = tuple(tuple(list(row)) for row in GRID)  # noqa: C414
    call("CAUSAL_EFFECT", GRID, "y", "t", "a,b")
    call("CAUSAL_UPLIFT", copy, "y", "t", (("b", "a", None),))
    call("CAUSAL_REPORT", copy, "y", "t", "b, a", None, "balance")
    assert len(fit_count) == 1
    call("CAUSAL_EFFECT", GRID, "y", "t", "a,b", None, None, "seed=1")
    assert len(fit_count) == 2


@pytest.mark.parametrize(("before", "after"), [(-1.0, -2.0), (-2146826246.0, -2146826246)])
def test_an_edit_that_pythons_hash_misses_is_never_stale(before, after):
    def effect(cell):
        return call("CAUSAL_EFFECT", (*GRID, (0.0, 0.0, 1.0, cell)), "y", "t", "a,b")[1][1]

    assert hash(before) == hash(after)
    assert effect(before) != effect(after)


def test_the_cache_is_bounded():
    for key in range(100):
        memory.remembered(key, 1, object)
    assert memory.remembered(99, 1, lambda: None) is not None
    assert memory.remembered(0, 1, lambda: None) is None


def test_results_stay_level_with_their_rows_under_a_title_and_around_gaps():
    gap = (None,) * 4
    messy = (("Spring test", None, None, None), gap, *GRID[:100], gap, *GRID[100:], gap, gap)
    clean, spill = (call("CAUSAL_UPLIFT", grid, "y", "t", "a,b") for grid in (GRID, messy))
    level = {row: result[0] for row, result in zip(messy, spill, strict=False)}
    assert [level[row] for row in GRID[1:]] == [result[0] for result in clean[1:]]


def test_error_cells_are_named_by_address():
    grid = (*GRID, (0.0, 0.0, 1.0, ERROR_CELLS["#DIV/0!"]))
    origins = {"data": Origin("Data", row=5, column=2)}
    assert "Data!E306" in str(call("CAUSAL_EFFECT", grid, "y", "t", "a,b", origins=origins))


def test_more_warnings_than_rows_are_all_shown():
    data = trial(300).assign(id=range(300), row=range(300))
    spill = call("CAUSAL_EFFECT", value2(data), "y", "t", "a,b,id,row")
    assert len(spill) == 2
    assert sum("looks like an ID" in str(cell) for cell in spill[1]) == 2


def test_the_goal_and_the_scores_travel_from_uplift_to_assign():
    data = trial(1500, effect=lambda a: -2.0 * (a > 0))
    gains = call(
        "CAUSAL_UPLIFT", value2(data), "y", "t", "a,b", None, None, "goal=lower;scores=yes"
    )
    model = ce.fit_uplift(data, outcome="y", treatment="t", features=["a", "b"], goal="lower")
    totals = spilt(call("CAUSAL_ASSIGN", gains, 1.0, 200.0, "view=totals")).set_index("figure")
    assert totals.value["value"] == pytest.approx(ce.assign(model, 1, 200).value)
    assert totals.value["contacted"] == 200


@pytest.mark.parametrize(
    "options",
    [
        "learner=t; randomised=yes",
        " Learner = t ;Randomized=yes;",
        (("Option", "Value"), ("learner", "t"), (None, None), ("randomised", "yes")),
        (("learner=t",), ("randomised=yes",)),
    ],
)
def test_options_are_read_however_they_are_laid_out(options):
    assert read_options(EFFECT, options) == {"learner": "t", "randomised": "yes"}


@pytest.mark.parametrize(
    ("options", "message"),
    [("lerner=t", "Did you mean learner"), ("t", "no = sign"), ("seed=1;seed=2", "twice")],
)
def test_a_mistake_in_the_options_is_named(options, message):
    marker, text = call("CAUSAL_EFFECT", GRID, "y", "t", "a,b", None, None, options)[0]
    assert marker == "#VALUE!"
    assert message in text


@given(st.one_of(st.text('ab=;"{}() \nseed', max_size=30), CELLS, RANGES))
def test_any_options_give_known_names_or_an_input_error(options):
    try:
        found = read_options(EFFECT, options)
    except ce.InputError:
        return
    assert found.keys() <= EFFECT.inputs.keys()


@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)
@settings(max_examples=60)
@given(data=st.data())
def test_any_cells_in_any_input_give_a_spill_that_excel_can_hold(function, data):
    inputs = {name: as_cells(value) for name, value in CASES[function.command].items()}
    inputs[data.draw(st.sampled_from(list(function.inputs)))] = data.draw(CELLS | RANGES)
    arguments = {a.name: inputs.pop(a.name, None) for a in function.arguments}
    if inputs:
        arguments["options"] = tuple(
            (name, np.ravel(np.array(v, object))[0]) for name, v in inputs.items()
        )
    spill = call(function.name, *arguments.values())
    assert len({len(row) for row in spill}) == 1
    for cell in (cell for row in spill for cell in row):
        assert len(cell) <= 255 if type(cell) is str else np.isfinite(cell)


@pytest.mark.parametrize("header", [(), (("Customer",),), (("Kundennummer",),)])
def test_ids_may_come_with_or_without_a_header(header):
    ids = tuple((f"C{k}",) for k in range(50))
    spill = call("CAUSAL_HOLDOUT", header + ids, 0.5)
    assert [row[0] for row in spill] == ["id", *(row[0] for row in ids)]


@pytest.mark.parametrize(
    "costs",
    [
        "a: 1, b: 3",
        (1.0, 3.0),
        (("b", 3.0), ("a", 1.0)),
        (("offer", "cost"), ("b", 3.0), ("a", 1.0)),
        (("b", "a"), (3.0, 1.0)),
        (("a", "b"), (1.0, 3.0), (1.0, 3.0), (1.0, 3.0)),
    ],
)
def test_costs_are_read_however_they_are_laid_out(costs):
    gains = (("a", "b"), (2.0, 3.5), (2.0, 5.0), (0.5, 2.0))
    assert [row[0] for row in call("CAUSAL_ASSIGN", gains, costs, 10.0)] == ["offer", "a", "b", ""]


def test_a_refusal_upstream_is_passed_on():
    spill = call("CAUSAL_ALLOCATE", ((ERROR_CELLS["#VALUE!"], "No column"),), 10.0)
    assert "curves holds the error #VALUE!" in spill[0][1]


def test_a_ladder_may_be_typed_among_the_options():
    plan = spilt(call("CAUSAL_ALLOCATE", value2(CURVES), 100.0, None, "ladder=(0; 30; 70)"))
    assert plan.dose.tolist() == [30, 70]


@pytest.mark.parametrize(
    ("name", "engine"),
    [
        ("CHECK", ce.check),
        ("EFFECT", ce.fit_uplift),
        ("CURVES", ce.fit_curves),
        ("ALLOCATE", ce.allocate),
        ("ASSIGN", ce.assign),
        ("ADJUST", graphs.explain),
    ],
)
def test_every_option_of_the_engine_is_declared_under_its_own_name(name, engine):
    python_only = {"base", "progress", "groups"}
    options = inspect.signature(engine).parameters.keys() - python_only
    assert options <= FUNCTIONS[f"CAUSAL_{name}"].inputs.keys()


def test_the_declared_choices_are_the_engines():
    assert FUNCTIONS["CAUSAL_CURVES"].inputs["shape"].choices == curves.SHAPE_CHOICES
    assert FUNCTIONS["CAUSAL_ADJUST"].inputs["view"].choices == graphs.VIEWS

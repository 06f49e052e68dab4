"""The forms that a launch's table may take, and those that are refused."""

import numpy as np
import pandas as pd
import pytest

import causal_engine as ce
from causal_excel.formulas import launch as formula_body
from tests.interfaces.ways import cli, formula
from tests.launch.chains import ROLES, codes, fit, overall, sales, table, week

DATA, TRUTH = table(sales())
CHANGED = ["S00", "S01", "S02", "S03"]
TESTED = DATA.Store.isin(CHANGED)
NAMED = {"treatment": None, "changed": CHANGED, "start": "2025-07-21"}
BY_STORE = DATA.pivot(index="Week", columns="Store", values="Sales")
BY_WEEK = BY_STORE.T.reset_index()
STARTS = np.where(BY_WEEK.Store.isin(CHANGED), "21 July 2025", "")
FIGURES = ["effect", "low", "high", "lift", "total"]


@pytest.fixture(scope="module")
def clean():
    return overall(DATA)[FIGURES].tolist()


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (DATA.sample(frac=1, random_state=0).iloc[:, ::-1], {}),
        (DATA.assign(Store=DATA.Store.str[::-1]), {}),
        (DATA.assign(Live=DATA.Live.map({"Yes": "x"})), {}),
        (DATA.assign(Live=DATA.Live == "Yes"), {}),
        (DATA.assign(Live=DATA.Live.map({"Yes": "New till", "No": "Old till"})), {}),
        (DATA.assign(Live=pd.Series(week(28), DATA.index).where(TESTED)), {}),
        (DATA.assign(Live=np.where(TESTED, "2025-07-21", "never")), {}),
        (DATA.assign(Live=np.where(TESTED, "Test", "Control")), {"start": week(28)}),
        (DATA.assign(Week=np.tile(np.arange(1, 37), 24), Live=29 * TESTED), {}),
        (DATA.assign(Week=DATA.Week.dt.strftime("%G-W%V")), NAMED | {"start": "2025-W30"}),
        (DATA, NAMED | {"changed": "s00, S01 ,S02,S03"}),
        (pd.concat([DATA, pd.DataFrame({"Store": ["Total"], "Sales": DATA.Sales.sum()})]), {}),
        (BY_STORE.reset_index(), NAMED),
        (BY_STORE.assign(Britain=BY_STORE.sum(axis=1)).reset_index(), NAMED),
        (
            BY_STORE.set_axis([f"Week {n + 1}" for n in range(36)]).T.assign(M2=9).reset_index(),
            NAMED | {"start": "Week 29"},
        ),
        (
            BY_STORE.assign(Total=BY_STORE.sum(axis=1), Note="-x").reset_index(),
            NAMED | {"outcome": None, "unit": None},
        ),
        (BY_WEEK.assign(Live=STARTS, Area=np.arange(24), Total=BY_STORE.sum().to_numpy()), {}),
    ],
)
def test_every_form_of_the_table_gives_the_same_answer(clean, data, options):
    assert overall(data, **options)[FIGURES].tolist() == pytest.approx(clean, rel=1e-6)


def test_the_unit_of_money_changes_no_lift(clean):
    assert overall(DATA.assign(Sales=DATA.Sales / 1e6)).lift == pytest.approx(clean[3], rel=1e-6)


def test_a_week_in_which_the_change_began_is_neither_before_nor_after():
    found = overall(DATA, **NAMED | {"start": "2025-07-24"})
    assert found.start == week(29)
    assert found.lift == pytest.approx(0.1, abs=0.015)


@pytest.mark.parametrize(
    ("data", "options", "words"),
    [
        (DATA[DATA.Week >= week(25)], {}, "too short in 'S00'.* only 3 weeks before"),
        (DATA[DATA.Week >= week(28)], {}, "from the first period"),
        (DATA, NAMED | {"changed": ["S00", "S1O"]}, "'S1O', given as changed.*Did you mean"),
        (pd.concat([DATA, DATA.iloc[[40]]]), {}, "several rows for 'S01' in 2025-02-03"),
        (DATA, {"unit": None}, "Name the unit column"),
        (DATA.assign(Live="No"), {}, "not live in any row"),
        (DATA, {"treatment": None}, "Nothing says which units changed"),
        (DATA, NAMED | {"start": "2031-01-06"}, "outside the table"),
        (DATA.assign(Live=np.arange(len(DATA)) % 5), {}, "5 values"),
        (DATA.assign(Live=DATA.Live.mask(DATA.index == 3, "#N/A")), {}, "is an error in row 3"),
        (DATA, {"outcome": "Sale"}, "Did you mean 'Sales'"),
        (DATA[TESTED], {"method": "did"}, "needs units that did not change"),
        (DATA[TESTED & (DATA.Week >= week(20))], {}, "with no unchanged unit.* 8 weeks"),
        (DATA, NAMED | {"start": None}, "given, but not when"),
        (DATA, NAMED | {"start": "07/08/2025"}, "cannot be read as one period"),
        (DATA.assign(Sales=5), {}, "never varies"),
        (DATA, {"features": "Live"}, "both a feature and"),
    ],
)
def test_a_refusal_names_its_cause(data, options, words):
    with pytest.raises(ce.InputError, match=words):
        fit(data, **options)


def test_a_store_changed_from_the_first_week_is_left_out_and_named():
    launch = fit(DATA.assign(Live=DATA.Live.mask(DATA.Store == "S09", "Yes")))
    assert "short_history" in codes(launch)
    assert "S09" not in launch.comparison().index
    assert launch.effects().changed.iloc[0] == 4


def test_missing_rows_of_small_counts_are_asked_about():
    counts = DATA.assign(Sales=np.random.default_rng(0).poisson(DATA.Sales / 2000))
    sold = counts[(counts.Sales > 0) | counts.Week.isin([week(0), week(35)])]
    with pytest.raises(ce.InputError, match="zero or unknown"):
        fit(counts[counts.Sales > 0])
    found = overall(sold, blanks="zero", **NAMED)
    assert found.effect == pytest.approx(overall(counts).effect)


@pytest.mark.parametrize("way", [formula, cli])
def test_formulas_and_commands_give_the_engines_answer(clean, way, tmp_path):
    data = DATA.assign(Week=DATA.Week.astype(str))
    found = way("launch", tmp_path, data=data, **ROLES).table
    assert found.iloc[0][FIGURES].tolist() == pytest.approx(clean)
    wide = BY_STORE.reset_index().astype({"Week": str})
    options = {"time": "Week", "changed": "S00,S01,S02,S03", "start": "2025-07-21"}
    paid = way("launch", tmp_path, data=wide, view="payback", value=0.5, cost=0, **options).table
    assert paid.profit[0] == pytest.approx(clean[4] / 2)
    for view in formula_body.declared.LAUNCH.inputs["view"].choices:
        assert len(way("launch", tmp_path, data=data, view=view, value=1, cost=1, **ROLES).table)


def test_a_formula_refuses_work_that_would_freeze_excel():
    data = table(sales(stores=300, weeks=700), np.arange(100, 690, 2))[0]
    with pytest.raises(ce.InputError, match=r"295 starting dates.*too long"):
        fit(data, patience=formula_body.PATIENCE)


def test_a_list_typed_with_commas_into_one_cell_names_each_store(clean):
    found = overall(DATA, **NAMED | {"changed": [", ".join(CHANGED)]})
    assert found[FIGURES].tolist() == pytest.approx(clean)


def test_stores_that_open_late_or_shut_regularly_raise_no_warning():
    data = DATA.copy()
    number = (data.Week - week(0)).dt.days // 7
    data.loc[(data.Store > "S17") & (number < 12), "Sales"] = np.nan
    data.loc[(data.Store == "S00") & (number % 6 == 5), "Sales"] = 0
    launch = fit(data)
    assert not [finding for finding in launch.findings if finding.severity == "warning"]
    assert launch.effects().effect.iloc[0] == pytest.approx(TRUTH, rel=0.2)


def test_a_code_for_a_missing_figure_is_no_figure():
    coded, blank = (DATA.assign(Sales=DATA.Sales.mask(DATA.index == 32, x)) for x in (-999, None))
    assert overall(coded).effect == pytest.approx(overall(blank).effect)


def test_many_blanks_inside_a_wide_table_are_asked_about():
    wide = BY_STORE.mask(np.random.default_rng(0).random(BY_STORE.shape) < 0.2).reset_index()
    with pytest.raises(ce.InputError, match="blanks=zero"):
        ce.fit_launch(wide, time="Week", changed=CHANGED, start="2025-07-21")

"""Costs, values and limits are used as given, or asked about. None is made up."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import causal_engine as ce
from causal_engine.allocation.offers.terms import read_offers

ITEMS = ["TV", "Radio", "Web"]
CURVES = pd.DataFrame(
    {"item": ITEMS, "shape": "michaelis_menten", "alpha": [9, 4, 6], "lambda": 100, "current": 100}
)
GAINS = pd.DataFrame({"Coupon": [3.5, 0.5, 2.5], "Call": [9.5, 1.5, 2.5]})
DEALS = pd.DataFrame({"item": "a", "dose": [0, 10, 20, 30], "outcome": [100, 150, 190, 220]})


def limits(**columns):
    return pd.DataFrame({"item": ITEMS} | columns)


def doses(*arguments, **options):
    return ce.allocate(*arguments, **options).table["dose"].tolist()


def test_values_that_differ_are_used_under_a_budget():
    plan = ce.allocate(CURVES, 300, limits(value=[1, 20, 1]))
    assert plan.objective == "revenue"
    assert plan.table["dose"].tolist() == pytest.approx(doses(CURVES.assign(alpha=[9, 80, 6]), 300))


def test_a_unit_cost_is_used_under_a_budget():
    plan = ce.allocate(CURVES, 300, value=30, unit_cost=10)
    assert (plan.objective, plan.value) == ("profit", ce.allocate(CURVES, value=20).value)


@pytest.mark.parametrize(
    ("table", "options", "option"),
    [
        (limits(value=[40, 40, None]), {}, "value"),
        (limits(value=[40, 40, 40]).head(2), {"objective": "profit"}, "value"),
        (None, {"objective": "profit"}, "value"),
        (limits(unit_cost=[1, None, 2]), {"value": 9}, "unit_cost"),
        (limits(min=10, **{"Max budget": 50}), {}, "limits"),
        (limits(**{"Max (£000)": 5}), {}, "limits"),
        (limits(Stufen=["1; 2", None, None]), {}, "limits"),
        (limits(max=200, cap=150), {}, "limits"),
        (limits(max=["20%", None, None]), {}, None),
    ],
)
def test_missing_or_unclear_money_is_a_question(table, options, option):
    with pytest.raises(ce.InputError) as caught:
        ce.allocate(CURVES.assign(max=400), 300, table, **options)
    assert caught.value.finding.option == (option or "max")


def test_a_value_for_all_fills_the_blanks():
    given = doses(CURVES, 300, limits(value=[40, 9, None]), value=20)
    assert given == doses(CURVES, 300, limits(value=[40, 9, 20]))


@pytest.mark.parametrize("header", ["Max (£)", "MAX €", "max in EUR", "Maximum [$]", "Max."])
def test_a_currency_in_a_header_changes_nothing(header):
    assert doses(CURVES, 300, limits(**{header: 100})) == [100] * 3


def test_a_curves_table_with_unknown_figures_is_a_question():
    with pytest.raises(ce.InputError, match="figures under 'Spend now'"):
        ce.allocate(CURVES.rename(columns={"current": "Spend now"}), 300)


def test_a_decimal_comma_does_not_split_a_ladder():
    assert doses(CURVES, 300, limits(ladder="1,99; 2,49")) == [2.49] * 3
    with pytest.raises(ce.InputError, match="one number or several"):
        doses(CURVES, 300, ladder="2,49")


@pytest.mark.parametrize(
    ("curves", "options"),
    [(DEALS.assign(dose=DEALS["dose"] / 100), {}), (DEALS, {"ladder": [0.1, 0.2]})],
)
def test_a_share_is_never_taken_for_percent(curves, options):
    with pytest.raises(ce.InputError, match="percent"):
        ce.allocate(curves, 100, dose_is="discount_percent", value=10, **options)


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"Cost per 1000": [1, 9], "Most": [None, 1]}, "figures under 'Cost per 1000'"),
        ({"cost": [1, None]}, "no cost for 'Call'"),
        ({"cost": [1, 2], "redemption": [1, None]}, "no redemption for 'Call'"),
        ({"cap": [1, 2]}, "no cost for 'Coupon' and 'Call'"),
    ],
)
def test_an_offer_is_never_free_by_default(columns, words):
    with pytest.raises(ce.InputError, match=words):
        ce.assign(GAINS, pd.DataFrame({"Offer": ["Coupon", "Call"]} | columns))


def test_a_cost_per_contact_is_a_cost():
    offers = pd.DataFrame({"Offer": ["Coupon", "Call"], "Cost per contact (£)": [1, 2]})
    plans = (ce.assign(GAINS, costs, value=50) for costs in (offers, {"Coupon": 1, "Call": 2}))
    pd.testing.assert_frame_equal(*(plan.table for plan in plans))


def test_a_missing_row_takes_only_a_cost_that_was_given():
    table = pd.DataFrame({"offer": ["coupon"], "Cost (£)": [1]})
    with pytest.raises(ce.InputError, match="no cost for 'Call'"):
        read_offers(table, ["Coupon", "Call"])
    assert read_offers(table, ["Coupon", "Call"], 4)["costs"].to_dict() == {"Coupon": 1, "Call": 4}


@pytest.mark.parametrize("header", ["Account", "Kundennummer", "x"])
def test_ids_are_no_offer_under_any_header(header):
    plan = ce.assign(GAINS.assign(**{header: [1001, 1007, 1002]}), 1)
    assert plan.table.equals(ce.assign(GAINS, 1).table)


def test_whole_numbers_beside_many_uplifts_are_a_question_unless_the_costs_name_them():
    rng = np.random.default_rng(0)
    gains = pd.DataFrame({"Coupon": rng.random(50), "Alter": rng.integers(20, 70, 50)})
    with pytest.raises(ce.InputError, match="whole numbers under 'Alter'"):
        ce.assign(gains, 1)
    assert set(ce.assign(gains, {"Coupon": 1, "Alter": 1}).table["offer"]) == {"Alter"}


def test_a_column_that_dwarfs_the_uplifts_is_a_question():
    with pytest.raises(ce.InputError, match="'Vorjahr' are far larger"):
        ce.assign((GAINS / 100).assign(Vorjahr=[310.5, 45.2, 131.1]), 1)


@pytest.mark.parametrize("curves", [CURVES, CURVES.drop(columns="current")])
def test_a_percentage_is_no_limit_on_a_spend(curves):
    with pytest.raises(ce.InputError, match="20%"):
        ce.allocate(curves, 300, limits(max=["20%", None, None]))


def test_a_table_of_uplifts_carries_its_goal_and_what_is_extrapolated():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": rng.normal(size=600), "t": rng.integers(0, 2, 600)})
    data["y"] = 3 * data["t"] * np.sign(data["x"]) + rng.normal(size=600)
    model = ce.fit_uplift(data, outcome="y", treatment="t", features=["x"], goal="lower")
    table, plan = model.table(scores=True), ce.assign(model, 1)
    assert ce.assign(table, 1).value == pytest.approx(plan.value)
    assert data["x"][plan.table["offer"].notna()].mean() < -0.5
    assert ce.assign(table.assign(**{"extrapolated:1": True}), 1).spend == 0


def test_forecasts_rank_the_list_first_and_cover_those_left_off():
    plan = ce.assign(GAINS, {"Coupon": 1, "Call": 4}, budget=4, exclude=[False, False, True])
    forecasts = plan.forecasts()
    assert forecasts["best_offer"].tolist() == ["Call", "Coupon", "Coupon"]
    assert forecasts["value"].tolist() == [5.5, -0.5, 1.5]
    assert forecasts["rank"].fillna(0).tolist() == [1, 2, 0]


def test_a_plan_on_typed_curves_loads_no_part_of_scipy():
    script = (
        f"import sys, causal_engine as ce; ce.allocate({CURVES.to_dict('list')}, 300).table;"
        "print([x for x in ('special', 'sparse', 'optimize') if 'scipy.' + x in sys.modules])"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert done.stdout.strip() == "[]"

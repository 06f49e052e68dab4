"""A plan claims no more than the data behind its model can show, in Python and through spills."""

import numpy as np
import pandas as pd
import pytest

import causal_engine as ce
from causal_excel import call

ROWS = 4_000


def cells(data):
    return [tuple(data.columns), *data.itertuples(index=False, name=None)]


def totals_by_formula(data, features, costs, fit="", plan="", rows=slice(None)):
    header, *body = call("CAUSAL_UPLIFT", cells(data), "y", "t", features, None, None, fit)
    found = call("CAUSAL_ASSIGN", [header, *body[rows]], costs, None, f"view=totals; {plan}")
    return pd.DataFrame(found[1:], columns=found[0]).set_index(found[0][0])


def gold_all_treated():
    rng = np.random.default_rng(0)
    gold = rng.random(ROWS) < 0.4
    t = 1.0 * (gold | (rng.random(ROWS) < 0.5))
    y = 50 + 30 * gold + 5 * t + rng.normal(0, 10, ROWS)
    return pd.DataFrame({"tier": np.where(gold, "Gold", "Basic"), "t": t, "y": y})


def test_customers_without_counterparts_get_no_offer_and_no_credit():
    data = gold_all_treated()
    basic = data["tier"] == "Basic"
    model = ce.fit_uplift(data, outcome="y", treatment="t", features=["tier"])
    plan = ce.assign(model, 2)
    assert (plan.table["offer"].notna() == basic).all()
    assert model.scores()[~basic].isna().all(axis=None)
    assert any("cannot say" in f.message and f.severity == "warning" for f in plan.findings)
    spilt = totals_by_formula(data, "tier", 2.0, "scores=yes")
    for totals in (plan.totals().set_index("figure"), spilt):
        assert totals.loc["value", "low"] < 3 * basic.sum() < totals.loc["value", "high"]
    assert totals_by_formula(data, "tier", 2.0).loc["contacted", "value"] == basic.sum()


@pytest.mark.parametrize("order", [1, 60])
def test_a_small_holdout_that_bought_nothing_by_luck_proves_nothing(order):
    rng = np.random.default_rng(0)
    t = 1.0 * (np.arange(ROWS) >= 100)
    data = pd.DataFrame(
        {"t": t, "y": order * t * (rng.random(ROWS) < 0.02), "x": np.arange(ROWS) % 7}
    )
    model = ce.fit_uplift(data, outcome="y", treatment="t", features=["x"], randomised=True)
    effect = model.effects().iloc[0]
    assert effect.low < 0
    assert np.isnan(effect.lift)
    assert not model.validation()["beats_random"].any()
    spilt = totals_by_formula(data, "x", 0.0, "scores=yes; randomised=yes")
    for totals in (ce.assign(model, 0).totals().set_index("figure"), spilt):
        assert totals.loc["value", "low"] == pytest.approx(ROWS * effect.low, rel=0.1)


def test_a_large_holdout_that_bought_nothing_does_prove_an_effect():
    t = np.arange(ROWS) % 2
    data = pd.DataFrame({"t": t, "y": 60 * t * (np.arange(ROWS) % 50 == 1)})
    effect = ce.fit_uplift(data, outcome="y", treatment="t", features=[]).effects().iloc[0]
    assert effect.se == pytest.approx(data.y[t == 1].sem(), rel=0.02)


def test_a_coupons_cost_is_not_charged_on_each_pound_of_sales():
    model = ce.fit_uplift(gold_all_treated(), outcome="y", treatment="t", features=["tier"])
    with pytest.raises(ce.InputError, match="redemption_rate"):
        ce.assign(model, 0.1, value=0.3, redemption=2)
    discount = ce.assign(model, 0, value=0.3, redemption=0.01)
    assert any("every unit" in finding.message for finding in discount.findings)


def test_a_filtered_spill_keeps_its_goal():
    rng = np.random.default_rng(0)
    x, t = 1.0 * rng.integers(2, size=(2, ROWS))
    data = pd.DataFrame({"x": x, "t": t, "y": 1.0 * (rng.random(ROWS) < 0.5 + t * (0.2 - 0.4 * x))})
    totals = totals_by_formula(data, "x", 1.0, "goal=lower", "value=100", slice(1, None))
    assert totals.loc["extra outcome", "value"] == pytest.approx(-0.2 * x.sum(), rel=0.25)


@pytest.mark.parametrize(
    ("costs", "options"),
    [
        (1.0, "caps=(Coupon: 1; Call: 1)"),
        ((("offer", "cost", "cap"), ("Coupon", 1.0, 1.0), ("Call", 1.0, 1.0)), None),
    ],
)
def test_caps_count_in_brackets_and_beside_the_costs(costs, options):
    gains = (("Coupon", "Call"), (3.0, 9.0), (2.0, 1.0), (3.0, 2.5))
    plan = call("CAUSAL_ASSIGN", gains, costs, None, options)
    assert [row[0] for row in plan[1:]] == ["Call", "", "Coupon"]

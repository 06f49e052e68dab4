"""Ordinary discounts, prices and limits that lead to a wrong plan, through every way in."""

import numpy as np
import pandas as pd
import pytest

from causal_engine import InputError

STUDY = {"outcome": "y", "dose": "dose", "features": ["a"]}
CURVES = pd.DataFrame(
    {"item": ["A", "B"], "shape": "michaelis_menten", "alpha": [2.0, 4.0], "lambda": 50.0}
)
LIMITS = pd.DataFrame({"item": ["b", "A"], "min": [10, 20], "max": [60, 90], "current": [40, 50]})


def discounts(count=2000):
    rng = np.random.default_rng(0)
    a, dose = rng.normal(size=count), rng.uniform(0, 20, count)
    y = 50 + 5 * a + 100 * dose / (4 + dose) + rng.normal(0, 3, count)
    return pd.DataFrame({"a": a, "dose": dose, "y": y})


def test_a_discount_saturates_and_plans_stay_where_it_was_tried(ask):
    data = discounts()
    curves = ask("curves", data=data, **STUDY).table
    what_if = ask("response", curves=curves, dose=[2, 18, 200]).table
    assert what_if.outcome[:2].tolist() == pytest.approx([50 + 100 / 3, 50 + 1800 / 22], abs=1)
    assert what_if.observed.tolist() == [True, True, False]
    assert not what_if.outcome[2] > 165
    assert ask("allocate", curves=curves, budget=200).table.dose[0] <= data.dose.max() + 1e-9
    shapes = ask("curves", data=data, **STUDY, view="parameters").table
    limits = pd.DataFrame({"item": ["all"], "max": [30]})
    beyond = ask("allocate", curves=shapes, budget=200, limits=limits).table
    assert beyond.dose[0] == pytest.approx(30)
    assert not beyond.observed[0]


def test_weeks_without_sales_do_not_flatten_the_elasticity(ask):
    rng = np.random.default_rng(0)
    a = rng.normal(size=5000)
    price = 2 * np.exp(0.1 * a + rng.normal(0, 0.25, 5000))
    data = pd.DataFrame({"a": a, "dose": price, "y": rng.poisson(6 * np.exp(0.3 * a) / price**2)})
    assert (data.y == 0).mean() > 0.2
    row = ask("curves", data=data, **STUDY, view="parameters").table.iloc[0]
    assert row.elasticity == pytest.approx(-2, abs=0.15)


def test_a_dose_fixed_by_a_feature_gets_no_curve(ask):
    data = discounts().assign(dose=lambda d: 10 + 2 * d.a)
    with pytest.raises(InputError, match="'a'"):
        ask("curves", data=data, **STUDY)
    findings = ask("check", data=data, outcome="y", treatment="dose", features=["a"]).table
    assert findings.severity[0] == "error"


def test_limits_are_matched_by_name_and_unspent_money_is_shown(ask):
    plan = ask("allocate", curves=CURVES, budget=500, limits=LIMITS).table
    assert dict(zip(plan["item"], plan.dose, strict=True)) == {"A": 90, "B": 60}
    totals = ask("allocate", curves=CURVES, budget=500, limits=LIMITS, view="totals").table
    assert totals.set_index("figure").value["unspent"] == pytest.approx(350)


def test_a_plan_is_never_worse_than_todays(ask):
    plan = ask("allocate", curves=CURVES, budget=90, limits=LIMITS).table
    assert plan.effect.sum() >= 2 * 50 / 100 + 4 * 40 / 90


def test_a_budget_below_the_minima_names_them(ask):
    with pytest.raises(InputError, match=r"(?s)(?=.*\b30\b)(?=.*\b25\b).*min"):
        ask("allocate", curves=CURVES, budget=25, limits=LIMITS)

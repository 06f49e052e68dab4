from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

import causal_engine as ce
import causal_excel
from causal_engine.response.shelf import Coefficients, Shelf

NAMES = ["Brand", "Large", "Own", "Small"]
TODAY, COSTS = np.array([3.0, 5.0, 2.5, 2.8]), np.array([1.4, 2.9, 1.0, 1.3])
PRICES = TODAY * np.linspace(0.7, 1.4, 29)[:, None]
LADDER = np.array([0.7, 0.85, 1, 1.1, 1.25, 1.4])


def shelf_of(seed, doses=PRICES, today=TODAY):
    """Typed curves with a random shelf, and the outcomes that they give at any doses."""
    rng = np.random.default_rng(seed)
    usual, power = rng.uniform(100, 900, 4), rng.uniform(1.5, 4, 4)
    sold = usual * ((doses / today) ** -power if doses.all() else 1 + power * (doses - today))
    points = {"item": np.tile(NAMES, len(doses)), "dose": doses.ravel(), "outcome": sold.ravel()}
    curves = ce.read_curves(points | {"current": np.tile(today, len(doses))})
    zeros = np.zeros(4)
    shelf = replace(
        Shelf.apart(4),
        group=np.zeros(4, int),
        share=usual / usual.sum(),
        usual=usual,
        exponent=zeros + rng.choice([0.05, 1.0]),
        diversion=Coefficients(zeros + rng.uniform(0, 0.6), zeros, zeros),
        item=np.array([0, 2, 1, 3]),
        rival=np.array([2, 0, 3, 1]),
        closeness=Coefficients(np.repeat(rng.uniform(-0.2, 0.3, 2), 2), zeros, zeros),
    )

    def outcomes(at):
        own = [np.interp(at[..., k], doses[:, k], sold[:, k]) for k in range(4)]
        return shelf.outcomes(np.stack(own, axis=-1))

    return replace(curves, shelf=shelf), outcomes


def rules(*rows):
    return pd.DataFrame(rows, columns=["Item", "Rule", "Times", "Of"])


def price(curves, ladder=False, **options):
    limits = pd.DataFrame({"item": NAMES, "unit_cost": COSTS})
    if ladder:
        limits["ladder"] = ["; ".join(map(str, (p * LADDER).round(4))) for p in TODAY]
    return ce.allocate(curves, limits=limits, dose_is="price", **options)


RULES = {
    "none": ([], lambda p, q, q0: p[..., 0] > 0),
    "packs and labels": (
        [("Large", "at most", 1.8, "Small"), ("own", "<=", "85%", "Brand")],
        lambda p, q, q0: (
            (p[..., 1] <= 1.8 * p[..., 3] + 1e-6) & (p[..., 2] <= 0.85 * p[..., 0] + 1e-6)
        ),
    ),
    "average": (
        [("Average price", "at most", 1, "today")],
        lambda p, q, q0: p @ q0 <= TODAY @ q0 * (1 + 1e-6),
    ),
    "volume": (
        [("volume", "at least", 0.98, None)],
        lambda p, q, q0: q.sum(axis=-1) >= 0.98 * q0.sum() * (1 - 1e-6),
    ),
}


@settings(max_examples=16)
@given(st.integers(0, 10_000), st.sampled_from(list(RULES)))
def test_on_ladders_the_plan_is_the_best_of_all_by_brute_force(seed, kind):
    curves, outcomes = shelf_of(seed)
    rows, keeps = RULES[kind]
    every = np.array(list(product(LADDER, repeat=4))) * TODAY
    profits = np.sum((every - COSTS) * outcomes(every), axis=1)
    plan = price(curves, ladder=True, rules=rules(*rows) if rows else None)
    assert plan.value == pytest.approx(
        profits[keeps(every, outcomes(every), outcomes(TODAY))].max()
    )
    assert keeps(plan.table.dose.to_numpy(), plan.table.outcome.to_numpy(), outcomes(TODAY))
    assert np.isnan(plan.gap)


@pytest.mark.parametrize("seed", range(3))
def test_any_prices_under_rules_match_a_general_optimiser(seed):
    curves, outcomes = shelf_of(seed)
    volume = outcomes(TODAY).sum()
    oracle = minimize(
        lambda p: -(p - COSTS) @ outcomes(p) / volume,
        TODAY,
        bounds=np.c_[0.7 * TODAY, 1.4 * TODAY],
        constraints=[
            {"type": "eq", "fun": lambda p: p[0] - p[3]},
            {"type": "ineq", "fun": lambda p: outcomes(p).sum() / volume - 1},
        ],
    )
    plan = price(
        curves, rules=rules(("Small", "equals", None, "Brand"), ("volume", ">=", 1, "today"))
    )
    assert plan.value >= -oracle.fun * volume * (1 - 1e-4)
    assert plan.table.dose["Small"] == pytest.approx(plan.table.dose["Brand"])
    assert plan.table.outcome.sum() >= volume * (1 - 1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_discounts_in_steps_under_a_budget_and_a_group_match_brute_force(seed):
    depths = np.linspace(0, 0.3, 7)
    curves, outcomes = shelf_of(seed, np.tile(depths, (4, 1)).T, np.full(4, 0.1))
    every = np.array(list(product(depths, repeat=4)))
    spends = every * TODAY * outcomes(every)
    budget, cap = np.quantile(spends.sum(axis=1), 0.3), np.quantile(spends[:, :2].sum(axis=1), 0.2)
    limits = pd.DataFrame({"item": NAMES, "value": TODAY, "group": ["a", "a", None, None]})
    limits["group_max"] = [cap, cap, None, None]
    plan = ce.allocate(curves, budget, limits, dose_is="discount_share", step=0.05)
    allowed = (spends.sum(axis=1) <= budget) & (spends[:, :2].sum(axis=1) <= cap)
    assert plan.table.outcome.sum() == pytest.approx(outcomes(every).sum(axis=1)[allowed].max())
    assert plan.table.spend.sum() <= budget
    assert plan.frontier(4).value.is_monotonic_increasing


def test_a_single_change_is_valued_nearly_as_the_whole_shelf_values_it():
    curves, outcomes = shelf_of(1)
    plan = price(curves)
    tried = plan.what_if(5)
    for item, dose, value, others in tried[["item", "dose", "value", "rivals_gain"]].to_numpy():
        exact = plan.appraise({item: dose})
        doses = exact.dose.to_numpy()
        np.testing.assert_allclose(exact.outcome, outcomes(doses))
        assert value == pytest.approx(exact.value[item])
        rest = (exact.value - plan.table.value).drop(item).sum()
        assert others == pytest.approx(rest, abs=0.02 * plan.value)


def test_rules_also_hold_for_items_that_do_not_compete():
    curves = replace(shelf_of(0)[0], shelf=None)
    doses = price(curves, step=0.01, rules=rules(("Own", "at most", "60%", "Brand"))).table.dose
    assert 0.59 < doses["Own"] / doses["Brand"] <= 0.6
    np.testing.assert_allclose(doses, doses.round(2))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("Own", "at most", 0.85, "Brnad")], "names 'Brnad', which has no curve"),
        ([("Own", "under", 0.85, "Brand")], "cannot be 'under'"),
        ([("Own", "at most", 85, "Brand")], "as a share"),
        ([("volume", "at least", 9, "today")], "keep 'volume at least 9 times today'"),
        (
            [
                ("Own", "at most", 0.85, "Brand"),
                ("Large", "at most", 2, "Small"),
                ("Own", "at least", 1, "Small"),
                ("Small", "equals", 1, "Brand"),
            ],
            "keep 'Own at most 0.85 times Brand', 'Own at least 1 times Small' and 'Small equals",
        ),
    ],
)
def test_rules_that_cannot_hold_are_named(rows, message):
    with pytest.raises(ce.InputError, match=message):
        price(shelf_of(0)[0], rules=rules(*rows))


@pytest.mark.parametrize("together", [True, False])
def test_a_cut_without_a_cost_comes_with_the_cost_at_which_it_breaks_even(together):
    curves = shelf_of(3)[0]
    curves = curves if together else replace(curves, shelf=None)
    plan = ce.allocate(curves, dose_is="price", max_move=0.05)
    item, share = next((plan.table.break_even_cost / TODAY).dropna().items())
    tables = plan.table, plan.appraise({item: plan.table.current[item]})
    cut, kept = ((t.dose - share * TODAY) @ t.outcome for t in tables)
    assert cut == pytest.approx(kept, rel=1e-3)
    assert any(finding.code == "uncosted_cut" for finding in plan.findings)


def test_the_formula_takes_the_rules():
    curves = shelf_of(0)[0]
    points = curves.points().astype(object).where(lambda t: t.notna(), None)
    table = [["item", "rule", "times", "of"], ["Own", "at most", 0.6, "Brand"]]
    cells = [list(points), *points.to_numpy().tolist()]
    head, *rows = causal_excel.call(
        "CAUSAL_ALLOCATE", cells, None, None, "dose_is=price; unit_cost=1", table
    )
    doses = {row[0]: row[head.index("dose")] for row in rows}
    direct = ce.allocate(curves, dose_is="price", unit_cost=1, rules=rules(table[1]))
    assert doses["Own"] <= 0.6 * doses["Brand"] + 1e-6
    np.testing.assert_allclose(list(doses.values()), direct.table.dose, rtol=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_discounts_on_a_ladder_under_a_budget_match_brute_force(seed):
    depths = np.linspace(0, 0.3, 7)
    curves, outcomes = shelf_of(seed, np.tile(depths, (4, 1)).T, np.full(4, 0.1))
    every = np.array(list(product(depths, repeat=4)))
    spends = (every * 3 * outcomes(every)).sum(axis=1)
    budget = np.quantile(spends, 0.3)
    plan = ce.allocate(curves, budget, dose_is="discount_share", value=3, ladder=depths)
    best = outcomes(every).sum(axis=1)[spends <= budget].max()
    assert plan.table.outcome.sum() == pytest.approx(best)


def test_a_single_week_of_promotion_is_worth_nearly_what_none_is():
    rng, weeks = np.random.default_rng(0), pd.date_range("2024-01-01", periods=104, freq="7D")
    off = (rng.random((104, 4)) < 0.25) * rng.choice([0.1, 0.2, 0.33], (104, 4))
    pull = np.array([9, 6, 4, 3]) * np.exp(5 * off)
    sold = 9000 * pull / (10 + pull.sum(axis=1, keepdims=True)) * rng.lognormal(0, 0.03, off.shape)
    data = pd.DataFrame({"week": weeks.repeat(4), "item": np.tile(NAMES, 104)})
    data = data.assign(off=off.ravel(), sold=sold.ravel())
    curves = ce.fit_curves(data, outcome="sold", dose="off", by="item", features=[])
    plan = ce.allocate(curves, dose_is="discount_share", value=2, unit_cost=1.9, periods=52)
    none, one = (plan.appraise(dict.fromkeys(NAMES, x))["outcome"].sum() for x in (0, 1e-5))
    assert one == pytest.approx(none, rel=1e-3)

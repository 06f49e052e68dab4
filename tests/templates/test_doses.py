"""The Budget and Pricing workbooks' plans, against known curves."""

import re

import numpy as np
import pandas as pd
import pytest

from causal_engine import InputError
from causal_excel import jobs
from tests.templates.helpers import (
    find,
    products,
    results,
    ribbon_sheets,
    stored,
    table,
    text,
    tile,
)

ALPHAS = np.array([20, 60, 100])


def true_orders(spend):
    return (ALPHAS * spend / (8 + spend)).sum()


def test_a_blank_budget_moves_todays_money_and_the_cut_costs_what_it_truly_would(tmp_path):
    data = products(rows=200)
    book = stored(results(tmp_path, "budget", data))
    plan = table(book["Plan"], "Product")
    today, proposed, cut = (plan[f"Spend {n}"] for n in ("today", "proposed", "after a 20% cut"))
    assert today.tolist() == pytest.approx(data.groupby("item")["spend"].mean().tolist())
    assert (proposed.sum(), cut.sum()) == pytest.approx((today.sum(), 0.8 * today.sum()))
    gain = true_orders(proposed) - true_orders(today)
    assert tile(book["Summary"], "Change in orders") == pytest.approx(gain, rel=0.1)
    cost = float(text(book["Summary"]).partition("would cost about ")[2].split()[0])
    assert cost == pytest.approx(true_orders(proposed) - true_orders(cut), rel=0.1)
    assert "Profit is left out" in text(book["Summary"])


def test_money_that_does_not_earn_itself_back_is_kept(tmp_path):
    book = stored(results(tmp_path, "budget", products(rows=200), value=0.4, budget=60))
    best = np.maximum(np.sqrt(0.4 * ALPHAS * 8) - 8, 1)
    assert table(book["Plan"], "Product")["Spend proposed"].tolist() == pytest.approx(best, abs=1)
    assert "is kept back" in text(book["Summary"])
    assert "would cost nothing" in text(book["Summary"])


@pytest.mark.parametrize(
    "tables", [{}, {"limits": pd.DataFrame({"item": ["product 002"], "value": [9]})}]
)
def test_where_lower_is_better_the_money_goes_where_the_outcome_falls_most(tmp_path, tables):
    data = products().eval("orders = 300 - orders")
    values = {"value": 9} if tables else {}
    book = stored(results(tmp_path, "budget", data, tables, goal="lower", **values))
    proposed = table(book["Plan"], "Product")["Spend proposed"]
    assert proposed.is_monotonic_increasing
    assert ("profit should rise" if tables else "'orders' should fall") in book["Summary"][
        "A4"
    ].value


def test_limits_bind_and_a_cut_that_they_forbid_is_told(tmp_path):
    limits = pd.DataFrame({"item": ["product 000"], "fixed": [12]})
    book = stored(results(tmp_path, "budget", products(), {"limits": limits}, max_move=0.1))
    plan = table(book["Plan"], "Product")
    assert plan["Spend proposed"].iloc[0] == 12
    assert "is not possible within the limits" in text(book["Summary"])


def test_a_percent_discount_needs_the_full_price(tmp_path):
    with pytest.raises(InputError, match=r"^Setup!B\d+: .*full price"):
        results(tmp_path, "budget", products(), dose_is="discount_percent")


def test_one_product_needs_no_product_column(tmp_path):
    book = stored(results(tmp_path, "budget", products(1), by=None, budget=15))
    assert table(book["Plan"], "Product")["Spend proposed"].tolist() == pytest.approx([15])


def test_the_best_price_is_the_best_rung_and_break_even_is_the_textbooks(tmp_path):
    ladder = [3.19, 3.99, 4.99]  # at elasticity -2, the best price is twice the cost
    book = stored(results(tmp_path, "pricing", products(), unit_cost=2, ladder=ladder))
    prices = table(book["Prices"], "Product")
    assert prices["Best price"].tolist() == [3.99] * 3
    for column in ("Elasticity, all prices", "Elasticity near today"):
        assert prices[column].tolist() == pytest.approx([-2] * 3, abs=0.1)
    sold = products().eval("takings = price * units").groupby("item").sum()
    break_even = (sold["takings"] / sold["units"] - 2) / (3.99 - 2) - 1
    assert prices["Break-even change in volume"].tolist() == pytest.approx(break_even.tolist())


def test_without_a_cost_pricing_speaks_of_revenue_only(tmp_path):
    book = stored(results(tmp_path, "pricing", products()))
    assert "revenue should rise" in book["Summary"]["A4"].value
    assert "for revenue only" in text(book["Summary"])
    assert "rofit" not in text(book["Prices"]) + text(book["What if"])


def test_a_product_that_cannot_be_measured_is_named_in_the_summary(tmp_path):
    data = products()
    data.loc[data["item"] == "product 001", "price"] = 4.0
    book = stored(results(tmp_path, "pricing", data, unit_cost=2))
    assert table(book["Prices"], "Product")["Product"].tolist() == ["product 000", "product 002"]
    assert "could not be measured: product 001" in text(book["Summary"])


def test_many_products_keep_a_short_summary_and_few_charts_and_all_their_rows(tmp_path):
    book = stored(results(tmp_path, "budget", products(40, rows=40), value=1e9))
    plan = table(book["Plan"], "Product")
    assert len(plan) == len(table(book["What if"], "Product")) == 40
    assert plan["Change in profit"].abs().is_monotonic_decreasing
    assert len(text(book["Summary"])) < 3000
    assert len(book["Curves"]._charts) == 7
    widest = len(f"{plan['Change in profit'].abs().max():+,.0f}")
    assert book["Plan"].column_dimensions["F"].width > widest + 1


def run_file(tmp_path, kind, path, **values):
    jobs.new(kind, path, tmp_path / "in.xlsx", values=values)
    jobs.run(tmp_path / "in.xlsx", tmp_path / "out.xlsx")
    return stored(tmp_path / "out.xlsx")


def test_restaurant_discounts_have_the_reference_slopes_and_a_warning(public_data, tmp_path):
    book = run_file(
        tmp_path,
        "budget",
        public_data / "daily_restaurant_sales.csv",
        outcome="sales",
        dose="discounts",
        by="rest_id",
        features="month,weekday,is_holiday,competitors_price",
    )
    plan = table(book["Plan"], "Product")
    slopes = plan["Change in sales"] / (plan["Spend proposed"] - plan["Spend today"])
    assert slopes.between(25, 39).all()
    assert "all-or-nothing" in text(book["Summary"])


def test_orange_juice_has_the_reference_elasticities(public_data, tmp_path):
    values = {"outcome": "sales", "dose": "price", "by": "brand", "features": "feat"}
    book = run_file(tmp_path, "pricing", public_data / "oj.csv", unit_cost="1.00", **values)
    prices = table(book["Prices"], "Product")
    low, high = np.array([[-2.79, -2.90, -2.71], [-2.55, -2.65, -2.52]])
    assert prices["Elasticity, all prices"].between(low, high).all()
    poisson = (low + high) / 2
    assert ((prices["95% range from"] < poisson) & (poisson < prices["95% range to"])).all()
    assert (prices["Best price"] > 1).all()
    assert (prices["Expected change in volume"] >= prices["Break-even change in volume"]).all()


def test_a_plan_forced_to_overspend_is_not_sold_as_a_gain(tmp_path):
    values = {"budget": 55, "spend": "exactly", "value": 0.2}
    summary = stored(results(tmp_path, "budget", products(), **values))["Summary"]
    assert "rule out today's plan" in summary["A4"].value
    assert "profit should fall" in summary["A4"].value
    assert "cut in the budget, to 44, would gain" in text(summary)


def test_sales_that_rise_with_price_and_prices_below_cost_are_pointed_out(tmp_path):
    data = products().eval("units = 2000 - units")
    summary = text(stored(results(tmp_path, "pricing", data, unit_cost=9))["Summary"])
    assert "no fall in sales as the price rises" in summary
    assert "below cost" in summary


def test_the_three_product_case_loses_under_a_thousandth_of_the_best_plan(tmp_path):
    random, alphas, rows = np.random.default_rng(0), np.array([2, 0.5, 4]), 100_000
    x = random.uniform(size=(4, 3 * rows))
    dose = np.tile(np.linspace(200, 10_000, rows), 3)
    orders = np.sin(np.pi * x[0]) + 2 * (x[1] - 0.5) ** 2 + x[2] * x[3]
    orders += np.repeat(alphas, rows) * dose / (5000 + dose) + random.normal(0, 0.5, 3 * rows)
    data = pd.DataFrame(dict(zip("abcd", x, strict=True)))
    data = data.assign(item=np.repeat(["A", "B", "C"], rows), spend=dose, orders=orders)
    limits = pd.DataFrame({"item": ["A", "B", "C"], "min": 160, "max": 12_000})
    values = {"features": list("abcd"), "budget": 12_240, "shape": "michaelis_menten"}
    book = stored(results(tmp_path, "budget", data, {"limits": limits}, **values))
    plan = table(book["Plan"], "Product")["Spend proposed"]
    assert plan.sum() == pytest.approx(12_240)
    assert (alphas * plan / (5000 + plan)).sum() > 0.999 * 3.3758


def test_a_value_for_some_products_is_refused_unless_setup_has_one_for_the_rest(tmp_path):
    some = {"limits": pd.DataFrame({"item": ["product 000"], "value": [30]})}
    with pytest.raises(InputError, match=r"^Setup!B\d+: .*'product 001' and 'product 002'"):
        results(tmp_path, "budget", products(), some)
    every = {"limits": pd.DataFrame({"item": products()["item"].unique(), "value": 30})}
    assert "is worth 30" in text(stored(results(tmp_path, "budget", products(), every))["Summary"])


@pytest.mark.parametrize(
    ("limit", "budget"), [({"max": 15}, 500), ({"step": 5}, 34), ({"group_max": 20}, 30)]
)
def test_money_that_limits_hold_back_is_not_said_not_to_pay(tmp_path, limit, budget):
    limits = pd.DataFrame({"item": products()["item"].unique(), "group": "all"} | limit)
    book = stored(results(tmp_path, "budget", products(), {"limits": limits}, budget=budget))
    assert "limits or steps hold back product 000" in text(book["Summary"])
    assert "not pay" not in text(book["Summary"])


def test_todays_spend_on_discounts_is_what_they_really_cost(tmp_path):
    data = products()
    book = stored(results(tmp_path, "budget", data, dose_is="discount", value=40))
    paid = (data["spend"] * data["orders"]).groupby(data["item"]).mean().sum()
    assert tile(book["Summary"], "Spend today") == pytest.approx(paid, rel=1e-3)


def promotions(weeks=156):
    """Deals of 10 to 30% in a fifth of the weeks, half of whose sales come out of the next week."""
    random, parts = np.random.default_rng(0), []
    for name, pull in (("Shampoo", 24), ("Soap", 5)):
        deal = random.choice([0, 10, 20, 30], weeks, p=[0.79, 0.07, 0.07, 0.07])
        extra = pull * deal
        units = (
            200 + 0.5 * pull * 30 + extra - 0.5 * np.r_[0, extra[:-1]] + random.normal(0, 8, weeks)
        )
        week = pd.date_range("2023-01-02", periods=weeks, freq="7D")
        parts.append(pd.DataFrame({"week": week, "item": name, "spend": deal, "orders": units}))
    return pd.concat(parts, ignore_index=True)


@pytest.fixture(scope="module")
def promoted(tmp_path_factory):
    values = {"dose_is": "discount_percent", "value": 10, "unit_cost": 1, "periods": 52}
    values |= {"depths": [10, 20], "max_periods_on": 12}
    return stored(results(tmp_path_factory.mktemp("deals"), "budget", promotions(), **values))


def test_a_year_of_promotions_is_planned_by_depth_and_weeks(promoted):
    last = promotions().groupby("item").tail(52)
    paid = (10 * last["spend"] / 100 * last["orders"]).sum()
    assert tile(promoted["Summary"], "Spend today") == pytest.approx(paid, rel=0.01)
    summary = text(promoted["Summary"])
    depth, weeks = re.search(r"Shampoo at (\d+)% in (\d+) weeks of 52", summary).groups()
    calendar = table(promoted["Calendar"], "Week")["Shampoo"].dropna()
    assert calendar.tolist() == [int(depth)] * int(weeks)
    assert int(depth) in (10, 20)
    assert 0 < int(weeks) <= 12
    assert re.search(r"(4[5-9]|5[0-5])% of a week's extra 'orders' comes out of the next", summary)


def test_every_sheet_shows_the_same_gain(promoted):
    gain = table(promoted["Plan"], "Product")["Change in profit"].sum()
    assert tile(promoted["Summary"], "Change in profit") == pytest.approx(gain, rel=5e-3)
    assert tile(promoted["What if"], "Change in profit, all products") == pytest.approx(gain)
    frontier = find(promoted["Frontier"], "Change in profit").offset(column=2)
    assert frontier.value == pytest.approx(gain)


def test_warnings_come_in_the_order_of_the_money_at_stake(tmp_path):
    data = products(4)
    for name, spend in (("product 000", 0.01), ("product 003", 5000)):
        data.loc[data["item"] == name, "spend"] = spend
    found = text(stored(results(tmp_path, "budget", data))["Checks"])
    assert 0 < found.index("product 003") < found.index("product 000")


def test_stores_are_added_up_unless_setup_was_saved_for_the_average_one(tmp_path):
    data = products(2, rows=120)
    weeks = pd.date_range("2025-01-06", periods=40, freq="7D")
    data = data.assign(week=np.tile(weeks, 6), store=np.tile(np.repeat(list("ABC"), 40), 2))
    whole = data.groupby("week")["spend"].sum().mean()
    summary = stored(results(tmp_path, "budget", data, unit="store"))["Summary"]
    assert "Every amount is for them all together" in text(summary)
    assert tile(summary, "Spend today") == pytest.approx(whole)

    sheets = ribbon_sheets("budget", data, unit="store", budget=20)
    rows = {row[3]: row for row in sheets["Setup"][0]}
    rows["format"][1], rows["stores"][3] = 2, None
    jobs.run_sheets(sheets, tmp_path / "old.xlsx")
    summary = stored(tmp_path / "old.xlsx")["Summary"]
    assert "per week for one store" in summary["A4"].value
    assert tile(summary, "Spend today") == pytest.approx(whole / 3)
    assert tile(summary, "Spend proposed") == pytest.approx(20)


def test_a_cost_list_is_matched_by_part_number_and_may_be_longer(tmp_path):
    data = products(2).replace({"product 000": 4100, "product 001": 4107})
    costs = pd.DataFrame({"Name": list("abc"), "Part": [4999, 4107, 4100], "Std cost": [9, 2.5, 2]})
    prices = table(
        stored(results(tmp_path, "pricing", data, {"limits": costs}))["Prices"], "Product"
    )
    assert prices["Best price"].tolist() == pytest.approx([4, 5], abs=0.15)
    with pytest.raises(InputError, match="no curve for '4999'"):
        results(tmp_path, "pricing", data, {"limits": costs[:2]}, unit_cost=1)


def test_values_headed_price_make_the_plan_one_for_profit(tmp_path):
    limits = pd.DataFrame(
        {"SKU": ["product 000", "product 001"], "Price": [9, 1], "Cost": [1, 0.9]}
    )
    plan = table(
        stored(results(tmp_path, "budget", products(2), {"limits": limits}))["Plan"], "Product"
    )
    assert plan["Spend proposed"].iloc[0] > 15 > 2 > plan["Spend proposed"].iloc[1]


def test_a_cut_that_the_budget_forces_is_not_called_a_test(tmp_path):
    data = products(2).assign(orders=np.random.default_rng(0).normal(100, 20, 120))
    summary = text(stored(results(tmp_path, "budget", data, budget=12, spend="exactly"))["Summary"])
    assert "Cut total spend to 12" in summary
    assert "Only as a test" not in summary

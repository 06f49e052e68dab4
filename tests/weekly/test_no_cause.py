"""Doses that are no cause, outcomes that are cut off, and outcomes that are not the item's."""

import numpy as np
import pandas as pd
import pytest

import causal_engine as ce
from tests.weekly.weeks import (
    codes,
    effect,
    elasticity,
    fit,
    ladder,
    lift,
    selling,
    spending,
    stacked,
)

LUCK = np.random.default_rng(5).normal(size=156)


def refusal(data, **options):
    with pytest.raises(ce.InputError) as caught:
        fit(data, **options)
    return caught.value.finding


@pytest.mark.parametrize(
    "paid",
    [
        lambda sales: 0.07 * sales,
        lambda sales: 200 + 0.5 * sales,
        lambda sales: np.where(np.arange(156) < 70, 0.4, 0.55) * sales,
        lambda sales: 0.5 * np.roll(sales, 1),
        lambda sales: 0.5 * sales * (1 + 0.04 * LUCK),
        lambda sales: 200 + 0.08 * sales * (1 + 0.02 * LUCK),
    ],
    ids=[
        "a rate",
        "a fee and a rate",
        "a rate that changed",
        "a week late",
        "baskets vary",
        "both",
    ],
)
def test_a_commission_gets_no_curve(paid):
    partner = spending(seed=1)
    partner["Dose"] = np.round(paid(partner.Sales), 2)
    curves = fit(stacked(search=spending(), partner=partner))
    assert (curves.items, codes(curves)) == (("search",), ["commission"])


def test_orders_in_proportion_to_spend_are_no_commission():
    data = spending().assign(Dose=lambda rows: rows.Dose + 300)
    data["Sales"] = (0.1 * data.Dose * (1 + 0.15 * LUCK)).round()
    assert not fit(data).findings


@pytest.mark.parametrize("places", [2, 12])
def test_a_price_that_is_revenue_over_units_is_refused(places):
    data = selling(ladder()).rename(columns={"Dose": "List"})
    data["Revenue"] = (data.List * data.Sales * (0.93 + 0.02 * LUCK)).round(2)
    data["Dose"] = (data.Revenue / data.Sales).round(places)
    found = refusal(data)
    assert (found.code, found.option) == ("average_price", "dose")
    assert "such as 'List'" in found.remedy


@pytest.mark.parametrize("places", [0, 2, 12])
@pytest.mark.parametrize("prices", [ladder(), (4 + 0.4 * LUCK).round(2)], ids=["ladder", "any"])
def test_revenue_that_is_price_times_units_is_no_objection(prices, places):
    data = selling(prices).assign(Revenue=lambda rows: (rows.Dose * rows.Sales).round(places))
    assert not fit(data).findings


def test_a_rare_dose_is_no_ratio_of_some_small_column():
    data = spending().assign(Rain=abs(LUCK))
    data.loc[12:, "Dose"] = 0
    assert fit(data).items


def test_weeks_that_sold_out_at_a_ceiling_do_not_flatten_demand():
    data = selling(ladder())
    curves = fit(data.assign(Sales=data.Sales.clip(upper=650)))
    assert elasticity(curves) == pytest.approx(-2, abs=0.1)
    assert codes(curves) == ["sold_out"]
    assert curves.recent.outcome.max() == 650


def test_weeks_that_met_the_stock_do_not_flatten_demand():
    data = selling(ladder()).assign(Stock=(700 + 80 * LUCK).round())
    curves = fit(data.assign(Sales=np.minimum(data.Sales, data.Stock)))
    assert elasticity(curves) == pytest.approx(-2, abs=0.1)
    assert codes(curves) == ["sold_out"]


def test_an_item_that_nearly_always_sells_out_is_refused():
    data = selling(ladder())
    assert refusal(data.assign(Sales=data.Sales.clip(upper=390))).code == "sold_out"


def test_weeks_off_the_shelf_are_left_out_of_the_curve_but_not_of_today():
    data = selling(ladder())
    data.loc[(data.Dose < 3.5) & (LUCK > 0.7), "Sales"] = 0
    curves = fit(data)
    assert elasticity(curves) == pytest.approx(-2, abs=0.1)
    assert curves.recent.outcome.mean() == pytest.approx(data.Sales.tail(52).mean())


def test_a_slow_seller_keeps_its_zeros():
    data = selling(ladder())
    assert not fit(data.assign(Sales=np.random.default_rng(0).poisson(data.Sales / 300))).findings


def test_a_slow_seller_whose_zeros_have_no_rows_is_refused():
    data = selling(ladder())
    data["Sales"] = np.random.default_rng(0).poisson(data.Sales / 400)
    assert refusal(data[data.Sales > 0]).code == "missing_zeros"


def test_channels_that_repeat_one_total_are_sent_to_mix():
    total = spending().Sales + spending(seed=1).Sales
    found = refusal(
        stacked(**{c: spending(seed=k).assign(Sales=total) for k, c in enumerate("ab")})
    )
    assert found.code == "shared_outcome"
    assert "Mix" in found.remedy


def test_check_says_so_too():
    data = pd.DataFrame(spending()).assign(Dose=lambda rows: rows.Sales / 2)
    found = ce.check(data, outcome="Sales", treatment="Dose", features=["Week"])
    assert (found[0].severity, found[0].code) == ("error", "commission")


def test_weeks_before_a_product_was_launched_are_left_out():
    data = spending()
    early = data.assign(Dose=data.Dose.where(data.index >= 40, 0.0))
    early["Sales"] = data.Sales.where(data.index >= 40, 0.0)
    doses = data.Dose.quantile([0.1, 0.9])
    found, true = (
        fit(rows).response(doses)["effect"].diff().iloc[1] for rows in (early, data[40:])
    )
    assert found == pytest.approx(true, rel=0.05)
    assert fit(early, window="all").current == pytest.approx(data.Dose[40:].mean())


@pytest.mark.parametrize("years", [1, 3])
def test_a_running_total_is_refused(years):
    data = spending()
    data["Sales"] = data["Sales"].groupby(data.index // (52 * years)).cumsum()
    with pytest.raises(ce.InputError, match="running total"):
        fit(data)


def test_a_store_whose_prices_are_in_pence_is_refused():
    pence = selling(ladder(seed=1), seed=1).assign(Dose=lambda rows: 100 * rows.Dose)
    with pytest.raises(ce.InputError, match="another unit or currency"):
        fit(stacked("Store", a=selling(ladder()), b=pence), unit="Store")


def test_spend_booked_once_a_month_is_asked_about_but_a_monthly_mailing_is_not():
    data = spending()
    sums = data.groupby(data.Week.dt.to_period("M")).Dose.transform("sum")
    booked = data.assign(Dose=sums.where(data.Week.dt.day <= 7, 0))
    with pytest.raises(ce.InputError, match="a month's sum"):
        fit(booked)
    assert "booked_monthly" not in codes(fit(booked, carry_over=4))
    mailed = booked.assign(Sales=data.Sales - lift(data.Dose) + lift(booked.Dose))
    found = effect(fit(mailed), 4_000)
    assert found.low < lift(4_000) < found.high

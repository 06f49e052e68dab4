"""Plans for all stores together, and within the stock, against known truths."""

import numpy as np
import pandas as pd
import pytest

import causal_engine as ce

WEEKS = pd.date_range("2024-01-01", periods=104, freq="7D")
FIT = {"outcome": "y", "features": [], "dose": "dose", "by": "item", "time": "week"}


def total(plan, name):
    return plan.totals().set_index("figure").loc[name].iloc[:3].to_numpy(dtype=float)


def chain(repeated=False):
    """Kettles are in six stores and Irons in two."""
    rng, parts = np.random.default_rng(0), []
    for item, stores, most in (("Kettles", 6, 120), ("Irons", 2, 40)):
        spend = rng.uniform(20, 200, (1 if repeated else stores, 104)) * np.ones((stores, 1))
        y = 200 + most * spend / (100 + spend) + rng.normal(0, 2, spend.shape)
        columns = {"store": np.repeat(np.arange(stores), 104), "week": np.tile(WEEKS, stores)}
        parts.append(pd.DataFrame(columns).assign(item=item, dose=spend.ravel(), y=y.ravel()))
    return pd.concat(parts, ignore_index=True)


def test_a_plan_for_all_stores_has_their_totals_and_the_true_gain():
    data = chain()
    curves = ce.fit_curves(data, unit="store", **FIT)
    today = data[data["week"] >= WEEKS[52]].groupby("item")[["dose", "y"]].sum() / 4

    def sold(kettles, irons):
        each = np.array([kettles / 6, irons / 2]) / 13
        return 13 * np.array([6 * 120, 2 * 40]) @ (each / (100 + each))

    tried = np.linspace(2 * 13 * 20, 2 * 13 * 200, 500)
    best = sold(12_000 - tried, tried).max() - sold(*today["dose"][["Kettles", "Irons"]])
    for given in (curves, curves.points()):
        plan = ce.allocate(given, 12_000, periods=13, stores="all")
        table = plan.table.loc[today.index]
        assert table[["current_spend", "current_outcome"]].to_numpy() == pytest.approx(today.values)
        assert plan.spend == pytest.approx(12_000)
        assert total(plan, "gain")[0] == pytest.approx(best, rel=0.05)


def test_by_default_a_plan_is_for_the_average_store_and_says_so():
    curves = ce.fit_curves(chain(), unit="store", **FIT)
    plan = ce.allocate(curves, "current")
    assert plan.budget == pytest.approx(curves.current.sum())
    assert "average_store" in [finding.code for finding in plan.findings]
    with pytest.raises(ce.InputError, match="set stores to all"):
        ce.allocate(curves, 5 * plan.budget)


def test_a_spend_that_every_store_repeats_is_a_question():
    curves = ce.fit_curves(chain(repeated=True), unit="store", **FIT)
    with pytest.raises(ce.InputError, match="same spend on"):
        ce.allocate(curves.points(), "current", stores="all")
    shared, each = (
        ce.allocate(curves, "current", stores="all", same_spend=answer).table
        for answer in ("shared", "each")
    )
    assert shared["current"].to_numpy() == pytest.approx(curves.current)
    assert (each["current"] / shared["current"]).to_dict() == pytest.approx(
        {"Kettles": 6, "Irons": 2}
    )
    assert shared["current_outcome"].to_numpy() == pytest.approx(each["current_outcome"])


def demand(price):
    return 200 * (price / 4) ** -2.5


def shelves(stock):
    rng = np.random.default_rng(1)
    price = rng.uniform(3, 5, 104).round(2)
    wanted = demand(price) * np.exp(rng.normal(0, 0.08, 104))
    data = pd.DataFrame({"week": WEEKS, "item": "Tea", "dose": price, "stock": stock(price)})
    return data.assign(y=np.minimum(wanted, data["stock"]).round())


@pytest.mark.parametrize("listed", [False, True])
def test_a_product_that_sold_out_earns_only_what_its_stock_can_meet(listed):
    spread = np.random.default_rng(2).integers(-30, 31, 104) * listed
    data = shelves(lambda price: 250.0 + spread)
    luck = np.exp(np.random.default_rng(3).normal(0, 0.08, (200, 1)))

    def profit(price, stock):
        return np.mean((price - 1.5) * np.minimum(demand(price) * luck, stock))

    recent = data[52:]
    stock = recent["stock"].to_numpy()
    today = profit(recent["dose"].to_numpy(), stock)
    curves = ce.fit_curves(data if listed else data.drop(columns="stock"), **FIT)
    for given in (curves, curves.points()):
        for option, held in (("as_today", stock), ("enough", np.inf)):
            plan = ce.allocate(given, dose_is="price", unit_cost=1.5, stock=option)
            true = profit(plan.table["dose"].iloc[0], held)
            assert true > 0.99 * max(profit(price, held) for price in np.linspace(3.02, 5, 50))
            gain, low, high = total(plan, "gain")
            assert gain == pytest.approx(true - today, rel=0.2)
            assert low < true - today < high


def test_stock_that_was_ordered_to_suit_the_price_is_no_ceiling():
    data = shelves(lambda price: (1.05 * demand(price)).round())
    curves = ce.fit_curves(data, **FIT)
    assert [finding.code for finding in curves.findings] == ["sold_out"]
    assert ce.allocate(curves, dose_is="price", unit_cost=1.5).table["dose"].iloc[0] < 3.1


def test_stores_that_spend_by_their_size_get_the_curve_of_a_change_in_proportion():
    rng, size = np.random.default_rng(0), np.geomspace(0.4, 2.5, 6)[:, None]
    spend = 200 * np.exp(rng.normal(0, 0.35, (6, 104)))
    y = size * (100 + 140 * spend / (100 + spend)) * np.exp(rng.normal(0, 0.02, spend.shape))
    columns = {"store": np.repeat(list("ABCDEF"), 104), "week": np.tile(WEEKS, 6), "item": "Beds"}
    data = pd.DataFrame(columns).assign(dose=(size * spend).ravel(), y=y.ravel())
    curves = ce.fit_curves(data, unit="store", reference="current", randomised=True, **FIT)
    plan = ce.allocate(curves, "current", stores="all")
    assert plan.budget == pytest.approx((size * spend)[:, 52:].sum() / 52)
    usual = curves.current[0] / size.mean() * np.array([1, 0.5, 2])
    true = size.mean() * 140 * usual / (100 + usual)
    found = curves.response(curves.current * [0.5, 2])["effect"]
    assert found.to_numpy() == pytest.approx(true[1:] - true[0], rel=0.1)

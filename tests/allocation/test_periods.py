"""Plans for several periods and in bursts, measured against today as it happened."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import causal_engine as ce
from causal_engine.response.history import Lags, Recent

CHANNELS = pd.DataFrame(
    {
        "item": ["TV", "Search"],
        "shape": "hill",
        "alpha": [900.0, 400.0],
        "lambda": [6000.0, 2000.0],
        "hill": [3.0, 1.0],
        "baseline": 1000.0,
        "min": 0.0,
        "max": [12_000.0, 5000.0],
        "current": [1500.0, 2000.0],
    }
)
DEAL = CHANNELS[:1].assign(alpha=400.0, **{"lambda": 20.0}, hill=2.0, baseline=200.0, max=40.0)
DISCOUNT = {"dose_is": "discount_percent", "value": 10}


def hill(table, dose):
    alpha, half, power = (table[name].to_numpy()[:, None] for name in ("alpha", "lambda", "hill"))
    return alpha * dose**power / (half**power + dose**power)


def with_history(table, doses, lags=None):
    """Exact curves, with the rows that those doses gave."""
    item, period = np.indices(doses.shape).reshape(2, -1)
    outcome = table["baseline"].to_numpy()[:, None] + hill(table, doses)
    curves = ce.read_curves(table.assign(current=doses.mean(axis=1)))
    vars(curves).update(
        recent=Recent("last year", item, period, doses.ravel(), outcome.ravel()), lags=lags
    )
    return curves


def flights(seed=0):
    rng = np.random.default_rng(seed)
    tv = (np.arange(52) % 4 == 0) * rng.uniform(3000, 12_000, 52)
    return np.array([tv, rng.uniform(500, 3500, 52)])


def figure(plan, name):
    return plan.totals().set_index("figure").loc[name, "value"]


def test_a_quarter_is_thirteen_of_the_weekly_plan():
    limits = pd.DataFrame({"item": ["Search"], "min": [2500.0], "step": [100.0]})
    week = ce.allocate(CHANNELS, 12_000, limits)
    quarter = ce.allocate(CHANNELS, 156_000, limits.assign(min=32_500, step=1300), periods=13)
    assert quarter.table["dose"].tolist() == pytest.approx(week.table["dose"].tolist())
    for name in ("spend", "value", "outcome", "current spend", "gain"):
        assert figure(quarter, name) == pytest.approx(13 * figure(week, name))


def test_a_budget_many_times_todays_asks_what_it_covers():
    with pytest.raises(ce.InputError, match="13 times") as caught:
        ce.allocate(CHANNELS, 45_500)
    assert caught.value.finding.option == "periods"
    assert ce.allocate(CHANNELS, 45_500, periods=1).spend == 17_000


@settings(max_examples=15, deadline=None)
@given(st.floats(5_000, 60_000), st.integers(1, 6))
def test_bursts_match_brute_force(budget, most):
    plan = ce.allocate(CHANNELS, budget, periods=6, bursts=True, max_periods_on=most)
    split, best = np.linspace(0, budget, 2001), 0
    for on in itertools.product(range(1, most + 1), repeat=2):
        on = np.array(on)[:, None]
        depth = np.minimum(np.array([split, budget - split]) / on, CHANNELS[["max"]].to_numpy())
        best = max(best, (on * hill(CHANNELS, depth)).sum(axis=0).max())
    table = plan.table
    assert plan.value == pytest.approx(best, rel=1e-3)
    assert best <= plan.value * (1 + plan.gap + 1e-9)
    assert (table["depth"] * table["periods_on"]).tolist() == pytest.approx(table["spend"].tolist())
    assert hill(CHANNELS, plan.calendar().T.to_numpy()).sum() == pytest.approx(plan.value)


@pytest.mark.parametrize(("shares", "adstock"), [([3.0, -2.0], 0), (0.5 ** np.arange(1, 20), 1)])
def test_a_promotion_is_valued_week_by_week_with_its_dips_and_carry_over(shares, adstock):
    curves = ce.read_curves(DEAL.assign(baseline=2000.0))
    vars(curves)["lags"] = Lags(np.array([shares]), np.array([adstock]))
    options = {"periods": 52, "depths": [10, 20, 30], "min_periods_on": 4, "max_periods_on": 8}
    plan = ce.allocate(curves, 40_000, **DISCOUNT, **options)
    weeks = plan.calendar().T.to_numpy()

    def lagged(values):
        return sum(share * np.roll(values, lag) for lag, share in enumerate(shares))

    sold = 2000 + (hill(DEAL, lagged(weeks)) if adstock else lagged(hill(DEAL, weeks)))
    assert 4 <= np.count_nonzero(weeks) <= 8
    assert round(weeks.max(), 6) in options["depths"]
    assert figure(plan, "outcome") == pytest.approx(sold.sum())
    assert plan.spend == pytest.approx((weeks / 10 * sold).sum())


def test_today_is_what_the_discounts_really_cost_and_earned():
    doses = 20.0 * (np.arange(52) % 6 == 0)[None]
    sold = 200 + hill(DEAL, doses)
    plan = ce.allocate(with_history(DEAL, doses), "current", periods=52, unit_cost=4, **DISCOUNT)
    assert plan.window == "last year"
    assert figure(plan, "current spend") == pytest.approx((doses / 10 * sold).sum())
    assert figure(plan, "current outcome") == pytest.approx(sold.sum())
    assert figure(plan, "current value") == pytest.approx(((6 - doses / 10) * sold).sum())
    assert plan.table.loc["TV", "depth"] >= 20  # shallower deals were never tried


def test_only_items_that_had_bursts_get_them_and_the_gain_is_over_those_bursts():
    doses = flights()
    curves = with_history(CHANNELS, doses)
    plan = ce.allocate(curves, "current", periods=52)
    weeks = plan.calendar().T.to_numpy()
    today = hill(CHANNELS, np.array([doses[0], np.full(52, doses[1].mean())]))
    assert plan.table.loc["Search", "periods_on"] == 52 > plan.table.loc["TV", "periods_on"] > 0
    assert figure(plan, "gain") == pytest.approx((hill(CHANNELS, weeks) - today).sum())
    assert figure(plan, "evening out") == pytest.approx((today - hill(CHANNELS, doses)).sum())
    steady = ce.allocate(curves, "current", periods=52, bursts=False)
    assert "depth" not in steady.table
    assert figure(steady, "gain") < figure(plan, "gain")


def test_an_item_fixed_at_today_keeps_its_own_figures():
    plan = ce.allocate(with_history(CHANNELS, flights()), "current", {"TV": {"fixed": True}})
    assert plan.table.loc["TV", ["as_today", "gain"]].tolist() == [True, 0]


@settings(max_examples=12, deadline=None)
@given(st.integers(0, 10**6), st.sampled_from(["spend", "discount"]), st.sampled_from([1, 4, 13]))
def test_one_gain_that_is_never_negative_on_a_frontier_that_never_falls(seed, dose_is, periods):
    rng = np.random.default_rng(seed)
    table = CHANNELS.assign(hill=rng.uniform(1, 4, 2), alpha=rng.uniform(100, 900, 2))
    money = {"dose_is": dose_is, "value": 20_000, "objective": "outcome"}
    plan = ce.allocate(with_history(table, flights(seed)), "current", periods=periods, **money)
    gain, frontier, what_if = figure(plan, "gain"), plan.frontier(5), plan.what_if(9)
    assert gain >= 0
    assert plan.table["gain"].sum() == pytest.approx(gain, abs=1e-6)
    assert frontier["gain"].is_monotonic_increasing
    assert frontier.set_index("budget").loc[plan.budget, "gain"] == pytest.approx(gain, abs=1e-6)
    own = np.isclose(what_if["dose"], what_if["item"].map(plan.table["dose"]))
    assert what_if["gain"][own].sum() == pytest.approx(gain, abs=1e-6)


@pytest.mark.parametrize(("last", "held"), [(8, True), (0, False)])
def test_a_new_regular_price_is_today_but_an_old_one_keeps_its_promotions(last, held):
    prices = np.where(np.arange(52) % 9 == 3, 2.4, 3.0)
    prices[52 - last :] = 4.0
    table = pd.DataFrame(
        {"item": ["a"], "shape": "constant_elasticity", "alpha": 9e3, "lambda": -2.5}
    )
    curves = ce.read_curves(table.assign(min=2, max=5, current=prices[-1]))
    sold = 9e3 * prices**-2.5
    vars(curves)["recent"] = Recent("last year", np.zeros(52, int), np.arange(52), prices, sold)
    plan = ce.allocate(curves, dose_is="price", unit_cost=2)
    profits = (prices - 2) * sold
    assert figure(plan, "current value") == pytest.approx(profits[-1] if held else profits.mean())
    assert plan.table.loc["a", "dose"] == pytest.approx(10 / 3, rel=1e-3)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"periods": 2.5}, "whole number of periods"),
        ({"max_periods_on": 8}, "Set periods"),
        ({"bursts": "no", "depths": [100]}, "switched off"),
        ({"bursts": True, "dose_is": "price"}, "no bursts"),
        ({"periods": 4, "depths": [9000], "min_periods_on": 4, "max_move": 0.1}, "No number of"),
    ],
)
def test_bad_periods_and_bursts_are_named(options, words):
    with pytest.raises(ce.InputError, match=words):
        ce.allocate(CHANNELS, 3000, **options)


def test_a_frontier_has_its_rows_where_money_still_pays():
    plan = ce.allocate(CHANNELS[1:].assign(max=1e6), 1000, value=20, objective="profit")
    budgets = plan.frontier()["budget"]
    # The next pound brings 20 * 400 * 2000 / (2000 + spend) ** 2, which is 1 at 2,000.
    assert budgets.iloc[-2:].tolist() == pytest.approx([2000, 1e6], rel=1e-4)


def test_a_deal_that_would_be_on_far_more_often_than_ever_is_a_warning():
    curves = with_history(DEAL, 20.0 * (np.arange(52)[None] % 5 == 0))
    for most, warned in ((52, True), (15, False)):
        plan = ce.allocate(curves, periods=52, max_periods_on=most, **DISCOUNT)
        assert plan.table["periods_on"].tolist() == [most]
        assert ("more_often" in [finding.code for finding in plan.findings]) == warned

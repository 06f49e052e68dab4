import numpy as np
import pandas as pd
import pytest

import causal_engine as ce
from benchmarks.rivals.shelves import market
from causal_engine.curves.rivals.mixed import Normal, Prior, solve

STUDY = {"outcome": "Units", "dose": "Price", "by": "Product", "features": "Week"}


def fit(data, **options):
    return ce.fit_curves(data, **STUDY | options)


def true_elasticities(shelf):
    prices = shelf.prices.mean(axis=0)
    moved = shelf.demand(prices * np.exp(1e-4 * np.eye(len(prices))))
    return np.log(moved / shelf.demand(prices)).T / 1e-4


def matrix(curves, column="elasticity"):
    return curves.cross_effects().pivot(index="item", columns="rival", values=column).to_numpy()


def planned(shelf, curves):
    costs = pd.DataFrame({"item": shelf.names, "unit_cost": shelf.costs})
    return ce.allocate(curves, limits=costs, dose_is="price")


@pytest.fixture(scope="module")
def logit():
    shelf = market("logit", 5, 202)
    return shelf, fit(shelf.data)


def test_the_mixed_model_is_the_dense_bayesian_regression():
    rng = np.random.default_rng(0)
    x, y, weight = rng.normal(size=(3, 8, 4)), rng.normal(size=(3, 8)), rng.uniform(0, 2, (3, 8))
    period = np.repeat(np.arange(4), 2)
    prior = Prior(rng.normal(size=(3, 4)), rng.uniform(0.1, 1, (3, 4)), rng.uniform(0.1, 1, 6))
    found = solve(Normal.of(x, y, weight, period, 2), prior)
    own = np.einsum("ij,ick->icjk", np.eye(3), x).reshape(24, 12)
    design = np.hstack([own, x[..., :2].reshape(24, 2), np.tile(np.eye(4)[period], (3, 1))])
    precision = 1 / np.append(prior.variance, prior.shared_variance)
    covariance = np.linalg.inv(design.T * weight.ravel() @ design + np.diag(precision))
    pull = design.T @ (weight * y).ravel() + precision * np.append(prior.mean, np.zeros(6))
    np.testing.assert_allclose(np.append(found.mean, found.shared), covariance @ pull)
    np.testing.assert_allclose(found.variance.ravel(), np.diag(covariance)[:12])
    direction = rng.normal(size=18)
    together = found.covariances(direction[:12].reshape(3, 4), direction[12:])
    np.testing.assert_allclose(np.append(*together), covariance @ direction)


@pytest.fixture(scope="module")
def logits(logit):
    shelves = [market("logit", 5, seed) for seed in (204, 206, 208)]
    return [logit, *((shelf, fit(shelf.data)) for shelf in shelves)]


def test_cross_elasticities_and_the_share_taken_are_found(logits):
    errors, covered, shares = [], [], []
    for shelf, curves in logits:
        truth, units = true_elasticities(shelf), shelf.demand(shelf.prices.mean(axis=0))
        errors.append(abs(matrix(curves) - truth)[~np.eye(5, dtype=bool)])
        covered.append((matrix(curves, "low") < truth) & (truth < matrix(curves, "high")))
        shares.append(matrix(curves, "new")[:, 0] - units @ truth / (units * np.diag(truth)))
    assert np.mean(errors) < 0.08
    assert np.mean(covered) >= 0.89  # of 100 intervals, fewer is under one chance in a hundred
    assert abs(np.array(shares)).mean() < 0.1


def test_the_plan_earns_most_of_the_best_gain_where_each_alone_would_not(logits):
    earned = []
    for shelf, curves in logits:
        plan = planned(shelf, curves)
        tables = plan.table, planned(shelf, fit(shelf.data, rivals="none")).table
        gains = [shelf.gain(t.dose.to_numpy(), t.as_today.to_numpy()) for t in tables]
        claim = plan.totals().set_index("figure").loc["gain"]
        assert claim.low < gains[0] < claim.high
        assert claim.value == pytest.approx(plan.table.gain.sum())
        earned.append(np.divide(gains, shelf.gain(shelf.best())))
    together, alone = np.mean(earned, axis=0)
    assert together > 0.85
    assert alone < 0.5


def test_the_points_give_the_plan_that_the_fit_gives(logit):
    shelf, curves = logit
    points = curves.points().sample(frac=1, random_state=0)
    direct, spilled = (planned(shelf, given) for given in (curves, points))
    np.testing.assert_allclose(spilled.table.dose[shelf.names], direct.table.dose, rtol=0.005)
    gains = [plan.totals().set_index("figure").loc["gain"] for plan in (direct, spilled)]
    assert gains[1].value == pytest.approx(gains[0].value, rel=0.005)
    assert gains[1].low == pytest.approx(gains[0].low, abs=0.1 * (gains[0].high - gains[0].low))
    with pytest.raises(ce.InputError, match="parameters does not carry"):
        planned(shelf, curves.parameters())
    with pytest.raises(ce.InputError, match="only some of its shelf: columns"):
        ce.read_curves(points.drop(columns="shelf:share"))


def test_moving_every_price_at_once_is_less_sure_than_its_parts(logit):
    shelf, curves = logit

    def width(moved):
        fixed = np.where(moved, curves.highest, curves.current)
        limits = pd.DataFrame({"item": shelf.names, "unit_cost": shelf.costs, "fixed": fixed})
        gain = ce.allocate(curves, limits=limits, dose_is="price").totals().set_index("figure")
        return gain.high["gain"] - gain.low["gain"]

    assert width(np.ones(5, bool)) > 1.5 * np.linalg.norm([width(one) for one in np.eye(5) > 0])


@pytest.mark.parametrize("family", ["twins", "complements"])
def test_pairs_are_found_among_strangers(family):
    shelf = market(family, 8, 200)
    truth, found = true_elasticities(shelf), matrix(fit(shelf.data))
    paired = (abs(truth) > 1e-6) & ~np.eye(8, dtype=bool)
    assert np.corrcoef(found[paired], truth[paired])[0, 1] > 0.8
    assert abs(found[abs(truth) < 1e-6]).mean() < 0.03


def test_separate_products_get_the_answer_that_ignores_rivals():
    shelf = market("separate", 4, 200)
    auto, none = (planned(shelf, fit(shelf.data, rivals=r)) for r in ("auto", "none"))
    pd.testing.assert_frame_equal(auto.table, none.table)
    assert auto.gap < 1e-3


def test_the_gains_interval_allows_for_rivalry_too_faint_to_show():
    shelf = market("separate", 8, 200)
    curves = fit(shelf.data)
    gains = (
        planned(shelf, given).totals().set_index("figure").loc["gain"]
        for given in (curves, ce.read_curves(curves.points()), fit(shelf.data, rivals="none"))
    )
    fitted, spilt, alone = (gain["high"] - gain["low"] for gain in gains)
    assert not curves.shelf.competes
    assert fitted > 1.1 * alone
    assert spilt == pytest.approx(fitted, rel=0.1)


def test_a_column_of_shelves_keeps_categories_apart():
    parts = [market("logit", 3, seed).data.assign(Aisle=f"a{seed}") for seed in (200, 202)]
    data = pd.concat(part.assign(Product=part.Aisle + part.Product) for part in parts)
    table = fit(data, rivals="aisle").cross_effects()
    assert len(table) == 18
    assert (table["item"].str[:4] == table.rival.str[:4]).all()
    assert (table.query("item != rival").elasticity > 0).all()
    with pytest.raises(ce.InputError, match="more than one value of 'Week'"):
        fit(data, rivals="Week")


def test_products_may_come_go_and_sell_nothing():
    shelf = market("logit", 5, 202)
    rng, week = np.random.default_rng(0), np.arange(104)[:, None]
    there = np.c_[np.ones((104, 3), bool), week >= 30, week < 70] & (rng.random((104, 5)) > 0.03)
    units = shelf.demand(np.where(there, shelf.prices, 1e3)) * rng.lognormal(0, 0.08, (104, 5))
    data = shelf.data.assign(Units=units.round().ravel())
    curves = fit(data[(there | (week % 2 == 0) & (week > 30) & (week < 70)).ravel()])
    assert list(curves.refused) == [shelf.names[-1]]
    prices = np.append(shelf.prices.mean(axis=0)[:4], 1e3)
    moved = shelf.demand(prices * np.exp(1e-4 * np.eye(5))) - shelf.demand(prices)
    new = moved.sum(axis=1)[:4] / np.diag(moved)[:4]
    np.testing.assert_allclose(matrix(curves, "new")[:, 0], new, atol=0.2)


def test_weeks_with_only_returns_leave_the_rivalry_as_it_was(logit):
    shelf, curves = logit
    returned = shelf.data.assign(Units=shelf.data.Units.mask(shelf.data.index % 23 == 0, -3))
    found = matrix(fit(returned), "taken")
    np.testing.assert_allclose(found, matrix(curves, "taken"), atol=0.15)


def test_prices_that_always_move_together_are_planned_in_step():
    shelf = market("logit", 3, 200)
    prices = (shelf.prices[:, :1] / shelf.prices[0, 0] * shelf.prices[0]).round(2)
    units = shelf.demand(prices) * np.random.default_rng(0).lognormal(0, 0.05, prices.shape)
    curves = fit(shelf.data.assign(Price=prices.ravel(), Units=units.round().ravel()))
    assert any("only the shelf's response" in str(finding) for finding in curves.findings)
    assert curves.cross_effects().elasticity.isna().all()
    table = planned(shelf, curves).table
    assert np.ptp(table.dose / table.current) < 1e-6


def test_row_order_names_and_units_change_no_cross_effect(logit):
    shelf, curves = logit
    data = shelf.data.sample(frac=1, random_state=1).assign(Price=lambda d: 100 * d.Price)
    renamed = data.assign(Product=data.Product.map(dict(zip(shelf.names, "edcba", strict=True))))
    np.testing.assert_allclose(matrix(fit(renamed))[::-1, ::-1], matrix(curves), atol=0.02)


def test_a_holiday_with_deals_on_everything_makes_no_complements():
    shelf = market("separate", 6, 2, weeks=156)
    weeks = shelf.data["Week"].dt
    peak = ((weeks.month == 12) & (weeks.day < 25)).to_numpy()
    prices = np.where(peak, 0.8, 1) * shelf.data["Price"].to_numpy()
    more = (shelf.demand(prices.reshape(-1, 6)) / shelf.demand(shelf.prices)).ravel()
    units = shelf.data["Units"] * more * np.where(peak, 1.6, 1)
    assert not fit(shelf.data.assign(Price=prices, Units=units.round())).shelf.competes


def test_items_that_share_one_spend_are_not_taken_for_rivals():
    rng, weeks = np.random.default_rng(1), pd.date_range("2023-01-02", periods=104, freq="7D")
    spend = rng.uniform(200, 1500, 104)
    units = 500 + 10 * np.sqrt(spend) + rng.normal(0, 30, 104) + rng.normal(0, 9, (4, 104))
    table = {"Week": np.tile(weeks, 4), "Product": np.repeat(list("abcd"), 104)}
    curves = fit(
        pd.DataFrame(table | {"Spend": np.tile(spend, 4), "Units": units.ravel()}), dose="Spend"
    )
    assert not curves.shelf.competes
    assert not curves.shelf.has_ties


def test_dear_brands_are_found_to_draw_more_than_cheap_ones():
    shelf = market("tiers", 12, 200, weeks=312)
    order = np.argsort(shelf.prices.mean(axis=0))
    units = shelf.demand(shelf.prices.mean(axis=0))
    clout = (matrix(fit(shelf.data)) * (1 - np.eye(12))).sum(axis=0) / units
    assert clout[order[6:]].mean() > 1.5 * clout[order[:6]].mean()

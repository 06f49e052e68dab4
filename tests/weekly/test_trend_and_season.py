"""What time does by itself is taken out, and no more; errors allow for what rows share."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import toeplitz

import causal_engine as ce
from causal_engine.curves.dynamics.baseline import baseline_of
from causal_engine.curves.dynamics.components import Components
from causal_engine.curves.dynamics.errors import Errors, Whitening
from causal_engine.curves.fit import fit_study
from causal_engine.curves.settings import Settings
from causal_engine.progress import silent
from causal_engine.study import prepare_doses
from causal_engine.study.panel import find_panel
from tests.chance import least_coverage
from tests.weekly.weeks import (
    DECAY,
    effect,
    elasticity,
    fit,
    ladder,
    lift,
    mondays,
    selling,
    spending,
    stacked,
    usual,
)


def test_whitening_is_generalised_least_squares():
    random = np.random.default_rng(0)
    weeks = np.sort(random.choice(120, 100, replace=False))
    panel = find_panel(pd.DataFrame({"Week": mondays(120)[weeks]}))
    baseline = baseline_of(panel)
    bands = random.uniform(0.5, 2, baseline.band.max() + 1)
    whitening = Whitening(Errors(baseline, bands, 0.3, 0.6), Components(panel, np.ones(100)))
    terms = baseline.terms[:, panel.period]
    serial = 0.3 * toeplitz(0.6 ** np.arange(120))[np.ix_(weeks, weeks)]
    covariance = serial + terms.T * bands[baseline.band] @ terms
    white = whitening.compact(np.eye(100))
    assert white @ white.T == pytest.approx(np.linalg.inv(covariance), abs=1e-6)


def test_prices_held_for_a_quarter_are_answered():
    found = [fit(selling(ladder(12, s).repeat(13), s)).parameters().iloc[0] for s in range(12)]
    assert np.sqrt(np.mean([(row.elasticity + 2) ** 2 for row in found])) < 0.09
    assert sum(row.elasticity_low < -2 < row.elasticity_high for row in found) >= 10


def test_a_price_that_only_follows_the_calendar_is_refused():
    with pytest.raises(ce.InputError, match="fixed by the trend and season of 'Week'"):
        fit(selling(np.linspace(3, 5, 104)))


@pytest.mark.parametrize("weeks", [mondays(156), np.arange(1, 157)], ids=["dates", "counter"])
def test_spend_that_peaks_with_christmas_gets_no_credit_for_it(weeks):
    random, dates = np.random.default_rng(0), mondays(156)
    peak = (dates.month == 12) & (dates.day < 25)
    spend = random.uniform(0, 2_500, 156) * (1 + peak)
    sales = usual(random, 156) + lift(spend) + 500 * peak
    curves = fit(pd.DataFrame({"Week": weeks, "Dose": spend, "Sales": sales}), reference=500)
    assert effect(curves).effect == pytest.approx(lift(2_000) - lift(500), rel=0.12)


def test_spend_that_follows_a_faint_yearly_pattern_gets_no_credit_for_it():
    def found(seed):
        random = np.random.default_rng(seed)
        pattern = np.resize(random.normal(size=52), 208)
        spend = np.exp(7 + 0.35 * pattern + random.normal(0, 0.3, 208))
        sales = usual(random, 208) + lift(spend) + 40 * pattern
        data = pd.DataFrame({"Week": mondays(208), "Dose": spend, "Sales": sales})
        return effect(fit(data, reference=600)).effect

    assert np.mean([*map(found, range(5))]) == pytest.approx(lift(2_000) - lift(600), rel=0.15)


def test_an_effect_that_adds_does_not_grow_with_the_business():
    data = spending()
    data["Sales"] += 300 * np.exp(np.arange(156) / 70)
    assert effect(fit(data)).effect == pytest.approx(lift(2_000), rel=0.06)


@pytest.mark.parametrize("adds", [True, False])
def test_spend_that_grows_with_the_business_is_seen_to_add_or_to_multiply(adds):
    growth = np.exp(np.arange(156) / 90 - 1)

    def ratio(seed):
        random = np.random.default_rng(seed)
        spend, base = growth * random.uniform(400, 1_600, 156), growth * usual(random, 156)
        sales = base + 0.2 * spend if adds else base * (spend / 1_000) ** 0.15
        data = pd.DataFrame({"Week": mondays(156), "Dose": spend, "Sales": sales})
        truth = 200 if adds else base[-52:].mean() * (1.5**0.15 - 0.5**0.15)
        return effect(fit(data, reference=500), 1_500).effect / truth

    assert np.median([*map(ratio, range(5))]) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("periods_to_grow", [70, 90])
def test_the_band_holds_an_effect_that_adds_where_growth_hides_that_it_does(periods_to_grow):
    growth = np.exp(np.arange(156) / periods_to_grow - 1)

    def holds(seed):
        random = np.random.default_rng(seed)
        spend = growth * random.uniform(600, 1_400, 156)
        sales = growth * usual(random, 156) * random.lognormal(0, 0.04, 156) + 0.2 * spend
        data = pd.DataFrame({"Week": mondays(156), "Dose": spend, "Sales": sales})
        found = effect(fit(data, reference=500), 1_500)
        return found.low <= 200 <= found.high

    assert np.mean([*map(holds, range(10))]) >= least_coverage(10)


def test_stores_of_different_sizes_are_compared_with_themselves():
    random, stores = np.random.default_rng(0), {}
    for k, size in enumerate(np.geomspace(0.3, 4, 8)):
        spend = 1_100 * size**0.5 * random.lognormal(0, 0.5, 80)
        sales = size * usual(random, 80) + lift(spend)
        stores[f"s{k}"] = pd.DataFrame({"Week": mondays(80), "Dose": spend, "Sales": sales})
    curves = fit(stacked("Store", **stores), unit="Store", reference=500)
    assert effect(curves).effect == pytest.approx(lift(2_000) - lift(500), rel=0.12)


def chain(seed, stores=6):
    """One price for all stores, which share nearly all of a week's luck."""
    shared, random = selling(ladder(80, seed), seed), np.random.default_rng(seed)
    sizes = random.normal(0, 0.3, (stores, 1)) + random.normal(0, 0.01, (stores, 80))
    tables = {f"s{k}": shared.assign(Sales=shared.Sales * np.exp(s)) for k, s in enumerate(sizes)}
    return stacked("Store", **tables)


def test_stores_that_share_their_luck_are_no_more_evidence_than_one():
    data = chain(0)
    fits = fit(data, unit="Store"), fit(data[data.Store == "s0"])
    widths = [np.ptp(c.parameters()[["elasticity_low", "elasticity_high"]].iloc[0]) for c in fits]
    assert widths[0] == pytest.approx(widths[1], rel=0.35)


def test_ticking_the_unit_or_the_date_changes_nothing():
    data = chain(1)
    choices = ["Week"], ["Week", "Store"], []
    first, *others = (fit(data, unit="Store", features=f).points(5).effect for f in choices)
    for other in others:
        assert other.tolist() == pytest.approx(first.tolist(), rel=1e-5)


def test_a_feature_that_is_constant_in_each_store_does_not_take_the_effect():
    data = chain(2)
    data["Area"] = data.groupby("Store").Sales.transform("mean").round()
    assert elasticity(fit(data, unit="Store", features=["Area"])) == pytest.approx(-2, abs=0.15)


@pytest.mark.parametrize("stores", [1, 4])
def test_a_feature_that_the_calendar_or_the_stores_absorb_does_not_widen_the_band(stores):
    random, days = np.random.default_rng(0), np.tile(np.arange(1_200 // stores), stores)
    store, advert = np.arange(1_200) * stores // 1_200, random.random(1_200) < 0.3
    price = np.exp(0.1 * store - 0.2 * advert + random.uniform(1.2, 1.6, 1_200))
    usual = 0.4 * (days % 7 > 4) + 0.3 * advert + random.normal(0, 0.05, 1_200)
    sales = 500 * np.exp(usual) * (price / 4) ** (-2 + 0.5 * (advert - 0.3))
    columns = {"Store": store, "Advert": advert, "Day": days % 7 > 4, "Dose": price, "Sales": sales}
    data = pd.DataFrame(columns).assign(
        Week=pd.Timestamp("2022-01-03") + pd.to_timedelta(days, "D")
    )
    row = fit(data, features=["Advert", "Day"], unit="Store").parameters().iloc[0]
    assert -2.2 < row.elasticity_low < row.elasticity_high < -1.7


def test_an_offset_is_held_as_it_recently_was():
    rival = ladder(seed=1)
    data = selling((ladder() + rival) / 2)
    data["Sales"] *= rival
    study = prepare_doses(data, outcome="Sales", dose="Dose", features=["Week"])
    curves = fit_study(study, Settings(), np.log(rival)[study.rows], silent)
    assert elasticity(curves) == pytest.approx(-2, abs=0.15)
    today = curves.baseline + curves.recent.effect
    assert today == pytest.approx(data.Sales.tail(52).mean(), rel=0.02)


def test_row_order_headers_and_units_of_measure_change_nothing():
    data = spending(DECAY, adstock=True)
    other = data.sample(frac=1, random_state=0).rename(columns={"Week": "x7"})
    other = other.assign(Dose=other.Dose / 100, Sales=other.Sales * 3)
    found = effect(fit(other, features=["x7"]), 20)[["effect", "low", "high"]] / 3
    assert found.tolist() == pytest.approx(effect(fit(data))[found.index].tolist(), rel=1e-4)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 10_000),
    periods=st.integers(8, 70),
    stores=st.integers(1, 3),
    every=st.sampled_from(["D", "7D", "MS", "QS"]),
    doses=st.sampled_from(["varied", "two", "step", "rare"]),
    level=st.sampled_from([-50.0, 0.3, 5.0, 1e6]),
    kept=st.sampled_from([1.0, 0.7]),
    twice=st.booleans(),
)
def test_any_history_gives_a_finite_curve_or_a_refusal(
    seed, periods, stores, every, doses, level, kept, twice
):
    random, count = np.random.default_rng(seed), periods * stores
    dose = {
        "varied": random.lognormal(size=count),
        "two": random.choice([3.0, 4.0], count),
        "step": 1.0 + (np.arange(count) % periods > periods / 2),
        "rare": 9.0 * (random.random(count) < 0.15),
    }[doses]
    sales = random.poisson(abs(level) * (1 + np.log1p(dose))) + min(level, 0) * 2
    weeks = np.tile(pd.date_range("2015-01-01", periods=periods, freq=every), stores)
    columns = {"Week": weeks, "Store": np.arange(count) // periods, "Dose": dose, "Sales": sales}
    data = pd.DataFrame(columns).assign(Rain=random.normal(size=count))
    data = data.sample(frac=kept * (1 + twice), replace=twice, random_state=seed)
    try:
        curves = fit(data, features=["Week", "Rain"], unit="Store" if stores > 1 else "none")
    except ce.InputError as refusal:
        assert refusal.finding.remedy  # noqa: PT017
        return
    tables = curves.points(5)[["effect", "low", "high"]], curves.timing(), curves.observations()
    assert all(np.isfinite(table.select_dtypes("number")).all(axis=None) for table in tables)
    assert np.isfinite([*curves.current, *curves.recent.dose]).all()


@pytest.mark.parametrize(("same_dose", "correlation"), [(True, 0.85), (False, 0.0)])
def test_items_err_together_where_they_share_shocks_and_doses(same_dose, correlation):
    shock = np.random.default_rng(7).normal(0, 80, 156)
    first, second = spending(), spending(seed=1)
    if same_dose:
        second = first.assign(Sales=usual(np.random.default_rng(1), 156) + lift(first.Dose))
    data = stacked(a=first, b=second).pipe(lambda t: t.assign(Sales=t.Sales + np.tile(shock, 2)))
    draws = fit(data).draws(np.full((2, 1), 3_000.0))[..., 0]
    assert np.corrcoef(draws)[0, 1] == pytest.approx(correlation, abs=0.25)


def before_easter(dates):
    days = (dates.map(lambda day: day + pd.offsets.Easter()) - dates).days
    return days < 14


@pytest.mark.parametrize(
    "holiday",
    [
        lambda dates: (dates.month == 12) & (dates.day < 25),
        lambda dates: dates.isocalendar().week.isin([6, 47, 48]),
        lambda dates: np.exp(-0.5 * ((dates.day_of_year - 340) / 10) ** 2),
        before_easter,
    ],
    ids=["Christmas", "two sales", "building up", "Easter"],
)
@pytest.mark.parametrize("deals", [True, False])
def test_a_dose_that_comes_with_an_unnamed_holiday_gets_no_credit_for_it(holiday, deals):
    random, peak = np.random.default_rng(0), np.asarray(holiday(mondays(156)), dtype=float)
    dose = random.uniform(200, 2_200, 156)
    dose = dose * (random.random(156) < 0.3 + 0.7 * peak) if deals else dose + 1_500 * peak
    sales = usual(random, 156) + lift(dose) + 500 * peak
    curves = fit(pd.DataFrame({"Week": mondays(156), "Dose": dose, "Sales": sales}), reference=500)
    found, truth = effect(curves), lift(2_000) - lift(500)
    assert found.low < truth < found.high
    assert found.effect == pytest.approx(truth, rel=0.15)


def test_a_deal_that_only_ever_ran_at_christmas_is_refused():
    dates = mondays(156)
    peak = (dates.month == 12) & (dates.day < 25)
    sales = usual(np.random.default_rng(0), 156) + 500 * peak
    with pytest.raises(ce.InputError, match=r"'Dose' is fixed by .*'Week'"):
        fit(pd.DataFrame({"Week": dates, "Dose": 20 * peak, "Sales": sales}))


@pytest.mark.parametrize(
    "lifted",
    [lambda days: days >= days[90], lambda days: days.day >= 25],
    ids=["new stores", "pay day"],
)
def test_spend_that_steps_up_with_demand_gets_no_credit_for_it(lifted):
    random, high = np.random.default_rng(1), lifted(mondays(156))
    spend = random.uniform(200, 2_200, 156) + 900 * high
    sales = usual(random, 156, noise=15) + lift(spend) + 300 * high
    curves = fit(pd.DataFrame({"Week": mondays(156), "Dose": spend, "Sales": sales}), reference=500)
    assert effect(curves).effect == pytest.approx(lift(2_000) - lift(500), rel=0.12)


def test_one_spend_for_stores_of_unlike_sizes_keeps_its_effect():
    random, national = np.random.default_rng(0), spending(noise=0, count=104)
    joins = 0.04 * (national.Sales - 0.7 * lift(national.Dose))
    sizes = random.lognormal(0, 0.6, 12)
    stores = {
        f"s{k}": national.assign(Sales=random.poisson(s * joins)) for k, s in enumerate(sizes)
    }
    found = effect(fit(stacked("Store", **stores), unit="Store"))
    assert found.effect == pytest.approx(sizes.mean() * 0.04 * 0.3 * lift(2_000), rel=0.15)

"""Launches against known truths and published values."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.signal import lfilter

import causal_engine as ce
from causal_engine.launch.synthetic import simplex_weights
from tests.launch.chains import codes, fit, overall, sales, table, week

DATA, TRUTH = table(sales())


@pytest.mark.parametrize(
    ("method", "published"),
    [("synthetic_did", -15.6), ("did", -27.3), ("synthetic_control", -19.6)],
)
def test_named_methods_give_the_published_effects_in_california(public_data, method, published):
    data = pd.read_csv(public_data / "california_prop99.csv")
    roles = {"outcome": "PacksPerCapita", "treatment": "treated", "unit": "State", "time": "Year"}
    assert overall(data, method=method, **roles).effect == pytest.approx(published, abs=0.1)


def test_it_finds_geolifts_lift_and_nothing_in_the_placebo_stores(public_data):
    geo = pd.read_csv(public_data / "geo_test.csv")
    found = overall(geo, outcome="Y", treatment="live", unit="location", time="date")
    assert 0 < found.lift_low < 0.054 < found.lift_high
    found = overall(pd.read_csv(public_data / "store_weeks_placebo.csv"))
    assert found.low < 0 < found.high


@settings(max_examples=25)
@given(st.integers(0, 999), st.integers(2, 9), st.integers(2, 9), st.sampled_from([0, 0.01, 3.0]))
def test_simplex_weights_are_as_good_as_a_general_solvers(seed, rows, count, penalty):
    rng = np.random.default_rng(seed)
    columns, target = rng.normal(size=(rows, count)), rng.normal(size=rows)

    def loss(weights):
        return np.sum((columns @ weights - target) ** 2) + penalty * weights @ weights

    whole = {"type": "eq", "fun": lambda weights: weights.sum() - 1}
    best = minimize(loss, np.full(count, 1 / count), bounds=[(0, 1)] * count, constraints=whole)
    weights = simplex_weights(columns, target, penalty)
    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1)
    assert loss(weights) <= best.fun + 1e-5


def test_stores_picked_for_their_growth_are_not_credited_with_it():
    runs = [table(sales(seed, growth=0.25), lift=0.0)[0] for seed in range(20)]
    found = pd.DataFrame([overall(data) for data in runs])
    assert abs(found.lift.mean()) < 0.01
    assert ((found.low < 0) & (found.high > 0)).sum() >= 18
    assert overall(runs[0], method="did", scale="multiply").lift > 0.08
    assert "pulling_away" in codes(fit(runs[0]))


def test_a_drift_that_no_other_store_has_widens_the_interval():
    drifting = sales()
    drifting[:4] *= np.exp(np.random.default_rng(1).normal(0.005, 0.05, 36).cumsum())
    launch, calm = fit(table(drifting)[0]), overall(DATA)
    found = launch.effects().iloc[0]
    assert found.lift_high - found.lift_low > 4 * (calm.lift_high - calm.lift_low)
    assert "fit_before" in codes(launch)


def test_each_check_passes_on_a_clean_launch_and_can_fail():
    assert fit(DATA).checks().passed.tolist() == [True] * 4
    early = sales()
    early[:4, 23:] *= 1.1
    assert not fit(table(early)[0], run_in=0).checks().passed["placebo dates"]
    upset = sales()
    upset[4:, 28:] *= np.random.default_rng(0).choice([0.8, 1.25], (20, 1))
    assert "placebo_units" in codes(fit(table(upset)[0], method="did", scale="multiply"))
    twin = sales()
    twin[1] = twin[0] * np.where(np.arange(36) >= 28, 1.4, 1.0)
    launch = fit(table(twin, [28])[0], method="synthetic_control")
    assert launch.comparison().index[0] == "S01"
    trials = launch.placebo().loc["leaving out"].set_index("what")
    without = overall(table(twin, [28])[0], method="synthetic_control", exclude="S01")
    assert trials.effect["S01"] == pytest.approx(without.effect)
    assert len(trials) == 23


@pytest.mark.parametrize("scale", ["add", "multiply"])
def test_the_scale_is_found_and_the_roll_out_follows_it(scale):
    untouched = sales()
    if scale == "add":
        rng = np.random.default_rng(0)
        untouched = untouched[:, :1] + 400 * np.sin(np.arange(36) / 5) + rng.normal(0, 30, (24, 36))
    data, truth = table(untouched, (28,) * 8, *((0.0, 300.0) if scale == "add" else (0.1, 0.0)))
    launch = fit(data)
    money = launch.payback(value=0.5, cost=20, one_off=100)
    assert launch.scale == scale
    assert money.profit["so far"] == pytest.approx(64 * (0.5 * truth - 20) - 800, rel=0.1)
    each = 300 if scale == "add" else 0.1 * untouched.mean()
    assert money.extra["full roll-out"] == pytest.approx(24 * 52 * each, rel=0.08)
    assert money.cost["full roll-out"] == 24 * 52 * 20 + 16 * 100
    assert money.verdict.tolist() == ["pays", "pays"]


def test_payback_invents_no_money():
    for given_ in ({"value": 0.3}, {"cost": 5}):
        with pytest.raises(ce.InputError, match="needs the profit"):
            fit(DATA).payback(**given_)


def test_every_table_adds_up_to_the_same_total():
    launch = fit(table(sales(), (20, 20, 24, 28, 28))[0])
    whole, timeline = launch.effects().iloc[0], launch.timeline()
    for by, rows in (("unit", 5), ("since", 16), ("wave", 3)):
        pieces = launch.effects(by).iloc[1:]
        assert (len(pieces), pieces.total.sum()) == (rows, pytest.approx(whole.total))
    last = timeline.iloc[-1][["running", "running_low", "running_high"]]
    assert last.tolist() == pytest.approx([whole.total, whole.total_low, whole.total_high])
    assert (whole.start, whole.end, whole.units) == (week(20), week(35), "S00, S01, S02, S03, S04")
    assert launch.comparison().weight.sum() == pytest.approx(1)
    assert launch.methods().weight.sum() == pytest.approx(1)


def test_a_roll_out_to_every_store_is_measured_while_some_are_waiting():
    launch = fit(table(sales(), np.repeat([12, 18, 24, 30], 6))[0])
    found = launch.effects().iloc[0]
    assert found.lift_low < 0.1 < found.lift_high < 0.13
    assert found.end == week(29)
    assert "no_comparison" in codes(launch)


def test_a_withdrawn_change_reports_what_stayed_apart():
    data = DATA.copy()
    after = (data.Live == "Yes") & (data.Week > week(31))
    data.loc[after, "Live"] = "No"
    data.loc[after, "Sales"] *= 1.04 / 1.1
    assert fit(data).effects().lift.to_dict() == pytest.approx(
        {"launch": 0.1, "after withdrawal": 0.04}, abs=0.015
    )


def test_stores_may_open_close_and_miss_weeks():
    data = DATA.sample(frac=0.9, random_state=0)
    data = data[~(data.Store.isin(["S00", "S10"]) & (data.Week < week(18)))].copy()
    data.loc[data.Store.isin(["S01", "S11"]) & (data.Week > week(31)), "Sales"] = 0.0
    data.loc[(data.Store == "S02") & (data.Week == week(27)), "Sales"] *= 0.2
    launch = fit(data)
    assert launch.effects("unit").lift.tolist() == pytest.approx([0.1] * 5, abs=0.03)
    assert any("closures" in str(f) and f.severity == "warning" for f in launch.findings)


def test_a_feature_that_varies_by_period_is_allowed_for():
    rng = np.random.default_rng(0)
    promoted = rng.random((24, 36)) < 0.2
    promoted[:4, 28:] = rng.random((4, 8)) < 0.7
    data = table(sales() * np.where(promoted, 1.3, 1))[0]
    data["Promotion"] = np.where(promoted, "Leaflet", "None").ravel()
    assert overall(data).lift > 0.16
    assert overall(data, features=["Promotion"]).lift == pytest.approx(0.1, abs=0.015)


def test_with_nothing_unchanged_it_forecasts_and_says_so():
    untouched = sales(weeks=60)
    data = table(untouched[:1], [50])[0].assign(Market=untouched[1:].sum(axis=0))
    alone, guided = fit(data, unit=None), fit(data, unit=None, features="Market")
    assert "forecast_only" in codes(alone) & codes(guided)
    wide, narrow = alone.effects().iloc[0], guided.effects().iloc[0]
    assert wide.lift_low < narrow.lift_low < 0.1 < narrow.lift_high < 0.16


def test_the_planned_test_has_the_power_that_it_promises():
    found = []
    for seed in range(12):
        untouched = sales(seed, weeks=42, growth=0.05)
        history = table(untouched[:, :36], ())[0]
        plan = ce.plan_launch(history, outcome="Sales", unit="Store", time="Week", periods=6)
        data = table(untouched, ())[0].drop(columns="Live")
        data.loc[data.Store.isin(plan.units) & (data.Week >= week(36)), "Sales"] *= 1 + plan.lift
        found.append(overall(data, treatment=None, changed=plan.units, start=week(36)).low > 0)
        assert plan.lift < 0.04
    assert sum(found) >= 9


def test_the_plan_avoids_noisy_and_changed_stores_and_takes_the_shortest_test():
    untouched = sales(weeks=60)
    untouched[12:] *= np.exp(np.random.default_rng(0).normal(0, 0.15, (12, 60)))
    data = table(untouched, (50,) * 4)[0]
    roles = {"outcome": "Sales", "treatment": "Live", "unit": "Store", "time": "Week"}
    plan = ce.plan_launch(data, **roles, count=3, lift=0.2)
    assert all("S04" <= name < "S12" for name in plan.units)
    assert plan.periods == 4
    assert "too_small" in codes(ce.plan_launch(data, **roles, count=3, lift=0.001))
    assert ce.plan_launch(data, **roles, count=1, among="S20").units == ("S20",)


@pytest.mark.parametrize("step", [0.8, 1.15])
def test_a_step_just_before_the_launch_is_asked_about_and_then_kept_apart(step):
    untouched, starts = sales(), (24, 24, 28, 28)
    for store, start in enumerate(starts):
        untouched[store, start - 3 : start] *= step
    data, _ = table(untouched, starts)
    with pytest.raises(ce.InputError, match=r"3 weeks before the change.*run_in=3"):
        fit(data)
    launch = fit(data, run_in=3)
    found, money = launch.effects("since"), launch.payback(1, 0)
    assert found.loc[["launch", "run-in"], "lift"].tolist() == pytest.approx(
        [0.1, step - 1], abs=0.02
    )
    assert found.index[1] == 1
    assert money.profit["so far"] == pytest.approx(found.total[["launch", "run-in"]].sum())


def test_stores_picked_after_a_bad_spell_are_expected_to_recover():
    lifts = []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        luck = lfilter([1], [1, -0.6], rng.normal(0, 0.04, (60, 44)))
        luck = luck[np.argsort(luck[:, 27:36].mean(axis=1) - luck[:, :27].mean(axis=1))]
        data, _ = table(sales(seed, 60, 44, noise=0) * np.exp(luck), (36,) * 10, lift=0)
        lifts.append(overall(data, run_in=0).lift)
    assert abs(np.mean(lifts)) < 0.01

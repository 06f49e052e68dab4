"""What a mix finds, against known truths."""

import numpy as np
import pandas as pd
import pytest

import causal_engine as ce
from tests.mix.markets import effect, fit, market

pytestmark = pytest.mark.xdist_group("mix")


def test_returns_marginal_returns_and_half_lives_are_near_the_truth(weekly):
    data, truth, mix = weekly
    table = mix.returns()
    for name, height, decay in (("TV", 2500, 0.4), ("Search", 2200, 0.1)):
        row, spend = table.loc[name], data[name]
        added = (effect(1.01 * spend, height, decay) - truth[name])[-52:].sum()
        assert row["marginal"] == pytest.approx(added / (0.01 * spend[-52:].sum()), rel=0.1)
    assert table.at["TV", "roi"] == pytest.approx(truth["TV"].sum() / data["TV"].sum(), rel=0.1)
    assert table.at["TV", "half_life"] == pytest.approx(np.log(0.5) / np.log(0.4), rel=0.15)
    assert table["lead"].tolist()[:2] == ["roi", "marginal"]


def test_intervals_hold_the_true_effects():
    held = []
    for data, truth in map(market, range(5)):
        table = fit(data, truth).returns()
        held += [
            row.effect_low < truth[row.Index].sum() < row.effect_high for row in table.itertuples()
        ]
    assert sum(held) >= 9


def test_contributions_add_up_to_the_fit_and_to_the_returns(weekly):
    data, _, mix = weekly
    parts = mix.contributions()
    assert parts["actual"].tolist() == data["Sales"].tolist()
    assert parts.iloc[:, :4].sum(axis=1).to_numpy() == pytest.approx(parts["fitted"])
    assert (parts["fitted"] - parts["actual"]).std() < 80
    effects = mix.returns()["effect"]
    assert parts[effects.index].sum().to_numpy() == pytest.approx(effects, rel=1e-5)
    assert mix.total()["effect"] == pytest.approx(effects.sum())


def test_a_curve_is_the_lasting_effect_of_a_steady_spend(weekly):
    found = weekly[2].response([500, 1200], "TV")["effect"]
    assert found.to_numpy() == pytest.approx(2500 * -np.expm1([-500 / 1500, -0.8]), rel=0.1)


def test_a_useless_channel_shows_no_evidence_and_gets_no_more_money(weekly):
    mix = weekly[2]
    assert mix.returns()["verdict"].tolist() == ["effect", "effect", "no_evidence"]
    plan = ce.allocate(mix, 3 * mix.current.sum()).table
    assert plan.at["Radio", "dose"] <= plan.at["Radio", "current"] * (1 + 1e-9)
    assert ce.allocate(mix, "current").table.at["Radio", "dose"] == 0
    assert plan.at["Search", "dose"] == pytest.approx(2 * plan.at["Search", "current"])


@pytest.mark.parametrize("bursts", ["auto", "no"])
def test_a_quarters_plan_earns_the_gain_that_it_claims(weekly, bursts):
    _, truth, mix = weekly
    plan = ce.allocate(mix, "current", periods=13, bursts=bursts)
    again = pd.concat([plan.calendar()] * 4)
    earned = (effect(again["TV"], 2500) + effect(again["Search"], 2200, 0.1))[-13:].sum()
    earned -= sum(truth.values())[-52:].sum() / 4
    totals = plan.totals().set_index("figure")
    extra = totals["value"].get("evening out", 0)
    assert 0 < totals.at["gain", "low"] < earned - extra < totals.at["gain", "high"]


def test_order_names_and_units_of_money_change_nothing(weekly):
    data, _, mix = weekly
    other = data.sample(frac=1, random_state=1).iloc[:, ::-1].rename(columns={"TV": "Zoo"})
    other[["Zoo", "Search", "Radio"]] *= 1.17
    other["Sales"] /= 1000
    found = fit(other, ["Search", "Zoo", "Radio"]).returns().loc[["Zoo", "Search", "Radio"]]
    for name in ("roi", "low", "high", "marginal"):
        assert found[name].to_numpy() * 1170 == pytest.approx(mix.returns()[name], rel=1e-6)


def test_another_seed_moves_no_return_by_a_tenth_of_its_interval(weekly):
    one, other = weekly[2].returns(), fit(weekly[0], seed=1).returns()
    moved = abs(one["roi"] - other["roi"]) / (one["high"] - one["low"])
    assert 0 < moved.max() < 0.1


def test_a_stacked_table_without_its_zeros_gives_the_wide_ones_answer(weekly):
    data, _, mix = weekly
    stacked = data.melt(["Week", "Price", "Sales"], var_name="Channel", value_name="Spend")
    found = fit(stacked[stacked["Spend"] > 0], ["Channel", "Spend"]).returns()
    pd.testing.assert_frame_equal(found.loc[list(mix.items)], mix.returns())


def test_channels_that_are_bought_together_are_reported_as_a_sum():
    data, truth = market(1)
    data["Radio"] = (0.4 * data["TV"]).round()
    row = fit(data).returns().loc["Radio"]
    assert (row["verdict"], row["together"]) == ("together", "TV + Radio")
    joint = truth["TV"].sum() / data[["TV", "Radio"]].sum().sum()
    assert row["together_low"] < joint < row["together_high"]
    assert row["high"] - row["low"] > 3 * (row["together_high"] - row["together_low"])


def test_a_lift_test_tells_them_apart():
    data, truth = market(1)
    data["Radio"] = (0.4 * data["TV"]).round()
    during = data[60:70]
    test = {"Channel": "radio", "Start": during["Week"].min(), "End": during["Week"].max()}
    test |= {"Spend": during["Radio"].sum(), "Effect": 0, "Low": -300, "High": 300}
    table = fit(data, tests=pd.DataFrame([test])).returns()
    assert table.at["TV", "roi"] == pytest.approx(truth["TV"].sum() / data["TV"].sum(), rel=0.1)
    assert table.at["Radio", "high"] < 0.15


def test_a_later_switch_off_in_launchs_layout_fixes_an_always_on_channels_return():
    data, truth = market(2, noise=400)
    usual = data["Search"][-52:].mean()
    lost = 8 * effect(np.full(20, usual), 2200, 0.1)[-1]
    test = {"channel": ["Search", None], "start": "2025-03-03", "end": "2025-04-21"}
    test |= {"spend": -8 * usual, "effect": 1, "total": -lost}
    test |= {"total_low": -1.05 * lost, "total_high": -0.95 * lost}
    row, untested = (
        fit(data, ["TV", "Search"], tests=tests).returns().loc["Search"] for tests in (test, None)
    )
    true = truth["Search"].sum() / data["Search"].sum()
    assert row["low"] < true < row["high"]
    assert row["high"] - row["low"] < (untested["high"] - untested["low"]) / 3


def test_holidays_that_no_column_marks_are_named_and_not_credited_to_a_channel():
    data, truth = market(1)
    peak = data["TV"].idxmax()
    data.loc[peak, "Sales"] += 6000
    mix = fit(data, truth)
    assert mix.returns().at["TV", "effect"] == pytest.approx(truth["TV"].sum(), rel=0.05)
    (named,) = (finding.message for finding in mix.findings if finding.code == "outliers")
    assert f"{data.at[peak, 'Week']:%Y-%m-%d}" in named


def test_an_unnamed_column_that_moves_spend_and_sales_is_asked_about():
    data, _ = market(2)
    rng = np.random.default_rng(0)
    promoted = rng.random(104) < np.where(data["TV"] > 0, 0.6, 0.1)
    data = data.assign(Promotion=np.where(promoted, "Yes", None), Rain=rng.random(104))
    data["Sales"] += 700 * promoted
    with pytest.raises(ce.InputError, match=r"'Promotion' moves with .* 'TV' may be wrong"):
        fit(data, ["TV", "Search"])
    named = fit(data, ["TV", "Search"], features=["Price", "Promotion"])
    assert "omitted" not in {finding.code for finding in named.findings}


def test_spend_that_follows_demand_is_named():
    data, _ = market(3)
    demand = pd.Series(np.random.default_rng(0).normal(size=104)).rolling(4, min_periods=1).mean()
    data["Sales"] += 900 * demand
    data["Radio"] = 700 + 300 * demand.shift(fill_value=0) + data["Radio"] / 10
    assert [f.item for f in fit(data).findings if f.code == "follows_demand"] == ["Radio"]


def test_regions_are_pooled_and_each_gets_its_own_return():
    parts, true = [], {}
    for seed, (name, size, gain) in enumerate([("N", 1, 1.3), ("S", 3, 1), ("W", 0.5, 0.7)]):
        data, truth = market(seed, weeks=60)
        data["Sales"] += (gain - 1) * truth["TV"]
        true[name] = gain * truth["TV"].sum() / data["TV"].sum()
        data[["Sales", "TV", "Search"]] *= size
        parts.append(data.assign(Region=name))
    mix = fit(pd.concat(parts, ignore_index=True).drop(index=70), ["TV", "Search"])
    assert mix.columns().at["Region", "role"] == "unit"
    found = mix.regions().xs("TV", level="channel")["roi"]
    assert found.to_dict() == pytest.approx(true, rel=0.12)


@pytest.mark.parametrize(("freq", "count", "word"), [("D", 140, "day"), ("MS", 48, "month")])
def test_rows_may_be_days_or_months(freq, count, word):
    data, truth = market(4, weeks=count, freq=freq)
    data["Sales"] += 500 * (data["Week"].dt.day_of_week > 4) * (freq == "D")
    mix = fit(data, ["TV", "Search"])
    assert word in mix.recent.window
    assert mix.returns().at["TV", "effect"] == pytest.approx(truth["TV"].sum(), rel=0.15)


def test_impressions_carry_the_effect_and_a_free_channel_is_not_planned():
    data, truth = market(5)
    data["Views"] = 100 * data["TV"]
    data["TV"] *= np.random.default_rng(0).lognormal(0, 0.35, len(data))
    mix = fit(data, ["TV"], impressions="Views", free="Search")
    table = mix.returns()
    assert table.at["TV", "roi"] == pytest.approx(truth["TV"].sum() / data["TV"].sum(), rel=0.1)
    assert (
        table.at["Search", "effect_low"] < truth["Search"].sum() < table.at["Search", "effect_high"]
    )
    assert np.isnan(table.at["Search", "roi"])
    assert mix.items == ("TV",)


def test_validation_passes_where_media_work_and_fails_where_they_stopped(weekly):
    data, truth, mix = weekly
    assert mix.validation()["passed"].all()
    stopped = data.copy()
    stopped.loc[83:, "Sales"] -= sum(truth.values())[83:] - sum(truth.values()).mean()
    assert not fit(stopped, ["TV", "Search"]).validation().at["held_out", "passed"]


def test_where_data_say_little_the_assumed_share_decides_and_that_is_shown():
    data, _ = market(6, noise=2500)
    low, high = (fit(data, ["Search"], media_share=share) for share in (0.02, 0.3))
    assert high.total()["share"] > 2 * low.total()["share"]
    assert low.returns().at["Search", "from_data"] < 0.5
    assert high.assumptions().at["media_share", "value"] == 0.3


def test_strong_data_override_the_prior(public_data):
    data = pd.read_csv(public_data / "pymc_mix.csv")
    mix = ce.fit_mix(data, "y", "x1, x2", "date_week", "event_1, event_2")
    assert mix.returns()["roi"].tolist() == pytest.approx([4968, 2275], rel=0.1)


def test_the_placebo_check_fails_where_sales_have_a_rhythm_that_spend_shares():
    data, _ = market(noise=20)
    week = np.arange(len(data))
    data["Mail"] = 1000.0 * (week % 5 == 0)
    data["Sales"] += 150 * np.sin(2 * np.pi * (week - 1) / 5)
    assert not fit(data, ["TV", "Search", "Mail"]).validation().at["placebo", "passed"]


def test_spend_that_is_raised_for_pay_day_does_not_get_the_credit_for_it():
    data, truth = market(weeks=240, freq="D")
    paid = data["Week"].dt.day.between(25, 29)
    data["TV"] += 1500 * paid
    added = effect(data["TV"].to_numpy(), 2500)
    data["Sales"] += added - truth["TV"] + 2000 * paid
    found = fit(data, ["TV", "Search"]).returns().at["TV", "effect"]
    assert found == pytest.approx(added.sum(), rel=0.1)

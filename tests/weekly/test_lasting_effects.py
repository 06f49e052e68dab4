"""A curve is the lasting effect of a steady dose, whenever that effect arrives."""

import numpy as np
import pandas as pd
import pytest

import causal_engine as ce
from causal_excel import call
from tests.weekly.weeks import DECAY, codes, effect, fit, lift, mondays, spending, stacked

TRUE = lift(2_000)


@pytest.mark.parametrize(
    ("lags", "adstock"),
    [
        ([1], False),
        (DECAY, False),
        (DECAY, True),
        ([0.1, 0.25, 0.3, 0.25, 0.1], False),
        ([0, 0, 0, 0, 1], False),
        ([2, -1], False),
        ([2, -0.5, -0.3, -0.2], False),
    ],
    ids=["at once", "decay", "adstock", "hump", "lead time", "borrowed", "borrowed slowly"],
)
def test_the_curve_and_its_timing_are_the_true_ones(lags, adstock):
    curves = fit(spending(lags, adstock=adstock))
    found = effect(curves)
    assert found.effect == pytest.approx(TRUE, rel=0.12)
    assert found.low < TRUE < found.high
    timing = curves.timing()
    assert timing.share[: len(lags[:5])].tolist() == pytest.approx(lags[:5], rel=0.15, abs=0.06)
    assert timing.cumulative.iloc[-1] == pytest.approx(1)
    assert (timing.low <= timing.share).all()
    assert (timing.share <= timing.high).all()
    assert not curves.findings


def test_it_tells_adstock_from_effects_that_add_up():
    assert [fit(spending(DECAY, adstock=a)).lags.adstock[0] > 0.5 for a in (True, False)] == [1, 0]


def test_deals_that_only_move_sales_earn_nothing():
    found = effect(fit(spending([1, -1])))
    assert abs(found.effect) < 0.1 * TRUE
    assert found.low < 0 < found.high


def test_carry_over_none_counts_the_same_week_alone():
    curves = fit(spending([2, -1]), carry_over="none")
    assert effect(curves).effect == pytest.approx(2 * TRUE, rel=0.15)
    assert curves.timing().share.tolist() == [1]


def test_a_number_is_the_longest_lag():
    assert fit(spending(DECAY), carry_over=3).timing().lag.max() == 3


def test_the_s_learner_gives_the_lasting_effect_too():
    assert effect(fit(spending([2, -1]), method="s")).effect == pytest.approx(TRUE, rel=0.2)


def test_weeks_without_a_row_are_gaps_and_not_neighbours():
    data = spending([2, -1], count=200).sample(frac=0.9, random_state=0)
    assert effect(fit(data)).effect == pytest.approx(TRUE, rel=0.2)


def test_a_features_own_carry_over_is_not_credited_to_the_dose():
    data = spending()
    data["Advert"] = (data.Dose > 0) & (np.random.default_rng(3).random(156) < 0.6)
    data["Sales"] += np.convolve(data.Advert, 500 * DECAY)[:156]
    assert effect(fit(data, features=["Week", "Advert"])).effect == pytest.approx(TRUE, rel=0.1)


def test_a_noisy_item_borrows_its_timing():
    noisy = spending(DECAY, count=156, noise=400)
    others = {name: spending(DECAY, seed=k + 1) for k, name in enumerate("bcde")}
    alone, together = fit(noisy), fit(stacked(a=noisy, **others))
    misses = [abs(curves.lags.shares[0, 0] - DECAY[0]) for curves in (alone, together)]
    assert misses[1] < misses[0] / 2


def test_an_item_unlike_the_others_keeps_its_own_timing():
    others = {name: spending(DECAY, seed=k + 1) for k, name in enumerate("bcde")}
    assert fit(stacked(a=spending(), **others)).lags.shares[0, 0] == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(
    ("lags", "words"),
    [
        ([1], "comes in the same week"),
        ([0.5, 0.5], r"(4[7-9]|5[0-3])% of the effect comes in the same week.*the next week"),
        ([2.5, -1.5], r"(5[7-9]|6[0-3])% of a week's extra 'Sales' comes out of the next week"),
    ],
)
def test_timing_in_words(lags, words):
    assert (
        pd.Series(fit(spending(lags)).timing_words()).str.contains(words.replace("(", "(?:")).all()
    )


def test_rows_without_order_have_no_timing():
    curves = fit(spending(), features=[], time="none")
    assert (curves.lags, curves.period, curves.timing_words()) == (None, "", {})
    assert curves.timing().share.tolist() == [1]


def test_the_observations_lie_about_the_curve_with_the_season_and_lags_out():
    data = spending([2, -1])
    curves = fit(data)
    points = curves.observations()
    assert points.dose.tolist() == pytest.approx(sorted(data.Dose))
    assert np.std(points.outcome - lift(points.dose)) < 35
    assert curves.observations(most=10).rows.agg(["sum", "size"]).tolist() == [156, 10]


def test_the_formula_spills_the_timing():
    data = spending([2, -1]).astype({"Week": str})
    cells = (tuple(data), *data.itertuples(index=False, name=None))
    header, first, second, *_ = call(
        "CAUSAL_CURVES", cells, "Sales", "Dose", "Week", None, "view=timing"
    )
    shares = [row[header.index("share")] for row in (first, second)]
    assert shares == pytest.approx([2, -1], rel=0.15)


@pytest.mark.parametrize(
    "options",
    [
        {"carry_over": "lots"},
        {"carry_over": -1},
        {"carry_over": 1.5},
        {"window": 0},
        {"window": True},
    ],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(ce.InputError) as refusal:
        fit(spending(), **options)
    assert refusal.value.finding.option in options


def test_lags_cannot_be_asked_for_without_periods():
    with pytest.raises(ce.InputError, match="carry_over needs rows with periods"):
        fit(spending().drop(columns="Week"), features=[], carry_over=4)


def test_a_dip_before_the_dose_is_named_and_widens_the_band():
    data = spending([2, -0.6])
    data["Sales"] -= 0.4 * lift(data.Dose.shift(-1, fill_value=0))
    curves = fit(data)
    assert codes(curves) == ["dip_before"]
    assert effect(curves).low < TRUE


def test_stores_that_no_column_tells_apart_get_a_warning():
    curves = fit(pd.concat([spending(), spending(seed=1)]))
    assert [(f.severity, f.code) for f in curves.findings] == [("warning", "no_lags")]


def test_a_faint_long_tail_is_counted():
    lags = np.append(0.65, 0.35 * 0.2 * 0.8 ** np.arange(30))
    found = pd.DataFrame([effect(fit(spending(lags, seed=seed, noise=15))) for seed in range(8)])
    assert found.effect.mean() == pytest.approx(lift(2_000), rel=0.08)
    assert np.sum((found.low < lift(2_000)) & (lift(2_000) < found.high)) >= 7


@pytest.mark.parametrize(("customers", "weeks"), [(400, 52), (2_500, 8)])
def test_a_yes_or_no_outcome_has_borrowed_sales_too(customers, weeks):
    random = np.random.default_rng(0)
    deal = random.choice([0, 0, 10, 20], (customers, weeks + 1))
    chance = (
        0.3 + random.normal(0, 0.05, (customers, 1)) + 0.015 * deal[:, 1:] - 0.01 * deal[:, :-1]
    )
    columns = {"Week": np.tile(mondays(weeks), customers), "Dose": deal[:, 1:].ravel()}
    data = pd.DataFrame(columns).assign(
        Card=lambda d: d.index // weeks, Sales=(random.random(chance.shape) < chance).ravel()
    )
    found = effect(fit(data, unit="Card"), 20)
    assert found.low < 0.1 < found.high < 0.2  # The same week alone shows 0.3.


def test_an_effect_that_all_comes_two_months_later_is_found():
    assert effect(fit(spending([0] * 8 + [1]))).effect == pytest.approx(lift(2_000), rel=0.1)

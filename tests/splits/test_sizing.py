"""The size of a test, against published values and simulated tests."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import causal_engine as ce

TRIALS = 20_000


def figures(share, **options):
    return ce.holdout_size(share, **options).set_index("figure").value


def groups(share, **options):
    found = figures(share, **options)
    return int(found["in the holdout"]), int(found["for each offer"])


@pytest.mark.parametrize(
    ("options", "each"),
    [
        # Cohen's small, medium and large differences take 393.4, 63.8 and 25.5 in each group.
        ({"effect": 0.2, "sd": 1}, 394),
        ({"effect": 5, "sd": 10}, 64),
        ({"effect": -0.8, "sd": 1}, 26),
        # The examples of R's power.t.test and power.prop.test give 22.02 and 76.7.
        ({"effect": 1, "sd": 1, "power": 0.9}, 23),
        ({"baseline": 0.5, "effect": 0.25, "power": 0.9}, 77),
    ],
)
def test_equal_groups_have_the_published_size(options, each):
    assert groups(0.5, **options) == (each, each)


@pytest.mark.parametrize(
    ("share", "baseline", "effect"),
    [(0.5, 0.05, 0.01), (0.1, 0.02, 0.005), (0.1, 0.2, -0.03), (0.05, 0.5, 0.05), (0.8, 0.1, 0.05)],
)
def test_simulated_yes_no_tests_have_the_power_asked_for(share, baseline, effect):
    held, offered = groups(share, baseline=baseline, effect=effect)
    rng = np.random.default_rng(0)
    before = rng.binomial(held, baseline, TRIALS) / held
    after = rng.binomial(offered, baseline + effect, TRIALS) / offered
    pooled = (held * before + offered * after) / (held + offered)
    variances = [
        before * (1 - before) / held + after * (1 - after) / offered,
        pooled * (1 - pooled) * (1 / held + 1 / offered),
    ]
    gap = (after - before) * np.sign(effect)
    powers = [np.mean(gap > 1.96 * np.sqrt(variance)) for variance in variances]
    assert min(powers) == pytest.approx(0.8, abs=0.025)


@pytest.mark.parametrize(("share", "effect", "arms"), [(0.5, 3, 1), (0.1, 8, 1), (0.2, -4, 3)])
def test_simulated_numeric_tests_have_the_power_asked_for(share, effect, arms):
    options = {"effect": effect, "sd": 10, "arms": arms, "power": 0.9, "confidence": 0.9}
    held, offered = groups(share, **options)
    rng = np.random.default_rng(0)
    before, after = rng.normal(0, 10, (TRIALS, held)), rng.normal(effect, 10, (TRIALS, offered))
    p = stats.ttest_ind(before, after, axis=1, equal_var=False).pvalue
    assert np.mean(p < 0.1) == pytest.approx(0.9, abs=0.015)
    assert figures(share, **options)["customers needed"] == held + arms * offered


def test_a_lift_is_a_share_of_the_baseline():
    assert groups("10%", lift="20%", baseline="5%") == groups(0.1, effect=0.01, baseline=0.05)
    assert groups(0.1, lift=0.1, baseline=50, sd=80) == groups(0.1, effect=5, sd=80)


@given(st.floats(0.02, 0.5), st.floats(0.01, 0.6), st.floats(0.05, 0.3), st.booleans())
def test_the_size_needed_is_just_enough_and_the_other_figures_agree(share, rate, lift, numeric):
    options = {"baseline": rate, "lift": lift, "sd": 3 * rate if numeric else None}
    needed = figures(share, **options)["customers needed"]
    at_hand = figures(share, **options, customers=needed)
    assert 0.8 <= at_hand["power"] < 0.81
    assert at_hand["smallest lift"] == pytest.approx(lift, rel=0.015)
    assert at_hand["smallest share"] <= share + 0.001
    assert figures(share, **options, customers=needed - 3)["power"] < 0.8


def test_a_list_says_what_it_can_show_without_an_effect_being_named():
    found = figures(0.5, sd=10, customers=128)
    assert found.to_dict() == {"customers at hand": 128, "smallest effect": pytest.approx(5, 0.01)}


def test_a_list_that_is_too_short_is_said_to_be():
    table = ce.holdout_size(0.1, baseline=0.05, effect=0.01, customers=10).set_index("figure")
    assert table.value[["smallest share", "smallest effect"]].isna().all()
    assert table.note["power"] == "Too few at this share."


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"baseline": 0.05}, "smallest change worth finding"),
        ({"effect": 1}, "how much the outcome varies"),
        ({"effect": 1, "baseline": 50}, "how much the outcome varies"),
        ({"effect": 2, "baseline": 0.05}, "cannot change by 2"),
        ({"effect": 0, "sd": 1}, "effect of 0"),
        ({"effect": 1e-9, "sd": 1}, "No test of any real size"),
        ({"effect": 1, "lift": 0.1, "sd": 1}, "Both effect and lift"),
        ({"lift": 0.1, "sd": 1}, "share of the baseline"),
        ({"effect": 1, "sd": 0}, "must be above 0"),
        ({"effect": 1, "sd": 1, "power": 80}, "Write 80%"),
        ({"effect": 1, "sd": 1, "confidence": 0.05}, "above 0.5"),
        ({"effect": 1, "sd": 1, "arms": 1.5}, "whole number"),
        ({"effect": "#N/A", "sd": 1}, "Give a number"),
    ],
)
def test_bad_input_is_refused(options, reason):
    with pytest.raises(ce.InputError, match=reason):
        ce.holdout_size(0.1, **options)

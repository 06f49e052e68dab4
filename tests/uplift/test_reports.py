"""Gains, segments, drivers, balance, learners and robustness."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from causal_engine.uplift.gains import Ranking
from tests.uplift.trials import confounded, fit, holds, trial, two_groups

# 'a' decides who is treated and moves the outcome most; only 'b' moves the effect.
DATA = trial(3_000, two_groups, confounded, lambda d: 5 * d.a + d.c)


@pytest.fixture(scope="module")
def model():
    return fit(DATA)


@pytest.fixture(scope="module")
def noise():
    return [fit(trial(300, 0.0, base=0.0, seed=seed), randomised=True) for seed in range(20)]


def test_autoc_is_that_of_the_true_ranking(model):
    line = model.validation().loc[1]
    assert holds(line, 2 * np.log(2))  # the top half gains 2 over the mean, and then it tails off
    assert line.beats_random


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(-9, 9)), min_size=2, max_size=30))
def test_autoc_matches_its_definition_with_ties_shared(pairs):
    uplift, scores = np.array(pairs, dtype=float).T
    shared = np.array([scores[uplift == value].mean() for value in np.sort(uplift)[::-1]])
    plain = np.mean(np.cumsum(shared) / np.arange(1, len(shared) + 1) - scores.mean())
    assert Ranking(uplift, scores, None).autoc().value == pytest.approx(plain, abs=1e-9)


def test_gains_rise_through_the_responders_and_end_at_the_total(model):
    gains = model.gains()
    assert gains.uplift[:4].tolist() == pytest.approx([4] * 4, abs=0.45)
    assert gains.uplift[6:].tolist() == pytest.approx([0] * 4, abs=0.45)
    assert gains.gain.to_numpy() == pytest.approx(gains.uplift.cumsum().to_numpy() * 300)
    assert gains.gain.iloc[-1] == pytest.approx(gains.random.iloc[-1])
    assert gains.gain_low[4] < DATA.truth.sum() < gains.gain_high[4]


def test_noise_is_no_better_than_random(noise):
    checks = [model.validation().loc[1] for model in noise]
    assert sum(check.beats_random for check in checks) <= 2
    assert all(check.beats_random != ("No better than random" in check.verdict) for check in checks)


def test_noise_has_no_segments(noise):
    assert sum(model.segments().segment.tolist() == ["Everyone"] for model in noise) >= 16


def test_chance_gaps_in_a_random_split_are_not_called_imbalance(noise):
    assert sum((model.balance().note[3:] == "Alike.").all() for model in noise) >= 19


def test_to_lower_the_outcome_those_who_fall_most_come_first():
    model = fit(trial(1_200, lambda d: -two_groups(d)), goal="lower", randomised=True)
    assert model.effects().effect[1] < -1.5
    assert model.validation().low[1] > 0
    first = model.gains().iloc[0]
    assert first.uplift < -3
    assert first.gain > first.random > 0
    assert model.segments().segment[0].startswith("b >")


def test_segments_state_rules_that_can_be_applied_as_written(model):
    segments = model.segments()
    assert segments.share.sum() == pytest.approx(1)
    assert segments.rows.sum() == len(DATA) / 2  # the half that did not choose them
    assert segments.segment[0].startswith("b >")
    for line in segments.itertuples():
        members = DATA.query(line.segment)
        assert len(members) == round(line.share * len(DATA))
        assert line.effect == pytest.approx(members.truth.mean(), abs=line.high - line.low)


def test_segments_name_categories():
    data = trial(1_200, lambda d: 3.0 * (d.b > 0.5))
    data["b"] = np.where(data.b > 0.5, "gold", np.where(data.b > -0.5, "silver", "tin"))
    model = fit(data, randomised=True)
    assert model.segments().segment[0] == "b is gold"
    assert "highest for 'gold'" in model.drivers().pattern[0]


def test_drivers_are_of_the_effect_and_not_the_outcome(model):
    drivers = model.drivers().set_index("feature")
    assert drivers.importance["b"] > 0.98
    assert drivers.swing["b"] == pytest.approx(DATA.truth.std(), rel=0.1)
    assert "more uplift" in drivers.pattern["b"]


def test_weighting_evens_out_the_confounder(model):
    balance, sides = model.balance().set_index("feature"), DATA.groupby("t").a
    gap = (sides.mean()[1] - sides.mean()[0]) / np.sqrt(sides.var(ddof=0).mean())
    assert balance.before["a"] == pytest.approx(gap)
    assert abs(balance.after["a"]) < 0.15 < gap
    assert balance.in_arm["(comparable share)"] == 1


def test_learners_are_compared_by_the_error_that_they_remove():
    data = trial(1_200, two_groups)
    table = fit(data, learner="t", randomised=True).learners().set_index("learner")
    assert table.index[table.used].tolist() == ["t"]
    assert table.improvement.tolist() == pytest.approx([data.truth.var()] * 6, rel=0.25)
    assert table["spread"]["auto"] == pytest.approx(
        fit(data, randomised=True).uplift()[1].std(ddof=0)
    )


def test_a_confounder_of_the_stated_strength_does_erase_the_effect():
    # There is no effect; 'c' explains a fifth of the noise in both the treatment and the outcome.
    data = trial(
        6_000, 0.0, lambda d: 0.5 + np.sqrt(0.05) * np.sign(d.c), lambda d: d.a + 0.5 * np.sign(d.c)
    )
    checks = fit(data, ["a", "b"]).robustness().set_index("check").value
    assert checks["Hidden confounder that erases the effect"] == pytest.approx(0.2, abs=0.03)
    assert (
        checks["Hidden confounder that leaves it in doubt"]
        < checks["Hidden confounder that erases the effect"]
    )
    seen = fit(data.assign(c=np.sign(data.c))).robustness().set_index("check")
    assert seen.value["Strongest known confounder"] == pytest.approx(0.2, abs=0.03)
    assert "'c'" in seen.verdict["Strongest known confounder"]


def test_the_placebo_shows_nothing_where_the_treatment_shows_much(model):
    placebo = model.robustness().iloc[0]
    assert holds(placebo, 0)
    assert placebo.high < 0.4


def test_segments_can_single_out_the_blanks():
    data = trial(2_000, effect=lambda d: 3.0 * (d.b > 0.3))
    segments = fit(data.assign(a=data.a.mask(data.b > 0.3)), features=["a"]).segments()
    assert segments["segment"].tolist()[0] == "a is blank"
    assert segments["effect"].iloc[0] == pytest.approx(3, abs=0.5)

"""One contract for every learner, and what is particular to some."""

import pickle

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.tree import ExtraTreeRegressor

from causal_engine import InputError
from tests.uplift.trials import confounded, error, fit, holds, trial, two_groups

PLAIN = ["s", "t", "x", "r", "dr"]
GROUPS = trial(2_000, two_groups)


@pytest.fixture(scope="module", params=["auto", *PLAIN])
def model(request):
    return fit(GROUPS, learner=request.param, randomised=True)


def test_both_groups_and_their_average_are_found(model):
    for uplift in (model.uplift()[1], model.uplift(GROUPS)[1]):
        assert uplift.groupby(GROUPS.b > 0).mean().tolist() == pytest.approx([0, 4], abs=0.45)
        assert uplift.mean() == pytest.approx(2, abs=0.2)
    assert holds(model.effects().loc[1], GROUPS.truth.mean())


def test_intervals_surround_the_uplift_and_mostly_hold_the_truth(model):
    (low, high), uplift = model.interval(), model.uplift()
    assert ((low < uplift) & (uplift < high)).all().all()
    assert GROUPS.truth.between(low[1], high[1]).mean() > 0.85


def test_expected_outcomes_differ_by_the_uplift(model):
    expected = model.expected()
    assert expected[1].sub(expected[0]).to_numpy() == pytest.approx(model.uplift()[1].to_numpy())
    assert error(expected[0], GROUPS.base) < 0.4


def test_a_model_survives_pickling(model):
    assert pickle.loads(pickle.dumps(model)).uplift(GROUPS[:9]).equals(model.uplift(GROUPS[:9]))


def test_average_effects_do_not_depend_on_the_learner():
    data = trial(500)
    assert fit(data, learner="t").effects().equals(fit(data).effects())


def test_the_s_learner_keeps_a_small_effect_beside_strong_features():
    data = trial(2_000, effect=0.3, base=lambda d: 10 * d.a + 10 * d.b)
    assert fit(data, learner="s", randomised=True).uplift()[1].mean() == pytest.approx(
        0.3, abs=0.12
    )


def test_auto_gives_everyone_the_average_where_the_effect_is_the_same():
    models = [fit(trial(600, seed=seed), randomised=True) for seed in range(5)]
    flat = [model for model in models if model.uplift()[1].nunique() == 1]
    assert len(flat) >= 4
    for model in flat:
        assert model.uplift().iloc[0, 0] == pytest.approx(model.effects().effect[1], abs=0.005)


def test_auto_beats_the_plain_learners_on_a_curved_confounded_effect():
    data = trial(2_000, lambda d: np.sin(2 * d.a) + d.b * (d.c > 0), confounded)
    auto, *plain = (error(fit(data, learner=k).uplift(), data.truth) for k in ("auto", "x", "r"))
    assert auto < 0.8 * min(plain)


def test_auto_follows_an_effect_that_turns_on_a_mix_of_features():
    data = trial(3_000, lambda d: np.tanh(2 * (d.a - d.b + d.c)), noise=0.5)
    auto, trees = (fit(data, learner=k, randomised=True).uplift() for k in ("auto", "x"))
    assert error(auto, data.truth) < 0.55 * error(trees, data.truth)


@pytest.mark.parametrize("learner", PLAIN)
def test_a_scikit_learn_base_finds_a_linear_effect(learner):
    data = trial(1_000, lambda d: 1 + d.b, confounded, noise=0.3)
    base = make_pipeline(PolynomialFeatures(2), LinearRegression())  # takes no sample weights
    assert error(fit(data, learner=learner, base=base).uplift(), data.truth) < 0.2


def test_a_linear_t_learner_matches_two_plain_regressions():
    data = trial(1_500, lambda d: d.a - d.c)
    x = data[["a", "b", "c"]]
    one, zero = (LinearRegression().fit(x[data.t == k], data.y[data.t == k]) for k in (1, 0))
    model = fit(data, learner="t", base=LinearRegression(), randomised=True)
    assert error(model.uplift(data), one.predict(x) - zero.predict(x)) < 0.01


def test_an_unseeded_base_is_seeded_and_left_unfitted():
    data, base = trial(300), ExtraTreeRegressor()
    first, second = (fit(data, learner="t", base=base, randomised=True).uplift() for _ in range(2))
    assert first.equals(second)
    assert base.random_state is None
    assert not hasattr(base, "tree_")


def test_a_base_that_memorises_cannot_reach_a_fitted_rows_score():
    data = trial(1_000, effect=0.0, base=0.0)
    model = fit(data, learner="t", base=KNeighborsRegressor(1), randomised=True)
    own = data.y * (2 * data.t - 1)
    assert abs(model.uplift()[1].corr(own)) < 0.12
    assert model.uplift(data)[1].corr(own) > 0.4


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"learner": "forest"}, "learner"),
        ({"goal": "up"}, "goal"),
        ({"seed": -1}, "seed"),
        ({"seed": 0.5}, "seed"),
        ({"base": LinearRegression()}, "auto"),
        ({"learner": "t", "base": LogisticRegression()}, "regressor"),
        ({"learner": "t", "base": LinearRegression}, "regressor"),
        ({"learner": "t", "base": KNeighborsRegressor(500)}, "base"),
    ],
)
def test_a_bad_option_is_named(options, named):
    with pytest.raises(InputError, match=named):
        fit(trial(200), **options)


def ripple(data):
    return np.sin(data.a + data.b + data.c) + np.sin(data.a - 2 * data.b)


def nested_rules(data):
    return np.where(
        data.a > 0, 3 * (data.b > -0.5) - 1, np.where(data.b > 0.3, 3 * (data.c > 0), 1)
    )


@pytest.mark.parametrize("effect", [ripple, nested_rules])
def test_on_many_rows_auto_works_as_hard_as_the_effect_needs(effect):
    data = trial(70_000, effect)
    model = fit(data, randomised=True)
    low, high = map(np.ravel, model.interval())
    assert error(model.uplift(), data.truth) < 0.2 * data.truth.std()
    assert np.mean((low <= data.truth) & (data.truth <= high)) > 0.88

"""`method="s"`."""

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer

import causal_engine as ce
from tests.curves.helpers import fit, history, saturating, worst_error


def test_it_fits_michaelis_menten_with_a_free_baseline_and_reports_held_out_r2():
    data = history(6_000)
    curves = fit(data.assign(orders=data["orders"] + 100), method="s")
    row = curves.parameters().loc["all"]
    assert row["shape"] == "michaelis_menten"
    assert row["baseline_low"] < 102.14 < row["baseline_high"] < row["baseline_low"] + 1
    assert row["alpha_low"] < 3 < row["alpha_high"]
    assert row["r2"] == pytest.approx(1 - 0.3**2 / data["orders"].var(), abs=0.01)
    assert worst_error(curves, saturating) < 0.08


def test_r2_is_not_flattered_by_a_learner_that_memorises():
    data = history(600)
    data["orders"] = np.random.default_rng(5).normal(size=len(data))
    assert fit(data, method="s", base=ExtraTreesRegressor(10)).parameters()["r2"].item() < 0.1


def test_any_regressor_serves_and_is_left_unfitted():
    data = history()
    data.loc[::30, "traffic"] = np.nan
    data["region"] = np.resize(["north", "south"], len(data))
    base = make_pipeline(SplineTransformer(), LinearRegression())
    curves = fit(data, features=["season", "traffic", "region"], method="s", base=base)
    assert worst_error(curves, saturating) < 0.08
    assert not hasattr(base[-1], "coef_")


def test_the_curve_is_the_learners_and_the_band_still_reaches_the_truth():
    curves = fit(history(noise=0.05), method="s", base=LinearRegression(), reference=10)
    found = curves.response([50, 90])
    assert found["effect"][1] == pytest.approx(2 * found["effect"][0], rel=0.03)
    assert found["low"][0] < saturating(50) - saturating(10) < found["high"][0]


def test_it_leaves_michaelis_menten_where_the_curve_turns_down():
    curves = fit(history(4_000, lambda dose: -(((dose - 50) / 25) ** 2)), method="s")
    assert curves.response([10, 50, 90])["effect"].argmax() == 1


def test_a_random_learner_is_seeded():
    data, base = history(300), ExtraTreesRegressor(3)
    first, second = (fit(data, method="s", base=base).points(4) for _ in range(2))
    assert first.equals(second)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"method": "s", "base": "forest"}, "must be a scikit-learn regressor"),
        ({"method": "s", "base": LinearRegression}, "Pass an instance"),
        ({"base": LinearRegression()}, "Set method=s"),
    ],
)
def test_a_base_that_cannot_be_used_is_refused(options, words):
    with pytest.raises(ce.InputError, match=words):
        fit(history(100), **options)

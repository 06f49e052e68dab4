"""The formulas, and fitting each of them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import curve_fit

import causal_engine as ce
from causal_engine.response.shapes import SHAPES, evaluate, read_knots, write_knots
from tests.curves.helpers import fit, history, said, worst_error

# Written out again, as the oracle: the formula, then alpha, lambda and hill.
TRUTHS = {
    "michaelis_menten": (lambda x, a, k, n: a * x / (k + x), 6.0, 30.0, np.nan),
    "hill": (lambda x, a, k, n: a * x**n / (k**n + x**n), 5.0, 45.0, 3.0),
    "exponential": (lambda x, a, k, n: a * (1 - np.exp(-x / k)), 5.0, 25.0, np.nan),
    "logarithmic": (lambda x, a, k, n: a * np.log(1 + x / k), 2.0, 10.0, np.nan),
    "linear": (lambda x, a, k, n: a * x, -0.05, np.nan, np.nan),
    "constant_elasticity": (lambda x, a, k, n: a * x**k, 0.8, 0.4, np.nan),
}


def truth(shape):
    formula, *parameters = TRUTHS[shape]
    return lambda dose: formula(dose, *parameters)


def hump(dose):
    return 3 * np.sin(np.pi * dose / 110)


def test_every_formula_is_the_documented_one():
    doses = np.tile([0.0, 1.0, 30.0, 500.0], (len(SHAPES), 1))
    parameters = np.array([TRUTHS[shape][1:] for shape in SHAPES]).T
    expected = [truth(shape)(doses[0]) for shape in SHAPES]
    np.testing.assert_allclose(evaluate(list(SHAPES), doses, *parameters), expected, rtol=1e-12)


def test_a_steep_hill_does_not_overflow_on_large_doses():
    assert SHAPES["hill"].form([0, 1e9, 1e12], 1e9, 60).tolist() == [0, 0.5, 1]


@given(st.lists(st.floats(-1e12, 1e12), min_size=1, max_size=9))
def test_knots_survive_as_text(effects):
    doses, found = read_knots(write_knots(np.arange(len(effects)) / 7, effects))
    np.testing.assert_allclose(doses, np.arange(len(effects)) / 7, rtol=1e-6)
    np.testing.assert_allclose(found, effects, rtol=1e-4)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_forced_shape_recovers_its_parameters_inside_their_intervals(shape):
    data = history(curve=truth(shape), noise=0.02)
    curves = fit(data.assign(orders=data["orders"] - 3), shape=shape)
    row = curves.parameters().loc["all"]
    assert row["shape"] == shape
    assert not said(curves, "fits badly")
    # Over the rows, the features add 2 + (1 - cos 5) / 5.
    assert row["baseline"] == pytest.approx(-1 + (1 - np.cos(5)) / 5, abs=0.1)
    for name, value in zip(("alpha", "lambda", "hill"), TRUTHS[shape][1:], strict=True):
        assert row[name] == pytest.approx(value, rel=0.04, nan_ok=True)
        width = row[f"{name}_high"] - row[f"{name}_low"]
        assert np.isnan(value) or abs(row[name] - value) < width < 0.2 * abs(value)


@pytest.mark.parametrize("shape", ["michaelis_menten", "hill", "exponential", "linear"])
def test_auto_names_the_true_shape_when_the_data_can_tell(shape):
    assert fit(history(curve=truth(shape), noise=0.03)).parameters()["shape"].item() == shape


def test_without_confounding_a_forced_shape_agrees_with_nonlinear_least_squares():
    data = history(3_000)
    data["orders"] = 1 + 6 * data["dose"] / (30 + data["dose"])
    data["orders"] += np.random.default_rng(1).normal(0, 0.3, len(data))
    (baseline, alpha, half), covariance = curve_fit(
        lambda x, b, a, k: b + a * x / (k + x), data["dose"], data["orders"], (0, 5, 20)
    )
    curves = fit(data, features=[], randomised=True, shape="michaelis_menten", link="identity")
    row = curves.parameters().loc["all"]
    errors = np.sqrt(covariance.diagonal())
    found = row[["baseline", "alpha", "lambda"]].to_numpy(float)
    assert np.all(np.abs(found - [baseline, alpha, half]) < 0.2 * errors)
    assert row["lambda_high"] - row["lambda_low"] == pytest.approx(3.92 * errors[2], rel=0.15)


def test_a_curve_that_turns_down_is_followed_and_peaks_in_the_right_place():
    curves = fit(history(curve=hump))
    points = curves.points(201)
    assert curves.parameters()["shape"].item() == "spline"
    assert points.loc[points["effect"].idxmax(), "dose"] == pytest.approx(55, abs=3)
    assert worst_error(curves, hump) < 0.1


def test_a_forced_shape_that_fits_badly_says_so_and_its_band_reaches_the_truth():
    curves = fit(history(curve=hump), shape="michaelis_menten", reference=20)
    (finding,) = said(curves, "michaelis_menten fits badly")
    assert finding.severity == "warning"
    assert "fits badly" in curves.parameters()["note"].item()
    row = curves.response([90]).iloc[0]
    assert row["low"] < hump(90) - hump(20) < row["high"]


def test_the_spline_can_be_forced():
    curves = fit(history(curve=truth("hill")), shape="spline")
    assert curves.parameters()["shape"].item() == "spline"
    assert worst_error(curves, truth("hill")) < 0.12


@pytest.mark.parametrize("edge", [0.0, 50.0])
def test_a_leap_at_one_dose_stays_sharp(edge):
    def leaping(dose):
        return dose / 100 + 1.5 * (dose > edge)

    data = history(4_000, np.zeros_like)
    data["dose"] = np.maximum(data["dose"] - 25, 0) * 1.3
    curves = fit(data.assign(orders=data["orders"] + leaping(data["dose"])))
    assert worst_error(curves, leaping, doses=(0, 1, 25, 49.5, 50.5, 75)) < 0.12


@pytest.mark.parametrize(
    ("curve", "shape"),
    [*((truth(shape), shape) for shape in SHAPES), (hump, "auto"), (truth("hill"), "auto")],
)
def test_the_table_of_parameters_reads_back_as_the_same_curve(curve, shape):
    curves, doses = fit(history(curve=curve, noise=0.1), shape=shape), np.linspace(5, 95, 13)
    typed = ce.read_curves(curves.parameters().reset_index()).response(doses)
    tolerance = 0.03 if shape == "auto" else 1e-9
    for column in ("outcome", "effect"):
        np.testing.assert_allclose(typed[column], curves.response(doses)[column], atol=tolerance)


def test_negative_doses_get_a_curve_but_no_shape_that_starts_at_zero():
    data = history(curve=hump)
    data["dose"] -= 50
    assert worst_error(fit(data), lambda dose: hump(dose + 50), doses=(-30, 0, 30)) < 0.1
    with pytest.raises(ce.InputError, match="hill starts at zero"):
        fit(data, shape="hill")

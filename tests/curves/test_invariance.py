"""What must not change a curve."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import causal_engine as ce
from benchmarks.curves.scenarios import Scenario, stepwise
from causal_engine.curves import SHAPE_CHOICES
from tests.curves.helpers import fit, history

BAND = ["effect", "low", "high"]
POWERS_OF_TEN = st.integers(-6, 9).map(lambda power: 10.0**power)


@pytest.mark.parametrize("method", ["auto", "s"])
def test_the_order_of_rows_and_features_changes_nothing(method):
    data = history(2_500).round({"dose": 0})
    first = fit(data, method=method)
    second = fit(data.sample(frac=1, random_state=1), features=["traffic", "season"], method=method)
    pd.testing.assert_frame_equal(first.points(7, draws=2), second.points(7, 2), check_exact=True)
    pd.testing.assert_frame_equal(first.parameters(), second.parameters(), check_exact=True)


@settings(max_examples=25)
@given(POWERS_OF_TEN, POWERS_OF_TEN, st.integers(0, 99), st.sampled_from(SHAPE_CHOICES))
def test_units_of_dose_and_outcome_only_scale_the_curve(money, goods, seed, shape):
    data = history(300, seed=seed)
    scaled = data.assign(dose=data["dose"] * money, orders=data["orders"] * goods)
    expected = fit(data, shape=shape).points(6)[BAND]
    np.testing.assert_allclose(
        fit(scaled, shape=shape).points(6)[BAND] / goods, expected, atol=1e-4
    )


@pytest.mark.parametrize("goods", [1e-6, 1e8])
def test_the_outcomes_unit_changes_nothing_where_effects_multiply(goods):
    data = history(1_500)
    data["orders"] = np.exp(data["orders"] / 2)
    expected = fit(data, link="log").points(6)[BAND]
    found = fit(data.assign(orders=data["orders"] * goods), link="log").points(6)[BAND]
    np.testing.assert_allclose(found / goods, expected, atol=1e-3)


@pytest.mark.parametrize("method", ["auto", "s"])
def test_a_thousandfold_dose_keeps_alpha_and_scales_lambda(method):
    data = history(2_500)
    first, second = (
        fit(data.assign(dose=data["dose"] * unit), method=method).parameters() for unit in (1, 1e3)
    )
    assert second["alpha"].item() == pytest.approx(first["alpha"].item(), rel=1e-4)
    assert second["lambda"].item() == pytest.approx(1e3 * first["lambda"].item(), rel=1e-4)


@pytest.mark.parametrize("shift", [-50, 1e9])
def test_a_constant_added_to_the_outcome_changes_only_the_baseline(shift):
    data = history(500)
    first, second = (
        fit(data.assign(orders=data["orders"] + more), link="identity").points(5)
        for more in (100, 100 + shift)
    )
    np.testing.assert_allclose(second[BAND], first[BAND], atol=2e-3)
    np.testing.assert_allclose(second["outcome"] - shift, first["outcome"], atol=2e-3)


@pytest.mark.parametrize("reference", [0, 30.5, "current"])
def test_the_reference_moves_the_effect_but_not_the_outcome(reference):
    data = history(500)
    curves, dose = fit(data, reference=reference), reference
    if reference == "current":
        dose = data["dose"].mean()
    assert curves.response([dose])[BAND].abs().to_numpy().max() < 1e-9
    np.testing.assert_allclose(curves.points(5)["outcome"], fit(data).points(5)["outcome"])


DOSES = {
    "even": lambda random, rows: random.uniform(0, 10, rows),
    "two levels": lambda random, rows: random.integers(0, 2, rows),
    "far levels": lambda random, rows: random.choice([0, 1, 1_000], rows),
    "twin levels": lambda random, rows: random.choice([0.3, 0.1 + 0.2, 1], rows),
    "long tail": lambda random, rows: random.lognormal(0, 2.5, rows),
    "mostly none": lambda random, rows: np.maximum(random.normal(-0.5, 1, rows), 0),
    "either sign": lambda random, rows: random.normal(size=rows),
    "narrow": lambda random, rows: 1_000 + random.random(rows),
}
OUTCOMES = {
    "noisy": lambda random, rank: random.normal(rank, 0.3),
    "exact": lambda random, rank: 3 + 2 * rank,
    "counts": lambda random, rank: random.poisson(3 * np.exp(-2 * rank)),
    "all or nothing": lambda random, rank: 1 * (rank > 0.5),
    "rare": lambda random, rank: (random.random(len(rank)) < 0.05) * random.lognormal(4 + rank),
}


@settings(max_examples=150)
@given(
    st.sampled_from([12, 40, 250]),
    st.sampled_from(list(DOSES)),
    st.sampled_from(list(OUTCOMES)),
    st.sampled_from(SHAPE_CHOICES),
    st.sampled_from([None, "product"]),
    st.sampled_from(["none", "store"]),
)
@pytest.mark.filterwarnings("error")
def test_awkward_data_gets_a_finite_curve_or_a_short_refusal(
    rows, doses, outcomes, shape, by, unit
):
    random = np.random.default_rng(rows)
    data = history(rows).assign(dose=DOSES[doses](random, rows))
    data["orders"] = OUTCOMES[outcomes](random, data["dose"].rank(pct=True).to_numpy())
    data = data.assign(product=random.choice(["a", "b"], rows), store=random.integers(0, 6, rows))
    data.loc[::5, "traffic"] = np.nan
    try:
        curves = fit(data, shape=shape, by=by, unit=unit)
    except ce.InputError as error:
        findings = [error.finding]
    else:
        findings, points = curves.findings, ce.read_curves(curves.parameters()).points(3)
        assert np.isfinite(points["effect"]).all()
        points = curves.points(5)
        assert (points["low"] <= points["effect"]).all()
        assert (points["effect"] <= points["high"]).all()
    assert all(len(str(finding)) <= 255 for finding in findings)


@pytest.mark.parametrize("seed", range(6))
def test_rounding_does_not_choose_between_steps_that_fit_alike(seed):
    sample = Scenario(500, trend=stepwise)(seed)
    roles = {"outcome": "y", "dose": "dose", "features": sample.features}
    effects = [
        ce.fit_curves(sample.data.eval(f"y = y * {unit}"), **roles).points(5)["effect"] / unit
        for unit in (1, 1 + 3e-13, 1.7)
    ]
    assert np.ptp(effects, axis=0).max() < 1e-6

"""Known curves are found through confounding, and bands mean what they say."""

import numpy as np
import pytest

from benchmarks.curves import accuracy, three_products
from benchmarks.curves.scenarios import SCENARIOS, Scenario
from causal_engine.curves.adjustment import rows
from tests.chance import least_coverage
from tests.curves.helpers import fit, history, saturating, worst_error


@pytest.mark.parametrize(
    "name",
    [
        "Stepwise, 500 rows",
        "40 weak confounders",
        "S-shaped",
        "Inverted U (no such shape)",
        "Five levels",
        "Stepwise varying size",
        "Prices, counts with zeros",
        "60 stores",
    ],
)
def test_the_error_is_under_half_of_the_textbook_recipes(name):
    samples = [SCENARIOS[name](seed) for seed in range(4)]
    errors = [(accuracy.engine_error(s)[0], accuracy.recipe_error(s)) for s in samples]
    ours, recipe = np.mean(errors, axis=0)
    assert ours < 0.5 * recipe


def banded(confounded):
    """Whether bands held the truth, and errors in units of the deviation that the bands claim."""
    doses, covered, scores = np.array([30.0, 60.0, 90.0]), [], []
    truth = saturating(doses) - saturating(15)
    for seed in range(80):
        data = history(400, np.zeros_like, seed=seed)
        if not confounded:
            data["dose"] = np.random.default_rng(100 + seed).uniform(0, 100, len(data))
        data["orders"] += saturating(data["dose"])
        found = fit(data, reference=15).response(doses)
        scores.append(3.92 * (found["effect"] - truth) / (found["high"] - found["low"]))
        covered.append((found["low"] <= truth) & (truth <= found["high"]))
    return np.mean(covered), np.std(scores)


def test_bands_cover_the_truth_under_confounding():
    assert banded(confounded=True)[0] >= 0.93


def test_where_no_feature_moves_the_dose_bands_are_no_wider_than_they_need_be():
    coverage, spread = banded(confounded=False)
    assert coverage >= 0.92
    assert spread > 0.75


def test_intervals_of_parameters_cover_the_truth():
    covered = []
    for seed in range(60):
        row = fit(history(600, noise=0.1, seed=seed), shape="michaelis_menten").parameters().iloc[0]
        truths = {"alpha": 3, "lambda": 30}
        covered += [row[f"{k}_low"] < value < row[f"{k}_high"] for k, value in truths.items()]
    assert np.mean(covered) >= least_coverage(len(covered))


def test_a_dose_that_does_nothing_gets_a_band_around_zero():
    points = fit(history(curve=np.zeros_like)).points(9)
    assert (points["low"] <= 0).all()
    assert (points["high"] >= 0).all()
    assert points["effect"].abs().max() < 0.1


def test_the_curve_is_the_average_effect_not_the_effect_on_an_average_row():
    data = history(6_000, np.zeros_like)
    size = np.where(data["season"] > 0.7, 3.0, 0.5)
    curves = fit(data.assign(orders=data["orders"] + size * saturating(data["dose"])))
    assert worst_error(curves, lambda dose: size.mean() * saturating(dose)) < 0.08


def test_effects_that_cancel_out_average_to_nothing():
    data = history(4_000, np.zeros_like)
    size = np.where(data["traffic"] > 0.5, 1.0, -1.0)
    curves = fit(data.assign(orders=data["orders"] + size * saturating(data["dose"])))
    assert worst_error(curves, lambda dose: size.mean() * saturating(dose)) < 0.08


def test_rows_whose_curves_bend_opposite_ways_are_averaged_evenly():
    data = history(4_000, np.zeros_like)
    weekend = data["traffic"] > 0.7

    def weekends(dose):
        return -8 * (dose / 100) ** 2

    def weekdays(dose):
        return 4 * (dose / 100 - 0.5) ** 2

    data["orders"] += np.where(weekend, weekends(data["dose"]), weekdays(data["dose"]))
    share = weekend.mean()
    assert worst_error(fit(data), lambda d: share * weekends(d) + (1 - share) * weekdays(d)) < 0.08


def test_wild_noise_on_both_sides_costs_less_than_it_would_in_least_squares():
    ours, plain = [], []
    for seed in range(20):
        data = history(1_000, np.zeros_like, seed=seed)
        noise = np.random.default_rng(100 + seed).standard_t(2, len(data))
        data["orders"] = data["dose"] / 50 + noise
        row = fit(data, features=[], randomised=True, shape="linear").parameters().loc["all"]
        ours.append(row["alpha"] - 1 / 50)
        plain.append(np.polyfit(data["dose"], data["orders"], 1)[0] - 1 / 50)
    assert np.linalg.norm(ours) < 0.8 * np.linalg.norm(plain)


def test_features_that_matter_only_together_are_adjusted_for():
    data = history(4_000, np.zeros_like)
    both = (data["season"] > 0.45) ^ (data["traffic"] > 0.55)
    data["dose"] += 25 * both
    data["orders"] += 3 * both + saturating(data["dose"])
    assert worst_error(fit(data), saturating, doses=(30, 60, 90)) < 0.06


def test_rules_within_rules_are_adjusted_for_in_few_rows():
    def rules(x):
        inner = np.where(x[:, 0] > 0.3, 2.0, np.where(x[:, 1] > 0.5, 1.0, -0.5))
        return np.where(x[:, 2] > 0.5, inner, np.where(x[:, 3] > 0.7, x[:, 4], x[:, 1] > 0.25))

    samples = map(Scenario(500, np.zeros_like, rules), range(12))
    error, coverage = np.mean([accuracy.engine_error(sample) for sample in samples], axis=0)
    assert error < 0.2
    assert coverage >= 0.9


def test_with_a_few_levels_the_effects_are_those_of_a_regression_on_dummies():
    data = history(3_000, np.zeros_like, noise=0.2)
    data["dose"] = data["dose"] // 25 * 25
    data["orders"] += data["dose"].map({0: 0, 25: 2, 50: 1, 75: 3}) - np.sin(5 * data["traffic"])
    dummies = [data["dose"] == level for level in (25, 50, 75)]
    design = np.column_stack([*dummies, data["season"], np.ones(len(data))])
    expected = np.linalg.lstsq(design, data["orders"])[0][:3]
    found = fit(data).response([25, 37.5, 50, 75])
    np.testing.assert_allclose(found["effect"][[0, 2, 3]], expected, atol=0.02)
    widths = found["high"] - found["low"]
    assert widths[1] > 2 * widths[0], "nothing was seen between the levels"


def test_rare_large_orders_count_in_full():
    random, data = np.random.default_rng(1), history(20_000, np.zeros_like)
    data["orders"] += 20 * (random.random(len(data)) < data["dose"] / 1_000)
    assert worst_error(fit(data), lambda dose: dose / 50) < 0.35


def test_rows_in_blocks_give_the_curve_that_they_give_together(monkeypatch):
    data = history(6_000)
    together = fit(data, reference=20).response([50, 80])
    monkeypatch.setattr(rows, "BLOCK_ROWS", 1_500)
    apart = fit(data, reference=20).response([50, 80])
    width = together["high"] - together["low"]
    assert ((apart["effect"] - together["effect"]).abs() < 0.25 * width).all()
    np.testing.assert_allclose(apart["high"] - apart["low"], width, rtol=0.25)


def test_draws_spread_as_the_band_does_and_are_the_same_on_every_call():
    sample = Scenario(1_000)(0)
    curves = fit(sample.data, outcome="y", features=sample.features)
    doses = np.array([[20.0, 90.0, 150.0]])
    draws, (low, high) = curves.draws(doses)[0], curves.band(doses)
    np.testing.assert_allclose(draws.mean(axis=0), curves.effect(doses)[0])
    nearer = np.minimum(high - curves.effect(doses), curves.effect(doses) - low)
    np.testing.assert_allclose(1.96 * draws.std(axis=0), nearer[0], rtol=0.2)
    np.testing.assert_allclose(curves.draws(doses[:, 1:2])[0, :, 0], draws[:, 1])


@pytest.mark.parametrize(("method", "alphas", "lost"), [("auto", 0.07, 3e-4), ("s", 0.1, 1e-3)])
def test_three_products_get_their_alphas_and_nearly_the_best_plan(method, alphas, lost):
    curves = three_products.fit(three_products.simulate(0), method)
    np.testing.assert_allclose(curves.parameters()["alpha"], [2, 0.5, 4], rtol=alphas)
    assert three_products.orders_lost(curves) < lost


def test_a_cut_off_on_a_score_does_not_stay_confounded():
    scored = Scenario(4_000, trend=lambda x: 1.5 * (2 * x[:, 1] - x[:, 2] + x[:, 3] > 1.2))
    error, coverage = np.mean([accuracy.engine_error(scored(seed)) for seed in range(8)], axis=0)
    assert error < 0.12
    assert coverage >= 0.9


def test_tiers_of_a_product_do_not_stay_confounded():
    samples = map(SCENARIOS["Tiers, overdone"], range(6))
    error, coverage = np.mean([accuracy.engine_error(sample) for sample in samples], axis=0)
    assert error < 0.08  # 0.19 with steps in single features alone
    assert coverage >= 0.85


def test_the_band_allows_for_confounding_too_intricate_to_learn():
    samples = map(SCENARIOS["Intricate in eight features"], range(3))
    error, coverage = np.mean([accuracy.engine_error(sample) for sample in samples], axis=0)
    assert error < 0.65  # 0.8 without the sieve
    assert coverage > 0.9

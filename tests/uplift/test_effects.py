"""Average effects against known truths, plain formulas and published values."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import ttest_ind

import causal_engine as ce
from benchmarks.uplift.simulations import Simulation, hidden_motives, limit_by_plan, points_card
from tests.chance import least_coverage
from tests.uplift.trials import as_yes_no, confounded, error, fit, holds, trial

SLOPED = trial(4_000, lambda d: 1 + d.a, confounded, lambda d: 10 + 2 * d.a + d.b**2).assign(
    side=lambda d: np.where(d.a > 0, "high", "low")
)


@pytest.fixture(scope="module")
def sloped():
    return fit(SLOPED)


def test_confounding_is_removed_and_the_raw_difference_shown(sloped):
    line, means = sloped.effects().loc[1], SLOPED.groupby("t").y.mean()
    assert holds(line, SLOPED.truth.mean())
    assert line.se < 0.06
    assert line.raw == pytest.approx(means[1] - means[0])
    assert line.raw > 3
    assert line.baseline == pytest.approx(SLOPED.base.mean(), abs=0.1)
    assert line.lift == pytest.approx(line.effect / line.baseline)


def test_the_effect_on_the_treated_is_about_them(sloped):
    line, treated = sloped.effects("treated").loc[1], SLOPED[SLOPED.t == 1]
    assert holds(line, treated.truth.mean())
    assert line.low > sloped.effects().high[1]
    assert line.rows == len(treated)


def test_subgroups_need_not_be_features(sloped):
    table = sloped.effects(by="side").loc[1]
    for side, truth in SLOPED.groupby("side").truth.mean().items():
        assert table.effect[side] == pytest.approx(truth, abs=3 * table.se[side])
    assert table.rows.sum() == len(SLOPED)


def test_a_number_is_cut_into_bands_that_say_what_they_hold(sloped):
    table = sloped.effects(by="a").loc[1]
    assert table.effect.is_monotonic_increasing
    cut = float(table.index[0].removeprefix("up to "))
    assert table.rows.iloc[0] == (SLOPED.a <= cut).sum()


@pytest.mark.parametrize("by", ["y", "t", "nothing"])
def test_an_impossible_subgroup_column_is_named(sloped, by):
    with pytest.raises(ce.InputError, match=f"'{by}'"):
        sloped.effects(by=by)


def test_a_group_too_small_to_measure_gets_a_note_and_blanks_a_group():
    data = trial(300).assign(shop=["tiny"] * 3 + [None] * 97 + ["main"] * 200)
    table = fit(data, randomised=True).effects(by="shop").loc[1]
    assert table.rows.to_dict() == {"main": 200, "tiny": 3, "(blank)": 97}
    assert table.effect.isna().tolist() == [False, True, False]
    assert "Too few" in table.note["tiny"]


def test_the_scores_average_to_the_effect(sloped):
    assert sloped.scores()[1].mean() == pytest.approx(sloped.effects().effect[1])


def test_editing_a_result_does_not_change_the_next(sloped):
    table = sloped.effects()
    table["effect"] = 0.0
    assert sloped.effects().effect[1] > 0.5


def test_without_features_it_is_welchs_interval():
    data = trial(3_000, chance=0.2)
    line = fit(data, features=[], randomised=True).effects().loc[1]
    welch = ttest_ind(data.y[data.t == 1], data.y[data.t == 0], equal_var=False)
    assert (line.low, line.high) == pytest.approx(tuple(welch.confidence_interval()), abs=0.003)


def test_a_lopsided_split_with_rare_conversions():
    model = fit(as_yes_no(trial(20_000, 0.03, 0.9, base=0.05)))
    assert holds(model.effects().loc[1], 0.03)
    assert model.effects().se[1] < 0.006
    assert error(model.uplift(), 0.03) < 0.01


def test_each_of_several_confounded_arms_is_set_against_the_control():
    data, rng = trial(3_000), np.random.default_rng(1)
    keenness = np.column_stack([0 * data.a, 0.7 * data.a, -0.7 * data.c])
    arm = (keenness + rng.gumbel(size=keenness.shape)).argmax(axis=1)
    truth = pd.DataFrame({"coupon": 1 + data.b, "gift": -2.0 + 0 * data.b})
    data["t"] = np.array(["control", *truth])[arm]
    data["y"] = (
        data.base + np.choose(arm, [0, truth.coupon, truth.gift]) + rng.normal(size=len(arm))
    )
    model = fit(data)
    assert (model.control, model.arms) == ("control", ("coupon", "gift"))
    for name in truth:
        assert model.effects().effect[name] == pytest.approx(truth[name].mean(), abs=0.15)
        assert error(model.uplift()[name], truth[name]) < 0.2


def test_skewed_revenue_that_is_mostly_zero_stays_steady():
    data, rng = (
        trial(12_000, base=lambda d: 2 * np.exp(0.4 * d.a), effect=lambda d: np.exp(0.4 * d.a)),
        np.random.default_rng(3),
    )
    orders = (rng.random(len(data)) < 0.02) * rng.lognormal(-0.5, 1, len(data)) / 0.02
    data["y"] = orders * (data.base + data.t * data.truth)
    model, sides = fit(data), data.groupby("t").y
    assert holds(model.effects().loc[1], data.truth.mean())
    assert model.effects().se[1] < 1.05 * np.sqrt((sides.var() / sides.size()).sum())
    assert model.expected().min().min() >= 0


def test_an_amount_is_split_at_the_threshold():
    data = trial(600)
    data["t"] = 10 * data.t + 5 * expit(data.b)
    assert holds(fit(data, threshold=7).effects().loc["above 7"], 2)


def test_repeated_units_are_counted_once():
    once = trial(400, chance=confounded).rename_axis("who").reset_index()
    model = fit(once.loc[once.index.repeat(10)], unit="who")
    assert model.effects().se[1] == pytest.approx(fit(once).effects().se[1], rel=0.25)
    assert (model.uplift()[1].groupby(level=0).nunique() == 1).all()  # a unit has one fold
    assert error(model.uplift(), 2) < 0.3


def test_intervals_hold_about_nineteen_times_in_twenty():
    lines = [
        fit(trial(150, chance=0.15, seed=seed), ["a"], randomised=True, learner="auto")
        .effects()
        .loc[1]
        for seed in range(60)
    ]
    assert np.mean([holds(line, 2) for line in lines]) >= least_coverage(60)
    assert np.mean([line.se for line in lines]) == pytest.approx(
        np.std([line.effect for line in lines]), rel=0.25
    )


def test_the_interval_allows_for_confounding_that_both_models_miss():
    case = Simulation(hidden_motives, 100_000).draw(1_000)  # plain AIPW is 11 standard errors out
    assert holds(fit(case.data, case.features).effects().loc[1], case.truth.mean())


@pytest.mark.parametrize(
    ("tier", "bias"),
    [
        (lambda d: np.digitize(d.a + 0.7 * d.b, [-0.8, 0.2, 1.2]), 0.07),
        (lambda d: 2 * (np.exp(d.a) * (3 + d.b) > 4), 0.07),
        (lambda d: 2 * (d.a > np.sin(3 * d.b)), 0.25),  # no conic follows it; AIPW alone has 0.4
    ],
)
def test_tiers_that_decide_the_offer_and_the_outcome_do_not_stay_confounded(tier, bias):
    lines = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        data = pd.DataFrame(rng.normal(size=(5_000, 3)), columns=["a", "b", "c"])
        data["t"] = 1 * (rng.random(5_000) < 0.15 + 0.23 * tier(data))
        data["y"] = 2 * tier(data) + 0.5 * data.a + data.t + rng.normal(size=5_000)
        lines.append(fit(data, ["a", "b", "c"]).effects().loc[1])
    assert np.mean([holds(line, 1) for line in lines]) >= least_coverage(4)
    assert abs(np.mean([line.effect for line in lines]) - 1) < bias


@pytest.mark.parametrize("rule", [points_card, limit_by_plan])
def test_a_rule_over_numbers_and_labels_does_not_stay_confounded(rule):
    cases = map(Simulation(rule, 3_000).draw, range(12))
    errors = [
        ((line := fit(case.data, case.features).effects().loc[1]).effect - case.truth.mean())
        / line.se
        for case in cases
    ]
    assert abs(np.mean(errors)) < 0.8  # in standard errors; its own is 0.3


def test_an_average_effect_fits_no_per_row_model(monkeypatch):
    monkeypatch.setattr("causal_engine.uplift.model.learn_effect", None)
    model = fit(trial(300))
    assert holds(model.effects().loc[1], 2)
    with pytest.raises(TypeError):
        model.uplift()


@pytest.mark.parametrize(
    ("outcome", "references"), [("visit", [0.0766, 0.0452]), ("spend", [0.770, 0.424])]
)
def test_hillstrom_gives_its_reference_effects(public_data, outcome, references):
    data = pd.read_csv(public_data / "hillstrom.csv")
    model = ce.fit_uplift(
        data, outcome=outcome, treatment="segment", control="No E-Mail", features=data.columns[:8]
    )
    effects = model.effects()
    assert ((effects.effect - references).abs() < effects.se / 2).all()
    assert model.uplift().notna().all().all()


def test_the_401k_interval_overlaps_the_published_estimates(public_data):
    data = pd.read_csv(public_data / "pension_401k.csv")
    line = (
        ce.fit_uplift(data, outcome="net_tfa", treatment="e401", features=data.columns[2:])
        .effects()
        .loc[1]
    )
    assert line.low < 9_000
    assert line.high > 8_000
    assert line.high - line.low < 6_000


@pytest.mark.parametrize("seed", [0, 1, 4])
def test_lalondes_treated_against_cps_give_the_experiments_answer(public_data, seed):
    trained, others = (pd.read_csv(public_data / f"{name}_mixtape.csv") for name in ("nsw", "cps"))
    data = pd.concat([trained[trained.treat == 1], others])
    model = ce.fit_uplift(
        data, outcome="re78", treatment="treat", features=data.columns[2:-1], seed=seed
    )
    line = model.effects("treated").loc[1]
    assert holds(line, 1_794)
    assert line.high - line.low < 6_000
    assert "comparable" in model.effects().note[1]

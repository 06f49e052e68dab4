"""What must not change a result, and what must not reach a held-out score."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

from causal_engine.progress import silent
from causal_engine.study import prepare_arms
from causal_engine.uplift.nuisance import fit_outcomes
from causal_engine.uplift.sample import draw_sample
from tests.uplift.trials import FEATURES, confounded, error, fit, holds, trial, two_groups

DATA = trial(1_200, lambda d: two_groups(d) / 2 + np.sin(2 * d.c), confounded)


@pytest.fixture(scope="module")
def model():
    return fit(DATA)


def answers(model):
    return pd.concat([model.uplift(), *model.interval(), model.uplift(DATA)], axis=1).sort_index()


def test_the_order_of_rows_changes_nothing(model):
    shuffled = fit(DATA.sample(frac=1, random_state=1))
    assert answers(shuffled).equals(answers(model))
    for report in ("effects", "validation", "gains", "segments", "drivers"):
        assert getattr(shuffled, report)().equals(getattr(model, report)())


@pytest.mark.parametrize("rows", [1_200, 10_500])  # only larger fits give each fold a thread
def test_the_number_of_threads_changes_nothing(rows, monkeypatch):
    data, found = trial(rows, lambda d: two_groups(d) / 2 + np.sin(2 * d.c), confounded), []
    for threads in "13":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        found.append(answers(fit(data)))
    assert found[0].equals(found[1])


@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e9, 0), (1.8, 1e5)])
def test_the_unit_of_the_outcome_only_scales_the_result(model, scale, shift):
    other = fit(DATA.assign(y=DATA.y * scale + shift))
    assert answers(other).to_numpy() / scale == pytest.approx(answers(model).to_numpy(), abs=1e-5)


def test_the_unit_of_a_feature_changes_nothing(model):
    other = fit(DATA.assign(a=DATA.a * 1e4, b=DATA.b / 100))
    assert error(other.uplift(), model.uplift()[1]) < 0.02


def test_another_seed_deals_other_folds(model):
    assert 0 < error(fit(DATA, seed=1).uplift(), model.uplift()[1]) < 0.4


def test_no_outcome_of_a_fold_touches_its_predictions():
    sample = draw_sample(prepare_arms(DATA, outcome="y", treatment="t", features=FEATURES), 0)
    spoilt = replace(sample, y=np.where(sample.folds.of == 0, sample.y[::-1], sample.y))
    # The last gap is the stack's, whose few weights rest on models of the other folds.
    before, after = (
        fit_outcomes(one, silent, borders=True).gaps[0][:, :-1] for one in (sample, spoilt)
    )
    own = sample.folds.of == 0
    assert np.array_equal(before[own], after[own])
    assert not np.allclose(before[~own], after[~own])


def test_a_placebo_among_duplicates_is_zero():
    data = trial(9_000, effect=0.0).round(0).assign(y=lambda d: d.y > 1)
    model = fit(data)
    assert holds(model.effects().loc[1], 0)
    assert holds(model.robustness().iloc[0], 0)


def test_skipped_rows_keep_their_place():
    data = trial(300).set_axis([f"row {k}" for k in range(300)])
    data.loc["row 7", "y"] = np.nan
    model = fit(data, randomised=True)
    for table in (model.uplift(), model.interval()[0], model.expected(), model.scores()):
        assert table.index.equals(data.index)
        assert table.index[table.isna().any(axis=1)].tolist() == ["row 7"]
    assert model.notes().astype(bool).sum() == 1
    assert model.uplift(data).notna().all().all()
    assert model.uplift(data[:0]).shape == (0, 1)


def test_text_and_blank_features_carry_effects():
    data = trial(1_500, lambda d: 2.0 * (d.b > 0.5) - 2.0 * (d.c > 1))
    data = data.assign(b=np.where(data.b > 0.5, "gold", np.where(data.b > -0.5, "silver", "tin")))
    data["c"] = data.c.where(data.c <= 1)
    assert error(fit(data, randomised=True).uplift(), data.truth) < 0.25


def test_a_large_study_is_as_sound_as_a_small_one():
    data = trial(
        70_000,
        lambda d: two_groups(d) / 4 + 0.2 * d.c,
        confounded,
        lambda d: np.abs(d.a) + d.a * d.b,
    )
    model = fit(data)
    assert error(model.uplift(), data.truth) < 0.05
    assert model.effects().effect[1] == pytest.approx(data.truth.mean(), abs=0.03)


def test_curved_confounding_leaves_no_bias_in_a_large_study():
    def wave(data):
        return np.sin(np.pi * ndtr(data.a) * ndtr(data.b))

    data = trial(100_000, 1.0, lambda d: wave(d).clip(0.1, 0.9), lambda d: 3 * wave(d) + d.c**2)
    assert holds(fit(data).effects().loc[1], 1)


def test_progress_rises_to_one_and_can_cancel():
    seen = []
    fit(trial(200), progress=lambda stage, done: seen.append(done))
    assert np.diff(seen).min() > -1e-12
    assert (seen[0], seen[-1]) == (0, 1)

    def cancel(stage, done):
        if done > 0.3:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        fit(trial(200), progress=cancel)


def test_worker_threads_print_nothing(monkeypatch, capfd):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    fit(trial(300).assign(c=lambda d: np.where(d.c > 0, "up", "down")), learner="s")
    assert capfd.readouterr() == ("", "")

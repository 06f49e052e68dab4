"""Copied rows, a confounder that is often blank, and a feature made from the outcome."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import causal_engine as ce
from causal_engine.study import prepare_arms, prepare_doses
from tests.weekly.weeks import DECAY, effect, fit, spending, stacked

NAMES = {"outcome": "y", "treatment": "t"}


def targeted(blank=0.0, known_then=True, count=3000):
    """Older customers spend more and got the offer more often. It adds 3."""
    random = np.random.default_rng(0)
    age, lost = random.integers(18, 80, count), random.random(count) < blank
    t = random.random(count) < expit(np.where(lost & (not known_then), 0, (age - 50) / 18))
    y = 30 + 0.5 * age + 3 * t + random.normal(0, 6, count)
    return pd.DataFrame({"age": np.where(lost, np.nan, age), "t": t, "y": y.round(2)})


def test_rows_that_lost_a_confounder_do_not_bias_the_effect():
    model = ce.fit_uplift(targeted(0.2), **NAMES, features="age")
    assert model.effects().effect.iloc[0] == pytest.approx(3, abs=0.6)
    assert "blank_feature" in [finding.code for finding in model.findings]


@pytest.mark.parametrize(("blank", "known_then"), [(0.02, True), (0.2, False)])
def test_blanks_that_are_few_or_that_nobody_could_see_past_are_kept(blank, known_then):
    assert len(prepare_arms(targeted(blank, known_then), **NAMES, features="age").y) == 3000


def test_an_export_that_was_pasted_twice_is_asked_about():
    data = pd.concat([targeted(), targeted()[:1500]])
    with pytest.raises(ce.InputError, match="exact copies"):
        prepare_arms(data, **NAMES, features="age")
    assert len(prepare_arms(data, **NAMES, features="age", unit="none").y) == 4500


def test_overlapping_exports_of_weeks_give_the_curve_of_one():
    data = spending(DECAY)
    assert effect(fit(pd.concat([data, data[100:]], ignore_index=True))).equals(effect(fit(data)))


def test_a_feature_worked_out_from_the_outcome_is_refused():
    data = targeted().eval("margin = 0.3 * y").round(2)
    with pytest.raises(ce.InputError, match="'margin' is worked out from 'y'"):
        prepare_arms(data, **NAMES, features=["age", "margin"])
    with pytest.raises(ce.InputError, match="'revenue' is worked out from 'y'"):
        prepare_doses(data.eval("revenue = age * y"), outcome="y", dose="age", features="revenue")


@pytest.mark.parametrize(("column", "options"), [("Item", {}), ("Store", {"unit": "Store"})])
def test_a_product_or_store_that_adds_up_the_others_is_no_data(column, options):
    parts = {name: spending(seed=seed, count=60) for seed, name in enumerate("abc")}
    whole = parts["a"].assign(**{h: sum(p[h] for p in parts.values()) for h in ("Dose", "Sales")})
    padded = stacked(column, **parts, Alle=whole).sample(frac=1, random_state=0)
    assert (
        fit(padded, **options)
        .parameters()
        .equals(fit(stacked(column, **parts), **options).parameters())
    )


def test_outcomes_that_pile_up_at_a_cap_are_no_copies():
    data = targeted().assign(y=lambda rows: rows.y.clip(upper=55))
    assert len(prepare_arms(data, **NAMES, features="age").y) == 3000


@pytest.mark.parametrize("times", [[0], [0.85, 1.15]], ids=["some leave", "some change plan"])
def test_a_fee_that_most_customers_go_on_paying_is_no_leak(times):
    data, random = targeted(), np.random.default_rng(1)
    change = np.where(random.random(len(data)) < 0.15, np.resize(times, len(data)), 1)
    data = data.assign(fee=data.y, y=data.y * change)
    assert len(prepare_arms(data, **NAMES, features=["age", "fee"]).y) == len(data)

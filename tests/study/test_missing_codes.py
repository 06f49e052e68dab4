"""A number that stands for a missing value is never taken for an amount, nor the reverse."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import causal_engine as ce
from causal_engine.study import prepare_arms, prepare_doses
from causal_engine.tables.sentinels import codes_in

COUNT = 2000
FEW = np.arange(COUNT) % 50 == 7


def trial():
    random = np.random.default_rng(0)
    age, t = random.integers(20, 70, COUNT), random.integers(0, 2, COUNT)
    y = 20 + age / 5 + 2 * t + random.normal(size=COUNT)
    return pd.DataFrame({"age": age, "t": t, "y": y.round(2), "dose": random.random(COUNT) + 2})


def arms_of(data, **options):
    return prepare_arms(data, outcome="y", treatment="t", features="age", **options)


def with_code(data, column, code, rows=FEW):
    return data.assign(**{column: data[column].mask(rows, code)})


@pytest.mark.parametrize("code", [-999, -1, -9, -99.9, 999, 9999, 32767, 99999.99])
@pytest.mark.parametrize("column", ["y", "dose", "age"])
def test_a_few_codes_are_read_as_blanks_are(column, code):
    coded, blank = (
        prepare_doses(with_code(data, column, value), outcome="y", dose="dose", features="age")
        for data, value in ((trial().eval("age = age / 3"), v) for v in (code, np.nan))
    )
    assert np.array_equal(coded.rows, blank.rows)
    assert np.array_equal(coded.x, blank.x, equal_nan=True)
    assert [(f.code, f.column) for f in coded.findings] == [("missing_code", column)]


def test_the_effect_is_right_beside_codes():
    data = with_code(trial(), "y", -999)
    model = ce.fit_uplift(data, outcome="y", treatment="t", features="age")
    assert model.effects().effect.iloc[0] == pytest.approx(2, abs=0.15)


@pytest.mark.parametrize(
    ("outcome", "code", "rows"),
    [
        ("y", -999, "age < 28"),
        ("y", -999, "age < 24 and t == 1"),
        ("y", 99, "age == 30"),
        ("y", 500, "age == 30"),
        ("y", -5, "age == 30"),
        ("(y > 30) * 1", 9, "age == 30"),
        ("(y > 30) * 1", -1, "age == 30"),
        ("age % 6", -1, "age < 24"),
    ],
)
def test_codes_that_are_many_lopsided_or_doubtful_are_asked_about(outcome, code, rows):
    data = trial().eval(f"y = {outcome}")
    data = with_code(data, "y", code, data.eval(rows))
    with pytest.raises(ce.InputError, match=r"'y' is .* code for a missing value"):
        arms_of(data)
    assert len(arms_of(data, blanks="unknown").y) == np.sum(data.y != code)
    assert len(arms_of(data, amounts="y").y) == COUNT


def test_a_code_is_judged_beside_its_own_product():
    data = trial().assign(item=np.arange(COUNT) // 1000, y=lambda d: d.y * 400**d.item)
    data = with_code(data, "y", 9999, FEW & (data.item == 0))
    data.loc[1500:1503, "y"] = 9999
    study = prepare_doses(data, outcome="y", dose="dose", features="age", by="item")
    assert np.bincount(study.item).tolist() == [980, 1000]


@pytest.mark.parametrize(
    "outcome",
    ["999 * (y > 31)", "(y > 31) * y - t", "333 * (age % 4)", "(y > 31) * (49 + 950 * (age > 60))"],
)
def test_prices_and_costs_that_look_like_codes_are_amounts(outcome):
    assert len(arms_of(trial().eval(f"y = {outcome}")).y) == COUNT


def test_rows_scored_later_have_their_codes_read_as_blanks():
    new = pd.DataFrame({"age": [30, -999, -1, 999, 99.5]})
    for data in (trial(), with_code(trial(), "age", -1)):
        x = arms_of(data).features.encode(new)[0]
        assert np.isnan(x[:, 0]).tolist() == [False, True, True, True, False]


@pytest.mark.parametrize("dummy", ["1900-01-01", "1970-01-01", "9999-12-31"])
def test_a_dummy_date_is_a_blank(dummy):
    days = pd.Series(pd.date_range("2021-01-01", periods=COUNT).strftime("%Y-%m-%d"))
    study = arms_of(trial().assign(age=days.mask(FEW, dummy)))
    assert np.array_equal(np.isnan(study.x[:, 0]), FEW[study.rows])


def test_a_price_of_zero_with_usual_sales_was_not_recorded():
    data = trial().eval("y = 30 * y / dose ** 2")
    study = prepare_doses(with_code(data, "dose", 0), outcome="y", dose="dose", features="age")
    assert len(study.y) == COUNT - FEW.sum()


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from([30, 300, 3000]), st.floats(0.5, 2000))
def test_ordinary_amounts_and_counts_hold_no_code(seed, count, size):
    random = np.random.default_rng(seed)
    for values in (
        random.poisson(size, count),
        random.normal(size, size / 2, count).round(),
        (size * random.lognormal(0, 1, count)).round() * (random.random(count) < 0.5),
    ):
        assert not codes_in(1.0 * values, piles=True).sure


def test_free_delivery_is_a_price_of_zero():
    data = trial().assign(dose=np.resize([0, 3.99, 4.99, 5.99], COUNT))
    data["y"] *= 1 - 0.04 * data["dose"]
    assert len(prepare_doses(data, outcome="y", dose="dose", features="age").y) == COUNT


def test_the_weeks_between_flights_are_not_taken_for_unrecorded_prices():
    random = np.random.default_rng(154)  # By chance, its larger spends sell a little less.
    on = random.random(100) < 0.5
    dose, y = on * random.uniform(900, 1100, 100), 500 + 50 * on + random.normal(0, 20, 100)
    data = pd.DataFrame({"dose": dose, "y": y})
    assert len(prepare_doses(data, outcome="y", dose="dose", features=(), time="none").y) == 100

"""Ordinary tables of offers that lead to a wrong number, through every way in."""

import numpy as np
import pandas as pd
import pytest

from causal_engine import InputError

STUDY = {"outcome": "y", "treatment": "t", "features": ["a", "b"]}


def trial(count=1000, share=0.5, effect=2.0, seed=0):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, count))
    t = (rng.random(count) < share).astype(int)
    lift = effect(a) if callable(effect) else effect
    return pd.DataFrame({"a": a, "b": b, "t": t, "y": a + b + lift * t + rng.normal(size=count)})


def holds(answer, truth, within):
    row = answer.table.iloc[0]
    assert row.effect == pytest.approx(truth, abs=within)
    assert row.low < row.effect < row.high
    return row


def test_labels_that_leave_the_control_open_are_asked_about(ask):
    data = trial().assign(t=lambda d: d.t.map({1: "Coupon", 0: "No coupon"}))
    with pytest.raises(InputError, match=r"control.*'No coupon'"):
        ask("effect", data=data, **STUDY)
    row = holds(ask("effect", data=data, **STUDY, control="no coupon"), 2, 0.2)
    assert (row.arm, row.control) == ("Coupon", "No coupon")


def test_spellings_of_one_arm_are_one_arm(ask):
    data = trial()
    data["t"] = np.where(data.t, "Coupon", np.where(data.index % 2, "control ", "Control"))
    answer = ask("effect", data=data, **STUDY)
    assert len(answer.table) == 1
    holds(answer, 2, 0.2)


def test_a_lopsided_split_with_rare_conversions(ask):
    data = trial(20_000, share=0.9)
    data["y"] = (np.random.default_rng(1).random(len(data)) < 0.05 + 0.03 * data.t).astype(int)
    holds(ask("effect", data=data, **STUDY), 0.03, 0.012)
    assert ask("uplift", data=data, **STUDY).table.iloc[:, 0].mean() == pytest.approx(
        0.03, abs=0.012
    )


def test_rows_to_score_are_matched_by_header(ask):
    data = trial(effect=lambda a: 2 * a)
    rows = data[["a", "b"]].head(20)
    plain = ask("uplift", data=data, **STUDY, rows=rows).table
    mixed = ask("uplift", data=data, **STUDY, rows=rows.assign(z=1)[["z", "b", "a"]]).table
    pd.testing.assert_frame_equal(plain, mixed)
    assert np.corrcoef(plain["uplift:1"], rows.a)[0, 1] > 0.95
    with pytest.raises(InputError, match="no column 'b'"):
        ask("uplift", data=data, **STUDY, rows=rows[["a"]])


def test_any_header_works_and_duplicates_are_named(ask):
    data = trial().set_axis(["Visits, 30d", "年齢", "Offer {A}", "Spend [EUR]"], axis=1)
    study = {"outcome": "Spend [EUR]", "treatment": "Offer {A}"}
    holds(ask("effect", data=data, **study, features=["Visits, 30d", "年齢"]), 2, 0.2)
    with pytest.raises(InputError, match="2 columns are headed 'a'"):
        ask("effect", data=trial()[["a", "a", "b", "t", "y"]], **STUDY)


def test_rows_with_a_blank_feature_are_kept(ask):
    data = trial()
    data.loc[::33, "a"] = np.nan
    assert holds(ask("effect", data=data, **STUDY), 2, 0.2).rows == 1000
    assert ask("uplift", data=data, **STUDY).table["uplift:1"].notna().all()


def test_a_few_blank_outcomes_are_skipped_counted_and_noted(ask):
    data = trial()
    data.loc[::50, "y"] = np.nan
    blank = data.y.isna()
    answer = ask("uplift", data=data, **STUDY)
    assert answer.table.note[blank].str.contains("blank").all()
    assert answer.table["uplift:1"][~blank].notna().all()
    assert f"{data.t[blank].sum()} in '1'" in answer.said


def test_many_blank_outcomes_are_asked_about(ask):
    data = trial()
    data["y"] = data.y.where(data.y > 0)
    with pytest.raises(InputError, match="zero or unknown"):
        ask("effect", data=data, **STUDY)
    zero = ask("effect", data=data, **STUDY, blanks="zero").table
    assert zero.effect[0] == pytest.approx(
        ask("effect", data=data.fillna(0), **STUDY).table.effect[0]
    )


def test_a_new_category_is_scored_and_noted(ask):
    data = trial().assign(b=lambda d: np.where(d.b > 0, "North", "South"))
    rows = pd.DataFrame({"a": [0.5, 0.5], "b": ["north ", "West"]})
    table = ask("uplift", data=data, **STUDY, rows=rows).table
    assert table["uplift:1"].tolist() == pytest.approx([2, 2], abs=0.6)
    assert table.note.isna().tolist() == [True, False]
    assert "West" in table.note[1]


def test_twelve_treated_rows_give_everyone_the_average(ask):
    data = trial(500, share=0).assign(
        t=lambda d: (d.index < 12).astype(int), y=lambda d: d.y + 2 * d.t
    )
    row = holds(ask("effect", data=data, **STUDY), 2, 0.7)
    assert row.low < 2 < row.high
    assert row.high - row.low > 0.8
    assert ask("uplift", data=data, **STUDY).table["uplift:1"].std() < 0.15


def test_a_treatment_fixed_by_a_feature_is_refused(ask):
    data = trial(effect=0).assign(t=lambda d: (d.a > 0).astype(int))
    with pytest.raises(InputError, match="'a'"):
        ask("effect", data=data, **STUDY)
    assert ask("check", data=data, **STUDY).table.iloc[0][["severity", "column"]].tolist() == [
        "error",
        "a",
    ]


def test_partial_overlap_answers_for_the_comparable_rows(ask):
    data = trial(3000, effect=0)
    data.loc[data.a > 0.5, "t"] = 1
    answer = ask("effect", data=data, **STUDY)
    holds(answer, 0, 0.2)
    assert "comparable" in answer.said
    noted = ask("uplift", data=data, **STUDY).table.note.notna()
    assert noted[data.a > 0.8].mean() > 0.9 > 0.1 > noted[data.a < 0.2].mean()


def test_an_arm_of_one_row_is_named(ask):
    data = trial().assign(t=lambda d: d.t.map({0: "control", 1: "coupon"}))
    data.loc[0, "t"] = "voucher"
    answer = ask("effect", data=data, **STUDY)
    holds(answer, 2, 0.2)
    assert "'voucher'" in answer.said


def test_sixteen_conversions_fall_back_to_the_average(ask):
    data = trial(5000).assign(y=lambda d: (d.index < 16).astype(int))
    uplift = ask("uplift", data=data, **STUDY).table["uplift:1"]
    assert uplift.abs().max() < 0.005
    assert uplift.std() < 0.001


def test_noise_is_no_better_than_random(ask):
    data = trial(2000).assign(y=np.random.default_rng(5).normal(size=2000))
    answer = ask("report", data=data, **STUDY)
    assert not answer.table.beats_random[0]
    assert "no better than random" in answer.said.lower()


def test_the_order_of_rows_changes_nothing(ask):
    data = trial(effect=lambda a: 2 * a)
    shuffled = data.sample(frac=1, random_state=1)
    one = ask("uplift", data=data, **STUDY).table
    two = ask("uplift", data=shuffled, **STUDY).table.set_axis(shuffled.index).sort_index()
    pd.testing.assert_frame_equal(one, two, check_index_type=False)


def test_a_placebo_among_duplicates_is_zero(ask):
    data = trial(8000, effect=0).round({"a": 0, "b": 0}).assign(y=lambda d: (d.y > 1).astype(int))
    row = holds(ask("effect", data=data, **STUDY), 0, 0.02)
    assert row.low < 0 < row.high


def test_repeated_customers_do_not_narrow_the_interval(ask):
    once = trial(400).rename_axis("customer_id").reset_index()
    data = once.loc[once.index.repeat(10)]
    with pytest.raises(InputError, match="unit=customer_id"):
        ask("effect", data=data, **STUDY)
    with pytest.raises(InputError, match="Set unit"):
        ask("effect", data=data.drop(columns="customer_id"), **STUDY)
    clustered = ask("effect", data=data, **STUDY, unit="customer_id").table
    assert clustered.se[0] == pytest.approx(ask("effect", data=once, **STUDY).table.se[0], rel=0.3)


def test_with_churn_those_who_fall_most_come_first(ask):
    data = trial(2000, effect=lambda a: -2.0 * (a > 0))
    gains = ask("uplift", data=data, **STUDY, goal="lower").table
    assert gains["uplift:1"][data.a > 0].mean() < -1.5
    assert ask("report", data=data, **STUDY, goal="lower").table.beats_random[0]
    plan = ask("assign", gains=gains, costs=1, budget=300, value=-1).table
    assert (data.a[plan.offer.notna()] > 0).sum() == 300


def test_a_yes_no_outcome_has_effects_within_one(ask):
    data = trial(600, effect=lambda a: 12 * a).assign(y=lambda d: np.where(d.y > 0, "Yes", "No"))
    table = ask("uplift", data=data, **STUDY).table
    assert table[["uplift:1", "low:1", "high:1"]].abs().max().max() <= 1


def test_a_row_number_in_a_sheet_sorted_by_arm_is_left_out(ask):
    data = trial().sort_values("t").assign(n=range(1000))
    answer = ask("effect", data=data, **STUDY | {"features": ["a", "b", "n"]})
    holds(answer, 2, 0.2)
    assert "'n' looks like an ID" in answer.said


def test_a_feature_recorded_after_the_send(ask):
    data = trial(2000, effect=0)
    data["opened"] = 2 * data.t + np.random.default_rng(1).normal(size=2000)
    data["y"] += data.opened
    study = STUDY | {"features": ["a", "b", "opened"]}
    with pytest.raises(InputError, match="opened"):
        ask("effect", data=data, **study, randomised=True)
    with pytest.raises(InputError, match="opened"):
        ask("effect", data=data, **study, graph="dag { t -> opened -> y; a -> y; b -> y }")
    assert "'opened'" in ask("effect", data=data, **study).said


def test_errors_text_numbers_empty_tails_and_totals(ask):
    clean = trial().round(4).assign(t=lambda d: d.t.map({0: "control", 1: "coupon"}))
    messy = clean.astype(object)
    messy.loc[::7, ["a", "y"]] = messy.loc[::7, ["a", "y"]].astype(str)
    messy.loc[[3, 4, 5], "y"] = ["#N/A", "#SPILL!", ""]
    messy.loc[1000] = ["Total", None, None, clean.y.sum()]
    answer = ask("effect", data=messy.reindex(range(1200)), **STUDY)
    expected = ask("effect", data=clean.drop([3, 4, 5]), **STUDY).table
    assert answer.table.effect[0] == pytest.approx(expected.effect[0])
    assert "is an error in 2 of the rows" in answer.said

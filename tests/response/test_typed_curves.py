"""Curves read from tables, and the what-ifs on them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import causal_engine as ce

PARAMETERS = pd.DataFrame(
    {
        " Item": ["TV", "Radio", "Print", "Post"],
        "Shape": ["Michaelis-Menten", "hill", "spline", ""],
        "ALPHA": [4, "2", None, None],
        "lambda": [100, 50, None, None],
        "hill": [None, 3, None, None],
        "baseline": [10, None, 1, None],
        "max": [400, 300, None, 5],
        "knots": ["", "", "0:0 100:3 200:1", ""],
        "note": "ignored",
    }
)


def test_parameters_give_their_formulas():
    table = ce.read_curves(PARAMETERS).response([100, 100, 100], ["tv ", "RADIO", "Print"])
    assert table["effect"].tolist() == pytest.approx([2, 2 * 8 / 9, 3])
    assert table["outcome"].tolist() == pytest.approx([12, np.nan, 4], nan_ok=True)
    assert table["marginal"].tolist() == pytest.approx([0.01, 6 * 8 / 81 / 100, 0], abs=1e-7)


def test_an_item_without_a_curve_is_left_out_and_said_so():
    curves = ce.read_curves(PARAMETERS)
    assert curves.items == ("TV", "Radio", "Print")
    assert "'Post'" in curves.findings[0].message
    assert (
        "Post" not in ce.allocate(curves, 100, {"Post": {"max": 1}, "TV": {"max": 9}}).table.index
    )


def test_effects_are_measured_from_the_reference_dose():
    table = ce.read_curves(PARAMETERS.assign(reference=100)).response(300, "TV")
    assert table.loc[0, ["effect", "outcome"]].tolist() == [1, 13]


def test_doses_outside_those_observed_are_marked_and_blank_ones_keep_their_row():
    table = ce.read_curves(PARAMETERS).response([400, None, "500", -1], "TV")
    assert table["effect"].isna().tolist() == [False, True, False, True]
    assert [note[:12] for note in table["note"]] == ["", "", "Outside the ", "The curve ha"]


def test_without_an_item_every_item_gets_every_dose():
    table = ce.read_curves(PARAMETERS).response([1, 2])
    assert table[["item", "dose"]].to_numpy().tolist()[1:4] == [
        ["TV", 2],
        ["Radio", 1],
        ["Radio", 2],
    ]


@given(st.integers(0, 10**6))
def test_points_in_any_order_are_joined_by_straight_lines(seed):
    rng = np.random.default_rng(seed)
    points = {
        name: (np.sort(rng.uniform(0, 9, n)), rng.normal(size=n))
        for name, n in enumerate((2, 7, 4))
    }
    frames = [
        pd.DataFrame({"item": name, "dose": x, "effect": y}) for name, (x, y) in points.items()
    ]
    curves = ce.read_curves(pd.concat(frames).sample(frac=1, random_state=seed))
    for name, (x, y) in points.items():
        doses = np.append(rng.uniform(x[0], x[-1], 5), x)
        assert curves.response(doses, name)["effect"].to_numpy() == pytest.approx(
            np.interp(doses, x, y)
        )


def test_past_its_last_point_a_curve_keeps_levelling_off_within_a_wider_band():
    doses = np.linspace(0, 20, 9)
    effect = 100 * doses / (4 + doses)
    points = {"item": "a", "dose": doses, "effect": effect, "low": effect - 1, "high": effect + 1}
    _, _, _, effect, low, high, *_ = ce.read_curves(points).response(200).iloc[0]
    assert effect == pytest.approx(100 * 200 / 204)
    assert low < effect - 10 < effect + 10 < high
    plan = ce.allocate(points, None, {"a": {"max": 500}}, value=100)
    assert plan.table.loc["a", ["dose", "observed"]].tolist() == [
        pytest.approx(196, rel=1e-4),
        False,
    ]


def test_falling_demand_stops_at_zero():
    curves = ce.read_curves({"item": "a", "dose": [1, 2], "outcome": [9, 6]})
    assert curves.response([0, 3, 50])["outcome"].tolist() == [12, 3, 0]


def test_a_table_of_points_reads_back_with_its_bands_and_draws():
    first = pd.DataFrame({"item": "a", "dose": [1, 3], "outcome": [5, 9], "effect": [0, 4]})
    first = first.assign(
        low=[0, 3], high=[0, 5], current=2, **{"draw:1": [0, 3.5], "draw:2": [0, 4.5]}
    )
    points = ce.read_curves(first).points(3, draws=2)
    assert points.iloc[1].tolist() == ["a", 2, 7, 2, 1.5, 2.5, 2, True, 1.75, 2.25]
    pd.testing.assert_frame_equal(ce.read_curves(points).points(3, draws=2), points)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (PARAMETERS.iloc[:0], "no rows"),
        ({"item": ["a"], "size": [1]}, "neither points nor parameters"),
        ({"item": ["a"], "shape": ["wavy"], "alpha": [1]}, "'wavy' is not a shape"),
        ({"item": ["a"], "shape": ["hill"], "alpha": [1], "lambda": [1]}, "above 0 for hill"),
        ({"item": ["a"], "shape": ["exponential"], "alpha": [1], "lambda": [-1]}, "for lambda"),
        ({"item": ["a"], "shape": ["spline"], "knots": ["up"]}, "no usable knots"),
        ({"item": ["a", "A"], "shape": "linear", "alpha": 1}, "more than one row"),
        ({"item": ["a"], "shape": ["linear"], "alpha": ["#DIV/0!"]}, "error in place"),
        ({"item": ["a"], "dose": [1], "effect": [1]}, "too few points for 'a'"),
        ({"item": "a", "dose": [1, 1, 2], "effect": [1, 2, 3]}, "two different effects"),
        ({"item": "a", "dose": [1, 2, 3], "effect": [1, None, 3]}, "A point of 'a'"),
        ({"item": ["a", None, "a"], "dose": [1, 2, 3], "effect": [1, 2, 5]}, "no item in row 1"),
        (None, "no rows"),
    ],
)
def test_a_bad_table_is_named(table, words):
    with pytest.raises(ce.InputError, match=words) as caught:
        ce.read_curves(table)
    assert len(str(caught.value)) <= 255

"""Testing a graph against data: true graphs are left alone, and missing arrows are found."""

import numpy as np
import pandas as pd
import pytest

from causal_engine.graphs import explain, guard
from causal_engine.graphs.independence import MOST_ROWS

# Its one implication for x and y: they are unrelated given w and z.
GRAPH = "{z w} -> {x y}; z -> w"
ENDS = {"treatment": "x", "outcome": "y"}


def chance(log_odds):
    return 1 / (1 + np.exp(-log_odds))


UNRELATED = {
    "linear": lambda z, w, rng: z + w + rng.normal(size=len(z)),
    "curved": lambda z, w, rng: np.sin(2 * z) + z**2 + rng.normal(0, 0.5, len(z)),
    "interacting": lambda z, w, rng: z * w + rng.normal(size=len(z)),
    "stepped": lambda z, w, rng: 2 * (z > 0.3) + rng.normal(size=len(z)),
    "fanning out": lambda z, w, rng: np.exp(z / 2) * rng.normal(size=len(z)),
    "long tailed": lambda z, w, rng: np.exp(z + w / 2 + rng.normal(size=len(z))),
    "counts": lambda z, w, rng: rng.poisson(np.exp(z + w / 2)),
    "rare": lambda z, w, rng: rng.random(len(z)) < chance(z - 3.5),
    "text": lambda z, w, rng: np.where(
        rng.random(len(z)) < chance(z), "north", rng.choice(["east", "west"], len(z))
    ),
}


def simulate(kind, rows, seed):
    rng = np.random.default_rng(seed)
    z, w = rng.normal(size=(2, rows))
    x, y = (UNRELATED[kind](z, w, rng) for _ in "xy")
    return pd.DataFrame({"z": z, "w": w, "x": x, "y": y})


def only_test(data, **options):
    (row,) = explain(GRAPH, **ENDS, data=data, view="tests", **options).itertuples()
    return row


@pytest.mark.parametrize("kind", UNRELATED)
def test_a_true_graph_is_seldom_contradicted(kind):
    p = np.array([only_test(simulate(kind, 500, seed)).p for seed in range(100)])
    # An exact test passes each of these bounds 99.5 times in 100.
    assert np.sum(p < 0.05) <= 11
    assert np.sum(p < 0.01) <= 4
    assert only_test(simulate(kind, MOST_ROWS, 0)).result != "contradicted"


@pytest.mark.parametrize(
    "link", [lambda x: 0.2 * x, lambda x: 0.1 * x**2, lambda x: -0.6 * (x > 0)], ids=range(3)
)
def test_a_missing_arrow_is_found(link):
    for seed in range(10):
        data = simulate("linear", 2000, seed)
        data["y"] += link(data.x)
        assert only_test(data).result == "contradicted"


def test_strength_is_the_partial_correlation_of_normal_data():
    data = simulate("linear", MOST_ROWS, 0)
    data["y"] += 0.75 * data.x
    assert only_test(data).strength == pytest.approx(0.75 / np.hypot(1, 0.75), abs=0.02)


def test_a_difference_between_categories_is_found():
    data = simulate("linear", 2000, 0)
    data["x"] = np.random.default_rng(1).choice(["coupon", "mail", "none"], len(data))
    assert only_test(data).result == "consistent"
    data["y"] += 0.4 * (data.x == "mail")
    assert only_test(data).result == "contradicted"


def test_repeated_customers_count_once():
    p = []
    for seed in range(40):
        data = simulate("linear", 200, seed).rename_axis("customer").reset_index()
        p.append(only_test(pd.concat([data] * 10), unit="customer").p)
    assert np.sum(np.array(p) < 0.05) <= 6


def test_the_order_of_the_rows_changes_nothing_even_where_they_are_sampled():
    data = simulate("counts", 3 * MOST_ROWS, 0).round(1)
    result = only_test(data)
    assert result == only_test(data.sample(frac=1, random_state=0))
    assert result.rows == MOST_ROWS


def test_numbers_as_text_blanks_and_a_total_row_give_the_clean_result():
    data = simulate("linear", 300, 0).round(3)
    messy = data.astype(str)
    messy.loc[300] = ["#N/A", "1", "2", "3"]
    messy.loc[301] = ["Total", "", "9999", "9999"]
    clean, result = only_test(data), only_test(messy.rename(columns=str.upper))
    assert (result.rows, result.p) == (300, pytest.approx(clean.p))


@pytest.mark.parametrize(
    ("change", "note"),
    [
        (lambda data: data.head(20), "30 separate"),
        (lambda data: data.assign(x=1), "does not vary"),
        (lambda data: data.assign(x=data.z > 0), "does not vary"),
        (lambda data: data.assign(z=[f"id{n}" for n in data.index]), "too few rows"),
        (lambda data: data.assign(z=data.z.astype(object).mask(data.index == 5, "oops")), "oops"),
    ],
)
def test_what_cannot_be_tested_is_not_called_consistent(change, note):
    result = only_test(change(simulate("linear", 300, 0)))
    assert result.result == "untested"
    assert note in result.note


def test_a_fit_is_warned_of_a_confounder_that_the_graph_calls_harmless():
    data = simulate("linear", 1000, 0)
    (warning,) = guard("z -> x -> y; w -> {x y}", **ENDS, features=["w"], data=data)
    assert warning.severity == "warning"
    assert "'y' and 'z' unrelated given 'w' and 'x'" in warning.message


def test_a_fit_is_not_warned_of_links_among_its_features():
    data = simulate("linear", 1000, 0)
    data["w"] += data.z
    graph = "{z w} -> {x -> y}"
    assert guard(graph, **ENDS, features=["z", "w"], data=data) == ()
    assert explain(graph, **ENDS, data=data, view="tests").result.tolist() == ["contradicted"]

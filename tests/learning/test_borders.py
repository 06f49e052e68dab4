import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causal_engine.learning.basis import catalogue_for
from causal_engine.learning.borders import search_with_borders
from causal_engine.learning.cells import shared_in_cells
from causal_engine.learning.regression import Regression
from causal_engine.learning.term_search import Pass, search_terms

ROWS = 3_000
X = np.asfortranarray(np.random.default_rng(0).uniform(-1.7, 1.7, (2 * ROWS, 5)))
NOISE = np.random.default_rng(1).normal(0, 0.5, ROWS)
SHAPES = {
    "tiers of a score": np.digitize(X[:, 0] + 0.6 * X[:, 1] - 0.8 * X[:, 2], [-1, 0.2, 1.3]),
    "tiers of a product": np.digitize((X[:, 0] + 2) * (X[:, 1] + 2), [2, 5]),
    "a ratio": (X[:, 0] + 2) / (X[:, 3] + 2) > 1.2,
    "a distance": np.hypot(X[:, 1] - 0.3, X[:, 2]) < 1.2,
}


def fit(search, truth):
    columns = np.asfortranarray(X[:ROWS])
    task = Regression(columns, truth[:ROWS] + NOISE, np.ones(ROWS))
    return search(task, catalogue_for(columns), [Pass(ROWS, 4, 10, 14, more=6)])


@pytest.mark.parametrize("shape", SHAPES)
def test_a_border_is_traced_far_closer_than_by_a_staircase(shape):
    truth = SHAPES[shape] + 0.5 * np.sin(2 * X[:, 4])
    staircase, traced = (
        np.mean((fit(search, truth).predict(X[ROWS:]) - truth[ROWS:]) ** 2)
        for search in (search_terms, search_with_borders)
    )
    assert traced < staircase / 3


def test_no_border_is_found_among_lines_and_boxes():
    truth = X[:, 0] - X[:, 1] + (X[:, 2] > 0.4) * (X[:, 3] < 0)
    assert fit(search_with_borders, truth).terms == fit(search_terms, truth).terms


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(0, 999), st.booleans())
def test_cells_multiply_the_errors_of_every_two_units_in_one(seed, clustered):
    random = np.random.default_rng(seed)
    columns, (a, b) = random.random((90, 2)), random.normal(size=(2, 1, 90))
    units = random.integers(0, 30, 90) if clustered else np.arange(90)
    (found,) = shared_in_cells(columns, [0, 1], a, b, units if clustered else None)
    together = found.cells[:, None] == found.cells
    pairs = together * (units[:, None] != units) / (together.sum(axis=1) - 1).clip(1)
    assert found.mean == pytest.approx(a[0] @ pairs @ b[0] / 90)


def test_unrelated_errors_in_cells_are_standard_normal():
    errors = np.random.default_rng(2).normal(size=(150, 2, 1, 1_000))
    z = [shared_in_cells(X[:1_000], [0, 1], a, b, None)[0].z for a, b in errors]
    assert abs(np.mean(z)) < 0.25
    assert 0.8 < np.std(z) < 1.15

"""A formula refuses what would freeze Excel, and only that."""

import numpy as np
import pandas as pd
import pytest

from causal_engine import InputError
from causal_excel import call
from causal_excel.formulas.memory import Table
from causal_excel.formulas.requests import Request
from causal_excel.formulas.waiting import refuse_long_wait


def is_refused(name, **given):
    tables = {key: Table(v) for key, v in given.items() if isinstance(v, pd.DataFrame)}
    try:
        refuse_long_wait(f"CAUSAL_{name}", Request(given | tables))
    except InputError as error:
        return error.finding.code == "too_long"
    return False


def study(rows, features, arms=2, items=1):
    """Only the table's length and the count of the features matter, so they need not be in it."""
    data = pd.DataFrame({"offer": np.arange(rows) % arms, "item": np.arange(rows) % items})
    return {"data": data, "features": [f"x{k}" for k in range(features)]}


@pytest.mark.parametrize("name", ["CHECK", "EFFECT", "UPLIFT", "REPORT", "CURVES"])
def test_the_most_that_the_first_release_fitted_is_still_fitted(name):
    largest = study(1_000_000, 60, arms=20, items=2_000)
    assert not is_refused(name, **largest, treatment="offer", by="item", view="learners")


def test_beyond_that_the_question_decides():
    wide = study(500_000, 230) | {"treatment": "offer"}
    assert [is_refused(name, **wide) for name in ("CHECK", "EFFECT", "UPLIFT")] == [0, 0, 1]
    assert is_refused("EFFECT", **study(500_000, 200, arms=12), treatment="offer")
    assert not is_refused(
        "EFFECT", **study(500_000, 200, items=5_000), treatment="offer", by="item"
    )


def test_short_histories_may_be_more_than_long_ones():
    assert not is_refused("CURVES", **study(52 * 2_500, 2, items=2_500), by="item")
    assert is_refused("CURVES", **study(365 * 2_500, 2, items=2_500), by="item")


def test_a_frontier_of_many_bursts_is_refused_where_a_steady_one_is_not():
    count = 4_000
    curves = pd.DataFrame({"item": range(count), "shape": "michaelis_menten"})
    asked = {"curves": curves.assign(**{"alpha": 2.0, "lambda": 9.0}), "view": "frontier"}
    assert is_refused("ALLOCATE", **asked, bursts="yes")
    assert not is_refused("ALLOCATE", **asked)
    assert not is_refused("ALLOCATE", **asked | {"view": "plan"}, bursts="yes")


def test_the_cell_names_the_size_and_points_to_run():
    rows = [(float(k % 7), float(k % 3), float(k)) for k in range(9_000)]
    (_, message), *_ = call("CAUSAL_CURVES", [("y", "x", "item"), *rows], "y", "x", "", "item")
    assert "9,000 items" in message
    assert "Use Run" in message

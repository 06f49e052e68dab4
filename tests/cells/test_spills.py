import gc
import math

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from causal_excel.cells import to_cells


def test_cells_are_plain_python_values():
    frame = pd.DataFrame(
        {
            "n": np.array([1, 2], dtype=np.int32),
            "x": np.array([0.5, np.inf], dtype=np.float32),
            "flag": [np.True_, np.False_],
            "count": pd.array([3, None], dtype="Int64"),
            "arm": pd.Categorical(["a", None]),
            "mixed": pd.Series([1, True], dtype=object),
            "day": pd.to_datetime(["2024-01-31", None]),
            np.int64(7): [12345678901234567, 1],
        }
    )
    expected = [
        ["n", "x", "flag", "count", "arm", "mixed", "day", 7],
        [1, 0.5, True, 3, "a", 1, "2024-01-31", "12345678901234567"],
        [2, "", False, "", "", True, "", 1],
    ]
    assert repr(to_cells(frame)) == repr(expected)
    assert gc.isenabled()


def test_long_text_is_cut_to_what_excel_takes():
    cells = to_cells(pd.DataFrame({"h" * 300: ["a" * 255, "a" * 256, "😀" * 200]}))
    assert cells == [["h" * 252 + "..."], ["a" * 255], ["a" * 252 + "..."], ["😀" * 126 + "..."]]


@given(st.lists(st.one_of(st.none(), st.floats(), st.integers(), st.text(), st.datetimes())))
def test_any_column_gives_cells_that_excel_takes(values):
    cells = [cell for (cell,) in to_cells(pd.DataFrame({"x": pd.Series(values, dtype=object)}))]
    assert len(cells) == len(values) + 1
    assert all(type(cell) is str or math.isfinite(cell) for cell in cells)

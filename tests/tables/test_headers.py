import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from causal_engine import InputError
from causal_engine.tables.headers import find_column, has_column, split_names
from causal_engine.tables.places import SOURCE, Source, name_cells


def table(*headers):
    return pd.DataFrame([range(len(headers))], columns=list(headers))


@pytest.mark.parametrize(
    ("header", "typed"),
    [
        ("Spend [EUR]", "spend [eur]"),
        (" Visits,\n30d ", "Visits, 30d"),
        ("\ufeffoffer\xa0", "Offer"),
        ("Größe", "GRÖSSE"),
        ("re\u0301gion", "région"),
        ("売上（円）", "売上(円)"),
        ("Unit Price", "unit_price"),
        (2024.0, "2024"),
    ],
)
def test_a_header_is_found_however_it_is_typed(header, typed):
    assert find_column(table("other", header), typed, "outcome").name == header


def test_an_exact_header_wins_over_one_in_another_case():
    assert find_column(table("x", "X"), "X", "outcome").tolist() == [1]


def test_a_duplicate_header_is_named_only_when_it_is_used():
    frame = table("spend", "Spend ", "offer")
    assert find_column(frame, "offer", "treatment").tolist() == [2]
    with pytest.raises(InputError, match="2 columns are headed 'SPEND'"):
        find_column(frame, "SPEND", "outcome")


def test_a_missing_header_gets_the_nearest_as_a_suggestion():
    assert not has_column(table("revenue"), "revenu")
    with pytest.raises(InputError, match=r"'revenu' \(the outcome\).*Did you mean 'revenue'"):
        find_column(table("age", "revenue"), "revenu", "outcome")


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("age,visits,30d, region,", ["age", "Visits, 30d", "region"]),
        ("Visits, age", ["Visits", "age"]),
        ("age; Visits, 30d", ["age", "Visits, 30d"]),
        (" ", []),
    ],
)
def test_a_list_of_names_may_hold_a_header_with_commas(text, names):
    assert split_names(text, table("age", "Visits", "Visits, 30d", "region")) == names


@given(st.lists(st.text(), max_size=8), st.text())
def test_any_name_gives_a_column_or_a_message_that_fits_a_cell(headers, name):
    try:
        fits = find_column(table(*headers), name, "treatment").name in headers
    except InputError as error:
        fits = len(str(error)) <= 255
    assert fits


def test_cells_keep_their_address_when_rows_are_filtered():
    frame = pd.DataFrame({"spend": range(6)}, index=range(1, 7))
    frame.attrs[SOURCE] = Source("Bob's data", 3, {"spend": 28})
    column = find_column(frame[frame.spend > 1], "spend", "outcome")
    mask = np.array([True, False, True, True])
    assert name_cells(column, mask) == "'Bob''s data'!AB6, 'Bob''s data'!AB8 and 1 more"

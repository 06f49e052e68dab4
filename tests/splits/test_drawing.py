"""The holdout is random, and an ID's side depends on that ID and the seed alone."""

from decimal import Decimal
from hashlib import blake2b

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import causal_engine as ce


def held(ids, share=0.5, **options):
    return (ce.holdout(ids, share, **options) == "holdout").to_numpy()


def splitmix(word):
    word = (word + 0x9E3779B97F4A7C15) % 2**64
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    word = (word ^ word >> 27) * 0x94D049BB133111EB % 2**64
    return word ^ word >> 31


def digest(text):
    return int(blake2b(text.encode(), digest_size=8).hexdigest(), 16)


def test_sides_follow_the_documented_rule_in_plain_integers():
    """Nothing in this rule depends on the platform or on a library's version."""
    assert splitmix(0) == 0xE220A8397B1DCDAF  # the generator's well-known first output
    ids = [*range(-50, 200), 2**63 + 5, *(f"kundé-{n}" for n in range(200)), "9" * 30]
    words = [value % 2**64 if isinstance(value, int) else digest(value) for value in ids]
    draws = [splitmix(splitmix(word) ^ digest("spring")) for word in words]
    assert held(ids, 0.25, seed="Spring").tolist() == [draw < 2**62 for draw in draws]


@pytest.mark.parametrize(
    "spell",
    [
        lambda ids: ids.astype(float),
        lambda ids: ids.astype(np.float32),
        lambda ids: ids.astype(np.uint16),
        lambda ids: ids.astype(str),
        lambda ids: ids[:, None],
        lambda ids: pd.Series(ids, dtype="Int64"),
        lambda ids: pd.Series(ids, dtype="category"),
        lambda ids: pd.DataFrame({"id": ids}),
        lambda ids: pd.Index(ids),
        lambda ids: [float(n) for n in ids],
        lambda ids: [f" {n:06d}\u00a0" for n in ids],
        lambda ids: [f"{n}.0" for n in ids],
        lambda ids: [[int, float, str, Decimal][n % 4](n) for n in ids.tolist()],
    ],
)
def test_an_id_keeps_its_side_however_it_arrives(spell):
    ids = np.arange(500)
    assert held(spell(ids)).tolist() == held(ids).tolist()


def test_case_and_stray_spaces_do_not_move_an_id():
    ids = [f"Ann.Lee{n}@example.com" for n in range(200)]
    assert held([f" {text.upper()} " for text in ids]).tolist() == held(ids).tolist()


def test_long_ids_keep_every_digit():
    ids = [10**17 + n for n in range(200)]
    sides = held(np.array(ids)).tolist()
    assert 70 < sum(sides) < 130
    assert held(list(map(str, ids))).tolist() == sides
    assert held([*ids, None])[:-1].tolist() == sides
    assert held(pd.Series([*ids, None], dtype="Int64"))[:-1].tolist() == sides


IDS = st.one_of(st.integers(), st.floats(-1e15, 1e15), st.text(max_size=8), st.none())


@given(st.lists(IDS, max_size=12), st.floats(0.01, 0.99), st.integers(0, 9))
def test_an_id_has_the_side_that_it_would_have_alone(ids, share, seed):
    alone = [ce.holdout([one], share, seed=seed).fillna("")[0] for one in ids]
    assert ce.holdout(ids, share, seed=seed).fillna("").tolist() == alone


def test_the_result_is_aligned_and_blanks_get_no_side():
    ids = pd.Series([7, None, "", "#N/A", np.nan, " ", "7"], index=list("gfedcba"))
    sides = ce.holdout(ids, "10%")
    assert sides.index.equals(ids.index)
    assert sides.notna().tolist() == [True, False, False, False, False, False, True]


def test_a_larger_share_keeps_everyone_who_was_held_out():
    ids = np.arange(10_000)
    assert held(ids, 0.2)[held(ids, 0.1)].all()


@pytest.mark.parametrize(
    "ids",
    [np.arange(1_000_000), np.arange(100_000) << 32, [f"C{n:07d}" for n in range(50_000)]],
    ids=["counted", "spaced", "text"],
)
def test_the_split_looks_like_coin_tosses(ids):
    sides = held(ids, 0.1)
    assert stats.binomtest(int(sides.sum()), len(sides), 0.1).pvalue > 0.001
    place = np.arange(len(sides))
    others = [np.roll(sides, 1), np.roll(sides, 2), held(ids, 0.1, seed=1)]
    for other in [*others, place % 2, place % 10, place % 256, place // 1000]:
        table = stats.contingency.crosstab(sides, other).count
        assert stats.chi2_contingency(table).pvalue > 0.001


@pytest.mark.parametrize(
    ("ids", "share", "reason"),
    [
        ([1], 10, "Write 10% or 0.1"),
        ([1], 0, "above 0 and below 1"),
        ([1], 1, "above 0 and below 1"),
        ([1], None, "Give a number"),
        ([1], "a tenth", "Give a number"),
        (None, 0.1, "not a single column"),
        (np.zeros((3, 2)), 0.1, "not a single column"),
        ([[1, 2], [3, 4]], 0.1, "several values"),
        ([1.0, 1.2345678901234567e18], 0.1, "too long to keep their digits"),
        (["a", 1.2345678901234567e18], 0.1, "too long to keep their digits"),
        (["1", "1.23457E+15"], 0.1, "too long to keep their digits"),
    ],
)
def test_bad_input_is_refused(ids, share, reason):
    with pytest.raises(ce.InputError, match=reason):
        ce.holdout(ids, share)

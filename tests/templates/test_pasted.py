"""Simulated rows never slip into a user's results, and a user's rows are never dropped."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causal_templates.pasted import SIMULATED, without_sample
from causal_templates.samples import sample
from causal_templates.setup import KINDS

SAMPLES = {kind: sample(kind).tables["data"].head(120) for kind in KINDS}


def own(rows, columns):
    values = np.random.default_rng(rows).integers(0, 30, (rows, columns)) + 0.5
    return pd.DataFrame(values, columns=[f"mine {number}" for number in range(columns)])


@settings(max_examples=60)
@given(st.sampled_from(KINDS), st.integers(1, 160), st.integers(2, 10))
def test_a_paste_of_any_shape_is_recovered(kind, rows, columns):
    under, mine = SAMPLES[kind], own(rows, columns)
    sheet = np.full(np.maximum(under.shape, mine.shape), None, dtype=object)
    sheet[: len(under), : under.shape[1]] = under.astype(object)
    sheet[:rows, :columns] = mine
    pasted = pd.DataFrame(sheet, columns=[*mine.columns, *under.columns[columns:]])
    kept, notes = without_sample(pasted, under)
    pd.testing.assert_frame_equal(kept, mine, check_dtype=False)
    assert bool(notes) == (pasted.shape != mine.shape)


@pytest.mark.parametrize("kind", KINDS)
def test_an_edited_sample_is_kept_whole(kind):
    under = SAMPLES[kind]
    assert without_sample(under, under)[1] == (SIMULATED,)
    doubled = under.assign(**{under.columns[-1]: under.iloc[:, -1] * 2})
    for edited in (doubled, under.drop(index=range(20, 50)), under.head(70)):
        assert without_sample(edited, under)[0].shape == edited.shape

"""Many items at once."""

import numpy as np
import pandas as pd
import pytest
from joblib.externals.loky import get_reusable_executor

import causal_engine as ce
from causal_engine.curves import items
from tests.curves.helpers import catalogue, fit, history, said, saturating, worst_error


def scaled(factor):
    return lambda dose: factor * saturating(dose)


def test_each_item_gets_its_own_curve_which_is_what_it_gets_alone():
    small, large = history(curve=scaled(1)), history(curve=scaled(3), seed=1)
    curves = fit(catalogue(small=small, large=large), by="product")
    assert worst_error(curves, scaled(1), "small") < 0.08
    pd.testing.assert_series_equal(
        curves.response([10, 50], "large")["effect"], fit(large).response([10, 50])["effect"]
    )
    assert not said(curves, "borrows")


def test_thin_items_borrow_from_the_others_and_say_so():
    rich = {f"rich {k}": history(500, scaled(0.8 + k / 12), seed=k) for k in range(6)}
    thin = {f"thin {k}": history(20, noise=0.5, seed=10 + k) for k in range(8)}
    curves = fit(catalogue(**rich, **thin), by="product")
    together = np.mean([worst_error(curves, saturating, item) for item in thin])
    alone = np.mean([worst_error(fit(rows), saturating) for rows in thin.values()])
    assert together < 0.6 * alone
    notes = curves.parameters()["note"]
    assert set(notes.index[notes.str.contains("borrows")]) == set(thin)
    assert {finding.column for finding in said(curves, "borrows")} == set(thin)


def test_an_item_that_is_plainly_unlike_the_others_keeps_its_own_curve():
    rich = {f"rich {k}": history(500, seed=k) for k in range(6)}
    curves = fit(catalogue(**rich, odd=history(60, scaled(-2), seed=9)), by="product")
    assert worst_error(curves, scaled(-2), "odd") < 0.5


def test_items_that_cannot_show_a_curve_get_a_reason_and_the_rest_get_theirs():
    ruled = history(500, seed=2)
    ruled["dose"] = 20 + 60 * ruled["season"]
    data = catalogue(
        fine=history(500), flat=history(500, seed=1).assign(dose=10.0), ruled=ruled, new=history(3)
    )
    curves = fit(data, by="product")
    assert curves.items == ("fine",)
    reasons = {"flat": "is always 10", "ruled": "above all 'season'", "new": "only 3 rows"}
    table = curves.parameters()
    for item, reason in reasons.items():
        assert said(curves, reason)[0].column == item
        assert reason in table.loc[item, "note"]
        assert table.loc[item, ["shape", "alpha"]].isna().all()
        with pytest.raises(ce.InputError, match=reason):
            curves.response([10], item)
    assert ce.allocate(table.reset_index(), 50).table.loc["fine", "dose"] > 0


def test_it_is_an_error_when_no_item_has_a_curve():
    data = catalogue(a=history(50).assign(dose=1.0), b=history(50, seed=1).assign(dose=2.0))
    with pytest.raises(ce.InputError, match=r"No item has a curve\. 'a': 'dose' is always 1"):
        fit(data, by="product")


def test_progress_rises_to_one_and_can_cancel():
    data, shares = catalogue(**{name: history(100, seed=ord(name)) for name in "abcd"}), []
    fit(data, by="product", progress=lambda stage, done: shares.append(done))
    assert shares == sorted(shares)
    assert len(set(shares)) > 4
    assert shares[-1] == pytest.approx(1)

    def cancel(stage, done):
        if done > 0:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit(data, by="product", progress=cancel)


@pytest.mark.parametrize("limit", ["_ROWS_FOR_THREADS", "_ITEMS_FOR_PROCESSES"])
def test_threads_and_processes_give_the_same_curves_as_one_core(limit, monkeypatch):
    data = catalogue(**{name: history(300, seed=ord(name)) for name in "abc"})
    data["orders"] = np.exp(data["orders"] / 3)
    expected = fit(data, by="product", link="log").points(5)
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    monkeypatch.setattr(items, limit, 1)
    try:
        pd.testing.assert_frame_equal(fit(data, by="product", link="log").points(5), expected)
    finally:
        get_reusable_executor(reuse=True).shutdown()

"""Plans on fitted curves claim what they truly gain, from the fit and from its table alike."""

import numpy as np
import pytest

import causal_engine as ce
from benchmarks.allocation.honesty import by_item
from benchmarks.allocation.markets import DEMANDS, Flights, Prices, Spend


def gain(plan):
    return plan.totals().set_index("figure").loc["gain", ["value", "low", "high"]].astype(float)


def test_the_default_points_give_the_plan_of_the_fit():
    case = Flights(4, 0.2)(np.random.default_rng(0))
    curves = ce.fit_curves(case.data, **case.fit)
    shuffled = curves.points().sample(frac=1, random_state=0)
    fit, spill = (ce.allocate(source, "current", periods=13) for source in (curves, shuffled))
    for column in ("dose", "periods_on", "current_outcome", "gain"):
        assert spill.table[column].to_dict() == pytest.approx(fit.table[column].to_dict(), rel=0.01)
    assert gain(spill)["value"] == pytest.approx(gain(fit)["value"], rel=1e-3)
    assert np.ptp(gain(spill)) == pytest.approx(np.ptp(gain(fit)), rel=0.05)
    assert spill.window == fit.window != ""
    with pytest.raises(ce.InputError, match="only some of its today:"):
        ce.allocate(shuffled.iloc[:, :11], "current")


def test_noise_between_alike_items_is_not_claimed_as_gain(monkeypatch):
    def runs():
        draws = [by_item(Spend(12, 30, 0, 0.2), np.random.default_rng(seed)) for seed in range(6)]
        return np.array(draws, dtype=float).T

    true, claimed, low, high = runs()
    monkeypatch.setattr("causal_engine.curves.fit.loans", lambda *_, **__: {})
    true_alone, claimed_alone, _, _ = runs()
    assert true.mean() > true_alone.mean()
    assert abs((claimed - true).mean()) < 0.2 * (claimed_alone - true_alone).mean()
    assert ((low <= true) & (true <= high)).sum() >= 5


@pytest.mark.parametrize("demand", ["constant", "linear"])
def test_many_noisy_items_settle_their_family_of_shapes_together(demand):
    case = Prices(30, 40, 0.1, 0.15, demand)(np.random.default_rng(0))
    curves = ce.fit_curves(case.data, **case.fit)
    prices = np.array([0.82, 1, 1.18])
    low, middle, high = (curves.baseline + curves.effect(np.tile(3.6 * prices, (30, 1))).T).sum(1)
    true = DEMANDS[demand](prices, -2.2) @ [0.5, -1, 0.5]
    assert (low + high) / 2 / middle - 1 == pytest.approx(true, abs=0.02)

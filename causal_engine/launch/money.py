"""Whether a launch paid, and what it would earn in every unit."""

import numpy as np
import pandas as pd

from causal_engine.arrays import Bools, Floats
from causal_engine.findings import InputError
from causal_engine.inference import Estimate, mean_of
from causal_engine.launch import grids
from causal_engine.launch.counterfactual import Counterfactual
from causal_engine.launch.rollout import Rollout
from causal_engine.options import number
from causal_engine.study.periods import YEAR

_CLEARLY = 4.0  # in twice the log likelihood


def payback(
    rollout: Rollout,
    found: Counterfactual,
    cells: Bools,
    value: float | None,
    cost: float | None,
    one_off: float | None,
    periods: float | None,
) -> pd.DataFrame:
    """See `Launch.payback`."""
    if value is None or (cost is None and one_off is None):
        raise InputError(
            f"Whether it paid needs the profit on 1 of '{rollout.outcome_header}', and the cost.",
            f"Give value, and cost (a unit and {rollout.axis.word}) or one_off (a unit). Type 0 "
            "if it was free.",
            option="value" if value is None else "cost",
        )
    value = number("value", value)
    running, once = (number(*pair) for pair in (("cost", cost or 0), ("one_off", one_off or 0)))
    span = int(cells.any(axis=0).sum())
    if periods is None:
        periods = round(YEAR / rollout.axis.length) if rollout.axis.length else span
    if (periods := number("periods", periods)) <= 0:
        raise InputError("The option periods must be above 0.", option="periods")
    early = rollout.running_in & ~np.isnan(found.actual - found.without)
    total, changed = found.total(cells | early), int(cells.any(axis=1).sum())
    each, units = _everywhere(rollout, found, cells)
    waiting = units - int((rollout.live[:, -1] & _trading(rollout)).sum())
    run_in, times = found.total(early), waiting / changed
    ahead = Estimate(
        each.value * periods + run_in.value * times,
        each.se * periods + run_in.se * times,
        each.freedom,
    )
    rows = {}
    for label, count, length, extra, spent in (
        ("so far", changed, span, total, running * cells.sum() + once * changed),
        ("full roll-out", units, periods, ahead, running * units * periods + once * waiting),
    ):
        low, high = sorted(value * end - spent for end in (extra.low, extra.high))
        verdict = "pays" if low > 0 else "loses" if high < 0 else "unclear"
        profit = value * extra.value - spent
        rows[label] = (count, length, extra.value, spent, profit, low, high, verdict)
    columns = ["units", "periods", "extra", "cost", "profit", "low", "high", "verdict"]
    return pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("scope")


def _trading(rollout: Rollout) -> Bools:
    return np.asarray((~np.isnan(rollout.outcome[:, -4:])).any(axis=1))


def _everywhere(rollout: Rollout, found: Counterfactual, cells: Bools) -> tuple[Estimate, int]:
    """The effect a period if every unit still trading had the change, and how many they are."""
    total, trading, changed = found.total(cells), _trading(rollout), cells.any(axis=1)
    effects = np.where(cells, found.actual - found.without, 0.0).sum(axis=1)[changed]
    sizes, counts = (
        np.where(cells, found.without, 0.0).sum(axis=1)[changed],
        cells.sum(axis=1)[changed],
    )
    base, everywhere = counts.astype(float), float(trading.sum())
    if sizes.min() > 0 and _scales_with_size(effects / counts, sizes / counts, found.multiply):
        # The latest year, so that a test at Christmas is not taken for the whole year's trade.
        year = round(YEAR / rollout.axis.length) if rollout.axis.length else len(rollout.axis)
        plain = np.where(rollout.untouched, rollout.outcome, found.without)
        usual = grids.mean(plain[trading, -max(year, 1) :], 1)
        base, everywhere = sizes, float(np.nanmean(usual) * len(usual))
    se, freedom = total.se / base.sum(), total.freedom
    # Other units may respond otherwise, as far as the changed ones differ from each other.
    if len(base) > 2 and (across := mean_of(effects / base, weights=base)).se > se:
        se, freedom = across.se, across.freedom
    return Estimate(total.value / base.sum() * everywhere, se * everywhere, freedom), int(
        trading.sum()
    )


def _scales_with_size(effects: Floats, sizes: Floats, multiply: bool) -> bool:
    """Whether units gain one percentage, not one amount. Unless they show it, as the rest does."""
    weights = 1 / sizes**2 if multiply else np.ones(len(sizes))
    errors = [
        weights @ (effects - basis * (weights @ (basis * effects)) / (weights @ basis**2)) ** 2
        for basis in (np.ones(len(sizes)), sizes)
    ]
    evidence = (len(sizes) - 1) * np.log((errors[0] + 1e-300) / (errors[1] + 1e-300))
    return multiply if abs(evidence) < _CLEARLY else bool(evidence > 0)

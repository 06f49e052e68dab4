"""The error of per-row effects, and how well their intervals hold, beside the peers."""

import pandas as pd

from benchmarks.measuring import show
from benchmarks.uplift.measures import coverage, error, fit, geometric_mean, width
from benchmarks.uplift.peers import FOREST, PEERS, arrays
from benchmarks.uplift.public import REPLICATIONS, acic, ihdp
from benchmarks.uplift.simulations import Case


def on_public_data(ask_peer) -> None:
    sets = {"IHDP": ihdp, "ACIC 2016": acic}
    results = {name: _mean(map(load, REPLICATIONS), ask_peer) for name, load in sets.items()}
    table = pd.DataFrame(results).T
    show("Error of per-row effects on the 10% of rows left out", table[["auto", *PEERS]])
    show("Per-row 95% intervals", table.drop(columns=["auto", *PEERS]))


def on_simulations(simulations, runs: int, ask_peer) -> None:
    results = {
        f"{one.name} ({one.rows:,})": _mean(map(one.draw, range(runs)), ask_peer)
        for one in simulations
    }
    table = pd.DataFrame(results).T
    errors, intervals = table[["auto", *PEERS]].copy(), table.drop(columns=["auto", *PEERS])
    errors.loc["geometric mean"] = geometric_mean(errors)
    best = errors.loc["geometric mean", list(PEERS)].idxmin()
    errors[f"auto / {best}"] = errors["auto"] / errors[best]
    show(f"Error of per-row effects on new rows, mean of {runs} runs", errors)
    intervals.loc["mean"] = intervals.mean()
    show("Per-row 95% intervals", intervals)


def _mean(cases, ask_peer) -> pd.Series:
    return pd.DataFrame([_measure(case, ask_peer) for case in cases]).mean()


def _measure(case: Case, ask_peer) -> dict[str, float]:
    model, inputs = fit(case), arrays(case)
    answers = {name: ask_peer(name, *inputs) for name in PEERS}
    ours, theirs = model.interval(case.new), answers[FOREST][1]
    return {
        "auto": error(model.uplift(case.new), case.new_truth),
        **{name: error(effects, case.new_truth) for name, (effects, _) in answers.items()},
        "coverage": coverage(ours, case.new_truth),
        f"{FOREST}'s coverage": coverage(theirs, case.new_truth),
        f"width / {FOREST}'s": width(ours) / width(theirs),
    }

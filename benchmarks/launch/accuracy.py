"""Error, coverage and false alarms, beside synthetic DiD and estimators for staggered starts."""

import numpy as np
import pandas as pd

import causal_engine as ce
from benchmarks.launch import peers
from benchmarks.launch.simulations import Case, draw

ROLES = {"outcome": "Sales", "treatment": "Live", "unit": "Store", "time": "Period"}


def ours(case: Case):
    """The effect, its interval, and whether it asked for a run-in, which no case has."""
    try:
        launch, asked = ce.fit_launch(case.table(), **ROLES), False
    except ce.InputError:
        launch, asked = ce.fit_launch(case.table(), run_in=0, **ROLES), True
    first = launch.effects().iloc[0]
    return first.effect, first.low, first.high, asked


def scored(answers, cases):
    """The root mean squared error in % of sales, and the share of intervals that cover."""
    effect, low, high = np.array(answers, dtype=float).T[:3]
    truth, scale = np.array([(case.truth, case.scale) for case in cases]).T
    covered = ((low <= truth) & (truth <= high))[~np.isnan(low)]
    error = 100 * np.sqrt(np.mean(((effect - truth) / scale) ** 2))
    return error, covered.mean() if len(covered) else np.nan


def accuracy(kinds, runs, ask_peer) -> pd.DataFrame:
    rows = {}
    for kind in kinds:
        cases = [draw(kind, run) for run in range(runs)]
        answers = np.array([ours(case) for case in cases])
        error, covers = scored(answers, cases)
        nothing = np.array([ours(draw(kind, run, 0.0)) for run in range(runs, runs + runs // 2)])
        names = [peers.SYNTHETIC, peers.IN_LOGS]
        if len(np.unique(cases[0].live.sum(axis=1))) > 2:
            names += peers.STAGGERED
        theirs = {n: scored([ask_peer(n, kind, r) for r in range(runs)], cases) for n in names}
        rows[kind] = {
            "Error, %": error,
            "Covers": covers,
            "Asks": answers[:, 3].mean(),
            "False alarms": np.mean(nothing[:, 1] * nothing[:, 2] > 0),
            **{f"Over {name}": error / peer[0] for name, peer in theirs.items()},
            **{f"{n} covers": peer[1] for n, peer in theirs.items() if n != peers.IN_LOGS},
        }
    table = pd.DataFrame.from_dict(rows, "index")
    ratios = table.filter(regex="^Over|^Error")
    table.loc["all"] = {**table.mean(), **np.exp(np.log(ratios).mean())}
    return table

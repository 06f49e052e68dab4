"""Marketing mix beside PyMC-Marketing's cached fits: `python -m benchmarks.mix PART`."""

import argparse
import os
import time
from pathlib import Path

import numpy as np
import pandas as pd

import causal_engine as ce
from benchmarks.measuring import show
from benchmarks.mix.accuracy import answers, compare
from benchmarks.mix.simulations import DESIGN, HELD_BACK, KINDS, simulate


def peer() -> None:
    """The first draw of each kind that the peer has fitted too."""
    table = compare(KINDS, [0]).drop(columns="draw")
    table = table[table.duplicated("kind", keep=False)]
    for figure in ("error", "regret", "seconds"):
        show(figure.title(), table.pivot_table(figure, "kind", "method", sort=False))
    for title, kinds in (("Design", DESIGN), ("Held back", HELD_BACK), ("All", KINDS)):
        rows = table[table["kind"].isin(kinds)]
        show(title, rows.drop(columns="kind").groupby("method").mean())


def coverage() -> None:
    """Further draws, ours alone."""
    table = compare(KINDS, range(4, 10)).drop(columns=["draw", "method"])
    means = table.groupby("kind", sort=False).mean()
    for title, kinds in (("design", DESIGN), ("held back", HELD_BACK), ("all", KINDS)):
        means.loc[title] = means.loc[[*kinds]].mean()
    show("Six more draws of each kind", means)


def small() -> None:
    """Media at 5% of sales, where the prior counts most. A few draws would say little."""
    table = compare(["small media"], range(4, 44)).drop(columns=["draw", "method"])
    show("Forty draws", table.groupby("kind").agg(["mean", "sem"]).stack())


def seeds() -> None:
    """How far another seed moves a return, as a share of its interval."""
    moved = {}
    for kind in KINDS:
        one, other = (answers(simulate(kind), seed) for seed in (0, 1))
        moved[kind] = np.max(abs(one["roi"] - other["roi"]) / (one["high"] - one["low"]))
    show("Largest move", pd.DataFrame({"share of the interval": moved}))


def regions() -> None:
    """CPU seconds as regions are added. Each is a draw of one kind, on the same weeks."""
    markets = [simulate("plain", draw) for draw in range(50)]
    weeks, channels, seconds = markets[0].data["Week"], markets[0].channels, {}
    for count in (1, 5, 10, 50):
        data = pd.concat(m.data.assign(Week=weeks, Region=k) for k, m in enumerate(markets[:count]))
        start = time.process_time()
        ce.fit_mix(data, "Sales", channels, "Week", ["Price", "Promotion"], unit="Region")
        seconds[count] = time.process_time() - start
    show("156 weeks by 4 channels, by the number of regions", pd.DataFrame({"seconds": seconds}))


def public() -> None:
    """PyMC Labs' example, from the folder that CAUSAL_DATA names."""
    data = pd.read_csv(Path(os.environ["CAUSAL_DATA"]) / "pymc_mix.csv")
    mix = ce.fit_mix(data, "y", ["x1", "x2"], "date_week", ["event_1", "event_2"])
    show("Returns over the truth", mix.returns()[["roi", "low", "high"]].div([4968, 2275], axis=0))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (peer, coverage, small, seeds, regions, public)}
    parser = argparse.ArgumentParser("python -m benchmarks.mix", description=__doc__)
    parser.add_argument("part", choices=parts)
    parts[parser.parse_args().part]()

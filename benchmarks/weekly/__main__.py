"""Print the figures for curves on rows with periods as Markdown tables."""

import os
from pathlib import Path

from benchmarks.measuring import Parts, show_parts
from benchmarks.weekly import prices, scenarios
from benchmarks.weekly.accuracy import accuracy
from benchmarks.weekly.speed import speed

PARTS: Parts = {
    "accuracy": lambda a: accuracy(scenarios.TUNING, a.runs),
    "held-back": lambda a: accuracy(scenarios.HELD_BACK, a.runs),
    "held-prices": lambda a: prices.held_prices(prices.TUNING, 4 * a.runs),
    "held-prices-held-back": lambda a: prices.held_prices(prices.HELD_BACK, 4 * a.runs),
    "juices": lambda a: prices.juices(Path(os.environ["CAUSAL_DATA"])),
    "speed": lambda a: speed(a.beside),
}

show_parts("weekly", __doc__, PARTS, runs=25)

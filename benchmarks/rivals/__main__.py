"""Print the figures for products that compete as Markdown tables."""

import os
from pathlib import Path

from benchmarks.measuring import Parts, show_parts
from benchmarks.rivals import shelves
from benchmarks.rivals.juices import juices
from benchmarks.rivals.plans import earned
from benchmarks.rivals.speed import speed

PARTS: Parts = {
    "plans": lambda a: earned(shelves.DESIGN, a.runs, a.first),
    "held-back": lambda a: earned(shelves.HELD_BACK, a.runs, a.first),
    "juices": lambda a: juices(Path(os.environ["CAUSAL_DATA"])),
    "speed": lambda a: speed(a.beside),
}

show_parts("rivals", __doc__, PARTS, runs=8, first=100)

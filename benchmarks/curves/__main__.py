"""Print the response curves' figures as Markdown tables."""

import argparse

from joblib import Memory

from benchmarks.curves import accuracy, public_data, speed, three_products
from benchmarks.curves.held_back import HELD_BACK
from benchmarks.curves.scenarios import SCENARIOS

PARTS = {
    "accuracy": lambda runs: accuracy.report("Curve error and coverage", SCENARIOS, runs, cache),
    "held-back": lambda runs: accuracy.report("Scenarios held back", HELD_BACK, runs, cache),
    "three-products": lambda runs: three_products.report(),
    "public-data": lambda runs: public_data.report(),
    "speed": lambda runs: speed.report(),
}

parser = argparse.ArgumentParser("python -m benchmarks.curves", description=__doc__)
parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
parser.add_argument("--runs", type=int, default=30, help="replications of each scenario")
parser.add_argument("--cache", help="a folder in which to keep the peers' answers between runs")
arguments = parser.parse_args()
cache = Memory(arguments.cache, verbose=0).cache
if unknown := set(arguments.parts) - set(PARTS):
    parser.error(f"there is no part {', '.join(sorted(unknown))}")
for part in arguments.parts or PARTS:
    PARTS[part](arguments.runs)

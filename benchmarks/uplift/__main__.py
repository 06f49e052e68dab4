"""Run one benchmark: `python -m benchmarks.uplift PART`."""

import argparse
from dataclasses import replace

from joblib import Memory

from benchmarks.uplift import accuracy, honesty, peers, speed
from benchmarks.uplift.held_back import HELD_BACK
from benchmarks.uplift.simulations import SUITE

LARGE = [replace(one, rows=100_000) for one in SUITE]

parser = argparse.ArgumentParser(prog="python -m benchmarks.uplift")
parts = {
    "public": lambda: accuracy.on_public_data(ask_peer),
    "suite": lambda: accuracy.on_simulations(SUITE, asked.runs or 2, ask_peer),
    "held-back": lambda: accuracy.on_simulations(HELD_BACK, asked.runs or 2, ask_peer),
    "coverage": lambda: honesty.of_intervals(SUITE, asked.runs or 30),
    "held-back-coverage": lambda: honesty.of_intervals(HELD_BACK, asked.runs or 30),
    "large-coverage": lambda: honesty.of_intervals(LARGE, asked.runs or 5),
    "noise": lambda: honesty.on_noise(asked.runs or 400),
    "real": honesty.on_real_data,
    "sizes": lambda: speed.by_rows(asked.runs or 2),
    "speed": lambda: speed.beside_econml(asked.runs or 3),
}
parser.add_argument("part", choices=parts)
parser.add_argument("--runs", type=int, help="draws of each simulation, or timings of each fit")
parser.add_argument("--cache", help="a folder in which to keep the peers' answers between runs")
asked = parser.parse_args()
ask_peer = Memory(asked.cache, verbose=0).cache(peers.ask_peer)
parts[asked.part]()

"""How long each view of a sparse 100-variable graph takes: python -m benchmarks.graphs."""

import random
import statistics
from functools import partial

import networkx as nx

from benchmarks.measuring import timed
from causal_engine.graphs import VIEWS, adjustment_sets, explain

VARIABLES = 100
SEEDS = range(10)

Arrows = list[tuple[str, str]]


def random_graph(arrows: int, seed: int) -> Arrows:
    """Random arrows among ordered variables; the two ends are those with most causes."""
    pairs = [(a, b) for b in range(VARIABLES) for a in range(b)]
    dag = nx.DiGraph(random.Random(seed).sample(pairs, arrows - 1))
    first, last = sorted(sorted(dag, key=lambda v: len(nx.ancestors(dag, v)))[-2:])
    dag.add_edge(first, last)
    names = {first: "treatment", last: "outcome"}
    return [(names.get(a, f"v{a}"), names.get(b, f"v{b}")) for a, b in dag.edges]


def back_doors(length: int) -> Arrows:
    """Separate back-door paths, each of `length` variables: a set picks one from every path."""
    arrows = [("treatment", "outcome")]
    for path in range((VARIABLES - 2) // length):
        names = [f"v{path}.{place}" for place in range(length)]
        arrows += [(names[0], "outcome"), *nx.utils.pairwise([*names, "treatment"])]
    return arrows


def main() -> None:
    families = {f"{n} random arrows": [random_graph(n, s) for s in SEEDS] for n in (150, 200, 300)}
    families |= {f"back doors of {length} variables": [back_doors(length)] for length in (2, 7)}
    print("Seconds, as median / slowest. The verdict is on an empty list of features.\n")
    print("| Graphs | Sets listed | Lists cut short |", " | ".join(VIEWS), "| direct sets |")
    print("|---" * (len(VIEWS) + 4) + "|")
    ends = {"treatment": "treatment", "outcome": "outcome"}
    options = [{"view": view} for view in VIEWS] + [{"view": "sets", "effect": "direct"}]
    for name, graphs in families.items():
        sets = [adjustment_sets(graph, **ends) for graph in graphs]
        cells = [name, f"{min(map(len, sets)):,} to {max(map(len, sets)):,}"]
        cells.append(f"{sum(not found.complete for found in sets)} of {len(sets)}")
        for option in options:
            times = [timed(partial(explain, g, features=[], **ends, **option))[0] for g in graphs]
            cells.append(f"{statistics.median(times):.2f} / {max(times):.2f}")
        print("|", " | ".join(cells), "|")


if __name__ == "__main__":
    main()

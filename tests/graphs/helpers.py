"""Small random graphs, and answers to them by brute force that share no code with the engine."""

import random
from dataclasses import dataclass
from itertools import chain, combinations

import networkx as nx

OVERTIME = [
    ("SenseOfDuty", "Overtime"),
    ("SenseOfDuty", "Income"),
    ("Overtime", "Income"),
    ("Overtime", "Happiness"),
    ("Income", "Happiness"),
]


def subsets(names):
    names = sorted(names)
    sizes = range(len(names) + 1)
    return map(frozenset, chain.from_iterable(combinations(names, size) for size in sizes))


def minimal(sets):
    sets = list(sets)
    return {one for one in sets if not any(other < one for other in sets)}


def model_text(edges, two_headed=(), latent=(), nodes=()):
    lines = [f'"{name}"' for name in nodes] + [f'"{name}" [latent]' for name in latent]
    lines += [f'"{a}" -> "{b}"' for a, b in edges] + [f'"{a}" <-> "{b}"' for a, b in two_headed]
    return "dag {\n" + "\n".join(lines) + "\n}"


def across(table, label):
    """The sets in the rows of a table that carry a label."""
    rows = table[table.iloc[:, 0] == label].iloc[:, 2:]
    return [set(row) - {""} for row in rows.to_numpy().tolist()]


@dataclass
class Case:
    text: str
    dag: nx.DiGraph
    observed: frozenset
    x: str
    y: str

    @property
    def ends(self):
        return {"treatment": self.x, "outcome": self.y}

    @property
    def others(self):
        return self.observed - {self.x, self.y}

    def later(self, name):
        return nx.descendants(self.dag, name) | {name}

    def without(self, edges):
        return nx.restricted_view(self.dag, [], list(edges))

    def is_open(self, path, given):
        for before, name, after in zip(path, path[1:], path[2:], strict=False):
            if self.dag.has_edge(before, name) and self.dag.has_edge(after, name):
                if not self.later(name) & given:
                    return False
            elif name in given:
                return False
        return True

    def valid_sets(self, effect="total"):
        """Every valid set, by listing the paths. For the total effect: the adjustment criterion."""
        paths = list(nx.all_simple_paths(self.dag.to_undirected(), self.x, self.y))
        causal = [path for path in paths if nx.is_path(self.dag, path)]
        if effect == "direct":
            causal, barred = [path for path in causal if len(path) == 2], self.later(self.y)
        else:
            barred = set().union(*(self.later(path[1]) for path in causal))
        return [
            given
            for given in subsets(self.others - barred)
            if not any(self.is_open(path, given) for path in paths if path not in causal)
        ]


def random_case(seed, hidden=True):
    """Five to eight variables, some unobserved; now and then the outcome comes first."""
    rng = random.Random(seed)
    names = rng.sample("abcdefgh", rng.randint(5, 8))
    pairs = list(combinations(names, 2))
    x, y = sorted(rng.sample(names[1:], 2), key=names.index, reverse=rng.random() < 0.1)
    edges = rng.sample(pairs, rng.randint(len(names), len(names) + 3))
    two_headed = rng.sample(pairs, rng.randint(0, 2)) if hidden else []
    latent = [name for name in names if hidden and name not in (x, y) and rng.random() < 0.15]
    dag = nx.DiGraph(edges)
    dag.add_nodes_from(names)
    dag.add_edges_from((a + b, end) for a, b in two_headed for end in (a, b))
    text = model_text(edges, two_headed, latent, names)
    return Case(text, dag, frozenset(names) - set(latent), x, y)

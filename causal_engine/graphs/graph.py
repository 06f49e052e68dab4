"""A causal graph, checked, with its variables matched to names and to columns."""

import re
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from itertools import pairwise

import networkx as nx

from causal_engine.findings import InputError
from causal_engine.graphs.wording import chain, in_order, quoted
from causal_engine.tables.headers import tidy
from causal_engine.tables.places import brief

MOST_VARIABLES = 2_000
MOST_ARROWS = 20_000


def spell(value: object) -> str:
    """A cell or header as a variable's name. Excel delivers the name 7 as 7.0."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return tidy(str(value))


def key(name: object) -> str:
    """What two spellings of one variable share. Programs write a space as an underscore.

    >>> key("Sense of duty") == key("SenseOfDuty") == key("sense_of_duty")
    True
    """
    return spell(name).casefold().replace(" ", "").replace("_", "")


def nearest(name: str, names: Iterable[str], likeness: float = 0.6) -> str | None:
    """The one of `names` of which `name` may be a misspelling."""
    # Numbered names, such as x1 and x11, look alike and are not.
    digits = re.findall(r"\d+", name)
    spellings = {key(other): other for other in names if re.findall(r"\d+", other) == digits}
    close = get_close_matches(key(name), spellings, n=1, cutoff=likeness)
    return spellings[close[0]] if close else None


@dataclass(frozen=True)
class Graph:
    """Variables and arrows, without a cycle.

    A two-headed arrow is held as an unnamed common cause, which `dag` has and `variables` lacks.
    `latent` variables are marked as unobserved. Once data is given, `headers` holds the header of
    each variable that has a column, `absent` the others, and `others` the headers left over.
    """

    dag: "nx.DiGraph[str]"
    variables: tuple[str, ...]
    latent: frozenset[str]
    marked: Mapping[str, frozenset[str]]
    headers: Mapping[str, Hashable] = field(default_factory=dict)
    absent: frozenset[str] = frozenset()
    others: frozenset[str] = frozenset()

    @cached_property
    def observed(self) -> frozenset[str]:
        """The variables that a fit could be given."""
        return frozenset(self.variables) - self.latent - self.absent

    @cached_property
    def _by_key(self) -> dict[str, str]:
        return {key(name): name for name in self.variables}

    def find(self, name: object) -> str | None:
        """The variable that `name` spells, if the graph has it."""
        return None if spell(name) in self.others else self._by_key.get(key(name))

    def need(self, name: object, role: str) -> str:
        """The variable that `name` spells."""
        if (found := self.find(name)) is not None:
            return found
        close = nearest(spell(name), self.variables)
        hint = (
            f"Did you mean '{brief(close)}'?" if close else f"It has {quoted(self.variables, 90)}."
        )
        raise InputError(
            f"The {role} '{brief(spell(name))}' is not in the graph.",
            f"{hint} Add it to the graph or correct the name.",
            spell(name),
        )

    def with_columns(self, headers: Iterable[Hashable]) -> "Graph":
        """The same graph, its variables spelt as the headers that they match."""
        headers = list(headers)
        spellings: dict[str, list[Hashable]] = {}
        for header in headers:
            spellings.setdefault(key(header), []).append(header)
        matched = {
            name: _best_header(name, spellings[key(name)])
            for name in self.variables
            if key(name) in spellings
        }
        names = {name: spell(matched.get(name, name)) for name in self.variables}
        return replace(
            self,
            dag=nx.relabel_nodes(self.dag, names),
            variables=tuple(in_order(names.values())),
            latent=frozenset(names[name] for name in self.latent),
            marked={role: frozenset(map(names.__getitem__, v)) for role, v in self.marked.items()},
            headers={names[name]: header for name, header in matched.items()},
            absent=frozenset(self.variables).difference(matched),
            others=frozenset(map(spell, headers)).difference(names.values()),
        )

    def steps(self, path: list[str]) -> list[str]:
        """The names on a path with the arrows between them."""
        steps = [path[0]]
        for here, there in pairwise(path):
            if self._is_named(there):
                forward = "->" if self.dag.has_edge(here, there) else "<-"
                steps += [forward if self._is_named(here) else "<->", there]
        return steps

    def _is_named(self, node: str) -> bool:
        return not node.startswith(" ")


def _best_header(name: str, headers: list[Hashable]) -> Hashable:
    exact = [header for header in headers if spell(header) == name]
    alike = [header for header in headers if spell(header).casefold() == name.casefold()]
    best = exact or alike or headers
    if len(best) > 1:
        raise InputError(
            f"The graph's '{brief(name)}' could be any of the columns "
            f"{quoted(map(str, best), 100)}.",
            "Give those columns different headers.",
            name,
        )
    return best[0]


class Sketch:
    """Collects what a reader finds, under the first spelling of each variable."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        self._arrows: set[tuple[str, str]] = set()
        self._two_headed: set[tuple[str, str]] = set()
        self._marks: dict[str, set[str]] = {"latent": set(), "treatment": set(), "outcome": set()}

    def variable(self, name: object) -> str:
        """Add a variable if it is new, and return its name."""
        if not key(name):
            raise InputError("The graph has a variable without a name.", "Give it one.")
        known = self._names.setdefault(key(name), spell(name))
        _refuse_above(len(self._names), MOST_VARIABLES, "variables")
        return known

    def mark(self, name: object, role: str) -> None:
        """Record a variable as 'latent', 'treatment' or 'outcome'."""
        self._marks[role].add(self.variable(name))

    def arrow(self, left: object, arrow: str, right: object) -> None:
        """Add '->', '<-' or '<->' between two variables."""
        a, b = self.variable(left), self.variable(right)
        if arrow not in ("->", "<-", "<->"):
            raise InputError(
                f"The link {brief(a)} {arrow} {brief(b)} does not say which causes which.",
                "Use -> from cause to effect, or <-> for an unobserved common cause.",
            )
        if arrow == "<->" and a != b:
            self._two_headed.add((min(a, b), max(a, b)))
        else:
            self._arrows.add((b, a) if arrow == "<-" else (a, b))
        _refuse_above(len(self._arrows) + len(self._two_headed), MOST_ARROWS, "arrows")

    def finish(self) -> Graph:
        """The graph. Sorting makes every answer independent of the order of the input."""
        if not self._arrows and not self._two_headed:
            raise InputError(
                "The graph has no arrows.",
                "Give two columns, cause and effect, or DAGitty's model text, "
                "such as dag { Season -> Price -> Units }.",
            )
        variables = in_order(self._names.values())
        dag: nx.DiGraph[str] = nx.DiGraph()
        dag.add_nodes_from(variables)
        dag.add_edges_from(sorted(self._arrows))
        for number, pair in enumerate(sorted(self._two_headed)):
            # No variable's name starts with a space.
            dag.add_edges_from((f" {number}", end) for end in pair)
        _refuse_cycle(dag)
        marked = {role: frozenset(names) for role, names in self._marks.items()}
        return Graph(dag, tuple(variables), marked.pop("latent"), marked)


def _refuse_above(count: int, most: int, counted: str) -> None:
    if count > most:
        raise InputError(
            f"The graph has more than {most:,} {counted}, which is the limit.",
            "Check that the graph, and not the data, was given; leave out what does not bear on "
            "the treatment or the outcome.",
        )


def _refuse_cycle(dag: "nx.DiGraph[str]") -> None:
    if nx.is_directed_acyclic_graph(dag):
        return
    cause, effect = nx.find_cycle(dag)[0][:2]
    steps = [cause]
    for name in nx.shortest_path(dag, effect, cause):
        steps += ["->", name]
    raise InputError(
        f"The graph has a cycle: {chain(steps, 130)}.",
        "Remove an arrow, write <-> for a hidden common cause, or split a variable by time.",
        cause,
    )

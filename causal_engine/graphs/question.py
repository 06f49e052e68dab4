"""One question put to a graph: the effect of this treatment on that outcome."""

from collections.abc import Iterable, Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import pandas as pd

from causal_engine.findings import InputError
from causal_engine.graphs.graph import Graph, spell
from causal_engine.graphs.reading import read_graph
from causal_engine.graphs.separation import Arrows, Separation, open_path
from causal_engine.options import choose
from causal_engine.tables.headers import find_column, split_names
from causal_engine.tables.places import brief

Effect = Literal["total", "direct"]
EFFECTS: tuple[Effect, ...] = ("total", "direct")


@dataclass(frozen=True)
class Question:
    """A set of features answers it if it is `allowed` and leaves no path open in `biasing`."""

    graph: Graph
    treatment: str
    outcome: str
    effect: Effect

    @cached_property
    def arrows(self) -> Arrows:
        return Arrows.of(self.graph.dag)

    @cached_property
    def mediators(self) -> set[str]:
        """The variables through which the treatment acts."""
        between = self.arrows.below([self.treatment]) & self.arrows.above([self.outcome])
        return between - {self.treatment, self.outcome}

    @cached_property
    def biasing(self) -> Arrows:
        """The graph without the effect that is wanted. Any path left in it distorts the answer."""
        carriers = self.mediators if self.effect == "total" else set()
        return self.arrows.cut({self.treatment}, carriers | {self.outcome})

    @cached_property
    def too_late(self) -> set[str]:
        """Variables that come too late to be features.

        An effect of the treatment that is off its way to the outcome is in no minimal set, and may
        leave the average unharmed. But it is unknown when the offer is chosen, and rows that
        differ in treatment yet agree on it are not alike, so it is ruled out too.
        """
        return self.arrows.below([self.treatment if self.effect == "total" else self.outcome])

    @cached_property
    def allowed(self) -> frozenset[str]:
        return self.graph.observed - self.too_late - {self.treatment, self.outcome}

    def separation(self, given: Set[str] = frozenset()) -> Separation:
        """The search for sets, which starts from the outcome."""
        return Separation(self.biasing, self.outcome, self.treatment, self.allowed, given)

    def open_path(self, given: Set[str]) -> list[str] | None:
        """A path that still distorts the answer when `given` is held fixed."""
        return open_path(self.biasing, self.treatment, self.outcome, given)


def ask(
    source: object,
    treatment: object,
    outcome: object,
    latent: object = (),
    effect: object = "total",
    data: pd.DataFrame | None = None,
) -> Question:
    """Read the graph and find the treatment, the outcome and the unobserved variables in it."""
    graph = read_graph(source, data.columns if isinstance(data, pd.DataFrame) else ())
    if data is not None:
        if not isinstance(data, pd.DataFrame):
            raise InputError("The data is not a table.", "Give a DataFrame.")
        graph = graph.with_columns(data.columns)
    hidden = {graph.need(name, "unobserved variable") for name in listed(latent, graph)}
    graph = replace(graph, latent=graph.latent | hidden)
    cause, result = _end(graph, treatment, "treatment"), _end(graph, outcome, "outcome")
    if data is not None:
        find_column(data, cause, "treatment")
        find_column(data, result, "outcome")
    if cause == result:
        raise InputError(
            f"'{brief(cause)}' is both the treatment and the outcome.",
            "Name two different variables.",
            cause,
        )
    return Question(graph, cause, result, choose("effect", effect, EFFECTS))


def listed(names: object, graph: Graph) -> list[str]:
    """Names from a list or from comma-separated text, without blanks and repeats."""
    if isinstance(names, str):
        names = split_names(names, pd.DataFrame(columns=[*graph.variables, *graph.others]))
    if not isinstance(names, Iterable):
        names = [names]
    return list(dict.fromkeys(spell(name) for name in names if name is not None and spell(name)))


def _end(graph: Graph, name: object, role: str) -> str:
    if name is None or not spell(name):
        if len(graph.marked[role]) != 1:
            raise InputError(
                f"No {role} is named, and the graph does not mark exactly one.", f"Name the {role}."
            )
        (name,) = graph.marked[role]
    found = graph.need(name, role)
    if found in graph.latent:
        raise InputError(
            f"The {role} '{brief(found)}' is marked as unobserved, so no effect can be measured.",
            "Remove the mark.",
            found,
        )
    return found

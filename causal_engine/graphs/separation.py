"""Open paths, and the sets that close them.

networkx tests one set at a time and checks the whole graph on each call. Listing sets takes
thousands of searches, and a verdict needs the path itself, so these run on plain adjacency lists.
"""

import heapq
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import count

import networkx as nx


@dataclass(frozen=True)
class Arrows:
    """A graph's arrows, looked up from either end."""

    parents: Mapping[str, Sequence[str]]
    children: Mapping[str, Sequence[str]]

    @classmethod
    def of(cls, dag: "nx.DiGraph[str]") -> "Arrows":
        return cls({v: tuple(dag.pred[v]) for v in dag}, {v: tuple(dag.succ[v]) for v in dag})

    def cut(self, causes: Set[str], effects: Set[str] | None = None) -> "Arrows":
        """Without the arrows that leave `causes`: all of them, or those that enter `effects`."""
        parents, children = dict(self.parents), dict(self.children)
        lost = {child for cause in causes for child in children[cause]}
        if effects is not None:
            lost &= set(effects)
        for cause in causes:
            children[cause] = [child for child in children[cause] if child not in lost]
        for child in lost:
            parents[child] = [parent for parent in parents[child] if parent not in causes]
        return Arrows(parents, children)

    def above(self, names: Iterable[str]) -> set[str]:
        """The names and all their causes, however distant."""
        return _follow(self.parents, names)

    def below(self, names: Iterable[str]) -> set[str]:
        """The names and all their effects, however distant."""
        return _follow(self.children, names)


def _follow(links: Mapping[str, Sequence[str]], names: Iterable[str]) -> set[str]:
    reached = set(names)
    frontier = reached
    while frontier := {there for here in frontier for there in links[here]} - reached:
        reached |= frontier
    return reached


# A variable on a path, and whether the path came to it on the head of an arrow.
_Step = tuple[str, bool]


def _open_steps(arrows: Arrows, start: str, given: Set[str]) -> dict[_Step, _Step | None]:
    """Each step on the open paths from `start`, nearest first, with the step before it."""
    opens_collider = arrows.above(given)
    before: dict[_Step, _Step | None] = {(start, False): None}
    queue = deque(before)
    while queue:
        here, on_head = step = queue.popleft()
        onward = []
        if here in opens_collider if on_head else here not in given:
            onward += [(parent, False) for parent in arrows.parents[here]]
        if here not in given:
            onward += [(child, True) for child in arrows.children[here]]
        for there in onward:
            if there not in before:
                before[there] = step
                queue.append(there)
    return before


def connected(arrows: Arrows, start: str, given: Set[str] = frozenset()) -> set[str]:
    """All that moves with `start` when `given` is held fixed."""
    return {name for name, _ in _open_steps(arrows, start, given)}


def open_path(arrows: Arrows, start: str, end: str, given: Set[str]) -> list[str] | None:
    """A shortest path from `start` to `end` that is open when `given` is held fixed."""
    before = _open_steps(arrows, start, given)
    step = next((step for step in before if step[0] == end), None)
    path = []
    while step:
        path.append(step[0])
        step = before[step]
    return path[::-1] or None


class Separation:
    """The minimal sets of `allowed` variables that close every path between `near` and `far`.

    Such sets are the minimal cuts of the moral graph of the two ends' ancestors. That graph joins
    each variable and its parents to one another, so the search goes family by family and never
    builds it. Variables in `given` are held fixed anyway, and count towards no set.
    """

    def __init__(
        self, arrows: Arrows, near: str, far: str, allowed: Set[str], given: Set[str] = frozenset()
    ) -> None:
        self._arrows, self._near, self._far, self._given = arrows, near, far, given
        self._within = arrows.above([near, far, *given])
        self._allowed = self._within.intersection(allowed).difference([near, far], given)

    def border(self) -> frozenset[str] | None:
        """The first allowed variables met on all ways out of `near`; None if no set exists."""
        inside, border = self._spread({self._near}, self._allowed)
        return None if self._far in inside else border

    def nearest(self) -> frozenset[str] | None:
        """The minimal set that lies closest to `near`; None if no set exists."""
        return self._beyond({self._near})

    def smallest(self) -> frozenset[str]:
        """A set with the fewest members, as the bottleneck of a flow. Some set must exist."""
        pipes: nx.DiGraph[tuple[str, str]] = nx.DiGraph()
        for name in sorted(self._within):
            if name not in self._given:
                width = {"capacity": 1} if name in self._allowed else {}
                pipes.add_edge((name, "in"), (name, "out"), **width)
            for member in (name, *self._arrows.parents[name]):
                pipes.add_edge((member, "out"), (name, "family"))
                pipes.add_edge((name, "family"), (member, "in"))
        _, (near, far) = nx.minimum_cut(pipes, (self._near, "out"), (self._far, "in"))
        return frozenset(v for v in self._allowed if (v, "in") in near and (v, "out") in far)

    def minimal_sets(self) -> Iterator[frozenset[str]]:
        """Every minimal set once, at a polynomial cost for each, exploring small sets first.

        Any further set leaves some member of the present one on the near side. Branching on the
        first such member, and barring the earlier ones from that side, splits them without overlap.
        """
        if (first := self.nearest()) is None:
            return
        yield first
        tie = count()
        waiting = [(len(first), next(tie), first, self._near_side(first), frozenset[str]())]
        while waiting:
            _, _, members, side, barred = heapq.heappop(waiting)
            for member in sorted(members - barred):
                found = self._beyond(side | {member})
                if found is not None and barred.isdisjoint(wider := self._near_side(found)):
                    yield found
                    heapq.heappush(waiting, (len(found), next(tie), found, wider, barred))
                barred |= {member}

    def _near_side(self, members: Set[str]) -> set[str]:
        return self._spread({self._near}, members)[0]

    def _beyond(self, side: set[str]) -> frozenset[str] | None:
        inside, border = self._spread(side, self._allowed)
        return None if self._far in inside else self._spread({self._far}, border)[1]

    def _spread(self, start: set[str], walls: Set[str]) -> tuple[set[str], frozenset[str]]:
        """What can be reached from `start` without crossing `walls`, and the walls touched."""
        parents, children = self._arrows.parents, self._arrows.children
        inside, seen, unopened = set(start), start.union(self._given), set(self._within)
        frontier = start
        while frontier:
            heads = unopened.intersection(frontier.union(*map(children.__getitem__, frontier)))
            unopened -= heads
            met = heads.union(*map(parents.__getitem__, heads)) - seen
            seen |= met
            frontier = met.difference(walls)
            inside |= frontier
        return inside, frozenset(seen.difference(inside, self._given))

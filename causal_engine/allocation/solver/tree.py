"""Branch and bound for menus with lines in them, under one budget."""

import heapq
import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from causal_engine.allocation.solver.menu import UNSOLVED, Choice, Menu, Purse, Solution
from causal_engine.allocation.solver.relaxation import Relaxed, Steps, climb, relax
from causal_engine.arrays import Floats, Ints

_POINTS_A_NODE = 3_000  # what a node costs beyond its points, in the time that a point takes


@dataclass
class Effort:
    """The work that a search may still do. Counting points, not seconds, keeps it repeatable."""

    left: float = 1.5e7

    def use(self, menu: Menu) -> None:
        self.left -= len(menu.item) + _POINTS_A_NODE


@dataclass(frozen=True, eq=False)
class Leaf:
    """The choices that use only some of the points."""

    points: Ints
    steps: Steps

    def curve(self, least: float, most: float) -> tuple[Floats, Floats]:
        """The corners of the leaf's bound on value against spend, between two spends."""
        steps, menu = self.steps, self.steps.menu
        cost = menu.cost[steps.base].sum() + np.append(0, np.cumsum(steps.cost))
        value = menu.value[steps.base].sum() + np.append(0, np.cumsum(steps.cost * steps.slope))
        dust = 1e-11 * abs(cost).max()
        if cost[0] > most + dust or cost[-1] < least - dust:
            return cost[:0], value[:0]
        corners = np.unique(np.clip(cost, least, most))
        return corners, np.interp(corners, cost, value)


class Tree:
    """A partition of all choices into leaves, made finer wherever a purse calls for it."""

    def __init__(self, menu: Menu, effort: Effort) -> None:
        self.menu = menu
        self.effort = effort
        self.leaves = {0: Leaf(np.arange(len(menu.item)), climb(menu))}
        self._numbers = itertools.count(1)
        self._twin = menu.twins()[menu.item]
        self._rank = np.arange(len(menu.item)) - menu.starts[menu.item]

    def solve(self, purse: Purse, slack: float, to_beat: float = -np.inf) -> Solution:
        """Split leaves until none can beat the best choice, or `to_beat`, by more than `slack`."""
        best = UNSOLVED
        heap: list[tuple[float, int, Relaxed]] = []
        fresh = list(self.leaves)
        while True:
            for number in fresh:
                if relaxed := relax(self.leaves[number].steps, purse):
                    heapq.heappush(heap, (-relaxed.bound, -number, relaxed))
            if not heap:
                return best.bounded(-np.inf)
            number, relaxed = -heap[0][1], heap[0][2]
            leaf = self.leaves[number]
            if choice := relaxed.rounded():
                best = best.improved(Choice(leaf.points[choice.point], choice.share), self.menu)
            if relaxed.bound <= max(best.value, to_beat) + slack or self.effort.left < 0:
                return best.bounded(relaxed.bound)
            cut = _cut(relaxed)
            if cut is None:  # the bound is met, but for rounding
                return best.bounded(relaxed.bound)
            heapq.heappop(heap)
            del self.leaves[number]
            halves = {next(self._numbers): half for half in self._halves(leaf, *cut)}
            self.leaves |= halves
            fresh = list(halves)

    def _halves(self, leaf: Leaf, last: int, first: int) -> Iterator[Leaf]:
        """The choices with an item at or below the point `last`, and at or above `first`.

        Identical items are interchangeable, so later ones need never go above earlier ones.
        """
        points = leaf.points
        item, rank = self.menu.item[points], self._rank[points]
        twins = self._twin[points] == self._twin[points[last]]
        for dropped in (
            twins & (item >= item[last]) & (rank > rank[last]),
            twins & (item <= item[last]) & (rank < rank[first]),
        ):
            part = self.menu.part(points[~dropped])
            self.effort.use(part)
            if len(part.starts) == len(self.menu.starts):
                yield Leaf(points[~dropped], climb(part))


def _cut(relaxed: Relaxed) -> tuple[int, int] | None:
    """Where to divide the split item: the last point of one half and the first of the other."""
    if not relaxed.split.size:
        return None
    steps, menu, step = relaxed.steps, relaxed.steps.menu, relaxed.split[0]
    low, high = sorted((int(steps.start[step]), int(steps.end[step])))
    breaks = low + np.flatnonzero(~menu.joined[low:high])
    if breaks.size:
        money = menu.cost[steps.start[step]] + relaxed.taken[step]
        nearest = np.argmin(abs(menu.cost[breaks] + menu.cost[breaks + 1] - 2 * money))
        return int(breaks[nearest]), int(breaks[nearest]) + 1
    if high - low < 2:
        return None
    inner = slice(low + 1, high)
    deepest = low + 1 + int(np.argmin(menu.value[inner] - steps.slope[step] * menu.cost[inner]))
    return deepest, deepest

"""How items that share a shelf take outcome from each other.

An item's own curve holds its rivals as they were. How far it then is from its usual outcome is its
attraction. Every other item falls with a generalised mean of the attractions, as in a nested logit
(Berry 1994), and with those of a few close rivals, each of which forms a nest of two with it.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
import scipy  # its parts load on first use, which most plans never come to

from causal_engine.arrays import Floats, Ints

# Of the usual outcome. Attractions stop there and at its inverse, as they would have no bound.
FAINTEST = 0.02
# When items move together, linear, logit and constant-elasticity demand part ways, though they fit
# separate moves alike. For each unit of own log change, their cross effects differ by about half
# of the share of it that is new to the shelf, which is taken to lie within these limits.
_UNSEEN_BEND = 0.15, 0.3


@dataclass(frozen=True, eq=False)
class Coefficients:
    """Estimates whose errors have one factor in common within a shelf, and a part of their own."""

    value: Floats
    shared: Floats
    own: Floats

    def draw(self, factor: Floats, random: np.random.Generator) -> Floats:
        """A row for each row of `factor`."""
        return self.value + self.shared * factor + self.own * random.standard_normal(factor.shape)

    def take(self, places: Ints) -> "Coefficients":
        """Some of them."""
        return Coefficients(self.value[places], self.shared[places], self.own[places])


@dataclass(frozen=True, eq=False)
class Shelf:
    """Arrays have an entry an item, on their last axis; `item`, `rival` and `closeness` a pair."""

    BY_ITEM: ClassVar = (
        "share",
        "usual",
        "exponent",
        "immediacy",
        "steadied",
        "slope_error",
        "tied",
    )

    group: Ints  # codes from 0; only items of one group are rivals
    share: Floats  # the weight in the group's mean; what is missing from 1 stays as it was
    usual: Floats  # the outcome today
    exponent: Floats  # of the generalised mean: near 0 it is geometric, and at 1 units add up
    immediacy: Floats  # the period's own effect, which is what rivals feel, over the lasting one
    steadied: Floats  # the log change in outcome if all rivals held their usual level
    diversion: Coefficients  # the share of what the whole shelf attracts that is not new to it
    slope_error: Floats  # the relative error of the own curve for each unit of the common factor
    tied: Ints  # items with one code have always moved together
    item: Ints
    rival: Ints
    closeness: Coefficients  # how much the item falls with that rival, beyond the shelf's part

    @classmethod
    def apart(cls, count: int) -> "Shelf":
        """Items that have no effect on each other."""
        each, zeros, ones = np.arange(count), np.zeros(count), np.ones(count)
        none = Coefficients(zeros, zeros, zeros)
        pairs = each[:0], each[:0], none.take(each[:0])
        return cls(each, zeros, ones, ones, ones, zeros, none, zeros, each, *pairs)

    @property
    def competes(self) -> bool:
        """Whether any item is taken to affect another."""
        return bool(self.diversion.value.any() or self.closeness.value.any())

    @property
    def for_intervals(self) -> "Shelf | None":
        """What a plan's interval must allow for: prices that seem not to compete still may."""
        if self.competes:
            return self
        none = self.item[:0]
        faint = replace(self, item=none, rival=none, closeness=self.closeness.take(none))
        return faint if self.slope_error.any() else None

    @property
    def gross(self) -> Floats:
        """The change in each item's log attraction, for a small one in its own log outcome."""
        return self.immediacy / _kept(self.share, self.diversion.value)

    @property
    def has_ties(self) -> bool:
        """Whether some items have always moved together."""
        return len(np.unique(self.tied)) < len(self.tied)

    def outcomes(self, own: Floats, steady: Floats | None = None) -> Floats:
        """Each item's outcome when all get, together, the doses that alone would give `own`.

        `steady` runs from 0 for a dose that varies as it has, to 1 for one that is held.
        """
        return own * self._from_rivals(self.attraction(own), steady)

    def draws(self, own: Floats, centre: Floats, steady: Floats | None = None) -> Floats:
        """Plausible `outcomes`, given draws of `own` (draws, items) around `centre` (items)."""
        random = np.random.default_rng(0)
        common = random.standard_normal((3, len(own), self.group.max() + 1))[..., self.group]
        factor, bend, calm = common - common.mean(axis=1, keepdims=True)
        diversion = self.diversion.draw(factor, random)
        closeness = self.closeness.draw(factor[:, self.item], random)
        moved = self._moved(centre)
        # What is unsure in a lasting effect is mostly its later part, which rivals do not feel.
        felt = self.immediacy * moved + np.minimum(self.immediacy, 1) * (self._moved(own) - moved)
        pull = attraction(felt, self.share, self.diversion.value, self.exponent)
        cross = self._cross(pull, diversion, closeness)
        taken = self.diversion.value * self._of_others(self.share)
        taken += self._by_item @ self.closeness.value
        cross *= 1 + np.clip((1 - taken) / 2, *_UNSEEN_BEND) * bend * abs(moved)
        slope = self.slope_error * factor * moved
        # What steadiness does is all from the bend of demand: if that is linear, it does nothing.
        return np.asarray(own * np.exp(cross + slope + self._calmed(steady) * (1 + calm / 2)))

    def attraction(self, own: Floats) -> Floats:
        """Each item's attraction, raised to the exponent; 1 at its usual outcome."""
        moved = self.immediacy * self._moved(own)
        return attraction(moved, self.share, self.diversion.value, self.exponent)

    def if_one_moves(
        self, own: Floats, steady: Floats, weight: Floats, item: Ints, instead: Floats, held: Floats
    ) -> tuple[Floats, Floats]:
        """For each single change from `own`, that item's outcome and the change in the others'.

        The change gives `item` the own outcome `instead`, and makes it as steady as `held`.
        The others' outcomes count by `weight`. Their change is right to first order, and
        nearly exact where they all have one diversion.
        """
        pull = self.attraction(own)
        level = self._from_rivals(pull, steady)
        outcome = own * level
        moved = self.immediacy[item] * self._moved(instead, item)
        parts = (self.share, self.diversion.value, self.exponent)
        share, diversion, exponent = (values[item] for values in parts)
        new = attraction(moved, share, diversion, exponent)
        pooled = self._pooled(pull)[item]
        after = pooled + share * (new - pull[item])
        shelf = np.log(after / pooled) / exponent
        alone = np.log((1 + share * (new - 1)) / (1 + share * (pull[item] - 1))) / exponent
        mine = -diversion * (shelf - alone)
        exposed = weight * outcome * self.diversion.value
        others = -shelf * self._of_others(exposed)[item]
        fall = shelf * self._group_sums(self.share * self.diversion.value)[item]
        others *= scipy.special.exprel(-fall)
        calmed = weight * outcome * self.steadied / np.maximum(self._of_others(self.share), 1e-12)
        others += (held - steady[item]) * share * self._of_others(calmed)[item]

        change, pair = (self._by_item[item] + self._by_rival[item]).nonzero()
        first, second = self.item[pair], self.rival[pair]
        is_mine = first == item[change]
        both = np.where(is_mine, [new[change], pull[second]], [pull[first], new[change]])
        shift = -self.closeness.value[pair] * (
            pair_term(both[0], both[1], self.exponent[first])
            - pair_term(pull[first], pull[second], self.exponent[first])
        )
        mine += np.bincount(change, shift * is_mine, len(item))
        felt = (weight * outcome)[first] * np.expm1(shift) * ~is_mine
        return instead * level[item] * np.exp(mine), others + np.bincount(change, felt, len(item))

    def take(self, places: Ints) -> "Shelf":
        """The shelf of some of the items; the rest stay as they were."""
        position = np.full(len(self.group), -1)
        position[places] = np.arange(len(places))
        kept = np.flatnonzero((position[self.item] >= 0) & (position[self.rival] >= 0))
        return replace(
            self,
            **{name: getattr(self, name)[places] for name in self.BY_ITEM},
            group=np.unique(self.group[places], return_inverse=True)[1],
            diversion=self.diversion.take(places),
            item=position[self.item[kept]],
            rival=position[self.rival[kept]],
            closeness=self.closeness.take(kept),
        )

    def _moved(self, own: Floats, item: Ints | slice = slice(None)) -> Floats:
        return np.asarray(np.log(np.clip(own / self.usual[item], FAINTEST, 1 / FAINTEST)))

    def _pooled(self, pull: Floats) -> Floats:
        return 1 + self._group_sums(self.share * (pull - 1))

    def _from_rivals(self, pull: Floats, steady: Floats | None) -> Floats:
        cross = self._cross(pull, self.diversion.value, self.closeness.value)
        return np.exp(cross + self._calmed(steady))

    def _cross(self, pull: Floats, diversion: Floats, closeness: Floats) -> Floats:
        shelf = shelf_term(pull, self.share, self._pooled(pull), self.exponent)
        pairs = pair_term(pull[..., self.item], pull[..., self.rival], self.exponent[self.item])
        return np.asarray(-diversion * shelf - (closeness * pairs) @ self._by_item.T)

    def _calmed(self, steady: Floats | None) -> Floats:
        if steady is None:
            return self.steadied
        whole, held = map(self._of_others, (self.share, self.share * steady))
        return np.asarray(self.steadied * held / np.maximum(whole, 1e-12))

    def _of_others(self, values: Floats) -> Floats:
        return self._group_sums(values) - values

    def _group_sums(self, values: Floats) -> Floats:
        return np.asarray((values @ self._by_group.T)[..., self.group])

    @cached_property
    def _by_group(self) -> "scipy.sparse.csr_array":
        return indicator(self.group, int(self.group.max()) + 1)

    @cached_property
    def _by_item(self) -> "scipy.sparse.csr_array":
        return indicator(self.item, len(self.group))

    @cached_property
    def _by_rival(self) -> "scipy.sparse.csr_array":
        return indicator(self.rival, len(self.group))


def attraction(moved: Floats, share: Floats, diversion: Floats, exponent: Floats | float) -> Floats:
    """From the log change in an item's own outcome, which is net of what it diverts from itself."""
    gross = exponent * moved / _kept(share, diversion)
    return np.asarray(np.exp(exponent * moved) * (1 + share * np.expm1(gross)) ** diversion)


def shelf_term(pull: Floats, share: Floats, pooled: Floats, exponent: Floats | float) -> Floats:
    """What the rivals add to the log of the shelf's mean attraction, which is `pooled`."""
    return np.asarray(np.log(pooled / (1 + share * (pull - 1))) / exponent)


def pair_term(pull: Floats, rival: Floats, exponent: Floats | float) -> Floats:
    """Likewise for one rival, scaled so that a small move counts as its log attraction."""
    return np.asarray(2 * np.log((pull + rival) / (pull + 1)) / exponent)


def _kept(share: Floats, diversion: Floats) -> Floats:
    return np.maximum(1 - diversion * share, 0.2)


def indicator(codes: Ints, count: int) -> "scipy.sparse.csr_array":
    """A row for each of `count` codes, with 1 in the columns that have that code."""
    entries = np.ones(len(codes)), (codes, np.arange(len(codes)))
    return scipy.sparse.csr_array(entries, shape=(count, len(codes)))

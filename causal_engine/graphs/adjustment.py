"""The sets of features that make treated and untreated rows comparable."""

from collections.abc import Iterable, Set
from itertools import islice
from numbers import Real

from causal_engine.findings import InputError
from causal_engine.graphs.question import Question, ask
from causal_engine.graphs.wording import natural
from causal_engine.tables.places import brief

MAX_SETS = 1_000
_MOST_SETS = 100_000


class AdjustmentSets(list[set[str]]):
    """Minimal sets, smallest first: [] if none exists, [set()] if no adjustment is needed.

    `complete` is False if there are more than were listed; even then, no set is smaller than the
    first. `recommended` is the set for the narrowest interval, which need not be minimal, or None
    if no set exists.
    """

    def __init__(
        self, sets: Iterable[set[str]], complete: bool, recommended: set[str] | None
    ) -> None:
        super().__init__(sets)
        self.complete = complete
        self.recommended = recommended

    def __repr__(self) -> str:
        more = "" if self.complete else f" (the first {len(self):,} found; there are more)"
        return super().__repr__() + more


def adjustment_sets(
    graph: object,
    *,
    treatment: object = None,
    outcome: object = None,
    latent: object = (),
    effect: str = "total",
    max_sets: int = MAX_SETS,
) -> AdjustmentSets:
    """All minimal sets of features that give the total or the direct effect, up to `max_sets`.

    `latent` names variables that are not observed. The treatment and the outcome may be left out
    where DAGitty's text marks them.

    >>> adjustment_sets("Price <- Season -> Units <- Price", treatment="price", outcome="units")
    [{'Season'}]
    """
    return minimal_sets(ask(graph, treatment, outcome, latent, effect), max_sets)


def minimal_sets(question: Question, max_sets: object) -> AdjustmentSets:
    """Search for one set more than is wanted, to learn whether the list is whole."""
    if not (isinstance(max_sets, Real) and 1 <= float(max_sets) <= _MOST_SETS):
        raise InputError(
            f"The option max_sets cannot be '{brief(max_sets)}'.",
            f"Give a number from 1 to {_MOST_SETS:,}.",
        )
    most = int(float(max_sets))
    separation = question.separation()
    found = list(islice(separation.minimal_sets(), most + 1))
    if len(found) > most and (smallest := separation.smallest()) not in found:
        found.append(smallest)
    rank = {name: place for place, name in enumerate(sorted(question.allowed, key=natural))}
    found.sort(key=lambda members: (len(members), sorted(map(rank.__getitem__, members))))
    best = recommended(question)
    return AdjustmentSets(
        map(set, found[:most]), len(found) <= most, None if best is None else set(best)
    )


def recommended(question: Question) -> frozenset[str] | None:
    """The set that explains most of the outcome and least of the treatment.

    When all is observed, these are the direct causes of the outcome and of the mediators, and no
    valid set has less variance in large samples. An unobserved cause gives way to its neighbours.
    """
    return question.separation().border()


def repair(question: Question, features: Set[str]) -> frozenset[str] | None:
    """A valid set that keeps as many of the features as it can, and adds nothing needless."""
    usable = question.allowed & features
    # Where any valid set exists, one exists that holds every usable cause of the two ends.
    causes = usable & question.biasing.above([question.treatment, question.outcome])
    added = question.separation(causes).nearest()
    if added is None:
        return None
    kept = causes | added
    for feature in sorted(usable - causes):
        if question.open_path(kept | {feature}) is None:
            kept |= {feature}
    return kept

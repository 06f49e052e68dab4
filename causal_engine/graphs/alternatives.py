"""Ways to the effect other than adjusting: instruments and the front door."""

from collections.abc import Iterator, Set
from dataclasses import replace

from causal_engine.graphs.question import Question
from causal_engine.graphs.separation import Separation, connected


def instruments(question: Question) -> Iterator[tuple[str, frozenset[str]]]:
    """Each instrument, with what must be held fixed for it to be one.

    An instrument moves with the treatment, and with the outcome only through the treatment. If
    any set of the two's causes makes a variable one, the set nearest to the outcome does.
    """
    total = replace(question, effect="total")
    arrows, treatment, outcome = total.biasing, total.treatment, total.outcome
    usable = total.graph.observed - total.arrows.below([*total.mediators, outcome]) - {treatment}
    for name in total.graph.variables:
        if name in usable:
            given = Separation(arrows, outcome, name, usable).nearest()
            if given is not None and treatment in connected(arrows, name, given):
                yield name, given


def front_door(question: Question) -> tuple[frozenset[str], frozenset[str]] | None:
    """A minimal set that carries the whole effect and shares no hidden cause with either end.

    The second set must be held fixed as well: nothing, or else the earlier variables.
    """
    if not question.mediators:
        return None
    causes = (question.graph.observed & question.arrows.above([question.outcome])).difference(
        [question.treatment, question.outcome]
    )
    for given in dict.fromkeys([frozenset[str](), causes - question.mediators]):
        if door := _door(question, causes - given, given):
            door = _narrowest(question, door, given)
            for name in sorted(given):
                if _door(question, door, given - {name}) == door:
                    given -= {name}
            return door, given
    return None


def _narrowest(question: Question, door: frozenset[str], given: Set[str]) -> frozenset[str]:
    """Drop what the door can do without: in large batches first, and at last one by one."""
    size = len(door)
    while size := size // 2:
        names = sorted(door)
        for start in range(0, len(names), size):
            door = _door(question, door.difference(names[start : start + size]), given) or door
    return door


def _door(question: Question, candidates: frozenset[str], given: Set[str]) -> frozenset[str]:
    """The largest front door among the candidates, or the empty set."""
    arrows, treatment, outcome = question.arrows, question.treatment, question.outcome
    door = candidates - connected(arrows.cut({treatment}), treatment, given)
    while True:
        # Dropping a member gives it back its arrows, which may open a path for another.
        kept = door - connected(arrows.cut(door), outcome, {treatment, *given})
        if kept == door:
            return frozenset() if outcome in arrows.cut(door).below([treatment]) else door
        door = kept

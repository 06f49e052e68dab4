"""The graph's verdict on a choice of features."""

from collections.abc import Iterator, Sequence, Set

import networkx as nx
import pandas as pd

from causal_engine.findings import Finding, InputError
from causal_engine.graphs.adjustment import repair
from causal_engine.graphs.alternatives import front_door, instruments
from causal_engine.graphs.graph import nearest
from causal_engine.graphs.implications import contradictions
from causal_engine.graphs.question import Question, ask, listed
from causal_engine.graphs.separation import Separation, connected
from causal_engine.graphs.wording import CELL, chain, in_order, quoted
from causal_engine.tables.places import brief

# How alike a feature and a variable without a column must be, to be taken for one misspelt name.
_MISSPELT = 0.8


def guard(
    graph: object,
    *,
    treatment: object,
    outcome: object,
    features: object,
    data: pd.DataFrame,
    by: object = None,
    unit: object = None,
) -> tuple[Finding, ...]:
    """Stop a fit whose features the graph rules out, with the set to use instead.

    A variable that has no column in `data` counts as unobserved. The findings name features that
    the graph lacks, and what the graph implies that the data contradicts. `by` is the header of the
    items that are fitted apart, which holds it fixed, and `unit` that of a customer or store that
    repeats.
    """
    question = ask(graph, treatment, outcome, data=data)
    names = listed(features, question.graph)
    if by is not None and (item := question.graph.find(by)) is not None:
        names.append(item)
    findings = judge(question, names)
    if findings and (first := findings[0]).severity == "error":
        raise InputError(first.message, first.remedy, first.column)
    return (*findings, *contradictions(question, in_graph(question, names), data, unit))


def judge(question: Question, features: Sequence[str]) -> list[Finding]:
    """All that the graph has to say about the features, errors first."""
    chosen = in_graph(question, features)
    outside = [name for name in features if question.graph.find(name) is None]
    errors = [*_faults(question, chosen), *_misspelt(question, chosen, outside)]
    return [*errors, *_remarks(question, set() if errors else chosen, outside)]


def in_graph(question: Question, features: Sequence[str]) -> set[str]:
    """The variables that the features stand for."""
    return {found for name in features if (found := question.graph.find(name)) is not None}


def _faults(question: Question, chosen: set[str]) -> Iterator[Finding]:
    usable = chosen & question.allowed
    if usable == chosen and question.open_path(chosen) is None:
        return
    instead = repair(question, chosen)
    if instead is None:
        yield impasse(question)
        return
    faults = [(name, _why_not(question, name)) for name in in_order(chosen - usable)]
    if path := question.open_path(usable):
        faults.append(_why_open(question, path, usable))
    for name, message in faults:
        yield Finding("error", name, message, _advice(chosen, instead, CELL - 1 - len(message)))


def _why_not(question: Question, name: str) -> str:
    """Why a variable can be no feature, whatever the others are."""
    graph, treatment, outcome = question.graph, question.treatment, question.outcome
    subject = f"'{brief(name)}'"
    if name in (treatment, outcome):
        return f"{subject} is the {'treatment' if name == treatment else 'outcome'}, not a feature."
    if name not in question.too_late:
        reason = "is marked as unobserved" if name in graph.latent else "has no column"
        return f"{subject} {reason}, so it cannot be a feature."
    if question.effect == "total" and name in question.mediators:
        path = nx.shortest_path(graph.dag, treatment, name)
        path += nx.shortest_path(graph.dag, name, outcome)[1:]
        return f"{subject} is a mediator, so it hides part of the effect: {_show(question, path)}."
    others = question.separation().nearest() or frozenset()
    if (opened := question.open_path(others | {name})) and name in opened:
        return f"{subject} is a collider, so it opens a false path: {_show(question, opened)}."
    source = outcome if nx.has_path(graph.dag, outcome, name) else treatment
    path = nx.shortest_path(graph.dag, source, name)
    after = "outcome" if source == outcome else "treatment"
    return f"{subject} comes after the {after}, so it is no feature: {_show(question, path)}."


def _why_open(question: Question, path: list[str], given: Set[str]) -> tuple[str, str]:
    """The variable to blame for an open path, and the message."""
    dag, shown = question.graph.dag, _show(question, path)
    for before, name, after in zip(path, path[1:], path[2:], strict=False):
        if dag.has_edge(before, name) and dag.has_edge(after, name):
            if name in given:
                return name, f"'{brief(name)}' is a collider, so it opens a false path: {shown}."
            opener = in_order(question.biasing.below([name]) & given)[0]
            return (
                opener,
                f"'{brief(opener)}' follows a collider and opens a false path: {shown}.",
            )
    missing = next((name for name in path if name in question.allowed), question.treatment)
    return missing, f"The features leave a path open that distorts the effect: {shown}."


def _show(question: Question, path: list[str]) -> str:
    return chain(question.graph.steps(path), 85)


def _advice(chosen: Set[str], instead: Set[str], room: int) -> str:
    """The set to use, or, if it is too long to spell out, the changes that lead to it."""
    if not instead:
        return "No adjustment is needed: leave out " + quoted(chosen, room - 36) + "."
    whole = quoted(instead, 10 * CELL)
    if len(text := f"Use {whole} instead.") <= room:
        return text
    changes = {"add": instead - chosen, "leave out": chosen - instead}
    changes = {verb: names for verb, names in changes.items() if names}
    text = "; ".join(f"{verb} {quoted(names, 10 * CELL)}" for verb, names in changes.items())
    if len(text) < room:
        return f"{text[0].upper()}{text[1:]}."
    return f"Use {quoted(instead, room - 38)}; CAUSAL_ADJUST lists them all."


def impasse(question: Question) -> Finding:
    """Why no set exists, and what could be done."""
    graph = question.graph
    causes = question.biasing.above([question.treatment, question.outcome])
    # If any set closed every path, all the allowed causes together would.
    path = question.open_path(question.allowed & causes) or []
    message = f"No features can close the path {_show(question, path)}."
    if question.treatment in graph.dag.succ[question.outcome] and len(path) == 2:
        remedy = "The graph has the outcome causing the treatment. Check that arrow."
        return Finding("error", question.treatment, message, remedy)
    column, remedy = question.treatment, "Measure the common cause, or run a randomised test."
    if needed := _needed(question):
        column = in_order(needed)[0]
        remedy = f"Measure {quoted(needed, 45)}, or run a randomised test."
        if needed <= graph.absent - graph.latent:
            remedy = f"The data has no column for {quoted(needed, 45)}: add or rename one."
    room = CELL - len(message) - len(remedy) - 2
    if question.effect == "total" and (door := front_door(question)):
        remedy += f" The front door is {quoted(door[0], room - 19)}."
    elif question.effect == "total" and (found := next(instruments(question), None)):
        remedy += f" '{brief(found[0], room - 20)}' is an instrument."
    return Finding("error", column, message, remedy)


def _needed(question: Question) -> frozenset[str] | None:
    """Unobserved variables that would be enough, together with the observed ones."""
    unobserved = set(question.graph.variables) - question.graph.observed - question.too_late
    ends = question.outcome, question.treatment
    causes = question.allowed & question.biasing.above(ends)
    return Separation(question.biasing, *ends, unobserved, causes).nearest()


def _misspelt(question: Question, chosen: set[str], outside: list[str]) -> Iterator[Finding]:
    """A slip of the pen in the graph must not let in the very feature that it rules out."""
    graph = question.graph
    unmatched = set(graph.variables) - graph.latent - set(graph.headers) - chosen
    unmatched -= {question.treatment, question.outcome}
    for name in outside:
        meant = nearest(name, in_order(unmatched), _MISSPELT)
        if meant and (
            meant in question.too_late
            or (question.open_path(chosen | {meant}) and not question.open_path(chosen))
        ):
            yield Finding(
                "error",
                name,
                f"The feature '{brief(name)}' is not in the graph, but looks like "
                f"'{brief(meant)}', which the graph rules out.",
                "If they are the same, leave it out. If not, add it to the graph.",
            )


def _remarks(question: Question, valid: set[str], outside: list[str]) -> Iterator[Finding]:
    graph, treatment, outcome = question.graph, question.treatment, question.outcome
    if outside:
        yield Finding(
            "warning",
            outside[0],
            f"The graph lacks {quoted(outside, 80)}, so its verdict does not cover that. A feature "
            "that the treatment can change would distort the effect.",
            "Add each feature to the graph, or leave it out.",
        )
    if not nx.has_path(graph.dag, treatment, outcome):
        yield Finding(
            "warning",
            treatment,
            f"No arrows lead from '{brief(treatment)}' to '{brief(outcome)}': the graph says that "
            "there is no effect.",
            "Add the arrow if there may be one, and check that causes come first.",
        )
    if absent := graph.absent - graph.latent:
        yield Finding(
            "note",
            in_order(absent)[0],
            f"The data has no column for {quoted(absent, 110)}, taken as unobserved.",
            "If there is one, spell it alike in the graph.",
        )
    informative = connected(question.biasing, outcome, valid)
    if idle := (valid & connected(question.biasing, treatment)) - informative:
        yield Finding(
            "note",
            in_order(idle)[0],
            f"Given the other features, {quoted(idle, 90)} can only predict the treatment, which "
            "widens the interval.",
            "The effect can be had without that.",
        )

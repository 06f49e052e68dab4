"""What a graph says must be unrelated, and whether the data agrees."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import combinations, islice

import numpy as np
import pandas as pd

from causal_engine.findings import Finding
from causal_engine.graphs.independence import Evidence, sample
from causal_engine.graphs.question import Question
from causal_engine.graphs.separation import Separation
from causal_engine.graphs.wording import in_order, quoted
from causal_engine.tables.places import brief

# A link is called a contradiction if chance gives one so clear, among all the tests, less than
# once in a hundred, and if it is large enough to matter: with many rows, any graph fails slightly.
_CHANCE = 0.01
_MATTERS = 0.05
_MOST_IN_A_FIT = 50
MOST_PAIRS = 5_000


@dataclass(frozen=True)
class Implication:
    """`a` and `b` are unrelated among rows that agree on `given`."""

    a: str
    b: str
    given: tuple[str, ...]


def unlinked_pairs(question: Question) -> Iterator[tuple[str, str]]:
    """Observed variables without an arrow between them, the treatment's and outcome's first."""
    ends = [question.treatment, question.outcome]
    observed, dag = question.graph.observed, question.graph.dag
    names = [name for name in ends if name in observed] + in_order(observed.difference(ends))
    for a, b in combinations(names, 2):
        if not dag.has_edge(a, b) and not dag.has_edge(b, a):
            yield a, b


def implications(question: Question, a: str, b: str, most: int) -> list[Implication]:
    """Up to `most` minimal sets of observed variables that part the two, smallest first."""
    sets = Separation(question.arrows, a, b, question.graph.observed).minimal_sets()
    found = sorted((len(given), in_order(given)) for given in islice(sets, most))
    return [Implication(a, b, tuple(given)) for _, given in found]


def weigh(
    question: Question, claims: Sequence[Implication], data: pd.DataFrame, unit: object
) -> list[tuple[str, Evidence]]:
    """The result of each claim: consistent, slight, contradicted or untested."""
    if not claims:
        return []
    used = in_order({name for claim in claims for name in (claim.a, claim.b, *claim.given)})
    rows = sample(data, {name: question.graph.headers[name] for name in used}, unit)
    tests = [rows.test(claim.a, claim.b, claim.given) for claim in claims]
    chance = _CHANCE / max(1, sum(not test.note for test in tests))
    return [(_result(test, chance), test) for test in tests]


def _result(test: Evidence, chance: float) -> str:
    if test.note:
        return "untested"
    if test.p >= chance:
        return "consistent"
    return "contradicted" if test.strength >= _MATTERS else "slight"


def contradictions(
    question: Question, features: Set[str], data: pd.DataFrame, unit: object
) -> list[Finding]:
    """A warning if the data is at odds with the graph.

    Links between two features are not looked for: both are held fixed, and people rarely draw them.
    """
    pairs = (pair for pair in unlinked_pairs(question) if not features >= set(pair))
    found = (
        claim for a, b in islice(pairs, MOST_PAIRS) for claim in implications(question, a, b, 1)
    )
    claims = list(islice(found, _MOST_IN_A_FIT))
    failed = [
        (test.strength, claim)
        for claim, (result, test) in zip(claims, weigh(question, claims, data, unit), strict=True)
        if result == "contradicted"
    ]
    if not failed:
        return []
    strength, worst = failed[int(np.argmax([strength for strength, _ in failed]))]
    given = f" given {quoted(worst.given, 35)}" if worst.given else ""
    message = (
        f"The graph has '{brief(worst.a, 22)}' and '{brief(worst.b, 22)}' unrelated{given}, "
        f"but their correlation is {strength:.2f} in size, so its verdict may be wrong."
    )
    remedy = f"Look for a missing arrow ({len(failed)} of {len(claims)} tests fail)."
    return [Finding("warning", worst.a, message, remedy)]

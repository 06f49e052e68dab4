"""Running a step for every item, so that one item's refusal does not stop the others."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import TypeVar

from causal_engine.curves.guards import ImbalanceError, Subject
from causal_engine.curves.rows import Rows, rows_by_item
from causal_engine.findings import Finding, InputError
from causal_engine.learning.threads import in_parallel
from causal_engine.progress import Progress
from causal_engine.study import DoseStudy

Result = TypeVar("Result")
Task = tuple[Rows, Subject]


def tasks_of(study: DoseStudy) -> dict[Hashable, Task]:
    """Each item's rows, and the words in which to speak of it."""
    return {
        item: (rows, Subject(study.treatment, study.outcome, item, alone=study.by is None))
        for item, rows in zip(study.items, rows_by_item(study), strict=True)
    }


def for_each(
    step: Callable[[Rows, Subject], Result], tasks: Mapping[Hashable, Task], progress: Progress
) -> tuple[dict[Hashable, Result], dict[Hashable, Finding]]:
    """The items' results, and why the rest have none. InputError if that is all of them."""

    def attempt(task: Task) -> Result | Finding:
        try:
            return step(*task)
        except ImbalanceError:
            raise
        except InputError as error:
            return error.finding

    results: dict[Hashable, Result] = {}
    refused: dict[Hashable, Finding] = {}
    progress("Fitting curves", 0.0)
    outcomes = in_parallel(attempt, list(tasks.values()))
    for done, (item, outcome) in enumerate(zip(tasks, outcomes, strict=True), start=1):
        if isinstance(outcome, Finding):
            refused[item] = outcome
        else:
            results[item] = outcome
        progress("Fitting curves", done / len(tasks))
    if not results:
        first = next(iter(refused.values()))
        start = "No item has a curve. " if len(refused) > 1 else ""
        raise InputError(start + first.message, first.remedy, first.column)
    return results, refused


def as_warnings(refused: Mapping[Hashable, Finding]) -> Sequence[Finding]:
    """While other items have curves, a refusal does not stop the fit."""
    return [
        Finding("warning", str(item), f"{finding.message} It has no curve.", finding.remedy)
        for item, finding in refused.items()
    ]

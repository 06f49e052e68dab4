"""Fitting a model once for all the formulas that ask about it."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from causal_engine.findings import InputError
from causal_engine.tables.headers import find_column, has_column
from causal_engine.tables.values import labels
from causal_excel.formulas.requests import Request

Model = TypeVar("Model")

# A formula freezes Excel while it runs. These sizes take about a minute on two cores.
_MOST_CELLS = 60_000_000
_MOST_ITEMS = 2_000


def fitted(fit: Callable[..., Model], request: Request, names: Iterable[str]) -> Model:
    """The model that `fit` gives for the request's data and those of its inputs in `names`."""
    data = request.table("data")
    settings = request.pick(("outcome", "graph", *names))
    settings["features"] = sorted(request.headers("features", data.frame))

    def make() -> Model:
        if data.key is not None:
            refuse_long_wait(request, settings.get("by"))
        return fit(data.frame, progress=request.progress, **settings)

    return data.derived((fit, repr(sorted(settings.items()))), make)


def refuse_long_wait(request: Request, by: str | None) -> None:
    """Send a fit of minutes to the Run button, where Excel stays usable."""
    frame = request.table("data").frame
    features = len(request.headers("features", frame))
    remedy = "Use Run on the ribbon, which can be cancelled, or the command line."
    if len(frame) * features > _MOST_CELLS:
        size = f"{len(frame):,} rows with {features:,} features"
        raise InputError(f"Fitting {size} would freeze Excel for minutes.", remedy)
    if by is not None and has_column(frame, by):
        items = len(labels(find_column(frame, by, "item"))[1])
        if items > _MOST_ITEMS:
            raise InputError(f"Fitting {items:,} items would freeze Excel for minutes.", remedy)

"""Fitting a model once for all the formulas that ask about it."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeVar

from causal_excel.formulas.requests import Request

Model = TypeVar("Model")


def fitted(fit: Callable[..., Model], request: Request, names: Iterable[str]) -> Model:
    """The model that `fit` gives for the request's data and those of its inputs in `names`."""
    data = request.table("data")
    settings = request.pick(("outcome", "graph", *names))
    settings["features"] = sorted(request.headers("features", data.frame))
    make = partial(fit, data.frame, progress=request.progress, **settings)
    return data.derived((fit, repr(sorted(settings.items()))), make)

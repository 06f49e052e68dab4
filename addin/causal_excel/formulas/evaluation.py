"""From a function's inputs to its result, for formulas and subcommands alike."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any

from causal_engine.findings import InputError
from causal_engine.progress import Progress, silent
from causal_excel.formulas.conversion import convert
from causal_excel.formulas.memory import Table
from causal_excel.formulas.requests import Request, Result
from causal_templates.declarations import Argument, Function

# Imported on first use, so that planning a budget never waits for the learners to load.
_MODULES = {
    "offers": ("check", "effect", "uplift", "report"),
    "amounts": ("curves", "response"),
    "mix": ("mix",),
    "launch": ("launch",),
    "plans": ("allocate", "assign"),
    "orders": ("customers",),
    "design": ("adjust", "holdout"),
}
_HOME = {command: module for module, commands in _MODULES.items() for command in commands}
_NAMED_IN = {
    "rows": ("features",),
    "orders": ("id", "time", "amount"),
    "contacts": (),
    "traits": (),
}

# Reads a table argument, given the headers that it should hold; None if it is blank.
Loader = Callable[[Argument, Any, tuple[str, ...]], Table | None]


def evaluate(function: Function, request: Request) -> Result:
    """Run the function's body."""
    module = import_module(f"causal_excel.formulas.{_HOME[function.command]}")
    body: Callable[[Request], Result] = getattr(module, function.command)
    return body(request)


def read_request(
    function: Function, inputs: Mapping[str, object], load: Loader, progress: Progress = silent
) -> Request:
    """Convert the inputs, which are cells or typed text by name."""
    tables = [a for a in function.inputs.values() if a.kind in ("table", "ids")]
    given = {
        name: convert(argument, inputs.get(name))
        for name, argument in function.inputs.items()
        if argument not in tables
    }
    for argument in tables:
        value = inputs.get(argument.name)
        wanted = _wanted(argument, given)
        given[argument.name] = None if value is None else load(argument, value, wanted)
    for argument in function.arguments:
        if argument.required and given[argument.name] is None:
            raise InputError(f"The {argument.name} argument is missing or empty.", argument.help)
    return Request({name: v for name, v in given.items() if v is not None}, progress)


def _wanted(table: Argument, given: Mapping[str, Any]) -> tuple[str, ...]:
    """Headers by which to find the header row under a title."""
    if table.name in ("curves", "limits", "rules"):
        return ("item",)
    if table.name == "tests":
        return ("channel",)
    names = _NAMED_IN.get(table.name, ("outcome", "treatment", "dose", "column"))
    found = [given[name] for name in names if given.get(name)]
    return tuple(text for v in found for text in ([v] if isinstance(v, str) else v))

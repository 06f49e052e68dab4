"""The one entry behind every worksheet formula."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from causal_engine.findings import InputError, listing
from causal_engine.tables.distinct import is_error
from causal_excel.cells import Grid, Origin, to_cells, to_frame, to_grid
from causal_excel.cells.grids import is_blank, named_error
from causal_excel.cells.layout import table_end
from causal_excel.cells.lists import id_frame
from causal_excel.formulas.evaluation import evaluate, read_request
from causal_excel.formulas.memory import Table, fingerprint, remembered
from causal_excel.formulas.options_text import read_options
from causal_excel.formulas.waiting import refuse_long_wait
from causal_templates.declarations import ERROR_MARKER, FUNCTIONS, Argument, Function

SHEET_ROWS = 1_048_576


def call(
    name: str, *arguments: object, origins: Mapping[str, Origin] | None = None
) -> list[list[Any]]:
    """The rows that a formula spills, header first.

    Arguments are what `Range.Value2` delivers, and None where one is left out. `origins` says, by
    argument name, where a range lies and which of its columns hold dates. On bad input the result
    is one row: the error marker and the message.

    >>> curves = (("item", "shape", "alpha", "lambda"), ("TV", "michaelis_menten", 2.0, 100.0))
    >>> call("CAUSAL_RESPONSE", curves, "Radio", 100.0)[0][0]
    '#VALUE!'
    """
    try:
        function = _function(name)
        request = read_request(
            function, _by_name(function, arguments), partial(_load, origins or {})
        )
        refuse_long_wait(function.name, request)
        result = evaluate(function, request)
        table = result.with_warnings()
        if result.by_row and len(table) and table.index[0] > 1:
            # The range had a title, so blank rows keep each result level with its own row.
            table = table.reindex(range(1, table.index[-1] + 1))
        if len(table) >= SHEET_ROWS:
            raise InputError(f"The result has {len(table):,} rows, more than a sheet holds.")
    except InputError as error:
        return to_cells(pd.DataFrame(columns=[ERROR_MARKER, str(error)]))
    return to_cells(table)


def _function(name: str) -> Function:
    if name.upper() not in FUNCTIONS:
        raise InputError(f"There is no function {name}.", f"There are {listing(FUNCTIONS, 10)}.")
    return FUNCTIONS[name.upper()]


def _by_name(function: Function, arguments: Sequence[object]) -> dict[str, object]:
    if len(arguments) > len(function.arguments):
        raise InputError(f"{function.name} takes at most {len(function.arguments)} arguments.")
    inputs = {a.name: value for a, value in zip(function.arguments, arguments, strict=False)}
    for name, value in read_options(function, inputs.pop("options", None)).items():
        if not is_blank(inputs.get(name)):
            raise InputError(f"The {name} is given both as an argument and among the options.")
        inputs[name] = value
    return inputs


def _load(
    origins: Mapping[str, Origin], argument: Argument, value: object, wanted: tuple[str, ...]
) -> Table | None:
    grid: Grid = to_grid(value)
    grid = grid[: table_end(grid)]
    if not grid:
        return None
    if len(grid) == 1 and is_error(first := named_error(grid[0][0])):
        raise InputError(f"The {argument.name} holds the error {first}.", "Mend that cell first.")
    origin = origins.get(argument.name)
    make = partial(to_frame, grid, origin, wanted=wanted)
    if is_list := argument.kind == "ids" and not wanted:
        make = partial(id_frame, [(cell,) for cell in grid[0]] if len(grid) == 1 else grid, origin)
    key = (fingerprint(grid), repr(origin), wanted, is_list)
    return Table(remembered(key, len(grid) * len(grid[0]), make), key)

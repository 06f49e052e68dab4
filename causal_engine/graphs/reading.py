"""A graph from whatever holds it: pairs, a range, a DataFrame or text."""

import re
from collections.abc import Iterable, Mapping, Set
from numbers import Integral

import networkx as nx
import pandas as pd

from causal_engine.findings import InputError
from causal_engine.graphs.dagitty import ARROW, direction, join_cells, read_text
from causal_engine.graphs.graph import Graph, Sketch, key, spell
from causal_engine.graphs.wording import quoted
from causal_engine.tables.distinct import is_error
from causal_engine.tables.places import SOURCE, brief

_CAUSE = {"cause", "causes", "from", "source", "parent", "tail"}
_EFFECT = {"effect", "effects", "to", "target", "child", "head"}
_UNOBSERVED = re.compile(r"[\[(](?:latent|unobserved)[\])]$", re.IGNORECASE)
# Range.Value2 delivers an error cell as one of these numbers.
_ERROR_CODES = range(-2146826288, -2146826188)
_COMMA = re.compile(r"[,;\n]")
_AND = re.compile(r"[&+]|\sand\s", re.IGNORECASE)
_SHAPE = "Give two columns, cause and effect, or DAGitty's model text."


def read_graph(source: object, headers: Iterable[object] = ()) -> Graph:
    """Read and check a graph. A cell that spells one of the data's `headers` is one name.

    >>> read_graph([("Cause", "Effect"), ("Season", "Price"), ("price ", "Units")]).variables
    ('Price', 'Season', 'Units')
    """
    sketch = Sketch()
    if isinstance(source, str):
        read_text(source, sketch)
    elif isinstance(source, nx.DiGraph):
        for node in source:
            sketch.variable(node)
        for cause, effect in source.edges():
            sketch.arrow(cause, "->", effect)
    else:
        rows = _rows(source)
        _read_rows(rows, sketch)
        graph = sketch.finish()
        _refuse_lists(rows, graph, set(map(key, headers)))
        return graph
    return sketch.finish()


def _rows(source: object) -> dict[int, list[str]]:
    """The filled cells of each row that has any, by row number."""
    if isinstance(source, pd.DataFrame):
        return _frame_rows(source)
    if not isinstance(source, Iterable) or isinstance(source, Mapping | bytes | nx.Graph):
        raise InputError("The graph is neither a list of arrows nor text.", _SHAPE)
    rows = {}
    for number, row in enumerate(source, start=1):
        if isinstance(row, Set | Mapping):
            raise InputError(f"Row {number} of the graph has no first and second cell.", _SHAPE)
        cells = row if isinstance(row, Iterable) and not isinstance(row, str) else [row]
        if filled := [text for cell in cells if cell is not None and (text := _text(cell, number))]:
            rows[number] = filled
    return rows


def _frame_rows(frame: pd.DataFrame) -> dict[int, list[str]]:
    """A sheet without a header row leaves its first arrow or line in the DataFrame's headers."""
    body = frame.to_numpy(dtype=object).tolist()
    rows = _rows(body)
    if frame.columns.equals(pd.RangeIndex(frame.shape[1])):
        return rows
    headers = [spell(header) for header in frame.columns]
    is_text = any(re.search(rf"[{{\[]|{ARROW}", header) for header in headers)
    if is_text or _header_arrow(headers) or not rows:
        return _rows([headers, *body])
    names = {key(_UNOBSERVED.sub("", cell)) for row in rows.values() for cell in row}
    if names.isdisjoint(map(key, headers)):
        return rows
    if SOURCE not in frame.attrs:
        raise InputError(
            f"The graph's headers, {quoted(headers, 80)}, could be headers or its first arrow.",
            "Head the columns cause and effect.",
        )
    return _rows([headers, *body])


def _text(cell: object, number: int) -> str:
    if not pd.api.types.is_scalar(cell):
        raise InputError(f"Row {number} of the graph holds a list where a name belongs.", _SHAPE)
    if pd.isna(cell):
        return ""
    text = cell.strip() if isinstance(cell, str) else spell(cell)
    if is_error(text) or (isinstance(cell, Integral) and int(cell) in _ERROR_CODES):
        raise InputError(
            f"Row {number} of the graph holds an error value, so an arrow may be lost.",
            "Type the variable's name there.",
        )
    return text


def _header_arrow(row: list[str]) -> str | None:
    """Which way the arrows run, if this is a header row."""
    names = [key(cell) for cell in row if key(cell) in _CAUSE | _EFFECT]
    if len(names) != 2 or (names[0] in _CAUSE) == (names[1] in _CAUSE):
        return None
    return "->" if names[0] in _CAUSE else "<-"


def _read_rows(rows: dict[int, list[str]], sketch: Sketch) -> None:
    if all(len(row) == 1 for row in rows.values()):
        _read_lines(rows, sketch)
        return
    first = next(number for number, row in rows.items() if len(row) > 1)
    header = _header_arrow(rows[first])
    below = {number: row for number, row in rows.items() if number > first}
    is_column = all(len(row) == 1 for row in below.values())
    if header and is_column and any("{" in row[0] for row in below.values()):
        _read_lines(below, sketch)
        rows = {number: row for number, row in rows.items() if number <= first}
    for number, row in rows.items():
        if len(row) == 1 and _UNOBSERVED.search(row[0]) and not re.search(ARROW, row[0]):
            _variable(row[0], sketch)
        elif header and number <= first:
            continue  # the header row, or a title above it
        elif len(row) == 1 and re.search(ARROW, row[0]):
            read_text(row[0], sketch)
        else:
            _read_arrow(row, number, header or "->", sketch)


def _read_lines(rows: dict[int, list[str]], sketch: Sketch) -> None:
    cells = [rows.get(number, [""])[0] for number in range(1, max(rows, default=0) + 1)]
    read_text(join_cells(cells), sketch)


def _refuse_lists(rows: dict[int, list[str]], graph: Graph, headers: Set[str]) -> None:
    """Taken as one name, a cell such as "Price, Units" would lose the arrows to both."""
    known = {*map(key, graph.variables), *headers}
    for number, row in rows.items():
        for name in (_UNOBSERVED.sub("", cell) for cell in row if len(row) > 1):
            listed, joined = ([key(p) in known for p in s.split(name)] for s in (_COMMA, _AND))
            is_list = (len(listed) > 1 and any(listed)) or (len(joined) > 1 and all(joined))
            if is_list and key(name) not in headers and graph.find(name):
                raise InputError(
                    f"Row {number} of the graph has '{brief(name)}', which could be several names.",
                    "Give each arrow its own row. If it is one name, write its arrows in one "
                    'cell each, as in "A, B" -> C.',
                )


def _read_arrow(row: list[str], number: int, default: str, sketch: Sketch) -> None:
    arrows = [cell for cell in row if re.fullmatch(ARROW, cell)]
    names = [cell for cell in row if cell not in arrows]
    if len(names) < 2:
        raise InputError(
            f"Row {number} of the graph has '{brief(row[0])}' but not the other end of an arrow.",
            "Fill in both the cause and the effect, or leave the row out.",
        )
    if len(names) > 2 or len(arrows) > 1:
        raise InputError(
            f"Row {number} of the graph has {len(row)} filled cells.",
            "Give two columns, cause and effect; a third may hold <-> for a two-headed arrow.",
        )
    left, right = (_variable(name, sketch) for name in names)
    sketch.arrow(left, direction(arrows[0]) if arrows else default, right)


def _variable(cell: str, sketch: Sketch) -> str:
    name, marked = _UNOBSERVED.subn("", cell)
    if marked:
        sketch.mark(name, "latent")
    return name

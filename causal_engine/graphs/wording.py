"""Names, sets and paths as they appear in messages, which must fit in a cell."""

import re
from collections.abc import Iterable, Sequence

from causal_engine.findings import listing
from causal_engine.tables.places import brief

CELL = 255


def natural(name: str) -> tuple[list[str], str]:
    """A sort key that ignores case and puts x2 before x10."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [part.zfill(20) if index % 2 else part for index, part in enumerate(parts)], name


def in_order(names: Iterable[str]) -> list[str]:
    """Names as a reader would sort them."""
    return sorted(names, key=natural)


def quoted(names: Iterable[str], room: int = CELL) -> str:
    """As many of the names as fit, and a count of the rest.

    >>> quoted({"x10", "x2", "x1"}), quoted(["Recency", "Region", "Tenure"], room=25)
    ("'x1', 'x2' and 'x10'", "'Recency' and 2 more")
    """
    ordered = [brief(name, min(40, room - 16)) for name in in_order(names)]
    for most in range(min(len(ordered), room // 4), 1, -1):
        if len(text := listing(ordered, most)) <= room:
            return text
    return listing(ordered, 1)


def chain(steps: Sequence[str], room: int = CELL) -> str:
    """Names with arrows between them; the middle goes if there is no room for it.

    >>> chain("a -> b -> c -> d -> e -> f".split(), room=22)
    'a -> b -> ... -> f'
    """
    text = " ".join(steps)
    if len(text) <= room:
        return text
    steps = [brief(step, max(8, room // 4)) for step in steps]
    text = " ".join(steps)
    for kept in range(len(steps) - 5, 1, -2):
        if len(text) <= room:
            break
        text = " ".join([*steps[:kept], "...", *steps[-2:]])
    return text

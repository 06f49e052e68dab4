"""A bounded cache keyed on content, through which formulas on the same cells share one fit."""

import hashlib
import marshal
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import pandas as pd
from cachetools import LRUCache

from causal_excel.cells import Grid

Value = TypeVar("Value")

# The cache holds results for this many cells of data in all, and never more entries than this.
_MOST_CELLS = 26_000_000
_MOST_ENTRIES = 32
_BLOCK_ROWS = 4096

_cache: LRUCache[Hashable, tuple[Any, int]] = LRUCache(_MOST_CELLS, lambda entry: entry[1])


@dataclass(frozen=True, eq=False)
class Table:
    """A table argument. `key` stands for its content; a file's table has none and is not cached."""

    frame: pd.DataFrame
    key: Hashable = None

    def derived(self, recipe: Hashable, make: Callable[[], Value]) -> Value:
        """What `make` gives, or gave before for the same cells and the same recipe."""
        if self.key is None:
            return make()
        return remembered((self.key, recipe), self.frame.size, make)


def remembered(key: Hashable, cells: int, make: Callable[[], Value]) -> Value:
    """What `make` gives, or gave before under this key. `cells` is the size of its data."""
    if key not in _cache:
        # At most half, so that the largest table and its fit can both stay.
        weight = min(max(cells, _MOST_CELLS // _MOST_ENTRIES), _MOST_CELLS // 2)
        _cache[key] = make(), weight
    return cast(Value, _cache[key][0])


def forget() -> None:
    """Empty the cache."""
    _cache.clear()


def fingerprint(grid: Grid) -> bytes:
    """A digest of each cell's type and value.

    Python's own hash would not do: it is the same for -1 and -2, and for TRUE and 1.
    """
    digest = hashlib.sha256()
    for start in range(0, len(grid), _BLOCK_ROWS):
        block = grid[start : start + _BLOCK_ROWS]
        try:
            # Version 2 writes values alone; later ones also record which objects are shared.
            digest.update(marshal.dumps(cast(Any, block), 2))
        except ValueError:  # dates, from a caller in Python
            digest.update(repr(block).encode(errors="backslashreplace"))
    return digest.digest()

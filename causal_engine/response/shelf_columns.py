"""A shelf as columns of a table of points: the writer, and the reader.

An item's figures are repeated on each of its rows. Its close rivals are listed one a row.
"""

from collections.abc import Hashable
from typing import Any

import numpy as np

from causal_engine.arrays import Ints
from causal_engine.findings import InputError
from causal_engine.response.keyed import Keyed, figures
from causal_engine.response.shelf import Coefficients, Shelf
from causal_engine.tables.values import label_key

PREFIX = "shelf:"
_PARTS = ("", "_shared", "_own")
_NEEDED = {"group", *Shelf.BY_ITEM, "rival"} | {
    name + part for name in ("diversion", "closeness") for part in _PARTS
}


def shelf_columns(shelf: Shelf | None, items: tuple[Hashable, ...], count: int) -> dict[str, Any]:
    """For `count` points an item. There are none where plans could not use them."""
    if shelf is not None and not shelf.has_ties:
        shelf = shelf.for_intervals
    if shelf is None:
        return {}
    order = np.argsort(shelf.item, kind="stable")
    item = shelf.item[order]
    turn = np.arange(len(item)) - np.searchsorted(item, item)
    if turn.max(initial=0) >= count:
        raise InputError(
            f"{count} points for each item leave no room to list its rivals.",
            f"Ask for at least {turn.max() + 1}.",
            option="points",
        )
    by_item = {name: getattr(shelf, name) for name in ("group", *Shelf.BY_ITEM)}
    by_item |= dict(zip(_names("diversion"), vars(shelf.diversion).values(), strict=True))
    columns = {name: np.repeat(values, count) for name, values in by_item.items()}
    by_pair = {"rival": np.array(items, dtype=object)[shelf.rival]}
    by_pair |= dict(zip(_names("closeness"), vars(shelf.closeness).values(), strict=True))
    for name, values in by_pair.items():
        columns[name] = np.full(len(items) * count, None if name == "rival" else np.nan)
        columns[name][item * count + turn] = values[order]
    return {PREFIX + name: values for name, values in columns.items()}


def read_shelf(table: Keyed, rows: Ints, item: Ints, items: tuple[Hashable, ...]) -> Shelf | None:
    """For points in these `rows`, sorted by item. Items that are left out stay as they were."""
    if not (found := table.family(PREFIX)):
        return None
    if not found.keys() >= _NEEDED:
        raise InputError(
            f"The curves table has only some of its {PREFIX} columns.",
            "Select the whole table: for a formula's result, its first cell followed by #.",
            option="curves",
        )
    first, apart = rows[np.flatnonzero(np.diff(item, prepend=-1))], Shelf.apart(len(items))
    given = {name: figures(found[name]) for name in _NEEDED - {"rival"}}
    # A curve that was typed in below fitted ones is on no shelf.
    fitted = ~np.isnan(given["group"][first])
    by_item = {
        name: np.where(fitted, given[name][first], getattr(apart, name))
        for name in ("group", *Shelf.BY_ITEM)
    }
    for name in ("group", "tied"):
        codes = np.where(fitted, by_item[name], -1 - by_item[name])
        by_item[name] = np.unique(codes, return_inverse=True)[1]
    if (np.bincount(by_item["group"], by_item["share"]) > 1.001).any():
        raise InputError(
            "The curves table holds the shelves of several fits.",
            "Fit all the items together, with rivals set to their column of shelves.",
            option="curves",
        )
    places = {label_key(name): place for place, name in enumerate(items)}
    listed = np.flatnonzero(~np.isnan(given["closeness"][rows]))
    rival = np.array(
        [places.get(label_key(name), -1) for name in found["rival"].iloc[rows[listed]]]
    )
    listed = listed[rival >= 0]
    return Shelf(
        **by_item,
        diversion=Coefficients(
            *(np.nan_to_num(given[name][first]) for name in _names("diversion"))
        ),
        item=item[listed],
        rival=rival[rival >= 0].astype(np.intp),
        closeness=Coefficients(*(given[name][rows[listed]] for name in _names("closeness"))),
    )


def _names(stem: str) -> list[str]:
    return [stem + part for part in _PARTS]

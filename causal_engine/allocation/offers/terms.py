"""Costs, caps and exclusions, in any of the layouts that a sheet or Python gives them."""

import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from causal_engine.allocation.offers.gains import Gains
from causal_engine.arrays import Bools, Floats
from causal_engine.findings import InputError, listing
from causal_engine.response.keyed import (
    as_column,
    figure,
    figures,
    name_some,
    plain_header,
    read_keyed,
)
from causal_engine.tables.headers import find_column, fold, has_column
from causal_engine.tables.places import brief, name_cells, source_of
from causal_engine.tables.values import label_key

_PAIR = re.compile(r"\s*(.+?)\s*[:=]\s*([^:=;]+?)\s*(?:;|,\s|,(?=\D)|$)")
# The columns of a table of offers, and `assign`'s keyword for each.
_TERMS = {
    "cost": "costs",
    "redemption": "redemption",
    "redemption_rate": "redemption_rate",
    "cap": "caps",
}
_COST = ("cost", "cost_per_contact", "contact_cost", "cost_of_a_contact")


def read_offers(
    table: Any, arms: Sequence[Hashable] | None = None, cost: float | None = None
) -> dict[str, pd.Series]:
    """A table with a row for each offer, as the keywords of `assign`.

    Given the `arms`, each needs a cost. `cost` is for any that has none of its own.
    """
    keyed = read_keyed(table, "offer", "offers")
    keyed.refuse_repeats()
    keyed.refuse_unknown(("offer", *_TERMS), also=_COST)
    offers, listed = keyed.names if arms is None else tuple(arms), list(map(label_key, keyed.names))
    keys = [label_key(offer) for offer in offers]
    cells = {header: keyed.figures(header) for header in _TERMS}
    cells["cost"] = keyed.figures(*_COST)
    # The control may be listed, as long as nothing is asked of it.
    asked = np.nan_to_num(list(cells.values())).any(axis=0)
    if (strange := asked & np.array([key not in keys for key in listed])).any():
        where = name_cells(keyed.frame.iloc[:, 0], strange, most=1)
        raise InputError(
            f"'{brief(keyed.names[strange.argmax()])}' ({where}) is not an offer in the data.",
            f"Clear its row, or use {listing(map(brief, offers), most=3)}.",
            option="offers",
        )
    row = [listed.index(key) if key in listed else -1 for key in keys]
    found = {header: np.append(values, np.nan)[row] for header, values in cells.items()}
    if cost is not None:
        found["cost"] = np.nan_to_num(found["cost"], nan=cost)
    unpriced = {
        "cost": np.isnan(found["cost"]),
        "redemption": np.isnan(found["redemption"]) & (np.nan_to_num(found["redemption"]).any()),
    }
    for header, blank in unpriced.items():
        if blank.any():
            raise InputError(
                f"The offers table has no {header} for {name_some(offers, blank)}.",
                f"Give each offer a row, with a {header} of 0 if there is none.",
                header,
                option="offers",
                item=str(offers[blank.argmax()]),
            )
    return {
        keyword: pd.Series(found[header], pd.Index(offers, dtype=object)).dropna()
        for header, keyword in _TERMS.items()
        if not np.isnan(found[header]).all()
    }


def lists_offers(costs: Any, offers: Sequence[Hashable]) -> bool:
    """Whether the costs are a table for `read_offers`, and not just names and amounts."""
    if not isinstance(costs, pd.DataFrame):
        return False
    keys = [label_key(offer) for offer in offers]
    if any(_offer_key(header, keys) in keys for header in costs.columns):
        return False
    known = set(map(plain_header, (*_TERMS, *_COST))) & set(map(plain_header, costs.columns))
    if costs.shape[1] == 1:
        return bool(known) and costs.index.dtype.kind == "O" and bool(names_in(costs) & set(keys))
    return bool(known or (costs.shape[1] > 2 and names_in(costs) & set(keys)))


def names_in(costs: Any) -> set[Hashable]:
    """The `label_key` of all that could be an offer's name in the costs."""
    if isinstance(costs, str):
        costs = dict(_PAIR.findall(costs))
    if isinstance(costs, pd.DataFrame):
        names = [*costs.columns, *costs.index[:50], *costs.iloc[:50, :2].to_numpy().ravel()]
    else:
        names = list(costs.keys())[:50] if isinstance(costs, Mapping | pd.Series) else []
    return {label_key(name) for name in names if isinstance(name, str)}


def by_offer(given: Any, gains: Gains, name: str, partial: bool = False) -> Floats:
    """A figure for each offer, as one row or a row a customer. NaN where there is none.

    Unless `partial`, every offer must be mentioned.
    """
    columns = _columns(given, gains, name)
    keys = [label_key(offer) for offer in gains.offers]
    if (missing := np.array([key not in columns for key in keys])).any() and not partial:
        raise InputError(
            f"There is no {name} for {name_some(gains.offers, missing)}.",
            "Give one for each offer, under its name; leave other columns out of the gains.",
            name,
        )
    found = [columns.get(key, np.full(1, np.nan)) for key in keys]
    table = np.column_stack(np.broadcast_arrays(*found))
    if len(table) not in (1, len(gains.frame)):
        raise InputError(
            f"The {name} has {len(table):,} rows and the gains have {len(gains.frame):,}.",
            "Give one for each offer, or a row for each row of the gains.",
            name,
        )
    if (negative := (table < 0).any(axis=0)).any():
        raise InputError(
            f"The {name} of {name_some(gains.offers, negative)} is below 0.",
            "Give 0 or more.",
            name,
        )
    return table


def by_customer(given: Any, gains: Gains, name: str) -> Floats:
    """One number for all, or one for each row, as a column."""
    column = as_column(_aligned(given, gains, name), name)
    if len(column) not in (1, len(gains.frame)) or np.isnan(values := figures(column)).any():
        raise InputError(
            f"The {name} must be one number, or one for each of the {len(gains.frame):,} rows.",
            column=name,
        )
    return values[:, None]


def excluded_rows(exclude: Any, gains: Gains) -> Bools:
    """Rows that must not be contacted: a column's name, yes/no for each row, or index labels."""
    frame = gains.frame
    out = np.zeros(len(frame), dtype=bool)
    if has_column(frame, "exclude"):
        out |= _flags(find_column(frame, "exclude", "customers to leave out"))
    if exclude is None:
        return out
    if isinstance(exclude, str):
        return out | _flags(find_column(frame, exclude, "customers to leave out"))
    column = as_column(list(exclude) if isinstance(exclude, set) else exclude, "exclude")
    keys = {label_key(cell) for cell in column.unique()}
    if len(column) == len(frame) and keys <= {0, 1, None}:
        return out | _flags(
            _aligned(column, gains, "exclude") if isinstance(exclude, pd.Series) else column
        )
    if column.dtype.kind == "b" or not column.isin(frame.index).all():
        raise InputError(
            "The customers to exclude do not match the rows of the gains.",
            f"Give yes or no for each of the {len(frame):,} rows, or labels from their index.",
            "exclude",
        )
    return out | frame.index.isin(column)


def _flags(column: pd.Series) -> Bools:
    return np.asarray(np.nan_to_num(figures(column)) != 0)


def _aligned(given: Any, gains: Gains, name: str) -> Any:
    """Rows from Python are matched by index label; rows from a sheet by position."""
    if not isinstance(given, pd.Series | pd.DataFrame) or len(given) != len(gains.frame):
        return given
    index = gains.frame.index
    from_sheet = source_of(given).row is not None or source_of(gains.frame).row is not None
    if given.index.equals(index) or from_sheet or len(given) == 1:
        return given
    if index.is_unique and index.isin(given.index).all():
        return given.loc[index]
    if given.index.equals(pd.RangeIndex(len(given))):
        return given
    raise InputError(
        f"The rows of the {name} are not those of the gains.", "Give both the same index.", name
    )


def _columns(given: Any, gains: Gains, name: str) -> dict[Hashable, Floats]:
    """The figures for each offer, by its `label_key`."""
    keys = [label_key(offer) for offer in gains.offers]
    if isinstance(given, str) and _PAIR.match(given):
        given = dict(_PAIR.findall(given))
    if isinstance(given, pd.DataFrame):
        return _from_table(given, gains, name)
    if isinstance(given, pd.Series) and len(keys) == 1 and len(given) == len(gains.frame) > 1:
        return {keys[0]: figures(as_column(_aligned(given, gains, name), name))}
    if isinstance(given, pd.Series) and not (
        isinstance(given.index, pd.RangeIndex) and not set(given.index) <= set(keys)
    ):
        return _named(given.index.tolist(), given.tolist(), gains, name)
    if isinstance(given, Mapping):
        return _named(list(given), list(given.values()), gains, name)
    cells = given if isinstance(given, np.ndarray) else np.asarray(given, dtype=object)
    if cells.size == 1:
        return dict.fromkeys(keys, np.array([figure(given, name)]))
    if (
        cells.ndim == 2
        and cells.shape[1] == 2
        and label_key(cells[-1, 0]) in keys
        and cells.dtype == object
    ):
        return _from_table(pd.DataFrame(cells[1:], columns=cells[0]), gains, name)
    if cells.size == len(keys) or (cells.ndim == 1 and len(keys) == 1):
        cells = cells.reshape(-1, len(keys))
    if cells.ndim != 2 or cells.shape[1] != len(keys):
        raise InputError(
            f"The {name} does not fit the offers, which are {_offer_list(gains)}.",
            "Give one number, one for each offer, or a table shaped like the gains.",
            name,
        )
    return {key: figures(as_column(cells[:, at], name)) for at, key in enumerate(keys)}


def _from_table(table: pd.DataFrame, gains: Gains, name: str) -> dict[Hashable, Floats]:
    keys = [label_key(offer) for offer in gains.offers]
    named = np.array([_offer_key(header, keys) in keys for header in table.columns], dtype=bool)
    listed = table.shape[1] > 1 and len(table) <= 2 * len(keys) + 2 and not named[1:].all()
    if listed and (named[0] and table.shape[1] == 2 and len(table) < len(keys)):
        # A list without a header row has had its first offer taken for one.
        names, cells = ([table.columns[at], *table.iloc[:, at]] for at in (0, 1))
        return _named(names, cells, gains, name)
    if named.any():
        table = _aligned(table, gains, name)
        places = np.flatnonzero(named)
        return {_offer_key(table.columns[at], keys): figures(table.iloc[:, at]) for at in places}
    if table.shape[1] == 1:
        return _columns(table.iloc[:, 0], gains, name)
    if table.shape[1] == 2 or has_column(table, name):
        by_index = any(label_key(label) in keys for label in table.index if isinstance(label, str))
        offers = (
            find_column(table, "offer", "offer") if has_column(table, "offer") else table.iloc[:, 0]
        )
        column = find_column(table, name, name) if has_column(table, name) else table.iloc[:, 1]
        return _named(list(table.index if by_index else offers), list(figures(column)), gains, name)
    raise InputError(
        f"The table for the {name} names none of the offers, which are {_offer_list(gains)}.",
        "Give two columns, offer and amount, or a column under each offer's name.",
        name,
    )


def _offer_key(header: object, keys: list[Hashable]) -> Hashable:
    """An offer's name may come with a prefix, as in uplift:Coupon or cost:Coupon."""
    key = label_key(header)
    return (
        key
        if key in keys
        else label_key(str(header).partition(":")[2])
        if ":" in fold(header)
        else key
    )


def _named(names: list[Any], cells: list[Any], gains: Gains, name: str) -> dict[Hashable, Floats]:
    keys = [label_key(offer) for offer in gains.offers]
    found: dict[Hashable, Floats] = {}
    for offer, cell in zip(names, cells, strict=True):
        key, values = _offer_key(offer, keys), figures(as_column(_aligned(cell, gains, name), name))
        if key in found:
            raise InputError(f"'{brief(offer)}' has more than one {name}.", "Keep one.", name)
        if key in keys:
            found[key] = values
        # The control may be listed, as long as nothing is asked of it.
        elif key is not None and np.nan_to_num(values).any():
            raise InputError(
                f"There is a {name} for '{brief(offer)}', which is not an offer.",
                f"The offers are {_offer_list(gains)}.",
                name,
            )
    return found


def _offer_list(gains: Gains) -> str:
    return listing([brief(offer, 24) for offer in gains.offers], 3)

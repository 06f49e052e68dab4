"""Costs, caps and exclusions, in any of the layouts that a sheet or Python gives them."""

import re
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from causal_engine.allocation.offers.gains import Gains
from causal_engine.arrays import Bools, Floats
from causal_engine.findings import InputError, listing
from causal_engine.response.keyed import as_column, figure, figures, name_some
from causal_engine.tables.headers import find_column, fold, has_column
from causal_engine.tables.places import brief, source_of
from causal_engine.tables.values import label_key

_PAIR = re.compile(r"\s*(.+?)\s*[:=]\s*([^:=;]+?)\s*(?:;|,\s|,(?=\D)|$)")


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


def beside_costs(costs: Any, name: str) -> pd.DataFrame | None:
    """The costs, if they are a list of offers that has figures under this header too."""
    if isinstance(costs, pd.DataFrame) and has_column(costs, "cost") and has_column(costs, name):
        return None if np.isnan(figures(find_column(costs, name, name))).all() else costs
    return None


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

"""What the user has said about each item and group: a limits table, over options for all items."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from causal_engine.arrays import Floats, Ints
from causal_engine.findings import Finding, InputError, listing
from causal_engine.options import spelling
from causal_engine.response import ResponseCurves
from causal_engine.response.keyed import (
    Keyed,
    figure,
    figure_list,
    name_some,
    plain_header,
    read_keyed,
    refuse_percentages,
)
from causal_engine.tables.values import label_key, labels

# A limit that went unread would give a plan that breaks it, so common synonyms count too.
VALUE_HEADERS = ("value", "price", "full_price", "value_per_unit")
_FIGURES = {
    "value": VALUE_HEADERS,
    "unit_cost": ("unit_cost", "cost", "cost_per_unit", "cost_price", "standard_cost", "std_cost"),
    "min": ("min", "minimum", "lower", "floor", "min_dose", "min_spend", "min_price"),
    "max": ("max", "maximum", "upper", "cap", "max_dose", "max_spend", "max_price"),
    "current": ("current", "today"),
    "fixed": ("fixed",),
    "step": ("step",),
    "max_move": ("max_move", "largest_move"),
    "beyond": ("beyond",),
    "min_margin": ("min_margin", "margin_floor"),
    "group_min": ("group_min", "group_floor"),
    "group_max": ("group_max", "group_cap"),
    "min_periods_on": ("min_periods_on",),
    "max_periods_on": ("max_periods_on",),
}
_LISTS = ("ladder", "depths")
_DOSES = ("min", "max", "current", "fixed", "step", *_LISTS)
_HEADERS = ("item", *_FIGURES, *_LISTS, "group")
_SYNONYMS = tuple(header for headers in _FIGURES.values() for header in headers)


@dataclass(frozen=True, eq=False)
class Groups:
    """Floors and caps on spend. Items without a group share a last one, which has neither."""

    names: tuple[Hashable, ...]
    of_item: Ints
    floors: Floats
    caps: Floats

    def total(self, by_item: Floats) -> Floats:
        """Add up each group's items."""
        return np.bincount(self.of_item, by_item, len(self.caps)).astype(float)


@dataclass(frozen=True, eq=False)
class Terms:
    """Settings in the order of the curves' items; NaN where nothing was said."""

    figures: dict[str, Floats]
    ladders: dict[int, Floats] = field(default_factory=dict)
    groups: Groups | None = None
    findings: tuple[Finding, ...] = ()
    stranded: tuple[Hashable, ...] = ()  # items that must have a dose, but got no curve
    depths: dict[int, Floats] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Floats:
        return self.figures[name]


def read_terms(
    curves: ResponseCurves, limits: Any, groups: Any, options: dict[str, Any], stretch: float = 1
) -> Terms:
    """Match the limits to the curves by name. A filled cell overrides the option of its name.

    `current` and `depths` are for one period, and the curves' doses for `stretch` of them.
    """
    count = len(curves.items)
    # Where nothing shows how large doses are, only a share of the price can be a percentage.
    unknown = np.nan if options.get("dose_is") == "discount_share" else np.inf
    sizes = np.nan_to_num(np.fmax(curves.highest, curves.current), nan=unknown, posinf=np.inf)
    for name in _DOSES:
        refuse_percentages(options.get(name), sizes, name)
    found = {name: np.full(count, figure(options.get(name), name)) for name in _FIGURES}
    found["current"] = curves.current.astype(float)
    lists = {
        name: dict.fromkeys(range(count if rungs.size else 0), rungs)
        for name in _LISTS
        for rungs in [figure_list(options.get(name), name)]
    }
    member = pd.Series([None] * count, dtype=object)
    findings: tuple[Finding, ...] = ()
    stranded: tuple[Hashable, ...] = ()
    if limits is not None:
        table, places = _match(curves, limits)
        findings, known = _check_headers(table, sizes), places >= 0
        owed = np.fmax(table.figures("fixed"), table.figures(*_FIGURES["min"])) > 0
        stranded = tuple(table.names[row] for row in np.flatnonzero(owed & ~known))
        for name, headers in _FIGURES.items():
            cells = table.figures(*headers, endless=name in ("max", "group_max"))
            if name == "current":
                cells = stretch * cells
            elif name == "fixed":
                cells = _fixed_doses(table, cells, found["current"][places])
            given = known & ~np.isnan(cells)
            found[name][places[given]] = cells[given]
        for name in _LISTS:
            if (column := table.column(name)) is not None:
                own = zip(places[known].tolist(), column[known], strict=True)
                read = ((place, figure_list(cell, name, column)) for place, cell in own)
                lists[name] |= {place: rungs for place, rungs in read if rungs.size}
        if (column := table.column("group")) is not None:
            member.iloc[places[known]] = column[known].to_numpy(dtype=object)
    depths = {place: stretch * rungs for place, rungs in lists["depths"].items()}
    grouped = _read_groups(member, found, groups)
    return Terms(found, lists["ladder"], grouped, findings, stranded, depths)


def _match(curves: ResponseCurves, limits: Any) -> tuple[Keyed, Ints]:
    """The table, and each row's item: -1 for one that is known to have no curve."""
    if isinstance(limits, pd.DataFrame) and "item" not in map(spelling, limits.columns):
        limits = _with_items(curves, limits)
    table = read_keyed(
        limits, "item", "limits", curves.items[0] if len(curves.items) == 1 else None
    )
    table.refuse_repeats()
    without, named = set(map(label_key, curves.refused)), set(map(label_key, table.names))
    if named >= curves.places.keys():
        # Every item has its row, so the others are no misspellings: a cost list is often longer.
        without = named - curves.places.keys()
    places = [-1 if label_key(name) in without else curves.place(name) for name in table.names]
    return table, np.array(places, dtype=np.intp)


def _with_items(curves: ResponseCurves, limits: pd.DataFrame) -> pd.DataFrame:
    """The items are the column that holds their names, or an index of numbers from no sheet."""
    if limits.index.dtype.kind != "i" or limits.index.name is not None:
        return limits
    known, headers = set(map(plain_header, (*_HEADERS, *_SYNONYMS))), list(limits.columns)
    for at, header in enumerate(headers):
        names = set(map(label_key, labels(limits.iloc[:, at])[1]))
        found = len(names & curves.places.keys())
        if (
            found
            and plain_header(header) not in known
            and 2 * found >= min(len(names), len(curves.items))
        ):
            return limits.set_axis([*headers[:at], "item", *headers[at + 1 :]], axis=1)
    if limits.attrs:
        return limits
    return limits.rename_axis("item") if set(limits.index) <= set(curves.items) else limits


def _fixed_doses(table: Keyed, cells: Floats, current: Floats) -> Floats:
    """Yes or TRUE under `fixed` holds an item at today's dose; a number is the dose itself."""
    column = table.column("fixed")
    if column is None:
        return cells
    flags = np.array(
        [isinstance(label_key(cell), bool) or str(cell).strip().isalpha() for cell in column]
    )
    if (unknown := flags & (cells == 1) & np.isnan(current)).any():
        raise InputError(
            f"{name_some(table.names, unknown)} cannot be fixed at today's dose, as none is known.",
            "Give it under 'current', or put the dose itself under 'fixed'.",
        )
    return np.where(flags, np.where(cells == 1, current, np.nan), cells)


def _check_headers(table: Keyed, sizes: Floats) -> tuple[Finding, ...]:
    unread = table.refuse_unknown(_HEADERS, also=_SYNONYMS)
    for name in _DOSES:
        refuse_percentages(table.column(*_FIGURES.get(name, (name,))), sizes, name)
    if not unread:
        return ()
    columns = "Limits are headed min, max, fixed, current, step, ladder, max_move, group and so on."
    if len(unread) == table.frame.shape[1] - 1:
        raise InputError(f"No limit is headed {listing(unread, 3)}.", columns, option="limits")
    message = f"The plan makes no use of the text under {listing(unread, 3)} in the limits."
    return (Finding("note", unread[0], message, columns, "unknown_header", "limits"),)


def _read_groups(member: pd.Series, found: dict[str, Floats], table: Any) -> Groups | None:
    if (
        table is None
        and member.isna().all()
        and np.isnan([found["group_min"], found["group_max"]]).all()
    ):
        return None
    codes, names = labels(member)
    codes = np.where(codes < 0, len(names), codes)
    floors, caps = (_shared(names, codes, found[name], name) for name in ("group_min", "group_max"))
    if table is not None:
        if isinstance(table, Mapping) and all(isinstance(v, tuple) for v in table.values()):
            table = {name: dict(zip(("min", "max"), v, strict=False)) for name, v in table.items()}
        rows = read_keyed(table, "group", "groups")
        rows.refuse_repeats()
        ends = [name for end in ("min", "max", "group_min", "group_max") for name in _FIGURES[end]]
        rows.refuse_unknown(("group", "min", "max", *ends))
        if not any(map(rows.has, ends)):
            raise InputError("The groups table has no limits.", "Head its columns group, min, max.")
        places = {label_key(name): place for place, name in enumerate(names)}
        place = np.array([places.get(label_key(name), -1) for name in rows.names], dtype=np.intp)
        if (place < 0).any():
            raise InputError(
                f"No item belongs to the group {name_some(rows.names, place < 0)}.",
                "Name each item's group in the column 'group' of the limits.",
            )
        floors[place] = np.fmax(
            floors[place], rows.figures(*_FIGURES["min"], *_FIGURES["group_min"])
        )
        caps[place] = np.fmin(
            caps[place], rows.figures(*_FIGURES["max"], *_FIGURES["group_max"], endless=True)
        )
    floors, caps = (
        np.where(np.isnan(floors), -np.inf, floors),
        np.where(np.isnan(caps), np.inf, caps),
    )
    return Groups(names, codes, floors, caps)


def _shared(names: tuple[Hashable, ...], codes: Ints, cells: Floats, header: str) -> Floats:
    """A group's limit, which any of its items' rows may state."""
    low, high = np.full((2, len(names) + 1), np.nan)
    np.fmin.at(low, codes, cells)
    np.fmax.at(high, codes, cells)
    if not np.isnan(low[-1]):
        raise InputError(f"A row with a {header} names no group.", "Fill in its group.", header)
    if (low < high).any():
        raise InputError(
            f"The group {name_some(names, low < high)} has more than one {header}.",
            "State it once, or the same on each row.",
            header,
        )
    return np.asarray(low)

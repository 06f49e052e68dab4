"""The channels of a wide or stacked table: their spend, and any impressions beside it."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from causal_engine.arrays import Bools, Floats
from causal_engine.findings import Finding, InputError, listing
from causal_engine.mix.reading.history import Channel, latest_year
from causal_engine.mix.reading.layout import Layout
from causal_engine.study.columns import Names, Reading, named_columns
from causal_engine.study.selection import Selection
from causal_engine.tables.places import brief, name_cells
from causal_engine.tables.values import errors, kind, label_key, labels, numbers

_MOST_CHANNELS = 30


@dataclass(frozen=True, eq=False)
class Named:
    """The columns that describe the channels."""

    stack: pd.Series | None  # the channels' names, in a stacked table
    amounts: dict[str, pd.Series]  # each channel's column, or a stacked table's one of spend
    impressions: dict[str, pd.Series]
    free: tuple[Hashable, ...]

    @classmethod
    def find(
        cls, selection: Selection, data: pd.DataFrame, channels: Names, free: Names, shown: Names
    ) -> "Named":
        """A column of text among `channels` makes the table a stacked one."""
        columns = named_columns(data, channels, "channel")
        impressions = named_columns(data, shown, "impressions")
        texts = [h for h, c in columns.items() if _holds_text(selection.cells(c))]
        if texts and (len(texts), len(columns)) != (1, 2):
            raise InputError(
                f"'{brief(texts[0])}' holds text, not spend.",
                "Name each channel's column of spend. If the table has a row for each channel and "
                "period, name just its column of channels and its column of spend.",
                texts[0],
                option="channels",
            )
        if texts:
            names = free.replace(";", ",").split(",") if isinstance(free, str) else free or ()
            return cls(columns.pop(texts[0]), columns, impressions, tuple(names))
        unpaid = named_columns(data, free, "free channel")
        if not columns.keys() - unpaid.keys():
            raise InputError(
                "No channel with a cost is named.",
                "Name the columns of spend as channels.",
                option="channels",
            )
        every = named_columns(data, [*columns, *unpaid], "channel")
        return cls(None, every, impressions, tuple(unpaid))

    @property
    def headers(self) -> list[str]:
        """Of all these columns."""
        stack = [] if self.stack is None else [str(self.stack.name)]
        return [*stack, *self.amounts, *self.impressions]


def read_channels(
    selection: Selection, layout: Layout, named: Named, blanks: str | None, shut: Bools
) -> tuple[list[Channel], Bools, list[Reading]]:
    """The channels, the cells of unit and period where any is not known, and how they were read."""
    names = layout.channels or tuple(named.amounts)
    if len(names) > _MOST_CHANNELS:
        raise InputError(
            f"There are {len(names):,} channels; the limit is {_MOST_CHANNELS}.",
            "Add up the small ones, or those that are bought together.",
            option="channels",
        )
    free, keys = set(map(label_key, named.free)), list(map(label_key, names))
    if unknown := [name for name in named.free if label_key(name) not in keys]:
        message = f"No channel is called {listing(unknown)}."
        raise InputError(message, f"The channels are {listing(names)}.", option="free")
    amounts = np.concatenate(
        [_grids(selection, layout, c, blanks, shut) for c in named.amounts.values()]
    )
    unsure = np.isnan(amounts).any(axis=0)
    channels = [
        Channel(name, None if key in free else np.nan_to_num(own), filled, ~np.isnan(own))
        for name, key, own, filled in zip(names, keys, amounts, _filled(amounts), strict=True)
    ]
    readings = [
        Reading(h, "channel", "amount", "It has no cost." * (label_key(h) in free))
        for h in named.amounts
    ]
    if named.stack is not None:
        readings = [Reading(h, "spend", "amount") for h in named.amounts]
        readings.append(Reading(str(named.stack.name), "channel", "category", "A row for each."))
    taken: set[int] = set()
    for header, column in named.impressions.items():
        grids = _grids(selection, layout, column, blanks if named.stack is None else "zero", shut)
        unsure |= np.isnan(grids).any(axis=0)
        shown = _filled(grids)
        pairs = enumerate(shown) if layout.channels else [_buyer(header, shown[0], channels, taken)]
        bought = {place: grid for place, grid in pairs if grid.any()}
        taken |= bought.keys()
        for place, grid in bought.items():
            channels[place] = _by_impressions(channels[place], grid, latest_year(layout.axis))
        why = f"Of {listing(names[place] for place in bought)}, whose spend they follow."
        readings.append(Reading(header, "impressions", "amount", why))
    return channels, unsure, readings


def _holds_text(column: pd.Series) -> bool:
    """Whether most cells are words. A column of spend may have a few, which are then named."""
    if kind(column) != "text":
        return False
    codes, names = labels(column)
    words = np.array([*(any(map(str.isalpha, str(name))) for name in names), False])
    return bool(words[codes].sum() > np.count_nonzero(codes >= 0) / 2)


def _grids(
    selection: Selection, layout: Layout, column: pd.Series, blanks: str | None, shut: Bools
) -> Floats:
    column = selection.cells(column)
    header, values = str(column.name), numbers(column)
    if (negative := (values < 0) & selection.used).any():
        raise InputError(
            f"'{brief(header)}' is negative in {name_cells(column, negative)}.",
            "Take a refund or credit off the periods that it was for, as nothing was unshown.",
            header,
        )
    idle = np.full(len(values), blanks == "zero")
    idle[layout.rows] |= shut[layout.period]
    values = np.where(idle & np.isnan(values) & ~errors(column), 0, values)
    missing = ~np.isfinite(values) & selection.used
    if missing.any() and blanks != "unknown" and missing.sum() > 0.05 * selection.used.sum():
        raise InputError(
            f"'{brief(header)}' is blank or an error in {name_cells(column, missing)}.",
            "Does a blank mean that nothing was spent? Set blanks=zero or blanks=unknown.",
            header,
            option="blanks",
        )
    if missing.any():
        message = f"'{header}' is blank or an error in {name_cells(column, missing)}, left out."
        remedy = "Fill them in, or set blanks=zero if nothing was spent."
        selection.findings.append(Finding("warning", header, message, remedy, option="blanks"))
    # A stacked table often has no row for a channel that was off.
    grids = layout.grids(np.where(missing, np.nan, values), absent=0.0)
    return np.where(np.isnan(layout.grid(np.zeros(len(values)))) & ~shut, np.nan, grids)


def _filled(grids: Floats) -> Floats:
    """With straight lines across the gaps, so that something carries over from them."""
    series = pd.DataFrame(grids.reshape(-1, grids.shape[-1]).T)
    return series.interpolate(limit_direction="both").fillna(0).to_numpy().T.reshape(grids.shape)


def _buyer(
    header: str, shown: Floats, channels: list[Channel], taken: set[int]
) -> tuple[int, Floats]:
    """The channel whose spend these impressions follow most closely."""
    with np.errstate(invalid="ignore", divide="ignore"):
        alike = np.nan_to_num(
            [np.corrcoef(c.activity.ravel(), shown.ravel())[0, 1] for c in channels]
        )
    place = int(alike.argmax())
    if alike[place] < 0.5 or place in taken:
        raise InputError(
            f"'{brief(header)}' does not follow the spend of a channel of its own.",
            "Give one column of impressions for a channel, and name that channel's spend too.",
            header,
            option="impressions",
        )
    return place, shown


def _by_impressions(channel: Channel, shown: Floats, recent: slice) -> Channel:
    if channel.spend is None:
        return replace(channel, activity=shown)
    if not (shown[:, recent].any() and channel.spend[:, recent].any()):
        recent = slice(None)
    return replace(
        channel, activity=shown * channel.activity[:, recent].sum() / shown[:, recent].sum()
    )

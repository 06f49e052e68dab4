"""What every set of response curves can answer, whether fitted or typed in."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping
from functools import cached_property, partial
from types import MappingProxyType
from typing import Any

import numpy as np
import pandas as pd

from causal_engine.arrays import Bools, Floats, Ints
from causal_engine.findings import Finding, InputError, listing
from causal_engine.response.carried import carried_columns, stock_columns
from causal_engine.response.cross_effects import cross_table
from causal_engine.response.history import Lags, Recent
from causal_engine.response.keyed import as_column, figures, refuse_percentages
from causal_engine.response.shelf import Shelf
from causal_engine.response.shelf_columns import shelf_columns
from causal_engine.response.today import Today, summarise
from causal_engine.tables.places import brief
from causal_engine.tables.values import label_key, labels

MOST_CELLS = 20_000_000  # in one table of points or what-ifs
_DRAWS = 40  # listed by default: enough for a few items' errors exactly, and for many to a tenth


class ResponseCurves(ABC):
    """A curve for each item. Arrays of doses have a row for each of `items`."""

    items: tuple[Hashable, ...]
    lowest: Floats  # the observed doses' range by item; NaN where unknown
    highest: Floats
    current: Floats  # today's dose; NaN where unknown
    baseline: Floats  # outcome = baseline + effect; NaN where unknown
    findings: tuple[Finding, ...]
    refused: Mapping[Hashable, Finding] = MappingProxyType({})  # items that got no curve, and why
    estimated: bool = True  # False for typed-in curves, which are taken as exact
    recent: Recent | None = None  # today as it really happened; None where only `current` is known
    lags: Lags | None = None  # None where all of an effect comes at once
    advised: Floats | None = None  # a plan's least and most average dose, as two rows, by default
    shelf: Shelf | None = None  # how the items affect each other; None where that is not known
    # By item, equally likely demands at which a period sells out; None where none ever does.
    stock: Floats | None = None
    lacks_rivals: bool = False  # the items are known to affect each other, but not how

    @abstractmethod
    def effect(self, doses: Floats) -> Floats:
        """The effect at each dose, shaped like `doses`."""

    @abstractmethod
    def band(self, doses: Floats) -> tuple[Floats, Floats] | None:
        """The effect's pointwise 95% band, or None where the curves have none."""

    @abstractmethod
    def draws(self, doses: Floats) -> Floats | None:
        """Plausible effects, shaped (items, draws, doses), or None where the curves have none.

        Draw number k is the same set of curves on every call. Plans take `effect` as the mean
        of what is plausible, so it must already be shrunk as far as the evidence warrants.
        """

    @cached_property
    def today(self) -> Today | None:
        """What plans need of `recent`."""
        if self.recent is None:
            return None
        return summarise(self.recent, self.current, self.lags, partial(self.at, self.effect))

    def course(self, item: Ints, depth: Floats, rest: Floats, felt: Floats) -> Floats:
        """The effect in each period of schedules that switch between `rest` and `depth`.

        Each has a row of `felt`, which `Lags.spread` gives.
        """
        base, full = (self.at(self.effect, item, dose)[:, None] for dose in (rest, depth))
        effect = base + (full - base) * felt
        if (lags := self.lags) is None:
            return effect
        if lags.multiplies is not None:
            level = self.baseline[item, None]
            rows = lags.multiplies[item] & (np.minimum(base, full) + level > 0)[:, 0]
            resting, ratio = (level + base)[rows], (level + full)[rows] / (level + base)[rows]
            effect[rows] = resting * ratio ** felt[rows] - level[rows]
        if (rows := lags.adstock[item] > 0.01).any():
            stock = rest[rows, None] + (depth - rest)[rows, None] * np.clip(felt[rows], 0, 1)
            pooled = self.at(self.effect, np.repeat(item[rows], felt.shape[1]), stock.ravel())
            weight = lags.adstock[item[rows], None]
            effect[rows] += weight * (pooled.reshape(stock.shape) - effect[rows])
        return effect

    def corners(self) -> tuple[Ints, Floats] | None:
        """The item and dose of each corner if the curves are straight between corners."""
        return None

    @property
    def dose_at_slope(self) -> Callable[[Floats], Floats] | None:
        """If all curves rise ever more slowly, by formula: the dose at which each has a slope."""
        return None

    def place(self, item: object) -> int:
        """The position in `items` of the item so named, whatever its case and spaces."""
        key = label_key(item)
        if key in self.places:
            return self.places[key]
        for name, finding in self.refused.items():
            if label_key(name) == key:
                raise InputError(finding.message, finding.remedy, finding.column)
        known = listing([brief(name, 24) for name in self.items], most=4)
        raise InputError(f"There is no curve for '{brief(item)}'.", f"The items are {known}.")

    @cached_property
    def places(self) -> dict[Hashable, int]:
        """Each item's position, by its `label_key`."""
        return {label_key(name): place for place, name in enumerate(self.items)}

    def observed(self, item: Ints, doses: Floats) -> Bools:
        """Whether each dose lies within those observed; an unknown end is no limit."""
        low, high = self.lowest[item], self.highest[item]
        return ~((doses < low - 1e-9 * abs(low)) | (doses > high + 1e-9 * abs(high)))

    def at(self, curve: Callable[[Floats], Floats], item: Ints, doses: Floats) -> Floats:
        """Ask `curve`, which takes a row of doses an item, for any pairs of item and dose."""
        counts = np.bincount(item, minlength=len(self.items))
        if len(item) == len(counts) and (item[1:] > item[:-1]).all():
            return np.array(curve(doses[:, None])[:, 0])
        order = np.argsort(item, kind="stable")
        turn = np.empty_like(item)
        turn[order] = np.arange(len(item)) - (np.cumsum(counts) - counts)[item[order]]
        filler = np.nan_to_num(self.highest, nan=1.0)[:, None]
        width = max(1, 1_000_000 // len(self.items))
        values = np.empty(len(item))
        for start in range(0, counts.max(), width):
            now = np.flatnonzero((turn >= start) & (turn < start + width))
            grid = np.repeat(filler, min(width, counts.max() - start), axis=1)
            cells = item[now], turn[now] - start
            grid[cells] = doses[now]
            values[now] = curve(grid)[cells]
        return values

    def response(self, doses: Any, item: Any = None) -> pd.DataFrame:
        """What-ifs: the outcome, effect and marginal return, a row for each dose.

        `item` is one name, or one for each dose; without it, every item gets every dose. A blank
        dose or item gives a blank row.
        """
        refuse_percentages(doses, self.highest, "dose")
        amounts = figures(as_column(doses, "dose"))
        place, amounts = self._pair(amounts, item)
        asked = (place >= 0) & ~np.isnan(amounts)
        table = self._describe(place[asked], amounts[asked]).set_axis(np.flatnonzero(asked))
        outside = "Outside the doses that were observed, so the curve is a guess here."
        table["note"] = np.where(table["observed"], "", outside)
        table.loc[table["effect"].isna(), "note"] = "The curve has no value at this dose."
        table = table.reindex(pd.RangeIndex(len(place)))
        table["item"] = np.array([*self.items, None], dtype=object)[place]
        table["dose"] = amounts
        table["note"] = table["note"].fillna("")
        return table

    def points(self, count: int = 41, draws: int | None = None) -> pd.DataFrame:
        """Each curve at `count` even doses over the observed range, as `read_curves` takes it.

        The table carries all that a plan needs: today's real figures, the lags, and `draws`
        plausible curves, from which a gain gets its interval. By default, 40 if there is room.
        """
        room = MOST_CELLS // max(count * len(self.items), 1) - 8
        draws = max(min(_DRAWS, room), 0) if draws is None else draws
        if count < 2 or not 0 <= draws <= room:
            raise InputError(
                f"{count:,} points and {draws:,} draws for each item cannot be listed.",
                f"Ask for at least 2 points, and at most {MOST_CELLS:,} cells in all.",
            )
        if (unknown := np.isnan(self.highest)).any():
            names = listing([brief(self.items[place]) for place in np.flatnonzero(unknown)], 3)
            raise InputError(f"The doses of {names} have no upper end.", "Give each a max.")
        grid = np.linspace(np.nan_to_num(self.lowest), self.highest, int(count), axis=1)
        place = np.repeat(np.arange(len(self.items)), int(count))
        table = self._describe(place, grid.ravel()).drop(columns="marginal")
        table.insert(table.shape[1] - 1, "current", self.current[place])
        drawn = self.draws(grid) if draws else None
        carried = carried_columns(grid, self.today, self.lags, self.advised, drawn, int(draws))
        carried |= stock_columns(self.stock, int(count))
        carried |= shelf_columns(self.shelf, self.items, int(count))
        return pd.concat([table, pd.DataFrame(carried)], axis=1)

    def cross_effects(self) -> pd.DataFrame:
        """By `item` and `rival`: the % change in the item's outcome for 1% on the rival's dose.

        `taken` is the share of the item's own extra outcome that rivals lose; the rest is `new`.
        """
        return cross_table(self)

    def _pair(self, doses: Floats, item: Any) -> tuple[Ints, Floats]:
        if item is None:
            every = np.arange(len(self.items))
            return np.repeat(every, len(doses)), np.tile(doses, len(every))
        codes, names = labels(as_column(item, "item"))
        place = np.array([*map(self.place, names), -1])[codes]
        if len(place) != len(doses) and 1 not in (len(place), len(doses)):
            raise InputError(
                f"There are {len(place):,} items for {len(doses):,} doses.",
                "Give one item, or one for each dose.",
            )
        place, doses = np.broadcast_arrays(place, doses)
        return place, doses

    def _describe(self, item: Ints, doses: Floats) -> pd.DataFrame:
        effect = self.at(self.effect, item, doses)
        effect[~np.isfinite(effect)] = np.nan
        low, high = (self.at(self.band_edge(side), item, doses) for side in (0, 1))
        columns = {
            "item": np.array(self.items, dtype=object)[item],
            "dose": doses,
            "outcome": self.baseline[item] + effect,
            "effect": effect,
            "low": low,
            "high": high,
            "marginal": self.slope(lambda x: self.at(self.effect, item, x), item, doses),
            "observed": self.observed(item, doses),
        }
        return pd.DataFrame(columns)

    def band_edge(self, side: int) -> Callable[[Floats], Floats]:
        """The band's lower (0) or upper (1) edge as a curve; NaN where there is no band."""

        def edge(doses: Floats) -> Floats:
            band = self.band(doses)
            return np.full(doses.shape, np.nan) if band is None else band[side]

        return edge

    def slope(self, curve: Callable[[Floats], Floats], item: Ints, doses: Floats) -> Floats:
        """What a little more dose adds to `curve`, for each unit of dose."""
        span = np.nan_to_num(self.highest - self.lowest)[item]
        nudge = 1e-7 * np.where(doses != 0, abs(doses), np.where(span > 0, span, 1.0))
        with np.errstate(invalid="ignore"):
            slopes = (curve(doses + nudge) - curve(doses)) / nudge
        return np.where(np.isfinite(slopes), slopes, np.nan)

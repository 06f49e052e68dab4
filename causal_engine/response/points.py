"""Curves given as points: typed in, with straight lines between them, or listed by a fit."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from causal_engine.arrays import Bools, Floats, Ints
from causal_engine.findings import Finding, InputError, written
from causal_engine.response.base import ResponseCurves
from causal_engine.response.carried import PREFIXES, read_carried, read_stock
from causal_engine.response.history import Lags
from causal_engine.response.keyed import Keyed, name_some
from causal_engine.response.shelf import Shelf
from causal_engine.response.shelf_columns import PREFIX, read_shelf
from causal_engine.response.today import Today
from causal_engine.tables.places import brief

_HEADERS = ("item", "dose", "effect", "outcome", "low", "high", "current", "observed", "marginal")


@dataclass(frozen=True, eq=False)
class PointCurves(ResponseCurves):
    """Points by item and dose. Past its ends a curve keeps levelling off, or goes straight on.

    Points with draws were read off smooth curves, and are joined by cubics to get those back.
    """

    items: tuple[Hashable, ...]
    lowest: Floats
    highest: Floats
    current: Floats
    baseline: Floats
    findings: tuple[Finding, ...]
    refused: Mapping[Hashable, Finding] = field()
    estimated: bool = field()
    item: Ints
    dose: Floats
    effects: Floats
    edges: Floats | None  # low and high, as two rows
    drawn: Floats | None  # a row a draw
    today: Today | None = field()
    lags: Lags | None = field()
    advised: Floats | None = field()
    shelf: Shelf | None = field()
    stock: Floats | None = field()

    def effect(self, doses: Floats) -> Floats:
        effect, inside = self._lines(self.effects, doses) + self._bow(doses), self._inside(doses)
        item, place = np.nonzero(inside != doses)
        if not item.size:
            return effect
        effect[item, place] = self._tail(item, doses[item, place] - inside[item, place])
        # What was never seen to be negative, such as demand, stops at zero.
        floor = -self.baseline[:, None]
        positive = np.minimum.reduceat(self.effects, self._ends[:-1])[:, None] >= floor
        return np.where(positive, np.maximum(effect, floor), effect)

    def band(self, doses: Floats) -> tuple[Floats, Floats] | None:
        if self.edges is None:
            return None
        # Past the ends, the curve may do anything from staying level to going straight on.
        edges = np.vstack([self._lines(self.edges, x) for x in (doses, self._inside(doses))])
        return edges.min(axis=0) + self._bow(doses), edges.max(axis=0) + self._bow(doses)

    def draws(self, doses: Floats) -> Floats | None:
        if self.drawn is None:
            return None
        errors = self._lines(self.drawn - self.effects, doses)
        return (self.effect(doses) + errors).swapaxes(0, 1)

    def corners(self) -> tuple[Ints, Floats] | None:
        return (self.item, self.dose) if self.drawn is None else None

    @cached_property
    def _ends(self) -> Ints:
        return np.searchsorted(self.item, np.arange(len(self.items) + 1))

    def _inside(self, doses: Floats) -> Floats:
        return np.clip(doses, self.dose[self._ends[:-1], None], self.dose[self._ends[1:] - 1, None])

    def _cells(self, doses: Floats) -> tuple[Ints, Floats]:
        """The point to the right of each dose, and the share of the way there from the last."""
        # Complex numbers sort by their real part first, so one search serves every item.
        wanted = np.arange(len(self.items))[:, None] + 1j * np.nan_to_num(doses)
        right = np.searchsorted(self.item + 1j * self.dose, wanted, side="right")
        right = np.clip(right, self._ends[:-1, None] + 1, self._ends[1:, None] - 1)
        return right, (doses - self.dose[right - 1]) / (self.dose[right] - self.dose[right - 1])

    def _lines(self, values: Floats, doses: Floats) -> Floats:
        right, share = self._cells(doses)
        return (1 - share) * values[..., right - 1] + share * values[..., right]

    def _bow(self, doses: Floats) -> Floats | float:
        """How far the cubic Hermite curve lies above the line across each dose's cell."""
        if self.drawn is None:
            return 0.0
        right, share = self._cells(self._inside(doses))
        run, rise = (x[right] - x[right - 1] for x in (self.dose, self.effects))
        start, end = self._slopes[right - 1] * run - rise, self._slopes[right] * run - rise
        return share * (1 - share) * ((1 - share) * start - share * end)

    @cached_property
    def _slopes(self) -> Floats:
        """From parabolas through three points, limited so as to add no turn (Hyman 1983)."""
        slopes = []
        for own in np.split(np.array([self.dose, self.effects]), self._ends[1:-1], axis=1):
            slope = np.gradient(own[1], own[0], edge_order=2 if own.shape[1] > 2 else 1)
            secants = np.pad(np.diff(own[1]) / np.diff(own[0]), 1, mode="edge")
            before, after = secants[:-1], secants[1:]
            most = 3 * np.minimum(abs(before), abs(after))
            limited = np.sign(after) * np.clip(np.sign(after) * slope, 0, most)
            slopes.append(np.where(before * after < 0, slope, limited))
        return np.concatenate(slopes)

    def _tail(self, item: Ints, beyond: Floats) -> Floats:
        """The Michaelis-Menten curve through the last three points, if they are levelling off."""
        first, last = self._ends[item], self._ends[item + 1] - 1
        inward = np.where(beyond > 0, -1, 1)
        end = np.where(beyond > 0, last, first)
        near, far = end + inward, np.clip(end + 2 * inward, first, last)
        x, y = self.dose, self.effects
        slope = (y[end] - y[near]) / (x[end] - x[near])
        with np.errstate(divide="ignore", invalid="ignore"):
            kept = slope * (x[near] - x[far]) / (y[near] - y[far])
        bend = np.where((kept > 0) & (kept < 1), (1 - kept) / (x[end] - x[far]), 0)
        return np.asarray(
            y[end] + slope * beyond * (1 - bend * (x[end] - x[near])) / (1 + bend * beyond)
        )


def read_points(table: Keyed) -> PointCurves:
    """Curves from the columns dose and effect or outcome, and any others that `points` writes."""
    table.refuse_unknown(_HEADERS, (*PREFIXES, PREFIX))
    dose, effect, outcome = map(table.figures, ("dose", "effect", "outcome"))
    height = outcome if np.isnan(effect).all() else effect
    if (half := np.isnan(dose) != np.isnan(height)).any():
        names = name_some(table.names, np.bincount(table.codes[half]))
        raise InputError(
            f"A point of {names} has no dose, or neither effect nor outcome.",
            "Fill in both, or remove the row.",
        )
    rows = _distinct_rows(table, dose, height)
    listed = np.bincount(table.codes[rows], minlength=len(table.names))
    if (listed == 1).any() or not listed.any():
        raise InputError(
            f"There are too few points for {name_some(table.names, listed < 2)}.",
            "A curve needs at least two doses; add dose 0 with effect 0 if that is meant.",
        )
    item = (np.cumsum(listed > 0) - 1)[table.codes[rows]]
    first = np.flatnonzero(np.diff(item, prepend=-1))
    dose, height = dose[rows], height[rows]
    # Effects that come from outcomes are measured from the first point.
    shift = height[first][item] * np.isnan(effect).all()
    seen = np.where(table.figures("observed")[rows] == 0, np.nan, dose)
    edges = np.array([table.figures("low"), table.figures("high")])[:, rows] - shift
    today, lags, advised, drawn = read_carried(table, rows, item, dose)
    items = tuple(name for name, count in zip(table.names, listed, strict=True) if count)
    return PointCurves(
        items=items,
        lowest=np.fmin(np.fmin.reduceat(seen, first), np.maximum.reduceat(dose, first)),
        highest=np.fmax(np.fmax.reduceat(seen, first), dose[first]),
        current=np.fmax.reduceat(table.figures("current")[rows], first),
        baseline=np.fmax.reduceat(outcome[rows] - height + shift, first),
        findings=left_out(table.names, listed == 0),
        refused=refusals(table.names, listed == 0),
        estimated=drawn is not None or not np.isnan(edges).all(),
        item=item,
        dose=dose,
        effects=height - shift,
        edges=None if np.isnan(edges).all() else edges,
        drawn=drawn,
        today=today,
        lags=lags,
        advised=advised,
        shelf=read_shelf(table, rows, item, items),
        stock=read_stock(table, rows[first]),
    )


def left_out(names: tuple[Hashable, ...], blank: Bools) -> tuple[Finding, ...]:
    """The finding for items that a table lists without a curve."""
    if not blank.any():
        return ()
    return (
        Finding(
            "warning",
            "item",
            f"There is no curve for {name_some(names, blank)}, so plans leave them out.",
            "Keep what they cost out of the budget.",
        ),
    )


def refusals(names: tuple[Hashable, ...], blank: Bools) -> dict[Hashable, Finding]:
    """What to say when asked about an item that a table lists without a curve."""
    return {
        name: Finding(
            "error", "item", f"'{brief(name)}' is listed without a curve.", "See its note."
        )
        for name in (names[place] for place in np.flatnonzero(blank))
    }


def _distinct_rows(table: Keyed, dose: Floats, height: Floats) -> Ints:
    rows = np.flatnonzero(~np.isnan(dose))
    rows = rows[np.lexsort((dose[rows], table.codes[rows]))]
    again = (np.diff(table.codes[rows], prepend=-1) == 0) & (np.diff(dose[rows], prepend=0) == 0)
    if (clash := again & (np.diff(height[rows], prepend=0) != 0)).any():
        row = rows[clash][0]
        raise InputError(
            f"{name_some(table.names, np.bincount([table.codes[row]]))} has two different effects "
            f"at the dose {written(dose[row])}.",
            "Keep one row for each dose, or fit curves to these rows first.",
        )
    return np.asarray(rows[~again])

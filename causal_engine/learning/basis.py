"""The library of basis functions: shapes of one column, whose products are a model's terms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from causal_engine.arrays import Floats, Singles

BINS = 24
_KNOT_SAMPLE = 5_000
_ROOM = 0.25

# Each shape is a function of the distance above its knot, in standard deviations.
SHAPES: dict[str, Callable[[Singles], Singles]] = {
    "line": lambda d: d,
    "above": lambda d: (d > 0).astype(np.float32),
    "below": lambda d: (d <= 0).astype(np.float32),
    "rise": lambda d: np.maximum(d, 0.0),
    "fall": lambda d: np.minimum(d, 0.0),
    "climb": lambda d: 0.5 + 0.5 * np.tanh(1.5 * d),
    "sink": lambda d: 0.5 - 0.5 * np.tanh(1.5 * d),
    "bowl": lambda d: d * d,
    "bump": lambda d: np.exp(-0.7 * d * d),
}
STEPS = ("above", "below")
# Every column offers the same places for factors, in families of one shape each.
_WIDTHS = [
    BINS - 1 if shape in STEPS else 1 if shape == "line" else BINS // 3 - 1 for shape in SHAPES
]
FAMILIES = [slice(end - width, end) for width, end in zip(_WIDTHS, np.cumsum(_WIDTHS), strict=True)]
SHAPE_AT = [shape for shape, width in zip(SHAPES, _WIDTHS, strict=True) for _ in range(width)]


Monomial: TypeAlias = tuple[int, ...]  # the columns that are multiplied


def monomials(columns: Floats, powers: Sequence[Monomial]) -> Floats:
    """A row for each monomial."""
    return np.array([columns.T[list(power)].prod(axis=0) for power in powers])


class Factor(NamedTuple):
    """One shape of one column or, for a border, of a polynomial in that column and others."""

    column: int
    shape: str
    knot: float
    powers: tuple[Monomial, ...] = ()
    weights: tuple[float, ...] = ()  # one for each of `powers`

    def argument(self, columns: Floats) -> Floats:
        """Its column, or its polynomial."""
        if not self.powers:
            return columns[:, self.column]
        return np.asarray(np.array(self.weights) @ monomials(columns, self.powers))

    def at(self, values: Floats) -> Singles:
        """Its height at these values of its argument."""
        return SHAPES[self.shape]((values - self.knot).astype(np.float32))


Term: TypeAlias = tuple[Factor, ...]  # a product; the empty one is the constant


def columns_in(term: Term) -> set[int]:
    """The columns that a term reads."""
    return {j for factor in term for j in (factor.column, *chain(*factor.powers))}


class Values:
    """The values of terms on some rows, with each factor worked out once.

    A search is bound by memory, so they have single precision.
    """

    def __init__(self, columns: Floats) -> None:
        self.columns = columns
        self.known: dict[Factor, Singles] = {}

    def of(self, term: Term) -> Singles:
        """A value for each row; not to be changed in place."""
        if not term:
            return np.ones(len(self.columns), np.float32)
        last = term[-1]
        if last not in self.known:
            self.known[last] = last.at(last.argument(self.columns))
        return self.known[last] if len(term) == 1 else self.known[last] * self.of(term[:-1])

    def stack(self, terms: Sequence[Term]) -> Singles:
        """A row for each term."""
        return np.array([self.of(term) for term in terms]).reshape(len(terms), len(self.columns))


@dataclass(frozen=True, eq=False)
class TermSum:
    """A weighted sum of terms. Products of curves can explode outside the rows that they fitted."""

    terms: tuple[Term, ...]
    slopes: Floats  # a row a term; it may have a column for each of several sums
    term_limits: Singles | None = None  # shaped (2, term, 1)
    limits: tuple[float, float] = (-np.inf, np.inf)

    @property
    def curved(self) -> int:
        """How many terms are more than steps."""
        return sum(any(factor.shape not in STEPS for factor in term) for term in self.terms)

    @property
    def columns(self) -> set[int]:
        """All those that its terms read."""
        return {j for term in self.terms for j in columns_in(term)}

    def widened(self, terms: Sequence[Term]) -> "TermSum":
        """The same sum with more terms, which weigh nothing yet."""
        return TermSum((*self.terms, *terms), np.pad(self.slopes, (0, len(terms))))

    def bounded(self, values: Values) -> "TermSum":
        """The same sum, with it and its terms held near the range that they have on these rows."""
        stack = values.stack(self.terms)
        low, high = _room(self.slopes.astype(np.float32) @ stack)
        return TermSum(self.terms, self.slopes, _room(stack)[:, :, None], (low, high))

    def predict(self, columns: Floats) -> Floats:
        """A value for each row."""
        total = np.zeros((len(columns), *self.slopes.shape[1:]))
        for start in range(0, len(columns), 16_384):  # blocks that stay in the processor's cache
            block = slice(start, start + 16_384)
            stack = Values(columns[block]).stack(self.terms)
            if self.term_limits is not None:
                np.clip(stack, *self.term_limits, out=stack)
            total[block] = stack.T @ self.slopes
        return np.clip(total, *self.limits, out=total)


def _room(values: Singles) -> Singles:
    low, high = values.min(axis=-1), values.max(axis=-1)
    return np.array([low - _ROOM * (high - low), high + _ROOM * (high - low)])


@dataclass(frozen=True, eq=False)
class Catalogue:
    """Every factor on offer for some columns, and what each looks like on their bins."""

    cuts: tuple[Floats, ...]
    knots: Floats  # a row a column, and a column a place; NaN where no factor is offered
    on_bins: Singles  # shaped (column, bin, place)

    def factor(self, column: int, place: int) -> Factor:
        """The factor at this place."""
        return Factor(column, SHAPE_AT[place], float(self.knots[column, place]))

    def histogram(self, columns: Floats) -> sparse.csc_array:
        """The matrix that adds up rows by bin."""
        rows, count = len(columns), len(self.cuts)
        bins = np.empty((count, rows), dtype=np.int32)
        for j, cuts in enumerate(self.cuts):
            # Counting the cuts passed is faster than searching so few.
            passed = (columns[:, j] > cuts[:, None]).sum(axis=0, dtype=np.uint8)
            np.add(passed, np.int32(j * BINS), out=bins[j])
        starts = np.arange(rows + 1, dtype=np.int32) * np.int32(count)
        ones = np.ones(bins.size, dtype=np.float32)
        return sparse.csc_array((ones, bins.T.ravel(), starts), shape=(count * BINS, rows))


class Scan:
    """Score tests of every factor in the catalogue, times any parent term, from sums by bin."""

    def __init__(self, catalogue: Catalogue, values: Values, weights: Floats) -> None:
        self.on_bins, self.squares = catalogue.on_bins, catalogue.on_bins**2
        self.histogram = catalogue.histogram(values.columns)
        self.values, self.weights = values, weights.astype(np.float32)
        self.moments: dict[Term, tuple[Singles, Singles]] = {}

    def __call__(self, parents: Sequence[Term], residual: Floats) -> tuple[Singles, ...]:
        """The score, information and mean of each product, shaped (column, parent, place).

        Measured from that mean, the product would remove score^2 / information of the loss.
        """
        stack = self.values.stack(parents)
        if new := [k for k, parent in enumerate(parents) if parent not in self.moments]:
            self._measure([parents[k] for k in new], stack[new])
        mean, information = (np.stack([self.moments[p][k] for p in parents], 1) for k in range(2))
        stack *= self.weights * residual.astype(np.float32)
        sums = self.by_bin(stack)
        return sums @ self.on_bins - mean * sums.sum(axis=2, keepdims=True), information, mean

    def by_bin(self, values: Singles) -> Singles:
        """The sums of each row of `values`, shaped (column, that row, bin)."""
        sums: Singles = self.histogram @ values.T
        return sums.reshape(-1, BINS, len(values)).transpose(0, 2, 1)

    def _measure(self, parents: list[Term], stack: Singles) -> None:
        sums = self.by_bin(stack * stack * self.weights)
        total = sums.sum(axis=2, keepdims=True) + 1e-30
        mean, square = sums @ self.on_bins / total, sums @ self.squares
        information = square - mean * mean * total
        information[information <= 1e-4 * square] = np.inf  # constant where the parent is not zero
        self.moments.update({p: (mean[:, k], information[:, k]) for k, p in enumerate(parents)})


def catalogue_for(columns: Floats) -> Catalogue:
    """Place knots at quantiles. No outcome is read, so all folds can share the result."""
    sample = np.sort(columns[:: max(1, len(columns) // _KNOT_SAMPLE)].T, axis=1)
    all_cuts = tuple(map(_cuts, sample))
    knots = np.full((len(sample), len(SHAPE_AT)), np.nan)
    counts, sums = np.empty((2, len(sample), BINS))
    for j, (values, cuts) in enumerate(zip(sample, all_cuts, strict=True)):
        bins = np.searchsorted(cuts, values)
        counts[j], sums[j] = np.bincount(bins, None, BINS), np.bincount(bins, values, BINS)
        few = cuts[2::3] if len(cuts) > 8 else cuts[1:-1] if len(cuts) >= 4 else cuts[:0]
        offered = {"line": np.zeros(int(len(cuts) >= 2)), "above": cuts, "below": cuts}
        for shape, family in zip(SHAPES, FAMILIES, strict=True):
            own = offered.get(shape, few)
            knots[j, family.start : family.start + len(own)] = own
    centres = (sums / np.maximum(counts, 1))[:, :, None]
    apart = (centres - np.nan_to_num(knots)[:, None]).astype(np.float32)
    heights = [at(apart[..., family]) for at, family in zip(SHAPES.values(), FAMILIES, strict=True)]
    on_bins = np.concatenate(heights, axis=2) * ~np.isnan(knots)[:, None]
    return Catalogue(all_cuts, knots, on_bins.astype(np.float32))


def _cuts(ordered: Floats) -> Floats:
    """Midway between neighbouring values, so that rounding cannot move a row across a cut."""
    rises = np.flatnonzero(np.diff(ordered) > 1e-9)
    if len(rises) >= BINS:
        wanted = np.arange(1, BINS) * len(ordered) // BINS
        rises = np.unique(rises[np.minimum(np.searchsorted(rises, wanted), len(rises) - 1)])
    return (ordered[rises] + ordered[rises + 1]) / 2

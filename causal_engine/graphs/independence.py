"""A test of whether two columns are related once others are held fixed.

The ranks of both are regressed on the others, with bends, jumps and interactions, and what is left
is tested for covariance. The bias of that covariance is the product of the two regressions' errors,
so the test stays honest when either is about right. It does not assume equal or normal noise.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import isqrt

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtri

from causal_engine.arrays import Bools, Floats, Ints
from causal_engine.findings import InputError
from causal_engine.tables.headers import find_column
from causal_engine.tables.rows import data_rows
from causal_engine.tables.values import dates, kind, labels, numbers

# Enough to find a correlation of 0.05 at five standard errors.
MOST_ROWS = 10_000
_FEWEST_ROWS = 30
_MOST_TERMS = 300
_FEW_VALUES = 8
_ROWS_A_TERM = 3


@dataclass(frozen=True)
class Evidence:
    """`strength` is the largest rank correlation left. `note` says why there was no test."""

    rows: int
    strength: float = np.nan
    p: float = np.nan
    note: str = ""


@dataclass(frozen=True, eq=False)
class Sample:
    """The variables as numbers, text as codes, with NaN for what is missing."""

    values: Mapping[str, Floats]
    texts: frozenset[str]
    faults: Mapping[str, str]  # why a column could not be read
    units: Ints

    def test(self, a: str, b: str, given: Sequence[str]) -> Evidence:
        """Test that `a` and `b` are unrelated, on the rows that have all the variables."""
        if faulty := [name for name in (a, b, *given) if name in self.faults]:
            return Evidence(0, note=self.faults[faulty[0]])
        keep = np.all([np.isfinite(self.values[name]) for name in (a, b, *given)], axis=0)
        rows = int(keep.sum())
        units = np.unique(self.units[keep], return_inverse=True)[1]
        if units.max(initial=-1) + 1 < _FEWEST_ROWS:
            return Evidence(rows, note=f"It takes {_FEWEST_ROWS} separate, complete rows.")
        terms = _terms([(self.values[name][keep], name in self.texts) for name in given], rows)
        if terms is None:
            return Evidence(rows, note="There are too few rows for all that is held fixed.")
        left, right = (_aspects(self.values[name][keep], name in self.texts) for name in (a, b))
        both = np.column_stack([left, right])
        rests, rank = _regress(both, terms)
        ordered = [self.values[name][keep] for name in given if name not in self.texts]
        if ordered:
            jumps = [_jump(rests[:, first], ordered) for first in (0, left.shape[1])]
            rests, rank = _regress(both, np.column_stack([terms, *jumps]))
        sides = np.hsplit(rests, [left.shape[1]])
        left, right = (side[:, side.std(axis=0) > 1e-4] for side in sides)
        if not left.size or not right.size:
            return Evidence(rows, note="One of the two does not vary once the rest is held fixed.")
        return _covariance_test(left, right, self.texts.isdisjoint([a, b]), units, 1 - rank / rows)


def sample(data: pd.DataFrame, headers: Mapping[str, Hashable], unit: object = None) -> Sample:
    """Read the columns. Of a long table, take the same rows in whatever order they come."""
    keep = data_rows(data)
    values, texts, faults = {}, set(), {}
    for name, header in headers.items():
        try:
            values[name], is_text = _read(find_column(data, header, "graph's variable")[keep])
        except InputError as fault:
            # A column that the fit does not use must not stop it.
            values[name], is_text, faults[name] = np.zeros(keep.sum()), False, str(fault)
        if is_text:
            texts.add(name)
    marks = pd.util.hash_pandas_object(pd.DataFrame(values), index=False).to_numpy()
    # Steps through the sorted rows take identical rows in proportion, where a cut-off would not.
    steps = np.linspace(0, len(marks) - 1, min(len(marks), MOST_ROWS)).astype(np.intp)
    units = np.full(len(marks), -1)
    if unit is not None:
        units = labels(find_column(data, unit, "unit")[keep])[0]
    rows = np.lexsort((units, marks))[steps]
    units = np.where(units[rows] < 0, -1 - np.arange(len(rows)), units[rows])
    values = {name: column[rows] for name, column in values.items()}
    return Sample(values, frozenset(texts), faults, units)


def _read(column: pd.Series) -> tuple[Floats, bool]:
    held = kind(column)
    if held == "number":
        return numbers(column), False
    if held == "date":
        return (dates(column) - np.datetime64("2000-01-01")) / np.timedelta64(1, "D"), False
    codes = labels(column)[0]
    return np.where(codes < 0, np.nan, codes), True


def _standard(values: Floats) -> Floats:
    centred = values - values.mean(axis=0)
    spread = centred.std(axis=0)
    return np.asarray(
        centred / np.where(spread > 1e-12 * np.abs(values).max(axis=0), spread, np.inf)
    )


def _scores(values: Floats) -> Floats:
    """Ranks on a normal scale, which keep any dependence and tame long tails."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return _standard(ndtri((np.cumsum(counts) - counts / 2) / len(values))[codes])


def _aspects(values: Floats, is_text: bool) -> Floats:
    """What is tested of a variable: its commonest categories, or its rank and a U shape."""
    if is_text:
        levels, counts = np.unique(values, return_counts=True)
        common = levels[np.argsort(-counts, kind="stable")[:_FEW_VALUES]]
        return _standard((values[:, None] == common[: max(1, len(levels) - 1)]).astype(float))
    line = _scores(values)
    return _standard(np.column_stack([line, line**2]))


def _terms(given: list[tuple[Floats, bool]], rows: int) -> Floats | None:
    """The regression's columns, as rich as the rows allow; None if they cannot bear the least."""
    room = min(_MOST_TERMS, rows // _ROWS_A_TERM)
    mains, bends = [], []
    for values, is_text in given:
        levels = np.unique(values)
        if is_text and len(levels) > room:
            return None
        if is_text or len(levels) <= min(_FEW_VALUES, room // len(given)):
            mains.append((values[:, None] == levels[1:]).astype(float))
        else:
            mains.append(line := _scores(values)[:, None])
            count = min(round(rows ** (1 / 3)), room // len(given) // 2)
            knots = np.linspace(line.min(), line.max(), count + 2)[1:-1]
            bends += [_standard(values)[:, None], np.maximum(line - knots, 0)]
    terms = [np.ones((rows, 1)), *mains]
    if _width(terms) > room:
        return None
    if _width(terms + bends) <= room:
        terms += bends
    if _width(terms) + sum(a.shape[1] * b.shape[1] for a, b in combinations(mains, 2)) <= room:
        terms += [_products(a, b) for a, b in combinations(mains, 2)]
    if len(given) > 1:
        terms.append(_bumps(np.column_stack(mains), min(room - _width(terms), isqrt(rows))))
    return np.column_stack(terms)


def _bumps(points: Floats, count: int) -> Floats:
    """Smooth bumps around some of the rows, for interactions that are no simple product."""
    centres = points[np.linspace(0, len(points) - 1, count).astype(np.intp)]
    distances = (points**2).sum(axis=1)[:, None] + (centres**2).sum(axis=1) - 2 * points @ centres.T
    return np.asarray(np.exp(-distances / max(1, 2 * points.var(axis=0).sum())))


def _regress(targets: Floats, terms: Floats) -> tuple[Floats, int]:
    """What is left of the targets, and how many degrees of freedom that took."""
    weights, _, rank, _ = np.linalg.lstsq(terms.T @ terms, terms.T @ targets, rcond=1e-12)
    return targets - terms @ weights, int(rank)


def _jump(rest: Floats, ordered: list[Floats]) -> Bools:
    """The rows past the sharpest jump in `rest`. Business rules make jumps, which curves miss."""
    candidates = []
    for values in ordered:
        codes = np.unique(values, return_inverse=True)[1]
        drift = np.abs(np.bincount(codes, rest).cumsum())
        candidates.append((float(drift.max()), codes > drift.argmax()))
    return np.asarray(max(candidates, key=lambda candidate: candidate[0])[1])


def _width(blocks: list[Floats]) -> int:
    return sum(block.shape[1] for block in blocks)


def _products(left: Floats, right: Floats) -> Floats:
    return (left[:, :, None] * right[:, None, :]).reshape(len(left), -1)


def _covariance_test(
    left: Floats, right: Floats, numeric: bool, units: Ints, freedom: float
) -> Evidence:
    left, right = _standard(left), _standard(right)
    products = _products(left, right)
    if numeric and products.shape[1] == 4:
        # Square against square is left out: a shared change of spread is the hardest to regress.
        products = products[:, :-1]
    sums = np.column_stack([np.bincount(units, column) for column in products.T])
    total = sums.sum(axis=0)
    # Where two rare values never meet, their products are all small and of one sign, which looks
    # like certainty. The spread is therefore never taken as less than independent rows would have.
    unrelated = np.kron(left.T @ left, right.T @ right) / len(left)
    weights = _standardiser(np.asarray(sums.T @ sums), unrelated[: len(total), : len(total)])
    statistic = freedom * float(np.sum((total @ weights) ** 2))
    strength = float(np.abs(total).max() / len(left))
    return Evidence(len(left), strength, float(chdtrc(weights.shape[1], statistic)))


def _standardiser(seen: Floats, least: Floats) -> Floats:
    """Weights that turn sums into independent standard scores, under the larger of two spreads."""
    sizes, axes = np.linalg.eigh(least)
    real = sizes > 1e-6 * sizes.max()
    whiten = axes[:, real] / np.sqrt(sizes[real])
    sizes, axes = np.linalg.eigh(whiten.T @ seen @ whiten)
    return np.asarray(whiten @ axes / np.sqrt(np.maximum(sizes, 1)))

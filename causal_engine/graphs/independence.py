"""A test of whether two columns are related once others are held fixed.

Both are regressed on the others, with bends and interactions, and what is left of them is tested
for covariance. The error of that covariance is the product of the two regressions' errors, so the
test stays honest when either is about right. It uses no assumption of equal or normal noise.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from causal_engine.arrays import Floats, Ints
from causal_engine.tables.headers import find_column
from causal_engine.tables.rows import data_rows
from causal_engine.tables.values import dates, kind, labels, numbers

# Enough to find a correlation of 0.05 at five standard errors.
MOST_ROWS = 10_000
_FEWEST_ROWS = 30
_MOST_TERMS = 300
_FEW_VALUES = 8
_ROWS_A_TERM = 10


@dataclass(frozen=True)
class Evidence:
    """`strength` is the largest correlation left. `note` says why there was no test."""

    rows: int
    strength: float = np.nan
    p: float = np.nan
    note: str = ""


@dataclass(frozen=True, eq=False)
class Sample:
    """The variables as numbers, text as codes, with NaN for what is missing."""

    values: Mapping[str, Floats]
    texts: frozenset[str]
    units: Ints

    def test(self, a: str, b: str, given: Sequence[str]) -> Evidence:
        """Test that `a` and `b` are unrelated, on the rows that have all the variables."""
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
        weights, _, rank, _ = np.linalg.lstsq(terms.T @ terms, terms.T @ both, rcond=1e-12)
        rests = np.hsplit(both - terms @ weights, [left.shape[1]])
        left, right = (rest[:, rest.std(axis=0) > 1e-4] for rest in rests)
        if not left.size or not right.size:
            return Evidence(rows, note="One of the two does not vary once the rest is held fixed.")
        # Two squares would share the errors of their regressions, so they are not compared.
        squares = [name not in self.texts for name in (a, b)]
        return _covariance_test(left, right, all(squares), units, 1 - rank / rows)


def sample(data: pd.DataFrame, headers: Mapping[str, Hashable], unit: object = None) -> Sample:
    """Read the columns. Of a long table, take the same rows in whatever order they come."""
    keep = data_rows(data)
    values, texts = {}, set()
    for name, header in headers.items():
        values[name], is_text = _read(find_column(data, header, "graph's variable")[keep])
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
    return Sample({name: column[rows] for name, column in values.items()}, frozenset(texts), units)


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


def _aspects(values: Floats, is_text: bool) -> Floats:
    """What is tested of a variable: its commonest categories, or its value and a U shape."""
    if is_text:
        levels, counts = np.unique(values, return_counts=True)
        common = levels[np.argsort(-counts, kind="stable")[:_FEW_VALUES]]
        return _standard((values[:, None] == common[: max(1, len(levels) - 1)]).astype(float))
    line = _standard(values)
    return _standard(np.column_stack([line, np.minimum(line**2, 9)]))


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
            mains.append(line := _standard(values)[:, None])
            knots = np.quantile(line, np.linspace(0, 1, 4 + min(12, room // len(given) // 4))[1:-1])
            bends += [line**2, np.maximum(line - knots, 0)]
    terms = [np.ones((rows, 1)), *mains]
    if _width(terms) > min(_MOST_TERMS, rows // 3):
        return None
    if _width(terms + bends) <= room:
        terms += bends
    if _width(terms) + sum(a.shape[1] * b.shape[1] for a, b in combinations(mains, 2)) <= room:
        terms += [_products(a, b) for a, b in combinations(mains, 2)]
    return np.column_stack(terms)


def _width(blocks: list[Floats]) -> int:
    return sum(block.shape[1] for block in blocks)


def _products(left: Floats, right: Floats) -> Floats:
    return (left[:, :, None] * right[:, None, :]).reshape(len(left), -1)


def _covariance_test(
    left: Floats, right: Floats, skip_last: bool, units: Ints, freedom: float
) -> Evidence:
    products = _products(_standard(left), _standard(right))
    if skip_last and products.shape[1] == 4:
        products = products[:, :-1]
    sums = np.column_stack([np.bincount(units, column) for column in products.T])
    total = sums.sum(axis=0)
    # Where two rare values never meet, their products are all small and of one sign, which looks
    # like certainty. The spread is therefore never taken as less than independent rows would have.
    unrelated = np.kron(*(_standard(side).T @ _standard(side) for side in (left, right))) / len(
        left
    )
    weights = _standardiser(sums.T @ sums, unrelated[: len(total), : len(total)])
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

"""Quick tests of whether a column bears on the outcome or the treatment, given the features.

Both are first regressed on the features (Frisch and Waugh 1933). Groups are compared by an F
test. A variance-component score test, scaled by its own spread, must agree, so that rare or wild
values raise no alarm.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.polynomial.legendre import legvander
from scipy.special import chdtrc, fdtrc

from causal_engine.arrays import Floats, Ints
from causal_engine.study.features import Read

_MOST_CELLS = 1_000_000  # rows are sampled beyond this, as the tests are sharp long before
_FEWEST_SAMPLED = 20_000
_MOST_BENT = 40  # columns
_MOST_JUMPING = 300  # groups; among more, a jump or two is lost anyway
_SWEEPS = 4
_NOT_WILD = 20  # values as large as so many others are a rare outcome's events
_LENIENCE = 0.01  # The score test has less power, so its p-value may be a hundred times larger.


@dataclass(frozen=True, eq=False)
class Comparison:
    """The rows whose outcomes are compared. Each array has an entry for every row of the table."""

    rows: Ints  # those in use, in an order that does not depend on the sheet's
    y: Floats
    treatment: Floats | Ints  # doses, or positions among the arms
    item: Ints
    units: Ints | None
    reads: Sequence[Read]

    @property
    def has_arms(self) -> bool:
        """Whether the treatment is one of a few offers rather than an amount."""
        return self.treatment.dtype.kind == "i"

    def contrasts(self, rows: Ints) -> Floats:
        """The dose of these rows, or a row of indicators for each arm but the control."""
        given = self.treatment[rows]
        if not self.has_arms:
            return given[None].astype(float)
        return np.equal.outer(np.arange(1, max(given.max(), 1) + 1), given).astype(float)

    @cached_property
    def linear(self) -> "Residuals":
        """What the features leave unexplained, with numbers taken as straight lines."""
        return self._residuals(bend=False)

    @cached_property
    def bent(self) -> "Residuals":
        """Likewise with linear splines, which is slower."""
        return self._residuals(bend=True)

    def _residuals(self, *, bend: bool) -> "Residuals":
        most = max(_MOST_CELLS // (len(self.reads) + 1) // (1 + 3 * bend), _FEWEST_SAMPLED)
        rows = self.rows[:: -(-len(self.rows) // most)]
        item, groups, numbers = codes_of(self.item[rows]), [], []
        for feature, values in self.reads:
            for (_, levels), column in zip(
                feature.parts, feature.expand(values[rows]), strict=True
            ):
                blank = np.isnan(column)
                if levels is not None:
                    groups.append(codes_of(column))
                elif not blank.all():
                    numbers.append(np.where(blank, column[~blank].mean(), column))
                    numbers += [blank] * bool(blank.any())
        if bend and len(numbers) <= min(_MOST_BENT, len(rows) / 20):
            numbers += [hinge for column in numbers for hinge in _hinges(column)]
        given = self.contrasts(rows)
        bends = [] if self.has_arms else _hinges(_scaled(given[0], item))
        stack = np.array([self.y[rows], *given, *bends, *numbers], dtype=float)
        ends = np.cumsum([1, len(given), len(bends)])
        for column in stack[: ends[1]]:
            column[:] = _scaled(column, item)
        stack[ends[1] :] /= np.maximum(stack[ends[1] :].std(axis=1, keepdims=True), 1e-300)
        for group in [item, *groups] * (_SWEEPS if groups else 1):
            for column in stack:
                column -= means(group, column)[group]
        left = _less(stack[: ends[2]], stack[ends[2] :])
        units = None if self.units is None else self.units[rows]
        return Residuals(rows, _less(left[:1], left[1:])[0], left[1 : ends[1]], units, left[0])


@dataclass(frozen=True, eq=False)
class Residuals:
    """For some rows, the part of the outcome and of the treatment that is not explained."""

    rows: Ints  # positions in the table
    outcome: Floats  # given the features and the treatment
    treatment: Floats  # a row a contrast, given the features
    units: Ints | None
    with_effect: Floats  # the outcome given the features alone

    @property
    def slopes(self) -> Floats:
        """The standardised effect of each contrast."""
        return np.asarray(np.linalg.lstsq(self.treatment.T, self.with_effect)[0], dtype=float)

    def differ(
        self, groups: Ints, smooth: Floats | None = None, cases: Ints | None = None
    ) -> tuple[float, float]:
        """P-values for the outcome and for the treatment being alike in all groups.

        `groups` has a code from 0 for each of the rows, and -1 to leave one out. With `smooth`, a
        number for each group, only what a smooth curve in it cannot follow counts. The rows of one
        of `cases`, by default the units, count once in a group.
        """
        known = groups >= 0
        groups, cases = groups[known], self.units if cases is None else cases
        targets = [self.outcome[known], *self.treatment[:, known]]
        if cases is not None and len(groups):
            cell = codes_of(cases[known] * (groups.max() + 1) + groups)
            targets, groups = [means(cell, t) for t in targets], np.rint(means(cell, groups))
        # A count's steep, thin tail is no code, so against a smooth curve all of it is drawn in.
        events = _NOT_WILD if smooth is None else len(groups)
        found = [_alike(groups.astype(np.intp), _tamed(t, events), smooth) for t in targets]
        return found[0], min(found[1:]) * len(found[1:])

    def shift(self, groups: Ints) -> float:
        """By how many standard errors the estimate moves when it is made within the groups."""
        found = []
        for given in self.treatment:
            within = given - means(groups, given)[groups]
            error = self.outcome.std() / np.sqrt(given @ given + 1e-300)
            found.append(abs(within @ self.outcome) / (within @ within + 1e-300) / (error + 1e-300))
        return float(max(found))

    def design_effect(self, groups: Ints) -> float:
        """How many times larger the estimate's variance is if the groups share their luck."""
        scores = self.treatment * self.outcome
        return float(max(np.sum(np.bincount(groups, s) ** 2) / (s @ s + 1e-300) for s in scores))


def follows_order(values: Floats) -> float:
    """The evidence, in standard errors, of a trend or of neighbours being alike."""
    values = _tamed(values, len(values))
    trend = np.linspace(-1, 1, len(values)) @ values * np.sqrt(3)
    return float(max(abs(trend), values[1:] @ values[:-1]) / np.sqrt(len(values)))


def share_within(groups: Ints, values: Floats) -> float:
    """The variance within groups as a share of the whole; 1 if there is nothing to tell it by."""
    spare = len(groups) - np.count_nonzero(np.bincount(groups))
    if not spare or not (total := values.var()):
        return 1.0
    return float(np.sum((values - means(groups, values)[groups]) ** 2) / spare / total)


def is_nested(inner: Ints, outer: Ints) -> bool:
    """Whether each inner group lies within one outer group."""
    home = np.empty(inner.max() + 2, dtype=np.intp)
    home[inner] = outer
    return bool(np.array_equal(home[inner], outer))


def codes_of(values: Floats | Ints) -> Ints:
    """A code from 0 for each value, blanks included."""
    return pd.factorize(values, use_na_sentinel=False)[0]


def means(groups: Ints, values: Floats | Ints) -> Floats:
    """Each group's mean."""
    return np.bincount(groups, values) / np.maximum(np.bincount(groups), 1)


def _alike(groups: Ints, values: Floats, smooth: Floats | None) -> float:
    sizes = np.bincount(groups)
    present, fitted = sizes > 0, 1
    if smooth is not None and present.sum() > 2:
        curve, fitted = _curve(smooth[: len(sizes)], means(groups, values), sizes)
        values = values - curve[groups]
    sums, squares, fourths = (
        np.bincount(groups, power)[present] for power in (values, values**2, (values**2) ** 2)
    )
    sizes = sizes[present]
    variance = 2 * np.sum((squares**2 - fourths) / sizes**2)
    if len(sizes) <= fitted or variance < 1e-12:
        return 1.0
    score, freedom = np.sum((sums**2 - squares) / sizes) / np.sqrt(variance), np.sum(1 - 1 / sizes)
    chi_square = max(freedom + score * np.sqrt(2 * freedom), 0.0)
    robust = chdtrc(freedom * (1 - fitted / len(sizes)), chi_square)
    between, spare = np.sum(sums**2 / sizes), len(values) - len(sizes)
    ratio = between / (len(sizes) - fitted) / (max(squares.sum() - between, 1e-12) / spare)
    return float(max(fdtrc(len(sizes) - fitted, spare, ratio), robust * _LENIENCE))


def _curve(numbers: Floats, levels: Floats, sizes: Ints) -> tuple[Floats, int]:
    """What an amount could explain of its groups' levels, and with how many parameters.

    That is a polynomial and, as a rule may have a threshold, a jump or two, as the rows allow.
    """
    count, root = int(np.count_nonzero(sizes)), np.sqrt(sizes)
    rows = int(sizes.sum())
    ranks = 2 * np.cumsum(sizes > 0) / count - 1
    basis = (
        np.vstack(
            [legvander(ranks, min(count // 4, 8, 1 + rows // 100)).T, numbers - numbers.mean()]
        )
        * root
    )
    basis /= np.linalg.norm(basis, axis=1, keepdims=True) + 1e-300
    target, jumps = (
        (levels * root)[None],
        min(count // 8, 2, rows // 1000) * (count <= _MOST_JUMPING),
    )
    for _ in range(jumps):
        steps = _less(np.tri(len(sizes)) * root, basis)
        steps /= np.linalg.norm(steps, axis=1, keepdims=True) + 1e-3
        basis = np.vstack([basis, steps[np.argmax(abs(steps @ target[0]))]])
    curve = (target - _less(target, basis))[0] / np.maximum(root, 1)
    return curve, int(np.linalg.matrix_rank(basis)) + jumps


def _tamed(values: Floats, events: int) -> Floats:
    """Standardised, with wild values drawn in, but not past the largest `events` of them.

    Rounding error is not scaled up.
    """
    if len(values) < 2 or values.std() < 1e-7:
        return np.zeros(len(values))
    many = min(events, len(values))
    for _ in range(2):
        values = (values - values.mean()) / values.std()
        bound = max(np.partition(abs(values), -many)[-many], 3)
        values = np.clip(values, -bound, bound)
    return np.asarray((values - values.mean()) / values.std())


def _scaled(values: Floats, item: Ints) -> Floats:
    """Standardised within each item."""
    values = values - means(item, values)[item]
    return values / np.maximum(np.sqrt(means(item, values**2)), 1e-300)[item]


def _hinges(values: Floats) -> list[Floats]:
    knots = np.unique(np.quantile(values.astype(float), [0.1, 0.3, 0.5, 0.7, 0.9]))
    return [np.maximum(values - knot, 0.0) for knot in knots if values.min() < knot < values.max()]


def _less(targets: Floats, columns: Floats) -> Floats:
    """The targets less their regression on the columns; both have a row a variable."""
    gram = columns @ columns.T + 1e-8 * columns.shape[1] * np.eye(len(columns))
    return np.asarray(targets - np.linalg.solve(gram, columns @ targets.T).T @ columns)

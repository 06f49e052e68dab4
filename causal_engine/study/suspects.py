"""Which unnamed columns may have been set before the treatment, and so may confound it."""

import numpy as np

from causal_engine.arrays import Floats, Ints
from causal_engine.study.groupings import Grouping
from causal_engine.study.residuals import Comparison, codes_of, means
from causal_engine.tables.values import are_identifiers

_UNEVEN = 0.001  # a p-value
_MOST_RUNGS = 5
_ROUND = 2.8  # standard errors within which a share may be the one that was meant
_SPANS = 12  # of time, into which dates are also grouped


def as_labels(comparison: Comparison, grouping: Grouping, randomised: bool) -> list[Ints]:
    """The ways to group by a column, blanks as a group; none for what may be a later outcome."""
    codes, count = grouping.codes + 1, grouping.count
    if grouping.holds == "number" and _numbers_in_turn(comparison, grouping):
        return [-(-codes * _SPANS // count)]
    if grouping.holds == "number" or count < 2:
        flag = _is_flag(comparison, grouping)
        if (flag or _is_ladder(grouping)) and not _is_explained(comparison, codes, randomised):
            return [codes]
        return [codes] if not flag and _is_code(comparison, grouping) else []
    if grouping.holds == "date" and count > _SPANS:
        return [codes, -(-codes * _SPANS // count)]
    return [codes]


def _is_flag(comparison: Comparison, grouping: Grouping) -> bool:
    """Whether a column holds yes and no, or one mark among blanks."""
    if grouping.count == 1:
        return bool((grouping.codes[comparison.rows] < 0).any())
    return grouping.values is not None and np.array_equal(grouping.values, (0, 1))


def _is_ladder(grouping: Grouping) -> bool:
    """Whether it holds a few numbers, as waves and tiers do. Counts run from 0 to a thin tail."""
    if grouping.values is None or not 2 <= grouping.count <= _MOST_RUNGS:
        return False
    sizes = np.bincount(grouping.codes + 1)[1:]
    return bool(grouping.values[0] >= 1 or sizes.min() > 0.05 * sizes.sum())


def _numbers_in_turn(comparison: Comparison, grouping: Grouping) -> bool:
    """Whether it numbers customers as they came, and not as the sheet was sorted by arm."""
    rows, values = comparison.rows, grouping.values
    if not comparison.has_arms or values is None or grouping.count < max(len(rows), 20 * _SPANS):
        return False
    arm = comparison.treatment[rows[np.argsort(grouping.codes[rows])]]
    return bool(are_identifiers(values) and np.mean(np.diff(arm) != 0) > np.var(arm > 0))


def _is_explained(comparison: Comparison, flag: Ints, randomised: bool) -> bool:
    """Whether a yes/no column that goes with the treatment is clearly its result, as a visit is.

    A plain test has a round share of controls overall, and strata have round shares each.
    """
    if not comparison.has_arms:
        return randomised
    arm, groups = comparison.treatment[comparison.rows], codes_of(flag[comparison.rows])
    shares, overall = means(groups, 1.0 * (arm == 0)), np.mean(arm == 0, keepdims=True)
    if shares.max() == 1 and len(shares) == 2 and flag[comparison.rows].all():
        return True  # It may say who was sent the offer, which the fit asks in its own words.
    even = _errors(overall, 1 / (arm.max() + 1), len(arm))
    own = _errors(shares, shares.round(1), np.bincount(groups))
    if shares.min() == 0:  # Only the treated have it, as with opening a message.
        plain = min(even, _errors(overall, overall.round(1), len(arm)))
        return randomised or plain < min(_ROUND, own + 1)
    return randomised and even < _ROUND < own


def _errors(shares: Floats, meant: Floats | float, sizes: Ints | int) -> float:
    """By how many standard errors the shares are, at most, from those that may have been meant."""
    return float(np.max(abs(shares - meant) / np.sqrt(shares * (1 - shares) / sizes + 1e-12)))


def _is_code(comparison: Comparison, grouping: Grouping) -> bool:
    """Unlike counts, codes are evenly filled, or start above zero and differ in no order."""
    if grouping.values is None or grouping.count < 2:
        return False
    sizes = np.bincount(grouping.codes[comparison.rows] + 1)
    if grouping.count > len(comparison.rows) / 2 or sizes[0] > 0.05 * sizes.sum():
        return False
    if grouping.count <= _SPANS and sizes[1:].max() < 1.5 * sizes[1:].min():
        return True
    if grouping.values[0] < 1 and (grouping.count <= _SPANS or sizes.max() > 3 * np.median(sizes)):
        return False
    residuals = comparison.linear
    return max(residuals.differ(grouping.codes[residuals.rows], grouping.values)) < _UNEVEN

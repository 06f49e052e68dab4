"""Numbers that stand for a missing value, such as -999, 9999, or -1 among amounts.

Their look alone settles nothing, as 999 may be a price. They must also stand apart from the rest of
their column, or pile up where no other number does (Pearson, 2006, on disguised missing data).
"""

from dataclasses import dataclass

import numpy as np

from causal_engine.arrays import Bools, Floats, Ints

_NINES = [
    round(10.0**digits - short, 2) for digits in range(2, 11) for short in (0.01, 0.1, 1, 2, 3)
]
_REPEATED = [float(digit * length) for digit in "78" for length in range(3, 10)]
_STORAGE = [2.0**bits - short for bits in (15, 16, 31, 32, 63) for short in (0, 1)]
_LONG = frozenset(sign * n for n in (*_NINES, *_REPEATED, *_STORAGE, 77, 88) for sign in (1, -1))
_LISTED = np.array([*sorted(_LONG), np.nan])
_SHORT = frozenset({-1, -2, -3, -7, -8, -9, 9})
_MOST_CODES = 4  # at each end of a column
_APART = 0.4  # of the other numbers' range, beyond it
_FAR, _WILD = 2.5, 15.0  # times as large as any other number
_PILE = 5  # rows, and times as many as any neighbour has
_VARIED = 10  # different numbers
_BEFORE_1901, _AFTER_2098, _DECADE = -25_202, 47_116, 3_652  # days, from 1970


@dataclass(frozen=True)
class Codes:
    """A column's missing-value codes. The `doubtful` ones could as well be amounts."""

    sure: tuple[float, ...] = ()
    doubtful: tuple[float, ...] = ()

    @property
    def all(self) -> tuple[float, ...]:
        """Both kinds."""
        return (*self.sure, *self.doubtful)


def codes_in(values: Floats, *, piles: bool = False) -> Codes:
    """The codes at either end of the values; with `piles`, any odd pile of one number too.

    >>> codes_in(np.array([-999, 12, 15, 31, 20, 9999.0])).sure
    (9999.0, -999.0)
    >>> codes_in(np.array([0, 49, 199, 999.0] * 5)).all
    ()
    """
    ends = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    if not piles and not any(end in _LONG or end in _SHORT for end in ends):
        return Codes()
    levels, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    sure: list[float] = []
    doubtful: list[float] = []
    # A code at one end would hide how far the other stands out, so the top is judged twice.
    for side in (1, -1, 1):
        outward, sizes = levels[::side], counts[::side]
        count, clear = _at_end(outward, sizes, side)
        (sure if clear else doubtful).extend(outward[len(outward) - count :].tolist())
        kept = len(outward) - count
        levels, counts = outward[:kept][::side], sizes[:kept][::side]
    return Codes(tuple(sure), (*doubtful, *(_piled(levels, counts) if piles else ())))


def coded_rows(values: Floats, groups: Ints, *, piles: bool = False) -> tuple[Bools, bool]:
    """Which values are codes, each beside its own group's numbers, and whether all are sure."""
    coded, sure = np.zeros(len(values), dtype=bool), True
    whole = codes_in(values, piles=piles)
    if not groups.any():
        return np.isin(values, whole.all), not whole.doubtful
    suspect = _is_long(values) | np.isin(values, whole.all)
    has_zeros = bool(np.mean(values == 0) > 0.05)
    rows = np.flatnonzero(np.isin(groups, groups[suspect]))
    rows = rows[np.argsort(groups[rows], kind="stable")]
    for own in np.split(rows, np.flatnonzero(np.diff(groups[rows])) + 1) if len(rows) else ():
        mine = values[own]
        codes, rest = codes_in(mine), mine[~np.isin(mine, whole.all)]
        # Among many groups, one's best week is 99 by chance.
        often = (code for code in codes.doubtful if np.sum(mine == code) >= 3 or code > 9_000)
        # What is far out for the whole table may be usual for one product, or for one offer.
        local = (code for code in (*codes.sure, *often) if code in _LONG)
        found = {code for code in (*whole.all, *local) if not _usual(code, rest, has_zeros)}
        coded[own] = np.isin(mine, list(found))
        unsure = np.isin(mine, list(found - {*whole.sure, *codes.sure}))
        sure &= not unsure.any() and not coded[own].all()
    return coded, sure


def far_codes(values: Floats, lowest: float, highest: float) -> Bools:
    """Which of some new values are codes, given the range of those that were fitted."""
    reach = _APART * (highest - lowest)
    far = (values > highest + reach) | (values < lowest - reach)
    return np.asarray((far & _is_long(values)) | (np.isin(values, (-1, -9)) & (lowest >= 0)))


def dummy_days(days: Floats) -> tuple[float, ...]:
    """Days since 1970 that stand for no date, as 1900-01-01 does far from the rest."""
    dummy = (days < _BEFORE_1901) | (days == 0) | (days > _AFTER_2098)
    real = days[~dummy & ~np.isnan(days)]
    if not dummy.any() or not len(real):
        return ()
    apart = (days < real.min() - _DECADE) | (days > real.max() + _DECADE)
    return tuple(np.unique(days[dummy & apart]).tolist())


def _is_long(values: Floats) -> Bools:
    return np.asarray(_LISTED[np.searchsorted(_LISTED, values)] == values)


def _usual(code: float, others: Floats, has_zeros: bool) -> bool:
    """Whether a number lies about where a group's others do, or is its zero less a small cost."""
    known = others[np.isfinite(others)]
    if code < 0:
        return bool(code not in _LONG and has_zeros and known.all())
    return bool(len(known) and (1 + _APART) * np.median(known) > code)


def _at_end(levels: Floats, counts: Ints, side: int) -> tuple[int, bool]:
    """How many of the last levels are codes, and whether surely. They run towards that `side`."""
    for count in range(min(_MOST_CODES, len(levels) - 2), 0, -1):
        codes, rest = levels[-count:], levels[:-count]
        # Several short ones that are rare, or that thin out, are the tail of the amounts.
        tail = count > 1 and codes[-1] in _SHORT and counts[-1] < max(3, counts[-2] / 2)
        looks = all(code in _LONG or code in _SHORT for code in codes)
        if looks and side * codes[0] > 0 and not tail:
            judge = _above if side > 0 else _below
            verdict = judge(codes, int(counts[-count:].sum()), rest, counts[:-count])
            if verdict is not None:
                return count, verdict
    return 0, False


def _above(codes: Floats, rows: int, rest: Floats, counts: Ints) -> bool | None:
    """True for sure codes above the `rest`, False for doubtful ones, None for amounts."""
    code, scale = codes[0], rest[0] in (0, 1) and np.all(np.diff(rest[:6]) == 1)
    if code == 9:  # beside 0 and 1, a scale from 1 to 5, or counts that have all but run out
        apart = rest[-1] <= 5 or (rest[-1] <= 7 and rows > _PILE * counts[-1])
        return False if scale and apart and rows >= _PILE else None
    ratio = code / max(rest[-1], 1e-9)
    if ratio > _WILD and (scale or len(rest) >= _VARIED or ratio > _WILD**2):
        return True
    if all(f"{price:g}"[-1] == "9" for price in rest[-8:] if price):
        return None if ratio < 2 * _WILD else False  # It is one of a list of prices.
    if code - rest[-1] < 2.2 * np.diff(rest).max():
        return None  # It is the next rung of a ladder, as after 0, 33 and 66.
    gap = (code - rest[-1]) / (rest[-1] - rest[0])
    return False if (ratio > _FAR and code > 900) or (gap > _APART and rows >= 3) else None


def _below(codes: Floats, rows: int, rest: Floats, counts: Ints) -> bool | None:
    """Likewise for negative numbers. The `rest` fall towards them."""
    code, lowest = codes[0], rest[-1]
    gap = (lowest - code) / (rest[0] - lowest)
    if lowest < 0:
        return True if code in _LONG and gap > 1 else None
    if gap > _APART and (lowest > 1 or code in _LONG):
        return True
    if rows < 3 or (rows > counts.sum() and code not in _LONG):
        return None
    if code < -1 or lowest > 1 or np.any(rest[-3:] % 1) or rest[-2] > 2:
        return len(rest) >= 4
    # Among small counts, -1 may be one return. A true tail would thin out, and go on to -2.
    return False if rows**2 / counts[-1] >= 3 and rest[0] >= -3 * codes[-1] else None


def _piled(levels: Floats, counts: Ints) -> list[float]:
    """Numbers that repeat where no others do: far above them, alone below zero, or a long code."""
    if levels.tolist() == [-1, 0, 1]:
        return [-1.0]
    if len(levels) <= _VARIED:
        return []
    odd = np.zeros(len(levels), dtype=bool)
    odd[0] = levels[0] <= -2 and levels[1] >= 0 and counts[0] < counts.sum() / 2
    odd[-1] = levels[-1] > 2 * _FAR * abs(levels[[0, -2]]).max()
    common = counts >= _PILE * np.partition(counts, -5)[-5]
    odd[common] |= _is_long(levels[common]) & ((levels[common] < 0) | (levels[common] >= 999))
    return list(levels[odd & (counts >= 3)].tolist())

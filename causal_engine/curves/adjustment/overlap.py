"""Leaving out rows that cannot be compared with the others."""

import numpy as np

from causal_engine.arrays import Bools
from causal_engine.curves.adjustment.dose_model import fit_dose_model, strongest_predictor
from causal_engine.curves.adjustment.rows import ItemRows, blocks, lay_out
from causal_engine.curves.guards import FEWEST_ROWS, Subject
from causal_engine.findings import Finding, written
from causal_engine.tables.places import brief

_STRAY = 15.0  # times as far from the lowest dose as the next highest
_FEWEST_HELD = 50
_LIKELY_HELD, _EXCEPTIONS = 0.93, 0.004


def without_strays(rows: ItemRows, subject: Subject) -> tuple[ItemRows, tuple[Finding, ...]]:
    """Leave out a few doses far above all others, or the curve would be mostly the gap to them."""
    few = max(1, len(rows) // 200)
    least, usual = np.partition(rows.dose, (0, len(rows) - few - 1))[[0, -few - 1]]
    top = np.concatenate([[usual], np.sort(rows.dose[rows.dose > usual])]) - least
    leaps = np.flatnonzero(top[1:] > _STRAY * top[:-1])
    if len(rows) <= FEWEST_ROWS or usual == least or not len(leaps):
        return rows, ()
    strays = rows.dose - least > top[leaps[0]]
    message = (
        f"'{brief(subject.dose)}' is {written(rows.dose[strays].min())} or more in "
        f"{strays.sum():,} of the rows, and at most {written(rows.dose[~strays].max())} elsewhere. "
        "Those rows are left out."
    )
    return rows.take(~strays), (subject.finding("warning", message, "Check for typing errors."),)


def without_held(
    rows: ItemRows, subject: Subject, seed: int
) -> tuple[ItemRows, tuple[Finding, ...]]:
    """Leave out rows that the features always give the same dose.

    They cannot show how such rows would respond to any other.
    """
    values, counts = np.unique(rows.dose, return_counts=True)
    if counts.max() < max(2 * _FEWEST_HELD, 0.1 * len(rows)) or not rows.x.shape[1]:
        return rows, ()
    usual, held, parts = values[counts.argmax()], np.zeros(len(rows), bool), blocks(rows, seed)
    for part in parts:
        held[part] = _held(rows.take(part), usual)
    rest = rows.dose[~held]
    if held.mean() < 0.05 or len(rest) < _FEWEST_HELD or np.ptp(rest) == 0:
        return rows, ()
    feature = strongest_predictor(1.0 * held[parts[0]], rows.take(parts[0]))
    message = (
        f"'{brief(subject.dose)}' is always {written(usual)} in {held.mean():.0%} of the rows, "
        f"which '{brief(feature or 'unit')}' marks out. The curve is for the other rows only."
    )
    return rows.take(~held), (subject.finding("warning", message, "Vary it there too.", feature),)


def _held(rows: ItemRows, usual: float) -> Bools:
    has = rows.dose == usual
    if has.mean() > 0.97:
        return np.zeros(len(rows), bool)
    chance = fit_dose_model(1.0 * has, rows, lay_out(rows)).fitted
    likely = chance >= _LIKELY_HELD
    if likely.sum() < _FEWEST_HELD or np.mean(~has[likely]) > _EXCEPTIONS:
        return np.zeros(len(rows), bool)
    return likely

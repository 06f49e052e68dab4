"""Features that would distort a comparison: a leak of the outcome, or a confounder with blanks."""

from dataclasses import replace

import numpy as np
import pandas as pd

from causal_engine.findings import Finding, InputError
from causal_engine.study.features import Read
from causal_engine.study.residuals import Comparison, means
from causal_engine.study.roles import Roles
from causal_engine.study.selection import FEW_BLANKS, Selection

_MOST_TRIED = 5  # features with blanks
_CLEAR = 3.0  # standard errors
_SAMPLE = 2_000
_ROUNDING = 0.002  # of a ratio
_SLIPS = 0.01  # of the rows


def refuse_leaks(roles: Roles, comparison: Comparison) -> None:
    """Stop at a feature that is the outcome times a rate or times the dose, as revenue is."""
    rows = comparison.rows[:: len(comparison.rows) // _SAMPLE + 1]
    rows, nothing = rows[comparison.y[rows] != 0], rows[comparison.y[rows] == 0]
    y, item = comparison.y[rows], comparison.item[rows]
    if len(pd.unique(y)) < 20:
        return
    usual = means(item, y)[item]
    moves = float(np.median(abs(y - usual) / (abs(usual) + 1e-300)))
    bases = [y] if comparison.has_arms else [y, y * comparison.treatment[rows]]
    for feature, values in comparison.reads:
        for base in bases * (feature.kind == "number" and moves > 10 * _ROUNDING):
            with np.errstate(all="ignore"):
                ratio = values[rows] / base
                off = abs(ratio / means(item, np.nan_to_num(ratio, posinf=0, neginf=0))[item] - 1)
            # Last month's fee is this month's too, but for those who left or changed their plan.
            unlike = np.sum(off > 0.1) + np.sum(abs(values[nothing]) > 0)
            if np.mean(off < _ROUNDING) > 0.8 and unlike < _SLIPS * len(rows):
                raise InputError(
                    f"'{feature.header}' is worked out from '{roles.headers['outcome']}', so as a "
                    "feature it would hide the effect.",
                    "Take it out of the features.",
                    feature.header,
                    code="leak",
                    option="features",
                )


def without_blank_confounders(selection: Selection, comparison: Comparison) -> Comparison:
    """Leave out the rows that lack a feature, if they show the bias that omitting it brings.

    A term for "blank" is enough where a blank is all that anyone knew. Where the value was known
    and then lost, those rows stay confounded (Groenwold and others, 2012).
    """
    rows = comparison.rows
    shares = [np.isnan(values[rows]).mean() for _, values in comparison.reads]
    for k in np.argsort(shares)[::-1][:_MOST_TRIED]:
        header, values = comparison.reads[k][0].header, comparison.reads[k][1]
        if 0 < shares[k] < 0.5 and _stays_confounded(comparison, comparison.reads[k], shares[k]):
            blank = np.isnan(values) & selection.used
            message = (
                f"'{header}' bears on both treatment and outcome, so the {blank.sum():,} rows "
                "where it is unknown cannot be compared fairly, and are left out."
            )
            remedy = "Fill them in if you can."
            selection.findings.append(Finding("warning", header, message, remedy, "blank_feature"))
            selection.skip(blank, f"Left out: '{header}' is unknown.")
            comparison = replace(comparison, rows=np.flatnonzero(selection.used))
    return comparison


def _stays_confounded(comparison: Comparison, read: Read, share: float) -> bool:
    fit = comparison.linear
    blank = np.isnan(read[1][fit.rows])
    others = [other for other in comparison.reads if other is not read]
    for k, given in enumerate(fit.treatment):
        scores, whole = given * fit.outcome, given @ given + 1e-300
        weight = given[blank] @ given[blank] / whole
        shift = scores[blank].sum() / whole / max(1 - weight, 0.1)
        # A few blanks are kept unless the effect would be plainly wrong.
        errors = abs(shift) * whole / (np.linalg.norm(scores) + 1e-300)
        clear = abs(scores[blank].sum()) > _CLEAR * np.linalg.norm(scores[blank]) * (1 - weight)
        if clear and errors > (1 if share > FEW_BLANKS else _CLEAR):
            bias = replace(comparison, reads=others).linear.slopes[k] - fit.slopes[k] + shift
            if abs(shift / weight - bias) < 0.6 * abs(bias):
                return True
    return False

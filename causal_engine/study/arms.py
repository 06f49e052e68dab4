"""The treatment column as arms, with the control first."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd

from causal_engine.arrays import Bools, Floats, Ints
from causal_engine.findings import Finding, InputError, listing, written
from causal_engine.limits import refuse_above_limit
from causal_engine.options import number, spelling
from causal_engine.study.prepared import Study
from causal_engine.study.selection import Selection
from causal_engine.tables.distinct import is_not_found
from causal_engine.tables.headers import fold
from causal_engine.tables.lists import refuse_percent
from causal_engine.tables.numerals import answer
from causal_engine.tables.values import errors, label_key, labels, numbers

# Fewer rows than this say nothing about an arm's spread, so no interval could be honest.
SMALLEST_ARM = 5

_CONTROL_NAMES = frozenset(
    {"control", "control_group", "ctrl", "hold_out", "holdout", "none", "placebo", "untreated"}
)
_BLANK_NAMES = frozenset({"blank", "(blank)", "none"})
# Under such a header, a yes may mean "got nothing". It prompts a question, and decides nothing.
_WITHHELD = re.compile(
    r"h[oe]ld.?(?:out|back)|with.?h[oe]ld|[ck]ontr[oô]l|ctrl|t[eé]moin|testigo|placebo|supp?res"
    r"|e[xs]clu|ausschlu|ausgeschl|uitgesl|untreat|контрол|対照|对照|對照|コントロール|대조|ホールド"
    r"|^(?:no|not|non|nicht|kein|keine|ohne|sans|sin|senza|sem|geen|niet)[ _-](?!of[ _-])"
)
# A header of these words alone says that a yes got the offer. It spares a question, and no more.
_GIVEN = re.compile(
    r"(?:treat|offer|coupon|voucher|discount|promo|campaign|e?mail|contact|call|expos|target|remind"
    r"|interven|assign|receiv|train|program|messag)(?:e?[sd]?|ing|ment|er|tion)"
    r"|sent|sms|push|test|arm|got|is|was|has|[detwz]"
)

Arms = tuple[Ints, tuple[Hashable, ...]]


def read_arms(
    selection: Selection, column: pd.Series, control: Hashable, threshold: float | None
) -> Arms:
    """Each row's arm, and the arms' labels with the control first."""
    if threshold is not None:
        if control is not None:
            raise InputError(
                "Both control and threshold are given.",
                "Leave control out: the rows at or below the threshold are the control.",
                option="control",
            )
        refuse_percent([threshold], np.nanmax(numbers(column), initial=0.0), "threshold")
        return _split(selection, column, number("threshold", threshold))
    codes, names = labels(column)
    if _means_blank(control) and _position(names, control) is None:
        # A lookup in the list of those who were mailed gives #N/A for the rest.
        codes = np.where((codes < 0) & ~errors(column, but=is_not_found), len(names), codes)
        control = "blank" if label_key(control) is None else control
        names = (*names, control)
    has_blanks = bool((codes[selection.used] < 0).any())
    selection.skip_missing(column, codes < 0)
    codes, names = present(selection, codes, names)
    header = str(column.name)
    if len(names) == 1:
        raise InputError(
            f"'{header}' has only one value, '{names[0]}', so there is nothing to compare it with.",
            "If a blank or #N/A means no offer, set control to 'blank'."
            if has_blanks
            else "Include rows that got something else, or nothing.",
            header,
            option="control" if has_blanks else "treatment",
        )
    remedy = "For an amount, fit curves, or split it in two with the threshold option."
    refuse_above_limit("arms", len(names) - 1, remedy, header)
    first = find_control(header, names, control, has_blanks)
    order = [first, *(k for k in range(len(names)) if k != first)]
    return np.argsort(order)[codes], tuple(names[k] for k in order)


def drop_thin_arms(selection: Selection, header: str, arms: Arms, units: Ints | None) -> Arms:
    """Leave out arms too small to measure; stop if that leaves nothing to compare."""
    codes, names = arms
    members = codes[selection.used]
    if units is not None:
        members = np.unique(units[selection.used] * len(names) + members) % len(names)
    sizes = np.bincount(members, minlength=len(names))
    thin = sizes < SMALLEST_ARM
    noun = "row" if units is None else "unit"
    for k in np.flatnonzero(thin):
        seen = (
            f"The arm '{names[k]}' of '{header}' has only {sizes[k]} {noun}"
            f"{'' if sizes[k] == 1 else 's'}, too few to measure"
        )
        remedy = f"An arm needs at least {SMALLEST_ARM}. Check its spelling, or add rows."
        if k == 0 or thin[1:].all():
            raise InputError(f"{seen}.", remedy, header)
        selection.findings.append(Finding("warning", header, f"{seen}, and is left out.", remedy))
        selection.skip(codes == k, f"Left out: the arm '{names[k]}' is too small.")
    return present(selection, codes, names) if thin.any() else arms


def present(selection: Selection, codes: Ints, names: tuple[Hashable, ...]) -> Arms:
    """Renumber labels to those that rows in use have. Other rows' codes mean nothing."""
    found = np.bincount(codes[selection.used], minlength=len(names)) > 0
    renumbered = np.maximum(np.cumsum(found) - 1, 0)[codes]
    return renumbered, tuple(name for name, kept in zip(names, found, strict=True) if kept)


def _split(selection: Selection, column: pd.Series, threshold: float) -> Arms:
    amounts = numbers(column)
    selection.skip_missing(column, ~np.isfinite(amounts))
    above = amounts > threshold
    used = amounts[selection.used]
    if not used.min() <= threshold < used.max():
        raise InputError(
            f"The threshold {written(threshold)} does not split '{column.name}', which runs from "
            f"{written(used.min())} to {written(used.max())}.",
            "Choose a threshold inside that range.",
            str(column.name),
            option="threshold",
        )
    return above.astype(np.intp), (f"{threshold:.15g} or below", f"above {threshold:.15g}")


def _means_blank(control: Hashable) -> bool:
    return control is not None and (spelling(control) in _BLANK_NAMES or is_not_found(control))


def _position(names: tuple[Hashable, ...], label: Hashable) -> int | None:
    keys = [label_key(name) for name in names]
    return keys.index(label_key(label)) if label_key(label) in keys else None


def find_control(
    header: str, names: tuple[Hashable, ...], control: Hashable, has_blanks: bool
) -> int:
    """The position among `names` of the rows that got nothing."""
    if control is not None:
        position = _position(names, control)
        if position is None:
            raise InputError(
                f"The control '{control}' is not a value of '{header}'.",
                f"Choose from {listing(names)}.",
                header,
                option="control",
            )
        return position
    said = [answer(name) for name in names]
    if said in ([False, True], [True, False]):
        off = said.index(False)
        if suggests_holdout(header):
            raise _ask_about_flag(header, names[off], names[1 - off])
        return off
    named = [k for k, name in enumerate(names) if spelling(name) in _CONTROL_NAMES]
    if len(named) == 1:
        return named[0]
    raise InputError(
        f"Which value of '{header}' is the control, the rows that got nothing?",
        f"Set control to one of {listing([*names, 'blank'] if has_blanks else names)}.",
        header,
        code="control",
        option="control",
    )


def suggests_holdout(text: object) -> bool:
    """Whether a header or label may speak of those who got nothing: cause to ask, and no more."""
    return bool(_WITHHELD.search(fold(str(text))))


def refuse_likely_holdout(study: Study, arm: Ints, names: tuple[Hashable, ...], goal: str) -> None:
    """Ask about a yes that marks random rows which did clearly worse, as a holdout does.

    Values cannot tell that from a harmful offer. Where the header speaks of an offer, it is asked
    only of a small share.
    """
    flagged, words = arm == 1, set(re.findall(r"[^\W\d_]+", fold(study.treatment))) - {"flag"}
    named = bool(words) and all(map(_GIVEN.fullmatch, words))
    if [answer(name) for name in names] != [False, True]:
        return
    if named and not 0.02 < flagged.mean() < 0.35:
        return
    x = study.x[:, :20]
    if any(abs(_gap(values, flagged)) >= 4 for values in x.T):
        return
    known = np.column_stack([np.ones(len(x)), np.nan_to_num(x - np.nanmean(x, axis=0))])
    gap = _gap(study.y - known @ np.linalg.lstsq(known, study.y)[0], flagged)
    if (gap if goal == "lower" else -gap) > (3 if named else 2.3):
        raise _ask_about_flag(study.treatment, *names)


def _gap(values: Floats, flagged: Bools) -> float:
    """By how many standard errors the flagged rows are above the others."""
    known = ~np.isnan(values)
    values, signs = values[known] - values[known].mean(), flagged[known] - flagged[known].mean()
    return float(values @ signs / (values.std() * np.linalg.norm(signs) or 1.0))


def _ask_about_flag(header: str, off: Hashable, on: Hashable) -> InputError:
    return InputError(
        f"Does '{on}' in '{header}' mark the rows that were held out, or those that got the offer?",
        f"Set control to '{on}' if they were held out, or to '{off}' if they got it.",
        header,
        code="control",
        option="control",
    )

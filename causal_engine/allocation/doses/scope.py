"""What a plan's amounts are for: one store or all, and sales within the stock or all demand."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from causal_engine.arrays import Floats
from causal_engine.findings import Finding, InputError
from causal_engine.options import choose
from causal_engine.response import ResponseCurves
from causal_engine.response.keyed import name_some
from causal_engine.response.scaled import ScaledCurves
from causal_engine.response.stock import WithinStock
from causal_engine.response.today import SEVERAL


@dataclass(frozen=True, eq=False)
class Scope:
    """One period's curves as the plan takes them."""

    curves: ResponseCurves
    times: Floats  # by item: its outcomes over those of one row of the data,
    stretch: Floats  # and its doses
    findings: tuple[Finding, ...]


def read_scope(
    curves: ResponseCurves, dose_is: str, stores: str, same_spend: str, stock: str
) -> Scope:
    """A fit's curves are of one row's demand. A plan may be for a chain's sales."""
    whole = choose("stores", stores, ("average", "all")) == "all"
    same_spend = choose("same_spend", same_spend, ("auto", "shared", "each"))
    enough = choose("stock", stock, ("as_today", "enough")) == "enough"
    ones = np.ones(len(curves.items))
    if not (today := curves.today):
        return Scope(curves, ones, ones, ())
    # A spend's gain rests on its effect alone, so sales that were lost before play no part.
    if curves.stock is not None and not (enough and dose_is == "spend"):
        curves = WithinStock(curves, curves.stock, today, enough)
    rows = np.nan_to_num(today.stores, nan=1.0)
    repeats = (today.alike == 1) & (dose_is == "spend")
    findings = tuple(_per_store(rows)) if not whole else ()
    if repeats.any() and same_spend == "auto":
        question = _same_spend(f" on {name_some(curves.items, repeats)}" * (len(ones) > 1))
        if whole:
            raise InputError(
                question.message, question.remedy, code=question.code, option="same_spend"
            )
        findings += (question,)
    times = rows if whole else ones
    stretch = times / np.where(repeats & (same_spend == "shared"), rows, 1)
    stretch = stretch if dose_is == "spend" else ones
    if (times != 1).any() or (stretch != 1).any():
        curves = ScaledCurves(curves, times, stretch, curves.current, curves.baseline)
    return Scope(curves, times, stretch, findings)


def _per_store(rows: Floats) -> Iterator[Finding]:
    if rows.max() >= SEVERAL:
        yield Finding(
            "note",
            "stores",
            f"An item has up to {rows.max():,.0f} rows a period, such as one for each store. Every "
            "amount, a budget too, is for the average one.",
            "For their totals, set stores to all.",
            "average_store",
            "stores",
        )


def _same_spend(on: str) -> Finding:
    return Finding(
        "warning",
        "same_spend",
        f"In each period, every store shows the same spend{on}. Did each store spend that, "
        "or is it one sum for them all, repeated on each row?",
        "Set same_spend to each, or to shared.",
        "same_spend",
        "same_spend",
    )

"""Who takes from whom, for small changes around today."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from causal_engine.arrays import Floats
from causal_engine.findings import InputError

if TYPE_CHECKING:
    from causal_engine.response.base import ResponseCurves

SPREAD = 1.96  # standard errors to the edge of a 95% interval
_ARC = 1 / 6  # of the observed range, either side of today: about a standard deviation of doses


def cross_table(curves: "ResponseCurves") -> pd.DataFrame:
    """A row for each two items of a shelf, and for each item with itself."""
    if (shelf := curves.shelf) is None:
        raise InputError(
            "These curves say nothing of how items affect each other.",
            "That needs several items that share periods, with rivals not set to none.",
            option="rivals",
        )
    own, own_error = _own_elasticities(curves)
    count = len(own)
    item, rival = np.nonzero(shelf.group[:, None] == shelf.group)
    pair = np.searchsorted(item * count + rival, shelf.item * count + shelf.rival)
    others = item != rival
    # The fall in the item's log outcome for each unit of the rival's, and its two kinds of error.
    falls = []
    for name in ("value", "shared", "own"):
        wide = getattr(shelf.diversion, name)[item] * shelf.share[rival] * others
        close = np.bincount(pair, getattr(shelf.closeness, name), len(item))
        falls.append(
            (np.hypot(wide, close) if name == "own" else wide + close) * shelf.gross[rival]
        )
    fall, common, separate = falls
    elasticity = np.where(others, -fall * own[rival], own[item]) + 0.0
    error = np.hypot(np.hypot(common, separate) * own[rival], fall * own_error[rival])
    alone = np.hypot(own_error, shelf.slope_error * own)
    margin = SPREAD * np.where(others, error, alone[item])

    ratio = shelf.usual[item] / shelf.usual[rival]
    taken = np.bincount(rival, fall * ratio)
    unsure = np.bincount(rival, common * ratio) ** 2 + np.bincount(rival, (separate * ratio) ** 2)
    reach = SPREAD * np.sqrt(unsure)
    names = np.array(curves.items, dtype=object)
    table = pd.DataFrame(
        {
            "item": names[item],
            "rival": names[rival],
            "elasticity": elasticity,
            "low": elasticity - margin,
            "high": elasticity + margin,
            "taken": taken[item],
            "taken_low": (taken - reach)[item],
            "taken_high": (taken + reach)[item],
            "new": 1 - taken[item],
        }
    )
    tied = np.bincount(shelf.tied)[shelf.tied] > 1
    table.loc[tied[rival], "elasticity":"high"] = np.nan
    table.loc[tied[item], "taken":"new"] = np.nan
    note = "It has always moved together with others, so only their joint response is known."
    return table.assign(note=np.where(tied[rival], note, ""))


def _own_elasticities(curves: "ResponseCurves") -> tuple[Floats, Floats]:
    """Arc elasticities around today's mean dose, and their standard errors."""
    centre = curves.today.dose if curves.today else curves.current
    reach = _ARC * (curves.highest - curves.lowest)
    doses = np.clip([centre - reach, centre + reach], curves.lowest, curves.highest).T
    outcomes = curves.baseline[:, None] + curves.effect(doses)
    scale = doses.mean(axis=1) / (np.diff(doses)[:, 0] * np.maximum(outcomes.mean(axis=1), 1e-300))
    drawn = curves.draws(doses)
    error = np.nan if drawn is None else np.diff(drawn)[..., 0].std(axis=1)
    return np.diff(outcomes)[:, 0] * scale, error * abs(scale)

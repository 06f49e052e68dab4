"""What if for products that compete: the engine's `Shelf` as native formulas, in folded columns."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from causal_engine.arrays import Floats
from causal_engine.response.shelf import FAINTEST, Shelf, pair_term
from causal_templates.doses.results import DoseResults
from causal_templates.sheets.blocks import Block, Column, interpolation
from causal_templates.sheets.book import Formula
from causal_templates.sheets.page import Page

# Read off for a product's own dose. Money and gain are then straight lines in its outcome.
_OWN = ("alone", "steady", "money a unit", "other money", "gain a unit", "other gain")


def shelf_formulas(
    page: Page,
    results: DoseResults,
    shelf: Shelf,
    tried: pd.DataFrame,
    inputs: list[tuple[str, str]],
) -> list[list[str]]:
    """Each product's outcome, money and gain, in the curves' order; blank if any is untried.

    `inputs` holds each product's typed cell, and the test that it lies on its curve.
    """
    shelf = replace(shelf, usual=shelf.usual * results.plan.scope.times * results.plan.periods)
    count, points = len(inputs), _straight_lines(results, tried)
    each = len(points) // count
    stored = page.workings([Column(name, points[name]) for name in ("dose", *_OWN)])
    away = abs(
        points["dose"].to_numpy().reshape(count, each).T - results.plan.table["dose"].to_numpy()
    )
    planned = points.iloc[np.arange(count) * each + away.argmin(axis=0)]

    def read_off(at: int, name: str) -> Column:
        lines = (
            interpolation(cell, stored.part(k * each, each), 0, at)
            for k, (cell, _) in enumerate(inputs)
        )
        texts = [f"=IF({test},{line},0)" for (_, test), line in zip(inputs, lines, strict=True)]
        return Column(name, map(Formula, texts, planned[name]))

    own = page.workings(
        [
            *(read_off(at, name) for at, name in enumerate(_OWN, 1)),
            Column("tried", [Formula(f"=IF({test},1,0)", 1) for _, test in inputs]),
        ]
    )
    together = _outcomes(
        page, shelf, own, planned["alone"].to_numpy(), planned["steady"].to_numpy()
    )
    rows = []
    for k in range(count):
        outcome, (*_, unit_money, money, unit_gain, gain, _) = together.cell(k, 0), own.cells(k)
        figures = outcome, f"{unit_money}*{outcome}+{money}", f"{unit_gain}*{outcome}+{gain}"
        rows.append([f'IF(SUM({own.range(len(_OWN))})={count},{text},"")' for text in figures])
    return rows


def _straight_lines(results: DoseResults, tried: pd.DataFrame) -> pd.DataFrame:
    valuation, outcome = results.plan.valuation, tried["outcome"].to_numpy()
    place = np.repeat(np.arange(len(results.table)), len(tried) // len(results.table))
    charged = tried["charged"].to_numpy()
    rate = valuation.rate(place, charged)
    unit = charged * valuation.money_off(place) * valuation.dose_is.startswith("discount")
    unit = tried["dose"].to_numpy() if valuation.dose_is == "price" else unit
    lines = unit, tried["money"] - unit * outcome, rate, tried["gain"] - rate * outcome
    points = tried[["dose", "alone", "steady"]].astype(float)
    points[list(_OWN[2:])] = np.column_stack(lines)
    return points


def _outcomes(page: Page, shelf: Shelf, own: Block, alone: Floats, steady: Floats) -> Block:
    """The steps of `Shelf.outcomes`, a column each."""
    items, pull = range(len(alone)), shelf.attraction(alone)
    constants = {
        "shelf": shelf.group,
        "share": shelf.share,
        "usual": shelf.usual,
        "exponent": shelf.exponent,
        "diversion": shelf.diversion.value,
        "own power": shelf.exponent * shelf.immediacy,
        "gross power": shelf.exponent * shelf.gross,
        "steadied": shelf.steadied,
    }
    fixed = page.workings([Column(name, values.tolist()) for name, values in constants.items()])

    def attraction(k: int) -> str:
        _, share, usual, _, diversion, power, gross, _ = fixed.cells(k)
        ratio = f"MEDIAN({FAINTEST},{own.cell(k, 0)}/{usual},{1 / FAINTEST})"
        return f"={ratio}^{power}*(1+{share}*({ratio}^{gross}-1))^{diversion}"

    pulls = page.workings([Column("attraction", map(Formula, map(attraction, items), pull))])
    added = (f"={fixed.cell(k, 1)}*({pulls.cell(k, 0)}-1)" for k in items)
    held = (f"={fixed.cell(k, 1)}*{own.cell(k, 1)}" for k in items)
    parts = page.workings(
        [
            Column("added to the shelf", map(Formula, added, shelf.share * (pull - 1))),
            Column("held steady", map(Formula, held, shelf.share * steady)),
        ]
    )
    close = _pairs(page, shelf, fixed, pulls, pull)

    def outcome(k: int) -> str:
        group, share, _, exponent, diversion, _, _, steadied = fixed.cells(k)
        added, held = parts.cells(k)
        sums = [
            f"SUMIF({fixed.range(0)},{group},{r})"
            for r in (parts.range(0), parts.range(1), fixed.range(1))
        ]
        wide = f"{diversion}*LN((1+{sums[0]})/(1+{added}))/{exponent}"
        calm = f"{steadied}*({sums[1]}-{held})/MAX({sums[2]}-{share},1E-12)"
        return f"={own.cell(k, 0)}*EXP({calm}-{wide}{close[k]})"

    values = shelf.outcomes(alone, steady)
    return page.workings([Column("together", map(Formula, map(outcome, items), values))])


def _pairs(page: Page, shelf: Shelf, fixed: Block, pulls: Block, pull: Floats) -> list[str]:
    """For each product, the term that takes off what its close rivals do; a row a pair."""
    order = np.argsort(shelf.item, kind="stable")
    order = order[shelf.closeness.value[order] != 0]
    if not order.size:
        return [""] * len(pull)
    item, rival, closeness = shelf.item[order], shelf.rival[order], shelf.closeness.value[order]
    given = page.workings([Column("closeness", closeness.tolist())])
    texts = (
        f"={given.cell(row, 0)}*2*LN(({pulls.cell(k, 0)}+{pulls.cell(j, 0)})"
        f"/({pulls.cell(k, 0)}+1))/{fixed.cell(k, 3)}"
        for row, (k, j) in enumerate(zip(item.tolist(), rival.tolist(), strict=True))
    )
    values = closeness * pair_term(pull[item], pull[rival], shelf.exponent[item])
    terms = page.workings([Column("taken by that rival", map(Formula, texts, values))])
    starts = np.searchsorted(item, np.arange(len(pull) + 1)).tolist()
    return [
        f"-SUM({terms.part(start, end - start).range(0)})" * (end > start)
        for start, end in pairwise(starts)
    ]

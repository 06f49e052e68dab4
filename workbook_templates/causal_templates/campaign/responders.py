"""The sheets on what the offers caused, and for whom."""

from collections.abc import Hashable
from typing import Any

import pandas as pd

from causal_engine.uplift import UpliftModel
from causal_templates.sheets.blocks import Column
from causal_templates.sheets.book import Book
from causal_templates.sheets.charts import Axis, Line, band, bar_chart, fitted, line_chart
from causal_templates.sheets.page import Page
from causal_templates.wording import CHANGE, COUNT, PLAIN, SHARE

_MOST_DRIVERS = 5
_FAINTEST_DRIVER = 0.01


def effect_format(model: UpliftModel, signed: bool = True) -> str:
    """A yes/no outcome is read in percentage points."""
    if model.study.yes_no:
        return "+0.00%;-0.00%;0.00%" if signed else "0.00%"
    return PLAIN.cells(model.effects()["effect"], signed=signed)


def _ranged(table: pd.DataFrame, label: str, look: str) -> list[Column]:
    return [
        Column(label, table["effect"], look),
        Column("95% range\nfrom", table["low"], look),
        Column("95% range\nto", table["high"], look),
    ]


def write_effects(book: Book, model: UpliftModel) -> None:
    effects, outcome, look = model.effects(), model.study.outcome, effect_format(model)
    subtitle = (
        f"The change in '{outcome}' for an average customer, against '{model.control}'. "
        "What they would have done anyway is taken off."
    )
    page = Page(book, "Effects", "What each offer caused", subtitle, [24, *[13] * 7], one_page=True)
    page.gap()
    block = page.table(
        [
            Column("Offer", map(str, effects.index)),
            *_ranged(effects, "Effect", look),
            Column("Without an offer", effects["baseline"], effect_format(model, signed=False)),
            Column("Lift", effects["lift"], CHANGE),
            Column("Raw difference", effects["raw"], look),
            Column("Customers it holds for", effects["rows"], COUNT),
        ]
    )
    page.paragraph(
        "The raw difference compares plain averages. The effect also allows for the ticked "
        "features. A range that includes zero means that the offer may do nothing.",
        "help",
    )
    for arm, note in effects["note"].items():
        if note:
            page.paragraph(f"{arm}: {note}")
    chart = bar_chart(
        page,
        "The effect of each offer, with its 95% range",
        ("Offer", block.series(0)),
        fitted(
            Axis(f"Change in {outcome}", effect_format(model, signed=False)),
            [0, *effects["low"], *effects["high"]],
        ),
        {"Effect": block.series(1)},
        (effects["effect"] - effects["low"], effects["high"] - effects["effect"]),
    )
    page.charts([chart], height=318)


def write_responders(book: Book, model: UpliftModel) -> None:
    subtitle = "Every figure here is measured on customers that the model had not seen."
    page = Page(book, "Who responds", "Who responds", subtitle, [22, 22, *[14] * 5])
    tables = model.gains(), model.segments(), model.drivers()
    for arm, verdict in model.validation()["verdict"].items():
        gains, segments, drivers = (table[table["arm"] == arm] for table in tables)
        page.heading(str(arm), keep=560)
        page.paragraph(verdict)
        page.charts([_gains_chart(page, model, arm, gains)], height=278)
        page.gap()
        page.table(
            [
                Column("Segment", segments["segment"], span=3),
                Column("Share of customers", segments["share"], SHARE),
                *_ranged(segments, "Effect", effect_format(model)),
            ]
        )
        for note in filter(None, segments["note"].unique()):
            page.paragraph(note, "help")
        drivers = drivers[drivers["importance"] >= _FAINTEST_DRIVER].head(_MOST_DRIVERS)
        if len(drivers):
            page.gap()
            page.table(
                [
                    Column("What the effect depends on", drivers["feature"], span=2),
                    Column("How", drivers["pattern"], span=4),
                    Column("Importance", drivers["importance"], SHARE),
                ]
            )


def _gains_chart(page: Page, model: UpliftModel, arm: Hashable, gains: pd.DataFrame) -> Any:
    names = ("share", "gain", "gain_low", "gain_high", "random")
    block = page.workings([Column(name, [0.0, *gains[name]]) for name in names])
    share, gain, low, high, random = map(block.series, range(len(names)))
    word = "Extra" if model.goal == "raise" else "Fall in"
    return line_chart(
        page.book,
        f"{arm}: the gain from contacting the best customers first",
        Axis("Share of customers contacted", SHARE, 0, 1),
        Axis(f"{word} {model.study.outcome}", PLAIN.cells(gains["gain"], digits=2)),
        [
            Line("Best first", share, gain, "estimate"),
            *band(share, low, high),
            Line("At random", share, random, "reference"),
        ],
    )


def write_evidence(page: Page, model: UpliftModel) -> None:
    """On the Checks sheet: attempts to explain the effect away, and how alike the groups were."""
    robustness, balance = model.robustness(), model.balance()
    page.heading("Could it be something else?")
    page.table(
        [
            Column("Offer", map(str, robustness["arm"]), span=2),
            Column("Test", robustness["check"], span=2),
            Column("Result", robustness["verdict"], span=4),
        ]
    )
    balance = balance[balance["before"].notna()]
    if len(balance):
        page.heading("Were the groups alike?", keep=140)
        page.paragraph(
            f"The gap between each offer's customers and '{model.control}', in standard "
            "deviations. Under 0.10 is close.",
            "help",
        )
        page.table(
            [
                Column("Offer", map(str, balance["arm"]), span=2),
                Column("Feature", balance["feature"], span=2),
                Column("Gap", balance["before"].abs(), "0.00"),
                Column("After weighting", balance["after"].abs(), "0.00"),
                Column("Result", balance["note"], span=2),
            ]
        )

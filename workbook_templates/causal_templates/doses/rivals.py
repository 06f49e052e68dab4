"""The Rivals sheet: who takes from whom, and how much of each product's extra is really new."""

import numpy as np
import pandas as pd

from causal_templates.doses.results import DoseResults
from causal_templates.sheets.blocks import Column, name_width
from causal_templates.sheets.book import Book
from causal_templates.sheets.page import Page
from causal_templates.wording import counted

_MAPPED = 12  # products: more do not fit across a page
_LOSES, _GAINS = "#F4C7A1", "#9DC3E6"
_SHARE, _ELASTICITY = "0%", "+0.00;-0.00;0.00"


def write_rivals(book: Book, results: DoseResults) -> None:
    """Nothing where products do not compete."""
    if not results.shelf:
        return
    table, effects, settings = results.table, results.cross_effects, results.settings
    mapped = table.nlargest(_MAPPED, "current_outcome")
    mapped = table[table.index.isin(mapped.index)]
    subtitle = (
        f"When a change of '{settings.dose}' brings a product more '{settings.outcome}', some of "
        "that comes from your other products. The plan and What if allow for it."
    )
    widths = [name_width(table["name"], 20), *[12.0] * max(len(mapped), 6)]
    page = Page(book, "Rivals", "Who takes from whom", subtitle, widths, landscape=len(mapped) > 7)
    page.heading(f"1% on a column's '{settings.dose}' changes a row's '{settings.outcome}' by (%)")
    if results.dose_unit != results.money:
        page.paragraph("1% is a hundredth of the discount, not a point: 20% to 20.2%.", "subtitle")
    if len(table) > len(mapped):
        page.paragraph(f"The {counted(len(mapped), 'largest product')}.", "subtitle")
    _heat_map(page, effects, mapped)
    page.heading(
        "How much of each product's extra is really new?", keep=60 + 24 * min(len(table), _MAPPED)
    )
    own = effects[effects["item"] == effects["rival"]].set_index("item").loc[table.index]
    page.table(
        [
            Column("Product", table["name"]),
            Column("Taken from the others", own["taken"], _SHARE),
            Column("Really new", own["new"], _SHARE),
            Column("95% range\nfrom", 1 - own["taken_high"], _SHARE),
            Column("95% range\nto", 1 - own["taken_low"], _SHARE),
            Column("Takes most from", _main_rivals(effects, table), span=2),
        ]
    )


def _heat_map(page: Page, effects: pd.DataFrame, mapped: pd.DataFrame) -> None:
    shown = effects[effects["item"].isin(mapped.index) & effects["rival"].isin(mapped.index)]
    shown = shown.assign(margin=shown["high"] - shown["elasticity"])
    size, margin = (
        shown.pivot(index="item", columns="rival", values=name).loc[mapped.index, mapped.index]
        for name in ("elasticity", "margin")
    )

    def write(values: pd.DataFrame, look: str) -> list[int]:
        columns = map(Column, mapped["name"], values.to_numpy().T, [look] * len(mapped))
        block = page.table([Column("Product", mapped["name"]), *columns])
        return [block.top, 1, block.top + block.rows - 1, block.rows]

    cells = write(size, _ELASTICITY)
    # The scale ends at the largest cross effect, so that own effects do not wash the others out.
    others = size.to_numpy()[~np.eye(len(size), dtype=bool)]
    reach = float(np.nanmax(abs(others), initial=0.01))
    ends = {"min": (-1.5 * reach, _LOSES), "mid": (0, "#FFFFFF"), "max": (reach, _GAINS)}
    scale: dict[str, object] = {"type": "3_color_scale"}
    for end, (value, colour) in ends.items():
        scale |= {f"{end}_type": "num", f"{end}_value": value, f"{end}_color": colour}
    page.sheet.conditional_format(*cells, scale)
    page.heading("Give or take (95% range)", keep=60 + 24 * len(mapped))
    write(margin, '"±"0.00')


def _main_rivals(effects: pd.DataFrame, table: pd.DataFrame) -> list[str]:
    """For each product, the one that clearly loses most when it gains."""
    own = effects[effects["item"] == effects["rival"]].set_index("item")["elasticity"]
    clear = effects[(effects["item"] != effects["rival"]) & (effects["low"] * effects["high"] > 0)]
    lost = -clear["elasticity"] * np.sign(clear["rival"].map(own))
    lost *= clear["item"].map(table["current_outcome"])
    most = clear.assign(lost=lost)[lost > 0].sort_values("lost").groupby("rival")["item"].last()
    return list(most.map(table["name"]).reindex(table.index).fillna(""))

"""The self-test's formulas and the tables that they read."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from causal_templates.samples import sample

# More than 65,535, which some routes between VBA and the sheet cannot carry.
LONG = 70_000


@dataclass(frozen=True)
class Trial:
    """A formula. `tables` names a sheet of `tables()` for each argument that is a range."""

    function: str
    tables: Mapping[str, str]
    values: Mapping[str, str | float]


_CAMPAIGN = {"data": "Customers"}
_STUDY = {
    "outcome": "Sales",
    "treatment": "Offer",
    "features": "Região, Orders",
    "control": "No offer",
}
_WEEKLY = {"outcome": "Orders", "dose": "Advertising", "features": "Week, Temperature"}

TRIALS = (
    Trial("CAUSAL_CHECK", _CAMPAIGN, _STUDY),
    Trial("CAUSAL_EFFECT", _CAMPAIGN, _STUDY),
    Trial("CAUSAL_UPLIFT", _CAMPAIGN, _STUDY),
    Trial("CAUSAL_REPORT", _CAMPAIGN, {**_STUDY, "view": "balance"}),
    Trial("CAUSAL_CURVES", {"data": "Weeks"}, {**_WEEKLY, "by": "Product"}),
    Trial("CAUSAL_RESPONSE", {"curves": "Channels"}, {"item": "Télé", "dose": 150.0}),
    Trial("CAUSAL_ALLOCATE", {"curves": "Channels"}, {"budget": 500.0}),
    Trial("CAUSAL_ASSIGN", {"gains": "Gains"}, {"costs": 1.0, "budget": 2.0}),
    Trial("CAUSAL_ADJUST", {"graph": "Arrows"}, {"treatment": "Price", "outcome": "Sales"}),
    Trial("CAUSAL_HOLDOUT", {"ids": "IDs"}, {"share": 0.1}),
)


def tables() -> dict[str, list[list[Any]]]:
    """Rows by sheet name, with blanks, dates and letters from outside any one code page."""
    campaign = sample("campaign")
    people = campaign.tables["data"].head(900)
    customers = pd.DataFrame(
        {
            "Sales": people["Sales"],
            "Offer": people["Offer"].replace("Voucher", "Kupon zniżkowy"),
            "Região": [("Łódź", "東京", "Αθήνα")[row % 3] for row in range(len(people))],
            "Orders": [None if row % 50 == 7 else row * 7 % 11 for row in range(len(people))],
        }
    )
    return {
        "Customers": rows(customers),
        "Weeks": rows(sample("budget").tables["data"]),
        "Channels": [
            ["item", "shape", "alpha", "lambda", "max"],
            ["Télé", "michaelis_menten", 900.0, 300.0, 1000.0],
            ["Радио", "michaelis_menten", 400.0, 80.0, None],
        ],
        "Gains": [["Coupon", "Crème"], [3.0, 1.5], [0.5, 2.5], [-1.0, 0.2], [1.8, 1.2]],
        "Arrows": [["cause", "effect"], ["Été", "Price"], ["Été", "Sales"], ["Price", "Sales"]],
        "IDs": [["id"], *([float(number)] for number in range(1, LONG + 1))],
    }


def rows(frame: pd.DataFrame) -> list[list[Any]]:
    cells = frame.astype(object).where(frame.notna(), None)
    return [list(frame.columns), *cells.to_numpy().tolist()]

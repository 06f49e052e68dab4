"""The simulated data that each template opens with, and the Setup that goes with it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from causal_templates.setup import Kind


@dataclass(frozen=True, eq=False)
class Sample:
    """Setup's values, and the table on each input sheet, both by field."""

    values: Mapping[str, object]
    tables: Mapping[str, pd.DataFrame]


def sample(kind: Kind) -> Sample:
    """The same data on every call."""
    # RandomState, unlike Generator, promises the same numbers in every release of NumPy.
    random = np.random.RandomState(2024)
    return {"campaign": _campaign, "budget": _budget, "pricing": _pricing}[kind](random)


def _campaign(random: np.random.RandomState) -> Sample:
    """A randomised test. Vouchers wake lapsed customers; free delivery suits rural web buyers."""
    count = 3000
    months = 1 + random.binomial(17, random.beta(1.2, 1.8, count))
    orders = 1 + random.poisson(5 * np.exp(-months / 8))
    channel = random.choice(["Web", "Shop", "App"], count, p=[0.5, 0.3, 0.2])
    area = random.choice(["City", "Town", "Rural"], count, p=[0.4, 0.35, 0.25])
    offer = random.choice(["No offer", "Voucher", "Free delivery"], count)
    usual = 14 + 5 * orders + 6 * (channel == "App")
    voucher = 3 + 24 / (1 + np.exp(9 - months))
    delivery = (channel != "Shop") * (4 + 20 * (area == "Rural"))
    mean = usual + voucher * (offer == "Voucher") + delivery * (offer == "Free delivery")
    data = pd.DataFrame(
        {
            "Customer": [f"C{number}" for number in range(10001, 10001 + count)],
            "Months since last order": months,
            "Orders last year": orders,
            "Channel": channel,
            "Area": area,
            "Offer": offer,
            "Sales": (random.gamma(5, 0.2, count) * mean).round(2),
        }
    )
    values = {
        "outcome": "Sales",
        "treatment": "Offer",
        "control": "No offer",
        "id": "Customer",
        "features": list(data.columns[1:5]),
        "randomised": True,
        "value": 0.4,
        "budget": 4000,
        "currency": "£",
    }
    offers = pd.DataFrame({"offer": ["Voucher", "Free delivery"], "cost": [4.0, 3.0]})
    return Sample(values, {"data": data, "offers": offers})


def _weeks(random: np.random.RandomState, count: int) -> tuple[pd.DataFrame, pd.Series]:
    """Weeks with their weather and holidays, and how busy each is (about -1 to 1)."""
    week = pd.date_range("2022-01-03", periods=count, freq="7D")
    season = -np.cos(2 * np.pi * (week.day_of_year.to_numpy() - 20) / 365)
    warmth = (11 + 7 * season + random.normal(0, 2, count)).round()
    holiday = np.isin(week.isocalendar().week, [1, 15, 22, 35, 51, 52])
    frame = pd.DataFrame(
        {"Week": week, "Temperature": warmth, "Holiday": np.where(holiday, "Yes", "No")}
    )
    return frame, pd.Series((warmth - 11) / 10 + 0.5 * holiday)


def _budget(random: np.random.RandomState) -> Sample:
    """Advertising that rises in busy weeks, so that the raw figures overstate its effect."""
    # Orders without advertising, the most that it can add, the spend that adds half, usual spend.
    products = {
        "Barbecues": (260, 520, 2600, 1900),
        "Furniture": (420, 170, 900, 3400),
        "Plants": (610, 430, 1400, 2100),
        "Tools": (330, 110, 1500, 1800),
    }
    weeks, busy = _weeks(random, 156)
    parts = []
    for product, (base, most, half, usual) in products.items():
        spend = (usual * np.exp(0.15 * busy) * random.uniform(0.15, 1.8, len(busy))).round(-1)
        orders = base * (1 + 0.2 * busy) + most * spend / (half + spend)
        orders += random.normal(0, 14, len(busy))
        parts.append(weeks.assign(Product=product, Advertising=spend, Orders=orders.round()))
    values = {
        "outcome": "Orders",
        "dose": "Advertising",
        "by": "Product",
        "features": ["Temperature", "Holiday"],
        "period": "week",
        "value": 45,
        "currency": "£",
    }
    return Sample(values, {"data": pd.concat(parts, ignore_index=True)})


def _pricing(random: np.random.RandomState) -> Sample:
    """Prices that rise with the weather and fall with displays, both of which also move sales."""
    # Units at the usual price, that price, the elasticity and the cost of a unit.
    products = {
        "Cold brew": (900, 3.0, -1.9, 1.75),
        "Lemonade": (2400, 2.2, -3.1, 1.25),
        "Orange juice": (1700, 2.6, -2.4, 1.5),
        "Smoothie": (1100, 3.1, -2.2, 2.0),
    }
    weeks, busy = _weeks(random, 156)
    parts = []
    for product, (units, usual, elasticity, _) in products.items():
        display = random.uniform(size=len(busy)) < 0.2
        change = 0.05 * busy - 0.08 * display + random.uniform(-0.24, 0.26, len(busy))
        price = (usual * np.exp(change)).round(1)
        sold = units * (price / usual) ** elasticity * np.exp(0.25 * busy + 0.3 * display)
        sold *= np.exp(random.normal(0, 0.07, len(busy)))
        shown = np.where(display, "Yes", "No")
        parts.append(weeks.assign(Display=shown, Product=product, Price=price, Units=sold.round()))
    values = {
        "outcome": "Units",
        "dose": "Price",
        "by": "Product",
        "features": ["Temperature", "Holiday", "Display"],
        "period": "week",
        "step": 0.05,
        "currency": "£",
    }
    costs = [cost for *_, cost in products.values()]
    limits = pd.DataFrame({"item": list(products), "unit_cost": costs})
    return Sample(values, {"data": pd.concat(parts, ignore_index=True), "limits": limits})

"""Stores and periods that are written as numbers are adjusted for as what they stand for."""

import numpy as np
import pandas as pd
import pytest

import causal_engine as ce


def elasticity(data, feature):
    curves = ce.fit_curves(data, outcome="units", dose="price", features=[feature])
    return curves.parameters().loc["all", "elasticity"]


def test_numbered_stores_do_not_confound_a_price():
    random, store = np.random.default_rng(1), np.repeat(np.arange(200), 26)
    wealth = random.normal(size=200)[store]
    price = np.round(4 * np.exp(0.1 * wealth + random.uniform(-0.1, 0.1, len(store))), 2)
    units = random.poisson(30 * (price / 4) ** -2 * np.exp(0.5 * wealth))
    data = pd.DataFrame({"Store": 101 + store, "price": price, "units": units})
    assert elasticity(data, "Store") == pytest.approx(-2, abs=0.15)


def test_numbered_stores_do_not_confound_an_offer():
    random, store = np.random.default_rng(1), np.repeat(np.arange(100), 40)
    wealth = random.uniform(-1, 1, 100)[store]
    offer = random.random(len(store)) < 0.5 + 0.3 * wealth
    spend = 3 * wealth + 2 * offer + random.normal(size=len(store))
    data = pd.DataFrame({"Store": 101 + store, "offer": offer, "spend": spend})
    model = ce.fit_uplift(data, outcome="spend", treatment="offer", features=["Store"])
    assert model.effects()["effect"].iloc[0] == pytest.approx(2, abs=0.12)

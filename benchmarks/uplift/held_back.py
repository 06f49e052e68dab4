"""Simulations on which no setting of the method was chosen."""

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

from benchmarks.uplift.simulations import Simulation, World, accounts


def key_accounts(rng, rows):
    x = accounts(rng, rows)
    key = x.seats * x.fee > 260
    base = 20 + 9 * key + 0.05 * x.months - x.tickets
    return World(x, base, 2 + 0.1 * (x.logins - 13).clip(-10, 20), 0.25 + 0.45 * key, 6.0)


def usage_bands(rng, rows):
    x = accounts(rng, rows)
    band = np.digitize(x.logins / x.seats, [1, 3])
    index = 0.2 - 0.9 * band + 0.2 * x.tickets - 0.01 * x.months
    effect = expit(index - 0.8 * (x.months < 24)) - expit(index)
    return World(x, expit(index), effect, 0.7 - 0.22 * band, "yes/no")


def territories(rng, rows):
    x = accounts(rng, rows)
    managed = np.where(x.country.isin(list("ABCD")), x.seats > 4, x.fee * x.margin > 14)
    base = 6 + 3 * managed + np.sqrt(x.logins)
    return World(x, base, 1.2 - 0.02 * x.months + managed, 0.2 + 0.45 * managed, 3.0)


def risk_ladder(rng, rows):
    x = accounts(rng, rows)
    risk = np.where(x.tickets > 2, 2, np.where((x.logins < 7) | (x.months % 12 == 0), 1, 0))
    index = -1.8 + 0.8 * risk - 0.015 * x.fee + 0.4 * (x.plan == "basic")
    effect = expit(index - 0.3 - 0.3 * risk) - expit(index)
    return World(x, expit(index), effect, 0.1 + 0.3 * risk, "yes/no")


def rare_visits(rng, rows):
    x = accounts(rng, rows)
    worth = np.log(x.seats * x.fee / 150)
    base = 40 + 18 * worth + 6 * worth.clip(lower=0) ** 2
    return World(x, base, 8 + 20 * x.margin, expit(-3.8 + 1.1 * worth), 10 + 0.2 * base.clip(0))


def delivery_zone(rng, rows):
    x = pd.DataFrame(rng.normal(size=(rows, 7))).add_prefix("x")
    inside = np.abs(x.x0 - 0.3) + np.abs(x.x1) < 1.3
    base = 1.5 * inside + np.tanh(x.x2 + x.x3)
    return World(x, base, 0.5 + 0.4 * x.x2 * (x.x4 > 0), 0.3 + 0.4 * inside, 1.2)


def renewal_season(rng, rows):
    x = accounts(rng, rows)
    due = np.cos(2 * np.pi * x.months / 12).clip(0) ** 2
    base = np.exp(0.3 + 0.8 * due + 0.2 * np.log(x.seats))
    return World(x, base, base * 0.6 * x.margin, 0.25 + 0.5 * due, "count")


def best_of_three(rng, rows):
    x = pd.DataFrame(rng.random((rows, 9))).add_prefix("x")
    best = x[["x0", "x1", "x2"]].max(axis=1)
    effect = 2 * np.minimum(x.x3, x.x4) + best
    return World(x, 5 * best + x.x5**2, effect, 0.1 + 0.75 * best**3, 0.8)


def large_orders(rng, rows):
    x = accounts(rng, rows)
    base = 3 * np.sqrt(x.seats * x.fee) * (1 + 0.3 * x.country.isin(list("ABC")))
    lift = 0.4 * expit((x.logins - 12) / 4) - 0.1 * (x.plan == "pro")
    return World(x, base, base * lift, expit(0.5 * np.log(x.seats / 6)), "revenue")


def survey_scores(rng, rows):
    moods = rng.normal(size=(rows, 2))
    answers = np.ceil(5 * ndtr(0.8 * np.repeat(moods, 7, axis=1) + rng.normal(0, 0.6, (rows, 14))))
    x = pd.DataFrame(answers).add_prefix("q")
    glad, busy = x.iloc[:, :7].mean(axis=1) - 3, x.iloc[:, 7:].mean(axis=1) - 3
    return World(x, glad + 0.4 * glad**2, 0.5 + 0.4 * busy, expit(0.7 * glad - 0.3 * busy), 1.5)


HELD_BACK = (
    Simulation(key_accounts, 5_000),
    Simulation(usage_bands, 20_000),
    Simulation(territories, 6_000),
    Simulation(risk_ladder, 12_000),
    Simulation(rare_visits, 9_000),
    Simulation(delivery_zone, 7_000),
    Simulation(renewal_season, 10_000),
    Simulation(best_of_three, 2_000),
    Simulation(large_orders, 40_000),
    Simulation(survey_scores, 900),
)

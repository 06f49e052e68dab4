"""Small simulated histories, and ways to compare a fit with their truth."""

import numpy as np
import pandas as pd

import causal_engine as ce


def saturating(dose):
    return 3 * dose / (30 + dose)


def history(rows=2_000, curve=saturating, noise=0.3, seed=0):
    """Doses from 0 to 100 that rise with the season, which raises orders too."""
    random = np.random.default_rng(seed)
    season, traffic = random.random((2, rows))
    dose = 40 * season + 60 * random.random(rows)
    orders = 4 * season + np.sin(5 * traffic) + curve(dose) + random.normal(0, noise, rows)
    return pd.DataFrame({"season": season, "traffic": traffic, "dose": dose, "orders": orders})


def catalogue(**histories):
    return pd.concat([rows.assign(product=name) for name, rows in histories.items()])


def fit(data, **options):
    usual = {"outcome": "orders", "dose": "dose", "features": ["season", "traffic"]}
    return ce.fit_curves(data, **usual | options)


def worst_error(curves, curve, item=None, doses=(20, 35, 50, 65, 80)):
    """The largest error in the change from the first of `doses` to another."""
    errors = curves.response(doses, item)["effect"].to_numpy() - curve(np.array(doses, float))
    return np.abs(errors - errors[0]).max()


def said(curves, words):
    """The findings whose text holds `words`."""
    return [finding for finding in curves.findings if words in str(finding)]

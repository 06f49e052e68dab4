"""Budget problems, and other ways to solve them. None of this uses the engine."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, linprog, milp, minimize

KINDS = ("concave", "S-shaped", "mixed", "look-alike")


@dataclass(frozen=True)
class Case:
    """Hill curves, a budget, and perhaps a cap on each group's spend."""

    alpha: np.ndarray
    half: np.ndarray
    hill: np.ndarray
    budget: float
    group: np.ndarray | None = None
    caps: np.ndarray | None = None

    def curves(self):
        columns = {"alpha": self.alpha, "lambda": self.half, "hill": self.hill}
        shape = np.where(self.hill == 1, "michaelis_menten", "hill")
        return pd.DataFrame({"item": self.names(), "shape": shape} | columns)

    def names(self):
        return [f"item {number}" for number in range(len(self.alpha))]

    def limits(self):
        if self.group is None:
            return None
        columns = {"item": self.names(), "group": self.group, "group_max": self.caps[self.group]}
        return pd.DataFrame(columns)

    def effects(self, doses):
        """For a dose an item, or a row of them for each of several plans."""
        power = (np.maximum(doses, 0) / self.half) ** self.hill
        return self.alpha * power / (1 + power)

    def slopes(self, doses):
        doses = np.maximum(doses, 1e-12 * self.half)
        effects = self.effects(doses)
        return self.hill * effects * (1 - effects / self.alpha) / doses

    def rows(self):
        """The limits on spend, as a matrix and its right-hand side."""
        if self.group is None:
            return np.ones((1, len(self.alpha))), np.array([self.budget])
        members = np.arange(len(self.caps))[:, None] == self.group
        return np.vstack([np.ones(len(self.alpha)), members]), np.append(self.budget, self.caps)

    def worth(self, doses):
        """A plan's value, once any overspend has been taken back."""
        matrix, limits = self.rows()
        return self.effects(doses / max((matrix @ doses / limits).max(), 1)).sum()


def make_case(kind, items, budget, rng, groups=0):
    spread = 0.02 if kind == "look-alike" else 0.6
    alpha, half = rng.lognormal(0, spread, (2, items))
    hill = {
        "concave": np.ones(items),
        "S-shaped": rng.uniform(1.5, 5, items),
        "mixed": rng.choice([0.6, 1, 2, 4], items),
        "look-alike": np.full(items, 3.0),
    }[kind]
    half *= budget / half.sum() / rng.uniform(0.1, 1.5)
    if not groups:
        return Case(alpha, half, hill, budget)
    caps = budget / groups * rng.uniform(0.5, 1.8, groups)
    return Case(alpha, half, hill, budget, np.arange(items) % groups, caps)


def slsqp(case, rescaled, start=None):
    """From an equal split. Rescaled, an average item's dose and effect are both near 1."""
    count = len(case.alpha)
    unit = case.budget / count if rescaled else 1.0
    matrix, limits = case.rows()
    start = np.full(count, case.budget / count) if start is None else start
    found = minimize(
        lambda x: -case.effects(x * unit).sum(),
        start / unit,
        jac=(lambda x: -case.slopes(x * unit) * unit) if rescaled else None,
        method="SLSQP",
        bounds=Bounds(0, case.budget / unit),
        constraints={
            "type": "ineq",
            "fun": lambda x: limits / unit - matrix @ x,
            "jac": lambda x: -matrix,
        },
        options={"maxiter": 500},
    )
    return np.maximum(found.x * unit, 0)


def by_units(case, units=600):
    """The best plan in whole units of budget, by dynamic programming, group by group."""
    doses = np.linspace(0, case.budget, units + 1)
    effects = case.effects(doses[:, None]).T
    if case.group is None:
        return doses[_share_out(effects)[1](units)]
    members = [np.flatnonzero(case.group == group) for group in range(len(case.caps))]
    inner = [_share_out(effects[items]) for items in members]
    capped = [
        np.where(doses <= cap, best, -np.inf)
        for (best, _), cap in zip(inner, case.caps, strict=True)
    ]
    plan = np.zeros(len(effects))
    for items, (_, unwind), given in zip(members, inner, _share_out(capped)[1](units), strict=True):
        plan[items] = doses[unwind(given)]
    return plan


def _share_out(effects):
    """The best value for each number of units, and a way to get the shares behind it."""
    size = len(effects[0])
    left = np.arange(size)[:, None] - np.arange(size)
    best, picks = np.zeros(size), []
    for row in effects:
        options = np.where(left >= 0, best[left] + row, -np.inf)
        picks.append(options.argmax(axis=1))
        best = options.max(axis=1)

    def unwind(units):
        shares = []
        for pick in reversed(picks):
            shares.append(pick[units])
            units -= pick[units]
        return shares[::-1]

    return best, unwind


def by_price(case):
    """Each item takes the dose that pays best at one price of money; no groups."""
    doses = case.half * np.append(0, np.geomspace(1e-4, 1e2, 1500))[:, None]
    effects, everyone = case.effects(doses), np.arange(len(case.alpha))
    low, high = np.log(case.alpha.sum() / case.budget) + np.array([-20, 20])
    for _ in range(40):
        middle = (low + high) / 2
        plan = doses[(effects - np.exp(middle) * doses).argmax(axis=0), everyone]
        low, high = (middle, high) if plan.sum() > case.budget else (low, middle)
    plan = doses[(effects - np.exp(high) * doses).argmax(axis=0), everyone]
    return plan * case.budget / max(plan.sum(), 1e-300)


def make_offers(rows, rng, own_costs):
    """Uplifts and costs of three offers, and a budget for about a fifth of the customers."""
    gains = rng.normal(1.5, 1.5, (rows, 3)) * [1, 1.6, 2.4] + rng.normal(0, 1, (rows, 1))
    costs = np.array([1, 2, 3.5]) * (rng.uniform(0.5, 1.5, (rows, 3)) if own_costs else 1)
    return pd.DataFrame(gains, columns=["E-mail", "Coupon", "Call"]), costs, 0.3 * rows


def offer_rows(profits, costs, budget, caps=None):
    """One offer a customer, the budget and any caps, as a matrix and its right-hand side."""
    rows, offers = profits.shape
    parts = [
        sparse.kron(sparse.eye(rows), np.ones((1, offers))),
        sparse.csr_array(np.broadcast_to(costs, profits.shape).reshape(1, -1).astype(float)),
    ]
    limits = [np.ones(rows), [budget]]
    if caps is not None:
        parts.append(sparse.kron(np.ones((1, rows)), sparse.eye(offers)))
        limits.append(caps)
    return sparse.vstack(parts).tocsr(), np.concatenate(limits)


def offers_bound(profits, costs, budget, caps=None):
    """The linear programme's optimum, by SciPy's interior-point method."""
    matrix, limits = offer_rows(profits, costs, budget, caps)
    return -linprog(-profits.ravel(), A_ub=matrix, b_ub=limits, method="highs-ipm").fun


def offers_optimum(profits, costs, budget, caps=None):
    """The best whole assignment, by `milp` on the full problem."""
    matrix, limits = offer_rows(profits, costs, budget, caps)
    found = milp(
        -profits.ravel(),
        constraints=LinearConstraint(matrix, ub=limits),
        integrality=1,
        bounds=Bounds(0, 1),
        options={"mip_rel_gap": 0},
    )
    return profits.ravel() @ np.rint(found.x)

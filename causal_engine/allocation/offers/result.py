"""A plan by customer, with the figures that are worked out when asked for."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from causal_engine.allocation.offers.campaign import NOBODY, Mailing
from causal_engine.allocation.offers.judging import Judge
from causal_engine.allocation.offers.table import plan_table, remarks
from causal_engine.allocation.plan import Plan, Total, unproven
from causal_engine.arrays import Bools
from causal_engine.findings import Finding

_FRONTIER_TOLERANCE = 5e-4
HELD_OUT = "On held-out rows, against contacting nobody."
AS_GIVEN = "As the gains predict. A held-out value needs a fitted model, or its score: columns."


@dataclass(frozen=True, eq=False)
class OfferPlan(Plan):
    """At most one offer for each customer. `table` is indexed as the gains."""

    _judge: Judge = field(repr=False)
    _mailing: Mailing = field(repr=False)
    _excluded: Bools = field(repr=False)

    @cached_property
    def table(self) -> pd.DataFrame:
        return plan_table(self._judge.campaign, self._mailing, self._excluded)

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        return (
            *self._judge.verdicts(self._mailing, self.budget),
            *remarks(self._judge.campaign, self._mailing, self._excluded, self.budget),
            *unproven(self.gap),
        )

    def totals(self) -> pd.DataFrame:
        judge, mailing = self._judge, self._mailing
        offers, chances = judge.campaign.gains.offers, judge.chances(mailing)
        counts = np.bincount(mailing.offer[mailing.offer != NOBODY], minlength=len(offers))
        value = judge.value("value", chances)
        promise = "What the gains predict; the plan was chosen on them, so it tends to flatter."
        returned = mailing.price and mailing.price + judge.campaign.net_of_cost
        return self._totals(
            [
                Total("contacted", counts.sum()),
                *(Total(f"contacted: {offer}", n) for offer, n in zip(offers, counts, strict=True)),
                judge.outcome(chances),
                value._replace(note=AS_GIVEN if np.isnan(value.low) else HELD_OUT),
                Total("predicted value", mailing.predicted, note=promise),
                *judge.rivals(chances),
                Total("marginal return", returned, note="Predicted, for one more unit of budget."),
            ]
        )

    def frontier(self, count: int = 21) -> pd.DataFrame:
        judge, campaign = self._judge, self._judge.campaign
        own = self.spend if np.isnan(self.budget) else self.budget
        rows: list[tuple[float, ...]] = []
        mailing = None
        for budget in self._budgets(0, campaign.best(np.inf).spend, count).tolist():
            found = self._mailing if budget == own else campaign.best(budget, _FRONTIER_TOLERANCE)
            if mailing is None or budget == own or found.predicted >= mailing.predicted:
                mailing = found
            _, value, low, high, _ = judge.value("", judge.chances(mailing))
            contacted = int(np.count_nonzero(mailing.offer != NOBODY))
            rows.append(
                (budget, mailing.spend, contacted, value, low, high, mailing.predicted, found.gap)
            )
        headers = ["budget", "spend", "contacted", "value", "low", "high", "predicted", "gap"]
        return pd.DataFrame(rows, columns=headers)

"""A joint plan's figures: exactly for whole plans, and to first order for each single change."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
import scipy  # its parts load on first use, which most plans never come to

from causal_engine.allocation.doses.problem import Problem
from causal_engine.allocation.shelf.rules import Rule
from causal_engine.arrays import Bools, Floats, Ints
from causal_engine.response.shelf import Shelf

TOLERANCE = 1e-7  # of a rule's size, by which it may be missed


@dataclass(frozen=True, eq=False)
class Options:
    """Doses for rows of a problem, with what each would give if its rivals stayed as they were."""

    row: Ints
    item: Ints
    dose: Floats
    charged: Floats
    alone: Floats  # the outcome
    steady: Floats

    @classmethod
    def of(cls, problem: Problem, row: Ints, dose: Floats) -> "Options":
        """`problem` has a row for each schedule that an item may have."""
        item, (charged, effect) = problem.item[row], problem.realised(row, dose)
        alone = np.nan_to_num(problem.curves.baseline)[item] + effect
        return cls(row, item, dose, charged, alone, problem.steadiness(row, dose))

    def __getitem__(self, chosen: Ints | Bools) -> "Options":
        return Options(*(values[chosen] for values in vars(self).values()))

    def __add__(self, other: "Options") -> "Options":
        return Options(*map(np.append, vars(self).values(), vars(other).values()))


@dataclass(frozen=True, eq=False)
class Judge:
    """The objective and the rules. A plan is an option for each item, on the arrays' last axis."""

    problem: Problem
    shelf: Shelf
    rules: tuple[Rule, ...]
    cheapest: bool = False  # the objective is the least spend, and not the most value

    @cached_property
    def limits(self) -> Floats:
        """The least and the most of each rule, as shares of its size."""
        ends = [(rule.least / rule.size, rule.most / rule.size) for rule in self.rules]
        return np.array(ends).reshape(-1, 2).T

    def figures(self, plan: Options, outcome: Floats | None = None) -> dict[str, Floats]:
        """Each item's dose, outcome, spend and value."""
        if outcome is None:
            outcome = self.shelf.outcomes(plan.alone, plan.steady)
        valuation = self.problem.valuation
        effect = outcome - np.nan_to_num(self.problem.curves.baseline)[plan.item]
        return {
            "dose": plan.dose,
            "outcome": outcome,
            "spend": valuation.spend(plan.item, plan.charged, effect),
            "value": valuation.value(plan.item, plan.charged, effect),
        }

    def score(self, plan: Options) -> tuple[Floats, Floats]:
        """The objective, and each rule's sum as a share of its size."""
        figures = self.figures(plan)
        sums = sum(figures[of] @ weights.T for of, weights in self._weights.items())
        aim = -figures["spend"] if self.cheapest else figures["value"]
        return aim.sum(axis=-1), np.asarray(sums)

    def missed(self, sums: Floats) -> Floats:
        """By how much the rules are broken, in all."""
        misses = np.maximum(self.limits[0] - sums, sums - self.limits[1])
        return np.asarray(np.sum(misses * (misses > TOLERANCE), axis=-1))

    def if_one_moves(
        self, plan: Options, options: Options, figure: str, weights: Floats | float = 1.0
    ) -> tuple[dict[str, Floats], Floats]:
        """If each option is the only change: its item's figures, and the change in its rivals'."""
        now = self.figures(plan)
        rate = weights * (self.figures(plan, now["outcome"] + 1)[figure] - now[figure])
        change = options.item, options.alone, options.steady
        moved = self.shelf.if_one_moves(plan.alone, plan.steady, rate, *change)
        return self.figures(options, moved[0]), moved[1]

    def changes(self, plan: Options, options: Options) -> tuple[Floats, "scipy.sparse.csr_array"]:
        """What each option adds to the objective and to each rule's sum, as the only change."""
        now, item = self.figures(plan), options.item
        aim, sign = ("spend", -1) if self.cheapest else ("value", 1)
        own, others = self.if_one_moves(plan, options, aim)
        own = {of: new - now[of][item] for of, new in own.items()}
        sums = scipy.sparse.csr_array((len(self.rules), len(item)))
        for of, weights in self._weights.items():
            sums += weights[:, item].multiply(own[of])
        if (bent := self.bent & self.shelf.competes).any():
            felt = [
                self.if_one_moves(plan, options, rule.of, rule.weights / rule.size)[1]
                for rule in compress(self.rules, bent)
            ]
            spread = scipy.sparse.csr_array(np.eye(len(bent))[:, bent])
            sums = scipy.sparse.csr_array(sums + spread @ scipy.sparse.csr_array(np.array(felt)))
        return sign * (own[aim] + others), sums

    @cached_property
    def bent(self) -> Bools:
        """The rules whose sums depend on outcomes, and so are not straight lines in the doses."""
        straight = ("dose", "spend") if self.problem.valuation.dose_is == "spend" else ("dose",)
        return np.array([rule.of not in straight for rule in self.rules], dtype=bool)

    @cached_property
    def _weights(self) -> dict[str, "scipy.sparse.csr_array"]:
        count = len(self.problem.curves.items)
        return {
            of: scipy.sparse.csr_array(
                np.reshape([r.weights * (r.of == of) / r.size for r in self.rules], (-1, count))
            )
            for of in sorted({"dose", *(rule.of for rule in self.rules)})
        }

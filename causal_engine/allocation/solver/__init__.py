"""The solver behind every plan: a multiple-choice knapsack, answered with a proven bound."""

from causal_engine.allocation.solver.integer import Quotas
from causal_engine.allocation.solver.menu import Choice, Menu, Purse, Solution, gap_between
from causal_engine.allocation.solver.quotas import solve_with_quotas
from causal_engine.allocation.solver.relaxation import Relaxed, Steps, climb, relax
from causal_engine.allocation.solver.search import solve
from causal_engine.allocation.solver.tree import Effort

__all__ = [
    "Choice",
    "Effort",
    "Menu",
    "Purse",
    "Quotas",
    "Relaxed",
    "Solution",
    "Steps",
    "climb",
    "gap_between",
    "relax",
    "solve",
    "solve_with_quotas",
]

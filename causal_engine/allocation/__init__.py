"""Budget plans with a proven bound: by item (`allocate`) and by customer (`assign`)."""

from causal_engine.allocation.doses import allocate
from causal_engine.allocation.offers import assign
from causal_engine.allocation.plan import Plan

__all__ = ["Plan", "allocate", "assign"]

"""Planning the next test: whom to hold out, and how many customers it takes."""

from causal_engine.splits.drawing import holdout
from causal_engine.splits.sizing import holdout_size

__all__ = ["holdout", "holdout_size"]

"""What each offer does, on average and row by row."""

from causal_engine.uplift.fit import diagnose, fit_uplift
from causal_engine.uplift.model import UpliftModel

__all__ = ["UpliftModel", "diagnose", "fit_uplift"]

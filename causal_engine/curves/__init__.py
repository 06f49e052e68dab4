"""Response curves: what a discount, a spend or a price does, on average, at each amount."""

from causal_engine.curves.fit import METHODS, SHAPE_CHOICES, diagnose, fit_curves
from causal_engine.curves.result import Curves

__all__ = ["METHODS", "SHAPE_CHOICES", "Curves", "diagnose", "fit_curves"]

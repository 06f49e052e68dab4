"""Standard errors and 95% intervals, clustered by unit where rows repeat."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from causal_engine.arrays import Floats, Ints


@dataclass(frozen=True)
class Estimate:
    """A figure with its standard error and the degrees of freedom behind that error."""

    value: float
    se: float
    freedom: float

    @property
    def margin(self) -> float:
        """Half the width of the 95% interval."""
        return float(stdtrit(self.freedom, 0.975)) * self.se

    @property
    def low(self) -> float:
        """The lower end of the 95% interval."""
        return self.value - self.margin

    @property
    def high(self) -> float:
        """The upper end of the 95% interval."""
        return self.value + self.margin


def unit_sums(values: Floats, units: Ints | None) -> Floats:
    """Add up each unit's rows (of one or several columns), leaving out units with no row."""
    if units is None:
        return values
    present = np.bincount(units) > 0
    sums = [np.bincount(units, column)[present] for column in values.reshape(len(units), -1).T]
    return np.column_stack(sums).reshape(-1, *values.shape[1:]).astype(np.float64)


def from_influence(value: float, influence: Floats, units: Ints | None = None) -> Estimate:
    """The estimate whose error is the sum of `influence`, which has a term for each row.

    Where a few rows carry most of the variance (a thin arm, rare large orders), the standard error
    is itself unsure. Satterthwaite's degrees of freedom widen the interval for that.
    """
    squares = unit_sums(influence, units) ** 2
    count, total = len(squares), float(squares.sum())
    if count < 2:
        return Estimate(value, np.nan, 1.0)
    unevenness = float(((squares / total) ** 2).sum()) - 1 / count if total > 0 else 0.0
    freedom = min(count - 1, 2 / max(unevenness, 1e-12))
    return Estimate(value, float(np.sqrt(total * count / (count - 1))), freedom)


def mean_of(values: Floats, units: Ints | None = None, weights: Floats | None = None) -> Estimate:
    """The mean with its cluster-robust error.

    >>> estimate = mean_of(np.array([1.0, 2.0, 3.0]))
    >>> estimate.value, round(estimate.se, 3)
    (2.0, 0.577)
    """
    weights = np.ones(len(values)) if weights is None else weights
    mean = float(np.average(values, weights=weights))
    return from_influence(mean, weights * (values - mean) / weights.sum(), units)


def design_effect(influence: Floats, units: Ints | None) -> float:
    """How many times more variance a sum has because a unit's rows err alike; at least 1."""
    if units is None or not influence.any():
        return 1.0
    return max(1.0, float((unit_sums(influence, units) ** 2).sum() / (influence**2).sum()))

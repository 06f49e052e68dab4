"""A channel's effect over time, up to its size: carry-over and saturation (Jin et al., 2017).

Each shape is a point in a few coordinates that are standard normal under the prior, so one sampler
explores kernels, curves and the order in which they apply.
"""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.special import ndtr

from causal_engine.arrays import Bools, Floats
from causal_engine.response.shapes import SHAPES
from causal_engine.series.carry_over import delayed, geometric, long_tailed, windows

_SPEEDS = np.linspace(-3.5, 3.5, 281)
_EXPONENTS = ((-3.0, 0.0, 0.9, 3.0), (0.6, 1.0, 1.2, 3.5))  # so a fifth are clearly S-shaped
_SATURATES_FIRST = 0.25


@lru_cache(maxsize=4)
def kernels(weeks: float, half_life: float) -> Floats:
    """Equally likely families of carry-over, by speed and lag, for periods of so many weeks.

    Most are geometric, with a half-life that is log-normal around `half_life` weeks.
    """
    lags = int(np.clip(round(26 / weeks), 4, 91))
    # Spend late in a month spills into the next, so long periods keep some carry-over.
    life = half_life * np.exp(0.9 * _SPEEDS) / min(weeks, np.sqrt(weeks))
    tailed = long_tailed(0.8 + 1 / (life * min(weeks, 1)), lags)
    narrowing = np.exp(-0.5 / (0.5 / max(weeks, 1) + life) ** 2)
    late = [delayed(np.maximum(narrowing, 1e-9), peak * life, lags) for peak in (0.5, 1, 1.5, 2)]
    return np.array(
        [*[tailed] * 2, *[geometric(0.5 ** np.minimum(1 / life, 30), lags)] * 10, *late]
    )


@dataclass(frozen=True, eq=False)
class Shapes:
    """Several draws of one channel's shape."""

    kernel: Floats  # (draws, lags)
    knee: Floats  # the pressure around which the curve bends
    stretch: Floats  # (draws, units): of the curve, in both spend and effect
    exponent: Floats  # above 1, the curve is S-shaped
    tail: Floats  # 1 gives a Hill curve; less tends to a logarithm, more to an exponential
    saturates_first: Bools  # each period's pressure goes through the curve, and then carries over

    def saturate(self, pressure: Floats) -> Floats:
        """Burr's (1942) curve XII; `pressure` has the draws, or 1, on its first axis."""
        knee, exponent, tail = (v[:, None, None] for v in (self.knee, self.exponent, self.tail))
        stretch = self.stretch[..., None]
        # A power of zero is slow to work out, and a trace of pressure changes nothing.
        bent = SHAPES["constant_elasticity"].form(
            (pressure + 1e-30) / (knee * stretch), exponent, 0
        )
        tailed = SHAPES["logarithmic"].form(bent, tail, 0)
        return stretch * SHAPES["exponential"].form(tailed, 1 / tail, 0)


@dataclass(frozen=True, eq=False)
class Pressure:
    """A channel's spend by unit and period, for each unit's size."""

    values: Floats
    before: Floats  # by unit: what is assumed of the periods before the first
    weeks: float  # in a period
    half_life: float  # in weeks, as assumed beforehand

    @classmethod
    def of(cls, values: Floats, weeks: float, half_life: float) -> "Pressure":
        """Before the table starts, spend is taken to have been as in its first quarter-year."""
        return cls(values, values[:, : max(round(13 / weeks), 1)].mean(axis=1), weeks, half_life)

    def scaled(self, factor: float) -> "Pressure":
        """With more or less in every period."""
        return replace(self, values=self.values * factor, before=self.before * factor)

    @property
    def lags(self) -> int:
        """The length of a kernel."""
        return int(kernels(self.weeks, self.half_life).shape[-1])

    @property
    def coordinates(self) -> int:
        """The kernel's family and speed, the curve's three, their order, and any units' stretch."""
        return 6 + (len(self.values) > 1)

    def shapes(self, points: Floats) -> Shapes:
        """The shapes at these coordinates, which have a row a draw."""
        table = kernels(self.weeks, self.half_life)
        family = np.minimum(ndtr(points[:, 0]) * len(table), len(table) - 1).astype(np.intp)
        speed = np.minimum(np.searchsorted(_SPEEDS, points[:, 1]), len(_SPEEDS) - 1)
        kernel, first = table[family, speed], ndtr(points[:, 4]) < _SATURATES_FIRST
        usual = np.where(first, self._felt[0], kernel @ self._felt)
        knee, tail = usual * np.exp(0.8 * points[:, 2]), np.exp(0.7 + 1.3 * points[:, 5])
        # A unit that always spends more for its size may be more saturated, or have more room.
        intensity = np.maximum(self.values.mean(axis=1) / self.values.mean(), 0.02)
        stretch = intensity ** ndtr(1.5 * points[:, -1:])
        return Shapes(kernel, knee, stretch, np.interp(points[:, 3], *_EXPONENTS), tail, first)

    def effects(self, shapes: Shapes) -> Floats:
        """The effect, up to its size: (draws, units, periods)."""
        first, periods = shapes.saturates_first, self.values.shape[1]
        felt = self.carried(shapes.kernel)
        felt[first] = self.values
        effects = shapes.saturate(felt)
        if first.any():
            start = shapes.saturate(self.before[None, :, None])[first]
            size = next_fast_len(periods + shapes.kernel.shape[1], real=True)
            waves = rfft(effects[first] - start, size) * rfft(shapes.kernel[first, None], size)
            effects[first] = start + irfft(waves, size)[..., :periods]
        return effects

    def carried(self, kernel: Floats) -> Floats:
        """The adstock under each kernel: (kernels, units, periods)."""
        return (kernel @ self._lagged).reshape(len(kernel), *self.values.shape)

    @cached_property
    def _lagged(self) -> Floats:
        lags = self.lags
        return np.ascontiguousarray(windows(self.values, lags, self.before).reshape(-1, lags).T)

    @cached_property
    def _felt(self) -> Floats:
        """By lag, the pressure that the average unit of spend had before it."""
        return np.asarray(self._lagged @ self.values.ravel() / self.values.sum())

"""One channel's posterior in the table's own units."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.interpolate import PchipInterpolator

from causal_engine.arrays import Floats
from causal_engine.mix.model.media import Shapes
from causal_engine.mix.model.sampler import Posterior
from causal_engine.mix.reading.history import Channel, History
from causal_engine.mix.scaling import pressure_of

_NUDGE = 0.01
# Curves are kept at these values of dose / (dose + a usual dose), which reach to any dose.
_ALONG = np.linspace(0, 1, 97) ** 2 * (1 - 1e-9)


@dataclass(frozen=True, eq=False)
class Effects:
    """Arrays of draws are joint across channels. `total` has all draws, and the others a sample."""

    channel: Channel
    total: Floats  # over all periods whose spend is recorded
    marginal: Floats  # of one more unit of activity, spread as today's was
    series: Floats  # the mean, by unit and period
    signal: Floats  # the same, as the likelihood sees it
    shapes: Shapes
    carried: Floats  # the mean adstock by period
    usual: float  # the dose in a period that the average unit of spend was part of
    curves: Floats  # (draws, _ALONG): the effect a period of a steady dose

    @classmethod
    def of(cls, history: History, channel: Channel, place: int, posterior: Posterior) -> "Effects":
        """Summarise the channel at this place in the model."""
        likelihood, size = posterior.likelihood, history.sizes.sum()
        pressure, kept = likelihood.data.pressures[place], posterior.sample
        shapes = pressure.shapes(posterior.points[place, kept])
        reached, shares = pressure.effects(shapes), posterior.shares[place]
        # The sample is scaled to the mean of all draws, so that every table adds up to one total.
        heights = shares[kept] * shares.mean() / max(shares[kept].mean(), 1e-300)
        heights = heights / likelihood.totals(place, reached)
        weights = history.sizes[:, None] * likelihood.strength(place)
        mean = np.maximum(np.tensordot(heights, reached, 1) / len(heights), 0)

        today = history.today if channel.activity[:, history.today].any() else slice(None)
        added = (pressure.scaled(1 + _NUDGE).effects(shapes) - reached)[..., today]
        recent = channel.activity[:, today].sum(axis=1)
        marginal = heights * np.tensordot(added, weights[:, today], 2) / (_NUDGE * recent.sum())

        doses = channel.activity.sum(axis=0)
        usual = float(doses @ doses / doses.sum())
        steady = np.outer(recent / recent.sum(), usual * _ALONG / (1 - _ALONG))
        curves = weights[:, today].mean(axis=1) @ shapes.saturate(
            pressure_of(history, channel, steady)[None]
        )
        carried = pressure.carried(shapes.kernel.mean(axis=0, keepdims=True))[0]
        carried = carried / pressure_of(history, channel, np.ones_like(carried))
        recorded = np.average(channel.recorded, weights=mean * weights + 1e-300)
        return cls(
            channel,
            shares * size * len(history.axis) * recorded,
            marginal,
            mean * weights,
            likelihood.signal(place, mean),
            shapes,
            carried.sum(axis=0),
            usual,
            heights[:, None] * curves,
        )

    def curve(self, doses: Floats) -> Floats:
        """The mean effect a period of each steady dose."""
        return np.asarray(self._mean(self._along(doses)))

    def draws(self, doses: Floats) -> Floats:
        """The same for each draw: (draws, doses)."""
        return np.asarray(self._each(self._along(doses)))

    @property
    def half_life(self) -> float:
        """The periods until half of the effect has come; for a geometric kernel, its half-life."""
        left = np.log(np.maximum(1 - np.cumsum(self.shapes.kernel, axis=1), 1e-12))
        steps = np.arange(left.shape[1] + 1)
        return float(np.median([np.interp(np.log(2), [0, *-row], steps) for row in left]))

    def _along(self, doses: Floats) -> Floats:
        inside = np.clip(doses, 0, 1e8 * self.usual)
        return np.where(doses < 0, np.nan, inside / (inside + self.usual))

    @cached_property
    def _mean(self) -> PchipInterpolator:
        return PchipInterpolator(_ALONG, self.curves.mean(axis=0))

    @cached_property
    def _each(self) -> PchipInterpolator:
        return PchipInterpolator(_ALONG, self.curves, axis=1)

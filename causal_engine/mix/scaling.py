"""A history as the model takes it: free of names, units of money and the table's order."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from causal_engine.arrays import Floats, Ints
from causal_engine.findings import InputError, written
from causal_engine.mix.model.likelihood import Experiment, Observations
from causal_engine.mix.model.media import Pressure
from causal_engine.mix.model.prior import LEVEL_SPREAD, SPREAD, Prior
from causal_engine.mix.reading.history import Channel, History
from causal_engine.mix.reading.lift_tests import LiftTest
from causal_engine.options import number
from causal_engine.series.carry_over import geometric
from causal_engine.series.recurring import recurring

_FREE_LOOSENESS = 2.0  # no spend hints at the size of a free channel


@dataclass(frozen=True)
class Assumptions:
    """What the user may change of the prior."""

    media_share: float
    half_life: float  # in weeks
    no_effect: float

    def __post_init__(self) -> None:
        for name, low, high in (("media_share", 0.001, 0.95), ("half_life", 0.05, 13.0),
                                ("no_effect", 0.0, 0.9)):  # fmt: skip
            if not low <= number(name, getattr(self, name)) <= high:
                raise InputError(
                    f"The option {name} cannot be {written(getattr(self, name))}.",
                    f"Give a number from {low:g} to {high:g}.",
                    option=name,
                )

    def table(self) -> pd.DataFrame:
        """Each assumption's middle and 95% range."""
        rows = [
            ("media_share", self.media_share, LEVEL_SPREAD, 1, "All media's share of the outcome."),
            ("half_life", self.half_life, 0.9, np.inf, "Weeks until half of an effect has come."),
            ("no_effect", self.no_effect, np.nan, 1, "The chance that a channel does nothing."),
            ("spread", 1.0, SPREAD, np.inf, "A channel's return over the others'. It is learnt."),
        ]
        return pd.DataFrame(
            [
                (
                    name,
                    value,
                    value * np.exp(-1.96 * sd),
                    min(value * np.exp(1.96 * sd), most),
                    text,
                )
                for name, value, sd, most, text in rows
            ],
            columns=["assumption", "value", "low", "high", "meaning"],
        ).set_index("assumption")


def in_model_order(history: History, channels: Sequence[Channel]) -> list[Channel]:
    """The channels sorted by their values."""
    spent = np.nansum([channel.cost for channel in channels])
    keys = [
        (*_rounded(pressure_of(history, c, c.activity)).ravel(), np.nan_to_num(c.cost / spent))
        for c in channels
    ]
    return [channels[place] for place in sorted(range(len(keys)), key=keys.__getitem__)]


def pressure_of(history: History, channel: Channel, activity: Floats) -> Floats:
    """Activity by unit, on the second axis from the end, over the channel's usual for that size."""
    sizes = history.sizes[:, None]
    return np.asarray(activity / sizes / (channel.activity / sizes).mean())


def observations(
    history: History, channels: Sequence[Channel], tests: Sequence[LiftTest], life: float
) -> Observations:
    """What the model is fitted to."""

    def pressure(channel: Channel, activity: Floats) -> Pressure:
        return Pressure.of(_rounded(pressure_of(history, channel, activity)), history.weeks, life)

    experiments = []
    for test in tests:
        treated, untreated, periods = _courses(history, test)
        counted = np.outer(test.units, periods >= test.first)
        effect, error = _rounded(np.array([test.effect, test.error]) / history.sizes.sum())
        experiments.append(
            Experiment(
                channels.index(test.channel),
                pressure(test.channel, treated),
                pressure(test.channel, untreated),
                counted,
                np.clip(periods, 0, len(history.axis) - 1),
                effect,
                error,
            )
        )
    pressures = tuple(pressure(channel, channel.activity) for channel in channels)
    features = _rounded(np.concatenate([history.features, _holidays(history, pressures)]))
    flat = features.reshape(len(features), history.outcome.size)
    return Observations(
        _rounded(history.outcome / history.sizes[:, None]),
        features[np.lexsort(flat.T)],
        pressures,
        _rounded(history.sizes / history.sizes.sum()),
        history.axis.length,
        tuple(sorted(experiments, key=lambda test: (test.channel, test.effect, test.error))),
    )


def prior_for(history: History, channels: Sequence[Channel], assumed: Assumptions) -> Prior:
    """Paid channels share media's part by their spend, and a free one gets half an even share."""
    costs = np.array([channel.cost for channel in channels])
    free = np.isnan(costs)
    shares = np.where(free, 0.5 / len(costs), costs / np.nansum(costs))
    return Prior(
        _rounded(assumed.media_share * shares / shares.sum()),
        np.where(free, _FREE_LOOSENESS, 1.0),
        assumed.no_effect,
        1.0 if np.nanmin(history.outcome) >= 0 else np.inf,
    )


def _holidays(history: History, pressures: Sequence[Pressure]) -> Floats:
    """As features, the recurring stretches that neither media nor the named features explain."""
    kernels = geometric(0.5 ** (history.weeks / np.array([0.1, 2.0])), pressures[0].lags)
    causes = np.concatenate([history.features, *(each.carried(kernels) for each in pressures)])
    outcome = history.outcome / history.sizes[:, None]
    weights = ~np.isnan(outcome) * history.sizes[:, None]
    weights = weights / np.where(weights.any(axis=0), weights.sum(axis=0), np.nan)
    mean = np.sum(weights * np.nan_to_num(outcome), axis=0)
    terms = recurring(history.axis, mean, np.nansum(weights * causes, axis=1))
    return np.repeat((terms - terms.mean(axis=1, keepdims=True))[:, None], len(outcome), axis=1)


def _courses(history: History, test: LiftTest) -> tuple[Floats, Floats, Ints]:
    """The channel's activity with and without a test, from half a year before it to its end.

    The table holds what was spent in the test. Beyond the table, spend is taken to be today's.
    """
    periods = np.arange(test.first - round(26 / history.weeks), test.last + 1)
    values, count = test.channel.activity, len(history.axis)
    inside = (periods >= 0) & (periods < count)
    usual = values[:, history.today].mean(axis=1, keepdims=True)
    course = np.where(inside, values[:, np.clip(periods, 0, count - 1)], usual)
    during = np.outer(test.units, periods >= test.first)
    even = during * history.sizes[:, None] / (during * history.sizes[:, None]).sum()
    recorded, size = inside[periods >= test.first].all(), abs(test.spend)
    if recorded == (test.spend > 0) and (spent := (course * during).sum()) > 0.8 * size:
        more, less = course, course * (1 - during * min(size / spent, 1))
    else:
        more, less = course + size * even, course
    return (more, less, periods) if test.spend > 0 else (less, more, periods)


def _rounded(values: Floats) -> Floats:
    """To seven digits. A chain magnifies rounding errors, such as those of a change of unit."""
    return np.where(abs(values) < 1e-9, 0, values).astype(np.float32).astype(np.float64)

"""Daily rows of a business that is shut on some days of the week, as a series of trading days."""

from dataclasses import dataclass, replace

import numpy as np

from causal_engine.arrays import Bools, Floats
from causal_engine.findings import Finding
from causal_engine.mix.reading.history import History
from causal_engine.study.periods import WEEK
from causal_engine.study.time_axis import TimeAxis

_SELDOM = 0.1  # of a weekday's dates: so few openings, as before Christmas, still leave it shut
_FEWEST_OPEN = 3  # days of the week


@dataclass(frozen=True, eq=False)
class TradingDays(TimeAxis):
    """Its `length` is a week over the days that are open, so a year is as long as ever."""

    @property
    def word(self) -> str:
        """What the analyst calls one period."""
        return "trading day"


def shut_days(axis: TimeAxis, outcome: Floats) -> Bools:
    """The periods that fall on a day of the week when no unit trades."""
    if axis.length != 1 or len(axis) < WEEK:
        return np.zeros(len(axis), dtype=bool)
    weekday = np.arange(len(axis)) % 7
    shut = np.bincount(weekday, np.nan_to_num(outcome).any(axis=0)) < _SELDOM * np.bincount(weekday)
    return np.asarray(shut[weekday] & (np.sum(~shut) >= _FEWEST_OPEN))


def on_trading_days(history: History, shut: Bools) -> History:
    """Without the days that are shut. What was spent on them goes to the next trading day."""
    if not shut.any():
        return history
    axis, kept = history.axis, np.flatnonzero(~shut)

    def gathered(grid: Floats) -> Floats:
        return np.add.reduceat(grid[:, : kept[-1] + 1], np.append(0, kept[:-1] + 1), axis=1)

    names = " or ".join(f"{day:%A}s" for day in axis.labels[:7][shut[:7]])
    message = (
        f"There is no '{history.header}' on {names}, so periods are trading days. Any spend in "
        "between counts on the next of them."
    )
    remedy = "If money is spent on days that have no row, add those rows, or returns are too high."
    return replace(
        history,
        axis=TradingDays(axis.header, axis.starts[kept], WEEK / int(sum(~shut[:7])), axis.dated),
        outcome=history.outcome[:, kept],
        features=history.features[..., kept],
        channels=tuple(
            replace(
                channel,
                spend=None if channel.spend is None else gathered(channel.spend),
                activity=gathered(channel.activity),
                recorded=channel.recorded[:, kept],
            )
            for channel in history.channels
        ),
        unnamed={header: columns[..., kept] for header, columns in history.unnamed.items()},
        findings=(*history.findings, Finding("note", axis.header, message, remedy, "trading_days")),
    )

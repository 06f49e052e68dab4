"""Today as it really was: the recent window, the items still in it, and a price's regular level."""

from dataclasses import dataclass

import numpy as np

from causal_engine.arrays import Bools, Floats, Ints
from causal_engine.curves.guards import Subject
from causal_engine.curves.settings import ALL, Settings
from causal_engine.curves.shaping.choice import AUTO
from causal_engine.findings import InputError
from causal_engine.learning.links import LOGIT
from causal_engine.series.serial import Links
from causal_engine.study import DoseStudy
from causal_engine.study.panel import Panel
from causal_engine.study.periods import QUARTER, WEEK, YEAR
from causal_engine.study.time_axis import TimeAxis

_LONGEST_DEAL = 6 * WEEK  # a price that has been held for so many days is the regular one
_ENDED_AFTER = 8 * WEEK


def periods_in(days: float, axis: TimeAxis, least: int = 1) -> int:
    """How many periods make so many days. A counter of unknown periods is taken for weeks."""
    return max(round(days / (axis.length or WEEK)), least)


@dataclass(frozen=True, eq=False)
class Window:
    """The last periods of the data, which stand for today."""

    axis: TimeAxis
    first: int
    keeps_ended: bool

    @property
    def name(self) -> str:
        """For a reader, as "the 52 weeks to 2025-12-29"."""
        count, word = len(self.axis) - self.first, self.axis.word
        last = self.axis.name(len(self.axis) - 1)
        return f"the {count:,} {word}s to {last}" if count > 1 else f"the last {word}, {last}"

    def holds(self, panel: Panel) -> Bools:
        """Which rows lie in it."""
        return panel.period >= self.first

    def require_current(self, period: Ints, y: Floats, subject: Subject) -> None:
        """Refuse an item that has been away longer than ever before, or for the whole window."""
        active = np.unique(period[y != 0])
        if self.keeps_ended or not len(active):
            return
        away, longest = len(self.axis) - 1 - active[-1], np.diff(active).max(initial=1)
        ended = away >= max(periods_in(_ENDED_AFTER, self.axis, 2), 1.5 * longest)
        if ended or period.max() < self.first:
            raise subject.refusal(
                f"It has had no '{subject.outcome}' since {self.axis.name(active[-1])}, so it "
                "counts as ended and is left out.",
                "To keep it, set window=all.",
                code="ended",
                option="window",
            )


def window_of(study: DoseStudy, settings: Settings) -> Window | None:
    """The window that was asked for, or a year, in which every season has its turn.

    None where time is not modelled: without periods, under the logit link, or for a yes or no
    that each customer gave only once or twice.
    """
    if study.panel is None or settings.link == LOGIT.name or _is_cross_section(study, study.panel):
        for option in ("window", "carry_over"):
            if isinstance(asked := getattr(settings, option), int) and asked:
                raise InputError(
                    f"The option {option} needs rows with periods in series, and no logit link.",
                    f"Name the column of periods as time, or leave {option} out.",
                    option="time",
                )
        return None
    axis, size = study.panel.axis, settings.window
    count = size if isinstance(size, int) else periods_in(YEAR, axis)
    if size == AUTO and not axis.length and count < len(axis) and not _in_order(study, study.panel):
        count = len(axis)
    return Window(axis, 0 if size == ALL else max(len(axis) - count, 0), size == ALL)


def _is_cross_section(study: DoseStudy, panel: Panel) -> bool:
    short = len(panel) < 4 * (panel.series.max() + 1)
    return study.yes_no and bool(short or panel.repeats > len(panel) / 10)


def _in_order(study: DoseStudy, panel: Panel) -> bool:
    """Whether neighbours on a counter are alike, as periods are and numbered stores are not."""
    links, series = Links.of(panel), panel.series

    def mean(values: Floats) -> Floats:
        return np.asarray(np.bincount(series, values) / np.bincount(series))[series]

    dose, y = study.dose - mean(study.dose), study.y - mean(study.y)
    residual = y - dose * mean(dose * y) / (mean(dose * dose) + 1e-300)
    alike = max(links.autocorrelation(np.sign(values)) for values in (dose, residual))
    return bool(alike * len(panel) ** 0.5 > 3)


def regular_level(panel: Panel, price: Floats) -> float:
    """The latest price that was no passing deal; over several stores, the middle one's."""
    quarter, held = periods_in(QUARTER, panel.axis, 3), periods_in(_LONGEST_DEAL, panel.axis, 2)
    late = panel.order[panel.period[panel.order] > panel.period.max() - quarter]
    if panel.repeats > len(panel) / 2:
        return float(np.median(price[late]))
    starts = np.flatnonzero(np.diff(panel.series[late])) + 1
    levels = sorted(_regular(own, held) for own in np.split(price[late], starts))
    return levels[len(levels) // 2]


def _regular(prices: Floats, held: int) -> float:
    """One store's regular price, from its last quarter's prices in order."""
    values, codes, counts = np.unique(prices, return_inverse=True, return_counts=True)
    starts = np.flatnonzero(np.diff(codes, prepend=-1))
    lengths = np.diff(starts, append=len(prices))
    if counts.max() < 0.4 * len(prices) and lengths.max() < held / 2:
        return float(np.median(prices))  # it moves all the time, so has no regular level
    settled = starts[lengths >= held]
    usual = prices[settled[-1]] if len(settled) else values[counts >= 0.5 * counts.max()].max()
    since = prices[np.flatnonzero(prices == usual)[-1] + 1 :]
    if len(since) >= held:
        return _regular(since, held)
    # Deals are cuts, so a price above the usual one that has stayed is a rise.
    return float(prices[-1] if prices[-1] > usual and lengths[-1] > 1 else usual)

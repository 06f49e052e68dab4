"""The trend and season of an outcome, as bands of terms that each shrink as far as it allows."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from causal_engine.arrays import Floats, Ints
from causal_engine.learning.least_squares import solve, standardised
from causal_engine.series.baseline import harmonics, trend
from causal_engine.study.panel import Panel
from causal_engine.study.periods import WEEK, YEAR

FREE = 0  # the band that is never shrunk: level, line, weekday and the year's first harmonic
_PERIODS_A_WAVE, _MOST_WAVES = 8, 30
_HARMONICS = 26  # enough for a peak of one week
_RECURS = 2.0  # standard errors of the correlation between one year and the next
_FADES = np.array([0.5, 0.85])  # of what doses before the first period left behind


@dataclass(frozen=True, eq=False)
class Baseline:
    """Terms with a column for each period of an item's span."""

    terms: Floats
    band: Ints
    repeating: Floats  # the year's shrunk harmonics, if the span sees each season about twice
    cycle: int  # the periods in a year
    first: int = 0  # the period at which it starts

    def yearly(self, values: Floats) -> Floats:
        """The part of some values by period that those harmonics follow, if it clearly recurs."""
        if not len(self.repeating):
            return 0 * values
        plain = self.terms[self.band == FREE]
        rest = values - solve(plain @ plain.T, plain @ values) @ plain
        news = rest[1:] - rest[:-1] * (rest[1:] @ rest[:-1] / (rest @ rest + 1e-300))
        products = news[self.cycle :] * news[: -self.cycle]
        recurs = products.sum() > _RECURS * np.sqrt(len(products)) * news.var()
        return np.asarray(self.repeating @ values @ self.repeating / len(values) * recurs)

    def with_free(self, term: Floats) -> "Baseline":
        """With one more term that is never shrunk."""
        terms = np.vstack([self.terms, standardised(term)])
        return replace(self, terms=terms, band=np.append(self.band, FREE))


def baseline_of(panel: Panel) -> Baseline:
    """The terms for the span of these rows."""
    first = int(panel.period.min())
    return replace(_baseline(int(panel.period.max()) - first + 1, panel.axis.length), first=first)


def calendar_terms(panel: Panel) -> Floats:
    """The terms that are never shrunk, the constant first, with a column for each row."""
    baseline = baseline_of(panel)
    return np.asarray(baseline.terms[baseline.band == FREE][:, panel.period - baseline.first])


def left_by_calendar(dose: Floats, panel: Panel) -> float:
    """The share of the dose's variance that those terms leave."""
    terms, dose = calendar_terms(panel), standardised(dose)
    residual = dose - solve(terms @ terms.T, terms @ dose) @ terms
    return float(residual @ residual) / max(len(dose) - len(terms), 1)


@lru_cache(maxsize=32)
def _baseline(count: int, length: float) -> Baseline:
    """For `count` periods of `length` days. A counter's, 0, may be days, weeks or months."""
    waves = trend(count, int(np.clip(count // _PERIODS_A_WAVE, 3, _MOST_WAVES))).T
    waves = waves / np.arange(1, len(waves) + 1)[:, None]
    weekday = harmonics(count, WEEK, 3 * (length <= 1 and count >= 3 * WEEK)).T
    months = harmonics(count, 12, 6 * (length == 0 and count >= 24)).T
    cycle = YEAR / (length or WEEK)
    year = harmonics(count, cycle, _HARMONICS * (count >= max(0.9 * cycle, 10))).T
    plain, guessed = [weekday, year[:2]], [months]
    if not length:
        plain, guessed = [], [months, *plain]
    bands = [
        np.vstack([np.ones(count), waves[:1], *plain]),
        waves[1:6],
        waves[6:],
        *guessed,
        year[2:6],
        year[6:18],
        year[18:],
        _FADES[:, None] ** (np.arange(count) / (4 if length == 1 else 1)),
    ]
    bands = [band for band in bands if len(band)]
    band = np.repeat(np.arange(len(bands)), [len(band) for band in bands])
    repeating = year[2:] if count >= 1.8 * cycle else year[:0]
    return Baseline(np.vstack(bands), band, repeating, round(cycle))

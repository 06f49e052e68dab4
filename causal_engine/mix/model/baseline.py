"""What a series does without media, as one covariance over its periods.

It is a structural time series (Harvey, 1989) with the states integrated out: level, trend, seasons,
and noise with short and long memory. Their variances maximise the marginal likelihood by MacKay's
(1992) fixed point. Outliers, steps and yearly peaks that no column marks are single columns that
gain a variance only where the data call for one (Tipping and Faul, 2003).
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import cholesky, lapack
from scipy.special import expit, logit

from causal_engine.arrays import Bools, Floats, Ints
from causal_engine.series.baseline import harmonics, trend
from causal_engine.study.periods import WEEK, YEAR

_RARE = 0.003  # the prior chance of each outlier, step and peak
_KEPT = 0.5  # degrees of freedom that each part keeps, so that none is ruled out (Chung, 2013)
_NOISES = 2  # the first parts, which are measured against the series' level


@dataclass(frozen=True, eq=False)
class Baseline:
    """A covariance, and the variances that make it up."""

    fixed: Floats
    parts: Floats  # (parts, periods, periods), each with a mean variance of 1
    events: Floats  # (periods, events): outliers, then steps and yearly peaks
    variances: Floats
    event_variances: Floats
    courses: Floats  # the correlations of the noises and of the channels' drift, before scaling
    hidden: int  # how many of the last periods it may not learn from

    @classmethod
    def over(cls, periods: Ints, days: float, spread: float, hidden: int) -> "Baseline":
        """A first guess for a series with this standard deviation; `days` is 0 if not known."""
        count, weeks = int(periods[-1]) + 1, periods * (days or WEEK) / WEEK
        apart = abs(periods[:, None] - periods)
        waves = trend(count, min(count - 1, 200))[periods]
        order = np.arange(1, waves.shape[1] + 1)
        bases = [waves / order, waves / order**2, *(b[periods] for b in _seasons(count, days))]
        parts = [apart == 0, 0.5**apart, apart == 0, 0.85 ** abs(weeks[:, None] - weeks)]
        parts += [basis @ basis.T / np.mean(np.sum(basis**2, axis=1)) for basis in bases]
        # Drift has a mean of zero, so that it cannot stand in for a channel's average effect.
        drift = 0.95 ** abs(weeks[:, None] - weeks)
        parts.append(drift - drift.mean(axis=0) - drift.mean(axis=1)[:, None] + drift.mean())
        # The last column is for what spend before the table carried into it.
        known = np.column_stack([np.full(len(weeks), 30), 2 * waves[:, 0], 0.5 * 0.6**weeks])
        stride = max(round(WEEK / (days or WEEK)), 1)
        events = np.hstack([apart == 0, weeks[:, None] >= weeks[2:-1:stride], _peaks(weeks, days)])
        return cls(
            spread**2 * known @ known.T,
            np.array(parts, dtype=float),
            events,
            np.full(len(parts), spread**2 / len(parts)),
            np.zeros(events.shape[1]),
            np.array([*parts[:_NOISES], parts[-1]], dtype=float),
            hidden,
        )

    @cached_property
    def whitener(self) -> Floats:
        """Turns a series into its one-step forecast errors, each with a variance of 1."""
        total = self._lasting + self._noise
        total[np.diag_indices_from(total)] += 1e-9 * self.fixed[0, 0] / 900
        root = cholesky(total, lower=True, check_finite=False)
        whitener: Floats = lapack.dtrtri(root, lower=True)[0]
        whitener[len(root) - self.hidden :] = 0
        return whitener

    @property
    def outliers(self) -> Bools:
        """The periods that count for less than a tenth of what they otherwise would."""
        return np.asarray(self.event_variances[: len(self.fixed)] > 0.9 * np.diag(self._noise))

    def around(self, level: Floats, effects: Floats) -> "Baseline":
        """With noise in step with this level, and with these channels' effects free to drift."""
        unsteady = effects.T @ effects / max(np.mean(np.sum(effects**2, axis=0)), 1e-300)
        parts = self.parts.copy()
        parts[:_NOISES] = self.courses[:_NOISES] * np.outer(level, level)
        parts[-1] = self.courses[-1] * unsteady
        return replace(self, parts=parts)

    def smooth(self, series: Floats) -> Floats:
        """Series, with periods on the last axis, without their noise and outliers."""
        return np.asarray(series @ self.whitener.T @ self.whitener @ self._lasting)

    def refitted(self, residuals: Floats, *, events: bool) -> "Baseline":
        """One step towards the variances that best explain these series, which have a row each."""
        precision = self.whitener.T @ self.whitener
        scores = residuals @ precision
        moments = np.array([scores.T @ scores / len(scores), precision])
        fit, freedom = moments.reshape(2, -1) @ self.parts.reshape(len(self.parts), -1).T
        growth = (self.variances * fit + _KEPT) / (self.variances * freedom + 1e-12)
        variances = np.minimum(self.variances * np.clip(growth, 0.3, 3), self.fixed[0, 0] / 200)
        if not events:
            return replace(self, variances=variances)
        # Each event's evidence with its own variance left out.
        seen = np.sum((self.whitener @ self.events) ** 2, axis=0) + 1e-9
        left = np.maximum(1 - self.event_variances * seen, 1e-9)
        z2 = np.maximum(np.mean((scores @ self.events) ** 2, axis=0) / (seen * left), 1)
        chance = expit((z2 - 1 - np.log(z2)) / 2 + logit(_RARE))
        wanted = chance * (z2 - 1) * left / seen
        return replace(
            self, variances=variances, event_variances=(self.event_variances + wanted) / 2
        )

    @cached_property
    def _noise(self) -> Floats:
        noise = np.tensordot(self.variances[: _NOISES + 1], self.parts[: _NOISES + 1], 1)
        return np.asarray(noise + np.diag(self.event_variances[: len(noise)]))

    @cached_property
    def _lasting(self) -> Floats:
        count = len(self.fixed)
        columns = self.events[:, count:] * np.sqrt(self.event_variances[count:])
        parts = np.tensordot(self.variances[_NOISES + 1 :], self.parts[_NOISES + 1 :], 1)
        return np.asarray(self.fixed + parts + columns @ columns.T)


def _seasons(count: int, days: float) -> list[Floats]:
    """A smooth and a sharp basis for each cycle that such periods may have."""
    cycles = [YEAR / days, round(WEEK / days, 6)] if days else [YEAR / WEEK, 12.0, WEEK]
    bases: list[Floats] = []
    for cycle in cycles:
        if cycle >= 2 and count >= 0.9 * cycle:
            waves = harmonics(count, cycle, 26)
            order = np.arange(waves.shape[1]) // 2 + 1
            bases += [waves / order**2, waves / order**0.5] if cycle > WEEK else [waves]
    return bases


def _peaks(weeks: Floats, days: float) -> Floats:
    """A narrow and a wide bump at each week of the year, once there is a second year."""
    year = YEAR / WEEK
    if weeks[-1] < year:
        return np.empty((len(weeks), 0))
    centres = np.arange(0, year - 0.5, max(days / WEEK, 1))
    apart = (weeks[:, None] - centres + year / 2) % year - year / 2
    return np.hstack([np.exp(-0.5 * (apart / width) ** 2) for width in (0.6, 1.5)])

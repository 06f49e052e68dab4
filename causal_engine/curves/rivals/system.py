"""A shelf's demand system: every item's log outcome on its own dose and its rivals' attractions.

Attractions depend on the own effects, so the two are fitted in turn, by iteratively reweighted
least squares on a quasi-likelihood that takes periods without outcome (Wedderburn 1974). Items pool
their slopes, and share a shock each period, which would otherwise pass for a response of the shelf.
"""

import numpy as np
from scipy.special import softmax

from causal_engine.arrays import Floats
from causal_engine.curves.rivals.layout import Layout
from causal_engine.curves.rivals.mixed import Normal, solve
from causal_engine.curves.rivals.priors import first_prior, learn_pairs, learn_pooled, with_pairs
from causal_engine.curves.rivals.regressors import (
    NOW,
    OWN,
    SHELF,
    SLOPE,
    controls,
    own_terms,
    rival_terms,
)
from causal_engine.curves.rivals.sparsity import Likelihood, shrink_diversion
from causal_engine.response.shelf import attraction
from causal_engine.series.serial import cosine_sums

_EXPONENTS = (1.0, 0.5, 0.05)
# A rival counts by this power of its share, with this belief: in full, in part or not at all.
_POWERS = ((1.0, 0.7), (0.5, 0.15), (0.0, 0.15))
# Dear brands may draw more from cheap ones than the reverse (Blattberg and Wisniewski 1989): the
# dearest counts by the exponential of this, with this belief.
_CLOUTS = ((0.0, 0.6), (0.7, 0.25), (1.4, 0.15))
_CLOSE_RIVALS = 12  # the most that one item is tried against singly
_MOST_SHOCKS = 160  # with more periods, neighbours share one
_SMALL = 10  # units, under which counts are too coarse for logs
_UNLIKELY = 0.1  # a chance of rivalry, at first sight, that is not worth a closer look


def fit_system(layout: Layout) -> "System":
    """Own effects first, then the shelf's, then the pairs'."""
    system = System(layout)
    system.step(2)
    system.step(2)
    system.screen()
    system.step(4)
    if max(system.shelf_wide()[2], system.close.max()) > _UNLIKELY:
        system.choose_mean()
        system.step(3)
        system.step(3)
    return system


class System:
    """The state of the fit, which each step improves. Grids are as in the layout."""

    def __init__(self, layout: Layout) -> None:
        self.layout, present, count = layout, layout.present, len(layout.items)
        self.own = own_terms(layout)
        self.controls = controls(layout, self.own)
        self.pooled = SHELF.stop + self.controls.shape[2]
        span = -(-(np.ptp(layout.period) + 1) // _MOST_SHOCKS)
        self.shock = np.unique(layout.period // span, return_inverse=True)[1]
        self.prior = first_prior(count, self.pooled, self.shock.max() + 1)
        self.rivals, self.close = np.empty((count, 0), dtype=np.intp), np.zeros(0)
        self.power, self.exponent, self.diversion = 1.0, _EXPONENTS[0], np.zeros(count)
        self.clout = 0.0
        self.moved = np.zeros(present.shape)  # what each item's own dose did to its log outcome
        mean = layout.mean(layout.y)[:, None]
        self.working = np.log(np.maximum(layout.y, 0.1 * mean)) * present
        spread = layout.mean((self.working - np.log(mean)) ** 2)
        self.weight = present / (spread + 1e-4)[:, None]
        values = np.unique(layout.y[present])
        self.grain = values[1] if values[0] == 0 else np.diff(values, prepend=0).min()

    def step(self, turns: int) -> None:
        """Fit on today's attractions, learning the priors `turns` times, then renew the weights."""
        layout = self.layout
        self.x, y = self._design()
        normal = Normal.of(self.x, y, self.weight, self.shock, self.pooled)
        for _ in range(turns):
            posterior = solve(normal, self.prior)
            learn_pooled(self.prior, posterior, self.pooled)
            if self.rivals.size:
                self.close = learn_pairs(self.prior, posterior, self.rivals, layout.share)
        self.posterior = solve(normal, self.prior)
        self.whole = self.posterior.coefficients(self.pooled)
        self.residual = (y - (self.x @ self.whole[..., None])[..., 0]) * layout.present
        self.left = self.residual - self.posterior.shared[self.pooled :][self.shock]
        self.fit_weight = self.weight
        self._reweigh()
        moved = (self.own @ self.whole[:, OWN, None])[..., 0].clip(-4, 4)
        usual = layout.mean(np.exp(moved), layout.recent)
        self.moved = (moved - np.log(usual)[:, None]) * layout.present
        self.diversion = np.clip(self.shelf_wide()[0] - self.posterior.mean[:, NOW], -1.0, 1.0)

    def screen(self) -> None:
        """Give each item the rivals whose moves its residuals, and theirs, follow most."""
        layout, count = self.layout, len(self.moved)
        moved = layout.within_store(self.moved[..., None], self.weight)[..., 0] * layout.present
        score = (self.left * self.weight) @ moved.T / np.sqrt(self.weight @ (moved**2).T + 1e-12)
        score = abs(score + score.T) + abs(score) / 2
        np.fill_diagonal(score, -1.0)
        most = min(_CLOSE_RIVALS, count - 1)
        self.rivals = np.sort(np.argpartition(-score, most - 1, axis=1)[:, :most], axis=1)
        self.prior = with_pairs(self.prior, self.rivals)

    def choose_mean(self) -> None:
        """The mean attraction's weights, then its exponent, each averaged by its evidence."""

        def evidence(power: float, exponent: float, clout: float = 0.0) -> float:
            self.power, self.exponent, self.clout = power, exponent, clout
            normal = Normal.of(*self._design(), self.weight, self.shock, self.pooled)
            return solve(normal, self.prior).evidence

        powers, beliefs = np.transpose(_POWERS)
        power = softmax([evidence(p, _EXPONENTS[1]) for p in powers] + np.log(beliefs)) @ powers
        clouts, beliefs = np.transpose(_CLOUTS if self.falling else _CLOUTS[:1])
        found = [evidence(power, _EXPONENTS[1], clout) for clout in clouts]
        clout = softmax(found + np.log(beliefs)) @ clouts
        chances = softmax([evidence(power, exponent, clout) for exponent in _EXPONENTS])
        self.exponent = float(chances @ _EXPONENTS)

    @property
    def falling(self) -> bool:
        """Whether outcomes fall with the dose, as they do with a price."""
        return bool(self.layout.share @ self.whole[:, SLOPE] < 0)

    @property
    def share(self) -> Floats:
        """Each item's weight in the shelf's mean attraction."""
        weights = self.layout.share**self.power * np.exp(self.clout * self.layout.tier)
        return np.asarray(weights / weights.sum())

    def shelf_wide(self, before: float = 0.5, inflation: float = 1.0) -> tuple[float, float, float]:
        """The pooled lasting diversion: its mean, its variance and its chance of not being zero."""
        seen = Likelihood.of(
            np.array(-self.posterior.shared[SHELF].sum()),
            np.array(self.posterior.shared_covariance[SHELF, SHELF].sum()),
            0.0,
            np.array(self.prior.shared_variance[SHELF].sum()),
        )
        return shrink_diversion(Likelihood(seen.mean, seen.variance * inflation), before)

    def rival_terms(self) -> tuple[Floats, Floats]:
        """The shelf's columns and the pairs'."""
        pull = attraction(self.moved, self.share[:, None], self.diversion[:, None], self.exponent)
        return rival_terms(self.layout, pull, self.share, self.rivals, self.exponent)

    def _design(self) -> tuple[Floats, Floats]:
        shelf, pairs = self.rival_terms()
        parts = [self.working[..., None], self.own, shelf, self.controls, pairs]
        x = self.layout.within_store(np.concatenate(parts, axis=2), self.weight)
        y = x[..., 0].copy()
        x[..., 0] = 1.0
        return x, y

    def _reweigh(self) -> None:
        layout, posterior, present = self.layout, self.posterior, self.layout.present
        fitted = (self.working - self.left) * present
        # A residual in logs for large outcomes, and the quasi-likelihood's for those that may be 0.
        expected, start = np.exp(fitted), _SMALL * self.grain
        miss = (1 + start / expected) * np.log((layout.y + start) / (expected + start))
        miss = np.minimum(miss, 5.0) * present
        self.working = fitted + miss
        # Small outcomes are noisier in proportion, unless the noise multiplies.
        level = (fitted - layout.mean(fitted)[:, None]) * present
        squares = miss**2 / (layout.mean(miss**2) + 1e-12)[:, None]
        power = np.clip(-np.sum(squares * level) / (np.sum(level**2) + 1e-12), 0, 1.5)
        shape = np.exp(power * level.clip(-2, 2)) * present
        rows = present.sum(axis=1)
        spent = np.sum(1 - posterior.variance / self.prior.variance, axis=1)
        shocks = np.diag(posterior.shared_covariance)[self.pooled :].mean()
        noise = np.sum(shape * miss**2, axis=1) / np.maximum(rows - spent, rows / 3) + shocks
        noise += 4 * (np.median(noise) - noise) / (rows + 4) + 1e-8
        # Stores share a week's errors, and weeks follow each other, so a row counts for less.
        regressor = self.x[..., NOW if self.x[..., NOW].any() else SLOPE]
        scores = (regressor * shape * miss / np.sqrt(noise * rows)[:, None]).T
        sums = cosine_sums(scores, layout.period)
        repeated = np.mean(sums**2, axis=0).sum() / (np.sum(scores**2) + 1e-300)
        self.weight = shape / (noise[:, None] * max(repeated, 1.0))

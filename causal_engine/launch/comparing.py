"""One block's comparison: each method's prediction, their blend, and the trials that judge them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import solve_triangular

from causal_engine.arrays import Floats, Ints
from causal_engine.launch import grids
from causal_engine.launch.blocks import SHORTEST_HISTORY, Block, Wave
from causal_engine.launch.covariance import LINGERING, Likeness, Pool, learn_pool
from causal_engine.launch.factor import Forecast, Prior, draw_prior
from causal_engine.launch.scales import Scale
from causal_engine.launch.selection import shared_lean
from causal_engine.launch.synthetic import CLASSIC, Prediction
from causal_engine.launch.trials import STRAY, Trial, excess
from causal_engine.learning.stacking import stacking_weights

CANDIDATES = ("factor", *CLASSIC)

_PLACEBO_GROUPS = 16
_PLACEBO_DATES = 6
_FEWEST_FOR_PLACEBOS = 5  # donors
_TRUST = 8  # the model's own variance counts as so many placebo dates


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Untouched outcomes less what the features explain, with what is needed to compare them."""

    levels: Floats
    index: Floats | None  # of the periods, where things multiply
    guides: Floats  # features, a grid each, where there are no donors
    cycles: list[float]  # seasons' lengths, in periods


@dataclass(frozen=True, eq=False)
class Group:
    """A wave as one series."""

    wave: Wave
    scale: Scale  # of the members
    history: Floats
    members: Floats  # each one's history
    shares: Floats  # of the members in the group
    member_noise: Floats
    noise: float  # of the group's gap to the donors, over a typical unit's


@dataclass(frozen=True, eq=False)
class Part:
    """What one wave would have done over one block, and how unsure that is."""

    comparison: "Comparison"
    group: Group
    forecast: Forecast
    blend: dict[str, float]
    prediction: Prediction
    without: Floats  # a row a member, over the block's periods
    slopes: Floats  # of `without` in the prediction, after the start
    covariance: Floats  # of the prediction's errors
    member_covariance: Floats  # of a typical member's error about the group's
    shared: float  # the share of the error's variance that all waves have in common
    dates: tuple[Trial, ...]

    def leaving_out(self, donor: int) -> Floats:
        """How the prediction after the start moves if one of the block's donors is left out."""
        return self._path(np.array([donor])) - self._whole

    @cached_property
    def _whole(self) -> Floats:
        return self._path(np.array([], dtype=np.intp))

    def _path(self, out: Ints) -> Floats:
        group, comparison = self.group, self.comparison
        found = comparison.predictions(
            list(self.blend), group.history, len(group.shares), self.forecast.variances, out
        )
        return np.asarray(sum(self.blend[m] * found[m].path[group.wave.start :] for m in found))


class Comparison:
    """A block's donors, ready to predict any of its waves."""

    def __init__(self, outcomes: Outcomes, block: Block, method: str, placebos: bool) -> None:
        self.outcomes, self.block = outcomes, block
        self.index = None if outcomes.index is None else outcomes.index[block.periods]
        self.methods = list(CANDIDATES) if method == "auto" else [method]
        placebos = placebos and len(block.donors) >= _FEWEST_FOR_PLACEBOS
        if not placebos and method in ("auto", "forecast"):
            self.methods = ["factor"]
        levels = outcomes.levels[np.ix_(block.donors, block.periods)]
        self.scale = Scale.of(levels, self.index)
        donors = self.scale.forward(levels)
        self.common = np.nan_to_num(grids.two_way(donors)[1])
        self.present = float(np.mean(~np.isnan(levels))) if levels.size else 1.0
        self.lead = max(block.waves, key=lambda wave: len(wave.units) * wave.start)
        guides = outcomes.guides[:, self.lead.units].mean(axis=1)[:, block.periods]
        _, members, shares = self._series(self.lead)
        history = shares @ members
        self.pool: Pool = learn_pool(
            grids.filled(donors, self.common), block.periods, outcomes.cycles, history, guides
        )
        self.likeness = self.pool.likeness()
        covariance = self.pool.covariance(self.pool.variances, self.likeness)
        self.root: Floats = np.asarray(np.linalg.cholesky(covariance), dtype=float)
        self.groups = [self._group(wave) for wave in block.waves]
        dilution = max(float(g.shares @ g.member_noise) / g.noise for g in self.groups)
        self.prior: Prior = draw_prior(
            self.pool, self.likeness, max(dilution, 1.0), self.lead.start
        )
        if len(self.groups) > 1 and self.pool.series > 1:
            waves = ((group.history, group.noise) for group in self.groups)
            lean = shared_lean(self.pool, self.likeness, self.root, waves)
            self.prior = replace(self.prior, common=self.prior.common + lean.path)
            self._doubt = solve_triangular(self.root, lean.doubt.T, lower=True)
        else:
            self._doubt = np.zeros((len(block.periods), 0))
        self._without: dict[bytes, Likeness] = {b"": self.likeness}
        self.trials, self.errors = self._placebo_units() if placebos else ((), np.empty(0))

    def part(self, group: Group) -> Part:
        """Predict one wave."""
        start, count = group.wave.start, len(group.shares)
        forecast = self.prior.forecast(group.history, group.noise)
        methods = list(dict.fromkeys(["factor", *self.methods]))
        found = self.predictions(methods, group.history, count, forecast.variances)
        found["factor"].path[start:] = forecast.path
        paths = np.array([found[method].path for method in self.methods])
        shares = np.ones(1)
        if len(self.methods) > 1:
            # Two accounts of each method's risk: the placebos', and the model's for this very wave.
            away = (paths[:, start:] - forecast.path).mean(axis=1) / np.sqrt(group.noise)
            risk = self.errors.T @ self.errors / len(self.errors) + np.outer(away, away)
            shares = stacking_weights(risk / risk[0, 0], 400)
        weights = np.array([found[method].weights for method in self.methods])
        prediction = Prediction(shares @ paths, shares @ weights)
        dates = self._placebo_dates(group)
        away = prediction.path[start:] - forecast.path
        widening = self._widening(group, forecast, dates)
        # Of the doubt about the shared lean, the part that the wave's own history does not settle.
        doubt = self.root[start:, start:] @ self._doubt[start:]
        covariance = widening * forecast.covariance + np.outer(away, away) + doubt @ doubt.T
        shared = float((doubt.sum(axis=0) ** 2).sum() / covariance.sum())
        shock = float(forecast.variances[:LINGERING].sum()) * group.noise
        without, slopes, member_covariance = self._members(group, prediction.path, shock)
        blend = {m: float(share) for m, share in zip(self.methods, shares, strict=True) if share}
        return Part(
            self, group, forecast, blend, prediction, without, slopes, covariance,
            widening * member_covariance, shared, dates,
        )  # fmt: skip

    def predictions(
        self,
        methods: list[str],
        history: Floats,
        count: int,
        variances: Floats,
        out: Ints | None = None,
    ) -> dict[str, Prediction]:
        """By method, without the donors in `out`."""
        donors = self.pool.donors if out is None else np.delete(self.pool.donors, out, axis=0)
        return {
            method: self.pool.predict(variances, self._likeness(out), history)
            if method == "factor"
            else CLASSIC[method](donors, history, count)
            for method in methods
        }

    def _widening(self, group: Group, forecast: Forecast, dates: tuple[Trial, ...]) -> float:
        """What the trials make of the model's variance."""
        # The wave's own record moves it either way; other units' can only add to it.
        squares = sum((trial.error / trial.spread) ** 2 for trial in dates)
        widening = (_TRUST + squares) / (_TRUST + len(dates))
        # A calm history that is short beside the test says little about what follows.
        start, shares = group.wave.start, group.shares
        noise = shares @ shares + self.likeness.shares**2 @ self.pool.noise
        usual = noise * np.sum(self.root[start:, start:].mean(axis=0) ** 2)
        shortfall = max(usual / forecast.covariance.mean() - widening, 0) * (self.pool.series > 1)
        widening += min(2 * len(forecast.path) / start, 1) ** 2 * shortfall
        return float(widening * max(excess(self.trials, STRAY), 1))

    def _likeness(self, out: Ints | None) -> Likeness:
        key = b"" if out is None else out.tobytes()
        if key not in self._without:
            self._without = {b"": self.likeness, key: self.pool.likeness(out)}
        return self._without[key]

    def _series(self, wave: Wave) -> tuple[Scale, Floats, Floats]:
        """The scale of the wave's members, their histories on it, and their shares."""
        levels = self.outcomes.levels[np.ix_(wave.units, self.block.periods[: wave.start])]
        scale = Scale.of(levels, self.index)
        members = grids.filled(scale.forward(levels), self.common[: wave.start])
        sizes = np.ones(len(levels)) if scale.expected is None else scale.expected[:, 0]
        return scale, members, sizes / sizes.sum()

    def _group(self, wave: Wave) -> Group:
        scale, members, shares = self._series(wave)
        pool, periods = self.pool, self.block.periods[: wave.start]
        noise = pool.relative_noise(members, self.likeness.common)
        if pool.series == 1:
            noise /= shares**2 @ noise  # the variances are those of a group, not of a unit
        together = float(shares**2 @ noise + self.likeness.shares**2 @ pool.noise)
        # Filled gaps are quieter than the truth, by the share that they fill.
        present = np.mean(~np.isnan(self.outcomes.levels[np.ix_(wave.units, periods)]))
        noise /= min(float(present), self.present)
        return Group(wave, scale, shares @ members, members, shares, noise, together)

    def _members(self, group: Group, path: Floats, shock: float) -> tuple[Floats, Floats, Floats]:
        """Each member's outcome, from the group's path and a forecast of its own distance from it.

        Also the slopes of those in the path, and the covariance of a typical member's errors.
        """
        start, shares, noise = group.wave.start, group.shares, group.member_noise
        root, gaps = self.root, group.members - group.history
        level = gaps.mean(axis=1, keepdims=True)
        shocks = solve_triangular(root[:start, :start], (gaps - level).T, lower=True).T
        steps, later = root.diagonal()[:start], root[start:, start:]
        distance = np.hstack([gaps - steps * shocks, level + shocks @ root[start:, :start].T])
        variance = np.concatenate([[0.0], steps[1:] ** 2, np.vecdot(later, later)])
        variance = np.outer(noise * (1 - 2 * shares) + shares**2 @ noise, variance)
        without, slopes = group.scale.back(path + distance, variance + shock)
        if self.index is not None:
            # The mean of a log's inverse depends on its tails: take them from the history (Duan).
            expected = group.scale.back(group.history + distance[:, :start], variance[:, :start])
            without *= group.scale.back(group.members)[0].sum() / expected[0].sum()
        return without, slopes[:, start:], later @ later.T

    def _placebo_units(self) -> tuple[tuple[Trial, ...], Floats]:
        """Groups of donors predicted from the other donors, and each method's errors on them."""
        pool, start, count = self.pool, self.lead.start, len(self.block.donors)
        size = min(len(self.lead.units), max(count // 8, 1))
        groups = min(_PLACEBO_GROUPS, count)
        random, by_size = np.random.default_rng(0), np.argsort(pool.donors.mean(axis=1))
        rounds = -(-groups // (count // size))
        dealt = [random.permutation(by_size)[: count // size * size] for _ in range(rounds)]
        slopes = self.scale.back(pool.donors)[1][:, start:].mean(axis=1)
        trials, errors = [], []
        for out in np.concatenate(dealt).reshape(-1, size)[:groups]:
            actual = pool.donors[out].mean(axis=0)
            found = self.predictions(self.methods, actual[:start], size, pool.variances, out)
            error = np.array([np.mean((actual - one.path)[start:]) for one in found.values()])
            likeness = self._likeness(out)
            noise = pool.noise[out].mean() / size + likeness.shares**2 @ pool.noise
            later = np.linalg.cholesky(pool.covariance(pool.variances, likeness))[start:, start:]
            spread = float(np.sqrt(noise) * np.linalg.norm(later.mean(axis=0)))
            when = int(self.block.periods[start])
            trials.append(Trial(self.block.donors[out], when, error[0], spread, slopes[out].mean()))
            errors.append(error / np.sqrt(noise))
        return tuple(trials), np.array(errors)

    def _placebo_dates(self, group: Group) -> tuple[Trial, ...]:
        """The wave's last stretches before the launch, each forecast from what came before it."""
        end = group.wave.start
        length = max(min(len(self.block.periods) - end, end // 4), 1)
        slopes = group.scale.back(group.members)[1].mean(axis=0)
        trials = []
        earliest = max(SHORTEST_HISTORY, end // 3)
        for start in range(end - length, earliest - 1, -length)[:_PLACEBO_DATES]:
            after = slice(start, start + length)
            forecast = self.prior.forecast(group.history[:start], group.noise, after.stop)
            error = float(np.mean(group.history[after] - forecast.path))
            spread, when = np.sqrt(forecast.covariance.mean()), int(self.block.periods[start])
            trials.append(Trial(group.wave.units, when, error, spread, slopes[after].mean()))
        return tuple(trials)

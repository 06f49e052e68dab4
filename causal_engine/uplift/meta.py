"""The plain S-, T-, X-, R- and DR-learners, on LightGBM or any scikit-learn regressor.

See Künzel et al. (2019) for the first three, Nie and Wager (2021) and Kennedy (2023).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, TypeAlias

import numpy as np

from causal_engine.arrays import Bools, Floats, Ints
from causal_engine.findings import InputError
from causal_engine.learning.boosting import Boosted, Trees, bin_features, boost
from causal_engine.learning.crossfit import Inputs, Model, cross_fit
from causal_engine.learning.estimators import fit_estimator, require_regressor
from causal_engine.progress import Progress
from causal_engine.uplift.aipw import Aipw
from causal_engine.uplift.r_loss import RLoss
from causal_engine.uplift.variation import STAGE, Variation

Plain = Literal["s", "t", "x", "r", "dr"]
PLAIN: tuple[Plain, ...] = ("s", "t", "x", "r", "dr")

# Takes the training rows, a target and weights for each of them, and a seed.
Regress: TypeAlias = Callable[[Ints, Floats, Floats | None, int], Model]


def check_base(base: Any, learner: str) -> None:
    """Refuse a base learner that cannot be used."""
    if base is None:
        return
    if learner == "auto":
        raise InputError(
            "The auto learner chooses its own models, so it takes no base.",
            "Set learner to s, t, x, r or dr, or leave base out.",
        )
    require_regressor(base)


def fit_plain(
    learner: Plain, base: Any, r_loss: RLoss, aipw: Aipw, progress: Progress
) -> tuple[Variation, Floats]:
    """How the effect varies by this learner, and the fitted rows' held-out departures."""
    sample = r_loss.sample
    treated = sample.study.arm == r_loss.arm
    rows, categorical = sample.rows, sample.study.features.categorical
    if learner == "s":
        rows, categorical = _marked(rows, treated * 1.0), np.append(categorical, False)
    regress = _regressor(base, rows, categorical, sample.study.units)
    average = aipw.effect().value / sample.scale
    scores = aipw.scores() / sample.scale
    learn = partial(_learn, learner, regress, r_loss, treated, average, scores)
    ensemble, held_out = cross_fit(
        learn, r_loss.rows, sample.folds, r_loss.eligible, partial(progress, STAGE)
    )
    reference, shares = r_loss.reference
    levels = shares @ ensemble.each(r_loss.rows.take(reference))
    shape = (held_out - sample.folds.by_fold(levels)[sample.folds.of])[:, 0]
    return Variation(ensemble, levels, np.ones(1)), shape


@dataclass(frozen=True, eq=False)
class _Sum:
    """An effect that is a constant plus weighted models."""

    parts: tuple[tuple[float, Model], ...]
    constant: float = 0.0

    def predict(self, rows: Inputs) -> Floats:
        # The last column is the usual outcome, which only the auto learner reads.
        plain = Inputs(rows.x, rows.columns[:, :-1])
        total = np.sum([weight * model.predict(plain) for weight, model in self.parts], axis=0)
        effect: Floats = self.constant + total[:, None]
        return effect


def _learn(
    learner: Plain,
    regress: Regress,
    r_loss: RLoss,
    treated: Bools,
    average: float,
    scores: Floats,
    rows: Ints,
    fold: int,
) -> _Sum:
    y, seed = r_loss.sample.y, r_loss.sample.folds.seed + fold + 1
    if learner == "r":
        return _Sum(((1.0, regress(rows, r_loss.target[rows], r_loss.weights[rows], seed)),))
    if learner == "dr":
        return _Sum(((1.0, regress(rows, scores[rows], None, seed)),))
    if learner == "s":
        # Fitted around the average effect, so regularisation cannot shrink the treatment away.
        both = regress(rows, (y - average * treated)[rows], None, seed)
        return _Sum(((1.0, _Setting(both, 1.0)), (-1.0, _Setting(both, 0.0))), average)
    ones, zeros = rows[treated[rows]], rows[~treated[rows]]
    one, zero = (regress(side, y[side], None, seed) for side in (ones, zeros))
    if learner == "t":
        return _Sum(((1.0, one), (-1.0, zero)))
    features = r_loss.sample.rows
    on_ones = regress(ones, y[ones] - zero.predict(features.take(ones)), None, seed)
    on_zeros = regress(zeros, one.predict(features.take(zeros)) - y[zeros], None, seed)
    share = len(ones) / len(rows)
    return _Sum(((1 - share, on_ones), (share, on_zeros)))


@dataclass(frozen=True, eq=False)
class _Setting:
    """A model that reads the treatment as a feature, with the treatment fixed."""

    model: Model
    treated: float

    def predict(self, rows: Inputs) -> Floats:
        return self.model.predict(_marked(rows, np.full(len(rows), self.treated)))


def _marked(rows: Inputs, treated: Floats) -> Inputs:
    return Inputs(np.column_stack([rows.x, treated]), np.column_stack([rows.columns, treated]))


@dataclass(frozen=True, eq=False)
class _OnTrees:
    trees: Boosted

    def predict(self, rows: Inputs) -> Floats:
        return self.trees.predict(rows.x)


@dataclass(frozen=True, eq=False)
class _OnColumns:
    estimator: Any

    def predict(self, rows: Inputs) -> Floats:
        return np.asarray(self.estimator.predict(rows.columns), dtype=np.float64).ravel()


def _regressor(base: Any, features: Inputs, categorical: Bools, units: Ints | None) -> Regress:
    if base is not None:
        return partial(_fit_estimator, base, features)
    binned = bin_features(features.x, categorical)

    def fit_trees(rows: Ints, target: Floats, weights: Floats | None, seed: int) -> Model:
        trees = Trees(rounds=300, patience=16, leaf_rows=min(20, max(len(rows) // 10, 3)))
        owners = None if units is None else units[rows]
        return _OnTrees(
            boost(binned, rows, target, trees, weights=weights, units=owners, seed=seed)
        )

    return fit_trees


def _fit_estimator(
    base: Any, features: Inputs, rows: Ints, target: Floats, weights: Floats | None, seed: int
) -> Model:
    return _OnColumns(fit_estimator(base, features.take(rows).columns, target, seed, weights))

"""Cross-fitting (Chernozhukov et al., 2018): each row is predicted by models that never saw it.

With four folds or fewer, a model leaves out one. With more, it leaves out a quarter of them, so a
row's prediction averages several models, as in repeated cross-fitting.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import numpy as np

from causal_engine.arrays import Bools, Floats, Ints
from causal_engine.learning.regression import take_rows
from causal_engine.learning.threads import in_parallel

_BLOCK = 16_384  # rows predicted at once; they stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Inputs:
    """Features in the two forms that learners read."""

    x: Floats  # as trees take them
    columns: Floats  # dense and standardised

    def __len__(self) -> int:
        return len(self.x)

    def take(self, rows: Ints) -> "Inputs":
        """Some of the rows."""
        return Inputs(self.x.take(rows, axis=0), take_rows(self.columns, rows))


class Model(Protocol):
    """Anything fitted."""

    def predict(self, rows: Inputs, /) -> Floats:
        """One or several values for each row."""


Fitted = TypeVar("Fitted", bound=Model, covariant=True)


@dataclass(frozen=True, eq=False)
class Folds:
    """Which fold each row is in. There are as many models as folds."""

    of: Ints
    count: int
    seed: int

    @property
    def left_out(self) -> Bools:
        """A row a fold and a column a model: whether the model leaves the fold out."""
        places = np.arange(self.count)
        return (places[:, None] - places) % self.count < max((self.count + 2) // 4, 1)

    def by_fold(self, by_model: Floats) -> Floats:
        """For each fold, the mean over the models that leave it out."""
        shares = self.left_out / self.left_out.sum(axis=1, keepdims=True)
        return np.tensordot(shares, by_model, axes=1)


@dataclass(frozen=True, eq=False)
class Ensemble(Generic[Fitted]):
    """The models of a cross-fit."""

    members: tuple[Fitted, ...]

    def each(self, rows: Inputs) -> Floats:
        """Every member's predictions, stacked."""
        return np.array(list(in_parallel(lambda member: member.predict(rows), self.members)))

    def predict(self, rows: Inputs) -> Floats:
        """The members' average."""
        average: Floats = self.each(rows).mean(axis=0)
        return average


def cross_fit(
    learn: Callable[[Ints, int], Fitted],
    rows: Inputs,
    folds: Folds,
    eligible: Bools,
    report: Callable[[float], None],
    parallel: bool = True,
) -> tuple[Ensemble[Fitted], Floats]:
    """Fit `learn(training rows, fold)` for each fold; return the models, and held-out values."""

    def fit(k: int) -> tuple[Fitted, Ints, Floats]:
        unseen = folds.left_out[:, k][folds.of]
        model = learn(np.flatnonzero(eligible & ~unseen), k)
        wanted = np.flatnonzero(unseen)
        blocks = np.array_split(wanted, len(wanted) // _BLOCK + 1)
        predicted = [model.predict(rows.take(b)).astype(rows.columns.dtype) for b in blocks]
        return model, wanted, np.concatenate(predicted)

    members, total = list[Fitted](), np.empty(0)
    run = in_parallel if parallel else map
    for model, wanted, predicted in run(fit, range(folds.count)):
        total = (
            total if members else np.zeros((len(rows), *predicted.shape[1:]), rows.columns.dtype)
        )
        total[wanted] += predicted
        members.append(model)
        report(len(members) / folds.count)
    total /= folds.left_out[0].sum()
    return Ensemble(tuple(members)), total

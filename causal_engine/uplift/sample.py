"""A study in the forms that the learners read, with its folds."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import lightgbm as lgb
import numpy as np

from causal_engine.arrays import Bools, Floats, Ints
from causal_engine.learning.boosting import Boosted, Trees, bin_features, boost
from causal_engine.learning.crossfit import Folds, Rows
from causal_engine.learning.design import Design, learn_design
from causal_engine.learning.folds import deal_folds
from causal_engine.learning.regression import Regression, take_rows
from causal_engine.progress import Progress, portion
from causal_engine.study import ArmStudy

# With more folds each model sees more of the rows, but the number of models grows as the square.
_FOLDS_UP_TO = ((1_500, 6), (12_000, 5), (60_000, 4))


@dataclass(frozen=True, eq=False)
class Sample:
    """What every stage of one fit shares. Nothing here but `y` depends on the outcome."""

    study: ArmStudy
    design: Design
    rows: Rows
    y: Floats  # the outcome divided by `scale`
    scale: float
    folds: Folds

    @property
    def arms(self) -> int:
        """The number of arms, with the control."""
        return len(self.study.arms)

    @property
    def large(self) -> bool:
        """Whether there are so many rows that speed matters more than the last of the accuracy."""
        return self.folds.count == 3

    @property
    def featureless(self) -> bool:
        """Whether no feature varies."""
        return self.rows.columns.shape[1] == 0

    @cached_property
    def binned(self) -> lgb.Dataset:
        """The features, binned for trees."""
        return bin_features(self.rows.x, self.study.features.categorical)

    def pair(self, arm: int) -> Bools:
        """Which rows got this arm or the control."""
        return (self.study.arm == arm) | (self.study.arm == 0)

    def each_arm(self, progress: Progress) -> Iterator[tuple[int, Progress]]:
        """The arms but the control, each with its part of the progress."""
        count = self.arms - 1
        return ((k + 1, portion(progress, k / count, (k + 1) / count)) for k in range(count))

    def units(self, rows: Ints) -> Ints | None:
        """The unit of each of these rows."""
        return None if self.study.units is None else self.study.units[rows]

    def regression(self, rows: Ints, target: Floats, weights: Floats | None = None) -> Regression:
        """Predicting `target` on these rows; it and `weights` have a value for all rows."""
        weights = np.ones(len(rows)) if weights is None else weights[rows]
        columns = take_rows(self.rows.columns, rows)
        return Regression(columns, target[rows], weights, self.units(rows))

    def boost(self, rows: Ints, task: Regression, trees: Trees, seed: int) -> Boosted:
        """Trees for a regression on these rows."""
        return boost(
            self.binned, rows, task.target, trees, weights=task.weights, units=task.units, seed=seed
        )


def draw_sample(study: ArmStudy, seed: int) -> Sample:
    """Standardise a study and deal its folds."""
    design = learn_design(study.x, study.features.categorical, logs=True)
    count = next((count for most, count in _FOLDS_UP_TO if len(study.y) <= most), 3)
    # Each arm is dealt to at least four folds, so every model has rows of it to learn from.
    folds = deal_folds(len(study.y), count, seed, units=study.units, strata=study.arm)
    scale = 1.0 if study.yes_no else float(study.y.std())
    # Rounding makes the numbers that the learners see the same in every unit of the outcome.
    y = np.round(study.y / scale, 8)
    rows = Rows(study.x, design.matrix(study.x))
    return Sample(study, design, rows, y, scale, Folds(folds, count, seed))


def thinned(rows: Ints, most: int) -> Ints:
    """At most about `most` of the rows, evenly spaced."""
    return rows[:: -(-len(rows) // most) or 1]

"""A study in the forms that the learners read, with its folds."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from causal_engine.arrays import Bools, Floats, Ints
from causal_engine.learning.basis import Catalogue, catalogue_for
from causal_engine.learning.boosting import Binned, Boosted, Trees, bin_features, boost
from causal_engine.learning.crossfit import Folds, Inputs
from causal_engine.learning.design import MOST_LEVELS, Design, learn_design
from causal_engine.learning.folds import deal_folds
from causal_engine.learning.gaussian_process import MOST_COLUMNS
from causal_engine.learning.regression import Regression, take_rows
from causal_engine.learning.sizes import Sizes, sizes_for
from causal_engine.progress import Progress, portion
from causal_engine.study import ArmStudy


@dataclass(frozen=True, eq=False)
class Sample:
    """What every stage of one fit shares. Nothing here but `y` depends on the outcome."""

    study: ArmStudy
    design: Design
    rows: Inputs
    y: Floats  # the outcome above `floor`, divided by `scale`
    floor: float
    scale: float
    folds: Folds
    sizes: Sizes

    @property
    def arms(self) -> int:
        """The number of arms, with the control."""
        return len(self.study.arms)

    @property
    def featureless(self) -> bool:
        """Whether no feature varies."""
        return len(self.design.source) == 0

    @property
    def crowded(self) -> bool:
        """Whether the design has many columns, or too few for some feature's categories."""
        columns = np.bincount(self.design.source, minlength=len(self.study.features.levels))
        levels = (len(names or ()) for names in self.study.features.levels)
        return columns.sum() > MOST_COLUMNS or any(
            count > max(own, 2) for count, own in zip(levels, columns, strict=True)
        )

    def __getstate__(self) -> dict[str, object]:
        """LightGBM's bins cannot be pickled, and are quick to make again."""
        return {name: value for name, value in vars(self).items() if name != "binned"}

    @cached_property
    def binned(self) -> Binned:
        """The features for trees."""
        return bin_features(self.study.x, self.study.features.categorical, bins=63)

    @cached_property
    def catalogue(self) -> Catalogue:
        """The shapes that a formula may give each column."""
        return catalogue_for(self.rows.columns)

    @cached_property
    def dealt(self) -> Floats:
        """Each row's propensities if the arms were dealt at random: their shares of its stratum."""
        arm, stratum = self.study.arm, self.study.stratum
        if stratum is None:
            return np.broadcast_to(np.bincount(arm) / len(arm), (len(arm), self.arms))
        counts = np.zeros((len(self.study.strata), self.arms))
        np.add.at(counts, (stratum, arm), 1)
        shares: Floats = counts / counts.sum(axis=1, keepdims=True)
        return shares[stratum]

    def pair(self, arm: int) -> Bools:
        """Which rows got this arm or the control."""
        return np.isin(self.study.arm, [0, arm])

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

    def boost(self, rows: Ints, task: Regression, trees: Trees, fold: int) -> Boosted:
        """Trees for a regression on these rows."""
        seed = self.folds.seed + fold
        return boost(
            self.binned, rows, task.target, trees, weights=task.weights, units=task.units, seed=seed
        )


def draw_sample(study: ArmStudy, seed: int) -> Sample:
    """Standardise a study and deal its folds."""
    sizes, categorical = sizes_for(len(study.y)), study.features.categorical
    # Features with many categories share the columns that the sizes allow.
    many = sum(len(levels or ()) > MOST_LEVELS for levels in study.features.levels)
    levels = max(sizes.levels // max(many, 1), MOST_LEVELS)
    design = learn_design(study.x, categorical, logs=True, levels=levels)
    # A true zero is kept, for models of proportional effects; any other offset costs precision.
    floor = 0.0 if 0 <= study.y.min() <= 10 * study.y.std() else float(study.y.min())
    scale = 1.0 if study.yes_no else float(study.y.std())
    # Rounding makes the numbers that the learners see the same in every unit of the outcome.
    y = np.round((study.y - floor) / scale, 8)
    rows = design.inputs(study.x)
    folds = deal(study, sizes.folds, seed)
    return Sample(study, design, rows, y, floor, scale, folds, sizes)


def deal(study: ArmStudy, count: int, seed: int) -> Folds:
    """Folds that share out each arm, so that every model has rows of it to learn from."""
    strata = study.arm
    if study.units is not None:
        # A unit with rows in several arms is dealt as one of the rarest of them.
        rarity = np.argsort(np.argsort(np.bincount(study.arm), kind="stable"))
        rarest = np.full(study.units.max() + 1, len(rarity))
        np.minimum.at(rarest, study.units, rarity[study.arm])
        strata, count = rarest[study.units], min(count, len(rarest))
    return Folds(
        deal_folds(len(study.y), count, seed, units=study.units, strata=strata), count, seed
    )

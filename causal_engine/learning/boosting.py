"""LightGBM on features that are binned once, however many models are fitted."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from causal_engine.arrays import Bools, Floats, Ints
from causal_engine.learning.folds import deal_folds
from causal_engine.learning.threads import thread_count

if TYPE_CHECKING:  # it takes longer to import than most fits take, and few of them need it
    import lightgbm as lgb

Binned: TypeAlias = "lgb.Dataset"
_BINNING = {
    "bin_construct_sample_cnt": 5_000,
    "feature_pre_filter": False,
    "enable_bundle": False,
    "verbosity": -1,
}
_STOPPING_PARTS = 6  # one part in this many decides when to stop
_ROUNDS_PER_CHECK = 4


@dataclass(frozen=True)
class Trees:
    """How to grow the trees. `patience` counts rounds without a gain on the stopping rows."""

    leaves: int = 8
    rate: float = 0.15
    rounds: int = 200
    patience: int = 4
    leaf_rows: int = 20


@dataclass(frozen=True, eq=False)
class Boosted:
    """Fitted trees."""

    booster: "lgb.Booster | None"  # None where no tree helped
    level: float
    scale: float

    def predict(self, x: Floats) -> Floats:
        """A value for each row of `x`, whose columns are those that were binned."""
        if self.booster is None or len(x) == 0:
            return np.full(len(x), self.level)
        raw = self.booster.predict(x, raw_score=True, num_threads=thread_count())
        return self.level + self.scale * np.asarray(raw, dtype=np.float64)


def bin_features(x: Floats, categorical: Bools, bins: int = 255) -> Binned:
    """Bin all rows, for `boost` to take subsets of. `x` needs at least one column."""
    import lightgbm as lgb

    return lgb.Dataset(
        x,
        label=np.zeros(len(x), dtype=np.float32),
        categorical_feature=np.flatnonzero(categorical).tolist(),
        params={**_BINNING, "max_bin": bins, "num_threads": thread_count()},
    ).construct()


def boost(
    binned: Binned,
    rows: Ints,
    target: Floats,
    trees: Trees,
    *,
    weights: Floats | None = None,
    units: Ints | None = None,
    seed: int = 0,
) -> Boosted:
    """Fit on `rows` (ascending); `target`, `weights` and `units` have a value for each.

    Some of these rows are set aside to decide when to stop, so rows outside `rows` have no say in
    the model. The target is standardised, so its unit cannot change the trees.
    """
    import lightgbm as lgb

    level = float(np.average(target, weights=weights))
    scale = float(np.sqrt(np.average((target - level) ** 2, weights=weights))) or 1.0
    target = (target - level) / scale
    weights = None if weights is None else weights / weights.mean()
    stopping = deal_folds(len(rows), _STOPPING_PARTS, seed, units=units) == 0

    def subset(chosen: Bools) -> Binned:
        part = binned.subset([])  # which would sort the rows as a list, slowly
        part.used_indices = rows[chosen].astype(np.int32)  # type: ignore[assignment]
        part.construct()
        for field, values in (("label", target), ("weight", weights)):
            if values is not None:
                part.set_field(field, values[chosen].astype(np.float32))
        return part

    if stopping.all():  # a single row or unit: nothing could confirm a split
        return Boosted(None, level, scale)
    booster = lgb.Booster(_settings(trees, seed), subset(~stopping))
    booster.add_valid(subset(stopping), "stopping")
    rounds = _grow(booster, trees)
    if rounds == 0:
        return Boosted(None, level, scale)
    # Through text, which drops the later trees and the memory held for training.
    kept = lgb.Booster(model_str=booster.model_to_string(num_iteration=rounds))
    return Boosted(kept, level, scale)


def _grow(booster: "lgb.Booster", trees: Trees) -> int:
    """Add trees until the stopping rows gain no more, and return the best count."""
    best, least = 0, booster.eval_valid()[0][2]
    for done in range(_ROUNDS_PER_CHECK, trees.rounds + 1, _ROUNDS_PER_CHECK):
        for _ in range(_ROUNDS_PER_CHECK):
            booster.update()
        loss = booster.eval_valid()[0][2]
        # The margin also keeps the rounding of a threaded sum from deciding anything.
        if loss < least - 1e-6 * abs(least):
            best, least = done, loss
        elif done - best >= trees.patience:
            break
    return best


def _settings(trees: Trees, seed: int) -> dict[str, object]:
    return {
        **_BINNING,
        "objective": "l2",
        "num_leaves": trees.leaves,
        "learning_rate": trees.rate,
        "min_data_in_leaf": trees.leaf_rows,
        "min_data_per_group": trees.leaf_rows,
        "lambda_l2": 1.0,
        "boost_from_average": False,
        "deterministic": True,
        "force_col_wise": True,
        "seed": seed % 2**31,
        "num_threads": thread_count(),
    }

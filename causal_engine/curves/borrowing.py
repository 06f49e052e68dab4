"""Thin items learn from the others which shapes, bends and sizes are usual (empirical Bayes)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from causal_engine.arrays import Floats
from causal_engine.curves.averaging import normalised
from causal_engine.curves.candidates import Family, families
from causal_engine.curves.shaping import Shaped
from causal_engine.curves.summary import Summary

_UNLIKE_THE_OTHERS = 0.1  # the belief that an item has nothing in common with them
_WORTH_BORROWING = 0.25  # the least share of an item's size that the others would supply
_LEAST_VARIETY = 0.12  # items' sizes are taken to differ by at least this share


@dataclass(frozen=True, eq=False)
class Loan:
    """What the other items teach one item."""

    families: list[Family]
    share: float  # of its curve's size that comes from them


def lend(summaries: Sequence[Summary], own: Sequence[Shaped]) -> dict[int, Loan]:
    """A loan for each item, by position, whose own rows say little beside what the others say."""
    if len(summaries) < 2:
        return {}
    size, doubt = np.array([_size(shaped) for shaped in own]).T
    usual, variety = _usual_sizes(size, doubt, _yardsticks(summaries))
    share = doubt / (doubt + variety)
    thin = np.flatnonzero(share >= _WORTH_BORROWING)
    habits = _habits(own) if len(thin) else {}
    return {
        int(k): Loan(_taught(summaries[k], habits, usual[k], variety[k]), float(share[k]))
        for k in thin
    }


def _size(shaped: Shaped) -> tuple[float, float]:
    """The mean and variance of an item's size, over the shapes."""
    weight = normalised(np.concatenate([e.models.log_weight[0] for e in shaped.exact]))
    size = np.concatenate([exact.models.size[0] for exact in shaped.exact])
    variance = np.concatenate([exact.models.size_variance[0] for exact in shaped.exact])
    mean = float(weight @ size)
    return mean, float(weight @ (variance + (size - mean) ** 2))


def _yardsticks(summaries: Sequence[Summary]) -> list[Floats]:
    """Items may be alike in slope or in the effect of a relative change, in units or in percent."""
    width = np.array([float(s.spread(s.nodes.doses)) for s in summaries])
    typical = np.array([s.share @ np.abs(s.nodes.doses) for s in summaries])
    level = np.array([s.level for s in summaries])
    sticks = [width / typical, width]
    return sticks + ([stick * level for stick in sticks] if level.min() > 0 else [])


def _usual_sizes(size: Floats, doubt: Floats, sticks: Sequence[Floats]) -> tuple[Floats, Floats]:
    """Each item's size as the others foretell it, on the yardstick that does so best."""
    foretold = [
        (usual * stick, variety * stick**2)
        for stick in sticks
        for usual, variety in [_random_effects(size / stick, doubt / stick**2)]
    ]

    def surprise(forecast: tuple[Floats, Floats]) -> float:
        total = forecast[1] + doubt
        return float(np.sum(np.log(total) + (size - forecast[0]) ** 2 / total))

    return min(foretold, key=surprise)


def _random_effects(size: Floats, doubt: Floats) -> tuple[Floats, Floats]:
    """The mean and variance of each item's true size given only the others.

    The spread between items is averaged over, not estimated: a few items cannot fix it.
    """
    scale = float(np.sqrt(np.median(size**2 + doubt)))
    between = (scale * np.geomspace(_LEAST_VARIETY, 10, 24)[:, None]) ** 2
    precision = 1 / (between + doubt)

    def others(values: Floats) -> Floats:
        return values.sum(axis=1, keepdims=True) - values

    total = others(precision)
    mean = others(precision * size) / total
    misfit = others(precision * size**2) - total * mean**2
    belief = -((np.log(between / (0.4 * scale) ** 2) / 2) ** 2) / 2
    log_weight = belief + (others(np.log(precision)) - np.log(total) - misfit) / 2
    weight = np.exp(log_weight - log_weight.max(axis=0))
    weight /= weight.sum(axis=0)
    usual = (weight * mean).sum(axis=0)
    return usual, (weight * (between + 1 / total + (mean - usual) ** 2)).sum(axis=0)


@dataclass(frozen=True, eq=False)
class _Habit:
    """How often a family is the truth, and where its settings lie, in units of the first belief."""

    weight: float
    centre: Floats
    spread: Floats


def _habits(own: Sequence[Shaped]) -> dict[tuple[str, bool], _Habit]:
    seen: dict[tuple[str, bool], list[tuple[float, Floats, Floats]]] = {}
    for shaped in own:
        shares = normalised(np.array([exact.log_weight for exact in shaped.exact]))
        for share, exact in zip(shares, shaped.exact, strict=True):
            family, weights = exact.candidates.family, exact.weights
            away = (exact.candidates.settings - family.centre) / family.spread
            mean = weights @ away
            entry = float(share), mean, weights @ (away - mean) ** 2
            seen.setdefault((family.shape, family.bare), []).append(entry)
    return {key: _habit(*map(np.array, zip(*rows, strict=True))) for key, rows in seen.items()}


def _habit(share: Floats, mean: Floats, variance: Floats) -> _Habit:
    # Take the first belief out again, to leave what each item's own rows said.
    variance = np.clip(variance, 1e-6, 0.95)
    said, doubt = mean / (1 - variance), variance / (1 - variance)
    precision = 1 / (doubt + 0.1)
    total = precision.sum(axis=0) + 1
    centre = (precision * said).sum(axis=0) / total
    excess = (precision**2 * ((said - centre) ** 2 - doubt)).sum(axis=0)
    between = (np.maximum(excess, 0) + 50) / ((precision**2).sum(axis=0) + 100)
    spread = np.sqrt(np.clip(between + 1 / total, 0.08, 1.0))
    return _Habit(float(share.mean()) + 0.005, centre, spread)


def _taught(
    summary: Summary, habits: dict[tuple[str, bool], _Habit], size: float, variance: float
) -> list[Family]:
    first = families(summary)
    taught = [
        replace(
            family,
            weight=habit.weight * (1 - _UNLIKE_THE_OTHERS),
            centre=family.centre + family.spread * habit.centre,
            spread=family.spread * habit.spread,
            size=size,
            size_variance=variance,
        )
        for family in first
        for habit in [habits[family.shape, family.bare]]
    ]
    return [*(replace(f, weight=f.weight * _UNLIKE_THE_OTHERS) for f in first), *taught]

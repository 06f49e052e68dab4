"""What a fitted demand system says of its shelf: the lasting cross effects, and their errors."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from causal_engine.arrays import Floats, Ints
from causal_engine.curves.rivals.regressors import NOW, SHELF, SLOPE
from causal_engine.curves.rivals.system import System
from causal_engine.response.shelf import Coefficients
from causal_engine.series.serial import cosine_sums

# The chance of rivalry before any data. Products that have prices compete more often than do
# regions or channels with a spend.
_PRICES_COMPETE, _OTHERS_COMPETE = 0.5, 0.2
_BESIDE_PAIRS = 0.9  # where some pair clearly competes, fainter rivalry is likely too
_CHOICE = 0.8  # the most belief in a logit's bend, against a constant elasticity


@dataclass(frozen=True, eq=False)
class Rivalry:
    """What one shelf's data say. Arrays are as in `response.shelf.Shelf`."""

    chance: float  # that the shelf as a whole diverts anything
    close: Floats  # by pair, the chance that it is special
    falling: bool  # whether outcomes fall with the dose, as they do with a price
    share: Floats
    exponent: float
    inside: float  # the shelf's share of what its items compete for; the rest is not buying at all
    diversion: Coefficients
    slope_error: Floats
    item: Ints
    rival: Ints
    closeness: Coefficients
    offset: Floats  # items, cells: what the rivals did to each log outcome


def rivalry_of(system: System) -> Rivalry:
    """The system's pooled diversion has a flat prior. Its real one is applied by conditioning."""
    posterior, pooled, share = system.posterior, system.pooled, system.layout.share
    pairs, falling = np.s_[:, pooled:], system.falling
    # The total is how far the shelf falls with all rivals together; its error is the shared one.
    total, diversion = np.zeros(system.whole.shape), np.zeros(pooled)
    total[:, SHELF], total[pairs] = (share * (1 - share))[:, None], share[:, None]
    diversion[SHELF] = 1.0
    with_total = _covariances(system, total, total[:, :pooled].sum(axis=0))
    inflation = _design_effect(system, *with_total)
    before = _PRICES_COMPETE if falling else _OTHERS_COMPETE
    before += (_BESIDE_PAIRS - before) * system.close.max()
    mean, variance, chance = system.shelf_wide(before, inflation)
    flat = posterior.shared_covariance[SHELF, SHELF].sum()
    slopes = _covariances(system, 0 * total, diversion)[0] / flat
    whole = system.whole - slopes * (mean + posterior.shared[SHELF].sum())

    narrowed = variance - inflation * flat
    common = inflation * with_total[0] + slopes * np.sum(total * slopes) * narrowed
    spread = max(np.sum(total * common), 1e-12)
    common /= np.sqrt(spread)
    variances = posterior.variance.copy()
    variances[pairs] += slopes[pairs] ** 2 * min(narrowed, 0)
    own = np.sqrt(np.maximum(variances - common**2, 0))
    own[:, NOW + 1 : SHELF.stop] = 0.0
    # The own parts are drawn independently, so they already make up some of the total's error.
    common *= np.sqrt(max(1 - np.sum((total * own) ** 2) / spread, 0.0))

    shelf, close = system.rival_terms()
    offset = (shelf @ whole[:, SHELF, None] + close @ whole[:, pooled:, None])[..., 0]
    slope = whole[:, SLOPE]
    return Rivalry(
        chance,
        system.close,
        falling,
        system.share,
        system.exponent,
        _inside(system, offset, mean),
        Coefficients(-whole[:, SHELF].sum(axis=1), -common[:, SHELF].sum(axis=1), own[:, NOW]),
        common[:, SLOPE] * slope / (slope**2 + posterior.variance[:, SLOPE]),
        np.repeat(np.arange(len(share)), system.rivals.shape[1]),
        system.rivals.ravel(),
        Coefficients(-whole[pairs].ravel(), -common[pairs].ravel(), own[pairs].ravel()),
        offset,
    )


def _inside(system: System, offset: Floats, diversion: float) -> float:
    """In a logit it is the diversion, and at constant elasticity 1.

    Data seldom show which holds, so it lies between, as far as they favour shoppers' choice:
    attractions that add up, and rivals that multiply an item's outcome and do not add to it.
    """
    weight, interplay = system.fit_weight, -offset * system.moved
    adding = system.layout.within_store(interplay[..., None], weight)[..., 0]
    multiplies = expit(np.sum(weight * adding * (adding / 4 - system.left)) / 2)
    return float(1 - _CHOICE * system.exponent * multiplies * (1 - np.clip(diversion, 0.2, 1)))


def _covariances(system: System, own: Floats, pooled: Floats) -> tuple[Floats, Floats]:
    """Those of whole coefficients, and of shocks, with a weighted sum of coefficients."""
    shared = np.concatenate([pooled, np.zeros(system.shock.max() + 1)])
    whole, with_shared = system.posterior.covariances(own, shared)
    whole[:, : system.pooled] += with_shared[: system.pooled]
    return whole, with_shared[system.pooled :]


def _design_effect(system: System, whole: Floats, shocks: Floats) -> float:
    """How many times more that sum varies, by its residuals over time, than as modelled."""
    weight, period = system.fit_weight, system.layout.period
    reach = ((system.x @ whole[..., None])[..., 0] + shocks[system.shock]) * weight
    by_shock = np.bincount(system.shock, reach.sum(axis=0))
    modelled = np.sum(reach**2 / (weight + 1e-300))
    modelled += system.prior.shared_variance[-1] * (by_shock @ by_shock)
    terms = max(len(np.unique(period)) // 5, 4)
    sums = cosine_sums(np.sum(reach * system.residual, axis=0), period, terms)
    return max(float(np.mean(sums**2) / (modelled + 1e-300)), 1.0)

"""From each item's components to one kernel, and the error that this leaves in its curve."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.special import softmax

from causal_engine.arrays import Bools, Floats
from causal_engine.curves.adjustment.rows import ItemRows
from causal_engine.curves.dynamics.estimating import Dynamics
from causal_engine.curves.dynamics.kernels import kernel_prior
from causal_engine.curves.dynamics.lag_models import DEGREES, LagModels
from causal_engine.curves.dynamics.lagging import Kernel
from causal_engine.curves.dynamics.serial import series_in
from causal_engine.curves.inherited import Inherited
from causal_engine.learning.links import IDENTITY

# How items' timing may be alike: the belief that hardly any, half or nearly all of them have lags.
_ALIKE = ((0.05, 0.55), (0.5, 0.12), (0.95, 0.33))
_SAME, _KINDRED = 0.55, 0.35  # of those with lags: the commonest component, and others of its sign
_EITHER_WAY = 0.7  # a deviation, beside a dip that may or may not be the dose's doing
_NEGLIGIBLE = 0.01  # of a kernel's weight: its tail is cut there
_LEAST_TOTAL = 0.003  # of a kernel's weight: shares of a smaller lasting effect would be huge


@dataclass(frozen=True, eq=False)
class Timing:
    """When an item's effect arrives."""

    kernel: Kernel
    adstock: float  # the probability that it is doses which add up, and not their effects
    curve: Floats  # the lasting effect's coefficients on the dose's axis, on the link's scale
    inherited: tuple[Inherited, ...]
    models: LagModels
    weights: Floats  # of the models, the first of which is no carry-over

    @property
    def lasts(self) -> bool:
        """Whether it is likelier than not that some of the effect comes later."""
        return bool(self.weights[0] < 0.5)


def share_timing(fits: Mapping[Hashable, Dynamics]) -> dict[Hashable, Timing]:
    """Each item's timing, by Bayesian model averaging under a prior that the others have moved."""
    weights = _weigh([fit.models for fit in fits.values()]) if fits else []
    return {item: _average(fits[item], own) for item, own in zip(fits, weights, strict=True)}


def _weigh(fits: Sequence[LagModels]) -> list[Floats]:
    """The exact posterior of a hierarchical model: items draw from one of a few mixtures."""
    mixtures, belief = _mixtures(fits[0].prior.centre.shape[1])
    evidence = np.zeros((len(fits), mixtures.shape[1]))
    for row, models in zip(evidence, fits, strict=True):
        row[models.places] = np.exp(models.log_evidence - models.log_evidence.max())
    likelihood = evidence @ mixtures.T
    posterior = softmax(np.log(belief) + np.log(likelihood).sum(axis=0))
    weights = evidence * ((posterior / likelihood) @ mixtures)
    return [row[models.places] for row, models in zip(weights, fits, strict=True)]


@cache
def _mixtures(lags: int) -> tuple[Floats, Floats]:
    """A row of shares of the kernels' components for each mixture, and the belief in each."""
    prior = kernel_prior(lags)
    if lags == 1:
        return np.ones((1, 1)), np.ones(1)
    belief, sign = prior.belief[1:] / prior.belief[1:].sum(), prior.centre[1:, 1:].sum(axis=1) > 0
    kin = np.equal.outer(sign, sign) * belief
    kin /= kin.sum(axis=1, keepdims=True)
    lagged = _SAME * np.eye(len(belief)) + _KINDRED * kin + (1 - _SAME - _KINDRED) * belief
    rows = [np.insert(share * lagged, 0, 1 - share, axis=1) for share, _ in _ALIKE]
    return np.vstack(rows), np.concatenate([weight * belief for _, weight in _ALIKE])


def _average(fit: Dynamics, weights: Floats) -> Timing:
    models, usual = fit.models, fit.axis.terms(fit.usual)
    sizes = (models.curves @ usual).std(axis=1) + 1e-300
    shares = as_shares(_without_tail((weights * sizes) @ models.kernels))
    adstock = min(float(weights @ models.prior.adstock) / max(1 - weights[0], 1e-12), 1.0)
    adstock *= shares.min() > -_NEGLIGIBLE
    mean, covariance = _lasting(models, weights)
    inherited = (_inherited(fit, mean, covariance),) if len(weights) > 1 or fit.dip_before else ()
    kernel = Kernel(shares, adstock > 0.5)
    return Timing(kernel, adstock, fit.spread * mean, inherited, models, weights)


def _inherited(fit: Dynamics, mean: Floats, covariance: Floats) -> Inherited:
    """The errors of the lasting curve, with the one in its size set apart."""
    doses, usual = np.linspace(fit.axis.lowest, fit.axis.highest, 65), fit.axis.terms(fit.usual)
    terms = fit.spread * (fit.axis.terms(doses) - usual.mean(axis=1, keepdims=True))
    if fit.form.link is not IDENTITY:
        terms = terms * fit.level * np.exp(np.clip(mean @ terms, -3, 3))
    size = np.cov(usual) @ mean
    size /= size @ mean + 1e-300
    others = np.eye(DEGREES) - np.outer(mean, size)
    scaling = (
        np.sqrt(abs(size @ covariance @ size) + (_EITHER_WAY * fit.dip_before) ** 2) * mean @ terms
    )
    return replace(Inherited.of(doses, terms, others @ covariance @ others.T), scaling=scaling)


def _lasting(models: LagModels, weights: Floats) -> tuple[Floats, Floats]:
    """The lasting curve's coefficients, and the part of their covariance that is due to timing."""
    total = models.kernels.sum(axis=1)
    curves = total[:, None] * models.curves
    moves = models.covariance[:, DEGREES:, DEGREES:]
    follows = np.linalg.solve(moves, models.covariance[:, DEGREES:, :DEGREES])
    slopes = total[:, None, None] * follows
    slopes += models.prior.directions.sum(axis=2)[..., None] * models.curves[:, None]
    within = np.tensordot(weights, slopes.swapaxes(1, 2) @ moves @ slopes, axes=1)
    apart = curves - weights @ curves
    return weights @ curves, within + (apart.T * weights) @ apart


def _without_tail(kernel: Floats) -> Floats:
    tails = np.cumsum(np.abs(kernel[::-1]))[::-1]
    kept = kernel[: np.count_nonzero(tails > _NEGLIGIBLE * tails[0])].copy()
    kept[-1] += kernel[len(kept) :].sum()
    return kept


def as_shares(kernels: Floats) -> Floats:
    """Kernels, with lags on the last axis, scaled to add up to 1."""
    total = kernels.sum(axis=-1, keepdims=True)
    least = _LEAST_TOTAL * np.abs(kernels).sum(axis=-1, keepdims=True)
    kept = np.where(np.abs(total) < least, np.copysign(least, total), total)
    return np.asarray((kernels + (kept - total) * np.eye(1, kernels.shape[-1])[0]) / kept)


def link_error(rows: ItemRows, fit: Dynamics, recent: Bools) -> tuple[Inherited, ...]:
    """How far a curve that multiplies would be out, at today's level, if the effect adds."""
    if fit.link_doubt is None or not (series := series_in(rows)):
        return ()
    drift = fit.drift[series.panel.period - fit.errors.baseline.first]
    today = np.exp(drift - drift.mean())[series.among(recent)].mean()
    doses = np.linspace(fit.axis.lowest, fit.axis.highest, 65)
    terms = fit.axis.terms(doses) - fit.axis.terms(fit.usual).mean(axis=1, keepdims=True)
    return (Inherited(doses, np.array([[today, -1.0]]) @ fit.link_doubt @ terms),)


def with_first_period_kept(kernel: Kernel, ratio: float) -> Kernel:
    """The kernel of a curve that has been made `ratio` times as large.

    Where sales are borrowed it is their dip that was unsure, and not the first period's effect.
    """
    if abs(kernel.shares[0]) <= 1:
        return kernel
    first, later = kernel.shares[0], kernel.shares[1:]
    return replace(
        kernel, shares=as_shares(np.append(first, later * (ratio - first) / later.sum()))
    )


def without_drift(rows: ItemRows, fit: Dynamics, timing: Timing, recent: Bools) -> ItemRows:
    """The rows as if all had been among the `recent` ones, knowing their lags and errors."""
    series = series_in(rows)
    assert series is not None
    drift = fit.drift[series.panel.period - fit.errors.baseline.first]
    drift, today = (drift - drift.mean()) * fit.form.sizes, series.among(recent)
    effect = timing.curve @ series.history.felt(fit.axis.terms, series.rows, timing.kernel)
    if fit.form.link == IDENTITY:
        y = rows.y - drift
        y += np.mean((rows.y - effect)[today]) - np.mean(y - effect)
    else:
        y, undosed = rows.y * np.exp(-drift), np.exp(-effect)
        y *= np.mean((rows.y * undosed)[today]) / np.mean(y * undosed) or 1.0
    serial = replace(
        series, drift=drift, sizes=fit.form.sizes, kernel=timing.kernel, errors=fit.errors
    )
    return replace(rows, y=y, serial=serial)

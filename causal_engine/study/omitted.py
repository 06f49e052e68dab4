"""Noticing a confounder that nobody named: a wave, or a segment with its own holdout share."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import fdtrc

from causal_engine.arrays import Floats, Ints
from causal_engine.findings import InputError
from causal_engine.study.features import Feature
from causal_engine.study.groupings import Grouping
from causal_engine.study.repeats import FEWEST_UNITS, ask_for_unit
from causal_engine.study.residuals import Comparison, codes_of, means, share_within
from causal_engine.study.suspects import as_labels

_CLEAR = 0.001  # the p-value that both the outcome and the treatment must reach
_MATTERS = 0.5  # standard errors by which the estimate moves
_WIDER = 1.5  # times the variance
_MOST_OFFERS = 5


def refuse_omitted(
    comparison: Comparison,
    groupings: Sequence[Grouping],
    headers: tuple[str, str],
    *,
    ask_unit: bool,
    randomised: bool,
) -> None:
    """Stop at the labels, dates or flags that most clearly predict both treatment and outcome.

    `headers` are the treatment's and the outcome's.
    """
    moves, clustered = [], []
    for grouping in groupings:
        for groups in as_labels(comparison, grouping, randomised):
            if not _predicts_both(comparison, groups):
                continue
            residuals = comparison.bent
            sampled = groups[residuals.rows]
            if (shift := residuals.shift(sampled)) > _MATTERS:
                moves.append((round(shift, 6), -grouping.count, grouping.header))
            elif grouping.count >= FEWEST_UNITS and residuals.design_effect(sampled) > _WIDER:
                clustered.append(grouping)
    if moves:
        header = max(moves, key=lambda move: move[:2])[2]
        if comparison.has_arms:
            _refuse_if_offered(
                comparison, next(g for g in groupings if g.header == header), headers
            )
        strata = ", or strata if the split was random within it" * comparison.has_arms
        raise InputError(
            f"'{header}' predicts both '{headers[0]}' and '{headers[1]}', so leaving it out "
            "distorts the effect.",
            f"Make it a feature{strata or ', or by if it names the items'}. If it was recorded "
            "after the treatment, list it under afterwards.",
            header,
            code="omitted",
            option="strata" if comparison.has_arms else "features",
        )
    if clustered and ask_unit:
        raise ask_for_unit(clustered[0])


def _refuse_if_offered(
    comparison: Comparison, grouping: Grouping, headers: tuple[str, str]
) -> None:
    """Where one of its few groups holds all the treated, it may say who was sent the offer."""
    treated = comparison.rows[comparison.treatment[comparison.rows] > 0]
    if grouping.count <= _MOST_OFFERS and not np.ptp(grouping.codes[treated]):
        header = grouping.header
        raise InputError(
            f"'{headers[0]}' occurs in only one group of '{header}', which predicts "
            f"'{headers[1]}' too, so leaving it out distorts the effect.",
            f"If it was set at random and people then chose, set instrument to '{header}'. If not, "
            "make it a feature or, if it was recorded later, list it under afterwards.",
            header,
            code="omitted",
            option="instrument",
        )


def _predicts_both(comparison: Comparison, groups: Ints) -> bool:
    if comparison.linear.differ(groups[comparison.linear.rows])[1] > _CLEAR:
        return False
    rows = comparison.rows
    own = codes_of(groups[rows])
    left = min(share_within(own, contrast) for contrast in comparison.contrasts(rows))
    if left < (0.1 if comparison.has_arms else 0.001):
        return False  # It restates the treatment.
    numbers = [values for feature, values in comparison.reads if feature.kind == "number"]
    if any(_gaps(own, values[rows]).min() >= 0 for values in numbers):
        return False  # It restates a feature, as age bands do.
    if _restates_outcome(own, comparison.y[rows]):
        return False
    outcome, treatment = comparison.bent.differ(groups[comparison.bent.rows])
    if treatment > _CLEAR or outcome < _CLEAR or left > 0.5 or comparison.units is not None:
        return max(outcome, treatment) < _CLEAR
    # Where groups nearly fix the treatment, it takes the credit for their outcomes.
    read = Feature("", "category", tuple(range(groups.max() + 1))), groups.astype(float)
    before, after = comparison.bent, replace(comparison, reads=[*comparison.reads, read]).bent
    added, spare = own.max(), len(after.rows) - own.max() - len(comparison.reads)
    gain = before.outcome.var() / (after.outcome.var() + 1e-12) - 1
    return bool(gain > 0.1 and fdtrc(added, spare, gain * spare / added) < _CLEAR)


def _gaps(groups: Ints, values: Floats) -> Floats:
    """The room between the groups' ranges of the values; negative where they overlap."""
    low, high = np.full(groups.max() + 1, np.inf), np.full(groups.max() + 1, -np.inf)
    np.fmin.at(low, groups, values)
    np.fmax.at(high, groups, values)
    order = np.lexsort((high, low))
    return np.asarray(low[order][1:] - high[order][:-1] - (np.ptp(low[low < np.inf]) == 0))


def _restates_outcome(groups: Ints, y: Floats) -> bool:
    """Whether groups are cut from the outcome, or one fixes it: with no visit there is no sale."""
    gaps, spacing = _gaps(groups, y), np.diff(np.unique(y))
    if gaps.min() >= 0 and np.median(gaps) <= max(np.median(spacing), 0.2 * y.std()):
        return True
    sizes = np.bincount(groups)
    for end in (y == y.min(), y == y.max()):
        fixed = (means(groups, 1.0 * end) > 0.995) & (end.mean() ** sizes < _CLEAR)
        if fixed.any() and (len(sizes) == 2 or sizes[fixed].sum() > end.sum() / 2):
            return True
    return False

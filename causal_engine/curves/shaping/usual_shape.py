"""Items learn from each other which family of shapes is usual.

Where one item's rows hardly show how it bends, the belief in each family settles that. Applied to
every item afresh, that belief outweighs all their rows together. So most items are taken to share
one family, whose posterior, from the other items, is each one's prior (a hierarchical mixture).
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from causal_engine.arrays import Floats
from causal_engine.curves.shaping.averaging import log_evidence
from causal_engine.curves.shaping.candidates import Family, families, spread_out
from causal_engine.curves.shaping.summary import Summary

_ON_ITS_OWN = 0.1  # the chance that an item's family has nothing to do with the others'
_FEWEST_ITEMS, _MOST_VOTES = 5, 40  # fewer items say too little, and more add only time


def family_weights(
    summaries: Sequence[Summary], functionals: Floats, slopes: Floats, variances: Floats
) -> list[Floats]:
    """For each item, the belief in each of its `families`, given all the items' slopes."""
    own = [families(summary) for summary in summaries]
    kinds = sorted({(family.shape, family.bare) for each in own for family in each})
    places = [[kinds.index((family.shape, family.bare)) for family in each] for each in own]
    prior, fit = np.zeros((len(own), len(kinds))), np.ones((len(own), len(kinds)))
    for k, each in enumerate(own):
        prior[k, places[k]] = [family.weight for family in each]
    clearest = np.argsort(variances / (slopes**2 + variances), kind="stable")[:_MOST_VOTES]
    for k in clearest.tolist() if len(own) >= _FEWEST_ITEMS else ():
        root, seen = functionals[k] / np.sqrt(variances[k]), slopes[k] / np.sqrt(variances[k])
        fit[k, places[k]] = _fits(summaries[k], own[k], root, seen)
    totals = prior.sum(axis=1, keepdims=True)
    prior /= totals
    ratios = np.where(prior > 0, fit / np.sum(prior * fit, axis=1, keepdims=True), 1)
    votes = np.log(_ON_ITS_OWN + (1 - _ON_ITS_OWN) * ratios)
    others = votes.sum(axis=0) - votes
    usual = prior * np.exp(others - others.max(axis=1, keepdims=True)) + 1e-300 * prior
    usual /= usual.sum(axis=1, keepdims=True)
    weights = totals * (_ON_ITS_OWN * prior + (1 - _ON_ITS_OWN) * usual)
    return [row[at] for row, at in zip(weights, places, strict=True)]


def _fits(summary: Summary, own: Sequence[Family], root: Floats, seen: float) -> Floats:
    """Each family's likelihood given the slope, which one may expect more than another does."""
    slope = replace(summary, root=root[None], seen=np.array([seen]))
    whole = replace(
        summary, root=np.vstack([summary.root, root]), seen=np.append(summary.seen, seen)
    )
    members = (spread_out(family, summary) for family in own)
    logs = np.array([log_evidence(each, whole) - log_evidence(each, slope) for each in members])
    return np.asarray(np.exp(logs - logs.max()))

"""The shared omitted-feature check, for one arm against the control."""

import numpy as np

from causal_engine.learning.basis import Term, Values, columns_in
from causal_engine.learning.omitted import Influence, influences
from causal_engine.learning.regression import thinned
from causal_engine.uplift.sample import Sample

_ROWS = 20_000


def arm_influences(sample: Sample, arm: int, found: tuple[Term, ...] = ()) -> list[Influence]:
    """One for each feature, which counts with its straight line and any `found` terms."""
    in_arm = sample.study.arm == arm
    sides = [thinned(np.flatnonzero(side), _ROWS // 2) for side in (in_arm, sample.study.arm == 0)]
    rows = np.concatenate(sides)
    columns = sample.rows.take(rows).columns
    names = [sample.study.features.sources[j] for j in sample.design.source]
    headers = [{name} for name in names] + [{names[j] for j in columns_in(term)} for term in found]
    terms = np.vstack([columns.T, Values(columns).stack(found)])
    return influences(terms, headers, in_arm[rows] * 1.0, sample.y[rows])

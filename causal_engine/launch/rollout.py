"""A launch as grids, with a row a unit and a column a period."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from causal_engine.arrays import Bools, Floats, Ints
from causal_engine.findings import Finding
from causal_engine.study.time_axis import TimeAxis


@dataclass(frozen=True, eq=False)
class Rollout:
    """Outcomes, and where and when the change was live."""

    outcome: Floats  # NaN where there is no row, or the unit was shut
    live: Bools
    features: Floats  # a grid each, without gaps
    names: tuple[Hashable, ...]
    axis: TimeAxis
    outcome_header: str
    unit_header: str
    feature_headers: tuple[str, ...]  # one for each grid
    columns: pd.DataFrame
    findings: tuple[Finding, ...]
    run_in: int = 0  # periods before its start that a launch already touches

    @cached_property
    def first(self) -> Ints:
        """Each unit's first touched period; the number of periods if it has none."""
        touched = np.maximum(self.live.argmax(axis=1) - self.run_in, 0)
        return np.where(self.live.any(axis=1), touched, len(self.axis))

    @cached_property
    def untouched(self) -> Bools:
        """Cells before a unit's launch. Effects may linger, so none after a withdrawal counts."""
        return (np.arange(len(self.axis)) < self.first[:, None]) & ~np.isnan(self.outcome)

    @cached_property
    def running_in(self) -> Bools:
        """Cells that a launch touches before it is live."""
        touched = np.arange(len(self.axis)) >= self.first[:, None]
        return np.asarray(touched & (self.live.cumsum(axis=1) == 0))

    def counted(self, count: int) -> str:
        """So many units, in the analyst's word for them."""
        return f"{count:,} {noun(self.unit_header, count)}"

    def span(self, count: int) -> str:
        """So many periods."""
        return f"{count:,} {self.axis.word}{'' if count == 1 else 's'}"


def noun(header: str, count: int = 2) -> str:
    """The word for units that a header suggests.

    >>> noun("Store ID"), noun("City"), noun("Branch", 1), noun("DMA_7")
    ('stores', 'cities', 'branch', 'units')
    """
    word = re.sub(r"[ _]*(id|no\.?|name|number|code)$", "", header.strip().casefold())
    word = word.removesuffix("s") if re.fullmatch("[a-z]{3,12}", word) else "unit"
    if count == 1:
        return word
    return re.sub("(?<=[^aeiou])y$", "ie", word) + ("es" if word.endswith(("ch", "sh")) else "s")

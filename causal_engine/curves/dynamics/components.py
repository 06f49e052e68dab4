"""An error-components split of a panel's rows: series' levels, periods' means, and the rest.

What stores share in a week lies in the periods' means, and so do trend and season (Baltagi and Li,
1991). One series is all means.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from causal_engine.arrays import Floats, Ints
from causal_engine.series.serial import Links
from causal_engine.study.panel import Panel

_SWEEPS = 3  # between series and periods; one is exact where no row is missing


@dataclass(frozen=True, eq=False)
class Parts:
    """Terms, a row each, in parts that add up to them."""

    levels: Floats | None  # a column a series
    means: Floats  # a column a period
    rest: Floats | None  # a column a row of data


class Components:
    """The periods that some rows have, and how to split terms by them.

    Terms are first divided by `sizes`, which are the same for all rows of a series.
    """

    def __init__(self, panel: Panel, sizes: Floats) -> None:
        self.panel, self.sizes = panel, sizes
        self.periods, self.place, self.counts = np.unique(
            panel.period, return_inverse=True, return_counts=True
        )
        self.single = len(self.periods) == len(panel)
        self.gaps = np.diff(self.periods, prepend=-np.inf)

    def split(self, terms: Floats) -> Parts:
        """The parts of terms that have a column a row of data."""
        series, levels = self.panel.series, None
        if series.any():
            terms = terms / self.sizes
            levels = self._by_series @ (terms.T - (self._by_period @ terms.T)[self.place])
            for _ in range(_SWEEPS * (len(self.panel) < len(levels) * len(self.periods))):
                levels = levels + self._by_series @ self._rest(terms.T - levels[series])
            terms, levels = (terms.T - levels[series]).T, levels.T
        if self.single:
            return Parts(levels, terms[:, self._by_time], None)
        means = (self._by_period @ terms.T).T
        return Parts(levels, means, terms - means[:, self.place])

    @cached_property
    def row_links(self) -> Links:
        """Each row's predecessor in its own series."""
        return Links.of(self.panel)

    @cached_property
    def free_rest(self) -> int:
        """The degrees of freedom in the rest."""
        return max(len(self.panel) - len(self.periods) - int(self.panel.series.max()), 0)

    def _rest(self, columns: Floats) -> Floats:
        return np.asarray(columns - (self._by_period @ columns)[self.place])

    @cached_property
    def _by_time(self) -> Ints:
        return np.argsort(self.place)

    @cached_property
    def _by_period(self) -> csr_array:
        return _averaging(self.place)

    @cached_property
    def _by_series(self) -> csr_array:
        return _averaging(self.panel.series)


def _averaging(codes: Ints) -> csr_array:
    return csr_array((1 / np.bincount(codes)[codes], (codes, np.arange(len(codes)))))

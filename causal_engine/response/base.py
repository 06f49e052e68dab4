"""What every set of response curves can answer, whether fitted or typed in."""

from abc import ABC, abstractmethod
from collections.abc import Hashable

from causal_engine.arrays import Floats
from causal_engine.findings import Finding


class ResponseCurves(ABC):
    """A curve for each item. Arrays of doses have a row for each of `items`."""

    items: tuple[Hashable, ...]
    lowest: Floats  # the observed doses' range by item; NaN where unknown
    highest: Floats
    current: Floats  # today's dose; NaN where unknown
    baseline: Floats  # outcome = baseline + effect; NaN where unknown
    findings: tuple[Finding, ...]

    @abstractmethod
    def effect(self, doses: Floats) -> Floats:
        """The effect at each dose, shaped like `doses`."""

    @abstractmethod
    def band(self, doses: Floats) -> tuple[Floats, Floats] | None:
        """The effect's pointwise 95% band, or None where the curves have none."""

    @abstractmethod
    def draws(self, doses: Floats) -> Floats | None:
        """Plausible effects, shaped (items, draws, doses), or None where the curves have none.

        Draw number k of an item is the same curve on every call.
        """

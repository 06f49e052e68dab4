"""Figures as a reader wants them, in sentences and in cells."""

import math
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal, localcontext

import numpy as np

from causal_engine.findings import joined as joined

COUNT = "#,##0"
SHARE = "0%"
CHANGE = "+0.0%;-0.0%;0.0%"


def decimals(values: Iterable[float], digits: int = 3) -> int:
    """Decimal places that show the typical one of `values` to `digits` significant digits.

    >>> decimals([1234.5, 80.0]), decimals([0.0766, 0.0452])
    (0, 4)
    """
    sizes = np.abs(np.fromiter(values, dtype=float))
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    if not sizes.size:
        return 0
    typical = max(float(np.median(sizes)), sizes.max() / 100)
    return int(np.clip(digits - 1 - math.floor(math.log10(typical)), 0, 8))


@dataclass(frozen=True)
class Unit:
    """A way to show amounts: money, with or without a sign, or a plain quantity."""

    sign: str = ""
    money: bool = False
    suffix: str = ""  # such as % or points

    def places(self, values: Iterable[float], digits: int = 3) -> int:
        places = decimals(values, digits)
        # Money is read in whole units or to the penny, unless it is a fraction of a penny.
        return {1: 0, 3: 2}.get(places, places) if self.money else places

    def exact(self, value: float) -> str:
        """An amount that was set, such as a budget or a price.

        >>> Unit("£", money=True).exact(12240), Unit("£", money=True).exact(2.5)
        ('£12,240', '£2.50')
        """
        if value == round(value) and (abs(value) >= 10 or not self.money or not value):
            return self._text(value, 0)
        if self.money and abs(value) < 1000 and round(value, 2) == value:
            return self._text(value, 2)
        return self._text(
            value, max(self.places([value]), 2 if self.money and abs(value) < 100 else 0)
        )

    def rounded(self, value: float, beside: float = 0) -> float:
        """An estimate to three significant digits of itself, or of a larger figure `beside` it."""
        size = max(abs(value), abs(beside))
        return round(value, 2 - math.floor(math.log10(size))) if size >= 1000 else value

    def about(self, value: float, beside: float = 0) -> str:
        """A rounded estimate.

        >>> Unit("£", money=True).about(-12345.6)
        '-£12,300'
        """
        places = self.places([max(abs(value), abs(beside))])
        return self._text(self.rounded(value, beside), places)

    def change(self, value: float) -> str:
        """A rounded estimate with its sign.

        >>> Unit(suffix=" points").change(0.96)
        '+0.960 points'
        """
        return "+" * bool(value > 0) + self.about(value)

    def ranged(self, value: float, low: float, high: float) -> str:
        """An estimate's 95% range in brackets, or nothing if it has none."""
        return f" (95% range {self.span(value, low, high)})" if math.isfinite(high - low) else ""

    def span(self, value: float, low: float, high: float) -> str:
        """The two ends of a range, rounded as its estimate is."""
        if not math.isfinite(high - low):
            return "Not known"
        size = max(abs(value), (high - low) / 2)
        return f"{self.about(low, size)} to {self.about(high, size)}"

    def spread(self, values: Collection[float]) -> str:
        """One amount, or the least and most of several."""
        least, most = (self.exact(float(pick(values))) for pick in (min, max))
        return least if least == most else f"{least} to {most}"

    def _text(self, value: float, places: int) -> str:
        # As Excel rounds: halves go up, after the noise of binary fractions is dropped.
        with localcontext(rounding=ROUND_HALF_UP):
            digits = f"{Decimal(f'{abs(value):.15g}'):,.{places}f}"
        minus = "-" if value < 0 and digits.strip("0.,") else ""
        return f"{minus}{self._prefix()}{digits}{self.suffix}"

    def _prefix(self) -> str:
        return f"{self.sign} " if self.sign[-1:].isalpha() else self.sign

    def cells(self, values: Iterable[float], *, signed: bool = False, digits: int = 3) -> str:
        """An Excel number format that suits `values`."""
        amounts = np.fromiter(values, dtype=float)
        places = self.places(amounts, digits)
        if self.money and np.allclose(amounts, amounts.round(2), rtol=1e-9, atol=0, equal_nan=True):
            places = min(places, 2)
        # Quoted, or Excel would read the letters of "USD" as parts of a date.
        prefix = '"' + re.sub('[";]', "", self._prefix()) + '"' if self.sign else ""
        body = prefix + COUNT + ("." + "0" * places if places else "")
        body += f'"{self.suffix}"' if self.suffix else ""
        return f"+{body};-{body};{body}" if signed else body


PLAIN = Unit()


def counted(count: float, noun: str) -> str:
    """A count with its noun.

    >>> counted(1, "product"), counted(1200, "customer")
    ('1 product', '1,200 customers')
    """
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def headed(text: str) -> str:
    """Text that opens with a user's header, as a heading."""
    return text[:1].upper() + text[1:]

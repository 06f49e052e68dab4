"""What the engine has to say about its input. A spreadsheet has no stderr, so this is data."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

Severity = Literal["error", "warning", "note"]


@dataclass(frozen=True)
class Finding:
    """One observation about the input.

    An error stops the fit, a warning changes how the result should be read, and a note records
    something that was done. `column` says where: a header, an item or some cells. `message` says
    what was seen and what follows from it, and `remedy` what to do.

    The text is for people. Programs read the other fields: `code` names the kind of finding,
    `option` the option that settles it, and `item` the offer, product or unit that it is about.
    """

    severity: Severity
    column: str
    message: str
    remedy: str = ""
    code: str = ""
    option: str = ""
    item: str = ""

    def __str__(self) -> str:
        return f"{self.message} {self.remedy}".strip()


class InputError(ValueError):
    """Input that cannot answer the question. The text names the cause and the remedy."""

    def __init__(
        self,
        message: str,
        remedy: str = "",
        column: str = "",
        *,
        code: str = "",
        option: str = "",
        item: str = "",
    ) -> None:
        self.finding = Finding("error", column, message, remedy, code, option, item)
        super().__init__(str(self.finding))


def written(value: float, digits: int = 9) -> str:
    """A number as a sheet would show it, to so many significant digits.

    >>> written(1234567.0), written(12468.0, 3), written(0.1 + 0.2), written(0.00004)
    ('1,234,567', '12,500', '0.3', '0.00004')
    """
    rounded = f"{value + 0.0:.{digits}g}"
    return f"{Decimal(rounded):,f}" if 1e-9 <= abs(value) < 1e15 else rounded


def listing(values: Iterable[object], most: int = 5) -> str:
    """Quote a few values for a message.

    >>> listing(["a", "b", "c"], most=2)
    "'a', 'b' and 1 more"
    """
    return joined((f"'{value}'" for value in values), most)


def joined(parts: Iterable[object], most: int = 3) -> str:
    """A list as a sentence has it.

    >>> joined("abc"), joined("abcde")
    ('a, b and c', 'a, b, c and 2 more')
    """
    texts = [str(part) for part in parts]
    if len(texts) > most:
        texts[most:] = [f"{len(texts) - most:,} more"]
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))

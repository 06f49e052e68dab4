"""Telling IDs and row numbers, which say nothing about a row, from dates and period counters."""

import re

import numpy as np

from causal_engine.arrays import Floats

_ID_WORDS = frozenset({"id", "uid", "uuid", "guid"})
_NUMBER_WORDS = frozenset({"no", "nr", "num", "number", "key", "code", "ref", "nbr"})
_ROW_WORDS = frozenset({"row", "index", "idx", "record", "line", "serial", "unnamed", "obs"})
_PERSON_WORDS = frozenset(
    {"account", "client", "cust", "customer", "household", "member", "person", "subscriber", "user"}
)
_PERIODS = {
    "day": {"day", "tag", "jour", "dia"},
    "week": {"week", "wk", "ww", "yyyyww", "woche", "kw", "semaine", "semana"},
    "month": {"month", "mth", "yyyymm", "monat", "mois", "mes"},
    "quarter": {"quarter", "qtr"},
}
_PERIOD_WORDS = frozenset(
    """date days weeks months year years period time timestamp t trend hour datum jahr
    fecha""".split()  # noqa: SIM905
).union(*_PERIODS.values())
_SPAN_WORDS = frozenset({"per", "last", "this", "next", "previous", "prior", "since", "a"})
# Each of these ends the header of a code, whatever comes before it: 'Price zone'.
_CODE_WORDS = frozenset(
    """code no nr ref key zip zipcode postcode plz sku upc ean gtin plu barcode dma region zone
    territory district type category subcategory cluster segment""".split()  # noqa: SIM905
)
# These may also end the header of an amount, 'spend_store', so the other words must be known.
_THING_WORDS = frozenset(
    """store shop branch outlet site location restaurant hotel warehouse depot dealer retailer
    chain market geo city town county state province country product item article brand model
    department dept channel supplier vendor seller agent rep campaign group class format filiale
    artikel magasin produit tienda producto""".split()  # noqa: SIM905
)
_WHICH_WORDS = frozenset({"home", "main", "nearest", "preferred", "usual", "retail", "name"})
_AMOUNT_WORDS = frozenset({"per", "of", "in", "to", "from", "at", "by", "for", "count", "total"})
# Distinct whole numbers are no coincidence where chance would have given this many ties.
_TIES_BY_CHANCE = 10


def _words(header: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).casefold()
    # A header's letter case must not matter, so 'CUSTOMERID' splits as 'CustomerId' does.
    stems = "|".join(sorted(_PERSON_WORDS | _ROW_WORDS | _THING_WORDS | {"order"}))
    spaced = re.sub(rf"\b({stems})(id|no|nr|num|number|key|code)\b", r"\1 \2", spaced)
    spaced = re.sub(
        r"\b(year|iso|fiscal)?(week|month)(id|no|nr|num|number)?\b", r"\1 \2 \3", spaced
    )
    return re.findall(r"[^\W\d_]+", spaced.replace("#", " number "))


def counts_periods(header: str) -> bool:
    """Whether the header speaks of time.

    >>> counts_periods("Week no."), counts_periods("week_id"), counts_periods("Row")
    (True, True, False)
    """
    return not _PERIOD_WORDS.isdisjoint(_words(header))


def period_named(header: str) -> str:
    """The period that a column numbers, if its header names just one; otherwise "".

    >>> [period_named(h) for h in ("YEARWEEK", "Month no.", "Visits last week", "Day of week")]
    ['week', 'month', '', '']
    """
    words = set(_words(header))
    named = [period for period, names in _PERIODS.items() if words & names]
    return named[0] if len(named) == 1 and not words & _SPAN_WORDS else ""


def names_person(header: str) -> bool:
    """Whether the header says that the column tells one customer from another.

    >>> names_person("CustomerID"), names_person("Member no."), names_person("customer age")
    (True, True, False)
    """
    words = set(_words(header))
    return bool(words & _PERSON_WORDS or words == {"id"}) and (
        words <= _PERSON_WORDS | _ID_WORDS | _NUMBER_WORDS | {"name"}
    )


def names_id(header: str) -> bool:
    """Whether the header says that the column holds labels, whatever they look like.

    >>> names_id("store_id"), names_id("paid"), names_id("number of visits")
    (True, False, False)
    """
    words = _words(header)
    ends_in_id = bool(words) and not _ID_WORDS.isdisjoint((words[0], words[-1]))
    return (ends_in_id or names_person(header)) and not counts_periods(header)


def is_code(header: str, values: Floats) -> bool:
    """Whether numbers stand for places, products or kinds, so that their size means nothing.

    >>> [is_code(h, np.array([7, 8, 9, 7])) for h in ("Store no.", "Store size", "No. of stores")]
    [True, False, False]
    """
    words = _words(header)
    if not words or counts_periods(header) or not _AMOUNT_WORDS.isdisjoint(words):
        return False
    known = _THING_WORDS | _CODE_WORDS | _WHICH_WORDS | _PERSON_WORDS | _NUMBER_WORDS
    names_thing = known.issuperset(words) and words[0] not in _NUMBER_WORDS
    if not (words[-1] in _CODE_WORDS or names_thing) or not _whole(values):
        return False
    values = values[~np.isnan(values)]
    # Two values are adjusted for alike either way, and may be a yes and a no.
    return 2 < len(np.unique(values)) < len(values)


def is_row_label(header: str, values: Floats, *, rows_are_periods: bool) -> bool:
    """Whether a column of numbers only numbers the rows.

    Where rows are usually periods, a counter may be the trend that confounds the dose, so only
    its header can condemn it.
    """
    words = set(_words(header))
    if counts_periods(header) or "rank" in words or not _whole(values[:100]):
        return False
    values = values[~np.isnan(values)]
    count = len(values)
    if count < 10 or not _whole(values) or len(np.unique(values)) < count:
        return False
    if words <= _ROW_WORDS | _NUMBER_WORDS:
        return True
    span = float(np.ptp(values)) + 1
    return not rows_are_periods and (span == count or count**2 / (2 * span) >= _TIES_BY_CHANCE)


def _whole(values: Floats) -> bool:
    return bool(np.array_equal(values, np.floor(values), equal_nan=True))

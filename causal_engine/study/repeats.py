"""Noticing that one customer fills several rows, which would make intervals too narrow."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from causal_engine.arrays import Floats, Ints
from causal_engine.findings import Finding, InputError
from causal_engine.study.identifiers import counts_periods, names_id, names_person
from causal_engine.study.prepared import Study
from causal_engine.tables.values import labels

_NO_REPEATS = "or unit=none if every row is a separate case."
# An ID with fewer values than this names a region or a campaign, not a customer.
_FEWEST_UNITS = 10
# A group of more rows than this is a store or a product, unless its header says otherwise.
_MOST_ROWS_A_PERSON = 30
_FEW_REPEATS = 0.05


def refuse_repeats(
    study: Study, treatment: Floats | Ints, item: Ints, taken: Collection[str]
) -> list[Finding]:
    """Stop and ask where rows repeat a unit that the user has not named."""
    findings = []
    for position, header in enumerate(map(str, study.data.columns)):
        if header not in taken and names_id(header):
            findings += _repeated_id(study.data.iloc[:, position], study.rows, treatment, item)
    _refuse_twins(study, treatment, item)
    return findings


def _repeated_id(
    column: pd.Series, rows: Ints, treatment: Floats | Ints, item: Ints
) -> list[Finding]:
    if column.is_unique:
        return []
    header, codes = str(column.name), labels(column)[0][rows]
    known = codes >= 0
    # Items are fitted apart, so only repeats within an item matter.
    pairs, group = np.unique(item[known] * len(column) + codes[known], return_inverse=True)
    repeats = len(group) - len(pairs)
    if not repeats or len(pairs) < _FEWEST_UNITS * (item[-1] + 1):
        return []
    if not (
        names_person(header)
        or len(group) <= _MOST_ROWS_A_PERSON * len(pairs)
        or _share_between(group, treatment[known]) > 0.5
    ):
        return []
    seen = f"'{header}' repeats: {len(group):,} rows hold {len(pairs):,} different values."
    if repeats <= _FEW_REPEATS * len(group):
        message = f"{seen} So few repeats barely change the intervals."
        return [Finding("note", header, message, f"Set unit={header} to allow for them.")]
    raise InputError(
        f"{seen} Counted as separate cases, they would give too narrow an interval.",
        f"Set unit={header}, {_NO_REPEATS}",
        header,
    )


def _share_between(group: Ints, values: Floats | Ints) -> float:
    """How much of the values' variation lies between the groups."""
    means = np.bincount(group, values) / np.bincount(group)
    return float(means[group].var() / values.var()) if values.var() else 0.0


def _refuse_twins(study: Study, treatment: Floats | Ints, item: Ints) -> None:
    """Rows are sorted by their features, so twins are neighbours."""
    count = len(item)
    twins = np.flatnonzero(item[1:] == item[:-1])
    for column in study.x.T:
        here, below = column[twins], column[twins + 1]
        twins = twins[(here == below) | (np.isnan(here) & np.isnan(below))]
        if len(twins) < 0.45 * count:
            return
    if len(np.union1d(twins, twins + 1)) < 0.9 * count:
        return
    firsts = np.delete(np.arange(count), twins + 1)
    sources = study.features.sources
    # Such a feature tells nearly all distinct rows apart alone, so it does not tie by chance.
    telling = [
        sources[j]
        for j in np.flatnonzero(~study.features.categorical)
        if len(np.unique(study.x[firsts, j])) >= max(0.8 * len(firsts), 30)
    ]
    dated = {feature.header for feature in study.features.columns if feature.kind == "date"}
    if any(header in dated or counts_periods(header) for header in telling):
        return  # Stores or products share what was true of a week.
    case = np.searchsorted(firsts, twins, side="right")
    mixed = np.unique(case[treatment[twins] != treatment[twins + 1]])
    alike = len(firsts) >= 100 and len(mixed) < 0.05 * len(np.unique(case))
    if len(telling) >= 2 or (telling and alike):
        raise InputError(
            f"Nearly every row has a twin with the same features, even on '{telling[0]}': "
            f"{count:,} rows hold {len(firsts):,} different cases.",
            f"Set unit to the column that names the customer or store, {_NO_REPEATS}",
            telling[0],
        )

"""Noticing that one customer fills several rows, which would make intervals too narrow."""

from collections.abc import Collection, Sequence

import numpy as np

from causal_engine.arrays import Floats, Ints
from causal_engine.findings import InputError
from causal_engine.study.groupings import Grouping
from causal_engine.study.prepared import Study
from causal_engine.study.residuals import Comparison, codes_of, means, share_within

_NO_REPEATS = "or unit=none if every row is a separate case."
# A column with fewer values than this more often names a campaign than a customer or store.
FEWEST_UNITS = 10
_FEW_REPEATS = 0.05  # of the rows: too few to change an interval
_NEARLY_FIXED = 0.1  # the share of the treatment's variance that is left within units


def find_unit(
    comparison: Comparison, groupings: Sequence[Grouping], features: Collection[str]
) -> Grouping | None:
    """The column with many repeating values and one treatment within each, if there is one."""
    found = []
    for grouping in groupings:
        named_number = grouping.holds == "number" and grouping.header in features
        if (left := _left_within(comparison, grouping, named_number)) < _NEARLY_FIXED:
            # A customer's income repeats with the customer, so labels and close numbers go first.
            spread = 0 if grouping.values is None else np.ptp(grouping.values)
            found.append(((named_number, left > 0.01, grouping.count, spread), grouping))
    return min(found, key=lambda pair: pair[0])[1] if found else None


def ask_for_unit(unit: Grouping) -> InputError:
    """The question for a column whose rows cannot be counted as separate cases."""
    return InputError(
        f"'{unit.header}' repeats: {np.sum(unit.codes >= 0):,} rows hold {unit.count:,} different "
        "values. Counted as separate cases, they would give too narrow an interval.",
        f"Set unit={unit.header}, {_NO_REPEATS}",
        unit.header,
        code="repeats",
        option="unit",
    )


def refuse_order_log(comparison: Comparison, unit: Grouping, times: Sequence[Grouping]) -> None:
    """Stop where customers have a row for each order, and so none when they bought nothing."""
    rows = comparison.rows[unit.codes[comparison.rows] >= 0]
    codes = unit.codes[rows]
    sizes = np.bincount(codes)
    if (
        unit.holds == "date"
        or unit.count < FEWEST_UNITS
        or np.mean(comparison.y[rows] == 0) > 0.05
        or sizes.std() < 0.25 * sizes.mean()
        or max(share_within(codes, c) for c in comparison.contrasts(rows)) > _NEARLY_FIXED
    ):
        return
    for time in times:
        day = time.codes[rows]
        if time.holds != "date" or day.min() < 0:
            continue
        visits = codes_of(codes * time.count + day).max() + 1
        filled = visits / (unit.count * time.count)
        # Stores have one row in most periods; customers order now and then, or twice at once.
        if visits > 1.05 * unit.count and filled < (0.85 if visits < 0.9 * len(rows) else 0.4):
            raise InputError(
                f"This looks like a row for each order: '{unit.header}' repeats on scattered "
                "dates, so only basket sizes would be compared.",
                "Make a row a customer with CAUSAL_CUSTOMERS (ce.customers). For the effect per "
                "order, set time=none.",
                unit.header,
                code="order_log",
                option="time",
            )


def _left_within(comparison: Comparison, grouping: Grouping, named_number: bool) -> float:
    """The share of the treatment's variance within the groups; 1 where they are no units."""
    rows = comparison.rows
    if (
        not (4 if comparison.has_arms else FEWEST_UNITS)
        <= grouping.count
        <= (1 - _FEW_REPEATS) * len(rows)
    ):
        return 1.0
    rows = rows[grouping.codes[rows] >= 0]
    codes, item = grouping.codes[rows], comparison.item[rows]
    # Items are fitted apart, so only repeats within an item matter.
    groups = codes_of(item * grouping.count + codes) if item.any() else codes
    given = comparison.contrasts(rows)
    given -= [means(item, contrast)[item] for contrast in given]
    left = max(share_within(groups, contrast) for contrast in given)
    repeats = len(rows) - groups.max() - 1
    if left >= _NEARLY_FIXED or repeats <= _FEW_REPEATS * len(comparison.rows):
        return 1.0
    levels = means(codes, comparison.treatment[rows])
    steps = np.diff(levels)
    in_order = steps.min() >= -1e-9 * abs(levels).max() or steps.max() <= 1e-9 * abs(levels).max()
    if comparison.has_arms:
        # A voucher code is one and the same for all of the control: it only restates the arm.
        fewest = np.bincount(np.rint(levels).astype(np.intp)).min()
        by_chance = repeats * given.var(axis=1).sum() < 4
        if fewest < 2 or by_chance or (named_number and in_order):
            return 1.0
        if grouping.count >= FEWEST_UNITS:
            return left
    elif grouping.holds == "date" or (grouping.holds == "number" and in_order):
        return 1.0
    # These may be mere names for the treatment, unless their outcomes differ too.
    residuals = comparison.linear
    return left if residuals.differ(grouping.codes[residuals.rows])[0] < 0.01 else 1.0


def refuse_copies(study: Study, treatment: Floats | Ints) -> None:
    """Stop where many rows match another in everything, though outcomes otherwise seldom tie."""
    again = (np.diff(study.y) == 0) & (np.diff(treatment) == 0)
    if again.sum() < 30:
        return
    # Outcomes pile up at zero, and at a floor or a cap.
    filled = np.flatnonzero((study.y != 0) & (study.y > study.y.min()) & (study.y < study.y.max()))
    if again[filled[:-1]].sum() <= max(0.15 * len(filled), 30):
        return
    cells = study.data.iloc[study.rows[filled]]
    if (copies := cells.duplicated().to_numpy()).mean() < 0.15:
        return
    # Coarse rows tie by chance, but then their outcomes tie far more often still.
    outcomes = len(np.unique(study.y[filled]))
    if outcomes > max(0.5 * np.sum(~copies), 100) and study.x.shape[1]:
        raise InputError(
            f"{copies.sum():,} rows are exact copies of others, even in '{study.outcome}'. Counted "
            "as separate cases, they would give too narrow an interval.",
            "Use Data > Remove Duplicates, or set unit=none if every row is a separate case.",
            study.outcome,
            code="repeats",
            option="unit",
        )


def refuse_twins(study: Study, treatment: Floats | Ints, item: Ints) -> None:
    """Stop where rows repeat a case that no column names. Sorting has made twins neighbours."""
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
    # Such a feature tells nearly all distinct rows apart alone, so it does not tie by chance.
    telling = {
        study.features.sources[j]: values
        for j in np.flatnonzero(~study.features.categorical)[::-1]
        if len(values := np.unique(study.x[firsts, j])) >= max(0.8 * len(firsts), 30)
    }
    dated = {feature.header for feature in study.features.columns if feature.dated}
    if any(h in dated or np.median(np.diff(values)) == 1 for h, values in telling.items()):
        return  # Stores or products share what was true of a week.
    case = np.searchsorted(firsts, twins, side="right")
    mixed = np.unique(case[treatment[twins] != treatment[twins + 1]])
    alike = len(firsts) >= 100 and len(mixed) < 0.05 * len(np.unique(case))
    if len(telling) >= 2 or (telling and alike):
        header = list(telling)[-1]
        raise InputError(
            f"Nearly every row has a twin with the same features, even on '{header}': "
            f"{count:,} rows hold {len(firsts):,} different cases.",
            f"Set unit to the column that names the customer or store, {_NO_REPEATS}",
            header,
            code="repeats",
            option="unit",
        )

"""Tables which show that the dose is no cause of the outcome, or the outcome not the item's."""

from contextlib import suppress

import numpy as np

from causal_engine.arrays import Floats
from causal_engine.curves.guards import FEWEST_ROWS, Subject
from causal_engine.findings import Finding, InputError, written
from causal_engine.study import DoseStudy
from causal_engine.study.panel import Panel, series_of
from causal_engine.study.residuals import means
from causal_engine.tables.places import brief
from causal_engine.tables.values import kind, numbers

_NEARLY_ALL = 0.9  # of the rows: a few may have been corrected by hand
_TRACKS = 0.1  # the most that a commission's rate moves, beside the outcome's own moves
_IN_PROPORTION = 0.15  # the variance of their ratio, beside the outcome's, in logs
_CLEAR_LEAD = 3.0
_SAMPLE = 2_000


def sample_of(study: DoseStudy) -> slice:
    """Enough of the study's rows to see an identity between columns."""
    return slice(None, None, max(len(study.y) // _SAMPLE, 1))


def other_amounts(study: DoseStudy) -> dict[str, Floats]:
    """The sample's values in the table's other columns of numbers, features or not."""
    found = {}
    for header, column in study.data.iloc[study.rows[sample_of(study)]].items():
        if str(header) not in (study.outcome, study.treatment, study.by):
            with suppress(InputError):
                if kind(column) == "number":
                    found[str(header)] = numbers(column)
    return found


def require_own_outcomes(study: DoseStudy) -> None:
    """Refuse items whose rows all repeat one outcome, which each would be credited with."""
    if study.panel is None or len(study.items) < 2:
        return
    units = study.panel.units if study.units is None else study.units
    cell = series_of([study.panel.period, units], len(study.y))
    shared = np.bincount(series_of([cell, study.item], len(cell)))
    pairs = len(shared) - cell.max() - 1  # rows beyond the first of each period
    first = np.empty(cell.max() + 1)
    first[cell] = study.y
    alike = np.bincount(cell, study.y != first[cell]) == 0
    several = (np.bincount(cell) > 1) & (first != 0)
    if pairs >= FEWEST_ROWS and several.any() and alike[several].mean() >= _NEARLY_ALL:
        raise InputError(
            f"Every '{brief(study.by)}' has the same '{brief(study.outcome)}' in a "
            f"{study.panel.axis.word}, so that is one total, and each would be credited with "
            "what the others brought.",
            f"Use Mix, with a row a {study.panel.axis.word} and a column of "
            f"'{brief(study.treatment)}' for each '{brief(study.by)}'.",
            study.outcome,
            code="shared_outcome",
        )


def require_set_prices(study: DoseStudy, others: dict[str, Floats]) -> None:
    """Refuse a dose that was worked out as another column over the outcome.

    Revenue is also price times units where the price was set. Rounding tells the two apart: the
    figure that was worked out is the one that only matches once it is rounded.
    """
    dose, y = study.dose[sample_of(study)], study.y[sample_of(study)]
    rows = np.flatnonzero(y > 0)
    dose, y = dose[rows], y[rows]
    if study.randomised or len(rows) < FEWEST_ROWS or not others:
        return
    if np.median(dose) < 10 * _rounding(dose):
        return  # any small ratio would round to such doses
    for header, total in ((header, values[rows]) for header, values in others.items()):
        if np.mean(np.abs(total / y - dose) <= _rounding(dose)) < _NEARLY_ALL:
            continue
        multiplied = np.mean(np.abs(dose * y - total) <= _rounding(total)) >= _NEARLY_ALL
        unrounded = _rounding(dose) < 1e-7 * dose.mean() and _rounding(total) > 1e-9 * total.mean()
        if unrounded or not multiplied:
            name = brief(study.treatment)
            set_price = _likest(dose, {h: v[rows] for h, v in others.items() if h != header})
            raise InputError(
                f"'{name}' is '{brief(header)}' over '{brief(study.outcome)}'. It moves with what "
                "was bought and by whom, so it would show an effect even if no price had changed.",
                f"As the dose, use the price that was set{set_price}. If '{name}' is that price, "
                f"leave '{brief(header)}' out of the table.",
                study.treatment,
                code="average_price",
                option="dose",
            )


def _rounding(values: Floats) -> float:
    """How far rounding to their decimal places may have moved the values."""
    values = values[np.isfinite(values)]
    for places in range(7):
        if np.allclose(values, values.round(places), rtol=1e-12, atol=0):
            return 0.501 * 10.0**-places
    return 1e-12 * float(np.abs(values).max())


def _likest(dose: Floats, others: dict[str, Floats]) -> str:
    near = [h for h, v in others.items() if np.mean(np.abs(v - dose) < 0.3 * dose) > _NEARLY_ALL]
    return f", such as '{brief(near[0])}'" if near else ""


def judge_commission(
    dose: Floats, y: Floats, panel: Panel | None, subject: Subject
) -> tuple[Finding, ...]:
    """Refuse a dose that is a rate on this period's outcome or the last; warn if it may be."""
    rows = (np.arange(len(y)) if panel is None else panel.order)[:_SAMPLE]
    if dose.min() < 0 or y.min() < 0:
        return ()
    name, outcome = brief(subject.dose), brief(subject.outcome)
    remedy = f"Leave it out, and count its rate as a cost of each unit of '{outcome}'."
    rate, lead = _rate(dose[rows], y[rows], panel is not None), _commission_lead(dose, y, panel)
    if panel is not None and not rate:
        rate = _rate(dose[rows[1:]], y[rows[:-1]], True)
    if rate or lead > _CLEAR_LEAD:
        raise subject.refusal(
            f"'{name}' is about {written(rate or dose.sum() / y.sum(), 3)} for each unit of "
            f"'{outcome}', as a commission is. It follows '{outcome}', so it cannot show what more "
            "of it would bring.",
            f"{remedy} If it was set at random, set randomised=yes.",
            code="commission",
            option="randomised",
        )
    if lead <= 0:
        return ()
    message = (
        f"'{name}' keeps close to a fixed share of '{outcome}', as a commission does. If it is "
        "one, or is set from the sales that are expected, this curve is far too steep."
    )
    return (subject.finding("warning", message, remedy, code="commission"),)


def _rate(dose: Floats, y: Floats, by_period: bool) -> float:
    """The usual rate, if from row to row the dose is a rate on `y`, or a fee and a rate; else 0."""
    known = (dose > 0) & (y > 0)
    if known.sum() < max(FEWEST_ROWS, len(y) / 2):
        return 0.0
    dose, y = dose[known], y[known]
    moves, follows = np.diff(np.log(y)), np.diff(np.log(dose))
    if moves @ follows <= 0.5 * np.linalg.norm(moves) * np.linalg.norm(follows):
        return 0.0
    # The median lets the rate change now and then.
    if np.median(np.abs(follows - moves)) < _TRACKS * np.median(np.abs(moves)):
        return float(np.median(dose / y))
    rate = float(np.cov(dose, y)[0, 1] / y.var(ddof=1))
    fee = dose - rate * y
    # A cause would need an outcome below 0 without it, and a period's sales with next to no luck.
    wobble = 0.25 if by_period and fee.mean() > 0.05 * dose.mean() else 0.02
    return rate if rate > 0 and fee.mean() > 0 and fee.std() < wobble * dose.std() else 0.0


def _commission_lead(dose: Floats, y: Floats, panel: Panel | None) -> float:
    """Where the two are nearly in proportion, the chi-square by which the dose seems to follow.

    A commission's rate is unrelated to the outcome. Where the dose is the cause, it is the return
    on it that is unrelated to the dose.
    """
    if dose.min() <= 0 or y.min() <= 0 or len(y) < 3 * FEWEST_ROWS:
        return 0.0
    logs = np.log([dose / y, y, dose])
    if panel is not None:  # Large stores, and later years, spend and sell more: no commission.
        logs -= [means(panel.series, values)[panel.series] for values in logs]
        time = panel.period - means(panel.series, panel.period)[panel.series]
        logs -= np.outer(logs @ time / (time @ time + 1e-300), time)
    if logs[0].var() > _IN_PROPORTION * logs[1].var() or not logs.std(axis=1).all():
        return 0.0
    with_outcome, with_dose = len(y) * np.corrcoef(logs)[0, 1:] ** 2
    return float(with_dose - with_outcome) if with_outcome < _CLEAR_LEAD + 2 else 0.0

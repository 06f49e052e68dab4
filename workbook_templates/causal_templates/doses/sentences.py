"""What a plan on curves does, and what it rests on, in sentences."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from causal_engine.response.today import SEVERAL
from causal_templates.doses.results import SLIGHT, DoseResults
from causal_templates.wording import counted, joined


def gain_words(results: DoseResults, gain: float, low: float, high: float) -> str:
    """Such as "profit rises by about £120 per week (95% range £80 to £160)"."""
    subject, sign = results.plan.objective, 1
    if subject == "outcome":
        subject, sign = (
            f"'{results.settings.outcome}'",
            1 if results.settings.goal == "raise" else -1,
        )
    if low < 0 < high:
        change, ends = sign * gain, sorted((sign * low, sign * high))
        size = f"{'+' if change > 0 else ''}{results.gain_unit.about(change)} {results.each_period}"
        return f"{subject} should change by about {size}{results.gain_unit.ranged(change, *ends)}"
    verb = "rise" if sign * gain >= 0 else "fall"
    ends = [low, high] if gain >= 0 else [-high, -low]
    size = results.gain_unit.about(abs(gain)) + f" {results.each_period}"
    return f"{subject} should {verb} by about {size}{results.gain_unit.ranged(abs(gain), *ends)}"


def moves(results: DoseResults, up: str, down: str) -> str:
    """One sentence on who moves where."""
    parts = []
    for verb, moved in ((up, results.movers(1)), (down, results.movers(-1))):
        named = [_move_words(results, row) for row in moved.head(3).to_dict("records")]
        if len(moved) > len(named):
            parts.append(f"{verb} {counted(len(moved), results.noun)}, led by {joined(named[:2])}.")
        elif named:
            parts.append(f"{verb} {joined(named)}.")
    if len(results.bursts):
        runs = (_burst_words(results, row) for row in results.bursts.to_dict("records"))
        parts.append(f"Run {joined(runs)}.")
    if not parts:
        return f"No {results.noun} needs to change."
    _, low, high = results.gain
    return "Only as a test: " * (low < 0 < high and not results.must_cut) + " ".join(parts)


def _move_words(results: DoseResults, row: dict[Hashable, Any]) -> str:
    """Such as "Soap from £40 to £60 a week"."""
    old, new = (_dose_words(results, row[name]) for name in ("current", "dose"))
    name, today = _called(results, row["name"]), results.curves.today
    spend = results.plan.valuation.dose_is == "spend"
    if today and not spend and row["dose"] and not np.isnan(today.share_on[row["place"]]):
        return f"{name} from {old} on average to {new} every {results.period}"
    return f"{name} from {old} to {new}" + f" a {results.period}" * (
        spend and results.plan.periods > 1
    )


def _called(results: DoseResults, name: str) -> str:
    """A lone product has no name, so sentences speak of its column."""
    return name if results.settings.by else f"'{results.settings.dose}'"


def _dose_words(results: DoseResults, dose: float) -> str:
    if results.plan.valuation.dose_is == "discount_share":
        return f"{dose:.1%}"
    return results.dose_unit.exact(dose)


def _burst_words(results: DoseResults, row: dict[Hashable, Any]) -> str:
    """Such as "Shampoo at 20% in 8 weeks of 52 (30% less spend)"."""
    often = counted(row["periods_on"] * results.plan.cycle / results.plan.periods, results.period)
    name, depth = _called(results, row["name"]), _dose_words(results, row["depth"])
    words = f"{name} at {depth} in {often} of {results.plan.cycle}"
    if not row["current_spend"] or abs(change := row["spend"] / row["current_spend"] - 1) < SLIGHT:
        return words
    return f"{words} ({abs(change):.0%} {'more' if change > 0 else 'less'} spend)"


def timing_words(results: DoseResults) -> str:
    """When the weightiest lasting effect arrives; nothing if all arrive at once."""
    if not results.timings:
        return ""
    item, words = next(iter(results.timings.items()))
    if len(results.table) == 1:
        return f"{words} The gain allows for that."
    others = len(results.timings) - 1
    more = f"Curves has the timing of {counted(others, f'other {results.noun}')}. " * bool(others)
    name = results.table["name"].to_dict()[item]
    return f"{name}: {words} {more}The gain allows for that."


def rival_words(results: DoseResults) -> str:
    """How much of an extra sale is not new; nothing where products do not compete."""
    if not results.shelf:
        return ""
    shares = results.cross_effects.groupby("item", sort=False)["taken"].first().dropna()
    weights = results.table["current_outcome"][shares.index]
    taken = float(shares @ weights / weights.sum()) if len(shares) else 0.0
    outcome, allowed = f"extra '{results.settings.outcome}'", "Every figure here allows for that."
    if abs(taken) < SLIGHT:
        return f"Some products affect each other, as Rivals shows. {allowed}"
    if taken < 0:
        return f"One product's {outcome} bring the others {-taken:.0%} as many. {allowed}"
    return f"About {taken:.0%} of one product's {outcome} come from the others. {allowed}"


def passed(results: DoseResults) -> list[str]:
    """What the checks on a plan found to be in order."""
    passed = []
    if results.table["observed"].all():
        passed.append("Every proposed figure is within the range that was tried.")
    if results.plan.gap <= 1e-3:
        passed.append("On these curves, no plan within the limits is more than 0.1% better.")
    return passed


def assumed(results: DoseResults) -> list[str]:
    window = results.plan.window or "all the rows"
    curves, current = results.plan.scope.curves, results.plan.table["current"]
    usual = (curves.current, curves.today.dose if curves.today else curves.current)
    own = not np.isclose(current.to_numpy(), usual).any(axis=0).all()
    today = f"Today is what really happened in {window}"
    sentences = [
        f"{today}{', unless Limits gives a product its own figure' * own}. "
        f"Figures are {results.each_period}.",
        _between_products(results),
    ]
    if np.isnan(results.plan.gap):
        sentences.append("The plan is the best that was found; a better one is not ruled out.")
    if results.stores >= SEVERAL:
        rows = f"A {results.noun} has up to {results.stores:,.0f} rows a {results.period}"
        rows += f", one for each {results.store}" * (results.store != "row")
        whose = "them all together" if results.settings.stores == "all" else "the average one"
        sentences.append(f"{rows}. Every amount is for {whose}.")
    if results.curves.lags is None:
        sentences.append("No effect is carried to later periods, as the rows have no dates.")
    ended = [item for item, why in results.curves.refused.items() if why.code == "ended"]
    if ended:
        sentences.append(f"No longer in the data, and so left out: {joined(ended)}.")
    if left_out := [item for item in results.curves.refused if item not in ended]:
        sentences.append(
            f"The plan leaves out {counted(len(left_out), results.noun)} that could not be "
            f"measured: {joined(left_out)}."
        )
    return sentences


def _between_products(results: DoseResults) -> str:
    if results.shelf:
        return (
            f"{results.noun.title()}s take sales from each other as they have so far; see Rivals."
        )
    if results.curves.shelf and not results.curves.shelf.has_ties:
        return f"The data shows no {results.noun} taking sales from another."
    return f"{results.noun.title()}s take no sales from each other."

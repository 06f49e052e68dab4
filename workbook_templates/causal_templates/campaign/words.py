"""A campaign's result in sentences: whether it paid, the next list, and what both rest on."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

import causal_engine as ce
from causal_engine.findings import Finding
from causal_templates.campaign.planning import Mailing
from causal_templates.campaign.terms import Terms
from causal_templates.setup import Settings
from causal_templates.sheets.summary import Decision
from causal_templates.wording import counted, headed, joined


def last_campaign(
    terms: Terms, fitted: ce.UpliftModel, whole: pd.Series, header: str, findings: Sequence[Finding]
) -> Decision:
    """`whole` is its payback. `fitted` is of the column `header`, which may be the take-up."""
    matched = [found.message for found in findings if found.code == "matched"]
    sentences = [_effects(terms), *_waves(terms), *_takers(terms, fitted, header), *matched]
    return Decision(_verdict(terms, whole), sentences)


def next_list(terms: Terms, mailing: Mailing, budget: float | None) -> Decision:
    sentences = [_offers(terms, mailing), _against_everybody(terms, mailing, budget)]
    return Decision(_advice(terms, mailing), list(filter(None, sentences)))


def ranged(row: pd.Series, name: str) -> tuple[float, float, float]:
    return row[name], row[f"{name}_low"], row[f"{name}_high"]


def _verdict(terms: Terms, whole: pd.Series) -> str:
    if not whole["customers"]:
        return "The data cannot say whether the campaign paid: too few customers are comparable."
    gain, low, high = ranged(whole, "gain")
    words = ("paid", "lost money", "is not shown to have paid")
    if not (terms.valued and terms.costed):
        words = ("worked", "did harm", "is not shown to have worked")
    if terms.costed and not terms.valued:
        words = ("brought more than it cost", "cost more than it brought", words[2])
    verdict = words[0 if low > 0 else 1 if high < 0 else 2]
    sent = f"Sent to {counted(whole['customers'], 'customer')}"
    if terms.costed:
        sent += f" for {terms.money.exact(round(whole['cost'], 2))}"
    unit = terms.gain_unit
    size = (unit.change if terms.valued else unit.about)(gain) + unit.ranged(gain, low, high)
    changed = f"it changed {terms.gain} by" if terms.valued else f"its {terms.gain} came to"
    return f"The campaign {verdict}. {sent}, {changed} about {size}."


def _sizes(terms: Terms, effects: pd.DataFrame) -> list[str]:
    """Each row's effect, and its range in brackets."""
    unit, figures = terms.effect_unit, terms.per_customer(effects[["effect", "low", "high"]])
    return [
        unit.change(size) + "{}" + replace(unit, suffix="").ranged(size, low, high)
        for size, low, high in figures.to_numpy().tolist()
    ]


def _effects(terms: Terms) -> str:
    model = terms.model
    effects = model.effects("treated").dropna(subset="effect")
    effects = effects.sort_values("effect", ascending=terms.sign < 0, kind="stable")
    if effects.empty:
        return "See the Checks sheet."
    named = (f" for {terms.quoted(arm)}" * (len(model.arms) > 1) for arm in effects.index)
    parts = map(str.format, _sizes(terms, effects), named)
    return f"For each customer contacted, '{terms.outcome}' changed by {joined(parts)}."


def _waves(terms: Terms) -> Iterator[str]:
    if len(strata := terms.model.study.strata) > 1:
        yield (
            f"That pools {len(strata):,} waves, each set against its own holdout. "
            "The Effects sheet has the effect in each."
        )


def _takers(terms: Terms, fitted: ce.UpliftModel, header: str) -> Iterator[str]:
    """With an instrument, the effect on those who took the offer up."""
    if fitted is terms.model:
        return
    effects = fitted.effects()
    if effects["effect"].isna().all():
        yield f"Too few took it up to measure what '{header}' itself does."
        return
    yield (
        f"{effects['take_up'].iloc[0]:.0%} of them took it up ('{header}'). For each who did, "
        f"the change is {_sizes(terms, effects)[0].format('')}."
    )


def _advice(terms: Terms, mailing: Mailing) -> str:
    contacted, unit = mailing.figure("contacted")[0], terms.gain_unit
    if not contacted:
        reason = "both fits the budget and earns more than it costs" if terms.costed else "helps"
        return f"Contact nobody: no offer {reason}."
    gain, low, high = mailing.figure("value")
    who = f"{contacted:,.0f} of {counted(mailing.customers['real'].sum(), 'customer')}"
    if mailing.plan.spend:
        who += f" for {terms.money.exact(mailing.plan.spend)}"
    earns = f"about {unit.about(gain)}{unit.ranged(gain, low, high)}"
    if not low > 0:
        # Near break-even, the list that looks best has mostly been the luckiest.
        return (
            f"No list is shown to pay. The best contacts {who}; its {terms.gain} is {earns}, "
            "and more likely below that figure than above."
        )
    return (
        f"Contact {who}. {headed(terms.gain)} should {'rise by' if terms.valued else 'be'} {earns}."
    )


def _offers(terms: Terms, mailing: Mailing) -> str:
    counts, parts = mailing.plan.table["offer"].value_counts(), []
    if len(terms.model.arms) > 1 and len(counts):
        given = (f"{terms.quoted(offer)} to {count:,}" for offer, count in counts.items())
        parts.append(f"gives {joined(given)}")
    if len(counts) and (held := mailing.count("holdout")):
        parts.append(f"holds out {held:,} at random to measure the result")
    return f"The list {', and '.join(parts)}." if parts else ""


def blankets(terms: Terms, mailing: Mailing) -> list[tuple[str, tuple[float, float, float]]]:
    """Each offer for everybody, the most profitable first."""
    found = [(terms.quoted(arm), mailing.figure(f"everybody: {arm}")) for arm in terms.model.arms]
    return sorted(found, key=lambda pair: -pair[1][0])


def _against_everybody(terms: Terms, mailing: Mailing, budget: float | None) -> str:
    unit = terms.gain_unit
    offer, (blanket, *_) = blankets(terms, mailing)[0]
    lead, low, high = mailing.figure("against everybody")
    if mailing.is_everybody:
        return "That is everybody who can be contacted: the data picks out nobody to leave off."
    verb = "gain" if blanket >= 0 else "lose"
    text = f"Giving {offer} to everybody would {verb} about {unit.about(abs(blanket))}"
    cost = terms.by_offer("costs")[list(map(terms.quoted, terms.model.arms)).index(offer)]
    if budget is not None and cost * mailing.count("contact") > budget:
        text += ", budget aside"
    if not mailing.figure("contacted")[0]:
        return f"{text}."
    if low > 0:
        return f"{text}; the list beats that by {unit.about(lead)}{unit.ranged(lead, low, high)}."
    if high < 0:
        return f"{text}, which is more than the list."
    return f"{text}; the data cannot tell that apart from the list."


def passed(terms: Terms, findings: Sequence[Finding]) -> list[str]:
    verdicts, found = terms.model.validation()["beats_random"], []
    if verdicts.any():
        ranked = joined(map(terms.quoted, verdicts.index[verdicts]))
        found.append(
            f"On customers that the model had not seen, its ranking beat chance for {ranked}."
        )
    if not any(finding.code == "placebo" for finding in findings):
        found.append("A made-up offer, dealt out at random, showed no effect.")
    return found


def assumed(terms: Terms, settings: Settings, for_new: bool) -> list[str]:
    money, verb = terms.money, "is worth" if terms.sign > 0 else "costs"
    worth = f"Setup puts no value on '{terms.outcome}', so no figure here is profit."
    if terms.valued:
        worth = f"One unit of '{terms.outcome}' {verb} {money.exact(settings.value)}."
    paid = "Setup gives no costs, so none is taken off."
    if terms.costed:
        paid = f"One contact costs {money.spread(terms.by_offer('costs'))}"
        if "redemption" in terms.options:
            paid += (
                f", and one redemption {money.spread(np.nan_to_num(terms.by_offer('redemption')))}"
            )
        limit = (
            "no budget"
            if settings.budget is None
            else f"a budget of {money.exact(settings.budget)}"
        )
        paid += f". The next list has {limit}."
    future = "Customers will respond next time as they did last time. The holdout is in no list."
    if for_new:
        future += " The list's forecast is corrected by trying its rule on the last campaign."
    return [f"{worth} {paid}", future]

"""A campaign's Summary: first whether the one that was sent paid, then the next list."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

import causal_engine as ce
from causal_engine.findings import Finding
from causal_templates.campaign import words
from causal_templates.campaign.customers import Customers
from causal_templates.campaign.payback import payback
from causal_templates.campaign.planning import Mailing
from causal_templates.campaign.terms import Terms
from causal_templates.inputs import Inputs
from causal_templates.sheets.blocks import Column
from causal_templates.sheets.book import Book
from causal_templates.sheets.charts import Axis, bars_across, fitted
from causal_templates.sheets.page import Page, Tile
from causal_templates.sheets.summary import (
    Decision,
    close_summary,
    gain_tiles,
    identification,
    open_summary,
    write_decision,
)
from causal_templates.wording import COUNT, PLAIN, Unit, counted, headed, joined

_MOST_RIVALS = 4


@dataclass(frozen=True, eq=False)
class Summary:
    inputs: Inputs
    source: Customers
    fitted: ce.UpliftModel
    terms: Terms
    mailing: Mailing
    findings: tuple[Finding, ...]

    @cached_property
    def paid(self) -> tuple[pd.DataFrame, pd.Series]:
        return payback(self.terms)

    @cached_property
    def last(self) -> Decision:
        header = self.inputs.settings.treatment
        return words.last_campaign(self.terms, self.fitted, self.paid[1], header, self.findings)

    @cached_property
    def next(self) -> Decision:
        return words.next_list(self.terms, self.mailing, self.inputs.settings.budget)

    @property
    def decision(self) -> Decision:
        rest = [*self.last.sentences, *self.next.sentences]
        return Decision(self.last.headline, [self.next.headline, *rest])

    def write(self, book: Book) -> None:
        terms, mailing, study = self.terms, self.mailing, self.terms.model.study
        subtitle = f"What '{study.treatment}' did to '{study.outcome}', and who should get what"
        page = open_summary(book, self.inputs, subtitle, self.last, "Did the campaign pay?")
        _write_payback(page, terms, *self.paid)
        page.heading(f"The next list, for {self.source.next_words}")
        write_decision(page, self.next)
        spend = mailing.plan.spend
        page.tiles(
            [
                ("Customers contacted", mailing.figure("contacted")[0], COUNT),
                *[("Cost", spend, terms.money.cells([spend]))] * terms.costed,
                *gain_tiles(terms.gain_label, terms.gain_unit, *mailing.figure("value")),
            ]
        )
        _write_rivals(page, terms, mailing)
        settings, features = self.inputs.settings, self.source.options["features"]
        record, causes = {}, features
        if "contacts" in self.inputs.tables:
            rows = f"{len(self.inputs.data):,} order lines, giving {len(study.rows):,} customers"
            record = {"Rows": rows, "Features": joined(features, most=60) or "None"}
            causes = ["their earlier orders", *["their traits"] * ("traits" in self.inputs.tables)]
        assumed = [
            identification(settings, study.treatment, study.outcome, causes),
            *words.assumed(terms, settings, self.source.next is not None),
        ]
        checks = self.findings, words.passed(terms, self.findings)
        close_summary(page, self.inputs, len(study.rows), *checks, assumed, record)


def _write_payback(page: Page, terms: Terms, offers: pd.DataFrame, whole: pd.Series) -> None:
    if not whole["customers"]:
        return
    shown: dict[str, tuple[str, Unit]] = {"extra": (terms.extra, terms.outcome_unit)}
    if terms.valued or terms.costed:
        shown["gain"] = (headed(terms.gain), terms.gain_unit)
    if whole["cost"] > 0:
        shown["return"] = (f"Back for each {terms.money.exact(1).removesuffix('.00')}", terms.money)
    tiles: list[Tile] = []
    notes = []
    for name, (label, unit) in shown.items():
        tiles.append((label, unit.rounded(whole[name]), unit.cells([whole[name]])))
        notes.append(unit.span(*words.ranged(whole, name)))
    if terms.costed:
        tiles.insert(1, ("Cost of the campaign", whole["cost"], terms.money.cells([whole["cost"]])))
        notes.insert(1, counted(whole["customers"], "contact"))
    page.tiles(tiles, notes)
    if len(offers) < 2:
        return
    unit, rows = terms.gain_unit, [row for _, row in offers.iterrows()]
    page.gap()
    page.table(
        [
            Column("Offer sent", terms.names(offers.index), span=2),
            Column("Customers", offers["customers"], COUNT),
            Column(
                terms.extra,
                map(PLAIN.rounded, offers["extra"]),
                terms.outcome_unit.cells(offers["extra"]),
            ),
            Column(
                "Cost",
                offers["cost"] if terms.costed else [None] * len(rows),
                terms.money.cells(offers["cost"]),
            ),
            Column(
                headed(terms.gain),
                map(unit.rounded, offers["gain"]),
                unit.cells(offers["gain"], signed=True),
            ),
            Column(
                "95% range", [unit.span(*words.ranged(row, "gain")) for row in rows], "@", span=2
            ),
        ]
    )


def _write_rivals(page: Page, terms: Terms, mailing: Mailing) -> None:
    rivals = {"The list": mailing.figure("value")}
    if mailing.is_everybody and len(terms.model.arms) == 1:
        return
    if mailing.figure("contacted")[0] and not mailing.is_everybody:
        rivals[f"A random list, same {'cost' if terms.costed else 'size'}"] = mailing.figure(
            "random list"
        )
    for offer, blanket in words.blankets(terms, mailing)[:_MOST_RIVALS]:
        rivals[f"Everybody gets {offer}" if len(terms.model.arms) > 1 else "Everybody"] = blanket
    value, low, high = np.array(list(rivals.values())).T
    unit = terms.gain_unit
    block = page.workings(
        [
            Column("Who is contacted", rivals),
            *map(Column, (terms.gain_label, "low", "high"), (value, low, high)),
        ]
    )
    chart = bars_across(
        page,
        "Each way of choosing customers, with its 95% range",
        block,
        fitted(Axis(terms.gain_label, unit.cells(value)), [0, *low, *high]),
        {terms.gain_label: 1},
        (value - low, high - value),
    )
    page.charts([chart], height=98 + 30 * len(rivals))

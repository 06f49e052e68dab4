"""One item, from its rows to a summary of its curve with the features' part taken out."""

from dataclasses import dataclass, replace

import numpy as np

from causal_engine.curves.evidence import pooled, weigh_evidence
from causal_engine.curves.guards import (
    Subject,
    biggest_mover,
    held_rows,
    judge_dose,
    require_variety,
)
from causal_engine.curves.jumps import find_jump
from causal_engine.curves.links import LOG, Link
from causal_engine.curves.nodes import Nodes, place_nodes, with_jump
from causal_engine.curves.nuisance import Explained, evened, explain
from causal_engine.curves.rows import Layout, Rows, lay_out
from causal_engine.curves.summary import Summary, summarise
from causal_engine.curves.surface import Problem, Surface, fit_surface, pose
from causal_engine.findings import Finding
from causal_engine.learning.folds import deal_folds
from causal_engine.tables.places import brief

# Larger items are adjusted in blocks of about this many rows, whose evidence adds up. So time
# grows in step with the rows, and memory hardly at all.
_BLOCK_ROWS = 120_000


@dataclass(frozen=True)
class Rules:
    """What is the same for every item."""

    link: Link | None  # None lets each item choose
    weigh_noise: bool
    randomised: bool
    nodes: int
    fewest_rows: int
    seed: int


@dataclass(frozen=True, eq=False)
class Block:
    """Rows that passed the guards, with the model of their dose."""

    rows: Rows
    layout: Layout
    dose: Explained
    findings: tuple[Finding, ...]


@dataclass(frozen=True, eq=False)
class Adjusted:
    """What an item's rows say."""

    summary: Summary
    link: str
    rows: int
    r2: float
    findings: tuple[Finding, ...]
    mover: tuple[Finding, ...]  # about the feature that moves the result most, if it was asked for


def split(rows: Rows, seed: int) -> list[Rows]:
    """The rows in blocks. Many units are kept whole, so that each is compared with itself."""
    count = -(-len(rows) // _BLOCK_ROWS)
    if count == 1:
        return [rows]
    many_units = rows.units is not None and len(np.unique(rows.units)) >= 20 * count
    block = deal_folds(len(rows), count, seed, units=rows.units if many_units else None)
    order = np.argsort(block, kind="stable")
    return [rows.take(part) for part in np.split(order, np.cumsum(np.bincount(block))[:-1])]


def screen(rows: Rows, subject: Subject, rules: Rules) -> Block:
    """Model the dose and run the guards; InputError where these rows cannot give a curve."""
    require_variety(rows, subject, rules.fewest_rows)
    layout, findings = lay_out(rows), []
    held = None if rules.randomised else held_rows(rows, layout, rules.seed)
    if held is not None and np.ptp(rows.dose[~held[0]]) > 0:
        marked, feature = held
        message = (
            f"{marked.mean():.0%} of the rows, marked by '{brief(feature, 30)}', never get another "
            f"'{brief(subject.dose, 30)}' than {np.median(rows.dose[marked]):g}. "
            "The curve is for the other rows only."
        )
        findings.append(subject.finding("warning", message, "Vary it for those too.", feature))
        rows = rows.take(~marked)
        require_variety(rows, subject, rules.fewest_rows)
        layout = lay_out(rows)
    dose = explain(evened(rows.dose), rows, layout, rules.seed)
    findings += judge_dose(rows, layout, dose, subject, rules.randomised)
    return Block(rows, layout, dose, tuple(findings))


def name_mover(block: Block, subject: Subject) -> tuple[Finding, ...]:
    """Data cannot tell a confounder from a result of the dose, so name the one that matters."""
    mover = biggest_mover(block.rows, block.layout)
    if mover is None:
        return ()
    feature, without, given = mover
    message = (
        f"'{brief(feature, 30)}' moves the result most: the slope is {without:.3g} without it and "
        f"{given:.3g} with it."
    )
    remedy = f"Keep it only if it was settled before '{brief(subject.dose, 30)}' was."
    return (subject.finding("note", message, remedy, feature),)


def adjust(rows: Rows, subject: Subject, rules: Rules, explain_mover: bool) -> Adjusted:
    """Take the features' part out of one item's rows."""
    require_variety(rows, subject, rules.fewest_rows)
    nodes, parts = place_nodes(rows.dose, rules.nodes), []
    for part in split(rows, rules.seed):
        block = screen(part, subject, rules)
        problem, surface = _regress(block, nodes, rules)
        if not parts:
            while (jump := find_jump(problem, surface)) and (moved := with_jump(nodes, *jump)):
                nodes = moved
                problem, surface = _regress(block, nodes, rules)
            rules = replace(rules, link=surface.link)
            findings, mover = block.findings, name_mover(block, subject) if explain_mover else ()
        parts.append(weigh_evidence(problem, surface))
    evidence = pooled(parts)
    summary = summarise(evidence, nodes, multiplies=surface.link is LOG)
    return Adjusted(summary, surface.link.name, evidence.rows, evidence.r2, findings, mover)


def _regress(block: Block, nodes: Nodes, rules: Rules) -> tuple[Problem, Surface]:
    problem = pose(block.rows, block.layout, nodes, None if rules.randomised else block.dose)
    return problem, fit_surface(problem, rules.link, rules.weigh_noise, rules.seed)

"""One item, from its rows to a summary of its curve with the features' part taken out."""

from dataclasses import dataclass, replace

import numpy as np

from causal_engine.arrays import Floats, Ints
from causal_engine.curves.adjustment.dose_model import DoseModel, evened, fit_dose_model
from causal_engine.curves.adjustment.jumps import find_jump
from causal_engine.curves.adjustment.outcome_model import OutcomeModel, Problem, pose
from causal_engine.curves.adjustment.outcome_search import fit_outcome_model
from causal_engine.curves.adjustment.overlap import without_held, without_strays
from causal_engine.curves.adjustment.rows import ItemRows, Layout, blocks, clusterings_of, lay_out
from causal_engine.curves.adjustment.score import pooled, score_curve
from causal_engine.curves.guards import Subject, judge_dose, require_variety
from causal_engine.curves.knots import place_knots, with_jump
from causal_engine.curves.shaping.summary import Summary, summarise
from causal_engine.findings import Finding
from causal_engine.learning.least_squares import Weighting
from causal_engine.learning.links import LINKS, Link
from causal_engine.learning.omitted import influences, leaning
from causal_engine.tables.places import brief


@dataclass(frozen=True)
class Rules:
    """What is the same for every item."""

    link: Link | None  # None lets each item choose
    weigh_noise: bool
    randomised: bool
    knots: int
    fewest_rows: int
    seed: int


@dataclass(frozen=True, eq=False)
class Block:
    """Rows that passed the guards, with the model of their dose."""

    rows: ItemRows
    layout: Layout
    dose: DoseModel
    findings: tuple[Finding, ...]


@dataclass(frozen=True, eq=False)
class Adjusted:
    """What an item's rows say."""

    summary: Summary
    link: str
    rows: int
    current: float
    r2: float
    findings: tuple[Finding, ...]
    omitted: tuple[Finding, ...]  # about the feature that moves the result most, if asked for
    fitted: Floats  # each row's fitted mean


def comparable(
    rows: ItemRows, subject: Subject, rules: Rules
) -> tuple[ItemRows, tuple[Finding, ...]]:
    """The rows that a curve can be for; InputError where there are too few."""
    require_variety(rows, subject, rules.fewest_rows)
    rows, findings = without_strays(rows, subject)
    if not rules.randomised:
        rows, held = without_held(rows, subject, rules.seed)
        findings += held
    return rows, findings


def screen(rows: ItemRows, subject: Subject, rules: Rules) -> Block:
    """Model the dose of one block; InputError where the features leave nothing to learn from."""
    require_variety(rows, subject, rules.fewest_rows)
    layout = lay_out(rows)
    dose = fit_dose_model(evened(rows.dose), rows, layout)
    findings = judge_dose(rows, layout, dose, subject, rules.randomised)
    return Block(rows, layout, dose, tuple(findings))


def omitted_feature(block: Block, subject: Subject, rules: Rules) -> tuple[Finding, ...]:
    """A finding on the feature that moves the dose's average slope most, if it moves it far."""
    rows, layout, found = block.rows, block.layout, block.dose.found
    if rules.randomised:
        return ()
    headers = [{header} for header in layout.headers[: layout.count]] + found.headers
    table = np.vstack([layout.straight, found.terms, rows.dose, rows.y])
    table = Weighting(groups=layout.groups).apply(table)
    dates = {header for header, dated in zip(rows.sources, rows.dated, strict=True) if dated}
    moves = influences(table[:-2], headers, table[-2], table[-1])
    if (about := leaning(moves, dates, f"'{brief(subject.dose)}'")) is None:
        return ()
    return (replace(about, message=subject.prefix + about.message),)


def adjust(rows: ItemRows, subject: Subject, rules: Rules, check_omitted: bool) -> Adjusted:
    """Take the features' part out of one item's comparable rows."""
    first, *others = blocks(rows, rules.seed)
    block = screen(rows.take(first), subject, rules)
    findings = block.findings
    omitted = omitted_feature(block, subject, rules) if check_omitted else ()
    knots, clusterings = place_knots(rows.dose, rules.knots), clusterings_of(rows)

    def regress(block: Block, part: Ints | slice) -> tuple[Problem, OutcomeModel]:
        dose = None if rules.randomised else block.dose
        shared = [clustering.within(part) for clustering in clusterings]
        problem = pose(block.rows, block.layout, knots, dose, shared)
        return problem, fit_outcome_model(problem, rules.link, rules.weigh_noise)

    # The first block settles the knots and the link for the others.
    problem, model = regress(block, first)
    while (jump := find_jump(problem, model)) and (moved := with_jump(knots, *jump)):
        knots = moved
        problem, model = regress(block, first)
    rules = replace(rules, link=LINKS[model.link.name])
    parts = [score_curve(problem, model, rules.weigh_noise)]
    fitted = np.empty(len(rows))
    fitted[first] = model.fitted
    for part in others:
        problem, model = regress(screen(rows.take(part), subject, rules), part)
        parts.append(score_curve(problem, model, rules.weigh_noise))
        fitted[part] = model.fitted
    score = pooled(parts)
    summary = summarise(score, knots, multiplies=model.link.name == "log")
    current = float(rows.dose.mean())
    return Adjusted(
        summary, model.link.name, len(rows), current, score.r2, findings, omitted, fitted
    )

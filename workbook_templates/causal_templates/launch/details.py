"""The sheets behind Launch's Summary."""

import pandas as pd

import causal_engine as ce
from causal_engine.launch.result import AROUND
from causal_templates.inputs import Inputs
from causal_templates.launch.wording import Words
from causal_templates.sheets.blocks import Column, name_width
from causal_templates.sheets.book import Book, Formula
from causal_templates.sheets.charts import Axis, Line, band, fitted, line_chart
from causal_templates.sheets.page import Page
from causal_templates.wording import CHANGE, COUNT, headed, joined

_METHODS = {
    "factor": "Factor model: shared movements, and the changed units' own trend",
    "synthetic_did": "Synthetic difference in differences",
    "synthetic_control": "Synthetic control",
    "did": "Before and after, against all the others alike",
}
_WEIGHT = "0.0%"
_MOST_LEFT_OUT = 10


def write_effects(book: Book, launch: ce.Launch, words: Words) -> None:
    units, since = (
        launch.effects(by).iloc[1:].drop(list(AROUND), errors="ignore") for by in ("unit", "since")
    )
    subtitle = (
        f"One {words.unit} or {words.period} is less sure than the whole launch: where their "
        "ranges overlap, they may not really differ."
    )
    widths = [name_width(units.index), *[13] * 7]
    page = Page(book, "Effects", "When and where it worked", subtitle, widths)
    amounts = words.amount.cells(since["effect"], signed=True)
    if len(since) > 1:
        names = ["effect", "low", "high"]
        block = page.workings([Column("since", since.index), *(Column(n, since[n]) for n in names)])
        x = Axis(
            f"{words.period.title()} of the launch", "0", 1, since.index[-1], -(-len(since) // 12)
        )
        y = fitted(Axis(words.outcome, amounts), [0, *since[names].to_numpy().ravel()])
        lines = [Line("Effect", block.series(0), block.series(1), "estimate")]
        lines += band(block.series(0), block.series(2), block.series(3))
        title = f"Effect a {words.unit}, by time since its launch"
        page.charts([line_chart(book, title, x, y, lines, legend="bottom")], height=260)
    page.gap()
    units = units.sort_values("effect", ascending=False)
    columns = [
        Column(words.unit.title(), [str(name) for name in units.index]),
        Column("Changed from", units["start"], words.period_format),
        Column("Lift", units["lift"], CHANGE),
        *_ranged(f"Effect a {words.period}", units, "effect", amounts),
        Column("In all", units["total"], words.amount.cells(units["total"], signed=True)),
        Column("Clear?", ["Yes" if clear else "No" for clear in units["low"] * units["high"] > 0]),
    ]
    page.table(columns)


def write_payback(book: Book, launch: ce.Launch, words: Words, inputs: Inputs) -> None:
    """Native formulas on the extra outcome, so that other costs need no new run."""
    subtitle = "Change the yellow cells. The extra outcome and its 95% range come from the launch."
    page = Page(book, "Payback", "Did it pay?", subtitle, [18, 18, *[14] * 4])
    settings, money = inputs.settings, inputs.money
    typed = settings.value is not None
    value, cost, once = (settings.values[name] or 0.0 for name in ("value", "cost", "one_off"))
    page.gap()
    entries = (
        (f"Profit on 1 of {words.outcome}", value),
        (f"Running cost, a {words.unit} and {words.period}", cost),
        (f"Set-up cost, a {words.unit}", once),
    )
    cells = [
        page.entry(name, v if typed else None, money.cells([v]), "input") for name, v in entries
    ]
    extra, running, setting = (
        launch.payback(*figures) for figures in ((1, 0, 0), (0, 1, 0), (0, 0, 1))
    )
    blank = f'=IF(OR({cells[0]}="",COUNT({cells[1]},{cells[2]})=0),"",'
    for place, (scope, row) in enumerate(extra.iterrows()):
        units, span = words.rollout.counted(row["units"]), words.rollout.span(int(row["periods"]))
        page.heading(f"In all {units}, over the next {span}" if place else f"So far, in {units}")
        top, ends = page.row + 2, row[["profit", "low", "high"]].to_numpy(float)
        counts = (float(running["cost"][str(scope)]), float(setting["cost"][str(scope)]))
        spent = cost * counts[0] + once * counts[1]
        costs = f"{cells[1]}*{counts[0]:.15g}+{cells[2]}*{counts[1]:.15g}"
        look = money.cells([*value * ends, spent])
        headers = ("Estimate", "95% range\nfrom", "95% range\nto")
        figures = [
            Column(h, [end], words.amount.cells(ends)) for h, end in zip(headers, ends, strict=True)
        ]
        page.table([Column("", [f"Extra {words.outcome}"], span=2), *figures])
        figures = [
            Column(
                "",
                [
                    Formula(f"{blank}{text})", result if typed else "")
                    for text, result in (
                        (f"{cells[0]}*{letter}{top}", value * end),
                        (costs, spent),
                        (f"{letter}{top + 1}-{letter}{top + 2}", value * end - spent),
                    )
                ],
                look,
            )
            for letter, end in zip("CDE", ends, strict=True)
        ]
        labels = Column("", ["Profit on that", "Costs", "Profit after costs"], span=2)
        page.table([labels, *figures], header=False)


def write_timeline(book: Book, timeline: pd.DataFrame, words: Words) -> None:
    subtitle = (
        f"{headed(words.outcome)}, summed over the {words.units} that changed. Before the launch, "
        "the gap shows how well the comparison fits."
    )
    page = Page(book, "Timeline", "With and without the launch", subtitle, [13] * 8)
    page.gap()
    level, change = (
        words.amount.cells(timeline[name], signed=name == "effect") for name in ("actual", "effect")
    )
    columns = [
        Column(words.period.title(), timeline.index, words.period_format),
        Column(f"{words.units.title()} with it", timeline["live"], COUNT),
        Column("Actual", timeline["actual"], level),
        *_ranged("Without the launch", timeline, "without", level),
        Column("Gap", timeline["effect"], change),
        Column("Running total", timeline["running"], change),
    ]
    page.table(columns, long=True)


def write_comparison(book: Book, launch: ce.Launch, words: Words) -> None:
    units, methods = launch.comparison(), launch.methods()
    if units.empty:
        return
    moved = "percentages" if launch.scale == "multiply" else "amounts"
    subtitle = (
        f"'Without the launch' follows these {words.units}, by like {moved}, from the changed "
        "ones' own level and trend. A negative weight is a contrast: they move as it does not."
    )
    widths = [name_width(units.index, 30), 30, 14]
    page = Page(book, "Comparison", "What the launch is compared with", subtitle, widths)
    page.heading("Methods, weighted by how well they predict")
    names = [_METHODS[method].replace("units", words.units) for method in methods.index]
    page.table([Column("Method", names, span=2), Column("Weight", methods["weight"], _WEIGHT)])
    page.heading(words.units.title())
    usual = f"Average {words.outcome} a {words.period}"
    columns = [
        Column(words.unit.title(), [str(name) for name in units.index]),
        Column(usual, units["average"], words.amount.cells(units["average"])),
        Column("Weight", units["weight"], _WEIGHT),
    ]
    page.table(columns)


def write_plan(book: Book, plan: ce.LaunchPlan, words: Words) -> None:
    subtitle = (
        f"Chosen from the {words.units} that have not changed, as the others predict them well."
    )
    page = Page(book, "Next test", "Where to test next", subtitle, [13] * 8)
    page.gap()
    page.paragraph(words.next_test(plan), "lead")
    plan_table(page, plan, words)


def plan_table(page: Page, plan: ce.LaunchPlan, words: Words) -> None:
    table = plan.table
    page.heading("The smallest effect that each length of test would find")
    effects, totals = (words.amount.cells(table[name]) for name in ("effect", "total"))
    page.table(
        [
            Column("Length", [words.rollout.span(length) for length in table.index], span=2),
            Column("Lift", table["lift"], _WEIGHT, span=2),
            Column(
                f"{headed(words.outcome)} a {words.unit} and {words.period}",
                table["effect"],
                effects,
                span=2,
            ),
            Column("In all", table["total"], totals, span=2),
        ]
    )
    page.paragraph(
        f"Each was rehearsed on the latest {words.period}s. A longer test need not find a smaller "
        f"lift, as {words.units} drift apart.",
        "help",
    )
    page.heading(f"The {words.units}")
    page.paragraph(joined(plan.units, len(plan.units)))


def placebo_table(page: Page, launch: ce.Launch, words: Words) -> None:
    trials = launch.placebo()
    for check, title, what in (
        ("placebo date", "The launch moved back in time: there should be no effect", "From"),
        (
            "placebo units",
            f"Launches made up in other {words.units}: likewise",
            words.units.title(),
        ),
        ("leaving out", "The effect without each of the heaviest comparisons", "Left out"),
    ):
        rows = trials[trials.index == check].head(
            _MOST_LEFT_OUT if check == "leaving out" else len(trials)
        )
        if len(rows):
            page.heading(title, keep=160)
            look = words.amount.cells(rows["high"] - rows["low"], signed=True)
            page.table(
                [
                    Column(what, rows["what"], span=4),
                    *_ranged(f"Effect a {words.unit} and {words.period}", rows, "effect", look),
                    Column(
                        "As expected?", ["Yes" if passed else "No" for passed in rows["passed"]]
                    ),
                ]
            )


def _ranged(header: str, table: pd.DataFrame, name: str, look: str) -> list[Column]:
    headers = {name: header, "low": "95% range\nfrom", "high": "95% range\nto"}
    return [Column(text, table[column], look) for column, text in headers.items()]

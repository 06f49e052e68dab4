"""Launch's Setup and sheets."""

from dataclasses import replace

from causal_templates.declarations.launch import LAUNCH
from causal_templates.fields import BLANKS, CURRENCY, DATA, FEATURES, READINGS, asked
from causal_templates.job import CHECKS, DATA_SHEET, SUMMARY, Job

_ASK = LAUNCH.inputs

_DATA = (
    DATA,
    asked(
        _ASK["outcome"],
        "Outcome column",
        "Such as sales. Blank if each store or week has a column.",
    ),
    asked(_ASK["unit"], "Store or region column", "Blank if each has a column of its own."),
    asked(_ASK["time"], "Date column", "Days, weeks or months. Blank if each has a column."),
    replace(FEATURES, help="Columns that vary by period and that the change cannot move."),
)
_CHANGE = (
    asked(
        _ASK["treatment"],
        "Change column",
        "Yes where the change was live, or each store's starting date. Or fill in the next two. "
        "With all three blank, Run only plans a test.",
    ),
    asked(_ASK["changed"], "Stores that changed", "Their names, such as Leeds; York."),
    asked(
        _ASK["start"], "First period of the change", "Such as 2026-03-02, or the period's number."
    ),
)
_MONEY = (
    asked(
        _ASK["value"],
        "Profit on 1 of the outcome",
        "Such as 0.3 for sales at a 30% margin. Needed to say whether it paid.",
    ),
    asked(_ASK["cost"], "Running cost", "For one store and period. Type 0 if there is none."),
    asked(_ASK["one_off"], "Set-up cost", "For one store."),
    CURRENCY,
)
_NEXT = (
    asked(_ASK["count"], "Stores to test", "How many, of those that have not changed.", default=5),
    asked(_ASK["periods"], "Length of the test", "In the data's periods.", default=8),
    asked(
        _ASK["lift"],
        "Lift to detect",
        "If given, the plan is the shortest that can.",
        holds="share",
    ),
    asked(_ASK["among"], "Choose among", "The stores that may be tested. Blank allows any."),
)
_SELDOM = (
    asked(_ASK["end"], "Last period of the change", "Only if it was withdrawn."),
    asked(
        _ASK["run_in"],
        "Run-in",
        "Periods of building works or stocking up before each start. Needed only when Run asks.",
    ),
    asked(_ASK["exclude"], "Stores to leave out", "Such as neighbours that may have lost trade."),
    asked(_ASK["control"], "Value for 'not changed'", "Needed only when Run asks."),
    asked(_ASK["method"], "Method", "auto blends them by how well they predict.", default="auto"),
    asked(
        _ASK["scale"], "Effects", "Whether they add or multiply. auto finds out.", default="auto"
    ),
    BLANKS,
    *READINGS,
)

JOB = Job(
    "launch",
    icon="ChartTrendline",
    question="Did the change in some stores work, and where should we test next?",
    data="one row for each store or region and period, from well before the change, with those "
    "that did not change too",
    decision="Say which changed and when, and what it costs.",
    treatment="the period, as with a leaflet or a holiday",
    sections={
        "Your data": _DATA,
        "The change": _CHANGE,
        "Did it pay?": _MONEY,
        "The next test": _NEXT,
        "Seldom changed": _SELDOM,
    },
    inputs={"data": DATA_SHEET},
    results={
        **SUMMARY,
        "Effects": "The effect by time since the launch, and in each store.",
        "Payback": "Type your own margin and costs, and read off the profit.",
        "Timeline": "Each period's outcome, with and without the launch.",
        "Comparison": "The stores and methods behind 'without the launch'.",
        "Next test": "Which stores to test, and the lift that each length of test could detect.",
        **CHECKS,
    },
)

"""Budget's Setup and sheets."""

from causal_templates.declarations.plans import ASSIGN
from causal_templates.doses import fields as doses
from causal_templates.doses.fields import FIT, PLAN
from causal_templates.fields import CURRENCY, DATA, FEATURES, RANDOMISED, asked
from causal_templates.job import CHECKS, DATA_SHEET, GRAPH_SHEET, SUMMARY, InputSheet, Job

_DATA = (
    DATA,
    asked(FIT["outcome"], "Outcome column", "What the money should change."),
    asked(FIT["dose"], "Spend or discount column", "What you set."),
    asked(
        PLAN["dose_is"],
        "That column holds",
        "spend: money for the row. discount: money off a unit, a share (0.2) or percent (20).",
        default="spend",
        choices=tuple(choice for choice in PLAN["dose_is"].choices if choice != "price"),
    ),
    doses.BY,
    FEATURES,
    RANDOMISED,
    asked(
        ASSIGN.inputs["goal"],
        "Which way is better?",
        "raise for sales or visits; lower for churn or complaints.",
        default="raise",
    ),
    doses.PERIOD,
    asked(
        PLAN["same_spend"],
        "A spend on every store's row is",
        "shared for one sum, repeated; each if every store spent it. Needed only when Run asks.",
        choices=("shared", "each"),
    ),
)
_DECISION = (
    asked(PLAN["budget"], "Budget", "For all products. Blank keeps today's total."),
    asked(
        PLAN["periods"],
        "Periods that it covers",
        "Such as 13 for a quarter of weeks; results are then for all 13. Blank is one.",
    ),
    doses.SPEND,
    asked(
        PLAN["value"],
        "Value of one unit of outcome",
        "Your margin on one order, or with discounts its full price. Blank leaves profit out.",
    ),
    asked(PLAN["unit_cost"], "Cost of one unit", "Only if the value above is a price."),
    doses.MAX_MOVE,
    asked(PLAN["step"], "Step", "Proposals are multiples of this. Blank allows any figure."),
    doses.LIMITS,
    CURRENCY,
)
_BURSTS = (
    asked(
        PLAN["bursts"],
        "Plan in bursts?",
        "yes plans how deep and how often; no plans steady figures; auto follows the history.",
        default="auto",
    ),
    asked(PLAN["depths"], "Depths allowed", "Such as 10; 20; 30. Blank allows all that was tried."),
    asked(PLAN["min_periods_on"], "Fewest periods on", "For each product, of those planned for."),
    asked(PLAN["max_periods_on"], "Most periods on", "For each product, of those planned for."),
)
_LIMITS = InputSheet(
    "Limits",
    (*doses.LIMITS_COLUMNS, "value", "group", "group_max"),
    doses.LIMITS_HELP + "value: its own value for one unit of outcome\n"
    "group, group_max: a group, and the most it may spend",
)

JOB = Job(
    "budget",
    icon="ChartTypePieInsertGallery",
    question="Where should the budget go, and what would a cut cost?",
    data="one row for each product and period, with the spend or discount, the outcome, and "
    "whatever else moved both",
    decision="Enter the budget and what an outcome is worth.",
    treatment="the spend",
    sections={
        "Your data": _DATA,
        "The decision": _DECISION,
        "Promotions and flights": _BURSTS,
        "Seldom changed": doses.SELDOM_CHANGED,
    },
    inputs={"data": DATA_SHEET, "limits": _LIMITS, "graph": GRAPH_SHEET},
    results={
        **SUMMARY,
        "Plan": "Today's and the proposed figure for each product.",
        "Calendar": "If the plan has bursts: each product's figure in each period.",
        "Curves": "What more or less would do for each product, and when the effect arrives.",
        **doses.RIVALS_SHEET,
        "What if": "Type your own figures and read off the outcome.",
        "Frontier": "Type another budget and read off the gain.",
        **CHECKS,
    },
)

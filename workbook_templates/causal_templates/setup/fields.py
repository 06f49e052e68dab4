"""What each template asks of its user."""

from dataclasses import dataclass, replace
from typing import Literal

from causal_engine.response.shapes import SHAPES, SPLINE

# Raise this when a Setup written today would be misread by an earlier release.
FORMAT = 1

Kind = Literal["campaign", "budget", "pricing"]
KINDS: tuple[Kind, ...] = ("campaign", "budget", "pricing")

Holds = Literal[
    "table", "column", "text", "choice", "yes_no", "amount", "number", "share", "whole", "amounts"
]


@dataclass(frozen=True)
class Field:
    """One input cell. It is found by `name`, so its label, help and row are free to change."""

    name: str
    label: str
    holds: Holds
    help: str
    default: str | float | None = None
    choices: tuple[str, ...] = ()
    required: bool = False


_DATA = Field(
    "data", "Data", "table", "The sheet, Table or range that holds your rows.", "Data", (), True
)
_RANDOMISED = Field(
    "randomised",
    "Was it randomised?",
    "yes_no",
    "Yes only if chance alone decided who got what. If not, tick all that swayed the choice.",
    "No",
)
_GOAL = Field(
    "goal",
    "Which way is better?",
    "choice",
    "raise for sales or visits; lower for churn or complaints.",
    "raise",
    ("raise", "lower"),
)
_BY = Field("by", "Product column", "column", "A curve is fitted for each. Blank for one product.")
_UNIT = Field(
    "unit",
    "Repeating customer or store",
    "column",
    "The column that names them, if the same one is on several rows.",
)
_BLANKS = Field(
    "blanks",
    "A blank outcome means",
    "choice",
    "zero, or unknown to skip the row. Needed only when more than 5% are blank.",
    choices=("zero", "unknown"),
)
_CURRENCY = Field("currency", "Currency sign", "text", "Shown before amounts, such as £, $ or €.")
_PERIOD = Field(
    "period", "One row covers one", "text", "Such as day or week. Results are for one.", "period"
)
_GRAPH = Field(
    "graph", "Graph", "table", "The sheet or range of causes and effects. It may be empty."
)
_LIMITS = Field(
    "limits", "Limits by product", "table", "The sheet or range that lists them. It may be empty."
)
_MAX_MOVE = Field(
    "max_move",
    "Largest change",
    "share",
    "For any product, as a share of today's figure. Blank allows all that was tried.",
)
_CAUTIOUS = Field(
    "cautious", "Plan cautiously?", "yes_no", "Yes plans on the low side of each curve.", "No"
)
_SHAPE = Field(
    "shape",
    "Shape of the curves",
    "choice",
    "auto lets the data decide.",
    "auto",
    ("auto", *SHAPES, SPLINE),
)
_METHOD = Field(
    "method", "Method", "choice", "auto is advised; s is a plain S-learner.", "auto", ("auto", "s")
)
_SEED = Field("seed", "Seed", "whole", "The same seed and data give the same results.", 0)

_CAMPAIGN = {
    "Your data": (
        _DATA,
        Field(
            "outcome", "Outcome column", "column", "What the offer should change.", required=True
        ),
        Field("treatment", "Offer column", "column", "What each customer got.", required=True),
        Field(
            "control",
            "Label for no offer",
            "text",
            "As the offer column spells it. May be blank for 0, No, Control or Holdout.",
        ),
        _RANDOMISED,
        _GOAL,
        Field(
            "id",
            "Customer ID column",
            "column",
            "Names customers in the list and fixes the holdout. Blank uses row numbers.",
        ),
    ),
    "The decision": (
        Field(
            "value",
            "Value of one unit of outcome",
            "amount",
            "Your margin if the outcome is sales (0.3 for 30%), or the worth of one conversion.",
            1,
        ),
        Field(
            "cost",
            "Cost of one contact",
            "amount",
            "For every offer that has no cost of its own under Costs by offer.",
            0,
        ),
        Field(
            "offers",
            "Costs by offer",
            "table",
            "The sheet or range that lists them. It may be empty.",
        ),
        Field("budget", "Budget", "amount", "The most to spend in all. Blank for no limit."),
        Field(
            "holdout",
            "Next holdout",
            "share",
            "The share of customers left alone at random, to measure the next campaign.",
            0.1,
        ),
        Field(
            "rows",
            "Customers to plan for",
            "table",
            "A sheet or range with the ticked columns. Blank plans for the customers in Data.",
        ),
        _CURRENCY,
    ),
    "Seldom changed": (
        _UNIT,
        _BLANKS,
        Field(
            "threshold",
            "Threshold",
            "number",
            "If the offer column holds amounts, the amount that splits offer from no offer.",
        ),
        _GRAPH,
        Field(
            "learner",
            "Learner",
            "choice",
            "auto blends several and is advised.",
            "auto",
            ("auto", "s", "t", "x", "r", "dr"),
        ),
        _SEED,
    ),
}

_BUDGET = {
    "Your data": (
        _DATA,
        Field(
            "outcome", "Outcome column", "column", "What the money should change.", required=True
        ),
        Field("dose", "Spend or discount column", "column", "What you set.", required=True),
        Field(
            "dose_is",
            "That column holds",
            "choice",
            "spend: money for the row. discount: money off a unit, a share (0.2) or percent (20).",
            "spend",
            ("spend", "discount", "discount_share", "discount_percent"),
        ),
        _BY,
        _RANDOMISED,
        _GOAL,
        _PERIOD,
    ),
    "The decision": (
        Field(
            "budget",
            "Budget",
            "amount",
            "For all products in one period. Blank keeps today's total.",
        ),
        Field(
            "spend",
            "Spend it",
            "choice",
            "at_most keeps back money that would not pay; exactly spends it all.",
            "at_most",
            ("at_most", "exactly"),
        ),
        Field(
            "value",
            "Value of one unit of outcome",
            "amount",
            "Your margin on one order, or with discounts its full price. Blank leaves profit out.",
        ),
        Field("unit_cost", "Cost of one unit", "amount", "Only if the value above is a price."),
        _MAX_MOVE,
        _LIMITS,
        _CURRENCY,
    ),
    "Seldom changed": (_UNIT, _BLANKS, _GRAPH, _CAUTIOUS, _SHAPE, _METHOD, _SEED),
}

_PRICING = {
    "Your data": (
        _DATA,
        Field("outcome", "Units sold column", "column", "Units, not revenue.", required=True),
        Field("dose", "Price column", "column", "The price of one unit.", required=True),
        _BY,
        replace(
            _RANDOMISED,
            help="Yes only if chance alone set the prices. If not, tick all that swayed them.",
        ),
        _PERIOD,
    ),
    "The decision": (
        Field(
            "unit_cost",
            "Cost of one unit",
            "amount",
            "For every product that has none in Limits. With no cost, results are in revenue.",
        ),
        Field(
            "ladder",
            "Price ladder",
            "amounts",
            "The prices allowed, such as 1.99; 2.49; 2.99. Blank uses the price step.",
        ),
        Field(
            "step",
            "Price step",
            "amount",
            "Without a ladder, prices are multiples of this.",
            0.01,
        ),
        _MAX_MOVE,
        _LIMITS,
        _CURRENCY,
    ),
    "Seldom changed": (_UNIT, _BLANKS, _GRAPH, _CAUTIOUS, _SHAPE, _METHOD, _SEED),
}

SECTIONS: dict[Kind, dict[str, tuple[Field, ...]]] = {
    "campaign": dict(_CAMPAIGN),
    "budget": dict(_BUDGET),
    "pricing": dict(_PRICING),
}

FIELDS: dict[Kind, dict[str, Field]] = {
    kind: {field.name: field for fields in sections.values() for field in fields}
    for kind, sections in SECTIONS.items()
}

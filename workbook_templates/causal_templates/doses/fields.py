"""What Budget, Pricing and Mix share in their Setup."""

from causal_templates.declarations.amounts import CURVES
from causal_templates.declarations.plans import ALLOCATE
from causal_templates.fields import BLANKS, GRAPH, READINGS, SEED, TIME, UNIT, Field, asked

FIT, PLAN = CURVES.inputs, ALLOCATE.inputs

BY = asked(FIT["by"], "Product column", "A curve is fitted for each. Blank for one product.")
PERIOD = Field(
    "period", "One row covers one", "text", "Such as day or week. Blank finds it from the dates."
)
LIMITS = asked(
    PLAN["limits"], "Limits by product", "The sheet or range that lists them. It may be empty."
)
SPEND = asked(
    PLAN["spend"],
    "Spend it",
    "at_most keeps back money that would not pay; exactly spends it all.",
    default="at_most",
)
MAX_MOVE = asked(
    PLAN["max_move"],
    "Largest change",
    "For any product, as a share of today's figure. Blank allows all that was tried.",
    holds="share",
)
SELDOM_CHANGED = (
    *READINGS,
    TIME,
    asked(FIT["window"], "Today means the last", "So many periods, or all. Blank is a year."),
    asked(
        FIT["carry_over"],
        "Effects last up to",
        "So many periods after their own, or none. auto lets the data decide.",
        default="auto",
    ),
    asked(
        FIT["rivals"],
        "Products compete within",
        "A column of shelves or categories. Blank takes all as one shelf; none fits each alone.",
    ),
    UNIT,
    asked(
        PLAN["stores"],
        "Amounts are for",
        "With a row for each store: all of them together, or the average one.",
        default="all",
    ),
    asked(
        PLAN["stock"],
        "Stock will be",
        "For products that sold out: as_today counts only what their stock can meet.",
        default="as_today",
    ),
    BLANKS,
    GRAPH,
    asked(
        PLAN["cautious"],
        "Plan cautiously?",
        "Yes plans on the low side of each curve.",
        default="No",
    ),
    asked(FIT["shape"], "Shape of the curves", "auto lets the data decide.", default="auto"),
    asked(FIT["method"], "Method", "auto is advised; s is a plain S-learner.", default="auto"),
    SEED,
)

RIVALS_SHEET = {"Rivals": "If products compete: who takes sales from whom."}
LIMITS_COLUMNS = ("item", "min", "max", "fixed", "current", "max_move")
LIMITS_HELP = (
    "Optional. One row a product; leave blank what does not apply.\n\n"
    "item: the product, as the data spells it\n"
    "min, max: the least and most allowed\n"
    "fixed: a figure that must be kept\n"
    "current: today's figure, if not the data's\n"
    "max_move: the largest change, such as 10%\n"
)

"""The functions that spend a budget."""

from causal_templates.declarations.kinds import Argument, Function
from causal_templates.declarations.shared import CURVE_TABLE, KEEP, OPTIONS

_BUDGET = Argument("budget", "number", "The most to spend. Blank spends while it pays.")
_VIEW = Argument(
    "view",
    "choice",
    "The plan (the default), its totals, or the frontier of value against budget.",
    choices=("plan", "totals", "frontier"),
)

ALLOCATE = Function(
    "CAUSAL_ALLOCATE",
    "The best spend, discount or price for each product, under a budget.",
    (
        CURVE_TABLE,
        _BUDGET,
        Argument(
            "limits",
            "table",
            "A table by item, with any of: min, max, fixed, current, step, ladder, max_move, "
            "beyond, value, unit_cost, min_margin, group, group_min, group_max, depths, "
            "min_periods_on, max_periods_on.",
        ),
        OPTIONS,
        Argument(
            "rules",
            "table",
            "Rules between items, headed item, rule, times, of, such as: Own label, at most, 85%, "
            "Brand. The item may be 'average price' or 'volume', of 'today'.",
        ),
    ),
    (
        Argument(
            "view",
            "choice",
            "The plan (the default), its totals, the frontier of value against budget, or the "
            "calendar of doses by period.",
            choices=(*_VIEW.choices, "calendar"),
        ),
        Argument(
            "periods",
            "count",
            "How many periods the budget, limits on spend and totals are for: 13 for a quarter "
            "of weeks. Default 1.",
        ),
        Argument(
            "bursts",
            "choice",
            "Whether to plan how deep and how often. The default, auto, does so for products "
            "that had bursts.",
            choices=("auto", "yes", "no"),
        ),
        Argument(
            "stores",
            "choice",
            "Where a product has a row for each store: whether the budget and all amounts are for "
            "the average store (the default), or for all together.",
            choices=("average", "all"),
        ),
        Argument(
            "same_spend",
            "choice",
            "Where all stores' rows show the same spend: shared if it is one sum for them all, "
            "each if every store spent it.",
            choices=("auto", "shared", "each"),
        ),
        Argument(
            "stock",
            "choice",
            "For products that sold out: whether stock stays as_today (the default), or will be "
            "enough.",
            choices=("as_today", "enough"),
        ),
        Argument("depths", "numbers", "The only depths allowed in a burst, such as (10; 20; 30)."),
        Argument("min_periods_on", "number", "The fewest of the plan's periods with a burst."),
        Argument("max_periods_on", "number", "The most of the plan's periods with a burst."),
        Argument(
            "spend",
            "choice",
            "Spend at_most the budget (the default), or exactly.",
            choices=("at_most", "exactly"),
        ),
        Argument("target", "number", "Find the least spend that reaches this value."),
        Argument(
            "objective",
            "choice",
            "What to make largest. The default, auto, is profit given a unit cost or no budget, "
            "revenue for prices or values that differ, and otherwise the outcome.",
            choices=("auto", "outcome", "revenue", "profit"),
        ),
        Argument(
            "dose_is",
            "choice",
            "The spend itself (the default), money off each unit, a share (0.2) or percent (20) "
            "off each unit, or a price.",
            choices=("spend", "discount", "discount_share", "discount_percent", "price"),
        ),
        Argument(
            "value",
            "number",
            "Money for one unit of outcome; with discounts, the full price. Negative if lower is "
            "better; 1 if the outcome is money.",
        ),
        Argument("unit_cost", "number", "The cost of one unit sold."),
        Argument("min_margin", "number", "The least margin, as a share of the price."),
        Argument("step", "number", "Doses must be multiples of this."),
        Argument("ladder", "numbers", "The only doses allowed, such as (1.99; 2.49; 2.99)."),
        Argument("max_move", "number", "The largest change, as a share of today's dose."),
        Argument("beyond", "number", "How far past the observed doses to go, as a share."),
        Argument("cautious", "switch", "Plan on the low side of each band. Default no."),
    ),
    "`plan`: a row for each item, with its `dose` against `current`, the `gain`, the `marginal` "
    "return and the `limit` that binds; with bursts, their `depth` and `periods_on`. "
    "`totals`: spend, unspent money, the gain over today and the proven gap. `frontier`: the best "
    "value at each budget. `calendar`: a row for each period.",
)
ASSIGN = Function(
    "CAUSAL_ASSIGN",
    "Who should get which offer, under a budget.",
    (
        Argument(
            "gains",
            "table",
            "CAUSAL_UPLIFT's spill as it is, or a table with a column of gains for each offer.",
            True,
        ),
        Argument(
            "costs",
            "amounts",
            "The cost of a contact: one number, a table of offer and cost (and any redemption, "
            "redemption_rate or cap), text such as "
            '"Coupon: 2, Call: 5", or a table shaped like gains.',
            True,
        ),
        _BUDGET,
        OPTIONS,
    ),
    (
        _VIEW,
        Argument("value", "number", "Money for one unit of outcome. Default 1."),
        Argument(
            "goal",
            "choice",
            "Which way is better; default raise. lower is the same as a negative value.",
            choices=("raise", "lower"),
        ),
        Argument(
            "objective",
            "choice",
            "profit (the default) contacts nobody at a loss; outcome counts costs only against "
            "the budget.",
            choices=("profit", "outcome"),
        ),
        Argument("redemption", "amounts", "The cost of each redemption, by offer."),
        Argument(
            "redemption_rate",
            "amounts",
            "The share who redeem, by offer. Default: the expected: columns of gains.",
        ),
        Argument("caps", "amounts", "The most customers for each offer."),
        Argument("exclude", "name", "The header of a yes/no column of gains: whom not to contact."),
        KEEP,
    ),
    "`plan`: a row for each row of gains, with its `offer`, blank where nobody should be "
    "contacted. `totals`: spend, value and the proven gap; given `score:` columns, the held-out "
    "value against contacting nobody, everybody and a random list. `frontier`: the best value at "
    "each budget.",
)

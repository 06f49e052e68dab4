"""What the Start sheet and the optional input sheets say."""

from dataclasses import dataclass

from causal_templates.setup import Kind


@dataclass(frozen=True)
class InputSheet:
    """The sheet that a workbook of ours keeps for one of Setup's tables."""

    name: str
    columns: tuple[str, ...] = ()
    help: str = ""


@dataclass(frozen=True)
class Guide:
    """One template, introduced."""

    question: str
    data: str
    decision: str
    results: dict[str, str]
    inputs: dict[str, InputSheet]  # by Setup field


_DATA = InputSheet("Data")
_GRAPH = InputSheet(
    "Graph",
    ("cause", "effect"),
    "Optional. Say what causes what, one arrow a row, using your headers. Run then refuses "
    "features that would bias the answer, and names the ones to tick instead.\n\n"
    "For example: Season causes Price; Season causes Units; Price causes Units.\n\n"
    "A name that is not a column stands for something that you cannot measure.",
)
_LIMITS_HELP = (
    "Optional. One row a product; leave blank what does not apply.\n\n"
    "item: the product, as the data spells it\n"
    "min, max: the least and most allowed\n"
    "fixed: a figure that must be kept\n"
    "current: today's figure, if not the data's average\n"
    "max_move: the largest change, such as 10%\n"
)
_LIMITS = ("item", "min", "max", "fixed", "current", "max_move")
_CHECKS = "Everything that the checks found."

GUIDES: dict[Kind, Guide] = {
    "campaign": Guide(
        "Who should get which offer, and what will that earn?",
        "one row a customer, with the offer they got (or none), the outcome, and what you knew "
        "about them beforehand",
        "Enter what an outcome is worth, what offers cost and the budget.",
        {
            "Summary": "The decision, its range, the checks and what was assumed.",
            "Effects": "What each offer caused, against no offer.",
            "Who responds": "Whether targeting beats chance, and the segments that respond most.",
            "List": "Who gets which offer, with the next holdout drawn.",
            "Frontier": "Type another budget and read off the profit.",
            "Checks": _CHECKS,
        },
        {
            "data": _DATA,
            "rows": InputSheet("Customers"),
            "offers": InputSheet(
                "Offers",
                ("offer", "cost", "redemption", "redemption_rate", "cap"),
                "Optional. One row an offer; leave blank what does not apply.\n\n"
                "offer: as the data spells it\n"
                "cost: paid for each customer contacted\n"
                "redemption: paid only when the offer is used\n"
                "redemption_rate: the share who use it, such as 20%\n"
                "cap: the most customers who may get it",
            ),
            "graph": _GRAPH,
        },
    ),
    "budget": Guide(
        "Where should the budget go, and what would a cut cost?",
        "one row for each product and period, with the spend or discount, the outcome, and "
        "whatever else moved both",
        "Enter the budget and what an outcome is worth.",
        {
            "Summary": "The decision, its range, the checks and what was assumed.",
            "Plan": "Today's and the proposed figure for each product.",
            "Curves": "What more or less would do for each product.",
            "What if": "Type your own figures and read off the outcome.",
            "Frontier": "Type another budget and read off the gain.",
            "Checks": _CHECKS,
        },
        {
            "data": _DATA,
            "limits": InputSheet(
                "Limits",
                (*_LIMITS, "value", "group", "group_max"),
                _LIMITS_HELP + "value: its own value for one unit of outcome\n"
                "group, group_max: a group, and the most it may spend",
            ),
            "graph": _GRAPH,
        },
    ),
    "pricing": Guide(
        "Which price earns most for each product?",
        "one row for each product and period, with the price, the units sold, and whatever else "
        "moved both",
        "Enter the cost of a unit and the prices allowed.",
        {
            "Summary": "The decision, its range, the checks and what was assumed.",
            "Prices": "Elasticity, best price and break-even volume for each product.",
            "Curves": "The demand curve of each product.",
            "What if": "Type your own prices and read off units and profit.",
            "Checks": _CHECKS,
        },
        {
            "data": _DATA,
            "limits": InputSheet(
                "Limits",
                (*_LIMITS, "unit_cost", "ladder"),
                _LIMITS_HELP + "unit_cost: its own cost for one unit\n"
                "ladder: its own prices, such as 1.99; 2.49; 2.99",
            ),
            "graph": _GRAPH,
        },
    ),
}

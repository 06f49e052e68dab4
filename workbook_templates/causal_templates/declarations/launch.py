"""The function about launches: a change in some stores or regions from a date."""

from dataclasses import replace

from causal_templates.declarations.kinds import Argument, Function
from causal_templates.declarations.shared import DATA, OPTIONS, READINGS

_TABLE = (
    Argument("changed", "labels", "Without a treatment column: the units that changed."),
    Argument("start", "label", "The first period of the change, for the units that changed."),
    Argument("end", "label", "Its last period, if it was withdrawn."),
    Argument("control", "label", "The treatment value that means 'not changed', if it is unclear."),
    Argument(
        "exclude", "labels", "Units to leave out, such as neighbours that may have lost trade."
    ),
    Argument("features", "names", "Columns that vary by period and that the launch cannot move."),
    Argument(
        "blanks",
        "choice",
        "What a blank outcome or a missing row means. Asked for when it matters.",
        choices=("unknown", "zero"),
    ),
)
FIT_OPTIONS = (
    *_TABLE,
    Argument(
        "run_in",
        "count",
        "How many periods before its start the launch already touched, as by building works or "
        "stocking up; 0 for none. Asked for when they show a step.",
    ),
    Argument(
        "method",
        "choice",
        "auto (the default) blends the next four by how well they predict. did is store and period "
        "effects. forecast uses no other unit.",
        choices=("auto", "factor", "synthetic_did", "synthetic_control", "did", "forecast"),
    ),
    Argument(
        "scale",
        "choice",
        "Whether units move by like amounts (add) or like percentages (multiply). Default: found "
        "from the data, but add for did and the synthetic methods.",
        choices=("auto", "add", "multiply"),
    ),
    *READINGS,
)
MONEY_OPTIONS = (
    Argument("value", "number", "For payback: the profit on 1 of the outcome, such as 0.3."),
    Argument("cost", "number", "For payback: the cost of the change for one unit and period."),
    Argument("one_off", "number", "For payback: the cost of setting it up in one unit."),
)
PLAN_OPTIONS = (
    Argument("count", "count", "For plan: how many units to test. Default 5."),
    Argument(
        "periods",
        "count",
        "For plan: the length of the test, by default 8. For payback: of the roll-out, by default "
        "a year.",
    ),
    Argument("lift", "number", "For plan: the lift to detect, such as 5%. It sets the length."),
    Argument("among", "labels", "For plan: the units that may be tested. Default: any."),
)

# The keywords of `fit_launch` and of `plan_launch`.
ROLES = ("outcome", "treatment", "unit", "time")
FIT = (*ROLES, *(option.name for option in FIT_OPTIONS))
PLAN = (
    *(*ROLES, "changed", "control", "exclude", "features", "blanks"),
    *(option.name for option in PLAN_OPTIONS),
)

LAUNCH = Function(
    "CAUSAL_LAUNCH",
    "What a change in some stores or regions from a date did, and where to test next.",
    (
        replace(
            DATA, help="The table with its header row: a row for each unit and period, or wide."
        ),
        Argument(
            "outcome",
            "name",
            "The header of the figures, such as sales. Blank if each unit or period has a column.",
        ),
        Argument(
            "treatment",
            "name",
            "The header of a yes or no for each row, or of each unit's starting date. Or give the "
            "options changed and start.",
        ),
        Argument(
            "unit", "name", "The header of the stores or regions. Blank if each has a column."
        ),
        Argument("time", "name", "The header of the periods. Blank if each has a column."),
        OPTIONS,
    ),
    (
        Argument(
            "view",
            "choice",
            "The effect (the default), also by unit, by periods since the launch or by wave; or "
            "another table. plan designs the next test, and needs no launch.",
            choices=(
                *("effect", "unit", "since", "wave", "timeline", "comparison", "methods"),
                *("checks", "placebo", "payback", "plan", "columns"),
            ),
        ),
        *FIT_OPTIONS,
        *MONEY_OPTIONS,
        *PLAN_OPTIONS,
    ),
    "`effect`, `unit`, `since`, `wave`: the whole launch in the first row, with the `effect` for "
    "one changed unit and period, its `low` and `high`, the `lift` and the `total` with theirs, "
    "`start`, `end` and the `units`. With a `channel` and a `spend` beside it, that row is a lift "
    "test for CAUSAL_MIX. `timeline`: by period, `actual`, `without`, `low`, `high` and the "
    "`running` total. `comparison` and `methods`: each one's `weight`. `checks`: whether each "
    "`passed`; `placebo`: their trials. `payback`: the `profit` so far and of a full roll-out. "
    "`plan`: the `units` to test, and the `lift` that each number of `periods` could detect.",
)

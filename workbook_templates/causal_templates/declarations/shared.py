"""The arguments and options that several functions have in common."""

from causal_templates.declarations.kinds import Argument

DATA = Argument("data", "table", "The table with its header row, such as Table1[#All].", True)
OUTCOME = Argument("outcome", "name", "The header of the column that you want to change.", True)
TREATMENT = Argument("treatment", "name", "The header of the column of who got what.", True)
FEATURES = Argument(
    "features",
    "names",
    "The headers of the columns known before the treatment: a range, or comma-separated text. "
    'For a randomised test it may be "".',
    True,
)
CONTROL = Argument(
    "control",
    "label",
    "The treatment value that means 'got nothing'. Not needed for 0/1, yes/no or a label such "
    "as 'control'. Give 'blank' if those rows are empty.",
)
STUDY = (DATA, OUTCOME, TREATMENT, FEATURES, CONTROL)

OPTIONS = Argument("options", "options", 'A two-column range, or "name=value; name=value".')
GRAPH = Argument(
    "graph",
    "graph",
    "A causal graph: two columns of cause and effect, or DAGitty's model text. Features that it "
    "rules out stop the fit.",
)
SEED = Argument("seed", "count", "Another number deals the rows out differently. Default 0.")

KEEP = Argument("keep", "names", "Columns to copy beside the results, such as an ID.")

UNIT = Argument(
    "unit",
    "name",
    "The header of a customer or store that fills several rows, or 'none' if every row is a "
    "separate case.",
)
GUARDS = (
    Argument("randomised", "switch", "Whether the treatment was given at random. Default no."),
    UNIT,
    Argument(
        "blanks",
        "choice",
        "What a blank outcome means. Needed where more than 5% are blank.",
        choices=("unknown", "zero"),
    ),
)

TIME = Argument(
    "time",
    "name",
    "The header of the column of periods, or 'none' if the rows have no order. Default: found "
    "from the values.",
)
READINGS = (
    Argument("categories", "names", "Features whose numbers are labels, such as store numbers."),
    Argument("amounts", "names", "Columns whose numbers are all quantities, and no codes."),
    Argument(
        "afterwards",
        "names",
        "Columns recorded after the treatment. They are never features, and never asked about.",
    ),
)
STRATA = Argument(
    "strata",
    "names",
    "The column, such as a wave, within each value of which the treatment was given at random.",
)

CURVE_TABLE = Argument(
    "curves",
    "table",
    "CAUSAL_CURVES' spill, or your own table of points (item, dose, effect) or of parameters "
    "(item, shape, alpha, lambda).",
    True,
)

"""Every rule by which a fit follows the number of rows, each with its reason.

These are ceilings. Searches stop when a round gains no more than chance, and trees when held-out
loss stops falling, so simple data gets less work.
"""

from dataclasses import dataclass, replace

from causal_engine.learning.boosting import Trees
from causal_engine.learning.gaussian_process import GPSize
from causal_engine.learning.term_search import Pass

# Curves adjust a larger item in blocks, whose scores add up, so memory hardly grows with the rows.
BLOCK_ROWS = 60_000
# With fewer rows, a jump or a border cannot be told from noise.
ROWS_FOR_DETAIL = 1_000
# Candidates for more rows than this would fill the memory, so the others only refit the winners.
SEARCH_ROWS = 150_000


@dataclass(frozen=True)
class ModelSize:
    """The most work that goes into one model."""

    rows: int  # that it learns from
    passes: tuple[Pass, ...]
    trees: Trees
    gp: GPSize | None


@dataclass(frozen=True)
class Sizes:
    """The same for a fit of uplift."""

    folds: int
    propensity_folds: int
    parallel: bool  # whether folds are fitted side by side
    levels: int  # columns for features with many categories
    propensity: ModelSize
    outcome: ModelSize
    passes: tuple[Pass, ...]  # of the effect's search
    gp: GPSize


def sizes_for(rows: int) -> Sizes:
    """The sizes for a study of this many rows."""
    # Strong terms show on a few rows, where looking widely is cheap. Weak ones need every row.
    pilot = Pass(3_000 + rows // 100, 5 if rows < 6_000 else 3, 10, 14, more=9)
    rest = Pass(min(rows, SEARCH_ROWS), 1, 4, 8, more=3)
    # The average's bias is the product of two models' errors, so each needs only part of the rows.
    some = 12_000 + rows // 8
    brief = (Pass(pilot.rows, 3, 6, 8), Pass(some, 1, 2, 6))
    # Many rows settle each tree well, so they can take longer steps.
    trees = Trees(rate=min(0.2 + rows / 200_000, 0.4))
    return Sizes(
        # Averaging several searches steadies them, which matters most where each costs least.
        folds=min(max(round(60_000 / (6_000 + rows)), 4), 10),
        propensity_folds=3 if rows < some else 2,
        # On few rows, threads only queue for the interpreter. On very many, each holds too much.
        parallel=10_000 < rows <= 600_000,
        levels=min(rows // 40, 100),  # each needs some forty rows
        propensity=ModelSize(some, brief, trees, gp_size(rows)),
        outcome=ModelSize(min(2 * some, SEARCH_ROWS), (pilot, replace(rest, more=1)), trees, None),
        passes=(
            replace(pilot, rounds=5),
            Pass(rows, 2, 10, 12, more=3) if rows < some else rest,
            Pass(rows, 0),
        ),
        gp=gp_size(rows),
    )


def adjustment_passes(rows: int) -> tuple[Pass, ...]:
    """The search for a curve's controls.

    Few rows cannot confirm much, so they search less. Terms are cheap, as one too many costs a
    little noise and one too few leaves bias.
    """
    width = min(8 + rows // 400, 14)
    pilot = Pass(
        4_000, 3 if rows < ROWS_FOR_DETAIL else 4, width, width, more=6, price=0.75, rules=True
    )
    return pilot, Pass(rows, 2, 6, 10, more=4, price=pilot.price)


def border_rows(rows: int) -> int:
    """The rows that place a border. Its error falls as their number, far faster than noise does."""
    return 5_000 + rows // 10


def sieve_size(rows: int) -> int:
    """How many kernels look for confounding that is left. One in ten rows adds 5% to an error."""
    return min(max(rows // 10, 2), 400)


def gp_size(rows: int) -> GPSize:
    """More rows can place more inducing points; the cost grows with the square of their number."""
    return GPSize(2_000 + rows // 20, 30_000 + rows // 3, 64 + min(rows // 100, 136))

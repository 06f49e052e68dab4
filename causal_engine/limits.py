"""The largest input that the engine takes."""

from typing import Literal

from causal_engine.findings import InputError

Counted = Literal["rows", "features", "arms", "items"]

LIMITS: dict[Counted, int] = {"rows": 5_000_000, "features": 1_000, "arms": 20, "items": 20_000}


def refuse_above_limit(counted: Counted, count: int, remedy: str, column: str = "") -> None:
    """Stop before any work is done on input that is too large."""
    if count > LIMITS[counted]:
        place = f" in '{column}'" if column else ""
        raise InputError(
            f"There are {count:,} {counted}{place}; the limit is {LIMITS[counted]:,}.",
            remedy,
            column,
        )

"""Cells, files and the command line: the ways into the engine."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from causal_excel.formulas.entry import call

__all__ = ["call"]


def __getattr__(name: str) -> Any:
    # `--help` and the ribbon's worker answer before pandas has loaded.
    if name == "call":
        from causal_excel.formulas.entry import call

        return call
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

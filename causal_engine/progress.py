"""How long jobs report where they are."""

from collections.abc import Callable
from typing import TypeAlias

# Called on the caller's thread with the stage and the share done, 0 to 1. Raising cancels the job.
Progress: TypeAlias = Callable[[str, float], None]


def silent(stage: str, done: float) -> None:
    """Report nothing."""


def portion(progress: Progress, start: float, end: float) -> Progress:
    """Let a step report 0 to 1 while it covers `start` to `end` of the whole job."""
    return lambda stage, done: progress(stage, start + (end - start) * done)

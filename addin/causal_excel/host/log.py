"""The log of faults in this program. It holds no cell data."""

import platform
import traceback
from contextlib import suppress
from datetime import datetime
from importlib import metadata
from pathlib import Path

from causal_engine.findings import InputError
from causal_excel.host.jobfiles import work_folder

_LARGEST_LOG = 1_000_000


def log_path() -> Path:
    return work_folder() / "faults.log"


def explain(error: Exception, task: str) -> str:
    """One plain message for the user. Anything but bad input is also logged."""
    if isinstance(error, InputError):
        return str(error)
    with suppress(OSError):
        _record(error, task)
    if isinstance(error, MemoryError):
        return "There is not enough memory. Close other programs, or use fewer rows or features."
    return (
        f"Causal Engine could not finish ({type(error).__name__}). Run causal-excel doctor in a "
        f"terminal. The details are in {log_path()}."
    )


def _record(error: BaseException | None, task: str) -> None:
    lines = [
        f"{datetime.now():%Y-%m-%d %H:%M:%S} {task}: causal-excel "
        f"{metadata.version('causal-excel')}, Python {platform.python_version()}\n"
    ]
    # An exception's text often quotes the value that caused it, so only its type is kept.
    while error:
        lines += [*traceback.format_tb(error.__traceback__), f"{_kind(error)}\n"]
        error = error.__cause__ or error.__context__
    path = log_path()
    path.parent.mkdir(parents=True, exist_ok=True)
    full = path.exists() and path.stat().st_size > _LARGEST_LOG
    with path.open("w" if full else "a", encoding="utf-8") as log:
        log.writelines([*lines, "\n"])


def _kind(error: BaseException) -> str:
    """The type, with the code or module name that Windows, COM or an import gave."""
    details = (getattr(error, name, None) for name in ("errno", "hresult"))
    module = error.name if isinstance(error, ImportError) else None
    return " ".join(str(part) for part in (type(error).__name__, *details, module) if part)

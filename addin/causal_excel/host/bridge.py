"""Import xlwings without its side effects, and find the workbook that a button was pressed in."""

import atexit
import sys
from contextlib import AbstractContextManager
from typing import Any

from causal_engine.findings import InputError
from causal_excel.host.jobfiles import Request


def load_xlwings() -> Any:
    """xlwings, without the hook that it runs as Python exits.

    On Windows the hook kills every Excel that has no window, such as another program's. On macOS
    it runs any macro named CleanUp.
    """
    import xlwings

    for name in ("xlwings._xlwindows", "xlwings._xlmac"):
        if name in sys.modules:
            atexit.unregister(sys.modules[name].cleanup)
    return xlwings


def in_this_process() -> AbstractContextManager[object]:
    """Keep a job off further processes, whose results come pickled and which Cancel would miss."""
    from joblib import parallel_config

    confined: AbstractContextManager[object] = parallel_config("sequential")
    return confined


def attach(request: Request) -> Any:
    """The xlwings Book, found as `Book.caller` finds it but with no name on the command line."""
    xlwings = load_xlwings()
    if request.window:
        app = xlwings.App(impl=xlwings._xlwindows.App(xl=int(request.window)))
    else:
        app = xlwings.apps.active
    for book in app.books:
        if book.name == request.book:
            return book
    raise InputError(f"'{request.book}' has been closed or renamed.", "Press the button again.")

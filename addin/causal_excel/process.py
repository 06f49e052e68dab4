"""Settings for a process that does one job and ends: a command, or a button's worker."""

import atexit
import gc
import os
import sys
from collections.abc import Callable


def start_lean() -> None:
    """Make the imports quicker, which are most of a small job. Call it before NumPy is loaded."""
    # The fits keep matrix products on one thread, so a pool would be started for nothing.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Modules live until the end, and by default the collector goes through them again and again.
    # They make fewer objects than this.
    gc.set_threshold(300_000)


def run_and_leave(command: Callable[[], object]) -> None:
    """Run a command. If it succeeds, end the process without taking each module apart."""
    succeeded = False

    # Handlers run in reverse order, so those of the libraries that are yet to load come first.
    @atexit.register
    def leave() -> None:
        if succeeded:
            sys.stdout.flush()
            os._exit(0)

    try:
        command()
    except SystemExit as stop:
        succeeded = not stop.code
        raise

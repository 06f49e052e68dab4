"""The process behind one press of a ribbon button. Excel stays free while it works."""

import itertools
import os
import sys
import threading
import time

from causal_excel.host.jobfiles import JobFiles, Status, remove_abandoned
from causal_excel.host.log import explain

BEAT = 0.25  # seconds
# VBA cannot poll while a cell is being edited or a dialog is open, so a result waits this long.
PATIENCE = 8 * 3600
_GRACE = 2.0


class CancelledError(BaseException):
    """Not an Exception, so that no step mistakes it for a failure of its own."""


def main() -> None:
    """Do the job named on the command line."""
    remove_abandoned()
    serve_job(JobFiles(sys.argv[1]))
    # A cancelled fit may still be deep in a library, where it cannot be asked to stop.
    os._exit(0)


def serve_job(files: JobFiles) -> None:
    """Work on one thread and report on this one, until the request is withdrawn."""
    job = _Job(files)
    thread = threading.Thread(target=job.work, daemon=True)
    thread.start()
    try:
        deadline = time.monotonic() + PATIENCE
        for beat in itertools.count():
            if thread.is_alive():
                deadline = time.monotonic() + PATIENCE
            if not files.request.exists() or time.monotonic() > deadline:
                break
            files.write_status(beat, job.status)
            time.sleep(BEAT)
    finally:
        job.cancelled.set()
        thread.join(_GRACE)
        files.remove()


class _Job:
    def __init__(self, files: JobFiles) -> None:
        self.files = files
        self.status = Status("working", "Starting")
        self.cancelled = threading.Event()

    def progress(self, stage: str, done: float) -> None:
        if self.cancelled.is_set():
            raise CancelledError
        self.status = Status("working", f"{stage[:200]} ({done:.0%})")

    def work(self) -> None:
        try:
            # This import takes seconds, and is the first thing to fail in a broken environment.
            from causal_excel.host.actions import perform

            request = self.files.read_request()
            self.files.folder.mkdir(exist_ok=True)
            self.status = perform(request, self.files.folder, self.progress)
        except CancelledError:
            return
        except Exception as error:
            self.status = Status("done", explain(error, "ribbon"))

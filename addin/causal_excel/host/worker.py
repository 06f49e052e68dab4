"""The process behind one press of a ribbon button. Excel stays free while it works."""

import itertools
import os
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import replace

from causal_excel.host.bridge import in_this_process
from causal_excel.host.jobfiles import JobFiles, Request, Status, remove_abandoned
from causal_excel.host.log import explain
from causal_excel.process import start_lean

BEAT = 0.25  # seconds
# VBA cannot poll while a cell is being edited or a dialog is open, so a result waits this long.
_PATIENCE = 8 * 3600
GRACE = 2.0


class CancelledError(BaseException):
    """Not an Exception, so that no step mistakes it for a failure of its own."""


def main() -> None:
    """Do the job named on the command line."""
    start_lean()
    remove_abandoned()
    # A cancelled fit may be deep in a library, where it cannot be asked to stop.
    Job(JobFiles(sys.argv[1])).serve(leave=lambda: os._exit(0))


class Job:
    """Works on the calling thread, as xlwings expects, and reports on another."""

    def __init__(self, files: JobFiles) -> None:
        self._files = files
        self._status = Status("working", "Starting")
        self._withdrawn, self._finished = threading.Event(), threading.Event()
        self._steps = itertools.count(1)

    def serve(self, leave: Callable[[], None]) -> None:
        """Return once VBA has withdrawn the request. `leave` is called when the files are gone."""
        reporter = threading.Thread(target=self._report, args=(leave,))
        reporter.start()
        try:
            self._status = self._work()
        except CancelledError:
            pass
        except Exception as error:
            self._status = Status("done", explain(error, "ribbon"))
        finally:
            self._finished.set()
        reporter.join()

    def _work(self) -> Status:
        # This import takes seconds, and is the first thing to fail in a broken environment.
        from causal_excel.host.actions import perform

        try:
            request = self._files.read_request()
        except FileNotFoundError:
            raise CancelledError from None
        self._files.folder.mkdir(mode=0o700, exist_ok=True)
        with in_this_process():
            return perform(request, self._files.folder, self._progress, self._deliver)

    def _deliver(self, status: Status) -> Request:
        """Have VBA carry a status out. Its reply's action is any problem that it met."""
        self._status = replace(status, step=(step := next(self._steps)))
        while not (reply := self._files.read_reply(step)):
            if self._withdrawn.wait(BEAT / 5):
                raise CancelledError
        return reply

    def _progress(self, stage: str, done: float) -> None:
        if self._withdrawn.is_set():
            raise CancelledError
        self._status = Status("working", f"{stage[:200]} ({done:.0%})")

    def _report(self, leave: Callable[[], None]) -> None:
        waited = 0.0
        try:
            for beat in itertools.count():
                if not self._files.request.exists() or waited > _PATIENCE:
                    break
                self._files.write_status(beat, self._status)
                time.sleep(BEAT)
                waited += BEAT * self._finished.is_set()
        finally:
            self._withdrawn.set()
            self._finished.wait(GRACE)
            self._files.remove()
            leave()

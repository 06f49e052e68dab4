"""How the work is spread over the cores, in ways that cannot change a result."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from contextvars import ContextVar
from functools import cache
from typing import TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

Task = TypeVar("Task")
Result = TypeVar("Result")

_share: ContextVar[int] = ContextVar("share_of_threads", default=0)


def thread_count() -> int:
    """The threads that the caller may use: OMP_NUM_THREADS if set, else the physical cores."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return _share.get() or (int(asked) if asked.isdigit() else 0) or _cores()


def repeatable_algebra() -> AbstractContextManager[object]:
    """Keep matrix products on one thread, as their rounding depends on how they are split."""
    limit: AbstractContextManager[object] = _pools().limit(limits=1, user_api="blas")
    return limit


def in_parallel(work: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[Result]:
    """Yield `work(task)` in order. LightGBM and NumPy release the interpreter, so threads do.

    Tasks that have not started are dropped if the caller stops early, as on Cancel.
    """
    threads = thread_count()
    if threads == 1 or len(tasks) <= 1:
        yield from map(work, tasks)
        return
    # Three tasks on two cores end sooner side by side than with the third left to run alone.
    workers = len(tasks) if len(tasks) < 2 * threads else threads
    share = max(threads // workers, 1)
    with ThreadPoolExecutor(workers, initializer=_share.set, initargs=(share,)) as pool:
        yield from pool.map(work, tasks)


@cache
def _cores() -> int:
    return int(cpu_count(only_physical_cores=True))


@cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController()

"""Every job through every interface, at five sizes and in other shapes at the middle size.

All are timed in this process once their modules are loaded; `commands` times the start of one.
A command reads and writes CSV. Run is `causal-excel run`, from workbook to workbook, and does its
template's whole job: it also plans, draws a frontier and, for an order log, fits.
"""

import cProfile
import io
import math
import pstats
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import redirect_stderr
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.measuring import show
from benchmarks.speed.formulas import spill
from benchmarks.speed.inputs import cells, origin
from benchmarks.speed.jobs import JOBS, PLAIN, PREVIOUS, Task
from causal_excel import jobs
from causal_excel.cli import main
from causal_excel.cli.terminal import flag
from causal_excel.formulas.memory import forget
from causal_templates.declarations import FUNCTIONS

Work = Callable[[], object]


def formula(name: str, inputs: Mapping[str, object]) -> Callable[[object], list[list[object]]]:
    """A formula with its tables as cells, waiting for the spill of the one before."""
    tables = {key: value for key, value in inputs.items() if isinstance(value, pd.DataFrame)}
    origins = {key: origin(table) for key, table in tables.items()}
    given = {**inputs, **{key: cells(table) for key, table in tables.items()}}
    order = [argument.name for argument in FUNCTIONS[name].arguments]
    given["options"] = tuple(pair for pair in given.items() if pair[0] not in order) or None
    arguments = [given.get(key) for key in order]
    return lambda previous: spill(
        name, *(previous if value is PREVIOUS else value for value in arguments), origins=origins
    )


def _call(task: Task, folder: Path) -> Work:
    formulas = [formula(*step) for step in task.formulas.items()]

    def work() -> None:
        forget()
        result = None
        for step in formulas:
            result = step(result)

    return work


def _saved(values: Mapping[str, object], folder: Path) -> dict[str, object]:
    """`values`, with each table in a CSV file."""
    saved = dict(values)
    for name, value in values.items():
        if isinstance(value, pd.DataFrame):
            saved[name] = folder / f"{name}.csv"
            value.to_csv(saved[name], index=False, float_format="%.15g")
    return saved


def _command(task: Task, folder: Path) -> Work:
    lines, out = [], None
    for name, inputs in task.formulas.items():
        (_, first), *others = _saved(inputs, folder).items()
        words = [FUNCTIONS[name].command, out if first is PREVIOUS else first]
        words += [word for key, value in others for word in (flag(key), value)]
        out = folder / f"{name}.csv"
        lines.append([*map(str, words), "--out", str(out), "--overwrite"])

    def work() -> None:
        with redirect_stderr(io.StringIO()):
            for line in lines:
                main(line, standalone_mode=False)

    return work


def _run(task: Task, folder: Path) -> Work:
    values, book = _saved({"data": task.data, **task.setup}, folder), folder / "setup.xlsx"
    jobs.new(task.template, values.pop("data"), book, values=values, overwrite=True)
    return lambda: jobs.run(book, folder / "results.xlsx", overwrite=True)


WAYS: dict[str, Callable[[Task, Path], Work]] = {
    "python": lambda task, folder: task.python,
    "call": _call,
    "command": _command,
    "run": _run,
}


def _seconds(work: Work, clock: Callable[[], float], first: bool) -> float:
    """The best of as many runs as fit in 0.3 s. The `first` of its kind also loads modules."""
    times: list[float] = []
    while len(times) <= first or (sum(times) < 0.3 and len(times) < 5):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def _cases(
    names: Sequence[str], shapes: Sequence[str], sizes: Sequence[int]
) -> Iterator[tuple[str, str, int]]:
    for name in names or JOBS:
        job = JOBS[name]
        for shape in (PLAIN, *job.shapes):
            if not shapes or shape in shapes:
                for size in sizes or (job.sizes if shape == PLAIN else job.sizes[2:3]):
                    yield name, shape, size


def sweep(
    job: Sequence[str] = (),
    shape: Sequence[str] = (),
    size: Sequence[int] = (),
    way: Sequence[str] = (),
    cpu: bool = False,
    profile: bool = False,
) -> None:
    """Print the table. Each list is a filter, and an empty one lets all through."""
    clock, rows, before = time.process_time if cpu else time.perf_counter, {}, {}
    for name, form, count in _cases(job, shape, size):
        task, times = JOBS[name].make(count, form), {}
        for interface in way or WAYS:
            with TemporaryDirectory() as folder:
                work = WAYS[interface](task, Path(folder))
                times[interface] = _seconds(work, clock, first=not before.get(name))
                if profile:
                    _profile(work)
        row = {f"{key}, s": seconds for key, seconds in times.items()}
        if "python" in times:
            row = {key: times[key] / times["python"] for key in times if key != "python"}
            row = {"python, s": times["python"], **row}
        row["growth"] = ""
        if last := before.setdefault(name, {}).get(form):
            powers = (math.log(times[key] / last[1][key], count / last[0]) for key in times)
            row["growth"] = " ".join(f"{power:.1f}" for power in powers)
        before[name][form] = count, times
        rows[f"{name}, {count:,} {JOBS[name].what}" + f", {form}" * (form != PLAIN)] = row
    title = "Python's time, and the others' over it. Growth is each one's power of the size"
    show(f"{title}{' (CPU time)' * cpu}", pd.DataFrame(rows).T)


def _profile(work: Work) -> None:
    with cProfile.Profile() as profile:
        work()
    pstats.Stats(profile).sort_stats("cumulative").print_stats("causal_", 60)

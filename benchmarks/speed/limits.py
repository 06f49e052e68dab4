"""Each formula's time on a part of its largest input, and from that its time at the limit.

The figures at the limit are extrapolated in proportion, not measured; `--scale` brings the inputs
nearer. Where the limit is the sheet's or the engine's, the part is of that size.
"""

import time
from collections.abc import Callable, Iterator, Mapping

import numpy as np
import pandas as pd

import causal_engine as ce
from benchmarks.measuring import show
from benchmarks.speed import jobs
from benchmarks.speed.sweep import formula
from causal_engine.launch import reading
from causal_engine.launch.blocks import find_blocks
from causal_engine.limits import LIMITS
from causal_excel.formulas.entry import SHEET_ROWS
from causal_excel.formulas.memory import Table, forget
from causal_excel.formulas.requests import Request
from causal_excel.formulas.waiting import PATIENCE, work_of
from causal_excel.host.bridge import in_this_process

Inputs = Mapping[str, object]


def _first(task: jobs.Task) -> Inputs:
    return next(iter(task.formulas.values()))


def _plan(task: jobs.Task) -> Inputs:
    curves = ce.fit_curves(**_first(task)).points().reset_index(drop=True)
    return {**task.formulas["CAUSAL_ALLOCATE"], "curves": curves}


def _cases(n: Callable[[int], int]) -> Iterator[tuple[str, str, Inputs, float | None]]:
    """The formula, its input in words and as arguments, and that input's share of the largest."""
    random, rows, items = np.random.default_rng(0), n(100_000), n(2_000)
    wide = _first(jobs.effect(rows, "60 features"))
    for name in ("CHECK", "EFFECT", "UPLIFT", "REPORT"):
        yield name, f"{rows:,} x 60", wide, None
    few = _first(jobs.effect(n(20_000), "60 features"))
    yield "REPORT", f"learners, {n(20_000):,} x 60", few | {"view": "learners"}, None
    yield "UPLIFT", f"{rows:,} x 10, five arms", _first(jobs.effect(rows, "five arms")), None
    weekly = _first(jobs.spend(n(200), jobs.PLAIN))
    checked = {key.replace("dose", "treatment"): value for key, value in weekly.items()}
    yield "CHECK", f"{n(200):,} items, weekly", checked, None
    yield "CURVES", f"{n(200):,} items, weekly", weekly, None
    yield "CURVES", f"{n(50):,} items, daily", _first(jobs.spend(n(50), "daily")), None
    for shape, regions in ((jobs.PLAIN, n(12)), ("12 channels", n(3)), ("daily", n(1))):
        yield "MIX", f"{regions} regions, {shape}", _first(jobs.mix(regions, shape)), None
    for shape, stores, view in (
        ("12 waves", n(2_000), "effect"),
        ("daily", n(100), "effect"),
        (jobs.PLAIN, n(1_000), "placebo"),
    ):
        inputs = _first(jobs.launch(stores, shape)) | {"view": view}
        yield "LAUNCH", f"{view}, {stores:,} stores, {shape}", inputs, None
    bursts = _plan(jobs.spend(n(100), "many zeros")) | {"view": "frontier"}
    yield "ALLOCATE", f"frontier, {n(100):,} items with bursts", bursts, None
    rivals = _plan(jobs.prices(n(60), "promotions")) | {"view": "totals"}
    yield "ALLOCATE", f"totals, {n(60):,} rivals with bursts", rivals, None
    typed = pd.DataFrame(random.uniform(50, 150, (items, 2)), columns=["alpha", "lambda"])
    typed = typed.assign(item=[f"P{k}" for k in range(items)], shape="hill", hill=2.0)
    plan, share = {"curves": typed, "budget": 60.0 * items}, items / LIMITS["items"]
    yield "ALLOCATE", f"frontier, {items:,} typed S-curves", plan | {"view": "frontier"}, share
    yield "RESPONSE", f"{items:,} typed curves", {"curves": typed, "dose": 50.0}, share
    gains = pd.DataFrame(random.normal(1, 1, (rows, 4))).add_prefix("offer ")
    plan, share = {"gains": gains, "costs": 0.5, "budget": rows / 8}, rows / SHEET_ROWS
    yield "ASSIGN", f"frontier, {rows:,} x 4", plan | {"view": "frontier"}, share
    log = _first(jobs.orders(rows, "dates as text"))
    yield "CUSTOMERS", f"{rows:,} orders, dates as text", log, share
    ids = pd.DataFrame({"id": [f"C-{k}" for k in range(rows)]})
    yield "HOLDOUT", f"{rows:,} IDs", {"ids": ids, "share": 0.1}, share
    table = wide["data"].filter(regex=r"^(x\d|offer|spend)$")
    graph = "; ".join(f"x{k} -> offer; x{k} -> spend" for k in range(10))
    tested = {"graph": f"dag {{ {graph}; offer -> spend }}", "data": table}
    tested |= {"treatment": "offer", "outcome": "spend", "view": "tests"}
    yield "ADJUST", f"tests, {rows:,} x 12", tested, share


def _declared(name: str, inputs: Inputs) -> float:
    """The seconds that the refusal reckons with."""
    if name == "CAUSAL_LAUNCH":
        roles = (inputs[role] for role in ("outcome", "treatment", "unit", "time"))
        rollout = reading.read_rollout(inputs["data"], reading.Request(*roles), launched=True)[0]
        blocks = find_blocks(~rollout.live, rollout.first, alone=False)
        return sum(block.seconds for block in blocks)
    given = {k: Table(v) if isinstance(v, pd.DataFrame) else v for k, v in inputs.items()}
    return work_of(name, Request(given)).seconds


def report(only: list[str], scale: float, cpu: bool) -> None:
    """`only` names formulas, without their prefix; empty is all."""
    clock, rows = time.process_time if cpu else time.perf_counter, {}
    for job in jobs.JOBS.values():
        job.make(job.smallest, jobs.PLAIN).python()  # so that no formula is timed with an import
    for short, words, inputs, share in _cases(lambda size: max(round(size * scale), 1)):
        if only and short not in only:
            continue
        name = f"CAUSAL_{short}"
        declared, work = np.nan if share else _declared(name, inputs), formula(name, inputs)
        forget()
        with in_this_process():
            start = clock()
            work(None)
            seconds = clock() - start
        share = share or declared / PATIENCE
        rows[f"{short}, {words}"] = seconds, declared, share, seconds / share
    columns = ["seconds", "declared", "share of the limit", "at the limit, extrapolated"]
    show(f"Formulas, of which a refusal allows {PATIENCE:.0f} s", pd.DataFrame(rows, columns).T)

"""The time of a fit beside that of another checkout, each in a process of its own."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from benchmarks.measuring import CHECKOUT, in_checkout
from benchmarks.weekly.scenarios import TUNING

_TABLES = {
    "4 items, 156 weeks, no lags": TUNING["no lags, noisy"],
    "4 items, 156 weeks, carry-over": TUNING["geometric adstock, flights"],
    "60 items, 104 weeks": replace(TUNING["borrowed"], items=60, periods=104),
    "2 items, 1,460 days": replace(TUNING["geometric, daily"], periods=1_460),
    "4 items, 156 weeks, 40 stores": replace(TUNING["borrowed, 8 stores"], items=4, stores=40),
    "1 item, 104 weeks, 1,000 stores": replace(
        TUNING["no lags, 8 stores"], items=1, stores=1_000, periods=104
    ),
}
_TIMER = """
import json, sys, time
import pandas as pd
import causal_engine as ce

tables, options = pd.read_pickle(sys.argv[1])
known = ce.fit_curves.__kwdefaults__
options = {name: value for name, value in options.items() if name in known}

def seconds(data):
    unit = "Store" if data["Store"].nunique() > 1 else None
    start = time.process_time()
    ce.fit_curves(data, outcome="Outcome", dose="Dose", features=["When"], by="Item", unit=unit,
                  **options)
    return time.process_time() - start

runs = {name: 2 if len(table) > 2_000 else 7 for name, table in tables.items()}
print(json.dumps({k: min(seconds(tables[k]) for _ in range(runs[k])) for k in tables}))
"""


def speed(other: Path | None) -> pd.DataFrame:
    """CPU seconds here, and in the checkout `other` if there is one."""
    runs = {"with rivals": (CHECKOUT, {}), "seconds": (CHECKOUT, {"rivals": "none"})}
    runs |= {"other's": (other, {"rivals": "none"})} if other else {}
    tables = {name: scenario.draw(0).data for name, scenario in _TABLES.items()}
    table = pd.DataFrame(
        {name: in_checkout(root, _TIMER, (tables, how)) for name, (root, how) in runs.items()}
    )
    return table.assign(ratio=table["seconds"] / table["other's"]) if other else table

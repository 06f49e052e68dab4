"""The time to fit and plan a shelf, beside that of another checkout."""

from pathlib import Path

import pandas as pd

from benchmarks.measuring import CHECKOUT, in_checkout
from benchmarks.rivals.shelves import market

_TIMER = """
import sys, time
import pandas as pd
import causal_engine as ce

def seconds(data, costs):
    start = time.perf_counter()
    curves = ce.fit_curves(data, outcome="Units", dose="Price", by="Product", features=["Week"])
    ce.allocate(curves, limits=costs, dose_is="price", step=0.01).totals()
    return time.perf_counter() - start

shelves = pd.read_pickle(sys.argv[1])
seconds(*shelves[0])
print([min(seconds(*shelf) for _ in range(1 + (len(shelf[1]) < 500))) for shelf in shelves])
"""


def speed(other: Path | None, sizes: tuple[int, ...] = (20, 200, 2_000)) -> pd.DataFrame:
    """Seconds for 104 weeks of a nested shelf."""
    roots = {"seconds": CHECKOUT} | ({"other's": other} if other else {})
    shelves = [market("nested", count, 100) for count in sizes]
    given = [(s.data, pd.DataFrame({"item": s.names, "unit_cost": s.costs})) for s in shelves]
    times = {name: in_checkout(root, _TIMER, given) for name, root in roots.items()}
    table = pd.DataFrame(times, index=[f"{count:,} products" for count in sizes])
    return table.assign(ratio=table["seconds"] / table["other's"]) if other else table

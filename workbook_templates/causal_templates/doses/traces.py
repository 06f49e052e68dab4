"""Each product's curve, and the data behind it, as the same number of points for every product."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from causal_engine.allocation.doses.scope import Scope
from causal_engine.arrays import Floats
from causal_engine.curves import Curves
from causal_engine.response.scaled import ScaledCurves

# With the engine's most items, this many points each still fit on a sheet.
POINTS = 41
_MOST_DOTS, _FEWEST_DOTS, _ALL_DOTS = 160, 12, 20_000


@dataclass(frozen=True, eq=False)
class Traces:
    """Arrays by name, each with a row for each product."""

    curve: dict[str, Floats]  # dose, outcome, low and high
    dots: dict[str, Floats]  # the data's dose and outcome
    marks: dict[str, Floats]  # today's dose and outcome, then the plan's


def trace(fitted: Curves, plan: pd.DataFrame, scope: Scope) -> Traces:
    """In the order of `plan`. A product that runs in bursts is marked at their depth."""
    curves = ScaledCurves(fitted, scope.times, scope.stretch, fitted.current, fitted.baseline)
    order = np.array([curves.place(item) for item in plan.index])
    marks = np.repeat(curves.current[:, None], 2, axis=1)
    marks[order] = plan[["current", "depth" if "depth" in plan else "dose"]].to_numpy(dtype=float)
    first = np.minimum(curves.lowest, marks.min(axis=1))
    last = np.maximum(curves.highest, marks.max(axis=1))
    # Curves bend most near their start, so the points are closer there.
    dose = first[:, None] + (last - first)[:, None] * np.linspace(0, 1, POINTS) ** 1.5
    level = curves.baseline[:, None]
    # The band is that of a change, and can reach below the zero that sales never pass.
    floor = 0 if fitted.study.y.min() >= 0 else -np.inf
    band = curves.band(dose)
    assert band is not None
    outcome, low, high, marked = (
        np.maximum(level + effect, floor)[order]
        for effect in (curves.effect(dose), *band, curves.effect(marks))
    )
    marks = marks[order]
    return Traces(
        {"dose": dose[order], "outcome": outcome, "low": low, "high": high},
        _dots(fitted, plan.index, scope.times[order], scope.stretch[order]),
        {
            "today": marks[:, :1],
            "outcome today": marked[:, :1],
            "proposed": marks[:, 1:],
            "outcome proposed": marked[:, 1:],
        },
    )


def _dots(curves: Curves, items: pd.Index, times: Floats, stretch: Floats) -> dict[str, Floats]:
    """A product with fewer points than the others has its own over again."""
    seen = curves.observations(int(np.clip(_ALL_DOTS // len(items), _FEWEST_DOTS, _MOST_DOTS)))
    rows = seen.groupby(items.get_indexer(pd.Index(seen["item"], tupleize_cols=False))).indices
    count = max(map(len, rows.values()))
    places = np.array([np.resize(rows[place], count) for place in range(len(items))])
    return {
        f"data's {name}": factor[:, None] * seen[name].to_numpy(float)[places]
        for name, factor in (("dose", stretch), ("outcome", times))
    }

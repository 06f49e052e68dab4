"""A step in the changed units just before their launch, as from building works or stocking up.

The table cannot show whether it would have lasted, and the two readings give different effects, so
the analyst is asked. The answer is the anticipation period of Callaway and Sant'Anna (2021).
"""

import numpy as np
from scipy.linalg import solve_triangular

from causal_engine.arrays import Floats
from causal_engine.findings import InputError, written
from causal_engine.launch.blocks import SHORTEST_HISTORY
from causal_engine.launch.comparing import Part
from causal_engine.launch.counterfactual import Counterfactual
from causal_engine.launch.rollout import Rollout, noun

_STEP = 4.0  # standard errors: the best of many lengths is taken, and real shocks have heavy tails
_LONGEST = 30  # periods


def _clearest(found: Counterfactual) -> tuple[int, float, float]:
    """The clearest step: the periods before each launch that it spans, its size and its z score."""
    parts = [
        part for part in found.parts if part.group.wave.start >= part.comparison.block.measured
    ]
    score, information = sum((_evidence(part) for part in parts), np.zeros((2, _LONGEST)))
    z = score / np.sqrt(information + 1e-300)
    best = int(abs(z).argmax())
    return best + 1, float(score[best] / (information[best] + 1e-300)), float(abs(z[best]))


def ask_about_step(rollout: Rollout, found: Counterfactual) -> None:
    """Stop if there is a step that the changed units' earlier history cannot account for."""
    periods, size, z = _clearest(found)
    if z < _STEP:
        return
    amount = f"{abs(np.expm1(size)):.0%}" if found.multiply else written(abs(size), 2)
    raise InputError(
        f"In the {rollout.span(periods)} before the change, '{rollout.outcome_header}' in the "
        f"changed {noun(rollout.unit_header)} was suddenly about {amount} "
        f"{'above' if size > 0 else 'below'} its usual level. The effect depends on why.",
        "If the launch caused that, as building works, stocking up or an early start do, set "
        f"run_in={periods} to measure from before it. If it would have come anyway, set run_in=0.",
        rollout.outcome_header,
        code="run_in",
        option="run_in",
    )


def _evidence(part: Part) -> Floats:
    """By length, the score and information of a step, under variances from earlier periods."""
    comparison, group = part.comparison, part.group
    start, evidence = group.wave.start, np.zeros((2, _LONGEST))
    if (most := min(start // 4, start - SHORTEST_HISTORY, _LONGEST)) < 1:
        return evidence
    earlier = comparison.prior.forecast(group.history[: start - most], group.noise, start)
    gaps = group.history[start - most :] - earlier.path
    steps = np.arange(most)[:, None] >= np.arange(most)[::-1]
    root = np.linalg.cholesky(earlier.covariance)
    white = solve_triangular(root, np.column_stack([gaps, steps]), lower=True)
    shocks, steps = white[:, 0], white[:, 1:]
    score, information = shocks @ steps, np.sum(steps**2, axis=0)
    # Where much is left beside the step, the periods are merely restless.
    left = (shocks @ shocks - score**2 / information) / max(most - 1, 1)
    evidence[:, :most] = np.array([score, information]) / np.maximum(left, 1)
    return evidence

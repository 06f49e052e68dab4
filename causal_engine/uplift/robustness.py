"""Two attempts to explain an effect away: a placebo treatment, and a hidden confounder."""

from dataclasses import replace

import numpy as np
import pandas as pd

from causal_engine.arrays import Ints
from causal_engine.inference import Estimate
from causal_engine.progress import silent
from causal_engine.study import ArmStudy
from causal_engine.uplift.aipw import Aipw, Nuisances
from causal_engine.uplift.nuisance import Propensity
from causal_engine.uplift.omitted import arm_influences
from causal_engine.uplift.overlap import Overlap
from causal_engine.uplift.sample import Sample, draw_sample
from causal_engine.uplift.stages import fit_nuisances

_Line = tuple[str, float, float, float, str]


def robustness_table(nuisances: Nuisances, sample: Sample) -> pd.DataFrame:
    """A row for each arm and check. A confounder's strength is a share of variance, 0 to 1."""
    study, lines = nuisances.study, []
    placebo = _placebo(study, sample.folds.seed)
    for arm, name in enumerate(study.arms[1:], start=1):
        checks = [_placebo_line(placebo.aipw(arm).effect())]
        checks += _confounder_lines(sample, arm, nuisances.aipw(arm))
        lines += [(name, *check) for check in checks]
    return pd.DataFrame(lines, columns=["arm", "check", "value", "low", "high", "verdict"])


def _placebo(study: ArmStudy, seed: int) -> Nuisances:
    """The whole estimate again, with the arms dealt out afresh."""
    arm = _shuffled(study, np.random.default_rng([seed, 1]))
    shares = np.bincount(arm) / len(arm)
    overlap = Overlap(arm, np.broadcast_to(shares, (len(arm), len(shares))), shares)
    sample = draw_sample(replace(study, arm=arm), seed)
    return fit_nuisances(sample, overlap, Propensity(shares, ()), silent)[1]


def _shuffled(study: ArmStudy, rng: np.random.Generator) -> Ints:
    """Whole units swap arms where each had only one; otherwise rows do."""
    if study.units is not None:
        by_unit = np.zeros(study.units.max() + 1, dtype=np.intp)
        by_unit[study.units] = study.arm
        if np.array_equal(by_unit[study.units], study.arm):
            return rng.permutation(by_unit)[study.units]
    return rng.permutation(study.arm)


def _placebo_line(effect: Estimate) -> _Line:
    verdict = "Passed: a treatment given to nobody in particular shows no effect."
    if not effect.low <= 0 <= effect.high:
        verdict = (
            "A made-up treatment shows an effect. That happens by chance one time in twenty; "
            "if it does with another seed too, do not trust the intervals."
        )
    return "Placebo treatment", effect.value, effect.low, effect.high, verdict


def _confounder_lines(sample: Sample, arm: int, aipw: Aipw) -> list[_Line]:
    """The robustness value of Cinelli and Hazlett, in its form for doubly robust estimates."""
    effect, rows = aipw.effect(), aipw.comparable
    weight = sum(w[rows] / w[rows].mean() for w in (aipw.treated, aipw.untreated))
    noise = np.mean(aipw.residual[rows][weight > 0] ** 2)
    reach = float(np.sqrt(noise * np.mean(weight**2))) + 1e-100
    erase, blur = (
        _strength(size / reach) for size in (abs(effect.value), abs(effect.value) - effect.margin)
    )
    verdict = (
        f"A hidden cause would have to explain {erase:.1%} of what the features leave unexplained "
        "in both the outcome and who was treated."
    )
    if sample.study.randomised:
        verdict += " A random split rules that out."
    unsure = (
        f"At {blur:.1%} the interval would hold zero."
        if blur
        else "The interval holds zero already."
    )
    lines = [
        ("Hidden confounder that erases the effect", erase, np.nan, np.nan, verdict),
        ("Hidden confounder that leaves it in doubt", blur, np.nan, np.nan, unsure),
    ]
    known = [
        (_equivalent(one.outcome_share, one.treatment_share), one.header)
        for one in arm_influences(sample, arm)
    ]
    if known:
        strength, header = max(known)
        enough = "would be enough" if strength >= erase else "would not be enough"
        verdict = f"A hidden cause as strong as '{header}' {enough} to erase the effect."
        lines.append(("Strongest known confounder", strength, np.nan, np.nan, verdict))
    return lines


def _strength(bias: float) -> float:
    """The share r of both variances at which r / sqrt(1 - r), the worst bias, equals `bias`."""
    return float(2 / (1 + np.sqrt(1 + 4 / bias**2))) if bias > 1e-100 else 0.0


def _equivalent(outcome_share: float, treatment_share: float) -> float:
    """The one share, of both variances, that could bias as much as these two."""
    return _strength(
        float(np.sqrt(max(outcome_share * treatment_share, 0) / max(1 - treatment_share, 1e-12)))
    )

"""Fitting uplift, and checking a study without fitting it."""

from collections.abc import Hashable, Iterable
from typing import Any

import pandas as pd

from causal_engine.findings import Finding
from causal_engine.learning.folds import checked_seed
from causal_engine.learning.threads import repeatable_algebra
from causal_engine.options import choose
from causal_engine.progress import Progress, portion, silent
from causal_engine.study import ArmStudy, prepare_arms
from causal_engine.study.columns import Names, named_columns
from causal_engine.uplift.encouragement import (
    ask_about_instrument,
    read_take_up,
    refuse_side_effects,
)
from causal_engine.uplift.guards import examine
from causal_engine.uplift.instrument import of_compliers
from causal_engine.uplift.meta import check_base
from causal_engine.uplift.model import GOALS, UpliftModel
from causal_engine.uplift.sample import draw_sample
from causal_engine.uplift.stages import LEARNERS, fit_nuisances


def fit_uplift(
    data: pd.DataFrame,
    *,
    outcome: str,
    treatment: str,
    features: Iterable[str] | str,
    control: Hashable = None,
    learner: str = "auto",
    base: Any = None,
    goal: str = "raise",
    randomised: bool = False,
    unit: str | None = None,
    graph: Any = None,
    blanks: str | None = None,
    threshold: float | None = None,
    categories: Names = None,
    amounts: Names = None,
    afterwards: Names = None,
    time: str | None = None,
    strata: Names = None,
    instrument: str | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> UpliftModel:
    """Learn what each arm of `treatment` does to `outcome`, on average and for each row.

    `features` must have been known before the treatment. `learner` is "auto", or a plain "s", "t",
    "x", "r" or "dr" on LightGBM or on the scikit-learn regressor `base`. `goal` says whether to
    "raise" or "lower" the outcome. `unit` names a customer or store that repeats, and `threshold`
    splits a numeric treatment in two. `categories` and `amounts` say how features are to be read,
    `afterwards` lists columns recorded after the treatment, `time` names the periods, and `strata`
    the waves or segments that each had their own holdout. `instrument` names the column that was
    random where people chose the treatment themselves; the effect is then that on those who did.

    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> data = pd.DataFrame({"age": rng.normal(40, 10, 600), "coupon": rng.integers(0, 2, 600)})
    >>> data["spend"] = data.age + 2 * data.coupon + rng.normal(size=600)
    >>> model = fit_uplift(data, outcome="spend", treatment="coupon", features=["age"])
    >>> round(model.effects().loc[1, "effect"].item())
    2
    """
    chosen, aim = choose("learner", learner, LEARNERS), choose("goal", goal, GOALS)
    seed = checked_seed(seed)
    check_base(base, chosen)
    progress("Reading the data", 0.0)
    if take_up := read_take_up(data, treatment, instrument, control, threshold):
        afterwards = [*named_columns(data, afterwards, "later column"), take_up.header]
        treatment, control, threshold = take_up.instrument, take_up.withheld, None
        randomised = randomised or not named_columns(data, features, "feature")
        if graph is not None:
            refuse_side_effects(graph, take_up, outcome, data)
    study = prepare_arms(
        data,
        outcome=outcome,
        treatment=treatment,
        features=features,
        control=control,
        goal=aim,
        randomised=randomised,
        unit=unit,
        graph=graph,
        blanks=blanks,
        threshold=threshold,
        categories=categories,
        amounts=amounts,
        afterwards=afterwards,
        time=time,
        strata=strata,
    )
    asked = ask_about_instrument(study) if instrument is None else ()
    with repeatable_algebra():
        sample = draw_sample(study, seed)
        propensities, overlap, findings = examine(sample, portion(progress, 0.05, 0.25))
        outcomes, nuisances = fit_nuisances(
            sample, overlap, propensities, portion(progress, 0.25, 0.65)
        )
    findings = (*study.findings, *asked, *findings)
    model = UpliftModel(
        study, chosen, aim, findings, base, sample, propensities, outcomes, nuisances
    )
    # An average needs no per-row model, which therefore waits until it is asked for. But a caller
    # who shows progress gets the work done meanwhile, and a bad `base` must fail here.
    if not take_up and (progress is not silent or base is not None):
        model.learn(portion(progress, 0.65, 1.0))
    progress("Done", 1.0)
    return of_compliers(model, take_up) if take_up else model


def diagnose(study: ArmStudy) -> tuple[Finding, ...]:
    """What a fit would say about overlap, thin arms and features; it raises what a fit would."""
    with repeatable_algebra():
        return (*ask_about_instrument(study), *examine(draw_sample(study, 0), silent)[2])

"""EconML's and CausalML's estimators, untuned.

Each takes the outcome, treatment, features and rows to score, and returns those rows' effects and
their interval, if it has one.
"""

from functools import partial

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.uplift.simulations import Case
from causal_engine.learning.threads import thread_count

FOREST = "CausalForestDML"


def arrays(case: Case):
    """What a peer takes, with dummies for text and medians for blanks."""
    x = pd.get_dummies(pd.concat([case.data[case.features], case.new]), dtype=float)
    x = x.fillna(x.median()).to_numpy(float)
    return case.data.y.to_numpy(), case.data.t.to_numpy(), *np.split(x, [len(case.data)])


def lightgbm(kind=LGBMRegressor):
    return kind(verbosity=-1, n_jobs=thread_count())


def econml_meta(name, y, t, x, new):
    from econml import metalearners

    argument = "overall_model" if name == "SLearner" else "models"
    model = getattr(metalearners, name)(**{argument: lightgbm()})
    return model.fit(y, t, X=x).effect(new), None


def causal_forest(y, t, x, new, *, on_lightgbm=False):
    from econml.dml import CausalForestDML

    models = {"model_y": lightgbm(), "model_t": lightgbm(LGBMClassifier)} if on_lightgbm else {}
    forest = CausalForestDML(
        discrete_treatment=True, random_state=0, n_jobs=thread_count(), **models
    )
    forest.fit(y, t, X=x)
    return forest.effect(new), forest.effect_interval(new, alpha=0.05)


def causalml_meta(name, y, t, x, new):
    from causalml.inference import meta

    chance = make_pipeline(StandardScaler(), LogisticRegression()).fit(x, t)
    p, new_p = (chance.predict_proba(rows)[:, 1].clip(0.01, 0.99) for rows in (x, new))
    seeded = {"random_state": 0} if name == "BaseRRegressor" else {}
    model = getattr(meta, name)(learner=lightgbm(), **seeded)
    model.cv_n_jobs = 1  # the R-learner would otherwise start a process for every core
    model.fit(X=x, treatment=t, y=y, p=p)
    return model.predict(new, p=new_p).ravel(), None


PEERS = {
    "EconML S": partial(econml_meta, "SLearner"),
    "EconML T": partial(econml_meta, "TLearner"),
    "EconML X": partial(econml_meta, "XLearner"),
    FOREST: causal_forest,
    "CausalML X": partial(causalml_meta, "BaseXRegressor"),
    "CausalML R": partial(causalml_meta, "BaseRRegressor"),
}


def ask_peer(name, y, t, x, new):
    """By name, so that answers can be cached."""
    return PEERS[name](y, t, x, new)

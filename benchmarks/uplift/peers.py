"""EconML's and CausalML's estimators, untuned. Each returns the effects for a case's new rows."""

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor

from benchmarks.uplift.simulations import Case
from causal_engine.learning.threads import thread_count


def arrays(case: Case):
    """Outcome, treatment, features and new rows, with dummies for text and medians for blanks."""
    x = pd.get_dummies(pd.concat([case.data[case.features], case.new]), dtype=float)
    x = x.fillna(x.median()).to_numpy(float)
    return case.data.y.to_numpy(), case.data.t.to_numpy(), *np.split(x, [len(case.data)])


def regressor():
    return LGBMRegressor(verbosity=-1, n_jobs=thread_count())


def classifier():
    return LGBMClassifier(verbosity=-1, n_jobs=thread_count())


def econml_meta(name: str, case: Case):
    """A fitted S-, T- or X-learner on LightGBM, and the new rows."""
    from econml import metalearners

    y, t, x, new = arrays(case)
    argument = "overall_model" if name == "SLearner" else "models"
    return getattr(metalearners, name)(**{argument: regressor()}).fit(y, t, X=x), new


def causal_forest(case: Case, **models):
    """A fitted CausalForestDML, and the new rows."""
    from econml.dml import CausalForestDML

    y, t, x, new = arrays(case)
    forest = CausalForestDML(
        discrete_treatment=True, random_state=0, n_jobs=thread_count(), **models
    )
    return forest.fit(y, t, X=x), new


def _econml(name: str):
    def effects(case: Case):
        model, new = econml_meta(name, case)
        return model.effect(new), None

    return effects


def _forest(case: Case):
    model, new = causal_forest(case)
    return model.effect(new), model.effect_interval(new, alpha=0.05)


def _causalml(name: str):
    def effects(case: Case):
        from causalml.inference import meta
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        y, t, x, new = arrays(case)
        chance = make_pipeline(StandardScaler(), LogisticRegression()).fit(x, t)
        p, new_p = (chance.predict_proba(rows)[:, 1].clip(0.01, 0.99) for rows in (x, new))
        model = getattr(meta, name)(learner=regressor())
        model.fit(X=x, treatment=t, y=y, p=p)
        return model.predict(new, p=new_p).ravel(), None

    return effects


PEERS = {
    "EconML S": _econml("SLearner"),
    "EconML T": _econml("TLearner"),
    "EconML X": _econml("XLearner"),
    "CausalForestDML": _forest,
    "CausalML X": _causalml("BaseXRegressor"),
    "CausalML R": _causalml("BaseRRegressor"),
}

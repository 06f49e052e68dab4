"""The GLM, the Gaussian process, the sandwich and the average effect, against other libraries."""

import numpy as np
import pytest
import statsmodels.api as sm
from doubleml import DoubleMLData, DoubleMLIRM
from scipy import stats
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, RationalQuadratic, WhiteKernel
from sklearn.linear_model import LinearRegression, LogisticRegression

from causal_engine.learning.basis import catalogue_for
from causal_engine.learning.gaussian_process import GPSize, fit_gp
from causal_engine.learning.glm import fit_glm
from causal_engine.learning.least_squares import Weighting, regress
from causal_engine.learning.links import Link
from causal_engine.learning.omitted import influences
from causal_engine.learning.regression import Regression
from causal_engine.learning.sandwich import Clustering, meat
from causal_engine.learning.term_search import Pass, search_terms
from tests.uplift.trials import FEATURES, fit, trial

ROWS = 3_000
RNG = np.random.default_rng(0)
X, NOISE = RNG.normal(size=(ROWS, 3)), RNG.normal(size=ROWS)
WEIGHTS, GROUP = RNG.uniform(0.5, 2, ROWS), np.arange(ROWS) % 100


@pytest.mark.parametrize(
    ("name", "family"),
    [("identity", "Gaussian"), ("log", "Poisson"), ("logit", "Binomial")],
)
def test_the_unpenalised_glm_is_that_of_statsmodels(name, family):
    link, draws = Link(name, 1.0, 1e3), np.random.default_rng(1)
    mean = link.mean(X @ [0.5, -0.3, 0.0])
    y = {"identity": draws.normal, "log": draws.poisson}.get(name, lambda p: draws.binomial(1, p))
    y = 1.0 * y(mean)
    ours = fit_glm(Regression(X, y, WEIGHTS), np.full(3, -1), link)
    theirs = sm.GLM(y, sm.add_constant(X), getattr(sm.families, family)(), var_weights=WEIGHTS)
    assert [ours.intercept, *ours.slopes] == pytest.approx(theirs.fit().params, abs=0.002)


def test_a_logistic_fit_of_a_rare_and_predictable_yes_is_that_of_statsmodels():
    keen = X[:, 0] > 2  # a whole Newton step from the overall rate overshoots, and never returns
    y = 1.0 * (np.random.default_rng(1).random(ROWS) < np.where(keen, 0.4, 0.002))
    x = np.column_stack([keen, X[:, 1]])
    ours = fit_glm(Regression(x, y, np.ones(ROWS)), np.full(2, -1), Link("logit"))
    theirs = sm.GLM(y, sm.add_constant(x), sm.families.Binomial()).fit()
    assert [ours.intercept, *ours.slopes] == pytest.approx(theirs.params, abs=0.1)


def test_the_sparse_gp_is_near_the_exact_one_with_its_kernel():
    x = X[:300, :2]
    y = np.sin(x[:, 0]) * x[:, 1] + 0.3 * NOISE[:300]
    ours = fit_gp(Regression(x, y, np.ones(300)), np.ones(2), GPSize(300, 300, 100))
    kernel = ConstantKernel() * RationalQuadratic(0.5, 2.0, "fixed", "fixed") + WhiteKernel()
    exact = GaussianProcessRegressor(kernel, normalize_y=True).fit(x @ ours.kernel.axes, y)
    assert np.std(ours.predict(x) - exact.predict(x @ ours.kernel.axes)) < 0.02 * y.std()


@pytest.mark.parametrize("clustered", [False, True])
def test_the_sandwich_is_that_of_statsmodels(clustered):
    x = X + clustered * X[GROUP]
    y = NOISE * (1 + np.abs(x[:, 0])) + clustered * 2 * NOISE[GROUP]
    robust = {"cov_type": "cluster", "cov_kwds": {"groups": GROUP}}
    theirs = sm.OLS(y, x).fit(**robust if clustered else {"cov_type": "HC0"})
    bread = np.linalg.inv(x.T @ x)
    ours = bread @ meat(x.T, theirs.resid, [Clustering(GROUP)] * clustered, 0, ROWS - 3) @ bread
    student = stats.t.ppf(0.975, 99 if clustered else ROWS) / stats.norm.ppf(0.975)
    assert np.sqrt(ours.diagonal()) == pytest.approx(student * theirs.bse, rel=0.015)


def test_fixed_effects_give_the_slopes_of_dummies():
    y = X[:, 0] + NOISE[GROUP] + NOISE
    slopes, residual = regress(np.vstack([np.ones(ROWS), X.T]), y, Weighting(WEIGHTS, (GROUP,)))
    theirs = sm.WLS(y, np.column_stack([X, np.eye(100)[GROUP]]), WEIGHTS).fit()
    assert slopes[1:] == pytest.approx(theirs.params[:3])
    assert residual == pytest.approx(theirs.resid, abs=1e-7)


def test_a_search_finds_only_what_the_controls_and_fixed_effects_leave():
    y = 2 * (X[:, 0] > 0.3) + 5 * X[:, 1] ** 2 + 9 * NOISE[GROUP] + 0.1 * NOISE
    task = Regression(X, y, WEIGHTS, None, X.T[1:2] ** 2, (GROUP,))
    model = search_terms(task, catalogue_for(X), [Pass(ROWS, 6, 8, 12)])
    (step,) = (t for t, s in zip(model.terms, model.slopes, strict=True) if t and abs(s) > 0.1)
    assert [(factor.column, round(factor.knot, 2)) for factor in step] == [(0, 0.3)]


def test_the_omitted_feature_formula_gives_the_short_regressions():
    treatment = X[:, 0] + NOISE[::-1]
    y = treatment + X @ [2, 1, 0] + NOISE
    for one in influences(X.T, [{"0"}, {"1"}, {"2"}], treatment, y):
        others = sm.add_constant(np.delete(X, int(one.header), axis=1))
        short = sm.OLS(y, np.column_stack([treatment, others])).fit().params[0]
        assert one.without == pytest.approx(short * treatment.std() / y.std(), abs=1e-4)


def test_the_average_effect_is_that_of_doubleml_given_the_same_nuisances():
    data = trial(2_000, lambda d: 1 + d.b, lambda d: 1 / (1 + np.exp(-0.7 * d.a)))
    model = fit(data)
    line, nuisances = model.effects().loc[1], model._nuisances
    table = DoubleMLData(data.iloc[model.study.rows], "y", "t", FEATURES)
    given = {
        "ml_g0": nuisances.expected[:, :1],
        "ml_g1": nuisances.expected[:, 1:],
        "ml_m": nuisances.overlap.propensities[:, 1:],
    }
    theirs = DoubleMLIRM(table, LinearRegression(), LogisticRegression(), normalize_ipw=True)
    theirs.fit(external_predictions={"t": given})
    assert line.effect == pytest.approx(theirs.coef[0], abs=1e-6)
    assert line.se == pytest.approx(theirs.se[0], rel=0.002)

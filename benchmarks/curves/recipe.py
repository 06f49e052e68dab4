"""The textbook recipe: an S-learner at the mean features, then a Michaelis-Menten fit."""

import warnings

import numpy as np
from lightgbm import LGBMRegressor
from scipy.optimize import OptimizeWarning, curve_fit


def michaelis_menten(dose, alpha, half):
    return alpha * dose / (half + dose)


def textbook(x, dose, y):
    """The recipe's alpha and lambda. One thread, as more only slow LightGBM on small items."""
    model = LGBMRegressor(verbose=-1, n_jobs=1).fit(np.column_stack([x, dose]), y).booster_
    grid = np.linspace(dose.min(), dose.max(), 50)
    doses = np.append(0.0, grid)
    average_row = np.column_stack([np.tile(x.mean(axis=0), (len(doses), 1)), doses])
    predicted = model.predict(average_row, num_threads=1)
    effect = predicted[1:] - predicted[0]
    start = effect[np.abs(effect).argmax()], dose.mean()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", OptimizeWarning)
        bounds = [-np.inf, 1e-9 * dose.max()], np.inf
        return curve_fit(michaelis_menten, grid, effect, start, bounds=bounds, maxfev=10_000)[0]

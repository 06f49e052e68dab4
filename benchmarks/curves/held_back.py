"""Scenarios on which no setting of the method was chosen."""

import numpy as np
from scipy.special import expit

from benchmarks.curves import scenarios
from benchmarks.curves.scenarios import Scenario, priced


def catchment(x):
    return 1.2 * (np.hypot(x[:, 0] - 0.45, 1.4 * (x[:, 1] - 0.5)) < 0.38) + 0.7 * x[:, 2]


def cover_bands(x):
    return 0.5 * np.digitize((0.1 + x[:, 1]) / (0.4 + x[:, 2]), [0.45, 0.9]) + 0.6 * x[:, 0] ** 2


def quota(x):
    return 0.9 * (x[:, 1] > np.floor(3 * x[:, 0]) / 4 + 0.25 * (x[:, 3] > 0.5)) + x[:, 2] ** 2


def weakest_link(x):
    return 3 * x[:, :3].min(axis=1) + 0.4 * np.cos(5 * x[:, 3])


def season_by_size(x):
    return (0.3 + x[:, 1]) * np.cos(2 * np.pi * x[:, 0]) + 0.3 * (x[:, 2] > 0.85)


def volume(x):
    return np.sqrt(8 * x[:, 0] * x[:, 1] * x[:, 2] + 0.1)


def grades(x):
    return 0.5 * np.floor(2 * x[:, 0] + 1.5 * x[:, 1] - x[:, 2] + 0.5 * x[:, 3])


def gompertz(dose):
    return 2.5 * np.exp(-4 * np.exp(-dose / 22))


HELD_BACK = {
    "Catchment": Scenario(4_000, gompertz, catchment),
    "Bands of a ratio": Scenario(3_000, lambda d: 2 - 2 / (1 + d / 30) ** 2, cover_bands),
    "Quota by grade": Scenario(1_800, lambda d: 2 * np.sin(d / 55), quota, scenarios.bell),
    "Weakest link": Scenario(6_000, trend=weakest_link, doses=scenarios.long_tailed),
    "Season by size, 300 rows": Scenario(300, gompertz, season_by_size),
    "Volume, heavy tails": Scenario(
        2_000, lambda d: np.log1p(d / 20), volume, noise=scenarios.wild
    ),
    "Grades of a score": Scenario(8_000, lambda d: 2 * expit((d - 40) / 12), grades, columns=8),
    "Weakest link, varying size": Scenario(
        700, trend=weakest_link, confounding=0.3, size=lambda x: 0.5 + x[:, 4]
    ),
    "Season by size, five levels": Scenario(
        15_000, scenarios.inverted_u, season_by_size, scenarios.five_levels, noise=scenarios.loud
    ),
    "Prices, a choice model": priced(1_200, 25, lambda ratio: 2 * expit(4 - 4 * ratio), 0.15),
}

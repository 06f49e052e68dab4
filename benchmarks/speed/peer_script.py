"""What a user of EconML would write for `causal-excel uplift IN --out OUT`, without intervals."""

import sys

import pandas as pd
from econml.metalearners import XLearner
from lightgbm import LGBMRegressor

data = pd.read_excel(sys.argv[1], engine="openpyxl")
x = pd.get_dummies(data.drop(columns=["offer", "spend"]), dtype=float).to_numpy()
model = XLearner(models=LGBMRegressor(verbosity=-1))
model.fit(data["spend"], (data["offer"] == "Coupon").astype(int), X=x)
pd.DataFrame({"uplift": model.effect(x)}).to_excel(sys.argv[2], index=False, engine="openpyxl")

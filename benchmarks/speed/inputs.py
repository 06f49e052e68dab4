"""Tables for timing. No estimator was designed on them."""

import numpy as np
import pandas as pd

from causal_excel.cells import Origin


def customers(rows: int, features: int = 10, seed: int = 0) -> pd.DataFrame:
    """A region and numeric features, then `offer` and `spend`. Who got the coupon is confounded."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, features - 1)).round(4)
    region = rng.integers(4, size=rows)
    treated = rng.random(rows) < 0.3 + 0.4 * (x[:, 0] > 0)
    effect = 1 + np.tanh(x[:, 1]) + 0.5 * (region == 2)
    spend = 20 + np.abs(x[:, 0]) + x[:, 2] * x[:, 3] + treated * effect + rng.normal(size=rows)
    return (
        pd.DataFrame(x)
        .add_prefix("x")
        .assign(
            region=np.array(["North", "South", "East", "West"])[region],
            offer=np.where(treated, "Coupon", "Control"),
            spend=spend.round(2),
        )
    )


def products(items: int, rows: int = 200) -> pd.DataFrame:
    """Weeks of spend and orders for each product."""
    rng = np.random.default_rng(0)
    item = np.repeat(np.arange(items), rows)
    season, rival = rng.normal(size=(2, len(item)))
    spend = np.exp(4 + 0.3 * season + rng.normal(0, 0.5, len(item)))
    lift = rng.uniform(20, 60, items)[item] * spend / (60 + spend)
    orders = 100 + 8 * season - 3 * rival + lift + rng.normal(0, 3, len(item))
    columns = {"season": season, "rival": rival, "spend": spend, "orders": orders}
    return pd.DataFrame({"product": [f"P{k}" for k in item]} | columns)


def study(data: pd.DataFrame) -> dict[str, object]:
    """The arguments that name the columns of `customers`."""
    return {"outcome": "spend", "treatment": "offer", "features": list(data.columns[:-2])}


def cells(data: pd.DataFrame) -> tuple[tuple[object, ...], ...]:
    """A table as Excel delivers its range, with a new object for each cell."""
    days = {
        name: data[name] - pd.Timestamp("1899-12-30") for name in data.select_dtypes("datetime")
    }
    data = data.assign(**{name: since / pd.Timedelta(days=1) for name, since in days.items()})
    rows = [tuple(data.columns)]
    for start in range(0, len(data), 10_000):
        block = data[start : start + 10_000]
        columns = [np.array(column.tolist()).tolist() for _, column in block.items()]
        rows += zip(*columns, strict=True)
    return tuple(rows)


def origin(data: pd.DataFrame) -> Origin:
    """What the add-in says of the range that `cells` gives."""
    return Origin("Data", date_columns=tuple(k for k, t in enumerate(data.dtypes) if t.kind == "M"))


def formula_study(data: pd.DataFrame) -> tuple[object, ...]:
    """A formula's leading arguments for `customers`."""
    return cells(data), "spend", "offer", ",".join(data.columns[:-2])

"""Whether plans made on noisy estimates report their true gain, with intervals that cover it."""

import numpy as np
import pandas as pd

import causal_engine as ce


def noisy_curves(rng, items, spread, noise):
    """Points and draws of curves whose size is known only roughly, and the true sizes."""
    true = 1 + spread * rng.normal(size=items)
    seen = true + noise * rng.normal(size=items)
    doses = np.linspace(0, 4, 21)
    form = doses / (4 + doses)
    draws = (seen[:, None] + noise * rng.normal(size=(items, 60)))[:, None] * form[:, None]
    columns = {
        "item": np.repeat(np.arange(items), len(doses)),
        "dose": np.tile(doses, items),
        "effect": np.outer(seen, form).ravel(),
        "current": 2.0,
    }
    drawn = {f"draw:{k + 1}": draws[:, :, k].ravel() for k in range(60)}
    return pd.DataFrame(columns | drawn), true


def by_item(rng, items, spread, noise):
    """The true gain, the gain on the estimates, and the reported gain with its interval."""
    table, true = noisy_curves(rng, items, spread, noise)
    plan = ce.allocate(table, 2.0 * items)
    doses, totals = plan.table["dose"].to_numpy(), plan.totals().set_index("figure")
    gain = true @ (doses / (4 + doses) - 1 / 3)
    return gain, totals.loc["gain on the curves", "value"], *totals.loc["gain"].iloc[:3]


def noisy_gains(rng, rows, spread, noise):
    """Noisy uplifts of two offers with unbiased scores, and the true uplifts."""
    true = 1.2 + spread * rng.normal(size=(rows, 2))
    seen, scores = (true + size * rng.normal(size=(rows, 2)) for size in (noise, 4))
    headers = ["uplift:A", "uplift:B", "score:A", "score:B"]
    return pd.DataFrame(np.hstack([seen, scores]), columns=headers), true


def by_customer(rng, rows, spread, noise):
    table, true = noisy_gains(rng, rows, spread, noise)
    plan = ce.assign(table, 1, rows / 4)
    given = plan.table["offer"].to_numpy()[:, None] == np.array(["A", "B"], dtype=object)
    totals = plan.totals().set_index("figure")
    predicted = totals.loc["predicted value", "value"]
    return (given * (true - 1)).sum(), predicted, *totals.loc["value"].iloc[:3]


def main():
    print("| Plan | True spread | Noise | True gain | On the estimates | Reported | 95% covers |")
    print("|---|---|---|---|---|---|---|")
    rng = np.random.default_rng(0)
    for trial, size, unit in (
        (by_item, 3, "items"),
        (by_item, 100, "items"),
        (by_customer, 4_000, "rows"),
    ):
        for spread, noise in ((0, 0.3), (0.3, 0.3), (0.3, 0.05)):
            runs = np.array([trial(rng, size, spread, noise) for _ in range(100)], dtype=float)
            true, naive, reported, _, _ = runs.mean(axis=0)
            covers = np.mean((runs[:, 3] <= runs[:, 0] + 1e-9) & (runs[:, 0] - 1e-9 <= runs[:, 4]))
            print(
                f"| {size:,} {unit} | {spread} | {noise} | {true:.3f} | {naive:.3f} "
                f"| {reported:.3f} | {covers:.0%} |",
                flush=True,
            )


if __name__ == "__main__":
    main()

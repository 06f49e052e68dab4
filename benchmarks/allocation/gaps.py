"""How far plans by item are from the best: as proven, and against the best plan that peers find."""

import click
import numpy as np

import causal_engine as ce
from benchmarks.allocation.peers import KINDS, by_price, by_units, make_case, slsqp

BUDGETS = (1, 1e3, 1e5, 1e7, 1e9)


def shortfalls(case):
    """The proven gap, then how far ours, plain SLSQP and rescaled SLSQP are from the best known."""
    plan = ce.allocate(case.curves(), case.budget, case.limits())
    ours, count = plan.table["dose"].to_numpy(), len(case.alpha)
    rivals = [] if case.group is not None else [by_price(case)]
    if count <= 100:
        rivals.append(by_units(case))
        rivals += [slsqp(case, True, start) for start in (*rivals, ours)]
    local = [
        case.worth(slsqp(case, scaled)) if count <= 100 else np.nan for scaled in (False, True)
    ]
    best = np.nanmax([case.worth(ours), *map(case.worth, rivals), *local])
    return plan.gap, *(1 - value / best for value in (case.worth(ours), *local))


@click.command()
@click.option("--seed", default=0, help="Another seed gives other curves.")
def main(seed):
    """Print the worst of five budgets from 1 to 1e9. SLSQP is run on up to 100 items."""
    print("| Curves | Groups | Items | Proven gap | Short of best | Gap held | SLSQP | Rescaled |")
    print("|---|---|---|---|---|---|---|---|")
    rng = np.random.default_rng(seed)
    for grouped in (False, True):
        for kind in KINDS:
            for items in (3, 10, 30, 100, 300, 1_000):
                groups = grouped * min(10, max(2, items // 4))
                found = np.array(
                    [shortfalls(make_case(kind, items, b, rng, groups)) for b in BUDGETS]
                )
                held = "yes" if (found[:, 1] <= found[:, 0] + 1e-12).all() else "NO"
                gap, ours, plain, scaled = (
                    "" if np.isnan(worst) else f"{worst:.4%}" for worst in found.max(axis=0)
                )
                row = (kind, groups, f"{items:,}", gap, ours, held, plain, scaled)
                print("|", " | ".join(map(str, row)), "|", flush=True)


if __name__ == "__main__":
    main()

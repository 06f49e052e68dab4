"""The time of a plan, from its input table to its own table, beside general solvers."""

import tracemalloc

import numpy as np

import causal_engine as ce
from benchmarks.allocation.peers import make_case, make_offers, offers_bound, slsqp
from benchmarks.measuring import timed


def by_item(kind, seed):
    case = make_case(kind, 300, 1e7, np.random.default_rng(seed))
    table = case.curves()
    ours, plan = timed(lambda: ce.allocate(table, case.budget).table, 9)
    theirs, doses = timed(lambda: slsqp(case, rescaled=True), 2)
    return ours, theirs, theirs / ours, 1 - case.worth(doses) / plan["value"].sum()


def by_customer(rows, own_costs):
    gains, costs, budget = make_offers(rows, np.random.default_rng(0), own_costs)

    def work():
        return ce.assign(gains, costs, budget).table["value"].sum()

    seconds, value = timed(work, 3)
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1] + 2 * gains.to_numpy().nbytes
    tracemalloc.stop()
    return seconds, value, peak, lambda: offers_bound(gains.to_numpy() - costs, costs, budget)


def main():
    print("| 300 items, median of 5 | Ours | Rescaled SLSQP | Faster by | SLSQP short by |")
    print("|---|---|---|---|---|")
    for kind in ("concave", "S-shaped", "mixed"):
        ours, theirs, ratio, short = np.median([by_item(kind, seed) for seed in range(5)], axis=0)
        print(
            f"| {kind} | {ours * 1e3:.1f} ms | {theirs * 1e3:.0f} ms | {ratio:.0f}x | {short:.4%} |"
        )
    print()
    print("| 3 offers | 100,000 rows | linprog | Faster by | Short by | 1,000,000 rows | Peak |")
    print("|---|---|---|---|---|---|---|")
    for own_costs, name in ((False, "a cost an offer"), (True, "a cost a customer")):
        ours, value, _, peer = by_customer(100_000, own_costs)
        theirs, bound = timed(peer, 1)
        large, _, peak, _ = by_customer(1_000_000, own_costs)
        print(
            f"| {name} | {ours * 1e3:.0f} ms | {theirs:.1f} s | {theirs / ours:.0f}x "
            f"| {1 - value / bound:.5%} | {large:.2f} s ({large / ours:.1f}x) "
            f"| {peak / 1e6:.0f} MB |"
        )


if __name__ == "__main__":
    main()

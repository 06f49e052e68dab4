"""Whether intervals hold, and whether noise passes for a ranking. No peers are needed."""

import pandas as pd

import causal_engine as ce
from benchmarks.measuring import show
from benchmarks.uplift.measures import coverage, fit
from benchmarks.uplift.public import folder
from benchmarks.uplift.simulations import NOISE, Case

_FIRST_SEED = 1_000  # not the draws that accuracy is measured on


def of_intervals(simulations, runs: int) -> None:
    seeds = range(_FIRST_SEED, _FIRST_SEED + runs)
    results = {
        one.name: pd.DataFrame([_holds(one.draw(seed)) for seed in seeds]).mean()
        for one in simulations
    }
    table = pd.DataFrame(results).T
    table.loc[f"all {runs * len(simulations)} runs"] = table.mean()
    show(f"Coverage of 95% intervals, {runs} runs each", table)


def _holds(case: Case) -> dict[str, float]:
    model = fit(case)
    effect = model.effects().iloc[0]
    # An effect that is labelled as being for the comparable rows is judged on those rows.
    about = (model.notes() == "").to_numpy() if effect.note else slice(None)
    return {
        "average effect": coverage((effect.low, effect.high), case.truth[about].mean()),
        "fitted rows": coverage(model.interval(), case.truth),
        "new rows": coverage(model.interval(case.new), case.new_truth),
        "labelled as for comparable rows": float(bool(effect.note)),
    }


def on_noise(runs: int) -> None:
    checks = pd.concat(fit(NOISE.draw(seed)).validation() for seed in range(runs))
    figures = {
        "beats random": checks.beats_random.mean(),
        "finds variation": (checks.se > 0).mean(),
    }
    show(f"Pure noise, {NOISE.rows:,} rows", pd.DataFrame([figures], index=[f"{runs} runs"]))


def on_real_data() -> None:
    def read(name):
        return pd.read_csv(folder() / f"{name}.csv")

    mail, pension = read("hillstrom"), read("pension_401k")
    trained = pd.concat([read("nsw_mixtape").query("treat == 1"), read("cps_mixtape")])
    mailing = {"treatment": "segment", "control": "No E-Mail", "features": mail.columns[:8]}
    saving = {"outcome": "net_tfa", "treatment": "e401", "features": pension.columns[2:]}
    training = {"outcome": "re78", "treatment": "treat", "features": trained.columns[2:-1]}
    tables = {
        "Hillstrom, visit": ce.fit_uplift(mail, outcome="visit", **mailing).effects(),
        "Hillstrom, spend": ce.fit_uplift(mail, outcome="spend", **mailing).effects(),
        "401(k)": ce.fit_uplift(pension, **saving).effects(),
        "LaLonde against CPS, treated": ce.fit_uplift(trained, **training).effects("treated"),
    }
    table = pd.concat(tables)[["effect", "low", "high", "raw"]]
    table["reference"] = ["0.0766", "0.0452", "0.770", "0.424", "8,000 to 9,000", "1,794"]
    show("Average effects on real data", table.set_axis([f"{a}: {b}" for a, b in table.index]))

"""Run one part. `com` needs CAUSAL_WINE, as `.ci/wine` prepares it."""

import argparse
import os
import subprocess
from pathlib import Path

from benchmarks.speed import commands, formulas, limits, memory, sweep
from benchmarks.speed.jobs import JOBS


def beside_peers() -> None:
    from benchmarks.uplift.speed import beside_econml  # EconML is slow to import

    beside_econml(runs=3)


def over_com() -> None:
    folder = Path(os.environ["CAUSAL_WINE"])
    command = [folder / "wine", folder / "python" / "python.exe", "-m", "benchmarks.com_call"]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    print(f"\n### Over COM, under Wine\n\n{done.stdout.decode()}")


PARTS = {
    "sweep": sweep.sweep,
    "limits": limits.report,
    "peers": beside_peers,
    "formulas": formulas.report,
    "commands": commands.report,
    "memory": memory.report,
    "com": over_com,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    choice = parser.add_subparsers(dest="part", required=True)
    parts = {name: choice.add_parser(name) for name in PARTS}
    for name, module in (("sweep", sweep), ("limits", limits)):
        parts[name].description = module.__doc__
        parts[name].add_argument("--cpu", action="store_true", help="count CPU time")
    add = parts["sweep"].add_argument
    add("--job", nargs="+", default=(), choices=JOBS)
    add("--way", nargs="+", default=(), choices=sweep.WAYS)
    add("--shape", nargs="+", default=(), help="plain, or as the table names it")
    add("--size", nargs="+", default=(), type=int)
    add("--profile", action="store_true", help="also print where the time goes")
    add = parts["limits"].add_argument
    add("--only", nargs="+", default=(), type=str.upper, help="formulas, such as uplift")
    add("--scale", default=1.0, type=float, help="multiplies the size of each input")
    options = vars(parser.parse_args())
    PARTS[options.pop("part")](**options)

"""Run the named parts, or all. The `com` part needs CAUSAL_WINE, as `.ci/wine` prepares it."""

import argparse
import os
import subprocess
from pathlib import Path

from benchmarks.speed import commands, formulas, memory, sweep
from benchmarks.speed.jobs import JOBS
from benchmarks.uplift.speed import beside_econml


def over_com() -> None:
    if "CAUSAL_WINE" not in os.environ:
        print("\nCOM is not timed: CAUSAL_WINE is not set.")
        return
    folder = Path(os.environ["CAUSAL_WINE"])
    command = [folder / "wine", folder / "python" / "python.exe", "-m", "benchmarks.com_call"]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    print(f"\n### Over COM, under Wine\n\n{done.stdout.decode()}")


PARTS = {
    "peers": lambda: beside_econml(runs=3),
    "formulas": formulas.report,
    "commands": commands.report,
    "sweep": sweep.sweep,
    "memory": memory.report,
    "com": over_com,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("parts", nargs="*", choices=[*PARTS, "all"], default="all")
    group = parser.add_argument_group("sweep", sweep.__doc__)
    group.add_argument("--job", nargs="+", default=(), choices=JOBS)
    group.add_argument("--way", nargs="+", default=(), choices=sweep.WAYS)
    group.add_argument("--shape", nargs="+", default=(), help="plain, or as the table names it")
    group.add_argument("--size", nargs="+", default=(), type=int)
    group.add_argument("--cpu", action="store_true", help="count CPU time, on a busy machine")
    group.add_argument("--profile", action="store_true", help="also print where the time goes")
    options = vars(parser.parse_args())
    asked = options.pop("parts")
    for name, part in PARTS.items():
        if name in asked or "all" in asked:
            part(**options if name == "sweep" else {})

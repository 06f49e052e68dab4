"""Run the named parts, or all. The `com` part needs CAUSAL_WINE, as `.ci/wine` prepares it."""

import argparse
import os
import subprocess
from pathlib import Path

from benchmarks.speed import commands, formulas, growth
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
    "growth": growth.tenfold,
    "memory": growth.memory,
    "com": over_com,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("parts", nargs="*", choices=[*PARTS, "all"], default="all")
    asked = parser.parse_args().parts
    for name, part in PARTS.items():
        if name in asked or "all" in asked:
            part()

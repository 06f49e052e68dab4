import os
import subprocess
import sys

import pytest

BUFFERED = os.environ | {"PYTHONUNBUFFERED": ""}
NOISY = """
import os
from causal_excel.cli import main, on_files

evaluate = on_files.evaluate
on_files.evaluate = lambda *given: (os.write(1, b"solver's remark"), evaluate(*given))[1]
main()
"""


def test_what_a_solver_prints_stays_out_of_the_table(tmp_path):
    (tmp_path / "c.csv").write_text("item,shape,alpha,lambda\nTV,michaelis_menten,9,100\n")
    command = [sys.executable, "-c", NOISY, "allocate", tmp_path / "c.csv", "--budget", "50"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert [line.split(",")[0] for line in done.stdout.splitlines()] == ["item", "TV"]
    assert "solver's remark" in done.stderr


@pytest.mark.parametrize("code", [0, 3])
def test_a_quick_exit_keeps_the_output_the_code_and_the_libraries_clean_up(code):
    script = (
        "import atexit; from causal_excel.process import run_and_leave; "
        f"run_and_leave(lambda: (atexit.register(print, 'tidied'), print('table'), exit({code})))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, env=BUFFERED
    )
    assert (done.returncode, done.stdout.split()) == (code, ["table", "tidied"])

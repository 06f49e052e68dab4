"""The `causal-excel` script, and `python -m causal_excel` for where that is not on the path."""

from causal_excel.process import run_and_leave, start_lean


def main() -> None:
    """Do what the command line asks."""
    start_lean()
    from causal_excel import cli

    run_and_leave(cli.main)


if __name__ == "__main__":
    main()

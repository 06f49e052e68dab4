"""`python -m causal_excel`, for where the `causal-excel` script is not on the path."""

from causal_excel.cli import main

if __name__ == "__main__":
    main()

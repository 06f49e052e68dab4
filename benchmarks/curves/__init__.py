"""Response curves beside the textbook recipe: `python -m benchmarks.curves --help`."""

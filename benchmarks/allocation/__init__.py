"""Plans beside general solvers: `python -m benchmarks.allocation.gaps`, `.speed` and `.honesty`."""

"""Time and memory through each way in: `python -m benchmarks.speed [PART ...]`."""

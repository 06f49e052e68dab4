"""Accuracy, coverage and speed of uplift, beside EconML and CausalML."""

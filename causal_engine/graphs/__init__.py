"""Causal graphs: which features make a comparison fair, and whether the data fits the graph.

Wherever a `graph` is asked for, it is a list of (cause, effect) pairs, a two-column DataFrame or
grid, a networkx DiGraph, or DAGitty's model text, as one string or pasted down a column.
"""

from causal_engine.graphs.adjustment import AdjustmentSets, adjustment_sets
from causal_engine.graphs.verdict import guard
from causal_engine.graphs.views import VIEWS, explain

__all__ = ["VIEWS", "AdjustmentSets", "adjustment_sets", "explain", "guard"]

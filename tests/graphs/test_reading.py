"""Graphs as people give them: each form means the same graph, or is refused with the reason."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import causal_engine as ce
from causal_engine.graphs import VIEWS, explain
from causal_engine.graphs.graph import MOST_ARROWS, MOST_VARIABLES
from causal_engine.graphs.reading import read_graph
from causal_engine.tables.places import SOURCE, Source
from tests.graphs.helpers import model_text

EDGES = [("High season", "Price"), ("High season", "Units"), ("Price", "Units")]
FROM_THE_WEBSITE = """dag {
bb="-0.5,-0.5,0.5,0.5"
"High season" [adjusted,pos="-0.2,-0.3"]
Price [exposure,pos="-0.4,0.1"]
Units [outcome,pos="0.3,0.1"]
"High season" -> Price
"High season" -> Units [pos="0.1,-0.2"]
Price -> Units
}
"""
NA_CELL = -2146826246


def arrows(source):
    """The one-headed arrows, the two-headed ones and the unobserved variables."""
    graph = read_graph(source)
    hidden = set(graph.dag) - set(graph.variables)
    named = {edge for edge in graph.dag.edges if edge[0] not in hidden}
    return named, {frozenset(graph.dag.succ[node]) for node in hidden}, graph.latent


def from_a_sheet(rows):
    frame = pd.DataFrame(rows[1:], columns=rows[0])
    frame.attrs[SOURCE] = Source("Graph")
    return frame


@pytest.mark.parametrize(
    "source",
    [
        EDGES,
        set(EDGES),
        iter(EDGES),
        np.array(EDGES),
        nx.DiGraph(EDGES),
        [*EDGES, *EDGES],
        [*EDGES[:2], ("PRICE ", " units"), ("HighSeason", "Price"), ("high_season", "Units")],
        [("Cause", "Effect"), *EDGES],
        [("Effect", "Cause"), *(edge[::-1] for edge in EDGES)],
        [("Our graph -- draft", None), (None, None), (" from", "TO"), *EDGES, ("", None)],
        [(None, a, "->", b) for a, b in EDGES],
        [(b, "←", a) for a, b in EDGES],
        pd.DataFrame(EDGES),
        pd.DataFrame(EDGES, columns=["Driver", "Result"]),
        pd.DataFrame([*EDGES, (np.nan, None)], columns=["cause", "effect"]),
        from_a_sheet(EDGES),
        from_a_sheet([[line] for line in FROM_THE_WEBSITE.splitlines()]),
        FROM_THE_WEBSITE,
        FROM_THE_WEBSITE.replace("\n", "\r\n"),
        FROM_THE_WEBSITE.replace("\n", " "),
        f"g <- dagitty('{FROM_THE_WEBSITE}')",
        ((FROM_THE_WEBSITE,),),
        [(line,) for line in FROM_THE_WEBSITE.splitlines()],
        FROM_THE_WEBSITE.replace('"High season"', "High season").splitlines(),
        'DAG prices{"High season"->{Price->Units}}',
        'digraph { "High season" -> { Price, Units }; Price --> Units; }',
        "dag { Units <- “High season” -> Price -> Units }",
        "High season -> Price -> Units\nHigh season → Units",
        "High season -> Price, Price -> Units, High season -> Units",
    ],
)
def test_each_form_gives_the_same_graph(source):
    assert arrows(source) == (set(EDGES), set(), set())


@pytest.mark.parametrize(
    "source",
    [
        "dag { U [latent] U -> X; X <-> Y }",
        'dag { U [pos="1,2" unobserved]\nU -> X\nY <-> X\nX <-> Y }',
        [("U [latent]", "X", None), ("X", "<->", "Y")],
        [("U (unobserved)", None, None), ("U", "X", None), ("X", "Y", "↔")],
        [("cause", "effect"), ("U", "X"), ("X <-> Y", None), ("u [latent]", None)],
    ],
)
def test_unobserved_variables_and_two_headed_arrows_are_read(source):
    assert arrows(source) == ({("U", "X")}, {frozenset("XY")}, {"U"})


def test_numbers_are_names_however_they_arrive():
    sets = ce.adjustment_sets([(1.0, 2), ("1", 3.0), (2, "3")], treatment=2.0, outcome=3)
    assert sets == [{"1"}]


def test_the_marks_in_the_text_stand_in_for_the_treatment_and_outcome():
    assert ce.adjustment_sets(FROM_THE_WEBSITE) == [{"High season"}]
    with pytest.raises(ce.InputError, match="No treatment is named"):
        ce.adjustment_sets(EDGES)


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ([("a", "b"), ("b", "c"), ("C", "a"), ("z", "a")], "cycle: a -> b -> c -> a"),
        ([("a", "A ")], "cycle: a -> a"),
        ("", "no arrows"),
        ([("cause", "effect")], "no arrows"),
        (pd.DataFrame(), "no arrows"),
        (None, "neither"),
        ({"a": "b"}, "neither"),
        (nx.Graph(EDGES), "neither"),
        ([{"a", "b"}], "Row 1"),
        ([("a", ["b", "c"])], "Row 1"),
        ([("a", "b"), (None, "c")], "Row 2 of the graph has 'c' but not the other end"),
        ([("a", "b"), ("c", "#REF!")], "Row 2 of the graph holds an error"),
        ([("a", "b"), (NA_CELL, "c")], "Row 2 of the graph holds an error"),
        ([("a", "b", "bidirected")], "3 filled cells"),
        (pd.DataFrame([("a", "c")], columns=["a", "b"]), "headers or its first arrow"),
        ("dag { a -- b }", "a -- b does not say which causes which"),
        ("pag { a -> b }", "'pag'"),
        ("dag { a -> b; s [selected] }", "'s' as selected"),
        ("dag { u -> b [latent] }", "unclear what it marks"),
        ("dag {\na -> b\nb ->\n}", "Line 4 of the graph needs a variable's name"),
        ("dag { a -> b", "closing }"),
        ('dag { "a -> b }', "Line 1"),
        ('dag { "" -> b }', "without a name"),
        ("Season, Weather -> Price", "commas"),
        ("dag { Season -> Price, Units }", "commas"),
        ("{" * 10_000, "braces"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else None,
)
def test_what_cannot_be_read_is_refused_with_the_reason(source, reason):
    with pytest.raises(ce.InputError) as refusal:
        read_graph(source)
    assert reason in str(refusal.value)


def test_a_graph_past_the_limits_is_refused():
    with pytest.raises(ce.InputError, match=f"{MOST_VARIABLES:,} variables"):
        read_graph([(n, n + 1) for n in range(MOST_VARIABLES)])
    groups = ["{" + " ".join(f"{side}{n}" for n in range(900)) + "}" for side in "ab"]
    with pytest.raises(ce.InputError, match=f"{MOST_ARROWS:,} arrows"):
        read_graph(" -> ".join(groups))


def test_a_long_cycle_is_spelt_out_as_far_as_a_cell_allows():
    with pytest.raises(ce.InputError, match=r"week 0 -> week 1 -> .* \.\.\. -> week 0") as refusal:
        read_graph([(f"week {n}", f"week {(n + 1) % 1500}") for n in range(1500)])
    assert len(str(refusal.value)) <= 255


PIECES = ["dag", "{", "}", "[", "]", "->", "<-", "<->", "--", ";", ",", "=", '"', "\\", "\n", " "]
PIECES += ["x", "y", "z", "X", "latent", "pos", "1.5", "é", "x -> y\n", "z -> x\n", "z <-> y\n"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=25).map("".join) | st.text(max_size=30)
CELLS = st.one_of(
    st.sampled_from(["x", "y", "z", "w", "<->", "cause", "effect", "", None, NA_CELL, "#N/A"]),
    st.floats(),
    st.integers(),
    st.booleans(),
    st.dates(),
    TEXTS,
)
GRIDS = st.lists(st.lists(CELLS, max_size=3), max_size=5)


def outcome_of(source, view):
    try:
        return explain(source, treatment="x", outcome="y", features=["z"], view=view)
    except ce.InputError as refusal:
        return str(refusal)


@settings(max_examples=1000)
@given(
    st.one_of(
        TEXTS,
        TEXTS.map("dag {{ x -> y\n{} }}".format),
        GRIDS,
        GRIDS.map(lambda rows: [["x", "y"], *rows]),
        GRIDS.map(lambda rows: pd.DataFrame(dict(enumerate(row)) for row in rows)),
        CELLS,
    ),
    st.sampled_from(VIEWS),
)
def test_any_input_gives_a_table_or_a_short_refusal(source, view):
    result = outcome_of(source, view)
    assert 0 < len(result) <= 255


@st.composite
def sketches(draw):
    """Acyclic graphs whose names hold whatever a header may hold."""
    stems = st.text("ab Zé€,;.-[]{}()=<>'", max_size=6)
    names = [f"{n}{draw(stems)}".strip() for n in range(draw(st.integers(2, 6)))]
    names = [" ".join(name.split()) for name in names]
    pairs = st.sampled_from([(a, b) for n, a in enumerate(names) for b in names[n + 1 :]])
    edges = draw(st.lists(pairs, min_size=1, max_size=8))
    return edges, draw(st.lists(pairs, max_size=2)), draw(st.lists(st.sampled_from(names)))


@settings(max_examples=200)
@given(sketches())
def test_what_is_written_is_read_back(sketch):
    edges, two_headed, latent = sketch
    expected = set(edges), set(map(frozenset, two_headed)), set(latent)
    text = model_text(edges, two_headed, latent)
    assert arrows(text) == expected
    assert arrows([[line] for line in text.splitlines()]) == expected
    assert arrows(edges) == (set(edges), set(), set())


@settings(max_examples=30)
@given(sketches(), st.randoms(use_true_random=False))
def test_the_order_of_the_arrows_changes_no_table(sketch, rng):
    edges = sketch[0]
    question = {"treatment": edges[0][0], "outcome": edges[0][1], "features": []}
    for view in VIEWS:
        shuffled = explain(rng.sample(edges, len(edges)), **question, view=view)
        pd.testing.assert_frame_equal(shuffled, explain(edges, **question, view=view))

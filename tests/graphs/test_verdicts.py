"""What a fit is told about its features, and what the tables say."""

import numpy as np
import pandas as pd
import pytest

import causal_engine as ce
from benchmarks.graphs import back_doors, random_graph
from causal_engine.graphs import VIEWS, explain, guard
from tests.graphs.helpers import across, model_text, random_case, subsets

ENDS = {"treatment": "x", "outcome": "y"}
CONFOUNDED = "c -> x -> y; c -> y; "


def check(graph, features, columns=None, **options):
    """The guard on a table that has the columns but no rows, so that only the graph speaks."""
    data = pd.DataFrame(columns=["x", "y", *(features if columns is None else columns)])
    return guard(graph, **ENDS, features=features, data=data, **options)


def refusal(*arguments, **options):
    with pytest.raises(ce.InputError) as caught:
        check(*arguments, **options)
    return caught.value.finding


@pytest.mark.parametrize(
    ("more", "feature", "reason"),
    [
        ("x -> m -> y", "m", "'m' is a mediator, so it hides part of the effect: x -> m -> y."),
        ("x -> k <- y", "k", "'k' is a collider, so it opens a false path: x -> k <- y."),
        ("x <-> k <-> y", "k", "'k' is a collider, so it opens a false path: x <-> k <-> y."),
        ("x <-> k <-> y; k -> d", "d", "'d' follows a collider and opens a false path"),
        ("x -> opened", "opened", "'opened' comes after the treatment"),
        ("y -> refund", "refund", "'refund' comes after the outcome"),
        ("u [latent]; u -> y", "u", "'u' is marked as unobserved"),
    ],
)
def test_a_ruled_out_feature_stops_the_fit_with_the_set_to_use(more, feature, reason):
    finding = refusal(CONFOUNDED + more, ["c", feature])
    assert reason in finding.message
    assert (finding.column, finding.remedy) == (feature, "Use 'c' instead.")


def test_where_nothing_is_needed_the_remedy_says_so():
    assert refusal("x -> m -> y", ["m"]).remedy == "No adjustment is needed: leave out 'm'."


def test_the_set_to_use_keeps_the_features_that_do_no_harm():
    graph = CONFOUNDED + "p -> y; p -> q; x -> m -> y"
    finding = refusal(graph, ["p", "q", "m"], columns="cpqm")
    assert finding.remedy == "Use 'c', 'p' and 'q' instead."


def test_a_long_set_is_given_as_the_changes_that_lead_to_it():
    names = [f"customer trait {n}" for n in range(40)]
    graph = [("x", "m"), ("m", "y"), *((name, end) for name in names for end in "xy")]
    finding = refusal(graph, [*names[1:], "m"], columns=[*names, "m"])
    assert finding.remedy == "Add 'customer trait 0'; leave out 'm'."
    assert "CAUSAL_ADJUST lists them all" in refusal(graph, [], columns=names).remedy
    table = explain(graph, **ENDS, features=[])
    assert table.variable[table.verdict == "use instead"].tolist() == names


def test_the_set_to_use_holds_only_variables_that_have_a_column():
    graph = "x <- a <- b -> y <- x"
    assert refusal(graph, [], columns="ab").remedy == "Use 'b' instead."
    assert refusal(graph, [], columns="a").remedy == "Use 'a' instead."
    (note,) = check(graph, ["a"])
    assert (note.severity, note.column) == ("note", "b")


def test_a_confounder_without_a_column_stops_the_fit_and_is_named():
    finding = refusal(CONFOUNDED, [])
    assert "x <- c -> y" in finding.message
    assert "no column for 'c'" in finding.remedy


def test_a_feature_that_the_graph_lacks_is_not_vouched_for():
    (warning,) = check(CONFOUNDED, ["c", "region"])
    assert (warning.severity, warning.column) == ("warning", "region")
    assert refusal(CONFOUNDED, ["region"], columns=["c", "region"]).column == "c"
    table = explain(CONFOUNDED, **ENDS, features="c, region")
    assert table.verdict.tolist() == ["passes", "warning"]


def test_a_misspelling_in_the_graph_does_not_let_a_collider_in():
    assert "looks like 'Hapiness'" in refusal("x -> y -> Hapiness <- x", ["Happiness"]).message
    assert check("x -> y -> spend 2024", ["spend 2023"])[0].severity == "warning"


def test_items_fitted_apart_are_held_fixed_and_need_not_be_in_the_graph():
    assert check(CONFOUNDED, [], columns="c", by="c") == ()
    assert check(CONFOUNDED, ["c"], columns=["c", "product"], by="product") == ()


def test_variables_take_the_spelling_of_the_headers():
    graph = "dag { X <- UnitCost -> Y <- X }"
    assert check(graph, [" unit  cost"]) == ()
    assert refusal(graph, [], columns=["Unit cost"]).remedy == "Use 'Unit cost' instead."


def test_a_header_that_only_resembles_a_variables_column_does_not_stand_in_for_it():
    graph = "x <- ab -> y <- x"
    assert refusal(graph, ["a b"], columns=["ab", "a b"]).remedy == "Use 'ab' instead."
    assert "could be any of the columns" in refusal(graph, ["a b"], columns=["a_b", "a b"]).message


def test_a_header_may_hold_commas():
    graph = [("Visits, 30d", "x"), ("Visits, 30d", "y"), ("c", "x"), ("c", "y"), ("x", "y")]
    assert explain(graph, **ENDS, features="visits, 30d, c").verdict.tolist() == ["passes"]


def test_an_instrument_among_the_features_passes_with_a_note():
    (note,) = check(CONFOUNDED + "z -> x", ["c", "z"])
    assert (note.severity, note.column) == ("note", "z")


def test_a_graph_that_allows_no_effect_is_pointed_out():
    (warning,) = check("x <- c -> y", ["c"])
    assert "No arrows lead from 'x' to 'y'" in warning.message
    assert "outcome causing the treatment" in refusal("y -> x", []).remedy


@pytest.mark.parametrize(
    ("graph", "way", "variables", "remedy"),
    [
        ("x -> m -> y", "front door", {"m"}, "The front door is 'm'."),
        ("x -> {m n} -> y", "front door", {"m", "n"}, "The front door is 'm' and 'n'."),
        ("x -> m -> y; c -> {x m y}", "front door", {"m"}, "The front door is 'm'."),
        ("z -> x -> y", "instrument", {"z"}, "'z' is an instrument."),
    ],
)
def test_where_no_set_exists_the_path_and_the_other_ways_are_named(graph, way, variables, remedy):
    graph += "; u [latent]; x <- u -> y"
    table = explain(graph, **ENDS)
    assert table.set.tolist() == ["none", way]
    assert "x <- u -> y" in table.note[0]
    assert across(table, way) == [variables]
    finding = refusal(graph, [], columns="mncz")
    assert finding.remedy == f"Measure 'u', or run a randomised test. {remedy}"


def test_the_longest_messages_fit_in_a_cell():
    x, y, c, u, m, z = (letter * 80 for letter in "xycumz")
    ends = {"treatment": x, "outcome": y}
    hidden = [(u + str(n), end) for n in range(12) for end in (x, y)]
    for more in ([(x, m), (m, y)], [(z, x), (x, y)]):
        for latent in ([], [cause for cause, _ in hidden]):
            data = pd.DataFrame(columns=[x, y, m, z])
            assert len(explain(hidden + more, **ends, latent=latent, data=data).note[0]) <= 255
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 4)), columns=[x, y, c, z])
    data[y] += data[z]
    (warning,) = guard([(z, x), (c, x), (c, y), (x, y)], **ends, features=[c], data=data)
    assert len(str(warning)) <= 255


def test_a_mediator_is_needed_for_the_direct_effect():
    graph = "x -> m -> y; x -> y; m <- c -> y"
    verdicts = [
        explain(graph, **ENDS, features=features, effect="Direct").verdict[0]
        for features in ([], ["m"], ["m", "c"])
    ]
    assert verdicts == ["refused", "refused", "passes"]


def test_each_variable_has_its_role():
    graph = CONFOUNDED + "z -> x -> m -> y -> r; x -> k <- y; p -> y; c -> s; a -> b; x <-> w <-> y"
    table = explain(graph, **ENDS, view="roles", latent="a").set_index("variable")
    assert table.role.to_dict() == {
        "x": "treatment",
        "y": "outcome",
        "m": "mediator",
        "c": "confounder",
        "k": "collider",
        "w": "collider",
        "r": "consequence",
        "z": "instrument",
        "s": "proxy",
        "p": "predictor",
        "a": "unrelated",
        "b": "unrelated",
    }
    assert table.index[~table.observed].tolist() == ["a"]


def test_too_many_sets_are_cut_short_and_that_is_said():
    ends = {"treatment": "treatment", "outcome": "outcome"}
    sets = ce.adjustment_sets(back_doors(2), **ends)
    assert (len(set(map(frozenset, sets))), sets.complete) == (1000, False)
    # A set is minimal and valid here exactly if it has one variable from each of the 49 paths.
    assert all(len(names) == len({name.split(".")[0] for name in names}) == 49 for names in sets)
    assert repr(sets).endswith("there are more)")
    assert "first 5 minimal sets" in explain(back_doors(2), **ends, max_sets=5).note[0]


def test_a_list_that_just_fits_is_whole():
    ends = {"treatment": "treatment", "outcome": "outcome"}
    assert ce.adjustment_sets(back_doors(49), **ends, max_sets=49**2).complete
    assert not ce.adjustment_sets(back_doors(49), **ends, max_sets=49**2 - 1).complete


def test_the_recommended_set_of_a_large_graph_passes():
    for seed in range(3):
        graph = {"graph": random_graph(200, seed), "treatment": "treatment", "outcome": "outcome"}
        (features,) = across(explain(**graph, max_sets=1), "recommended")
        assert explain(**graph, features=features).verdict[0] == "passes"
        assert "other pairs remain" in explain(**graph, view="tests").note.iloc[-1]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"treatment": "xx"}, "The treatment 'xx' is not in the graph. Did you mean 'x'"),
        ({"outcome": "X"}, "both the treatment and the outcome"),
        ({"latent": ["nobody"]}, "unobserved variable 'nobody' is not in the graph"),
        ({"latent": "y"}, "outcome 'y' is marked as unobserved"),
        ({"effect": "indirect"}, "Choose from 'total' and 'direct'"),
        ({"view": "verdict"}, "needs features"),
        ({"max_sets": 0}, "max_sets"),
        ({"data": pd.DataFrame(columns=["x", "c"])}, "No column is headed 'y'"),
    ],
)
def test_a_question_that_does_not_fit_the_graph_is_refused(options, reason):
    with pytest.raises(ce.InputError, match=reason):
        explain(CONFOUNDED, **ENDS | options)


@pytest.mark.parametrize("length", [12, 28, 60])
def test_every_message_fits_in_a_cell_however_long_the_names(length):
    rng = np.random.default_rng(length)
    for case in map(random_case, range(40)):
        long = {name: name * length for name in "abcdefgh"}
        edges = [(long[a], long[b]) for a, b in case.dag.edges if a in long]
        two_headed = [[long[end] for end in node] for node in case.dag if node not in long]
        columns = [long[name] for name in sorted(case.observed)]
        choices = list(subsets(case.others))
        call = {
            "graph": model_text(edges, two_headed, nodes=columns),
            "treatment": long[case.x],
            "outcome": long[case.y],
            "features": [long[name] for name in choices[rng.integers(len(choices))]] + ["q" * 99],
            "data": pd.DataFrame(columns=columns),
        }
        tables = {view: explain(**call, view=view) for view in VIEWS}
        texts = [*(tables["verdict"].message + " " + tables["verdict"].remedy)]
        texts += [str(cell) for table in tables.values() for cell in table.to_numpy().ravel()]
        assert max(map(len, texts)) <= 255, max(texts, key=len)

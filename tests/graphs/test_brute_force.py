"""Seeded random graphs, against exhaustive search and against exact linear models."""

import re
from itertools import combinations, pairwise

import networkx as nx
import numpy as np
import pytest

import causal_engine as ce
from causal_engine.graphs import explain
from causal_engine.graphs.alternatives import front_door
from causal_engine.graphs.question import ask
from causal_engine.graphs.verdict import judge
from tests.graphs.helpers import across, minimal, random_case, subsets


@pytest.mark.parametrize("effect", ["total", "direct"])
def test_all_minimal_sets_are_listed_once(effect):
    counts = set()
    for case in map(random_case, range(500)):
        sets = ce.adjustment_sets(case.text, **case.ends, effect=effect)
        valid = case.valid_sets(effect)
        assert sorted(map(sorted, sets)) == sorted(map(sorted, minimal(valid))), case
        assert sets.recommended in valid if valid else sets.recommended is None
        counts.add(len(sets))
    assert counts >= {0, 1, 2, 3}


def test_a_list_that_is_cut_short_still_starts_with_a_smallest_set():
    cut = 0
    for seed in range(150):
        graph = nx.gnm_random_graph(25, 45, seed=seed)
        edges = [*(sorted(edge) for edge in graph.edges), (23, 24)]
        every = ce.adjustment_sets(edges, treatment=23, outcome=24)
        (first,) = sets = ce.adjustment_sets(edges, treatment=23, outcome=24, max_sets=1)
        assert every.complete
        assert first in every
        assert len(first) == min(map(len, every))
        cut += not sets.complete
    assert cut > 50


def test_sets_of_larger_graphs_agree_with_networkx():
    for seed in range(12):
        random = nx.gnm_random_graph(12, 22, seed=seed)
        edges = [(f"v{min(edge)}", f"v{max(edge)}") for edge in random.edges]
        back_doors = nx.DiGraph(edge for edge in edges if edge[0] != "v10")
        back_doors.add_nodes_from(["v10", "v11"])
        earlier = set(back_doors) - {"v10", "v11"}
        valid = [z for z in subsets(earlier) if nx.is_d_separator(back_doors, "v10", "v11", z)]
        sets = ce.adjustment_sets([*edges, ("v10", "v11")], treatment="v10", outcome="v11")
        assert sorted(map(sorted, sets)) == sorted(map(sorted, minimal(valid)))


def as_path(text):
    """The nodes of a printed path, with the hidden causes that two-headed arrows stand for."""
    words = text.split()
    path = words[:1]
    for arrow, name in zip(words[1::2], words[2::2], strict=True):
        path += [{path[-1] + name, name + path[-1]}, name] if arrow == "<->" else [name]
    return path


def test_each_choice_of_features_gets_the_right_verdict_a_real_path_and_a_valid_remedy():
    paths = remedies = 0
    for case in map(random_case, range(120)):
        question = ask(case.text, case.x, case.y)
        valid = [given for given in case.valid_sets() if not given & case.later(case.x)]
        for features in subsets(case.others):
            errors = [f for f in judge(question, sorted(features)) if f.severity == "error"]
            assert (not errors) == (features in valid), (case, features)
            if errors and valid:
                named = re.findall(r"'(\w)'", errors[0].remedy)
                assert set(named if errors[0].remedy.startswith("Use") else ()) in valid
                remedies += 1
            if errors and valid and not features & case.later(case.x):
                steps = as_path(errors[0].message.split(": ")[1].rstrip("."))
                path = [min(s & set(case.dag)) if isinstance(s, set) else s for s in steps]
                assert (path[0], path[-1], len(set(path))) == (case.x, case.y, len(path))
                assert nx.is_path(case.dag.to_undirected(), path)
                assert not nx.is_path(case.dag, path)
                assert case.is_open(path, features)
                paths += 1
    assert min(paths, remedies) > 100


def linear_model(case, seed):
    """The covariance of a linear model with random weights, and its true total effect."""
    rng = np.random.default_rng(seed)
    place = {name: index for index, name in enumerate(sorted(case.dag))}
    weights = np.zeros((len(place), len(place)))
    for cause, effect in sorted(case.dag.edges):
        weights[place[effect], place[cause]] = rng.uniform(0.3, 1.5) * rng.choice([-1, 1])
    totals = np.linalg.inv(np.eye(len(place)) - weights)
    return totals @ totals.T, place, totals[place[case.y], place[case.x]]


def slope_and_variance(case, covariance, place, given):
    used, y = [place[name] for name in [case.x, *given]], place[case.y]
    inverse = np.linalg.inv(covariance[np.ix_(used, used)])
    slopes = inverse @ covariance[used, y]
    return slopes[0], (covariance[y, y] - slopes @ covariance[used, y]) * inverse[0, 0]


def test_the_recommended_set_gives_the_true_effect_with_the_least_variance():
    compared = 0
    for seed in range(200):
        case = random_case(seed, hidden=False)
        if case.y in case.later(case.x):
            covariance, place, truth = linear_model(case, seed)
            best = ce.adjustment_sets(case.text, **case.ends).recommended
            slope, variance = slope_and_variance(case, covariance, place, best)
            assert slope == pytest.approx(truth)
            for given in case.valid_sets():
                assert variance <= slope_and_variance(case, covariance, place, given)[1] + 1e-9
                compared += 1
    assert compared > 500


def test_every_instrument_recovers_the_true_effect():
    checked = 0
    for seed in range(200):
        case = random_case(seed)
        covariance, place, truth = linear_model(case, seed)
        for name, _, *given in explain(case.text, **case.ends, view="instruments").to_numpy():
            if name:
                used = [place[other] for other in [name, *given] if other]
                inverse = np.linalg.inv(covariance[np.ix_(used, used)])
                on_x, on_y = (inverse @ covariance[used][:, [place[case.x], place[case.y]]])[0]
                assert on_y / on_x == pytest.approx(truth, abs=1e-6), case
                checked += 1
    assert checked > 100


def is_front_door(case, door, given):
    leaving = case.without(case.dag.out_edges(door))
    return (
        not nx.has_path(leaving, case.x, case.y)
        and nx.is_d_separator(case.without(case.dag.out_edges(case.x)), {case.x}, door, given)
        and nx.is_d_separator(leaving, door, {case.y}, given | {case.x})
    )


def test_a_front_door_is_valid_and_minimal_and_is_found_whenever_a_plain_one_exists():
    found = 0
    for case in map(random_case, range(500)):
        if case.y not in case.later(case.x):
            continue
        answer = front_door(ask(case.text, case.x, case.y))
        if answer is None:
            assert not any(is_front_door(case, z, set()) for z in subsets(case.others) if z), case
        else:
            door, given = answer
            assert is_front_door(case, door, given), case
            assert not given & case.later(case.x)
            assert not any(is_front_door(case, z, given) for z in subsets(door) if z and z < door)
            found += 1
    assert found > 20


def test_implications_are_the_minimal_separators_of_each_pair():
    for case in map(random_case, range(40)):
        table = explain(case.text, **case.ends, view="tests").dropna(subset="variable")
        listed = {}
        for a, b, given, _ in table.to_numpy().tolist():
            listed.setdefault(frozenset([a, b]), set()).add(frozenset(given.replace(", ", "")))
        for a, b in combinations(case.observed, 2):
            candidates = subsets(case.observed - {a, b})
            truth = minimal(z for z in candidates if nx.is_d_separator(case.dag, a, b, z))
            found = listed.get(frozenset([a, b]), set())
            assert found <= truth
            assert len(found) == min(3, len(truth))


def test_roles_cover_what_the_paths_show():
    for case in map(random_case, range(150)):
        if case.x in case.later(case.y):
            continue
        table = explain(case.text, **case.ends, view="roles").set_index("variable")
        roles = {name: {row.role, *row.also.split(", ")} for name, row in table.iterrows()}
        mediators = set()
        for path in nx.all_simple_paths(case.dag.to_undirected(), case.x, case.y):
            inner = [name for name in path[1:-1] if name in roles]
            forward = [case.dag.has_edge(*step) for step in pairwise(path)]
            meets = [path[i + 1] for i, (a, b) in enumerate(pairwise(forward)) if a and not b]
            if all(forward):
                mediators.update(inner)
            elif not meets:
                for name in set(inner) - case.later(case.x):
                    assert table.role[name] == "confounder", (case, name)
            elif len(meets) == 1:
                assert "collider" in roles[meets[0]], (case, path)
        assert set(table.index[table.role == "mediator"]) == mediators


def test_the_table_of_sets_holds_the_same_sets():
    for case in map(random_case, range(60)):
        sets = ce.adjustment_sets(case.text, **case.ends)
        table = explain(case.text, **case.ends)
        assert across(table, "minimal") == sets
        assert across(table, "recommended") == ([sets.recommended] if sets else [])
        assert ("none" in table.set.tolist()) == (not sets)

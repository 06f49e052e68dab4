"""Graphs from published papers, against the answers that DAGitty computed for them."""

import json

import pandas as pd
import pytest

import causal_engine as ce
from causal_engine.graphs import explain, guard
from tests.graphs.helpers import OVERTIME, model_text


@pytest.fixture(scope="module")
def published(public_data):
    graphs = json.loads((public_data / "graphs.json").read_text(encoding="utf-8"))
    assert len(graphs) == 17
    for graph in graphs:
        graph["call"] = {
            "graph": model_text(graph["edges"], graph["bidirected"], graph["latent"]),
            "treatment": graph["exposure"][0],
            "outcome": graph["outcome"][0],
        }
    return graphs


@pytest.fixture(scope="module")
def overtime(public_data):
    data = pd.read_csv(public_data / "overtime.csv")
    return {"graph": OVERTIME, "treatment": "Overtime", "outcome": "Income", "data": data}


@pytest.mark.parametrize("effect", ["total", "direct"])
def test_minimal_sets_are_dagittys(published, effect):
    for graph in published:
        sets = ce.adjustment_sets(**graph["call"], effect=effect)
        expected = graph[f"minimal_sets_{effect}"]
        assert sorted(map(sorted, sets)) == sorted(map(sorted, expected)), graph["name"]
        assert sets.complete


def test_pairs_and_the_latent_option_give_the_same_sets_as_text(published):
    for graph in published:
        if not graph["bidirected"]:
            call = graph["call"] | {"graph": graph["edges"], "latent": graph["latent"]}
            assert ce.adjustment_sets(**call) == ce.adjustment_sets(**graph["call"])


def test_instruments_and_their_conditions_are_dagittys(published):
    for graph in published:
        rows = explain(**graph["call"], view="instruments").to_numpy().tolist()
        found = {name: set(given) - {""} for name, _, *given in rows if name}
        expected = {one["instrument"]: set(one["given"]) for one in graph["instruments"]}
        assert found == expected, graph["name"]


def test_implied_independences_are_dagittys(published):
    recorded = [graph for graph in published if "implications" in graph]
    assert len(recorded) == 10
    for graph in recorded:
        table = explain(**graph["call"], view="tests").dropna(subset="variable")
        found = [
            (sorted([a, b]), sorted(filter(None, given.split(", "))))
            for a, b, given, _ in table.to_numpy().tolist()
        ]
        expected = [
            (sorted([one["a"], one["b"]]), sorted(given))
            for one in graph["implications"]
            for given in one["given_any_of"]
        ]
        assert sorted(found) == sorted(expected), graph["name"]


def test_verdicts_are_dagittys(published):
    checks = [(graph, check) for graph in published for check in graph.get("checks", [])]
    assert checks
    for graph, check in checks:
        verdict = explain(**graph["call"], features=check["set"]).verdict[0]
        assert verdict == ("passes" if check["valid"] else "refused")


def test_sense_of_duty_passes_without_a_remark(overtime):
    assert guard(**overtime, features=["Sense of duty"]) == ()


@pytest.mark.parametrize(
    ("features", "path"),
    [
        (["Sense of duty", "Happiness"], "Overtime -> Happiness <- Income"),
        ([], "Overtime <- Sense of duty -> Income"),
    ],
)
def test_adding_happiness_or_leaving_out_sense_of_duty_is_refused(overtime, features, path):
    with pytest.raises(ce.InputError) as refusal:
        guard(**overtime, features=features)
    assert path in refusal.value.finding.message
    assert refusal.value.finding.remedy == "Use 'Sense of duty' instead."


def test_the_overtime_data_fits_its_graph_and_not_one_without_the_confounding(overtime):
    assert explain(**overtime, view="tests").result.tolist() == ["consistent"]
    wrong = overtime | {"graph": [edge for edge in OVERTIME if edge != ("SenseOfDuty", "Income")]}
    (warning,) = guard(**wrong, features=[])
    assert warning.severity == "warning"
    assert "'Income' and 'Sense of duty'" in warning.message

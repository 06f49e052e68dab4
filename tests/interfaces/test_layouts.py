"""Tables laid out for the eye give the same answer as plain ones, by every way in."""

import numpy as np
import pandas as pd
import pytest

import causal_engine as ce
from causal_engine.study import prepare_arms
from causal_excel import call
from tests.interfaces.ways import WAYS, spilt, value2

STUDY = {"outcome": "Sales", "treatment": "Offer", "features": ["Region", "Town"]}


def plain():
    random, town = np.random.default_rng(0), np.arange(240) // 40
    offer = (random.random(240) < 0.3 + 0.08 * town) * 1
    sales = (5 * town + 2 * offer + random.normal(size=240)).round(2)
    names = {"Region": np.array(list("NS"))[town // 3], "Town": np.array(list("abcaef"))[town]}
    return pd.DataFrame(names | {"Offer": offer, "Sales": sales})


def outline(data):
    return data.assign(**{h: data[h].where(data[h] != data[h].shift()) for h in ("Region", "Town")})


@pytest.mark.parametrize("way", WAYS)
def test_labels_written_once_a_block_stand_for_the_block(way, tmp_path):
    found, expected = (
        way("effect", tmp_path, data=d, **STUDY) for d in (outline(plain()), plain())
    )
    assert found.table.effect[0] == expected.table.effect[0]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("mark", ['"', "〃"])
def test_a_ditto_mark_stands_for_the_cell_above(way, mark, tmp_path):
    data = plain().iloc[:, ::-1]
    marked = data.astype(object).mask(data == data.shift(), mark)
    found, expected = (way("effect", tmp_path, data=d, **STUDY) for d in (marked, data))
    assert found.table.effect[0] == expected.table.effect[0]


def test_such_labels_inside_the_table_are_asked_about():
    data = outline(plain()).iloc[:, ::-1]
    with pytest.raises(ce.InputError, match="'Region' has each label once"):
        ce.fit_uplift(data, **STUDY)


def test_amounts_with_gaps_are_not_filled_down():
    spend = pd.Series([120, 90, 310, 150, 70], index=[0, 3, 9, 14, 20]).reindex(range(24))
    data = pd.DataFrame({"Sales": spend, "Offer": [0, 1] * 12})
    study = prepare_arms(data, outcome="Sales", treatment="Offer", features=[], blanks="zero")
    assert study.y.sum() == spend.sum()


@pytest.mark.parametrize("lower", [("Before", "After"), (2023.0, 2024.0)])
def test_a_header_over_two_columns_is_asked_about(lower, tmp_path):
    data = plain().assign(Before=1.5)[["Offer", "Before", "Sales"]]
    grid = (("Offer", "Sales", None), (None, *lower), *value2(data)[1:])
    pd.DataFrame(grid).to_excel(path := tmp_path / "two.xlsx", header=False, index=False)

    def effect(table, outcome):
        if table is grid:
            return spilt(call("CAUSAL_EFFECT", grid, outcome, "Offer", "")).effect[0]
        model = ce.fit_uplift(table, outcome=outcome, treatment="Offer", features=[])
        return model.effects()["effect"].iloc[0]

    for table in (grid, *(pd.read_excel(path, header=h, engine="calamine") for h in (0, [0, 1]))):
        with pytest.raises(ce.InputError, match="'Sales' heads 2 columns"):
            effect(table, "Sales")
        named = f"Sales/{lower[1]}".removesuffix(".0")
        assert effect(table, named) == pytest.approx(effect(data, "Sales"))


def test_a_label_beside_its_blocks_subtotal_stands_for_the_block():
    data, parts = plain()[["Region", "Offer", "Sales"]], []
    for region, rows in data.groupby("Region"):
        top = pd.DataFrame(
            {"Region": [region], "Offer": rows.Offer.sum(), "Sales": rows.Sales.sum()}
        )
        parts += [top, rows.assign(Region=None)]
    found, expected = (
        ce.fit_uplift(d, **STUDY | {"features": "Region"}).effects()["effect"].iloc[0]
        for d in (pd.concat(parts, ignore_index=True), data)
    )
    assert found == expected

"""The Campaign workbook's list and figures, against known effects."""

import re

import numpy as np
import pandas as pd
import pytest

import causal_engine as ce
from causal_engine import InputError
from causal_excel import jobs
from tests.templates.helpers import customers, results, stored, table, text, tile


def profit_range(summary):
    return [float(end.replace(",", "")) for end in tile(summary, "95% range").split(" to ")]


def test_the_list_keeps_the_budget_and_the_holdout_and_its_range_holds_the_truth(tmp_path):
    data = customers()
    book = stored(results(tmp_path, "campaign", data, id="id", cost=1, budget=300))
    listed = table(book["List"], "id").set_axis(data.index)
    assert listed["id"].equals(data["id"])
    assert (listed["Gets"] == "Holdout").equals(ce.holdout(data["id"], 0.1) == "holdout")
    chosen = data[listed["Gets"] == "coupon"]
    assert len(chosen) == listed["Cost"].sum() == tile(book["Summary"], "Cost") == 300
    assert (chosen["age"] < 40).mean() > 0.98
    low, high = profit_range(book["Summary"])
    assert low < (4 * (chosen["age"] < 40) - 1).sum() < high
    rivals = table(book["Summary"], "Who is contacted").set_index("Who is contacted")
    # With the true effects taken off, the arms still differ by this sample's luck.
    rest = data[listed["Gets"] != "Holdout"].assign(effect=lambda rows: 4 * (rows["age"] < 40))
    treated = rest["offer"] == "coupon"
    luck = (rest["spend"] - rest["effect"])[treated].mean() - rest["spend"][~treated].mean()
    everybody = (rest["effect"] + luck - 1).sum()
    assert rivals["Change in profit"]["Everybody: coupon"] == pytest.approx(everybody, rel=0.05)
    assert rivals["Change in profit"]["Nobody"] == 0
    assert "1,200 read, 1,200 used, 0 left out" in text(book["Summary"])
    assert ce.__version__ in text(book["Summary"])
    assert "age" in text(book["Who responds"])


def test_where_lower_is_better_those_whose_outcome_falls_are_chosen(tmp_path):
    data = customers()
    data["spend"] = (data["spend"] < 12).astype(int)  # churn, which the coupon ends for the young
    book = stored(results(tmp_path, "campaign", data, goal="lower", value=10, cost=3, holdout=0))
    chosen = table(book["List"], "Row of the table")["Gets"].to_numpy() == "coupon"
    assert (chosen == (data["age"] < 40)).mean() > 0.95
    assert tile(book["Summary"], "Change in profit") == pytest.approx(6.5 * chosen.sum(), rel=0.15)
    assert re.search(r"is −4\d\.\d points for 'coupon'", text(book["Summary"]))


def test_noise_is_not_sold_as_a_campaign(tmp_path):
    data = customers(600).assign(spend=np.random.default_rng(1).normal(10, 5, 600))
    for cost, headline in ((0, "No campaign is shown to pay"), (5, "Contact nobody")):
        summary = stored(results(tmp_path, "campaign", data, cost=cost))["Summary"]
        assert summary["A4"].value.startswith((headline, "Contact nobody"))


def test_new_customers_get_the_list_and_data_tests_it(tmp_path):
    new = customers(400, seed=1)[["age", "id"]]
    offers = pd.DataFrame({"offer": [" Coupon"], "cost": [1], "cap": [150]})
    tables = {"rows": new, "offers": offers}
    book = stored(results(tmp_path, "campaign", customers(), tables, id="id"))
    listed = table(book["List"], "id").set_axis(new.index)
    assert listed["id"].equals(new["id"])
    assert new["age"][listed["Gets"] == "coupon"].lt(40).tolist() == [True] * 150
    assert "tends to flatter" in book["Summary"]["A4"].value
    assert "Tested on the customers in Data" in text(book["Summary"])


def test_totals_and_blank_ids_get_no_offer_and_repeats_are_told(tmp_path):
    data = customers(400)
    data.loc[5, "id"], data.loc[6, "id"] = None, data["id"][7]
    data.loc[400] = ["Total", None, None, data["spend"].sum()]
    book = stored(results(tmp_path, "campaign", data, id="id", unit="none", holdout=0))
    rows = list(book["List"].iter_rows(min_row=5, values_only=True))
    assert len(rows) == 400
    assert rows[5][1] == "No offer"
    assert "ID is blank" in rows[5][5]
    assert "can get several offers" in text(book["Summary"])


def test_a_cost_for_an_offer_that_the_data_lacks_is_refused_by_cell(tmp_path):
    offers = pd.DataFrame({"offer": ["coupon", "Voucher"], "cost": [1, 4]})
    with pytest.raises(InputError, match=r"^Setup!B\d+: 'Voucher' \(Offers!A3\) is not an offer"):
        results(tmp_path, "campaign", customers(200), {"offers": offers})


def test_the_graph_refuses_a_feature_that_the_offer_caused(tmp_path):
    arrows = [("offer", "age"), ("age", "spend"), ("offer", "spend")]
    graph = pd.DataFrame(arrows, columns=["cause", "effect"])
    with pytest.raises(InputError, match=r"^Setup!.*'age'"):
        results(tmp_path, "campaign", customers(200), {"graph": graph})


def test_hillstrom_gives_the_published_effects(public_data, tmp_path):
    values = {
        "outcome": "spend",
        "treatment": "segment",
        "control": "No E-Mail",
        "features": "recency,history,mens,womens,zip_code,newbie,channel",
        "randomised": "yes",
        "value": "0.3",
        "cost": "0.05",
    }
    jobs.new("campaign", public_data / "hillstrom.csv", tmp_path / "in.xlsx", values=values)
    lines = "\n".join(jobs.run(tmp_path / "in.xlsx", tmp_path / "out.xlsx"))
    found = {arm: float(size) for size, arm in re.findall(r"\+([\d.]+) for '(\w+) E-Mail'", lines)}
    assert found == pytest.approx({"Mens": 0.770, "Womens": 0.424}, abs=0.13)
    assert "of 64,000 customers" in lines

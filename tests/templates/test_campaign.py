"""The Campaign workbook's list and figures, against known effects."""

import re

import numpy as np
import pandas as pd
import pytest

import causal_engine as ce
from causal_engine import InputError
from causal_excel import jobs
from tests.templates.helpers import customers, find, results, stored, table, text, tile


def profit_range(summary):
    return [float(end.replace(",", "")) for end in tile(summary, "95% range").split(" to ")]


def test_the_list_keeps_the_budget_and_the_holdout_and_has_welchs_range(tmp_path):
    data = customers()
    book = stored(results(tmp_path, "campaign", data, id="id", value=1, cost=1, budget=300))
    listed = table(book["List"], "id").set_axis(data.index)
    assert listed["id"].equals(data["id"])
    assert (listed["Gets"] == "Holdout").equals(ce.holdout(data["id"], 0.1) == "holdout")
    chosen = data[listed["Gets"] == "coupon"]
    assert len(chosen) == listed["Cost"].sum() == tile(book["Summary"], "Cost") == 300
    assert (chosen["age"] < 40).mean() > 0.98
    assert sorted(listed["Rank"][chosen.index]) == list(range(1, 301))
    assert listed["Forecast profit"].to_numpy() == pytest.approx(4 * (data["age"] < 40) - 1, abs=2)
    arms = chosen.groupby("offer")["spend"].agg(["mean", "sem"])
    profit, margin = 300 * (arms["mean"].diff().iloc[1] - 1), 300 * 1.96 * np.hypot(*arms["sem"])
    welch = [profit - margin, profit + margin]
    assert profit_range(book["Summary"]) == pytest.approx(welch, abs=0.2 * margin)
    # With the true effects taken off, the arms still differ by this sample's luck.
    rest = data[listed["Gets"] != "Holdout"].assign(effect=lambda rows: 4 * (rows["age"] < 40))
    treated = rest["offer"] == "coupon"
    luck = (rest["spend"] - rest["effect"])[treated].mean() - rest["spend"][~treated].mean()
    everybody = (rest["effect"] + luck - 1).sum()
    said = re.search(r"to everybody would gain about ([\d,]+)", text(book["Summary"]))
    assert float(said[1].replace(",", "")) == pytest.approx(everybody, rel=0.05)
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
    assert re.search(r"changed by −4\d\.\d points", text(book["Summary"]))


def test_noise_is_not_sold_as_a_campaign(tmp_path):
    data = customers(600).assign(spend=np.random.default_rng(1).normal(10, 5, 600))
    for cost, headline in ((0, "No list is shown to pay"), (5, "Contact nobody")):
        summary = stored(results(tmp_path, "campaign", data, value=1, cost=cost))["Summary"]
        assert not summary["A4"].value.startswith("The campaign paid")
        assert re.search(f"^({headline}|Contact nobody)", text(summary), re.MULTILINE)


@pytest.mark.parametrize(("errors", "warned"), [(2.2, False), (3.0, True)])
def test_only_a_clear_placebo_effect_troubles_the_summary(tmp_path, monkeypatch, errors, warned):
    line = ("Placebo treatment", errors, errors - 1.96, errors + 1.96, "A made-up effect.")
    monkeypatch.setattr("causal_engine.uplift.robustness._placebo_line", lambda effect: line)
    summary = stored(results(tmp_path, "campaign", customers(600), value=1, cost=1))["Summary"]
    assert ("A made-up effect." in text(summary)) == warned


def test_new_customers_get_the_list_and_data_tests_it(tmp_path):
    new = customers(400, seed=1)[["age", "id"]]
    offers = pd.DataFrame({"offer": [" Coupon"], "cost": [1], "cap": [150]})
    tables = {"rows": new, "offers": offers}
    book = stored(results(tmp_path, "campaign", customers(), tables, id="id", value=1))
    listed = table(book["List"], "id").set_axis(new.index)
    assert listed["id"].equals(new["id"])
    assert new["age"][listed["Gets"] == "coupon"].lt(40).tolist() == [True] * 150
    low, high = profit_range(book["Summary"])
    assert low < 150 * (4 - 1) < high < 1.2 * low


def test_totals_and_blank_ids_get_no_offer_and_repeats_are_told(tmp_path):
    data = customers(400)
    data.loc[5, "id"], data.loc[6, "id"] = None, data["id"][7]
    data.loc[400] = ["Total", None, None, data["spend"].sum()]
    book = stored(results(tmp_path, "campaign", data, id="id", unit="none", holdout=0))
    rows = list(book["List"].iter_rows(min_row=5, values_only=True))
    assert len(rows) == 400
    assert rows[5][1] == "No offer"
    assert "ID is blank" in rows[5][-1]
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


def test_the_summary_opens_with_what_the_campaign_that_was_sent_earned(tmp_path):
    data = customers(3000)
    # Mostly the young were sent it, so its effect on them is not the average customer's.
    data = data[(data["offer"] == "control") | (data["age"] < 40) | (data.index % 3 == 0)]
    sent = data[data["offer"] == "coupon"]
    summary = stored(results(tmp_path, "campaign", data, randomised=False, value=0.5, cost=1))[
        "Summary"
    ]
    extra = 4 * (sent["age"] < 40).sum()
    assert summary["A4"].value.startswith(f"The campaign paid. Sent to {len(sent):,} customers")
    assert tile(summary, "Cost of the campaign") == len(sent)
    for label, truth in {
        "Extra spend": extra,
        "Profit": extra / 2 - len(sent),
        "Back for each 1": extra / 2 / len(sent),
    }.items():
        low, high = (
            float(end.replace(",", ""))
            for end in find(summary, label).offset(row=2).value.split(" to ")
        )
        assert low < truth < high < 1.4 * low


@pytest.mark.parametrize(
    ("values", "gain"),
    [
        ({}, "Extra spend"),
        ({"cost": 1}, "Extra spend less cost"),
        ({"value": 2}, "Change in margin before costs"),
    ],
)
def test_money_that_setup_leaves_blank_is_never_called_profit(tmp_path, values, gain):
    summary = stored(results(tmp_path, "campaign", customers(300), **values))["Summary"]
    assert tile(summary, gain) > 0
    assert "profit" not in text(summary).lower().replace("no figure here is profit", "")


@pytest.mark.parametrize(
    ("values", "cause"),
    [({"budget": 50}, "no cost of a contact"), ({"cost": 1}, "until it has a value")],
)
def test_money_that_the_answer_needs_is_asked_for(tmp_path, values, cause):
    data = customers(300).assign(spend=lambda rows: 1 * (rows["spend"] > 11))
    with pytest.raises(InputError, match=rf"^Setup!B\d+: .*{cause}"):
        results(tmp_path, "campaign", data, **values)


def test_waves_get_an_effect_each_and_a_pooled_one(tmp_path):
    random, wave = np.random.default_rng(0), np.repeat(["May", "June"], 600)
    sent = random.random(1200) < np.where(wave == "May", 0.3, 0.8)
    spend = 20 * (wave == "June") + sent * np.where(wave == "May", 1, 3) + random.normal(0, 1, 1200)
    data = customers().assign(wave=wave, offer=np.where(sent, "Yes", "No"), spend=spend)
    book = stored(results(tmp_path, "campaign", data, strata="wave"))
    waves = table(book["Effects"], "Wave").set_index("Wave")["Effect"]
    pooled = np.where(wave == "May", 1, 3)[sent].mean()
    assert waves.to_dict() == pytest.approx({"Pooled": pooled, "May": 1, "June": 3}, abs=0.25)
    assert set(table(book["List"], "Row of the table")["Gets"]) == {"Contact", "Holdout"}


def test_an_instrument_gives_the_effect_on_those_who_opened(tmp_path):
    random = np.random.default_rng(0)
    keen, sent = random.random(3000) < 0.4, random.random(3000) < 0.5
    spend = 10 * keen + 4 * (keen & sent) + random.normal(0, 1, 3000)
    data = customers(3000).assign(sent=1 * sent, offer=1 * (keen & sent), spend=spend)
    book = stored(results(tmp_path, "campaign", data, instrument="sent"))
    taken = table(book["Effects"], "Took it up").iloc[0]
    wald = (spend[sent].mean() - spend[~sent].mean()) / keen[sent].mean()
    assert taken["Effect"] == pytest.approx(wald, abs=0.2)
    assert taken["95% range to"] < taken["Raw difference"] / 1.5
    assert f"Sent to {sent.sum():,} customers" in book["Summary"]["A4"].value


def test_an_order_log_and_its_contacts_are_one_run(tmp_path):
    random, count = np.random.default_rng(0), 900
    mailed, rural = random.random(count) < 0.5, random.random(count) < 0.5
    who = np.concatenate(
        [np.arange(count), random.integers(0, count, 3000), np.flatnonzero(mailed & rural)]
    )
    day = np.concatenate(
        [np.zeros(count), random.integers(0, 120, 3000), [100] * (mailed & rural).sum()]
    )
    dates = pd.Timestamp("2026-01-01") + pd.to_timedelta(day, "D")
    files = {
        "orders": pd.DataFrame({"Account": who + 5000, "Date": dates, "Amount": "£50.00"}),
        "contacts": pd.DataFrame({"Account": np.flatnonzero(mailed) + 5000}),
        "traits": pd.DataFrame(
            {"Account": np.arange(count) + 5000, "Area": np.where(rural, "Rural", "City")}
        ),
    }
    for name, frame in files.items():
        frame.to_csv(tmp_path / f"{name}.csv", index=False)
    values = {"outcome": "Amount", "id": "Account", "time": "Date", "value": 0.5, "cost": 10}
    values |= {"start": "2026-04-01", "end": "2026-04-30"}
    values |= {name: tmp_path / f"{name}.csv" for name in ("contacts", "traits")}
    jobs.new("campaign", tmp_path / "orders.csv", tmp_path / "in.xlsx", values=values)
    jobs.run(tmp_path / "in.xlsx", tmp_path / "out.xlsx")
    book = stored(tmp_path / "out.xlsx")
    effect = table(book["Effects"], "Offer").iloc[0]
    assert effect["95% range from"] < 50 * rural[mailed].mean() < effect["95% range to"]
    listed = table(book["List"], "Account")
    chosen = listed["Account"][listed["Gets"] == "Contact"].astype(int) - 5000
    assert len(listed) == count
    assert " for £" in book["Summary"]["A4"].value
    assert rural[chosen].mean() > 0.9


def test_new_customers_get_no_offer_that_their_like_never_had(tmp_path):
    data = customers(2000).query("offer == 'control' or age < 50")
    data = data.assign(spend=data["spend"] + 3 * (data["offer"] == "coupon"))
    new = customers(300, seed=1)[["age", "id"]]
    book = stored(results(tmp_path, "campaign", data, {"rows": new}, id="id", randomised=False))
    offered = table(book["List"], "id")["Gets"].to_numpy() == "coupon"
    assert offered[new["age"] < 45].mean() > 0.8
    assert not offered[new["age"] > 53].any()
    assert "population" not in text(book["Summary"])


def test_an_order_log_without_its_contacts_is_pointed_to_that_cell(tmp_path):
    random = np.random.default_rng(0)
    orders = customers(300).sample(1500, replace=True, random_state=0, ignore_index=True)
    days = pd.Timestamp("2026-01-01") + pd.to_timedelta(random.integers(0, 90, 1500), "D")
    orders = orders.assign(date=days, spend=random.gamma(2, 20, 1500).round(2))
    with pytest.raises(InputError, match=r"^Setup!B\d+: .*who was contacted here"):
        results(tmp_path, "campaign", orders, id="id")

"""Tables that a mix must mend or refuse."""

import numpy as np
import pandas as pd
import pytest

import causal_engine as ce
from causal_excel import call
from tests.mix.markets import fit, market

pytestmark = pytest.mark.xdist_group("mix")

DATA = market()[0]
STACKED = DATA.melt(["Week", "Price", "Sales"], var_name="Channel", value_name="Spend")
TEST = {"channel": "TV", "start": "2024-01-01", "end": "2024-02-05", "spend": 900}
TEST |= {"effect": 700, "low": 500, "high": 900}


@pytest.mark.parametrize(
    ("data", "options", "words"),
    [
        (DATA.assign(TV=DATA["TV"].mask(DATA.index == 7, -50)), {}, "'TV' is negative"),
        (pd.concat([DATA, DATA[5:6]]), {}, "several rows .* 2023-02-06"),
        (DATA[:25], {}, "25 weeks are too few for 3 channels"),
        (DATA.drop(index=range(20, 70)), {}, "48% of the weeks"),
        (DATA.assign(TV=DATA["TV"].replace(0, np.nan)), {}, "blanks=zero"),
        (
            DATA[:30].assign(TV=["tbc", "?", "tv", *[0] * 26, 5]),
            {"channels": ["TV", "Search"]},
            "tbc",
        ),
        (DATA.assign(Sales=5), {}, "the same in every week"),
        (DATA.assign(Radio=DATA["TV"] + DATA["Search"]), {}, "'Radio' is the sum of 'TV' and"),
        (DATA.assign(TV=40), {"channels": ["TV"]}, "'TV' is the same in every week"),
        (DATA, {"channels": ["TV", "Sales"]}, "both the outcome and a channel"),
        (DATA, {"channels": []}, "No channel"),
        (DATA, {"media_share": 20}, "media_share cannot be 20"),
        (DATA, {"impressions": "Price", "features": []}, "does not follow the spend"),
        (STACKED, {"channels": ["Channel"]}, "its column of spend"),
        (STACKED.assign(Sales=STACKED["Spend"]), {"channels": ["Channel", "Spend"]}, "Budget"),
        (DATA, {"tests": [TEST | {"channel": "Print"}]}, "'Print', which is not a channel"),
        (DATA, {"tests": [TEST | {"low": None}]}, "has no low"),
        (DATA, {"tests": [TEST | {"spend": -900}]}, "negative numbers"),
        (DATA, {"tests": [TEST | {"end": "2023-01-01"}]}, "ends before it starts"),
    ],
)
def test_a_refusal_names_the_cause(data, options, words):
    with pytest.raises(ce.InputError, match=words):
        fit(data, **options)


def test_gaps_a_constant_channel_and_a_commission_are_named_and_spoil_nothing(weekly):
    rate = np.random.default_rng(0).normal(0.05, 0.001, len(DATA))
    data = DATA.assign(Sponsor=250, Affiliate=rate * DATA["Sales"]).drop(index=[30, 31])
    data.loc[50, "Sales"], data.loc[60, "Search"] = np.nan, np.nan
    data.loc[70, "Sales"] = -999
    mix = fit(data, ["TV", "Search", "Sponsor", "Affiliate"])
    table = mix.returns()
    assert table["verdict"].tolist() == ["effect", "effect", "constant", "commission"]
    assert table["roi"].isna().tolist() == [False, False, True, True]
    assert table.at["TV", "roi"] == pytest.approx(weekly[2].returns().at["TV", "roi"], rel=0.07)
    assert "'2023-07-31', '2023-08-07', '2023-12-18' and 2 more" in " ".join(map(str, mix.findings))
    assert table.at["Search", "spend"] == data["Search"].sum()
    assert mix.contributions()["actual"].isna().sum() == 5


def _cells(frame):
    return (tuple(frame.columns), *map(tuple, frame.astype(object).to_numpy()))


def test_the_formula_gives_pythons_returns_and_points_that_give_its_plan(weekly):
    mix, asked = weekly[2], (_cells(DATA), "Sales", "TV, Search, Radio", "Week", "Price")
    header, *rows = call("CAUSAL_MIX", *asked)
    assert [row[header.index("roi")] for row in rows] == pytest.approx(
        mix.returns()["roi"].tolist()
    )
    header, *rows = call("CAUSAL_ALLOCATE", call("CAUSAL_MIX", *asked, "view=points"), 2200.0)
    doses = [row[header.index("dose")] for row in rows]
    assert doses == pytest.approx(ce.allocate(mix, 2200).table["dose"].tolist(), abs=60)


def test_the_formula_refuses_a_fit_that_would_freeze_excel():
    many = pd.concat([DATA.assign(Region=number) for number in range(400)])
    spill = call("CAUSAL_MIX", _cells(many), "Sales", "TV, Search, Radio", "Week")
    assert "would freeze Excel" in str(spill)


@pytest.mark.parametrize("shares", [(1, 1), (0.7, 0.3)])
def test_one_total_repeated_or_shared_out_is_not_taken_for_regions(shares):
    random = np.random.default_rng(0)
    data = pd.DataFrame({"Week": np.arange(60).repeat(2), "Kanal": ["TV", "Web"] * 60})
    data["Spend"] = random.gamma(4, 100, 120)
    data["Sales"] = np.outer(random.normal(5000, 300, 60), shares).ravel()
    with pytest.raises(ce.InputError, match="If 'Kanal' holds the channels"):
        ce.fit_mix(data, outcome="Sales", channels=["Spend"], time="Week")


def test_days_that_are_always_shut_are_left_out_and_their_spend_is_kept():
    data, _ = market(weeks=140, freq="D")
    sunday = data["Week"].dt.day_of_week == 6
    data.loc[sunday, ["TV", "Sales"]] = 0
    absent = data.assign(Search=data["Search"] + (data["Search"] * sunday).shift(fill_value=0))
    shut, unlisted = (
        fit(table, ["TV", "Search"], features=[]) for table in (data, absent[~sunday])
    )
    assert shut.returns()["roi"].tolist() == pytest.approx(unlisted.returns()["roi"].tolist())
    assert shut.returns().at["Search", "spend"] == data["Search"][:-1].sum()
    assert len(shut.contributions()) == 120
    assert {"trading_days"} == {f.code for f in unlisted.findings} & {"trading_days", "gaps"}

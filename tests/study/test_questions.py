"""What a table's values show is acted on or asked about, under any header."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import causal_engine as ce
from causal_engine.study import prepare_arms, prepare_doses
from causal_engine.study.residuals import Comparison
from causal_engine.study.unread_time import _lead_and_lag
from causal_engine.tables.headers import loose


def trial(count=2000, seed=0):
    random = np.random.default_rng(seed)
    age, t = random.integers(20, 70, count), random.integers(0, 2, count)
    return pd.DataFrame({"age": age, "t": t, "y": 20 + age / 5 + 2 * t + random.normal(size=count)})


def arms_of(data, features=("age",), **options):
    return prepare_arms(data, outcome="y", treatment="t", features=features, **options)


def question(data, *features, **options):
    with pytest.raises(ce.InputError) as refusal:
        arms_of(data, *features, **options)
    return refusal.value.finding.code, refusal.value.finding.column


def waves(names):
    data, random = trial(), np.random.default_rng(1)
    wave = random.integers(len(names), size=len(data))
    t = random.random(len(data)) < np.linspace(0.5, 0.9, len(names))[wave]
    return data.assign(k=np.array(names)[wave], t=t, y=data.y + 2.0 * (t - data.t) + 3 * wave)


@pytest.mark.parametrize(
    "names",
    [
        ["Okt", "Nov", "Dez"],
        ["北", "南"],
        [1, 2, 3],
        [202410, 202411, 202412],
        ["2024-10-01", "2024-11-05"],
        list(pd.date_range("2024-01-01", periods=700)),
        np.random.default_rng(0).permutation(40) + 101,
    ],
)
def test_a_wave_with_its_own_holdout_share_is_asked_about_until_it_has_a_role(names):
    data = waves(names)
    assert question(data, randomised=True) == ("omitted", "k")
    assert arms_of(data, afterwards="k").columns().role["k"] == "afterwards"
    assert arms_of(data, ["age", "k"]).columns().role["k"] == "feature"


def test_strata_give_the_true_effect_and_new_rows_need_none():
    data = waves(["Okt", "Nov", "Dez"])
    model = ce.fit_uplift(
        data, outcome="y", treatment="t", features="age", randomised=True, strata="k"
    )
    assert model.effects()["effect"].iloc[0] == pytest.approx(2, abs=0.2)
    assert model.uplift(data[["age"]]).mean().item() == pytest.approx(2, abs=0.3)


def test_later_outcomes_and_restatements_are_not_asked_about():
    data, random = trial(), np.random.default_rng(1)
    visits = random.poisson(0.5 + data.t)
    data["y"] = (visits > 0) * (data.y + 5 * visits)
    days = pd.Series(random.choice(pd.date_range("2024-01-01", periods=20), len(data)))
    data = data.assign(
        visits=visits,
        came=np.where(visits > 0, "Ja", "Nein"),
        bought_on=days.where(visits > 0),
        size=pd.cut(data.y, 3).astype(str),
        band=pd.cut(data.age, 5).astype(str),
        group=np.where(data.t, np.where(visits, "Opened", "Sent"), "Holdout"),
        sent_on=days.where(data.t == 1),
        voucher=data.t * random.integers(5, 50, len(data)),
    )
    assert arms_of(data).findings == ()


def test_products_that_are_not_named_are_asked_about_for_a_dose():
    random, product = np.random.default_rng(0), np.arange(300) % 3
    price = 2 + product + random.random(300)
    data = pd.DataFrame({"k": np.array(list("abc"))[product], "price": price})
    data["y"] = 50 + 30 * product - 5 * price + random.normal(size=300)
    with pytest.raises(ce.InputError, match=r"'k' predicts both.*by"):
        prepare_doses(data, outcome="y", dose="price", features=[])


@pytest.mark.parametrize("form", ["{}@example.com", "K{}", "{}"])
@pytest.mark.parametrize("size", [2, 100])
def test_a_column_with_one_arm_for_each_repeating_value_is_a_unit(form, size):
    data, card = trial(), np.arange(2000) // size
    data = data.assign(k=[form.format(1000 + c) for c in card], t=data.t.to_numpy()[card])
    assert question(data) == ("repeats", "k")
    assert arms_of(data, unit="k").units.max() == card.max()


def stores(on, weeks):
    store, week = np.divmod(np.arange(20 * len(weeks)), len(weeks))
    data = trial(len(store)).assign(k=store + 1, w=np.array(weeks)[week])
    return data.assign(t=on(store, week))


@pytest.mark.parametrize("unit", [None, "k"])
@pytest.mark.parametrize(
    "weeks",
    [pd.date_range("2024-01-01", periods=30, freq="7D"), range(30), [f"S{k}" for k in range(30)]],
)
@pytest.mark.parametrize(
    "on",
    [
        lambda store, week: week > 5 + store,
        lambda store, week: (store == 3) & (week > 20),
        lambda store, week: (store < 8) & (week > 10) & (week < 20),
    ],
)
def test_a_launch_is_pointed_to_its_own_job(on, weeks, unit):
    assert question(stores(on, weeks), unit=unit) == ("launch", "t")


@pytest.mark.parametrize(("count", "share"), [(2, 0.5), (8, 0.2), (30, 0.05), (30, 0.9)])
def test_arms_drawn_afresh_each_period_are_no_launch(count, share):
    random, weeks = np.random.default_rng(0), pd.date_range("2024-01-01", periods=count, freq="7D")
    for _ in range(10):
        data = stores(lambda store, week: random.random(len(store)) < share, weeks)
        assert len(arms_of(data).y) == len(data)


@pytest.mark.parametrize("unit", [None, "k"])
def test_an_order_log_is_pointed_to_customers(unit):
    data, random = trial(), np.random.default_rng(1)
    who = random.integers(600, size=len(data))
    days = random.choice(pd.date_range("2024-01-01", periods=60), len(data))
    data = data.assign(k=who, day=days, t=who % 2)
    assert question(data, unit=unit) == ("order_log", "k")
    assert arms_of(data, unit="k", time="none").units is not None


@pytest.mark.parametrize("header", ["Holdout", "Kontrollgruppe", "Groupe témoin", "対照群"])
def test_a_flag_that_may_mark_the_holdout_is_asked_about(header):
    data = trial().rename(columns={"t": header})
    with pytest.raises(ce.InputError, match="held out"):
        prepare_arms(data, outcome="y", treatment=header, features=[])
    assert prepare_arms(data, outcome="y", treatment=header, features=[], control=1).arms == (1, 0)


def test_a_small_random_share_that_did_worse_is_asked_about_under_any_header():
    data = trial().assign(t=lambda d: np.arange(2000) % 10 == 0, y=lambda d: d.y - 3 * d.t)
    assert question(data) == ("control", "t")
    assert arms_of(data, goal="lower").arms == (False, True)


@pytest.mark.parametrize("missed", ["#N/A", "#NV", "#N/D"])
def test_a_lookup_that_found_nothing_can_be_the_control(missed):
    data = trial().assign(t=lambda d: np.where(d.t, "Mailer", missed))
    data.loc[0, "t"] = "#REF!"
    for control in ("blank", missed):
        study = arms_of(data, control=control)
        assert np.array_equal(study.arm == 0, data.t.iloc[study.rows] == missed)
        assert len(study.y) == len(data) - 1


def test_a_few_blanks_are_asked_about_only_if_they_fall_on_one_side():
    data = trial()
    assert len(arms_of(data.assign(y=data.y.mask(data.index < 60))).y) == 1940
    lopsided = data.assign(y=data.y.mask((data.index < 60) & (data.t == 0)))
    assert question(lopsided) == ("lopsided_blanks", "y")


def shops(count=900):
    random, data = np.random.default_rng(2), trial(count)
    shop = random.integers(40, size=count)
    wealth = random.normal(size=40)[shop]
    return data.assign(
        shop=101 + shop,
        region=random.choice(list("NSEW"), count),
        flag=np.arange(count) % 2,
        row=np.arange(count),
        day=45_000 + np.arange(count) % 28,
        dose=wealth + random.normal(size=count),
        y=data.y + 2 * wealth,
    )


def test_whole_numbers_are_also_a_category_where_the_data_shows_it():
    data, features = shops(), ["age", "shop", "row"]
    table = arms_of(data, features).columns()
    assert table.read_as[features].tolist() == ["amount", "category and amount", ""]
    assert table.role[["row", "region", "t"]].tolist() == ["not used", "not used", "treatment"]
    told = arms_of(data, features, categories="age", amounts="shop, row").columns()
    assert told.read_as[features].tolist() == ["category", "amount", "amount"]
    x, notes = arms_of(data, "shop").features.encode(pd.DataFrame({"SHOP": ["103", 102.0, 950]}))
    assert ["is new" in note for note in notes] == [False, False, True]
    assert np.array_equal(x[:, :2], [[103, 2], [102, 1], [950, np.nan]], equal_nan=True)


MEANINGFUL = ["Store", "Week", "Date", "Customer ID", "Row", "Total", "SKU", "Month", "Email", "#"]
HEADERS = st.sampled_from(MEANINGFUL) | st.text(st.characters(categories=["L", "N"]), min_size=2)


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.lists(HEADERS, min_size=9, max_size=9, unique_by=loose), st.permutations(range(9)))
def test_renaming_or_moving_columns_changes_no_number(headers, order):
    def numbers(data, names):
        shared = {"outcome": names["y"], "features": [names[h] for h in features]}
        arms = prepare_arms(data, treatment=names["t"], control=0, **shared)
        doses = prepare_doses(data, dose=names["dose"], **shared)
        return [arms.rows, arms.x, arms.y, arms.arm, doses.rows, doses.x, doses.dose]

    data, features = shops(), ["age", "shop", "region", "flag", "row", "day"]
    names = dict(zip(data, headers, strict=True))
    renamed = numbers(data.iloc[:, order].rename(columns=names), names)
    for one, other in zip(numbers(data, {h: h for h in data}), renamed, strict=True):
        assert np.array_equal(one, other)


def test_a_few_regions_that_each_got_one_arm_are_units():
    data, region = trial(), np.arange(2000) % 6
    data = data.assign(k=np.array(list("abcdef"))[region], t=region % 2, y=data.y + region % 3)
    assert question(data) == ("repeats", "k")


def test_before_and_after_is_a_launch():
    data = stores(lambda store, week: (store < 9) & (week == 1), ["Vorher", "Nachher"])
    assert question(data) == ("launch", "t")


@pytest.mark.parametrize("products", [1, 2])
def test_periods_that_cannot_be_read_are_not_dropped_as_ids(products):
    random, week = np.random.default_rng(0), np.arange(104 * products) % 104
    data = pd.DataFrame({"k": [f"{2023 + w // 52}, viikko {w % 52 + 1} (ma-su)" for w in week]})
    data["dose"] = np.sin(week / 8) + random.normal(0, 0.7, len(week))
    data["y"] = 3 * np.sin(week / 8) + data.dose + random.normal(size=len(week))
    data["item"] = np.arange(len(week)) // 104
    with pytest.raises(ce.InputError, match="cannot be read as periods"):
        prepare_doses(data, outcome="y", dose="dose", features="k", by="item")


def growing(count=104):
    random, week = np.random.default_rng(0), np.arange(count)
    dose = 1000 + 8 * week + random.normal(0, 120, count)
    y = 4 * week + 0.1 * dose + random.normal(0, 15, count)
    return pd.DataFrame({"k": week + 1, "dose": dose, "y": y})


def test_an_unnamed_counter_is_asked_about_if_dose_and_outcome_drift_along_it():
    data = growing().sample(frac=1, random_state=0)
    with pytest.raises(ce.InputError, match="time=k"):
        prepare_doses(data, outcome="y", dose="dose", features=())
    curves = ce.fit_curves(data, outcome="y", dose="dose", features=(), time="k")
    assert np.diff(curves.response([1200, 1600]).effect)[0] == pytest.approx(40, abs=15)


@pytest.mark.parametrize("order", ["dose", "y", "luck"])
def test_row_numbers_are_not_asked_about_however_the_sheet_was_sorted(order):
    data = growing().assign(y=lambda d: d.y**2, luck=np.random.default_rng(1).random(104))
    data = data.sort_values(order).assign(k=np.arange(104))
    assert prepare_doses(data, outcome="y", dose="dose", features=()).panel is None


@pytest.mark.parametrize("words", [("Nein", "Ja"), ("No", "Sí"), ("non", "OUI")])
def test_no_is_the_control_in_any_language_that_is_read(words):
    data = trial(200).assign(t=lambda d: np.array(words)[d.t])
    assert arms_of(data).arms == words


def priced(count=120):
    random = np.random.default_rng(0)
    shown = random.random(count) < 0.25
    dose = random.choice([2.5, 2.8, 3.0], count) - 0.5 * shown
    y = random.poisson(500 * (dose / 2.5) ** -2 * np.exp(0.5 * shown))
    return pd.DataFrame({"k": np.where(shown, "Yes", "No"), "dose": dose, "y": y})


def test_a_display_that_comes_with_price_cuts_is_asked_about_until_it_has_a_role():
    names = {"outcome": "y", "dose": "dose"}
    with pytest.raises(ce.InputError, match="'k' predicts both"):
        prepare_doses(priced(), **names, features=())
    for options in ({"features": "k"}, {"features": (), "afterwards": "k"}):
        assert "omitted" not in [
            f.code for f in prepare_doses(priced(), **names, **options).findings
        ]


def test_a_price_of_zero_with_no_sales_is_left_out_but_a_paused_spend_is_kept():
    data = priced()
    data.loc[::15, ["dose", "y"]] = 0
    curves = ce.fit_curves(data, outcome="y", dose="dose", features="k")
    assert curves.parameters().elasticity.iloc[0] == pytest.approx(-2, abs=0.15)
    spend = data.assign(y=data.y.where(data.y == 0, 1e5 / data.y))
    assert len(prepare_doses(spend, outcome="y", dose="dose", features="k").y) == len(data)


def shelf(written, rivalry=1.0):
    random, weeks = np.random.default_rng(0), pd.date_range("2024-01-01", periods=60, freq="7D")
    dose = random.uniform(2, 3, (60, 4))
    y = 900 * dose**-2 * dose.mean(axis=1, keepdims=True) ** (2 * rivalry)
    data = pd.DataFrame({"k": weeks.repeat(4), "item": np.tile(list("abcd"), 60)})
    data["k"] = data.k.dt.strftime(written)
    data["dose"], data["y"] = dose.ravel(), random.poisson(y).ravel()
    return data


@pytest.mark.parametrize("written", ["w/c %d %b %y", "Week ending %d/%m/%Y", "Woche vom %d.%m.%Y"])
def test_a_week_named_by_its_date_is_a_period(written):
    study = prepare_doses(shelf(written), outcome="y", dose="dose", features=(), by="item")
    assert (study.panel.axis.word, len(study.panel.axis)) == ("week", 60)


@pytest.mark.parametrize("features", [(), "k"])
def test_rivals_are_not_planned_apart_because_their_periods_cannot_be_read(features):
    names = {"outcome": "y", "dose": "dose", "features": features, "by": "item"}
    written = "%j päivä %y"
    with pytest.raises(ce.InputError, match="others' 'dose' in the same 'k'"):
        prepare_doses(shelf(written), **names)
    assert prepare_doses(shelf(written), **names, time="none").panel is None
    assert prepare_doses(shelf(written, rivalry=0), **names).panel is None


def borrowed(count=156):
    """A deal brings 12 units a point, and takes 8 from the next period."""
    random = np.random.default_rng(0)
    dose = random.choice([0, 0, 0, 10, 20, 30], count)
    y = 600 + 12 * dose - 8 * np.roll(dose, 1) + random.normal(0, 25, count)
    return pd.DataFrame({"dose": dose, "y": y})


WEEKS = pd.date_range("2023-01-02", periods=156, freq="7D")
MONTHS = pd.date_range("2012-01-01", periods=156, freq="MS")


@pytest.mark.parametrize(
    "columns",
    [
        {"a": WEEKS.year, "b": WEEKS.month, "c": WEEKS.day},
        {"a": MONTHS.year, "b": MONTHS.strftime("%b")},
        {"a": WEEKS.strftime("FY%G"), "b": WEEKS.strftime("W%V")},
        {"a": WEEKS + pd.to_timedelta(np.random.default_rng(0).integers(0, 4, 156), "D")},
        {"a": WEEKS.strftime("%d.%m.%Y - ") + WEEKS.shift(6, "D").strftime("%d.%m.%Y")},
    ],
)
def test_borrowed_sales_are_counted_however_the_periods_are_written(columns):
    data = borrowed().assign(**columns).sample(frac=1, random_state=0)
    dated = borrowed().assign(a=MONTHS if "b" in data and "Jan" in set(data.b) else WEEKS)
    found, plain = (
        ce.fit_curves(table, outcome="y", dose="dose", features=()).response([20]).effect.iloc[0]
        for table in (data, dated)
    )
    assert found == pytest.approx(plain, rel=0.01)
    assert found < 120  # The same period alone shows 240.


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("columns", [{}, {"k": np.arange(156) % 52 + 1}, {"k": np.arange(156)}])
def test_a_dose_that_acts_on_the_next_row_asks_for_periods(columns, step):
    data, names = borrowed().assign(**columns)[::step], {"outcome": "y", "dose": "dose"}
    with pytest.raises(ce.InputError, match="next row's"):
        prepare_doses(data, **names, features=())
    assert prepare_doses(data, **names, features=(), time="none").panel is None


def test_a_column_of_who_was_sent_the_offer_is_proposed_as_the_instrument():
    data, random = trial(), np.random.default_rng(1)
    keen = random.normal(size=len(data))
    data["k"] = np.where(data.t == 1, "Cupón", "Control")
    data = data.assign(t=data.t * (keen > 0), y=data.y - 2 * data.t + 4 * keen)
    with pytest.raises(ce.InputError, match="instrument to 'k'"):
        arms_of(data)


@pytest.mark.parametrize("randomised", [False, True])
def test_pilot_stores_marked_in_every_week_are_pointed_to_a_launch(randomised):
    store = np.arange(12 * 20) // 20
    data = trial(240).assign(k=store, when=np.tile(WEEKS[:20], 12), t=store < 6)
    codes = [f.code for f in arms_of(data, unit="k", randomised=randomised).findings]
    assert ("standing_arms" in codes) != randomised


def test_a_week_number_that_is_named_as_time_takes_its_year():
    names = {"outcome": "y", "dose": "dose", "features": (), "time": "b"}
    data = borrowed().assign(a=WEEKS.strftime("%G").astype(int), b=WEEKS.strftime("%V").astype(int))
    panel = prepare_doses(data, **names).panel
    assert (len(panel.axis), panel.units) == (156, None)
    running_on = data[30:80].assign(b=np.arange(50) + 1)
    assert len(prepare_doses(running_on, **names).panel.axis) == 50


def test_a_launch_across_new_year_is_read_in_order():
    weeks = WEEKS[30:70].repeat(12)
    on = (np.arange(480) % 12 < 4) & (weeks >= WEEKS[60])
    data = trial(480).assign(k=np.arange(480) % 12, t=on, y=lambda d: d.y + 5 * on, when=weeks)
    split = data.assign(a=weeks.strftime("%G").astype(int), when=weeks.strftime("%V").astype(int))
    found, plain = (
        ce.fit_launch(table, outcome="y", treatment="t", unit="k", time="when").effects()
        for table in (split, data)
    )
    assert found.equals(plain)
    opened = data.assign(a=2015 + data.k % 4, when=np.arange(480) // 12 + 1)
    launch = ce.fit_launch(opened, outcome="y", treatment="t", unit="k", time="when")
    assert launch.effects().effect.iloc[0] == pytest.approx(plain.effect.iloc[0], rel=0.05)


def members(marks, shares=(0.3, 0.7), count=3000):
    data, random = trial(count), np.random.default_rng(1)
    member = random.random(count) < 0.5
    t = random.random(count) < np.where(member, shares[1], shares[0])
    y = data.y + 2.0 * (t - data.t) + 4 * member
    return data.assign(k=np.array(marks)[member * 1], t=t, y=y)


@pytest.mark.parametrize("randomised", [False, True])
@pytest.mark.parametrize("marks", [(0, 1), ("No", "Yes"), (False, True), (None, "x"), (np.nan, 1)])
def test_a_flag_that_decided_the_offer_is_asked_about(marks, randomised):
    assert question(members(marks), randomised=randomised) == ("omitted", "k")


def test_the_effect_is_right_once_that_flag_is_a_feature():
    model = ce.fit_uplift(members((0, 1)), outcome="y", treatment="t", features=["age", "k"])
    assert model.effects().effect.iloc[0] == pytest.approx(2, abs=0.15)


@pytest.mark.parametrize("marks", [(0, 1), ("Basic", "Gold")])
def test_a_confounder_of_a_rare_outcome_is_asked_about(marks):
    data = members(marks, count=20_000)
    chance = 0.005 + 0.03 * (data.k == marks[1])
    data["y"] = np.random.default_rng(2).random(len(data)) < chance
    assert question(data) == ("omitted", "k")


@pytest.mark.parametrize(("usual", "randomised"), [(0.2, True), (0.0, True), (0.0, False)])
def test_a_flag_that_the_offer_clearly_caused_is_not_asked_about(usual, randomised):
    data = trial(6000)
    came = np.random.default_rng(1).random(len(data)) < usual + 0.15 * data.t
    assert arms_of(data.assign(k=came, y=data.y + 3 * came), randomised=randomised).findings == ()


@pytest.mark.parametrize("share", [0.01, 0.5, 0.7])
def test_any_random_share_that_did_worse_is_asked_about_unless_it_is_called_an_offer(share):
    data = trial()
    held = np.random.default_rng(1).random(len(data)) < share
    data = data.assign(y=data.y - 2 * data.t + 2 * ~held, KG=held * 1, Got_coupon=held * 1)
    names = {"outcome": "y", "features": "age"}
    with pytest.raises(ce.InputError, match="held out"):
        prepare_arms(data, treatment="KG", **names)
    assert prepare_arms(data, treatment="Got_coupon", **names).arms == (0, 1)


@pytest.mark.parametrize("first", [0, 1])
def test_waves_of_unlike_sizes_are_asked_about_by_their_number_or_by_the_customers(first):
    data = waves([first, first + 1, first + 2])
    data = data[(data.k == first) | (data.index % 3 == 0)].sort_values("k", kind="stable")
    assert question(data, randomised=True) == ("omitted", "k")
    assert question(data.assign(k=np.arange(len(data)) + 1001), randomised=True) == ("omitted", "k")


def test_customers_numbered_after_sorting_by_arm_and_outcome_are_not_asked_about():
    data = trial().sort_values(["t", "y"]).assign(k=np.arange(2000))
    assert arms_of(data).findings == ()


def test_week_numbers_that_start_again_ask_for_the_year():
    with pytest.raises(ce.InputError, match="'k' starts again"):
        prepare_doses(
            borrowed().assign(k=np.arange(156) % 52 + 1), outcome="y", dose="dose", features="k"
        )


def test_stores_that_share_a_counter_are_series_though_no_unit_is_named():
    data = borrowed().assign(k=np.arange(156) % 52 + 1, store=np.repeat(list("abc"), 52))
    curves = ce.fit_curves(data, outcome="y", dose="dose", features="k")
    assert curves.response([20]).effect.iloc[0] == pytest.approx(80, abs=30)


@pytest.mark.parametrize("written", ["%m.%Y", "%m/%y"])
def test_a_month_before_its_year_is_a_period(written):
    data = borrowed().assign(k=MONTHS.strftime(written))
    assert prepare_doses(data, outcome="y", dose="dose", features="k").panel.axis.word == "month"


def test_a_count_with_a_steep_thin_tail_is_no_code():
    count = np.random.default_rng(3).geometric(0.3, 2000)
    data = trial().assign(k=count, y=lambda d: d.y + 0.01 * count**3.0)
    assert arms_of(data, ["age", "k"]).columns().read_as["k"] == "amount"


def test_store_codes_with_decimals_are_codes():
    data = shops(3000).eval("t = dose > 0").drop(columns=["dose", "day"])
    data = data.assign(shop=data.shop / 10, y=data.y + 2.0 * (data.t.astype(int) - trial(3000).t))
    assert question(data) == ("omitted", "shop")
    model = ce.fit_uplift(data, outcome="y", treatment="t", features=["age", "shop"])
    assert model.effects().effect.iloc[0] == pytest.approx(2, abs=0.2)


def test_a_price_after_discount_is_no_code_and_no_unit():
    data = trial()
    assert len(arms_of(data.assign(paid=(data.age - 0.01) * (1 - 0.13 * data.t))).y) == len(data)


def test_independent_rows_seem_to_lag_no_more_than_chance_has_it():
    def evidence(seed):
        y, dose = np.random.default_rng(seed).normal(size=(2, 200))
        return _lead_and_lag(Comparison(np.arange(200), y, dose, np.zeros(200, int), None, ()))

    assert np.mean([evidence(seed) ** 2 for seed in range(3000)]) == pytest.approx(1, abs=0.07)

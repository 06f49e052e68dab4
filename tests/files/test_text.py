from contextlib import suppress
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from causal_engine import InputError
from causal_engine.tables.rows import data_rows
from causal_engine.tables.values import dates, errors, labels, numbers
from causal_excel.files import read_table

CLEAN = """id,day,offer,spend,share,member
007,2024-01-31,Coupon,1234.5,0.07,TRUE
008,2024-02-01,None,0,0.125,FALSE
010,2024-02-13,Café,-20.25,0,TRUE
"""
EXPECTED = {
    "id": ["007", "008", "010"],
    "day": [datetime(2024, 1, 31), datetime(2024, 2, 1), datetime(2024, 2, 13)],
    "offer": ["Coupon", "None", "Café"],
    "spend": [1234.5, 0, -20.25],
    "share": [0.07, 0.125, 0],
    "member": [1, 0, 1],
}
GERMAN = """id;day;offer;spend;share;member
007;31.01.2024;Coupon;1.234,50 €;7%;WAHR
008;01.02.2024;None;0,00 €;12,5%;FALSCH
010;13.02.2024;Café;-20,25 €;0%;WAHR
"""
AMERICAN = """id,day,offer,spend,share,member
="007",1/31/24,Coupon,"$1,234.50 ",7%,Yes
="008",2/1/24,None, $-   ,12.5%,No
="010",2/13/24,Café,($20.25),0%,Yes
"""
FORMS = {
    "clean": CLEAN.encode(),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac lines": CLEAN.replace("\n", "\r").encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "padded with NUL": CLEAN.replace("None", "None\0").encode(),
    "pipes": CLEAN.replace(",", "|").encode(),
    "spaces": CLEAN.replace(",", ", ").encode(),
    "german": GERMAN.encode("cp1252"),
    "sep line": ("sep=;\n" + GERMAN).encode(),
    "american": AMERICAN.encode(),
    "pounds": AMERICAN.replace("$", "£").encode("cp1252"),
    "title": ("Spring test\nExported,2024-03-01\n\n" + CLEAN).encode(),
    "gaps": CLEAN.replace("\n", ",\n\n").encode(),
    "total and note": (CLEAN + "Total,,,1214.25,,\n\nSource: CRM\n").encode(),
}


@pytest.fixture
def read(tmp_path):
    def read(content, *part, **options):
        path = tmp_path / "data.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, *part, **options)

    return read


def names(column):
    codes, found = labels(column)
    return [found[code] for code in codes]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_file_gives_the_same_values(read, form):
    frame = read(FORMS[form])
    frame = frame[data_rows(frame)]
    assert list(frame) == list(EXPECTED)
    values = {name: numbers(frame[name]).tolist() for name in ("spend", "share", "member")}
    values |= {"id": names(frame.id), "offer": names(frame.offer), "day": dates(frame.day).tolist()}
    assert values == EXPECTED


@pytest.mark.parametrize(
    ("encoding", "header", "city"),
    [("cp1251", "город", "Москва"), ("cp932", "地域", "東京の店"), ("utf-8", "city", "😀😀")],
)
def test_other_scripts_are_decoded(read, encoding, header, city):
    frame = read((f"n,{header}\n" + f"1,{city}\n" * 20).encode(encoding))
    assert set(frame[header]) == {city}


def test_one_late_accent_is_decoded(read):
    frame = read("n,city\n" + "1,London\n" * 30_000 + "2,Łódź\n")
    assert frame.city.iloc[-1] == "Łódź"


def test_an_encoding_can_be_named(read):
    content = "n,miasto\n1,Łódź\n".encode("cp1250")
    assert read(content, encoding="windows-1250").miasto.tolist() == ["Łódź"]
    with pytest.raises(InputError, match="not text in the encoding 'utf-8'"):
        read(content, encoding="utf-8")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x,y\n1.234,a\n5,b\n", 1.234),
        ('x,y\n"1,234",a\n5,b\n', 1234),
        ("x;y\n1.234;2,5\n5;3\n", 1234),
        ("x;y\n1.234;2.5\n5;3\n", 1.234),
        ('x,y\n"1,234","2,5"\n5,3\n', 1.234),
    ],
)
def test_the_rest_of_the_file_settles_the_decimal_mark(read, text, expected):
    assert read(text).x.tolist() == [expected, 5]


def test_an_unclear_number_names_its_row_and_an_option_that_works(read):
    text = "Title\nx;y\n5;a\n1.234;b\n"
    with pytest.raises(InputError, match=r"'1.234' \(row 4\).*--decimal point or --decimal comma"):
        numbers(read(text).x)
    assert read(text, decimal="point").x.tolist() == [5, 1.234]
    assert read(text, decimal="comma").x.tolist() == [5, 1234]


def test_an_unclear_date_is_settled_by_another_column_or_an_option(read):
    text = "start,end\n01/02/2024,05/02/2024\n"
    with pytest.raises(InputError, match=r"'01/02/2024' \(row 2\).*--dates dmy or --dates mdy"):
        dates(read(text).start)
    assert read(text, dates="mdy").start.tolist() == [datetime(2024, 1, 2)]
    assert read(text.replace("05/", "25/")).start.tolist() == [datetime(2024, 2, 1)]


@pytest.mark.parametrize(
    "cells", [["1.1", "1.10"], ["12E3", "5"], ["none", "5"], ["10%", "20%"], ["Yes", "No"]]
)
def test_labels_that_look_like_numbers_stay_text(read, cells):
    assert read("x,y\n" + "".join(f"{cell},1\n" for cell in cells)).x.tolist() == cells


def test_one_column_of_decimal_commas_asks_for_the_separator(read):
    text = "cost\n12,49\n40,37\n40,09\n"
    with pytest.raises(InputError, match="add --separator"):
        read(text)
    assert read(text, separator="semicolon").cost.tolist() == [12.49, 40.37, 40.09]


def test_errors_keep_their_names(read):
    spend = read("n,spend\n" + "".join(f"1,{n}.5\n" for n in range(30)) + "2,#DIV/0!\n").spend
    assert errors(spend).tolist() == [False] * 30 + [True]


def test_a_file_of_one_column_and_a_range_of_a_file_are_read(read):
    assert read("id\nA 1\nB 2\n").id.tolist() == ["A 1", "B 2"]
    assert read(CLEAN, "C1:D3").to_numpy().tolist() == [["Coupon", 1234.5], ["None", 0]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (bytes(range(256)) * 9, "not text"),
        (CLEAN.replace("1234.5", "1,234.5"), "Row 2 of 'data.csv' has 7 fields, but its header"),
        (CLEAN.replace("None", '"None'), "Row 3 of 'data.csv' has a quotation mark"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@given(st.one_of(st.binary(), st.text('01.,;"\n\r\t a%/-#').map(str.encode)))
def test_any_bytes_give_a_table_or_an_input_error(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(content)
    with suppress(InputError):
        assert len(read_table(path)) <= len(content)

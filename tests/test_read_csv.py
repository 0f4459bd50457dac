"""One table, written as spreadsheets and people save it, must come back the same."""

import pandas as pd
import pytest

from ga2m_ref.datasets import read_csv

FLATS = pd.DataFrame(
    {"area": [70.5, 31, 104.25], "town": ["None", "NA", "a b"], "rent": [1084, -950, 1200500]}
)
CLEAN = "area,town,rent\n70.5,None,1084\n31,NA,-950\n104.25,a b,1200500\n"
EXCEL = {
    "US": (
        "cp1252",
        'area,town,rent\n70.5,None,"$1,084 "\n31,NA,($950)\n104.25,a b,"$1,200,500 "\n',
    ),
    "Germany": (
        "cp1252",
        "area;town;rent\n70,5;None;1.084 €\n31;NA;-950 €\n104,25;a b;1.200.500 €\n",
    ),
    "France": (
        "cp1252",
        "area;town;rent\n70,5;None;1\xa0084 €\n31;NA;-950 €\n104,25;a b;1\xa0200\xa0500\xa0€\n",
    ),
    "Japan": (
        "cp932",
        'area,town,rent\n７０.５,None,"\\1,084"\n31,NA,\\-950\n104.25,a b,"\\1,200,500"\n',
    ),
    "UTF-8": ("utf-8", "\ufeff" + CLEAN.replace(",1084", ",1\u202f084").replace("-", "−")),
    "Unicode text": ("utf-16", CLEAN.replace(",", "\t")),
    "titles and notes": ("utf-8", f"Rent,,\nIn euros, 2024\n\n{CLEAN},,\nSource: a survey\n"),
    "spaces and capitals": ("utf-8", CLEAN.replace(",", " , ").replace("rent", "RENT")),
    "a separator at each end": ("utf-8", CLEAN.replace("\n", ",\n")),
    "and none in the header": ("utf-8", CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1)),
}


@pytest.fixture
def read(tmp_path):
    def read(text, saved_as="utf-8", target="rent", **settings):
        (tmp_path / "a.csv").write_text(text, encoding=saved_as, newline="\r\n")
        return read_csv(tmp_path / "a.csv", target, **settings)

    return read


@pytest.mark.parametrize(("encoding", "text"), EXCEL.values(), ids=EXCEL)
def test_every_form_gives_the_clean_table(read, encoding, text):
    assert read(text, encoding, encoding=encoding).to_dict("list") == FLATS.to_dict("list")


def test_a_point_before_three_digits_is_settled_or_refused(read):
    text = "rooms;rent\n2;1.084 €\n1;950 €\n"
    with pytest.raises(ValueError, match=r"1\.084 €.*Set decimal"):
        read(text)
    assert read(text, decimal=",")["rent"].tolist() == [1084, 950]
    assert read(text, decimal=".")["rent"].tolist() == [1.084, 950]
    assert read(text.replace("2;", "2,5;"))["rent"].tolist() == [1084, 950]
    with pytest.raises(ValueError, match="Set decimal"):  # 2.5 may be the number of a section
        read(text.replace("2;", "2.5;"))


@pytest.mark.parametrize(
    "cells",
    [
        ["13.11.2024", "1.2.2024"],
        ["2024/11/13", "2024/1/2"],
        ["0601", "1234"],
        ["5 €", "$5"],
        ["12%", "3"],
        ["1.08.400", "5"],
    ],
)
def test_dates_codes_and_mixed_units_stay_text(read, cells):
    text = "x;rent\n" + "".join(f"{cell};1.084\n" for cell in cells)
    assert read(text, decimal=",").to_dict("list") == {"x": cells, "rent": [1084, 1084]}


def test_the_settings(read):
    text = "ID,Post code,size,rent\na,1010,3 m²,5\nb,1020,?,6\nc,1020,-9.0 m²,7\nd,1,n/a,NA\n"
    table = read(text, drop="id", categories=["post_code"], units=["m²"], missing=["?", -9])
    assert list(table) == ["post_code", "size", "rent"]
    assert list(table["post_code"].cat.categories) == ["1010", "1020"]
    assert table["size"].fillna(0).tolist() == [3, 0, 0]


TOTAL = "x,rent\n" + "".join(f"a,{k}\n" for k in range(10)) + "Total,45\n"


@pytest.mark.parametrize(
    ("text", "settings", "words"),
    [
        ("面積,rent\n1,2\n", {"saved_as": "cp932"}, "set the encoding.*'cp932' in Japan"),
        (CLEAN, {"target": "rnet"}, "No row names the column 'rnet'.*area,town,rent"),
        (CLEAN, {"drop": ["twon"]}, "no column 'twon', only 'area', 'town', 'rent'"),
        (CLEAN, {"drop": ["Rent"]}, "drop holds 'Rent', which you also name as target"),
        (CLEAN, {"drop": "town", "categories": "town"}, "drop holds 'town'"),
        (CLEAN, {"decimal": "comma"}, "decimal must be"),
        (CLEAN.replace("NA", '"NA'), {}, "quotation mark"),
        (CLEAN.replace("-950", "1,950"), {}, "Row 3 has a cell under no column name"),
        (CLEAN.replace("town", "area"), {}, "Two columns are named 'area'"),
        ("x;rent\n0.5;0,5\n", {}, "Set decimal"),
        (TOTAL, {}, "Row 12 holds the total of 'rent'"),
    ],
)
def test_a_refusal_names_its_cause(read, text, settings, words):
    with pytest.raises(ValueError, match=words):
        read(text, **settings)

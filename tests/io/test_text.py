"""A table of text is found among its title, its notes and the lists in its cells."""

import gzip
import logging
from pathlib import Path

import pandas as pd
import pytest
from support import saved, squares

import geomob
from geomob.io.text import delimited
from geomob.io.text.tables import read_table

CENSUS = "code;name;population\nA;West;1200\nB;East;800\n"
ROWS = [["A", "West", "1200"], ["B", "East", "800"]]


def cells(name):
    return read_table(Path(name), None).rows.to_numpy().tolist()


@pytest.mark.parametrize("title", ["", "Links\n\n"])
@pytest.mark.parametrize(("delimiter", "mark"), [",;", ",|", ",\t", ";|", ";,", "\t;", "|;"])
def test_a_list_in_every_row_is_not_taken_for_the_columns(title, delimiter, mark):
    rows = [[str(link), "60", mark.join(["walk", "bike", "auto"])] for link in range(40)]
    lines = (delimiter.join(row) for row in [["link", "speed", "uses"], *rows])
    assert cells(saved(title + "\n".join(lines))) == rows


def test_roads_with_a_list_of_uses_are_driven():
    ends = [(f"10 {45 + i * 0.00449661}", f"10 {45 + (i + 1) * 0.00449661}") for i in range(20)]
    rows = (f'60,walk;bike;auto,"LINESTRING ({a}, {b})"\n' for a, b in ends)
    roads = geomob.read_roads(saved("speed,allowed_uses,geometry\n" + "".join(rows)))
    zones = geomob.read_tessellation(saved("id,lon,lat\nA,10,45\nB,10,45.0899322\n", "z.csv"))
    assert geomob.travel_times(zones, roads)["minutes"].max() == pytest.approx(10, abs=0.05)


def test_commas_in_a_title_do_not_turn_decimal_commas_into_delimiters():
    rows = [["1", "10,5", "43,5"], ["2", "10,6", "43,6"]]
    text = "Masts, Pisa, 2024\nid;lon;lat\n" + "\n".join(map(";".join, rows))
    assert cells(saved(text)) == rows


@pytest.mark.parametrize("delimiter", ";,\t")
@pytest.mark.parametrize(
    "footer",
    [
        "Fonte: exemplo",
        "Fonte: exemplo;;\n;;\n",
        "Source: ONS, 2021\n",
        "(2 rows)\n",
        "Notes\n1) Provisional\n",
        "* provisional;;\n",
        "Counted by the office, in May\n",
        "_____\n(C)opyright Amt, 2024\nStand: 01.02.2024 / 10:11:12\n",
        "\nProvisional;;\n:;not available;\n",
        '\n"Counts are rounded,\nto protect people."\n© Statistik\n',
    ],
)
def test_notes_below_a_table_are_no_rows(delimiter, footer):
    assert cells(saved((CENSUS + footer).replace(";", delimiter))) == ROWS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("sample_bytes", [2**22, 2**15])
def test_notes_are_found_in_any_encoding_and_after_any_length(monkeypatch, encoding, sample_bytes):
    monkeypatch.setattr(delimited, "_SAMPLE_BYTES", sample_bytes)
    text = CENSUS + "C;Zoë;5\n" * 6000 + "Fonte: população\n"
    found = cells(saved(text.replace("\n", "\r\n"), encoding=encoding))
    assert found == ROWS + [["C", "Zoë", "5"]] * 6000


def test_notes_are_found_in_a_workbook_and_a_packed_file():
    sheet = [["code", "name", "population"], *ROWS, ["Source: a census", "", ""]]
    pd.DataFrame(sheet).to_excel("r.xlsx", header=False, index=False)
    Path("r.csv.gz").write_bytes(gzip.compress(f"{CENSUS}Source: a census".encode()))
    assert cells("r.xlsx") == cells("r.csv.gz") == ROWS


def test_a_census_with_a_source_gives_its_people_and_tells_of_the_note(caplog):
    with caplog.at_level(logging.INFO, "geomob"):
        zones = geomob.add_relevance(squares()[:2], saved(f"Tabela\n{CENSUS}Fonte: exemplo\n"))
    assert zones["relevance"].tolist() == [1200, 800]
    assert caplog.text.count("1 line of notes below the table in r.csv, from 'Fonte: exemplo'") == 1


@pytest.mark.parametrize("end", ["C", "C;South", "\nC;South;5;5", "Source: a census\nC;South;5"])
def test_a_broken_row_is_not_taken_for_a_note(end):
    with pytest.raises(geomob.InputError, match=r"Line [45] of r\.csv has"):
        cells(saved(CENSUS + end))


@pytest.mark.parametrize("row", [["New York", "", ""], ["C", "two\nshort lines", ""]])
def test_a_last_row_with_blanks_is_a_row(row):
    assert cells(saved(CENSUS + ";".join(f'"{cell}"' for cell in row))) == [*ROWS, row]


def test_the_titles_and_notes_of_every_file_are_counted_once():
    for name in "ab":
        saved(f"Calls\nuser,time,lon,lat\n{name},2024-05-01,1,1\n(1 row)\n", f"calls/{name}.csv")
    notes = geomob.read_visits("calls").attrs["notes"]
    assert "Passed over the title above the table, in 2 rows." in notes
    assert "Passed over the notes below the table, in 2 rows." in notes


def test_a_list_of_ids_is_a_table_and_a_lone_word_is_none():
    assert cells(saved("person\n007\n\n8\n")) == [["007"], ["8"]]
    with pytest.raises(geomob.InputError, match="holds no table"):
        cells(saved("Nothing\n"))


def test_a_comment_as_wide_as_the_header_is_not_the_header():
    assert cells(saved("# Census; final; in people\n" + CENSUS)) == ROWS


def test_a_header_with_only_notes_below_it_is_an_empty_table():
    with pytest.raises(geomob.InputError, match="a header and no rows"):
        cells(saved("code;name\nSource: a census\n"))


def test_a_row_of_years_is_the_header_if_the_user_names_one_of_them():
    table = read_table(Path(saved("geo,2020,2021\nA,1,2\nB,3,4\n")), None)
    assert table.headed_by(2021)["2021"].tolist() == ["2", "4"]
    assert len(table.headed_by(2)) == len(table.headed_by(None)) == 3

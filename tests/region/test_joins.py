import gzip
import re
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import places, saved

import geomob

BARE = places([10, 10.1, 10.2], 45).drop(columns="relevance")
NUMBERED = BARE.set_axis(pd.Index([1, 2, 3], name="id"))
COUNTIES = BARE.assign(
    STATEFP="06", COUNTYFP=["001", "003", "005"], GEOID=["06001", "06003", "06005"]
)
EUROSTAT = (
    "freq,sex,age,geo\\TIME_PERIOD\t2020 \t2021 \n"
    "A,F,TOTAL,XX1\t: \t600 \nA,F,TOTAL,XX2\t390 \t400 \n"
    "A,T,TOTAL,XX1\t: c\t1200 \nA,T,TOTAL,XX2\t780 \t800 bp\n"
    "A,T,Y1,XX1\t11 \t12 \nA,T,Y1,XX2\t7 \t8 \n"
)


def joined(zones, text, **options):
    return list(geomob.add_relevance(zones, saved(text), **options)["relevance"])


@pytest.mark.parametrize("counter", [(0, 1, 2), (1, 2, 3)])
@pytest.mark.parametrize("codes", [(2, 3, 1), (9, 3, 1)])
def test_a_row_counter_never_beats_the_codes(counter, codes):
    text = "Z,POP,ID\n" + "".join(f"{z},{z}00,{i}\n" for z, i in zip(codes, counter, strict=True))
    with pytest.raises(geomob.InputError, match="`code` Z"):
        joined(NUMBERED, text)
    assert joined(NUMBERED, text, code="Z") == [100, 200 * (2 in codes), 300]


def test_a_counter_on_both_sides_never_beats_codes_under_other_names():
    zones = NUMBERED.assign(NUTS_ID=["XX1", "XX2", "XX3"])
    text = "id,geo,pop\n1,XX3,300\n2,XX1,100\n3,XX2,200\n"
    with pytest.raises(geomob.InputError, match="`code` geo"):
        joined(zones, text)
    assert joined(zones, text, code="geo") == [100, 200, 300]
    assert joined(zones, text.replace("geo", "nuts_id")) == [100, 200, 300]


def test_a_lone_counter_that_does_not_fit_is_asked_about():
    with pytest.raises(geomob.InputError, match=r"may only count.*`code` ID"):
        joined(NUMBERED, "ID,name,pop\n0,a,100\n1,b,200\n2,c,300\n")


@pytest.mark.parametrize("header", ["", "OBJECTID", "Unnamed: 0"])
def test_the_row_numbers_that_programs_add_are_no_codes(header):
    assert joined(NUMBERED, f"{header},z,pop\n1,3,300\n2,1,100\n3,2,200\n") == [100, 200, 300]


def test_codes_that_fit_two_columns_of_the_zones_need_the_id():
    zones, text = NUMBERED.assign(istat=[2, 3, 4]), "area,pop\n4,300\n2,100\n3,200\n"
    with pytest.raises(geomob.InputError, match="`id`"):
        joined(zones, text)
    assert joined(zones.reset_index().set_index("istat"), text) == [100, 200, 300]


def test_a_code_in_parts_is_offered_and_joined():
    text = "LEVEL,STATE,COUNTY,POP2019\n40,6,0,600\n50,6,1,100\n50,6,3,200\n50,6,5,300\n50,8,1,9\n"
    with pytest.raises(geomob.InputError, match="`code` STATE,COUNTY"):
        joined(COUNTIES, text)
    assert joined(COUNTIES, text, code="STATE,COUNTY") == [100, 200, 300]
    tracts = BARE.assign(GEOID=["06001000100", "06001400200", "06013000100"])
    text = "state,county,tract,pop\n6,13,100,3\n6,1,100,1\n6,1,400200,2\n"
    assert joined(tracts, text, code="state,county,tract") == [1, 2, 3]


def test_the_census_bureaus_geo_id_names_its_area():
    rows = "".join(f'"0500000US0600{i}","C{i}, State","{i}00",\n' for i in (5, 1, 3))
    text = '"GEO_ID","NAME","P1_001N",\n"Geography","Area Name","Total",\n' + rows
    assert joined(COUNTIES, text, column="P1_001N") == [100, 300, 500]
    prefixed = BARE.assign(AFFGEOID="0500000US" + COUNTIES["GEOID"])
    assert joined(prefixed, text, column="P1_001N") == [100, 300, 500]


@pytest.mark.parametrize("name", ["e.tsv", "e.tsv.gz"])
def test_eurostats_tsv_is_read_as_published(name):
    Path(name).write_bytes((gzip.compress if name.endswith("gz") else bytes)(EUROSTAT.encode()))
    zones = BARE[:2].assign(NUTS_ID=["XX1", "XX2"])
    with pytest.raises(geomob.InputError, match="more than one row") as refusal:
        geomob.add_relevance(zones, name, column="2021")
    where = re.search('`where` "(.*)"', str(refusal.value))[1]
    assert where == "sex = 'T' AND age = 'TOTAL'"
    assert list(geomob.add_relevance(zones, name, column=2021, where=where)["relevance"]) == [
        1200,
        800,
    ]
    with pytest.raises(geomob.InputError, match="1 of 2 rows have no '2020'"):
        geomob.add_relevance(zones, name, column="2020", where=where)


def test_years_may_head_the_columns():
    assert joined(COUNTIES, "geo,2020,2021\n6001,9,10\n6003,9,20\n6005,9,30\n", column="2021") == [
        10,
        20,
        30,
    ]


@pytest.mark.parametrize("library", [pa.table, pl.DataFrame])
def test_a_table_of_another_library_is_joined(library):
    table = library({"GEOID": ["06005", "06001", "06003"], "population": [300, 100, 200]})
    assert list(geomob.add_relevance(COUNTIES, table)["relevance"]) == [100, 200, 300]


@pytest.mark.parametrize("name", ["pop_density", "POP_RANK", "pop_male", "pop_65", "Einwohner"])
def test_only_a_count_of_everybody_is_taken_unasked(name):
    with pytest.raises(geomob.InputError, match="`column`"):
        joined(NUMBERED, f"id,{name}\n1,5\n2,6\n3,7\n")
    assert joined(NUMBERED, f"id,{name},pop_est\n1,5,1\n2,6,2\n3,7,3\n") == [1, 2, 3]


@pytest.mark.parametrize("marks", [(2147483647, 5), (99999, 99999), (3.4e38, 5)])
def test_a_placeholder_is_no_count(marks):
    text = "id,pop\n1,70\n2,{}\n3,{}\n".format(*marks)
    with pytest.raises(geomob.InputError, match="marks missing data") as refusal:
        joined(NUMBERED, text)
    where = re.search('`where` "(.*)"', str(refusal.value))[1]
    assert joined(NUMBERED, text, where=where)[:2] == [70, 0]
    assert joined(NUMBERED, "id,pop\n1,70\n2,65535\n3,5\n") == [70, 65535, 5]


def test_no_note_is_printed_twice(command):
    zones = pd.concat([COUNTIES, COUNTIES[:1].assign(GEOID="0", geometry=None)]).assign(shops=1)
    zones.to_file("z.gpkg")
    saved("a,b,code,pop,jobs\n1,1,06001,10,1\n1,1,06003,20,2\n1,1,06005,30,3\n1,1,x,1,1\n")
    run = "simulate z.gpkg --population r.csv --jobs jobs --attraction shops --model daily"
    done = command(f"{run} --agents 5 --hours 24 -o v.parquet")
    lines = done.text.splitlines()
    assert (done.code, len(lines)) == (0, len(set(lines))), done.text
    assert done.text.count("Joined 3 rows") == done.text.count("with no geometry") == 1

"""Every row is used or reported, and no text of the records reaches a report."""

import gzip
import re
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from support import saved, squares

import geomob

HEADER = "user,time,lon,lat,note"
PLT = "Geolife trajectory\nWGS 84\nAltitude is in Feet\nReserved 3\n"
PLT += "0,2,255,My Track,0,0,2,8421376\n0\n"


def rows(count, **notes):
    lines = (f"a,2024-05-06 08:{i:02},10.05,43.05,{notes.get(f'n{i}', 'ok')}" for i in range(count))
    return "\n".join([HEADER, *lines]) + "\n"


def total(frame, pattern):
    notes = " ".join(frame.attrs["notes"])
    return sum(int(number.replace(",", "")) for number in re.findall(pattern, notes))


@pytest.mark.parametrize(
    "text",
    [
        rows(20, n2='"best bar'),
        rows(20, n2='"best bar', n3='27"'),
        rows(40, n2='"best bar', n30='5" screen').replace(",", "\t"),
        rows(20).replace("\na,2024-05-06 08:02", '\n"a,2024-05-06 08:02'),
    ],
)
def test_a_quote_that_swallows_rows_is_an_error_with_its_line(text):
    with pytest.raises(geomob.InputError, match=r"Line 4 .* opens a quote"):
        geomob.read_visits(saved(text))


@pytest.mark.parametrize(
    "note", ['5" screen', '"two\nlines, with, a, few, commas"', "x" * 140_000], ids=len
)
def test_odd_but_sound_cells_lose_no_row(note):
    assert len(geomob.read_visits(saved(rows(20, n2=note, n9=note)))) == 20


def test_a_suffix_in_capitals_is_understood():
    Path("X.CSV.GZ").write_bytes(gzip.compress(rows(3).encode()))
    assert len(geomob.read_visits("X.CSV.GZ")) == 3


def test_a_first_row_with_no_numbers_is_not_lost_as_a_header():
    saved("Pisa,10.4,43.7\nLucca,10.5,43.8\n", "towns.csv")
    saved("ann@example.org,12 Mar 2024 08:00,Pisa\nbo@example.org,13 Mar 2024 08:00,Lucca\n")
    columns = {"user": 0, "time": 1, "location": 2, "lon": 1, "lat": 2}
    assert len(geomob.read_visits("r.csv", locations="towns.csv", **columns)) == 2
    by_position = {"origin": 0, "destination": 1}
    assert len(geomob.read_trips(saved("Pisa,Lucca\nLucca,Prato\n"), **by_position)) == 2
    with pytest.raises(geomob.InputError, match="may be a header or a row"):
        geomob.read_trips(saved("Pisa,Lucca\nSiena,Prato\n"), **by_position)


def test_one_impossible_fix_and_an_empty_log_do_not_spoil_a_folder():
    fixes = (f"{lat},116.3,0,492,39765.16,2008-11-13,03:57:31\n" for lat in (39.9, 400.17, 39.8))
    saved(PLT + "".join(fixes), "logs/020/Trajectory/1.plt")
    saved(PLT, "logs/020/Trajectory/0.plt")
    visits = geomob.read_visits("logs")
    assert list(visits["lat"]) == [39.9, 39.8]
    assert "Left out 1 row with coordinates that cannot be on Earth" in str(visits.attrs["notes"])


ROW = st.tuples(
    st.sampled_from(["a", "b", "007", ""]),
    st.sampled_from(["2024-05-06 08:00", "2024-05-06 09:30", "2024-05-08 10:00", "", "NA"]),
    *[st.sampled_from(["10.05,43.05", "10.25,43.05", "11,44", ",", "0,0", "10,999"])] * 2,
)
SOUND = [("a", f"2024-05-{day} 07:00", "10.05,43.05", "10.15,43.05") for day in range(10, 23)]


@given(st.lists(ROW, max_size=12), st.booleans(), st.sampled_from(["keep", "zones"]))
def test_rows_in_the_file_are_those_used_and_those_left_out(some, drop_duplicates, locate):
    lines = [",".join(row) for row in some + SOUND]
    read = geomob.read_visits(saved("\n".join(["user,time,lon,lat,a,b", *lines])))
    visits = geomob.prepare(read, squares(), drop_duplicates=drop_duplicates, locate=locate)
    assert total(visits, r"Read ([\d,]+) row") == len(lines)
    assert total(visits, r"Used ([\d,]+) row") == len(read)
    assert len(visits) + total(visits, r"Left out ([\d,]+) row") == len(lines)

    trips = geomob.read_trips(saved("\n".join(["user,time,o_lon,o_lat,d_lon,d_lat", *lines])))
    flows = geomob.count_flows(trips, squares(), every="1h")
    left_out = total(flows, r"Left out ([\d,]+) row") + total(flows, r"left out [^:]*: ([\d,]+)")
    assert flows["flow"].sum() + left_out == len(lines)


@pytest.mark.usefixtures("blank_pictures")
@settings(max_examples=2, phases=[Phase.generate])
@given(st.lists(st.text("qxzjk", min_size=7, max_size=7), min_size=12, max_size=12, unique=True))
def test_no_text_from_the_records_reaches_a_report(words):
    title, who, when, where, *cells = words
    towers = "".join(f"{name},10.{i}5,43.05\n" for i, name in enumerate(cells[:3]))
    saved(f"{where},lon,lat\n{towers}", "towers.csv")
    lines = (f"{cells[4 + i % 3]},2024-05-06 08:{i:02},{cells[i % 4]}" for i in range(40))
    saved("\n".join([title, f"{who},{when},{where}", *lines]), f"{cells[7]}.csv")
    visits = geomob.read_visits(
        f"{cells[7]}.csv", user=0, time=1, location=2, locations="towers.csv"
    )
    for result in (geomob.analyze(visits), geomob.compare(visits, geomob.DensityEPR())):
        geomob.write_report("r.html", result, overwrite=True)
        page = re.sub(r'src="data:[^"]+"', "", Path("r.html").read_text(encoding="utf-8"))
        assert [word for word in words if word in page] == []
    assert where in str(visits.attrs["notes"])


def test_parquet_does_not_displace_the_same_records_in_text():
    saved("tower,lon,lat\n1,1,1\n", "months/towers.csv")
    may = pd.DataFrame({"user": [1], "time": "2024-05-01", "lon": 1.0, "lat": 1.0})
    may.to_parquet("months/may.parquet")
    assert len(geomob.read_visits("months")) == 1
    may.to_csv("months/june.csv", index=False)
    with pytest.raises(geomob.InputError, match=r"may\.parquet and june\.csv have the same col"):
        geomob.read_visits("months")

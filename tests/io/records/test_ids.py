"""Ids survive every reader and writer."""

import sqlite3
from contextlib import closing
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyogrio
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from support import flow_counts, places, saved, squares

import geomob

LONG = [2**62 + 1, 2**62 + 2]
TIME = pd.Timestamp("2024-05-06", tz="UTC")
AWKWARD = st.one_of(
    st.sampled_from(
        ["007", "7", "7.0", "NA", "NULL", "-1_2", "-5", "=1+1", "'=x", "@a", " a", "a ", "a '",
         "1,234", "1.5E+10", 'say "hi"', "a;b", "two\nlines", "Zoë", "東京", "origin",
         "4611686018427387905"]
    ),
    st.text("ab01'-=+,.; \"\t", min_size=1, max_size=4),
)  # fmt: skip


def records(users):
    size = len(users)
    return pa.table(
        {"user": users, "time": [TIME] * size, "lon": [1.0] * size, "lat": [1.0] * size}
    )


def users_in(path):
    return list(geomob.read_visits(path)["user"])


def test_long_ids_beside_a_blank_stay_apart():
    pq.write_table(records([*LONG, None]), "r.parquet")
    points = gpd.points_from_xy([1] * 3, [1] * 3, crs=4326)
    table = {"user": pd.array([*LONG, None]), "time": TIME}
    gpd.GeoDataFrame(table, geometry=points).to_file("r.gpkg")
    Path("parts").mkdir()
    pq.write_table(records(LONG[:1]), "parts/0.parquet")
    pq.write_table(records([LONG[1], None]), "parts/1.parquet")
    assert users_in("r.parquet") == users_in("r.gpkg") == users_in("parts") == LONG


def test_binary_ids_are_read_as_hexadecimal():
    pq.write_table(records([b"\xff\x00", b"\xff\x01"]), "r.parquet")
    assert users_in("r.parquet") == ["ff00", "ff01"]


def test_ids_that_have_lost_digits_are_refused():
    pq.write_table(records([float(own) for own in LONG]), "r.parquet")
    for path in ("r.parquet", saved("user,time,lon,lat\n4.61169E+18,2024-05-06,1,1\n")):
        with pytest.raises(geomob.InputError, match="lost digits"):
            geomob.read_visits(path)


def test_folders_read_as_pyarrow_reads_them():
    for folder in ("spark/user=007", "spark/user=7", "spark/_temporary/0", "geo"):
        Path(folder).mkdir(parents=True)
    for folder in ("user=007", "user=7", "_temporary/0"):
        pq.write_table(records([0]).drop_columns("user"), f"spark/{folder}/part-0.parquet")
    for user in "ab":
        places([1], 1).assign(user=user, time=TIME).to_crs(3857).to_parquet(f"geo/{user}.parquet")
        saved(f"user,time,lon,lat\n{user},2024-05-06,1,1\n", f"text/{user}/part-0.csv")
    saved("user,time,lon,lat\n", "text/empty.csv")
    assert users_in("spark") == ["007", "7"]
    assert users_in("geo") == users_in("text") == ["a", "b"]
    assert geomob.read_visits("geo")["lon"][0] == pytest.approx(1)


def test_a_row_number_is_not_taken_for_the_user():
    saved("X;Y;id;tracker;time\n1;1;1;19;2024-05-06\n2;1;2;19;2024-05-07\n")
    with pytest.raises(geomob.InputError, match="'id' never repeats"):
        geomob.read_visits("r.csv")


@pytest.mark.parametrize("blank", ["", "NA"])
def test_points_with_no_location_id_are_locations_of_their_own(blank):
    stops = [(10.05, "1.0"), (10.15, blank), (10.35, blank), (10.05, "1.0")]
    rows = (f"1,2024-05-0{day + 1},POINT ({x} 43.05),{id}\n" for day, (x, id) in enumerate(stops))
    visits = geomob.read_visits(saved("user_id,started_at,geom,location_id\n" + "".join(rows)))
    person = geomob.profile(visits).iloc[0]
    assert (person["visits"], person["locations"], round(person["rg_km"], 2)) == (4, 3, 9.95)


def test_outside_codes_are_never_matched_to_row_numbers(command):
    squares().reset_index(drop=True).assign(code=[3, 1, 9, 2]).to_file("z.shp")
    line = f"flows {saved('origin,destination,flow' + chr(10) + '1,3,900')} --zones z.shp -o f.gpkg"
    assert "--id (these fit: 'code')" in command(line).text
    with pytest.raises(geomob.InputError, match="`id`"):
        geomob.write_flows("f.gpkg", geomob.read_flows("r.csv"), geomob.read_tessellation("z.shp"))
    saved("origin,destination,flow\n1,9,900\n")
    assert "Took 'code'" in command(line).text
    bounds = pyogrio.read_dataframe("f.gpkg", layer="flows").total_bounds
    assert bounds == pytest.approx([10.15, 43.05, 10.25, 43.05])


def test_a_map_of_the_busiest_flows_is_refused_whatever_its_description():
    flows = geomob.generate_flows(squares(), geomob.Radiation())
    for name, lines in (("some.gpkg", 3), ("all.gpkg", "all")):
        geomob.write_flows(name, flows, squares(), flow_lines=lines)
        with closing(sqlite3.connect(name)) as database, database:
            database.execute("UPDATE gpkg_contents SET description = 'Commuting'")
    assert flow_counts(geomob.read_flows("all.gpkg")) == flow_counts(flows)
    with pytest.raises(geomob.InputError, match="only its busiest"):
        geomob.read_flows("some.gpkg")


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".gpkg"])
@settings(max_examples=12)
@given(st.lists(AWKWARD, min_size=2, max_size=5, unique=True))
def test_every_table_that_geomob_writes_reads_back_equal(suffix, ids):
    for name in "fv":  # To overwrite them, geomob would ask every program about them.
        Path(name + suffix).unlink(missing_ok=True)
    ids = sorted({*ids, "text"})
    zones = places(range(1, len(ids) + 1), 1, ids=pd.Index(ids))
    flows = geomob.generate_flows(zones, geomob.Radiation())
    if suffix == ".gpkg":
        geomob.write_flows("f.gpkg", flows, zones)
    else:
        geomob.write_table(f"f{suffix}", flows)
    assert_frame_equal(geomob.read_flows(f"f{suffix}"), flows)

    visits = geomob.simulate(zones, geomob.DensityEPR(), starts=ids, steps=2, seed=1)
    visits = visits.assign(user=pd.Index(ids)[visits["user"]]).astype(
        {"location": zones.index.dtype}
    )
    geomob.export(f"v{suffix}", visits, zones)
    assert_frame_equal(geomob.read_visits(f"v{suffix}"), visits)


@pytest.mark.parametrize("placeholder", [-1, "unknown"])
def test_a_placeholder_at_many_points_is_not_one_location(placeholder):
    records = pd.DataFrame({"user": 1, "time": pd.date_range("2024-05-01", periods=40), "lat": 1.0})
    records = records.assign(venue=[7] * 37 + [placeholder] * 3, lon=[1.0] * 37 + [2, 3, 4])
    for source in (records, saved(records.to_csv(index=False))):
        assert sorted(geomob.read_visits(source)["location"].value_counts()) == [1, 1, 1, 37]


def test_rs_na_among_numbers_is_nobody():
    rows = "".join(f"{user},2024-05-01,1,1\n" for user in [*range(10), "NA"])
    visits = geomob.read_visits(saved(f"user,time,lon,lat\n{rows}"))
    assert visits["user"].tolist() == list(range(10))
    assert "Left out 1 row with no user." in visits.attrs["notes"]


def test_each_table_of_a_folder_may_be_one_person():
    for name in ("ann", "bo.b"):
        saved("time,lon,lat\n2024-05-01,1,1\n2024-05-02,1,2\n", f"people/{name}.csv")
    users = geomob.read_visits("people", user="file_name")["user"]
    assert users.tolist() == ["ann", "ann", "bo.b", "bo.b"]

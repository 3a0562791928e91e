"""A row with two ends is one trip."""

import zipfile
from collections import Counter

import geopandas as gpd
import pandas as pd
import pyogrio
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from support import flow_counts, saved, squares

import geomob

A, B, C, D = "10.05,43.05", "10.15,43.05", "10.25,43.05", "10.35,43.05"
POINTS = dict(zip("ABCD", (A, B, C, D), strict=True))
ENDS = "start_lon,start_lat,end_lon,end_lat"
RIDES = f"""bike_id,start_time,end_time,{ENDS}
k1,2024-05-16 08:50:00,2024-05-16 09:30:00,{A},{B}
k1,2024-05-16 10:30:00,2024-05-16 13:10:00,{B},{C}
k1,2024-05-16 13:40:00,2024-05-16 14:05:00,{D},{A}
"""
RIDDEN = {"AB": 1, "BC": 1, "DA": 1}


@pytest.fixture
def flows(command):
    geomob.write_tessellation("z.geojson", squares())

    def run(text, flags=""):
        done = command(f"flows {saved(text)} --zones z.geojson -o out.csv --overwrite {flags}")
        return done.text if done.code else pd.read_csv("out.csv")

    return run


@pytest.mark.parametrize(
    "header",
    [
        ENDS,
        "Start Station Longitude,Start Station Latitude,End Station Longitude,End Station Latitude",
        "pickup_longitude,pickup_latitude,dropoff_longitude,dropoff_latitude",
        "from.longitude,from.latitude,to.longitude,to.latitude",
        "lng_o,lat_o,lng_d,lat_d",
        "OriginX,OriginY,DestX,DestY",
        "lon1,lat1,lon2,lat2",
    ],
)
def test_trips_need_no_person_and_no_time(flows, header):
    assert flow_counts(flows(header + f"\n{A},{B}" * 3)) == {"AB": 3}


@pytest.mark.parametrize("flags", ["", "--user none", "--user bike_id", "--min-visits 2"])
def test_no_trip_is_added_between_two_rows(flows, flags):
    assert flow_counts(flows(RIDES, flags)) == RIDDEN


def test_station_ids_are_not_taken_for_the_zones_ids():
    zones = squares().set_axis(pd.Index([4, 3, 2, 1], name="code"))
    rides = f"Start Station ID,End Station ID,{ENDS}\n1,2,{A},{B}\n1,3,{A},{C}\n"
    for options in ({}, {"origin": "Start Station ID", "destination": "End Station ID"}):
        trips = geomob.read_trips(saved(rides), **options)
        assert flow_counts(geomob.count_flows(trips, zones)) == {"43": 1, "42": 1}
        assert flow_counts(geomob.count_flows(trips)) == {"12": 1, "13": 1}
    backwards = geomob.read_trips("r.csv", origin=1, destination=0)
    assert flow_counts(geomob.count_flows(backwards, zones)) == {"34": 1, "24": 1}


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--lon start_lon --lat start_lat", "one end of a trip"),
        ("--lon start_lon --origin 3,4 --destination 5,6", "--lon does not apply"),
        ("--origin start_lon --destination end_lon", "LON,LAT"),
        ("--order latlon", "--order does not apply"),
        ("--layer trips", "--layer does not apply"),
        ("--seed 1", "--seed does not apply"),
        ("--flow-lines 5", "--flow-lines does not apply"),
    ],
)
def test_an_option_is_used_or_refused(flows, flags, words):
    assert words in flows(RIDES, flags)


def test_a_trip_is_in_the_slice_of_its_arrival(flows):
    assert [time[11:16] for time in flows(RIDES, "--every 1h")["time"]] == [
        "09:00",
        "13:00",
        "14:00",
    ]
    timed = f"start_time,trip_minutes,{ENDS}\n2024-05-16 08:50,40,{A},{B}\n"
    assert flows(timed, "--every 1h")["time"][0][11:16] == "09:00"


def test_a_stay_runs_from_an_arrival_to_the_next_departure(flows):
    day = f"""user_id,started_at,finished_at,{ENDS}
p,2024-05-06 08:00,2024-05-06 08:30,{A},{B}
p,2024-05-06 17:00,2024-05-06 17:45,{B},{A}
"""
    present = flows(day, "--occupancy")
    assert [int(time[11:13]) for time in present["time"]] == list(range(9, 18))
    assert set(present["zone"]) == {"B"}
    visits = geomob.read_visits("r.csv")
    assert list(visits["duration"].dt.total_seconds() / 3600) == [0, 8.5, 0]
    assert list(visits["trip_duration"][1:].dt.total_seconds() / 60) == [30, 45]


def test_days_between_two_trips_are_a_stay_only_for_a_vehicle():
    rows = f"""user,start_time,end_time,{ENDS}
v,2024-05-06 08:00,2024-05-06 09:00,{A},{B}
v,2024-05-08 09:00,2024-05-08 11:00,{B},{A}
"""
    visits = geomob.read_visits(saved(rows))
    assert geomob.occupancy(visits, squares()).empty
    assert geomob.prepare(visits, max_gap_hours=72)["duration"][1] == pd.Timedelta(hours=48)


def test_maps_and_networks_hold_the_same_trips_as_flows():
    visits = geomob.read_visits(saved(RIDES))
    assert geomob.mobility_network(visits, squares())["trips"].sum() == 3
    geomob.export("map.gpkg", visits, squares())
    drawn = pyogrio.read_dataframe("map.gpkg", layer="flows").rename(columns={"trips": "flow"})
    assert flow_counts(drawn) == RIDDEN
    trips = pyogrio.read_dataframe("map.gpkg", layer="trips")
    assert list(trips["start"].dt.strftime("%H:%M")) == ["08:50", "10:30", "13:40"]
    geomob.export("v.csv", visits)
    for stored in ("map.gpkg", "v.csv"):
        assert flow_counts(geomob.count_flows(geomob.read_visits(stored), squares())) == RIDDEN


@pytest.mark.parametrize(
    "text",
    [
        "origin,destination\nA,B\nA,B\nB,C\n",
        "PULocationID,DOLocationID,fare,tpep_pickup_datetime\nA,B,9,x\nA,B,8,x\nB,C,7,x\n",
        ",from_zone,to_zone\n0,A,B\n1,A,B\n2,B,C\n",
        'geom,id\n"MULTIPOINT (10.05 43.05, 10.15 43.05)",1\n"MULTIPOINT ((10.05 43.05), (10.15 '
        '43.05))",2\n"LINESTRING Z (10.15 43.05 9, 11 44 9, 10.25 43.05 9)",3\n',
        f'TRIP_ID,POLYLINE\n1,"[[{A}],[11,44],[{B}]]"\n2,"[[{A}],[{B}]]"\n3,"[[{B}],[{C}]]"\n4,[]\n',
        ",A,B,C\nA,0,2,0\nB,,0,1\nC,0,0,0\n",
        "From/To;A;B;C;Total\nA;0;2;0;2\nB;0;0;1;1\nTotal;0;2;1;3\n",
    ],
)
def test_every_shape_of_table_gives_its_flows(flows, text):
    assert flow_counts(flows(text)) == {"AB": 2, "BC": 1}


def test_a_matrix_may_have_numbers_for_codes():
    found = geomob.read_flows(saved(",01,02\n01,3,5\n02,4,0\n"))
    assert flow_counts(found) == {"0101": 3, "0102": 5, "0201": 4}


def test_a_zip_and_a_layer_of_lines_read_as_their_content_does():
    with zipfile.ZipFile("rides.csv.zip", "w") as archive:
        archive.writestr("2024/rides.csv", RIDES)
        archive.writestr("README.txt", "Rides, by month")
        archive.writestr("__MACOSX/._rides.csv", "x")
    trips = geomob.read_trips("rides.csv.zip")
    pd.testing.assert_frame_equal(trips, geomob.read_trips(saved(RIDES)))
    lines = shapely.linestrings(trips.filter(regex="_l").to_numpy().reshape(-1, 2, 2))
    gpd.GeoDataFrame(geometry=lines, crs=4326).to_crs(32632).to_file("lines.gpkg")
    assert flow_counts(geomob.count_flows(geomob.read_trips("lines.gpkg"), squares())) == RIDDEN


@pytest.mark.parametrize(
    "text",
    [
        f"count,rideid,{ENDS}\n141001,1,{A},{B}\n260002,2,{A},{B}\n",
        "w_geocode,h_geocode,S000,SA01\nB,A,3,1\nB,A,2,1\n",
        "date,origin,destination,personas\n2024-05-06,A,B,30\n2024-05-07,A,B,20\n",
    ],
)
def test_a_doubtful_volume_is_asked_for(flows, text):
    assert all(flag in flows(text) for flag in ("--origin", "--destination", "--flow"))
    assert flow_counts(flows(text, "--flow none")) == {"AB": 2}


@pytest.mark.parametrize("name", ["fit", "compare", "analyze"])
@pytest.mark.parametrize("text", ["origin,destination,flow\nA,B,3\n", ",A,B\nA,0,1\nB,2,0\n"])
def test_flows_given_as_records_are_sent_to_the_flows_command(command, name, text):
    assert "geomob flows" in command(f"{name} {saved(text)}").text


def test_flows_with_coordinates_are_mapped_without_zones(command):
    table = f"geoid_o,geoid_d,lng_o,lat_o,lng_d,lat_d,visitor_flows\n01,02,{A},{B},30\n"
    assert command(f"flows {saved(table + f'02,04,{B},{D},5')} -o map.gpkg").code == 0
    lines = pyogrio.read_dataframe("map.gpkg", layer="flows")
    assert flow_counts(lines) == {"0102": 30, "0204": 5}
    assert lines.total_bounds.tolist() == [10.05, 43.05, 10.35, 43.05]


def test_a_persons_home_and_work_do_not_make_records_into_trips():
    rows = f"user,time,lon,lat,home_lon,home_lat,work_lon,work_lat\na,2024-05-06,{C},{A},{B}\n"
    assert list(geomob.read_visits(saved(rows))["lon"]) == [10.25]


@given(
    st.lists(
        st.tuples(
            st.sampled_from("pqr"),
            st.integers(0, 3000),
            st.integers(0, 90),
            st.sampled_from("ABCD"),
            st.sampled_from("ABCD"),
        ),
        min_size=1,
        max_size=30,
    )
)
def test_a_trip_tables_flows_equal_its_rows(rows):
    def time(minutes):
        return pd.Timestamp("2024-05-06") + pd.Timedelta(minutes=minutes)

    lines = [
        f"{who},{time(left)},{time(left + length)},{POINTS[a]},{POINTS[b]}"
        for who, left, length, a, b in rows
    ]
    saved("\n".join([f"user,start_time,end_time,{ENDS}", *lines]))
    every = Counter(a + b for *_, a, b in rows)
    between = {pair: count for pair, count in every.items() if pair[0] != pair[1]}
    trips = geomob.read_trips("r.csv")
    assert flow_counts(geomob.count_flows(trips, squares(), within_zones=True)) == every
    assert flow_counts(geomob.count_flows(trips, squares())) == between
    assert flow_counts(geomob.count_flows(geomob.read_visits("r.csv"), squares())) == between


TABLES = {
    "trips": (geomob.read_trips, RIDES.replace("k1", "Zoë")),
    "flows": (geomob.read_flows, "origin,destination,flow\n01,Forlì,1200.5\nForlì,01,35\n"),
}
FORMS = {
    "semicolons and decimal commas": lambda text: saved(text.replace(",", ";").replace(".", ",")),
    "tabs in UTF-16": lambda text: saved(text.replace(",", "\t"), "r.txt", "utf-16"),
    "Windows": lambda text: saved(text.replace("\n", "\r\n"), encoding="cp1252"),
    "a title and empty rows": lambda text: saved(
        "Made 2024-06-01\n\n" + text.replace("\n", "\n\n")
    ),
    "day first": lambda text: saved(text.replace("2024-05-16", "16/05/2024")),
    "month names": lambda text: saved(text.replace("2024-05-16", "16 May 2024")),
    "capitals": lambda text: saved(text[: text.index("\n")].upper() + text[text.index("\n") :]),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("table", TABLES)
def test_tables_read_the_same_however_they_were_saved(table, form):
    read, text = TABLES[table]
    pd.testing.assert_frame_equal(read(FORMS[form](text)), read(saved(text)))


def test_a_column_of_trips_is_no_duration_in_seconds(flows):
    table = "origin,destination,start_time,trips\nA,C,2023-01-13 08:00,4000\n"
    assert flows(table, "--every 1h")["time"][0][11:16] == "08:00"


@pytest.mark.parametrize(
    "text",
    [
        ",A,B,Yhteensä\nA,1,2,3\nB,4,5,9\nYhteensä,5,7,12\n",
        "to\\from,A,B\nA,1,4\nB,2,5\n",
        "zone,a,b\nA,1,2\nB,4,5\n",
        "Place of work,A,B\nA,1,4\nB,2,5\n",
        "from,to,trips\nA,A,1\nA,B,2\nA,All destinations,3\nB,A,4\nB,B,5\n",
        "Residence / workplace,A,B\nA,1,2\nB,4,5\n",
        "from,to,trips\nA,A,1\nA,B,2\nA,Total,3\nB,A,4\nB,B,5\nTotal,Total,12\n",
    ],
)
def test_totals_are_no_flows_and_a_corner_names_the_sides(text):
    assert flow_counts(geomob.read_flows(saved(text))) == {"AA": 1, "AB": 2, "BA": 4, "BB": 5}


@pytest.mark.parametrize(
    "text",
    [
        "from,to,trips\nA,A,1\nA,Total,2\nA,Sum,3\nTotal,A,4\nTotal,Total,5\nTotal,Sum,9\n",
        ",A,Total,Sum\nA,1,2,3\nTotal,4,5,9\nSum,5,7,12\n",
    ],
)
@pytest.mark.parametrize("column", ["zone", "name"])
def test_a_zone_called_total_keeps_its_flows(command, text, column):
    boxes = [shapely.box(west, 43, west + 0.1, 43.1) for west in (10, 10.1)]
    gpd.GeoDataFrame({column: ["A", "Total"]}, geometry=boxes, crs=4326).to_file("two.gpkg")
    whole = {"AA": 1, "ATotal": 2, "TotalA": 4, "TotalTotal": 5}
    assert command(f"flows {saved(text)} --zones two.gpkg -o out.csv").code == 0
    assert flow_counts(pd.read_csv("out.csv")) == whole
    region = geomob.Region(geomob.read_tessellation("two.gpkg", id=column), commuting=saved(text))
    assert flow_counts(region.inputs["commuting"].content) == whole


def test_the_corner_of_a_matrix_of_codes_names_its_side_too():
    flows = geomob.read_flows(saved("Place of work,7,8,9\n7,0,2,0\n8,40,0,0\n9,0,0,1\n"))
    assert flow_counts(flows) == {"78": 40, "87": 2, "99": 1}


def test_preparing_trips_loses_neither_volumes_nor_round_trips(flows):
    rides = f"user,time,{ENDS},trips\n1,2023-01-13 08:00,{A},{A},1\n1,2023-01-13 09:00,{A},{B},"
    assert flow_counts(flows(rides + "1", "--within-zones --min-visits 1")) == {"AA": 1, "AB": 1}
    assert "a number of trips" in flows(rides + "9", "--min-visits 1")


@pytest.mark.parametrize(
    ("times", "options"),
    [
        ("day_in,hour_out,hour_in\n14/01/2023,23:50,0:10", {"date": 2, "departure": 3, "time": 4}),
        ("start_date,start_time,end_time\n2023-01-13,23:50,00:10", {}),
        (
            "start_utc,end_utc\n2023-01-13 23:50,2023-01-14 00:10",
            {"departure": 2, "time": 3, "timezone": "Asia/Tokyo"},
        ),
    ],
)
def test_a_trip_over_midnight_keeps_both_its_days(times, options):
    trip = geomob.read_trips(saved("from,to," + times.replace("\n", "\nA,B,")), **options).iloc[0]
    assert [f"{trip[name]:%d %H:%M}" for name in ("departure", "arrival")] == [
        "13 23:50",
        "14 00:10",
    ]


def test_trips_can_be_counted_by_their_departure(flows):
    slices = flows(RIDES, "--every 1h --time start_time")["time"]
    assert [time[11:13] for time in slices] == ["08", "10", "13"]


@pytest.mark.parametrize("lost", ["2024-05-06 09:20,{},,", "1970-01-01 00:00,{},10.25,43.05"])
def test_a_trip_with_no_known_arrival_ends_a_stay_and_is_in_no_slice(flows, lost):
    day = f"""bike_id,start_time,end_time,{ENDS}
k,2024-05-06 07:00,2024-05-06 07:30,{A},{B}
k,2024-05-06 09:10,{lost.format(B)}
k,2024-05-06 14:00,2024-05-06 14:30,{C},{D}
"""
    assert [time[11:13] for time in flows(day, "--occupancy")["time"]] == ["08", "09"]
    assert flow_counts(flows(day, "--every 1D")) == {"AB": 1, "CD": 1}


def test_null_is_no_station():
    trips = geomob.read_trips(saved(f"from_id,to_id,{ENDS}\n1,2,{A},{B}\nNULL,NULL,{A},{C}\n"))
    assert geomob.count_flows(trips)["flow"].sum() == 2


def test_flows_and_counts_find_a_place_that_was_merged_into_another():
    zones = geomob.read_tessellation(saved(f"id,lon,lat\n1,{A}\n2,{B}\n3,{B}\n", "z.csv"))
    trips = geomob.read_trips(saved("origin,destination,flow\n1,2,5\n1,3,7\n2,3,1\n"))
    assert flow_counts(geomob.count_flows(trips, zones)) == {"12": 12}
    census = saved("id,population\n1,10\n2,20\n3,30\n")
    assert list(geomob.add_relevance(zones, census)["relevance"]) == [10, 50]


def test_the_parts_of_a_code_are_not_taken_for_coordinates(flows):
    table = "state_o,county_o,state_d,county_d,flow\n01,001,01,003,22\n"
    assert "hold codes" in flows(table, "--origin 0,1 --destination 2,3")

import gzip

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

import geomob
from geomob.notices import NOT_FOR_SHARING
from tests.support import flow_counts, km, on_equator, squares

START = pd.Timestamp("2025-01-06", tz="UTC")
POINTS = ["origin_lon", "origin_lat", "destination_lon", "destination_lat"]


def hours(*values):
    return pd.to_timedelta(values, unit="h")


def hours_in(times, visits):
    return ((times - visits["time"].min()) / pd.Timedelta(hours=1)).tolist()


@pytest.fixture(scope="module")
def days(tuscany):
    return geomob.simulate(tuscany, "daily", agents=150, hours=72, seed=1)


@pytest.fixture
def calls():
    return geomob.read_visits("sample_data/simulated_calls.csv.gz")


def test_a_trip_is_a_change_of_location_by_one_person():
    visits = on_equator([0, 0, 3, 10], [5], [7, 2])
    trips = geomob.trip_table(visits)
    assert list(trips) == ["user", "departure", "arrival", "origin", "destination", "km", *POINTS]
    assert trips["user"].tolist() == [0, 0, 2]
    assert trips["origin"].tolist() == visits["location"][[1, 2, 5]].tolist()
    assert trips["destination"].tolist() == visits["location"][[2, 3, 6]].tolist()
    assert trips["km"].tolist() == pytest.approx([3, 7, 5])
    assert hours_in(trips["departure"], visits) == hours_in(trips["arrival"], visits) == [2, 3, 1]


def test_a_trip_leaves_when_the_stay_ends_and_never_after_it_arrives():
    visits = on_equator([0, 1, 2, 3], hours=[0, 2, 4, 40]).assign(duration=hours(1.5, 9, None, 0))
    # The third stay has no length, and a silence follows it.
    assert hours_in(geomob.trip_table(visits)["departure"], visits) == [1.5, 4, 4]


def test_stated_trips_may_be_round_and_a_gap_is_none():
    visits = on_equator([0, 0, 4, 6]).assign(trip_duration=hours(1, 0.25, None, 0.5))
    trips = geomob.trip_table(visits)
    assert trips["km"].tolist() == pytest.approx([0, 2])
    assert hours_in(trips["departure"], visits) == [0.75, 2.5]


def test_the_zones_given_replace_the_visits_own():
    visits = pd.DataFrame({"user": "u", "location": list("pqrs"), "lat": 43.05}).assign(
        time=START + hours(0, 1, 2, 3),
        lon=[10.01, 10.02, 10.25, 12],
        zone=pd.Categorical(["x", None, "y", "y"]),
    )
    for zones, expected in ((None, "x--yyy"), (squares(), "AAACC-")):
        ends = geomob.trip_table(visits, zones)[["origin_zone", "destination_zone"]]
        assert "".join(ends.fillna("-").to_numpy().ravel()) == expected
    assert flow_counts(geomob.count_flows(geomob.trip_table(visits), squares())) == {"AC": 1}
    with pytest.raises(geomob.InputError):
        geomob.trip_table(visits.assign(lat=0.0), squares())


def test_nobody_moves():
    for visits in (on_equator([1, 1], [2]), on_equator([1])[:0]):
        assert geomob.trip_table(visits).shape == (0, 10)


def test_the_plain_pandas_twin(days):
    before = days.groupby("user").shift()
    twin = days.assign(
        departure=before["time"] + before["duration"],
        arrival=days["time"],
        km=km(before["lon"], before["lat"], days["lon"], days["lat"]),
        origin=before["location"],
        destination=days["location"],
        **{f"origin_{name}": before[name] for name in ("zone", "lon", "lat")},
        **{f"destination_{name}": days[name] for name in ("zone", "lon", "lat")},
    )[before["location"].notna() & (before["location"] != days["location"])]
    trips = geomob.trip_table(days)
    assert {"origin_zone", "destination_zone", "activity", "represents"} < set(trips)
    twin = twin[list(trips)].astype(trips.dtypes).reset_index(drop=True)
    pd.testing.assert_frame_equal(trips, twin)


def test_batches_and_any_order_of_rows_give_the_same(days, tuscany):
    whole = geomob.trip_table(days, tuscany)
    for given in (
        (batch for _, batch in days.groupby(days["user"] // 40)),
        days.sample(frac=1, random_state=0),
    ):
        pd.testing.assert_frame_equal(geomob.trip_table(given, tuscany), whole)


def test_visits_that_were_read_from_trips_give_those_trips_back():
    rides = pd.DataFrame(
        {
            "user": "u",
            "departure": START + hours(0, 2, 5),
            "arrival": START + hours(1, 3, 5.5),
            # A round trip, and then one from where no trip had led.
            "origin_lon": [10.0, 10.1, 10.3],
            "origin_lat": 43.0,
            "destination_lon": [10.1, 10.1, 10.0],
            "destination_lat": 43.0,
        }
    )
    trips = geomob.trip_table(geomob.read_visits(rides))
    pd.testing.assert_frame_equal(trips[list(rides)], rides, check_dtype=False)


def test_a_gps_log_has_trips_between_its_stops():
    east = np.r_[np.zeros(60), np.linspace(0, 10, 21)[1:-1], np.full(60, 10)]
    log = on_equator(east, hours=np.arange(len(east)) / 60).drop(columns="location")
    trips = geomob.trip_table(log)
    assert trips["km"].tolist() == pytest.approx([10])
    assert (trips["arrival"] - trips["departure"]).dt.round("min").tolist() == [pd.Timedelta("20m")]


@pytest.mark.parametrize("options", [{}, {"every": "6h", "within_zones": True}])
@pytest.mark.parametrize("source", ["days", "calls", "visits"])
def test_the_trips_have_the_flows_of_their_visits(request, source, options, tuscany):
    visits = request.getfixturevalue(source)
    trips = geomob.trip_table(visits)
    # Row numbers in another order must not be taken for the trips' own ids.
    for zones in (None, tuscany, tuscany[::-1].reset_index(drop=True)):
        ours, theirs = (geomob.count_flows(own, zones, **options) for own in (trips, visits))
        pd.testing.assert_frame_equal(ours, theirs)


@pytest.mark.parametrize("file", ["t.csv", "t.parquet"])
def test_a_written_table_keeps_its_weights(days, tuscany, file):
    geomob.write_table(file, geomob.trip_table(days))
    read = geomob.count_flows(geomob.read_trips(file), tuscany)
    pd.testing.assert_frame_equal(read, geomob.count_flows(days, tuscany))


def test_only_real_trips_and_their_flows_are_not_for_sharing(days, calls, tuscany):
    for visits, is_real in ((days, False), (calls, True), (calls.assign(represents=2.0), True)):
        trips = geomob.trip_table(visits)
        for table in (trips.drop(columns="user"), geomob.count_flows(trips, tuscany), trips):
            written = geomob.write_table("t.parquet", table, overwrite=True)
            assert (NOT_FOR_SHARING in str(written)) == is_real
        flows = geomob.count_flows(geomob.read_trips("t.parquet"), tuscany)
        if is_real:
            assert NOT_FOR_SHARING in str(geomob.write_table("f.csv", flows, overwrite=True))


def test_a_map_has_the_same_trips(days, tuscany):
    geomob.export("m.gpkg", days, tuscany)
    names = {"start": "departure", "end": "arrival", "length_km": "km"}
    drawn = gpd.read_file("m.gpkg", layer="trips", ignore_geometry=True).rename(columns=names)
    trips = geomob.trip_table(days)[list(drawn)]
    pd.testing.assert_frame_equal(drawn.astype(trips.dtypes), trips)


def test_a_days_plans_have_a_leg_for_each_of_its_trips(days, tuscany):
    geomob.export("p.xml.gz", days, tuscany, day="2025-01-07")
    left = geomob.trip_table(days)["departure"].dt.tz_convert("Europe/Rome")
    with gzip.open("p.xml.gz", "rt") as plans:
        assert plans.read().count("<leg ") == (left.dt.day == 7).sum() > 100


def test_a_what_if_counts_the_same_trips(days, tuscany):
    scenario = geomob.Scenario([geomob.Change(kind="stay_home", share=0.5)])
    totals = geomob.what_if(tuscany, "daily", scenario, agents=150, hours=72, seed=1).totals[
        "baseline"
    ]
    trips = geomob.trip_table(days)
    assert totals["trips_per_day"] == pytest.approx(trips["represents"].sum() / 3)
    assert totals["km_per_day"] == pytest.approx(
        trips["represents"] @ trips["route_km"] / 3, rel=1e-4
    )

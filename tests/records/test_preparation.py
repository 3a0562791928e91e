import numpy as np
import pandas as pd
import pytest
import shapely
from support import KM_PER_DEGREE, on_equator, places, polygons

import geomob


def log(minutes, east):
    """A fix every minute along straight legs, a few metres off."""
    every = np.arange(minutes[-1] + 1)
    noise = np.random.default_rng(0).normal(0, 0.01, len(every))
    return on_equator(np.interp(every, minutes, east) + noise, hours=every / 60).drop(
        columns="location"
    )


def east_of(visits):
    return list(((visits["lon"] - 10) * KM_PER_DEGREE).round(1))


def minutes_of(visits):
    return list((visits["duration"] / pd.Timedelta(minutes=1)).round())


COMMUTE = log([0, 60, 70, 80, 90, 210, 230, 260], [0, 0, 5, 5, 10, 10, 0, 0])


def test_a_log_becomes_stays_and_the_last_is_kept():
    visits = geomob.prepare(COMMUTE)
    assert (east_of(visits), minutes_of(visits)) == ([0, 10, 0], [60, 120, 30])
    assert visits["location"].nunique() == 2


def test_no_default_takes_a_fix_for_a_place(caplog):
    COMMUTE.to_csv("log.csv")
    assert geomob.profile(geomob.read_visits("log.csv"))[["visits", "locations"]].iloc[
        0
    ].tolist() == [3, 2]
    assert "3 stops" in caplog.text


@pytest.mark.parametrize("stops", ["gaps", "auto"])
def test_a_gap_of_over_20_minutes_ends_a_trip(stops):
    minutes = np.concatenate([np.arange(11), np.arange(30, 36), np.arange(95, 111)])
    east = np.concatenate([np.arange(11), np.arange(11, 17), np.arange(16, 0, -1) + 0.01])
    visits = geomob.prepare(
        on_equator(east, hours=minutes / 60).drop(columns="location"), stops=stops
    )
    assert (east_of(visits), minutes_of(visits)) == ([0, 16, 1], [0, 60, 0])


@pytest.mark.parametrize("rows", [[0], [30], [30, 31, 32], [260]])
def test_impossible_jumps_are_left_out(rows):
    spiked = COMMUTE.copy()
    spiked.loc[rows, "lon"] += 3
    visits = geomob.prepare(spiked)
    assert east_of(visits) == [0, 10, 0]
    assert f"Left out {len(rows)} row" in str(visits.attrs["notes"])


def test_a_flight_is_no_impossible_jump():
    assert east_of(geomob.prepare(log([0, 60, 120, 150], [0, 0, 900, 900]))) == [0, 900]


def test_stops_a_few_metres_apart_are_one_location():
    on_equator([0.001, 5.002, 0.004, 30, 5.007, 0.009], hours=np.arange(6) * 5).drop(
        columns="location"
    ).to_csv("s.csv")
    person = geomob.profile(geomob.read_visits("s.csv")).iloc[0]
    assert (person["visits"], person["locations"]) == (6, 3)


def test_stops_go_to_their_zone_or_nearest_tower():
    zone = polygons(shapely.box(9.95, -1, 10.05, 1))
    assert east_of(geomob.prepare(COMMUTE, zone)) == [0, 0]
    assert list(geomob.prepare(COMMUTE, places([10.2, 10.01], 0, ids=["b", "a"]))["location"]) == [
        "a",
        "a",
        "a",
    ]
    with pytest.raises(geomob.InputError, match="swapped"):
        geomob.prepare(COMMUTE, polygons(shapely.box(-1, 9, 1, 11)))


def test_the_call_filters_in_their_order():
    people = [
        [0] * 150 + [1] * 49 + [2],
        [0] * 199 + [1],
        [0, 1] * 11,
        [0, 1] * 12,
        [0, 1] * 300,
        [0, 1] * 301,
    ]
    hours = np.concatenate([np.linspace(0, 47, len(calls)) for calls in people])
    visits = geomob.prepare(on_equator(*people, hours=hours), filters="calls")
    assert visits["user"].value_counts().to_dict() == {0: 199, 3: 24, 4: 600}


def test_the_vehicle_filters():
    stops = on_equator(
        [0, 1, 0, 99, 2, 99], [3, 3, 3], [0, 1], hours=[0, 9, 18, 27, 36, 45, 0, 9, 18, 0, 9]
    )
    visits = geomob.prepare(stops, polygons(shapely.box(9, -1, 10.5, 1)), filters="vehicles")
    assert (list(visits["user"]), east_of(visits)) == ([0, 0, 0], [0, 1, 0])


def test_duplicates_and_quiet_people_go_only_on_request():
    visits = on_equator([1, 1, 2], [1], hours=[0, 0, 1, 0])
    assert [
        len(geomob.prepare(visits, **options))
        for options in ({}, {"drop_duplicates": True}, {"min_visits": 2})
    ] == [4, 3, 3]


def test_a_logger_that_repeats_its_coordinates_is_still_a_log():
    COMMUTE.assign(lon=COMMUTE["lon"].round(2)).to_csv("log.csv")
    assert len(geomob.prepare(geomob.read_visits("log.csv"))) == 3


@pytest.mark.parametrize("way_back", [False, True])
def test_a_few_fixes_after_a_long_flight_are_a_stop(way_back):
    minutes = [*range(61), *range(480, 551, 10), *range(1000, 1061 * way_back)]
    east = [0] * 61 + [5600] * 8 + [0] * 61 * way_back
    fixes = on_equator(east, hours=np.divide(minutes, 60)).drop(columns="location")
    assert east_of(geomob.prepare(fixes, stops="both")) == [0, 5600, 0][: 2 + way_back]


def test_a_long_silence_is_neither_dwell_nor_presence():
    early = COMMUTE[:1].assign(time=COMMUTE["time"][0] - pd.Timedelta(days=1461))
    visits = geomob.prepare(pd.concat([early, COMMUTE]))
    assert minutes_of(visits) == [0, 60, 120, 30]
    assert "(see `max_gap_hours`): 1." in str(visits.attrs["notes"])
    calls = on_equator([0, 10, 0], hours=[0, 25, 49])
    assert geomob.profile(calls, weight="dwell")["home"][0] == 10
    assert geomob.occupancy(calls).groupby("zone")["people"].sum().to_dict() == {10: 24}
    assert geomob.profile(geomob.prepare(calls, max_gap_hours=30), weight="dwell")["home"][0] == 0


def test_a_parked_vehicle_stays_however_long():
    stops = on_equator([0, 1, 0, 1], hours=[0, 1, 49, 50])
    assert minutes_of(geomob.prepare(stops, filters="vehicles")) == [60, 48 * 60, 60, 0]


def test_no_trip_joins_the_stops_on_either_side_of_one_outside_the_zones():
    zones = polygons(shapely.box(9.9, -1, 10.1, 1), shapely.box(10.1, -1, 10.3, 1))
    visits = geomob.prepare(on_equator([0, 99, 20, 0]), zones, locate="zones")
    assert geomob.count_flows(visits, zones).to_numpy().tolist() == [[1, 0, 1]]


def test_an_option_that_would_have_no_effect_is_refused():
    with pytest.raises(geomob.InputError, match="`stop_minutes` has no effect"):
        geomob.prepare(on_equator([0, 10]), stop_minutes=5)

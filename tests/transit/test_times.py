"""The scan, the rules for changing, and `travel_times` by mode."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from timetables import (
    MINUTES_PER_KM,
    MONDAY,
    STOPS,
    feed,
    is_walked,
    points,
    street,
    tables,
    times,
    zipped,
)

import geomob
from geomob.geo.sphere import KM_PER_DEGREE

RULES = (
    "from_stop_id,to_stop_id,transfer_type,min_transfer_time,from_route_id,to_route_id,"
    "from_trip_id,to_trip_id\n"
)


def test_the_time_is_the_fifteenth_of_thirty_and_failures_count():
    # Leaving at 08:00 to 08:14 takes 34 down to 20 minutes, and the other 15 departures fail.
    assert times(feed("A 08:14, B 08:34"), window_minutes=30)["AB"] == 34
    assert is_walked(times(feed("A 08:13, B 08:33"), window_minutes=30)["AB"], 30)
    assert times(feed("A 08:29, B 08:49"), window_minutes=30)["AB"] == 34


def test_walks_count_at_both_ends_and_the_walk_wins_if_it_is_quicker():
    own, at = feed("A 08:10, B 08:30"), {"P": -0.45, "Q": 30.9, "R": 0.1}
    assert times(own, at=at)["PQ"] == pytest.approx(30 + 15.6)
    assert times(own, at=at, column="km")["PQ"] == pytest.approx(30 + 1.3 * 1.35, abs=1e-3)
    assert is_walked(times(own, at=at)["PR"], 0.55)
    assert times(own, at=at, walk_kmh=3)["PQ"] > 600  # It takes 11.7 minutes to the stop.


def test_a_zone_far_from_stops_walks_to_those_near_its_nearest(caplog):
    own = feed("A 09:30, C 12:00", "B 09:30, C 10:00", at={"A": 0, "B": 1.5, "C": 100})
    assert times(own, at={"P": -3, "C": 100, "far": 50})["PC"] == 120
    assert "1 zone of 3 can reach no stop" in caplog.text


def test_an_hour_with_no_service_left_gives_walks_and_says_so(caplog):
    assert is_walked(times(feed("A 08:00, B 08:20"), "09:00")["AB"], 30)
    assert "no ride beats the walk" in caplog.text


def test_a_trip_that_overtakes_is_taken_even_if_it_falls_behind_again():
    own = feed("A 08:00, B 08:40, C 08:50", "A 08:05, B 08:20, C 09:00")
    assert times(own)[["AB", "AC"]].tolist() == [20, 50]


def test_no_more_rides_are_taken_than_allowed():
    own = feed("A 08:00, B 08:10", "B 08:10, C 08:20", "C 08:20, D 08:30", "A 08:00, C 09:00")
    assert [times(own, max_rides=rides)["AC"] for rides in (1, 2)] == [60, 20]
    assert times(own)["AD"] == 30 and is_walked(times(own, max_rides=2)["AD"], 150)


@pytest.mark.parametrize(
    ("rules", "minutes"),
    [
        ("", 40),
        ("A,C,3", 40),
        ("B,E,2,300", 40),
        ("B,E,2,301", 50),
        ("E,B,2,301", 40),
        ("B,E,1", 30),
        ("B,E,3", 60),
        ("S,S,2,301", 50),
        ("S,S,3", None),
        ("S,S,3\nB,B,0", 60),
        ("B,E,3,,r0,r2", 50),
        ("B,E,3,,r4,r2", 40),
        ("B,E,3,,,unknown", 40),
        ("B,E,3,,,,t0,t2", 50),
        ("B,E,2,0,,,,t1\nB,E,3,,r0,r1", 30),
        ("S,S,3\nB,E,0,,,r3", 50),
        (",,4,,,,t0,t1", 40),
    ],
)
def test_rules_override_the_walk_between_stops(rules, minutes):
    at = STOPS | {"E": 30.1}  # 104 seconds from B
    trips = "A 08:00, B 08:20", "E 08:21, C 08:30", "E 08:25, C 08:40", "E 08:30, C 08:50"
    texts = tables(*trips, "B 08:40, C 09:00", transfers=RULES + rules)
    texts["stops"] = (
        "stop_id,stop_lon,stop_lat,location_type,parent_station\nS,0.27,0,1,\n"
        + "".join(
            f"{name},{km / KM_PER_DEGREE},0,0,{'S' * (name in 'BE')}\n" for name, km in at.items()
        )
    )
    found = times(zipped(texts))
    assert found["AC"] == minutes if minutes else is_walked(found["AC"], 100)
    assert (found["AB"], found["BC"]) == (20, 30)


def plain_minutes(trips, km, leaves, rides):
    """Try every trip from every stop, a ride at a time."""
    walk = np.round(60 * MINUTES_PER_KM * np.abs(km[:, None] - km))
    near, change = np.where(walk <= 1800, walk, np.inf), np.where(walk <= 600, walk, np.inf)
    ready, arrived = leaves + near, np.full(walk.shape, np.inf)
    for _ in range(rides):
        for stops, seconds in trips:
            is_aboard = np.zeros(len(km), bool)
            for stop, time in zip(stops, seconds, strict=True):
                arrived[is_aboard, stop] = np.minimum(arrived[is_aboard, stop], time)
                is_aboard |= ready[:, stop] <= time
        ready = np.minimum(ready, (arrived[:, :, None] + change).min(axis=1))
    return np.minimum((arrived[:, :, None] + near).min(axis=1) - leaves, walk) / 60


@pytest.mark.parametrize("seed", range(6))
def test_the_scan_equals_a_plain_search(seed):
    rng = np.random.default_rng(seed)
    km, rides, window = rng.uniform(0, 20, 30), 1 + seed % 3, (30, 7)[seed % 2]
    trips = [
        (stops, 60 * (rng.integers(470, 560) + rng.integers(0, 9, len(stops)).cumsum()))
        for stops in (rng.choice(30, rng.integers(2, 7)) for _ in range(14))
        for _ in range(5)
    ]
    texts = [
        ", ".join(f"s{s}. {t // 3600}:{t // 60 % 60:02}" for s, t in zip(*trip, strict=True))
        for trip in trips
    ]
    at = {f"s{number}.": own for number, own in enumerate(km)}
    # Each stop is a zone's nearest, so each must have service.
    own = feed(*texts, *(f"{name} 08:00, {name} 08:00" for name in at), at=at)
    trips += [([stop, stop], [28_800] * 2) for stop in range(30)]
    found = times(own, at=at, max_rides=rides, window_minutes=window, workers=2)
    each = [plain_minutes(trips, km, 28_800 + 60 * minute, rides) for minute in range(window)]
    np.testing.assert_allclose(found, np.sort(each, axis=0)[(window - 1) // 2].ravel(), atol=0.02)


def test_walks_follow_the_streets_and_trips_run_on_beyond_them():
    trips = "A 08:12, X 08:30", "Y 08:35, B 09:00"
    own = feed(*trips, at={"A": 0.9, "X": 500, "Y": 500.1, "B": 30})
    found = times(own, at={"P": 0, "Q": 30.45}, roads=street(0, 31))
    assert found["PQ"] == pytest.approx(66, abs=0.02)
    assert found["QP"] == pytest.approx(406, abs=0.02)


def test_other_modes_are_from_door_to_door():
    region = geomob.Region(
        points({"P": 0, "Q": 3}), roads=street(0, 3), transit=feed("A 8:00, B 9:00")
    )

    def minutes(**options):
        table = geomob.travel_times(region, **options)
        assert table.attrs.get("mode") == options.get("mode") and table["minutes"][0] == 0
        assert table["km"][1] == pytest.approx(3, abs=0.01)
        return pytest.approx(table["minutes"][1], abs=0.02)

    assert (minutes(mode="walk"), minutes(mode="walk", walk_kmh=6)) == (40, 30)
    assert minutes(mode="bike") == 13
    assert minutes(mode="car") == minutes().expected + 3
    assert minutes(mode="passenger") == minutes().expected + 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mode": "bus"}, "`mode` must be one of"),
        ({"mode": "walk"}, "Give the `roads`"),
        ({"transit": "feed.zip"}, "`transit` applies only if `mode` is transit"),
        ({"mode": "bike", "depart": "08:00"}, "`depart` applies only"),
        ({"mode": "car", "walk_kmh": 5}, "`walk_kmh` applies only"),
        ({"mode": "walk", "max_rides": 2}, "`max_rides` applies only"),
        ({"mode": "transit", "depart": "08:00"}, "Give the timetable"),
        ({"mode": "transit", "transit": "feed.zip"}, "Say when"),
        ({"mode": "transit", "window_minutes": 0}, "at least 1"),
        ({"mode": "transit", "max_rides": 99}, "at most 8"),
        ({"mode": "walk", "walk_kmh": 0}, "between 1 and 10"),
        *(
            ({"mode": "transit", "transit": "feed.zip", "depart": depart}, "local date and time")
            for depart in (MONDAY, "01/02/2024 08:00", "25:00", 8, "8:00 pm", pd.NaT)
        ),
    ],
)
def test_an_option_is_used_or_refused(options, message):
    with pytest.raises(geomob.InputError, match=message):
        geomob.travel_times(points(), **options)


def test_the_command_takes_several_feeds(command):
    points(STOPS | {"A": 0.001}).rename_axis("id").to_file("zones.gpkg")
    feed("A 08:00, B 08:20", name="bus.zip"), feed("B 08:30, C 08:50", name="rail.zip")
    line = "travel-times zones.gpkg --mode transit --transit bus.zip --transit rail.zip -o t.csv"
    done = command(f"{line} --depart 7:59 --window-minutes 1")
    assert "Wednesday 2024-05-01" in done.text and "1.3 times the straight line" in done.text
    assert pd.read_csv("t.csv").set_index(["origin", "destination"])["minutes"]["A", "C"] == 51
    assert "--depart" in command(f"{line} --overwrite").text


def test_no_output_may_go_among_a_feeds_files(command):
    Path("feed").mkdir()
    for name, text in tables("A 08:00, B 08:20").items():
        Path(f"feed/{name}.txt").write_text(text)
    points().to_file("zones.gpkg")
    line = "travel-times zones.gpkg --mode transit --transit feed --depart 08:00 -o feed/t.csv"
    assert "is an input" in command(line).text
    for zones, given in ((points(), ["feed"]), (geomob.Region(points(), transit="feed"), None)):
        with pytest.raises(geomob.InputError, match="is an input"):
            geomob.simulate_to_files(zones, "daily", transit=given, output="feed/visits.csv")

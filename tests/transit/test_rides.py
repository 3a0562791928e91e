"""The daily model's trips by public transport."""

import pickle

import numba
import numpy as np
import pytest
from timetables import WEEK, feed, points, street, times

import geomob
from geomob.geo.sphere import KM_PER_DEGREE, unit_vectors
from geomob.transit import rides as riding
from geomob.transit import week
from geomob.transit.rides import NO_RIDES, has_feed

FREQUENCIES = "trip_id,start_time,end_time,headway_secs\n"
NOTHING = (np.inf, np.inf)


def ride(rides, a, b, weekday, minute):
    return riding.ride(rides, a, b, weekday, minute, 0)


def vectors(*km):
    return unit_vectors(np.array(km) / KM_PER_DEGREE, np.zeros(len(km)))


def timetable(transit):
    return geomob.Region(points(), transit=transit).inputs["transit"]


@pytest.fixture
def two_lines():
    every = FREQUENCIES + "t0,06:00:00,22:00:00,1200\nt1,06:30:00,22:00:00,3600"
    return timetable(feed("A 06:00, B 06:20", "B 06:30, C 07:00", frequencies=every))


def test_a_trip_has_its_walks_waits_and_changes(two_lines):
    rides = two_lines.rides(vectors(-0.45, 30, 100.9), range(7), None)
    assert has_feed(rides) and not has_feed(NO_RIDES)
    assert numba.typeof(rides) == numba.typeof(NO_RIDES)
    assert ride(rides, 0, 1, 0, 472.0) == pytest.approx((28, 30.585), abs=1e-3)  # The 08:00
    assert ride(rides, 0, 1, 0, 473.0)[0] == pytest.approx(47)  # It is 7.8 minutes to the stop.
    assert ride(rides, 0, 2, 4, 473.0) == pytest.approx((127 + 15.6, 101.755), abs=1e-3)


def test_nobody_rides_where_or_when_nothing_runs(two_lines):
    rides = two_lines.rides(np.r_[vectors(0, 30, 15, 0.1), np.zeros((1, 3))], range(7), None)
    assert ride(rides, 0, 1, 0, 1300.0)[0] == 20
    for a, b, weekday, minute in [
        (0, 1, 0, 1301),  # after the last bus
        (0, 1, 0, 180),
        (0, 1, 6, 600),
        (1, 0, 0, 600),  # against the line
        (0, 2, 0, 600),  # far from any stop
        (0, 3, 0, 600),  # by the same stop
        (4, 1, 0, 600),
    ]:
        assert ride(rides, a, b, weekday, float(minute)) == NOTHING
    assert ride(NO_RIDES, 0, 1, 0, 600.0) == NOTHING


def test_a_feed_for_one_day_a_month_gives_no_rides():
    dates = "service_id,date,exception_type\n" + "".join(f"1,20240{m}01,1\n" for m in range(1, 7))
    own = timetable(feed("A 08:00, B 08:20", calendar=None, calendar_dates=dates))
    assert ride(own.rides(vectors(0, 30), range(7), None), 0, 1, 0, 475.0) == NOTHING


def test_the_week_runs_on_from_sunday_night_into_monday():
    sundays = WEEK + "1,0,0,0,0,0,0,1,20240501,20240531"
    own = timetable(feed("A 24:30, B 24:50", "B 00:10, C 00:30", calendar=sundays))
    rides = own.rides(vectors(0, 30, 100), range(7), None)
    assert ride(rides, 0, 1, 0, 20.0)[0] == 30
    assert ride(rides, 0, 1, 6, 1430.0)[0] == 60
    assert ride(rides, 1, 2, 5, 1430.0)[0] == 40


def test_a_rare_bus_is_found_at_its_own_time_only():
    rides = timetable(feed("A 07:10, B 07:30", "A 12:10, B 12:40, C 13:00")).rides(
        vectors(0, 30), [2], None
    )
    found = [ride(rides, 0, 1, 2, minute)[0] for minute in (420.0, 600.0, 720.0)]
    assert found == [30, np.inf, 40]


def test_a_typical_day_is_no_holiday_and_no_remnant_of_the_timetable():
    own = feed(
        *["A 08:00, B 08:20"] * 4,
        trips="trip_id,service_id\nt0,1\nt1,1\nt2,2\nt3,3",
        calendar=WEEK + "1,1,1,1,1,1,1,0,20240501,20240531\n2,1,0,0,0,0,0,0,20240501,20991231",
        calendar_dates="service_id,date,exception_type\n1,20240501,2\n3,20240512,1",
    )
    assert timetable(own).record["transit_days"] == (
        "feed.zip: Mon 2024-05-06, Tue 2024-05-07, Wed 2024-05-08, Thu 2024-05-02, "
        "Fri 2024-05-03, Sat 2024-05-04, Sun none"
    )


def test_times_do_not_depend_on_what_else_is_asked_and_need_no_file(two_lines, workspace):
    (workspace / "feed.zip").unlink()
    twin = pickle.loads(pickle.dumps(two_lines))
    few = two_lines.rides(vectors(-0.3, 100.2), [3], None, 1)
    many = twin.rides(vectors(30, -0.3, 100.2, 7), range(7), None, 2)
    assert ride(few, 0, 1, 3, 500.5) == ride(many, 1, 2, 3, 500.5) != NOTHING
    assert twin.record == two_lines.record


def test_walks_follow_the_roads(two_lines):
    roads = geomob.Region(points({"A": 0, "B": 30}), roads=street(-1, 31)).inputs["roads"]
    rides = two_lines.rides(vectors(-0.45, 30.9), [0], roads)
    assert ride(rides, 0, 1, 0, 473.0) == pytest.approx((27 + 12, 31.35), abs=0.02)


def test_with_few_hubs_trips_are_near_the_exact_times_and_never_quicker(monkeypatch):
    monkeypatch.setattr(week, "_FEW_STOPS", 0)
    monkeypatch.setattr(week, "MOST_HUBS", 30)
    rng = np.random.default_rng(1)
    at = {f"s{number}.": 0.25 * number for number in range(80)}
    routes = [np.sort(rng.choice(80, 25, replace=False))[::way] for way in (1, -1) * 4]
    trips = [
        ", ".join(f"s{stop}. 6:{int(0.6 * abs(stop - route[0])):02}" for stop in route)
        for route in routes
    ]
    every = "".join(f"t{n},6:0{n}:00,20:00:00,{600 + 120 * n}\n" for n in range(len(trips)))
    own = feed(*trips, at=at, frequencies=FREQUENCIES + every)
    homes = {f"h{number}.": km for number, km in enumerate(rng.uniform(0, 20, 25))}
    rides = (
        geomob.Region(points(at), transit=own)
        .inputs["transit"]
        .rides(vectors(*homes.values()), [0], None)
    )
    assert len(rides.hubs) <= 30
    found = np.array([ride(rides, a, b, 0, 583.0)[0] for a in range(25) for b in range(25)])
    exact = times(own, "09:43", at=homes).to_numpy()
    assert (found >= exact - 0.05).all()
    assert np.median(found[exact > 20] / exact[exact > 20]) < 1.2

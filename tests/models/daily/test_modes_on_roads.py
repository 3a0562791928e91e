"""Modes on a network: two banks of a river, each a grid of streets."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import at_sea, districts, lines, trips_of

import geomob

pytestmark = pytest.mark.rough

BANKS = districts(20_000.0, W=(0, 0, 2, 2), E=(2.4, 0, 4.4, 2))
STEPS = np.arange(0, 2.01, 0.2).round(1)
STREETS = [
    path
    for west in (0, 2.4)
    for step in STEPS
    for path in ([(west + x, step) for x in STEPS], [(west + step, y) for y in STEPS])
]
CROSSINGS = {
    "bridge": ([(2, 1), (2.4, 1)], "residential"),
    "footbridge": ([(2, 0.8), (2.4, 0.8)], "footway"),
    "bypass": ([(2, 2), (2, 8), (2.4, 8), (2.4, 2)], "motorway"),
}
RUN = {"agents": 2000, "hours": 72, "seed": 1, "timezone": "UTC"}
NOON = pd.Timestamp("2025-01-07T12:00Z")


def roads_with(*names):
    paths, kinds = zip(*(CROSSINGS[name] for name in names), strict=True)
    return lines(
        *STREETS,
        *paths,
        highway=["residential"] * len(STREETS) + list(kinds),
        name=["street"] * len(STREETS) + list(names),
        maxspeed="30",
        oneway="no",
        capacity=10**6,
    )


def simulated(*names, zones=BANKS, closed=None, **options):
    scenario = closed and geomob.Scenario([geomob.Change(kind="close_roads", **closed)])
    return geomob.simulate(
        zones, "daily", roads=roads_with(*names), scenario=scenario, **RUN | options
    )


def crossings(visits):
    return trips_of(visits).query("origin != zone")


def assert_vehicles_come_home(visits):
    trips = trips_of(visits)
    is_out = (trips["activity"].shift() != "home") & (trips["user"].diff() == 0)
    before = trips["mode"].shift()
    has_vehicle = is_out & (before.isin(["car", "bike"]) | trips["mode"].isin(["car", "bike"]))
    assert has_vehicle.any()
    assert (trips["mode"] == before)[has_vehicle].all()


@pytest.fixture(scope="module")
def days():
    return simulated("bridge", "footbridge", "bypass")


def test_no_trip_is_quicker_or_shorter_than_its_network_allows(days):
    trips = trips_of(days)
    kmh = (60 * trips["route_km"] / trips["minutes"]).groupby(trips["mode"], observed=True).max()
    assert (kmh.to_numpy() <= np.array([4.5, 15, 30, 30, 30]) * 1.001).all()
    assert (trips["route_km"] >= trips["km"] - 1e-6).all()
    walks = trips.query("mode == 'walk' and minutes > 1.01")
    np.testing.assert_allclose(walks["minutes"], walks["route_km"] * 60 / 4.5, atol=0.02)
    assert_vehicles_come_home(days)


def test_a_zones_border_changes_no_time(days):
    trips = trips_of(days).query("mode == 'car' and 2 < route_km < 2.5")
    inside, across = trips["minutes"].groupby(trips["origin"] != trips["zone"]).mean()
    assert inside == pytest.approx(across, rel=0.05)


def test_nobody_walks_or_cycles_on_the_motorway():
    across = crossings(simulated("bypass"))
    assert set(across["mode"]) == {"car", "passenger", "transit"}
    assert across["route_km"].min() > 12.4


def test_walkers_take_the_footbridge_while_cars_go_round():
    by_mode = crossings(simulated("footbridge", "bypass")).groupby("mode", observed=True)[
        "route_km"
    ]
    assert by_mode.max()[["walk", "bike"]].max() < 7 < 12.4 < by_mode.min()["car"]


def test_a_single_polygon_is_routed_too():
    whole = districts(40_000.0, all=(0, 0, 4.4, 2))
    visits = simulated("bypass", zones=whole)
    is_east = visits["lon"] > at_sea((2.2, 0))[0, 0]
    crosses = (is_east != is_east.shift()) & (visits["user"].diff() == 0)
    assert visits.loc[crosses, "route_km"].min() > 12


def test_a_closed_bridge_moves_people_to_other_modes_and_only_those_who_cross(days):
    after = simulated("bridge", "footbridge", "bypass", closed={"where": "name = 'bridge'"})
    to_work = [crossings(own).query("activity == 'work'") for own in (days, after)]
    driven = [(own["mode"] == "car").mean() for own in to_work]
    assert driven[1] < driven[0] - 0.05
    assert crossings(after).query("mode == 'car'")["route_km"].min() > 12.4
    assert_vehicles_come_home(after)
    stay_west = days.groupby("user")["lon"].transform("max") < at_sea((1.7, 0))[0, 0]
    kept = days[stay_west]
    assert kept["user"].nunique() > 100
    pd.testing.assert_frame_equal(
        kept.reset_index(drop=True), after[after["user"].isin(kept["user"])].reset_index(drop=True)
    )


def test_a_bridge_may_be_closed_to_cars_alone():
    closed = {"where": "name = 'bridge'", "modes": ["car"]}
    across = crossings(simulated("bridge", closed=closed))
    assert set(across["mode"]) == {"walk", "bike"}
    assert crossings(simulated("bridge", closed={"where": "name = 'bridge'"})).empty


def test_nothing_differs_before_a_closure_and_no_car_is_left_behind():
    before = simulated("bridge", "footbridge")
    after = simulated("bridge", "footbridge", closed={"where": "name = 'bridge'", "start": NOON})
    early = [
        trips_of(own).query("left < @NOON").drop(columns="duration") for own in (before, after)
    ]
    pd.testing.assert_frame_equal(*(own.reset_index(drop=True) for own in early))
    assert set(crossings(after).query("left >= @NOON")["mode"]) == {"walk", "bike"}
    assert_vehicles_come_home(after)


def tram_over_the_river():
    """Weekdays, every five minutes from 06:00 to 20:00, between the middles of the banks."""
    (west, lat), (east, _) = at_sea((1, 1), (3.4, 1))
    files = {
        "agency": "agency_name,agency_url,agency_timezone\nTram,http://example.org,UTC\n",
        "stops": f"stop_id,stop_name,stop_lon,stop_lat\nw,w,{west},{lat}\ne,e,{east},{lat}\n",
        "routes": "route_id,route_type\nr,0\n",
        "trips": "route_id,service_id,trip_id\nr,s,out\nr,s,back\n",
        "stop_times": "trip_id,arrival_time,departure_time,stop_id,stop_sequence\n"
        "out,06:00:00,06:00:00,w,1\nout,06:04:00,06:04:00,e,2\n"
        "back,06:00:00,06:00:00,e,1\nback,06:04:00,06:04:00,w,2\n",
        "frequencies": "trip_id,start_time,end_time,headway_secs\n"
        "out,06:00:00,20:00:00,300\nback,06:00:00,20:00:00,300\n",
        "calendar": "service_id,monday,tuesday,wednesday,thursday,friday,saturday,sunday,"
        "start_date,end_date\ns,1,1,1,1,1,0,0,20250101,20251231\n",
    }
    Path("tram").mkdir()
    for name, text in files.items():
        Path("tram", f"{name}.txt").write_text(text)
    return "tram"


def test_nobody_rides_where_or_when_nothing_runs():
    visits = simulated("bridge", transit=tram_over_the_river(), hours=168)
    rides = trips_of(visits).query("mode == 'transit'")
    assert len(rides) > 100
    assert (rides["origin"] != rides["zone"]).all()
    assert rides["left"].dt.day_of_week.max() == 4
    assert rides["time"].dt.hour.min() >= 6 and rides["left"].dt.hour.max() < 20
    assert rides["minutes"].min() > 4
    assert visits.attrs["transit_times"] == "timetable"


def test_the_tram_runs_on_when_the_only_bridge_is_closed():
    closed = {"where": "name = 'bridge'"}
    across = crossings(simulated("bridge", transit=tram_over_the_river(), closed=closed))
    assert set(across["mode"]) == {"transit"}
    assert np.isfinite(across["minutes"]).all()

"""Each zone follows its own clock."""

import geopandas as gpd
import pandas as pd
import pytest
import shapely
from support import trips_of

import geomob
from geomob import Change, Scenario

pytestmark = pytest.mark.rough

CLOCKS = {"NY": "America/New_York", "LA": "America/Los_Angeles"}
CORNERS = {"NY": (-73.95, 40.65), "LA": (-118.3, 34.0)}
START, END = pd.Timestamp("2025-01-07T10:00"), pd.Timestamp("2025-01-07T16:00")
# Each city has a west and an east, which one road joins.
ZONES = gpd.GeoDataFrame(
    {"relevance": [3e4, 3e4, 2e4, 2e4]},
    geometry=[
        shapely.box(x + east, y, x + east + 0.02, y + 0.02)
        for x, y in CORNERS.values()
        for east in (0, 0.02)
    ],
    index=["NY west", "NY east", "LA west", "LA east"],
    crs=4326,
)
EAST = ["NY east", "LA east"]
ROADS = gpd.GeoDataFrame(
    {"speed": [30, 30]},
    geometry=[
        shapely.LineString([(x + 0.01, y + 0.01), (x + 0.03, y + 0.01)])
        for x, y in CORNERS.values()
    ],
    crs=4326,
)


def run(*changes, **options):
    return geomob.simulate(
        ZONES, "daily", agents=3000, hours=48, seed=1, scenario=Scenario(changes), **options
    )


def assert_stop_by_their_own_clock(trips, city):
    left = trips.loc[trips["zone"].str.startswith(city), "left"]
    left, near = left.dt.tz_convert(CLOCKS[city]).dt.tz_localize(None), pd.Timedelta(hours=1)
    assert not left.between(START, END, "left").any()
    assert left.between(START - near, START).any() and left.between(END, END + near).any()


@pytest.mark.parametrize(
    ("keys", "barred"),
    [
        ({"kind": "stay_home"}, "activity != 'home'"),
        ({"kind": "limit", "max_km": 0}, "activity != 'home'"),
        ({"kind": "close", "zones": EAST}, "activity != 'home' and origin != zone"),
        (
            {"kind": "attract", "zones": EAST, "factor": 0},
            f"activity == 'other' and zone == {EAST}",
        ),
    ],
)
def test_a_change_holds_by_each_zones_clock(keys, barred):
    trips = trips_of(run(Change(start=START, end=END, **keys))).query(barred)
    for city in CLOCKS:
        assert_stop_by_their_own_clock(trips, city)


def test_a_road_shuts_by_the_clock_where_it_lies():
    shut = Change(kind="close_roads", where="speed > 0", start=START, end=END)
    trips = trips_of(run(shut, roads=ROADS)).query("origin != zone")
    for city in CLOCKS:
        assert_stop_by_their_own_clock(trips, city)


def test_a_time_with_an_offset_is_one_instant_everywhere():
    start = pd.Timestamp("2025-01-07T20:00Z")
    trips = trips_of(run(Change(kind="stay_home", start=start))).query("activity != 'home'")
    last = trips.groupby("home", observed=True)["left"].max()
    assert last.between(start - pd.Timedelta(minutes=30), start).all()


def test_the_runs_last_midnight_may_be_named_on_any_clock():
    """In Los Angeles it comes three hours after the run's end."""
    lockdown = {"kind": "stay_home", "zones": ["LA west"]}
    pd.testing.assert_frame_equal(
        run(Change(**lockdown, end="2025-01-08")), run(Change(**lockdown))
    )
    with pytest.raises(geomob.InputError, match=r"not inside the run.* to 2025-01-07 21:00"):
        run(Change(**lockdown, start="2025-01-07T22:00"))


def test_nobody_crosses_a_continent_because_the_shops_are_shut():
    trips = trips_of(run(Change(kind="attract", zones=["NY west", "NY east"], factor=0)))
    assert set(trips.query("activity == 'other'")["home"]) == {"LA west", "LA east"}

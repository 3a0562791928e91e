"""Vehicles on hand-made roads."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from support import at_sea, districts, lines, saved, trips_of

import geomob

BANKS = districts(30_000.0, A=(0, 0, 2, 2), B=(8, 0, 10, 2))
MAIN, BYPASS = [(1, 1), (9, 1)], [(1, 1), (1, 2), (9, 2), (9, 1)]
RUN = {"agents": 2000, "hours": 48, "seed": 1, "timezone": "UTC"}
NONE = pd.DataFrame()


def commuters(people, leaving=(8, 17)):
    """One agent for so many drivers, who go from A to B and back on a Monday."""
    (west, lat), (east, _) = at_sea((1, 1), (9, 1))
    out, back = leaving
    return pd.DataFrame(
        {
            "user": 0,
            "time": pd.Timestamp("2025-01-06", tz="UTC")
            + pd.to_timedelta([0, out + 0.5, back + 0.5], "h"),
            "duration": pd.to_timedelta([out, back - out - 0.5, 23.5 - back], "h"),
            "location": [0, 1, 0],
            "lon": [west, east, west],
            "lat": lat,
            "represents": float(people),
            "mode": [None, "car", "car"],
        }
    )


def many_commuters(people):
    return pd.concat(
        [commuters(people / 100).assign(user=own) for own in range(100)], ignore_index=True
    )


def eastward(roads):
    return roads[[line.coords[0][0] < line.coords[-1][0] for line in roads.geometry]]


def region_with(roads, **inputs):
    return geomob.Region(BANKS, roads=roads, timezone="UTC", **{"gateways": NONE} | inputs)


def test_each_direction_has_its_own_peak_and_its_speed_by_the_curve():
    region = region_with(lines(MAIN, speed=60, capacity=1000))
    roads = geomob.road_traffic(many_commuters(2000), region)
    (east,) = eastward(roads).to_dict("records")
    assert list(roads["vehicles_per_day"]) == [2000, 2000]
    assert (east["am_vehicles_per_hour"], east["pm_vehicles_per_hour"]) == (1000, 0)
    assert east["am_capacity_share"] == 1
    assert (east["am_kmh"], east["pm_kmh"]) == pytest.approx((60 / 1.71, 60), abs=1e-3)
    assert east["hours_lost_per_day"] == pytest.approx(2000 * 8 * 0.71 / 60, rel=1e-3)


def test_a_full_road_spills_until_both_routes_take_as_long():
    region = region_with(lines(MAIN, BYPASS, speed=60, capacity=1000))
    east = eastward(geomob.road_traffic(many_commuters(3000), region))
    assert east["vehicles_per_day"].sum() == pytest.approx(3000)
    assert east["vehicles_per_day"].min() > 500
    assert np.ptp(east["km"] / east["am_kmh"]) < 1e-3


def test_only_drivers_on_working_days_count():
    region, days = region_with(lines(MAIN, speed=60)), commuters(10)
    rode = days.assign(user=1, mode=[None, "passenger", "passenger"])
    on_sunday = days.assign(user=2, time=days["time"] - pd.Timedelta(days=1))
    roads = geomob.road_traffic(pd.concat([days, rode, on_sunday], ignore_index=True), region)
    assert list(roads["vehicles_per_day"]) == [10, 10]


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({}, [1100, 1100]),
        ({"lanes": 4}, [2200, 2200]),
        ({"lanes": 4, "oneway": "yes"}, [4400]),
        ({"lanes": 1}, [1100, 1100]),
        ({"lanes": "3", "lanes:forward": 2}, [2200, 1100]),
        ({"lanes": 4, "lanes:bus": 2}, [1100, 1100]),
        ({"lanes": 4, "capacity": 700}, [700, 700]),
        ({"lanes": 4, "maxspeed:forward": 50, "maxspeed:backward": 70}, [2200, 2200]),
    ],
)
def test_capacity_is_given_or_follows_class_and_lanes(columns, expected):
    main = lines(MAIN, highway="primary", name="main", **columns)
    roads = pd.concat([main, lines(BYPASS, highway="residential", name="other")], ignore_index=True)
    found = geomob.road_traffic(commuters(1), region_with(roads)).query("name == 'main'")
    assert list(found["capacity_per_hour"]) == expected


def gateways(**columns):
    lon, lat = at_sea((-3, 1), (13, 1)).T
    return pd.DataFrame({"lon": lon, "lat": lat, **columns})


THROUGH_ROAD = lines([(-3, 1), (1, 1)], MAIN, [(9, 1), (13, 1)], highway="primary", name=[*"wme"])


def test_gateways_carry_their_vehicles_half_each_way():
    given = gateways(vehicles=[10_000, 6000], through=[4000, 4000])
    roads = geomob.road_traffic(commuters(0.001), region_with(THROUGH_ROAD, gateways=given))
    by_name = roads.groupby("name")["vehicles_per_day"]
    assert by_name.min()[["w", "e"]].tolist() == by_name.max()[["w", "e"]].tolist() == [5000, 3000]
    assert 2000 < by_name.min()["m"] < 2000 + 3000 + 1000


def test_a_file_of_gateways_is_its_frame():
    given = gateways(vehicles=[10_000, 6000])
    text = given.rename(columns=str.upper).to_csv(index=False, sep=";", decimal=",")
    found = region_with(THROUGH_ROAD, gateways=saved(text, "gateways.csv")).gateways
    pd.testing.assert_frame_equal(found, region_with(THROUGH_ROAD, gateways=given).gateways)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (gateways(trucks=1), "no column 'vehicles'"),
        (gateways(vehicles=[100, -1]), "at least 0"),
        (gateways(vehicles=100, through=200), "from 0 to all"),
        (gateways(vehicles=100, through=0.3), "not a share"),
        (gateways(vehicles=100).assign(lat=1.0), "Row 1 of the `gateways` is 110"),
    ],
)
def test_bad_gateways_are_refused(given, message):
    with pytest.raises(geomob.InputError, match=message):
        geomob.road_traffic(commuters(1), region_with(THROUGH_ROAD, gateways=given))


def test_gateways_are_found_where_main_roads_leave_and_not_on_a_loop_or_a_lane():
    others = lines(
        [(1, 1), (1, 7), (9, 7), (9, 1)], [(1, 1), (1, -4)], highway=["primary", "residential"]
    )
    found = geomob.Region(BANKS, roads=pd.concat([THROUGH_ROAD, others])).gateways
    np.testing.assert_allclose(
        found.sort_values("lon")[["lon", "lat"]], at_sea((-3, 1), (13, 1)), atol=1e-6
    )
    assert list(found["vehicles"]) == [8000, 8000]


def town_grid(size):
    steps = np.linspace(0, 4, size)
    return lines(
        *([(x, y) for x in steps] for y in steps),
        *([(x, y) for y in steps] for x in steps),
        speed=40,
    )


@pytest.mark.parametrize("size", [11, 41])
def test_trips_inside_one_zone_load_as_many_km_as_they_drive(size):
    region = geomob.Region(districts(all=(0, 0, 4, 4)), roads=town_grid(size))
    visits = geomob.simulate(region, "daily", **RUN)
    driven, roads = trips_of(visits).query("mode == 'car'"), geomob.road_traffic(visits, region)
    km = driven["route_km"] @ driven["represents"] / 2
    assert roads["vehicles_per_day"] @ roads["km"] == pytest.approx(km, rel=0.1)


NARROW = lines(MAIN, speed=60, capacity=150)


def test_residents_meet_the_peaks_queues_however_many_agents_there_are():
    few, many = (
        geomob.simulate(region_with(NARROW), "daily", **RUN | {"agents": n}) for n in (1000, 4000)
    )
    columns = ["user", "time", "location", "mode"]
    pd.testing.assert_frame_equal(few[columns], many.query("user < 1000")[columns])
    across = trips_of(many).query("mode == 'car' and origin != zone")
    by_hour = across["minutes"].groupby(across["left"].dt.hour).median()
    assert by_hour[[7, 8, 16, 17]].min() > 1.3 * by_hour[[20, 21, 22]].max()


def test_a_runs_map_has_the_traffic_of_its_visits():
    region = geomob.Region(BANKS, roads=THROUGH_ROAD, timezone="UTC")
    written = geomob.simulate_to_files(region, "daily", output="m.gpkg", **RUN)
    drawn = gpd.read_file("m.gpkg", layer="roads").set_index(["from_node", "to_node"]).sort_index()
    roads = geomob.road_traffic(geomob.simulate(region, "daily", **RUN), region)
    expected = roads.set_index(["from_node", "to_node"])["vehicles_per_day"].sort_index()
    np.testing.assert_allclose(drawn["vehicles_per_day"], expected)
    assert "through 2 gateways from outside, and are assumed" in str(written)
    assert len(gpd.read_file("m.gpkg", layer="gateways")) == 2


def test_visits_under_a_closure_need_their_scenario():
    region = region_with(lines(MAIN, BYPASS, speed=60, name=["main", "bypass"]))
    scenario = geomob.Scenario([geomob.Change(kind="close_roads", where="name = 'main'")])
    visits = geomob.simulate(region, "daily", scenario=scenario, **RUN)
    with pytest.raises(geomob.InputError, match="Give their `scenario`"):
        geomob.road_traffic(visits, region)
    by_name = (
        geomob.road_traffic(visits, region, scenario=scenario)
        .groupby("name")["vehicles_per_day"]
        .sum()
    )
    assert by_name["main"] == 0 < by_name["bypass"]


def test_a_what_if_gives_the_km_and_the_hours_that_a_closure_costs():
    roads = lines(MAIN, BYPASS, speed=60, name=["main", "bypass"], capacity=[2000, 300])
    scenario = geomob.Scenario([geomob.Change(kind="close_roads", where="name = 'main'")])
    region = region_with(
        roads,
        commuting=pd.DataFrame({"origin": ["A", "B"], "destination": ["B", "A"], "flow": 10_000}),
    )
    result = geomob.what_if(region, "daily", scenario, **RUN)
    lost, by_name = result.totals.loc["hours_lost_per_day"], result.roads.set_index("name")
    assert lost["clear"] and lost["scenario"] > 2 * lost["baseline"]
    assert result.totals.at["vehicle_km_per_day", "baseline"] == pytest.approx(
        by_name["trips_per_day_baseline"] @ by_name["km"]
    )
    assert by_name.at["bypass", "am_kmh_scenario"] < by_name.at["bypass", "am_kmh_baseline"]
    assert by_name["trips_per_day_clear"].all()
    assert "Hours lost in traffic a day: up by" in " ".join(geomob.headlines(result))


def test_a_car_that_is_given_a_time_meets_its_congestion():
    region = region_with(NARROW.assign(capacity=1500))
    empty, night, peak, sunday = (
        geomob.travel_times(region, mode="car", depart=own)["minutes"][1]
        for own in (None, "02:00", "08:00", "2025-01-05 08:00")
    )
    assert empty == night == pytest.approx(8 + 3, abs=0.01)
    assert empty < sunday < peak


def test_two_hours_of_a_monday_do_not_stand_for_a_weekend():
    region = region_with(THROUGH_ROAD, gateways=gateways(vehicles=10_000))
    run = RUN | {"start_time": "2025-01-11", "hours": 50}
    roads = geomob.road_traffic(geomob.simulate(region, "daily", **run), region)
    assert roads.query("name == 'w'")["vehicles_per_day"].sum() == pytest.approx(10_000)


def test_a_peak_that_the_run_lacks_is_blank(caplog):
    region = region_with(THROUGH_ROAD)
    roads = geomob.road_traffic(geomob.simulate(region, "daily", **RUN | {"hours": 12}), region)
    assert roads["pm_kmh"].isna().all() and roads["am_kmh"].notna().all()
    assert "no whole day" in caplog.text


def test_a_what_if_tells_of_a_gateway_that_is_cut_off_and_a_night_has_little_traffic():
    region = region_with(THROUGH_ROAD, gateways=gateways(vehicles=10_000, through=0))
    whole, night = (
        geomob.what_if(
            region,
            "daily",
            geomob.Scenario([geomob.Change(kind="close_roads", where="name = 'w'", **times)]),
            **RUN,
        )
        for times in ({}, {"start": "2025-01-07T01:00", "end": "2025-01-07T04:00"})
    )
    assert "leave 10,000 vehicles a day with no route" in " ".join(geomob.headlines(whole))
    by_day, by_night = (
        own.roads.query("closed")["trips_per_day_baseline"].sum() for own in (whole, night)
    )
    assert by_night < by_day / 4


def test_a_stray_piece_of_a_main_road_is_no_gateway():
    stray = lines([(9.5, 1.9), (9.5, 7)], highway="motorway", name="stray", oneway="no")
    region = geomob.Region(BANKS, roads=pd.concat([THROUGH_ROAD, stray]), timezone="UTC")
    assert len(region.gateways) == 2
    assert geomob.road_traffic(commuters(1), region)["vehicles_per_day"].max() > 0

import logging
from itertools import pairwise

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from support import at_sea, districts, lines, saved, towns, trips_of

import geomob
from geomob import Change, Scenario
from geomob.simulation.door_to_door import door_to_door

pytestmark = pytest.mark.rough

BANKS = districts(A=(0, 0, 2, 2), B=(3, 0, 5, 2))
DETOUR = [(1, 0), (1, 7), (4, 7), (4, 0)]
ROADS = lines(DETOUR, speed=60, name=["detour"])
ENDS = towns(A=(1, 1), B=(4, 1))
NOON = pd.Timestamp("2025-01-07T12:00Z")
RUN = {"agents": 1500, "hours": 72, "seed": 1, "timezone": "UTC"}
PARKING = 3


def drawn(*paths, name="new.gpkg", crs=4326, **columns):
    lines(*paths, **columns).to_crs(crs).to_file(name)
    return name


def bridge(**keys):
    return Change(kind="new_roads", lines=drawn([(1.02, 1), (3.98, 1)]), **{"kmh": 60} | keys)


def visits(*changes, roads=ROADS):
    return geomob.simulate(BANKS, "daily", roads=roads, scenario=Scenario(changes), **RUN)


def both_ways(*changes, mode="car", roads=ROADS, places=ENDS):
    """The minutes from A to B and back."""
    options = {"mode": mode, "walk_kmh": 5.0, "depart": None}
    minutes = door_to_door(geomob.Region(places, roads=roads), options, changes=changes)[0]
    return pytest.approx([minutes[0, 1], minutes[1, 0]], abs=0.01)


def test_a_bridge_takes_its_length_and_its_ties_at_its_speed():
    assert both_ways() == [15 + PARKING] * 2
    assert both_ways(bridge()) == [3 + PARKING] * 2
    assert both_ways(bridge(kmh=30)) == [6 + PARKING] * 2
    assert both_ways(bridge(), mode="walk") == [36, 36]


def test_a_path_is_not_for_cars_nor_a_motor_road_for_walkers():
    path = bridge(kmh=None, modes=["walk", "bike"])
    assert both_ways(path) == both_ways().expected
    assert both_ways(path, mode="walk") == [36, 36]
    assert both_ways(bridge(modes="car"), mode="walk") == [180, 180]


def test_the_lines_own_columns_and_crs_count():
    file = drawn([(1.02, 1), (3.98, 1)], crs=3857, speed=[30], oneway=["yes"])
    assert both_ways(Change(kind="new_roads", lines=file)) == [6 + PARKING, 15 + PARKING]
    assert both_ways(Change(kind="new_roads", lines=file, kmh=60)) == [3 + PARKING, 15 + PARKING]


@pytest.mark.parametrize("gap", [0, 0.03])
def test_new_lines_join_each_other(gap):
    file = drawn([(1, 1), (2.5, 1)], [(4, 1), (2.5 + gap, 1)])
    assert both_ways(Change(kind="new_roads", lines=file, kmh=60)) == [3 + PARKING] * 2


def test_a_line_passes_over_what_it_crosses():
    file = drawn([(1, 1), (4.5, 1), (4.5, 2), (4, 2)])
    assert both_ways(Change(kind="new_roads", lines=file, kmh=60)) == [6 + PARKING] * 2


def test_an_end_joins_both_carriageways():
    up, down = [(1, -3), (1, 7), (4, 7)], [(4, 7), (0.96, 7.04), (0.96, -3), (1, -3)]
    roads = lines(up, down, [(4, 7), (4, 0)], speed=60, oneway=["yes", "yes", "no"])
    new = Change(kind="new_roads", lines=drawn([(1.01, 1), (4, 1)]), kmh=60)
    south = towns(A=(1, -3), B=(4, 1))
    assert both_ways(new, roads=roads, places=south) == [7 + PARKING, 7.08 + PARKING]


def test_a_line_that_joins_nothing_is_refused_with_the_distance():
    far = Change(kind="new_roads", lines=drawn([(1.34, 3), (3.5, 3)], name="far.gpkg"), kmh=50)
    with pytest.raises(geomob.InputError, match=r"Change 2.*joins no road.*340 m from the nearest"):
        visits(bridge(), far)


def test_a_dead_end_is_named(caplog):
    stub = Change(kind="new_roads", lines=drawn([(1, 1), (3.8, 1)]), kmh=50)
    with caplog.at_level(logging.WARNING, "geomob"):
        assert both_ways(stub) == [15 + PARKING] * 2
    assert "dead end" in caplog.text and "200 m" in caplog.text


def test_nothing_differs_before_a_road_opens_nor_for_those_who_never_use_it():
    wide = ROADS.assign(capacity=1e6)  # Other queues would touch everybody who drives.
    before, after = visits(roads=wide), visits(bridge(start=NOON), roads=wide)
    trips = [trips_of(own).drop(columns="duration") for own in (before, after)]
    assert_frame_equal(*(own[own["left"] < NOON].reset_index(drop=True) for own in trips))
    crossing = pd.concat(trips).query("origin != zone")["user"]
    stayers = [own[~own["user"].isin(crossing)].reset_index(drop=True) for own in (before, after)]
    assert stayers[0]["user"].nunique() > 100
    assert_frame_equal(*stayers)
    driven = trips[1].query("origin != zone and mode == 'car'")
    is_open = driven["left"] >= NOON
    assert driven["route_km"][~is_open].min() > 13 and driven["route_km"][is_open].min() < 5


def test_the_maps_show_the_new_road_its_traffic_and_its_joins():
    scenario = Scenario([bridge(lanes=4)])
    result = geomob.what_if(BANKS, "daily", scenario, roads=ROADS, **RUN)
    cars = trips_of(visits(bridge(lanes=4))).query("origin != zone and mode == 'car'")
    new = result.roads.query("is_new and km > 1").iloc[0]
    assert new["trips_per_day_baseline"] == 0 and new["trips_per_day_clear"] and not new["closed"]
    assert new["trips_per_day_scenario"] == pytest.approx(cars["represents"].sum() / 3, 0.02)
    assert result.roads.query("name == 'detour'")["trips_per_day_scenario"].min() == 0
    geomob.write_what_if("w.gpkg", result)
    geomob.simulate_to_files(BANKS, "daily", roads=ROADS, scenario=scenario, output="s.gpkg", **RUN)
    for file in ("w.gpkg", "s.gpkg"):
        joins = gpd.read_file(file, layer="joins")
        assert joins.get_coordinates().to_numpy() == pytest.approx(at_sea((1, 1), (4, 1)), abs=1e-6)
        assert joins["label"].tolist() == ["Joins detour, 20 m from the line's end"] * 2
    roads = gpd.read_file("s.gpkg", layer="roads").query("is_new and km > 1")
    assert roads["capacity_per_hour"].tolist() == [2 * 1100] * 2


def test_a_new_bridge_replaces_a_closed_road():
    closed = Change(kind="close_roads", where="name = 'north'")
    roads = lines(*pairwise(DETOUR), speed=60, name=["w", "north", "e"])
    assert trips_of(visits(closed, roads=roads)).query("origin != zone").empty
    assert len(trips_of(visits(closed, bridge(), roads=roads)).query("origin != zone")) > 500


def test_a_changed_speed_scales_the_time():
    slow = Change(kind="change_roads", where="name = 'detour'", kmh=30)
    assert both_ways(slow) == [30 + PARKING] * 2
    assert both_ways(slow, mode="walk") == [180, 180]
    slower = Change(kind="change_roads", where="speed > 0", kmh=20)
    assert both_ways(slow, slower) == both_ways(slower, slow).expected == [45 + PARKING] * 2


def test_where_speeds_follow_limits_a_new_limit_is_like_an_edited_one():
    def limited(kmh):
        return lines(DETOUR, highway=["primary"], maxspeed=[kmh])

    change = Change(kind="change_roads", where="maxspeed = 70", kmh=30)
    assert both_ways(change, roads=limited(70)) == both_ways(roads=limited(30)).expected


def test_lanes_scale_the_capacity_and_so_the_queues():
    roads = ROADS.assign(lanes=4, capacity=200)
    region = geomob.Region(BANKS, roads=roads, timezone="UTC")
    narrow = Scenario([Change(kind="change_roads", where="lanes = 4", lanes=2)])
    days = [geomob.simulate(region, "daily", scenario=own, **RUN) for own in (None, narrow)]
    traffic = geomob.road_traffic(days[1], region, scenario=narrow)
    assert traffic["capacity_per_hour"].unique().tolist() == [100]
    was, now = (trips_of(own).query("mode == 'car' and origin != zone") for own in days)
    assert now["minutes"].mean() > 1.1 * was["minutes"].mean()
    with pytest.raises(geomob.InputError, match="Give their `scenario`"):
        geomob.road_traffic(days[1], region)


@pytest.mark.thorough
def test_a_lockdown_shortens_the_queues_of_those_who_still_go():
    roads = ROADS.assign(capacity=200)
    lockdown = Change(kind="stay_home", zones="A", start=NOON)
    was, now = (
        trips_of(visits(*own, roads=roads)).query(
            "home == 'B' and mode == 'car' and origin != zone"
        )
        for own in ([], [lockdown])
    )
    assert (
        was[was["left"] < NOON]["minutes"].tolist() == now[now["left"] < NOON]["minutes"].tolist()
    )
    assert now[now["left"] > NOON]["minutes"].mean() < 0.95 * was["minutes"].mean()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"kind": "new_roads"}, "Give the new roads as `lines`"),
        ({"kind": "new_roads", "lines": "new.gpkg"}, "Give its 'kmh', the speed of cars"),
        ({"kind": "new_roads", "lines": "new.gpkg", "zones": "A"}, "`zones` does not apply"),
        ({"kind": "new_roads", "lines": "new.gpkg", "modes": "walk", "kmh": 5}, "those of cars"),
        ({"kind": "new_roads", "lines": "dots.gpkg", "kmh": 50}, "has no lines"),
        ({"kind": "change_roads", "where": "speed > 0"}, "new `kmh` or `lanes`"),
        ({"kind": "change_roads", "kmh": 30}, "Pick the roads"),
        ({"kind": "change_roads", "zones": "A", "kmh": 0}, "kmh"),
    ],
)
def test_refusals(keys, message):
    drawn([(1, 1), (4, 1)])
    ENDS.to_file("dots.gpkg")
    with pytest.raises(geomob.InputError, match=message):
        visits(Change(**keys))


def test_a_scenario_file_finds_its_lines_and_records_them():
    file = saved('[[change]]\nkind = "new_roads"\nlines = "b.geojson"\nkmh = 60\n', "plans/p.toml")
    hashes = set()
    for north in (1, 1.5):
        drawn([(1, 1), (4, north)], name="plans/b.geojson")
        found = geomob.simulate(BANKS, "daily", roads=ROADS, scenario=file, agents=5, hours=1)
        hashes.add(found.attrs["scenario_sha256"])
    assert len(hashes) == 2 and np.isin(found["zone"], ["A", "B"]).all()


def errands_across(found):
    errands = trips_of(found).query("activity == 'other'")
    return (errands["zone"] != errands["home"]).mean()


@pytest.mark.parametrize("roads", [ROADS, lines([(1, 0), (1, 2)], [(4, 0), (4, 2)], speed=60)])
def test_a_bridge_draws_as_many_errands_across_as_if_it_had_always_been_there(roads):
    always = pd.concat([roads, lines([(1, 1), (4, 1)], speed=60)])
    expected, was = (errands_across(visits(roads=own)) for own in (always, roads))
    assert expected > 3 * was
    assert errands_across(visits(bridge(), roads=roads)) == pytest.approx(expected, 0.25)


def test_a_what_if_says_who_saves_time():
    faster = Change(kind="change_roads", where="name = 'detour'", kmh=61)
    result = geomob.what_if(BANKS, "daily", Scenario([faster]), roads=ROADS, **RUN)
    was, now = (
        trips_of(own).groupby(["home", "user"], observed=True)["minutes"].sum() / 3
        for own in (visits(), visits(faster))
    )
    each, homes = 20_000 / 1500, visits().groupby("user")["zone"].first().value_counts()
    found = result.totals["difference"]
    assert found["people_travelling_more"] == pytest.approx(
        each * (now - was >= 1).sum(), abs=2 * each
    )
    assert found["people_travelling_less"] == pytest.approx(
        each * (was - now >= 1).sum(), abs=2 * each
    )
    mean = now.groupby("home", observed=True).sum() / homes
    assert result.zones["minutes_per_resident_scenario"].tolist() == pytest.approx(
        mean[["A", "B"]].tolist()
    )


def test_a_change_names_a_layer_of_a_file_that_has_several():
    lines([(1, 1), (4, 1)]).to_file("plans.gpkg", layer="south")
    lines([(1, 4), (4, 4)]).to_file("plans.gpkg", layer="north")
    keys = {"kind": "new_roads", "lines": "plans.gpkg", "kmh": 60}
    assert both_ways(Change(**keys, layer="north")) == [9 + PARKING] * 2
    with pytest.raises(geomob.InputError, match="'layer'"):
        both_ways(Change(**keys))
    with pytest.raises(geomob.InputError, match="names none"):
        Change(kind="close_roads", zones="A", layer="north")


@pytest.mark.parametrize("columns", [{"type": ["footway"]}, {"highway": ["proposed"]}])
def test_a_stray_column_does_not_overrule_the_speed(columns):
    file = drawn([(1, 1), (4, 1)], **columns)
    assert both_ways(Change(kind="new_roads", lines=file, kmh=60)) == [3 + PARKING] * 2


def test_a_limit_does_not_speed_up_a_slow_street_that_had_none():
    roads = lines(DETOUR, highway=["living_street"], maxspeed=[None])
    change = Change(kind="change_roads", where="highway = 'living_street'", kmh=30)
    assert both_ways(change, roads=roads) == both_ways(roads=roads).expected


def test_a_what_if_counts_who_takes_a_new_path_and_names_a_dead_end():
    file = drawn([(1, 1), (4, 1)], [(1, 5), (2, 5)])
    path = Change(kind="new_roads", lines=file, modes=["walk", "bike"])
    result = geomob.what_if(BANKS, "daily", Scenario([path]), roads=ROADS, **RUN)
    across = trips_of(visits(path)).query("origin != zone and mode in ('walk', 'bike')")
    found = result.totals.loc["new_path_trips_per_day", "difference"]
    assert found == pytest.approx(across["represents"].sum() / 3) and found > 0
    assert sorted(set(result.built["what"])) == ["dead end", "join", "path"]
    assert "1 dead end" in " ".join(geomob.headlines(result))

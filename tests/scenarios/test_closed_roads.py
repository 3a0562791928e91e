import geopandas as gpd
import pandas as pd
import pytest
from support import at_sea, districts, lines, saved, times_table, trips_of

import geomob
from geomob.roads.works import states

pytestmark = pytest.mark.rough

BANKS = districts(A=(0, 0, 2, 2), B=(3, 0, 5, 2))
BRIDGE, DETOUR = [(1, 1), (4, 1)], [(1, 1), (1, 7), (4, 7), (4, 1)]
ROADS = lines(BRIDGE, DETOUR, speed=60, name=["bridge", "detour"])
NOON, NIGHT = pd.Timestamp("2025-01-07T12:00Z"), pd.Timestamp("2025-01-08T22:00Z")
RUN = {"agents": 2000, "hours": 96, "seed": 1, "timezone": "UTC"}


def closing(**keys):
    return geomob.Scenario([geomob.Change(kind="close_roads", **keys)])


def visits(scenario=None, roads=ROADS):
    return geomob.simulate(BANKS, "daily", roads=roads, scenario=scenario, **RUN)


def crossings(scenario=None, roads=ROADS):
    return trips_of(visits(scenario, roads)).query("origin != zone")


def km_round(found):
    """How much longer than a straight line each drive is."""
    return (found["route_km"] - found["km"])[found["mode"] == "car"]


def test_a_detour_takes_longer_and_deters_errands_but_not_work():
    before, after = crossings(), crossings(closing(where="name = 'bridge'"))
    assert km_round(before).median() < 2 and km_round(after).min() > 8
    driven = after.query("mode == 'car'")
    assert (driven["minutes"] > driven["route_km"] + 3).all()
    at_work = [
        set(visits(own).query("activity == 'work'")[["user", "location"]].itertuples(index=False))
        for own in (None, closing(where="name = 'bridge'"))
    ]
    assert at_work[0] == at_work[1]
    errands = [len(own.query("activity == 'other' and zone != home")) for own in (before, after)]
    assert 0 < errands[1] < errands[0] / 10


def test_closing_an_unused_road_changes_nothing():
    pd.testing.assert_frame_equal(visits(closing(where="name = 'detour'")), visits())


def test_closing_the_only_ferry_stops_all_crossings():
    assert crossings(closing(where="name = 'bridge'"), ROADS[:1]).empty


def test_the_stranded_wait_and_then_go_home():
    scenario = closing(where="name = 'bridge'", start=NOON, end=NIGHT)
    before, after = crossings(roads=ROADS[:1]), crossings(scenario, ROADS[:1])
    pd.testing.assert_frame_equal(
        *(
            own[own["left"] < NOON].drop(columns="duration").reset_index(drop=True)
            for own in (before, after)
        )
    )
    assert not after["left"].between(NOON, NIGHT).any()
    stranded = after[after["left"] < NOON].groupby("user").last().query("zone != home").index
    back = after[after["left"] > NIGHT].groupby("user").first().reindex(stranded)
    assert len(stranded) > 50
    assert (back["left"] < NIGHT + pd.Timedelta(minutes=30)).mean() > 0.9


def test_an_area_is_found_beside_its_scenario():
    file = saved('[[change]]\nkind = "close_roads"\narea = "flood.gpkg"\n', "plans/flood.toml")
    districts(flood=(2.2, 0, 2.8, 2)).to_file("plans/flood.gpkg")
    found = crossings(geomob.load_scenario(file))
    assert km_round(found).min() > 8
    assert '"area": "flood.gpkg"' in found.attrs["scenario"]


def test_a_closed_street_is_left_by_its_nearer_end():
    roads = lines([(1, 1), (1.5, 1)], [(1.5, 1), (4, 1)], speed=60, name=["street", "main"])
    found = crossings(closing(where="name = 'street'"), roads)
    in_the_west = found.query("zone == 'A'")["lon"]
    assert in_the_west.min() == pytest.approx(at_sea((1.25, 1))[0, 0], abs=1e-3)


def test_the_map_has_each_trip_on_the_road_that_it_took():
    scenario = closing(where="name = 'bridge'", start=NOON)
    geomob.simulate_to_files(BANKS, "daily", output="m.gpkg", roads=ROADS, scenario=scenario, **RUN)
    found = crossings(scenario).query("mode == 'car'")
    roads = gpd.read_file("m.gpkg", layer="roads").groupby("name")["vehicles_per_day"].sum()
    a_day = found.groupby(found["left"] >= NOON)["represents"].sum() / 4
    assert roads[["bridge", "detour"]].tolist() == pytest.approx(a_day.tolist())
    with pytest.raises(geomob.InputError, match="some roads closed"):
        geomob.export("other.gpkg", visits(scenario), BANKS, roads=ROADS)


def test_a_what_if_gives_the_change_on_each_road():
    scenario = closing(where="name = 'bridge'")
    result = geomob.what_if(BANKS, "daily", scenario, roads=ROADS, **RUN)
    before, after = (
        crossings(own).query("mode == 'car'")["represents"].sum() / 4 for own in (None, scenario)
    )
    geomob.write_what_if("m.gpkg", result)
    roads = gpd.read_file("m.gpkg", layer="roads").set_index("name").loc[["bridge", "detour"]]
    assert roads["trips_per_day_baseline"].tolist() == pytest.approx([before, 0])
    assert roads["trips_per_day_scenario"].tolist() == pytest.approx([0, after])
    assert roads["closed"].tolist() == [True, False]
    assert roads["trips_per_day_clear"].all()
    hours = [trips_of(visits(own))["minutes"].sum() / 60 * 10 / 4 for own in (None, scenario)]
    assert result.totals.loc["hours_per_day", ["baseline", "scenario"]].tolist() == pytest.approx(
        hours
    )


def test_the_intervals_of_roads_cover_the_mean_change():
    scenario, run = closing(where="name = 'bridge'"), RUN | {"agents": 300, "hours": 24}
    region = geomob.Region(BANKS, roads=ROADS, timezone=run.pop("timezone"))
    found = pd.concat(
        geomob.what_if(region, "daily", scenario, **run | {"seed": seed}).roads
        for seed in range(20)
    ).query("name == 'detour'")
    mean = found["trips_per_day_difference"].mean()
    assert ((found["trips_per_day_low"] < mean) & (mean < found["trips_per_day_high"])).sum() >= 17


@pytest.mark.parametrize(
    ("keys", "options", "message"),
    [
        ({}, {}, "Pick the roads"),
        ({"where": "name = 'bridge'", "share": 0.5}, {}, "closed to everybody"),
        ({"where": "name = 'tunnel'"}, {}, "Change 1.*No feature meets"),
        ({"where": "name = 'bridge'"}, {"roads": None}, "give the `roads`"),
    ],
)
def test_refusals(keys, options, message):
    with pytest.raises(geomob.InputError, match=message):
        visits(closing(**keys), **options)


def test_too_many_sets_of_closed_roads(monkeypatch):
    monkeypatch.setattr(states, "MOST_STATES", 0)
    with pytest.raises(geomob.TooLargeError, match="start and end together"):
        visits(closing(where="name = 'bridge'"))


def test_the_stranded_obey_a_lockdown_as_soon_as_a_road_opens():
    opens = NOON + pd.Timedelta(hours=1)
    shut = geomob.Change(kind="close_roads", where="name = 'bridge'", start=NOON, end=opens)
    lockdown = geomob.Change(kind="stay_home", start=NOON + pd.Timedelta(minutes=10))
    left = crossings(geomob.Scenario([shut, lockdown]), ROADS[:1])["left"]
    assert (left > opens).sum() > 50 and left.max() < opens + pd.Timedelta(minutes=30)


def test_a_sites_staff_do_not_go_home_just_because_a_road_has_opened():
    site, opens = geomob.Change(kind="attract", zones=["B"], jobs=3000), NOON + pd.Timedelta("1min")
    shut = geomob.Change(kind="close_roads", where="name = 'bridge'", start=NOON, end=opens)
    left = [
        crossings(geomob.Scenario(changes), ROADS[:1])["left"] for changes in ([site], [site, shut])
    ]
    soon = [own.between(NOON, opens + pd.Timedelta(minutes=30)).sum() for own in left]
    assert soon[1] == pytest.approx(soon[0], abs=3)


def test_a_site_that_too_few_can_reach_is_refused():
    zones, site = (
        BANKS.assign(relevance=[1e4, 500]),
        geomob.Change(kind="attract", zones="B", jobs=1000),
    )
    times = times_table(AA=1, BB=1, AB=float("nan"), BA=float("nan"), AC=5, CA=5)
    zones = pd.concat([zones, districts(C=(0, 3, 2, 5))])
    with pytest.raises(geomob.InputError, match="Too few workers have a route"):
        geomob.simulate_batches(
            zones, "daily", travel_times=times, scenario=geomob.Scenario([site])
        )


@pytest.mark.parametrize("edited", ["area", "road's column", "zone's column"])
def test_a_dataset_does_not_resume_once_a_change_applies_to_something_else(edited, monkeypatch):
    def simulate(is_edited, **options):
        south = 6 * (is_edited and edited == "area")
        districts(flood=(2.2, south, 2.8, south + 2)).to_file("flood.gpkg")
        low = {
            name: [1, 0][:: -1 if is_edited and name in edited else 1] for name in ("road", "zone")
        }
        changes = [
            geomob.Change(kind="close_roads", area="flood.gpkg", end="2025-01-07"),
            geomob.Change(kind="close_roads", where="low = 1", start="2025-01-08"),
            geomob.Change(kind="stay_home", where="low = 1", share=0.5),
        ]
        return geomob.simulate_to_files(
            BANKS.assign(low=low["zone"]), "daily", dataset="run",
            scenario=geomob.Scenario(changes),
            roads=ROADS.assign(low=low["road"]), workers=1, **RUN | {"agents": 30}, **options,
        )  # fmt: skip

    def stop(done, total):
        raise KeyboardInterrupt

    monkeypatch.setattr("geomob.outputs.source.VISITS_PER_PART", 100)
    with pytest.raises(KeyboardInterrupt):
        simulate(False, progress=stop)
    with pytest.raises(geomob.InputError, match="applied to other zones, roads or times"):
        simulate(True)
    simulate(False)
    assert geomob.read_visits("run")["user"].nunique() == 30

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from support import at_sea, districts, lines, towns, trips_of

import geomob
from geomob import Change, Scenario
from geomob.models.daily.rules import kind_shares
from geomob.models.daily.week import WORK_DAY, week_of
from geomob.simulation import simulation

pytestmark = pytest.mark.rough

ZONES = districts([30_000, 10_000, 0], A=(0, 0, 4, 4), B=(4, 0, 8, 4), C=(8, 0, 12, 4))
(LON, LAT), NOON = at_sea((10, 2))[0], pd.Timestamp("2025-01-06T12:00Z")
AT_SITE = {"lon": LON, "lat": LAT}
RUN = {"agents": 2000, "hours": 48, "seed": 1, "timezone": "UTC"}


def visits(*changes, zones=ZONES, **options):
    return geomob.simulate(zones, "daily", scenario=Scenario(changes), **RUN | options)


def newcomers(found):
    return found[found["user"] >= RUN["agents"]].groupby("user").first()


def test_new_homes_add_exactly_their_people_and_change_nobody_else():
    found = visits(Change(kind="new_homes", people=8010, **AT_SITE))
    assert_frame_equal(found[found["user"] < 2000], visits())
    new = newcomers(found)
    assert new["represents"].sum() == pytest.approx(8010) and len(new) == 400
    theirs = found[found["user"] >= 2000]
    homes = theirs.query("activity == 'home'")
    assert (homes[["lon", "lat"]] == [LON, LAT]).all(axis=None) and set(homes["zone"]) == {"C"}
    for activity in ("work", "school", "other"):
        went = [own["user"][own["activity"] == activity].nunique() for own in (theirs, visits())]
        assert went[0] / 400 == pytest.approx(went[1] / 2000, abs=0.07)
    trips = trips_of(theirs)
    assert trips["mode"].notna().all() and (trips["route_km"] >= 0.999 * trips["km"]).all()


def test_homes_in_zones_follow_their_residents_and_an_empty_zone_counts_as_average():
    new = newcomers(visits(Change(kind="new_homes", people=6000, zones=["A", "B", "C"])))
    people = new.groupby("zone", observed=True)["represents"].sum()
    assert people.tolist() == pytest.approx([3000, 1000, 2000])


def test_homes_in_an_area_lie_all_over_it():
    area = districts(estate=(7, 1, 10, 2))
    area.to_crs(3857).to_file("estate.gpkg")
    new = newcomers(visits(Change(kind="new_homes", people=3000, area="estate.gpkg")))
    assert gpd.points_from_xy(new["lon"], new["lat"]).within(area.geometry.iloc[0]).all()
    assert new["represents"].sum() == pytest.approx(3000)
    assert (new["zone"] == "C").mean() == pytest.approx(2 / 3, abs=0.2)


def test_newcomers_are_nowhere_before_they_move_in():
    scenario = Scenario([Change(kind="new_homes", people=500, start=NOON, **AT_SITE)])
    assert set(newcomers(visits(*scenario.changes))["time"]) == {NOON}
    files = {"presence": "p.csv", "output": "m.gpkg"}
    written = geomob.simulate_to_files(ZONES, "daily", scenario=scenario, **files, **RUN)
    assert "There are 40,000 residents. New homes add 500." in "".join(map(str, written))
    people = pd.read_csv("p.csv", parse_dates=["time"]).groupby("time")["people"].sum()
    assert people.tolist() == pytest.approx([40_000] * 12 + [40_500] * 36)


def test_batches_do_not_change_the_newcomers(monkeypatch):
    change = Change(kind="new_homes", people=2000, zones="C")
    expected = visits(change)
    monkeypatch.setattr(simulation, "VISITS_PER_BATCH", 700)
    assert_frame_equal(visits(change), expected)


def test_a_what_if_counts_all_that_newcomers_do_as_a_difference():
    change = Change(kind="new_homes", people=8000, **AT_SITE)
    result = geomob.what_if(ZONES, "daily", Scenario([change]), **RUN)
    assert result.zones["people_difference"].sum() == pytest.approx(8000)
    trips = trips_of(visits(change)).query("user >= 2000")["represents"].sum() / 2
    totals = result.totals
    assert totals.loc["trips_per_day", "difference"] == pytest.approx(trips)
    assert totals.loc[["people_changed", "home_share"], "difference"].tolist() == [0, 0]
    assert result.built[["what", "label"]].to_numpy().tolist() == [
        ["homes", "New homes for 8,000 people"]
    ]


def test_the_interval_of_the_newcomers_trips_is_about_as_wide_as_their_spread():
    scenario, run = Scenario([Change(kind="new_homes", people=4000, **AT_SITE)]), {"hours": 24}
    region = geomob.Region(ZONES, timezone="UTC")
    found = pd.DataFrame(
        geomob.what_if(region, "daily", scenario, agents=1000, seed=seed, **run).totals.iloc[1]
        for seed in range(25)
    ).astype(float)
    assert (found["high"] - found["low"]).mean() / 3.92 == pytest.approx(
        found["difference"].std(), 0.35
    )


def at_work(found):
    return found.query("activity == 'work'").groupby("user").first()


def test_moved_jobs_keep_the_total_and_leave_only_their_zones():
    run = {"agents": 20_000}
    move = Change(kind="move_jobs", jobs=2000, from_zones=["B"], **AT_SITE)
    before, after = at_work(visits(**run)), at_work(visits(move, **run))
    assert len(after.index.symmetric_difference(before.index)) < 0.002 * len(before)
    before, after = before.align(after, "inner", axis=0)
    moved = before["location"] != after["location"]
    assert set(before["zone"][moved]) == {"B"} and (after["lon"][moved] == LON).all()
    share_at_work = before["represents"].sum() / (40_000 * worker_share())
    assert after["represents"][moved].sum() == pytest.approx(2000 * share_at_work, 0.08)


def worker_share():
    model = geomob.DailyEPR()
    return kind_shares(model, week_of(model.week), None)[WORK_DAY]


def test_a_later_move_alters_no_earlier_site():
    site = Change(kind="attract", jobs=3000, **AT_SITE)
    move = Change(kind="move_jobs", jobs=3000, from_zones="A", zones="B", start="2025-01-07")
    first, second = (
        trips_of(visits(*own)).drop(columns="duration") for own in ([site], [move, site])
    )
    monday = [
        own[own["left"] < "2025-01-07T00:00Z"].reset_index(drop=True) for own in (first, second)
    ]
    assert_frame_equal(*monday)
    assert not first.equals(second)


@pytest.mark.parametrize("kind", ["new_homes", "move_jobs", "attract"])
def test_a_sites_cars_load_the_road_up_to_the_site_and_no_further(kind):
    roads = lines([(0, 2), (8, 2)], [(8, 2), (12, 2)], speed=50, name=["main", "lane"])
    keys = {"people": 2000} if kind == "new_homes" else {"jobs": 2000}
    change = Change(kind=kind, **keys, **AT_SITE, from_zones="A" if kind == "move_jobs" else None)
    result = geomob.what_if(ZONES, "daily", Scenario([change]), roads=roads, **RUN)
    trips = trips_of(visits(change, roads=roads)).query("mode == 'car'")
    cars = trips[(trips["origin"] == "C") | (trips["zone"] == "C")]["represents"].sum() / 2
    lane = result.roads.query("name == 'lane' and trips_per_day_difference > 0")
    assert lane["km"].tolist() == pytest.approx([2], abs=0.01)
    assert lane["trips_per_day_difference"].tolist() == pytest.approx([cars])


@pytest.mark.thorough
def test_an_estate_opens_on_its_own_new_road():
    lines([(8, 2), (10, 2)]).to_file("drive.gpkg")
    changes = (
        Change(kind="new_homes", people=1000, **AT_SITE),
        Change(kind="new_roads", lines="drive.gpkg", kmh=40),
    )
    roads = lines([(0, 2), (8, 2)], speed=50)
    result = geomob.what_if(ZONES, "daily", Scenario(changes), roads=roads, **RUN)
    assert result.roads.query("is_new")["trips_per_day_scenario"].item() > 1000


def test_homes_among_places():
    places = towns(A=(0, 0), B=(5, 0))
    new = newcomers(visits(Change(kind="new_homes", people=30, zones="B"), zones=places))
    assert new["represents"].sum() == pytest.approx(30) and np.allclose(
        new["lon"], at_sea((5, 0))[0, 0]
    )


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"kind": "new_homes", "zones": "A"}, "how many `people`"),
        ({"kind": "new_homes", "people": 10}, "in one way"),
        ({"kind": "new_homes", "people": 8.0, "zones": "A"}, "no mark between its thousands"),
        ({"kind": "new_homes", "people": 9, "zones": "A", "daily": "08:00-09:00"}, "move in stay"),
        ({"kind": "new_homes", "people": 9, "lon": LAT, "lat": LON}, "lies in no zone"),
        ({"kind": "new_homes", "people": 10**6, "zones": "A"}, "over 10 times"),
        ({"kind": "move_jobs", "jobs": 10, "zones": "A"}, "`from_zones`"),
        ({"kind": "move_jobs", "jobs": 10, "from_zones": "A"}, "Place the site"),
        (
            {"kind": "move_jobs", "jobs": 10, "from_zones": "D", "zones": "A"},
            "Change 1.*no zone 'D'",
        ),
        ({"kind": "move_jobs", "jobs": 9000, "from_zones": "B", "zones": "A"}, "only about 2,"),
    ],
)
def test_refusals(keys, message):
    with pytest.raises(geomob.InputError, match=message):
        visits(Change(**keys))

"""Each kind of change has exactly its effect, on exactly those whom it touches."""

import json

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from pandas.testing import assert_frame_equal
from support import km, trips_of

import geomob
from geomob import Change, Scenario

pytestmark = pytest.mark.rough

AGENTS, RESIDENTS = 4000, 100_000
DATES = {"start": "2025-01-07T10:00", "end": "2025-01-10"}
START, END = (pd.Timestamp(time, tz="Europe/Rome") for time in DATES.values())


@pytest.fixture(scope="module")
def zones():
    """Four towns in a row, each about 8 km wide."""
    columns = {"relevance": [4e4, 3e4, 2e4, 1e4], "town": ["Alba", "Borgo", "Colle", "Duna"]}
    boxes = [shapely.box(11 + x / 10, 43, 11.1 + x / 10, 43.1) for x in range(4)]
    return gpd.GeoDataFrame(columns, geometry=boxes, index=list("abcd"), crs=4326)


@pytest.fixture(scope="module")
def run(zones):
    def run(*changes, agents=AGENTS, **options):
        scenario = Scenario(changes) if changes else None
        return geomob.simulate(zones, "daily", agents=agents, seed=1, scenario=scenario, **options)

    return run


@pytest.fixture(scope="module")
def baseline(run):
    return run()


def with_km_from_home(visits):
    home = visits.groupby("user")[["lon", "lat"]].transform("first")
    return visits.assign(km_from_home=km(home["lon"], home["lat"], visits["lon"], visits["lat"]))


def during(trips):
    return trips[(trips["left"] >= START) & (trips["left"] < END)]


def changed_users(a, b):
    rows = pd.concat([a, b]).drop_duplicates(keep=False)
    return set(rows["user"])


def arrivals(visits, chosen):
    return visits.loc[chosen(visits["time"]), ["user", "time", "location"]].reset_index(drop=True)


EVERY_KIND = (
    Change(kind="stay_home", zones=["a"], share=0.5, **DATES),
    Change(kind="close", zones=["b"], **DATES),
    Change(kind="limit", zones=["c"], max_km=3, **DATES),
    Change(kind="attract", zones=["d"], factor=4, **DATES),
    Change(kind="attract", lon=11.35, lat=43.05, jobs=3000, **DATES),
)


@pytest.mark.parametrize(
    "changes",
    [
        [],
        [Change(kind="stay_home", share=0)],
        [Change(kind="limit", max_km=500), Change(kind="attract", zones="a", factor=1)],
        [Change(kind="attract", zones="a", jobs=0)],
    ],
)
def test_a_scenario_with_no_effect_changes_nothing(run, zones, changes):
    # The run ends in the rush hour, so that many trips are cut short.
    same = geomob.simulate(zones, "daily", agents=500, hours=32, seed=1, scenario=Scenario(changes))
    assert_frame_equal(same, run(agents=500, hours=32), check_exact=True)


def test_nothing_differs_before_a_change_and_life_resumes_after_it(run, baseline):
    visits = run(*EVERY_KIND)
    for chosen in (lambda time: time < START, lambda time: time > END + pd.Timedelta(hours=4)):
        a, b = arrivals(baseline, chosen), arrivals(visits, chosen)
        differ = changed_users(a, b)
        # Only those who are out all night when it ends take longer to be back on course.
        assert len(differ) <= (0 if a["time"].max() < START else 0.03 * AGENTS)
    trips = trips_of(visits)
    assert 0 < (60 * trips["km"] / trips["minutes"]).max() < 110
    assert (visits["duration"] > pd.Timedelta(0)).all()


def test_the_order_of_changes_and_the_workers_do_not_matter(run):
    a, b = run(*EVERY_KIND, agents=500), run(*EVERY_KIND[::-1], agents=900, workers=1)
    assert_frame_equal(a, b[: len(a)].assign(represents=a["represents"]))


def test_residents_stay_home_and_nobody_else_notices(run, baseline):
    visits = run(Change(kind="stay_home", zones=["a"], **DATES))
    home = baseline.groupby("user")["zone"].first()
    assert set(during(trips_of(visits)).query("home == 'a'")["activity"]) == {"home"}
    assert set(home[list(changed_users(baseline, visits))]) == {"a"}
    theirs = visits[visits["user"].map(home) == "a"]
    ends = theirs["time"] + theirs["duration"]
    is_out = (theirs["activity"] != "home") & (theirs["time"] < END)
    assert not (is_out & (ends > START + pd.Timedelta(hours=3))).any()


def test_only_the_share_complies_and_only_for_its_activities(run, baseline):
    visits = run(Change(kind="stay_home", activities=["Work"], share=0.7, **DATES))
    before, after = (during(trips_of(own)) for own in (baseline, visits))
    workers = [own.query("activity == 'work'")["user"].nunique() for own in (before, after)]
    assert workers[1] / workers[0] == pytest.approx(0.3, abs=0.03)
    school = [own.query("activity == 'school'")[["user", "time"]] for own in (before, after)]
    assert not changed_users(*school)
    errands = [(own["activity"] == "other").sum() for own in (before, after)]
    assert errands[1] == pytest.approx(errands[0], rel=0.01)


def test_people_go_to_work_late_after_a_curfew(run, baseline):
    def at_work(visits):
        noon = pd.Timestamp("2025-01-07 11:30", tz="Europe/Rome")
        there = (noon - visits["time"]).between(pd.Timedelta(0), visits["duration"])
        return (there & (visits["activity"] == "work")).sum()

    visits = run(Change(kind="stay_home", start="2025-01-06T22:00", end="2025-01-07T08:00"))
    assert at_work(visits) == pytest.approx(at_work(baseline), rel=0.02)
    left = trips_of(visits).query("activity != 'home'")["left"]
    assert not left.between("2025-01-06T22:00+01:00", "2025-01-07T08:00+01:00").any()


def test_one_factor_everywhere_loses_no_trips(run, baseline):
    visits = run(Change(kind="attract", where="relevance > 0", factor=0.001), agents=300)
    errands = [(own["activity"][own["user"] < 300] == "other").sum() for own in (baseline, visits)]
    assert errands[1] == pytest.approx(errands[0], rel=0.01)


def test_a_site_far_from_every_place_is_refused(zones):
    places = zones.set_geometry(zones.representative_point())
    far = Scenario([Change(kind="attract", lon=43.05, lat=11.35, jobs=9)])
    with pytest.raises(geomob.InputError, match="km from the nearest place"):
        geomob.simulate_batches(places, "daily", scenario=far)


def test_plans_are_for_the_first_day_of_the_change(zones):
    scenario = Scenario([Change(kind="stay_home", start="2025-01-08T18:00")])
    (plans,) = geomob.simulate_to_files(zones, "daily", output="p.xml", agents=9, scenario=scenario)
    assert "Wednesday 2025-01-08" in str(plans)


def test_a_what_if_ends_with_its_visits(run, zones):
    change, options = Change(kind="stay_home"), {"agents": 20, "hours": 200 / 7}
    visits = run(change, **options)
    result = geomob.what_if(zones, "daily", Scenario([change]), seed=1, **options)
    assert result.end == (visits["time"] + visits["duration"]).max()


def test_nobody_crosses_a_closed_edge_except_to_go_home(run, baseline):
    visits = run(Change(kind="close", zones=["c", "d"], **DATES))
    before, after = (during(trips_of(own)) for own in (baseline, visits))

    def crossing(trips):
        return trips[trips["origin"].isin(["c", "d"]) != trips["zone"].isin(["c", "d"])]

    assert set(crossing(after)["activity"]) == {"home"}
    assert changed_users(baseline, visits) == set(
        crossing(before).query("activity != 'home'")["user"]
    )
    assert len(after.query("origin == 'c' and zone == 'd'")) > 100
    # Errands move to the near side.
    assert (after["activity"] == "other").sum() > 0.99 * (before["activity"] == "other").sum()


def test_nobody_goes_past_the_limit(run, baseline):
    visits = run(Change(kind="limit", max_km=2))
    assert 1.99 < with_km_from_home(visits)["km_from_home"].max() <= 2
    went_far = set(with_km_from_home(baseline).query("km_from_home > 2")["user"])
    ends = (baseline["time"] + baseline["duration"]).groupby(baseline["user"]).max()
    still_on_the_way = set(ends.index[ends < ends.max()])
    assert went_far <= changed_users(baseline, visits) <= went_far | still_on_the_way


@pytest.mark.parametrize("factors", [[3], [0.4], [0], [2, 3], [6, 0.5]])
def test_a_factor_multiplies_the_odds_of_choosing_a_zone(factors):
    def odds(*changes):
        # Without habits, and from a small zone, all first errands follow nearly one law.
        visits = geomob.simulate(
            zones, geomob.DailyEPR(rho=1, gamma=0), starts=["here"], agents=6000, seed=1,
            scenario=Scenario(changes), attraction="shops",
        )  # fmt: skip
        trips = trips_of(visits.assign(came_from=visits["activity"].shift()))
        share = trips.query("came_from == 'home' and activity == 'other'")["zone"] == "east"
        return share.mean() / (1 - share.mean())

    points = gpd.points_from_xy([11, 11.1, 10.9], [43] * 3)
    columns = {"relevance": [100.0, 0, 0], "shops": [0, 1.0, 2]}
    zones = gpd.GeoDataFrame(columns, geometry=points, index=["here", "east", "west"], crs=4326)
    changes = [Change(kind="attract", zones=["east"], factor=factor) for factor in factors]
    assert odds(*changes) / odds() == pytest.approx(np.prod(factors), rel=0.06)


def test_a_new_site_fills_its_jobs_from_nearby(run, baseline):
    visits = run(Change(kind="attract", lon=11.35, lat=43.05, jobs=8000))
    there = trips_of(visits).query("lon == 11.35 and lat == 43.05")
    assert set(there["activity"]) == {"work"} and set(there["zone"]) == {"d"}
    assert there["user"].nunique() * RESIDENTS / AGENTS == pytest.approx(8000, rel=0.1)
    assert changed_users(baseline, visits) == set(there["user"])
    homes = baseline.groupby("user")["zone"].first()
    taking = homes.index.to_series().isin(there["user"]).groupby(homes, observed=True).mean()
    assert taking.is_monotonic_increasing and taking["d"] > 3 * taking["a"]


@pytest.mark.parametrize(
    "choice",
    [{"zones": ["BORGO", "colle"]}, {"where": "town IN ('Borgo', 'Colle')"}],
)
def test_zones_may_be_named_in_other_ways(run, choice):
    by_id = run(Change(kind="close", zones=["b", "c"]), agents=200)
    assert_frame_equal(run(Change(kind="close", **choice), agents=200), by_id)


def test_the_record_holds_the_scenario(zones, workspace):
    (workspace / "shut.toml").write_text(
        '\ufeff[[change]]\r\nkind = "Close"\r\nzones = "a"\r\n', "utf-8"
    )
    geomob.simulate_to_files(zones, "daily", output="run.gpkg", agents=20, scenario="shut.toml")
    record = json.loads(gpd.read_file("run.gpkg", layer="run")["scenario"][0])
    assert record == {"name": "shut", "change": [{"kind": "close", "zones": ["a"]}]}


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ('kind = "curfew"', "'kind' must be one of"),
        ('zones = ["a"]', "'kind' must be one of"),
        ('kind = "close"\nzone = ["a"]', "'zone' is no key"),
        ('kind = "close"\nzones = ["Borgho"]', "no zone 'Borgho'. Did you mean 'Borgo'"),
        ('kind = "close"\nzones = []', "with something in it"),
        ('kind = "close"', "Give the 'zones'"),
        ('kind = "close"\nwhere = "relevance > 0"', "no edge to cross"),
        ('kind = "close"\nwhere = "size > 3"', "'where' failed"),
        ('kind = "limit"', "needs 'max_km'"),
        ('kind = "stay_home"\nmax_km = 3', "'max_km' does not apply"),
        ('kind = "stay_home"\nshare = 80', "'share' must be between 0 and 1"),
        ('kind = "stay_home"\nactivities = ["home"]', "'activities' must be one of"),
        ('kind = "stay_home"\nstart = 2025-01-13', "not inside the run"),
        ('kind = "stay_home"\nstart = 2024-01-08', "not inside the run"),
        ('kind = "stay_home"\nend = 2025-02-01', "not inside the run"),
        ('kind = "stay_home"\nstart = "8/1/2025"', "must be like 2025-01-13"),
        ('kind = "stay_home"\nstart = 2025-01-08\nend = 2025-01-08', "must come after"),
        ('kind = "attract"\nzones = ["a"]', "Give a 'factor', or"),
        ('kind = "attract"\nlon = 43.05\nlat = 11.35\njobs = 9', "lies in no zone"),
        ('kind = "attract"\nzones = ["a", "b"]\njobs = 9', "one zone, not 2"),
        ('kind = "attract"\nzones = ["a"]\njobs = 2.500', "no mark between its thousands"),
    ],
)
def test_a_faulty_change_is_named(zones, workspace, entry, message):
    (workspace / "s.toml").write_text(f'[[change]]\nkind = "stay_home"\n[[change]]\n{entry}\n')
    with pytest.raises(geomob.InputError, match=f"^Change 2 of the scenario.*{message}"):
        geomob.simulate_batches(zones, "daily", scenario="s.toml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[change]\nkind = "close"', r"Begin each change with \[\[change\]\]"),
        ('[[changes]]\nkind = "close"', "has 'changes' outside"),
        ("[[change]]\nkind = close", "must be TOML.*line 2"),
        ('[[change]]\nkind = "attract"\nzones = "a"\njobs = 90000', "at most half"),
    ],
)
def test_a_faulty_file_is_refused(zones, workspace, text, message):
    (workspace / "s.toml").write_text(text)
    with pytest.raises(geomob.InputError, match=message):
        geomob.simulate_batches(zones, "daily", scenario="s.toml")


def test_a_name_that_two_towns_share_is_refused_but_a_province_is_all_its_zones():
    boxes = [shapely.box(11 + x / 10, 43, 11.1 + x / 10, 43.1) for x in range(5)]
    columns = {"town": ["Rabat", "Alba", "Borgo", "Colle", "Rabat"], "province": ["West"] * 4}
    columns["province"].append("East")
    zones = gpd.GeoDataFrame(columns | {"relevance": 1000}, geometry=boxes, crs=4326)

    def locked_down(name):
        scenario = Scenario([Change(kind="stay_home", zones=[name])])
        return geomob.simulate(zones, "daily", agents=50, hours=24, seed=1, scenario=scenario)

    with pytest.raises(geomob.InputError, match="'Rabat' is the name of more than one zone"):
        locked_down("rabat")
    visits = locked_down("West")
    out = visits.groupby("user").filter(lambda own: len(own) > 1)
    assert set(out.groupby("user")["zone"].first()) == {4}


def test_whoever_arrives_after_a_short_change_has_ended_stays(run, baseline):
    start, end = (pd.Timestamp(f"2025-01-07T{time}+01:00") for time in ("08:00", "08:02"))
    trips = trips_of(baseline)
    on_the_way = set(trips.loc[(trips["left"] < start) & (trips["time"] > end), "user"])
    visits = run(Change(kind="stay_home", start=start, end=end))
    assert len(on_the_way) > 100 and not on_the_way & changed_users(baseline, visits)


def test_nobody_sets_off_for_work_between_two_changes_once_the_second_has_begun(run):
    first = Change(kind="stay_home", start="2025-01-07T10:00", end="2025-01-07T10:05")
    visits = run(first, Change(kind="stay_home", start="2025-01-07T10:36"))
    assert trips_of(visits).query("activity != 'home'")["left"].max() < START + pd.Timedelta(
        "36min"
    )

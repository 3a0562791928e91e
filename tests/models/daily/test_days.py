"""Residents' days hang together, follow the local clock, and keep their habits."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy.stats import chisquare
from support import outline, trips_of

import geomob

HOUR = pd.Timedelta(hours=1)


def setting_off_for_work(visits, timezone="Europe/Rome"):
    """Return the hour of each worker's first trip to work, by user and date."""
    trips = trips_of(visits).query("activity == 'work'")
    left = trips["left"].dt.tz_convert(timezone).dt
    return (left.hour + left.minute / 60).groupby([trips["user"], left.date]).first().unstack()


def share_at_home(visits, time):
    there = (visits["time"] <= time) & (time < visits["time"] + visits["duration"])
    return (there & (visits["activity"] == "home")).sum() / visits["user"].nunique()


def towns(*points):
    geometry = gpd.points_from_xy(*zip(*points, strict=True))
    return gpd.GeoDataFrame({"relevance": [1e5] * len(points)}, geometry=geometry, crs=4326)


@pytest.fixture(scope="module")
def week(tuscany):
    return geomob.simulate(tuscany, geomob.DailyEPR(), agents=5000, seed=1)


def test_everybody_begins_at_home_at_the_local_midnight(week):
    first = week.groupby("user").first()
    assert set(first["activity"]) == {"home"}
    assert set(first["time"]) == {pd.Timestamp("2025-01-06", tz="Europe/Rome")}
    assert (week["time"] + week["duration"]).max() == pd.Timestamp("2025-01-13", tz="Europe/Rome")


def test_home_work_and_school_are_one_place_each(week):
    fixed = week[week["activity"] != "other"]
    places = fixed.groupby(["user", "activity"], observed=True)["location"].nunique().unstack()
    assert places.max().tolist() == [1, 1, 1]
    assert not (places["work"].notna() & places["school"].notna()).any()


def test_visits_lie_in_their_zones(week, tuscany):
    places = week.drop_duplicates("location")
    points = gpd.GeoSeries.from_xy(places["lon"], places["lat"], crs=4326).to_crs(tuscany.crs)
    assert tuscany.geometry[places["zone"]].distance(points, align=False).max() < 1


def test_homes_follow_the_census(week, tuscany):
    first = week.groupby("user").first()
    assert first["represents"].sum() == pytest.approx(tuscany["relevance"].sum())
    expected = 5000 * tuscany["relevance"] / tuscany["relevance"].sum()
    homes = first["zone"].value_counts().reindex(tuscany.index, fill_value=0)
    assert chisquare(homes, expected).pvalue > 0.01


def test_trips_take_time_and_are_of_an_everyday_length(week):
    trips = trips_of(week)
    assert trips["minutes"].min() >= 1 and trips["km"].min() > 0
    assert (60 * trips["km"] / trips["minutes"]).max() < 110
    assert 10 < trips["km"].sum() / 5000 / 7 < 40


def test_people_sleep_at_home_and_go_out_by_day(week):
    nights = pd.date_range("2025-01-06 03:00", periods=7, tz="Europe/Rome")
    assert min(share_at_home(week, night) for night in nights) > 0.92
    assert 0.4 < share_at_home(week, nights[1] + 8 * HOUR) < 0.5


def test_a_run_that_starts_on_a_weeknight_begins_asleep(tuscany):
    visits = geomob.simulate(
        tuscany, "daily", agents=3000, hours=4, start_time="2025-01-08", seed=1
    )
    assert share_at_home(visits, pd.Timestamp("2025-01-08 03:00", tz="Europe/Rome")) > 0.98


def test_few_work_at_the_weekend(week):
    workers = setting_off_for_work(week).count().to_numpy()
    assert workers[5:].max() < 0.45 * workers[:5].min()


def test_people_keep_their_times_from_day_to_day(week, tuscany):
    def share_within_half_an_hour(visits):
        gaps = setting_off_for_work(visits).iloc[:, :2].dropna().diff(axis=1).iloc[:, 1]
        return (gaps.abs() < 0.5).mean()

    erratic = geomob.simulate(tuscany, geomob.DailyEPR(regularity=0), agents=5000, hours=48, seed=1)
    assert share_within_half_an_hour(week) > 2 * share_within_half_an_hour(erratic)


def test_returns_peak_at_a_day(week):
    gaps = (week.groupby(["user", "location"])["time"].diff() / HOUR).round()
    assert gaps[gaps > 12].mode().tolist() == [24]


@pytest.mark.parametrize(("timezone", "hours_later"), [(None, 3), ("America/Denver", 0)])
def test_one_wide_outline_keeps_each_homes_clock(timezone, hours_later):
    coast_to_coast = outline(-119, 33.5, -78, 34.5)
    run = {"agents": 3000, "hours": 28, "seed": 1, "timezone": timezone}
    visits = geomob.simulate(coast_to_coast, "daily", **run)
    arrivals = visits[visits["activity"] == "school"].drop_duplicates("user")
    west, east = (arrivals.query(side)["time"].median() for side in ("lon < -115", "lon > -85"))
    assert (west - east) / HOUR == pytest.approx(hours_later, abs=0.3)


def test_mornings_follow_a_change_of_clocks(tuscany):
    visits = geomob.simulate(
        tuscany, "daily", agents=4000, hours=120, start_time="2025-03-28", seed=1
    )
    friday, _, _, monday, *_ = setting_off_for_work(visits).median()
    assert monday == pytest.approx(friday, abs=0.2)


def test_each_home_keeps_its_own_time_unless_one_is_given():
    rome_and_tokyo = towns((12.5, 41.9), (139.7, 35.7))

    def usual_hour(zone, clock, **options):
        visits = geomob.simulate(rome_and_tokyo, "daily", agents=2000, hours=96, seed=1, **options)
        return setting_off_for_work(visits[visits["zone"] == zone], clock).stack().median()

    assert 7.5 < usual_hour(0, "Europe/Rome") < 8.5
    assert 7.5 < usual_hour(1, "Asia/Tokyo") < 8.5
    assert 7.5 < usual_hour(1, "America/Lima", timezone="America/Lima") < 8.5


def test_an_agent_depends_on_nothing_but_the_seed_and_its_number(week, tuscany):
    shuffled = tuscany.sample(frac=1, random_state=1)
    few = geomob.simulate(shuffled, "daily", agents=50, hours=72, seed=1, workers=1)
    same = week[(week["user"] < 50) & (week["time"] < few["time"].min() + 72 * HOUR)]
    columns = ["user", "time", "lon", "lat", "zone", "activity"]
    assert_frame_equal(few[columns], same[columns].reset_index(drop=True))


def test_trips_keep_their_length_on_finer_zones_and_in_longer_runs(week, tuscany):
    cells = geomob.add_relevance(geomob.tessellate(tuscany, size_km=5), tuscany)
    year = trips_of(geomob.simulate(cells, "daily", agents=1500, hours=24 * 91, seed=1))
    assert year["km"].median() == pytest.approx(trips_of(week)["km"].median(), rel=0.1)


def test_plain_parameters_are_met(tuscany):
    model = geomob.DailyEPR(trips_per_day=4.2, trip_km=3, worker_share=0.6, pupil_share=0)
    visits = geomob.simulate(tuscany, model, agents=5000, hours=120, seed=2)
    trips = trips_of(visits)
    assert len(trips) / 5000 / 5 == pytest.approx(4.2, rel=0.04)
    assert trips["km"].median() == pytest.approx(3, rel=0.07)
    assert trips.query("activity == 'work'")["user"].nunique() / 5000 == pytest.approx(
        0.6, abs=0.02
    )
    assert "school" not in set(visits["activity"])


def test_without_exploring_a_place_is_found_once_from_each_other(tuscany):
    def places(rho):
        visits = geomob.simulate(tuscany, geomob.DailyEPR(rho=rho), agents=200, hours=2000, seed=1)
        return visits.groupby("user")["location"].nunique().mean()

    assert places(0) < 7 < 25 < places(0.6)


def test_given_homes_stand_for_their_own_zones(tuscany):
    zones = tuscany.set_index("name")
    visits = geomob.simulate(zones, "daily", starts=["Pisa", "Pisa", "Lucca"], hours=1, seed=1)
    people = visits.groupby("user").first().groupby("zone", observed=True)["represents"].sum()
    assert people.to_dict() == zones["relevance"][["Lucca", "Pisa"]].to_dict()


@pytest.mark.rough
@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ({}, {"steps": 5}, "Give `hours`"),
        ({}, {"timezone": "Europe/Pisa"}, "Europe/Pisa"),
        ({"worker_share": 0.7, "pupil_share": 0.4}, {}, "more than 1"),
        ({"trips_per_day": 0.5, "worker_share": 1}, {}, "`trips_per_day` can only be from"),
        ({"week": {"rates": []}}, {}, "damaged"),
    ],
)
def test_what_cannot_be_is_refused(model, options, message):
    with pytest.raises(geomob.InputError, match=message):
        geomob.simulate(towns((11, 43)), geomob.DailyEPR(**model), **options)


@pytest.mark.parametrize("name", sorted({*geomob.DailyEPR.inputs} - {*geomob.DensityEPR.inputs}))
def test_other_models_refuse_the_daily_inputs(tuscany, name):
    given = geomob.Scenario() if name == "scenario" else "anything"
    with pytest.raises(geomob.InputError, match=f"`{name}` does not apply to d-epr"):
        geomob.simulate(tuscany, "d-epr", **{name: given})


def test_people_near_the_date_line_stay_near_it():
    visits = geomob.simulate(towns((179.99, -16.8)), "daily", agents=300, hours=48, seed=1)
    assert np.abs(visits["lon"]).min() > 179.9 and visits["lon"].min() < 0

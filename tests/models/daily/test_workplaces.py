"""Better inputs place workers and visitors as they say."""

import geopandas as gpd
import pandas as pd
import pytest
import shapely
from support import districts

import geomob

EVERYBODY_WORKS = geomob.DailyEPR(worker_share=1)


@pytest.fixture(scope="module")
def strip():
    """Four zones in a row, each about 8 km wide."""
    columns = {"relevance": [6e4, 3e4, 1e4, 0], "Jobs": [1, 0, 2, 7], "shops": [0, 5, 0, 0]}
    boxes = [shapely.box(11 + x / 10, 43, 11.1 + x / 10, 43.1) for x in range(4)]
    return gpd.GeoDataFrame(columns, geometry=boxes, index=list("abcd"), crs=4326)


def commuters(zones, model=EVERYBODY_WORKS, **options):
    visits = geomob.simulate(zones, model, agents=8000, hours=96, seed=1, **options)
    work = visits[visits["activity"] == "work"].groupby("user")["zone"].first()
    home = visits.groupby("user")["zone"].first()[work.index]
    return pd.crosstab(home, work, normalize=True)


def flows(*rows):
    return pd.DataFrame(rows, columns=["origin", "destination", "flow"])


def test_workplaces_fill_as_the_jobs_say_however_far_they_are(strip):
    filled = commuters(strip, jobs="jobs").sum()
    assert filled.to_dict() == pytest.approx({"a": 0.1, "c": 0.2, "d": 0.7}, abs=0.015)


def test_the_nearest_jobs_go_to_the_nearest_people(strip):
    table = commuters(strip, jobs="Jobs")
    assert table.loc["a", "a"] / 0.6 > 2 * table.loc["b", "a"] / 0.3


def test_a_table_of_commuting_is_followed_with_its_own_rates_of_work(strip):
    table = flows(("a", "a", 10), ("a", "d", 20), ("b", "a", 50), ("c", "b", 20))
    found = commuters(strip, geomob.DailyEPR(worker_share=0.4), commuting=table).stack()
    expected = table.set_index(["origin", "destination"])["flow"] / 100
    assert found[found > 0].to_dict() == pytest.approx(expected.to_dict(), abs=0.025)


def test_commuters_from_elsewhere_are_counted(strip, caplog):
    commuters(strip, commuting=flows(("a", "a", 70), ("a", "x", 20), ("d", "a", 10)))
    assert "Left out 30 of 100 commuters" in caplog.text


def test_other_places_follow_the_attraction(strip):
    visits = geomob.simulate(strip, "daily", agents=500, attraction="shops", seed=1)
    assert set(visits.loc[visits["activity"] == "other", "zone"]) == {"b"}
    assert set(visits.loc[visits["activity"] == "school", "zone"]) == {"a", "b", "c"}


@pytest.mark.rough
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"jobs": "offices"}, "no column 'offices' for `jobs`"),
        ({"jobs": "none"}, "Choose another `jobs`"),
        ({"attraction": "none"}, "Choose another `attraction`"),
        ({"commuting": flows(("x", "y", 5))}, "No flow in `commuting` joins two of the zones"),
        ({"commuting": flows(("a", "b", 5)), "jobs": "Jobs"}, "or `jobs`, not both"),
    ],
)
def test_bad_inputs_are_refused(strip, options, message):
    with pytest.raises(geomob.InputError, match=message):
        geomob.simulate_batches(strip.assign(none=0), "daily", **options)


@pytest.mark.parametrize(("commuters", "share"), [(50_000, 0.5), (500, 0.33)])
def test_a_table_says_how_many_work_unless_it_is_a_sample(strip, commuters, share):
    table = flows(("a", "a", 0.6 * commuters), ("b", "a", 0.4 * commuters))
    visits = geomob.simulate(strip, "daily", agents=4000, seed=1, commuting=table)
    assert visits.query("activity == 'work'")["user"].nunique() / 4000 == pytest.approx(
        share, abs=0.025
    )


def test_a_blank_is_no_jobs(strip):
    assert commuters(
        strip.assign(Jobs=[None, 3, None, None]).astype({"Jobs": float}), jobs="Jobs"
    ).columns.tolist() == ["b"]


def test_jobs_that_nobody_can_reach_are_named(strip, caplog):
    commuters(strip, jobs="jobs")
    assert "Too few" not in caplog.text
    zones = districts(5000, Town=(0, 0, 4, 4), Far=(9000, 0, 9004, 4)).assign(jobs=[10, 500])
    geomob.simulate(zones, EVERYBODY_WORKS, agents=1, hours=1, jobs="jobs")
    assert "`jobs` of 'Far': about 5,000 work there, and the jobs call for 9,804" in caplog.text
    assert "Too many go to 'Town'" in caplog.text


@pytest.mark.parametrize(
    ("residents", "words"),
    [
        (2100, []),
        (10_000, ["disagree in 1 zone: 'c'. The first has 1,000 commuters for 10,000 residents"]),
        (600, ["disagree in 1 zone: 'c'", "Left out 400 commuters"]),
    ],
)
def test_zones_whose_table_and_population_disagree_are_named(strip, caplog, residents, words):
    table = flows(("a", "a", 1000), ("b", "a", 1000), ("c", "d", 1000))
    zones = strip.assign(relevance=[2500, 2400, residents, 0])
    geomob.simulate(zones, "daily", agents=1, hours=1, commuting=table)
    assert len(caplog.records) == len(words)
    assert all(own in caplog.text for own in words)


@pytest.mark.parametrize("day", ["2025-01-06", "2025-01-12"])
def test_the_map_of_one_day_has_everybody_with_a_workplace(strip, day):
    table = flows(("a", "a", 15_000), ("a", "d", 45_000), ("b", "a", 30_000), ("c", "b", 10_000))
    (written,) = geomob.simulate_to_files(
        strip, "daily", output="map.gpkg", agents=400, hours=24, start_time=day, commuting=table
    )
    lines, zones = (gpd.read_file("map.gpkg", layer=name) for name in ("commuting", "zones"))
    assert lines["workers"].sum() + zones["local_workers"].sum() == pytest.approx(100_000)
    assert "Of 100,000 people who have a workplace" in str(written)


def test_a_town_whose_people_work_elsewhere_is_not_taken_for_a_sample(strip, caplog):
    caplog.set_level("INFO", "geomob")
    table = flows(("a", "a", 5000), ("a", "elsewhere", 25_000))
    geomob.simulate(strip, "daily", agents=1, hours=1, commuting=table)
    assert "5,000 of the 100,000 residents have a workplace" in caplog.text

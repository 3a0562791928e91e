"""Better inputs place workers and visitors as they say."""

import geopandas as gpd
import pandas as pd
import pytest
import shapely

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


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"jobs": "offices"}, "no column 'offices' for `jobs`"),
        ({"jobs": "none"}, "Choose another `jobs`"),
        ({"attraction": "none"}, "Choose another `attraction`"),
        ({"commuting": flows(("x", "y", 5))}, "No flow in `commuting` joins two of the zones"),
        ({"commuting": flows(("a", "b", 5)), "jobs": "Jobs"}, "Leave out `jobs`"),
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

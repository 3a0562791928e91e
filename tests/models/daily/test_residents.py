"""Agents are dealt to zones, and gather at schools and workplaces of real sizes."""

import numpy as np
import pandas as pd
import pytest
import shapely
from pandas.testing import assert_frame_equal
from support import at_sea, districts, homes_of, km, outline, places, polygons

import geomob

CITY = districts(A=(0, 0, 3, 3), B=(3, 0, 6, 3), relevance=[20_000.0, 10_000])
SCHOOLS = places(*at_sea((1, 1), (2, 2.5), (5, 1)).T)[["geometry"]]
DAY = {"hours": 24, "seed": 1, "timezone": "UTC"}


def sizes(visits, activity):
    return visits[visits["activity"] == activity].groupby("location")["user"].nunique()


@pytest.fixture(scope="module")
def region(tuscany):
    return geomob.Region(tuscany)


@pytest.fixture(scope="module")
def everybody():
    return geomob.simulate(CITY, "daily", **DAY)


@pytest.mark.parametrize(("agents", "seed"), [(137, 1), (1000, 2), (30_000, 3), (None, 4)])
def test_each_zone_is_within_five_agents_of_its_count(region, tuscany, agents, seed):
    homes = homes_of(region, agents, seed=seed, timezone=None)
    assert len(homes) == (agents or 100_000)
    found = homes["zone"].value_counts().reindex(tuscany.index, fill_value=0)
    assert (found - len(homes) * tuscany["relevance"] / tuscany["relevance"].sum()).abs().max() < 5


def test_a_small_place_has_all_its_residents_by_default(everybody):
    assert everybody["user"].nunique() == 30_000 and set(everybody["represents"]) == {1}
    assert geomob.simulate(CITY, "d-epr", steps=1)["user"].nunique() == 1000


def test_an_agent_depends_on_no_other_nor_on_batches_or_workers(region, monkeypatch):
    many = geomob.simulate(region, "daily", agents=900, hours=24, seed=1, workers=1)
    monkeypatch.setattr("geomob.simulation.simulation._STARTS_AT_ONCE", 70)
    monkeypatch.setattr("geomob.simulation.simulation.VISITS_PER_BATCH", 100)
    few = geomob.simulate(region, "daily", agents=200, hours=24, seed=1, workers=2)
    expected = many[many["user"] < 200]
    assert_frame_equal(few.drop(columns="represents"), expected.drop(columns="represents"))


@pytest.mark.parametrize("has_count", [True, False])
def test_the_order_of_the_zones_changes_nothing(tuscany, has_count):
    coast = tuscany.to_crs(4326).cx[9:10.7, 42:43.3]  # with its islands
    zones = coast[["relevance", "geometry"] if has_count else ["geometry"]]
    first, second = (
        geomob.simulate(own, "daily", agents=500, **DAY)
        for own in (zones, zones.sample(frac=1, random_state=0))
    )
    assert_frame_equal(first, second, check_categorical=False)


def test_schools_have_some_hundreds_of_pupils_from_nearby(everybody):
    pupils = sizes(everybody, "school")
    assert 200 < pupils.median() < 600 and pupils.min() > 50
    homes = everybody.drop_duplicates("user").set_index("user")
    there = everybody[everybody["activity"] == "school"]
    home = homes.loc[there["user"]]
    assert np.median(km(home["lon"], home["lat"], there["lon"], there["lat"])) < 1.5
    assert not homes["location"].isin(pupils.index).any()


def test_a_few_workplaces_employ_many():
    zone = districts(A=(0, 0, 9, 9), relevance=300_000.0)
    staff = sizes(geomob.simulate(zone, "daily", agents=300_000, **DAY | {"hours": 11}), "work")
    largest = staff.nlargest(len(staff) // 10).sum() / staff.sum()
    assert largest > 0.3 and staff.max() > 8 * staff.median()


def test_pupils_go_to_the_schools_that_are_given(command):
    visits = geomob.simulate(CITY, "daily", agents=2000, schools=SCHOOLS, **DAY)
    found = visits[visits["activity"] == "school"][["lon", "lat"]].drop_duplicates()
    np.testing.assert_allclose(found.sort_values("lon"), SCHOOLS.get_coordinates())
    homes = visits[visits["activity"] == "home"]
    assert not homes["location"].isin(sizes(visits, "school").index).any()
    CITY.to_file("city.gpkg")
    SCHOOLS.to_crs(3857).to_file("schools.gpkg")
    line = "simulate city.gpkg --model daily --agents 2000 --hours 24 --seed 1 --timezone UTC"
    done = command(f"{line} --schools schools.gpkg -o v.parquet")
    assert done.code == 0, done.text
    assert pd.read_parquet("v.parquet")["lon"].tolist() == pytest.approx(list(visits["lon"]))


def test_schools_may_be_grounds_and_those_outside_are_counted(caplog):
    grounds = polygons(*shapely.buffer(shapely.points(at_sea((1, 1), (50, 50))), 0.001))
    visits = geomob.simulate(CITY, "daily", agents=300, schools=grounds, **DAY)
    assert len(sizes(visits, "school")) == 1 and "`schools`" in caplog.text


@pytest.mark.parametrize(
    "schools", [places([10], [45]), pd.DataFrame({"name": ["a"]}), SCHOOLS[:0]]
)
def test_schools_that_serve_nobody_are_refused(schools):
    with pytest.raises(geomob.InputError, match="schools"):
        geomob.simulate(CITY, "daily", agents=10, schools=schools, **DAY)


def test_no_pupil_crosses_the_ocean_to_school():
    tuvalu = outline(176, -9.5, 180, -5.5)
    visits = geomob.simulate(tuvalu, "daily", agents=3000, hours=14, seed=1)
    homes = visits.drop_duplicates("user").set_index("user")
    schools = visits[visits["activity"] == "school"].drop_duplicates("user").set_index("user")
    homes = homes.loc[schools.index]
    assert len(schools) > 300
    assert km(homes["lon"], homes["lat"], schools["lon"], schools["lat"]).max() < 80


def test_no_school_lies_outside_the_boundary():
    inner = shapely.box(*at_sea((0, 0), (6, 2)).ravel())
    visits = geomob.simulate(CITY, "daily", agents=2000, schools=SCHOOLS, boundary=inner, **DAY)
    assert shapely.intersects_xy(inner, visits["lon"], visits["lat"]).all()


def test_a_new_site_fills_its_jobs_and_moves_no_home(everybody):
    ((lon, lat),) = at_sea((5.5, 2.5))
    site = geomob.Scenario([geomob.Change(kind="attract", jobs=1000, lon=lon, lat=lat)])
    visits = geomob.simulate(CITY, "daily", scenario=site, **DAY)
    there = visits[
        (visits["activity"] == "work") & (km(visits["lon"], visits["lat"], lon, lat) < 0.001)
    ]
    assert 650 < there["user"].nunique() < 1100
    before, after = (own.drop_duplicates("user")["lon"].tolist() for own in (everybody, visits))
    assert before == after

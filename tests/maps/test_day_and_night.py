import json
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pyogrio
import pytest
import shapely

import geomob
from geomob.errors import InputError

LON = {"west": 10.2, "east": 11.8}


@pytest.fixture
def towns():
    shapes = [shapely.box(10, 43, 11, 44), shapely.box(11, 43, 12, 44)]
    return gpd.GeoDataFrame(geometry=shapes, index=pd.Index(LON, name="town"), crs=4326)


def person(user, represents, *stays, day="2025-01-10"):
    """Stays are the local hours of arriving and leaving, a town and an activity, from a Friday."""
    rows = pd.DataFrame(stays, columns=["come", "go", "town", "activity"])
    return pd.DataFrame(
        {
            "user": user,
            "time": pd.Timestamp(day, tz="Europe/Rome") + pd.to_timedelta(rows["come"], "h"),
            "location": rows["town"] + " " + rows["activity"],
            "lon": rows["town"].map(LON),
            "lat": 43.5 + 0.01 * (rows["activity"] == "work"),
            "duration": pd.to_timedelta(rows["go"] - rows["come"], "h"),
            "zone": "west",  # as if from another tessellation with the same ids
            "activity": rows["activity"],
            "represents": represents,
        }
    )


@pytest.fixture
def days():
    return [
        person(0, 10, (0, 7, "west", "home"), (9, 17, "east", "work"), (19, 48, "west", "home")),
        person(1, 3, (0, 11, "east", "home"), (13, 17, "east", "work"), (18, 48, "east", "home")),
    ]


def layer(name):
    return pyogrio.read_dataframe("map.gpkg", layer=name)


def test_a_map_has_weekday_people_and_commuters(days, towns):
    geomob.export("map.gpkg", days, towns)
    columns = ["homes", "people_night", "people_midday", "midday_gain", "local_workers"]
    assert layer("zones")[columns].to_numpy().tolist() == [[10, 10, 0, -10, 0], [3, 3, 13, 10, 3]]
    assert layer("commuting").iloc[:, :3].to_numpy().tolist() == [["west", "east", 10]]
    assert list(layer("flows")["trips"]) == [10, 10]
    assert list(layer("trips")["activity"]) == ["work", "home", "work", "home"]


def test_the_clock_can_be_chosen(days, towns):
    # 03:00 in Los Angeles is midday in Rome.
    geomob.export("map.gpkg", days, towns, timezone="America/Los_Angeles")
    assert list(layer("zones")["people_night"]) == [0, 13]
    with pytest.raises(InputError, match="`timezone`"):
        geomob.export("plain.gpkg", days[0].drop(columns="activity"), towns, timezone="UTC")


def test_a_sunday_morning_has_a_night_and_no_midday(towns):
    geomob.export("map.gpkg", person(0, 2, (0, 9, "west", "home"), day="2025-01-12"), towns)
    assert list(layer("zones")["people_night"]) == [2, 0]
    assert layer("zones")["people_midday"].isna().all()
    assert layer("commuting").empty


def test_home_is_where_the_home_visits_are(towns):
    stays = (0, 1, "west", "home"), (2, 3, "east", "work"), (4, 5, "east", "work")
    visits = pd.concat([person(0, 1, *stays), person(1, 1, (0, 1, "west", "other"), *stays[1:])])
    assert list(geomob.profile(visits)["home"]) == ["west home", "east work"]
    assert list(geomob.analyze(visits, towns).people["home_zone"]) == ["west", "east"]


def test_trips_move_in_qgis(qgis_python, days, towns):
    geomob.export("map.gpkg", days, towns)
    here = Path(__file__).parent
    for seen in json.loads(qgis_python(here / "describe_in_qgis.py", "map.gpkg")).values():
        assert not seen["missing_fields"]
    # The commuter is on the way from 06:00 to 08:00 UTC, and the image's 200 pixels span 2°.
    found = json.loads(qgis_python(here / "play_in_qgis.py", "map.gpkg", "06:30", "07:30", "09:00"))
    assert found == [pytest.approx(60, abs=2), pytest.approx(140, abs=2), None]

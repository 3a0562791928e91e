import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

import geomob


def as_scikit_mobility(visits):
    table = visits.rename(columns={"user": "uid", "time": "datetime", "lon": "lng"})
    leaving = (visits["time"] + visits["duration"]).dt.tz_localize(None)
    return table[["uid", "lat", "lng"]].assign(
        datetime=visits["time"].dt.tz_localize(None), leaving_datetime=leaving
    )


def as_trackintel(visits):
    columns = {
        "user_id": visits["user"],
        "started_at": visits["time"],
        "location_id": visits["location"],
    }
    columns["finished_at"] = visits["time"] + visits["duration"]
    points = gpd.points_from_xy(visits["lon"], visits["lat"], crs=4326)
    return gpd.GeoDataFrame(columns, geometry=points).rename_geometry("geom").to_crs(32632)


@pytest.mark.parametrize("convert", [as_scikit_mobility, as_trackintel])
def test_other_libraries_frames_are_measured_as_they_are(visits, convert):
    expected = geomob.profile(visits, weight="dwell").drop(columns="home")
    for table in (convert(visits), geomob.read_visits(convert(visits))):
        pd.testing.assert_frame_equal(
            geomob.profile(table, weight="dwell").drop(columns="home"), expected
        )
    pd.testing.assert_series_equal(
        geomob.jump_lengths(convert(visits)), geomob.jump_lengths(visits)
    )


def test_people_are_never_merged_for_want_of_a_known_name(visits):
    table = as_scikit_mobility(visits)
    assert len(geomob.distance_travelled(table.drop(columns="uid"))) == 1
    with pytest.raises(geomob.InputError, match="lack 'user'"):
        geomob.distance_travelled(table.rename(columns={"uid": "device"}))


def test_a_lone_stay_and_a_tile_id_are_understood(visits, tuscany):
    stays = as_trackintel(visits[:3].assign(lon=[11.0, 11.1, 11.0], lat=43.0))
    stays = stays.assign(location_id=[7, None, 7])
    assert geomob.profile(stays)[["home", "locations"]].to_numpy().tolist() == [[7, 2]]
    assert set(geomob.find_zones(visits, tuscany.assign(tile_ID=tuscany["name"]))) <= set(
        tuscany["name"]
    )


def test_a_column_of_venues_gives_the_locations_but_one_of_towns_does_not(visits):
    shaken = visits.assign(
        lon=visits["lon"] + np.random.default_rng(0).normal(0, 1e-4, len(visits))
    )
    venues = shaken.rename(columns={"location": "venue"})
    pd.testing.assert_frame_equal(geomob.profile(venues), geomob.profile(shaken))
    bare = visits.drop(columns="location")
    pd.testing.assert_frame_equal(geomob.profile(bare.assign(place="Italy")), geomob.profile(bare))

"""No address lies out on open water, and no zone loses its people to it."""

import numpy as np
import pytest
import shapely
from support import KM_PER_DEGREE, districts, geotiff, homes_of, outline, polygons

import geomob
from geomob.geo.world import islets, lakes, land


def km_out(points):
    """How far each point is from the built-in land, or a little more."""
    tree = shapely.STRtree(
        shapely.get_parts(shapely.clip_by_rect(np.append(land(), islets()), *around(points)))
    )
    spots = shapely.points(points[["lon", "lat"]].to_numpy())
    return tree.query_nearest(spots, return_distance=True, all_matches=False)[1] * KM_PER_DEGREE


def around(points):
    lon, lat = points["lon"], points["lat"]
    return lon.min() - 1, lat.min() - 1, lon.max() + 1, lat.max() + 1


@pytest.mark.parametrize("spread", ["settled", "even"])
def test_an_outline_with_its_waters(spread):
    elba = outline(9.9, 42.6, 10.48, 42.9, relevance=30_000.0)
    assert km_out(homes_of(elba, spread=spread)).max() < 2


def test_an_outline_across_the_antimeridian():
    halves = shapely.box(178.4, -17.1, 180, -16), shapely.box(-180, -17.1, -179.5, -16)
    homes = homes_of(polygons(shapely.MultiPolygon(halves)))
    assert 0.005 < (homes["lon"] < 0).mean() < 0.3 and homes["lon"].abs().max() <= 180
    assert km_out(homes).max() < 2


def test_places_on_a_coast(italy):
    visits = geomob.simulate(italy, "daily", agents=20_000, hours=1, seed=1)
    is_ashore = km_out(italy.get_coordinates().set_axis(["lon", "lat"], axis=1)) < 2
    assert is_ashore.all()
    assert km_out(visits).max() < 2


@pytest.mark.parametrize("spread", ["settled", "even"])
def test_nobody_lives_on_a_large_lake(spread):
    homes = homes_of(outline(32.3, -0.9, 33.6, 0.5, relevance=1e6), spread=spread)
    (victoria,) = lakes()[shapely.contains_xy(lakes(), 33, -1.2)]
    islands = shapely.clip_by_rect(islets(), 31, -3, 35, 1)
    water = victoria.difference(shapely.union_all(islands)).buffer(-2 / KM_PER_DEGREE)
    assert not shapely.contains_xy(water, homes["lon"], homes["lat"]).any()


def test_a_zone_wholly_at_sea_keeps_its_people_evenly():
    homes = homes_of(districts(A=(0, 0, 10, 10)), 4000)
    counts = np.histogram2d(homes["x"], homes["y"], 2, [(0, 10), (0, 10)])[0]
    assert counts.sum() == 4000 and np.abs(counts - 1000).max() < 60


def test_a_zone_at_sea_beside_one_on_land():
    zones = polygons(
        shapely.box(10.3, 43.5, 10.5, 43.7), shapely.box(9.6, 43.5, 9.8, 43.7), relevance=[3e4, 1e4]
    )
    homes = homes_of(zones)
    assert abs((homes["lon"] < 9.8).sum() - 500) <= 5


def test_a_raster_beats_the_built_in_land():
    file = geotiff([[100, 0, 0, 0]], (10, 43.5, 10.4, 43.6))
    homes = homes_of(outline(10, 43.5, 10.4, 43.6), population=file)
    assert homes["lon"].max() <= 10.1


def test_a_boundary_beats_it_too_and_holds_everybody():
    zone, sea = outline(9.8, 43.5, 10.5, 43.7, relevance=1e4), shapely.box(9.8, 43.5, 10.2, 43.7)
    assert homes_of(zone, boundary=sea)["lon"].max() <= 10.2


def test_homes_follow_the_picture_within_a_boundary():
    zone, inner = outline(133, -24.5, 135, -23, relevance=1e4), shapely.box(133.87, -24, 134.5, -23)
    homes = homes_of(zone, boundary=inner)
    assert shapely.intersects_xy(inner, homes["lon"], homes["lat"]).all()
    assert (homes["lon"] < 133.97).mean() > 0.6

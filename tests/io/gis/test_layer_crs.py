import geopandas as gpd
import pytest
import shapely
from support import polygons, saved

import geomob

BOXES = shapely.box(-74, 40.7, -73.9, 40.8), shapely.box(-73.9, 40.7, -73.8, 40.8)
ZONES = polygons(*BOXES, population=[1000, 3000])
ROADS = gpd.GeoDataFrame(
    {"highway": ["primary"]}, geometry=[shapely.LineString([(-74, 40.7), (-73.9, 40.7)])], crs=4326
)
# The CRS that the coordinates are in, the one that the file states, and the refusal.
MISLABELLED = [
    (4326, 2263, "look like degrees. Give `crs` EPSG:4326"),
    (4326, 3857, "look like degrees. Give `crs` EPSG:4326"),
    (32618, 4326, "cannot be degrees. Give their `crs`"),
    (3857, 32618, "outside the area of that CRS.*`crs`"),
    (32618, 27700, "outside the area of that CRS.*`crs`"),
]


def labelled(frame, true, stated, name="l.gpkg"):
    frame.to_crs(true).set_crs(stated, allow_override=True).to_file(name)
    return name


@pytest.mark.parametrize(("true", "stated", "cause"), MISLABELLED)
@pytest.mark.parametrize("name", ["l.shp", "l.gpkg"])
def test_zones_and_populations(true, stated, cause, name):
    labelled(ZONES, true, stated, name)
    with pytest.raises(geomob.InputError, match=cause):
        geomob.read_tessellation(name)
    cells = geomob.tessellate(geomob.read_tessellation(name, crs=true), size_km=5)
    assert round(cells["area_km2"].sum()) == 187
    with pytest.raises(geomob.InputError, match=cause):
        geomob.add_relevance(ZONES, name)
    counts = geomob.add_relevance(ZONES, name, crs=true)["relevance"]
    assert list(counts) == pytest.approx([1000, 3000], rel=0.01)


@pytest.mark.parametrize(("true", "stated", "cause"), MISLABELLED)
def test_roads(true, stated, cause):
    with pytest.raises(geomob.InputError, match=cause):
        geomob.read_roads(labelled(ROADS, true, stated))
    roads = geomob.read_roads("l.gpkg", crs=true).to_crs(4326)
    assert list(roads.total_bounds) == pytest.approx([-74, 40.7, -73.9, 40.7])


def test_a_crs_may_be_used_well_past_its_edge_and_farther_on_request():
    lecce = polygons(shapely.box(18.1, 40.3, 18.2, 40.4))
    assert geomob.read_tessellation(labelled(lecce, 32632, 32632)).crs == 32632
    hawaii = polygons(shapely.box(-158, 21.3, -157.8, 21.5))
    with pytest.raises(geomob.InputError, match="label is right, give `crs` EPSG:5070"):
        geomob.read_tessellation(labelled(hawaii, 5070, 5070))
    assert geomob.read_tessellation("l.gpkg", crs=5070).crs == 5070


def test_degrees_are_refused_under_a_crs_that_the_user_assigned():
    with pytest.raises(geomob.InputError, match="look like degrees"):
        geomob.read_tessellation(saved("lon,lat\n10,45\n11,45\n"), crs=32632)
    with pytest.raises(geomob.InputError, match=r"look like degrees.*set_crs\(4326"):
        geomob.tessellate(ZONES.set_crs(2263, allow_override=True))


@pytest.mark.parametrize(("true", "stated", "cause"), MISLABELLED)
def test_records(true, stated, cause):
    visits = gpd.GeoDataFrame(
        {"user": 1, "time": ["2024-01-01 08:00", "2024-01-01 09:00"]},
        geometry=gpd.points_from_xy([-74, -73.9], [40.7, 40.8]),
        crs=4326,
    )
    with pytest.raises(geomob.InputError, match=cause):
        geomob.read_visits(labelled(visits, true, stated))
    assert list(geomob.read_visits("l.gpkg", crs=true)["lon"]) == pytest.approx([-74, -73.9])

import geopandas as gpd
import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod
from support import km, places, polygons

import geomob

WGS84 = Geod(ellps="WGS84")
NORWAY = polygons(shapely.Polygon([(5, 58), (12, 59), (15, 66), (31, 70), (26, 71), (5, 63)]))
FIJI = polygons(shapely.box(177, -19, 180, -16) | shapely.box(-180, -19, -178.2, -16))


def blob(rng, lon, lat):
    corners = shapely.points(rng.uniform(-0.3, 0.3, (6, 2)) + np.array([lon, lat]))
    return shapely.union_all(shapely.buffer(corners, 0.12, quad_segs=2)) - corners[0].buffer(0.03)


@pytest.mark.parametrize("shape", ["square", "hexagon", "h3", "voronoi"])
@given(st.integers(0, 10**6), st.sampled_from([(10, 43), (180, -17), (25, 78)]), st.floats(4, 90))
def test_cells_cover_the_boundary_without_overlap_and_keep_its_total(shape, seed, centre, size):
    rng = np.random.default_rng(seed)
    land = blob(rng, *centre)
    towers = places(*rng.normal(centre, 0.1, (30, 2)).T).drop(columns="relevance")
    options = {"points": towers} if shape == "voronoi" else {"size_km": size}
    cells = geomob.tessellate(polygons(land, relevance=[1000]), shape=shape, **options)
    assert cells.is_valid.all()
    assert cells["relevance"].sum() == pytest.approx(1000)
    shapes = shapely.transform(shapely.get_parts(cells.geometry.to_numpy()), lambda xy: xy % 360)
    land = shapely.transform(land, lambda xy: xy % 360)
    assert shapely.area(shapes).sum() == pytest.approx(land.area, rel=1e-7)
    probes = shapely.points(rng.uniform(land.bounds[:2], land.bounds[2:], (400, 2)))
    hits = np.bincount(shapely.STRtree(shapes).query(probes, "within")[0], minlength=400)
    assert list(hits) == list(shapely.contains(land, probes))


@pytest.mark.parametrize(("shape", "sides", "side_km"), [("square", 4, 1), ("hexagon", 6, 3**-0.5)])
@pytest.mark.parametrize("name", ["tuscany", "norway", "fiji"])
def test_size_is_true_on_the_ground(tuscany, name, shape, sides, side_km):
    land, size = {
        "tuscany": (polygons(tuscany.union_all().convex_hull, crs=32632), 2),
        "norway": (NORWAY, 12),
        "fiji": (FIJI, 5),
    }[name]
    cells = geomob.tessellate(land, shape=shape, size_km=size)
    whole = cells[cells["area_km2"] > 0.9999 * cells["area_km2"].median()].to_crs(4326)
    assert len(whole) > 0.8 * len(cells)
    measured = np.array(
        [
            WGS84.geometry_area_perimeter(cell)
            for cell in whole.geometry
            if cell.geom_type == "Polygon"
        ]
    )
    np.testing.assert_allclose(
        np.abs(measured[:, 0]), (1e3 * size) ** 2 * (1 if sides == 4 else 3**0.5 / 2), rtol=0.011
    )
    np.testing.assert_allclose(measured[:, 1] / sides, 1e3 * size * side_km, rtol=0.01)


@pytest.mark.parametrize("crs", [4326, 3460, 3857])
def test_cells_and_agents_stay_in_fiji(crs):
    cells = geomob.tessellate(FIJI.to_crs(crs).make_valid(), size_km=30)
    assert cells.is_valid.all()
    assert cells["area_km2"].sum() == pytest.approx(169_800, rel=0.01)
    visits = geomob.simulate(cells, geomob.DensityEPR(), agents=50, steps=50, seed=1)
    assert visits["lon"].abs().min() > 177


def test_a_voronoi_cell_is_the_land_nearest_to_its_point():
    rng = np.random.default_rng(0)
    towers = places(
        *rng.uniform([10, 60], [20, 65], (200, 2)).T, np.arange(200), [f"t{i}" for i in range(200)]
    )
    cells = geomob.tessellate(polygons(shapely.box(10, 60, 20, 65)), points=towers)
    probes = gpd.GeoSeries.from_xy(*rng.uniform([10, 60], [20, 65], (2000, 2)).T, crs=4326)
    distance = km(
        probes.x.to_numpy()[:, None],
        probes.y.to_numpy()[:, None],
        towers.geometry.x,
        towers.geometry.y,
    )
    rows = towers.index.get_indexer(geomob.find_zones(probes, cells))
    assert (distance[np.arange(2000), rows] - distance.min(axis=1)).max() < 0.1
    assert list(cells["relevance"]) == list(range(200))


def test_too_many_cells_are_refused(tuscany):
    with pytest.raises(geomob.TooLargeError, match=r"2,000,000.*size_km"):
        geomob.tessellate(tuscany, size_km=0.01)


@pytest.mark.parametrize("suffix", ["gpkg", "parquet", "geojson"])
def test_the_commands_output_is_ready_to_simulate(command, tuscany, suffix):
    assert (
        command(f"tessellate sample_data/tuscany.shp --shape h3 --size-km 20 -o c.{suffix}").code
        == 0
    )
    assert geomob.read_tessellation(f"c.{suffix}").index.str.len().unique() == [15]
    assert command(f"simulate c.{suffix} --agents 2 -o out.parquet").code == 0


def test_a_point_outside_brings_no_people_in(caplog):
    cells = geomob.tessellate(
        polygons(shapely.box(1, 1, 2, 2)), points=places([1.1, 2.01], 1.5, [5, 900])
    )
    assert list(cells["relevance"]) == [5]
    assert "900 of 905" in caplog.text

import numpy as np
import pyogrio
import pytest
import rasterio
import shapely
from hypothesis import given
from hypothesis import strategies as st
from support import on_equator, places, polygons

import geomob
from geomob.io.gis import rasters

ZONES = polygons(shapely.box(10, -1, 11, 1), shapely.box(11, -1, 14, 1))


def relevance(zones, source, **options):
    return list(geomob.add_relevance(zones, source, **options)["relevance"])


def raster(values, west=10, **options):
    values = np.array(values, "float32", ndmin=2)
    height, width = values.shape
    layout = {"height": height, "width": width, "count": 1, "dtype": "float32", "crs": "EPSG:4326"}
    with rasterio.open(
        "p.tif", "w", transform=rasterio.Affine(2, 0, west, 0, -2, 1), **layout | options
    ) as file:
        file.write(values, 1)
    return "p.tif"


def test_polygons_are_shared_by_area_and_the_rest_is_reported(caplog):
    source = polygons(shapely.box(9, -1, 13, 1), people=[400])
    assert relevance(ZONES, source, column="PEOPLE", spread="even") == pytest.approx([100, 200])
    assert "100 of 400" in caplog.text
    assert "relevance" not in ZONES
    with pytest.raises(geomob.InputError, match=r"column.*'people'"):
        geomob.add_relevance(ZONES, source)


def test_points_bring_their_counts_and_visits_count_one_each():
    assert relevance(ZONES, places([10.5, 12, 13], 0, [5, 7, 1]).to_crs(3857)) == [5, 8]
    assert relevance(ZONES, on_equator([5, 5, 200], [5])) == [3, 1]


def test_places_take_what_is_nearest():
    assert relevance(places([10, 12], 0), ZONES.assign(pop=[10, 30])) == pytest.approx(
        [10, 30], rel=1e-3
    )


def test_a_raster_is_shared_by_coverage_without_its_nodata(caplog):
    assert relevance(ZONES, raster([10, -3.4e38, 6], nodata=-3.4e38)) == pytest.approx([5, 5])
    assert "6 of 16" in caplog.text
    with pytest.raises(geomob.InputError, match="nodata"):
        geomob.add_relevance(ZONES, raster([10, -9999]))


@pytest.mark.parametrize("sea", [np.nan, 0])
def test_an_island_keeps_the_people_of_its_coastal_pixels(sea):
    halves = polygons(shapely.box(13, -4, 14, -2), shapely.box(14, -4, 15.5, -2))
    assert relevance(halves, raster(np.pad([[1.0, 2], [3, 4]], 1, constant_values=sea))) == [4, 6]


@pytest.mark.parametrize("tile", [1, 2, 1024])
def test_a_region_keeps_its_coast_and_shares_its_border(tile, monkeypatch):
    monkeypatch.setattr(rasters, "_TILE", tile)
    region = polygons(shapely.box(13, -1, 17, 1))
    assert relevance(region, raster([np.nan, 100, 10, 2, 1000])) == [111]
    assert relevance(region, raster([1000, 100, 10, 2, 1000])) == [61]


def test_zones_that_the_counts_do_not_reach_are_said(caplog):
    assert relevance(ZONES, ZONES[:1].assign(pop=5)) == [5, 0]
    assert "1 of 2 zones get a relevance of 0" in caplog.text
    assert "covers 75% of the zones' area" in caplog.text
    assert "evenly" not in caplog.text


def test_one_count_over_many_cells_is_said(caplog):
    cells = geomob.tessellate(ZONES[:1].assign(relevance=900), size_km=50, spread="even")
    assert cells["relevance"].sum() == pytest.approx(900)
    assert f"1 polygon is spread evenly over its area, among {len(cells)} zones" in caplog.text


def test_options_that_a_source_cannot_use_are_refused():
    with pytest.raises(geomob.InputError, match="`where` does not apply to a raster"):
        geomob.add_relevance(ZONES, raster([1]), where="a = 1")
    with pytest.raises(geomob.InputError, match="`crs` does not apply to a frame"):
        geomob.add_relevance(ZONES, places([10.5], 0), crs=4326)


def test_a_raster_may_run_past_180():
    assert relevance(
        polygons(shapely.box(179, -1, 183, 1)), raster([1, 2], west=179)
    ) == pytest.approx([3])


@given(st.lists(st.floats(1, 1e7), min_size=2, max_size=2), st.floats(20, 300), st.floats(20, 300))
def test_a_total_survives_any_change_of_zones(counts, first, second):
    squares = geomob.tessellate(ZONES.assign(relevance=counts), size_km=first)
    hexagons = geomob.tessellate(ZONES, shape="hexagon", size_km=second)
    assert sum(relevance(hexagons, squares)) == pytest.approx(sum(counts))


def test_a_run_records_its_population_file():
    zones = geomob.add_relevance(ZONES, raster([1, 2]))
    geomob.simulate_to_files(zones, geomob.DensityEPR(), output="o.gpkg", agents=1, steps=1)
    assert "p.tif" in pyogrio.read_dataframe("o.gpkg", layer="run")["input_options"][0]
    assert not ZONES.attrs

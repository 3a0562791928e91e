import numpy as np
import pyogrio
import pytest
import rasterio
import shapely
from hypothesis import given
from hypothesis import strategies as st
from support import on_equator, places, polygons

import geomob

ZONES = polygons(shapely.box(10, -1, 11, 1), shapely.box(11, -1, 14, 1))


def relevance(zones, source, **options):
    return list(geomob.add_relevance(zones, source, **options)["relevance"])


def raster(values, west=10, **options):
    values = np.array(values, "float32")
    layout = {"height": 1, "width": values.size, "count": 1, "dtype": "float32", "crs": "EPSG:4326"}
    with rasterio.open(
        "p.tif", "w", transform=rasterio.Affine(2, 0, west, 0, -2, 1), **layout | options
    ) as file:
        file.write(values[None], 1)
    return "p.tif"


def test_polygons_are_shared_by_area_and_the_rest_is_reported(caplog):
    source = polygons(shapely.box(9, -1, 13, 1), people=[400])
    assert relevance(ZONES, source, column="PEOPLE") == pytest.approx([100, 200])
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

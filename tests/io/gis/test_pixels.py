import gzip
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest
import rasterio
import shapely
from support import polygons

import geomob

ZONES = polygons(shapely.box(10, 45, 10.1, 45.1), shapely.box(10.1, 45, 10.2, 45.1))
KM2 = 174.7


def raster(values, dtype="float32", name="p.tif", crs=4326, box=(10, 45, 10.2, 45.1), **options):
    values = np.broadcast_to(values, (10, 20)).astype(dtype)
    west, south, east, north = box
    grid = rasterio.Affine((east - west) / 20, 0, west, 0, (south - north) / 10, north)
    layout = {"height": 10, "width": 20, "count": 1, "dtype": dtype, "crs": f"EPSG:{crs}"}
    with rasterio.open(name, "w", transform=grid, **layout, **options) as file:
        file.write(values, 1)
    return name


def with_gap(mark):
    return [mark] * 6 + [5] * 14


def people(source, **options):
    return geomob.add_relevance(ZONES, source, **options)["relevance"].sum()


@pytest.mark.parametrize(
    ("mark", "dtype"),
    [(2**31 - 1, "int32"), (-(2**31), "int32"), (2**32 - 1, "uint32"), (2**31 - 1, "float32"),
     (3.4e38, "float32"), (-3.4028235e38, "float32"), (1.797e308, "float64"), (np.inf, "float32")],
)  # fmt: skip
def test_a_mark_that_measures_nothing_is_no_data(mark, dtype, caplog):
    caplog.set_level("INFO", "geomob")
    assert people(raster(with_gap(mark), dtype)) == pytest.approx(700)
    assert "as no data, in 60 pixels" in caplog.text
    assert "counts per pixel, which gives the zones 4.0 per km²" in caplog.text


@pytest.mark.parametrize(
    ("mark", "dtype"),
    [(65535, "uint16"), (32767, "int16"), (255, "uint8"), (9999, "float32"), (-9999, "int16"),
     (-200, "float64"), (-99.9, "float32"), (888888, "int32"), (999999999, "float32")],
)  # fmt: skip
def test_any_other_mark_is_refused_with_the_option_that_settles_it(mark, dtype):
    file = raster(with_gap(mark), dtype)
    with pytest.raises(geomob.InputError, match="marks missing data") as refusal:
        people(file)
    nodata = re.search(r"`nodata` (\S+)\.( |$)", str(refusal.value))[1]
    assert people(file, nodata=nodata) == pytest.approx(700)


def test_a_usual_mark_may_be_real_or_may_not_be_the_declared_one():
    file = raster(with_gap(9999), nodata=-1)
    with pytest.raises(geomob.InputError, match="`nodata` none"):
        people(file)
    assert people(file, nodata="none") == pytest.approx(700 + 60 * 9999)


@pytest.mark.parametrize("name", ["ita_pd_2020_1km.tif", "gpw_population_density_2020.tif"])
def test_a_raster_named_for_densities_needs_its_unit(name):
    with pytest.raises(geomob.InputError, match="`per` km2"):
        people(raster(100, name=name))
    assert people(name, per="km2") == pytest.approx(100 * KM2, rel=1e-3)
    assert people(name, per="ha") == pytest.approx(10_000 * KM2, rel=1e-3)
    assert people(name, per="pixel") == pytest.approx(100 * 200)


def test_a_density_is_per_km2_on_the_ground():
    file = raster(100, crs=3857, box=ZONES.to_crs(3857).total_bounds)
    assert people(file, per="km2") == pytest.approx(100 * KM2, rel=5e-3)


def test_more_people_than_land_can_hold_are_refused(command):
    ZONES.to_file("z.gpkg")
    raster(200_000)
    line = "tessellate z.gpkg --size-km 5 --population p.tif -o o.gpkg"
    assert re.search("40,000,000 people on 175 km².*--population-per pixel", command(line).text)
    assert "40,000,000 in all" in command(f"{line} --population-per pixel").text


def test_simulate_takes_the_mark_too(command):
    ZONES.to_file("z.gpkg")
    raster(with_gap(65535), "uint16")
    line = "simulate z.gpkg --population p.tif --agents 2 --steps 2 -o o.gpkg"
    assert "--population-nodata 65535" in command(line).text
    assert "700 in all" in command(f"{line} --population-nodata 65535").text


def test_degrees_labelled_as_metres():
    with pytest.raises(geomob.InputError, match="`crs` EPSG:4326"):
        people(raster(5, crs=32632))
    assert people("p.tif", crs=4326) == pytest.approx(1000)


def test_a_raster_may_be_compressed_or_zipped_beside_its_documents():
    Path("p.tif.gz").write_bytes(gzip.compress(Path(raster(5)).read_bytes()))
    with zipfile.ZipFile("p.zip", "w") as archive:
        archive.write("p.tif")
        archive.writestr("about.xlsx", "")
    assert [people("p.tif.gz"), people("p.zip")] == pytest.approx([1000, 1000])


@pytest.mark.parametrize("option", [{"nodata": 0}, {"per": "km2"}])
def test_a_rasters_options_are_refused_elsewhere(option):
    ZONES.assign(pop=1).to_file("z.gpkg")
    for source in ("z.gpkg", ZONES.assign(pop=1)):
        with pytest.raises(geomob.InputError, match="does not apply"):
            people(source, **option)


def test_a_tag_of_units_may_speak_of_density():
    with rasterio.open(raster(10), "r+") as file:
        file.update_tags(units="people per km2")
    with pytest.raises(geomob.InputError, match="may hold densities"):
        people("p.tif")


def test_a_box_cut_from_a_larger_raster_is_shared_by_area():
    assert people(raster(10, box=(9.995, 45, 10.205, 45.1))) == pytest.approx(2000 * 0.2 / 0.21)

import bz2
import gzip
import json
import warnings
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pyogrio.raw
import pytest
import shapely
from support import needs_native_geometry, squares

import geomob

ZONES = squares().rename(columns={"relevance": "population"}).to_crs(32632)
PEOPLE = {"A": 1000, "B": 2000, "C": 3000, "D": 4000}


def people(file):
    return geomob.read_tessellation(file, relevance="population")["relevance"].to_dict()


@pytest.mark.parametrize(("name", "packer"), [("z.gpkg.gz", gzip), ("z.geojson.bz2", bz2)])
def test_a_compressed_layer(name, packer):
    ZONES.to_file(Path(name).stem)
    packed = packer.compress(Path(Path(name).stem).read_bytes())
    Path(name).write_bytes(packed)
    assert people(name) == PEOPLE
    assert geomob.add_relevance(ZONES, name)["relevance"].to_dict() == pytest.approx(PEOPLE)
    Path(name).write_bytes(packed[:-40])
    with pytest.raises(geomob.InputError, match=f"{name} cannot be unpacked"):
        people(name)


def test_measures_along_a_shape_raise_no_warning():
    points = shapely.to_wkb(
        shapely.from_wkt(["POINT M (10 45 1)", "POINT M (11 45 2)"]), flavor="iso"
    )
    with warnings.catch_warnings(action="ignore"):
        pyogrio.raw.write(
            "m.shp", points, [np.array([5, 7])], ["population"], geometry_type="Point",
            crs="EPSG:4326", layer_options={"SHPT": "POINTM"},
        )  # fmt: skip
    with pytest.warns(UserWarning, match="Measured"):
        pyogrio.read_dataframe("m.shp")
    with warnings.catch_warnings(action="error", category=UserWarning):
        assert people("m.shp") == {0: 5, 1: 7}


class Wkb(pa.ExtensionType):
    """pyarrow stores a column of this name as Parquet's GEOMETRY."""

    def __init__(self):
        super().__init__(pa.binary(), "geoarrow.wkb")

    def __arrow_ext_serialize__(self):
        return json.dumps({"crs": "EPSG:32632"}).encode()

    @classmethod
    def __arrow_ext_deserialize__(cls, storage, stored):
        return cls()


@needs_native_geometry
def test_parquet_with_native_geometry_and_no_geo_key():
    shapes = pa.ExtensionArray.from_storage(Wkb(), pa.array(ZONES.geometry.to_wkb()))
    table = pa.table({"id": list(PEOPLE), "population": list(PEOPLE.values()), "geom": shapes})
    pq.write_table(table, "z.parquet", store_schema=False)
    assert people("z.parquet") == PEOPLE
    assert geomob.read_tessellation("z.parquet").geom_equals(ZONES.geometry).all()

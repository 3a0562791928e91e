"""Tables from polars, pyarrow and DuckDB give what pandas' frames give."""

import json

import duckdb
import geopandas as gpd
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal
from pyproj import CRS
from support import flow_counts, needs_native_geometry, squares

import geomob

TIMES = pd.to_datetime(["2024-05-01 08:00", "2024-05-01 18:00"], utc=True)
POINTS = gpd.points_from_xy([10.05, 10.15], [43.05, 43.05], crs=4326)


def arrow(frame):
    return pa.Table.from_pandas(frame, preserve_index=False)


def polars(frame):
    return pl.from_arrow(arrow(frame))


def relation(frame):
    return duckdb.from_arrow(arrow(frame))


@pytest.mark.parametrize("convert", [arrow, polars, relation])
def test_visits_are_read_prepared_and_measured(visits, convert):
    expected = geomob.profile(visits)
    for table in (geomob.read_visits(convert(visits)), geomob.prepare(convert(visits))):
        assert_frame_equal(geomob.profile(table), expected)
    assert_frame_equal(geomob.profile(convert(visits)), expected)
    assert_series_equal(geomob.jump_lengths(convert(visits)), geomob.jump_lengths(visits))


@pytest.mark.parametrize("held_in", [list, iter])
def test_batches_may_be_polars_frames(visits, held_in):
    halves = [polars(visits[visits["user"] < 50]), polars(visits[visits["user"] >= 50])]
    assert_frame_equal(geomob.profile(held_in(halves)), geomob.profile(visits))


def test_long_ids_categories_and_a_second_table_come_through():
    calls = pl.DataFrame({"user": [2**62 + 1, 2**62 + 2, None], "time": "2024-05-01"})
    calls = calls.with_columns(tower=pl.Series(["b", "a", "a"], dtype=pl.Categorical))
    towers = pl.DataFrame({"tower": ["a", "b"], "lon": [10.0, 11.0], "lat": 43.0})
    visits = geomob.read_visits(calls, locations=towers)
    assert visits[["user", "location", "lon"]].to_numpy().tolist() == [
        [2**62 + 1, "b", 11],
        [2**62 + 2, "a", 10],
    ]


def test_trips_and_flows_are_read_and_counted():
    trips = pl.DataFrame({"origin": ["A", "A", "B"], "destination": ["B", "B", "C"]})
    for table in (trips, geomob.read_trips(trips)):
        assert flow_counts(geomob.count_flows(table, squares())) == {"AB": 2, "BC": 1}
    assert flow_counts(geomob.read_flows(trips.with_columns(flow=5))) == {"AB": 10, "BC": 5}


@pytest.mark.parametrize("encoding", ["WKB", "geoarrow"])
def test_geoarrow_points_keep_their_crs(encoding):
    records = gpd.GeoDataFrame({"user": 1, "time": TIMES}, geometry=POINTS).to_crs(32632)
    table = pa.table(records.to_arrow(geometry_encoding=encoding))
    pq.write_table(table, "r.parquet")
    for source in (table, "r.parquet"):
        assert geomob.read_visits(source)["lon"].tolist() == pytest.approx([10.05, 10.15])


class Wkb(pa.ExtensionType):
    """What pyarrow writes as Parquet's GEOMETRY or GEOGRAPHY."""

    def __init__(self, about):
        self.about = about
        super().__init__(pa.binary(), "geoarrow.wkb")

    def __arrow_ext_serialize__(self):
        return json.dumps(self.about).encode()

    @classmethod
    def __arrow_ext_deserialize__(cls, _, serialized):
        return cls(json.loads(serialized))


def save_native(about, **shapes):
    columns = {
        name: pa.ExtensionArray.from_storage(Wkb(about), pa.array(gpd.GeoSeries(own).to_wkb()))
        for name, own in shapes.items()
    }
    table = pa.table({"user": [1, 1], "time": TIMES} | columns)
    with pq.ParquetWriter("r.parquet", table.schema, store_schema=False) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata({"utm": CRS(32632).to_json()})
    return "r.parquet"


@needs_native_geometry
@pytest.mark.parametrize(
    ("about", "crs"),
    [
        ({"crs": "OGC:CRS84"}, 4326),
        ({"crs": "OGC:CRS84", "edges": "spherical"}, 4326),
        ({"crs": "EPSG:32632"}, 32632),
        ({"crs": "srid:32632"}, 32632),
        ({"crs": "projjson:utm"}, 32632),
        ({"crs": CRS(32632).to_json_dict()}, 32632),
    ],
)
def test_parquets_own_geometry_is_read_in_its_crs(about, crs):
    visits = geomob.read_visits(save_native(about, shape=POINTS.to_crs(crs)))
    assert visits["lon"].tolist() == pytest.approx([10.05, 10.15])


@needs_native_geometry
def test_a_crs_that_is_not_known_is_asked_for():
    name = save_native({"crs": "srid:0"}, shape=POINTS.to_crs(32632))
    with pytest.raises(geomob.InputError, match="Give its `crs`"):
        geomob.read_visits(name)
    assert geomob.read_visits(name, crs=32632)["lon"][0] == pytest.approx(10.05)


@needs_native_geometry
def test_two_columns_of_points_are_the_ends_of_trips():
    ends = POINTS.to_crs(32632)
    name = save_native({"crs": "EPSG:32632"}, origin=ends, destination=ends[::-1])
    assert flow_counts(geomob.count_flows(geomob.read_trips(name), squares())) == {"AB": 1, "BA": 1}


def test_a_frame_with_two_names_for_its_people_is_refused(visits):
    table = visits.rename(columns={"user": "uid"})
    assert len(geomob.profile(table.assign(user_id=table["uid"]))) == 100
    with pytest.raises(geomob.InputError, match="'uid' and 'user_id' could each be the user"):
        geomob.profile(table.assign(user_id=0))


def test_a_lazy_frame_is_collected():
    polars = pytest.importorskip("polars")
    lazy = polars.LazyFrame({"user": [1], "time": ["2024-03-29 10:00"], "lon": 11.0, "lat": 43.0})
    assert len(geomob.read_visits(lazy)) == 1

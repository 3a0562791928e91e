"""What a row stands beside: a peer that does the same work, or the least that it could take.

Each function prepares, and returns the work to time.
"""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow.csv
import pyarrow.parquet
import pyogrio
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from features.land import CRS


class Limit(NamedTuple):
    words: str
    prepare: Callable


def _read(path):
    """Return a file's tables, as pyarrow or GDAL reads them. Other files are only bytes."""
    if path.is_dir():
        return [table for file in sorted(path.iterdir()) for table in _read(file)]
    if path.suffix in (".gpkg", ".osm"):
        return [pyogrio.read_arrow(path, layer) for layer, _ in pyogrio.list_layers(path)]
    readers = {".csv": pyarrow.csv.read_csv, ".parquet": pyarrow.parquet.read_table}
    return [(path.suffix, readers.get(path.suffix, Path.read_bytes)(path))]


def _write(path, kind, table):
    if isinstance(kind, dict):
        shapes = {"geometry_name": kind["geometry_name"], "geometry_type": kind["geometry_type"]}
        shapes = shapes | {"crs": kind["crs"]} if kind["geometry_type"] else {}
        pyogrio.write_arrow(table, path.with_suffix(".gpkg"), **shapes)
    elif kind == ".csv":
        pyarrow.csv.write_csv(table, path)
    elif kind == ".parquet":
        pyarrow.parquet.write_table(table, path)
    else:
        path.write_bytes(table)


def files_alone(read, written=()):
    """Read the same inputs, and write again what geomob wrote, with nothing in between."""
    tables = [table for path in written for table in _read(path)]

    def work():
        for path in read:
            _read(path)
        with tempfile.TemporaryDirectory() as folder:
            for number, (kind, table) in enumerate(tables):
                _write(Path(folder, str(number)), kind, table)

    return work


def reading(name):
    return Limit("the library reads the file", lambda given: files_alone([given.file(name)]))


def fastmob(name, **options):
    def prepare(given):
        import fastmob

        return partial(getattr(fastmob, name), given.their_visits, **options)

    return Limit(f"fastmob's {name}", prepare)


def duckdb(words, query):
    def prepare(given):
        import duckdb

        return partial(
            duckdb.execute,
            f"create or replace table t as {query}",
            [str(given.file("records.csv"))],
        )

    return Limit(f"DuckDB {words}", prepare)


def _sjoin(given):
    points = gpd.GeoSeries.from_xy(given.records["lon"], given.records["lat"], crs=4326)
    return partial(gpd.sjoin, points.to_frame("geometry"), given.areas.to_crs(4326))


def _dijkstra(given):
    links, ends = given.links, given.demand["origin"].unique()
    graph = coo_array((links["minutes"], (links["from_node"], links["to_node"]))).tocsr()
    return partial(dijkstra, graph, indices=ends)


def _pulls(given):
    """Work out gravity's term for all pairs, and nothing else."""
    x, y = shapely.get_coordinates(given.towns.to_crs(CRS).geometry).T
    mass = given.towns["relevance"].to_numpy()
    return lambda: [(mass / (1 + (x - a) ** 2 + (y - b) ** 2)).sum() for a, b in np.c_[x, y]]


def _grouping(given):
    return lambda: given.records.groupby(["user", "location"]).size()


def _as_many_rows(given, result):
    """Draw a random number for each value of the result."""
    size = result.size if isinstance(result, pd.DataFrame | np.ndarray) else result
    rng, block = np.random.default_rng(1), np.empty(min(size, 10**5))
    return lambda: [rng.random(out=block) for _ in range(size // len(block))]


SORT = duckdb("reads and sorts", 'from read_csv(?) order by "user", time')
MOVES = duckdb(
    "counts the moves",
    'select a, location, count(*) from (select location, lag(location) over (partition by "user"'
    " order by time) a from read_csv(?)) where a != location group by all",
)
SJOIN = Limit("geopandas.sjoin", _sjoin)
DIJKSTRA = Limit("SciPy searches once from each zone", _dijkstra)
PULLS = Limit("NumPy weighs all pairs once", _pulls)
GROUPING = Limit("pandas counts each person's places", _grouping)
DRAWING = Limit("NumPy draws as many numbers", _as_many_rows)

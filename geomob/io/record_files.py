"""Open records of any format as chunks of a plain table."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import geopandas as gpd
import pandas as pd
import pyarrow.parquet as pq
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from geomob.errors import InputError
from geomob.files import MANIFEST
from geomob.io.delimited import read_delimited
from geomob.io.layers import VERSION_KEY, parquet_metadata, read_layer
from geomob.io.tables import is_table, table_chunks
from geomob.territory.lookup import degrees_of_records

_ROWS_PER_CHUNK = 1_000_000
_PLT_PREAMBLE = re.compile(r"\W*0(\W+2\W+255\b.*|\W*)")
_FIRST_GPS_YEAR = 1980


class Source(NamedTuple):
    """A table that can be read more than once, and what its format fixes about its columns."""

    chunks: Callable[[], Iterator[pd.DataFrame]]
    fixed: dict[str, Any]


_IN_DEGREES = {"lon": "lon", "lat": "lat", "crs": None}


def open_records(file: Path, layer: str | None, crs: Any, encoding: str | None) -> Source:
    """Choose the reader by the file's name, or by what a folder holds."""
    files = [file] if file.is_file() else sorted(f for f in file.rglob("[!._]*") if f.is_file())

    def ending(*suffixes: str) -> list[Path]:
        return [found for found in files if found.suffix.lower() in suffixes]

    if logs := ending(".plt"):
        return Source(
            lambda: (_geolife(log, encoding) for log in logs), _IN_DEGREES | {"timezone": "UTC"}
        )
    if logs := ending(".gpx"):
        return Source(lambda: (_gpx(log, file) for log in logs), _IN_DEGREES)
    if parts := ending(".parquet", ".geoparquet"):
        if "geo" not in parquet_metadata(parts[0]):
            _require_one_table(file, parts)
            return Source(lambda: _parquet(parts), {})
    elif file.is_file() and is_table(file):
        return Source(lambda: table_chunks(file, encoding, layer), {})
    elif file.is_dir() and not ending(".shp", ".gdbtable"):
        raise InputError(f"The folder '{file}' holds no .plt, .gpx or .parquet files.")
    features = read_layer(file, layer=layer, crs=crs, encoding=encoding, own_layer="visits")
    if file.suffix.lower() == ".gpkg":
        _require_all_tracks(file, features)
    return open_frame(features)


def open_frame(frame: pd.DataFrame) -> Source:
    """Accept a frame in place of a file."""
    frame = frame.reset_index(
        drop=not any(name and name not in frame for name in frame.index.names)
    )
    frame.attrs = {}
    if not isinstance(frame, gpd.GeoDataFrame):
        return Source(lambda: iter([frame.rename(columns=str)]), {})
    table = pd.DataFrame(frame.drop(columns=frame.active_geometry_name))
    # geomob's own layers keep exact degrees, also for points that their CRS cannot show.
    if list(table.columns[:7]) != ["user", "start", "end", "location", "zone", "lon", "lat"]:
        table["lon"], table["lat"] = degrees_of_records(frame)
    return Source(lambda: iter([table]), _IN_DEGREES)


def _require_all_tracks(file: Path, visits: pd.DataFrame) -> None:
    if "user" in visits and "people" in pyogrio.list_layers(file)[:, 0]:
        people = pyogrio.read_info(file, layer="people")
        drawn = visits["user"].nunique()
        if VERSION_KEY in (people["dataset_metadata"] or {}) and drawn < people["features"]:
            raise InputError(
                f"{file.name} holds the visits of only {drawn:,} of its {people['features']:,} "
                f"people. "
                "Write it as .parquet, or with all `tracks`."
            )


def _require_one_table(folder: Path, parts: list[Path]) -> None:
    if (folder / MANIFEST).is_file():
        expected = json.loads((folder / MANIFEST).read_bytes())["parts"]
        if len(parts) != expected:
            raise InputError(
                f"'{folder}' has {len(parts):,} Parquet files, and its run wrote {expected:,}. "
                f"Copy it again."
            )
    for part in parts:
        parquet_metadata(part)
        if not pq.read_schema(part).equals(pq.read_schema(parts[0])):
            raise InputError(f"{part.name} has other columns than {parts[0].name}. Move one out.")


def _parquet(parts: list[Path]) -> Iterator[pd.DataFrame]:
    row = 0
    for part in parts:
        # Buffering ahead would keep the whole file in memory.
        with pq.ParquetFile(part, pre_buffer=False) as stored:
            for batch in stored.iter_batches(_ROWS_PER_CHUNK):
                chunk = batch.to_pandas(ignore_metadata=True)
                yield chunk.set_axis(pd.RangeIndex(row, row := row + len(chunk)))
            if row == 0:
                yield stored.schema_arrow.empty_table().to_pandas(ignore_metadata=True)


def _geolife(file: Path, encoding: str | None) -> pd.DataFrame:
    fixes = pd.concat(read_delimited(file, encoding, _PLT_PREAMBLE))
    if fixes.shape[1] < 7:
        raise InputError(f"{file.name} is not a Geolife log, which has 7 columns.")
    folder = file.resolve().parent
    user = (folder.parent if folder.name.lower() == "trajectory" else folder).name
    fixes = fixes.iloc[:, [0, 1, 5, 6]].set_axis(["lat", "lon", "date", "time"], axis=1)
    fixes.attrs = {"file": file.name}
    return fixes.assign(user=user)


def _gpx(file: Path, root: Path) -> pd.DataFrame:
    """Read a file's track points. The person is its subfolder, or else its own name."""
    try:
        fixes = pyogrio.read_dataframe(file.resolve(), layer="track_points", columns=["time"])
    except (DataSourceError, DataLayerError):
        raise InputError(f"{file.name} is not a whole GPX file.") from None
    time = pd.to_datetime(fixes["time"], utc=True, format="ISO8601")
    user = file.stem if root in (file, file.parent) else file.relative_to(root).parts[0]
    lon, lat = shapely.get_coordinates(fixes.geometry).T
    # An earlier time comes from a clock that was never set.
    time = time.where(time.dt.year >= _FIRST_GPS_YEAR)
    return pd.DataFrame({"user": user, "time": time, "lon": lon, "lat": lat})

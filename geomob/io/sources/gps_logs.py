"""GPX files and Geolife logs, whose person is named by their path."""

import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from geomob.errors import InputError
from geomob.io.gis.gdal_paths import gdal_path
from geomob.io.table import Table
from geomob.io.text.delimited import read_delimited
from geomob.io.text.layout import EmptyTableError

_PLT_PREAMBLE = re.compile(
    r"\W*(0(\W+2\W+255\b.*)?|Geolife trajectory|WGS 84|Altitude is in Feet|Reserved 3)\W*"
)
_FIRST_GPS_YEAR = 1980


def read_log(file: Path, root: Path, encoding: str | None) -> Iterator[Table]:
    """Yield the fixes of one file, which was found under ``root``."""
    yield _gpx(file, root) if file.suffix.lower() == ".gpx" else _geolife(file, encoding)


def _geolife(file: Path, encoding: str | None) -> Table:
    fixes = Table.concat(read_delimited(file, encoding, _PLT_PREAMBLE)).rows
    if fixes.shape[1] < 7:
        raise InputError(f"{file.name} is not a Geolife log, which has 7 columns.")
    folder = file.resolve().parent
    user = (folder.parent if folder.name.lower() == "trajectory" else folder).name
    lat, lon, date, clock = (fixes.iloc[:, column] for column in (0, 1, 5, 6))
    time = (date + " " + clock + "Z").where((date != "") & (clock != ""), "")
    table = pd.DataFrame({"user": user, "time": time, "lon": lon, "lat": lat})
    return Table(table).in_file(file.name)


def _gpx(file: Path, root: Path) -> Table:
    """Read a file's track points. The person is its subfolder, or else its own name."""
    try:
        fixes = pyogrio.read_dataframe(gdal_path(file), layer="track_points", columns=["time"])
    except (DataSourceError, DataLayerError):
        raise InputError(f"{file.name} is not a whole GPX file.") from None
    if fixes.empty:
        raise EmptyTableError(f"{file.name} has no tracks. Waypoints and routes are no records.")
    time = pd.to_datetime(fixes["time"], utc=True, format="ISO8601")
    user = file.stem if root in (file, file.parent) else file.relative_to(root).parts[0]
    # An earlier time comes from a clock that was never set.
    time = time.where(time.dt.year >= _FIRST_GPS_YEAR)
    lon, lat = fixes.geometry.x, fixes.geometry.y
    return Table(pd.DataFrame({"user": user, "time": time, "lon": lon, "lat": lat}))

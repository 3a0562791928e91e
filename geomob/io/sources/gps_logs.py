"""GPX files and Geolife logs, whose person is named by their path."""

import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from geomob.errors import InputError
from geomob.io.gis.gdal_paths import gdal_path
from geomob.io.text.delimited import read_delimited
from geomob.io.text.layout import EmptyTableError

_PLT_PREAMBLE = re.compile(
    r"\W*(0(\W+2\W+255\b.*)?|Geolife trajectory|WGS 84|Altitude is in Feet|Reserved 3)\W*"
)
_FIRST_GPS_YEAR = 1980


def read_log(file: Path, root: Path, encoding: str | None) -> Iterator[pd.DataFrame]:
    """Yield the fixes of one file, which was found under ``root``."""
    yield _gpx(file, root) if file.suffix.lower() == ".gpx" else _geolife(file, encoding)


def _geolife(file: Path, encoding: str | None) -> pd.DataFrame:
    fixes = pd.concat(read_delimited(file, encoding, _PLT_PREAMBLE))
    if fixes.shape[1] < 7:
        raise InputError(f"{file.name} is not a Geolife log, which has 7 columns.")
    folder = file.resolve().parent
    user = (folder.parent if folder.name.lower() == "trajectory" else folder).name
    lat, lon, date, clock = (fixes.iloc[:, column] for column in (0, 1, 5, 6))
    time = (date + " " + clock + "Z").where((date != "") & (clock != ""), "")
    table = pd.DataFrame({"user": user, "time": time, "lon": lon, "lat": lat})
    table.attrs = {"file": file.name}
    return table


def _gpx(file: Path, root: Path) -> pd.DataFrame:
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
    return pd.DataFrame(
        {"user": user, "time": time, "lon": fixes.geometry.x, "lat": fixes.geometry.y}
    )

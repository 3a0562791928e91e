"""Look up where each row is in a second table, of towers, venues or stations."""

from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.compiled import Floats
from geomob.errors import InputError
from geomob.files import AnyPath, existing_file
from geomob.frames import as_pandas
from geomob.io.columns.positions import Positions, Screen, from_columns
from geomob.io.gis.layers import as_features, read_rows
from geomob.io.options import Reading
from geomob.io.sources.opening import as_table
from geomob.io.table import Table
from geomob.io.text.tables import is_table
from geomob.records.column_names import LAT_NAMES, LOCATION_NAMES, LON_NAMES
from geomob.territory.matching import matching_rows
from geomob.territory.tessellation import Territory


def from_lookup(name: str, places: pd.DataFrame) -> Positions:
    """Look a column's ids up in a table from ``read_locations``."""
    lon, lat = (np.append(places[axis], np.nan) for axis in ("lon", "lat"))

    def read(chunk: Table) -> tuple[Floats, Floats]:
        rows = matching_rows(places.index, chunk.ids(name).to_pandas())
        return lon[rows], lat[rows]

    return Positions(read, "the second table", f"whose '{name}' has no coordinates in `locations`")


def read_locations(given: AnyPath | pd.DataFrame, key: str, options: Reading) -> pd.DataFrame:
    """Read the coordinates of towers, venues or zones, indexed by their ids as text."""
    if isinstance(given := as_pandas(given), pd.DataFrame):
        file, table = Path("`locations`"), as_table(given)
        is_plain = not isinstance(table.rows, gpd.GeoDataFrame)
    else:
        file = existing_file(given)
        is_plain = is_table(file)
        is_text = is_plain and file.suffix.lower() != ".xlsx"
        encoding = options.encoding if is_text or file.suffix.lower() == ".shp" else None
        table = read_rows(file, None, encoding, asked=str(options.location_id))
    if is_plain and table.find("lon", options.lon, LON_NAMES):
        axes = (
            table.require("lon", options.lon, LON_NAMES),
            table.require("lat", options.lat, LAT_NAMES),
        )
        screen = Screen()
        x, y, _ = screen(*from_columns(*axes, options.crs).read(table))
        screen.require_rare()
        others = [name for name in table if name not in axes]
    else:
        features = as_features(
            table, file, crs=options.crs, lon=options.lon, lat=options.lat, id=options.location_id
        )
        table = Table(features[~(features.geometry.isna() | features.is_empty)])
        x, y = Territory(table.rows[["geometry"]]).anchors
        others = [name for name in table if name != "geometry"]
    same_name = [] if key.isdecimal() else [key]
    name = table.find("location_id", options.location_id, same_name) or (
        others[0] if len(others) == 1 else None
    )
    usual = (*LOCATION_NAMES, "station", "station_id", "stop_id", "zone_id")
    name = name or table.find("location_id", usual=usual)
    name = name or table.require("location_id", usual=("id", "zone"))
    places = pd.DataFrame({"id": table.ids(name).to_pandas(), "lon": x, "lat": y})
    places = places[places["id"] != ""].dropna().drop_duplicates().set_index("id")
    if not places.index.is_unique:
        raise InputError(
            f"{file.name} puts '{name}' {places.index[places.index.duplicated()][0]} at more than "
            "one point. Keep one row for each id."
        )
    return places

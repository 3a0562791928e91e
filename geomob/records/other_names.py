"""Accept frames with scikit-mobility's or trackintel's column names."""

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.compiled import Floats
from geomob.errors import InputError
from geomob.frames import as_pandas
from geomob.geo.sphere import haversine_km
from geomob.records.column_names import IN_LIBRARIES, LOCATION_NAMES
from geomob.territory.lookup import degrees_of_records

_OURS = {theirs: ours for ours, names in IN_LIBRARIES.items() for theirs in names}
_OURS["started_at"] = "time"  # In a file, this may as well be when a trip began.
_HEAD_ROWS = 20_000
_OF_ONE_PERSON = {"datetime", "lat", "lng", "leaving_datetime", "cluster", "tid"}


def with_our_names(visits: pd.DataFrame) -> pd.DataFrame:
    """Return a frame as it is, unless it lacks a column that it has under another name."""
    visits = as_pandas(visits)
    if not isinstance(visits, pd.DataFrame):
        raise InputError(
            f"Visits must be a DataFrame, not a {type(visits).__name__}. Read a file with "
            f"read_visits first."
        )
    if {"user", "time", "lon", "lat"} <= set(visits.columns):
        return _with_location(visits)
    renamed = _their_names(visits)
    table = pd.DataFrame(visits).rename(columns={theirs: ours for ours, theirs in renamed.items()})
    if isinstance(visits, gpd.GeoDataFrame) and visits.active_geometry_name and "lon" not in table:
        table["lon"], table["lat"] = degrees_of_records(visits)
    if "user" not in table and set(visits.columns) <= _OF_ONE_PERSON:
        table["user"] = 0  # scikit-mobility's way to hold one person
    for leaving in {"finished_at", "leaving_datetime"} & set(table.columns):
        table["duration"] = pd.to_datetime(table[leaving], utc=True) - pd.to_datetime(
            table["time"], utc=True
        )
    if "location" in renamed and pd.api.types.is_numeric_dtype(table["location"]):
        # trackintel leaves a lone stay without a location, so each gets its own, below zero.
        lone = table["location"].isna()
        if not lone.all():
            table["location"] = table["location"].where(~lone, -lone.cumsum()).astype("int64")
    return _with_location(table)


def _their_names(visits: pd.DataFrame) -> dict[str, str]:
    """Return the column that stands for each of ours that is lacking."""
    found: dict[str, str] = {}
    for theirs, ours in _OURS.items():
        if theirs in visits and ours not in visits:
            first = found.setdefault(ours, theirs)
            if first != theirs and not visits[first].equals(visits[theirs]):
                raise InputError(
                    f"'{first}' and '{theirs}' could each be the {ours}. Rename one to '{ours}'."
                )
    return found


def _with_location(visits: pd.DataFrame) -> pd.DataFrame:
    """Take a column such as ``venue`` as the reader does, if it names every row's own spot."""
    found = [name for name in visits if str(name).lower() in LOCATION_NAMES]
    if "location" in visits or len(found) != 1 or visits[found[0]].hasnans:
        return visits
    head = visits.head(_HEAD_ROWS).reindex(columns=[found[0], "lon", "lat"])
    if not all(map(pd.api.types.is_float_dtype, (head["lon"], head["lat"]))):
        return visits
    lon, lat = (head[axis].to_numpy(np.float64) for axis in ("lon", "lat"))
    is_spot = share_astray(head[found[0]], lon, lat) < 0.005
    return visits.assign(location=visits[found[0]]) if is_spot else visits


def share_astray(ids: pd.Series, lon: Floats, lat: Floats) -> float:
    """Return the share of rows that lie over a kilometre from the first with the same id."""
    first = pd.DataFrame({"lon": lon, "lat": lat}).groupby(ids.to_numpy()).transform("first")
    return float((haversine_km(lon, lat, first["lon"], first["lat"]) > 1).sum() / max(len(ids), 1))

"""Accept frames with scikit-mobility's or trackintel's column names."""

import geopandas as gpd
import pandas as pd

from geomob.errors import InputError
from geomob.records.column_names import IN_LIBRARIES
from geomob.territory.lookup import degrees_of_records

_OURS = {theirs: ours for ours, names in IN_LIBRARIES.items() for theirs in names}
_OURS["started_at"] = "time"  # In a file, this may as well be when a trip began.
_OF_ONE_PERSON = {"datetime", "lat", "lng", "leaving_datetime", "cluster", "tid"}


def with_our_names(visits: pd.DataFrame) -> pd.DataFrame:
    """Return a frame as it is, unless it lacks a column that it has under another name."""
    if not isinstance(visits, pd.DataFrame):
        raise InputError(
            f"Visits must be a DataFrame, not a {type(visits).__name__}. Read a file with "
            f"read_visits first."
        )
    if {"user", "time", "lon", "lat"} <= set(visits.columns):
        return visits
    renamed = {
        ours: theirs for theirs, ours in _OURS.items() if theirs in visits and ours not in visits
    }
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
    return table

"""The formats of roads, each known by its columns, and the credit that each is owed."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import geopandas as gpd
import pandas as pd

from geomob.io.table import Table
from geomob.roads.columns.cells import find
from geomob.roads.columns.driving import Driving
from geomob.roads.columns.walking import Walking, read_tags
from geomob.roads.formats import gmns, os_open_roads, osm, osmnx, overture, pgrouting, plain


class Format(NamedTuple):
    """How to know a format, read its columns, and first redraw its lines if they need it."""

    fits: Callable[[Table], bool]
    describe: Callable[[Driving], None]
    prepared: Callable[[gpd.GeoDataFrame, Path | None], gpd.GeoDataFrame] = lambda lines, _: lines
    describe_paths: Callable[[Walking], None] = read_tags


# The first that fits is taken. Several are made from OpenStreetMap, and keep its ids.
_FORMATS = (
    Format(plain.was_read, plain.describe_again),
    Format(gmns.fits, gmns.describe, gmns.prepared, gmns.describe_paths),
    Format(pgrouting.fits, pgrouting.describe),
    Format(overture.fits, overture.describe, overture.prepared, overture.describe_paths),
    Format(osmnx.fits, osmnx.describe, describe_paths=osmnx.describe_paths),
    Format(osm.fits, osm.describe, describe_paths=osm.describe_paths),
    Format(os_open_roads.fits, os_open_roads.describe, describe_paths=os_open_roads.describe_paths),
    Format(lambda _: True, plain.describe),
)


def format_of(lines: pd.DataFrame) -> Format:
    """Return the format that a layer's columns show."""
    return next(own for own in _FORMATS if own.fits(Table(lines)))


def credit_of(lines: pd.DataFrame) -> str | None:
    """Return the credit that a map or a report owes to the makers of its roads, if any."""
    table = Table(lines)
    if credit := lines.attrs.get("credit"):
        return str(credit)
    if overture.fits(table):
        return overture.CREDIT
    if osm.id_column(table) or find(table, ["other_tags", "fclass"]):
        return osm.CREDIT
    return os_open_roads.CREDIT if os_open_roads.fits(table) else None

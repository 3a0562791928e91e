"""Find the zone of each record."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geomob.compiled import Flags, Floats
from geomob.errors import InputError, log
from geomob.frames import takes_arrow
from geomob.geo.index import NOWHERE
from geomob.geo.projection import to_degrees
from geomob.geo.sphere import wrap_longitude
from geomob.territory.relevance import report_outside
from geomob.territory.territory import Zones, check_degrees, territory_of


@takes_arrow
def find_zones(records: pd.DataFrame, tessellation: Zones) -> pd.Series:
    """Find the polygon that holds each record, or the place nearest to it on the sphere.

    A point on the edge between zones, or in several, always goes to the one with the least id.

    Parameters
    ----------
    records : DataFrame or GeoDataFrame
        Points in any CRS, or a table with ``lon`` and ``lat`` in degrees, such as visits.
    tessellation : GeoDataFrame or Region
        Zones or places.

    Returns
    -------
    Series
        Ids of the tessellation, aligned with the records. Those outside every zone have none,
        and are counted in the ``geomob`` log.

    Examples
    --------
    >>> bool((geomob.find_zones(visits, zones) == visits["location"]).all())
    True
    """
    territory = territory_of(tessellation)
    if len(territory.overlaps.part):
        log.warning("Some zones lie on others. A record in several goes to the least id.")
    rows = territory.index.find(*degrees_of_records(records))
    if len(rows):
        report_outside((rows != NOWHERE).sum(), len(rows), "records")
    return pd.Series(territory.ids_at(rows), index=records.index, name="zone")


def degrees_of_records(records: pd.DataFrame) -> tuple[Floats, Floats]:
    """Return the longitude and latitude of points, NaN where blank or exactly (0, 0)."""
    if isinstance(records, gpd.GeoDataFrame | gpd.GeoSeries):
        if records.crs is None:
            raise InputError("The points have no CRS. Give their `crs`, such as EPSG:4326.")
        points = np.where(records.is_empty, np.array(None), records.geometry.to_numpy())
        if (shapely.get_type_id(points) > 0).any():
            raise InputError("The records must be points.")
        lon, lat = to_degrees(shapely.get_x(points), shapely.get_y(points), records.crs)
    elif isinstance(records, pd.DataFrame) and {"lon", "lat"} <= set(records.columns):
        lon, lat = (records[axis].to_numpy(np.float64, na_value=np.nan) for axis in ("lon", "lat"))
    else:
        raise InputError("The records must be points, or a table with 'lon' and 'lat'.")
    known = is_somewhere(lon, lat)
    check_degrees(*((lon, lat) if known.all() else (lon[known], lat[known])))
    return np.where(known, wrap_longitude(lon), np.nan), lat


def is_somewhere(x: Floats, y: Floats) -> Flags:
    """Mark coordinates that are neither blank nor exactly (0, 0), which stands for no fix."""
    return np.isfinite(x + y) & ((x != 0) | (y != 0))

"""The minutes and kilometres by road between all zones, as a table."""

import numpy as np
import pandas as pd

from geomob.errors import InputError
from geomob.notices import CREDIT
from geomob.region.region import region_of
from geomob.roads.reader import Roads
from geomob.territory.territory import Zones
from geomob.travel.times import report_missing_routes


def travel_times(
    tessellation: Zones, roads: Roads | None = None, *, workers: int | None = None
) -> pd.DataFrame:
    """Find the quickest route by car from each zone to each, in free traffic.

    Parameters
    ----------
    tessellation : GeoDataFrame or Region
        Zones or places. A route joins the roads that are nearest to their middles.
    roads : path or GeoDataFrame, optional
        An OpenStreetMap extract, or lines with a speed or a class. See ``read_roads``. By default,
        those of the region.
    workers : int, optional
        Processes to use on a large network. By default, one for each core.

    Returns
    -------
    DataFrame
        ``origin``, ``destination``, ``minutes`` and ``km``, for every pair. Both are 0 from a zone
        to itself, and NaN where there is no route.

    Examples
    --------
    >>> times = geomob.travel_times(zones.set_index("name"), "sample_data/invented_roads.geojson")
    >>> times.set_index(["origin", "destination"]).loc["Piombino", "Portoferraio"].round().tolist()
    [78.0, 34.0]
    """
    region = region_of(tessellation, {"roads": roads})
    if "roads" not in region.inputs:
        raise InputError("Give the `roads`: an OpenStreetMap extract, or a layer of lines.")
    territory, routes = region.territory, region.inputs["roads"].routes
    minutes, km = routes.matrix(workers=workers)
    report_missing_routes(territory, minutes)
    ids, count = territory.ids, len(territory)
    columns = {"origin": ids.repeat(count), "destination": ids[np.tile(np.arange(count), count)]}
    for name, values in (("minutes", minutes), ("km", km)):
        values[np.isinf(values)] = np.nan
        columns[name] = values.ravel().astype(np.float64).round(4)
    times = pd.DataFrame(columns, copy=False)
    if routes.credit:
        times.attrs[CREDIT] = routes.credit
    return times

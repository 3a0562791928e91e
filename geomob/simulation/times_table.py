"""The minutes and kilometres between all zones, as a table."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
import pandas as pd

from geomob.files import AnyPath
from geomob.notices import CREDIT
from geomob.options import changed, with_options
from geomob.region.region import Region, region_of
from geomob.resources import stage
from geomob.roads.reader import Roads
from geomob.roads.routes import DECIMALS, require_few_zones
from geomob.simulation.door_to_door import door_to_door, require_used, with_moment
from geomob.territory.territory import Zones
from geomob.transit.options import ModeOptions
from geomob.travel.times import report_missing_routes


@stage("Finding the travel times")
@with_options
def travel_times(
    tessellation: Zones,
    roads: Roads | None = None,
    *,
    transit: AnyPath | Sequence[AnyPath] | None = None,
    workers: int | None = None,
    **options: Unpack[ModeOptions],
) -> pd.DataFrame:
    """Find the quickest way from each zone to each: by car in free traffic, or by any ``mode``.

    A mode's times are from door to door, with parking, walks and waits. That of transit is the
    median over a window of departures, or the walk if that is quicker. A car that is given
    ``depart`` meets the congestion of the default residents at that hour.

    Parameters
    ----------
    tessellation : GeoDataFrame or Region
        Zones or places. A route joins the roads that are nearest to their middles.
    roads : path or GeoDataFrame, optional
        An OpenStreetMap extract, or lines with a speed or a class. See ``read_roads``. By default,
        those of the region. Transit can do without: walks are then 1.3 times the straight line.
    transit : path or list of paths, optional
        GTFS feeds, each a zip or a folder. By default, those of the region.
    workers : int, optional
        Threads or processes to use. By default, one for each core.

    Returns
    -------
    DataFrame
        ``origin``, ``destination``, ``minutes`` and ``km``, for every pair. Both are 0 from a zone
        to itself, and NaN where there is no route. ``attrs`` has any ``mode``, and ``depart``.

    Notes
    -----
    By car
        Each zone joins the road nearest to its middle, and reaches one outside itself at 15 km/h. A
        stray fragment, which is under 20 km and under a tenth of the network's longest part, is
        skipped unless the next road is 2 km further. A zone has no route if it is over 20 km from a
        road, or across the sea from it. If that is true of most zones, the roads are refused.

    By transit
        The median of 30 times is the 15th shortest, and a departure that finds no ride counts as
        endless. People walk to and from stops up to 30 minutes beyond their nearest, and for 90 at
        most. They walk up to 10 minutes to change, and need no time to board. The last ride must
        end within 12 hours of the window. ``km`` is that of the median journey, with rides measured
        straight from stop to stop.

    A feed is refused if it has no stop in the zones or within 5 km of one's middle, or no service
    on the date. It is read by these rules:

    - Blank times are filled in by ``shape_dist_traveled``, or else by the distances between stops.
    - A trip in ``frequencies.txt`` runs at whole headways from ``start_time``, and not at
      ``end_time``.
    - Times past 24:00 run on the next date, by their own day's calendar.
    - ``transfers.txt`` replaces the walk by no time (type 1), by its seconds (2) or by a ban (3).
      Staying aboard into another trip counts as a change.
    - Nobody boards or alights where ``pickup_type`` or ``drop_off_type`` is 1. Stops on request are
      served.
    - Service on demand, unknown trips, stops with no position and trips that go back in time are
      left out, and counted.
    - Each feed keeps its own time zone, and ``depart`` is on the zones' clock.

    Examples
    --------
    >>> times = geomob.travel_times(zones.set_index("name"), "sample_data/invented_roads.geojson")
    >>> times.set_index(["origin", "destination"]).loc["Piombino", "Portoferraio"].round().tolist()
    [78.0, 34.0]
    >>> towns = zones.set_index("name").loc[["Prato", "Empoli"]]
    >>> feed = "sample_data/invented_gtfs"
    >>> times = geomob.travel_times(towns, mode="transit", transit=feed, depart="08:00")
    >>> round(times["minutes"][1])
    74
    """
    given = {"roads": roads, "transit": transit}
    named = [name for name, value in given.items() if value is not None]
    inherited = tessellation.inputs if isinstance(tessellation, Region) else ()
    require_used(changed(ModeOptions, options), named, [*named, *inherited])
    region, mode = region_of(tessellation, given), options["mode"]
    territory, count = region.territory, len(region.territory)
    require_few_zones(count)
    chosen = with_moment(region, options)
    by_road = region.inputs.get("roads")
    if mode is None:
        minutes, km = region.inputs["roads"].routes.matrix(workers=workers)
    else:
        minutes, km = door_to_door(region, chosen, workers=workers)
    report_missing_routes(territory, minutes)

    ids = territory.ids
    columns = {"origin": ids.repeat(count), "destination": ids[np.tile(np.arange(count), count)]}
    for name, values in (("minutes", minutes), ("km", km)):
        values[np.isinf(values)] = np.nan
        np.fill_diagonal(values, 0)
        columns[name] = values.ravel().astype(np.float64).round(DECIMALS)
    times = pd.DataFrame(columns, copy=False)
    attrs = {
        CREDIT: by_road and by_road.routes.credit,
        "mode": mode,
        "depart": chosen["depart"] and chosen["depart"].isoformat(),
    }
    times.attrs.update({name: value for name, value in attrs.items() if value})
    return times

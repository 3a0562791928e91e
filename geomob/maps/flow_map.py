"""Write a map of flows."""

import pandas as pd

from geomob.errors import InputError
from geomob.files import AnyPath, check_output, source_of, staged
from geomob.flows.table import placed_flows, zone_totals
from geomob.frames import takes_arrow
from geomob.maps.layers import DEFAULT_FLOW_LINES, MapFile, parse_limit
from geomob.measures.by_mode import has_modes, mode_codes, mode_keys
from geomob.measures.sums import sums_of
from geomob.modes import CAR
from geomob.notices import Notices
from geomob.records.trips.flows import check_flows
from geomob.region.region import Region, files_of, region_of
from geomob.resources import stage
from geomob.roads.reader import Roads
from geomob.roads.routes import Routes
from geomob.territory.territory import Zones
from geomob.written import Written


@stage("Writing the map")
@takes_arrow
def write_flows(
    path: AnyPath,
    flows: pd.DataFrame,
    tessellation: Zones,
    *,
    roads: Roads | Routes | None = None,
    flow_lines: int | str = DEFAULT_FLOW_LINES,
    overwrite: bool = False,
) -> Written:
    """Write a map of flows between different zones, summed over any slices of time.

    Parameters
    ----------
    path : path
        A ``.gpkg`` file. For a table, use ``write_table``.
    flows : DataFrame
        ``origin``, ``destination`` and ``flow``. With a ``mode`` too, each line gains a column
        for each mode, and only the trips by ``car`` go on the roads.
    tessellation : GeoDataFrame or Region
        The zones, which gain each one's ``outflow`` and ``inflow`` over all flows. If those
        were counted with ``min_people``, a total of 0 is left blank.
    roads, flow_lines, overwrite
        As for ``export``. The ``routes`` of ``model_flows`` may stand for its ``roads``.

    Returns
    -------
    Written
        The ``path``, and a note on how many flows are drawn.

    Examples
    --------
    >>> flows = geomob.generate_flows(zones, geomob.Radiation())
    >>> geomob.write_flows("flows.gpkg", flows, zones).notes
    ['The busiest 20,000 of 74,256 flows between zones.']
    """
    file = check_output(path, overwrite=overwrite, formats=(".gpkg",))
    region = region_of(tessellation, {"roads": None if isinstance(roads, Routes) else roads})
    most, territory = parse_limit("flow_lines", flow_lines), region.territory
    if "min_people" in check_flows(flows).attrs and flows.empty:
        raise InputError("No flow has `min_people`, so there is no map. Use larger `zones`.")
    origin, destination, flow, kept = placed_flows(flows, territory)
    leaving, entering = zone_totals(origin, destination, flow, len(territory))
    totals = pd.DataFrame({"outflow": leaving, "inflow": entering}, territory.ids)
    pairs, by_mode = origin * len(territory) + destination, None
    summed = driven = sums_of(pairs, flow)
    if has_modes(flows):
        modes = mode_codes(flows)[kept]
        by_mode = sums_of(mode_keys(pairs, modes), flow)
        driven = sums_of(pairs[modes == CAR], flow[modes == CAR])
    routes = _matching(roads, region) if isinstance(roads, Routes) else region.routes
    inputs = [*files_of(region, {}), source_of(flows), source_of(routes and routes.roads)]
    with staged(path, overwrite=overwrite, inputs=inputs) as draft:
        package = MapFile(draft, territory)
        package.notices, text = Notices.of_table(flows), "Totals over all flows."
        package.mark(territory.frame.attrs)
        if package.notices.min_people > 1:
            totals, text = totals.where(totals > 0), "Totals over only the flows that were kept."
        is_partial = by_mode is not None and package.notices.min_people > 1
        ending = ", each with only the modes that enough people used." if is_partial else "."
        notes = [package.add_busiest("flows", summed, most, ending, by_mode)]
        package.add_shaded_zones(totals, "inflow", text)
        if routes:
            loads = routes.loads(*driven)
            notes.append(package.add_loads(routes, loads, are_cars=by_mode is not None))
        notes += package.finish(territory.frame.total_bounds if routes else None)
    return Written(file, notes=notes)


def _matching(routes: Routes, region: Region) -> Routes:
    if not routes.territory.frame.geometry.equals(region.territory.frame.geometry):
        raise InputError("Those routes join other zones. Give the `roads` themselves.")
    return routes

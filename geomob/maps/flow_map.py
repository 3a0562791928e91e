"""Write a map of flows."""

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.files import AnyPath, check_output, staged
from geomob.flows.table import flows_by_row, zone_totals
from geomob.io.gis.geopackage import GeoPackage
from geomob.maps import styles
from geomob.maps.layers import DEFAULT_FLOW_LINES, add_flow_lines, describe_flows, write_zones
from geomob.maps.result_map import parse_limit
from geomob.measures.sums import sums_of
from geomob.territory.tessellation import Territory
from geomob.written import Written


def write_flows(
    path: AnyPath,
    flows: pd.DataFrame,
    tessellation: gpd.GeoDataFrame,
    *,
    flow_lines: int | str = DEFAULT_FLOW_LINES,
    overwrite: bool = False,
) -> Written:
    """Write a map of flows between different zones, summed over any slices of time.

    Parameters
    ----------
    path : path
        A ``.gpkg`` file. For a table, use ``write_table``.
    flows : DataFrame
        ``origin``, ``destination`` and ``flow``.
    tessellation : GeoDataFrame
        The zones, which gain each one's ``outflow`` and ``inflow`` over all flows.
    flow_lines, overwrite
        As for ``export``.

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
    most, territory = parse_limit("flow_lines", flow_lines), Territory(tessellation)
    origin, destination, flow = flows_by_row(flows, territory)
    leaving, entering = zone_totals(origin, destination, flow, len(territory))
    totals = {"outflow": leaving, "inflow": entering}
    pairs, flow = sums_of(origin * len(territory) + destination, flow)
    drawn = np.argsort(-flow, kind="stable")[: None if most == "all" else int(most)][::-1]
    text = describe_flows(len(drawn), len(pairs)) + "."
    with staged(
        path,
        overwrite=overwrite,
        inputs=[frame.attrs.get("source") for frame in (flows, tessellation)],
    ) as draft:
        package = GeoPackage(draft, territory.crs)
        add_flow_lines(
            package,
            territory,
            *np.divmod(pairs[drawn], len(territory)),
            len(pairs),
            flow=flow[drawn],
        )
        package.describe("flows", text, styles.flows_by("flow", flow[drawn]))
        write_zones(
            package,
            territory,
            pd.DataFrame(totals, territory.ids),
            "inflow",
            "Totals over all flows.",
        )
        package.finish()
    return Written(file, notes=[text])

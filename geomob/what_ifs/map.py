"""Write a what-if as a map of differences."""

import numpy as np
import pandas as pd

from geomob.errors import counted
from geomob.files import AnyPath, check_output, source_of, staged
from geomob.io.gis.geopackage import GeoPackage
from geomob.maps import styles
from geomob.maps.layers import (
    DEFAULT_FLOW_LINES,
    add_flow_lines,
    add_zones,
    parse_limit,
    zone_table,
)
from geomob.maps.roads import add_roads
from geomob.territory.territory import Territory
from geomob.what_ifs.result import WhatIf
from geomob.written import Written

_SHADED_BY = {"people_midday": "people at midday", "arriving_trips_per_day": "daily arrivals"}


def write_what_if(
    path: AnyPath,
    result: WhatIf,
    *,
    flow_lines: int | str = DEFAULT_FLOW_LINES,
    overwrite: bool = False,
) -> Written:
    """Write a GeoPackage of the ``zones`` and ``flows``: gains red, losses blue and noise grey.

    If the what-if had ``roads``, so has the map.

    Parameters
    ----------
    path : path
        A ``.gpkg`` file. For a table, give ``result.zones`` to ``write_table``.
    result : WhatIf
        What ``what_if`` returned.
    flow_lines : int or "all"
        How many lines to draw, of the flows that differ. The clear and the largest come first.
    overwrite : bool
        Whether an existing file may be replaced.

    Returns
    -------
    Written
        The ``path``, and what it holds.

    Examples
    --------
    >>> result = geomob.what_if(zones, "daily", "sample_data/factory.toml", agents=500, seed=1)
    >>> geomob.write_what_if("factory.gpkg", result).content
    'the differences in 273 zones and ... flows'
    """
    file = check_output(path, overwrite=overwrite, formats=(".gpkg",))
    most, territory = parse_limit("flow_lines", flow_lines), Territory(result.tessellation)
    flows = result.flows.query("origin != destination and trips_per_day_agents > 0")
    ranks = np.lexsort((flows["trips_per_day_difference"].abs(), flows["trips_per_day_clear"]))
    drawn = flows.iloc[ranks[::-1][: None if most == "all" else int(most)]]
    with staged(path, overwrite=overwrite, inputs=[source_of(territory.frame)]) as draft:
        package = GeoPackage(draft, territory.crs)
        _write_flows(package, territory, drawn, len(flows))
        _write_zones(package, territory, result)
        if result.roads is not None:
            add_roads(package, result.roads)
            text = "The scenario's trips a day in both directions, less the baseline's."
            package.describe("roads", text, styles.changes("trips_per_day", result.roads, "road"))
        package.add_run(result.record, "The scenario, settings and versions that made this file.")
        notices = package.finish(territory.frame.total_bounds)
    content = (
        f"the differences in {counted(len(territory), 'zone')} and {counted(len(drawn), 'flow')}"
    )
    notes = [f"In all, {len(flows):,} flows differ."] * (len(drawn) < len(flows))
    return Written(file, content, notes + notices, seed=result.seed)


def _write_flows(
    package: GeoPackage, territory: Territory, flows: pd.DataFrame, count: int
) -> None:
    origin, destination = (territory.rows_of(flows[end]) for end in ("origin", "destination"))
    measures = {name: flows[name].to_numpy() for name in flows.columns[2:]}
    add_flow_lines(package, territory, origin, destination, count, "flows", **measures)
    style = styles.changes("trips_per_day", flows, "line")
    package.describe("flows", "The scenario's trips a day, less the baseline's.", style)


def _write_zones(package: GeoPackage, territory: Territory, result: WhatIf) -> None:
    add_zones(package, "zones", territory, zone_table(territory, result.zones))
    shape = "point" if territory.is_points else "polygon"
    # A new site shows best in the people. In a lockdown, those kept in and those kept out cancel.
    measure = max(_SHADED_BY, key=lambda name: result.zones[f"{name}_clear"].sum())
    text = f"The scenario's {_SHADED_BY[measure]}, less the baseline's."
    package.describe("zones", text, styles.changes(measure, result.zones, shape))

"""Write a what-if as a map of differences."""

import numpy as np
import pandas as pd

from geomob.errors import counted
from geomob.files import AnyPath, check_output, source_of, staged
from geomob.maps import styles
from geomob.maps.built import add_built
from geomob.maps.layers import DEFAULT_FLOW_LINES, MapFile, parse_limit
from geomob.maps.outlines import add_outline
from geomob.modes import MODE_NAMES
from geomob.resources import stage
from geomob.territory.territory import Territory
from geomob.what_ifs.amounts import MINUTES
from geomob.what_ifs.result import WhatIf
from geomob.what_ifs.words import changes_only_ways
from geomob.written import Written

_SHADED_BY = {
    "people_midday": "people at midday",
    "arriving_trips_per_day": "daily arrivals",
    "minutes_per_resident": "minutes of travel for a resident in a day",
}


@stage("Writing the map")
def write_what_if(
    path: AnyPath,
    result: WhatIf,
    *,
    flow_lines: int | str = DEFAULT_FLOW_LINES,
    overwrite: bool = False,
) -> Written:
    """Write a GeoPackage of the ``zones`` and ``flows``: gains red, losses blue and noise grey.

    It has any ``roads``, and what the scenario builds. That of an ``outline`` names its ``towns``.
    Zones are shaded by their people at midday or by their arriving trips, whichever changes clearly
    in more of them, or by their residents' minutes if only roads and lines change.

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
        package = MapFile(draft, territory)
        _write_flows(package, drawn, len(flows))
        _write_zones(package, result.zones, changes_only_ways(result.scenario))
        if (roads := result.roads) is not None:
            text = "The scenario's cars a day in both directions, less the baseline's."
            package.add_roads(roads, text, styles.changes("trips_per_day", roads, "road"))
        if result.outline is not None:
            add_outline(package, Territory(result.outline))
        add_built(package, result.built)
        package.add("totals", result.totals.reset_index())
        package.describe("totals", "Both futures for everybody, with the trips by each mode.")
        package.add_run(result.record, "The scenario, settings and versions that made this file.")
        notices = package.finish(territory.frame.total_bounds)
    content = (
        f"the differences in {counted(len(territory), 'zone')} and {counted(len(drawn), 'flow')}"
    )
    notes = [f"In all, {len(flows):,} flows differ."] * (len(drawn) < len(flows))
    return Written(file, content, notes + notices, seed=result.seed)


def _write_flows(package: MapFile, flows: pd.DataFrame, count: int) -> None:
    origin, end = (package.territory.rows_of(flows[own]) for own in ("origin", "destination"))
    measures = {name: flows[name].to_numpy() for name in flows.columns[2:]}
    package.add_flows("flows", origin * len(package.territory) + end, count, measures)
    style = styles.changes("trips_per_day", flows, "line")
    package.describe("flows", "The scenario's trips a day, less the baseline's.", style)


def _write_zones(package: MapFile, zones: pd.DataFrame, is_of_ways: bool) -> None:
    package.add_zones("zones", zones)
    shape = "point" if package.territory.is_points else "polygon"
    # A new site shows best in the people. In a lockdown, those kept in and those kept out cancel.
    clear = {
        name: zones[f"{name}_clear"].sum() * (name != MINUTES[1] or is_of_ways)
        for name in _SHADED_BY
    }
    measure = max(clear, key=clear.__getitem__)
    text = f"The scenario's {_SHADED_BY[measure]}, less the baseline's."
    package.describe("zones", text, styles.changes(measure, zones, shape))
    for other in [own for own in _SHADED_BY if own != measure]:
        package.offer_style("zones", _SHADED_BY[other], styles.changes(other, zones, shape))
    for mode in MODE_NAMES:
        style = styles.changes(f"resident_{mode}_trips_per_day", zones, shape)
        package.offer_style("zones", f"{mode} trips", style)

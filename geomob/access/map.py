"""Write access as a map for QGIS, or as a table."""

import geopandas as gpd
import pandas as pd

from geomob.access.options import ACCESS_FORMATS
from geomob.access.result import Asked
from geomob.access.words import leaving, things, trip
from geomob.errors import counted
from geomob.files import AnyPath, check_output, staged
from geomob.io.table_writers import to_arrow, write_tables
from geomob.maps import access_styles as styles
from geomob.maps.built import add_built
from geomob.maps.layers import MapFile
from geomob.notices import Notices
from geomob.resources import stage
from geomob.territory.territory import Territory
from geomob.written import Written


@stage("Writing the map")
def write_access(path: AnyPath, access: gpd.GeoDataFrame, *, overwrite: bool = False) -> Written:
    """Write what each zone reaches, as a map that is styled for QGIS or as a table.

    The map's ``zones`` are shaded by what they reach or, with a scenario, by their gain or loss.
    The other columns have styles under Load Style. Any ``destinations`` are drawn on top, with
    what the scenario builds.

    Parameters
    ----------
    path : path
        A ``.gpkg``, ``.parquet`` or ``.csv`` file.
    access : GeoDataFrame
        What ``accessibility`` returned, or some of its rows.
    overwrite : bool
        Whether an existing file may be replaced.

    Returns
    -------
    Written
        The ``path``, and what it holds.

    Examples
    --------
    >>> roads = "sample_data/invented_roads.geojson"
    >>> access = geomob.accessibility(zones, "population", mode="bike", roads=roads)
    >>> print(geomob.write_access("access.gpkg", access))
    Wrote access.gpkg: what 273 zones reach within 30 minutes by bike.
    """
    asked = Asked.of(access)
    file = check_output(path, overwrite=overwrite, inputs=asked.sources, formats=ACCESS_FORMATS)
    notices = Notices().including(asked.record)
    with staged(path, overwrite=overwrite) as draft:
        if draft.suffix == ".gpkg":
            _write_map(MapFile(draft, Territory(access)), access, asked)
        else:
            table = pd.DataFrame(access.drop(columns=access.active_geometry_name))
            write_tables(draft, [to_arrow(table.reset_index())], asked.record, notices)
    zones = counted(len(access), "zone reaches", "zones reach")
    return Written(file, f"what {zones} {trip(asked)}", notices.sentences())


def _write_map(package: MapFile, access: gpd.GeoDataFrame, asked: Asked) -> None:
    package.add_zones("zones", None)
    is_points, unit = package.territory.is_points, things(asked)
    # One scale serves both futures and all hours, so that their maps can be compared.
    levels = [own for own in access.filter(regex="^reachable") if not own.endswith("difference")]
    looks = {own: styles.reached(own, access[levels], is_points, unit) for own in levels}
    for name in access.filter(regex="^nearest_minutes(_baseline)?$"):
        looks[name] = styles.nearest(name, asked.record["within_minutes"], is_points)
    for name in access.filter(regex="^reachable.*difference$"):
        looks[name] = styles.gained(name, access.filter(regex="^reachable.*nce$"), is_points, unit)
    if "own_amount" in access:
        looks["own_amount"] = styles.reached("own_amount", access[["own_amount"]], is_points, unit)

    text, first = f"What each zone reaches {trip(asked)}{leaving(asked)}.", "reachable"
    if asked.changes is not None and access["reachable_difference"].any():
        text, first = f"{text[:-1]}: the scenario's, less the baseline's.", "reachable_difference"
    package.describe("zones", text, looks.pop(first))
    for name, style in looks.items():
        package.offer_style("zones", name.replace("_", " "), style)

    if (points := asked.points) is not None:
        shapes = package.points(points.geometry.x.to_numpy(), points.geometry.y.to_numpy())
        package.add("destinations", points[["name", "amount"]], shapes)
        text = f"The {counted(len(points), 'point')} of {asked.record['to']}."
        package.describe("destinations", text, styles.destinations(len(points)))
    add_built(package, asked.built)
    package.add_run(asked.record, "The options, inputs and versions that made this file.")
    package.finish(access.total_bounds)

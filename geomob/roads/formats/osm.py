"""OpenStreetMap's ways, from an extract or from a layer that was made of one."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geomob.errors import counted, listing, log
from geomob.io.table import Table
from geomob.roads.columns import ferries, tags, usual
from geomob.roads.columns.cells import among, each, find, words
from geomob.roads.columns.driving import Driving
from geomob.roads.columns.oneway import DIRECTION_OF, SHUT, directions_in, drive, oneway_column
from geomob.roads.columns.units import zone_kmh
from geomob.roads.columns.walking import Walking, one_way, read_tags
from geomob.roads.formats.osm_files import way_tags

CREDIT = "© OpenStreetMap contributors, ODbL (openstreetmap.org/copyright)"

_IDS = ("osm_id", "osmid", "osm_way_id", "osm_type", "full_id")
# Cars creep along these where a tag lets them in.
_IF_ALLOWED, _CREEPING_KMH = ("track", "pedestrian", "path", "busway"), 10
_SQUARES = ("pedestrian", "footway")


def id_column(table: Table) -> str | None:
    """Return a column that is filled in for the lines that come from OpenStreetMap."""
    return find(table, _IDS) or ("@id" if "@id" in table.rows else None)


def fits(table: Table) -> bool:
    """Say whether a layer has OpenStreetMap's ids and classes, which Geofabrik calls 'fclass'."""
    return (
        bool(id_column(table) and find(table, ["highway", "fclass"])) or "other_tags" in table.rows
    )


def with_tags(lines: pd.DataFrame) -> pd.DataFrame:
    """Give columns to the tags that QGIS and ogr2ogr keep together in ``other_tags``."""
    if "other_tags" not in lines:
        return lines
    together, found = lines["other_tags"].astype("string"), {}
    for tag in way_tags():
        has_tag = together.str.contains(f'"{tag}"=>', regex=False, na=False)
        if has_tag.any() and not Table(lines).named([tag]):
            values = together[has_tag].str.extract(f'"{tag}"=>"([^"]*)"')[0]
            found[tag.replace(":", "_")] = values
    return lines.assign(**found)


def with_outlines(lines: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Turn the squares that are drawn as polygons into lines, which people walk along."""
    shapes = lines.geometry.to_numpy().copy()
    is_square = shapely.get_dimensions(shapes) == 2
    if is_square.any():
        is_square &= among(words(Table(lines), "highway", "fclass"), _SQUARES)
        shapes[is_square] = shapely.boundary(shapes[is_square])
        lines = lines.copy(deep=False)
        lines[lines.active_geometry_name] = gpd.array.from_shapely(shapes, lines.crs)
    return lines


def describe(driving: Driving, merged: bool = False) -> None:
    """Read the tags. Lines are ``merged`` if a list holds the values of several ways."""
    usual.read_class(driving)
    _settle_classes(driving)
    usual.read_added(driving, limit_unit="km/h")
    for tag in ("maxspeed_type", "zone_maxspeed", "source_maxspeed"):
        kmh = each(words(driving.table, tag), zone_kmh)
        np.copyto(driving.limit_kmh, kmh, where=np.isnan(driving.limit_kmh))
    _read_directions(driving)
    tags.read_conditions(driving)
    ferries.close_unlanded(driving, ferries.read_access(driving, merged))
    ferries.read_durations(driving)


def _settle_classes(driving: Driving) -> None:
    """Open the paths that a tag opens to cars, and leave out what is no known road."""
    motorcar, motor = (tags.access_in(words(driving.table, name)) for name in tags.ACCESS[:2])
    is_allowed = np.where(np.isnan(motorcar), motor, motorcar) == tags.OPEN
    driving.class_kmh[is_allowed & among(driving.kind, _IF_ALLOWED)] = _CREEPING_KMH
    if driving.options["road_class"] is not None or driving.options["speed"] is not None:
        return
    is_unknown = np.isnan(driving.class_kmh) & np.isnan(driving.own_kmh)
    # A line with no id was drawn by the user, who must be asked for its speed.
    if name := id_column(driving.table):
        is_unknown &= driving.table[name].notna().to_numpy()
    driving.class_kmh[is_unknown] = 0
    is_area = among(words(driving.table, "area"), ["yes"])
    if (is_named := is_unknown & each(driving.kind, bool, bool) & ~is_area).any():
        log.warning(
            f"The class of {counted(is_named.sum(), 'road')} is not known: "
            f"{listing(driving.kind[is_named].unique())}. To drive on them, give their `speeds`."
        )


def _read_directions(driving: Driving) -> None:
    is_chosen = driving.options["oneway"] is not None
    directions = directions_in(driving, oneway_column(driving), strict=is_chosen)
    for_bikes = directions
    if not is_chosen:
        for mode in reversed(tags.ACCESS[:-1]):
            said = words(driving.table, f"oneway_{mode}")
            own = driving.read(said, DIRECTION_OF.get)
            driving.close(own == SHUT, said)
            directions = np.where(np.isnan(own), directions, own)
            for_bikes = directions if mode == "vehicle" else for_bikes
    is_implied = tags.are_roundabouts(driving.table) | among(driving.kind, ["motorway"])
    drive(driving, directions, is_implied)
    driving.directions = np.where(np.isnan(for_bikes), is_implied, for_bikes)


def describe_paths(walking: Walking) -> None:
    """Read the tags. A direction that is closed only to motors is open to bikes."""
    read_tags(walking, one_way(walking.driving.directions))

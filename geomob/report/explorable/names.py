"""The names on a map. The script shows as many as fit, in this order."""

from typing import Any

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from geomob.compiled import Array, Ints
from geomob.geo.sphere import arcs_km, unit_vectors
from geomob.report.explorable.shapes import RADIUS, Plane
from geomob.settlement.towns import named_within, town_names, towns
from geomob.territory.naming import zone_labels, zone_names
from geomob.territory.territory import Territory

_MOST_TOWNS, _MARGIN, _WEIGHT_OUTSIDE = 4000, 0.3, 0.1
_NEAR_KM, _TRIED = 15, 12
_MOST_ROADS, _OF_A_ROAD = 2000, 0.7


def _towns_around(zones: Territory, plane: Plane) -> pd.DataFrame:
    """Return the towns of GeoNames in and around the zones, the largest first."""
    world, rows = towns(), _rows_around(plane)
    is_inside = zones.is_points or zones.index.find(world.lon[rows], world.lat[rows]) >= 0
    sizes = world.listed[rows] * np.where(is_inside, 1, _WEIGHT_OUTSIDE)
    rows = rows[np.argsort(-sizes, kind="stable")[:_MOST_TOWNS]]
    x, y = plane.xy(world.lon[rows], world.lat[rows]).T
    return pd.DataFrame({"text": town_names()[rows], "x": x, "y": y, "room": np.nan})


def _own_names(zones: Territory, plane: Plane) -> pd.DataFrame:
    """Return the zones' names, the most relevant first. A polygon's shows once it has ``room``."""
    names = zone_names(zones.frame)
    x, y = plane.xy(*zones.anchors).T
    west, _, east, _ = shapely.bounds(zones.shapes).T
    room = np.nan if zones.is_points else RADIUS * np.radians(east - west)
    table = pd.DataFrame({"text": names.to_numpy(), "x": x, "y": y, "room": room})
    if zones.has_relevance:
        table = table.iloc[np.argsort(-zones.frame["relevance"].to_numpy(float), kind="stable")]
    return table.dropna(subset="text")


def place_labels(zones: Territory) -> pd.Index:
    """Call each zone by its name, or else by its id and the town that it is near."""
    labels, is_named = zone_labels(zones.frame), zone_names(zones.frame).notna().to_numpy()
    if is_named.all() or (zones.is_points and is_named.any()):
        return labels
    labels = labels.where(is_named | labels.str.contains(" "), "zone " + labels)
    world, rows = towns(), _rows_around(Plane.around(zones.shapes))
    if not len(rows):
        return labels
    tree, count = KDTree(unit_vectors(world.lon[rows], world.lat[rows])), min(_TRIED, len(rows))
    chords, nearest = tree.query(unit_vectors(*zones.anchors), np.arange(count) + 1)
    # A city reaches further than a village, so its centre is not named after a suburb.
    km, near = arcs_km(chords**2), rows[nearest]
    best = np.arange(len(zones)), np.argmin((km + 0.5) / world.listed[near].clip(1) ** 0.33, axis=1)
    longer = labels + " (near " + pd.Index(town_names()[near[best]], dtype=labels.dtype) + ")"
    return labels.where(is_named | (km[best] > _NEAR_KM), longer)


def _rows_around(plane: Plane) -> Ints:
    return np.concatenate([named_within(*box) for box in plane.window(_MARGIN)])


def place_names(zones: Territory, plane: Plane) -> tuple[dict[str, Any], bool]:
    """Lay out the names, and say whether any is from GeoNames. Named points need no others."""
    own = _own_names(zones, plane)
    known = own.iloc[:0] if zones.is_points and len(own) else _towns_around(zones, plane)
    return _laid_out(pd.concat([known, own[~own["text"].isin(known["text"])]])), bool(len(known))


def names_along(lines: Array, names: pd.Series, plane: Plane) -> dict[str, Any]:
    """Name each road at its stretch nearest its middle, the longest first, once it has room."""
    middles = shapely.get_coordinates(shapely.line_interpolate_point(lines, 0.5, normalized=True))
    x, y = plane.xy(*middles.T).T
    table = pd.DataFrame({"text": names.to_numpy(), "x": x, "y": y}).dropna()
    table["room"] = RADIUS * np.radians(shapely.length(lines[table.index])) * _OF_A_ROAD
    roads = table.groupby("text")
    off_centre = np.hypot(*(table[axis] - roads[axis].transform("median") for axis in "xy"))
    table = table.assign(room=roads["room"].transform("sum"), off_centre=off_centre)
    # Many streets far apart may share a name, such as Church Lane.
    is_one_road = table.groupby("text")["off_centre"].transform("median") < table["room"] / 2
    table = table[is_one_road].sort_values("off_centre", kind="stable")
    return _laid_out(table.drop_duplicates("text").nlargest(_MOST_ROADS, "room"))


def _laid_out(table: pd.DataFrame) -> dict[str, Any]:
    numbers = table[["x", "y", "room"]].astype(float).fillna(-1).round().astype(np.int64)
    return {"text": table["text"].tolist(), **numbers.to_dict("list")}

"""The names on a map. The script shows as many as fit, in this order."""

from typing import Any

import numpy as np
import pandas as pd
import shapely

from geomob.report.explorable.shapes import RADIUS, Plane
from geomob.settlement.towns import named_within, town_names, towns
from geomob.territory.naming import zone_names
from geomob.territory.territory import Territory

_MOST_TOWNS, _MARGIN, _WEIGHT_OUTSIDE = 4000, 0.3, 0.1


def _towns_around(zones: Territory, plane: Plane) -> pd.DataFrame:
    """Return the towns of GeoNames in and around the zones, the largest first."""
    world = towns()
    rows = np.concatenate([named_within(*box) for box in plane.window(_MARGIN)])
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


def place_names(zones: Territory, plane: Plane) -> tuple[dict[str, Any], bool]:
    """Lay out the names, and say whether any is from GeoNames. Named points need no others."""
    own = _own_names(zones, plane)
    known = own.iloc[:0] if zones.is_points and len(own) else _towns_around(zones, plane)
    table = pd.concat([known, own[~own["text"].isin(known["text"])]])
    numbers = table[["x", "y", "room"]].astype(float).fillna(-1).round().astype(np.int64)
    return {"text": table["text"].tolist(), **numbers.to_dict("list")}, bool(len(known))

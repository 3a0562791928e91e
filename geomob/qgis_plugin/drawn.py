"""Turn the layers that a planner has drawn into a scenario's changes.

Several points share a site's residents and jobs evenly, and several polygons share them by area. A
polygon's jobs stand at one point inside it.
"""

from __future__ import annotations

import csv
from collections.abc import Callable
from itertools import accumulate
from typing import Any

from qgis import core

from .layers import features_of
from .scenario_text import Change


def drawn_changes(
    drawn: dict[str, Any], copied: Callable[[str, str], str], context: Any
) -> list[Change]:
    """Return the changes that the boxes stand for. ``copied`` saves a layer, and names its file."""
    changes: list[Change] = []
    if "NEW_ROADS" in drawn:
        changes.append(
            {
                "kind": "new_roads",
                "lines": copied("NEW_ROADS", "roads"),
                "kmh": drawn.get("NEW_ROADS_KMH"),
                "lanes": drawn.get("NEW_ROADS_LANES"),
                "modes": ["walk", "bike"] if "NEW_ROADS_PATH" in drawn else None,
            }
        )
    site, people = drawn.get("NEW_SITE"), drawn.get("NEW_SITE_PEOPLE")
    if people and _has_polygons(site):
        changes.append({"kind": "new_homes", "people": people, "area": copied("NEW_SITE", "homes")})
    elif people:
        for share, place in _shared_out(people, site, context):
            changes.append({"kind": "new_homes", "people": share, **place})
    if jobs := drawn.get("NEW_SITE_JOBS"):
        typed = next(csv.reader([drawn.get("NEW_SITE_FROM", "")], skipinitialspace=True), [])
        left = [zone.strip() for zone in typed if zone.strip()] or None
        for share, place in _shared_out(jobs, site, context):
            kind = "move_jobs" if left else "attract"
            changes.append({"kind": kind, "jobs": share, "from_zones": left, **place})
    if "NEW_STOPS" in drawn:
        changes.append(
            {
                "kind": "new_line",
                "stops": copied("NEW_STOPS", "stops"),
                "every_minutes": drawn.get("NEW_STOPS_MINUTES"),
                "kmh": drawn.get("NEW_STOPS_KMH"),
            }
        )
    return changes


def as_drawn(source: Any) -> list[Any]:
    """Return a layer's features in the order in which they were drawn."""
    if not source.sourceCrs().isValid():
        raise core.QgsProcessingException(
            f"'{source.sourceName()}' has no CRS. Set the one that it was drawn in."
        )
    # Saved features count up. Unsaved ones are newer, and count down from -1.
    features = sorted(features_of(source), key=lambda own: (own.id() < 0, abs(own.id())))
    if any(own.geometry().isEmpty() for own in features):
        raise core.QgsProcessingException(
            f"'{source.sourceName()}' has a feature with no shape. Draw it, or delete it."
        )
    return features


def _has_polygons(source: Any) -> bool:
    """Say whether a site is drawn as an area."""
    return any(own.geometry().constGet().dimension() == 2 for own in features_of(source))


def _shared_out(total: int, source: Any, context: Any) -> list[tuple[int, dict[str, float]]]:
    """Share a whole number evenly among points, or by area among points inside polygons."""
    degrees = core.QgsCoordinateReferenceSystem("EPSG:4326")
    to_degrees = core.QgsCoordinateTransform(
        source.sourceCrs(), degrees, context.transformContext()
    )
    ruler = core.QgsDistanceArea()
    ruler.setSourceCrs(degrees, context.transformContext())
    ruler.setEllipsoid("EPSG:7030")
    sizes, places = [], []
    for feature in as_drawn(source):
        for part in feature.geometry().asGeometryCollection():
            part.convertToStraightSegment()
            try:
                part.transform(to_degrees)
            except core.QgsCsException:
                raise core.QgsProcessingException(
                    f"'{source.sourceName()}' lies outside its CRS. Set the one it was drawn in."
                ) from None
            whole = part.makeValid()  # The halves of a crossed outline would cancel out.
            point = whole.pointOnSurface().asPoint()
            sizes.append(ruler.measureArea(whole) or 1)
            places.append({"lon": round(point.x(), 7), "lat": round(point.y(), 7)})
    # Rounding the running total keeps the sum.
    running = list(accumulate(sizes))
    ends = [round(total * size / running[-1]) for size in running]
    shares = [end - start for start, end in zip([0, *ends], ends)]
    return [(share, place) for share, place in zip(shares, places) if share]

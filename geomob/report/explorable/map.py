"""One map of a page: its layers, and the HTML that the script fills."""

from collections.abc import Sequence
from functools import cached_property
from html import escape
from typing import Any

import geopandas as gpd
import numpy as np
import shapely

from geomob.compiled import Array
from geomob.geo.projection import WGS84
from geomob.notices import CREDIT
from geomob.report.explorable.embedding import Store
from geomob.report.explorable.measures import Measure, shading
from geomob.report.explorable.names import names_along, place_labels, place_names
from geomob.report.explorable.shapes import RADIUS, Plane
from geomob.roads.works.picking import road_names
from geomob.settlement.towns import GEONAMES
from geomob.territory.naming import zone_names
from geomob.territory.territory import Territory

MOST_ZONES = 100_000
BOTH_WAYS = "Both directions count together, but each side of a divided road is apart."

_ROAD_DEGREES = 3e-5  # A road's bends of under about three metres are left out.
_MOST_MAIN_ROADS, _NAMED_FIRST = 5000, 3
_LEAST_SPAN, _MARGIN = 2000, 0.04
# The legend's words, the colour and the marker of each thing that may be drawn on top.
_BUILT = {
    "closed road": ("closed road", "#000000", "square"),
    "road": ("new road", "#00a03c", "circle"),
    "path": ("new path", "#00a03c", "circle"),
    "dead end": ("dead end", "#d50000", "diamond"),
    "changed road": ("changed road", "#d99a00", "circle"),
    "line": ("new line", "#8e24aa", "circle"),
    "join": ("where it joins", "#00a03c", "circle"),
    "destination": ("destination", "#1d2733", "circle"),
    "stop": ("stop", "#8e24aa", "circle"),
    "homes": ("new homes", "#00897b", "square"),
    "jobs": ("new jobs", "#37474f", "diamond"),
}


def main_roads(roads: gpd.GeoDataFrame | None, traffic: str) -> gpd.GeoDataFrame | None:
    """Keep the busiest stretches by some column, to find one's way by on a map of zones."""
    if roads is None:
        return None
    return roads.nlargest(min(len(roads) // 3, _MOST_MAIN_ROADS), traffic)


class Ground:
    """Some zones, with their names and the land around them. A page's maps of them share it."""

    def __init__(self, zones: gpd.GeoDataFrame, labels: Sequence[str] | None, store: Store) -> None:
        self.territory, self._store = Territory(zones), store
        self.plane = Plane.around(self.territory.shapes)
        self._labels = place_labels(self.territory) if labels is None else labels
        self._names, has_towns = place_names(self.territory, self.plane)
        self.credits = [zones.attrs.get(CREDIT), GEONAMES if has_towns else None]

    @cached_property
    def _id(self) -> str:
        plane = self.plane
        return self._store.keep(
            {
                "zones": plane.packed(self.territory.shapes),
                "labels": list(map(str, self._labels)),
                "is_points": self.territory.is_points,
                "names": self._names,
                "backdrop": plane.backdrop(),
                "radius": RADIUS,
            }
        )

    def html(
        self,
        caption: str,
        measures: Sequence[Measure],
        roads: gpd.GeoDataFrame | None,
        road_measures: Sequence[Measure],
        built: gpd.GeoDataFrame | None,
        focus: gpd.GeoSeries | None,
    ) -> str:
        """Store a map's data, and return its place in the page."""
        shadings = [shading(own, len(self.territory), False) for own in measures]
        content: dict[str, Any] = {"ground": self._id, "roads": None, "measures": shadings}
        content["named_first"] = self._most_changed(shadings[0]) if shadings else []
        if roads is not None and len(roads):
            content["roads"] = self._roads_id(roads)
            shadings += [shading(own, len(roads), True) for own in road_measures]
        content |= {
            "built": [] if built is None else self._layers(built),
            "view": self._view(focus),
        }
        return (
            f'<figure class="map" data-map="{self._store.keep(content)}">'
            '<div class="controls"></div>'
            f'<div class="frame" role="img" aria-label="{escape(caption)}"><div class="plot"></div>'
            '<div class="readout" hidden></div><noscript>Maps need JavaScript.</noscript></div>'
            f'<div class="legend"></div><figcaption>{escape(caption)}</figcaption></figure>'
        )

    def _roads_id(self, roads: gpd.GeoDataFrame) -> str:
        lines = shapely.simplify(_in_degrees(roads), _ROAD_DEGREES, preserve_topology=False)
        names = road_names(roads)
        return self._store.keep(
            {
                "lines": self.plane.packed(lines),
                "labels": names.fillna("A road with no name").tolist(),
                "names": names_along(lines, names, self.plane),
            }
        )

    def _most_changed(self, shaded: dict[str, Any]) -> list[str]:
        """Name the zones in which a measure changes most, as a reader looks for those."""
        if not shaded["is_change"]:
            return []
        sizes = np.abs(np.nan_to_num(np.array(shaded["values"], np.float64)))
        sizes = (sizes * (np.array(shaded["class_of"]) > 0)).max(axis=0)
        rows = np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), _NAMED_FIRST)]
        return zone_names(self.territory.frame).iloc[rows].dropna().tolist()

    def _layers(self, built: gpd.GeoDataFrame) -> list[dict[str, Any]]:
        """Part what was built by its kind and its dimension, with the points on top."""
        shapes, layers = _in_degrees(built), []
        table = built[["what", "label"]].assign(dimension=shapely.get_dimensions(shapes))
        groups = table.groupby(["dimension", "what"]).indices
        for (dimension, what), rows in sorted(groups.items(), reverse=True):
            words, colour, marker = _BUILT.get(what, (what, "#000000", "circle"))
            layers.append(
                {"title": words, "colour": colour, "marker": marker, "dimension": int(dimension)}
                | {"carries_traffic": what in ("road", "changed road")}
                | {"shapes": self.plane.packed(shapes[rows])}
                | {"labels": table["label"].iloc[rows].astype(str).tolist()}
            )
        return layers

    def _view(self, focus: gpd.GeoSeries | None) -> list[float]:
        """Return the middle, the width and the height of what is seen at first."""
        corners, margin = np.reshape(self.plane.box, (2, 2)), _MARGIN
        if focus is not None and len(focus):
            xy = self.plane.xy(*shapely.get_coordinates(_in_degrees(focus)).T)
            corners, margin = np.array([xy.min(axis=0), xy.max(axis=0)]), 3 * _MARGIN
        sides = np.maximum(np.ptp(corners, axis=0) * (1 + 2 * margin), _LEAST_SPAN)
        return [*corners.mean(axis=0).tolist(), *sides.tolist()]


def _in_degrees(layer: gpd.GeoDataFrame | gpd.GeoSeries) -> Array:
    return layer.geometry.to_crs(WGS84).to_numpy()

"""What a region's boundary keeps of a territory, and the account of what it leaves out."""

from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import shapely
from scipy.spatial import KDTree

from geomob.compiled import Array, Flags, Floats
from geomob.errors import InputError, counted, log
from geomob.geo.index import NOWHERE
from geomob.geo.polygons import area_km2
from geomob.geo.projection import WGS84, repaired
from geomob.geo.sphere import KM_PER_DEGREE, arcs_km, unit_vectors
from geomob.io.tessellations import read_tessellation
from geomob.region.input import Input
from geomob.territory.naming import named
from geomob.territory.territory import Territory, as_boundary

# Outlines from two sources never quite agree. So a neighbour may overlap the boundary by this
# share of its area, and a town on the coast may stand this far out at sea.
SLIVER_SHARE, OFFSHORE_KM = 0.05, 1

_STEP_INSIDE_DEGREES = 1e-4


class Habitat(NamedTuple):
    """The zones whose people can live within a boundary."""

    is_kept: Flags
    territory: Territory  # with the anchors of all those zones inside


class Bounds(Input):
    """A region's boundary. It is given as polygons or their file."""

    @classmethod
    def read(cls, file: Path, zones: gpd.GeoDataFrame, **reading: Any) -> gpd.GeoDataFrame:
        """Read the polygons."""
        return read_tessellation(file)

    @cached_property
    def outline(self) -> Territory:
        """The polygons, checked."""
        return as_boundary(self.content, self.territory.crs)

    @cached_property
    def record(self) -> dict[str, object]:
        """The file's name and the polygons' hash."""
        return {"boundary": self.outline.source, "boundary_sha256": self.outline.sha256()}


def within(boundary: Territory | None, lon: Floats, lat: Floats) -> Flags:
    """Say which points lie inside a boundary. Without one, all do."""
    if boundary is None:
        return np.ones(len(lon), np.bool_)
    return boundary.index.find(lon, lat) != NOWHERE


def require_overlap(weights: Floats) -> Floats:
    """Pass on weights, unless the boundary has left none."""
    if not weights.any():
        raise InputError(
            "No location with relevance lies inside the `boundary`. Check that both cover the same "
            "place, and that each has the right CRS."
        )
    return weights


def kept_inside(territory: Territory, amounts: Floats, share: Array, what: str) -> Floats:
    """Return a share of each zone's amount, and say how much the boundary leaves out."""
    kept = require_overlap(amounts * share)
    lost = amounts - kept
    losers = np.flatnonzero(lost > 1e-6 * amounts)
    if len(losers):
        losers = losers[np.argsort(-lost[losers], kind="stable")]
        digits = 0 if lost.sum() >= 1 else 3
        log.warning(
            f"Left out {lost.sum():,.{digits}f} of {amounts.sum():,.{digits}f} {what}, outside the "
            f"`boundary`, in {counted(len(losers), 'zone')}: {named(territory, losers, 5)}."
        )
    return kept


def cut_to(boundary: Territory, shapes: Array) -> Array:
    """Return what lies inside a boundary of each polygon, which may be empty or only a line."""
    outline = shapely.union_all(boundary.shapes)
    shapely.prepare(outline)
    meets, shapes = shapely.intersects(outline, shapes), shapes.copy()
    shapes[~meets] = shapely.Polygon()
    cut = meets & ~shapely.contains(outline, shapes)
    shapes[cut] = shapely.intersection(shapes[cut], outline)
    return shapes


def habitat_of(territory: Territory, boundary: Territory | None) -> Habitat:
    """Keep each zone that reaches into a boundary, even if its anchor lies outside."""
    is_kept = within(boundary, *territory.anchors)
    if boundary is None or is_kept.all():
        return Habitat(is_kept, territory)
    if territory.is_points:
        inner = _points_inside(territory, boundary, is_kept)
    else:
        inner = _parts_inside(territory.shapes[~is_kept], boundary)
    reaches = ~shapely.is_missing(inner)
    rows = np.flatnonzero(~is_kept)[reaches]
    if not len(rows):
        return Habitat(is_kept, territory)
    shapes = territory.shapes.copy()
    is_kept[rows], shapes[rows] = True, inner[reaches]
    log.warning(
        f"The middle of {counted(len(rows), 'zone')} lies outside the `boundary`, and all their "
        f"residents live in the part inside: {named(territory, rows, 5)}."
    )
    frame = gpd.GeoDataFrame(geometry=shapes, index=territory.ids, crs=WGS84)
    return Habitat(is_kept, Territory(frame))


def _parts_inside(shapes: Array, boundary: Territory) -> Array:
    """Cut polygons to a boundary, with None where that leaves only a sliver."""
    parts, owner = shapely.get_parts(cut_to(boundary, shapes), return_index=True)
    solid, inner = shapely.area(parts) > 0, np.full(len(shapes), None)
    share = np.bincount(owner[solid], area_km2(parts[solid]), len(shapes)) / area_km2(shapes)
    kept = solid & (share[owner] >= SLIVER_SHARE)
    if kept.any():
        shapely.multipolygons(parts[kept], indices=owner[kept], out=inner)
    return inner


def _points_inside(territory: Territory, boundary: Territory, is_inside: Flags) -> Array:
    """Move the places outside to the boundary's edge, with None for those that do not reach it.

    A place reaches the edge if that is near, and no place inside is nearer to the same spot. So a
    fine grid of points does not pile up along the edge.
    """
    places, (lon, lat) = territory.shapes[~is_inside], territory.anchors
    outline, inner = shapely.union_all(boundary.shapes), np.full(len(places), None)
    shapely.prepare(outline)
    degrees = OFFSHORE_KM / KM_PER_DEGREE / np.cos(np.radians(lat[~is_inside])).clip(0.01)
    near = np.flatnonzero(shapely.dwithin(outline, places, degrees))
    edge = shapely.get_point(shapely.shortest_line(outline, places[near]), 0)
    spots, vectors = unit_vectors(*shapely.get_coordinates(edge).T), unit_vectors(lon, lat)
    chord = np.linalg.norm(spots - vectors[~is_inside][near], axis=1)
    rival, _ = KDTree(vectors[is_inside]).query(spots)
    reaches = (arcs_km(chord**2) <= OFFSHORE_KM) & (chord < rival)
    for row, spot in zip(near[reaches], edge[reaches], strict=True):
        box = spot.buffer(_STEP_INSIDE_DEGREES).bounds
        inner[row] = shapely.point_on_surface(repaired(shapely.clip_by_rect(outline, *box)))
    inner[shapely.is_empty(inner)] = None
    return inner

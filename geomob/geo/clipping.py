"""Cut many small polygons by a large, detailed one."""

from collections.abc import Iterator

import numpy as np
import shapely

from geomob.compiled import Array, Ints

_FEW_VERTICES = 400
_MANY_PAIRS = 16


def clip(cells: Array, outline: shapely.Geometry) -> Array:
    """Return the part of each cell inside the outline. Where there is none, it is empty."""
    shapely.prepare(outline)
    inside = shapely.contains_properly(outline, cells)
    clipped = np.where(inside, cells, np.array(shapely.Polygon()))
    crossed = np.flatnonzero(~inside)
    crossed = crossed[shapely.intersects(outline, cells[crossed])]
    for rows, piece in _nearby_pieces(crossed, shapely.bounds(cells[crossed]), outline):
        clipped[rows] = shapely.intersection(cells[rows], piece)
    return only_polygons(clipped)


def crowded(which: Ints) -> list[Ints]:
    """Group the positions that name one shape, where they are enough to be worth ``clip``."""
    order = np.flatnonzero(np.bincount(which)[which] >= _MANY_PAIRS)
    order = order[np.argsort(which[order], kind="stable")]
    return np.split(order, np.flatnonzero(np.diff(which[order])) + 1) if len(order) else []


def intersections(cells: Array, outlines: Array, which: Ints) -> Array:
    """Return the part of each cell inside its own one of some outlines."""
    pieces = np.empty(len(cells), object)
    for rows in crowded(which):
        pieces[rows] = clip(cells[rows], outlines[which[rows[0]]])
    rest = shapely.is_missing(pieces)
    pieces[rest] = shapely.intersection(cells[rest], outlines[which[rest]])
    return pieces


def _nearby_pieces(
    rows: Ints, bounds: Array, outline: shapely.Geometry
) -> Iterator[tuple[Ints, shapely.Geometry]]:
    """Halve the cells, and the outline with them, so that each meets only a short coast."""
    if len(rows) <= 4 or shapely.get_num_coordinates(outline) <= _FEW_VERTICES:
        yield rows, outline
        return
    axis = np.ptp(bounds[:, :2], axis=0).argmax()
    for half in np.array_split(np.argsort(bounds[:, axis]), 2):
        window = shapely.box(
            *bounds[half, :2].min(axis=0) - 1e-6, *bounds[half, 2:].max(axis=0) + 1e-6
        )
        piece = only_polygons(np.array([outline.intersection(window)]))[0]
        yield from _nearby_pieces(rows[half], bounds[half], piece)


def only_polygons(shapes: Array) -> Array:
    """Drop the lines and points that an intersection leaves where shapes only touch."""
    kinds = shapely.get_type_id(shapes)
    for row in np.flatnonzero((kinds != 3) & (kinds != 6)):
        parts = shapely.get_parts(shapely.get_parts(shapes[row]))
        solid = parts[shapely.get_dimensions(parts) == 2]
        shapes[row] = shapely.MultiPolygon(list(solid))
    return shapes

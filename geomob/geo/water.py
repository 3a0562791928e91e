"""Tell the open sea and large lakes from land, by an outline that is a kilometre or two out.

The built-in shores are good only to a kilometre or two, so water counts as open from about 1.3 km
out. A user's raster, points, streets and boundary overrule them, and a zone that lies wholly on the
water keeps its people. A pixel of over 3 km keeps its people to its dry part, if it has one.
"""

from functools import cache, lru_cache

import numpy as np
import shapely

from geomob.compiled import Array, Flags, Floats, Ints
from geomob.geo.world import islets, lakes, land

# Water is open this far from the shore: at most 1.3 km.
_OFFSHORE_DEGREES = 0.012
_TILE_DEGREES, _TILES_KEPT = 2, 4096


class Shores:
    """The land around any points. Each tile of the globe is cut out when it is first needed."""

    def __init__(self) -> None:
        self._tiles: dict[tuple[int, float], shapely.Geometry] = {}

    def is_dry(self, lon: Floats, lat: Floats, beyond: float = _OFFSHORE_DEGREES) -> Flags:
        """Mark the points that are on land, or at most so many degrees ``beyond`` its shore."""
        tile = ((lon + 180) // _TILE_DEGREES * 1000 + (lat + 90) // _TILE_DEGREES).astype(np.int32)
        order: Ints = np.argsort(tile, kind="stable")
        is_dry = np.zeros(len(lon), np.bool_)
        for rows in np.split(order, np.flatnonzero(np.diff(tile[order])) + 1) if len(lon) else ():
            key = int(tile[rows[0]]), beyond
            if key not in self._tiles:
                self._tiles[key] = shapely.from_wkb(_cut_out(*key))
                shapely.prepare(self._tiles[key])
            shape = self._tiles[key]
            is_dry[rows] = shape is None or shapely.contains_xy(shape, lon[rows], lat[rows])
        return is_dry


@cache
def _trees() -> list[shapely.STRtree]:
    return [shapely.STRtree(own) for own in (land(), lakes(), islets())]


@lru_cache(_TILES_KEPT)
def _cut_out(tile: int, beyond: float) -> bytes | None:
    """Return a tile's land, or None if it has no water. Threads can share bytes, unlike shapes."""
    corner = np.array(divmod(tile, 1000)) * _TILE_DEGREES - (180, 90)
    box = shapely.box(
        *corner - 2 * _OFFSHORE_DEGREES, *corner + _TILE_DEGREES + 2 * _OFFSHORE_DEGREES
    )
    solid, wet, small = (_within(tree, box) for tree in _trees())
    dry = shapely.union(shapely.difference(solid, wet), small)
    if dry.area > (1 - 1e-9) * box.area:
        return None
    return shapely.to_wkb(shapely.buffer(dry, beyond, quad_segs=2) if beyond else dry)


def _within(tree: shapely.STRtree, box: shapely.Polygon) -> shapely.Geometry:
    parts: Array = shapely.clip_by_rect(tree.geometries[tree.query(box)], *box.bounds)
    return shapely.union_all(shapely.buffer(parts, 0))

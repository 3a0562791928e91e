"""What lies under a map on a local plane in kilometres: the land, its coast, and a scale bar."""

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar
from pyproj import CRS

from geomob.compiled import Array, Floats
from geomob.geo.projection import WGS84, repaired, reproject
from geomob.geo.sphere import EARTH_RADIUS_KM
from geomob.geo.world import land

_LAND, _SEA, _COAST = "#f6f4ef", "#e2ecf3", "#8496a3"
_STEPS_ACROSS = 1500  # about the pixels of a printed map


def draw_land(ax: Axes, plane: CRS, lon: float, lat: float) -> None:
    """Draw the land within the axes' limits, on an equal-area ``plane`` centred on a point."""
    corner_km = np.hypot(np.abs(ax.get_xlim()).max(), np.abs(ax.get_ylim()).max())
    reach = np.degrees(2 * np.arcsin(min(1.05 * corner_km / (2 * EARTH_RADIUS_KM), 1)))
    pieces = _land_around(lon, lat, reach)
    ax.set_facecolor(_SEA)
    if not len(pieces):
        return
    rings = shapely.get_rings(shapely.orient_polygons(pieces))
    degrees, ring = shapely.get_coordinates(rings, return_index=True)
    xy = shapely.get_coordinates(reproject(rings, WGS84, plane)) / 1000
    starts = np.diff(ring, prepend=-1) != 0
    ax.add_artist(PathPatch(_path(xy, starts), color=_LAND, lw=0.5, zorder=0))
    # Land is cut in two at 180°, where there is no coast.
    on_seam = np.abs(degrees[:, 0]) > 179.99
    coast = _path(xy, starts | (on_seam & np.roll(on_seam, 1)))
    ax.add_artist(PathPatch(coast, fill=False, color=_COAST, lw=0.5, zorder=0.5))


def _path(xy: Floats, starts: Array) -> Path:
    return Path(xy, np.where(starts, Path.MOVETO, Path.LINETO))


def _land_around(lon: float, lat: float, reach: float) -> Array:
    """Return simplified polygons of the land within some degrees of a point, and a little more."""
    south, north = max(lat - reach, -91), min(lat + reach, 91)
    windows = [(-181.0, south, 181.0, north)]
    if abs(lat) + reach < 90:
        half = np.degrees(np.arcsin(np.sin(np.radians(reach)) / np.cos(np.radians(lat))))
        windows = [(lon + turn - half, south, lon + turn + half, north) for turn in (-360, 0, 360)]
    step = 2 * reach / _STEPS_ACROSS
    pieces = shapely.get_parts(np.concatenate([shapely.clip_by_rect(land(), *w) for w in windows]))
    pieces = shapely.get_parts(shapely.simplify(pieces, step, preserve_topology=False))
    if reach > 90:
        # The far side of the globe is the plane's rim. Land that held it would be inside out.
        far_side = shapely.MultiPoint([(lon - 180, -lat), (lon + 180, -lat)]).buffer(5, 64)
        pieces = shapely.get_parts(shapely.difference(repaired(pieces), far_side))
    pieces = pieces[shapely.area(pieces) > 4 * step**2]
    # A window's edges are straight in degrees, and must bend to stay out of sight.
    return shapely.get_parts(shapely.segmentize(pieces, 20 * step))


def draw_scale_bar(ax: Axes) -> None:
    """Draw a bar of a round length, up to a quarter of the map's width."""
    most_km = np.ptp(ax.get_xlim()) / 4
    lengths = 10 ** np.floor(np.log10(most_km)) * np.array([1, 2, 5])
    km = lengths[lengths <= most_km].max()
    bar = AnchoredSizeBar(ax.transData, km, f"{km:,g} km", "lower left", 0.6, sep=4, frameon=False)
    ax.add_artist(bar)

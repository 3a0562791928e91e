"""Sum a raster of counts over zones."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

import geopandas as gpd
import numpy as np
import shapely
from pyproj import CRS

from geomob.compiled import Array, Floats, Ints
from geomob.errors import InputError, import_extra
from geomob.geo.polygons import unrolled
from geomob.geo.projection import WGS84, CrsLike, parse_crs, polygons_from_degrees
from geomob.io.gis.gdal_paths import gdal_path
from geomob.territory.tessellation import Territory

if TYPE_CHECKING:
    from rasterio.io import DatasetReader

RASTER_SUFFIXES = (".tif", ".tiff")

Window = tuple[tuple[int, int], tuple[int, int]]

_TILE = 1024
_AROUND = np.ones((3, 3), np.bool_)
# The share of a pixel that rounding may give a zone whose edge runs along it.
_TRACE = 1e-6


def sum_raster(
    territory: Territory, file: Path, band: int | str | None, crs: CrsLike | None
) -> tuple[Array, float]:
    """Give each zone its share of the land in every pixel, and return the raster's total too."""
    rasterio = import_extra("rasterio", "raster")
    if territory.is_points:
        raise InputError("A raster is summed over polygons. Tessellate around the `points` first.")
    try:
        with rasterio.open(gdal_path(file), driver="GTiff") as raster:
            if not (crs or raster.crs):
                raise InputError(f"{file.name} does not say its CRS. Give its `crs`.")
            if raster.transform.e > 0 or not raster.transform.is_rectilinear:
                raise InputError(f"{file.name} does not have north at the top. Warp it so it does.")
            band = _choose_band(raster.count, band, file)
            parts, owner = _parts_on(raster, territory, parse_crs(crs or raster.crs.to_wkt()))
            sums, total = _sum_over_parts(raster, band, parts, file)
    except rasterio.errors.RasterioError:
        raise InputError(f"{file.name} is not a whole GeoTIFF.") from None
    return np.bincount(owner, sums, len(territory)), total


def _choose_band(bands: int, band: int | str | None, file: Path) -> int:
    if band is None and bands == 1:
        return 1
    if not (str(band).isdecimal() and 1 <= int(str(band)) <= bands):
        raise InputError(f"{file.name} has bands 1 to {bands}. Choose one with `column`.")
    return int(str(band))


def _sum_over_parts(
    raster: "DatasetReader", band: int, parts: Array, file: Path
) -> tuple[Floats, float]:
    """Return each polygon's count and the raster's, reading a tile at a time."""
    from scipy.ndimage import binary_dilation

    tree = shapely.STRtree(parts)
    with_coasts, with_all_touched = np.zeros((2, len(parts)))
    total, has_other_people = 0.0, False
    for window, own in _tiles(raster):
        counts = _counts(raster, band, window, file)
        total += np.nansum(counts[own])
        part, pixel, share = _coverage(raster, window, parts, tree)
        covered = np.bincount(pixel, share, counts.size).reshape(counts.shape)
        touched = covered > _TRACE
        has_other_people |= bool((counts[~touched] > 0).any())
        if not len(part):
            continue
        # What the zones leave of a pixel is sea if it borders on no data, and on no other land.
        sea = np.isnan(counts)
        coast = touched & binary_dilation(sea, _AROUND) & ~binary_dilation(~sea & ~touched, _AROUND)
        people = np.where(own & ~sea, counts, 0).flat[pixel] * share
        for sums, whole in ((with_coasts, coast), (with_all_touched, touched)):
            land = np.where(whole, covered, np.maximum(covered, 1))
            sums += np.bincount(part, people / land.flat[pixel], len(parts))
    return with_coasts if has_other_people else with_all_touched, total


def _tiles(raster: "DatasetReader") -> Iterator[tuple[Window, Array]]:
    """Yield windows with a rim of their neighbours' pixels, and a mask of their own."""
    for top, left in product(range(0, raster.height, _TILE), range(0, raster.width, _TILE)):
        rows = max(top - 1, 0), min(top + _TILE + 1, raster.height)
        columns = max(left - 1, 0), min(left + _TILE + 1, raster.width)
        own = np.outer(
            np.arange(*rows) // _TILE == top // _TILE, np.arange(*columns) // _TILE == left // _TILE
        )
        yield (rows, columns), own


def _counts(raster: "DatasetReader", band: int, window: Window, file: Path) -> Floats:
    values = raster.read(band, window=window, masked=True).astype(np.float64).filled(np.nan)
    values = values * raster.scales[band - 1] + raster.offsets[band - 1]
    if (values < 0).any():
        raise InputError(
            f"{file.name} has negative counts, such as {np.nanmin(values):g}. "
            "If that marks missing data, set it as the raster's nodata value."
        )
    return values


def _coverage(
    raster: "DatasetReader", window: Window, parts: Array, tree: shapely.STRtree
) -> tuple[Ints, Ints, Floats]:
    """List each polygon, a pixel of the window that it meets, and its share of that pixel."""
    exactextract = import_extra("exactextract", "raster")
    bounds = raster.window_bounds(window)
    near = tree.query(shapely.box(*bounds), predicate="intersects")
    if not len(near):
        return near, near, np.zeros(0)
    grid = np.ones([stop - start for start, stop in window], np.uint8)
    # Both are in the raster's coordinates already, and exactextract only wants them labelled alike.
    found = exactextract.exact_extract(
        exactextract.raster.NumPyRasterSource(grid, *bounds, srs_wkt=WGS84.to_wkt()),
        gpd.GeoDataFrame(geometry=parts[near], crs=WGS84),
        ["cell_id", "coverage"],
        output="pandas",
    )
    pixel, share = (np.concatenate(list(found[name])) for name in ("cell_id", "coverage"))
    return np.repeat(near, found["cell_id"].map(len)), pixel.astype(np.int64), share


def _parts_on(raster: "DatasetReader", territory: Territory, crs: CRS) -> tuple[Array, Ints]:
    """Return the zones' parts in the raster's coordinates, which may run from 0° to 360°."""
    parts, owner = shapely.get_parts(territory.shapes, return_index=True)
    parts = polygons_from_degrees(shapely.segmentize(parts, 0.02), crs)
    if crs.is_geographic and raster.bounds.right > 180.5:
        astride = np.flatnonzero(shapely.bounds(parts)[:, 0] < raster.bounds.left)
        parts = np.append(parts, unrolled(parts[astride], raster.bounds.left))
        owner = np.append(owner, owner[astride])
    return parts, owner

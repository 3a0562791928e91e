"""Sum a raster of counts over zones."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS
from scipy.ndimage import binary_dilation

from geomob.compiled import Array, Flags, Floats, Ints
from geomob.errors import InputError, import_extra, listing, log
from geomob.geo.crs_checks import refuse_degrees
from geomob.geo.polygons import area_km2, unrolled
from geomob.geo.projection import WGS84, from_degrees, parse_crs, polygons_from_degrees, to_degrees
from geomob.geo.sphere import wrap_longitude
from geomob.io.gis.gdal_paths import gdal_path
from geomob.io.gis.pixels import Pixels, Window
from geomob.io.options import CountReading
from geomob.io.text.archives import files_in, inner_suffix, plain_members, unpacked, unzipped
from geomob.territory.territory import Territory

if TYPE_CHECKING:
    from rasterio.io import DatasetReader

_SUFFIXES = (".tif", ".tiff")

_TILE, _MOST_PIXELS = 1024, 16_000_000
_AROUND = np.ones((3, 3), np.bool_)
# The share of a pixel that rounding may give a zone whose edge runs along it.
_TRACE = 1e-6
_WORTH_SAYING = 0.005


def is_raster(file: Path) -> bool:
    """Tell a GeoTIFF by its name. It may be compressed, or in a zip beside its documents."""
    zipped = (name.lower().endswith(_SUFFIXES) for name in plain_members(file))
    return inner_suffix(file) in _SUFFIXES or any(zipped)


def sum_raster(territory: Territory, file: Path, options: CountReading) -> tuple[Array, float]:
    """Give each zone its share of the land in every pixel, and return the raster's total too."""
    with _over(territory, file, options) as (raster, pixels, crs):
        parts, owner = _parts_on(raster, territory, crs)
        sums, total = _sum_over_parts(raster, pixels, parts)
        pixels.conclude(sums.sum(), area_km2(territory.shapes).sum())
    return np.bincount(owner, sums, len(territory)), total


def within_raster(
    territory: Territory, file: Path, options: CountReading, lon: Floats, lat: Floats
) -> Flags:
    """Say which points lie inside a raster's frame, whatever its pixels hold there."""
    with _over(territory, file, options) as (raster, _, crs):
        (west, south, east, north), (x, y) = raster.bounds, from_degrees(lon, lat, crs)
    if crs.is_geographic:
        x = (x - west) % 360 + west
    return np.asarray((west <= x) & (x <= east) & (south <= y) & (y <= north))


def pixels_by_zone(
    territory: Territory, file: Path, options: CountReading
) -> tuple[Floats, Floats, Floats, Floats, Floats, Ints]:
    """List each zone's part of each pixel with people. A huge raster's pixels are joined first.

    The columns are the middle and the half sides in degrees, the people, and the zone.
    """
    with _over(territory, file, options) as (raster, pixels, crs):
        (parts, owner), transform = _parts_on(raster, territory, crs), raster.transform
        tree, tables = shapely.STRtree(parts), []
        covered = shapely.area(parts).sum() / abs(transform.determinant)
        step = 2 ** int(np.log2(max(covered / _MOST_PIXELS, 1)) / 2 + 0.99)
        for window, own in _tiles(raster):
            part, pixel, share = _coverage(raster, window, parts, tree)
            if not len(part):
                continue
            values = pixels.counts(window, own)
            counts = np.nan_to_num(values) * own
            # The zones get all of a pixel that they share with the sea, as the sums give it them.
            is_coast = binary_dilation(np.isnan(values), _AROUND).flat[pixel]
            land = np.where(is_coast, np.bincount(pixel, share)[pixel].clip(_TRACE), 1)
            row, column = np.divmod(pixel, own.shape[1])
            cells = {
                "zone": owner[part],
                "row": (row + window[0][0]) // step,
                "column": (column + window[1][0]) // step,
            }
            table = pd.DataFrame(cells | {"people": counts.flat[pixel] * share / land})
            tables.append(table[table["people"] > 0].groupby([*cells], as_index=False).sum())
    found = (
        pd.concat(tables)
        if tables
        else pd.DataFrame(columns=["zone", "row", "column", "people"], dtype=np.int64)
    )
    row, column = found["row"].to_numpy(), found["column"].to_numpy()
    (lon, lat), (east, north) = (
        to_degrees(
            transform.c + (column + x) * step * transform.a,
            transform.f + (row + y) * step * transform.e,
            crs,
        )
        for x, y in ((0.5, 0.5), (1, 0))
    )
    sides = np.abs(wrap_longitude(east - lon)), np.abs(north - lat)
    return lon, lat, *sides, found["people"].to_numpy(np.float64), found["zone"].to_numpy(np.int64)


@contextmanager
def _over(
    territory: Territory, file: Path, options: CountReading
) -> Iterator[tuple["DatasetReader", Pixels, CRS]]:
    """Open a raster, and check that it can be laid over some zones."""
    if territory.is_points:
        raise InputError("A raster is summed over polygons. Tessellate around the `points` first.")
    band, crs = options["column"], options["crs"]
    with _opened(file) as (raster, name):
        if not (crs or raster.crs):
            raise InputError(f"{name} does not say its CRS. Give its `crs`.")
        if raster.transform.e > 0 or not raster.transform.is_rectilinear:
            raise InputError(f"{name} does not have north at the top. Warp it so it does.")
        crs = parse_crs(crs or raster.crs.to_wkt())
        x, y = np.reshape(raster.bounds, (2, 2)).T
        refuse_degrees(x, y, crs, name, "Give `crs` EPSG:4326.")
        yield (
            raster,
            Pixels(raster, _choose_band(raster.count, band, file), crs, name, options),
            crs,
        )


@contextmanager
def _opened(file: Path) -> Iterator[tuple["DatasetReader", str]]:
    """Give the raster in a file, and its own name."""
    rasterio = import_extra("rasterio", "raster")
    with unpacked(file) as plain, unzipped(plain) as content:
        inside = files_in(content) if content.is_dir() else [content]
        images = [own for own in inside if own.suffix.lower() in _SUFFIXES]
        if len(images) != 1:
            found = listing(image.name for image in images)
            raise InputError(f"{file.name} holds the rasters {found}. Unzip it, and name one.")
        try:
            with rasterio.open(gdal_path(images[0]), driver="GTiff") as raster:
                yield raster, images[0].name
        except rasterio.errors.RasterioError:
            raise InputError(f"{file.name} is not a whole GeoTIFF.") from None


def _choose_band(bands: int, band: int | str | None, file: Path) -> int:
    if band is None and bands == 1:
        return 1
    if not (str(band).isdecimal() and 1 <= int(str(band)) <= bands):
        raise InputError(f"{file.name} has bands 1 to {bands}. Choose one with `column`.")
    return int(str(band))


def _sum_over_parts(raster: "DatasetReader", pixels: Pixels, parts: Array) -> tuple[Floats, float]:
    """Return each polygon's count and the raster's, reading a tile at a time."""
    tree = shapely.STRtree(parts)
    by_area, with_coasts, with_all_touched = np.zeros((3, len(parts)))
    total, has_other_people, has_empty_pixels = 0.0, False, False
    for window, own in _tiles(raster):
        counts = pixels.counts(window, own)
        total += np.nansum(counts[own])
        part, pixel, share = _coverage(raster, window, parts, tree)
        covered = np.bincount(pixel, share, counts.size).reshape(counts.shape)
        touched = covered > _TRACE
        has_other_people |= bool((counts[~touched] > 0).any())
        has_empty_pixels |= not (counts > 0).all()
        if not len(part):
            continue
        # What the zones leave of a pixel is sea if it borders on no data, and on no other land.
        sea = np.isnan(counts)
        coast = touched & binary_dilation(sea, _AROUND) & ~binary_dilation(~sea & ~touched, _AROUND)
        people = np.where(own & ~sea, counts, 0).flat[pixel] * share
        for sums, whole in ((by_area, False), (with_coasts, coast), (with_all_touched, touched)):
            land = np.where(whole, covered, np.maximum(covered, 1))
            sums += np.bincount(part, people / land.flat[pixel], len(parts))
    # With people in every pixel, a raster is a box cut out of a larger one, and shows no shore.
    sums = with_all_touched if has_empty_pixels and not has_other_people else with_coasts
    if (gained := sums.sum() - by_area.sum()) > _WORTH_SAYING * sums.sum():
        log.warning(
            f"Took the land to end with the zones, so pixels across their edge give them all their "
            f"people: {gained:,.0f} more than by area. If people live beyond that edge, use a "
            "raster that reaches further."
        )
    return sums, total


def _tiles(raster: "DatasetReader") -> Iterator[tuple[Window, Array]]:
    """Yield windows with a rim of their neighbours' pixels, and a mask of their own."""
    for top, left in product(range(0, raster.height, _TILE), range(0, raster.width, _TILE)):
        rows = max(top - 1, 0), min(top + _TILE + 1, raster.height)
        columns = max(left - 1, 0), min(left + _TILE + 1, raster.width)
        own = np.outer(
            np.arange(*rows) // _TILE == top // _TILE, np.arange(*columns) // _TILE == left // _TILE
        )
        yield (rows, columns), own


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

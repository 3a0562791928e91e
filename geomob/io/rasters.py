"""Sum a raster of counts over zones."""

from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import shapely

from geomob.compiled import Array
from geomob.errors import InputError, import_extra, log
from geomob.geo.polygons import unrolled
from geomob.geo.projection import parse_crs, polygons_from_degrees
from geomob.territory.relevance import report_outside
from geomob.territory.tessellation import Territory

RASTER_SUFFIXES = (".tif", ".tiff")


def sum_raster(territory: Territory, file: Path, band: int | str | None, crs: Any) -> Array:
    """Give each zone the share of every pixel that it covers."""
    rasterio, exactextract = (import_extra(name, "raster") for name in ("rasterio", "exactextract"))
    if territory.is_points:
        raise InputError("A raster is summed over polygons. Tessellate around the `points` first.")
    try:
        with rasterio.open(file.resolve(), driver="GTiff") as raster:
            if not (crs or raster.crs):
                raise InputError(f"{file.name} does not say its CRS. Give its `crs`.")
            if raster.transform.e > 0 or not raster.transform.is_rectilinear:
                raise InputError(f"{file.name} does not have north at the top. Warp it so it does.")
            band = _choose_band(raster.count, band, file)
            total = _total(raster, band, file)
            parts, owner = _parts_on(raster, territory, parse_crs(crs or raster.crs.to_wkt()))
            pixels = exactextract.raster.RasterioRasterSource(raster, band)
            found = exactextract.exact_extract(pixels, parts, "sum", output="pandas")
    except rasterio.errors.RasterioError:
        raise InputError(f"{file.name} is not a whole GeoTIFF.") from None
    sums = np.bincount(owner, found["sum"].fillna(0), len(territory))
    report_outside(sums.sum(), total, f"counts in {file.name}")
    log.info(f"The zones' relevance is {sums.sum():,.0f} in all.")
    return sums


def _choose_band(bands: int, band: int | str | None, file: Path) -> int:
    if band is None and bands == 1:
        return 1
    if not (str(band).isdecimal() and 1 <= int(str(band)) <= bands):
        raise InputError(f"{file.name} has bands 1 to {bands}. Choose one with `column`.")
    return int(str(band))


def _total(raster: Any, band: int, file: Path) -> float:
    total = 0.0
    for _, window in raster.block_windows(band):
        values = raster.read(band, window=window, masked=True).compressed().astype(np.float64)
        values = values * raster.scales[band - 1] + raster.offsets[band - 1]
        if (values < 0).any():
            raise InputError(
                f"{file.name} has negative counts, such as {np.nanmin(values):g}. "
                "If that marks missing data, set it as the raster's nodata value."
            )
        total += np.nansum(values)
    return total


def _parts_on(raster: Any, territory: Territory, crs: Any) -> tuple[gpd.GeoDataFrame, Any]:
    """Return the zones' parts in the raster's coordinates, which may run from 0° to 360°."""
    parts, owner = shapely.get_parts(territory.shapes, return_index=True)
    parts = polygons_from_degrees(shapely.segmentize(parts, 0.02), crs)
    if crs.is_geographic and raster.bounds.right > 180.5:
        astride = np.flatnonzero(shapely.bounds(parts)[:, 0] < raster.bounds.left)
        parts = np.append(parts, unrolled(parts[astride], raster.bounds.left))
        owner = np.append(owner, owner[astride])
    return gpd.GeoDataFrame(geometry=parts, crs=raster.crs or crs), owner

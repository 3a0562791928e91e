"""The one check of a tessellation, and the arrays that the rest of geomob draws from it."""

import hashlib
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeAlias

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pandas.api.extensions import ExtensionArray

from geomob.cluster import Lasting
from geomob.compiled import Array, Floats, Ints
from geomob.errors import InputError, listing
from geomob.geo.crs_checks import refuse_degrees, sampled_corners
from geomob.geo.index import SpatialIndex
from geomob.geo.polygons import anchors
from geomob.geo.projection import WGS84, CrsLike, polygons_in_degrees, repaired, to_degrees
from geomob.territory.overlaps import (
    OverlappingZonesError,
    Overlaps,
    describe_overlaps,
    find_overlaps,
)

TILE_ID = "tile_id"

_POINT, _POLYGONS = 0, (3, 6)


class Territory(Lasting):
    """A checked tessellation, seen in WGS 84 degrees. Arrays follow the order of its rows."""

    def __init__(self, tessellation: gpd.GeoDataFrame) -> None:
        check_tessellation(tessellation)
        tessellation = _with_tile_ids(tessellation)
        self.frame = tessellation
        self.ids: pd.Index = tessellation.index
        self.crs = tessellation.crs
        self._geometry = tessellation.geometry.to_numpy()
        self.is_points = bool(shapely.get_type_id(self._geometry[0]) == _POINT)

    def __len__(self) -> int:
        return len(self.ids)

    def __reduce__(self) -> tuple[type["Territory"], tuple[gpd.GeoDataFrame], dict[str, Overlaps]]:
        # A pickled R-tree comes back empty, so all but the search for overlaps is derived again.
        searched = {"overlaps": self.overlaps} if "overlaps" in vars(self) else {}
        return Territory, (self.frame,), searched

    @cached_property
    def shapes(self) -> Array:
        """Each location's geometry in degrees."""
        if self.is_points:
            return shapely.points(*self.anchors)
        shapes = polygons_in_degrees(self._geometry, self.crs)
        invalid = ~shapely.is_valid(shapes)
        shapes[invalid] = repaired(shapes[invalid])
        if shapely.is_empty(shapes).any():
            flat = self.ids[shapely.is_empty(shapes)]
            raise InputError(f"These zones have no area: {listing(flat)}. Remove them.")
        return shapes

    @cached_property
    def anchors(self) -> tuple[Floats, Floats]:
        """The longitude and latitude of the point that stands for each location."""
        if not self.is_points:
            return anchors(self.shapes)
        x, y = shapely.get_coordinates(self._geometry).T
        lon, lat = to_degrees(x, y, self.crs)
        if not np.isfinite(lon).all():
            raise InputError(f"The places do not fit '{self.crs.name}'. Set the right `crs`.")
        return lon, lat

    @cached_property
    def outline(self) -> shapely.Geometry:
        """All the polygons as one, in which land that lies under several counts once."""
        return shapely.union_all(self.shapes)

    @cached_property
    def overlaps(self) -> Overlaps:
        """The polygons that lie on others by more than a sliver. An outline may have some."""
        if self.is_points:
            return Overlaps(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))
        return find_overlaps(self.shapes, *self.anchors)

    @property
    def own_share(self) -> Floats:
        """The share of each polygon that lies on no larger one."""
        return (1.0 - np.bincount(self.overlaps.part, self.overlaps.share, len(self))).clip(0)

    def apart(self) -> Self:
        """Return this territory for use as zones, which must not lie on one another."""
        if len(self.overlaps.part):
            raise OverlappingZonesError(
                describe_overlaps(self.overlaps, self.shapes, self.frame, "zone")
            )
        return self

    @cached_property
    def rank(self) -> Ints:
        """Each location's position among the sorted ids, which settles ties."""
        return pd.factorize(self.ids, sort=True)[0].astype(np.int64)

    @cached_property
    def index(self) -> SpatialIndex:
        """The index that finds a point's zone."""
        return SpatialIndex(self.shapes, self.rank)

    def rows_of(self, ids: pd.Index | pd.Series | ExtensionArray | Array) -> Ints:
        """Return the row of each id, or -1."""
        if isinstance(ids, pd.Categorical):
            if len(ids.categories) < len(ids):
                return self.rows_of(ids.categories)[ids.codes]
            ids = ids.categories.take(ids.codes)
        return self.ids.get_indexer(ids).astype(np.int64, copy=False)

    def ids_at(self, rows: Ints) -> ExtensionArray:
        """Return the id of each row, missing where that is -1."""
        whole = pd.api.types.is_integer_dtype(self.ids)
        ids = pd.array(self.ids, dtype="Int64") if whole else self.ids.array
        return ids.take(rows, allow_fill=True)

    @property
    def has_relevance(self) -> bool:
        """Whether the tessellation has a relevance column."""
        return "relevance" in self.frame

    @property
    def relevance(self) -> Floats:
        """Each location's relevance, or an error that says how to get one."""
        if not self.has_relevance:
            numeric = self.frame.select_dtypes("number").columns
            raise InputError(
                "The zones have no relevance. Name a column with `relevance` "
                f"(numeric: {listing(numeric, 6)}), or give simulate or tessellate a `population` "
                "file (add_relevance in Python). For equal places, name a column of ones."
            )
        return self.apart().frame["relevance"].to_numpy(np.float64)

    @property
    def source(self) -> str | None:
        """The name of the file that the tessellation was read from, without its folder."""
        path = self.frame.attrs.get("source")
        return path and Path(path).name

    def sha256(self) -> str:
        """Hash the ids, relevance, coordinates and CRS: all that a result depends on."""
        digest = hashlib.sha256((self.crs.to_string() + "\n".join(self.ids.astype(str))).encode())
        digest.update(shapely.get_coordinates(self._geometry).tobytes())
        if self.has_relevance:
            digest.update(self.relevance.tobytes())
        return digest.hexdigest()


class HasZones:
    """A region, as the folders below ``region/`` know it."""

    territory: Territory
    timezone: str | None  # the one clock that was given, if any

    @property
    def zones(self) -> gpd.GeoDataFrame:
        """A copy of the zones."""
        return self.territory.frame.copy()

    @property
    def attrs(self) -> dict[str, Any]:
        """What the zones are marked with, such as their file."""
        return self.territory.frame.attrs


Zones: TypeAlias = gpd.GeoDataFrame | HasZones
Boundary: TypeAlias = Zones | gpd.GeoSeries | shapely.Geometry


def territory_of(zones: Zones) -> Territory:
    """Check a frame of zones, or take those that a region has checked."""
    return zones.territory if isinstance(zones, HasZones) else Territory(zones)


def frame_of(zones: Zones) -> gpd.GeoDataFrame:
    """Return a region's zones, and anything else as it is."""
    return zones.territory.frame if isinstance(zones, HasZones) else zones


def clock_of(zones: Zones | None, timezone: str | None) -> str | None:
    """Return the time zone that was given, or else a region's."""
    return zones.timezone if timezone is None and isinstance(zones, HasZones) else timezone


def has_own_ids(zones: gpd.GeoDataFrame) -> bool:
    """Say whether zones are indexed by more than their row numbers."""
    return zones.index.name is not None or not pd.api.types.is_integer_dtype(zones.index)


def _with_tile_ids(zones: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Index a frame from scikit-mobility by the ids that it keeps in a column."""
    tiles = [name for name in zones if str(name).lower() == TILE_ID]
    if has_own_ids(zones) or not tiles:
        return zones
    ids = zones[tiles[0]]
    return zones.set_index(tiles[0]) if ids.is_unique and not ids.hasnans else zones


def as_boundary(boundary: Boundary, crs: CrsLike = WGS84) -> Territory:
    """Accept polygons as a frame, a series, or one shapely geometry in ``crs``."""
    boundary = frame_of(boundary)
    if isinstance(boundary, shapely.Geometry):
        boundary = gpd.GeoSeries([boundary], crs=crs)
    if not isinstance(boundary, gpd.GeoDataFrame | gpd.GeoSeries):
        raise InputError("`boundary` must be polygons. Read a file with read_tessellation first.")
    territory = Territory(gpd.GeoDataFrame(geometry=boundary.geometry.reset_index(drop=True)))
    territory.frame.attrs = boundary.attrs
    if territory.is_points:
        raise InputError("`boundary` must be polygons, and these are points.")
    return territory


def check_tessellation(tessellation: gpd.GeoDataFrame) -> None:
    """Refuse a frame that is not a usable tessellation."""
    if not isinstance(tessellation, gpd.GeoDataFrame) or not tessellation.active_geometry_name:
        raise InputError(
            f"A tessellation is a GeoDataFrame, not a {type(tessellation).__name__}. "
            "Check the order of the arguments, or read a file with read_tessellation."
        )
    if tessellation.empty:
        raise InputError("The tessellation has no locations.")
    if tessellation.crs is None:
        raise InputError("The tessellation has no CRS. Give its `crs`, such as EPSG:4326.")
    _check_ids(tessellation.index)
    _check_geometry(tessellation)
    if "relevance" in tessellation:
        check_relevance(tessellation["relevance"])


def _check_ids(ids: pd.Index) -> None:
    if isinstance(ids, pd.MultiIndex) or ids.hasnans:
        raise InputError("Every location needs one id, and some have none. Choose another `id`.")
    if not ids.is_unique:
        repeated = ids[ids.duplicated()]
        raise InputError(
            f"{len(repeated):,} of {len(ids):,} locations repeat an id (first: {repeated[0]}). "
            "Choose a unique column as `id`."
        )


def _check_geometry(tessellation: gpd.GeoDataFrame) -> None:
    geometry = tessellation.geometry
    blank = geometry.isna() | geometry.is_empty
    if blank.any():
        raise InputError(
            f"{blank.sum():,} of {len(blank):,} locations have no geometry "
            f"(first: {blank.idxmax()}). Remove them."
        )
    kinds = shapely.get_type_id(geometry.to_numpy())
    if not ((kinds == _POINT).all() or np.isin(kinds, _POLYGONS).all()):
        raise InputError(
            "Locations must be all polygons or all points, and these are "
            f"{listing(geometry.geom_type.unique())}."
        )
    if tessellation.crs.is_geographic:
        west, south, east, north = geometry.total_bounds
        check_degrees(np.array([west, east]), np.array([south, north]))
    elif tessellation.crs.area_of_use:
        refuse_degrees(
            *sampled_corners(np.asarray(geometry.array)),
            tessellation.crs,
            "The layer",
            "Label it with set_crs(4326, allow_override=True), and convert it with to_crs.",
        )


def check_degrees(lon: Floats, lat: Floats) -> None:
    """Refuse coordinates that cannot be longitude and latitude."""
    if len(lon) == 0:
        return
    far_lon, far_lat = (max(axis.min(), axis.max(), key=abs) for axis in (lon, lat))
    if np.isnan(far_lon + far_lat):
        raise InputError("Some coordinates are missing. Remove those rows.")
    if 90 < abs(far_lat) <= 180 and abs(far_lon) <= 90:
        raise InputError(
            f"A latitude of {far_lat:g} is impossible. Are longitude and latitude swapped?"
        )
    if abs(far_lat) > 90 or abs(far_lon) > 360:
        bad = (np.abs(lat) > 90) | (np.abs(lon) > 360)
        if bad.mean() < 0.5:
            raise InputError(
                f"{bad.sum():,} of {len(bad):,} points cannot be on Earth (first: "
                f"{lon[bad][0]:.8g}, {lat[bad][0]:.8g}). "
                "Are they swapped? If that marks missing data, blank or remove those rows."
            )
        raise InputError(
            f"Coordinates reach ({far_lon:.8g}, {far_lat:.8g}), which cannot be degrees. "
            "Give their `crs`, such as EPSG:32632."
        )


def check_relevance(values: pd.Series, rows: str = "zones", option: str = "relevance") -> None:
    """Refuse relevance that is not a finite, non-negative number, or is 0 everywhere."""
    name = values.name
    if not pd.api.types.is_numeric_dtype(values):
        raise InputError(f"'{name}' must hold numbers, and its first value is {values.iloc[0]!r}.")
    numbers = values.to_numpy(np.float64, na_value=np.nan)
    for fault, bad, remedy in [
        ("no", np.isnan(numbers), "Set those to 0, or leave them out with `where`."),
        ("a negative", numbers < 0, "If that marks missing data, set those to 0."),
        ("an infinite", np.isinf(numbers), "Give those a finite value."),
    ]:
        if bad.any():
            first = int(bad.argmax())
            raise InputError(
                f"{bad.sum():,} of {len(bad):,} {rows} have {fault} '{name}' "
                f"(first: {values.index.name or 'row'} {values.index[first]}, {numbers[first]:g}). "
                + remedy
            )
    if not numbers.any():
        raise InputError(
            f"All {len(numbers):,} {rows} have a '{name}' of 0 (first: {values.index[0]}). "
            f"Choose another `{option}`."
        )

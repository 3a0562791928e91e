"""What people want to reach: an amount in each zone, or at the points of a layer."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from geomob.compiled import Floats
from geomob.errors import InputError, listing
from geomob.files import AnyPath, existing_file, source_of
from geomob.frames import as_pandas
from geomob.geo.index import NOWHERE
from geomob.geo.sphere import arcs_km, unit_vectors
from geomob.io.counts import as_relevance
from geomob.io.gis.layers import as_features, read_rows
from geomob.io.origins import marks_of
from geomob.io.table import Table
from geomob.region.amounts import Amounts
from geomob.region.input import file_name, sha256_of
from geomob.region.region import Region
from geomob.territory.cleaning import clean_geometry
from geomob.territory.naming import holds_names
from geomob.territory.territory import Territory, check_relevance

To: TypeAlias = AnyPath | pd.DataFrame | gpd.GeoSeries

_FURTHEST_KM = 200


class Destinations(NamedTuple):
    """Amounts by zone, or else at ``points`` in degrees, with a ``name`` and an ``amount``."""

    name: str  # of the column or the file
    unit: str | None  # the column that is added up, unless points are counted
    amounts: Floats
    points: gpd.GeoDataFrame | None = None
    are_jobs: bool = False
    are_people: bool = False

    @property
    def record(self) -> dict[str, object]:
        """What a run's record says of them."""
        table = pd.DataFrame({"amount": self.amounts})
        if self.points is not None:
            table[["lon", "lat"]] = shapely.get_coordinates(self.points.geometry)
        amount = None if self.points is None else self.unit
        return {"to": self.name, "amount": amount, "to_sha256": sha256_of(table)}


def is_column(to: object, columns: Iterable[object]) -> bool:
    """Say whether `to` names a column. Text that is neither that nor like a path is meant to."""
    if not isinstance(to, str):
        return False
    is_known = to.lower() in (str(name).lower() for name in columns)
    return is_known or not (Path(to).suffix or os.sep in to or Path(to).is_dir())


def destinations_of(to: To | None, amount: str | None, region: Region) -> Destinations:
    """Find what `to` stands for. By default it is the region's jobs."""
    territory, jobs = region.territory, region.inputs.get("jobs")
    if to is None and jobs is None:
        raise InputError(
            "Say what people want to reach with `to`: a file of points, or a column of the zones "
            f"(numeric: {listing(territory.frame.select_dtypes('number').columns)})."
        )
    to = jobs.given if to is None and jobs else to
    if not is_column(to, territory.frame.columns):
        return _at_points(to, amount, territory)
    if amount is not None:
        raise InputError(f"`amount` is for a layer of points, and '{to}' is a column of the zones.")
    column = Amounts("to", to, territory)
    name, people = str(column.column.name), region.attrs.get("options", {}).get("relevance", "")
    return Destinations(
        name,
        name,
        column.by_zone,
        are_jobs=name.lower() in ("jobs", jobs and str(jobs.given).lower()),
        are_people=name.lower() in ("relevance", "population", people.lower()),
    )


def read_points(path: AnyPath, **reading: Any) -> gpd.GeoDataFrame:
    """Read a layer as it is. Two clinics at one address stay two, as zones would not."""
    file = existing_file(path)
    rows = read_rows(file, reading.get("layer"), reading.get("encoding"), "destinations")
    features = as_features(rows, file, reading)
    features.attrs = {"source": str(file.resolve())} | marks_of(file)
    return features


def _at_points(to: Any, amount: str | None, zones: Territory) -> Destinations:
    layer = read_points(to) if isinstance(to, str | os.PathLike) else as_pandas(to)
    if isinstance(layer, gpd.GeoSeries):
        layer = gpd.GeoDataFrame(geometry=layer)
    if not isinstance(layer, pd.DataFrame) or isinstance(layer, pd.Series):
        raise InputError("`to` is the name of a column of the zones, or a layer of points.")
    name = file_name(layer) or "the layer"
    features = clean_geometry(as_features(Table.of(layer), Path(name), {}))
    if (shapely.get_dimensions(features.geometry.to_numpy()) == 1).any():
        raise InputError(f"`to` takes points or polygons, and {name} has lines.")
    middles = gpd.GeoDataFrame(geometry=features.geometry.representative_point())
    lon, lat = Territory(middles).anchors
    _require_near(lon, lat, zones, name)

    unit, amounts = None, np.ones(len(features))
    if amount is not None:
        unit = Table(features).resolve("amount", amount)
        amounts = as_relevance(features[unit], features)
        if blank := np.isnan(amounts).sum():
            raise InputError(
                f"'{unit}' is blank for {blank:,} of the {len(amounts):,} points of {name}. Fill "
                "it in, or leave those points out."
            )
        check_relevance(pd.Series(amounts, features.index, name=unit), "points", "amount")
    names = next((features[own] for own in features if holds_names(features[own])), None)
    table = {"name": "" if names is None else names.fillna("").to_numpy(), "amount": amounts}
    points = gpd.GeoDataFrame(table, geometry=shapely.points(lon, lat), crs=4326)
    points.attrs = dict(layer.attrs) | {"source": source_of(layer)}
    return Destinations(name, unit, amounts, points, are_jobs=str(unit).lower() == "jobs")


def _require_near(lon: Floats, lat: Floats, zones: Territory, name: str) -> None:
    """Points beyond the zones count too, but not a whole layer that is somewhere else."""
    chords, _ = KDTree(unit_vectors(*zones.anchors)).query(unit_vectors(lon, lat))
    km = float(arcs_km(chords**2).min())
    if km > _FURTHEST_KM and (zones.is_points or (zones.index.find(lon, lat) == NOWHERE).all()):
        raise InputError(
            f"The nearest point of {name} is {km:,.0f} km from the zones. Is a CRS wrong, or are "
            "lon and lat swapped?"
        )

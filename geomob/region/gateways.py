"""The points where roads leave the region, with their traffic."""

from functools import cached_property
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.errors import InputError, listing
from geomob.io.gis.layers import as_features, read_rows
from geomob.io.table import Table
from geomob.io.text.values import refuse_cells, to_numbers
from geomob.region.input import Input, file_name, sha256_of
from geomob.roads.columns.cells import find
from geomob.traffic.gateways import COLUMNS

MOST_GATEWAYS = 1000

_VEHICLES = ("vehicles", "vehicles_per_day", "aadt", "aadf", "count", "volume")


class Gateways(Input):
    """It is given as a table or a layer of points, or as its file. One with no rows means none."""

    @classmethod
    def read(cls, file: Path, zones: gpd.GeoDataFrame, **reading: Any) -> pd.DataFrame:
        """Read the points."""
        return as_features(read_rows(file, None, None, "gateways"), file, {"crs": None})

    @cached_property
    def table(self) -> pd.DataFrame:
        """The ``COLUMNS``, with NaN where the through traffic is not known."""
        frame = self.content
        if not isinstance(frame, pd.DataFrame):
            raise InputError("`gateways` must be a table of points, or its file.")
        if len(frame) > MOST_GATEWAYS:
            raise InputError(f"There may be {MOST_GATEWAYS:,} `gateways`, not {len(frame):,}.")
        if frame.empty:
            return pd.DataFrame(columns=COLUMNS, dtype=float)
        table = Table(frame)
        if isinstance(frame, gpd.GeoDataFrame) and frame.crs:
            points = frame.geometry.representative_point().to_crs(4326)
            lon, lat = points.x.to_numpy(), points.y.to_numpy()
        else:
            lon, lat = (
                _numbers(table, names, -180)
                for names in (("lon", "longitude"), ("lat", "latitude"))
            )
        vehicles, through = _numbers(table, _VEHICLES, 0), np.full(len(frame), np.nan)
        if name := find(table, ["through"]):
            through = np.asarray(to_numbers(table[name]), np.float64)
            advice = ", which must be a number of its vehicles, from 0 to all of them."
            refuse_cells(table[name], (through < 0) | (through > vehicles), advice)
            if 0 < np.nanmax(through, initial=0) <= 1 < vehicles.max():
                raise InputError(
                    f"'{name}' of the `gateways` is a number of vehicles, not a share."
                )
        return pd.DataFrame(dict(zip(COLUMNS, (lon, lat, vehicles, through), strict=True)))

    @cached_property
    def record(self) -> dict[str, object]:
        """The file's name, and a hash of the table."""
        return {"gateways": file_name(self.content), "gateways_sha256": sha256_of(self.table)}


def _numbers(table: Table, names: tuple[str, ...], least: float) -> Any:
    if (name := find(table, names)) is None:
        raise InputError(f"The `gateways` have no column '{names[0]}', but {listing(table.rows)}.")
    values = np.asarray(to_numbers(table[name]), np.float64)
    advice = f", where the `gateways` need a number of at least {least}."
    refuse_cells(table[name], ~((values >= least) & np.isfinite(values)), advice)
    return values

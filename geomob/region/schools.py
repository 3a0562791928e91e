"""A layer of schools."""

from functools import cached_property
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.compiled import Floats, Ints
from geomob.errors import InputError, counted, log
from geomob.geo.index import NOWHERE
from geomob.io.tessellations import read_tessellation
from geomob.region.bounds import within
from geomob.region.input import Input, file_name, sha256_of
from geomob.territory.relevance import report_outside
from geomob.territory.territory import Territory


class Schools(Input):
    """It is given as points, as buildings or grounds, or as their file."""

    @classmethod
    def read(cls, file: Path, zones: gpd.GeoDataFrame, **reading: Any) -> gpd.GeoDataFrame:
        """Read the layer."""
        return read_tessellation(file)

    @cached_property
    def placed(self) -> tuple[Floats, Floats, Ints]:
        """The longitude, the latitude and the zone of each school that lies in one."""
        if not isinstance(self.content, gpd.GeoDataFrame | gpd.GeoSeries) or self.content.empty:
            raise InputError("`schools` must be a layer of points, or its file.")
        layer = gpd.GeoDataFrame(geometry=self.content.geometry.reset_index(drop=True))
        lon, lat = np.unique(Territory(layer).anchors, axis=1)
        zone = self.territory.index.find(lon, lat)
        inside = zone != NOWHERE
        report_outside(inside.sum(), len(inside), "`schools`")
        return lon[inside], lat[inside], zone[inside]

    def inside(self, boundary: Territory | None) -> tuple[Floats, Floats, Ints]:
        """Return what is ``placed`` of the schools that lie within any boundary."""
        lon, lat, zone = self.placed
        is_kept = within(boundary, lon, lat)
        if not is_kept.any():
            raise InputError("None of the `schools` lies inside the `boundary`.")
        if not is_kept.all():
            log.warning(f"Left out {counted((~is_kept).sum(), 'school')}, outside the `boundary`.")
        return lon[is_kept], lat[is_kept], zone[is_kept]

    @cached_property
    def record(self) -> dict[str, object]:
        """The file's name, and a hash of the points."""
        sha256 = sha256_of(pd.DataFrame(self.placed[:2]).T)
        return {"schools": file_name(self.content), "schools_sha256": sha256}

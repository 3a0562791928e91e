"""A table of flows from home to work."""

from functools import cached_property
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.compiled import Floats, Ints
from geomob.io.records.picking import without_repeats
from geomob.io.records.trips import read_flows
from geomob.records.trips.flows import check_flows, require_matchable
from geomob.records.trips.table import ENDS, distinct_end_ids
from geomob.region.input import Input, sha256_of
from geomob.territory.matching import keyed_for, zones_named


class Commuters(Input):
    """It is given as a frame or a file."""

    @classmethod
    def read(cls, file: Path, zones: gpd.GeoDataFrame, **reading: Any) -> pd.DataFrame:
        """Read the flows."""
        return read_flows(file, zones=zones, **reading)

    @classmethod
    def keyed(cls, zones: gpd.GeoDataFrame, content: pd.DataFrame) -> gpd.GeoDataFrame:
        """Find the column of the ids that the flows use."""
        return keyed_for(zones, distinct_end_ids([content]), "commuters")

    @cached_property
    def by_row(self) -> tuple[Ints, Ints, Floats]:
        """The zones of each row's home and work, which may be NOWHERE, and its commuters."""
        flows = self.content
        require_matchable(without_repeats(check_flows(flows)), self.territory)
        home, work = (zones_named(self.territory.frame, flows[end]) for end in ENDS)
        return home, work, flows["flow"].to_numpy(np.float64)

    @cached_property
    def record(self) -> dict[str, object]:
        """The table's hash."""
        return {"commuting_sha256": sha256_of(self.content[[*ENDS, "flow"]])}

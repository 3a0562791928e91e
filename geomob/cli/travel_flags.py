"""The flags that give a command roads, or else a table of travel times."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import geomob
from geomob.cli import inputs
from geomob.cli import options as o
from geomob.cli.travel import TRAVEL, RoadFlags
from geomob.errors import InputError

if TYPE_CHECKING:
    import geopandas as gpd


@dataclass(frozen=True, kw_only=True)
class TravelFlags(RoadFlags):
    """Roads, or else a table of times."""

    travel_times: Annotated[
        Path | None, o.option("In place of roads: origin, destination and minutes.", TRAVEL)
    ] = None

    def read_travel(self, zones: "gpd.GeoDataFrame") -> tuple["gpd.GeoDataFrame", dict[str, Any]]:
        """Return the zones with the ids that a table uses, and the library's keywords."""
        from geomob.records.trips import distinct_end_ids
        from geomob.territory.matching import keyed_for
        from geomob.travel.routes import require_few_zones

        if self.roads is not None and self.travel_times is not None:
            raise InputError("Give `roads` or `travel_times`, not both.")
        if self.roads is not None or self.travel_times is not None:
            require_few_zones(len(zones))
        roads = self.read_roads()
        if self.travel_times is None:
            return zones, roads
        advice = "name its columns origin, destination and minutes (or seconds)"
        with inputs.with_no_flags("travel_times", advice):
            times = geomob.read_travel_times(self.travel_times)
        return keyed_for(zones, distinct_end_ids([times]), "travel times"), {"travel_times": times}

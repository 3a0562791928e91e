"""The flags that give a command roads, or else a table of travel times."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import geomob
from geomob.cli.flags import common as o
from geomob.cli.flags import inputs
from geomob.cli.travel import TRAVEL, RoadFlags
from geomob.errors import InputError

if TYPE_CHECKING:
    import geopandas as gpd

_TABLE_OPTIONS = ("unit", "column", "origin", "destination", "layer", "encoding")


@dataclass(frozen=True, kw_only=True)
class TravelFlags(RoadFlags):
    """Roads, or else a table of times."""

    travel_times: Annotated[
        Path | None, o.option("In place of roads: a list of pairs, a matrix, or OMX.", TRAVEL)
    ] = None
    travel_times_unit: Annotated[
        str | None, o.choice("The times' unit.", "seconds minutes hours", TRAVEL)
    ] = None
    travel_times_column: Annotated[
        str | None, o.column("The times, or their matrix in OMX.", TRAVEL)
    ] = None
    travel_times_origin: Annotated[
        str | None, o.column("The origins' ids, or their lookup in OMX.", TRAVEL)
    ] = None
    travel_times_destination: Annotated[
        str | None, o.column("The destinations' ids, likewise.", TRAVEL)
    ] = None
    travel_times_mirror: Annotated[
        bool | None,
        o.option(
            "An unlisted pair takes as long as its way back.", TRAVEL, "--travel-times-mirror"
        ),
    ] = None
    travel_times_layer: Annotated[str | None, o.option("The times' layer or sheet.", TRAVEL)] = None
    travel_times_encoding: Annotated[
        str | None, o.option("The encoding of the times' text.", TRAVEL)
    ] = None

    def __post_init__(self) -> None:
        self.options_of("travel_times")

    def options_of(self, file_flag: str) -> dict[str, Any]:
        """Return the flags that begin with a file's flag, and refuse them without the file."""
        own = {name: value for name, value in vars(self).items() if name.startswith(file_flag)}
        file = own.pop(file_flag)
        given = o.given(**own)
        for name in given if file is None else ():
            raise InputError(
                f"`{name}` belongs to a file of `{file_flag}`. Give one, or leave it out."
            )
        return {name.removeprefix(f"{file_flag}_"): value for name, value in given.items()}

    def read_travel(self, zones: "gpd.GeoDataFrame") -> tuple["gpd.GeoDataFrame", dict[str, Any]]:
        """Return the zones with the ids that a table uses, and the library's keywords."""
        from geomob.records.trips.table import distinct_end_ids
        from geomob.roads.routes import require_few_zones
        from geomob.territory.matching import keyed_for

        if self.roads is not None and self.travel_times is not None:
            raise InputError("Give `roads` or `travel_times`, not both.")
        if self.roads is not None or self.travel_times is not None:
            require_few_zones(len(zones))
        roads = self.read_roads()
        if self.travel_times is None:
            return zones, roads
        with inputs.flags_of("travel_times", *_TABLE_OPTIONS):
            times = geomob.read_travel_times(self.travel_times, **self.options_of("travel_times"))
        return keyed_for(zones, distinct_end_ids([times]), "travel times"), {"travel_times": times}

"""What can be known of a region. Each line gives a keyword, a flag and an entry in the record."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated, Any, TypedDict, cast

from geomob.errors import InputError
from geomob.io.options import FlowReading
from geomob.options import Column, Option, declared
from geomob.roads.options import RoadMeaning, RoadReading
from geomob.settlement.options import SPREAD, SPREADS
from geomob.travel.options import TimesReading

if TYPE_CHECKING:
    import pandas as pd

    from geomob.files import AnyPath
    from geomob.roads.reader import Roads
    from geomob.territory.territory import Boundary
    from geomob.travel.reader import TravelTimes

TRAVEL = "Roads and travel times"


@dataclass(frozen=True, kw_only=True)
class Known(Option):
    """An input of a region."""

    by: str = "input:Input"  # the class that prepares it, in this folder
    reading: type | None = None  # the options of its file's reader, which become flags too
    bare: Collection[str] = ()  # those of them whose flags do not begin with the input's name
    excludes: str | None = None  # another input, which says the same thing

    @property
    def kind(self) -> Any:
        """That class, which is imported only now."""
        return resolve_name(f"geomob.region.{self.by}")


class RegionOptions(TypedDict, total=False):
    """The inputs of a region."""

    boundary: Annotated[
        "Boundary | AnyPath | None",
        Known(
            "Polygons to stay inside.",
            Path,
            by="bounds:Bounds",
            heading="The run",
            takes="path, GeoDataFrame, GeoSeries or polygon",
            more="Agents start inside them and, except in EPR, stay there. For s-EPR they default "
            "to the zones. A bare polygon is taken to be in the zones' CRS. A zone is kept if its "
            "middle or 5% of its area is inside. A place is kept if it is inside, or within 1 km "
            "of the edge and nearer to that spot than any place inside.",
        ),
    ]
    population: Annotated[
        "pd.DataFrame | AnyPath | None",
        Known(
            "A raster, points or polygons of people, as `add_relevance` takes them.",
            None,
            by="population:Population",
            takes="path, DataFrame or GeoDataFrame",
            more="Zones with no relevance take their counts from it, and the daily model's homes "
            'follow it within each zone. With "estimate", zones are not asked for a column.',
        ),
    ]
    spread: Annotated[str | None, Known(SPREAD, choices=SPREADS, heading="Relevance")]
    timezone: Annotated[
        str | None,
        Known("The clock that residents keep, such as Europe/Rome. Default: each home's."),
    ]
    jobs: Annotated[
        str | None,
        Known(
            "The zones' column of jobs. Default: their residents.",
            Column,
            by="amounts:Amounts",
            takes="str",
            more="Each zone then gets its share of the workers, from as near as possible. A blank "
            "is 0. Without `attraction`, jobs also draw seven in ten of the other trips.",
        ),
    ]
    attraction: Annotated[
        str | None,
        Known(
            "The zones' column of what draws other trips, such as shops. Default: jobs and people.",
            Column,
            by="amounts:Amounts",
            takes="str",
        ),
    ]
    cars: Annotated[
        str | None,
        Known(
            "The zones' column of the cars that their residents own.",
            Column,
            by="cars:Cars",
            takes="str",
            more="It says who has a car, and so how many drive. A zone that is blank has as many "
            "for each person as the others.",
        ),
    ]
    schools: Annotated[
        "pd.DataFrame | AnyPath | None",
        Known(
            "Schools, as points. Default: one for every few hundred pupils.",
            Path,
            by="schools:Schools",
            takes="path or GeoDataFrame",
        ),
    ]
    commuting: Annotated[
        "pd.DataFrame | AnyPath | None",
        Known(
            "Flows from home to work, with those within a zone.",
            Path,
            by="commuting:Commuters",
            reading=FlowReading,
            excludes="jobs",
            takes="path or DataFrame",
            more="They say how many of each zone's residents work, and where. A table that covers "
            "under 15% of the residents is taken for a sample, and gives only proportions.",
        ),
    ]
    transit: Annotated[  # before the roads, so that a wrong feed is refused before they are read
        "AnyPath | Sequence[AnyPath] | None",
        Known(
            "Public transport: a GTFS feed's zip or folder. Give one for each agency.",
            list[Path],
            by="transit:Transit",
            takes="path or list of paths",
            more="People then ride by its timetable, and not where or when nothing runs.",
            heading=TRAVEL,
            metavar="FEED",
        ),
    ]
    roads: Annotated[
        "Roads | None",
        Known(
            "Roads: an OpenStreetMap extract (.osm.pbf), or lines with a speed or a class.",
            Path,
            by="travel:ByRoad",
            reading=RoadReading,
            bare=tuple(declared(RoadMeaning)),
            excludes="travel_times",
            takes="path or GeoDataFrame",
            more="People then choose other zones by the time that it takes to drive there, and "
            "take that time. See `read_roads`.",
            heading=TRAVEL,
        ),
    ]
    gateways: Annotated[
        "pd.DataFrame | AnyPath | None",
        Known(
            "Points where roads leave the region, with their 'vehicles' a day in both directions.",
            Path,
            by="gateways:Gateways",
            takes="path or DataFrame",
            more="A column 'through' says how many of those only pass. By default they are found "
            "on the `roads`, and their traffic is assumed by class. A table with no rows has none.",
            heading=TRAVEL,
        ),
    ]
    travel_times: Annotated[
        "TravelTimes | None",
        Known(
            "In place of `roads`, the times from any router: a list of pairs, a matrix, or OMX.",
            Path,
            by="travel:ByTable",
            reading=TimesReading,
            takes="path or DataFrame",
            more="Nobody travels between two zones that have no time. See `read_travel_times`.",
            heading=TRAVEL,
        ),
    ]


KNOWN = cast(dict[str, Known], declared(RegionOptions))


def clash(name: str, other: str) -> bool:
    """Say whether two inputs say the same thing."""
    return KNOWN[name].excludes == other or KNOWN[other].excludes == name


def require_compatible(names: Collection[str]) -> None:
    """Refuse two inputs that clash."""
    for name in names:
        if (other := KNOWN[name].excludes) in names:
            raise InputError(f"Give `{name}` or `{other}`, not both.")

"""The files that visits can be written to, and the options that those files use."""

from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypedDict

from geomob.cluster import Threads
from geomob.engine.options import Progress
from geomob.files import AnyPath
from geomob.measures.options import AnalysisOptions, Classing
from geomob.options import Option, declared
from geomob.simulation.options import SimulationOptions

if TYPE_CHECKING:
    import pandas as pd

    from geomob.roads.reader import Roads

OUTPUT, COUNTS = "Output", "Counts (.csv, .parquet)"
MAP_ONLY = "applies only to a map. Leave it out, or write a .gpkg."
ANY_VISITS = "map:Map visit_table:VisitTable plans:Population"


@dataclass(frozen=True)
class File(Option):
    """The name of an output."""

    flag: object = list[Path]
    takes: str = "path or list of paths"
    metavar: str | None = "<path>"
    heading: str | None = OUTPUT
    by: str = ""  # the class in kinds/ that writes it, or several for its suffix to choose from


@dataclass(frozen=True)
class Setting(Option):
    """An option that only some outputs use."""

    heading: str | None = OUTPUT
    unused: str = MAP_ONLY


_DAY = Setting(
    "The local date that plans are for. Default: the first whole weekday.",
    unused="applies only to MATSim's plans. Leave it out, or write a .xml.gz.",
)


class Drawing(TypedDict, total=False):
    """The options of whatever may write a map of visits."""

    tracks: Annotated[
        int | str | None,
        Setting(
            "How many people's tracks a map draws, or all. Default: 50,000 visits' worth.",
            metavar="N|all",
            more="Zones, people and the counts on flows always cover everybody.",
        ),
    ]
    flow_lines: Annotated[
        int | str | None,
        Setting("How many of the busiest flows it draws, or all.", default=20_000, metavar="N|all"),
    ]
    overwrite: Annotated[
        bool, Option("Replace an existing output. An input never is.", bool, False, heading=OUTPUT)
    ]


class Sharing(TypedDict, total=False):
    """What makes counts of real people fit to share."""

    min_people: Annotated[
        int,
        Setting(
            "Leave out what fewer distinct people made. With 5, the output is fit to share.",
            int,
            1,
            least=1,
            more="Above 1, a map has only zones and flows, and no people or tracks.",
            unused="applies only to a map, as each row here is one person's. Write a .gpkg.",
        ),
    ]


class AnalysisFiles(AnalysisOptions, Drawing, Sharing, total=False):
    """The options of ``analyze_to_files``."""


class ExportOptions(Drawing, Sharing, Classing, Threads, total=False):
    """The options of ``export``."""

    people: Annotated[
        "pd.DataFrame | None",
        Setting(
            "Columns for a map's people, indexed by user, such as `Analysis.people`. Its `kind` "
            "replaces the method's."
        ),
    ]
    roads: Annotated[
        "Roads | None",
        Setting(
            "Roads to put the trips between zones on, as a map's layer `roads`. By default, any "
            "of the region's.",
            takes="path or GeoDataFrame",
        ),
    ]
    timezone: Annotated[
        str | None,
        Setting(
            "The clock for a map's people at night and at midday, which visits with an `activity` "
            "get. By default, each zone's own. Plans have one clock, by default that of most "
            "residents."
        ),
    ]
    day: Annotated[str | date | None, _DAY]


class FileOptions(SimulationOptions, Drawing, total=False):
    """The options of ``simulate_to_files``."""

    output: Annotated[
        AnyPath | list[AnyPath] | None,
        File(
            "A map (.gpkg), every visit (.parquet, .csv), or MATSim's plans (.xml, .xml.gz). "
            "There may be several.",
            by=ANY_VISITS,
            short="-o",
        ),
    ]
    report: Annotated[
        AnyPath | None,
        File("A page to pass around (.html), with maps to explore.", by="report:Report"),
    ]
    dataset: Annotated[
        AnyPath | None,
        File("A folder of every visit, in Parquet parts. A run resumes it.", by="dataset:Dataset"),
    ]
    presence: Annotated[
        AnyPath | None, File("The mean people in each zone.", by="counts:Presence", heading=COUNTS)
    ]
    od: Annotated[
        AnyPath | None, File("The trips from each zone to each.", by="counts:Od", heading=COUNTS)
    ]
    mixing: Annotated[
        AnyPath | None,
        File("The mean residents of each zone in each zone.", by="counts:Mixing", heading=COUNTS),
    ]
    every: Annotated[
        str | None,
        Setting(
            "The counts' slices of time. Default: 1h, and none in `od`.",
            more="In the daily model they follow the clock of most residents.",
            heading=COUNTS,
            unused="slices `presence`, `od` or `mixing`. Give one of those too.",
        ),
    ]
    within_zones: Annotated[
        bool,
        Setting(
            "Count the trips within one zone too.",
            bool,
            False,
            heading=COUNTS,
            unused="adds to the trips in `od`. Give that too.",
        ),
    ]
    by_mode: Annotated[
        bool,
        Setting(
            "Count the trips in `od` by their mode.",
            bool,
            False,
            heading=COUNTS,
            unused="splits the trips in `od`. Give that too. A map has its modes anyway.",
        ),
    ]
    day: Annotated[str | date | None, _DAY]
    k: Annotated[int, replace(declared(Classing)["k"], heading=OUTPUT)]
    progress: Annotated[
        Progress | None,
        Option("Called with the numbers of agents done and in all.", None, takes="callable"),
    ]

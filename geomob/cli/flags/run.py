"""The flags that say who is simulated, and where: for every command that runs a model."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import geomob
from geomob.cli.flags import common as o
from geomob.cli.flags import inputs
from geomob.cli.flags.travel import TravelFlags
from geomob.cli.flags.zones import ZoneFlags

if TYPE_CHECKING:
    import geopandas as gpd

DAILY = "Inputs of daily"

_FLOW_OPTIONS = ("where", "flow", "origin", "destination", "layer", "encoding")


@dataclass(frozen=True, kw_only=True)
class RunFlags(ZoneFlags, TravelFlags):
    """A run's territory and settings, as they were typed."""

    territory: Annotated[Path, typer.Argument(help="Zones or places: any GIS file, or a CSV.")]
    agents: Annotated[int, o.option("How many people to simulate.")] = 1000
    hours: Annotated[
        float | None, o.option("The length of the run. Default: 168 in daily, or else 2160.")
    ] = None
    start_time: Annotated[
        str | None, o.option("In UTC, or local time in daily. Default: 2025-01-06T00:00.")
    ] = None
    boundary: Annotated[Path | None, o.option("Polygons to stay inside.")] = None
    jobs: Annotated[
        str | None, o.column("Jobs, in the zones or --population. Default: residents.", DAILY)
    ] = None
    attraction: Annotated[
        str | None, o.column("What draws other trips, such as shops. Default: residents.", DAILY)
    ] = None
    commuting: Annotated[
        Path | None, o.option("Flows from home to work, with those within a zone.", DAILY)
    ] = None
    commuting_where: Annotated[
        str | None, o.option("Its rows to use: \"mode = 'All'\", or all.", DAILY)
    ] = None
    commuting_flow: Annotated[str | None, o.column("Its number of commuters.", DAILY)] = None
    commuting_origin: Annotated[str | None, o.column("Its home zones.", DAILY)] = None
    commuting_destination: Annotated[str | None, o.column("Its work zones.", DAILY)] = None
    commuting_layer: Annotated[str | None, o.option("Its layer or sheet.", DAILY)] = None
    commuting_encoding: Annotated[str | None, o.option("The encoding of its text.", DAILY)] = None
    timezone: Annotated[
        str | None, o.option("The clock, such as Europe/Rome. Default: each home's.", DAILY)
    ] = None
    seed: o.Seed = None
    workers: o.Workers = None
    scheduler: o.Scheduler = None

    @property
    def files(self) -> list[Path | None]:
        """The inputs, which no output may replace."""
        return [
            self.territory,
            self.boundary,
            self.population,
            self.commuting,
            self.roads,
            self.travel_times,
        ]

    def read(self) -> tuple["gpd.GeoDataFrame", dict[str, Any]]:
        """Read the files, and return the zones and the keywords of ``simulate``."""
        from geomob.records.trips.table import distinct_end_ids
        from geomob.territory.matching import keyed_for

        reading, commuters = self.options_of("commuting"), None
        zones = self.read_zones(self.territory, o.given(jobs=self.jobs, attraction=self.attraction))
        if self.commuting is not None:
            with inputs.flags_of("commuting", *_FLOW_OPTIONS):
                commuters = geomob.read_flows(self.commuting, **reading)
            zones = keyed_for(zones, distinct_end_ids([commuters]), "commuters")
        zones, travel = self.read_travel(zones)
        return zones, travel | o.given(
            agents=self.agents, hours=self.hours, start_time=self.start_time, seed=self.seed,
            workers=self.workers, timezone=self.timezone, jobs=self.jobs,
            attraction=self.attraction, commuting=commuters,
            boundary=inputs.read_boundary(self.boundary),
        )  # fmt: skip


with_run_flags = o.with_fields_of(RunFlags, "run")

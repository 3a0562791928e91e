"""The flags that say who is simulated, and where: for every command that runs a model."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import geomob
from geomob.cli import inputs
from geomob.cli import options as o
from geomob.cli.travel_flags import TravelFlags

if TYPE_CHECKING:
    import geopandas as gpd

DAILY = "Inputs of daily"

_FLOW_OPTIONS = ("where", "flow", "origin", "destination", "layer", "encoding")


@dataclass(frozen=True, kw_only=True)
class RunFlags(TravelFlags):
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
    relevance: o.Relevance = None
    population: o.Population = None
    column: o.PopulationColumn = None
    population_crs: o.PopulationCrs = None
    population_code: inputs.PopulationCode = None
    population_where: inputs.PopulationWhere = None
    population_layer: inputs.PopulationLayer = None
    population_encoding: inputs.PopulationEncoding = None
    id: o.Id = None
    layer: o.Layer = None
    where: o.Where = None
    crs: o.Crs = None
    encoding: o.Encoding = None
    lon: o.Lon = None
    lat: o.Lat = None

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
        from geomob.records.trips import distinct_end_ids
        from geomob.territory.matching import keyed_for

        reading, commuters = self.options_of("commuting"), None
        zones = self._read_zones()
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

    def _read_zones(self) -> "gpd.GeoDataFrame":
        """Read the zones. Jobs and attraction that they lack may stand beside the population."""
        from geomob.io.table import Table

        amounts = o.given(jobs=self.jobs, attraction=self.attraction)
        zones, coordinates = self._read_territory({} if self.population else amounts)
        counts = inputs.open_population(
            self.population, self.column, self.relevance, crs=self.population_crs,
            code=self.population_code, where=self.population_where, layer=self.population_layer,
            encoding=self.population_encoding, **coordinates,
        )  # fmt: skip
        if counts is None:
            return zones
        borrowed = [
            name
            for name in amounts.values()
            if counts.table.named([name]) and not Table(zones).named([name])
        ]
        if own := {option: name for option, name in amounts.items() if name not in borrowed}:
            zones, _ = self._read_territory(own)
        return inputs.with_population(zones, counts, borrowed)

    def _read_territory(self, amounts: dict[str, str]) -> tuple["gpd.GeoDataFrame", dict[str, Any]]:
        """Return the zones, and --lon and --lat if those can only be the population's."""
        from geomob.io.gis.table_features import OwnGeometryError

        coordinates = {"lon": self.lon, "lat": self.lat}
        reading = amounts | o.given(
            relevance=self.relevance, id=self.id, layer=self.layer, where=self.where, crs=self.crs,
            encoding=self.encoding,
        )  # fmt: skip
        try:
            return geomob.read_tessellation(self.territory, **coordinates, **reading), {}
        except OwnGeometryError:
            if self.population is None:
                raise
            return geomob.read_tessellation(self.territory, **reading), coordinates


with_run_flags = o.with_fields_of(RunFlags, "run")

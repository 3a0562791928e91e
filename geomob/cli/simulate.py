"""``geomob simulate``."""

from pathlib import Path
from typing import Annotated

import typer

import geomob
from geomob.cli import inputs
from geomob.cli import options as o
from geomob.cli.console import working
from geomob.cli.models import DEFAULT_MODEL, choose_model, model_files, with_model_flags
from geomob.cluster import connected
from geomob.errors import counted
from geomob.files import check_place
from geomob.models.table import MODELS

DAILY = "Inputs of daily"


@with_model_flags
def simulate(
    parameters: dict[str, object],
    territory: Annotated[Path, typer.Argument(help="Zones or places: any GIS file, or a CSV.")],
    output: Annotated[
        Path | None, o.output("A map (.gpkg), or every visit (.parquet, .csv).")
    ] = None,
    dataset: Annotated[
        Path | None, o.option("A folder of every visit, in Parquet parts. It resumes.", o.OUTPUT)
    ] = None,
    model: Annotated[str, o.option(f"{', '.join(MODELS)}, or a saved model.")] = DEFAULT_MODEL,
    agents: Annotated[int, o.option("How many people to simulate.")] = 1000,
    hours: Annotated[
        float | None, o.option("The length of the run. Default: 2160, or 168 in daily.")
    ] = None,
    steps: Annotated[int | None, o.option("Moves for each agent, instead of --hours.")] = None,
    start_time: Annotated[
        str | None, o.option("In UTC, or local time in daily. Default: 2025-01-06T00:00.")
    ] = None,
    boundary: Annotated[Path | None, o.option("Polygons to stay inside.")] = None,
    jobs: Annotated[str | None, o.column("The zones' jobs. Default: residents.", DAILY)] = None,
    attraction: Annotated[
        str | None, o.column("What draws other trips, such as shops. Default: residents.", DAILY)
    ] = None,
    commuting: Annotated[
        Path | None, o.option("Flows from home to work, with those within a zone.", DAILY)
    ] = None,
    timezone: Annotated[
        str | None, o.option("The clock, such as Europe/Rome. Default: each home's.", DAILY)
    ] = None,
    seed: o.Seed = None,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    relevance: o.Relevance = None,
    population: o.Population = None,
    column: o.PopulationColumn = None,
    population_crs: o.PopulationCrs = None,
    population_code: inputs.PopulationCode = None,
    population_where: inputs.PopulationWhere = None,
    population_layer: inputs.PopulationLayer = None,
    population_encoding: inputs.PopulationEncoding = None,
    id: o.Id = None,
    layer: o.Layer = None,
    where: o.Where = None,
    crs: o.Crs = None,
    encoding: o.Encoding = None,
    lon: o.Lon = None,
    lat: o.Lat = None,
    tracks: o.TrackLimit = None,
    flow_lines: o.FlowLimit = "20000",
    k: o.K = 2,
    overwrite: o.Overwrite = False,
) -> None:
    """Simulate people moving in a territory."""
    with working() as progress:
        from geomob.io.gis.table_features import OwnGeometryError
        from geomob.records.trips import distinct_end_ids
        from geomob.territory.matching import keyed_for

        sources = [territory, boundary, population, commuting, *model_files(model)]
        inputs.check_outputs(output, (".gpkg", ".parquet", ".csv"), None, overwrite, sources)
        if dataset:
            check_place(dataset, sources)
        chosen = choose_model(model, parameters)
        reading = o.given(
            relevance=relevance, jobs=jobs, attraction=attraction, id=id, layer=layer, where=where,
            crs=crs, encoding=encoding,
        )  # fmt: skip
        try:
            zones = geomob.read_tessellation(territory, lon=lon, lat=lat, **reading)
            coordinates = {}
        except OwnGeometryError:
            if population is None:
                raise
            zones = geomob.read_tessellation(territory, **reading)
            coordinates = {"lon": lon, "lat": lat}
        counts = inputs.open_population(
            population, column, relevance, crs=population_crs, code=population_code,
            where=population_where, layer=population_layer, encoding=population_encoding,
            **coordinates,
        )  # fmt: skip
        zones = inputs.with_population(zones, counts)
        commuters = None if commuting is None else geomob.read_flows(commuting)
        if commuters is not None:
            zones = keyed_for(zones, distinct_end_ids([commuters]), "commuters")
        with connected(scheduler) as client:
            written = geomob.simulate_to_files(
                zones, chosen, output=output, dataset=dataset, agents=agents, hours=hours,
                steps=steps, start_time=start_time, seed=seed, workers=workers, client=client,
                boundary=boundary and geomob.read_tessellation(boundary), tracks=tracks,
                timezone=timezone, jobs=jobs, attraction=attraction, commuting=commuters,
                flow_lines=flow_lines, k=k, overwrite=overwrite, progress=progress,
            )  # fmt: skip
        where = counted(len(zones), "location")
        print(
            f"Simulated {chosen.name} on {where} with seed {written[0].seed}.", *written, sep="\n"
        )

"""``geomob simulate``."""

from pathlib import Path
from typing import Annotated

import typer

import geomob
from geomob.cli import inputs
from geomob.cli import options as o
from geomob.cli.console import working
from geomob.cluster import connected
from geomob.errors import counted
from geomob.files import check_place

WALK, GRAVITY, JUMPS, CROWD = "Every model", "Gravity", "EPR and s-EPR", "Collective EPR"
Number = float | None


def simulate(
    territory: Annotated[Path, typer.Argument(help="Zones or places: any GIS file, or a CSV.")],
    output: Annotated[
        Path | None, o.output("A map (.gpkg), or every visit (.parquet, .csv).")
    ] = None,
    dataset: Annotated[
        Path | None, o.option("A folder of every visit, in Parquet parts. It resumes.", o.OUTPUT)
    ] = None,
    model: Annotated[
        str, o.option("d-epr, s-epr, epr, collective, mixed, or a saved model.")
    ] = "d-epr",
    agents: Annotated[int, o.option("How many people to simulate.")] = 1000,
    hours: Annotated[Number, o.option("The length of the run. Default: 2160.")] = None,
    steps: Annotated[int | None, o.option("Moves for each agent, instead of --hours.")] = None,
    start_time: Annotated[str | None, o.option("In UTC. Default: 2025-01-06T00:00.")] = None,
    boundary: Annotated[Path | None, o.option("Polygons to stay inside.")] = None,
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
    rho: Annotated[Number, o.option("The chance to explore at first. Default: 0.6.", WALK)] = None,
    gamma: Annotated[Number, o.option("How fast that chance falls. Default: 0.21.", WALK)] = None,
    beta: Annotated[Number, o.option("The exponent of waits. Default: 0.8.", WALK)] = None,
    tau_hours: Annotated[Number, o.option("The cutoff of waits. Default: 17.", WALK)] = None,
    min_wait_hours: Annotated[Number, o.option("The least wait. Default: 1/3.", WALK)] = None,
    return_to_current: Annotated[
        bool | None, o.option("Whether a return may stay put. Default: it may.", WALK)
    ] = None,
    exponent: Annotated[Number, o.option("Gravity's exponent. Default: 2.", GRAVITY)] = None,
    min_distance_km: Annotated[Number, o.option("Least distance. Default: 0.1.", GRAVITY)] = None,
    explore: Annotated[
        str | None, o.option("In d-EPR: any (default) or unvisited.", GRAVITY)
    ] = None,
    alpha: Annotated[Number, o.option("The exponent of jumps. Default: 0.55.", JUMPS)] = None,
    min_jump_km: Annotated[Number, o.option("The least jump. Default: 1.", JUMPS)] = None,
    cutoff_km: Annotated[Number, o.option("The cutoff of jumps. Default: none.", JUMPS)] = None,
    prior: Annotated[Number, o.option("Relevance before any visit. Default: 1.", CROWD)] = None,
    refresh_hours: Annotated[Number, o.option("Between updates. Default: 0.5.", CROWD)] = None,
    tracks: o.TrackLimit = None,
    flow_lines: o.FlowLimit = "20000",
    k: o.K = 2,
    overwrite: o.Overwrite = False,
) -> None:
    """Simulate people moving in a territory."""
    with working() as progress:
        from geomob.io.gis.table_features import OwnGeometryError

        sources = [territory, boundary, population, *inputs.model_files(model)]
        inputs.check_outputs(output, (".gpkg", ".parquet", ".csv"), None, overwrite, sources)
        if dataset:
            check_place(dataset, sources)
        parameters = o.given(
            rho=rho, gamma=gamma, beta=beta, tau_hours=tau_hours, min_wait_hours=min_wait_hours,
            return_to_current=return_to_current, exponent=exponent, explore=explore,
            min_distance_km=min_distance_km, alpha=alpha, min_jump_km=min_jump_km,
            cutoff_km=cutoff_km, prior=prior, refresh_hours=refresh_hours,
        )  # fmt: skip
        chosen = inputs.choose_model(model, parameters)
        reading = o.given(
            relevance=relevance, id=id, layer=layer, where=where, crs=crs, encoding=encoding
        )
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
        with connected(scheduler) as client:
            written = geomob.simulate_to_files(
                zones, chosen, output=output, dataset=dataset, agents=agents, hours=hours,
                steps=steps, start_time=start_time, seed=seed, workers=workers, client=client,
                boundary=boundary and geomob.read_tessellation(boundary), tracks=tracks,
                flow_lines=flow_lines, k=k, overwrite=overwrite, progress=progress,
            )  # fmt: skip
        where = counted(len(zones), "location")
        print(
            f"Simulated {chosen.name} on {where} with seed {written[0].seed}.", *written, sep="\n"
        )

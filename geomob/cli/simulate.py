"""``geomob simulate``."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import geomob
from geomob.cli.console import working
from geomob.cli.flags import common as o
from geomob.cli.flags import inputs
from geomob.cli.flags.models import DEFAULT_MODEL, choose_model, model_files, with_model_flags
from geomob.cli.flags.run import DAILY, RunFlags, with_run_flags
from geomob.cluster import connected
from geomob.errors import counted
from geomob.files import check_place
from geomob.models.table import MODELS

COUNTS = "Counts (.csv, .parquet)"


@with_model_flags
@with_run_flags
def simulate(
    parameters: dict[str, object],
    run: RunFlags,
    output: Annotated[
        Path | None,
        o.output("A map (.gpkg), every visit (.parquet, .csv), or MATSim plans (.xml.gz)."),
    ] = None,
    dataset: Annotated[
        Path | None, o.option("A folder of every visit, in Parquet parts. It resumes.", o.OUTPUT)
    ] = None,
    day: Annotated[
        str | None, o.option("The date of the plans. Default: the first whole weekday.", o.OUTPUT)
    ] = None,
    presence: Annotated[Path | None, o.option("The mean people in each zone.", COUNTS)] = None,
    od: Annotated[Path | None, o.option("The trips from each zone to each other.", COUNTS)] = None,
    mixing: Annotated[
        Path | None, o.option("The mean residents of each zone in each zone.", COUNTS)
    ] = None,
    every: Annotated[
        str | None, o.option("Their slices of time. Default: 1h, and none in --od.", COUNTS)
    ] = None,
    within_zones: Annotated[
        bool, o.option("Count trips within one zone too.", COUNTS, "--within-zones")
    ] = False,
    model: Annotated[str, o.option(f"{', '.join(MODELS)}, or a saved model.")] = DEFAULT_MODEL,
    steps: Annotated[int | None, o.option("Moves for each agent, instead of --hours.")] = None,
    scenario: Annotated[
        Path | None, o.option("Changes, such as a lockdown (.toml).", DAILY)
    ] = None,
    tracks: o.TrackLimit = None,
    flow_lines: o.FlowLimit = "20000",
    k: o.K = 2,
    overwrite: o.Overwrite = False,
) -> None:
    """Simulate people moving in a territory."""
    with working() as progress:
        from geomob.outputs.export import check_export, is_map
        from geomob.outputs.precompiling import rehearsing

        changes = geomob.load_scenario(scenario) if scenario else None
        sources = [*run.files, *model_files(model), *(changes.files() if changes else ())]
        if output:
            check_export(output, overwrite, sources)
        for table in (presence, od, mixing):
            inputs.check_outputs(table, (".parquet", ".csv"), None, overwrite, sources)
        if dataset:
            check_place(dataset, sources)
        chosen = choose_model(model, parameters)
        zones, settings = run.read()
        ahead = rehearsing(run.workers) if is_map(output) else nullcontext()
        with connected(run.scheduler) as client, ahead:
            written = geomob.simulate_to_files(
                zones, chosen, output=output, dataset=dataset, steps=steps, client=client,
                presence=presence, od=od, mixing=mixing, every=every, within_zones=within_zones,
                tracks=tracks, flow_lines=flow_lines, k=k, overwrite=overwrite, progress=progress,
                day=day, scenario=changes, **settings,
            )  # fmt: skip
        where = counted(len(zones), "location")
        print(
            f"Simulated {chosen.name} on {where} with seed {written[0].seed}.", *written, sep="\n"
        )

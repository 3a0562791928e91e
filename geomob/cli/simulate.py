"""``geomob simulate``."""

from typing import Annotated, Any

import geomob
from geomob.cli.console import working
from geomob.cli.flags import common as o
from geomob.cli.flags.models import DEFAULT_MODEL, choose_model, model_files, with_model_flags
from geomob.cli.flags.region import Inputs, with_input_flags
from geomob.cli.flags.run import RunFlags, with_run_flags
from geomob.cli.flags.traffic_counts import TrafficCounts, with_traffic_count_flags
from geomob.cluster import connected
from geomob.errors import counted
from geomob.models.table import MODELS
from geomob.options import picked
from geomob.outputs.options import FileOptions
from geomob.region.options import KNOWN


@o.first("output report model agents hours relevance population roads seed overwrite")
@with_model_flags
@with_input_flags()
@with_run_flags
@with_traffic_count_flags
@o.with_flags_of(FileOptions, "options", without=KNOWN)
def simulate(
    parameters: dict[str, object],
    run: RunFlags,
    inputs: Inputs,
    traffic_counts: TrafficCounts,
    options: dict[str, Any],
    model: Annotated[str, o.option(f"{', '.join(MODELS)}, or a saved model.")] = DEFAULT_MODEL,
) -> None:
    """Simulate people moving in a territory."""
    with working():
        from geomob.outputs.choosing import chosen_outputs

        sources = [*run.files(inputs), *model_files(model), traffic_counts.file]
        if file := options.get("scenario"):
            options["scenario"] = geomob.load_scenario(file)
            sources += [file, *options["scenario"].files()]
        chosen_outputs(FileOptions, picked(FileOptions, options), sources)
        chosen = choose_model(model, parameters)
        zones, known = run.read(inputs, chosen)
        where = "an outline" if len(zones) == 1 else counted(len(zones), "location")
        region: geomob.Region | None = None
        if traffic_counts.file:
            tuned = traffic_counts.tuned(geomob.Region(zones, **known), chosen, options)
            print(tuned)
            region, chosen, known = tuned.region, tuned.model, {}
        with connected(run.scheduler) as client:
            written = geomob.simulate_to_files(
                region or zones, chosen, client=client, **known, **options
            )
        print(
            f"Simulated {chosen.name} on {where} with seed {written[0].seed}.", *written, sep="\n"
        )

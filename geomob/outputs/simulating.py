"""Simulate straight into files, in flat memory, on one machine or many."""

from contextlib import ExitStack
from typing import Unpack

from geomob.engine.model import Model
from geomob.errors import InputError
from geomob.frames import takes_arrow
from geomob.options import with_options
from geomob.outputs.capacity import require_room
from geomob.outputs.choosing import Chosen, chosen_outputs
from geomob.outputs.dataset_folder import DatasetFolder
from geomob.outputs.kinds.summary import Summary
from geomob.outputs.loop import write
from geomob.outputs.options import FileOptions
from geomob.outputs.source import Simulated
from geomob.region.region import files_of
from geomob.simulation.simulation import Simulation
from geomob.territory.territory import Zones
from geomob.written import Written


@takes_arrow
@with_options
def simulate_to_files(
    tessellation: Zones, model: Model | str, **options: Unpack[FileOptions]
) -> list[Written]:
    """Simulate any number of agents into maps, tables or a dataset, as ``geomob simulate`` does.

    Everybody is simulated once, whatever is written. A run that the disk cannot hold is refused
    first. A cluster's workers must share the dataset's disk.

    Parameters
    ----------
    tessellation, model
        As for ``simulate``.

    Returns
    -------
    list of Written
        What was written, and the ``seed``. The first one's notes give trips and kilometres a day.
        For the daily model they begin with where its people live, and what was assumed.

    Notes
    -----
    Until a ``dataset`` is whole, its parts are in a folder whose name ends in ``.unfinished``,
    under names that do not end in ``.parquet``. It is not resumed if a scenario now picks other
    zones or roads. Collective EPR simulates everybody again before it writes the missing parts.
    ``overwrite`` deletes only what geomob wrote, and a run does not start on a folder that holds
    anything else. A file that you save there during a run is kept. A dataset may go with a map and
    counts, but not with another table of visits or with plans.

    With more than 1.5 million visits, the summary's trips and kilometres come from a sample of the
    agents. An outline's hexagons are at least 100 m wide, so a small town has fewer.

    Examples
    --------
    >>> written = geomob.simulate_to_files(zones, geomob.EPR(), dataset="run", agents=9, steps=9)
    >>> len(geomob.read_visits("run"))
    90
    """
    chosen = chosen_outputs(FileOptions, options, files_of(tessellation, options))
    with ExitStack() as claims:
        for own in chosen:
            if own.kind.has_parts:
                _require_outside(DatasetFolder(own.file.resolve()), chosen)
                folder = claims.enter_context(DatasetFolder.claimed(own.file, options["overwrite"]))
                if options["seed"] is None:
                    options["seed"] = folder.interrupted_run(options["overwrite"]).get("seed")
        run = Simulation.of(tessellation, model, options, has_summary=True)
        source, summary = Simulated(run, options["client"]), Summary(run)
        outputs = [own.kind(own.file, source, options) for own in chosen]
        require_room(run, outputs)
        written = write(source, [*outputs, summary], options["progress"])
    for file in written:
        file.seed = run.seed
        file.notes += [notice for notice in source.notices.sentences() if notice not in file.notes]
    place = 0 if summary.is_of_residents else len(written[0].notes)
    written[0].notes[place:place] = summary.notes()
    return written


def _require_outside(dataset: DatasetFolder, chosen: list[Chosen]) -> None:
    for own in chosen:
        is_inside = own.file.resolve().parent in (dataset.path, dataset.staging)
        # A dataset's parts are too large for whole tables of them to wait in memory.
        if own.kind.has_parts and own.file.resolve() != dataset.path:
            raise InputError("A run writes one `dataset`. Give only one.")
        if own.option == "output" and (own.kind.is_bulky or is_inside):
            raise InputError("Beside a `dataset`, the `output` must be a .gpkg outside it.")
        if is_inside:
            raise InputError(f"A `dataset` takes no other file. Write `{own.option}` outside it.")

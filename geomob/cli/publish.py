"""``geomob publish``."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import geomob
from geomob.cli.console import working
from geomob.cli.flags import common as o
from geomob.cli.flags.records import Records, RecordsFile, with_record_flags
from geomob.errors import InputError
from geomob.options import picked
from geomob.publishing.options import PublishOptions


@o.first("zones output epsilon report relevance overwrite")
@with_record_flags
@o.with_flags_of(PublishOptions, "options")
def publish(
    flags: Records,
    options: dict[str, Any],
    records: RecordsFile,
    output: Annotated[
        Path | None, o.output("A folder, or a map (.gpkg) beside which the other files go.")
    ] = None,
    report: Annotated[Path | None, o.option("Another name for its page (.html).", o.OUTPUT)] = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Make zones, flows, a model and a report that are private for each person."""
    with working():
        from geomob.publishing.files import Files
        from geomob.publishing.publish import checked_zones

        if output is None:
            raise InputError("Give an `output`. Another run would spend the `epsilon` again.")
        if flags.preparing.get("filters"):
            raise InputError(
                "`filters` judge each person by the dates of all the others, which would break "
                "the guarantee. Use `min_visits`."
            )
        Files.checked(output, report, overwrite, [records, *flags.files()])
        zones = flags.read_zones()
        checked_zones(zones, picked(PublishOptions, options)["epsilon"])
        # Each visit keeps its point, where the defaults would let others' points move it.
        preparing = {"locate": "keep"} | flags.preparing
        flags = replace(flags, preparing=preparing, reading=flags.reading | {"cells_apart": True})
        with flags.batches(records, zones, output.parent) as visits:
            release = geomob.publish(visits, zones, **options)
        written = geomob.write_release(output, release, report=report, overwrite=overwrite)
        print(*geomob.headlines(release), *written, sep="\n")

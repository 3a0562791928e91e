"""``geomob analyze`` and ``geomob invasion``."""

from pathlib import Path
from typing import Annotated, Any

import geomob
from geomob.cli.console import working
from geomob.cli.flags import common as o
from geomob.cli.flags.inputs import check_outputs
from geomob.cli.flags.records import Records, RecordsFile, with_record_flags
from geomob.cluster import connected
from geomob.measures.options import InvasionOptions
from geomob.outputs.options import AnalysisFiles


@with_record_flags
@o.with_flags_of(AnalysisFiles, "options")
def analyze(
    flags: Records,
    options: dict[str, Any],
    records: RecordsFile,
    output: Annotated[
        Path | None, o.output("A map (.gpkg), or the people (.csv, .parquet).")
    ] = None,
    report: o.Report = None,
    scheduler: o.Scheduler = None,
) -> None:
    """Find the returners and explorers in call, GPS or check-in records."""
    overwrite = options.get("overwrite", False)
    with working():
        from geomob.measures.population.analysis import Summary
        from geomob.outputs.analysing import check_limits, is_map, summarise_to_table

        check_outputs(
            output, (".gpkg", ".csv", ".parquet"), report, overwrite, [records, *flags.files()]
        )
        check_limits(output, options)
        zones = flags.read_zones()
        beside = (output or report or Path()).parent
        with connected(scheduler) as client, flags.batches(records, zones, beside) as visits:
            analysis: Summary
            if report or is_map(output):
                analysis, written = geomob.analyze_to_files(
                    visits, zones, output=output, report=report, client=client, **options
                )
            else:
                analysis, written = summarise_to_table(
                    visits, zones, output, client=client, **options
                )
        print(*geomob.headlines(analysis), *written, sep="\n")


@with_record_flags
@o.with_flags_of(InvasionOptions, "options")
def invasion(
    flags: Records,
    options: dict[str, Any],
    records: RecordsFile,
    output: Annotated[Path | None, o.output("The table: .csv or .parquet.")] = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Measure an epidemic's invasion threshold against the share of explorers."""
    with working():
        check_outputs(output, (".csv", ".parquet"), None, overwrite, [records, *flags.files()])
        zones = flags.read_zones()
        with flags.batches(records, zones, (output or Path()).parent) as visits:
            table = geomob.invasion_threshold(visits, zones, **options)
        print(table.reset_index().to_string(index=False, float_format="{:.4g}".format))
        if output:
            print(geomob.write_table(output, table, overwrite=overwrite))

"""``geomob analyze`` and ``geomob invasion``."""

from pathlib import Path
from typing import Annotated, Any

import geomob
from geomob.cli.console import working
from geomob.cli.flags import common as o
from geomob.cli.flags.inputs import check_outputs
from geomob.cli.flags.records import Records, RecordsFile, with_record_flags
from geomob.cluster import connected
from geomob.outputs.options import Drawing


@with_record_flags
@o.with_flags_of(Drawing, "drawing")
def analyze(
    flags: Records,
    drawing: dict[str, Any],
    records: RecordsFile,
    output: Annotated[
        Path | None, o.output("A map (.gpkg), or the people (.csv, .parquet).")
    ] = None,
    report: o.Report = None,
    k: o.K = 2,
    method: o.Method = "bisector",
    weight: o.Weight = "visits",
    seed: o.FixedSeed = 0,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
) -> None:
    """Find the returners and explorers in call, GPS or check-in records."""
    overwrite = drawing.get("overwrite", False)
    with working() as progress:
        from geomob.outputs.analysing import check_limits, is_map, summarise_to_table

        check_outputs(
            output, (".gpkg", ".csv", ".parquet"), report, overwrite, [records, *flags.files()]
        )
        check_limits(output, drawing)
        zones = flags.read_zones()
        beside = (output or report or Path()).parent
        with connected(scheduler) as client, flags.batches(records, zones, beside) as visits:
            progress(1, 4)
            if report or is_map(output):
                analysis, written = geomob.analyze_to_files(
                    visits, zones, output=output, report=report, k=k, method=method, weight=weight,
                    seed=seed, workers=workers, client=client, **drawing,
                )  # fmt: skip
                lines = geomob.headlines(analysis)
            else:
                summary, written = summarise_to_table(
                    visits, zones, output, k=k, method=method, weight=weight, seed=seed,
                    overwrite=overwrite, workers=workers, client=client,
                )  # fmt: skip
                lines = geomob.headlines(summary)
        print(*lines, *written, sep="\n")


@with_record_flags
def invasion(
    flags: Records,
    records: RecordsFile,
    output: Annotated[Path | None, o.output("The table: .csv or .parquet.")] = None,
    sample_size: Annotated[int | None, o.option("People in a sample. Default: up to 500.")] = None,
    samples: Annotated[int, o.option("Samples at each share of explorers.")] = 1000,
    constant: Annotated[float, o.option("C, which stands for the disease.")] = 1.0,
    seed: o.FixedSeed = 0,
    k: o.K = 2,
    method: o.Method = "bisector",
    weight: o.Weight = "visits",
    overwrite: o.Overwrite = False,
) -> None:
    """Measure an epidemic's invasion threshold against the share of explorers."""
    with working():
        check_outputs(output, (".csv", ".parquet"), None, overwrite, [records, *flags.files()])
        zones = flags.read_zones()
        with flags.batches(records, zones, (output or Path()).parent) as visits:
            table = geomob.invasion_threshold(
                visits, zones, sample_size=sample_size, samples=samples, constant=constant, k=k,
                method=method, weight=weight, seed=seed,
            )  # fmt: skip
        print(table.reset_index().to_string(index=False, float_format="{:.4g}".format))
        if output:
            print(geomob.write_table(output, table, overwrite=overwrite))

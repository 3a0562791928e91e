"""``geomob analyze`` and ``geomob invasion``."""

from pathlib import Path
from typing import Annotated

import geomob
from geomob.cli import options as o
from geomob.cli.console import working
from geomob.cli.inputs import check_outputs
from geomob.cli.records import Records, RecordsFile, with_record_flags
from geomob.cluster import connected


@with_record_flags
def analyze(
    flags: Records,
    records: RecordsFile,
    output: Annotated[
        Path | None, o.output("A map (.gpkg), or the people (.csv, .parquet).")
    ] = None,
    report: o.Report = None,
    k: o.K = 2,
    method: o.Method = "bisector",
    weight: o.Weight = "visits",
    tracks: o.TrackLimit = None,
    flow_lines: Annotated[
        str | None,
        o.option("Flow lines drawn, busiest first. Default: 20000.", o.OUTPUT, metavar="N|all"),
    ] = None,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Find the returners and explorers in call, GPS or check-in records."""
    with working() as progress:
        from geomob.maps.result_map import parse_limit
        from geomob.report.analysis_report import headlines

        check_outputs(
            output, (".gpkg", ".csv", ".parquet"), report, overwrite, [records, *flags.files()]
        )
        is_map = output is not None and output.suffix.lower() == ".gpkg"
        limits = o.given(tracks=tracks, flow_lines=flow_lines)
        for name, limit in limits.items():
            parse_limit(name, limit)
            if not is_map:
                raise geomob.InputError(
                    f"`{name}` applies only to a map. Leave it out, or write a .gpkg."
                )
        zones = flags.zones()
        beside = (output or report or Path()).parent
        with connected(scheduler) as client, flags.batches(records, zones, beside) as visits:
            progress(1, 4)
            analysis = geomob.analyze(
                visits, zones, k=k, method=method, weight=weight, workers=workers, client=client
            )
            progress(2, 4)
            print(*headlines(analysis), sep="\n")
            if output and is_map:
                written = geomob.export(
                    output, visits, zones, people=analysis.people, k=k, method=method,
                    weight=weight, overwrite=overwrite, workers=workers, **limits,
                )  # fmt: skip
                print(written)
        if output and not is_map:
            geomob.write_table(output, analysis.people, overwrite=overwrite)
            print(f"Wrote {output}.")
        progress(3, 4)
        if report:
            geomob.write_report(report, analysis, overwrite=overwrite)
            print(f"Wrote {report}.")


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
        zones = flags.zones()
        table = geomob.invasion_threshold(
            flags.visits(records, zones), zones, sample_size=sample_size, samples=samples,
            constant=constant, k=k, method=method, weight=weight, seed=seed,
        )  # fmt: skip
        print(table.reset_index().to_string(index=False, float_format="{:.4g}".format))
        if output:
            geomob.write_table(output, table, overwrite=overwrite)
            print(f"Wrote {output}.")

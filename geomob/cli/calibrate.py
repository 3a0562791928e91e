"""``geomob compare`` and ``geomob fit``."""

from pathlib import Path
from typing import Annotated, Any

import geomob
from geomob.cli import options as o
from geomob.cli.console import working
from geomob.cli.inputs import check_outputs
from geomob.cli.models import choose_model, model_files
from geomob.cli.records import Records, RecordsFile, with_record_flags


@with_record_flags
def compare(
    flags: Records,
    records: RecordsFile,
    output: Annotated[
        Path | None, o.output("Residuals (.gpkg), or the table (.csv, .parquet).")
    ] = None,
    report: o.Report = None,
    model: Annotated[
        list[str] | None, o.option("A model's name or file; repeat for more. Default: d-epr.")
    ] = None,
    simulated: Annotated[
        list[Path] | None, o.option("Visits that geomob simulated; repeat for more.")
    ] = None,
    agents: Annotated[int | None, o.option("Run so many agents, unmatched to the people.")] = None,
    hours: Annotated[float | None, o.option("Run so long, unmatched to the people.")] = None,
    k: o.K = 2,
    method: o.Method = "bisector",
    weight: o.Weight = "visits",
    seed: o.FixedSeed = 0,
    workers: o.Workers = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Measure how near simulations come to observed records."""
    with working() as progress:
        models, files = model or ([] if simulated else ["d-epr"]), simulated or []
        check_outputs(
            output,
            (".gpkg", ".csv", ".parquet"),
            report,
            overwrite,
            [records, *model_files(*models), *files, *flags.files()],
        )
        rivals: dict[str, Any] = {}
        sources: list[str | Path] = [*models, *files]
        for source in sources:
            name = str(source) if Path(source).stem in rivals else Path(source).stem
            rivals[name] = (
                geomob.read_visits(source) if isinstance(source, Path) else choose_model(source, {})
            )
        zones = flags.zones()
        visits = flags.visits(records, zones)
        progress(1, 3)
        result = geomob.compare(
            visits,
            rivals,
            zones,
            agents=agents,
            hours=hours,
            k=k,
            method=method,
            weight=weight,
            seed=seed,
            workers=workers,
        )
        progress(2, 3)
        print(
            result,
            "ks: 0 is best. flows_cpc: 1 is best. floor: what a true model would score.",
            sep="\n",
        )
        if output and output.suffix.lower() == ".gpkg":
            geomob.write_comparison(output, result, overwrite=overwrite)
        elif output:
            geomob.write_table(output, result.table, overwrite=overwrite)
        if report:
            geomob.write_report(report, result, overwrite=overwrite)
        for written in filter(None, (output, report)):
            print(f"Wrote {written}.")


@with_record_flags
def fit(
    flags: Records,
    records: RecordsFile,
    output: Annotated[Path | None, o.output("The model (.json), for --model.")] = None,
    model: Annotated[
        str, o.option("mixed, d-epr, s-epr, epr, or a saved model to start from.")
    ] = "mixed",
    explore: Annotated[str | None, o.option("For d-EPR: any (the default) or unvisited.")] = None,
    k: o.K = 2,
    weight: o.Weight = "visits",
    seed: o.FixedSeed = 0,
    workers: o.Workers = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Fit a model to observed records."""
    with working():
        check_outputs(
            output, (".json",), None, overwrite, [records, *model_files(model), *flags.files()]
        )
        start, zones = choose_model(model, o.given(explore=explore)), flags.zones()
        fitted = geomob.fit(
            flags.visits(records, zones),
            zones,
            model=start,
            k=k,
            weight=weight,
            seed=seed,
            workers=workers,
        )
        print(f"Fitted {fitted.name}:")
        for name, value in fitted.parameters().items():
            interval = (fitted.intervals or {}).get(name)
            shown = f"{value:.4g}" if isinstance(value, float) else value
            print(
                f"  {name:<20}{shown}"
                + ("  (95%: {:.4g} to {:.4g})".format(*interval) if interval else "")
            )
        if output:
            fitted.save(output, overwrite=overwrite)
            print(f"Wrote {output}.")

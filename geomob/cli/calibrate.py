"""``geomob compare`` and ``geomob fit``."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import geomob
from geomob.calibration.options import Comparing, Fitting
from geomob.cli.console import working
from geomob.cli.flags import common as o
from geomob.cli.flags.inputs import check_outputs, read_boundary
from geomob.cli.flags.models import DEFAULT_MODEL, choose_model, model_files
from geomob.cli.flags.records import Records, RecordsFile, with_record_flags
from geomob.cli.flags.surveys import SurveyFlags
from geomob.models.table import MODELS
from geomob.options import changed
from geomob.outputs.options import Sharing

if TYPE_CHECKING:
    from geomob.calibration.comparing.rivals import Rival

_ALL = ", ".join(MODELS)
_FITTABLE = ", ".join(name for name, kind in MODELS.items() if kind.fitted_by)
_KEY = (
    "ks: 0 is best. cpc, overlap: 1 is best. floor: what a true model would score.\n"
    "Any brackets hold 95% intervals, from resampling people."
)
_SURVEY_KEY = "error, ks: 0 is best. overlap, cpc: 1 is best. floor: half the survey against half."


@with_record_flags
@o.with_fields_of(SurveyFlags, "survey")
@o.with_flags_of(Comparing, "options")
@o.with_flags_of(Sharing, "sharing")
def compare(
    flags: Records,
    survey: SurveyFlags,
    options: dict[str, Any],
    sharing: dict[str, Any],
    records: RecordsFile,
    output: Annotated[
        Path | None, o.output("Residuals (.gpkg), or the table (.csv, .parquet).")
    ] = None,
    report: o.Report = None,
    model: Annotated[
        list[str] | None,
        o.option(
            f"{_ALL}, or a file; repeat for more. "
            f"Default: {DEFAULT_MODEL}, or mixed with --hold-out, or daily for a survey."
        ),
    ] = None,
    simulated: Annotated[
        list[Path] | None, o.option("Visits that geomob simulated; repeat for more.")
    ] = None,
    hold_out: Annotated[
        bool, o.option("Fit named models to half the people; score the rest.", None, "--hold-out")
    ] = False,
    hold_out_share: Annotated[float | None, o.option("Hold out this share, not half.")] = None,
    boundary: Annotated[Path | None, o.option("Polygons for s-epr to stay inside.")] = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Measure how near simulations come to observed records, or to a travel survey."""
    people = survey.people
    with working(), ExitStack() as opened:
        if people and simulated:
            raise geomob.InputError("A survey scores a `model`. Leave out `simulated`.")
        is_map = output is not None and output.suffix.lower() == ".gpkg"
        if changed(Sharing, sharing) and not (is_map and flags.zones):
            raise geomob.InputError("`min_people` applies only to a map (.gpkg) with `zones`.")
        holds_out = hold_out if hold_out_share is None else hold_out_share
        default = "daily" if people else "mixed" if holds_out else DEFAULT_MODEL
        models, files = model or ([] if simulated else [default]), simulated or []
        check_outputs(
            output,
            (".csv", ".parquet") if people else (".gpkg", ".csv", ".parquet"),
            report,
            overwrite,
            [records, people, boundary, *model_files(*models), *files, *flags.files()],
        )
        beside = (output or report or Path()).parent
        rivals: dict[str, Rival] = {}
        sources: list[str | Path] = [*models, *files]
        for source in sources:
            name = str(source) if Path(source).stem in rivals else Path(source).stem
            if isinstance(source, Path):
                rivals[name] = opened.enter_context(
                    geomob.read_visit_batches(source, scratch=beside)
                )
            else:
                # Only a model that is still a name is fitted under `hold_out`.
                chosen = choose_model(source, {})
                rivals[name] = chosen.name if source.lower() in MODELS else chosen
        zones = flags.read_zones()
        observed = opened.enter_context(survey.observed(records, flags, zones, beside))
        result = geomob.compare(
            observed, rivals, zones, hold_out=holds_out, boundary=read_boundary(boundary), **options
        )
        print(result, _SURVEY_KEY if people else _KEY, sep="\n")
        if isinstance(result, geomob.Comparison) and output and is_map:
            print(geomob.write_comparison(output, result, overwrite=overwrite, **sharing))
        elif output:
            table = result.with_intervals if isinstance(result, geomob.Comparison) else result.table
            print(geomob.write_table(output, table, overwrite=overwrite))
        if report:
            print(geomob.write_report(report, result, overwrite=overwrite))


@with_record_flags
@o.with_fields_of(SurveyFlags, "survey")
@o.with_flags_of(Fitting, "options")
def fit(
    flags: Records,
    survey: SurveyFlags,
    options: dict[str, Any],
    records: RecordsFile,
    output: Annotated[Path | None, o.output("The model (.json), for --model.")] = None,
    places: Annotated[
        Path | None,
        o.option("The records' places to simulate among, with the rare ones pooled.", o.OUTPUT),
    ] = None,
    model: Annotated[
        str | None,
        o.option(f"{_FITTABLE}, or a saved model to start from. Default: mixed, or daily."),
    ] = None,
    explore: Annotated[str | None, o.option("For d-EPR: any (the default) or unvisited.")] = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Fit a model to observed records, or the daily model to a travel survey."""
    people = survey.people
    model = model or ("daily" if people else "mixed")
    with working():
        from geomob.maps.zone_map import TESSELLATION_FORMATS

        inputs = [records, people, *model_files(model), *flags.files()]
        check_outputs(output, (".json",), None, overwrite, inputs)
        check_outputs(places, TESSELLATION_FORMATS, None, overwrite, inputs)
        if places and (people or flags.zones):
            raise geomob.InputError(
                "`places` applies only to records of visits with no `zones`. Leave it out."
            )
        start, zones = choose_model(model, o.given(explore=explore)), flags.read_zones()
        beside = (output or places or Path()).parent
        with survey.observed(records, flags, zones, beside) as observed:
            visited = None
            if places and not isinstance(observed, geomob.Survey):
                visited = geomob.visited_places(observed)
            fitted = geomob.fit(observed, zones, model=start, **options)
        print(geomob.describe_model(fitted))
        if output:
            print(fitted.save(output, overwrite=overwrite))
        if places and visited is not None:
            print(geomob.write_tessellation(places, visited, overwrite=overwrite))

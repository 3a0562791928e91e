"""``geomob flows``."""

from pathlib import Path
from typing import Annotated, Any

import typer

import geomob
from geomob.cli import options as o
from geomob.cli.console import working
from geomob.cli.inputs import check_outputs
from geomob.cli.records import Records, with_record_flags
from geomob.errors import InputError, log, require_choice

COUNTING, MODELLING = "Counting", "Modelling"


@with_record_flags
def flows(
    flags: Records,
    source: Annotated[
        Path, typer.Argument(help="Records, trips, an origin-destination table, or zones to model.")
    ],
    output: Annotated[Path, o.output("A table (.csv, .parquet), or lines for QGIS (.gpkg).")],
    every: Annotated[str | None, o.option("Slices of time, such as 1h or 1D.", COUNTING)] = None,
    occupancy: Annotated[
        bool, o.option("Count people in zones, not trips.", COUNTING, "--occupancy")
    ] = False,
    flow: Annotated[str | None, o.column("Each row's number of trips, or none.", COUNTING)] = None,
    within_zones: Annotated[
        bool, o.option("Count trips within one zone too.", COUNTING, "--within-zones")
    ] = False,
    model: Annotated[str | None, o.option("gravity or radiation.", MODELLING)] = None,
    constraint: Annotated[
        str | None, o.option("singly (the default), doubly or none.", MODELLING)
    ] = None,
    decay: Annotated[
        str | None, o.option("power or exponential. Default: the likelier.", MODELLING)
    ] = None,
    exponent: Annotated[
        float | None, o.option("Of a power decay, instead of fitting.", MODELLING)
    ] = None,
    scale_km: Annotated[
        float | None, o.option("Of an exponential decay, likewise.", MODELLING)
    ] = None,
    sample: Annotated[bool, o.option("Draw whole trips.", MODELLING, "--sample")] = False,
    min_flow: Annotated[float | None, o.option("Leave out smaller flows.", MODELLING)] = None,
    seed: Annotated[int | None, o.option("Fixes a sample. Default: 0.", MODELLING)] = None,
    flow_lines: Annotated[
        str | None,
        o.option("Lines drawn, busiest first. Default: 20000.", o.OUTPUT, metavar="N|all"),
    ] = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Count the flows between zones, or model them."""
    with working():
        is_map = output.suffix.lower() == ".gpkg"
        formats = (".csv", ".parquet") if every or occupancy else (".csv", ".parquet", ".gpkg")
        check_outputs(output, formats, None, overwrite, [source, *flags.files()])
        gravity = o.given(constraint=constraint, decay=decay, exponent=exponent, scale_km=scale_km)
        generating = o.given(sample=sample or None, min_flow=min_flow, seed=seed)
        counting = o.given(every=every, within_zones=within_zones or None)
        _check_flags(model, gravity, generating, counting | o.given(occupancy=occupancy or None))
        for flag, is_stray, why in (
            ("flow_lines", flow_lines is not None and not is_map, "a table has no lines"),
            ("seed", seed is not None and not sample, "only a `sample` is random"),
            (
                "within_zones",
                within_zones and (is_map or occupancy),
                "only a table of flows has them",
            ),
            ("flow", flow is not None and occupancy, "`occupancy` counts people"),
        ):
            if is_stray:
                raise InputError(f"`{flag}` does not apply: {why}.")
        zones, table = _read(source, flags, flow, model is not None, occupancy, counting, is_map)
        if model is not None:
            result = geomob.model_flows(
                zones, model.lower(), observed=table, **gravity, **generating
            )
            print(result)
            table = result.flows
        if is_map and zones is None:
            raise InputError("To draw these flows, give their `zones`.")
        if is_map:
            lines = o.given(flow_lines=flow_lines)
            drawn = geomob.write_flows(output, table, zones, overwrite=overwrite, **lines)
            print(f"Wrote {output}.", drawn)
        else:
            print(geomob.write_table(output, table, overwrite=overwrite))


def _check_flags(model: str | None, gravity: Any, generating: Any, counting: Any) -> None:
    name = model and model.lower()
    if name is not None:
        require_choice("model", name, ("gravity", "radiation"))
    stray = {None: gravity | generating, "radiation": gravity | counting}.get(name, counting)
    if stray:
        raise InputError(
            f"`{next(iter(stray))}` does not apply to {name or 'counts: give a `model`'}."
        )


def _read(
    source: Path,
    flags: Records,
    flow: str | None,
    is_modelled: bool,
    occupancy: bool,
    counting: dict[str, Any],
    is_map: bool,
) -> tuple[Any, Any]:
    """Return the zones, and the observed flows or occupancy. Either may be None."""
    from geomob.io.records.trips import trips_if_any
    from geomob.records.trips import end_ids, end_places, has_points
    from geomob.territory.matching import keyed_for

    reading = o.given(**vars(flags.reading))
    has_slices = "every" in counting or occupancy
    in_slices = o.given(timezone=flags.reading.timezone) if has_slices else {}
    trips = None
    if not (occupancy or flags.preparation()):
        trips = trips_if_any(source, flow, has_slices, **reading)
    elif flow is not None:
        raise InputError(f"`{next(iter(flags.preparation()))}` needs people's records, not flows.")
    if trips is None and is_modelled and flags.zoning.zones is None:
        return _as_zones(source, flags), None
    zones = flags.zones()
    if trips is None:
        visits = flags.visits(source, zones)
        count = geomob.occupancy if occupancy else geomob.count_flows
        table = count(visits, zones, **counting, **in_slices)
        return geomob.visited_places(visits) if zones is None else zones, table
    if zones is not None and not has_points(trips):
        zones = keyed_for(zones, end_ids(trips), "flows")
    if "flow" in trips and not is_map:
        counting = counting | {"within_zones": True}  # A table of flows keeps its diagonal.
    table = geomob.count_flows(trips, zones, **counting, **in_slices)
    if zones is None and is_modelled:
        raise InputError("A `model` of these flows needs their `zones`.")
    if zones is None and has_points(trips):
        zones = end_places(trips)
    return zones, table


def _as_zones(source: Path, flags: Records) -> Any:
    log.info("With no `zones`, the input is taken as the zones.")
    given = o.given(**vars(flags.reading), **vars(flags.zoning), **flags.preparation())
    for name in given.keys() - {
        "layer",
        "crs",
        "encoding",
        "lon",
        "lat",
        "relevance",
        "id",
        "where",
    }:
        raise InputError(f"`{name}` does not apply to zones. To model records, give their `zones`.")
    return geomob.read_tessellation(source, **given)

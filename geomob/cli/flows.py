"""``geomob flows``."""

from pathlib import Path
from typing import Annotated, Any

import typer

import geomob
from geomob.cli import options as o
from geomob.cli.console import working
from geomob.cli.inputs import check_outputs
from geomob.cli.records import Records, with_record_flags
from geomob.errors import InputError, counted, log, require_choice

COUNTING, MODELLING = "Counting", "Modelling"


@with_record_flags
def flows(
    flags: Records,
    source: Annotated[
        Path, typer.Argument(help="Records, an origin-destination table, or zones to model.")
    ],
    output: Annotated[Path, o.output("A table (.csv, .parquet), or lines for QGIS (.gpkg).")],
    every: Annotated[str | None, o.option("Slices of time, such as 1h or 1D.", COUNTING)] = None,
    occupancy: Annotated[
        bool, o.option("Count people in zones, not trips.", COUNTING, "--occupancy")
    ] = False,
    flow: Annotated[
        str | None, o.column("The volume, in an origin-destination table.", COUNTING)
    ] = None,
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
    seed: o.FixedSeed = 0,
    flow_lines: o.FlowLimit = "20000",
    overwrite: o.Overwrite = False,
) -> None:
    """Count the flows between zones, or model them."""
    with working():
        is_map = output.suffix.lower() == ".gpkg"
        formats = (".csv", ".parquet") if every or occupancy else (".csv", ".parquet", ".gpkg")
        check_outputs(output, formats, None, overwrite, [source, *flags.files()])
        gravity = o.given(
            constraint=constraint,
            decay=decay or (scale_km and "exponential"),
            exponent=exponent,
            scale_km=scale_km,
        )
        generating = o.given(sample=sample or None, min_flow=min_flow)
        _check_flags(model, gravity, generating, o.given(every=every, occupancy=occupancy or None))
        zones, table = _read(source, flags, flow, model, every, occupancy)
        if model is not None:
            table = _modelled(model.lower(), zones, table, gravity, seed=seed, **generating)
        if is_map and zones is None:
            raise InputError("To draw these flows, give their `zones`.")
        if is_map:
            print(
                f"Wrote {output}.",
                geomob.write_flows(
                    output, table, zones, flow_lines=flow_lines, overwrite=overwrite
                ),
            )
        else:
            geomob.write_table(output, table, overwrite=overwrite)
            print(f"Wrote {output}: {counted(len(table), 'row')} of {','.join(table.columns)}.")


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
    model: str | None,
    every: str | None,
    occupancy: bool,
) -> tuple[Any, Any]:
    """Return the zones, and the observed flows or occupancy. Either may be None."""
    from geomob.io.flows import holds_flows

    reading, zoning = flags.reading, flags.zoning
    is_flows = flow is not None or (
        reading.user is None and holds_flows(source, reading.layer, reading.encoding)
    )
    if model and zoning.zones is None:
        if is_flows:
            raise InputError("A `model` of these flows needs their `zones`.")
        log.info("With no `zones`, the input is taken as the zones.")
        shared = {
            name: getattr(reading, name) for name in ("layer", "crs", "encoding", "lon", "lat")
        }
        return geomob.read_tessellation(
            source, relevance=zoning.relevance, id=zoning.id, where=zoning.where, **shared
        ), None
    zones = flags.zones()
    if is_flows:
        if every or occupancy:
            raise InputError("`every` and `occupancy` need people's records, and these are flows.")
        ends = {"origin": reading.origin, "destination": reading.destination}
        return zones, geomob.read_flows(
            source, flow=flow, layer=reading.layer, encoding=reading.encoding, **ends
        )
    visits = flags.visits(source, zones)
    count = geomob.occupancy if occupancy else geomob.count_flows
    table = count(visits, zones, timezone=reading.timezone, **o.given(every=every))
    return geomob.visited_places(visits) if zones is None else zones, table


def _modelled(name: str, zones: Any, observed: Any, gravity: Any, **generating: Any) -> Any:
    model: Any = geomob.Radiation() if name == "radiation" else geomob.Gravity(**gravity)
    if name == "gravity" and observed is not None and not {"exponent", "scale_km"} & set(gravity):
        model = geomob.fit_gravity(observed, zones, **gravity)
    modelled = geomob.generate_flows(zones, model, observed=observed, **generating)
    print(
        f"Modelled {name}",
        *(f"{key}={value}" for key, value in vars(model).items() if value is not None),
        sep=", ",
    )
    if observed is None:
        print("With no observed flows, each unit of relevance makes one trip.")
    else:
        print(
            f"The common part of commuters between different zones is "
            f"{geomob.common_part(observed, modelled):.3f}."
        )
        if "min_flow" in generating:
            print("That counts the flows under --min-flow as 0.")
    return modelled

"""``geomob flows``."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import typer

import geomob
from geomob.cli.console import working
from geomob.cli.flags import common as o
from geomob.cli.flags.inputs import check_outputs
from geomob.cli.flags.records import Records, with_record_flags
from geomob.cli.flags.region import Inputs, with_input_flags
from geomob.errors import InputError, log, require_whole
from geomob.flows.options import Modelling, Shaping
from geomob.io.options import Reading, ZoneReading
from geomob.options import changed, declared, picked, set_among
from geomob.outputs.options import Sharing

if TYPE_CHECKING:
    import geopandas as gpd
    import pandas as pd

    Zones: TypeAlias = gpd.GeoDataFrame | None
    ZonesAndTable: TypeAlias = tuple[Zones, pd.DataFrame]

COUNTING, MODELLING = "Counting", "Modelling"


@with_record_flags
@with_input_flags("roads", "travel_times")
@o.with_flags_of(Modelling, "modelling", MODELLING)
@o.with_flags_of(Sharing, "sharing")
def flows(
    flags: Records,
    inputs: Inputs,
    modelling: dict[str, Any],
    sharing: dict[str, Any],
    source: Annotated[
        Path, typer.Argument(help="Records, trips, an origin-destination table, or zones to model.")
    ],
    output: Annotated[Path, o.output("A table (.csv, .parquet), or lines for QGIS (.gpkg).")],
    every: Annotated[str | None, o.option("Slices of time, such as 1h or 1D.", COUNTING)] = None,
    occupancy: Annotated[
        bool, o.option("Count people in zones, not trips.", COUNTING, "--occupancy")
    ] = False,
    flow: Annotated[str | None, o.column("Each row's number of trips, or none.", COUNTING)] = None,
    flow_where: Annotated[
        str | None, o.option("The rows of flows to use: \"mode = 'All'\", or all.", COUNTING)
    ] = None,
    within_zones: Annotated[
        bool, o.option("Count trips within one zone too.", COUNTING, "--within-zones")
    ] = False,
    by_mode: Annotated[
        bool, o.option("Count each mode apart, as a map does anyway.", COUNTING, "--by-mode")
    ] = False,
    model: Annotated[
        str | None, o.choice("The model of flows.", "gravity radiation", MODELLING)
    ] = None,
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
        check_outputs(output, formats, None, overwrite, [source, *flags.files(), *inputs.files])
        counting = _Counting(
            every,
            occupancy,
            within_zones,
            by_mode,
            flow,
            flow_where,
            is_map,
            model is not None,
            "roads" in inputs.given,
            **picked(Sharing, sharing),
        )
        _check_model(model, modelling, counting)
        if flow_lines is not None and not is_map:
            raise InputError("`flow_lines` does not apply: a table has no lines.")
        if model is None and inputs.given and not (is_map and "roads" in inputs.given):
            raise InputError(
                "Counts need no `travel_times`, and `roads` only for a map. Did you mean to give a "
                "`model`?"
            )

        zones, table = flags.read_zones() if flags.zones else None, None
        with _trips_if_any(source, zones, flags, counting, output.parent) as trips:
            is_zones = trips is None and model is not None and flags.zones is None
            if is_zones:
                zones = _as_zones(source, flags)
            elif zones is None:
                flags.refuse_zone_flags()
            if model is not None:
                if zones is None:
                    raise InputError("A `model` of these flows needs their `zones`.")
                # A table of times may give the zones their ids, which the counts must share.
                zones, travel = inputs.read(zones)
            if trips is not None:
                zones, table = _count_trips(trips, zones, flags, counting)
            elif not is_zones:
                zones, table = _count_records(source, zones, flags, counting, output.parent)
        if zones is None and is_map:
            raise InputError("To draw these flows, give their `zones`.")
        if model is None:
            roads = inputs.read(zones)[1].get("roads")
        else:
            result = geomob.model_flows(zones, model.lower(), observed=table, **modelling, **travel)
            print(result)
            table, roads = result.flows, result.routes

        if not is_map:
            print(geomob.write_table(output, table, overwrite=overwrite))
        else:
            lines = o.given(flow_lines=flow_lines, roads=roads)
            print(geomob.write_flows(output, table, zones, overwrite=overwrite, **lines))


@dataclass(frozen=True)
class _Counting:
    """The flags that say what to count."""

    every: str | None
    occupancy: bool
    within_zones: bool
    by_mode: bool
    flow: str | None
    flow_where: str | None
    is_for_map: bool
    is_for_model: bool
    has_roads: bool
    min_people: int

    def __post_init__(self) -> None:
        require_whole("min_people", self.min_people, 1)
        if self.min_people > 1 and self.is_for_model:
            raise InputError("`min_people` does not apply: a `model` is fitted to all the flows.")
        if self.within_zones and (self.is_for_map or self.occupancy):
            raise InputError("`within_zones` does not apply: only a table of flows has them.")
        of_trips = o.given(flow=self.flow, flow_where=self.flow_where, by_mode=self.by_mode or None)
        for name in of_trips if self.occupancy else ():
            raise InputError(f"`{name}` does not apply: `occupancy` counts people.")

    def is_by_mode(self, tables: Iterable["pd.DataFrame"]) -> bool:
        """Say whether modes are kept apart. A map needs them, to put only cars on roads."""
        is_drawn = self.is_for_map and not self.is_for_model
        # The minimum would apply to each mode, and leave a pair's total too low.
        is_drawn &= self.min_people == 1 or self.has_roads
        return self.by_mode or (is_drawn and "mode" in next(iter(tables)))

    def slices(self, flags: Records) -> dict[str, Any]:
        """Return the options that cut time into slices, if it is to be cut."""
        is_sliced = self.every is not None or self.occupancy
        return (
            o.given(every=self.every, timezone=flags.reading.get("timezone")) if is_sliced else {}
        )


def _check_model(model: str | None, modelling: dict[str, Any], counting: _Counting) -> None:
    from geomob.flows.modelling import choose_flow_model

    if model is None:
        for name in modelling:
            raise InputError(f"`{name}` does not apply to counts: give a `model`.")
        return
    chosen = choose_flow_model(model.lower(), changed(Shaping, modelling))
    for name in ("every", "within_zones", "by_mode", "occupancy"):
        if getattr(counting, name):
            raise InputError(f"`{name}` does not apply to {chosen.name}.")
    if "seed" in modelling and "sample" not in modelling:
        raise InputError("`seed` does not apply: only a `sample` is random.")


@contextmanager
def _trips_if_any(
    source: Path, zones: "Zones", flags: Records, counting: _Counting, scratch: Path
) -> Iterator[Iterable["pd.DataFrame"] | None]:
    """Open the input as trips, unless it is, or the flags need, people's records."""
    from geomob.io.gis.layers import holds_only_polygons
    from geomob.io.records.trips import trip_batches_if_any

    preparation, reading = flags.preparing, picked(Reading, flags.reading)
    are_flows = (counting.flow, counting.flow_where) != (None, None)
    if preparation and are_flows:
        raise InputError(f"`{next(iter(preparation))}` needs people's records, not flows.")
    # Polygons to model are the zones. To look for trips in them would read them twice.
    may_be_zones = counting.is_for_model and flags.zones is None and not are_flows
    if preparation or counting.occupancy or (may_be_zones and holds_only_polygons(source)):
        yield None
        return
    if counting.every is None and not set_among(
        reading, "time date departure time_format timezone"
    ):
        reading = reading | {"time": "none"}
    reading |= {"flow": counting.flow, "where": counting.flow_where, "zones": zones}
    with ExitStack() as held:
        try:
            trips = held.enter_context(trip_batches_if_any(source, reading, scratch))
        except InputError as error:
            # Here the plain --where picks zones.
            raise type(error)(str(error).replace("`where`", "`flow_where`")) from None
        yield trips


def _count_trips(
    trips: Iterable["pd.DataFrame"], zones: "Zones", flags: Records, counting: _Counting
) -> "ZonesAndTable":
    from geomob.records.trips.ends import end_places
    from geomob.records.trips.table import distinct_end_ids, has_points
    from geomob.territory.matching import keyed_for

    first = next(iter(trips))
    if zones is None and counting.is_for_map and counting.min_people > 1:
        raise InputError("With `min_people`, a map of trips needs `zones` to hide their ends in.")
    if zones is not None and not has_points(first):
        zones = keyed_for(zones, distinct_end_ids(trips), "flows")
    # A table of flows keeps its diagonal, unless that could be neither drawn nor modelled.
    keeps_diagonal = "flow" in first and not (counting.is_for_map or counting.is_for_model)
    table = geomob.count_flows(
        trips,
        zones,
        within_zones=counting.within_zones or keeps_diagonal,
        by_mode=counting.is_by_mode(trips),
        min_people=counting.min_people,
        **counting.slices(flags),
    )
    if zones is None and counting.is_for_map and has_points(first):
        zones = end_places(trips)
    return zones, table


def _count_records(
    source: Path, zones: "Zones", flags: Records, counting: _Counting, scratch: Path
) -> "ZonesAndTable":
    from geomob.measures.population.locations import places_to_share
    from geomob.records.batches import Batches

    slices = counting.slices(flags) | o.given(min_people=counting.min_people)
    with flags.batches(source, zones, scratch) as visits:
        if zones is None and counting.is_for_map and counting.min_people > 1:
            log.info("The zones are the records' places, with the rare ones pooled.")
            zones = places_to_share(Batches(visits), counting.min_people)
        if counting.occupancy:
            return zones, geomob.occupancy(visits, zones, **slices)
        by_mode = counting.is_by_mode(visits)
        table = geomob.count_flows(
            visits, zones, within_zones=counting.within_zones, by_mode=by_mode, **slices
        )
        if zones is None and counting.is_for_map:
            zones = geomob.visited_places(visits, min_people=1)
        return zones, table


def _as_zones(source: Path, flags: Records) -> "gpd.GeoDataFrame":
    log.info("With no `zones`, the input is taken as the zones.")
    given = flags.reading | flags.of_zones() | flags.preparing
    for name in given.keys() - {"relevance", *declared(ZoneReading)}:
        raise InputError(f"`{name}` does not apply to zones. To model records, give their `zones`.")
    return geomob.read_tessellation(source, **given)

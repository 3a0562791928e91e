"""``geomob assign``."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

import geomob
from geomob.assignment.options import GAP, Assigning, LinkReading
from geomob.cli.console import working
from geomob.cli.flags import common as o
from geomob.cli.flags.inputs import check_outputs, flags_of
from geomob.errors import counted
from geomob.io.options import FlowReading

_LINKS = o.Flags(LinkReading, "Reading", prefix="links_")


@dataclass(frozen=True)
class Readings:
    """How to read the two files."""

    links_reading: Annotated[dict[str, Any], _LINKS]
    flows_reading: Annotated[dict[str, Any], o.Flags(FlowReading, "Reading")]


@o.with_fields_of(Readings, "readings")
@o.with_flags_of(Assigning, "options")
def assign(
    links: Annotated[
        Path, typer.Argument(help="Directed links: from_node, to_node, minutes and capacity.")
    ],
    flows: Annotated[Path, typer.Argument(help="Vehicles between nodes: a table or a matrix.")],
    readings: Readings,
    options: dict[str, Any],
    output: Annotated[Path, o.output("The links with their traffic: .csv or .parquet.")],
    gap: Annotated[
        float, o.option("Stop when the quickest routes would save only this share of the time.")
    ] = GAP,
    overwrite: o.Overwrite = False,
) -> None:
    """Route vehicles over congested links, until no driver could gain by changing route."""
    with working():
        import geopandas as gpd

        from geomob.assignment.links import read_links

        check_outputs(output, (".csv", ".parquet"), None, overwrite, [links, flows])
        with flags_of("links", *_LINKS.prefixed):
            rows = read_links(links, **readings.links_reading)
        if isinstance(rows, gpd.GeoDataFrame):
            rows = rows.to_wkt(rounding_precision=-1)
        demand = geomob.read_flows(flows, **readings.flows_reading)
        loaded = geomob.assign_traffic(rows, demand, gap, **options)
        written, run = geomob.write_table(output, loaded, overwrite=overwrite), loaded.attrs
        written.notes.append(
            f"Assigned {counted(run['vehicles_assigned'], 'vehicle')}, to a gap of "
            f"{run['gap']:.2g} in {counted(run['rounds'], 'round')}."
        )
        print(written)

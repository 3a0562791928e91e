"""``geomob tessellate``."""

from pathlib import Path
from typing import Annotated, Any

import typer

import geomob
from geomob.cli.console import working
from geomob.cli.flags import common as o
from geomob.cli.flags import inputs
from geomob.errors import InputError, counted
from geomob.files import check_output
from geomob.io.options import ZoneReading
from geomob.notices import CREDIT
from geomob.settlement.options import Spreading

POINTS = "Voronoi cells"


@o.with_fields_of(inputs.PopulationFlags, "people")
@o.with_flags_of(ZoneReading, "reading", o.ZONES, without=("id", "lon", "lat"))
@o.with_flags_of(Spreading, "spreading", o.POPULATION)
def tessellate(
    boundary: Annotated[Path, typer.Argument(help="Polygons, in any GIS file.")],
    output: Annotated[Path, o.output("The cells: .gpkg, .parquet or .geojson.")],
    people: inputs.PopulationFlags,
    reading: dict[str, Any],
    spreading: dict[str, Any],
    shape: Annotated[
        str | None,
        o.choice("Default: square, or voronoi for --points.", "square hexagon h3 voronoi"),
    ] = None,
    size_km: Annotated[
        float | None, o.option("A cell's width. Default: about 3,000 cells.")
    ] = None,
    points: Annotated[Path | None, o.option("Towers or places, one for each cell.", POINTS)] = None,
    id: Annotated[
        str | None, o.column("The points' unique ids, or else the boundary's.", POINTS)
    ] = None,
    lon: Annotated[str | None, o.column("Longitude, in a table of points.", POINTS)] = None,
    lat: Annotated[str | None, o.column("Latitude, in a table of points.", POINTS)] = None,
    points_crs: Annotated[str | None, o.option("Their CRS, if not stated.", POINTS)] = None,
    relevance: Annotated[
        str | None, o.column("A count in --points, or else in the boundary's file.", o.POPULATION)
    ] = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Cut a territory into cells, and give them a population."""
    with working():
        from geomob.maps.zone_map import TESSELLATION_FORMATS

        population = people.population
        sources = [boundary, points, population]
        check_output(output, overwrite=overwrite, inputs=sources, formats=TESSELLATION_FORMATS)
        coordinates = o.given(lon=lon, lat=lat) if points in (None, population) else {}
        counts = people.open_population(relevance, spreading.get("spread"), **coordinates)
        # Codes name the points, or else the boundary's polygons, and never new cells.
        joins_boundary = not points and counts is not None and counts.kind == "codes"
        if not points and points_crs is not None:
            raise InputError("`points_crs` belongs to `points`. The boundary takes `crs`.")
        land = geomob.read_tessellation(
            boundary, **reading, **({} if points else o.given(relevance=relevance, id=id))
        )
        if not (points or joins_boundary or "relevance" in land) and id is not None:
            raise InputError(
                "`id` is for `points`, a `relevance`, or a `population` table of codes. "
                "Leave it out."
            )
        if joins_boundary:
            land = inputs.with_population(land, counts)
        elif population:  # No column of the boundary's is then wanted as a count.
            land = land[[land.geometry.name]]
        places = None
        if points:
            with inputs.flags_of("points"):
                places = geomob.read_tessellation(
                    points, relevance=relevance, id=id, lon=lon, lat=lat, crs=points_crs
                )
        if counts and not joins_boundary:  # The population will replace any other relevance.
            spreading = {} if points else {"spread": "even"}
        cells = geomob.tessellate(land, shape=shape, size_km=size_km, points=places, **spreading)
        if not joins_boundary:
            cells = inputs.with_population(cells, counts)
        written = geomob.write_tessellation(output, cells, overwrite=overwrite)
        written.content = f"{counted(len(cells), 'cell')} over {cells['area_km2'].sum():,.0f} km²"
        has_own = (
            population or "relevance" in land or (places is not None and "relevance" in places)
        )
        if not (has_own or cells.attrs.get(CREDIT)):
            basis = "1 for each point" if points else "each cell's area"
            written.notes.append(
                f"Relevance is {basis}. For a population, add --relevance or --population."
            )
        print(written)

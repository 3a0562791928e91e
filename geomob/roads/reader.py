"""Read the roads that cars may use, from a file or a frame."""

import os
from pathlib import Path
from typing import TypeAlias, Unpack

import geopandas as gpd
import numpy as np

from geomob.compiled import Array, Flags, Floats
from geomob.errors import InputError
from geomob.files import AnyPath, existing_file
from geomob.io.gis.layers import as_features, read_rows
from geomob.io.gis.table_features import has_positions
from geomob.options import refuse, require_choices, with_options
from geomob.roads.columns import usual
from geomob.roads.columns.cells import find, flattened
from geomob.roads.columns.driving import Driving
from geomob.roads.columns.shapes import only_lines
from geomob.roads.columns.units import unit_spelt
from geomob.roads.columns.walking import Walking
from geomob.roads.formats import gmns, osm, pgrouting, plain
from geomob.roads.formats.osm_files import is_extract, read_extract
from geomob.roads.formats.table import credit_of, format_of
from geomob.roads.marks import CLOSED, PATH_MARKS
from geomob.roads.options import RoadMeaning, RoadReading
from geomob.territory.selection import select

Roads: TypeAlias = gpd.GeoDataFrame | AnyPath

_NEEDS = {
    "speed_unit": "a column of speeds whose unit is not already stated",
    "oneway_codes": "a column of `oneway` codes",
}


@with_options
def read_roads(path: Roads, **options: Unpack[RoadReading]) -> gpd.GeoDataFrame:
    """Read the roads and ferries that cars may use, with their speeds and directions.

    Every function that takes ``roads`` reads them so, and this is needed only for its options.

    Parameters
    ----------
    path : path or GeoDataFrame
        An OpenStreetMap extract (``.osm.pbf`` or ``.osm``), GMNS's ``link.csv``, or any lines.
        The columns of Esri, Overture, OS Open Roads, pgRouting and osmnx are known.

    Returns
    -------
    GeoDataFrame
        The lines with their own columns, and ``kmh``, ``is_ferry`` and ``drive_direction``, which
        is "forward", "backward" or "both". A line whose two directions differ in speed has a row
        for each. ``attrs["credit"]`` is the credit that the roads' licence asks for, or None.

    Examples
    --------
    >>> roads = geomob.read_roads("sample_data/invented_roads.geojson", speeds={"primary": 70})
    >>> roads.groupby("class")["kmh"].max().round().to_dict()
    {'ferry': 26.0, 'primary': 70.0, 'tertiary': 40.0}
    """
    if (unit := options["speed_unit"]) is not None:
        options["speed_unit"] = unit_spelt(str(unit)) or unit
    require_choices(RoadReading, options)
    if isinstance(path, str | os.PathLike):
        file = existing_file(path)
        file = file / "link.csv" if (file / "link.csv").is_file() else file
        lines, attrs, folder = _read_file(file, options), {"source": str(file)}, file.parent
    elif isinstance(path, gpd.GeoDataFrame) and path.active_geometry_name and path.crs:
        refuse(options, "layer crs encoding", "this is a GeoDataFrame")
        lines, attrs, folder = path, path.attrs, None
    else:
        raise InputError("`roads` must be a file, or a GeoDataFrame of lines with a CRS.")
    lines = osm.with_tags(flattened(lines.reset_index(drop=True)))
    where = options["where"]
    roads = _marked(lines if where is None else select(lines, where), options, folder)
    roads.attrs = {**attrs, **roads.attrs, "credit": credit_of(lines)}
    return roads


def _read_file(file: Path, options: RoadReading) -> gpd.GeoDataFrame:
    if is_extract(file):
        refuse(options, "layer crs encoding", "this is an OpenStreetMap file")
        return read_extract(file)
    if ".graphml" in file.name.lower():
        raise InputError(
            f"{file.name} is GraphML, which geomob does not read. In Python, export it with "
            f"osmnx.save_graph_geopackage(osmnx.load_graphml('{file.name}'), 'roads.gpkg', "
            "directed=True), and give that file with the `layer` edges."
        )
    table, crs = read_rows(file, options["layer"], options["encoding"], "roads"), options["crs"]
    if table.form and gmns.fits(table):
        table = gmns.with_shapes(table, file.parent)
        crs = crs or gmns.setting(file.parent, "crs") or None
    if table.form and not has_positions(table):
        raise InputError(f"{file.name} has no lines. Give it a column of WKT, such as 'geometry'.")
    lines = as_features(table, file, {"crs": crs})
    # Among numbers, 'none' would be taken for a blank.
    for name in table.named(["maxspeed"]) if table.form else []:
        if table[name].isin(["none"]).any():
            lines[name] = table[name].to_numpy()
    return lines


def _marked(lines: gpd.GeoDataFrame, options: RoadMeaning, folder: Path | None) -> gpd.GeoDataFrame:
    lines = only_lines(lines)
    form = format_of(lines)
    driving = Driving(form.prepared(lines, folder), options, folder)
    form.describe(driving)
    pgrouting.close_lone_costs(driving)
    for name, needed in _NEEDS.items():
        if options.get(name) is not None and name not in driving.used_options:
            raise InputError(f"`{name}` needs {needed}, and these roads have none. Leave it out.")
    if set(driving.columns) <= {"one-way"} and not driving.is_ferry.all():
        raise usual.no_column(driving, "speed or class")
    car_kmh = driving.speeds()
    form.describe_paths(walking := Walking(driving, car_kmh))
    marks, is_driven = walking.marks(), (car_kmh > 0).any(axis=0)
    is_walked = (marks["walk_direction"] != CLOSED) | (marks["bike_direction"] != CLOSED)
    if not (is_driven | is_walked).any():
        raise InputError(
            f"Cars may use none of the {len(lines):,} `roads`: {driving.left_out(is_driven)}. "
            "Nor may walkers or cyclists."
        )
    if (
        form.describe is not plain.describe_again
        or folder
        or not (is_driven | driving.is_path).all()
    ):
        driving.report(is_driven, is_walked)
    return _rows(driving, car_kmh, {"is_ferry": walking.is_ferry, **marks}, is_walked)


def _rows(
    driving: Driving, car_kmh: Floats, marks: dict[str, Array], is_walked: Flags
) -> gpd.GeoDataFrame:
    """Give each usable line a row, and another if cars go back at another speed."""
    forward, backward = car_kmh
    is_same, is_path = np.isclose(forward, backward), ~(car_kmh > 0).any(axis=0)
    has_row = [(forward > 0) | (is_path & is_walked), (backward > 0) & ~is_same]
    row, is_back = np.nonzero(np.column_stack(has_row))
    marks = {name: own[row] for name, own in marks.items()}
    # Walkers and cyclists have a line once, in its first row.
    for name in ("walk_direction", "bike_direction"):
        marks[name][np.diff(row, prepend=-1) == 0] = CLOSED
    respelt = [own for name in PATH_MARKS if (own := find(driving.table, [name]))]
    roads = driving.lines.drop(columns=respelt).iloc[row].reset_index(drop=True)
    roads.attrs = {"road_class": driving.columns["class"]} if "class" in driving.columns else {}
    return roads.assign(
        kmh=np.where(is_path[row], np.nan, car_kmh[is_back, row]),
        drive_direction=np.select(
            [is_path[row], is_same[row], is_back == 1], [CLOSED, "both", "backward"], "forward"
        ),
        **marks,
    )

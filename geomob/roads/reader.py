"""Read roads and paths, from a file or a frame."""

import os
from pathlib import Path
from typing import TypeAlias, Unpack

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.compiled import Flags
from geomob.errors import InputError
from geomob.files import AnyPath, existing_file
from geomob.io.gis.layers import as_features, read_rows
from geomob.io.gis.table_features import has_positions
from geomob.options import refuse, require_choices, with_options
from geomob.resources import stage
from geomob.roads.columns import usual
from geomob.roads.columns.cells import find, flattened
from geomob.roads.columns.driving import Driving
from geomob.roads.columns.shapes import only_lines
from geomob.roads.columns.units import unit_spelt
from geomob.roads.columns.walking import Walking
from geomob.roads.formats import gmns, osm, pgrouting, plain
from geomob.roads.formats.osm_files import is_extract, read_extract
from geomob.roads.formats.table import credit_of, format_of
from geomob.roads.marks import CLOSED, PATH_MARKS, are_for_people, one_way_only
from geomob.roads.options import RoadMeaning, RoadReading
from geomob.territory.selection import select

Roads: TypeAlias = gpd.GeoDataFrame | AnyPath

_NEEDS = {
    "speed_unit": "a column of speeds whose unit is not already stated",
    "oneway_codes": "a column of `oneway` codes",
}


@stage("Reading the roads")
@with_options
def read_roads(path: Roads, **options: Unpack[RoadReading]) -> gpd.GeoDataFrame:
    """Read roads, paths and ferries, with who may use them, which way and how fast.

    Every function that takes ``roads`` reads them so, and this is needed only for its options.

    Parameters
    ----------
    path : path or GeoDataFrame
        An OpenStreetMap extract (``.osm.pbf`` or ``.osm``), GMNS's ``link.csv``, or any lines.
        The columns of Esri, Overture, OS Open Roads, pgRouting and osmnx are known.

    Returns
    -------
    GeoDataFrame
        The lines with their own columns, and some that you may edit. ``drive_direction``,
        ``walk_direction`` and ``bike_direction`` are "forward", "backward", "both" or "closed", and
        the last may be "pushed". ``kmh`` is the speed of cars, and ``ferry_minutes`` the time of a
        crossing without one. ``is_ferry`` and ``is_steps`` are booleans. A line whose two
        directions differ in speed has a row for each. ``attrs["credit"]`` is the credit that the
        roads' licence asks for, or None.

    Notes
    -----
    Columns are found by their names, in any letter case. A value that is not understood counts as a
    blank, and a warning names it. A road's speed comes from the first of these that applies:

    - ``speeds``, for its class.
    - A speed, in ``kmh``, ``speed``, ``speed_kph`` or ``speed_mph``. A 0 counts as a blank if the
      road has a class, and otherwise closes it.
    - A time, in ``minutes`` or ``seconds``. A negative one closes the road, as does one such as
      9999. Times that make the median speed under 3 km/h or over 200 are refused.
    - For a ``ferry`` or ``shuttle_train``, its shortest ``duration``. With none, it takes 15
      minutes plus the time at 20 km/h, or at 50 for a train.
    - 80% of the lowest limit in ``maxspeed`` or ``speed_limit``, which may differ by direction.
      ``30 mph`` and ``DE:rural`` are understood, ``none`` is 140, and ``walk`` is 7.
    - The class, in ``highway``, ``fclass``, ``class`` or ``type``. In km/h, a motorway is 90, trunk
      80, primary 60, secondary 50, tertiary 40, unclassified or residential 25, service 15 and a
      living street 10. Slip roads have about half. Words such as ``arterial`` are known too. Paths
      and tracks are closed to cars.

    Units
        A number is in the unit that its cell, its column's name or its format states, or else in
        that of ``speed_unit`` or a column ``speed_units``. Limits that mostly end in 5, or whose
        layer is drawn in feet, are refused until you give their unit.

    One-way streets
        ``oneway`` holds ``yes``, ``no`` or ``-1``, or ``FT``, ``TF`` and ``B``. Unless other codes
        settle what ``F``, ``T`` and ``N`` mean, give ``oneway_codes``. Roundabouts and
        OpenStreetMap's motorways are one-way unless marked. ``reversible`` is closed, and
        ``alternating`` is two-way.

    OpenStreetMap's tags
        They are read from an extract, from columns, and from QGIS's ``other_tags``. The first of
        ``motorcar``, ``motor_vehicle``, ``vehicle`` and ``access`` that is filled in decides for
        cars, in each direction. ``no``, ``private`` and the like close a road, and ``destination``
        does not. Areas, car-pool lanes and roads that are being built are closed. Cars go at most
        30 km/h on an unpaved road, 40 on a ``bad`` one and 20 on a ``very_bad`` one, and at 10 on a
        track that is open to them and has no limit. The tags of nodes, turn restrictions and
        ``:conditional`` rules are not read.

    Walking and cycling
        Both use paths, and every road but motorways, motorroads, busways and car trains. The tags
        ``foot`` and ``bicycle`` overrule ``access``, and can open any class. A bike is pushed at 4
        km/h on footways, on a ``sac_scale`` above ``hiking``, on ``dismount`` or ``use_sidepath``,
        and against a one-way street that does not exempt it. On steps it goes at 2, and
        ``bicycle=no`` bars even pushing. Squares are walked along their outline, unless they are
        multipolygon relations. A road of no known class is open to both if cars may use it at up to
        100 km/h. A ferry adds a wait of 15 minutes, unless you gave its speed or time.
        Walkers obey only ``oneway:foot``. ``oneway:bicycle=no`` or a contraflow cycleway exempts
        bikes.

    osmnx
        The tags are read, and ``speed_kph`` or ``travel_time``. A merged edge is as slow as its
        slowest way, and closed if one is barred. GraphML is not read, so export it with
        ``osmnx.save_graph_geopackage``.

    Esri and TransCAD
        Each direction has its own time or speed, as in ``FT_Minutes`` and ``BA_Speed``. TransCAD's
        ``Dir`` is the one-way column. A street with one direction closed to cars is one-way for
        bikes too, as it is in pgRouting.

    Overture
        Rules of access, direction, speed and surface hold on their own parts of a segment. Those
        for some hours only, or for an unknown mode, are named and not applied. Railways are left
        out, and ferries carry cars only if a rule allows them.

    OS Open Roads
        The function and the form of way are read. Restricted access roads and busways are left out.
        The product has no directions.

    pgRouting
        A cost that is negative, or a million or more, closes its direction, or both if there is no
        reverse cost. Only ``cost_s`` and ``reverse_cost_s`` give a time. With no class, cars drive
        on footpaths too.

    GMNS
        ``free_speed``, ``facility_type``, ``directed``, ``dir_flag`` and ``allowed_uses`` are read,
        so a link for ``auto`` alone is not walked. Beside ``link.csv``, ``config.csv`` has the
        units and the CRS, ``geometry.csv`` or ``node.csv`` the shapes, and ``use_group.csv`` the
        groups of uses. A straight link takes the time of its ``length``.

    Editing
        The added columns overrule all others when the frame, or a file of it, is read again. A
        blank mark of walking or cycling is filled in by the rules above. To draw in a path, give it
        a class or a ``walk_direction``, and close its ``drive_direction``. A file does not remember
        your ``road_class``. A layer gets OpenStreetMap's credit if it keeps ``osm_id`` or
        ``osmid``, and otherwise you must set that yourself.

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
    lines = only_lines(osm.with_outlines(lines))
    form = format_of(lines)
    driving = Driving(form.prepared(lines, folder), options, folder)
    form.describe(driving)
    pgrouting.close_lone_costs(driving)
    for name, needed in _NEEDS.items():
        if options.get(name) is not None and name not in driving.used_options:
            raise InputError(f"`{name}` needs {needed}, and these roads have none. Leave it out.")
    is_described = set(driving.columns) - {"one-way"} or driving.is_ferry.all()
    if not is_described and driving.is_open.any():
        raise usual.no_column(driving, "speed or class")
    walking = Walking(driving, driving.speeds())
    if not walking.is_given():
        form.describe_paths(walking)
    marks, is_driven = walking.marks(), walking.is_driven
    is_walked = are_for_people(marks)
    if not (is_driven | is_walked).any():
        raise InputError(
            f"Cars may use none of the {len(lines):,} `roads`: {driving.left_out(is_driven)}. "
            "Nor may walkers or cyclists."
        )
    is_same_frame = form.describe is plain.describe_again and not folder
    if not (is_same_frame and (is_driven | driving.is_path).all()):
        driving.report(is_driven, is_walked)
    return _rows(walking, marks, is_walked)


def _rows(walking: Walking, marks: pd.DataFrame, is_walked: Flags) -> gpd.GeoDataFrame:
    """Give each usable line a row, and another if cars go back at another speed."""
    driving, (forward, backward) = walking.driving, walking.car_kmh
    is_same, is_path = np.isclose(forward, backward), ~walking.is_driven
    has_row = np.column_stack([(forward > 0) | (is_path & is_walked), (backward > 0) & ~is_same])
    row, is_back = np.nonzero(has_row)
    # A shapefile's short names would otherwise stay beside the full ones, and go stale.
    own = {name: find(driving.table, [name]) for name in ("drive_direction", *PATH_MARKS)}
    respelt = [found for name, found in own.items() if found and found != name]
    roads = driving.lines.drop(columns=respelt).iloc[row].reset_index(drop=True)
    roads.attrs = {"road_class": driving.columns["class"]} if "class" in driving.columns else {}
    marks = one_way_only(marks.iloc[row], np.bincount(row)[row] > 1, is_back)
    return roads.assign(
        kmh=np.where(is_path[row], np.nan, walking.car_kmh[is_back, row]),
        drive_direction=np.select(
            [is_path[row], is_same[row], is_back == 1], [CLOSED, "both", "backward"], "forward"
        ),
        is_ferry=walking.is_ferry[row],
        **marks,
        ferry_minutes=walking.ferry_minutes()[is_back, row],
    )

"""GMNS's link.csv, with the tables beside it that hold its shapes, nodes, units and uses."""

import re
from functools import partial
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geomob.compiled import Flags, Floats
from geomob.errors import InputError, counted, listing, log
from geomob.geo.sphere import KM_PER_MILE
from geomob.io.table import Table
from geomob.io.text.tables import read_table
from geomob.io.text.values import NO, YES, as_text, to_numbers
from geomob.roads.columns import tags, usual
from geomob.roads.columns.cells import among, each, find, words
from geomob.roads.columns.driving import Driving
from geomob.roads.columns.oneway import directions_in, drive, oneway_column, read_oneway
from geomob.roads.columns.shapes import ends_of, km_between, lengths_km
from geomob.roads.columns.units import FASTEST_KMH, unit_in_name, unit_spelt
from geomob.roads.columns.walking import Walking, allowed, read_tags

NODES = ("from_node_id", "to_node_id")
CLASSES = ("facility_type", "link_type_name", *usual.CLASSES)

_CARS = {"all", "auto", "autos", "car", "cars", "sov", "drive", "motor_vehicle", "vehicle"}
_OTHER_USES = {
    "walk", "bike", "bus", "truck", "hov", "hov2", "hov3", "hov3+", "rail", "railway", "transit",
    "aeroway", "parking", "shoulder", "none",
}  # fmt: skip
_WALKERS, _BIKES = {"walk", "foot", "pedestrian"}, {"bike", "bicycle"}
_KM_PER = {
    "miles?|mi": KM_PER_MILE, "km|kilomet(er|re)s?": 1, "m|met(er|re)s?": 0.001,
    "ft|foot|feet": 0.0003048,
}  # fmt: skip
_NEAR_NODE_KM = 0.05
_SENSIBLE_DETOUR = 0.7, 3


def fits(table: Table) -> bool:
    """Say whether a table names the nodes of its links as GMNS does."""
    return all(find(table, [name]) for name in NODES)


def _beside(folder: Path | None, name: str) -> Table | None:
    found = [file for file in folder.glob("*") if file.name.lower() == name] if folder else []
    return read_table(found[0], None) if found else None


def setting(folder: Path | None, name: str) -> str:
    """Return a value from config.csv, or else ''."""
    config = _beside(folder, "config.csv")
    found = config.first(name) if config else None
    return as_text(config[found])[0].as_py().strip() if config and found else ""


def _column(table: Table, name: str) -> str:
    if (found := find(table, [name])) is None:
        raise InputError(
            f"The GMNS table with the columns {listing(table)} lacks '{name}'. Add it."
        )
    return found


def _ids(table: Table, name: str) -> pd.Index:
    return pd.Index(table.ids(_column(table, name)).to_pylist(), object)


def _looked_up(values: pd.DataFrame, ids: pd.Index, wanted: pd.Index) -> pd.DataFrame:
    return values.set_axis(ids)[~ids.duplicated()].reindex(wanted)


def _nodes_xy(links: Table, folder: Path | None) -> Floats:
    """Return where node.csv puts the start and the end of each link, or NaN."""
    nodes = _beside(folder, "node.csv")
    if nodes is None:
        return np.full((2, len(links), 2), np.nan)
    names = [_column(nodes, name) for name in ("x_coord", "y_coord")]
    xy = pd.DataFrame({name: to_numbers(nodes[name], ".") for name in names})
    return np.stack([_looked_up(xy, _ids(nodes, "node_id"), _ids(links, end)) for end in NODES])


def with_shapes(links: Table, folder: Path) -> Table:
    """Give each link its WKT: its own, that in geometry.csv, or a straight line between nodes."""
    name = find(links, ["geometry", "wkt"]) or "geometry"
    cells = links.rows.get(name, pd.Series("", links.rows.index))
    wkt = np.array(as_text(cells).to_pylist(), object)

    def are_blank() -> Flags:
        return np.array([not (isinstance(own, str) and "(" in own) for own in wkt])

    if are_blank().any() and links.named(["geometry_id"]):
        shapes = _beside(folder, "geometry.csv")
        if shapes is not None:
            own = shapes.rows[[_column(shapes, "geometry")]].astype(object)
            own = _looked_up(own, _ids(shapes, "geometry_id"), _ids(links, "geometry_id"))
            wkt = np.where(are_blank(), own.iloc[:, 0], wkt)
    if (is_blank := are_blank()).any():
        ends = _nodes_xy(links, folder).swapaxes(0, 1)
        is_straight = is_blank & np.isfinite(ends).all(axis=(1, 2))
        wkt[is_blank] = ""
        wkt[is_straight] = shapely.to_wkt(shapely.linestrings(ends[is_straight]), -1)
    if are_blank().all():
        raise InputError(
            "These GMNS links have no shapes. Put their geometry.csv or node.csv beside them."
        )
    return links.with_rows(links.rows.assign(**{name: wkt}))


def prepared(lines: gpd.GeoDataFrame, folder: Path | None) -> gpd.GeoDataFrame:
    """Draw each link from its first node to its second, and make it reach them."""
    table, shapes = Table(lines), lines.geometry
    xy, ends = ends_of(shapes)
    nodes = _nodes_xy(table, folder)
    as_drawn, turned = (
        np.hypot(*(own - nodes).T).sum(axis=1) for own in (xy[ends], xy[ends[::-1]])
    )
    is_flagged = among(words(table, "dir_flag"), ["-1"])
    is_reversed = np.where(np.isnan(as_drawn) | (turned == as_drawn), is_flagged, turned < as_drawn)
    xy, ends = ends_of(shapes := shapes.mask(is_reversed, shapes.reverse()))

    ids = np.concatenate([_ids(table, name) for name in NODES])
    drawn, nodes = xy[ends.ravel()], nodes.reshape(-1, 2)
    first = pd.DataFrame(drawn).groupby(pd.Series(ids).mask(ids == "")).transform("first")
    nodes = np.where(np.isnan(nodes), first.fillna(pd.DataFrame(drawn)), nodes)
    reach_km = np.tile(lengths_km(shapes) / 2, 2).clip(_NEAR_NODE_KM)
    if (is_far := ~(km_between(drawn, nodes, lines.crs) <= reach_km)).any():
        raise InputError(
            f"Links end far from their nodes {listing(pd.unique(ids[is_far]), 5)}. Give 'dir_flag' "
            "-1 to each link that is drawn backwards, or add a node.csv in the same CRS."
        )
    xy[ends.ravel()] = nodes
    lines = lines.copy()
    moved = shapely.set_coordinates(shapely.force_2d(shapes.to_numpy()), xy)
    lines[lines.active_geometry_name] = gpd.array.from_shapely(moved, lines.crs)
    if flag := find(table, ["dir_flag"]):
        lines[flag] = pd.to_numeric(lines[flag], errors="coerce").abs()
    return lines


def describe(driving: Driving) -> None:
    """Read the links' speeds in the network's unit, their directions and their uses."""
    usual.read_class(driving, CLASSES)
    usual.read_speed(driving, ["free_speed", *usual.SPEEDS], _speed_unit(driving))
    _read_lengths(driving)
    usual.read_usual_times(driving)
    usual.read_limits(driving)
    _read_directions(driving)
    _read_uses(driving)


def _speed_unit(driving: Driving) -> str | None:
    options, stated = driving.options, setting(driving.folder, "speed")
    chosen = "free_speed" if options["speed"] is None else str(options["speed"])
    if options["speed_unit"] or unit_in_name(chosen) or not find(driving.table, [chosen]):
        return unit_spelt(stated)
    if not stated:
        log.warning(
            f"No config.csv gives the unit of '{chosen}', so it is taken as km/h. Many GMNS "
            "networks are in mph: if this one is, give `speed_unit` mph."
        )
    elif unit_spelt(stated) is None:
        raise InputError(f"config.csv gives speeds in '{stated}'. Give the `speed_unit` instead.")
    return unit_spelt(stated) or "km/h"


def _read_lengths(driving: Driving) -> None:
    """Make a link that is only a straight line take as long as its stated length does."""
    name, unit = find(driving.table, ["length"]), setting(driving.folder, "long_length")
    is_straight = driving.lines.count_coordinates().to_numpy() == 2
    if name is None or not is_straight.any():
        return
    km_per = next((km for own, km in _KM_PER.items() if re.fullmatch(own, unit.lower())), np.nan)
    detour = to_numbers(driving.table[name]) * km_per / driving.km
    is_known = is_straight & (detour > 0)
    if is_known.any() and _SENSIBLE_DETOUR[0] < np.median(detour[is_known]) < _SENSIBLE_DETOUR[1]:
        kmh = driving.stated_kmh / np.where(is_known, detour, 1)
        driving.stated_kmh = kmh.clip(max=FASTEST_KMH)
        driving.notes.append(f"Straight links take the time of their '{name}', in {unit}.")
    else:
        links = counted(is_straight.sum(), "straight link")
        why = f"it does not fit them in {unit}" if unit else "no config.csv gives its unit"
        driving.notes.append(f"The '{name}' of {links} is not used, as {why}.")


def _read_directions(driving: Driving) -> None:
    table = driving.table
    directed = find(table, ["directed"])
    if driving.options["oneway"] is not None or (oneway_column(driving) and not directed):
        read_oneway(driving)
    elif name := directed or find(table, ["dir_flag"]):
        said, flag = words(table, "directed"), words(table, "dir_flag")
        directions = driving.read(said, (dict.fromkeys(YES, 1) | dict.fromkeys(NO, 0)).get)
        drive(driving, directions, implied=among(flag, ["1"]))
        driving.columns["one-way"] = name
    else:
        start, end = (_ids(table, own) for own in NODES)
        has_twin = pd.MultiIndex.from_arrays([start, end]).isin(set(zip(end, start, strict=True)))
        if (has_twin & (start != end)).any() and not has_twin.all():
            raise InputError(
                "Some links are listed in both directions, and none says whether it is one-way. "
                "Add GMNS's column 'directed', or name another as `oneway`."
            )
        drive(driving, 1.0 * has_twin if has_twin.all() else directions_in(driving, None))


def _read_uses(driving: Driving) -> None:
    """Close the links whose uses, or groups of uses, do not include a car."""
    groups = _groups(driving.folder)
    cars, others = _with_groups(_CARS, groups), _OTHER_USES | set(groups)
    said = words(driving.table, "allowed_uses")
    is_for_cars = each(said, lambda text: bool(cars & _uses(text)), bool)
    is_known = each(said, lambda text: bool(text) and _uses(text) <= others, bool)
    driving.not_understood(said, ~is_for_cars & ~is_known)
    driving.close(is_known & ~is_for_cars, said)


def describe_paths(walking: Walking) -> None:
    """Go by the links' uses, or by the class where those are all, blank or not understood."""
    groups, said = _groups(walking.driving.folder), words(walking.table, "allowed_uses")
    known = (_CARS | _OTHER_USES | _WALKERS | _BIKES | set(groups)) - _with_groups({"all"}, groups)

    def access(text: str, names: set[str]) -> int | None:
        if "all" not in _uses(text) and _uses(text) & _with_groups(names, groups) - {"all"}:
            return tags.OPEN
        return tags.BARRED if _uses(text) <= known else None

    read_tags(walking)
    walked, ridden = (each(said, partial(access, names=own)) for own in (_WALKERS, _BIKES))
    walking.is_walked = allowed(walking.is_walked, walked)
    walking.is_ridden = allowed(walking.is_ridden, ridden)


def _groups(folder: Path | None) -> dict[str, str]:
    table = _beside(folder, "use_group.csv")
    return dict(zip(words(table, "use_group"), words(table, "uses"), strict=True)) if table else {}


def _with_groups(uses: set[str], groups: dict[str, str]) -> set[str]:
    """Add to some uses the groups that hold one."""
    for _ in groups:  # Groups may hold groups.
        uses = uses | {group for group, members in groups.items() if uses & _uses(members)}
    return uses


def _uses(text: str) -> set[str]:
    return set(re.split(r"\s*[,;|]\s*", text))

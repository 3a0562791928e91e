"""Join the roads' lines where they meet, and name the ends that only nearly do.

Lines join at a shared point, or where one ends within a metre of another. A bridge or tunnel does
not join what it passes. Ends at one spot stay apart if they name different nodes, as in GMNS,
pgRouting and OS Open Roads, or different levels, as in Esri's ``F_ELEV`` and ``T_ELEV``.
OpenStreetMap's and Overture's own lines join at their shared points only.
"""

from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geomob.compiled import Flags, Floats, Ints
from geomob.errors import counted, log
from geomob.geo.projection import to_degrees
from geomob.geo.sphere import degrees_of, unit_vectors
from geomob.io.table import Table
from geomob.io.text.values import NO
from geomob.roads.columns.cells import among, each, find, words
from geomob.roads.formats import esri, gmns, os_open_roads, osm, pgrouting
from geomob.roads.tracing import LOOSE_END_KM, Chains, are_ends

UNNAMED = -1

# An end that stops within this of another road was perhaps meant to join it.
NEAR_MISS_KM = 0.015

_STEPS_PER_DEGREE = 10**7  # as OpenStreetMap stores them
_MOST_NAMED = 3


class Junctions(NamedTuple):
    """Arrays follow the roads. Those for their ends have a row for the first and the last."""

    is_exact: Flags  # It shares a point with the roads that it meets, and with no others.
    level: Floats  # 1 for a bridge and -1 for a tunnel, unless stated
    end_nodes: Ints | None
    end_levels: Ints | None


def junctions_of(roads: pd.DataFrame) -> Junctions:
    """Read where the lines join. One added to OpenStreetMap's or Overture's is not exact."""
    table = Table(roads)
    name = osm.id_column(table) or find(table, ["connectors"])
    is_exact = table[name].notna().to_numpy() if name else np.zeros(len(roads), np.bool_)
    if is_exact.all():
        return Junctions(is_exact, np.zeros(len(roads)), None, None)
    stated = each(words(table, "layer", "level"), _storey)
    above, below = (~among(words(table, own), ("", *NO)) for own in ("bridge", "tunnel"))
    level = np.where(stated != 0, stated, 1.0 * above - below)
    nodes = [gmns.NODES, os_open_roads.NODES, *[pgrouting.NODES] * pgrouting.fits(table)]
    return Junctions(is_exact, level, _ends(table, nodes), _ends(table, list(esri.END_LEVELS)))


def _storey(text: str) -> float:
    return float(text) if text.removeprefix("-").isdecimal() else 0


def _ends(table: Table, pairs: list[tuple[str, str]]) -> Ints | None:
    """Number the values in the first pair of columns that there is."""
    for pair in pairs:
        names = [name for own in pair if (name := find(table, [own]))]
        if len(names) == len(pair):
            values = pd.concat([table[name] for name in names])
            return pd.factorize(values.mask(values.isin([""])))[0].reshape(2, -1).astype(np.int64)
    return None


def chains_of(roads: gpd.GeoDataFrame, is_checked: Flags | None = None) -> Chains:
    """Join lines where they share a point, unless their columns say that one passes over.

    No warning names the loose ends of lines that are marked as checked already.
    """
    parts, road = shapely.get_parts(roads.geometry.to_numpy(), return_index=True)
    xy, line = shapely.get_coordinates(parts, return_index=True)
    lon, lat = to_degrees(xy[:, 0], xy[:, 1], roads.crs)
    east, north = (np.rint(axis * _STEPS_PER_DEGREE).astype(np.int64) for axis in (lon, lat))
    east[east == -180 * _STEPS_PER_DEGREE] *= -1
    spot = pd.factorize(east * 2**31 + north)[0]
    is_repeat = np.append(False, (np.diff(spot) == 0) & (np.diff(line) == 0))
    spot, line, lon, lat = (own[~is_repeat] for own in (spot, line, lon, lat))

    junctions, point, is_parted = junctions_of(roads), spot, np.zeros(len(spot), np.bool_)
    if (label := _labels(junctions, spot, road[line])) is not None:
        point = _parted_by_label(spot, label)
        is_parted = _vary(point, spot)[spot]
    elif (level := (junctions.level * ~junctions.is_exact)[road]).any():
        point = _parted_by_level(spot, line, pd.factorize(level)[0][line])
    vectors = np.empty((point.max() + 1, 3))
    vectors[point] = unit_vectors(lon, lat)
    chains = Chains(vectors, point.astype(np.int64), line.astype(np.int64), road)
    if junctions.is_exact.all():
        return chains
    is_loose = _are_dead_ends(point, line) & ~is_parted & ~junctions.is_exact[road[line]]
    return _with_ends_tied(chains, np.flatnonzero(is_loose), roads, junctions, is_checked)


def _vary(values: Ints, group: Ints, groups: int = 0) -> Flags:
    """Mark the groups that hold more than one value."""
    one = np.zeros(max(groups, group.max(initial=0) + 1), np.int64)
    one[group] = values
    return np.bincount(group, values != one[group], len(one)) > 0


def _are_dead_ends(point: Ints, line: Ints) -> Flags:
    """Mark the ends that lead to one point only, though perhaps by a line for each direction."""
    steps = np.flatnonzero(np.diff(line) == 0)
    here, there = point[steps], point[steps + 1]
    goes_on = _vary(np.append(there, here), np.append(here, there), point.max() + 1)
    return are_ends(line) & ~goes_on[point]


def _labels(junctions: Junctions, spot: Ints, road: Ints) -> Ints | None:
    """Number the stops by the node or the level that their road names for them."""
    ends = junctions.end_levels if junctions.end_nodes is None else junctions.end_nodes
    if ends is None:
        return None
    first = np.flatnonzero(np.diff(road, prepend=-1))
    stops = np.append(first, [*first[1:] - 1, len(road) - 1])
    label, named = np.full(len(spot), UNNAMED), ends[:, road[first]].ravel()
    if junctions.end_nodes is not None:
        # Between its nodes a link meets only its twin. A node at two spots was split by an editor.
        named = np.where(_vary(spot[stops], named + 1)[named + 1], UNNAMED, named)
        low, high = np.sort(named.reshape(2, -1), axis=0)
        inner = np.where(low == UNNAMED, UNNAMED, (low + 1) * (named.max() + 1) + high)
        label = inner.repeat(np.diff(first, append=len(road)))
    label[stops] = named
    return label


def _parted_by_label(spot: Ints, label: Ints) -> Ints:
    """Give each label its own point. A stop with none joins one that has."""
    is_named, some = label != UNNAMED, np.full(spot.max() + 1, UNNAMED)
    some[spot[is_named]] = label[is_named]
    label = pd.factorize(np.where(is_named, label, some[spot]))[0]
    return pd.factorize(spot * (label.max() + 1) + label)[0]


def _parted_by_level(spot: Ints, line: Ints, storey: Ints) -> Ints:
    """Give each level its own point where all levels go on. Where one ends, a ramp joins them."""
    on_level = pd.factorize(spot * (storey.max() + 1) + storey)[0]
    has_ramp = np.bincount(spot, _are_dead_ends(on_level, line)) > 0
    return pd.factorize(np.where(has_ramp[spot], -1 - spot, on_level))[0]


def _with_ends_tied(
    chains: Chains,
    loose: Ints,
    roads: gpd.GeoDataFrame,
    junctions: Junctions,
    is_checked: Flags | None,
) -> Chains:
    """Join each dead end to a line that it all but touches, unless that passes over or under it."""
    is_end, segments = are_ends(chains.line), chains.segments()
    if not (len(loose) and len(segments)):
        return chains
    point = chains.point[loose]
    near = chains.nearby(segments, chains.vectors[point])
    own, other = chains.line[loose, None], chains.line[near.segment]
    segment_km = chains.km(near.segment.ravel()).reshape(near.along.shape)
    meets_an_end = is_end[near.segment + (near.along > 0.5)]
    meets_an_end &= np.minimum(near.along, 1 - near.along) * segment_km <= LOOSE_END_KM
    level = junctions.level[chains.road]
    may_join = (level[other] == level[own]) | (level[other] == 0) | meets_an_end
    # Its own line ends at this point, and so does the one for the other direction.
    for stops in (np.searchsorted(chains.line, other), np.searchsorted(chains.line, other + 1) - 1):
        may_join &= chains.point[stops] != point[:, None]
    gaps_km = np.where(may_join, near.km, np.inf)

    gap_km = gaps_km.min(axis=1)
    is_miss = (gap_km > LOOSE_END_KM) & (gap_km <= NEAR_MISS_KM)
    if junctions.end_nodes is not None:
        is_miss &= (junctions.end_nodes[:, chains.road[own[:, 0]]] == UNNAMED).any(axis=0)
    if is_checked is not None:
        is_miss &= ~is_checked[chains.road[own[:, 0]]]
    if is_miss.any():
        # The end of a short stub is near the road that it leaves.
        line_km = np.bincount(chains.line[segments], chains.km(segments), len(chains.road))
        is_miss &= 2 * gap_km < line_km[own[:, 0]]
        _name_misses(chains, loose[is_miss], gap_km[is_miss], roads)

    rows, columns = np.nonzero(gaps_km <= LOOSE_END_KM)
    first = np.unique(point[rows] * len(chains.road) + other[rows, columns], return_index=True)[1]
    found = rows[first], columns[first]
    return chains.with_stops(near.segment[found], near.along[found], point[found[0]])


def _name_misses(chains: Chains, stops: Ints, gap_km: Floats, roads: gpd.GeoDataFrame) -> None:
    distinct = np.unique(chains.point[stops], return_index=True)[1]
    if not len(distinct):
        return
    column, named = find(Table(roads), ["name"]), []
    for miss in distinct[np.argsort(gap_km[distinct], kind="stable")][:_MOST_NAMED]:
        name = roads[column].iloc[chains.road[chains.line[stops[miss]]]] if column else None
        (lon,), (lat,) = degrees_of(chains.vectors[chains.point[stops[[miss]]]])
        whose = "a line" if pd.isna(name) else f"'{name}'"
        named.append(f"{whose} by {1000 * gap_km[miss]:.1f} m at lon {lon:.5f}, lat {lat:.5f}")
    log.warning(
        f"Did not join {counted(len(distinct), 'loose end')} to a road that is over "
        f"{1000 * LOOSE_END_KM:g} m but under {1000 * NEAR_MISS_KM:g} m away. The nearest "
        f"misses: {'; '.join(named)}. If they should join, snap them to it in your GIS."
    )

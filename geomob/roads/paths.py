"""The network of walkers and cyclists: the paths, and the roads that they may use."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geomob.compiled import Flags, Ints
from geomob.errors import counted, log
from geomob.resources import stage
from geomob.roads.columns.shapes import ends_of
from geomob.roads.joining import chains_of, junctions_of
from geomob.roads.marks import CLOSED, PUSHED, are_for_people, ways_in, words_for
from geomob.roads.network import Network


@stage("Joining the paths")
def paths_of(roads: gpd.GeoDataFrame) -> Network | None:
    """Join the lines of ``read_roads`` that may be walked or cycled, if there are any."""
    is_used = are_for_people(roads)
    if not is_used.any():
        return None
    lines = _without_twins(roads[is_used].reset_index(drop=True))
    is_driven = (lines["drive_direction"] != CLOSED).to_numpy()
    network = Network(lines, chains_of(lines, is_checked=is_driven), np.empty(0, np.int64))
    if ferries := int(lines["is_ferry"].sum()):
        log.info(f"Walks and bike rides may include a ferry, on {counted(ferries, 'line')}.")
    return network if len(network.km) else None


def _without_twins(lines: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Keep one row of a street that has one for each direction, and give it what either allows."""
    first, is_turned = _first_twins(lines)
    is_kept = first == np.arange(len(lines))
    if is_kept.all():
        return lines
    merged = {}
    for name in ("walk_direction", "bike_direction"):
        own, ways = ways_in(lines[name]), np.zeros((2, len(lines)), np.bool_)
        direction, row = np.nonzero(np.where(is_turned, own[::-1], own))
        ways[direction, first[row]] = True
        merged[name] = words_for(ways)
    is_pushed = np.bincount(first, lines["bike_direction"] == PUSHED, len(lines)) > 0
    merged["bike_direction"][is_pushed & (merged["bike_direction"] == CLOSED)] = PUSHED
    return lines.assign(**merged)[is_kept].reset_index(drop=True)


def _first_twins(lines: gpd.GeoDataFrame) -> tuple[Ints, Flags]:
    """Find the first row with each row's shape, and whether that is drawn the other way."""
    first, is_turned = np.arange(len(lines)), np.zeros(len(lines), np.bool_)
    xy, ends = ends_of(lines.geometry)
    middle = xy[ends].sum(axis=0)
    rows = np.flatnonzero(pd.Index(middle[:, 0] + 1j * middle[:, 1]).duplicated(keep=False))
    if not len(rows):
        return first, is_turned
    some = lines.iloc[rows].reset_index(drop=True)
    shapes, junctions = some.geometry.to_numpy(), junctions_of(some)
    drawn, turned = shapely.to_wkb(shapes), shapely.to_wkb(shapely.reverse(shapes))
    # One deck of a bridge is no twin of the other, and a ferry may be slower upstream.
    keys = [np.minimum(drawn, turned), junctions.level, some["is_steps"], some["ferry_minutes"]]
    for named in (junctions.end_nodes, junctions.end_levels):
        keys += [] if named is None else list(np.sort(named, axis=0))
    own = pd.Series(range(len(rows))).groupby(keys, dropna=False, sort=False).transform("first")
    first[rows], is_turned[rows] = rows[own], drawn != drawn[own]
    return first, is_turned

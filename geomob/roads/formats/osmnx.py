"""osmnx's edges. Each may be merged from several ways, and a two-way road may be listed twice."""

import numpy as np
import pandas as pd

from geomob.io.table import Table
from geomob.io.text.values import YES
from geomob.roads.columns import usual
from geomob.roads.columns.cells import among, find, words
from geomob.roads.columns.driving import FORWARD, Driving
from geomob.roads.columns.oneway import drive
from geomob.roads.columns.shapes import ends_of
from geomob.roads.columns.walking import Walking, one_way, read_tags
from geomob.roads.formats import osm


def fits(table: Table) -> bool:
    """Say whether a layer has osmnx's own spelling of a way's id."""
    return "osmid" in table.rows and "highway" in table.rows


def describe(driving: Driving) -> None:
    """Read OpenStreetMap's tags, and any speeds or times that were added to the graph."""
    osm.describe(driving, merged=True)
    if "speed" not in driving.columns:
        usual.read_times(driving, find(driving.table, ["travel_time"]), "seconds")
    if not np.isnan(driving.stated_kmh).all():
        _close_against_twins(driving)


def describe_paths(walking: Walking) -> None:
    """Read the tags, whose directions are those of the way and not of an edge that is reversed."""
    is_turned = among(words(walking.table, "reversed"), YES)
    read_tags(walking, one_way(walking.driving.directions), merged=True, is_turned=is_turned)


def _close_against_twins(driving: Driving) -> None:
    """Drive an edge forward only, if it is listed again the other way round at another speed."""
    xy, ends = ends_of(driving.lines.geometry)
    (start, end), metres = xy[ends].transpose(0, 2, 1), (1000 * driving.km).round()
    there = pd.MultiIndex.from_arrays([*start, *end, metres])
    back = pd.MultiIndex.from_arrays([*end, *start, metres])
    kmh = driving.stated_kmh[FORWARD]
    twin_kmh = pd.Series(kmh, there)[~there.duplicated()].reindex(back).to_numpy()
    drive(driving, 1.0 * (np.abs(twin_kmh - kmh) > 1e-6))

"""The columns with which ``read_roads`` marks who may use each line, and in which direction."""

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.compiled import Array, Flags, Ints

CLOSED, PUSHED = "closed", "pushed"
# Whether each word allows going forward, and going backward.
WAYS = {
    CLOSED: (False, False),
    "forward": (True, False),
    "backward": (False, True),
    "both": (True, True),
}
PATH_MARKS = ("walk_direction", "bike_direction", "is_steps", "ferry_minutes")


def ways_in(directions: pd.Series) -> Flags:
    """Mark the lines that may be used forward, and in a second row backward."""
    return np.stack([directions.isin([way, "both"]).to_numpy() for way in ("forward", "backward")])


def words_for(ways: Flags) -> Array:
    """Spell the directions that ``ways_in`` would read."""
    return np.array(list(WAYS))[ways[0] + 2 * ways[1]]


def are_for_people(roads: pd.DataFrame) -> Flags:
    """Mark the lines that are open to walkers or to cyclists."""
    return ((roads["walk_direction"] != CLOSED) | (roads["bike_direction"] != CLOSED)).to_numpy()


def one_way_only(marks: pd.DataFrame, rows: Flags, is_back: Ints) -> pd.DataFrame:
    """Leave each of a line's two rows only its own direction, so that none is there twice."""
    marks = marks.reset_index(drop=True)
    for name in ("walk_direction", "bike_direction") if rows.any() else ():
        ways = ways_in(marks[name]) & (is_back == [[0], [1]])
        marks[name] = marks[name].mask(rows & (marks[name] != PUSHED), words_for(ways))
    return marks


def for_cars(roads: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Keep the rows and the columns that concern cars."""
    driven = roads[(roads["drive_direction"] != CLOSED).to_numpy()]
    return driven.drop(columns=list(PATH_MARKS)).reset_index(drop=True)


def walked_and_pushed(roads: pd.DataFrame) -> tuple[Flags, Flags]:
    """Mark where people may walk, and where they may do so with a bike, in each direction."""
    walked, bike = ways_in(roads["walk_direction"]), roads["bike_direction"].to_numpy()
    only_with_a_bike = (bike == PUSHED) & ~walked.any(axis=0)
    return walked, (walked & (bike != CLOSED)) | only_with_a_bike

"""The world's towns, and the people in and around each, as geomob ships them."""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
import pandas as pd

from geomob.compiled import Array, Floats, Ints
from geomob.errors import log

TOWNS_FILE, STEPS_PER_DEGREE, STEPS_PER_LOG = "towns.npz", 1000, 50
GEONAMES = "Places © GeoNames, CC BY 4.0"
ESTIMATED_FROM = "the towns and the countries' totals of GeoNames"
# A copy of an estimated relevance. Unlike a notice, it stops matching once that is replaced.
ESTIMATE_COLUMN = "geonames_estimate"


class Towns(NamedTuple):
    """The two kinds of people, in the town and in its countryside, each have a typical distance."""

    lon: Floats
    lat: Floats
    country: Ints
    listed: Floats  # GeoNames' own count, which may hold that of districts listed beside it
    in_town: Floats
    town_km: Floats
    around: Floats
    around_km: Floats


@cache
def towns() -> Towns:
    """Return every place of over 500 people, and the seats of government."""
    with files(__package__).joinpath(TOWNS_FILE).open("rb") as file, np.load(file) as stored:
        lon, lat = stored["steps"].cumsum(axis=1) / STEPS_PER_DEGREE
        listed, amounts = (np.expm1(stored[name] / STEPS_PER_LOG) for name in ("listed", "logs"))
        return Towns(lon, lat, stored["country"].astype(np.int64), listed, *amounts)


@cache
def town_names() -> Array:
    """Return the name of each of the ``towns``. One of under 1,000 people has none."""
    with files(__package__).joinpath(TOWNS_FILE).open("rb") as file, np.load(file) as stored:
        return np.array(stored["names"].tobytes().decode().split("\n"), object)


def holds_estimate(zones: pd.DataFrame) -> bool:
    """Say whether some zones' relevance is still the estimate that ``tessellate`` gave them."""
    return {"relevance", ESTIMATE_COLUMN} <= set(zones.columns) and np.array_equal(
        zones["relevance"], zones[ESTIMATE_COLUMN]
    )


def named_within(west: float, south: float, east: float, north: float) -> Ints:
    """Return the rows of the ``towns`` that have a name and lie in a box."""
    lon, lat = towns().lon, towns().lat
    is_within = (west <= lon) & (lon <= east) & (south <= lat) & (lat <= north)
    return np.flatnonzero(is_within & (town_names() != ""))


def say_estimate(people: float) -> None:
    """Say that a population is only an estimate, and from what."""
    log.warning(
        f"The population of {people:,.0f} is an estimate, from {ESTIMATED_FROM}. "
        "For a count, give `relevance` or `population`."
    )

"""A seed keeps its daily run. A change that moves these numbers needs an upgrade step."""

import zlib

import numpy as np
import pandas as pd
import pytest
import shapely
from support import at_sea, districts, km, lines, outline, places

import geomob

ZONES = districts(A=(0, 0, 4, 4), B=(4, 0, 8, 4), C=(0, 4, 4, 8), D=(20, 0, 24, 4)).assign(
    relevance=[40_000, 20_000, 10_000, 5000], posts=[5000, 20_000, 1000, 4000], shops=[9, 1, 1, 3]
)
ROADS = lines(
    [(2, 2), (6, 2)], [(2, 2), (2, 6)], [(2, 6), (6, 2)], [(6, 2), (22, 2)],
    speed=[50, 30, 30, 90], name=["main", "hill", "back", "bridge"],
)  # fmt: skip
PAIRS = pd.MultiIndex.from_product([ZONES.index] * 2, names=["origin", "destination"]).to_frame(
    index=False
)
TUESDAY = {"start": "2025-01-07T07:30", "end": "2025-01-07T17:00"}


def changed(kind, **keys):
    return {"scenario": geomob.Scenario([geomob.Change(kind=kind, **TUESDAY, **keys)])}


RUNS = {
    "plain": {},
    "levels": {"model": geomob.DailyEPR(trips_per_day=3, trip_km=2, worker_share=0.5)},
    "starts": {"starts": ["A", "D"] * 250},
    "boundary": {"boundary": shapely.box(*ZONES[:3].total_bounds)},
    "clock": {"timezone": "Asia/Tokyo", "start_time": "2025-01-10T15:00"},
    "jobs": {"jobs": "posts", "attraction": "shops"},
    "commuting": {"commuting": PAIRS.assign(flow=np.arange(16, 0, -1) ** 2 * 20)},
    "travel_times": {"travel_times": PAIRS.assign(minutes=np.arange(16) + 8.0)},
    "roads": {"roads": ROADS},
    "schools": {"schools": places(*at_sea((1.1, 0.7), (3.2, 2.9), (6.3, 1.3), (21.7, 3.1)).T)},
    "population": {
        "population": places(*at_sea((1.3, 1.1), (2.9, 3.3), (5.3, 0.7)).T, [913, 377, 59])
    },
    "stay_home": changed("stay_home", zones=["A"], share=0.7, activities=["work", "other"]),
    "close": changed("close", zones=["B"]),
    "limit": changed("limit", max_km=1.5),
    "attract": changed("attract", zones=["C"], factor=5),
    "site": changed("attract", zones=["D"], jobs=3000) | {"jobs": "posts"},
    "close_roads": changed("close_roads", where="name IN ('main', 'bridge')") | {"roads": ROADS},
}
# The visits, a checksum of their people, places and activities, and the hours of all stays.
PINNED = {
    "plain": (4997, 2219992467, 34912.93),
    "levels": (4809, 2432434361, 34709.355),
    "starts": (5017, 44887756, 35050.526),
    "boundary": (5006, 227619488, 34944.446),
    "clock": (3518, 532227563, 35341.614),
    "jobs": (5002, 3136710977, 34888.231),
    "commuting": (5025, 23206209, 34587.586),
    "travel_times": (4998, 1333358830, 35054.09),
    "roads": (5014, 1596074064, 34673.915),
    "schools": (4996, 3836445676, 34823.635),
    "population": (5067, 2667506897, 35343.272),
    "stay_home": (4668, 972755260, 34993.421),
    "close": (4960, 1648807122, 34945.794),
    "limit": (4920, 1998921265, 35020.286),
    "attract": (4997, 1393354055, 34909.54),
    "site": (4981, 436965811, 34857.24),
    "close_roads": (5008, 2292471516, 34626.493),
}


def summary_of(options):
    settings = {"model": "daily", "agents": 500, "hours": 72, "seed": 1, "timezone": "UTC"}
    visits = geomob.simulate(ZONES, **settings | options)
    keys = np.array([visits["user"], visits["location"], visits["activity"].cat.codes], "<i8")
    return len(visits), zlib.crc32(keys.tobytes()), visits["duration"].sum() / pd.Timedelta("1h")


@pytest.mark.parametrize("name", RUNS)
def test_a_seed_keeps_its_run(name):
    assert summary_of(RUNS[name]) == pytest.approx(PINNED[name], rel=0, abs=0.002)


# Mongolia's capital and its steppe. One dot of the picture may fall otherwise with another GEOS,
# and reorder the addresses, so only sums that this would barely move are pinned.
OUTLINE = outline(106.1, 47.4, 107.9, 48.4)


def starts_in_the_outline(model):
    """The visits, and the starts' mean distance from two corners and from the capital, in km."""
    visits = geomob.simulate(OUTLINE, model, agents=2000, hours=24, seed=1)
    starts = visits.drop_duplicates("user")
    spots = (106.1, 47.4), (107.9, 47.4), (106.9, 47.9)
    return len(visits), *(km(starts["lon"], starts["lat"], *spot).mean() for spot in spots)


def cells_of_the_outline(land):
    """The cells' people, those in the fullest cell, and their mean distance from a corner."""
    cells = geomob.tessellate(land, size_km=10)
    people, middles = cells["relevance"], shapely.centroid(cells.geometry.to_numpy())
    away = km(*shapely.get_coordinates(middles).T, 106.1, 47.4)
    return people.sum(), people.max(), np.average(away, weights=people)


STARTS = {
    "daily": (8013, 82.38, 93.223, 12.621),
    "d-epr": (35287, 82.595, 93.069, 12.98),
    "epr": (35287, 82.409, 93.339, 12.444),
    "s-epr": (35287, 82.409, 93.339, 12.444),
}
CELLS = {
    None: (1497631.236, 274071.923, 82.543),
    5000: (5000.0, 914.444, 82.55),
}


@pytest.mark.parametrize("model", STARTS)
def test_a_seed_keeps_its_starts_in_a_bare_outline(model):
    visits, *distances = starts_in_the_outline(model)
    assert visits == pytest.approx(STARTS[model][0], rel=0.003)
    assert distances == pytest.approx(STARTS[model][1:], abs=0.03)


@pytest.mark.parametrize("count", CELLS)
def test_cells_keep_their_relevance(count):
    land = OUTLINE.assign(relevance=count) if count else OUTLINE
    assert cells_of_the_outline(land) == pytest.approx(CELLS[count], rel=0.002)

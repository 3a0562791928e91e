"""A seed keeps its daily run. A change that moves these numbers needs an upgrade step."""

import zlib

import numpy as np
import pandas as pd
import pytest
import shapely
from support import districts, lines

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
    "stay_home": changed("stay_home", zones=["A"], share=0.7, activities=["work", "other"]),
    "close": changed("close", zones=["B"]),
    "limit": changed("limit", max_km=1.5),
    "attract": changed("attract", zones=["C"], factor=5),
    "site": changed("attract", zones=["D"], jobs=3000) | {"jobs": "posts"},
    "close_roads": changed("close_roads", where="name IN ('main', 'bridge')") | {"roads": ROADS},
}
# The visits, a checksum of their people, places and activities, and the hours of all stays.
PINNED = {
    "plain": (5070, 1536173780, 35034.052),
    "levels": (4952, 3501039238, 34837.248),
    "starts": (5077, 713440909, 35084.152),
    "boundary": (5066, 3949242951, 35047.813),
    "clock": (3489, 2949750073, 35399.847),
    "jobs": (5047, 1596283492, 34867.013),
    "commuting": (5087, 2479908412, 34652.015),
    "travel_times": (5098, 3721860186, 35165.216),
    "roads": (5123, 1642723030, 35324.848),
    "stay_home": (4761, 3047514378, 35094.590),
    "close": (5040, 3499799185, 35056.731),
    "limit": (4960, 549337772, 35103.785),
    "attract": (5070, 2103161701, 35027.477),
    "site": (5072, 845030242, 34891.137),
    "close_roads": (5104, 1120603084, 35287.222),
}


def summary_of(options):
    settings = {"model": "daily", "agents": 500, "hours": 72, "seed": 1, "timezone": "UTC"}
    visits = geomob.simulate(ZONES, **settings | options)
    keys = np.array([visits["user"], visits["location"], visits["activity"].cat.codes], "<i8")
    return len(visits), zlib.crc32(keys.tobytes()), visits["duration"].sum() / pd.Timedelta("1h")


@pytest.mark.parametrize("name", RUNS)
def test_a_seed_keeps_its_run(name):
    assert summary_of(RUNS[name]) == pytest.approx(PINNED[name], rel=0, abs=0.002)

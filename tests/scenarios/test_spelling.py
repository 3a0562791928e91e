"""A scenario gives the very same visits however it is written."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from support import districts, lines, trips_of

import geomob
from geomob import Change, Scenario

pytestmark = pytest.mark.rough

# Four towns in a row. The clocks change by an hour between B and C, at 37.5°W.
WEST = -842
TOWNS = districts(**{name: (WEST + 4 * x, 0, WEST + 4 * x + 3, 3) for x, name in enumerate("ABCD")})
TOWNS = TOWNS.assign(town=["Alba", "Borgo", "Colle", "Duna"], number=range(4))
STOPS = [(WEST + 4 * x + 1.5, 1.5) for x in range(4)]
ROADS = lines(
    *pairwise(STOPS), [STOPS[0], (WEST + 3.5, 6), STOPS[1]], speed=40,
    name=["short", "bridge", "ferry", "long"],
)  # fmt: skip
REGION = geomob.Region(TOWNS, roads=ROADS)
MONDAY, HOURS = pd.Timestamp("2025-01-06"), 72
SITE = {"lon": TOWNS.total_bounds[2] - 0.01, "lat": 0.01}
KINDS = {
    "stay_home": Change(kind="stay_home", zones=["B", "C"], share=0.7),
    "work from home": Change(kind="stay_home", activities=["work"]),
    "close": Change(kind="close", zones=["B", "C"], share=0.8),
    "limit": Change(kind="limit", zones=["A", "D"], max_km=0.2, share=0.9),
    "gain": Change(kind="attract", zones=["B", "C"], factor=500, share=0.6),
    "loss": Change(kind="attract", zones=["A", "B", "C"], factor=0.001),
    "site": Change(kind="attract", jobs=3000, **SITE),
    "detour": Change(kind="close_roads", where="name = 'short'"),
    "cut off": Change(kind="close_roads", where="name IN ('bridge', 'ferry')"),
}


def run(*changes):
    return geomob.simulate(
        REGION, "daily", agents=400, hours=HOURS, seed=1, scenario=Scenario(changes), workers=1
    )


def assert_same(a, b):
    assert_frame_equal(a, b, check_exact=True)


def cut_up(change, random):
    """Return a change with random dates, and its pieces. Some last only minutes."""
    minutes = random.integers(120, 60 * (HOURS - 3), 8)
    minutes = np.unique([*minutes, *(minutes[:4] + random.integers(1, 30, 4))])
    times = MONDAY + pd.to_timedelta(minutes, "min")
    pieces = [replace(change, start=start, end=end) for start, end in pairwise(times)]
    return replace(change, start=times[0], end=times[-1]), pieces


def by_zone(change):
    """A closure is of its zones' outer edge, so it alone means something else zone by zone."""
    if change.kind == "close" or not change.zones:
        return [change]
    return [replace(change, zones=[zone]) for zone in change.zones]


@pytest.fixture(scope="module")
def baseline():
    visits = run()
    assert len(set(geomob.records.calendar.time_zones_at(visits["lon"], visits["lat"]))) == 2
    return visits


@pytest.mark.parametrize("number", range(len(KINDS)), ids=list(KINDS))
def test_a_change_cut_into_spans_acts_as_the_whole_does(baseline, number):
    whole, pieces = cut_up(list(KINDS.values())[number], np.random.default_rng(number))
    visits = run(whole)
    assert not visits.equals(baseline)
    assert_same(run(*pieces), visits)


@pytest.mark.parametrize("seed", range(6))
def test_changes_together_may_be_cut_split_and_shuffled(seed):
    random = np.random.default_rng(seed)
    chosen = random.choice(list(KINDS), 5, replace=False)
    wholes, pieces = zip(*(cut_up(KINDS[name], random) for name in chosen), strict=True)
    parts = [part for own in pieces for piece in own for part in by_zone(piece)]
    visits = run(*wholes)
    assert_same(run(*random.permutation(np.array(parts))), visits)
    assert (trips_of(visits)["minutes"] > 0).all() and (visits["duration"].dt.days >= 0).all()


@pytest.mark.parametrize("name", ["gain", "site", "limit"])
def test_a_later_change_alters_nothing_before_it(name):
    first, start = KINDS[name], MONDAY + pd.Timedelta(days=2)
    later = [
        Change(kind="attract", zones=["A", "B"], factor=30, start=start),
        Change(kind="attract", zones=["A"], jobs=2000, start=start),
        Change(kind="attract", jobs=500, start=start, **SITE),
    ]
    a, b = (
        visits[visits["time"] < start.tz_localize("UTC")].drop(columns="duration")
        for visits in (run(first), run(*later, first))
    )
    assert_same(a.reset_index(drop=True), b.reset_index(drop=True))


def test_sites_may_come_in_any_order_and_their_jobs_add_up():
    other, half = Change(kind="attract", zones=["A"], jobs=2000), replace(KINDS["site"], jobs=1500)
    assert_same(run(half, other, half), run(other, KINDS["site"]))


def test_a_site_that_grows_keeps_its_staff():
    def staff(day):
        return set(at_site.loc[at_site["time"].dt.day == day, "user"])

    days = {"jobs": 2000, "end": "2025-01-07"}, {"jobs": 6000, "start": "2025-01-07"}
    visits = run(*(replace(KINDS["site"], **own) for own in days))
    at_site = visits[visits["lon"] == SITE["lon"]]
    at_work = visits[(visits["activity"] == "work") & (visits["time"].dt.day == 7)]
    assert at_site["location"].nunique() == 1 and len(staff(7)) > 2 * len(staff(6)) > 0
    assert staff(6) & set(at_work["user"]) <= staff(7)


def test_activities_may_be_listed_together_or_apart():
    dates = {"start": "2025-01-06T10:00", "end": "2025-01-07T09:30", "kind": "stay_home"}
    apart = [Change(activities=[own], **dates) for own in ("other", "school", "work")]
    assert_same(run(*apart), run(Change(**dates)))


def test_a_place_may_be_named_in_any_way():
    ways = {"zones": ["B", "C"]}, {"zones": ["colle", "Borgo"]}, {"where": "number IN (1, 2)"}
    first, *others = (run(Change(kind="attract", factor=9, **way)) for way in ways)
    for visits in others:
        assert_same(visits, first)
    # The polygons of a flood may overlap.
    districts(a=(WEST + 12, 0, WEST + 14, 3), b=(WEST + 13, 0, WEST + 15, 3)).to_file("d.gpkg")
    ways = {"zones": ["D"]}, {"area": "d.gpkg"}, {"where": "name = 'ferry'"}
    first, *others = (run(Change(kind="close_roads", start="2025-01-07", **way)) for way in ways)
    for visits in others:
        assert_same(visits, first)


def test_a_cut_may_fall_in_the_hour_that_the_clocks_skip():
    def on_that_night(*hours):
        times = [f"2025-03-30T{hour:02}:00" for hour in hours]
        changes = [Change(kind="stay_home", start=a, end=b) for a, b in pairwise(times)]
        return geomob.simulate(
            TOWNS, "daily", agents=99, hours=24, seed=1, scenario=Scenario(changes),
            start_time="2025-03-30", timezone="Europe/Rome",
        )  # fmt: skip

    assert_same(on_that_night(1, 2, 3, 12), on_that_night(1, 12))
    with pytest.raises(geomob.InputError, match="an hour that the clocks skip"):
        on_that_night(2, 3)

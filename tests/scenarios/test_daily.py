import datetime as dt

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from support import districts, lines

import geomob
from geomob import Change, Scenario

pytestmark = pytest.mark.rough

ZONES = districts(A=(0, 0, 2, 2), B=(3, 0, 5, 2))
ROADS = lines([(1, 1), (4, 1)], [(1, 1), (1, 7), (4, 7), (4, 1)], speed=60, name=["near", "far"])
RUN = {"agents": 500, "hours": 48, "seed": 1, "timezone": "Europe/Rome"}


def visits(*changes, **options):
    return geomob.simulate(ZONES, "daily", scenario=Scenario(changes), **RUN | options)


@pytest.mark.parametrize(
    "keys",
    [
        {"kind": "stay_home"},
        {"kind": "attract", "zones": "B", "factor": 5},
        {"kind": "move_jobs", "jobs": 1000, "from_zones": "A", "zones": "B"},
        {"kind": "close_roads", "where": "name = 'near'"},
        {"kind": "change_roads", "where": "name = 'near'", "kmh": 20},
    ],
    ids=lambda keys: keys["kind"],
)
def test_daily_hours_equal_a_change_for_each_day(keys):
    nights = [
        (None, "2025-01-06T09:00"),
        ("2025-01-06T18:00", "2025-01-07T09:00"),
        ("2025-01-07T18:00", None),
    ]
    roads = {"roads": ROADS} if "where" in keys else {}
    found = visits(Change(**keys, daily="18:00-9:00"), **roads)
    assert_frame_equal(found, visits(*(Change(**keys, start=a, end=b) for a, b in nights), **roads))
    assert not found.equals(visits(**roads))


def test_daily_hours_follow_the_clock_when_it_changes():
    run = {"start_time": "2025-03-29"}
    found = visits(Change(kind="stay_home", daily="08:00-24:00"), **run)
    days = [("2025-03-29T07:00Z", "2025-03-29T23:00Z"), ("2025-03-30T06:00Z", "2025-03-30T22:00Z")]
    assert_frame_equal(
        found, visits(*(Change(kind="stay_home", start=a, end=b) for a, b in days), **run)
    )


def test_a_what_if_gives_its_rates_over_whole_days():
    change = Change(kind="stay_home", daily="07:00-09:00")
    start, end = geomob.what_if(ZONES, "daily", Scenario([change]), **RUN).period
    assert end - start == pd.Timedelta(hours=48)


def test_hours_hold_from_their_start_until_their_end():
    night = Change(kind="stay_home", daily="22:00 – 5:00")
    assert str(night) == "Residents stay at home, daily 22:00-05:00."
    hours = [hour for hour in range(24) if night.meaning().holds_at(dt.time(hour))]
    assert hours == [0, 1, 2, 3, 4, 22, 23]


@pytest.mark.parametrize(
    "hours", ["22-5", "10pm-5am", "08:00-08:00", "25:00-03:00", 22, "07:60-09:00"]
)
def test_other_hours_are_refused(hours):
    with pytest.raises(geomob.InputError, match="two different times"):
        Change(kind="stay_home", daily=hours)


def test_hours_that_never_come_are_refused():
    with pytest.raises(geomob.InputError, match="never come"):
        visits(Change(kind="stay_home", daily="20:00-22:00"), hours=12)

"""Pairs of hand-made days, and intervals from made-up differences."""

from collections import namedtuple

import numpy as np
import pandas as pd
import pytest

from geomob.measures.population.day_and_night import Clocks
from geomob.measures.sums import sums_of
from geomob.records.table import MICROSECONDS_PER_HOUR, check_visits
from geomob.territory.territory import Territory
from geomob.what_ifs.amounts import Scope
from geomob.what_ifs.intervals import estimate
from geomob.what_ifs.pairing import Paired, pair_up
from geomob.what_ifs.result import tables_of

MONDAY = pd.Timestamp("2025-01-06", tz="UTC")
LATITUDES = {"Pisa": 43.0, "Lucca": 43.1, "Prato": 43.3}
RESIDENTS = np.array([50.0, 10, 0])
KM = 11.1195  # in a tenth of a degree

# Zone, activity, the hours of arriving and leaving, and any mode and route_km that led there.
AT_HOME = [("Pisa", "home", 0, 48)]
TO_LUCCA = [("Pisa", "home", 0, 32), ("Lucca", "work", 33, 41), ("Pisa", "home", 42, 48)]
TO_PRATO = [("Pisa", "home", 0, 32), ("Prato", "work", 34, 41), ("Pisa", "home", 43, 48)]
ERRAND = [("Lucca", "home", 0, 30), ("Lucca", "other", 31, 32), ("Lucca", "home", 33, 48)]


def tracks(people):
    rows = [
        {
            "user": user, "time": MONDAY + pd.Timedelta(hours=came), "location": zone + activity,
            "lon": 10.0, "lat": LATITUDES[zone], "duration": pd.Timedelta(hours=left - came),
            "zone": zone, "activity": activity, "represents": 10.0 * (user + 1),
            "mode": way[0] if way else None, "route_km": way[1] if way else np.nan,
        }
        for user, stays in enumerate(people)
        for zone, activity, came, left, *way in stays
    ]  # fmt: skip
    return check_visits(pd.DataFrame(rows))


@pytest.fixture
def compared(tuscany):
    territory = Territory(tuscany.set_index("name").loc[list(LATITUDES)])

    def compare(baseline, scenario, period=(24, 48)):
        def at(*hours):
            return MONDAY.value // 1000 + np.array(hours) * MICROSECONDS_PER_HOUR

        scope = Scope(Clocks(["UTC"], np.zeros(3, int)), tuple(at(*period)), at(0, 24, 48))
        pairs = pair_up(tracks(baseline), tracks(scenario), territory, scope)
        tables = tables_of(pairs, scope, territory.ids, RESIDENTS, len(baseline), has_changes=True)
        del tables["by_hour"]
        return namedtuple("Tables", tables)(**tables)

    return compare


def test_another_mode_or_a_detour_alone_is_a_change(compared):
    def commuter(mode, km):
        return [TO_LUCCA[0], *((*stay, mode, km) for stay in TO_LUCCA[1:])]

    driver = commuter("car", 14.0)
    totals, zones, _, _ = compared(
        [driver] * 3, [driver, commuter("transit", 14.0), commuter("car", 20.0)]
    )
    futures = totals[["baseline", "scenario", "agents"]].T.to_dict("list")
    assert futures["people_changed"] == [0, 50, 2]
    assert futures["trips_per_day"] == [120, 120, 0]
    assert futures["car_trips_per_day"] == [120, 80, 1]
    assert futures["transit_trips_per_day"] == [0, 40, 1]
    assert futures["km_per_day"] == [120 * 14, 60 * 14 + 60 * 20, 1]
    assert list(zones["resident_car_trips_per_day_difference"]) == [-40, 0, 0]


def test_one_new_job_and_one_day_at_home(compared):
    totals, zones, flows, course = compared(
        [ERRAND, TO_LUCCA, TO_LUCCA], [ERRAND, TO_PRATO, AT_HOME]
    )

    # The agents stand for 10, 20 and 30 people. The way home counts in the zone of work.
    assert list(zones["people_baseline"]) == pytest.approx([50 * 15 / 24, 10 + 50 * 9 / 24, 0])
    assert list(zones["people_difference"]) == pytest.approx([11.25, -18.75, 7.5])
    assert list(zones["people_midday_baseline"]) == [0, 60, 0]
    assert list(zones["people_midday_scenario"]) == [30, 10, 20]
    assert list(zones["arriving_trips_per_day_difference"]) == [-30, -50, 20]
    assert list(zones["arriving_trips_per_day_agents"]) == [1, 2, 1]
    assert list(zones["resident_trips_per_day_difference"]) == [-60, 0, 0]
    assert list(zones["residents_changed_difference"]) == [50, 0, 0]
    further = (20 * 4 - 30 * 2) * KM
    assert list(zones["resident_km_per_day_difference"]) == pytest.approx([further, 0, 0], 1e-3)

    trips = flows.set_index(["origin", "destination"])["trips_per_day_scenario"]
    assert trips[trips > 0].to_dict() == {
        ("Lucca", "Lucca"): 20, ("Pisa", "Prato"): 20, ("Prato", "Pisa"): 20,
    }  # fmt: skip
    at_home = (-20 * 1 + 30 * 10) / 24 / 60
    named = ["home_share", "trips_per_day", "km_per_day", "hours_per_day", "people_changed"]
    assert list(totals["difference"][named]) == pytest.approx(
        [at_home, -60, further, -20, 50], 1e-3
    )
    assert totals.loc["home_share", "baseline"] == pytest.approx((10 * 21 + 50 * 14) / 24 / 60)
    assert list(course["home_share_difference"]) == pytest.approx([0, at_home])
    assert list(course["trips_per_day_baseline"]) == [0, 120]
    assert list(course["trips_per_day_high"] > 0) == [False, True]


def test_only_the_period_is_averaged_and_it_may_have_no_midday(compared):
    totals, zones, _, course = compared([TO_LUCCA], [AT_HOME], period=(40, 46))
    assert totals.loc["trips_per_day", "difference"] == -10 * 24 / 6
    assert zones.loc["Lucca", "people_difference"] == pytest.approx(-10 * 2 / 6)
    assert zones["people_midday_difference"].isna().all()
    assert list(course["trips_per_day_difference"]) == [0, -20]


def test_nobody_touched_is_no_proof_that_nobody_would_be(compared):
    totals = compared([TO_LUCCA, ERRAND], [TO_LUCCA, ERRAND]).totals
    assert (totals["difference"] == 0).all()
    assert (totals["low"][totals["baseline"] > 0] < 0).all()
    # Three more agents would stand for 45 people, but there are only 30.
    assert list(totals.loc["people_changed", ["low", "high"]]) == [0, 30]


def estimated(key, d, keys):
    paired = Paired(sums_of(key[:0]), sums_of(key, d), sums_of(key, d * d), sums_of(key))
    return estimate(paired, np.arange(keys), 10**6, 10**6)


def test_it_takes_six_agents_to_make_a_change_clear():
    key = np.repeat(np.arange(7), np.arange(7))
    found = estimated(key, np.ones(len(key)), 7)
    assert list(found["clear"]) == list(found["low"] > 0) == [False] * 6 + [True]


def test_noise_stays_grey_among_thousands_of_keys():
    random = np.random.default_rng(1)
    key = np.repeat(np.arange(3000), 100)
    found = estimated(key, random.normal(size=len(key)) + (key < 20), 3000)
    assert ((found["low"] > 0) | (found["high"] < 0))[20:].sum() > 100
    assert found["clear"][:20].all()
    assert found["clear"][20:].sum() <= 3


@pytest.mark.parametrize("expected_agents", [0.5, 2, 5, 20, 200])
def test_intervals_cover_the_truth_however_few_agents_differ(expected_agents):
    random = np.random.default_rng(1)
    key = np.repeat(np.arange(4000), random.poisson(expected_agents, 4000))
    found = estimated(key, random.exponential(size=len(key)), 4000)
    assert ((found["low"] <= expected_agents) & (expected_agents <= found["high"])).mean() > 0.93

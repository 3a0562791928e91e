"""Modes where there are no roads: the choice, the laws of time, the cars and the shares."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from support import districts, times_table, trips_of

import geomob
from geomob.models.daily.modes import laws
from geomob.models.daily.modes.cars import chances_of_a_car
from geomob.models.daily.modes.habits import TERMS, Pace
from geomob.models.daily.week import week_of
from geomob.modes import MODE_NAMES

TOWN = districts(40_000.0, A=(0, 0, 6, 6), B=(6, 0, 12, 6))
RUN = {"agents": 4000, "hours": 96, "seed": 1, "timezone": "UTC"}


def simulated(zones=TOWN, run=None, **parameters):
    return geomob.simulate(zones, geomob.DailyEPR(**parameters), **RUN | (run or {}))


def shares_of(visits):
    return visits["mode"].value_counts(normalize=True)


def with_habits(**changes):
    week = week_of(None)
    return replace(week, habits=replace(week.habits, **changes)).to_dict()


def outings_of(visits):
    trips = trips_of(visits)
    begins = (trips["activity"].shift() == "home") | (trips["user"].diff() != 0)
    return trips.groupby(begins.cumsum())


@pytest.fixture(scope="module")
def days():
    return simulated()


def test_every_trip_has_a_mode_and_a_route_and_no_first_visit_has(days):
    is_first = days["user"].diff() != 0
    assert days["mode"].isna().equals(is_first)
    assert days["route_km"].isna().equals(is_first)
    assert set(days["mode"].dropna()) == set(MODE_NAMES)
    trips = trips_of(days)
    assert (trips["route_km"] / trips["km"]).between(1.2, 1.8).all()


def test_a_vehicle_makes_every_trip_of_its_outing_and_riders_otherwise_walk(days):
    mixes = set(outings_of(days)["mode"].agg(frozenset))
    assert {mix for mix in mixes if len(mix) > 1} == {
        frozenset({"walk", "transit"}),
        frozenset({"walk", "passenger"}),
    }


def test_pupils_do_not_drive(days):
    pupils = days["user"].isin(days.loc[days["activity"] == "school", "user"])
    assert set(days.loc[pupils, "mode"].dropna()) == set(MODE_NAMES) - {"car"}


def test_no_mode_beats_its_top_speed(days):
    trips = trips_of(days)
    fastest = (
        (60 * trips["route_km"] / trips["minutes"]).groupby(trips["mode"], observed=True).max()
    )
    assert (fastest.to_numpy() <= laws.TOP_SPEEDS_KMH * 1.01).all()
    assert trips.query("mode == 'walk'")["km"].max() <= 10


def test_a_zones_border_changes_no_time(days):
    trips = trips_of(days).query("mode == 'car' and 2 < km < 3")
    inside, across = trips["minutes"].groupby(trips["origin"] != trips["zone"]).mean()
    assert inside == pytest.approx(across, rel=0.1)


def test_a_route_takes_the_same_time_for_everybody_in_one_period():
    flat = with_habits(by_period=np.ones((5, 4)))
    trips = geomob.trip_table(simulated(week=flat))
    minutes = (trips["arrival"] - trips["departure"]) / pd.Timedelta(minutes=1)
    routes = minutes.groupby(
        [trips[name] for name in ("origin", "destination", "mode")], observed=True
    )
    assert (routes.size() > 1).sum() > 1000
    assert (routes.max() - routes.min()).max() < 1e-3


def test_times_follow_each_modes_law_and_its_period():
    paces = (Pace(18, 1, 0), Pace(9, 1, 0), Pace(8, 0.5, 0), Pace(10, 0.5, 0), Pace(20, 0.5, 0))
    week = with_habits(paces=paces, by_period=np.tile([1.0, 2, 1, 1], (5, 1)))
    trips = trips_of(simulated(week=week)).query("km > 0.3")
    minutes, power, _ = np.array(paces)[trips["mode"].cat.codes].T
    expected = minutes * trips["km"] ** power * (1 + trips["left"].dt.hour.between(6, 8))
    np.testing.assert_allclose(trips["minutes"], expected, rtol=0.035)


def test_the_choice_is_a_logit():
    appeal = np.zeros((5, len(TERMS)))
    appeal[:, :3] = np.array([[0.0], [1.0], [5.0], [0.5], [-30]])
    # With every mode as quick as a walk, all trips within reach, and no cars.
    paces = (Pace(30, 0.1, 0), *[Pace(20, 0.1, 0)] * 4)
    week = with_habits(appeal=appeal, paces=paces, cars_per_person=0.0)
    visits = simulated(districts(A=(0, 0, 1, 1)), {"agents": 10_000}, week=week)
    found = shares_of(outings_of(visits).first())[["walk", "bike", "passenger"]]
    np.testing.assert_allclose(found, softmax([0, 1, 0.5]), atol=0.012)


def test_a_longer_run_begins_with_the_shorter_one(days):
    short = simulated(run={"hours": 37})
    long = days[days["time"] < days["time"].min() + pd.Timedelta(hours=37)]
    columns = ["user", "time", "location", "mode", "route_km"]
    pd.testing.assert_frame_equal(short[columns], long[columns].reset_index(drop=True))


def test_the_chances_of_a_car_by_hand():
    # Half are workers with two tries, and 30% have one: 0.5 * 0.75 + 0.3 * 0.5 have a car at hand.
    chances = chances_of_a_car(np.array(0.525 / 1.15), np.arange(3), 0.5, 0.3)
    np.testing.assert_allclose(chances, [0.75, 0, 0.5])


def test_more_cars_mean_more_driving_and_less_transit():
    few, some, many = (shares_of(simulated(cars_per_person=own)) for own in (0.15, 0.5, 0.8))
    assert few["car"] < 0.2 < some["car"] < many["car"]
    assert few["transit"] > 2 * some["transit"] > 2 * many["transit"]
    assert many["car"] + many["passenger"] > 0.8
    assert shares_of(simulated(cars_per_person=0))["car"] == 0


def test_a_column_of_cars_says_where_people_drive():
    trips = trips_of(simulated(TOWN.assign(Autos=[0, 30_000]), {"cars": "autos"}))
    drivers = trips[trips["mode"] == "car"]
    assert set(drivers["home"]) == {"B"}
    assert len(drivers) > 0.5 * (trips["home"] == "B").sum()


def test_a_zone_with_no_count_of_cars_has_as_many_as_the_others():
    blank, given = (
        simulated(TOWN.assign(cars=[own, 10_000]), {"cars": "cars"}) for own in (None, 10_000)
    )
    pd.testing.assert_frame_equal(blank, given)


def test_a_column_that_is_named_as_a_rate_is_refused():
    with pytest.raises(geomob.InputError, match="names a rate"):
        simulated(TOWN.assign(cars_per_1000=[500, 600]), {"cars": "cars_per_1000"})


def test_cars_per_person_sets_the_level_of_a_column():
    halved = simulated(TOWN.assign(cars=[10_000, 30_000]), {"cars": "cars"}, cars_per_person=0.25)
    given = simulated(TOWN.assign(cars=[5000, 15_000]), {"cars": "cars"})
    pd.testing.assert_frame_equal(halved, given)


@pytest.mark.parametrize(
    ("cars", "message"),
    [
        ([1.2, 1.4], "If it is a rate"),
        ([10**6, 10**6], "25.0 `cars` for each"),
        ([-1, 5], "negative"),
    ],
)
def test_a_column_that_is_no_count_of_cars_is_refused(cars, message):
    with pytest.raises(geomob.InputError, match=message):
        simulated(TOWN.assign(cars=cars), {"cars": "cars"})


@pytest.mark.parametrize(
    "wanted",
    [
        {"bike": 0.3},
        {"car": 0.7},
        {"car": 0.1, "transit": 0.4},
        {"transit": 0.0},
        {"walk": 0.1, "bike": 0.01, "car": 0.6, "passenger": 0.24, "transit": 0.05},
    ],
)
def test_shares_are_met(wanted):
    found = shares_of(simulated(mode_shares=wanted))
    assert found[[*wanted]].to_dict() == pytest.approx(wanted, abs=0.02)
    assert all(found[name] == 0 for name in wanted if wanted[name] == 0)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"mode_shares": {"car": 0.95}}, r"car can only be from 0.00 to 0\.[78]\d here, not 0.95"),
        ({"mode_shares": {"car": 0.5}, "cars_per_person": 0.1}, r"from 0.00 to 0\.1\d"),
        ({"mode_shares": {"transit": 0.99}}, "transit can only be from 0.00 to"),
        ({"mode_shares": {"transit": 0.45, "passenger": 0.55}}, "cannot hold together"),
    ],
)
def test_impossible_shares_are_refused_with_what_is_possible(parameters, message):
    with pytest.raises(geomob.InputError, match=message):
        simulated(**parameters)


def test_a_table_times_the_car_between_zones_and_no_ride_beats_it():
    trips = trips_of(simulated(run={"travel_times": times_table(AB=14, BA=14)}))
    across = trips[trips["origin"] != trips["zone"]]
    assert set(across.query("mode in ['car', 'passenger']")["minutes"].round(2)) == {14}
    assert across.query("mode == 'transit'")["minutes"].min() >= 14 - 1e-3
    assert across.query("mode == 'transit'")["minutes"].nunique() > 10


def test_a_table_may_time_another_mode():
    table = times_table(AB=16, BA=16).assign(mode="transit")
    visits = simulated(run={"travel_times": table})
    across = trips_of(visits).query("origin != zone")
    assert set(across.query("mode == 'transit'")["minutes"].round(2)) == {16}
    assert across.query("mode == 'car'")["minutes"].min() < 10
    assert visits.attrs["transit_times"] == "table"


def test_a_week_with_no_modes_keeps_its_own_pace():
    week = week_of(None)
    stored = replace(week, pace=week.pace._replace(minutes=2 * week.pace.minutes)).to_dict()
    del stored["modes"]
    factors = [
        own.minutes / usual.minutes
        for own, usual in zip(week_of(stored).habits.paces, week.habits.paces, strict=True)
    ]
    assert factors == pytest.approx([1, 2, 2, 2, 2])

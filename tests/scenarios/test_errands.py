"""Errands go by their pull times their weight, however few places are allowed."""

import numpy as np
import pandas as pd
import pytest
from support import districts, towns, trips_of

import geomob
from geomob import Change, Scenario
from geomob.models.daily import destinations
from geomob.models.daily.addresses import Addresses
from geomob.models.daily.week import Reach
from geomob.territory.territory import Territory

CITY = districts(city=(0, 0, 5, 5), near=(20, 0, 21, 1), far=(30, 0, 31, 1))
CITY = CITY.assign(relevance=[1e5, 100, 300])


def errands(zones, *changes, model="daily", **options):
    options = {"agents": 1500, "hours": 48, "seed": 1} | options
    visits = geomob.simulate(zones, model, scenario=Scenario(changes), **options)
    trips = trips_of(visits.assign(came_from=visits["activity"].shift()))
    return trips.query("activity == 'other'")


def factor(zones, factor, **keys):
    return Change(kind="attract", zones=zones, factor=factor, **keys)


@pytest.mark.rough
def test_a_market_draws_the_same_crowds_if_it_is_written_day_by_day(tuscany):
    zones, days = tuscany.set_index("name"), pd.date_range("2025-01-06", periods=8)
    daily = [factor("Pontedera", 10, start=day, end=day + days.freq) for day in days[:-1]]
    without, once, by_day = (
        errands(zones, *changes, hours=168) for changes in ([], [factor("Pontedera", 10)], daily)
    )
    pd.testing.assert_frame_equal(by_day, once)
    assert (once["zone"] == "Pontedera").sum() > 2 * (without["zone"] == "Pontedera").sum()


@pytest.mark.parametrize(
    "change", [factor("city", 0), factor(["city", "near"], 0), Change(kind="limit", max_km=0.1)]
)
def test_no_errand_is_lost_while_any_place_is_allowed(change):
    def first_of_each(trips):
        return (
            trips.query("home == 'city' and left < '2025-01-07T20:00Z'")
            .groupby("user")["left"]
            .first()
        )

    # Later ones may be put off by longer trips, and the last ones end after the run.
    before, after = (first_of_each(errands(CITY, *own)) for own in ([], [change]))
    assert len(before) > 1000
    pd.testing.assert_series_equal(before, after)


def test_errands_are_given_up_if_every_place_is_shut():
    assert errands(CITY, factor(list(CITY.index), 0)).empty


@pytest.mark.parametrize(
    ("changes", "ratio"),
    [
        ([factor(["west", "north"], 0.003), factor("east", 0.001)], 1 / 3),
        ([factor("west", 1000), factor("west", 0.001), factor("east", 2)], 2),
        # A gain for others, or in a place that is out of bounds, makes nearly every try fail.
        ([factor("west", 1000, share=1e-9), factor("east", 3)], 3),
        ([factor("north", 1000), Change(kind="close", zones="north"), factor("east", 3)], 3),
    ],
)
def test_the_odds_are_exact_where_trial_and_error_fails(changes, ratio):
    def odds(*changes):
        # Without habits, and from a small zone, all first errands follow nearly one law.
        options = {"starts": ["here"], "agents": 12_000, "attraction": "shops"}
        trips = errands(zones, *changes, model=geomob.DailyEPR(rho=1, gamma=0), **options)
        counts = trips.query("came_from == 'home'")["zone"].value_counts()
        return counts["east"] / counts["west"]

    zones = towns(here=(0, 0), east=(8, 0), west=(-8, 0), north=(0, 8))
    zones = zones.assign(relevance=[100.0, 0, 0, 0], shops=[0, 1.0, 2, 0.3])
    assert odds(*changes) / odds() == pytest.approx(ratio, rel=0.08)


def test_a_draw_is_exact_where_all_the_mass_lies_far_beyond_its_bound():
    """A wide node has no mass at its near edge, so nearly every quick try fails."""
    zones = districts(
        home=(0, 0, 1, 1), empty=(300, 0, 450, 1), a=(450, 0, 451, 1), b=(550, 0, 551, 1)
    )
    addresses = Addresses(Territory(zones), np.array([1, 1, 0.001, 0.001]), None, 1)
    mass, reach = addresses.mass_of(np.array([0, 0, 1, 1e3])), Reach(1, 0, far_km=5, tilt=0)
    pull, agents = destinations.pull_of(addresses.blocks, mass, reach), np.arange(500)
    homes = addresses.in_zones(np.zeros_like(agents), agents / len(agents))
    key = np.arange(3, dtype=np.uint64)
    found = destinations.draw_addresses(addresses.blocks, pull, key, agents, homes)
    # The further zone has a thousand times the mass, but e to the 20 times less pull.
    assert set(addresses.zone[found]) == {2}

"""Residents who choose by travel time, or who have the sea to cross."""

import numpy as np
import pandas as pd
import pytest
from support import assert_frequencies, districts, km, lines, times_table, trips_of

import geomob
from geomob.engine.randomness import stream_key
from geomob.models.daily.addresses import Addresses
from geomob.models.daily.destinations import draw_addresses, pull_of
from geomob.models.daily.trip_costs import by_sea, by_time
from geomob.models.daily.week import Reach
from geomob.territory.territory import Territory
from geomob.travel.times import usual_km

ROW = districts(A=(0, 0, 2, 2), B=(3, 0, 5, 2), C=(6, 0, 8, 2))
ISLANDS = districts(A=(0, 0, 2, 2), B=(5, 0, 7, 2))
ELBA = ["Portoferraio", "Campo nell'Elba", "Capoliveri", "Marciana", "Marciana Marina"]
ELBA += ["Porto Azzurro", "Rio"]


def trips(zones, model="daily", **options):
    return trips_of(geomob.simulate(zones, model, agents=2000, hours=72, seed=1, **options))


def between(found, a, b):
    return found[(found["origin"] == a) & (found["zone"] == b)]


def test_the_usual_distance_for_a_time():
    assert usual_km(np.array([3.2 + 0.55, 32 + 55])) == pytest.approx([1, 100])


@pytest.mark.parametrize("way", ["sea", "time"])
def test_addresses_are_drawn_by_how_far_they_feel(way):
    territory = Territory(
        districts(A=(0, 0, 2, 2), B=(5, 0, 7, 2), C=(20, 0, 22, 2), D=(2, 0, 3, 2))
    )
    travel = geomob.Region(territory, travel_times=times_table(AB=30, AC=8, BC=5)).travel
    costs = by_sea(10) if way == "sea" else by_time(territory, [travel.minutes()])
    addresses = Addresses(territory, territory.relevance, None, None, costs)
    reach, origin = Reach(5, 2, 30, 0), addresses.in_zones(np.array([0]), np.array([0.5]))
    pull = pull_of(addresses.blocks, addresses.mass_of(territory.relevance), reach)
    agents = np.arange(40_000)
    drawn = draw_addresses(addresses.blocks, pull, stream_key(1, 0), agents, origin.repeat(40_000))

    straight = km(addresses.lon[origin], addresses.lat[origin], addresses.lon, addresses.lat)
    stretch = np.array([1, usual_km(30) / 5, usual_km(8) / 20, 1e6])[addresses.zone]
    felt = straight + 10 * np.isin(addresses.zone, [1, 2]) if way == "sea" else straight * stretch
    # A band's pull is that of its near edge, about 2% closer.
    pulls = reach.at(0.98 * felt, np.zeros(1)) * (felt < 1e5)
    assert_frequencies(addresses.zone[drawn], np.bincount(addresses.zone, pulls))


def test_people_choose_the_quick_over_the_near_and_take_its_time():
    found = trips(ROW, travel_times=times_table(AB=40, BA=45, AC=6, CA=6, BC=20, CB=20))
    assert len(between(found, "A", "C")) > 10 * len(between(found, "A", "B")) > 0
    for pair, minutes in {"AB": 40, "BA": 45, "AC": 6, "CB": 20}.items():
        driven = between(found, *pair).query("mode == 'car'")
        assert driven["minutes"].to_numpy() == pytest.approx(minutes, abs=1e-3)


def test_trips_within_a_zone_stay_as_they_were():
    plain, timed = trips(ROW), trips(ROW, travel_times=times_table(AB=7, AC=11, BC=7))
    for column in ("km", "minutes"):
        own, usual = (between(found, "A", "A")[column].median() for found in (timed, plain))
        assert own == pytest.approx(usual, rel=0.07)


def test_a_step_over_the_border_of_large_zones_is_a_walk():
    zones = districts(A=(0, 0, 40, 40), B=(40, 0, 80, 40))
    found = between(trips(zones, travel_times=times_table(AB=42)), "A", "B")
    walks = found.query("km < 2 and mode == 'walk'")
    assert len(walks) > 0
    assert walks["minutes"].to_numpy() == pytest.approx(17.3 * walks["km"], rel=0.4)
    assert found["minutes"].median() == pytest.approx(42)


def test_nobody_goes_where_there_is_no_route():
    found = trips(ROW, travel_times=times_table(AB=4, BC=4))
    assert len(between(found, "A", "B")) > 100
    assert between(found, "A", "C").empty
    assert between(found, "C", "A").empty
    assert not ((found["home"] == "A") & (found["zone"] == "C")).any()


def test_nobody_goes_where_there_is_no_way_back():
    found = trips(ROW, travel_times=times_table(AB=4, BA=None, BC=4))
    assert (found["origin"] == "A").equals(found["zone"] == "A")


def test_commuters_with_no_route_are_left_out(caplog):
    flows = times_table(AA=2000, AB=1000, AC=3000).rename(columns={"minutes": "flow"})
    found = trips(ROW, travel_times=times_table(AB=4, BC=4), commuting=flows)
    assert set(found.query("activity == 'work'")["zone"]) == {"A", "B"}
    assert "3,000 commuters who have no route" in caplog.text


def test_roads_and_their_table_lead_to_the_same_places():
    roads = lines([(1, 1), (7, 1)], speed=30)
    by_road, by_table = (
        trips(ROW, roads=roads),
        trips(ROW, travel_times=geomob.travel_times(ROW, roads)),
    )
    # Their times differ, so the run's end cuts their days at different trips.
    firsts = [own.groupby("user")["location"].first() for own in (by_road, by_table)]
    pd.testing.assert_series_equal(*firsts)
    assert len(by_road.attrs["roads_sha256"]) == len(by_table.attrs["travel_times_sha256"]) == 64


def test_the_sea_costs_more_than_land():
    sea, land = (between(trips(ISLANDS, geomob.DailyEPR(sea_km=x)), "A", "B") for x in (None, 0))
    assert 0 < len(sea) < len(land) / 10
    assert sea["minutes"].min() > 60


def test_a_river_costs_nothing():
    banks = districts(A=(0, 0, 2, 2), B=(2.5, 0, 4, 2))
    pd.testing.assert_frame_equal(trips(banks), trips(banks, geomob.DailyEPR(sea_km=0)))


def test_elbas_people_keep_to_their_islands(tuscany):
    found = trips(tuscany.set_index("name"), starts=(ELBA * 286)[:2000])
    # Two of the municipalities have an island of their own, further south.
    island = np.digitize(found["lat"], [42.5, 42.68]) + 3 * ~found["zone"].isin(ELBA)
    crossings = island.diff()[found["user"].diff() == 0] != 0
    assert 0 < crossings.mean() < 0.01


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("daily", {"roads": lines([(1, 1), (7, 1)], speed=30)}, "not both"),
        (geomob.DailyEPR(sea_km=5), {}, "`sea_km` does not apply"),
    ],
)
def test_refusals(model, options, message):
    with pytest.raises(geomob.InputError, match=message):
        geomob.simulate(ROW, model, travel_times=times_table(AB=4), **options)

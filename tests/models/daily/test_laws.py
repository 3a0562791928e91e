"""Each of the daily model's draws against its law in plain NumPy."""

from dataclasses import replace

import geopandas as gpd
import numpy as np
import pytest
import shapely
from scipy.stats import chisquare, kstest

import geomob
from geomob.engine.randomness import keyed_uniform, stream_key
from geomob.geo.sphere import haversine_km
from geomob.models.daily.addresses import Addresses
from geomob.models.daily.destinations import draw_addresses, pull_of
from geomob.models.daily.memory import AT_HOME, forget, new_memory, recall, remember
from geomob.models.daily.rules import departure, rules_of
from geomob.models.daily.week import STAY_EDGES_MINUTES, Reach, Week, week_of
from geomob.territory.territory import Territory


@pytest.fixture(scope="module")
def addresses(tuscany):
    return Addresses(Territory(tuscany), tuscany["relevance"].to_numpy(float), None, None)


def test_keyed_draws_are_uniform_and_unrelated():
    key, numbers = stream_key(1, 0), range(3000)
    draws = np.array(
        [
            [keyed_uniform(key, n, 0, 0, 0) for n in numbers],
            [keyed_uniform(key, n, 1, 0, 0) for n in numbers],
            [keyed_uniform(key, 0, n, 1, 0) for n in numbers],
            [keyed_uniform(key, 0, 0, n, 1) for n in numbers],
        ]
    )
    assert kstest(draws.ravel(), "uniform").pvalue > 0.01
    assert np.abs(np.corrcoef(draws) - np.eye(4)).max() < 0.06


@pytest.mark.parametrize(("since", "now"), [(-1e9, 0), (200, 200), (100, 613.5)])
@pytest.mark.parametrize("patience", [0.001, 0.3, 1.5, 50])
def test_a_departure_comes_when_the_rates_add_up_to_the_patience(since, now, patience):
    week, row = week_of(None), (0, 0, 2)
    minutes = now + np.arange(0.005, 1440 - now, 0.01)
    stay = np.searchsorted(STAY_EDGES_MINUTES, minutes - since) - 1
    hourly = week.rates[row].sum(axis=0)[(minutes // 30).astype(int)] * week.restlessness[row][stay]
    expected = np.append(minutes, 1440)[np.searchsorted(np.cumsum(hourly) * 0.01 / 60, patience)]
    found = departure(
        rules_of(geomob.DailyEPR(), week), row, 1.0 * since, 1.0 * now, 1440.0, patience
    )
    assert found == pytest.approx(expected, abs=0.02)


def test_places_are_drawn_by_mass_and_distance(tuscany, addresses):
    residents, blocks = tuscany["relevance"].to_numpy(float), addresses.blocks
    origins, mass = addresses.spread_by(residents, 200, 0), addresses.mass_of(residents)
    lon, lat = addresses.lon, addresses.lat
    edges, expected = [0, 0.5, 1, 2, 5, 10, 20, 50, 500], 0
    for origin, remoteness in zip(origins, addresses.remoteness(origins), strict=True):
        km = haversine_km(lon[origin], lat[origin], lon, lat)
        pulls = (km**2 + 0.3**2) ** (-(2 + 0.4 * remoteness) / 2) * np.exp(-km / 30) * (km > 0)
        pulls *= mass[len(mass) // 2 :].repeat(blocks.size)
        expected += np.histogram(km, edges, weights=pulls)[0] / pulls.sum() / len(origins)

    origins, pull = origins.repeat(100), pull_of(blocks, mass, Reach(0.3, 2, 30, 0.4))
    drawn = draw_addresses(blocks, pull, stream_key(1, 0), np.arange(len(origins)), origins)
    km = haversine_km(lon[origins], lat[origins], lon[drawn], lat[drawn])
    # Blocks are chosen by their centres, which blurs the nearest rings.
    assert np.histogram(km, edges)[0] / len(km) == pytest.approx(expected, abs=0.04)


def test_a_city_is_less_remote_than_the_mountains(tuscany, addresses):
    zones = tuscany.reset_index().set_index("name").index.get_indexer(["Firenze", "Zeri"])
    city, mountains = addresses.remoteness(addresses.in_zones(zones, np.full(2, 0.5)))
    assert city + 1 < mountains


def test_returns_are_in_proportion_to_earlier_trips():
    def recalled(share):
        memory = new_memory(10)
        forget(memory, 100, 101)
        remember(memory, AT_HOME, 7)
        recall(memory, AT_HOME, 0.5)
        recall(memory, AT_HOME, 0.5)
        remember(memory, AT_HOME, 8)
        return memory.address[recall(memory, AT_HOME, share)]

    assert sorted(map(recalled, np.arange(0.0625, 1, 0.125))) == [7] * 6 + [8] * 2


def test_a_place_spreads_evenly_over_its_own_side_of_the_boundary():
    points = gpd.points_from_xy([11, 11.02, 12], [43, 43, 43])
    places = gpd.GeoDataFrame({"relevance": [5e4, 5e4, 25_000 * np.pi]}, geometry=points, crs=4326)
    land = Territory(gpd.GeoDataFrame(geometry=[shapely.box(10.995, 42, 13, 44)], crs=4326))
    addresses = Addresses(Territory(places), places["relevance"].to_numpy(), land, None)
    first, second, alone = (
        np.unique(addresses.in_zones(np.full(3000, zone), np.arange(3000) / 3000))
        for zone in range(3)
    )
    assert 10.995 < addresses.lon[first].min() < addresses.lon[first].max() < 11.0101
    assert addresses.lon[second].min() > 11.0099
    km = haversine_km(12, 43, addresses.lon[alone], addresses.lat[alone])
    assert km.max() == pytest.approx(10**0.5, rel=0.01)  # at 2,500 people to the km²
    assert chisquare(np.histogram(km**2, 5, (0, 10))[0]).pvalue > 0.01


def test_a_week_survives_being_spelt():
    week = replace(week_of(None), homeward=0.25)
    again = Week.from_dict(week.to_dict())
    assert (again.reaches, again.pace, again.homeward) == (week.reaches, week.pace, 0.25)
    assert np.array_equal(again.rates, week.rates)

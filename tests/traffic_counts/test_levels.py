import geopandas as gpd
import numpy as np
import pytest
from scipy.sparse import csr_array

from geomob.traffic_counts.levels import Response, first_half


@pytest.fixture
def response():
    """Three levels, of which the last touches no site."""
    slopes = np.random.default_rng(0).exponential(8000, (3, 200)) * [[1], [1], [0]]
    return Response(slopes.sum(axis=0), slopes, np.full(3, 0.7))


def test_many_counts_find_the_levels_that_they_see(response):
    counts = np.array([2, 0.6, 5]) @ response.slopes
    factors = response.factors_for(counts, np.ones(200, bool))
    assert factors == pytest.approx([2, 0.6, 1], rel=0.01)


def test_one_count_moves_a_level_only_part_of_the_way():
    response = Response(np.array([2000.0]), np.array([[2000.0]]), np.array([0.25]))
    assert 1.05 < response.factors_for(np.array([4000.0]), np.array([True]))[0] < 1.5


def test_unseen_sites_have_no_say(response):
    seen = np.arange(200) < 100
    counts = np.where(seen, response.vehicles, 1e6)
    assert response.factors_for(counts, seen) == pytest.approx(1)


def test_sites_at_one_place_or_on_one_stretch_share_a_half():
    sites = gpd.GeoDataFrame(geometry=gpd.points_from_xy([0, 0.0002, 1, 2, 3, 4], np.zeros(6)))
    rows = csr_array(np.eye(6)[[0, 1, 2, 2, 4, 5]])
    half = first_half(sites, rows, np.array([1.0, 2, 3, 4, 8, 9]))
    assert half.tolist() == [True, True, False, False, True, False]

import numpy as np
import pytest
from support import assert_frequencies, gravity_row, km, paths, places

import geomob


def layout(name):
    rng = np.random.default_rng(0)
    if name == "near":
        lon, lat = 11 + rng.random((2, 150)) * 0.004
    elif name == "far":
        lon, lat = rng.uniform(-180, 180, 150), np.degrees(np.arcsin(rng.uniform(-1, 1, 150)))
    else:
        centres = rng.uniform([[176], [50]], [[184], [60]], (2, 5)).repeat(30, axis=1)
        lon, lat = centres + rng.normal(size=(2, 150)) * np.repeat([0.01, 0.03, 0.1, 0.3, 1], 30)
        lon = (lon + 180) % 360 - 180
    return places(lon, lat, rng.lognormal(0, 1.5, 150) * (np.arange(150) % 10 != 3))


def explorations(zones, origin, steps, agents=60_000, **parameters):
    model = geomob.DensityEPR(rho=1, gamma=0, **parameters)
    return paths(geomob.simulate(zones, model, agents=agents, steps=steps, starts=origin, seed=1))


@pytest.mark.parametrize("explore", ["any", "unvisited"])
@pytest.mark.parametrize("name", ["near", "far", "clustered"])
@pytest.mark.parametrize(("origin", "exponent"), [(0, 2), (63, 0.7), (149, 3.5)])
def test_explorations_follow_the_gravity_row(name, explore, origin, exponent):
    zones = layout(name)
    first = explorations(zones, origin, 1, explore=explore, exponent=exponent)[:, 1]
    assert_frequencies(first, gravity_row(zones, origin, exponent))


@pytest.mark.parametrize("explore", ["any", "unvisited"])
@pytest.mark.parametrize("name", ["near", "far", "clustered"])
def test_only_unvisited_mode_masks_the_start(name, explore):
    zones = layout(name)
    rows = np.array([gravity_row(zones, origin) for origin in range(len(zones))])
    onward = rows.copy()
    if explore == "unvisited":
        onward[:, 5] = 0
    chances = rows[5] @ (onward / onward.sum(axis=1, keepdims=True))
    assert_frequencies(explorations(zones, 5, 2, explore=explore)[:, 2], chances)


def test_the_row_is_exact_among_all_of_italys_places(italy):
    zones = italy.reset_index(drop=True)
    assert_frequencies(explorations(zones, 700, 1, 400_000)[:, 1], gravity_row(zones, 700))


def test_unvisited_mode_sees_everything_reachable_and_then_returns():
    zones = layout("clustered")
    reachable = np.flatnonzero(zones["relevance"])
    for path in explorations(zones, 0, 200, 5, explore="unvisited"):
        assert sorted(path[: len(reachable)]) == list(reachable) == list(np.unique(path))


@pytest.mark.parametrize("explore", ["any", "unvisited"])
@pytest.mark.parametrize("return_to_current", [True, False])
def test_agents_stay_in_one_location_and_shuttle_between_two(explore, return_to_current):
    options = {"explore": explore, "return_to_current": return_to_current}
    assert not explorations(places([1], [1]), 0, 30, 3, **options).any()
    assert set(explorations(places([1, 2], 1), 0, 30, 3, **options).ravel()) == {0, 1}


def test_gravity_matrix_is_the_papers_formula():
    zones = places([0, 1, 3], 0.5, [1, 2, 4], ids=list("abc"))
    near, middle, far = km(0, 0.5, np.array([1, 2, 3]), 0.5) ** -2.0
    expected = np.array([[0, 2 * near, 4 * far], [0, 0, 8 * middle], [0, 0, 0]])
    matrix = geomob.gravity_matrix(zones)
    np.testing.assert_allclose(matrix, (expected + expected.T) / expected.sum() / 2)
    assert list(matrix.index) == list(matrix.columns) == list("abc")


def test_a_projected_crs_gives_the_distances_of_degrees():
    zones = places([10, 10.5, 11.7, 9], [43, 44, 43.2, 45], [1, 2, 3, 4])
    np.testing.assert_allclose(
        geomob.gravity_matrix(zones.to_crs(3857)), geomob.gravity_matrix(zones)
    )

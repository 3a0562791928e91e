"""Routes from door to door, worked by hand. Cars do 60 km/h, and people walk at 5."""

import pickle

import numpy as np
import pytest
from numba import typeof
from pytest import approx
from scipy.sparse.csgraph import csgraph_from_dense, dijkstra
from support import at_sea, lines, towns

import geomob
from geomob.geo.sphere import unit_vectors
from geomob.modes import BIKE, CAR, PARKING_MINUTES, PASSENGER, TRANSIT, WALK
from geomob.roads import layers, routers
from geomob.roads.layout import Layout
from geomob.roads.routes import Routes
from geomob.routing.matrices import matrix, pairs_within
from geomob.routing.parts import parts_of
from geomob.routing.router import NO_ROUTER, new_search, route
from geomob.territory.territory import Territory

STREET, BYPASS = [(0, 0), (10, 0)], [(0, 0), (0, 5), (10, 5), (10, 0)]
NONE = (np.inf, np.inf)


def are_joined(router, state, mode, a, b):
    parts = parts_of(router)[0][state, mode]
    return parts[a] == parts[b] >= 0


def by_road(roads, **zones):
    zones = towns(**zones or {"A": (0, 0), "B": (10, 0)})
    return geomob.Region(zones, roads=roads).inputs["roads"]


def vectors(*points):
    return unit_vectors(*at_sea(*points).T)


def router_on(roads, *points, **options):
    return by_road(roads).router(vectors(*points), walk_kmh=5, **options)


def trip(router, mode, a=0, b=1, state=0):
    return route(router, new_search(router), state, mode, a, b)


def near(minutes, km):
    return approx((minutes, km), abs=2e-3)


def test_the_way_to_the_street_counts_at_both_ends():
    router = router_on(lines(STREET, speed=60), (1, 0.25), (4, -0.25))
    assert trip(router, WALK) == near(3 + 36 + 3, 3.5)
    assert trip(router, BIKE) == near(1 + 2 * (1.2 + 0.6) + 12, 3.5)
    assert trip(router, CAR) == trip(router, PASSENGER) == near(3 + 2 * (1.6 + 0.1375) + 3, 3.5)
    assert trip(router, TRANSIT) == NONE


def test_a_few_steps_to_the_car_are_walked():
    router = router_on(lines(STREET, speed=60), (1, 0.02), (4, 0))
    assert trip(router, CAR) == near(3 + 0.24 + 3, 3.02)


def test_a_home_by_a_path_that_joins_nothing_joins_the_network():
    roads = lines(STREET, [(1, 0.3), (1.2, 0.3)], highway=["residential", "footway"])
    router = router_on(roads, (1.1, 0.25), (4, 0))
    assert trip(router, WALK) == near(12 * 3.15, 3.15)
    assert trip(router, BIKE) == near(1 + 1.8 + 4 * 2.9, 3.15)


def test_each_mode_has_its_own_door():
    roads = lines(STREET, [(0, 0), (0, 1), (9, 1)], highway=["primary", "footway"], speed=60)
    router = router_on(roads, (4, 1), (0, 0))
    assert trip(router, WALK) == near(60, 5)
    assert trip(router, CAR) == near(3 + 3.75 + 4, 5)


def test_nobody_joins_a_motorway_if_a_street_is_about_as_near():
    motorway = [(0, 0), (0, 0.2), (10, 0.2), (10, 0)]
    roads = lines(STREET, motorway, highway=["primary", "motorway"], speed=60, oneway="no")
    assert trip(router_on(roads, (4, 0.19), (0, 0)), CAR)[1] == approx(4.19, abs=1e-3)


def test_a_door_leaves_only_as_its_street_allows():
    router = router_on(lines(STREET, BYPASS, speed=60, oneway=["yes", "no"]), (1, 0), (4, 0))
    assert trip(router, CAR) == near(3 + 3, 3)
    assert trip(router, CAR, 1, 0) == near(3 + 6 + 20 + 1, 27)
    assert trip(router, WALK, 1, 0) == near(36, 3)
    assert are_joined(router, 0, CAR, 0, 1)


def test_two_doors_on_a_slow_street_may_go_round():
    router = router_on(lines(STREET, BYPASS, speed=[10, 60]), (0.5, 0), (9.5, 0))
    assert trip(router, CAR) == near(3 + 3 + 20 + 3, 21)


def test_a_street_with_a_line_for_each_direction_is_left_both_ways():
    path = [(0, 0), (3, 0), (10, 0)]
    router = router_on(
        lines(path, path[::-1], speed=[60, 30], oneway="yes"), (1, 0), (2, 0), (5, 0)
    )
    assert [trip(router, CAR, *pair) for pair in ((0, 1), (1, 0), (0, 2), (2, 0))] == [
        near(3 + minutes, km) for minutes, km in ((1, 1), (2, 1), (4, 4), (8, 4))
    ]


def test_a_way_there_and_none_back_is_not_joined():
    router = router_on(lines(STREET, speed=60, oneway="yes"), (1, 0), (4, 0))
    assert trip(router, CAR) == near(6, 3) and trip(router, CAR, 1, 0) == NONE
    assert not are_joined(router, 0, CAR, 0, 1)


def test_neighbours_far_from_the_road_go_directly():
    router = router_on(lines(STREET, speed=60), (4, 2), (3, 2))
    assert trip(router, WALK) == near(12 * 1.3, 1.3)
    assert trip(router, CAR) == near(3 + 3.2 * 1.3**0.5 + 0.55 * 1.3, 1.3)
    assert are_joined(router, 0, CAR, 0, 1)
    assert trip(router, WALK, 0, 0) == (0, 0)


def test_nobody_goes_directly_between_doors_that_are_far_apart_by_road():
    banks = lines([(0, 0), (9, 0), (9, 2), (0, 2)], speed=60)
    assert trip(router_on(banks, (1, 0.9), (1, 1.1)), WALK) == near(12 * 19.8, 19.8)


def test_zones_play_no_part():
    roads, points = lines(STREET, BYPASS, speed=60), vectors((1, 0.1), (7, 4))
    one, other = by_road(roads), by_road(roads, A=(2, 0), B=(3, 5), C=(0, 1))
    assert trip(one.router(points), CAR) == near(*trip(other.router(points), CAR))


def test_far_points_are_counted_and_unused_slots_are_not(caplog):
    points = np.vstack([vectors((1, 0), (4, 21)), np.zeros(3)])
    router = by_road(lines(STREET, speed=60)).router(points)
    assert caplog.text.count("1 point of 2 over 20 km from any usable road") == 1
    for lost in (1, 2):
        assert trip(router, WALK, 0, lost) == trip(router, CAR, lost, 0) == NONE
        assert not are_joined(router, 0, CAR, 0, lost)
    with pytest.raises(geomob.InputError, match="Every point is over 20 km"):
        router_on(lines(STREET, speed=60), (4, 21))


def test_a_mode_with_no_network_has_no_layer():
    router = router_on(lines(STREET, highway="motorway", oneway="no"), (1, 0), (4, 0))
    assert router.layer.tolist() == [[-1, -1, 0, 0, -1]]
    router = router_on(lines(STREET, speed=60), (1, 0), (4, 0), modes=[WALK])
    assert router.layer.tolist() == [[0, -1, -1, -1, -1]]
    assert typeof(router) == typeof(NO_ROUTER) == typeof(pickle.loads(pickle.dumps(router)))
    assert trip(NO_ROUTER, CAR) == NONE


def test_nobody_crosses_a_shut_bridge_even_from_a_door_on_it():
    roads = by_road(lines(STREET, BYPASS, speed=60))
    shut = [{CAR: roads.routes.network.road == 0}, {}]
    router = roads.router(vectors((1, 0), (8, 0), (3, 0), (0, 2)), shut=shut, walk_kmh=5)
    assert trip(router, CAR) == trip(router, CAR, state=2) == near(3 + 7, 7)
    assert trip(router, CAR, state=1) == near(3 + 1 + 20 + 2, 23)
    assert trip(router, CAR, 0, 2, state=1) == near(3 + 2, 2)
    assert trip(router, WALK, state=1) == near(84, 7)
    assert are_joined(router, 1, CAR, 0, 1)
    assert len(router.layers) == 4


def test_layers_are_built_once_and_a_worker_needs_no_file(monkeypatch, tmp_path):
    lines(STREET, speed=60).to_file(file := tmp_path / "roads.gpkg")
    roads, points = by_road(file), vectors((1, 0), (4, 0))
    sent = pickle.dumps(roads)
    file.unlink()
    expected = trip(roads.router(points), BIKE)
    assert trip(pickle.loads(sent).router(points), BIKE) == expected
    monkeypatch.setattr(layers, "contract", None)
    assert trip(roads.router(points), BIKE) == expected


@pytest.mark.parametrize("share_shut", [0, 0.2])
def test_the_zones_matrix_is_the_same_by_searches_and_by_labels(monkeypatch, share_shut):
    roads, _ = town(1)
    zones = towns(**{f"z{x}{y}": (x, y) for x in range(5) for y in range(5)})
    routes = Routes(Territory(zones), roads.given)
    shut = np.random.default_rng(2).random(len(routes.network.km)) < share_shut
    searched = routes.matrix(Layout(shut))
    monkeypatch.setattr(routers, "_WORTH_A_LAYER", 0)
    monkeypatch.setattr(routers, "_PASSING_ENTRIES", 100)
    monkeypatch.delattr(routers, "by_searches")
    assert np.array_equal(routes.matrix(Layout(shut), for_doors=True), searched)


def test_the_zones_matrix_and_a_router_share_the_cars_layer(monkeypatch):
    roads, points = town(1)
    roads.minutes(for_doors=True)
    monkeypatch.delattr(layers, "contract")
    assert roads.router(points, [CAR]).layer[0, CAR] == 0


def test_the_record_covers_the_paths():
    def record(end, **tags):
        roads = lines(STREET, [(0, 0), end], highway=["primary", "footway"], **tags)
        return by_road(roads).record["roads_sha256"]

    assert record((0, 1)) == record((0, 1))
    assert len({record((0, 1)), record((0, 2)), record((0, 1), bicycle=[None, "yes"])}) == 3


@pytest.mark.parametrize(
    ("module", "limit"), [(routers, "MOST_POINTS"), (layers, "MOST_JUNCTIONS")]
)
def test_limits(monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(geomob.TooLargeError, match="take at most 1 "):
        router_on(lines(STREET, speed=60), (1, 0), (4, 0))


def town(seed):
    """A grid with gaps and one-way streets, and points in and around it."""
    rng = np.random.default_rng(seed)
    blocks = [[(x, y), (x + 1 - up, y + up)] for x in range(8) for y in range(8) for up in (0, 1)]
    blocks = [block for block in blocks if rng.random() < 0.85]
    tags = {"speed": [30, 60], "oneway": ["no", "no", "yes", "-1"]}
    roads = lines(*blocks, **{name: rng.choice(own, len(blocks)) for name, own in tags.items()})
    return by_road(roads, A=(0, 0), B=(5, 5)), vectors(*rng.uniform(-1, 9, (50, 2)))


def every_trip(router, mode, state=0):
    search, points = new_search(router), range(len(router.vectors))
    return np.array([[route(router, search, state, mode, a, b) for b in points] for a in points]).T


@pytest.mark.parametrize("mode", [WALK, BIKE, CAR])
@pytest.mark.parametrize("most_entries", [200, 10**6])
def test_matrices_hold_what_single_routes_give(monkeypatch, mode, most_entries):
    monkeypatch.setattr(routers, "MOST_ENTRIES", most_entries)
    monkeypatch.setattr("geomob.routing.matrices._BLOCK", 7)
    roads, points = town(1)
    router = roads.router(np.vstack([points, np.zeros(3)]))
    starts, ends = np.arange(50, 10, -1), np.array([3, 3, *range(51)])
    expected = every_trip(router, mode)[:, ends][:, :, starts].swapaxes(1, 2).astype(np.float32)
    assert np.array_equal(matrix(router, mode, starts, ends, 2), expected)
    for most in (float(np.sort(expected[0], axis=None)[300]), 12, np.inf):
        first, column, *found = pairs_within(router, mode, starts, ends, most, 2)
        rows, columns = np.nonzero(np.isfinite(expected[0]) & (expected[0] <= most))
        assert np.array_equal(np.arange(len(starts)).repeat(np.diff(first)), rows)
        assert np.array_equal(column, columns)
        assert np.array_equal(found, expected[:, rows, columns])


@pytest.mark.parametrize("mode", [WALK, BIKE, CAR])
def test_times_between_junctions_are_dijkstras(mode):
    roads, _ = town(3)
    network = roads.routes.network if mode == CAR else roads.routes.paths
    table, ends = np.full((len(network.vectors),) * 2, np.inf), (network.tail, network.head)
    for minutes, way in zip(network.minutes(mode), (ends, ends[::-1]), strict=True):
        np.minimum.at(table, way, minutes)
    expected = dijkstra(csgraph_from_dense(table, null_value=np.inf)) + PARKING_MINUTES[mode]
    router = roads.router(network.vectors, [mode])
    on_it = np.flatnonzero(router.doors[mode]["km"] < 1e-6)
    assert len(on_it) > 40
    found = matrix(router, mode, on_it, on_it)[0]
    assert found == approx(expected[np.ix_(on_it, on_it)], abs=1e-3)


def test_matrices_of_nothing():
    assert matrix(NO_ROUTER, WALK, [], [])[0].shape == (0, 0)
    router = router_on(lines(STREET, speed=60), (1, 0), (4, 0))
    assert pairs_within(router, WALK, [0], [1], 5).first.tolist() == [0, 0]


def test_joined_points_have_routes_both_ways_in_any_state():
    roads, points = town(2)
    shut = np.random.default_rng(2).random(len(roads.routes.network.km)) < 0.2
    router = roads.router(points, [CAR], [{CAR: shut}])
    straight = 6371.0088 * np.linalg.norm(points - points[:, None], axis=2)
    for state in (0, 1):
        minutes, km = every_trip(router, CAR, state)
        parts = parts_of(router)[0][state, CAR]
        joined = (parts == parts[:, None]) & (parts >= 0)
        assert np.isfinite(minutes + minutes.T)[joined].all() and joined.mean() > 0.2
        assert (km >= straight).all()
    assert np.isinf(minutes).any()

"""Small networks whose routes are worked by hand. At 60 km/h, a kilometre takes a minute."""

import numpy as np
import pandas as pd
import pytest
import shapely
from scipy.sparse.csgraph import floyd_warshall
from support import districts, lines, places, polygons, towns

import geomob
from geomob.roads import routers, routes
from geomob.roads.columns import shapes as reading

ENDS = towns(A=(0, 0), B=(10, 0))
DIRECT, DETOUR = [(0, 0), (10, 0)], [(0, 0), (0, 5), (10, 5), (10, 0)]
ACROSS, CROSS = towns(A=(0, 0), B=(5, 5)), ([(0, 0), (5, 0), (10, 0)], [(5, -5), (5, 0), (5, 5)])


def found(zones, roads, column="minutes"):
    times = geomob.travel_times(zones, roads)
    return dict(zip(times["origin"] + times["destination"], times[column].round(2), strict=True))


def test_the_quickest_route_is_not_the_shortest():
    roads = lines(DIRECT, DETOUR, speed=[20, 60])
    assert found(ENDS, roads) == {"AA": 0, "AB": 20, "BA": 20, "BB": 0}
    assert found(ENDS, roads, "km")["AB"] == 20
    assert found(ENDS, lines(DIRECT, DETOUR, speed=[40, 60]), "km")["AB"] == 10


def test_a_projected_layer_gives_the_same_times():
    assert found(ENDS, lines(DIRECT, speed=60).to_crs(32625))["AB"] == 10


@pytest.mark.parametrize(("oneway", "there", "back"), [("yes", 10, 20), ("-1", 20, 10)])
def test_one_way_streets(oneway, there, back):
    times = found(ENDS, lines(DIRECT, DETOUR, speed=60, oneway=[oneway, "no"]))
    assert (times["AB"], times["BA"]) == (there, back)


def test_pairs_with_no_route_are_blank_and_named(caplog):
    times = found(ENDS, lines(DIRECT, speed=60, oneway="yes"))
    assert times["AB"] == 10
    assert np.isnan(times["BA"])
    assert "1 of 2 pairs of zones have no route, such as from 'B' to 'A'" in caplog.text


def test_lines_join_where_they_share_a_point():
    assert found(ACROSS, lines(*CROSS, speed=60))["AB"] == 10


@pytest.mark.parametrize(
    "roads",
    [
        lines(DIRECT, [(5, -5), (5, 5)], speed=60),
        lines(*CROSS, speed=60, bridge=["no", "yes"]),
        lines(*CROSS, speed=60, layer=[0, -1]),
        lines(CROSS[0], CROSS[1][:2], CROSS[1][1:], speed=60, tunnel=["F", "T", "T"]),
    ],
)
def test_a_bridge_does_not_join_the_road_beneath(roads):
    assert np.isnan(found(ACROSS, roads)["AB"])


def test_a_bridge_joins_at_its_ends():
    assert found(ACROSS, lines(CROSS[0], CROSS[1][1:], speed=60, bridge=[0, 1]))["AB"] == 10


@pytest.mark.parametrize(("gap_km", "minutes"), [(0, 10), (0.0005, 10), (0.01, np.nan)])
def test_a_line_that_ends_on_another_joins_it(gap_km, minutes):
    roads = lines(DIRECT, [(5, gap_km), (5, 5)], speed=60)
    assert found(ACROSS, roads)["AB"] == pytest.approx(minutes, nan_ok=True)


def test_zones_join_a_road_between_its_points_and_the_way_there_is_slow():
    zones, roads = towns(A=(2, 0), B=(7, 0.5), C=(7, 0)), lines(DIRECT, speed=60)
    times = found(zones, roads)
    assert (times["AB"], times["AC"], times["BC"]) == (5 + 2, 5, 2)
    assert found(zones, roads, "km")["AB"] == 5.5


def test_a_road_within_a_zone_needs_no_way_to_it():
    zones = districts(A=(0, -1, 4, 5), B=(6, -1, 10, 5))
    assert found(zones, lines(DIRECT, speed=60))["AB"] == 6


def test_a_stray_fragment_is_passed_over():
    roads = lines(DIRECT, [(10, 0.5), (10.1, 0.5)], speed=60)
    assert found(towns(A=(0, 0), B=(10, 0.5)), roads)["AB"] == 10 + 2


def test_an_island_keeps_to_its_own_few_roads():
    roads = lines(DIRECT, [(10, 5), (10.5, 5)], speed=60)
    assert np.isnan(found(towns(A=(0, 0), B=(10, 5)), roads)["AB"])


def test_an_island_with_no_road_joins_its_ferry():
    roads = lines(
        DIRECT, [(10, 0), (10, 8)], **{"class": ["primary", "ferry"]}, duration=[None, "3:00"]
    )
    assert found(towns(A=(0, 0), B=(10, 8)), roads)["AB"] == 190


def test_a_street_is_preferred_to_the_motorway_beside_it():
    street = [(0, 0), (0, 0.25), (10, 0.25)]
    roads = lines(DIRECT, street, highway=["motorway", "residential"], speed=[120, 60])
    assert found(towns(A=(0, 0), B=(5, 0.1)), roads)["AB"] == pytest.approx(5.25 + 0.6)


def test_far_zones_are_named_and_too_far_ones_have_no_route(caplog):
    zones = towns(A=(0, 0), B=(10, 0), C=(10, 3), D=(10, 30))
    times = found(zones, lines(DIRECT, speed=60))
    assert times["AC"] == 10 + 12
    assert np.isnan(times["AD"])
    assert "1 zone over 2 km from any road" in caplog.text
    assert "with no route to any other: 'D'" in caplog.text


def test_the_way_to_a_road_does_not_cross_the_sea():
    piombino, venturina, elba = (10.53, 42.94), (10.6, 43.02), (10.41, 42.84)
    zones = places(*zip(piombino, venturina, elba, strict=True), ids=list("PVE"))
    times = found(zones, polygons(shapely.LineString([piombino, venturina]), speed=[60]))
    assert np.isnan(times["PE"])
    assert times["PV"] == pytest.approx(10.6, abs=0.1)


def test_roads_of_another_place_are_refused():
    with pytest.raises(geomob.InputError, match="do not cover the zones: 2 of 2"):
        geomob.travel_times(towns(A=(500, 0), B=(510, 0)), lines(DIRECT, speed=60))


def test_roads_meet_across_180_degrees():
    halves = [shapely.LineString([(x, -17), (np.copysign(180, x), -17)]) for x in (179.9, -179.9)]
    zones = places([179.9, -179.9], -17, ids=list("AB"))
    assert found(zones, polygons(*halves, speed=[60, 60]))["AB"] == pytest.approx(21.27, abs=0.01)


@pytest.mark.parametrize(
    ("module", "limit", "remedy"),
    [
        (routes, "MOST_ZONES", "geomob tessellate"),
        (routes, "MOST_ZONES_TIMES_NODES", "main roads"),
        (reading, "MOST_POINTS", "osmium"),
    ],
)
def test_limits_name_their_remedy(monkeypatch, module, limit, remedy):
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(geomob.TooLargeError, match=remedy):
        geomob.travel_times(ENDS, lines(DIRECT, speed=60))


def test_a_random_grid_matches_floyd_warshall_by_searches_or_by_labels(monkeypatch):
    rng, spots = np.random.default_rng(0), [(x, y) for x in range(6) for y in range(6)]
    pairs = [(i, j) for i in range(36) for j in (i + 1, i + 6) if j < 36 and (j - i == 6 or j % 6)]
    kmh, minutes = rng.uniform(10, 90, (len(pairs), 2)), np.zeros((36, 36))
    pairs += [pair[::-1] for pair in pairs]
    minutes[tuple(np.transpose(pairs))] = 60 / kmh.T.ravel()
    roads = lines(*([spots[i], spots[j]] for i, j in pairs), speed=kmh.T.ravel(), oneway="yes")
    zones = towns(**{f"z{i}": spot for i, spot in enumerate(spots)})
    alone = geomob.travel_times(zones, roads, workers=1)
    assert alone["minutes"].to_numpy() == pytest.approx(floyd_warshall(minutes).ravel(), abs=1e-3)
    monkeypatch.setattr(routers, "_WORTH_A_LAYER", 0)
    monkeypatch.setattr(routers, "_WORTH_COMPILING", 0)
    pd.testing.assert_frame_equal(
        geomob.travel_times(zones, roads, workers=2), alone, check_exact=True
    )


@pytest.mark.parametrize("ids", [{}, {"osm_id": [1, 2, 3, None]}])
def test_a_link_that_is_drawn_short_is_joined_or_named(ids, caplog):
    def with_link(gap_km):
        kept = [(0, 0), (4, 0)], [(6, 0), (10, 0)], [(4, 0), (4, 8), (6, 8), (6, 0)]
        link = [(4 + gap_km, 0), (6 - gap_km, 0)]
        return lines(*kept, link, highway="primary", name=["W", "E", "Round", "Bridge"], **ids)

    assert found(ENDS, with_link(0.0005))["AB"] == 10
    assert not caplog.text
    assert found(ENDS, with_link(0.002))["AB"] == 26
    assert "Did not join 2 loose ends" in caplog.text
    assert "'Bridge' by 2.0 m at lon -29.96401, lat 0.00000" in caplog.text


def test_a_short_stub_is_no_near_miss(caplog):
    assert found(ENDS, lines(DIRECT, [(5, 0), (5, 0.008)], speed=60))["AB"] == 10
    assert not caplog.text


def test_a_road_with_a_line_for_each_direction_is_joined_to_both():
    spur = [(5, 0.0005), (5, 5)]
    roads = lines(DIRECT, DIRECT[::-1], spur, spur[::-1], speed=60, oneway="yes")
    times = found(towns(A=(2, 0), B=(8, 0), C=(5, 4)), roads)
    assert [times[pair] for pair in ("AB", "BA", "AC", "CA", "BC", "CB")] == [6, 6, 7, 7, 7, 7]


def test_a_bridge_joins_a_road_that_it_ends_on_but_a_road_that_ends_beneath_does_not():
    spur = [(5, 0), (5, 5)]
    assert found(ACROSS, lines(DIRECT, spur, speed=60, bridge=[0, 1]))["AB"] == 10
    assert np.isnan(found(ACROSS, lines(DIRECT, spur, speed=60, bridge=[1, 0]))["AB"])


@pytest.mark.parametrize(
    ("columns", "minutes"),
    [
        ({"F_ELEV": [0, 0, 0, 1], "T_ELEV": [0, 0, 1, 0]}, np.nan),
        ({"F_ELEV": [0, 1, 0, 1], "T_ELEV": [1, 0, 1, 0]}, 10),
        ({"start_node": list("axcy"), "end_node": list("xbyd")}, np.nan),
        ({"start_node": list("axcx"), "end_node": list("xbxd")}, 10),
        ({"start_node": [*"ax", None, None], "end_node": [*"xb", None, None]}, 10),
        ({"start_node": list("aacc"), "end_node": list("bbdd")}, 10),
    ],
)
def test_ends_at_one_spot_join_as_their_nodes_or_levels_say(columns, minutes):
    halves = [half for line in CROSS for half in (line[:2], line[1:])]
    times = found(ACROSS, lines(*halves, speed=60, **columns))
    assert times["AB"] == pytest.approx(minutes, nan_ok=True)

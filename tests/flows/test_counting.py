import pandas as pd
import pytest
import shapely
from support import on_equator, polygons

import geomob

ZONES = polygons(shapely.box(9.9, -1, 10.1, 1), shapely.box(10.1, -1, 10.3, 1)).set_axis(["w", "e"])
VISITS = on_equator([0, 1, 20, 99, 0, 20], [20, 0], hours=[0, 1, 1.5, 3, 4, 25, 0.5, 2])


def table(*rows):
    return pd.DataFrame(rows, columns=["origin", "destination", "flow"])


def test_flows_join_different_zones_and_skip_the_outside():
    assert geomob.count_flows(VISITS, ZONES).to_numpy().tolist() == [["w", "e", 2], ["e", "w", 1]]
    daily = geomob.count_flows(VISITS, ZONES, every="1D")
    assert list(zip(daily["time"].dt.day, daily["origin"], daily["flow"], strict=True)) == [
        (1, "w", 1),
        (1, "e", 1),
        (2, "w", 1),
    ]


def test_occupancy_counts_who_is_there_at_each_instant():
    found = geomob.occupancy(VISITS, ZONES)[:5]
    assert list(zip(found["time"].dt.hour, found["zone"], found["people"], strict=True)) == [
        (0, "w", 1),
        (1, "w", 1),
        (1, "e", 1),
        (2, "e", 1),
        (4, "w", 1),
    ]


def test_every_agent_is_always_somewhere(tuscany):
    visits = geomob.simulate(tuscany, geomob.SpatialEPR(), agents=30, hours=48, seed=1)
    assert list(geomob.occupancy(visits, tuscany).groupby("time")["people"].sum()) == [30] * 48


def test_common_part_ignores_flows_within_a_zone_and_the_type_of_ids():
    observed = table((1, 2, 10), (2, 1, 4), (1, 1, 99), (3, 1, 2))
    assert geomob.common_part(observed, table(("01", "02", 6), ("02", "01", 8))) == pytest.approx(
        2 * 10 / 30
    )

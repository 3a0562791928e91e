"""GMNS networks between two places that are 10 km apart."""

import numpy as np
import pandas as pd
import pytest
from roads_support import takes
from support import at_sea, drivable, lines, saved, towns

import geomob

ROAD = [(0, 0), (10, 0)]
WKT = lines(ROAD).geometry[0].wkt


def links(rows=1, **columns):
    usual = {"link_id": range(rows), "from_node_id": 1, "to_node_id": 2, "free_speed": 60}
    pd.DataFrame(usual | columns).to_csv("link.csv", index=False)
    return "link.csv"


def nodes(*points):
    table = pd.DataFrame(at_sea(*points), range(1, len(points) + 1), ["x_coord", "y_coord"])
    table.to_csv("node.csv", index_label="node_id")


def minutes(file, **options):
    roads = geomob.read_roads(file, **options)
    return geomob.travel_times(towns(A=ROAD[0], B=ROAD[1]), roads)["minutes"][1:3].tolist()


@pytest.mark.parametrize("options", [{}, {"speed": "free_speed"}])
def test_speeds_are_in_the_unit_of_the_config(options, caplog):
    caplog.set_level("INFO", "geomob")
    saved("dataset_name,long_length,speed\nexample,mile,mph\n", "config.csv")
    file = links(directed=0, facility_type="minor_arterial", free_speed=35, geometry=WKT)
    assert minutes(file, **options) == takes(10.65, 10.65)
    assert "'free_speed' is in mph" in caplog.text
    assert minutes(file, speed_unit="km/h") == takes(17.14, 17.14)
    saved("dataset_name,speed\nexample,leagues\n", "config.csv")
    with pytest.raises(geomob.InputError, match="`speed_unit`"):
        geomob.read_roads(file)


def test_shapes_come_from_their_table_and_a_missing_unit_is_said(caplog):
    file = links(geometry_id=7, geometry=None)
    with pytest.raises(geomob.InputError, match=r"geometry\.csv or node\.csv"):
        geomob.read_roads(file)
    saved(f'geometry_id,geometry\n7,"{WKT}"\n', "geometry.csv")
    assert minutes(file) == minutes(".") == takes(10, 10)
    assert "No config.csv gives the unit of 'free_speed', so it is taken as km/h" in caplog.text


def test_the_config_gives_the_crs():
    saved("dataset_name,speed,crs\nexample,kph,32625\n", "config.csv")
    assert minutes(links(geometry=lines(ROAD).to_crs(32625).geometry[0].wkt)) == takes(10, 10)


def test_a_link_with_no_shape_runs_between_its_nodes_for_its_length():
    nodes(*ROAD)
    assert minutes(links(directed=True, length=12_000)) == takes(10, np.nan)
    saved("dataset_name,long_length,speed\nexample,meter,kph\n", "config.csv")
    assert minutes("link.csv") == takes(12, np.nan)


def test_a_shared_shape_is_turned_by_its_flag_or_by_its_nodes():
    pair = {"from_node_id": [1, 2], "to_node_id": [2, 1], "free_speed": [60, 30], "geometry": WKT}
    assert minutes(links(2, directed=1, dir_flag=[1, -1], **pair)) == takes(10, 20)
    frame = lines(ROAD, ROAD, dir_flag=[1, -1], **{k: pair[k] for k in list(pair)[:3]})
    assert minutes(frame) == takes(10, 20)
    with pytest.raises(geomob.InputError, match="far from their nodes"):
        geomob.read_roads(links(2, directed=1, **pair))
    nodes(*ROAD)
    assert minutes("link.csv") == takes(10, 20)


def test_links_join_at_their_nodes_and_nowhere_else():
    apart = lines([(0, 0), (4.99, 0)], [(5.01, 0), (10, 0)]).geometry.to_wkt()
    file = links(2, from_node_id=[1, 2], to_node_id=[2, 3], geometry=apart)
    assert minutes(file) == takes(10, 10)
    stacked = lines([(0, 0), (5, 0)], [(5, 0), (10, 0)]).geometry.to_wkt()
    file = links(2, from_node_id=[1, 3], to_node_id=[2, 4], geometry=stacked)
    assert minutes(file) == takes(np.nan, np.nan)


def test_links_that_do_not_say_whether_they_are_directed_are_asked_about():
    nodes(*ROAD, (20, 0))
    with pytest.raises(geomob.InputError, match="column 'directed'"):
        geomob.read_roads(links(3, from_node_id=[1, 2, 2], to_node_id=[2, 1, 3]))


def test_uses_and_their_groups(caplog):
    saved('use_group,uses\nprivate,"sov, hov2"\nactive,"walk, bike"\n', "use_group.csv")
    uses = ["WALK, BIKE", "active", "walk;auto", "ALL", "private", None, "sledge"]
    roads = drivable(links(7, allowed_uses=uses, geometry=WKT))
    assert roads["link_id"].tolist() == [2, 3, 4, 5, 6]
    assert "'allowed_uses' is 'sledge' (1)" in caplog.text

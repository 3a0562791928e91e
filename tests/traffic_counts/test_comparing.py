import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import geomob

DEGREE = 111_195  # metres, at the equator


def road(start, end, there, back=None, **columns):
    """A straight road between points in metres, which is one-way if nothing comes back."""
    ways = [(start, end, there), (end, start, back)]
    return [
        {"from_node": str(a), "to_node": str(b), "vehicles_per_day": vehicles, "highway": "primary"}
        | {"geometry": shapely.LineString(np.array([a, b]) / DEGREE), **columns}
        for a, b, vehicles in ways
        if vehicles is not None
    ]


def network(*roads):
    return gpd.GeoDataFrame([row for own in roads for row in own], crs=4326)


def sites(*points, **columns):
    lon, lat = np.array(points).T / DEGREE
    return pd.DataFrame({"lon": lon, "lat": lat, "count": 100} | columns)


def modelled(roads, *points, **columns):
    return geomob.compare_traffic(roads, sites(*points, **columns)).sites["modelled"].tolist()


MAIN = road((0, 0), (500, 0), 1, 2, ref="A1") + road((500, 0), (1000, 0), 4, 8, ref="A1")


@pytest.mark.parametrize(
    ("bearing", "vehicles"),
    [(None, 3), (90, 1), (300, 2), (-90, 2), ("E", 1), ("Westbound", 2), ("WB", 2), ("both", 3)],
)
def test_a_bearing_picks_one_direction(bearing, vehicles):
    assert modelled(network(MAIN), (200, 6), bearing=[bearing]) == [vehicles]


def test_a_site_at_a_junction_counts_one_stretch():
    assert modelled(network(MAIN), (500, 0))[0] in (3, 12)


@pytest.mark.parametrize("crs", [4326, 2136])  # The second has another datum.
def test_both_carriageways_are_added_up(crs):
    dual = network(road((0, 0), (900, 0), 1), road((900, 20), (0, 20), 2)).to_crs(crs)
    assert modelled(dual, (400, -5), (300, 10), (200, 24)) == [3, 3, 3]
    assert modelled(dual, (400, -5), bearing=270) == [2]


def test_carriageways_with_no_one_way_tags_share_each_direction():
    dual = network(MAIN, road((0, 20), (1000, 20), 16, 32, ref="A1"))
    assert modelled(dual, (200, 2), (300, 2), bearing=[None, 90]) == [51, 17]


@pytest.mark.parametrize("other", [{"ref": "A2"}, {"highway": "residential"}])
def test_another_road_alongside_is_no_carriageway(other):
    assert modelled(network(MAIN, road((0, 20), (1000, 20), 16, 32, **other)), (200, 2)) == [3]


def test_the_streets_of_an_estate_are_no_dual_road():
    streets = [road((0, y), (300, y), y, y, highway="residential", name="Elm") for y in (1, 21)]
    assert modelled(network(*streets), (100, 3)) == [2]


def test_a_nearer_side_street_is_passed_over_unless_it_is_meant():
    roads = network(MAIN, road((500, 0), (500, 300), 16, 32, highway="residential", name="Elm"))
    assert modelled(roads, (497, 7)) == [3]
    assert modelled(roads, (497, 7), road_name="ELM") == [48]
    assert modelled(roads, (497, 7), road_name="U") == [48]
    assert modelled(roads, (497, 7), road_class="local") == [48]


def test_a_number_tells_crossing_roads_apart():
    roads = network(MAIN, road((200, -300), (200, 300), 16, 32, ref="A2;E5"))
    assert modelled(roads, (201, 30), (230, 1), ref=["A 1", "E5"]) == [3, 48]


@pytest.mark.parametrize("kind", ["primary", "primary_link"])
def test_a_slip_road_is_neither_chosen_nor_added(kind):
    slip = road((500, 0), (1000, -60), 64, 64, highway=kind, ref="A1")
    roads = network(MAIN, slip, road((0, 20), (1000, 20), 16, 32, ref="A1"))
    assert modelled(roads, (600, -8)) == [60]


def test_scores_are_as_worked_by_hand():
    roads = network(road((0, 0), (500, 0), 11_000), road((0, 900), (500, 900), 2_000))
    result = geomob.compare_traffic(roads, sites((9, 0), (9, 900), count=[10_000, 4_000]))
    assert result.sites["geh"].tolist() == pytest.approx([3.086, 11.547], abs=1e-3)
    assert result.rmse_percent == pytest.approx(100 * 2.5e6**0.5 / 7000)
    assert (result.r_squared, result.ratio, result.geh_under_5) == pytest.approx((1, 13 / 14, 0.5))
    assert "%RMSE is 23" in str(result)
    drawn = geomob.figures.traffic_counts(result).collections[0].get_offsets()
    assert drawn.tolist() == [[10_000, 11_000], [4_000, 2_000]]


def test_sites_with_no_road_are_named():
    counts = sites((9, 0), (9, 70), (90, 0), site=["on", "far", "across"], bearing=[90, 90, 0])
    result = geomob.compare_traffic(network(MAIN), counts)
    assert result.unmatched["site"].tolist() == ["far", "across"]
    assert "far at 0.00008, 0.00063" in str(result)


def test_a_file_is_read_as_people_save_it(tmp_path):
    file = tmp_path / "counts.csv"
    file.write_text("Year;Longitude;Latitude;Cars;AADT\n1;0,001;0,0;5;1 200\n2;0,001;0,0;7;1 300\n")
    with pytest.raises(geomob.InputError, match="several counts"):
        geomob.compare_traffic(network(MAIN), file)
    for column, count in ((None, 1300), ("cars", 7)):
        result = geomob.compare_traffic(network(MAIN), file, where="Year = 2", count=column)
        assert result.sites["count"].tolist() == [count]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"count": -1}, "Leave a missing count blank"),
        ({"direction": 1}, "no point of the compass"),
        ({"bearing": 999}, "no bearing in degrees"),
        ({"aadt": 5}, "Choose with `count`"),
        ({"lat": 40.0}, "No site of the counts is within"),
    ],
)
def test_doubtful_counts_are_refused(columns, message):
    with pytest.raises(geomob.InputError, match=message):
        geomob.compare_traffic(network(MAIN), sites((9, 0), **columns))

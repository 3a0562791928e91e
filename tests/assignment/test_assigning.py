"""``assign_traffic`` and its command, on networks that are worked by hand."""

import logging

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import shapely

import geomob
from geomob import resources

COLUMNS = ["from_node", "to_node", "minutes", "capacity", "alpha", "beta", "toll_minutes"]


def links_of(*rows):
    return pd.DataFrame(rows, columns=COLUMNS[: len(rows[0])])


def flows_of(*rows):
    return pd.DataFrame(rows, columns=["origin", "destination", "flow"])


def assign(links, *flows, **options):
    return geomob.assign_traffic(links, flows_of(*flows), 1e-10, **options)


# Two roads, of 10 + v / 100 and 20 + v / 50 minutes.
TWO_ROADS = links_of(("A", "B", 10, 1000, 1, 1), ("A", "B", 20, 1000, 1, 1))
# Narrow links take 1 + v / 100 minutes, wide ones 46, and the last link none.
BRAESS = links_of(
    ("S", "A", 1, 100, 1, 1),
    ("A", "E", 46, 1, 0, 1),
    ("S", "B", 46, 1, 0, 1),
    ("B", "E", 1, 100, 1, 1),
    ("A", "B", 0, 1, 0, 1),
)


def test_braess_new_road_slows_everybody():
    without, with_it = (assign(links, ("S", "E", 4000)) for links in (BRAESS[:4], BRAESS))
    assert without["vehicles"].tolist() == pytest.approx([2000] * 4)
    assert without["congested_minutes"][[0, 1]].sum() == pytest.approx(67)
    assert with_it["vehicles"].tolist() == pytest.approx([4000, 0, 0, 4000, 4000])
    assert with_it["congested_minutes"][[0, 4, 3]].sum() == pytest.approx(82)


def test_braess_with_all_three_routes_in_use():
    # The narrow links fill until they take 46 minutes too.
    loaded = assign(BRAESS, ("S", "E", 6000))
    assert loaded["vehicles"].tolist() == pytest.approx([4500, 1500, 1500, 4500, 3000])


def test_the_usual_curve_is_the_default_and_is_announced(caplog):
    caplog.set_level(logging.INFO, "geomob")
    loaded = assign(links_of((1, 2, 10, 500)), (1, 2, 1000))
    assert loaded["congested_minutes"].tolist() == pytest.approx([10 * (1 + 0.15 * 2**4)])
    assert "alpha = 0.15 and beta = 4" in caplog.text


@pytest.mark.parametrize(("beta", "first", "second"), [(0.5, 900, 100), (2, 300, 100), (4, 300, 0)])
def test_other_powers(beta, first, second):
    # At 100 vehicles the second road takes twice its free minutes, and at 0 just those.
    free = (1 + (first / 100) ** beta) / (2 if second else 1)
    links = links_of((1, 2, 1, 100, 1, beta), (1, 2, free, 100, 1, beta))
    loaded = assign(links, (1, 2, first + second))
    assert loaded["vehicles"].tolist() == pytest.approx([first, second], abs=1e-4)


def test_a_toll_steers_but_is_neither_time_nor_congested():
    # 10 + 2500 / 100 + 15 = 20 + 1500 / 50
    loaded = assign(TWO_ROADS.assign(toll_minutes=[15, None]), ("A", "B", 4000))
    assert loaded["vehicles"].tolist() == pytest.approx([2500, 1500])
    assert loaded["congested_minutes"].tolist() == pytest.approx([35, 50])


@pytest.mark.parametrize(("through_ends", "by_zone"), [(True, 10), (False, 0)])
def test_a_zone_need_be_no_short_cut(through_ends, by_zone):
    links = links_of((1, 2, 9, 1e6), (1, 3, 1, 1e6), (3, 2, 1, 1e6))
    loaded = assign(links, (1, 2, 10), (1, 3, 1), (3, 2, 2), through_ends=through_ends)
    assert loaded["vehicles"].tolist() == [10 - by_zone, 1 + by_zone, 2 + by_zone]


def test_a_zone_with_a_flow_of_nothing_is_barred_too():
    links = links_of((1, 2, 9, 1e6), (1, 3, 1, 1e6), (3, 2, 1, 1e6))
    loaded = assign(links, (1, 2, 10), (1, 3, 0), through_ends=False)
    assert loaded["vehicles"].tolist() == [10, 0, 0]


def test_rings_of_no_minutes_carry_nobody_in_circles():
    ring = links_of(*[(a, b, 0, 1, 1, 1) for a, b in ("SA", "AS", "AA", "BE", "EB")])
    loaded = assign(pd.concat([TWO_ROADS, ring]), ("S", "E", 4000))
    assert loaded["vehicles"].tolist() == pytest.approx([3000, 1000, 4000, 0, 0, 4000, 0])
    assert assign(ring, ("S", "A", 5)).attrs["gap"] == 0


@pytest.mark.parametrize(
    ("minutes", "alpha", "flow"), [(5, 1, 4000), (5, 1, 2), (5, 0, 8), (0, 1, 8)]
)
def test_equal_links_carry_half_each_however_empty(minutes, alpha, flow):
    loaded = assign(links_of(*[(1, 2, minutes, 1000, alpha, 4)] * 2), (1, 2, flow))
    assert loaded["vehicles"].tolist() == [flow / 2] * 2
    assert loaded["congested_minutes"][0] == minutes * (1 + alpha * (flow / 2000) ** 4)


def test_flows_with_no_route_are_counted_and_named(caplog):
    flows = ("A", "B", 100), ("B", "A", 30), ("A", "Z", 7), ("Y", "B", 3), ("A", "A", 50)
    loaded = assign(TWO_ROADS, *flows)
    assert loaded["vehicles"].tolist() == [100, 0]
    assert loaded.attrs == {
        "gap": pytest.approx(0),
        "rounds": 0,
        "vehicles_assigned": 100,
        "vehicles_left_out": 40,
    }
    assert "40 vehicles, in 3 flows with no route: B to A (30), A to Z (7), Y to B" in caplog.text
    assert "on no link: 'Y', 'Z'" in caplog.text


@pytest.mark.parametrize("flow", [("B", "A", 5), (1, 2, 5), ("A", "B", 0), ("A", "A", 5)])
def test_no_traffic_at_all_is_an_error(flow):
    with pytest.raises(geomob.InputError, match="Nothing can be assigned"):
        assign(TWO_ROADS, flow)


def test_a_negative_flow_is_refused():
    with pytest.raises(geomob.InputError, match="'flow' is '-5'"):
        assign(links_of((1, 2, 1, 1)), (1, 2, -5))


def test_stopping_short_warns_with_the_gap_reached(caplog):
    links = links_of(*[(1, 2, minutes, 100) for minutes in (10, 11, 12, 13)])
    loaded = assign(links, (1, 2, 1000), most_rounds=1)
    minutes = loaded["congested_minutes"]
    gap = 1 - 1000 * minutes.min() / (loaded["vehicles"] @ minutes)
    assert (loaded.attrs["gap"], loaded.attrs["rounds"]) == (pytest.approx(gap), 1)
    assert f"Stopped at a gap of {gap:.2g} after 1 round" in caplog.text


@pytest.mark.parametrize(
    ("column", "value"),
    [
        *[("minutes", value) for value in (-1, np.nan, np.inf)],
        *[("capacity", value) for value in (0, -5, np.nan)],
        ("alpha", np.nan),
        ("beta", -1),
        ("toll_minutes", -1),
        ("to_node", None),
    ],
)
def test_a_bad_cell_is_shown(column, value):
    with pytest.raises(geomob.InputError, match=f"'{column}' is .* on row 1"):
        assign(TWO_ROADS.assign(**{column: [1, value]}), ("A", "B", 1))


@pytest.mark.parametrize(
    ("links", "message"),
    [
        (TWO_ROADS.drop(columns="capacity"), "lack 'capacity'"),
        (TWO_ROADS.assign(Minutes=1), "could each be"),
        (TWO_ROADS[:0], "no rows"),
        (TWO_ROADS.assign(beta=900), "more minutes than can be counted"),
        ([], "must be a file"),
    ],
)
def test_bad_tables(links, message):
    with pytest.raises(geomob.InputError, match=message):
        assign(links, ("A", "B", 4000))


@pytest.mark.parametrize(
    "options", [{"gap": 0}, {"gap": np.nan}, {"most_rounds": 0}, {"workers": 0}]
)
def test_bad_options(options):
    with pytest.raises(geomob.InputError, match=next(iter(options))):
        geomob.assign_traffic(TWO_ROADS, flows_of(("A", "B", 1)), **options)


def test_more_than_memory_holds_is_refused(monkeypatch):
    monkeypatch.setattr(resources, "free_memory", lambda: 10_000_000)
    chain = links_of(*[(node, node + 1, 1, 1) for node in range(999)])
    with pytest.raises(geomob.TooLargeError, match="999 origins to 1,000 nodes"):
        assign(chain, *[(node, 999, 1) for node in range(999)])


def test_the_links_keep_their_order_index_and_columns():
    links = TWO_ROADS.assign(name=["High", "Low"])[::-1].set_index(["from_node", "to_node"])
    loaded = assign(links, ("A", "B", 1000), ("A", "B", 3000))
    pd.testing.assert_frame_equal(loaded[list(links)], links)
    assert loaded["vehicles"].tolist() == pytest.approx([1000, 3000])
    assert "vehicles" not in links


def test_ids_match_whatever_their_type():
    links = pa.table({"from_node": ["1", "x"], "to_node": [2.0, 1.0]})
    links = links.append_column("minutes", [[1, 1]]).append_column("capacity", [[9, 9]])
    assert assign(links, (1, 2, 5))["vehicles"].tolist() == [5, 0]


def test_the_command_reads_a_spreadsheets_file_and_a_matrix(command, tmp_path):
    links, flows, out = (tmp_path / f"{name}.csv" for name in ("links", "flows", "out"))
    header = "Name;From node;To node;Minutes;Capacity;Alpha;Beta\n"
    links.write_text(header + "High;A;B;10,0;1000;1;1\nLow;A;B;20,0;1000;1;1\n", "utf-8-sig")
    flows.write_text(",A,B\nA,0,4000\nB,6,0\n")
    done = command(f"assign '{links}' '{flows}' -o '{out}' --gap 1e-8 --no-through-ends")
    assert "Assigned 4,000 vehicles" in done.text
    assert "Left out 6 vehicles" in done.text
    loaded = pd.read_csv(out)
    assert loaded["Name"].tolist() == ["High", "Low"]
    assert loaded["vehicles"].tolist() == pytest.approx([3000, 1000])
    links.write_text(header + "High;A;B;10;1000;1;1\nLow;A;B;20;0;1;1\n")
    assert "'0' on line 3" in command(f"assign '{links}' '{flows}' -o '{out}' --overwrite").text


def test_the_command_keeps_a_layers_lines_as_text(command, tmp_path):
    links, flows, out = (tmp_path / name for name in ("links.gpkg", "flows.csv", "out.csv"))
    line = shapely.LineString([(0, 0), (1, 1)])
    gpd.GeoDataFrame(TWO_ROADS, geometry=[line] * 2, crs=4326).to_file(links, layer="net")
    flows_of(("A", "B", 10)).to_csv(flows, index=False)
    assert command(f"assign '{links}' '{flows}' -o '{out}' --links-layer net").code == 0
    assert pd.read_csv(out).loc[0, ["geometry", "vehicles"]].tolist() == [line.wkt, 10]

"""Every output of hand-made visits with modes."""

import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pyogrio
import pytest
from support import at_sea, districts, lines

import geomob
from geomob.errors import InputError
from geomob.measures import sums
from geomob.modes import MODE_NAMES
from geomob.records.table import MODES

pytestmark = pytest.mark.rough

ZONES = districts(A=(0, 0, 2, 2), B=(2, 0, 4, 2), C=(4, 0, 6, 2))
KM_EAST = {"a": 0.5, "A": 1, "B": 3, "C": 5}  # The first two are both in zone A.
SHARES = [f"{mode}_share" for mode in MODE_NAMES]


def person(user, represents, places, *modes):
    """Somebody who lives at the first place, and goes on to the next one every eight hours."""
    lon, lat = at_sea(*((KM_EAST[place], 1) for place in places)).T
    return pd.DataFrame(
        {
            "user": user,
            "time": pd.date_range("2025-01-06", periods=len(places), freq="8h", tz="UTC"),
            "location": list(places),
            "lon": lon,
            "lat": lat,
            "duration": pd.Timedelta(hours=7),
            "activity": ["home" if place == places[0] else "other" for place in places],
            "represents": float(represents),
            "mode": pd.Categorical([None, *modes], dtype=MODES),
        }
    )


@pytest.fixture
def people():
    return [
        person(0, 10, "ABAaA", "car", "car", "walk", "walk"),
        person(1, 5, "ABA", "transit", "passenger"),
        person(2, 2, "BCB", "bike", None),
    ]


def counts(table):
    modes = table["mode"].astype(object).fillna("?")
    return dict(
        zip(table["origin"] + table["destination"] + " " + modes, table["flow"], strict=True)
    )


def layer(name):
    return pyogrio.read_dataframe("map.gpkg", layer=name)


BY_MODE = {
    "AB car": 10, "AB transit": 5, "BA car": 10, "BA passenger": 5, "BC bike": 2, "CB ?": 2,
}  # fmt: skip


def test_flows_are_counted_by_mode_only_if_asked(people):
    visits = pd.concat(people)
    assert list(geomob.count_flows(visits, ZONES)) == ["origin", "destination", "flow"]
    for source in (visits, iter(people), geomob.trip_table(visits)):
        table = geomob.count_flows(source, ZONES, by_mode=True)
        assert list(table) == ["origin", "destination", "mode", "flow"]
        assert (counts(table), table["mode"].dtype) == (BY_MODE, MODES)


def test_modes_go_with_slices_and_with_trips_within_a_zone(people):
    table = geomob.count_flows(people, ZONES, by_mode=True, every="1D", within_zones=True)
    days = [counts(rows) for _, rows in table.groupby("time")]
    assert days == [BY_MODE, {"AA walk": 20}]


def test_modes_may_be_plain_words_and_a_networks_are_passed_over(people):
    visits = pd.concat(people).astype({"mode": object}).replace({"transit": "Bus"})
    assert counts(geomob.count_flows(visits, ZONES, by_mode=True)) == BY_MODE
    geomob.export("map.gpkg", visits.assign(mode="LTE"), ZONES)
    assert "car" not in layer("flows")


def test_records_with_no_modes_are_refused(people, command):
    bare = people[0].drop(columns="mode")
    for source in (bare, geomob.trip_table(bare), bare.assign(mode="LTE")):
        with pytest.raises(InputError, match="`by_mode` needs a 'mode'"):
            geomob.count_flows(source, ZONES, by_mode=True)
    geomob.export("bare.csv", bare)
    for flags, message in (
        ("", "--by-mode needs a 'mode'"),
        ("--occupancy", "--by-mode does not apply"),
        ("--model gravity", "--by-mode does not apply"),
    ):
        assert message in command(f"flows bare.csv --by-mode -o f.csv {flags}").text
    with pytest.raises(InputError, match="does not apply to d-epr"):
        geomob.simulate_to_files(ZONES, "d-epr", od="od.csv", by_mode=True, agents=2)
    with pytest.raises(InputError, match="splits the trips in `od`"):
        geomob.simulate_to_files(ZONES, "daily", presence="p.csv", by_mode=True)


@pytest.mark.parametrize("lines_drawn", [9, "all"])
@pytest.mark.parametrize("keys_in_memory", [2, 2**22])
def test_a_map_has_each_zones_shares_and_each_flows_parts(
    people, monkeypatch, keys_in_memory, lines_drawn
):
    monkeypatch.setattr(sums, "KEYS_IN_MEMORY", keys_in_memory)
    geomob.export("map.gpkg", people, ZONES, flow_lines=lines_drawn)
    np.testing.assert_allclose(
        layer("zones")[SHARES], [[0.4, 0, 0.4, 0.1, 0.1], [0, 1, 0, 0, 0], [np.nan] * 5]
    )
    flows = layer("flows").set_index(["origin", "destination"]).sort_index()
    assert flows[["trips", *MODE_NAMES]].to_numpy().tolist() == [
        [15, 0, 0, 10, 0, 5], [15, 0, 0, 10, 5, 0], [2, 0, 2, 0, 0, 0], [2, 0, 0, 0, 0, 0],
    ]  # fmt: skip
    assert list(layer("trips")["mode"][:5]) == ["car", "car", "walk", "walk", "transit"]
    assert geomob.read_flows("map.gpkg")["flow"].sum() == 34


def test_only_cars_go_on_the_roads(people):
    roads = lines([(1, 1), (3, 1)], [(3, 1), (5, 1)], speed=50)
    flows = geomob.count_flows(people, ZONES, by_mode=True)
    written = geomob.write_flows("map.gpkg", flows, ZONES, roads=roads)
    assert "road that cars between zones use" in str(written)
    assert layer("roads")["trips"].max() == pytest.approx(20)
    assert layer("flows")["transit"].sum() == 5
    geomob.export("map.gpkg", people, ZONES, roads=roads, overwrite=True)
    assert layer("roads")["vehicles_per_day"].max() > 0
    bare = [own.drop(columns="mode") for own in people]
    geomob.export("map.gpkg", bare, ZONES, roads=roads, overwrite=True)
    assert layer("roads")["trips"].max() == pytest.approx(30)
    assert "car" not in layer("flows") and "car_share" not in layer("zones")


def test_qgis_draws_every_style_of_a_mode(people, qgis_python):
    geomob.export("map.gpkg", people, ZONES)
    script = Path(__file__).parents[1] / "maps" / "modes_in_qgis.py"
    found = json.loads(qgis_python(script, "map.gpkg"))
    assert found.pop("legend") == [*MODE_NAMES, "unknown"]
    kinds = ("share", "flows", "trips")
    assert set(found) == {f"{mode} {kind}" for mode in MODE_NAMES for kind in kinds}
    assert [name for name, is_drawn in found.items() if not is_drawn] == ["walk flows"]


def test_matsims_legs_have_its_modes(people):
    written = geomob.export("plans.xml", people, ZONES, day="2025-01-06", timezone="UTC")
    plans = ElementTree.parse("plans.xml").findall("person/plan")
    assert [[leg.get("mode") for leg in plan.findall("leg")] for plan in plans] == [
        ["car", "car", "walk"], ["pt", "ride"], ["bike", "unknown"],
    ]  # fmt: skip
    assert 'Of the legs, 1 got the mode "unknown"' in str(written)

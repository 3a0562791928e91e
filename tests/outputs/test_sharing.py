import json
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pyogrio
import pytest
import shapely

import geomob
from geomob.notices import NOT_FOR_SHARING

DESCRIBE = Path(__file__).parents[1] / "maps" / "describe_in_qgis.py"
START, NAMES = pd.Timestamp("2024-03-04", tz="UTC"), "ABCDEF"
ZONES = gpd.GeoDataFrame(
    geometry=[shapely.box(x / 10, 0, (x + 1) / 10, 0.1) for x in range(6)],
    index=pd.Index(list(NAMES), name="zone"),
    crs=4326,
)


def records(*routes):
    """Each person visits the zones that their route spells, one an hour."""
    rows = [
        (user, START + pd.Timedelta(hours=hour), zone, NAMES.index(zone) / 10 + 0.05, 0.05)
        for user, route in enumerate(routes)
        for hour, zone in enumerate(route)
    ]
    return pd.DataFrame(rows, columns=["user", "time", "location", "lon", "lat"])


def in_batches(visits):
    return [batch for _, batch in visits.groupby(visits["user"] // 3)]


def layer(file, name):
    table = pyogrio.read_dataframe(file, layer=name, read_geometry=False)
    return table.set_index("zone") if name == "zones" else table


def verdict(written):
    """What the summary says, which the file must say too."""
    if written.path.suffix == ".parquet":
        stored = {key.decode() for key in pq.read_schema(written.path).metadata}
    else:
        stored = pyogrio.read_info(written.path, layer=0)["dataset_metadata"]
    is_fit, is_personal = "Fit to share" in str(written), NOT_FOR_SHARING in written.notes
    assert (is_fit, is_personal) == ("geomob_sharing" in stored, "geomob_warning" in stored)
    return "fit" * is_fit + "personal" * is_personal


CROWD = records(*["AB"] * 5, "CD" * 50, *["EF"] * 4)


def test_one_person_with_many_trips_is_one(caplog):
    caplog.set_level("INFO", "geomob")
    flows = geomob.count_flows(CROWD.assign(represents=10.0), ZONES, min_people=5)
    assert flows.to_numpy().tolist() == [["A", "B", 50]]
    assert flows.attrs["left_out"] == {"rows": 3, "flow": 1030}
    assert "3 of 4 rows, with 1,030 of 1,080 trips" in caplog.text
    assert flows.attrs["fit_to_share"]
    everything = geomob.count_flows(CROWD, ZONES)
    assert (len(everything), everything.attrs["fit_to_share"]) == (4, False)


@pytest.mark.parametrize("every", [None, "3h", "2D"])
def test_flows_equal_a_count_in_pandas(every):
    rng = np.random.default_rng(1)
    visits = records(*("".join(rng.choice(list("AAABBC"), 60)) for _ in range(14)))
    visits["mode"] = rng.choice(["walk", "car"], len(visits), p=[0.15, 0.85])
    trips = visits.assign(origin=visits.groupby("user")["location"].shift()).dropna()
    trips = trips.rename(columns={"location": "destination"}).query("origin != destination")
    stated = trips.drop(columns=["lon", "lat"]).rename(columns={"time": "arrival"})
    keys = ["time"] * bool(every) + ["origin", "destination", "mode"]
    if every:
        trips["time"] = START + (trips["time"] - START).dt.floor(every)
    rows = trips.groupby(keys)["user"].agg(["size", "nunique"])
    least = 5 if every else 10
    kept, gone = (rows["size"][(rows["nunique"] >= least) == own] for own in (True, False))
    assert len(kept) > 1 < len(gone)
    shuffled = stated.sample(frac=1, random_state=1)
    for given in (visits, iter(in_batches(visits)), [shuffled[own::4] for own in range(4)]):
        flows = geomob.count_flows(given, ZONES, every=every, by_mode=True, min_people=least)
        assert flows.set_index(keys)["flow"].to_dict() == kept.to_dict()
        assert flows.attrs["left_out"] == {"rows": len(gone), "flow": gone.sum()}


def test_trips_count_only_people_who_are_known_to_have_made_them():
    trips = pd.DataFrame({"origin": "A", "destination": "B", "user": [*"abcde", None]})
    assert len(geomob.count_flows(trips, min_people=5)) == 1
    assert geomob.count_flows(trips[1:], min_people=5).empty
    assert geomob.count_flows(trips.assign(flow=[0, 1, 1, 1, 1, 1]), min_people=5).empty
    with pytest.raises(geomob.InputError, match="do not say who made them"):
        geomob.count_flows(trips.drop(columns="user"), min_people=5)


@pytest.mark.parametrize("each", [1, 2.5])
def test_occupancy_counts_heads(each):
    visits = records(*["AAB"] * 3, *["ABB"] * 2, "CCC").assign(duration=pd.Timedelta(hours=1))
    visits = visits if each == 1 else visits.assign(represents=each)
    table = geomob.occupancy(in_batches(visits), ZONES, min_people=5)
    assert table.to_numpy().tolist() == [
        [START, "A", 5 * each],
        [START + pd.Timedelta(hours=2), "B", 5 * each],
    ]
    assert table.attrs["left_out"] == {"rows": 5, "people": 8 * each}
    assert verdict(geomob.write_table("present.parquet", table)) == "fit"


def test_only_an_unedited_table_of_five_real_people_is_fit():
    flows, agents = geomob.count_flows(CROWD, ZONES, min_people=5), CROWD.copy()
    agents.attrs = {"model": "epr", "seed": 1}
    tables = [
        ("fit", flows),
        ("personal", flows.assign(who="Ann")),
        ("personal", flows.assign(flow=1)),
        ("personal", geomob.count_flows(CROWD, ZONES, min_people=4)),
        ("", geomob.count_flows(agents, ZONES, min_people=5)),
    ]
    for number, (expected, table) in enumerate(tables):
        assert verdict(geomob.write_table(f"{number}.parquet", table)) == expected
        assert verdict(geomob.write_flows(f"{number}.gpkg", table, ZONES)) == expected


def test_agents_among_real_places_are_no_crowd():
    places = geomob.visited_places(CROWD, min_people=1)
    agents = geomob.simulate(places, "d-epr", agents=50, steps=9, seed=1)
    geomob.export("agents.parquet", agents)
    for visits in (agents, geomob.read_visits("agents.parquet"), geomob.trip_table(agents)):
        assert not geomob.count_flows(visits, ZONES, min_people=5).attrs["fit_to_share"]
    assert verdict(geomob.export("a.gpkg", agents, ZONES, min_people=5)) == "personal"


def test_a_pairs_flow_on_a_map_has_its_rare_modes_too(command):
    visits = records(*["AB"] * 6)
    visits.assign(mode=np.where(visits["user"] < 3, "walk", "car")).to_csv("in.csv", index=False)
    geomob.write_tessellation("z.gpkg", ZONES)
    assert command("flows in.csv --zones z.gpkg --min-people 5 -o out.gpkg").code == 0
    assert layer("out.gpkg", "flows")["flow"].tolist() == [6]


def test_a_map_of_flows_totals_only_what_it_shows():
    visits = records(*["AB"] * 6, "CB")
    visits["mode"] = np.where(visits["user"] == 0, "walk", "car")
    flows = geomob.count_flows(visits, ZONES, by_mode=True, min_people=5)
    geomob.write_flows("flows.gpkg", flows, ZONES)
    assert layer("flows.gpkg", "zones")["inflow"].dropna().to_dict() == {"B": 5}
    line = layer("flows.gpkg", "flows").iloc[0].dropna().to_dict()
    assert line == {"origin": "A", "destination": "B", "flow": 5, "car": 5}
    places = geomob.visited_places(visits, min_people=1)
    assert verdict(geomob.write_flows("places.gpkg", flows, places)) == "personal"


@pytest.mark.parametrize(
    ("routes", "expected"),
    [
        (["AAB"] * 5, {"A": [10, 5, 5, 1], "B": [5, 5, 0, 0]}),
        # B's visits less the flow from A would be one person's trip from C.
        (["AAB"] * 5 + ["CCB"], {"A": [10, 5, 5, 1]}),
        # A's visitors less its homes would be one person.
        (["AAB"] * 5 + ["CCCAA"], {"A": [12, 6, 0, 0], "B": [5, 5, 0, 0]}),
        # One of A's residents is an explorer, and then one has no class.
        (["AAB"] * 5 + ["AAABBF"], {"A": [13, 6, 6, 0]}),
        (["AAB"] * 5 + ["AA"], {"A": [12, 6, 6, 0], "B": [5, 5, 0, 0]}),
    ],
)
def test_no_total_of_a_shared_map_gives_away_a_few(routes, expected):
    written = geomob.export("a.gpkg", in_batches(records(*routes)), ZONES, min_people=5)
    zones = layer("a.gpkg", "zones").dropna(how="all")
    assert list(zones) == ["visits", "visitors", "homes", "returner_share"]
    assert not (zones == 0).any(axis=None)
    assert zones.fillna(0).T.to_dict("list") == expected  # 0 stands for a blank.
    assert set(pyogrio.list_layers("a.gpkg")[:, 0]) == {"zones", "flows", "run", "layer_styles"}
    assert verdict(written) == "fit"


def test_somebody_who_represents_nobody_hides_nobody():
    visits = records(*["AB"] * 5).assign(duration=pd.Timedelta(hours=1))
    visits["represents"] = np.sign(visits["user"])
    assert geomob.occupancy(visits, ZONES, min_people=5).empty
    geomob.export("a.gpkg", visits, ZONES, min_people=5)
    assert layer("a.gpkg", "flows").empty
    assert layer("a.gpkg", "zones").isna().all(axis=None)


def test_five_bikes_may_be_one_rider(command):
    rides = pd.DataFrame({"bike_id": range(5), "from_station": "A", "to_station": "B"})
    rides.to_csv("rides.csv", index=False)
    line = "flows rides.csv -o out.csv --min-people 5 --overwrite"
    assert NOT_FOR_SHARING in command(line).text
    assert "Fit to share" in command(f"{line} --user bike_id").text


def test_what_is_made_from_thin_counts_is_personal_too():
    flows = geomob.count_flows(CROWD, ZONES)
    geomob.write_table("flows.parquet", flows)
    for table in (
        geomob.count_flows(geomob.read_flows("flows.parquet"), ZONES),
        geomob.model_flows(ZONES.assign(relevance=1.0), "radiation", observed=flows).flows,
        geomob.presence(CROWD, ZONES),
        geomob.mobility_network(CROWD, ZONES),
    ):
        assert verdict(geomob.write_table("a.parquet", table, overwrite=True)) == "personal"


def test_zones_that_hold_exact_totals_make_no_map_fit():
    zones = geomob.analyze(CROWD, ZONES).zones
    assert verdict(geomob.export("a.gpkg", CROWD, zones, min_people=5)) == "personal"


def test_residuals_are_scaled_to_the_zones_that_are_shown():
    visits, simulated = records(*["AAB"] * 5, "CDCDCD"), records(*["ABBC"] * 6)
    comparison = geomob.compare(in_batches(visits), {"run": simulated}, ZONES)
    written = geomob.write_comparison("a.gpkg", comparison, min_people=5)
    zones = layer("a.gpkg", "residuals").set_index("zone").dropna(how="all")
    assert list(zones) == ["observed_visits", "run_visits", "run_residual"]
    np.testing.assert_allclose(zones, [[10, 5, np.log2(6 / 11)], [5, 10, np.log2(11 / 6)]])
    assert set(pyogrio.list_layers("a.gpkg")[:, 0]) == {"residuals", "layer_styles"}
    assert "2 zones with 6 of 21 visits" in str(written)
    assert verdict(written) == "fit"
    with pytest.raises(geomob.InputError, match="own places"):
        geomob.write_comparison("b.gpkg", geomob.compare(visits, simulated), min_people=5)


@pytest.mark.parametrize("name", ["analyze", "flows"])
def test_the_commands_map_no_rare_place(command, name):
    geomob.export("in.parquet", records(*["AB"] * 5, "AF"))
    done = command(f"{name} in.parquet -o out.gpkg --min-people 5")
    assert done.code == 0, done.text
    assert "Fit to share" in done.text
    assert sorted(gpd.read_file("out.gpkg", layer="zones").geometry.x.round(2)) == [0.05, 0.15]


@pytest.mark.parametrize(
    "line",
    [
        "analyze in.parquet -o people.csv",
        "analyze in.parquet -o a.gpkg --tracks 3",
        "flows in.parquet -o a.csv --model gravity",
        "compare in.parquet -o a.gpkg",
    ],
)
def test_a_minimum_that_cannot_be_kept_is_refused(command, line):
    geomob.export("in.parquet", CROWD)
    done = command(f"{line} --min-people 5")
    assert done.code
    assert "--min-people" in done.text


def test_qgis_shows_that_a_map_is_fit(qgis_python):
    geomob.export("out.gpkg", CROWD, ZONES, min_people=5)
    layers = json.loads(qgis_python(DESCRIBE, "out.gpkg"))
    assert [own["constraints"][0][:12] for own in layers.values()] == ["Fit to share"] * 2

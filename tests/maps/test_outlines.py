"""A country that is one polygon: its map, its summary and its credits."""

import json
import logging
from pathlib import Path

import geopandas as gpd
import numpy as np
import pyogrio
import pytest
import shapely

import geomob
from geomob.settlement.towns import GEONAMES
from geomob.what_ifs.words import zone_measures

pytestmark = pytest.mark.rough

RUN = {"agents": 400, "hours": 40, "seed": 1}
STAY_HOME = """[[change]]\nkind = "stay_home"\n"""


@pytest.fixture
def land():
    """Florence, Prato and Pistoia."""
    box = shapely.box(10.8, 43.6, 11.5, 44.0)
    return gpd.GeoDataFrame({"name": ["plain"]}, geometry=[box], crs=4326)


def layer(name, file="map.gpkg"):
    return pyogrio.read_dataframe(file, layer=name)


def layers(file="map.gpkg"):
    return list(pyogrio.list_layers(file)[:, 0])


def test_one_polygon_is_totalled_by_cells(land):
    land["relevance"] = 800_000
    geomob.simulate_to_files(land, "daily", output="map.gpkg", **RUN)
    cells, people = layer("zones").set_index("zone"), layer("people")
    homes = people.sjoin(cells[["geometry"]])
    assert (homes["zone"] == homes["home_zone"]).all()
    assert cells["homes"][cells["homes"] > 0].to_dict() == dict(2000 * homes["zone"].value_counts())
    assert cells[["people_night", "people_midday"]].sum().tolist() == pytest.approx([800_000] * 2)
    assert set(layer("flows")["origin"]) <= set(cells.index)
    assert "Florence" in set(cells["town"])
    assert set(layer("visits")["zone"]) == set(layer("outline")["zone"]) == {0}
    assert list(geomob.read_visits("map.gpkg")["time"]) == list(
        geomob.simulate(land, "daily", **RUN)["time"]
    )


def test_commuting_holds_those_who_were_not_seen_at_work(land):
    def workers(hours):
        file = f"{hours}.gpkg"
        geomob.simulate_to_files(land, "daily", output=file, **RUN | {"hours": hours})
        lines = layer("commuting", file).set_index(["origin", "destination"])
        return lines["workers"].sort_index()

    assert len(workers(1)) > 50
    assert workers(1.5).to_dict() == pytest.approx(workers(100).to_dict())


@pytest.mark.parametrize("model", ["daily", "d-epr", "s-epr"])
def test_every_model_names_the_towns_of_an_outline(land, model):
    geomob.simulate_to_files(land, model, output="map.gpkg", **RUN)
    towns = layer("towns").set_index("name")
    assert list(towns.index[:2]) == ["Florence", "Prato"]
    assert towns["apart_km"]["Prato"] == pytest.approx(17, abs=1)
    assert layers()[0] == "towns"
    assert len(layer("zones")) > 1000
    assert layer("run")["credit"][0] == GEONAMES


def test_zones_with_counts_keep_their_map(tuscany):
    geomob.simulate_to_files(tuscany.head(3), "daily", output="map.gpkg", **RUN)
    assert len(layer("zones")) == 3
    assert not {"towns", "outline"} & set(layers())


def test_land_with_no_town_has_cells_and_owes_no_credit():
    sahara = gpd.GeoDataFrame({"relevance": [90]}, geometry=[shapely.box(26, 22.5, 26.3, 23)])
    geomob.simulate_to_files(sahara.set_crs(4326), "daily", output="map.gpkg", **RUN)
    assert "towns" not in layers()
    assert layer("zones")["homes"].sum() == pytest.approx(90)
    assert "credit" not in layer("run")


def test_a_what_if_on_one_polygon_says_where(land):
    Path("s.toml").write_text(STAY_HOME)
    result = geomob.what_if(land, "daily", "s.toml", **RUN)
    visits = geomob.simulate(land, "daily", **RUN)
    homes = visits.groupby("user").first()
    homes = gpd.GeoDataFrame(homes[["represents"]], geometry=shapely.points(homes[["lon", "lat"]]))
    residents = homes.set_crs(4326).sjoin(result.tessellation).groupby("zone")["represents"].sum()
    # Kept at home, everybody is in the cell that they live in.
    at_midday = result.zones["people_midday_scenario"]
    assert at_midday[at_midday > 1e-6].to_dict() == pytest.approx(residents.to_dict())
    assert "Florence (cell " in "".join(zone_measures(result)["People at midday"].index)
    assert " (near Florence)" in "".join(zone_measures(result)["People at midday"].index)
    geomob.write_what_if("map.gpkg", result)
    assert layers()[:4] == ["towns", "flows", "outline", "zones"]


def test_whatever_needs_zones_in_one_polygon_points_to_tessellate(land, command):
    Path("s.toml").write_text(f'{STAY_HOME}zones = ["cell 14"]')
    with pytest.raises(geomob.InputError, match=r"no zone 'cell 14'.* tessellate"):
        geomob.what_if(land, "daily", "s.toml", **RUN)
    land.to_file("land.gpkg")
    done = command("simulate land.gpkg --model daily --agents 5 --hours 9 --od od.csv")
    assert done.code == 0 and "Cut it up with tessellate" in done.text


def test_a_villages_cells_are_100_metres_wide():
    village = gpd.GeoDataFrame({"relevance": [900]}, geometry=[shapely.box(11, 43, 11.02, 43.01)])
    geomob.simulate_to_files(village.set_crs(4326), "daily", output="map.gpkg", **RUN)
    widest = layer("zones").to_crs(3035).area.max()
    assert widest == pytest.approx(0.866 * 100**2, rel=0.01)


def test_a_daily_summary_leads_with_its_people_and_tells_of_the_estimate_once(land, caplog):
    with caplog.at_level(logging.INFO, "geomob"):
        (written,) = geomob.simulate_to_files(land, "daily", output="map.gpkg", **RUN)
    assert (caplog.text + str(written)).count("an estimate") == 1
    count, where, homes, _, medians = written.notes[:5]
    assert count.startswith("There are about")
    assert where.startswith("The largest shares live within 2 km of Florence (")
    assert homes == "Homes follow the towns of GeoNames."
    km = geomob.jump_lengths(geomob.simulate(land, "daily", **RUN))
    assert medians.startswith(f"The median trip is {np.median(km[km > 0]):.1f} km, and the way to")
    assert next(note for note in written.notes if note.startswith("Assumed")).count(";") == 4


def test_a_summary_names_the_users_zones_and_assumes_only_what_was_not_given(tuscany):
    zones = tuscany[tuscany["name"].isin(["Pisa", "Lucca"])].set_index("name")
    zones = zones.assign(relevance=np.where(zones.index == "Pisa", 300, 100), posts=1)
    known = {"jobs": "posts", "spread": "even"}
    (written,) = geomob.simulate_to_files(zones, "daily", od="od.csv", **known, **RUN)
    assert written.notes[:3] == [
        "There are 400 residents.",
        "The largest shares live in Pisa (75%) and Lucca (25%).",
        "Homes are spread evenly within each zone, or around each place.",
    ]
    assert "jobs" not in str(written)


def is_credited(file):
    content = Path(file).read_bytes()
    return b"GeoNames, CC BY 4.0" in content


@pytest.mark.usefixtures("blank_pictures")
def test_whatever_uses_the_picture_credits_geonames(land, command):
    land.to_file("land.gpkg")
    Path("s.toml").write_text(STAY_HOME)
    run, made = "--agents 60 --hours 30 --seed 1", []
    lines = [
        f"simulate land.gpkg --model daily {run} -o map.gpkg --od od.parquet",
        f"simulate land.gpkg --model daily {run} -o visits.parquet --presence presence.parquet",
        f"simulate land.gpkg --model daily {run} -o plans.xml",
        f"simulate land.gpkg --model epr {run} -o epr.parquet",
        f"what-if land.gpkg s.toml {run} -o change.gpkg --report change.html",
        f"what-if land.gpkg s.toml {run} -o change.parquet",
        "analyze visits.parquet -o again.gpkg --report again.html",
        "analyze map.gpkg -o people.parquet --report of_map.html",
    ]
    for suffix in ("gpkg", "parquet", "geojson"):
        lines.append(f"tessellate land.gpkg --size-km 10 -o cells.{suffix}")
        lines.append(f"simulate cells.{suffix} {run} -o on_{suffix}.gpkg")
    lines += [
        "flows visits.parquet --zones cells.gpkg -o flows.gpkg",
        "flows cells.gpkg --model gravity -o gravity.gpkg",
        "flows cells.gpkg --model radiation -o radiation.parquet",
    ]
    for line in lines:
        before = set(Path().glob("*.*"))
        assert command(line).code == 0, line
        made += set(Path().glob("*.*")) - before
    made.append(geomob.export("exported.gpkg", geomob.read_visits("visits.parquet")).path)
    assert [file.name for file in made if not is_credited(file)] == []
    # A CSV file has no place for it, so the command says it.
    for line in (f"simulate land.gpkg {run} -o v.csv", f"what-if land.gpkg s.toml {run} -o w.csv"):
        assert GEONAMES in command(line).text


def test_qgis_draws_the_towns_and_their_names(qgis_python, land):
    geomob.simulate_to_files(land, "daily", output="map.gpkg", **RUN)
    qgis_python("-m", "osgeo_utils.samples.validate_gpkg", "-k", "--warning-as-error", "map.gpkg")
    seen = json.loads(qgis_python(Path(__file__).with_name("describe_in_qgis.py"), "map.gpkg"))
    assert all(own["painted"] and not own["missing_fields"] for own in seen.values())
    assert [name for name, own in seen.items() if own["has_labels"]] == ["towns"]

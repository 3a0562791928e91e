import re

import numpy as np
import pandas as pd
import pyogrio
import pytest
from reports_support import answer_in, data_in, maps_in
from support import at_sea, lines, saved, towns, trips_of

import geomob
from geomob.roads.works.picking import road_names
from geomob.what_ifs.report import what_if_page

pytestmark = pytest.mark.rough


@pytest.fixture(scope="module")
def rush_hour():
    """The straight road between two towns is shut for three hours, which leaves a detour."""
    zones = towns(A=(0, 0), B=(3, 0)).rename({"A": "Z1", "B": "Z2"}).assign(name=["Alba", "Borgo"])
    roads = lines([(0, 0), (3, 0)], [(0, 0), (1.5, 1), (3, 0)], name=["High St", "<Lane>"], kmh=50)
    shut = geomob.Change(
        kind="close_roads",
        where="name = 'High St'",
        start="2025-01-06T07:00",
        end="2025-01-06T10:00",
    )
    scenario = geomob.Scenario([shut])
    return geomob.what_if(zones, "daily", scenario, roads=roads, agents=2000, hours=24, seed=1)


def test_trips_of_some_hours_are_not_scaled_to_a_day(rush_hour):
    trips = round(rush_hour.roads.query("closed")["trips_per_day_baseline"].max() / 8)
    text = " ".join(geomob.headlines(rush_hour))
    assert 10 < trips < 1000 and f"carried {trips} cars in that time" in text
    assert "a day" not in text


def test_the_report_names_the_roads_that_gain_and_lose_and_the_zones(rush_hour):
    page = geomob.write_report("r.html", rush_hour).path.read_text(encoding="utf-8")
    gains, losses = page.split("Roads that gain cars")[1].split("Roads that lose cars")
    assert "<th>&lt;Lane&gt;</th>" in gains and "<th>High St</th>" in losses
    assert "Closed roads are black" in page and "<th>Alba (Z1)</th>" in page


def test_a_closure_that_cuts_a_town_off_opens_with_the_trips_that_are_lost():
    zones = towns(A=(0, 0), B=(15, 0)).assign(jobs=[1, 0])
    roads = lines([(-2, 0), (3, 0)], [(3, 0), (12, 0)], [(12, 0), (17, 0)], name=[*"abc"], kmh=50)
    shut = geomob.Scenario([geomob.Change(kind="close_roads", where="name = 'b'")])
    region = geomob.Region(zones, roads=roads, jobs="jobs")
    result = geomob.what_if(region, "daily", shut, agents=500, hours=24, seed=1)
    answer = answer_in(geomob.write_report("r.html", result).path.read_text(encoding="utf-8"))
    lost = re.match(r"About ([\d,]+) trips a day are no longer made", answer)[1].replace(",", "")
    assert -int(lost) == pytest.approx(result.totals["difference"]["trips_per_day"], rel=0.05)


def test_a_road_goes_by_its_name_or_else_its_number():
    roads = pd.DataFrame({"ref": [7.0, 11.0, None], "NAME": ["High St", " ", None]})
    assert road_names(roads).fillna("?").tolist() == ["High St", "Road 11", "?"]


@pytest.mark.parametrize(("every", "step"), [("1h", "hour"), ("5h", "step"), ("1D", "day")])
def test_a_chart_shows_the_count_in_each_step(every, step):
    zones, run = towns(A=(0, 0), B=(3, 0)), {"agents": 200, "hours": 48, "seed": 1}
    scenario = geomob.Scenario([geomob.Change(kind="stay_home")])
    result = geomob.what_if(zones, "daily", scenario, every=every, **run)
    page = what_if_page(result).html()
    key, caption = re.search(r'data-course="(.+?)".*?<figcaption>(.*?)<', page).groups()

    trips = trips_of(geomob.simulate(zones, "daily", **run))
    steps = result.over_time.index.searchsorted(trips["left"], "right") - 1
    lost = np.bincount(steps, trips["represents"], len(result.over_time))
    assert caption == f"Trips in each {step}."
    assert data_in(page)[key]["difference"] == pytest.approx(-lost)


def test_the_maps_hold_the_differences_of_the_roads_the_zones_and_the_hours(rush_hour):
    roads, zones, hours = maps_in(what_if_page(rush_hour).html())
    vehicles = dict(zip(roads["roads"]["labels"], roads["measures"][0]["values"][0], strict=True))
    lost = rush_hour.roads.query("closed")["trips_per_day_difference"].item() / 8
    assert vehicles["High St"] == pytest.approx(lost, 0.005) and vehicles["<Lane>"] > 0
    assert [own["labels"] for own in roads["built"]] == [["High St is closed"]]

    (changed,) = (own for own in zones["measures"] if own["title"].startswith("Residents whose"))
    residents = rush_hour.zones["residents_changed_difference"]
    assert changed["values"] == [pytest.approx(list(residents), 0.005)]
    by_hour = hours["measures"][0]
    assert [hour for hour, row in enumerate(by_hour["values"]) if None not in row] == [7, 8, 9]
    expected = rush_hour.by_hour.loc[8, "people_difference"]
    assert by_hour["values"][8] == pytest.approx(list(expected), 0.005)
    assert by_hour["hour"] in (7, 8, 9)


def test_the_answer_names_the_roads_that_gain_and_lose(rush_hour):
    answer = answer_in(what_if_page(rush_hour).html())
    assert "falls most on High St" in answer and "rises most on <Lane>" in answer
    assert answer.count(". ") == 2 and "a day" not in answer


def test_the_answer_to_a_lockdown_is_that_all_trips_end():
    scenario = geomob.Scenario([geomob.Change(kind="stay_home")])
    zones, run = towns(A=(0, 0), B=(3, 0)), {"agents": 500, "hours": 24, "seed": 1}
    result = geomob.what_if(zones, "daily", scenario, **run)
    trips = geomob.trip_table(geomob.simulate(zones, "daily", **run))
    movers, driven = 4 * trips["user"].nunique(), 4 * (trips["mode"] == "car").sum()
    answer = answer_in(what_if_page(result).html())
    assert f"people ({movers / 2000:.0%} of the residents) change." in answer
    assert f"{float(f'{driven:.2g}'):,.0f} fewer trips as a car's driver (-100%)" in answer


def test_no_road_is_said_to_lose_more_trips_than_it_had(rush_hour):
    roads = rush_hour.roads
    assert (roads["trips_per_day_baseline"] + roads["trips_per_day_low"]).min() == 0


def test_the_map_and_the_report_credit_openstreetmap(rush_hour):
    nodes = "".join(
        f'<node id="{number}" lon="{lon}" lat="{lat}"/>'
        for number, (lon, lat) in enumerate(at_sea((0, 0), (3, 0)), 1)
    )
    way = '<way id="1"><nd ref="1"/><nd ref="2"/><tag k="highway" v="primary"/></way>'
    roads = saved(f'<?xml version="1.0"?><osm version="0.6">{nodes}{way}</osm>', "roads.osm")
    scenario = geomob.Scenario([geomob.Change(kind="stay_home", share=0.5)])
    zones, credit = towns(A=(0, 0), B=(3, 0)), "© OpenStreetMap contributors"
    result = geomob.what_if(zones, "daily", scenario, roads=roads, agents=99, hours=24, seed=1)
    assert credit in geomob.write_report("r.html", result).path.read_text(encoding="utf-8")
    assert credit in str(geomob.write_what_if("m.gpkg", result))
    assert credit in str(pyogrio.read_info("m.gpkg", layer="roads")["layer_metadata"])
    assert credit not in str(geomob.write_what_if("own.gpkg", rush_hour))


def test_the_trips_by_mode_reach_the_words_the_report_and_the_map(tuscany):
    zones, run = tuscany.iloc[:6], {"agents": 300, "hours": 24, "seed": 1}
    scenario = geomob.load_scenario(saved('[[change]]\nkind = "stay_home"\n', "s.toml"))
    result = geomob.what_if(zones, "daily", scenario, **run)
    trips = geomob.trip_table(geomob.simulate(zones, "daily", **run))
    walks = trips.loc[trips["mode"] == "walk", "represents"].sum()
    futures = ["baseline", "scenario"]
    assert list(result.totals.loc["walk_trips_per_day", futures]) == pytest.approx(
        [walks, 0], abs=1e-6
    )
    km = trips["route_km"] @ trips["represents"]
    assert result.totals.at["km_per_day", "baseline"] == pytest.approx(km, 1e-3)

    text, lost = " ".join(geomob.headlines(result)), f"{float(f'{walks:.3g}'):,.0f}"
    assert f"on foot: down by {lost} (" in text and f"from {lost} to 0." in text
    assert "No timetable was given" in text
    page = geomob.write_report("r.html", result).path.read_text(encoding="utf-8")
    assert f"<td>{lost} ({walks / trips['represents'].sum():.1%})</td>" in page

    geomob.write_what_if("map.gpkg", result)
    by_zone, totals = (pyogrio.read_dataframe("map.gpkg", layer=own) for own in ("zones", "totals"))
    assert by_zone["resident_walk_trips_per_day_baseline"].sum() == pytest.approx(walks)
    assert list(totals["difference"]) == list(result.totals["difference"])

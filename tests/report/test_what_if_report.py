import pandas as pd
import pytest
from support import lines, towns

import geomob
from geomob.travel.closures import road_names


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
    assert 10 < trips < 1000 and f"carried {trips} trips in that time" in text
    assert "a day" not in text


def test_the_report_names_the_roads_that_gain_and_lose_and_the_zones(rush_hour):
    page = geomob.write_report("r.html", rush_hour).path.read_text(encoding="utf-8")
    gains, losses = page.split("Roads that gain trips")[1].split("Roads that lose trips")
    assert "<th>&lt;Lane&gt;</th>" in gains and "<th>High St</th>" in losses
    assert "Closed roads are black" in page and "<th>Alba (Z1)</th>" in page


def test_a_road_goes_by_its_name_or_else_its_number():
    roads = pd.DataFrame({"ref": [7.0, 11.0, None], "NAME": ["High St", " ", None]})
    assert road_names(roads).fillna("?").tolist() == ["High St", "Road 11", "?"]

import gzip
import re
from pathlib import Path
from xml.etree import ElementTree

import matsim
import numpy as np
import pandas as pd
import pytest
from pyproj import Transformer
from support import km, places, squares

import geomob

pytestmark = pytest.mark.rough

TUSCANY = "simulate sample_data/tuscany.shp --relevance population --agents 200 --seed 1"


def diary(*stays, user="ann"):
    """Visits in Tuscany from rows of activity, arrival and leaving, in UTC unless they say."""
    activity, *times = zip(*stays, strict=True)
    arrival, leaving = (pd.to_datetime(own, utc=True, format="ISO8601") for own in times)
    columns = {"user": user, "time": arrival, "duration": leaving - arrival, "activity": activity}
    return pd.DataFrame(columns | {"location": range(len(stays)), "lon": 10.05, "lat": 43.05})


def steps(file):
    """Spell each person's plan with MATSim's own reader."""
    names = ("type", "mode", "start_time", "end_time", "dep_time", "trav_time")
    return {
        person.get("id"): [" ".join(filter(None, map(step.get, names))) for step in plan]
        for person, plan in matsim.plan_reader(file)
    }


def stated_crs(file):
    found = ElementTree.parse(file).find("attributes/attribute[@name='coordinateReferenceSystem']")
    return found.text


def test_matsim_reads_back_a_days_trips(command, tuscany):
    done = command(f"{TUSCANY} --model daily -o plans.xml.gz --day 2025-01-08")
    assert "200 plans for Wednesday 2025-01-08" in done.text
    with gzip.open("plans.xml.gz") as file:
        crs = stated_crs(file)
    assert crs in done.text
    found = matsim.plan_reader_dataframe("plans.xml.gz")
    assert found.persons["id"].tolist() == [str(user) for user in range(200)]
    assert found.persons["represents"].astype(float).sum() == pytest.approx(3_651_152)

    visits = geomob.simulate(tuscany, "daily", agents=200, seed=1)
    leaving = visits["time"] + visits["duration"] - pd.Timestamp("2025-01-08", tz="Europe/Rome")
    rows = np.flatnonzero(leaving.dt.days == 0)
    assert pd.to_timedelta(found.legs["dep_time"]).tolist() == leaving[rows].dt.floor("s").tolist()
    reached = found.activities[found.activities["plan_id"].duplicated()]
    assert reached["type"].tolist() == visits["activity"][rows + 1].tolist()
    modes = visits["mode"][rows + 1].astype(str).replace({"passenger": "ride", "transit": "pt"})
    assert found.legs["mode"].tolist() == modes.tolist()
    has_car = found.persons["carAvail"].map({"always": True, "never": False})
    assert 0 < has_car.mean() < 1 and has_car[visits["user"][visits["mode"] == "car"]].all()
    x, y = reached[["x", "y"]].to_numpy(float).T
    lon, lat = Transformer.from_crs(crs, 4326, always_xy=True).transform(x, y)
    np.testing.assert_allclose(np.c_[lon, lat], visits.loc[rows + 1, ["lon", "lat"]], atol=1e-6)

    geomob.export("same.xml", visits, tuscany, day="2025-01-08")
    simulated = gzip.decompress(Path("plans.xml.gz").read_bytes())
    of_cars = rb'<attribute name="carAvail" class="java.lang.String">(always|never)</attribute>'
    assert Path("same.xml").read_bytes() == re.sub(of_cars, b"", simulated)


def test_a_trip_belongs_to_the_day_on_which_it_begins():
    visits = diary(
        ("home", "2025-01-06 00:00+01", "2025-01-06 08:00+01"),
        ("work", "2025-01-06 08:30+01", "2025-01-06 23:50+01"),
        ("home", "2025-01-07 00:20+01", "2025-01-09 00:00+01"),
        user='<"Ann" & 007>',
    )
    days = []
    for day in (None, "2025-01-07", "2025-01-08"):
        geomob.export("plans.xml", visits, day=day, overwrite=True)
        days.append(steps("plans.xml")['<"Ann" & 007>'])
    assert days[0] == [
        "home 08:00:00",
        "unknown 08:00:00 00:30:00",
        "work 08:30:00 23:50:00",
        "unknown 23:50:00 00:30:00",
        "home 24:20:00",
    ]
    assert days[1:] == [["home 00:20:00"], ["home"]]


def test_times_never_run_backwards_when_the_clock_does():
    visits = diary(
        ("other", "2025-10-25 20:00+02", "2025-10-26 02:50+02"),
        ("home", "2025-10-26 02:10+01", "2025-10-26 09:00+01"),
        ("work", "2025-10-26 09:15+01", "2025-10-26 12:00+01"),
    )
    written = geomob.export("plans.xml", visits, day="2025-10-26")
    assert steps("plans.xml")["ann"] == [
        "other 02:50:00",
        "unknown 02:50:00 00:00:00",
        "home 02:50:00 09:00:00",
        "unknown 09:00:00 00:15:00",
        "work 09:15:00",
    ]
    assert "not all of that day" in str(written)


def test_the_default_is_the_first_whole_weekday():
    run = {"agents": 5, "start_time": "2025-01-10T06:00", "timezone": "Asia/Tokyo"}
    written = geomob.simulate_to_files(squares(), "daily", output="plans.xml", **run)
    assert "Monday 2025-01-13" in str(written[0]) and "Asia/Tokyo" in str(written[0])


@pytest.mark.parametrize(
    ("zones", "code"),
    [
        (squares().to_crs(3003), 3003),
        (squares(), 32632),
        (squares().to_crs(3857), 32632),
        (places([-74.0, -73.9], 40.7).to_crs(2263), 32618),  # in feet
        (places([179.0, -179.9], -17), 32760),
    ],
)
def test_places_are_in_true_metres(zones, code):
    written = geomob.simulate_to_files(zones, "daily", output="plans.xml", agents=5, hours=24)
    assert stated_crs("plans.xml") == f"EPSG:{code}"
    assert f"EPSG:{code}" in str(written[0])


@pytest.mark.parametrize("crs", [4326, 32614])
def test_a_territory_wider_than_a_utm_zone_keeps_its_distances(crs):
    lon, lat = np.array([-122.4, -122.3, -74.0, -73.9]), np.array([37.7, 37.8, 40.7, 40.8])
    geomob.simulate_to_files(places(lon, lat).to_crs(crs), "daily", output="plans.xml", agents=5)
    x, y = Transformer.from_crs(4326, stated_crs("plans.xml"), always_xy=True).transform(lon, lat)
    true_km = km(lon[:-1], lat[:-1], lon[1:], lat[1:])
    np.testing.assert_allclose(np.hypot(np.diff(x), np.diff(y)) / 1000, true_km, rtol=0.05)


def test_a_territory_too_wide_for_any_plane_is_refused():
    with pytest.raises(geomob.InputError, match="too wide for MATSim"):
        geomob.simulate_to_files(places([-70, 0, 70], 10), "daily", output="plans.xml", agents=5)


def test_the_summary_says_what_matsim_needs():
    visits = diary(
        ("home", "2025-01-06", "2025-01-06 08:00"), ("gym", "2025-01-06 09:00", "2025-01-08")
    )
    summary = str(geomob.export("plans.xml", visits, day="2025-01-06"))
    assert "global.coordinateSystem" in summary and "activityParams 'gym', 'home'." in summary


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-o p.xml", "Simulate with the --model daily"),
        ("--model daily -o p.xml --day 2025-01-13", "lacks some of 2025-01-13"),
        ("--model daily -o p.xml --day Tuesday", "--day must be a date"),
        ("--model daily -o p.xml --hours 23", "no whole weekday"),
        ("--model daily -o p.csv --day 2025-01-07", "--day applies only to MATSim"),
        ("--model daily -o p.csv.gz", "must end in"),
    ],
)
def test_refusals_write_nothing(command, workspace, flags, message):
    done = command(f"{TUSCANY} {flags}")
    assert done.code and message in done.text
    assert [file.name for file in workspace.iterdir()] == ["sample_data"]


def test_export_refuses_visits_without_activities_or_on_other_days(visits):
    with pytest.raises(geomob.InputError, match="need an 'activity'"):
        geomob.export("plans.xml", visits)
    with pytest.raises(geomob.InputError, match="none is on 2030-01-01"):
        geomob.export("plans.xml", diary(("home", "2025-01-06", "2025-01-08")), day="2030-01-01")
    assert not Path("plans.xml").exists()

from pathlib import Path

import numpy as np
import pandas as pd
import pyogrio
import pytest
from reports_support import answer_in, maps_in, statuses_in
from support import lines, outline, towns

import geomob
from geomob.outputs import source
from geomob.simulation import simulation
from geomob.traffic.driving import Driving

pytestmark = pytest.mark.rough

ZONES = towns(Alba=(0, 0), Borgo=(3, 0), Colle=(0, 4)).assign(jobs=[1, 20, 1])
RUN = {"agents": 600, "hours": 48, "seed": 1, "jobs": "jobs"}


def report_of(zones, model, **options):
    geomob.simulate_to_files(zones, model, report="r.html", overwrite=True, **options)
    return Path("r.html").read_text("utf-8")


def values_of(one_map, title):
    (values,) = (own["values"] for own in one_map["measures"] if own["title"] == title)
    return np.array(values, float)


def test_the_maps_and_the_answer_are_plain_counts_of_the_visits():
    page, visits = report_of(ZONES, "daily", **RUN), geomob.simulate(ZONES, "daily", **RUN)
    homes, hours, modes = maps_in(page)
    assert values_of(homes, "Residents").tolist() == [[1000] * 3]

    start, present = visits["time"].min(), np.zeros((24, 3))
    for hour in range(48):
        now = visits[visits["time"] <= start + pd.Timedelta(hours=hour)].groupby("user").tail(1)
        present[hour % 24] += 5 / 2 * now["zone"].value_counts()[ZONES.index].to_numpy()
    assert values_of(hours, "People present") == pytest.approx(present, 0.005)

    trips = geomob.trip_table(visits)
    home = trips["user"].map(visits.groupby("user")["zone"].first())
    walked = 100 * (trips["mode"] == "walk").groupby(home).mean()[ZONES.index]
    assert values_of(modes, "Trips on foot, in %")[0] == pytest.approx(walked.to_numpy(), 0.005)
    answer, gain = answer_in(page), float(f"{present[12, 1] - 1000:.2g}")
    assert (
        f"3,000 people live here. In the model each makes {len(trips) / 1200:.1f} trips" in answer
    )
    assert f"in Borgo, which at midday holds about {gain:,.0f} more" in answer
    assert statuses_in(page).items() >= {"Jobs": "given", "Cars": "assumed"}.items()


def test_batches_change_nothing_and_a_notebook_has_the_same_maps(monkeypatch):
    whole = maps_in(report_of(ZONES, "daily", **RUN))
    monkeypatch.setattr(simulation, "VISITS_PER_BATCH", 700)
    monkeypatch.setattr(source, "VISITS_PER_PART", 2000)
    assert maps_in(report_of(ZONES, "daily", output="v.parquet", **RUN)) == whole
    batches = geomob.simulate_batches(ZONES, "daily", **RUN)
    assert maps_in(geomob.explore(batches, ZONES).html()) == whole
    assert maps_in(geomob.explore(geomob.read_visits("v.parquet"), ZONES).html()) == whole


def test_a_map_and_a_report_share_one_equilibrium(monkeypatch):
    roads = lines([(0, 0), (3, 0)], [(0, 0), (0, 4)], name=["High St", "Lane"], kmh=50)
    region, calls, loaded = geomob.Region(ZONES, roads=roads), [], Driving.loaded
    geomob.simulate(region, "daily", **RUN)  # The residents' own congestion is known by then.
    monkeypatch.setattr(Driving, "loaded", lambda *own: calls.append(1) or loaded(*own))
    geomob.simulate_to_files(region, "daily", output="alone.gpkg", **RUN)
    alone = len(calls)
    page = report_of(region, "daily", output="m.gpkg", **RUN)
    assert len(calls) == 2 * alone

    traffic = maps_in(page)[-1]
    drawn = dict(
        zip(traffic["roads"]["labels"], *values_of(traffic, "Vehicles a day"), strict=True)
    )
    vehicles = pyogrio.read_dataframe("m.gpkg", layer="roads").groupby("name")["vehicles_per_day"]
    assert drawn == pytest.approx(vehicles.sum().to_dict(), 0.005)
    assert "The busiest road, High St," in answer_in(page)


@pytest.mark.parametrize("length", [{"hours": 100}, {"steps": 30}])
def test_a_model_of_the_papers_has_everybody_somewhere_at_each_hour(length):
    page = report_of(ZONES, "d-epr", agents=90, seed=1, **length)
    homes, hours = maps_in(page)
    assert values_of(homes, "Residents").sum() == 90
    assert values_of(hours, "People present").sum(axis=1) == pytest.approx(np.full(24, 90), 0.01)
    assert "knows no day or night" in page and "Cars" not in statuses_in(page)


def test_an_outline_is_drawn_in_cells_and_its_people_are_called_an_estimate():
    page = report_of(outline(133.5, -24, 134.3, -23.4), "daily", agents=200, hours=3, seed=1)
    homes, hours, *_ = maps_in(page)
    assert (
        len(homes["ground"]["labels"]) > 100 and "Alice Springs" in homes["ground"]["names"]["text"]
    )
    assert statuses_in(page)["Population"] == "estimated"
    assert hours["measures"][0]["hour"] == 2  # The run has no midday.


def test_real_people_and_their_places_are_refused(visits, tuscany):
    places, records = ZONES.copy(), visits.copy()
    places.attrs["is_real"], records.attrs = True, {}
    with pytest.raises(geomob.InputError, match="Use public zones"):
        report_of(places, "d-epr", agents=9, steps=9)
    assert not Path("r.html").exists()
    with pytest.raises(geomob.InputError, match="would show real people"):
        geomob.explore(records, tuscany)
    with pytest.raises(geomob.InputError, match="Give the zones"):
        geomob.explore(visits)
    with pytest.raises(geomob.InputError, match="Nobody lives in these zones"):
        geomob.explore(visits, outline(0, 0, 1, 1, relevance=1.0))


def test_a_report_is_html(command):
    done = command("simulate sample_data/tuscany.shp --relevance population --report r.pdf")
    assert done.code and "'.html'" in done.text

import json

import pandas as pd
import pyogrio
import pytest

import geomob
from geomob.errors import InputError

pytestmark = pytest.mark.rough

RUN = "simulate sample_data/tuscany.shp --relevance population --id name --agents 300 --hours 48"
DAILY = f"{RUN} --model daily --seed 1"


def test_shares_reach_the_record_and_a_saved_model_repeats_the_run(command):
    flags = '--cars-per-person 0.6 --mode-shares "Transit = 10%, car=0.4"'
    assert command(f"{DAILY} {flags} -o map.gpkg -o typed.csv").code == 0
    parameters = json.loads(pyogrio.read_dataframe("map.gpkg", layer="run")["parameters"][0])
    model = geomob.DailyEPR(cars_per_person=0.6, mode_shares={"car": 0.4, "transit": 0.1})
    assert parameters == model.parameters()
    assert list(parameters["mode_shares"]) == ["car", "transit"]

    assert {geomob.load_model(model.save("model.json").path)} == {model}
    assert command(f"{RUN} --model model.json --seed 1 -o saved.csv").code == 0
    pd.testing.assert_frame_equal(pd.read_csv("saved.csv"), pd.read_csv("typed.csv"))


@pytest.mark.parametrize(
    ("shares", "message"),
    [
        ("car", "like car=0.4,transit=0.2"),
        ("car=0,4", "like car=0.4,transit=0.2"),
        ("car=40", "between 0 and 1, not 40"),
        ("bus=0.2", "has no 'bus'. It takes 'walk'"),
        ("car=0.2,car=0.3", "names 'car' twice"),
        ("car=0.7,walk=0.6", "add up to 1.3"),
        ("walk=0.1,bike=0.1,car=0.1,passenger=0.1,transit=0.1", "add up to 0.5"),
    ],
)
def test_shares_that_cannot_be_meant_are_refused(command, shares, message):
    done = command(f"{DAILY} --mode-shares {shares} -o v.csv")
    assert done.code and "--mode-shares" in done.text and message in done.text


def test_shares_are_a_dict_and_only_the_daily_models(command):
    with pytest.raises(InputError, match="must be a dict"):
        geomob.DailyEPR(mode_shares="car=0.4")
    assert "--mode-shares does not apply" in command(f"{RUN} --mode-shares car=0.4 -o v.csv").text


def test_the_summary_and_the_counts_agree_with_the_visits(command, tuscany):
    done = command(f"{DAILY} --od od.csv --by-mode --every 1D -o visits.parquet")
    visits = geomob.read_visits("visits.parquet")
    trips = geomob.trip_table(visits)
    driven = trips[trips["mode"] == "car"]
    minutes = (driven["arrival"] - driven["departure"]).median() / pd.Timedelta(minutes=1)
    assert (
        f"{len(driven) / len(trips):.0%} as a car's driver: {driven['route_km'].median():.1f} km "
        f"in {minutes:.0f} min"
    ) in done.text
    assert "of the people have a car" in done.text and "No timetable was given" in done.text

    zones = tuscany.set_index("name")
    counted = geomob.count_flows(visits, zones, every="1D", timezone="Europe/Rome", by_mode=True)
    od = pd.read_csv("od.csv")
    assert list(od) == ["time", "origin", "destination", "mode", "flow"]
    assert list(od["mode"]) == list(counted["mode"])
    assert list(od["flow"]) == pytest.approx(list(counted["flow"]))

    by_mode = counted.groupby("mode", observed=True)["flow"].sum()
    for source in ("visits.parquet", "od.csv"):
        flows = f"flows {source} --zones sample_data/tuscany.shp --id name --overwrite"
        assert command(f"{flows} --by-mode -o flows.csv").code == 0
        found = pd.read_csv("flows.csv").groupby("mode")["flow"].sum()
        assert found.to_dict() == pytest.approx(by_mode.to_dict())
        assert command(f"{flows} -o flows.gpkg").code == 0
        lines = pyogrio.read_dataframe("flows.gpkg", layer="flows")
        assert lines["car"].sum() == pytest.approx(by_mode["car"])

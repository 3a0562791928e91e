import pandas as pd
import pytest

import geomob

pytestmark = pytest.mark.rough

TRIPS = "sample_data/simulated_trips.csv.gz"
SURVEY = f"{TRIPS} --people sample_data/simulated_people.csv.gz"
ZONES = "--zones sample_data/tuscany.shp --relevance population"


def test_a_fitted_model_is_saved_and_scored(command, survey, workspace):
    assert command(f"fit {SURVEY} {ZONES} -o town.json").code == 0
    assert isinstance(geomob.load_model("town.json"), geomob.DailyEPR)
    models = "--model town.json --model daily --agents 2000"
    assert command(f"compare {SURVEY} {ZONES} {models} -o s.csv --report r.html").code == 0
    scores = pd.read_csv("s.csv", index_col="measure")
    assert scores.at["trips_per_day", "observed"] == pytest.approx(len(survey.trips) / 2000)
    assert scores.at["home_error_points", "town"] < scores.at["home_error_points", "daily"]
    assert (workspace / "r.html").read_text().count("<img") == 10


def test_a_survey_is_compared_with_the_daily_model_by_default(command):
    header = command(f"compare {SURVEY} --agents 100").text.splitlines()[0]
    assert header.split() == ["observed", "floor", "daily"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"fit {TRIPS}", "as --people"),
        (f"fit {TRIPS} --model daily", "as --people"),
        (f"compare {TRIPS} {ZONES} --id name", "as --people"),
        (f"fit {SURVEY} --stop-minutes 5", "--stop-minutes applies"),
        (f"fit {SURVEY} --explore any", "--explore does not apply"),
        (f"compare {SURVEY} --timezone UTC", "--timezone applies"),
        (f"compare {SURVEY} --user person", "give --columns person=COLUMN"),
        (f"compare {TRIPS} --clock hhmm", "Give its --people too"),
        (f"compare {SURVEY} --drop-duplicates", "--drop-duplicates applies"),
        (f"compare {SURVEY} --simulated {TRIPS}", "Leave out --simulated"),
        (f"compare {SURVEY} -o map.gpkg", ".csv"),
        ("fit sample_data/simulated_calls.csv.gz --model daily", "with its --people"),
    ],
)
def test_mistakes_name_the_flag(command, line, message):
    done = command(line)
    assert done.code == 1 and message in done.text

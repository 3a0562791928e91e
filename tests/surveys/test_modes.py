import numpy as np
import pandas as pd
import pytest

import geomob
from geomob.records.table import MODES

CODES = "walk=1,bike=2,car=3+7,passenger=4,transit=5"


def read(modes, people=None, name="mode", more=None, **options):
    count = len(modes)
    trips = {"person": range(count), "depart": "9:00", "minutes": 10, "to_activity": "home"}
    return geomob.read_survey(
        pd.DataFrame(trips | {name: modes} | (more or {})),
        pd.DataFrame({"person": range(count)} | (people or {})),
        **options,
    )


def modes_of(survey):
    assert survey.trips["mode"].dtype == MODES
    return survey.trips["mode"].astype(object).fillna("").tolist()


def test_usual_words_in_any_case(caplog):
    caplog.set_level("INFO")
    words = ["WALKING", "Vélo", "Car (driver)", "motorcycle", "Taxi", "school_bus", "Other", None]
    found = modes_of(read(words, name="Main Mode"))
    assert found == ["walk", "bike", "car", "car", "passenger", "transit", "", ""]
    assert "some other mode in 1 of the trips" in caplog.text


def test_a_survey_with_no_modes_has_the_column():
    survey = read([1, 2], name="party")
    assert modes_of(survey) == ["", ""] and "route_km" not in survey.trips


def test_the_route_is_kept_in_km():
    survey = read(["car"], more={"route_km": 2500}, length_unit="m")
    assert survey.trips["route_km"].tolist() == [2.5]


def test_codes_say_which_mode_is_which():
    survey = read(
        [1, 2, 3, 7, 4, 5, 9, -9],
        name="how",
        columns="mode=how",
        codes=CODES,
        missing="all=negative",
    )
    assert modes_of(survey) == ["walk", "bike", "car", "car", "passenger", "transit", "", ""]


@pytest.mark.parametrize(
    ("modes", "remedy"),
    [
        ([1, 2, 3], "walk=CODE,bike=CODE"),
        ([1, 2, -9], "all=negative"),
        (["walk", "Bus (private)"], '"transit=bus (private)"'),
        (["bus", "kävely", "pyörä"], "walk=CODE"),
    ],
)
def test_doubtful_modes_are_left_unknown_unless_asked_for(modes, remedy, caplog):
    assert set(modes_of(read(modes))) == {""}
    assert "Left the modes unknown" in caplog.text and remedy in caplog.text
    with pytest.raises(geomob.InputError) as refusal:
        read(modes, columns="mode=mode")
    assert remedy in str(refusal.value)


def test_a_label_may_be_some_other_mode():
    assert modes_of(read(["walk", "Cable car"], codes="other_mode=cable car")) == ["walk", ""]


def test_codes_must_account_for_each_mode():
    with pytest.raises(geomob.InputError, match="bike=CODE,passenger=CODE,transit=CODE"):
        read([1, 2, 3], codes="walk=1,car=3")
    none = "bike=none,passenger=none,transit=none"
    assert modes_of(read([1, 2, 3], codes=f"walk=1,car=3,{none}")) == ["walk", "", "car"]
    with pytest.raises(geomob.InputError, match="mode=COLUMN"):
        read([1], name="how", codes=CODES)


def test_another_column_may_say_who_drove():
    options = {"columns": "driver=drove", "codes": "yes=1,no=2"}
    survey = read(["car", "car", "bus"], more={"drove": [1, 2, 2]}, **options)
    assert modes_of(survey) == ["car", "passenger", "transit"]


def test_a_households_cars_are_shared_among_its_members():
    people = read(["car"] * 3, {"HHVEHCNT": [1, 0, np.nan], "HHSIZE": [4, 1, 2]}).people
    assert people["cars_per_person"].fillna(-1).tolist() == [0.25, 0, -1] and "HHSIZE" in people
    assert read(["car"], {"Cars per person": ["0,5"]}).people["cars_per_person"].tolist() == [0.5]


@pytest.mark.parametrize("code", [-7, 99])
def test_a_code_is_not_a_number_of_cars(code, caplog):
    people = {"household_cars": [1, code], "household_size": 2}
    assert "cars_per_person" not in read(["car"] * 2, people).people
    assert "Left the cars unknown" in caplog.text
    survey = read(["car"] * 2, people, missing={"household_cars": code})
    assert survey.people["cars_per_person"].fillna(-1).tolist() == [0.5, -1]

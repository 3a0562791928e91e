from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import geomob
from geomob.calibration.days.scores import day_profile
from geomob.calibration.days.zones import with_residents
from geomob.territory.territory import Territory

ZONES = gpd.GeoDataFrame(
    geometry=[shapely.box(x, 0, x + 0.1, 0.1) for x in (0, 0.1, 0.2)],
    index=pd.Index(["a", "b", "c"], name="code"),
    crs=4326,
)
COMMUTER = [(1, "07:30", 20, "work", 8, "a", "b"), (1, "16:10", 20, "home", 8, "b", "a")]
SHOPPER = [(2, "10:00", 9, "other", 1, "a", "a"), (2, "10:40", 41, "home", 2, "a", "abroad")]


def diaries(trips, weights, modes=("car", "car", "walk", "car")):
    columns = ["person", "depart", "minutes", "to_activity", "km", "origin", "destination"]
    people = pd.DataFrame({"person": [1, 2, 3], "weight": weights, "home_zone": ["a", "a", "c"]})
    table = pd.DataFrame(trips, columns=columns)
    return geomob.read_survey(table.assign(mode=modes[: len(table)]), people)


def profile(trips, weights):
    return day_profile(diaries(trips, weights), Territory(ZONES))


def test_days_are_described_by_weight():
    days = profile(COMMUTER + SHOPPER, [1, 2, 1])
    # The shopper leaves at 10:00 exactly, and counts half.
    assert days.at_home[[7, 8, 10, 11, 12, 17]].tolist() == [1, 0.75, 0.5, 0.25, 0.75, 1]
    assert days.departures[days.departures > 0].to_dict() == {7: 1 / 6, 10: 4 / 6, 16: 1 / 6}
    assert days.chains.to_dict() == {"home": 0.25, "home-other-home": 0.5, "home-work-home": 0.25}
    assert days.trip_minutes.to_dict() == {10: 1 / 3, 20: 1 / 3, 40: 1 / 3}
    assert days.stay_minutes.to_dict() == {30: 2 / 3, 500: 1 / 3}
    shares = {"walk_share": 1 / 3, "bike_share": 0, "car_share": 2 / 3}
    shares |= {"passenger_share": 0, "transit_share": 0}
    assert days.summary() == {"trips_per_day": 1.5, "median_trip_km": 2} | shares
    by_length = {(1, "walk"): 1 / 3, (2, "car"): 1 / 3, (5, "car"): 1 / 3}
    assert days.modes_by_length.to_dict() == by_length


def test_other_modes_count_in_the_days_and_not_in_the_shares():
    survey = diaries(COMMUTER + SHOPPER, [1, 2, 1], ["plane", None, "walk", "bus"])
    days = day_profile(survey, None)
    assert days.modes.to_dict() == {"walk": 0.5, "transit": 0.5}
    assert days.summary()["trips_per_day"] == 1.5


def test_minutes_are_compared_midway_between_round_numbers():
    rng, survey = np.random.default_rng(1), diaries(COMMUTER, 1)
    for pair in 2.5 * rng.integers(0, 8, (20, 2, 2)):
        a, b = (replace(survey, trips=survey.trips.assign(minutes=own)) for own in pair)
        below = (pair[:, :, None] <= np.arange(2.5, 30, 5)).mean(axis=1)
        scores = day_profile(a, None).scores(day_profile(b, None))
        assert scores["ks_trip_minutes"] == np.abs(below[0] - below[1]).max()


def test_flows_keep_the_diagonal_and_lose_trips_that_leave():
    assert profile(COMMUTER + SHOPPER, [1, 2, 1]).flows.to_dict() == {0: 0.5, 1: 0.25, 3: 0.25}


def test_scores_of_a_town_whose_shoppers_stay_in():
    scores = profile(COMMUTER, [1, 2, 1]).scores(profile(COMMUTER + SHOPPER, [1, 2, 1]))
    assert scores == pytest.approx(
        {
            "home_error_points": (25 + 50) / 24,
            "departures_overlap": 1 / 3,
            "trip_counts_overlap": 0.5,
            "chains_overlap": 0.5,
            "ks_trip_km": 2 / 3,
            "ks_trip_minutes": 1 / 3,
            "ks_stay_minutes": 2 / 3,
            "flows_cpc": 0.5,
            "modes_overlap": 2 / 3,
            "modes_by_length_overlap": 1 / 3,
        }
    )


def test_what_a_survey_lacks_has_no_score():
    bare = [(*trip[:4], None, None, None) for trip in COMMUTER]
    scores = profile(COMMUTER, 1).scores(profile(bare, 1))
    unknown = [name for name in scores if np.isnan(scores[name])]
    assert unknown == ["ks_trip_km", "flows_cpc", "modes_by_length_overlap"]
    no_modes = day_profile(diaries(COMMUTER, 1, [None, None]), None)
    assert np.isnan(
        [no_modes.scores(no_modes)["modes_overlap"], no_modes.summary()["car_share"]]
    ).all()


def test_zones_with_no_relevance_take_the_surveys_residents():
    survey = diaries(COMMUTER, [1, 2, 4])
    assert with_residents(Territory(ZONES), survey).relevance.tolist() == [3, 0, 4]
    assert with_residents(Territory(ZONES.reset_index()), survey).relevance.tolist() == [3, 0, 4]
    assert with_residents(Territory(ZONES.assign(relevance=5)), survey).relevance.tolist() == [
        5,
        5,
        5,
    ]
    with pytest.raises(geomob.InputError, match="Choose the zones' `id`"):
        with_residents(Territory(ZONES.set_axis(["x", "y", "z"])), survey)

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


def diaries(trips, weights):
    columns = ["person", "depart", "minutes", "to_activity", "km", "origin", "destination"]
    people = pd.DataFrame({"person": [1, 2, 3], "weight": weights, "home_zone": ["a", "a", "c"]})
    return geomob.read_survey(pd.DataFrame(trips, columns=columns), people)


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
    assert days.summary() == {"trips_per_day": 1.5, "median_trip_km": 2}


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
        }
    )


def test_what_a_survey_lacks_has_no_score():
    bare = [(*trip[:4], None, None, None) for trip in COMMUTER]
    scores = profile(COMMUTER, 1).scores(profile(bare, 1))
    assert [name for name in scores if np.isnan(scores[name])] == ["ks_trip_km", "flows_cpc"]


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

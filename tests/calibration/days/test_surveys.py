from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import geomob
from geomob.calibration.days import fitting, lengths
from geomob.calibration.days.diaries import simulated_survey
from geomob.models.daily.week import week_of
from geomob.territory.territory import Territory


def test_a_fit_recovers_later_departures_and_longer_trips(survey, tuscany, monkeypatch):
    monkeypatch.setattr(fitting, "_TRIAL_AGENTS", 4000)
    monkeypatch.setattr(lengths, "_DESTINATIONS", 10_000)
    usual, tuscany = week_of(None), tuscany.set_index("name")
    reaches = tuple(reach.stretched(3) for reach in usual.reaches)
    late = replace(usual, rates=np.roll(usual.rates, 4, axis=-1), reaches=reaches)
    asked = simulated_survey(
        survey, geomob.DailyEPR(week=late.to_dict()), Territory(tuscany), 2000, 5, None
    )
    models = {"fitted": geomob.fit(asked, tuscany), "usual": "daily"}
    table = geomob.compare(asked, models, tuscany, agents=4000).table

    assert table.columns.tolist() == ["observed", "floor", "fitted", "usual"]
    assert (
        table.at["home_error_points", "fitted"] < 1.5 < 6 < table.at["home_error_points", "usual"]
    )
    assert table.at["departures_overlap", "fitted"] > 0.95 > table.at["departures_overlap", "usual"]
    assert table.at["ks_trip_km", "fitted"] < 0.05 < 0.1 < table.at["ks_trip_km", "usual"]
    trips = table.loc["trips_per_day"]
    assert trips["fitted"] == pytest.approx(trips["observed"], rel=0.05)


def test_the_floor_is_nothing_where_all_days_are_alike(survey):
    busy = survey.of(survey.trips["person"][:1])
    clones = (
        table.merge(survey.people.index.to_frame(index=False), how="cross")
        for table in (busy.trips.drop(columns="person"), busy.people)
    )
    result = geomob.compare(geomob.read_survey(*clones), "daily", agents=200)
    floor = result.table["floor"]
    assert floor[["home_error_points", "ks_trip_km", "chains_overlap"]].tolist() == pytest.approx(
        [0, 0, 1]
    )
    assert result.table.at["trips_per_day", "observed"] == len(busy.trips)
    assert np.isnan(floor["flows_cpc"]) and "flows_cpc" not in str(result)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"model": "d-epr"}, "no days"),
        ({"k": 3}, "`k` applies"),
        ({"weight": "dwell"}, "`weight` applies"),
        ({"fixed": {"rho": 0.5}}, "`fixed` applies"),
    ],
)
def test_fit_refuses_what_a_survey_cannot_use(survey, option, message):
    with pytest.raises(geomob.InputError, match=message):
        geomob.fit(survey, **option)


def test_compare_refuses_what_a_survey_cannot_use(survey, visits):
    for rival in ("d-epr", visits, ["daily", geomob.EPR()]):
        with pytest.raises(geomob.InputError, match="only the daily model"):
            geomob.compare(survey, rival)
    for name, value in {"hours": 24, "k": 3, "method": "em", "weight": "dwell"}.items():
        with pytest.raises(geomob.InputError, match=f"`{name}` applies"):
            geomob.compare(survey, "daily", **{name: value})


def test_few_diaries_and_empty_zones_are_refused(survey, tuscany):
    few = survey.of(survey.people.index[:99])
    with pytest.raises(geomob.InputError, match="99 usable diaries"):
        geomob.fit(few)
    with pytest.raises(geomob.InputError, match="99 usable diaries"):
        geomob.compare(few, "daily")
    with pytest.raises(geomob.InputError, match="no residents"):
        geomob.fit(survey, tuscany.drop(columns="relevance"))


def test_visits_cannot_fit_the_daily_model_but_can_score_it(visits, tuscany):
    with pytest.raises(geomob.InputError, match="travel survey"):
        geomob.fit(visits, model="daily")
    with pytest.raises(geomob.InputError, match="Give the `hours`"):
        geomob.compare(visits, "daily", tuscany)
    days = geomob.simulate(tuscany, "daily", agents=300, hours=168, seed=3)
    table = geomob.compare(days, ["daily", "d-epr"], tuscany, hours=168).table
    assert table.at["mean_ks", "daily"] < 0.12 < table.at["mean_ks", "d-epr"]


def diaries(outings, days):
    """Make a survey in which each of some people leaves at a minute, for an hour at an activity."""
    trips = [
        (person, f"{minute // 60 + later}:{minute % 60:02}", 15, goal)
        for person, (minute, activity) in outings.items()
        for later, goal in enumerate([activity, "home"])
    ]
    trips = pd.DataFrame(trips, columns=["person", "depart", "minutes", "to_activity"])
    return geomob.read_survey(trips, pd.DataFrame({"person": range(len(days)), "day": days}))


def test_times_that_are_rounded_to_the_hour_lose_no_trips():
    asked = diaries(
        {person: (480 + person % 10 * 60, "other") for person in range(600)}, ["mon"] * 1000
    )
    table = geomob.compare(asked, geomob.fit(asked), agents=3000).table
    assert table.at["trips_per_day", "daily"] == pytest.approx(1.2, rel=0.05)


def test_a_weekend_on_other_days_is_found(tuscany):
    days = np.repeat(["sun", "tue", "fri", "sat"], 100)
    outings = {person: (480 + person % 60, "work") for person in range(200) if person % 2}
    model = geomob.fit(diaries(outings, days))
    assert model.weekend == "fri-sat"
    visits = geomob.simulate(tuscany, model, agents=2000, seed=1)
    workdays = visits.loc[visits["activity"] == "work", "time"].dt.day_of_week
    shares = workdays.value_counts().reindex(range(7), fill_value=0).to_numpy() / 2000
    assert shares == pytest.approx([0.5, 0.5, 0.5, 0.5, 0, 0, 0.5], abs=0.04)


@pytest.mark.parametrize("column", ["km", "minutes"])
def test_other_units_are_refused(survey, column):
    trips = survey.trips.assign(
        **{column: survey.trips[column] * {"km": 1000, "minutes": 1 / 60}[column]}
    )
    with pytest.raises(geomob.InputError, match="`duration_unit`"):
        geomob.read_survey(trips, survey.people.reset_index())

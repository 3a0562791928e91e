"""Rebuild the simulated survey: a weekday of invented Tuscans, as the daily model lives it."""

from pathlib import Path

import numpy as np
import pandas as pd

import geomob
from geomob.calibration.days.diaries import simulated_survey
from geomob.surveys.survey import WEEKDAYS
from geomob.territory.territory import Territory

HERE, PEOPLE = Path(__file__).parent, 2000

zones = geomob.read_tessellation(HERE / "tuscany.shp", relevance="population", id="name")
weekday = pd.DataFrame({"day": pd.Categorical(["mon"], dtype=WEEKDAYS), "weight": 1.0})
model = geomob.DailyEPR(trips_per_day=2.8, trip_km=4, worker_share=0.55)
week = simulated_survey(
    geomob.Survey(pd.DataFrame(), weekday), model, Territory(zones), PEOPLE, 1, None
)

# Each agent tells of one of its five days.
survey = week.of(week.people.index[5 * np.arange(PEOPLE) + np.arange(PEOPLE) % 5])
left = survey.departures.round().astype(int)
trips = survey.trips.assign(
    depart=[f"{minute // 60:02}:{minute % 60:02}" for minute in left],
    minutes=(survey.departures + survey.trips["minutes"]).round().astype(int) - left,
    km=survey.trips["km"].round(2),
    route_km=survey.trips["route_km"].round(2),
)
people = survey.people.assign(weight=round(zones["relevance"].sum() / PEOPLE))
gzip = {"method": "gzip", "mtime": 0}
trips.to_csv(HERE / "simulated_trips.csv.gz", index=False, compression=gzip)
people.to_csv(HERE / "simulated_people.csv.gz", compression=gzip)

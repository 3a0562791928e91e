"""Have a model's agents keep diaries, so that they can be scored as a survey is."""

from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geomob.calibration.days.rates import kinds_of_day
from geomob.compiled import Floats
from geomob.geo.sphere import KM_PER_DEGREE
from geomob.models.daily import DailyEPR
from geomob.models.daily.week import day_kinds
from geomob.records.table import MODES, check_visits
from geomob.records.trips.from_visits import Trips
from geomob.simulation.simulate import simulate
from geomob.surveys.survey import DIARY_BEGINS, WEEKDAYS, Survey
from geomob.territory.territory import Territory

# A Sunday, whose night brings the agents to the state in which a Monday's diary begins.
_EVE = pd.Timestamp("2025-01-05") + pd.Timedelta(minutes=DIARY_BEGINS)
_PLAIN_KM, _PLAIN_PEOPLE = 150, 10**7
_USUAL_DAY_OF_KIND = np.array([0, 5, 6])


def even_plain() -> Territory:
    """Return the stand-in for a survey with no zones: a wide square, evenly lived in."""
    square = shapely.box(0, 0, _PLAIN_KM / KM_PER_DEGREE, _PLAIN_KM / KM_PER_DEGREE)
    plain = gpd.GeoDataFrame({"relevance": [float(_PLAIN_PEOPLE)]}, geometry=[square], crs=4326)
    return Territory(plain)


def with_usual_weekend(survey: Survey, weekend: str) -> Survey:
    """Call each diary a Monday's, a Saturday's or a Sunday's, by its kind of day."""
    kinds = kinds_of_day(survey, weekend)
    days = pd.Categorical.from_codes(_USUAL_DAY_OF_KIND[kinds], dtype=WEEKDAYS)
    return replace(survey, people=survey.people.assign(day=days))


def simulated_survey(
    like: Survey,
    model: DailyEPR,
    territory: Territory,
    agents: int,
    seed: int,
    workers: int | None,
) -> Survey:
    """Return a week of diaries, weighted so that each kind of day counts as in the survey."""
    like, model = with_usual_weekend(like, model.weekend), replace(model, weekend="sat-sun")
    visits = simulate(
        territory.frame, model, agents=agents, hours=8 * 24 + 12, start_time=_EVE, timezone="UTC",
        seed=seed, workers=workers,
    )  # fmt: skip
    user, activity = visits["user"].to_numpy(), visits["activity"].array
    minute = pd.Timedelta(minutes=1)
    arrival = ((visits["time"].dt.tz_localize(None) - _EVE) / minute).to_numpy()
    departure = arrival + (visits["duration"] / minute).to_numpy()
    day = (departure // 1440).astype(np.int64) - 1
    made = Trips.of(check_visits(visits))
    made = made.only(made.at_origin((day >= 0) & (day < 7)))
    trips = {
        "person": made.at_origin(user * 7 + day),
        "depart": (made.at_origin(departure) % 1440 + DIARY_BEGINS) * minute,
        "minutes": made.at_destination(arrival) - made.at_origin(departure),
        "from_activity": made.at_origin(activity),
        "to_activity": made.at_destination(activity),
        "km": made.km,
    }
    trips["origin"], trips["destination"] = made.ids("zone")
    carried = made.carried()
    trips["mode"] = carried.get("mode", pd.Categorical([None] * len(made), dtype=MODES))
    trips |= {"route_km": carried["route_km"]} if "route_km" in carried else {}
    days, agent = np.tile(np.arange(7), agents), np.arange(agents).repeat(7)
    morning = (days + 1) * 1440
    then = np.searchsorted(user * 1e5 + arrival, agent * 1e5 + morning, side="right") - 1
    people = {
        "weight": _day_weights(like)[days] / agents,
        "day": pd.Categorical.from_codes(days, dtype=WEEKDAYS),
        "starts_at_home": (activity[then] == "home") & (departure[then] >= morning),
    }
    survey = Survey(pd.DataFrame(trips), pd.DataFrame(people).rename_axis("person"))
    return survey.of(survey.people.index[survey.people["weight"] > 0])


def _day_weights(survey: Survey) -> Floats:
    """Spread the weekdays' weight over all five, so that none that was simulated goes to waste."""
    by_day = survey.people.groupby("day", observed=False)["weight"].sum()
    return by_day.groupby(day_kinds(np.arange(7))).transform("mean").to_numpy()

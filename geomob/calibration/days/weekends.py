"""Find a survey's days of rest, and rename them as Saturday and Sunday."""

from dataclasses import replace

import numpy as np
import pandas as pd

from geomob.calibration.days.rates import kinds_of_day, plans_of
from geomob.models.daily import WEEKENDS
from geomob.models.daily.week import FREE_DAY, day_kinds
from geomob.surveys.survey import WEEKDAYS, Survey

# A day with fewer diaries says too little of what kind it is.
FEWEST_PER_DAY = 30

# On a day of rest, under this share of a weekday's people go to work or school.
_RESTFUL = 0.6
_USUAL_DAY_OF_KIND = np.array([0, 5, 6])


def weekend_of(survey: Survey, usual: str) -> str:
    """Return the weekend that fits best, or the usual one if the diaries cannot tell."""
    days = pd.Series(plans_of(survey) != FREE_DAY).groupby(
        survey.people["day"].cat.codes.to_numpy()
    )
    busy = days.mean()[days.size() >= FEWEST_PER_DAY]
    monday_to_thursday = busy[busy.index < 4].mean()
    if not monday_to_thursday > 0:
        return usual
    rests = busy < _RESTFUL * monday_to_thursday

    def misfits(weekend: str) -> int:
        return int(np.sum(rests != (day_kinds(busy.index.to_numpy(), weekend) > 0)))

    return min([usual, *WEEKENDS], key=misfits)


def with_usual_weekend(survey: Survey, weekend: str) -> Survey:
    """Call each diary a Monday's, a Saturday's or a Sunday's, by its kind of day."""
    kinds = kinds_of_day(survey, weekend)
    days = pd.Categorical.from_codes(_USUAL_DAY_OF_KIND[kinds], dtype=WEEKDAYS)
    return replace(survey, people=survey.people.assign(day=days))

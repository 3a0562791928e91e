import numpy as np
import pandas as pd
import pytest
from support import towns

import geomob

pytestmark = pytest.mark.rough

ZONES, RUN = towns(A=(0, 0), B=(3, 0), C=(0, 4)), {"agents": 300, "seed": 1}


def people_at(visits, instants):
    """Return the mean people in each zone at some instants. A traveller is in the zone left."""
    found = [visits[visits["time"] <= instant].groupby("user").tail(1) for instant in instants]
    people = pd.concat(found).groupby("zone", observed=True)["represents"].sum()
    return people.reindex(ZONES.index, fill_value=0) / len(instants)


def test_each_hour_is_a_plain_count_over_the_weekdays():
    scenario = geomob.Scenario([geomob.Change(kind="stay_home", share=0.5)])
    run = RUN | {"hours": 96, "start_time": "2025-01-09T00:00", "timezone": "Asia/Kolkata"}
    result = geomob.what_if(ZONES, "daily", scenario, **run)
    for future, own in (("baseline", None), ("scenario", scenario)):
        visits = geomob.simulate(ZONES, "daily", scenario=own, **run)
        for hour in (0, 8, 17):
            instants = pd.date_range(f"2025-01-09 {hour}:00", periods=2, tz="Asia/Kolkata")
            found = result.by_hour.loc[hour, f"people_{future}"]
            assert list(found) == pytest.approx(list(people_at(visits, instants)))
    midday = result.zones["people_midday_difference"]
    assert midday.any() and np.allclose(result.by_hour.loc[12, "people_difference"], midday)


def test_a_short_change_has_only_its_own_hours_even_on_a_sunday():
    change = geomob.Change(kind="stay_home", start="2025-01-12T09:30", end="2025-01-12T12:00")
    run = RUN | {"hours": 24, "start_time": "2025-01-12T00:00"}
    result = geomob.what_if(ZONES, "daily", geomob.Scenario([change]), **run)
    people = result.by_hour.groupby("hour")["people_scenario"].sum()
    assert people.to_dict() == pytest.approx(dict.fromkeys((10, 11), ZONES["relevance"].sum()))

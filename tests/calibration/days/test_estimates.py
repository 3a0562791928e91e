"""The week's rates and pace, fitted to diaries whose laws are known."""

import numpy as np
import pandas as pd
import pytest

import geomob
from geomob.calibration.days.lengths import fit_pace
from geomob.calibration.days.rates import fit_rates
from geomob.models.daily.week import AT_MAIN, HOME_BEFORE, TO_HOME, TO_MAIN, WORK_DAY, Pace


@pytest.fixture(scope="module")
def survey():
    """Of 10,000, 6,000 leave for work at 1 an hour from 07:00, and at 2 an hour from 17:00."""
    rng = np.random.default_rng(1)
    left = np.append(420 + rng.exponential(60, 6000), 1020 + rng.exponential(30, 6000)).astype(int)
    km = rng.uniform(1, 9, 12_000)
    trips = {
        "person": np.tile(np.arange(6000), 2),
        "depart": [f"{minute // 60}:{minute % 60:02}" for minute in left],
        "minutes": 8 * km**0.5 * rng.lognormal(-0.02, 0.2, 12_000),
        "to_activity": np.repeat(["work", "home"], 6000),
        "km": km,
    }
    return geomob.read_survey(pd.DataFrame(trips), pd.DataFrame({"person": range(10_000)}))


def test_rates_are_departures_over_the_time_at_risk(survey):
    shares, rates, restlessness = fit_rates(survey)
    assert shares[0] == pytest.approx([0.6, 0], abs=1e-3)
    out = rates[WORK_DAY, 0, HOME_BEFORE, TO_MAIN] * restlessness[WORK_DAY, 0, HOME_BEFORE, -1]
    assert out[:10] == pytest.approx([0] * 6 + [1] * 4, abs=0.1)
    back = rates[WORK_DAY, 0, AT_MAIN, TO_HOME] * restlessness[WORK_DAY, 0, AT_MAIN, -1]
    assert back[22:28] == pytest.approx([0] * 4 + [2] * 2, abs=0.16)


def test_the_pace_is_recovered(survey):
    assert fit_pace(survey, Pace(20, 1, 1)) == pytest.approx((8, 0.5, 0.2), rel=0.03)

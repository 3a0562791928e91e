"""The law of distance that a round of tuning finds."""

import numpy as np

from geomob.calibration.days.lengths import Surroundings, corrected_reach
from geomob.models.daily.week import Reach
from geomob.territory.territory import Territory


def test_tuning_leaves_a_law_that_has_no_short_trips(tuscany):
    around = Surroundings(Territory(tuscany), None)
    true, flat = Reach(0.1, 1.05, 25, 0.3), Reach(50, 0.1, 5, 0)
    wanted = around.lengths_by(true)
    found = corrected_reach(around, flat, wanted - around.lengths_by(flat), flat)
    assert np.abs(around.lengths_by(found) - wanted).max() < 0.02
